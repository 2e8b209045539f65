/* SPDX-License-Identifier: BSD-3-Clause */
/* Switching and reading all the groups of a layout, in the order that its times rely on. */
#ifndef PS_COUNTER_RUN_H
#define PS_COUNTER_RUN_H

#include "counter/layout.h"

/* What is known of a stopped layout's counters. */
enum ps_past {
	PS_UNKNOWN_PAST,
	PS_WAS_KEPT,   /* they were left enabled */
	PS_HAS_RESTED, /* they have stood still at the counts in the slot */
};

/* Enables the groups, and leaves their baselines in the slot. */
int ps_run_start(struct ps_layout *layout, unsigned slot, enum ps_past past, struct ps_error *error);

enum ps_moment {
	PS_BEFORE_LAST_READ, /* for the groups that rest */
	PS_AFTER_LAST_READ,  /* for the others */
	PS_IN_HANDLER,       /* of overflows; uncore units go on counting */
};

/* Goes on past a failure, so that as little as possible is left counting. */
int ps_run_disable(struct ps_layout *layout, enum ps_moment moment, struct ps_error *error);

int ps_run_read_baselines(struct ps_layout *layout, unsigned slot, struct ps_error *error);
int ps_run_read_counts(struct ps_layout *layout, struct ps_stretch stretch, struct ps_error *error);

/* At the end of the handler. The caller enables `last`, unless that is NULL. */
int ps_run_resume(const struct ps_layout *layout, const struct ps_group *last, struct ps_error *error);

/* Lets a layout that was not paused go on sampling. */
int ps_run_top_up(const struct ps_layout *layout, struct ps_error *error);

#endif
