// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
#ifndef TESTPMU_H
#define TESTPMU_H

#include <linux/perf_event.h>

/* What a PMU shows in sysfs, and how its counters behave. */
struct kind {
	const char *name;
	const struct attribute_group **attributes;
	bool fixed;      /* instructions, cycles, reference cycles and slots have a counter each */
	bool metrics;    /* top-down metrics take no counter, and need slots as their leader */
	bool pairs;      /* event 0x03 takes two counters, as Zen's count of operations does */
	u32 cache_event; /* the one generic cache event that it has */
	u64 cache_encoding;
	int counters; /* of an uncore PMU; the module's parameter gives a core's */
	u64 weight;   /* what an uncore PMU counts for each unit of work */
};

/* Each list ends with an empty name. */
extern const struct kind core_kinds[], intel_uncore_kinds[], amd_uncore_kinds[];

#endif
