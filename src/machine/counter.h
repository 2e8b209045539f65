/* SPDX-License-Identifier: BSD-3-Clause */
/* One encoding on one PMU, for one thread or one uncore unit, and its weight in a sum. */
#ifndef PS_MACHINE_COUNTER_H
#define PS_MACHINE_COUNTER_H

#include "machine/unit.h"

struct ps_counter {
	const struct ps_pmu *pmu;
	const struct ps_unit *unit;          /* the uncore unit; NULL counts the set's own target */
	const struct ps_domain *summed_over; /* with a unit: what its name selects; NULL for the machine */
	int cpu;                             /* without a unit: count only while on this CPU; else -1 */
	struct ps_encoding encoding;
	int64_t weight;
	bool leads;    /* must lead its group, as Intel's slots does; its weight may be 0 */
	bool once;     /* with a unit: one of the job's threads on this node gets the count */
	bool is_local; /* summed_over is where the thread was */

	/* To explain it. Each may be NULL. */
	const char *label;  /* the vendor's name for the event */
	const char *source; /* the table */
};

/* How many counters, from the first on, are on one PMU, unit and CPU, and so can share a group. */
static inline size_t ps_counters_together(const struct ps_counter *first, size_t count)
{
	size_t length = 0;

	while (length < count && first[length].pmu == first->pmu && first[length].unit == first->unit &&
	       first[length].cpu == first->cpu)
		length++;
	return length;
}

#endif
