/* SPDX-License-Identifier: BSD-3-Clause */
/* One process, many threads and sets, and the same shared units. */
#include "team.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEMORY "concept::MEM_BYTES"

static int counters_of_one;

static void note_counters_of_one(void)
{
	init_papi_with_threads();
	int set = SET_OF(MEMORY);
	OK(PAPI_start(set));
	counters_of_one = open_counters();
	OK(PAPI_stop(set, NULL));
	destroy_set(set);
	CHECK_EQ(open_counters(), 0);
}

/* Thread N starts before the Nth step of work, and stops after the Nth of the second round. */
static void count_own_interval(int number)
{
	int set = SET_OF(MEMORY);

	for (int step = 0; step < 2 * THREADS; step++) {
		if (step == number)
			OK(PAPI_start(set));
		if (step % THREADS == number)
			work_on(step % X86_CPUS, step + 1);
		if (step == THREADS && !number)
			CHECK_EQ(open_counters(), counters_of_one);
		if (step == THREADS + number)
			team->values[number][0] = stop_first(set);
		meet();
	}
	destroy_set(set);
}

TEST(each_of_many_threads_gets_its_own_interval_from_one_counter)
{
	note_counters_of_one();
	run_threads(THREADS, count_own_interval);
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(team->values[i][0], memory_bytes((THREADS + 1) * (2 * i + THREADS + 2) / 2));
	CHECK_EQ(open_counters(), 0);
}

static void count_beside_preset(int number)
{
	int set = SET_OF("PAPI_TOT_INS", MEMORY);

	OK(PAPI_start(set));
	meet();
	work(number + 1);
	meet();
	OK(PAPI_stop(set, team->values[number]));
}

TEST_BOTH_MODES(threads_count_a_preset_beside_the_shared_event)
{
	init_papi_with_threads();
	run_threads(8, count_beside_preset);
	for (int i = 0; i < 8; i++) {
		CHECK_EQ(team->values[i][0], i + 1);
		CHECK_EQ(team->values[i][1], memory_bytes(36));
	}
}

static int set_of_unit_events(unsigned mask)
{
	int set = empty_set(1);

	for (int nth = 0; nth < 8; nth++)
		if (mask >> nth & 1)
			ADD(set, unit_event(nth, ""));
	return set;
}

static void check_unit_values(unsigned mask, const long long *values, long long work)
{
	for (int nth = 0; nth < 8; nth++)
		if (mask >> nth & 1)
			CHECK_EQ(*values++, unit_count(nth, work));
}

static void count_a_subset(int number)
{
	unsigned mask = (unsigned)number + 1;
	int set = set_of_unit_events(mask);
	long long values[UNIT_COUNTERS];

	for (int round = 1; round <= 3; round++) {
		OK(PAPI_start(set));
		meet();
		if (!number)
			work_on(0, round);
		meet();
		OK(PAPI_stop(set, values));
		check_unit_values(mask, values, round);
	}
}

TEST(every_subset_of_four_events_counts_at_once)
{
	init_papi_with_threads();
	run_threads(15, count_a_subset);
	CHECK(unit_has_free_counters(UNIT_COUNTERS));
}

static void hand_over(int number)
{
	unsigned mask = number ? 0x1 : 0xf;
	int set = set_of_unit_events(mask);
	long long values[UNIT_COUNTERS];

	if (!number)
		OK(PAPI_start(set));
	meet();
	if (number)
		OK(PAPI_start(set));
	meet();
	if (!number) {
		CHECK(!unit_has_free_counters(1));
		OK(PAPI_stop(set, values));
		CHECK(unit_has_free_counters(UNIT_COUNTERS - 1));
		CHECK(!unit_has_free_counters(UNIT_COUNTERS));
		OK(PAPI_start(set));
		work_on(0, 5);
		OK(PAPI_stop(set, values));
		check_unit_values(mask, values, 5);
		destroy_set(set);
	}
	meet();
	if (number) {
		CHECK_EQ(stop_first(set), unit_count(0, 5));
		CHECK(unit_has_free_counters(UNIT_COUNTERS));
	}
}

