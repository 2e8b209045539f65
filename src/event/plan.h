/* SPDX-License-Identifier: BSD-3-Clause */
/* What a name means on one machine: a weighted sum of counters. A plan never changes once it is made. */
#ifndef PS_EVENT_PLAN_H
#define PS_EVENT_PLAN_H

#include "base/text.h"
#include "machine/counter.h"

enum ps_coverage {
	PS_COVERS_ALL,   /* every core type, or none is involved */
	PS_COVERS_SHARE, /* names one PMU, and means that PMU's share */
	PS_COVERS_SOME,  /* means the whole, but only the PMUs of its counters can count it */
};

struct ps_plan {
	char *name;          /* in full: "skx::L1D:REPLACEMENT" for "l1d:replacement" */
	char *description;   /* says so too if it is approximate, uncore, or a sum that is not atomic */
	char *approximation; /* how it differs from its definition; NULL if it is exact */
	const char *units;   /* "" for occurrences */
	enum ps_coverage coverage;
	bool is_level; /* a reading, not a running total */
	int64_t divisor;
	size_t count;
	struct ps_counter *counters; /* those of one PMU and unit stand together */
};

/* Accepts NULL. A plan points into its catalog, and must be freed first. */
void ps_plan_free(struct ps_plan *plan);

/* Whether it takes more than one plain counter on some core type. Tools do not sample such an event. */
bool ps_plan_is_derived(const struct ps_plan *plan);

/* Whether some of its counters must share a PMU's registers, so that it may not fit. */
bool ps_plan_has_groups(const struct ps_plan *plan);

/* The CPUs of the core PMUs among its counters, and whether those hold all of an affinity. */
void ps_plan_cpus(const struct ps_plan *plan, struct ps_cpuset *cpus);
bool ps_plan_covers(const struct ps_plan *plan, const struct ps_cpuset *affinity);

/* Refuses an uncore plan as a part of a preset, which counts only its own target. */
int ps_plan_check_own(const struct ps_plan *plan, struct ps_error *error);

/* A copy for the caller; the second with a thread's counters bound to each of those CPUs. NULL without
 * memory. */
struct ps_plan *ps_plan_copy(const struct ps_plan *plan);
struct ps_plan *ps_plan_on_each_cpu(const struct ps_plan *plan, const struct ps_cpuset *cpus);

/*
 * The same sum with a counter for each of its disjoint unit masks. That takes more counters alone, but fewer
 * beside plans that count those masks apart. The copy is the caller's, or NULL without memory.
 */
bool ps_plan_has_parts(const struct ps_plan *plan);
struct ps_plan *ps_plan_in_parts(const struct ps_plan *plan);

/* Adds to a description what follows from the counters. */
void ps_plan_describe(const struct ps_plan *plan, struct ps_text *text);

#endif
