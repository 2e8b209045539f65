/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/ceilings.h"

#include <sys/param.h>

#include "base/memory.h"
#include "tool/text.h"

enum {
	ROUNDS = 4
};

#define ROUND_SECONDS 0.075
#define UNDISTURBED 0.9 /* of the time, in which the threads have their CPUs */

/* The best of some rounds, because what disturbs one slows it. */
struct best {
	double rate; /* billions a second */
	double cpu_share;
};

static void keep_better(struct best *best, struct selftest_round round)
{
	double rate = round.work / round.seconds / 1e9;

	if (rate > best->rate)
		*best = (struct best){rate, round.cpu_share};
}

static struct best best_arithmetic(const struct selftest_node *node, bool singles)
{
	struct best best = {0};

	for (int i = 0; i < ROUNDS; i++)
		keep_better(&best, selftest_node_compute(node, singles, ROUND_SECONDS));
	return best;
}

/* The first round only brings the caches into the state that the stream leaves them in. */
static struct best best_stream(const struct selftest_node *node, enum selftest_stream_kind kind)
{
	struct best best = {0};

	selftest_node_stream(node, kind, 0);
	for (int i = 1; i < ROUNDS; i++)
		keep_better(&best, selftest_node_stream(node, kind, ROUND_SECONDS));
	best.rate *= 1 + selftest_stream_facts[kind].written;
	return best;
}

static struct best add_streams(const struct selftest_node *node, json_t *streams)
{
	struct best fastest = {0};

	for (enum selftest_stream_kind kind = 0; kind < SELFTEST_STREAMS; kind++) {
		struct best best = best_stream(node, kind);

		json_object_set_new(streams, selftest_stream_facts[kind].name, json_real(best.rate));
		if (best.rate > fastest.rate)
			fastest = best;
	}
	return fastest;
}

/* Returns the share of the time in which the threads ran. */
static double add_bandwidth(const struct selftest_node *node, json_t *ceilings)
{
	json_t *streams = json_object();
	struct best best = add_streams(node, streams);

	json_object_update_new(
	        ceilings,
	        json_pack("{sfsosssIsI}", "bandwidth", best.rate, "streams", streams, "traffic",
	                  "bytes read and written, as MEM_BYTES counts them; write-allocate adds none",
	                  "array_bytes", (json_int_t)node->arrays * (json_int_t)node->threads, "cache_bytes",
	                  (json_int_t)node->caches * (json_int_t)node->threads));
	return best.cpu_share;
}

static void add_cpu_share(json_t *ceilings, double share)
{
	json_object_set_new(ceilings, "cpu_share", json_real(share));
	if (share < UNDISTURBED)
		json_object_set_new(ceilings, "warning",
		                    json_sprintf("the ceilings are too low: the threads had "
		                                 "their CPUs for only %d%% of the time",
		                                 (int)(100 * share)));
}

json_t *selftest_ceilings(const struct selftest_node *node)
{
	json_t *ceilings = selftest_no_ceilings(node->arrays ? NULL : node->why_no_arrays.text);
	struct best doubles = best_arithmetic(node, false), singles = best_arithmetic(node, true);
	double streaming = node->arrays ? add_bandwidth(node, ceilings) : 1;

	json_object_update_new(ceilings,
	                       json_pack("{sfsfsisssi}", "flop_rate", doubles.rate, "single_flop_rate",
	                                 singles.rate, "threads", (int)node->threads, "vector",
	                                 node->unit->name, "vector_bits", 8 * (int)node->unit->width()));
	add_cpu_share(ceilings, MIN(streaming, MIN(doubles.cpu_share, singles.cpu_share)));
	return ceilings;
}

json_t *selftest_no_ceilings(const char *reason)
{
	static const char *const members[] = {"bandwidth",   "flop_rate",   "single_flop_rate", "threads",
	                                      "vector",      "vector_bits", "streams",          "traffic",
	                                      "array_bytes", "cache_bytes", "cpu_share",        "warning"};
	json_t *ceilings = json_object();

	for (size_t i = 0; i < PS_COUNT(members); i++)
		json_object_set_new(ceilings, members[i], json_null());
	json_object_set_new(ceilings, "reason", tool_json_text(reason));
	return ceilings;
}
