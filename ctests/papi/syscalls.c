/* SPDX-License-Identifier: BSD-3-Clause */
/* What each call costs in system calls. */
#include "seam.h"
#include "support.h"

#include <stdlib.h>

/* Checks that a call makes that many reads, and no other system call. */
#define CHECK_READS(call, reads)                                                                             \
	(take_calls(), OK(call), CHECK_EQ(seam.calls[READ], reads), CHECK_EQ(take_calls(), reads))

static void check_one_read_per_group(int set, int groups)
{
	long long counts[8] = {0};

	count_pages(set, 1);
	for (int round = 0; round < 3; round++) {
		CHECK_READS(PAPI_start(set), groups);
		CHECK_READS(PAPI_read(set, counts), groups);
		CHECK_READS(PAPI_reset(set), groups);
		CHECK_READS(PAPI_stop(set, counts), groups);
	}
}

TEST(a_kept_set_takes_one_read)
{
	init_papi();
	check_one_read_per_group(
	        SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK", "perf::MINOR-FAULTS", "perf::MAJOR-FAULTS"),
	        1);
}

TEST(two_pmus_take_a_read_each)
{
	need_msr_tsc();
	init_papi();
	check_one_read_per_group(SET_OF("perf::PAGE-FAULTS", "msr::tsc", "perf::TASK-CLOCK"), 2);
}

TEST(user_space_reads_take_none)
{
	need_hardware_pmu();
	init_papi();
	if (!PAPI_get_component_info(0)->fast_counter_read)
		skip("no user-space reads here");
	check_one_read_per_group(SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC"), 0);
}

TEST(accumulating_only_reads)
{
	long long sum = 0;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_start(set));

	take_calls();
	OK(PAPI_accum(set, &sum));
	CHECK_RANGE(seam.calls[READ], 1, 2);
	CHECK_RANGE(take_calls(), 1, 2);
}

TEST(an_add_opens_only_what_is_new)
{
	init_papi();
	int set = empty_set(0);

	for (int i = 0; i < 8; i++) {
		int code = code_of(variant_of("perf::PAGE-FAULTS", i));
		context("event %d", i);
		take_calls();
		OK(PAPI_add_event(set, code));
		CHECK_EQ(seam.calls[OPEN], 1);
		CHECK_EQ(seam.calls[CLOSE], 0);
		if (i % 2)
			count_pages(set, 1);
	}
	CHECK_EQ(open_counters(), 8);
}

TEST(a_counter_that_two_events_need_is_opened_once)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::FAULTS");
	CHECK_EQ(PAPI_num_events(set), 2);
	CHECK_EQ(open_counters(), 1);
}

TEST(switching_sets_opens_nothing)
{
	init_papi();
	int first = SET_OF("perf::PAGE-FAULTS"), second = SET_OF("perf::MINOR-FAULTS");
	count_pages(first, 1);

	take_calls();
	count_pages(second, 1);
	CHECK_EQ(seam.calls[IOCTL], 2); /* the first gives its counters up, and the second takes them */
	count_pages(first, 1);
	CHECK_EQ(seam.calls[OPEN], 0);
}

static void check_released_at_stop(int set)
{
	count_pages(set, 1);
	OK(PAPI_start(set));
	take_calls();
	OK(PAPI_stop(set, NULL));
	CHECK_EQ(seam.calls[IOCTL], 1);

	touch_pages(3000);
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
	CHECK_EQ(seam.calls[OPEN], 0);
}

TEST(release_gives_the_counters_up_at_each_stop)
{
	setenv("PMUSCOPE_RELEASE", "1", 1);
	init_papi();
	check_released_at_stop(SET_OF("perf::PAGE-FAULTS"));
}

TEST(multiplexed_and_inherited_sets_are_never_kept)
{
	init_papi();
	OK(PAPI_multiplex_init());
	int multiplexed = SET_OF("perf::PAGE-FAULTS"), inherited = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_set_multiplex(multiplexed));
	check_released_at_stop(multiplexed);
	OK(set_inherit(inherited));
	check_released_at_stop(inherited);
}
