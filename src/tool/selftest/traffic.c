/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/traffic.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "tool/selftest/verdict.h"
#include "tool/text.h"
#include "tool/tool.h"

#define RUN_SECONDS 0.1 /* many turns, where the counters are multiplexed */

/* Shares of the known traffic: what an estimate may be off by, and what prefetchers and directories add. */
#define ESTIMATE_ERROR 0.05
#define OVERHEAD 0.05

#define QUIET 0.05 /* what other jobs may add to each byte that is read */

static const struct traffic {
	const char *concept;
	bool reads, writes;
} traffics[] = {
        {"MEM_BYTES", true, true},
        {"MEM_READ_BYTES", true, false},
        {"MEM_WRITE_BYTES", false, true},
};

/* Counts for each byte that a stream read: its own, and that of as long a pause. */
struct reading {
	double streaming, idle;
};

static const struct traffic *traffic_named(const char *concept)
{
	for (size_t i = 0; i < PS_COUNT(traffics); i++)
		if (!strcmp(traffics[i].concept, concept))
			return &traffics[i];
	return NULL;
}

bool selftest_is_traffic(const char *concept)
{
	return traffic_named(concept) != NULL;
}

static int count_idle(struct ps_set *set, double *per_second, struct ps_error *error)
{
	const struct timespec pause = {.tv_nsec = (long)(RUN_SECONDS * 1e9)};
	long long count;

	if (ps_set_start(set, error))
		return (int)error->cause;

	double start = tool_now();
	nanosleep(&pause, NULL);

	double seconds = tool_now() - start;
	if (ps_set_stop(set, &count, error))
		return (int)error->cause;
	*per_second = (double)count / seconds;
	return PS_OK;
}

static int count_stream(const struct selftest_node *node, struct ps_set *set, enum selftest_stream_kind kind,
                        struct reading *reading, struct ps_error *error)
{
	double idle_rate = 0;
	long long count;

	if (ps_set_start(set, error))
		return (int)error->cause;

	struct selftest_round round = selftest_node_stream(node, kind, RUN_SECONDS);
	if (ps_set_stop(set, &count, error) || count_idle(set, &idle_rate, error))
		return (int)error->cause;
	*reading = (struct reading){(double)count / round.work, idle_rate * round.seconds / round.work};
	return PS_OK;
}

/* The least of a few runs, after one that clears the caches of what the last stream wrote. */
static int measure(const struct selftest_node *node, struct ps_set *set, enum selftest_stream_kind kind,
                   struct reading *least, struct ps_error *error)
{
	*least = (struct reading){.streaming = INFINITY};
	selftest_node_stream(node, kind, 0);
	for (int run = 0; run < SELFTEST_RUNS; run++) {
		struct reading reading = *least;

		if (count_stream(node, set, kind, &reading, error))
			return (int)error->cause;
		if (reading.streaming < least->streaming)
			*least = reading;
	}
	return PS_OK;
}

/* The caches may keep a part of the arrays for good. Other jobs can only make a count too high. */
static void run_check(const struct selftest_node *node, struct ps_set *set, enum selftest_stream_kind kind,
                      json_t *concept)
{
	const struct traffic *traffic = traffic_named(tool_text_at(concept, "concept"));
	double known = traffic->reads + traffic->writes * selftest_stream_facts[kind].written;
	double low = known * (1 - ESTIMATE_ERROR - (double)node->caches / (double)node->arrays);
	double high = known * (1 + ESTIMATE_ERROR + OVERHEAD) + QUIET;
	json_t *check = selftest_add_check(concept, selftest_stream_facts[kind].name, "byte read", low, high);
	struct reading reading;
	struct ps_error error;

	if (measure(node, set, kind, &reading, &error)) {
		selftest_conclude(check, SELFTEST_UNMEASURED, error.text);
		return;
	}
	selftest_judge(concept, check, reading.streaming);
	if (reading.idle > QUIET && reading.streaming >= low) {
		ps_fail(&error, PS_LOST,
		        "it counted %.3f of that with no stream: other jobs use the memory, or the formula "
		        "is wrong",
		        reading.idle);
		selftest_conclude(check, SELFTEST_UNMEASURED, error.text);
	}
}

void selftest_check_traffic(const struct selftest_node *node, struct ps_set *set, json_t *concept)
{
	for (enum selftest_stream_kind kind = 0; kind < SELFTEST_STREAMS; kind++)
		run_check(node, set, kind, concept);
}
