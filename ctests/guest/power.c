/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Linux's POWER10 driver. The emulator counts instructions and the kernel's generic cycles, in every mode and
 * one a nanosecond. Other events read 0, and no counter interrupts.
 */
#include "bench.h"

enum {
	LOOP = 100000, /* a small part of the time between two ticks, so most runs meet none */
	MOST_EVENTS = 32
};

/* The set's first event counts the calls around a loop too, which a difference leaves out. */
static void check_exact(int set)
{
	CHECK_EQ(median_instructions(set, 2LL * LOOP) - median_instructions(set, LOOP), LOOP);
}

TEST(each_kind_of_name_counts_a_loop_exactly)
{
	static const char *const names[] = {"PAPI_TOT_INS",         "concept::TOT_INS", "perf::INSTRUCTIONS",
	                                    "perf::CYCLES",         "PAPI_TOT_CYC",     "cpu::instructions",
	                                    "power10::PM_INST_CMPL"};

	init_verbose();
	for (int i = 0; i < LENGTH(names); i++) {
		context("%s", names[i]);
		int set = SET_OF(names[i]);
		check_exact(set);
		destroy_set(set);
	}
}

/* Most events have one counter of their own, so a set is full long before it has six. */
TEST(presets_are_accepted_only_while_the_set_can_run)
{
	int conflicts = 0;

	init_papi();
	int set = SET_OF("PAPI_TOT_INS");
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		int code = PAPI_PRESET_MASK | i;
		if (code == PAPI_TOT_INS || PAPI_query_event(code) != PAPI_OK)
			continue;

		context("preset %#x", (unsigned)code);
		int status = PAPI_add_event(set, code);
		conflicts += status == PAPI_ECNFLCT;
		if (status != PAPI_ECNFLCT)
			OK(status);
	}
	CHECK_RANGE(PAPI_num_events(set), 3, MOST_EVENTS);
	CHECK(conflicts > 0);
	check_exact(set);
}
