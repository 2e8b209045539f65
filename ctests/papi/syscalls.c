/* SPDX-License-Identifier: BSD-3-Clause */
/* What each call costs in system calls. */
#include "seam.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK_CALLS(call, reads, ioctls)                                                                     \
	(take_calls(), OK(call), CHECK_EQ(seam.calls[READ], reads), CHECK_EQ(seam.calls[IOCTL], ioctls),     \
	 CHECK_EQ(take_calls(), (reads) + (ioctls)))

/* A region takes an enable, a disable and a read; or two reads, and for a software event an enable. */
static void check_calls(int set, int groups, int reads)
{
	long long counts[8] = {0};
	bool keeps = keeps_counters();

	count_pages(set, 1);
	for (int round = 0; round < 3; round++) {
		CHECK_CALLS(PAPI_start(set), keeps ? reads : 0, keeps && !reads ? 0 : groups);
		CHECK_CALLS(PAPI_read(set, counts), reads, 0);
		CHECK_CALLS(PAPI_reset(set), reads, 0);
		CHECK_CALLS(PAPI_accum(set, counts), reads, 0);
		CHECK_CALLS(PAPI_stop(set, counts), reads, keeps ? 0 : groups);
	}
}

TEST_BOTH_MODES(one_group)
{
	init_papi();
	check_calls(
	        SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK", "perf::MINOR-FAULTS", "perf::MAJOR-FAULTS"),
	        1, 1);
}

TEST_BOTH_MODES(two_pmus)
{
	need_msr_tsc();
	init_papi();
	check_calls(SET_OF("perf::PAGE-FAULTS", "msr::tsc", "perf::TASK-CLOCK"), 2, 2);
}

TEST_BOTH_MODES(user_space_reads)
{
	need_hardware_pmu();
	init_papi();
	if (!PAPI_get_component_info(0)->fast_counter_read)
		skip("no user-space reads here");
	check_calls(SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC"), 1, 0);
}

static void count_round(int set)
{
	long long counts[2] = {0};

	seam.hazards = 0;
	OK(PAPI_start(set));
	OK(PAPI_read(set, counts));
	OK(PAPI_accum(set, counts));
	OK(PAPI_reset(set));
	OK(PAPI_stop(set, counts));
	CHECK_EQ(seam.hazards, 0);
}

static void *count_in_thread(void *set)
{
	count_round(*(int *)set);
	return NULL;
}

static void count_in_child(void *set)
{
	count_round(*(int *)set);
}

TEST_BOTH_MODES(counting_never_allocates_locks_formats_or_sleeps)
{
	init_papi_with_threads();
	OK(PAPI_multiplex_init());
	int sets[4];
	for (int i = 0; i < LENGTH(sets); i++)
		sets[i] = SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK");
	OK(PAPI_set_multiplex(sets[1]));
	OK(set_inherit(sets[2]));
	OK(PAPI_remove_named_event(sets[3], "perf::PAGE-FAULTS"));
	CHECK(seam.hazards > 0);

	for (int i = 0; i < LENGTH(sets); i++) {
		pthread_t thread;

		context("set %d", i);
		count_round(sets[i]);
		if (i != 2) { /* which a sanitizer's thread could make ambiguous */
			CHECK_EQ(pthread_create(&thread, NULL, count_in_thread, &sets[i]), 0);
			CHECK_EQ(pthread_join(thread, NULL), 0);
		}
		join_child(fork_child(count_in_child, &sets[i]));
	}
	closefrom(STDERR_FILENO + 1);
	count_round(sets[0]);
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

TEST_BOTH_MODES(switching_sets_opens_nothing)
{
	init_papi();
	int first = SET_OF("perf::PAGE-FAULTS"), second = SET_OF("perf::MINOR-FAULTS");
	count_pages(second, 1);
	count_pages(first, 1);

	take_calls();
	count_pages(second, 1);
	CHECK_EQ(seam.calls[IOCTL], 2); /* an enable, and a disable of the one set or the other */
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

TEST(multiplexed_and_inherited_sets_are_never_kept)
{
	keep_counters();
	init_papi();
	OK(PAPI_multiplex_init());
	int multiplexed = SET_OF("perf::PAGE-FAULTS"), inherited = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_set_multiplex(multiplexed));
	check_released_at_stop(multiplexed);
	OK(set_inherit(inherited));
	check_released_at_stop(inherited);
}
