/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI_overflow. Page faults overflow as hardware events do, and exactly. */
#include "support.h"

#include <pthread.h>
#include <stdint.h>

enum {
	MOST_SAMPLED = 3,
	THREADS = 8
};

static _Thread_local volatile struct {
	int set, by_index[MOST_SAMPLED], here, without_context;
	long long last_read;
} seen;

static void on_overflow(int set, void *address, long long vector, void *signal_context)
{
	int indices[MOST_SAMPLED], count = MOST_SAMPLED;

	OK(PAPI_get_overflow_event_index(set, vector, indices, &count));
	CHECK(count > 0);
	for (int i = 0; i < count; i++)
		seen.by_index[indices[i]]++;
	seen.set = set;
	seen.here += (uintptr_t)address >= (uintptr_t)fault_here_start &&
	             (uintptr_t)address < (uintptr_t)fault_here_end;
	seen.without_context += !signal_context;
}

static void sample(int set, const char *name, int threshold)
{
	OK(PAPI_overflow(set, code_of(name), threshold, 0, on_overflow));
}

static int take_signals(int index)
{
	int signals = seen.by_index[index];
	seen.by_index[index] = 0;
	return signals;
}

TEST(a_signal_at_every_threshold)
{
	long long counts[2];
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK", "perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 200);

	OK(PAPI_start(set));
	fault_here(10000);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[1], 10000);
	CHECK_EQ(take_signals(0), 0);
	CHECK_EQ(take_signals(1), 50);
	CHECK_RANGE(seen.here, 49, 50);
	CHECK_EQ(seen.set, set);
	CHECK_EQ(seen.without_context, 0);
}

TEST(no_signal_while_stopped)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 500);

	for (int round = 0; round < 3; round++) {
		touch_pages(2000);
		CHECK_EQ(take_signals(0), 0);
		CHECK_FAULTS(count_pages(set, 2000)[0], 2000);
		CHECK_EQ(take_signals(0), 4);
	}
}

TEST(regions_shorter_than_the_threshold_get_their_share)
{
	long long faults = 0;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 1000);

	for (int round = 0; round < 100; round++)
		faults += count_pages(set, 105)[0];
	CHECK_RANGE(take_signals(0), 10, faults / 1000 + 1);
}

TEST(the_threshold_can_change_and_end)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	count_pages(set, 1);

	sample(set, "perf::PAGE-FAULTS", 1000);
	count_pages(set, 4000);
	CHECK_EQ(take_signals(0), 4);
	sample(set, "perf::PAGE-FAULTS", 200);
	count_pages(set, 4000);
	CHECK_EQ(take_signals(0), 20);
	sample(set, "perf::PAGE-FAULTS", 0);
	CHECK_FAULTS(count_pages(set, 4000)[0], 4000);
	CHECK_EQ(take_signals(0), 0);
}

TEST(several_events_at_once)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::PAGE-FAULTS:u=1");
	sample(set, "perf::MINOR-FAULTS", 200);
	sample(set, "perf::PAGE-FAULTS", 500);
	sample(set, "perf::PAGE-FAULTS:u=1", 1000);

	const long long *counts = count_pages(set, 10000);
	CHECK_EQ(take_signals(0), 20);
	CHECK_EQ(take_signals(1), 50);
	CHECK_EQ(take_signals(2), 10);
	for (int i = 0; i < 3; i++)
		CHECK_FAULTS(counts[i], 10000);

	sample(set, "perf::MINOR-FAULTS", 0);
	count_pages(set, 10000);
	CHECK_EQ(take_signals(0), 20);
	CHECK_EQ(take_signals(1), 0);
}

