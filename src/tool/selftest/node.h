/* SPDX-License-Identifier: BSD-3-Clause */
/* All the CPUs of the affinity at work together: computing, or streaming through arrays of their own. */
#ifndef PS_TOOL_SELFTEST_NODE_H
#define PS_TOOL_SELFTEST_NODE_H

#include "machine/machine.h"
#include "tool/selftest/team.h"
#include "tool/selftest/vector.h"
#include "tool/selftest/workload.h"

/* A stream writes this share of the bytes that it reads. */
extern const struct selftest_stream_facts {
	const char *name;
	double written;
} selftest_stream_facts[SELFTEST_STREAMS];

struct selftest_node {
	const struct selftest_vector *unit;
	struct selftest_team *team;
	size_t threads;

	/* Of each thread, in bytes: */
	size_t caches;
	size_t arrays; /* both of them; 0 if it cannot stream */

	struct ps_error why_no_arrays;
	struct selftest_work mapping;
};

/* Starts the threads, and has each fill its arrays. It is no failure if those do not fit the memory. */
int selftest_node_open(struct selftest_node *node, struct ps_machine *machine, const struct ps_cpuset *cpus,
                       const struct selftest_vector *unit, struct ps_error *error);
void selftest_node_close(struct selftest_node *node);

/* The round's work is operations. */
struct selftest_round selftest_node_compute(const struct selftest_node *node, bool singles, double seconds);

/* At least one pass through the arrays. The round's work is the bytes that were read. */
struct selftest_round selftest_node_stream(const struct selftest_node *node, enum selftest_stream_kind kind,
                                           double seconds);

#endif
