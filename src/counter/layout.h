/* SPDX-License-Identifier: BSD-3-Clause */
/* Plans laid out on open groups, for one target. */
#ifndef PS_COUNTER_LAYOUT_H
#define PS_COUNTER_LAYOUT_H

#include "counter/group.h"
#include "counter/once.h"
#include "counter/sentinel.h"
#include "counter/set.h"
#include "kernel/tasks.h"

/* A plan as a set holds it. */
struct ps_item {
	const struct ps_plan *plan;
	struct ps_plan *parts;       /* see ps_plan_in_parts(); NULL until the set is short of counters */
	struct ps_sampling sampling; /* its position is the item's */
};

/* Where a counter is counted. The group is NULL if the target never runs on the counter's PMU. */
struct ps_tap {
	struct ps_group *group;
	size_t member;
	const struct ps_claim *claim; /* for :once, or NULL */
	bool is_ceded;                /* another thread had that at the start */
};

/* NULL if the counter adds nothing to its line. */
static inline const struct ps_group *ps_tap_group(const struct ps_tap *tap)
{
	return tap->is_ceded ? NULL : tap->group;
}

struct ps_account;

struct ps_line {
	size_t position;
	const struct ps_plan *plan;
	struct ps_tap *taps;        /* one for each counter */
	struct ps_account *account; /* of its estimates, in a layout that makes them */
	bool guarded;               /* wrong once the target has run on a core type that the plan lacks */
	bool watched;               /* the same for a core type that was offline when the machine was read */
	bool split;                 /* its counters on one PMU take turns */
};

struct ps_groups {
	struct ps_group *first, *last;
	size_t count;
};

/* A layout's part in what shared.h does. */
struct ps_share {
	uint64_t generation; /* of the process whose part it is; 0 if it has never had a unit */
	struct ps_claims claims;
	bool has_loans;
	_Atomic bool has_started;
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
	struct ps_group
	        *sole;       /* its only group, if each member less its baseline is a value, with no check */
	bool has_witnesses;  /* some groups are there only to tell the time on their core type */
	bool has_cpu_wide;   /* other than on units */
	bool has_target;     /* it counts more than uncore units */
	bool may_gain_units; /* its sums would lack a domain that comes online */
	bool may_keep;       /* its counters stay enabled after a stop */
	bool may_rest;       /* the counts at one stop can be the baselines of the next start */
	bool is_broken;      /* not all of its groups are open */
	struct ps_sentinel sentinel; /* set at the first start, if it may rest */
	uint64_t read_at;            /* the end of the last read, if any group is CPU-wide */
	struct ps_tasks
	        elders; /* if it is inherited: those that were there before it, and so are not counted */

	struct ps_share shared;

	const struct ps_machine *machine;
	struct ps_set_options options;
	bool sampled;
	bool is_tight; /* a whole CPU has no counters left for twins, so throttling is an error */
	struct ps_self opener;
};

/* The slots of two readings of all the groups. */
struct ps_stretch {
	unsigned from, to;
};

/* Those of the groups, the clocks and the samplers. */
#define ps_each_group(group, layout)                                                                         \
	for (struct ps_group *group = ps_layout_next(layout, NULL); group;                                   \
	     group = ps_layout_next(layout, group))

struct ps_group *ps_layout_next(const struct ps_layout *layout, const struct ps_group *group);

/* Whether each read adds its own stretch to an estimate, and so begins the next stretch. */
static inline bool ps_layout_estimates(const struct ps_layout *layout)
{
	return layout->options.multiplexed && !layout->options.by_parts;
}

/* Whether it has counters that are bound to a CPU, and so can be frozen by hotplug. */
static inline bool ps_layout_reads_cpus(const struct ps_layout *layout)
{
	return layout->has_cpu_wide || layout->shared.has_loans;
}

int ps_layout_open(struct ps_layout **out, const struct ps_machine *machine,
                   const struct ps_set_options *options, const struct ps_item *items, size_t count,
                   struct ps_error *error);

/* Accepts NULL. The groups must be disabled: a forked child's descriptors would keep them counting. */
void ps_layout_close(struct ps_layout *layout);

/* Whether one more plan can join the open groups. If not, it takes a new layout. */
bool ps_layout_can_extend(const struct ps_layout *layout, const struct ps_plan *plan);

/* Opens only what is new. If it fails, the layout is as it was. */
int ps_layout_extend(struct ps_layout *layout, const struct ps_item *item, struct ps_error *error);

/* Opens the same counters anew for the caller, with no allocation. */
int ps_layout_reopen(struct ps_layout *layout, struct ps_error *error);

/* These leave all other counters open, those of the line too. */
void ps_layout_drop_line(struct ps_layout *layout, size_t position);
void ps_layout_drop_samplers(struct ps_layout *layout, size_t position);

#endif
