/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The presets of whichever processor the x86 guest poses as. The test PMUs take any encoding, so this shows
 * that a formula can be opened and fits its counters, and nothing of what it measures.
 */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct survey {
	const char *backend;
	int count;
	bool counts[PAPI_MAX_PRESET_EVENTS];
};

static bool counts_on_every_core_type(int code)
{
	int set = empty_set(0);
	long long value;

	bool counts = PAPI_add_event(set, code) == PAPI_OK && PAPI_start(set) == PAPI_OK;
	for (int cpu = 1; counts && cpu < X86_CPUS; cpu += 2)
		work_on(cpu, 1);
	counts = counts && PAPI_stop(set, &value) == PAPI_OK;
	confine(0, X86_CPUS - 1);
	destroy_set(set);
	return counts;
}

static void survey_here(void *argument)
{
	struct survey *survey = argument;

	setenv("PMUSCOPE_BACKEND", survey->backend, 1);
	init_papi();
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (PAPI_query_event(PAPI_PRESET_MASK | i) != PAPI_OK)
			continue;
		survey->counts[i] = counts_on_every_core_type(PAPI_PRESET_MASK | i);
		survey->count += survey->counts[i];
		if (!survey->counts[i] && strcmp(survey->backend, "stock") != 0)
			FAIL("preset %#x is offered, and does not count", (unsigned)i);
	}
}

static const struct survey *survey_of(const char *backend)
{
	struct survey *survey =
	        mmap(NULL, sizeof *survey, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(survey != MAP_FAILED);
	survey->backend = backend;
	join_child(fork_child(survey_here, survey));
	return survey;
}

/* A preset of stock's may be missing only where a table rules it out, which leaves a note. */
TEST(as_many_as_stock_has_or_a_reason)
{
	const struct survey *stock = survey_of("stock"), *ours = survey_of("pmuscope");
	const char *least = getenv("LEAST_PRESETS");

	note("presets that count: %d, and with stock %d", ours->count, stock->count);
	init_papi();
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		PAPI_event_info_t info;
		if (!stock->counts[i] || ours->counts[i])
			continue;
		OK(PAPI_get_event_info(PAPI_PRESET_MASK | i, &info));
		note("only stock has %s: %s", info.symbol, info.note);
		CHECK(*info.note);
	}
	CHECK(least);
	CHECK_RANGE(ours->count, strtol(least, NULL, 10), PAPI_MAX_PRESET_EVENTS);
}

TEST(instructions_cycles_and_branches)
{
	long long values[3];

	init_verbose();
	int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_BR_INS");
	OK(PAPI_start(set));
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		work_on(cpu, 1 << cpu);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], (1 << X86_CPUS) - 1);
	CHECK(values[1] > 1000);
	CHECK_EQ(values[2], (1 << X86_CPUS) - 1);
}

static void check_each_counts(const char *const *names)
{
	init_verbose();
	for (; *names; names++) {
		context("%s", *names);
		CHECK(counts_on_every_core_type(code_of(*names)));
	}
}

TEST(current_processors_have_the_main_concepts)
{
	check_each_counts((const char *const[]){"PAPI_BR_MSP", "PAPI_L1_DCM", "PAPI_L1_ICM", "PAPI_L2_TCM",
	                                        "PAPI_TLB_DM", "PAPI_TLB_IM", "PAPI_RES_STL",
	                                        "concept::STALL_FRONTEND", "concept::STALL_BACKEND", 0});
}

TEST(intel_has_loads_stores_and_slots)
{
	check_each_counts((const char *const[]){"PAPI_LD_INS", "PAPI_SR_INS", "PAPI_BR_CN", "concept::SLOTS",
	                                        "concept::SLOTS_RETIRING", "concept::SLOTS_BAD_SPEC",
	                                        "concept::SLOTS_FRONTEND", "concept::SLOTS_BACKEND", 0});
}

/* Each width's event counts 1 here, so the result is the sum of the widths. */
TEST(server_operations_are_weighted_by_vector_width)
{
	static const struct {
		const char *name;
		int sum;
	} presets[] = {{"PAPI_DP_OPS", 1 + 2 + 4 + 8}, {"PAPI_SP_OPS", 1 + 4 + 8 + 16}};

	init_verbose();
	for (int i = 0; i < LENGTH(presets); i++) {
		int set = SET_OF(presets[i].name);
		OK(PAPI_start(set));
		work(1);
		CHECK_EQ(stop_first(set), presets[i].sum);
	}
}

TEST(a_missing_unit_mask_is_asked_for)
{
	init_verbose();
	const char *explanation = refusal(empty_set(0), "FP_ARITH");
	CHECK_CONTAINS(explanation, "SCALAR_DOUBLE");
	CHECK_CONTAINS(explanation, "256B_PACKED_DOUBLE");
}

TEST(zen_has_operations_and_a_shared_third_level)
{
	PAPI_event_info_t info;

	check_each_counts((const char *const[]){"PAPI_FP_OPS", 0});
	OK(PAPI_get_event_info(PAPI_L3_TCM, &info));
	CHECK_EQ(info.count, 0);
	CHECK_CONTAINS(info.note, "concept::SHARED_L3_MISSES");
	int set = SET_OF("concept::SHARED_L3_MISSES:l3=1");
	OK(PAPI_start(set));
	work_on(0, 1000);
	work_on(7, 30);
	CHECK_EQ(stop_first(set), 30);
}
