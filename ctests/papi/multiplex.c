/* SPDX-License-Identifier: BSD-3-Clause */
/* Multiplexing, by the kernel and by PAPI's own timer. */
#include "support.h"

enum {
	MOST_EVENTS = 384
};

static void init_multiplexing(void)
{
	init_papi();
	OK(PAPI_multiplex_init());
}

static int multiplexed_set(int flags)
{
	int set = empty_set(0);
	OK(PAPI_set_opt(PAPI_MULTIPLEX, &(PAPI_option_t){.multiplex = {.eventset = set, .flags = flags}}));
	CHECK_EQ(PAPI_get_multiplex(set), 1);
	return set;
}

/* Software events never wait for a counter, so the estimate is the count. */
TEST(the_most_events_and_one_more)
{
	init_multiplexing();
	int set = multiplexed_set(PAPI_MULTIPLEX_DEFAULT);
	for (int i = 0; i < MOST_EVENTS; i++)
		ADD(set, nth_fault_event(i));
	CHECK(PAPI_add_named_event(set, "perf::TASK-CLOCK") < 0);
	CHECK_EQ(open_counters(), MOST_EVENTS * 2 / 3);

	const long long *counts = count_pages(set, 1000);
	for (int i = 0; i < MOST_EVENTS; i++) {
		context("event %d", i);
		CHECK_FAULTS(counts[i], 1000);
	}
	destroy_set(set);
	CHECK_EQ(open_counters(), 0);
}

TEST(a_filled_set_can_become_multiplexed)
{
	long long counts[2], sums[2] = {0};
	init_multiplexing();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::TASK-CLOCK", "perf::PAGE-FAULTS");
	count_pages(set, 1000);
	OK(PAPI_set_multiplex(set));
	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));

	OK(PAPI_start(set));
	touch_pages(3000);
	OK(PAPI_reset(set));
	touch_pages(1000);
	OK(PAPI_accum(set, sums));
	touch_pages(2000);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(sums[1], 1000);
	CHECK_FAULTS(counts[1], 2000);
	CHECK_FAULTS(count_pages(set, 500)[1], 500);
}

TEST(a_set_that_was_cleaned_up_is_plain_again)
{
	init_multiplexing();
	int set = multiplexed_set(PAPI_MULTIPLEX_DEFAULT);
	ADD(set, "perf::TASK-CLOCK");
	OK(PAPI_cleanup_eventset(set));
	ADD(set, "perf::PAGE-FAULTS");
	CHECK_EQ(PAPI_get_multiplex(set), 0);
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
}

TEST(more_hardware_events_than_counters)
{
	const long long instructions = 1000000000;
	long long counts[24];
	need_hardware_pmu();
	init_multiplexing();
	int set = multiplexed_set(PAPI_MULTIPLEX_DEFAULT);
	for (int i = 0; i < LENGTH(counts); i++)
		ADD(set, variant_of("perf::INSTRUCTIONS", i));

	OK(PAPI_start(set));
	run_instructions(instructions);
	OK(PAPI_stop(set, counts));
	for (int i = 0; i < LENGTH(counts); i++)
		CHECK_NEAR(counts[i], instructions, 15);
}

/* Faults at an even rate for that long, and returns how many. */
static long fault_steadily(long milliseconds)
{
	long long end = thread_time_ns() + milliseconds * MILLISECOND;
	long faults = 0;
	for (; thread_time_ns() < end; faults += 100)
		touch_pages(100);
	return faults;
}

TEST(forced_software_multiplexing_estimates)
{
	long long counts[3];
	if (!has_hardware_pmu()) /* PAPI scales each event's turn by this preset */
		use_event_file("PAPI_CSV_EVENT_FILE", "PRESET,PAPI_TOT_CYC,NOT_DERIVED,perf::TASK-CLOCK\n");
	init_multiplexing();
	int set = multiplexed_set(PAPI_MULTIPLEX_FORCE_SW);
	ADD(set, "perf::PAGE-FAULTS", "perf::MAJOR-FAULTS", "perf::MINOR-FAULTS");

	OK(PAPI_start(set));
	long faults = fault_steadily(1000);
	OK(PAPI_stop(set, counts));
	CHECK_NEAR(counts[0], faults, 30);
	CHECK_FAULTS(counts[1], 0);
	CHECK_NEAR(counts[2], faults, 30);

	destroy_set(set);
	PAPI_shutdown();
	CHECK_EQ(open_counters(), 0);
}
