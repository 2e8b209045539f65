/* SPDX-License-Identifier: BSD-3-Clause */
/* Plans laid out on open groups, for one target. */
#ifndef PS_COUNTER_LAYOUT_H
#define PS_COUNTER_LAYOUT_H

#include "counter/group.h"
#include "counter/set.h"

/* A plan as a set holds it. */
struct ps_item {
	const struct ps_plan *plan;
	struct ps_sampling sampling; /* its position is the item's */
};

/* Where a counter is counted. The group is NULL if the target never runs on the counter's PMU. */
struct ps_tap {
	struct ps_group *group;
	size_t member;
};

struct ps_line {
	size_t position;
	const uint64_t *now, *base; /* of its one counter, in a plain layout */
	const struct ps_plan *plan;
	struct ps_tap *taps; /* one for each counter */
	bool guarded;        /* wrong once the target has run on a core type that the plan lacks */
	bool split;          /* its counters on one PMU take turns */
};

struct ps_groups {
	struct ps_group *first, *last;
	size_t count;
};

struct ps_layout {
	/*
	 * Baselines are read first to last and counts last to first, with the clocks innermost. Each group's
	 * interval then holds those after it, and times can be compared with no tolerance.
	 */
	struct ps_groups groups;
	struct ps_groups clocks;   /* the target's time on single CPUs */
	struct ps_groups samplers; /* twins of sampled counters, which only signal; see place.c */
	struct ps_line *lines;
	size_t line_count;
	bool plain;            /* each value is one counter less its baseline, and needs no check */
	struct ps_group *sole; /* its only group, if it is plain and no read needs more than that */
	bool has_witnesses;    /* some groups are there only to tell the time on their core type */
	bool has_cpu_wide;
	uint64_t read_at; /* the end of the last read, if any group is CPU-wide */

	const struct ps_machine *machine;
	struct ps_set_options options;
	bool sampled;
	pid_t opener;
	unsigned generation;
};

int ps_layout_open(struct ps_layout **out, const struct ps_machine *machine,
                   const struct ps_set_options *options, const struct ps_item *items, size_t count,
                   struct ps_error *error);

/* Accepts NULL. The groups must be disabled: a forked child's descriptors would keep them counting. */
void ps_layout_close(struct ps_layout *layout);

/* Whether one more plan can join the open groups. If not, it takes a new layout. */
bool ps_layout_can_extend(const struct ps_layout *layout, const struct ps_plan *plan);

/* Opens only what is new. If it fails, the layout is as it was. */
int ps_layout_extend(struct ps_layout *layout, const struct ps_item *item, struct ps_error *error);

/* Whether it was opened before a fork, by the parent. */
bool ps_layout_is_parents(const struct ps_layout *layout);

/* Whether a group counts for the target on only some of the CPUs that it may run on. */
bool ps_layout_is_confined(const struct ps_layout *layout, const struct ps_group *group);

/* Whether a group could count the target while it is on that CPU. */
bool ps_group_serves(const struct ps_group *group, int cpu);

#endif
