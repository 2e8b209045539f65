/* SPDX-License-Identifier: BSD-3-Clause */
/* Switching and reading all the groups of a layout, in the order that its times rely on. */
#ifndef PS_COUNTER_RUN_H
#define PS_COUNTER_RUN_H

#include "counter/layout.h"

enum ps_switched {
	PS_ALL_GROUPS,
	PS_TARGET_GROUPS, /* uncore units go on counting */
};

int ps_run_enable(const struct ps_layout *layout, enum ps_switched which, struct ps_error *error);

/* Goes on past a failure, so that as little as possible is left counting. */
int ps_run_disable(const struct ps_layout *layout, enum ps_switched which, struct ps_error *error);

int ps_run_read_baselines(struct ps_layout *layout, struct ps_error *error);
int ps_run_read_counts(struct ps_layout *layout, struct ps_error *error);

#endif