TEST(sampling_survives_changes_to_the_set)
{
	init_papi();
	int other = SET_OF("perf::MINOR-FAULTS");
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::TASK-CLOCK", "perf::PAGE-FAULTS");
	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
	sample(set, "perf::PAGE-FAULTS", 500);
	ADD(set, "perf::MINOR-FAULTS");
	OK(set_privilege(set, PAPI_DOM_USER));

	for (int round = 0; round < 2; round++) {
		count_pages(other, 2000);
		CHECK_FAULTS(count_pages(set, 2000)[2], 2000);
		CHECK_EQ(take_signals(1), 4);
		CHECK_EQ(take_signals(0) + take_signals(2), 0);
	}
}

TEST(sampling_survives_the_removal_of_an_earlier_event)
{
	init_papi();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::TASK-CLOCK", "perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 500);
	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));

	CHECK_FAULTS(count_pages(set, 2000)[1], 2000);
	CHECK_EQ(take_signals(1), 4);
	CHECK_EQ(take_signals(0) + take_signals(2), 0);
	destroy_set(set);
}

/* The msr PMU cannot sample. */
TEST(a_refused_overflow_leaves_the_others)
{
	need_msr_tsc();
	init_papi();
	int set = SET_OF("msr::tsc", "perf::PAGE-FAULTS");

	for (int signals = 0; signals <= 4; signals += 4) {
		CHECK(PAPI_overflow(set, code_of("msr::tsc"), 1000, 0, on_overflow) < 0);
		CHECK(count_pages(set, 2000)[0] > 0);
		CHECK_EQ(take_signals(0), 0);
		CHECK_EQ(take_signals(1), signals);
		sample(set, "perf::PAGE-FAULTS", 500);
	}
	destroy_set(set);
}

TEST(the_clock_overflows)
{
	long long clock = 0;
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");
	sample(set, "perf::TASK-CLOCK", 5 * MILLISECOND);

	OK(PAPI_start(set));
	spin_ms(200);
	OK(PAPI_stop(set, &clock));
	CHECK_RANGE(take_signals(0), 20, clock / (5 * MILLISECOND) + 1);
}

TEST(cycles_overflow)
{
	long long cycles = 0;
	need_hardware_pmu();
	init_papi();
	int set = SET_OF("PAPI_TOT_CYC");
	sample(set, "PAPI_TOT_CYC", 5000000);

	OK(PAPI_start(set));
	run_instructions(200000000);
	OK(PAPI_stop(set, &cycles));
	CHECK(cycles > 20000000);
	CHECK_RANGE(take_signals(0), cycles / 5000000 - 3, cycles / 5000000 + 1);
}

static void *sample_own_faults(void *argument)
{
	int signals = *(const int *)argument;

	OK(PAPI_register_thread());
	int set = SET_OF("perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 500);
	CHECK_FAULTS(count_pages(set, signals * 500L)[0], signals * 500L);
	CHECK_EQ(take_signals(0), signals);
	CHECK_EQ(seen.set, set);
	destroy_set(set);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(each_thread_gets_its_own_signals)
{
	pthread_t threads[THREADS];
	int signals[THREADS];
	init_papi_with_threads();

	for (int i = 0; i < THREADS; i++) {
		signals[i] = 4 + 3 * i;
		CHECK_EQ(pthread_create(&threads[i], NULL, sample_own_faults, &signals[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(take_signals(0), 0);
}

static void read_on_overflow(int set, void *address, long long vector, void *signal_context)
{
	long long count = 0;
	on_overflow(set, address, vector, signal_context);
	OK(PAPI_read(set, &count));
	CHECK_RANGE(count, seen.last_read + 490, seen.last_read + 510);
	seen.last_read = count;
}

TEST(a_handler_can_read)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 500, 0, read_on_overflow));

	CHECK_FAULTS(count_pages(set, 5000)[0], 5000);
	CHECK_EQ(take_signals(0), 10);
}

static void stop_on_overflow(int set, void *address, long long vector, void *signal_context)
{
	long long count = 0;
	on_overflow(set, address, vector, signal_context);
	OK(PAPI_stop(set, &count));
	seen.last_read = count;
}

TEST(a_handler_can_stop)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 500, 0, stop_on_overflow));

	for (int round = 0; round < 2; round++) {
		OK(PAPI_start(set));
		touch_pages(5000);
		CHECK(!is_running(set));
		CHECK_EQ(take_signals(0), 1);
		CHECK_RANGE(seen.last_read, 490, 510);
	}
}