TEST(a_counter_is_released_when_its_last_set_stops)
{
	init_papi_with_threads();
	run_threads(2, hand_over);
}

static void outnumber(int number)
{
	int set = set_of_unit_events(number ? 0x31 : 0x0f);
	long long values[UNIT_COUNTERS];

	if (!number)
		OK(PAPI_start(set));
	meet();
	if (number) {
		CHECK_PAPI(PAPI_start(set), PAPI_ECNFLCT);
		work_on(0, 7);
	}
	meet();
	if (!number) {
		OK(PAPI_stop(set, values));
		check_unit_values(0x0f, values, 7);
	}
}

TEST(a_set_that_finds_no_counter_leaves_the_running_one_alone)
{
	init_papi_with_threads();
	run_threads(2, outnumber);
}

static void take_turns(int number)
{
	int set = turn_taking_set(0);

	ADD(set, MEMORY);
	OK(PAPI_start(set));
	meet();
	if (!number) {
		CHECK_EQ(open_counters(), counters_of_one);
		work(9);
	}
	meet();
	CHECK_EQ(stop_first(set), memory_bytes(9));
}

TEST(multiplexed_sets_share_too)
{
	note_counters_of_one();
	run_threads(8, take_turns);
}

static int parents_set;

static void count_in_child(void *unused)
{
	long long value;

	(void)unused;
	CHECK_PAPI(PAPI_read(parents_set, &value), PAPI_ECLOST);
	OK(PAPI_start(parents_set));
	work(3);
	CHECK_EQ(stop_first(parents_set), memory_bytes(3));
	PAPI_shutdown();
	CHECK_EQ(open_counters(), 0);
}

TEST(a_child_counts_by_itself_and_leaves_the_parent_counting)
{
	init_papi();
	parents_set = SET_OF(MEMORY);
	OK(PAPI_start(parents_set));
	work(1);
	join_child(fork_child(count_in_child, NULL));
	work(10);
	CHECK_EQ(stop_first(parents_set), memory_bytes(14));
}

static void wait_for_ever(void *unused)
{
	(void)unused;
	pause();
}

TEST(a_child_s_descriptors_keep_no_counter)
{
	init_papi();
	int set = set_of_unit_events(0xf);
	OK(PAPI_start(set));

	pid_t child = fork_child(wait_for_ever, NULL);
	OK(PAPI_stop(set, NULL));
	destroy_set(set);
	CHECK(unit_has_free_counters(UNIT_COUNTERS));
	kill(child, SIGKILL);
}

static void lose_descriptors(int number)
{
	int set = SET_OF(MEMORY);
	long long value;

	OK(PAPI_start(set));
	meet();
	for (int fd = 3; !number && fd < 1024; fd++)
		close(fd);
	/* The first thread begins anew while the second still runs on the counters that are gone. */
	for (int turn = 0; turn < 2; turn++) {
		meet();
		if (turn == number) {
			CHECK_PAPI(PAPI_read(set, &value), PAPI_ECLOST);
			OK(PAPI_start(set));
		}
	}
	meet();
	if (!number)
		CHECK_EQ(open_counters(), counters_of_one);
	meet();
	OK(PAPI_stop(set, &value));
}

TEST(closed_descriptors_fail_every_set_and_come_back_at_a_start)
{
	note_counters_of_one();
	run_threads(2, lose_descriptors);
}

static void read_among_others(int number)
{
	int set = SET_OF(MEMORY);

	OK(PAPI_start(set));
	meet();
	if (!number)
		team->values[0][0] = fewest_calls_in_a_read(set);
	meet();
	OK(PAPI_stop(set, NULL));
	destroy_set(set);
}

TEST(a_read_makes_the_same_system_calls_among_many_threads)
{
	init_papi_with_threads();
	run_threads(1, read_among_others);

	long long alone = team->values[0][0];
	run_threads(THREADS, read_among_others);
	CHECK_EQ(team->values[0][0], alone);
	CHECK(alone > 0);
}
