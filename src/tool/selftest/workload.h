/* SPDX-License-Identifier: BSD-3-Clause */
/* Small programs whose counts are known in advance. */
#ifndef PS_TOOL_SELFTEST_WORKLOAD_H
#define PS_TOOL_SELFTEST_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tool/selftest/system.h"

/* What a workload runs on. It starts as zeros. */
struct selftest_work {
	char *memory; /* a mapping */
	size_t size;
	void *cursor;  /* where a chase goes on */
	size_t jumps;  /* in a chain of code, which runs only as a whole */
	size_t blocks; /* of 128 bits, in a vector whose length the processor decides */
};

/* What a concept may count for one iteration; or, with `per`, for one count of that concept. */
struct selftest_check {
	const char *concept;
	double low, high;
	const char *per;
	bool by_blocks; /* the bounds are for each block of a vector */
};

/* Returns NULL, or why the workload cannot run here. */
typedef const char *selftest_prepare(struct selftest_work *work, const struct selftest_caches *caches);

/* Runs at least one iteration. */
typedef void selftest_loop(struct selftest_work *work, uint64_t iterations);

struct selftest_workload {
	const char *name;
	selftest_prepare *prepare; /* or NULL */
	selftest_loop *loop;
	const struct selftest_check *checks; /* ended by a NULL concept */
};

/* Ended by a NULL name, which comes first on an architecture that has no loops. */
extern const struct selftest_workload selftest_workloads[];

/* Gives the work its memory, untouched. Returns NULL, or why not. */
const char *selftest_map(struct selftest_work *work, size_t size, bool huge);
void selftest_release(struct selftest_work *work);

/* Chains of pointers that fit one level of memory and no nearer one, or that outreach the TLB. */
selftest_prepare selftest_in_level1, selftest_in_level2, selftest_in_level3, selftest_in_memory,
        selftest_across_pages;

/* Chains of jumps that outreach the instruction cache, and the TLB. */
selftest_prepare selftest_code_lines, selftest_code_pages;

#endif