static void restart_on_overflow(int set, void *address, long long vector, void *signal_context)
{
	long long count = 0;
	on_overflow(set, address, vector, signal_context);
	OK(PAPI_stop(set, &count));
	seen.last_read += count;
	OK(PAPI_start(set));
}

TEST(a_handler_can_stop_and_start)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 500, 0, restart_on_overflow));

	long long rest = count_pages(set, 5200)[0];
	CHECK_FAULTS(seen.last_read + rest, 5200);
	CHECK_EQ(take_signals(0), 10);
}

static void work_on_overflow(int set, void *address, long long vector, void *signal_context)
{
	on_overflow(set, address, vector, signal_context);
	touch_pages(1000);
}

TEST(the_handler_is_not_counted)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::MINOR-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 500, 0, work_on_overflow));

	const long long *counts = count_pages(set, 5200);
	CHECK_FAULTS(counts[0], 5200);
	CHECK_RANGE(counts[1], 5200 - 10, 5200 + STRAY_FAULTS);
	CHECK_EQ(take_signals(0), 10);
}

static void sleep_on_overflow(int set, void *address, long long vector, void *signal_context)
{
	on_overflow(set, address, vector, signal_context);
	sleep_ms(10);
}

static void fault_in_child(void *unused)
{
	(void)unused;
	touch_pages(20000);
}

TEST(children_are_counted_while_the_handler_runs)
{
	long long faults = 0;
	init_papi();
	int set = empty_set(0);
	OK(set_inherit(set));
	ADD(set, "perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, sleep_on_overflow));

	OK(PAPI_start(set));
	join_child(fork_child(fault_in_child, NULL));
	OK(PAPI_stop(set, &faults));
	CHECK_RANGE(faults, 20000, 21000);
	CHECK_RANGE(take_signals(0), 19, 21);
}

/* HPCToolkit samples any preset that has one native, and ends the program if it cannot. */
TEST(a_multiple_of_one_counter_overflows)
{
	use_event_file("PAPI_CSV_EVENT_FILE", "PRESET,PAPI_TLB_SD,DERIVED_INFIX,N0*3/2,perf::PAGE-FAULTS\n");
	init_papi();
	int set = SET_OF("PAPI_TLB_SD");
	sample(set, "PAPI_TLB_SD", 300);
	long long count = count_pages(set, 4000)[0];
	CHECK_FAULTS(count * 2 / 3, 4000);
	CHECK_EQ(take_signals(0), count / 300);
}

TEST(more_samples_than_a_ring_holds)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	sample(set, "perf::PAGE-FAULTS", 2);
	long long faults = count_pages(set, 20000)[0];
	CHECK_FAULTS(faults, 20000);
	CHECK_RANGE(take_signals(0), faults / 2 - 5, faults / 2 + 5);
}

/* PAPI's timer looks once a tick, and begins the next period from there. */
TEST(forced_software_overflow)
{
	long long counts[2];
	init_papi();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::TASK-CLOCK");
	OK(PAPI_overflow(set, code_of("perf::TASK-CLOCK"), 40 * MILLISECOND, PAPI_OVERFLOW_FORCE_SW,
	                 on_overflow));

	OK(PAPI_start(set));
	spin_ticks_ms(400);
	OK(PAPI_stop(set, counts));
	CHECK_RANGE(take_signals(1), 3, counts[1] / (40 * MILLISECOND));
	CHECK_EQ(take_signals(0), 0);
	spin_ms(100);
	CHECK_EQ(take_signals(1), 0);
}
