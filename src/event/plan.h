/* SPDX-License-Identifier: BSD-3-Clause */
/* What a name means on one machine: a weighted sum of counters. A plan never changes once it is made. */
#ifndef PS_EVENT_PLAN_H
#define PS_EVENT_PLAN_H

#include "machine/unit.h"

struct ps_term {
	const struct ps_pmu *pmu;
	const struct ps_unit *unit; /* the shared unit; NULL counts the set's own target */
	int cpu;                    /* without a unit: count only while on this CPU; else -1 */
	struct ps_encoding encoding;
	int64_t weight;
	bool leads; /* must lead its group, as Intel's slots does; its weight may be 0 */

	/* To explain it. These last as long as the plan; each may be NULL. */
	const char *label;  /* the vendor's name for the event */
	const char *source; /* the table */
};

enum ps_coverage {
	PS_COVERS_ALL,   /* every core type, or none is involved */
	PS_COVERS_SHARE, /* names one PMU, and means that PMU's share */
	PS_COVERS_SOME,  /* means the whole, but only the PMUs of its terms can count it */
};

struct ps_plan {
	char *name;          /* in full: "skx::L1D:REPLACEMENT" for "l1d:replacement" */
	char *description;   /* says so too if it is approximate, shared, or a sum that is not atomic */
	char *approximation; /* how it differs from its definition; NULL if it is exact */
	const char *units;   /* "" for occurrences */
	enum ps_coverage coverage;
	bool is_level; /* a reading, not a running total */
	int64_t divisor;
	size_t count;
	struct ps_term *terms; /* those of one PMU and unit stand together */
};

/* Accepts NULL. A plan points into its catalog, and must be freed first. */
void ps_plan_free(struct ps_plan *plan);

/* Whether it takes more than one plain counter on some core type. A derived event cannot be sampled. */
bool ps_plan_is_derived(const struct ps_plan *plan);

/* The CPUs of the core PMUs among its terms. */
void ps_plan_cpus(const struct ps_plan *plan, struct ps_cpuset *cpus);

#endif
