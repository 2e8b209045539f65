/* SPDX-License-Identifier: BSD-3-Clause */
/* Overflows that come too often, on the Arm board with one CPU, where cycles equal instructions. */
#include "arm.h"

#include <signal.h>
#include <sys/resource.h>

#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

static int sampling_cycles(int set, int period)
{
	ADD(set, "PAPI_TOT_CYC");
	OK(PAPI_overflow(set, PAPI_TOT_CYC, period, 0, count_overflow));
	return set;
}

static int count_instructions(int set, long long instructions, bool blocked, long long *counts)
{
	sigset_t all, before;

	sigfillset(&all);
	overflows = 0;
	int status = PAPI_start(set);
	if (status)
		return status;
	sigprocmask(SIG_BLOCK, blocked ? &all : NULL, &before);
	run_instructions(instructions);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return PAPI_stop(set, counts);
}

/* The way into each handler and out of it is counted, and takes most of so short a period. */
TEST_BOTH_MODES(short_periods_give_the_count)
{
	long long counts[2] = {0};

	init_papi();
	for (int period = 100; period <= 200; period += 50) {
		int set = sampling_cycles(empty_set(0), period);

		context("period %d", period);
		OK(count_instructions(set, 20000, false, counts));

		CHECK(counts[0] >= 20000);
		CHECK_NEAR(overflows, counts[0] / period, 10);
		destroy_set(set);
	}
}

TEST(an_overflow_adds_few_events_of_its_own)
{
	long long count = 0;

	init_papi();
	OK(count_instructions(sampling_cycles(empty_set(0), 20000), 4 * MILLION, false, &count));
	note("%lld cycles for each", (count - 4 * MILLION) / overflows);
	CHECK_RANGE(count - 4 * MILLION, 0, 100 * overflows + 5000); /* the latter for the first calls */
}

/* A case that never ends fails too. */
static void check_count_or_error(int set, long long instructions, bool blocked)
{
	long long counts[2] = {0};
	int status = count_instructions(set, instructions, blocked, counts);

	if (status == PAPI_OK)
		CHECK(counts[0] >= instructions);
	else
		CHECK_PAPI(status, PAPI_ECLOST);
	destroy_set(set);
}

TEST_BOTH_MODES(tiny_periods_give_the_count_or_an_error)
{
	static const int periods[] = {1, 10, 40, 100};

	init_papi();
	for (int i = 0; i < LENGTH(periods); i++) {
		context("period %d", periods[i]);
		check_count_or_error(sampling_cycles(empty_set(0), periods[i]), 5000, false);

		context("period %d, inherited", periods[i]);
		check_count_or_error(sampling_cycles(inheriting_set(), periods[i]), 5000, false);

		context("period %d, two events", periods[i]);
		int set = sampling_cycles(empty_set(0), periods[i]);
		ADD(set, "PAPI_TOT_INS");
		OK(PAPI_overflow(set, PAPI_TOT_INS, periods[i], 0, count_overflow));
		check_count_or_error(set, 5000, false);
	}
}

TEST_BOTH_MODES(throttling_gives_the_count_or_an_error)
{
	long long count = 0;

	replace_setting(SAMPLE_RATE, "10000");
	init_papi();
	for (int is_inherited = 0; is_inherited < 2; is_inherited++) {
		int set = sampling_cycles(is_inherited ? inheriting_set() : empty_set(0), 50000);

		OK(count_instructions(set, 20 * MILLION, false, &count));
		CHECK_NEAR(count, 20 * MILLION, 2);
		check_count_or_error(set, 20 * MILLION, true);
	}
}

/* Each overflow is throttled, and now and then a tick undoes that before the signal arrives. */
TEST(a_tick_on_the_way_to_the_handler_loses_nothing)
{
	long long count = 0;

	replace_setting(SAMPLE_RATE, "1");
	init_papi();
	int set = sampling_cycles(empty_set(0), 20011);
	OK(count_instructions(set, 100 * MILLION, false, &count));
	CHECK_RANGE(count - 100 * MILLION, 0, 100 * overflows + 5000);
	CHECK_PAPI(count_instructions(set, 20 * MILLION, true, &count), PAPI_ECLOST);
}

/* A full queue would be answered with SIGIO. */
TEST(a_blocked_signal_does_not_kill)
{
	CHECK_EQ(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){1000, 1000}), 0);
	init_papi();
	check_count_or_error(sampling_cycles(empty_set(0), 20000), 100 * MILLION, true);
}
