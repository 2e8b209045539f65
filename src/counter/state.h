/* SPDX-License-Identifier: BSD-3-Clause */
/* The inside of a set, for the files of this folder. */
#ifndef PS_COUNTER_STATE_H
#define PS_COUNTER_STATE_H

#include "counter/tenancy.h"

enum ps_activity {
	PS_IDLE,
	PS_RUNNING,
	PS_KEPT, /* stopped, with its layout left to the tenancy */
};

/* What a set does about the threads' kept counters. */
enum ps_manner {
	PS_KEEPS,   /* counts its own thread, and keeps the counters after a stop */
	PS_RETURNS, /* counts its own thread, and gives them back */
	PS_VISITS,  /* counts other threads */
	PS_APART,   /* counts uncore units only */
};

struct ps_set {
	struct ps_layout *layout;   /* NULL until it is next needed */
	struct ps_tenancy *tenancy; /* of the thread that opened the layout */
	enum ps_activity activity;
	enum ps_manner manner;
	bool throttled; /* in this run, a counter that is read stood still */
	bool spoiled;   /* the groups are in an unknown state: reads fail, and a start opens them anew */

	const struct ps_machine *machine;
	struct ps_set_options options;
	pid_t builder;         /* the thread that last added a plan, or 0 */
	unsigned generation;   /* of its process */
	struct ps_item *items; /* by position; a free one has no plan */
	size_t item_count;
};

/* Whether the layout is open and counts the set's target for this caller. */
bool ps_set_is_current(const struct ps_set *set);

/* Replaces the layout of a stopped set. If that fails, the old one stays. */
int ps_set_reopen(struct ps_set *set, struct ps_error *error);

/* Makes a set idle, with its counters disabled, unless they are the parent process's. */
int ps_set_halt(struct ps_set *set, struct ps_error *error);

/* Whether the kernel has throttled a counter whose value is read. */
bool ps_set_was_throttled(const struct ps_set *set);

/* Forgets the overflows of an earlier run that no handler took. */
void ps_set_discard_samples(struct ps_set *set);

#endif
