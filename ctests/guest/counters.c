/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading, wrapping, overflow and top-down groups, on Linux's Intel and AMD drivers. */
#include "x86.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	EVENTS = 3,
	ROUNDS = 20
};

/* How many calls of read() this thread has made. This makes one more. */
static long long read_calls(void)
{
	FILE *file = fopen("/proc/thread-self/io", "re");
	char text[512] = "";

	CHECK(file && read(fileno(file), text, sizeof text - 1) > 0 && strstr(text, "syscr:"));
	fclose(file);
	return strtoll(strstr(text, "syscr:") + strlen("syscr:"), NULL, 10);
}

struct reading {
	int set;
	long long values[EVENTS];
};

static void *read_set(void *argument)
{
	struct reading *reading = argument;

	OK(PAPI_read(reading->set, reading->values));
	return NULL;
}

/* The counted thread uses rdpmc, unless it could move to another PMU. Any other thread must use read(). */
static void check_both_ways(int set, long long units)
{
	struct reading own = {.set = set}, other = {.set = set};
	pthread_t thread;

	long long before = read_calls();
	read_set(&own);
	bool has_called = read_calls() - before > 1;
	CHECK_EQ(has_called, has_two_pmus());
	check_work(set, own.values, units);

	CHECK_EQ(pthread_create(&thread, NULL, read_set, &other), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	check_work(set, other.values, units);
}

static int started_set(bool watchdog)
{
	if (watchdog)
		start_watchdog();
	init_verbose();
	int set = with_events(empty_set(0), EVENTS);
	OK(PAPI_start(set));
	return set;
}

/* Each time that it is woken, it counts other events on the same counters. */
static void take_turns(void *socket)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_RAW, .config = nth_encoding(EVENTS)};
	char turn;

	for (int i = 0; i < EVENTS; i++)
		open_rival(attr, 0, -1, -1);
	for (int round = 0; round < ROUNDS; round++) {
		CHECK_EQ(read(*(int *)socket, &turn, 1), 1);
		work(1000);
		CHECK_EQ(write(*(int *)socket, &turn, 1), 1);
	}
}

TEST(reads_agree_across_context_switches)
{
	int sockets[2];
	char turn = 0;

	pin_to_cpu(CORE_CPU);
	int set = started_set(true);
	CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	pid_t child = fork_child(take_turns, &sockets[1]);
	close(sockets[1]);
	for (int round = 1; round <= ROUNDS; round++) {
		work(7);
		CHECK_EQ(write(sockets[0], &turn, 1), 1);
		CHECK_EQ(read(sockets[0], &turn, 1), 1);
		check_both_ways(set, 7LL * round);
	}
	join_child(child);
}

TEST(reads_agree_across_migrations)
{
	int set = started_set(false);

	for (int cpu = 0; cpu < X86_CPUS; cpu++) {
		work_on(cpu, 1 << cpu);
		check_both_ways(set, (2 << cpu) - 1);
	}
}

/* A counter has 48 bits, and the driver reloads it after 2^47 events. No step is longer than that. */
TEST(reads_agree_across_the_wrap_of_a_counter)
{
	const long long step = (1LL << 30) - 1;
	int set = started_set(false);
	long long units = 0;

	while (units * rate_of(nth_encoding(0)) < 1LL << 50) {
		work(step);
		check_both_ways(set, units += step);
	}
}

TEST(reads_of_an_ordinary_user_are_not_called_fast_without_rdpmc)
{
	char setting[128];
	long long values[EVENTS];

	snprintf(setting, sizeof setting, DEVICES "/%s/rdpmc", pmu_of(CORE_CPU));
	replace_setting(setting, "0");
	become_ordinary_user();
	init_verbose();
	int set = with_events(empty_set(0), EVENTS);
	OK(PAPI_start(set));
	work(5);
	OK(PAPI_stop(set, values));
	check_work(set, values, 5);
	CHECK(!PAPI_get_component_info(0)->fast_counter_read);
}

static volatile int signals[2];
static volatile long long vectors;

static void on_overflow(int set, void *address, long long vector, void *machine_context)
{
	(void)set, (void)address, (void)machine_context;
	signals[sched_getcpu() == ATOM_CPU]++;
	vectors |= vector;
}

/* The period is 10 units of work, and the sampled event is the second of its set. */
static void check_overflow(const char *name, unsigned long long encoding)
{
	long long values[2];

	init_verbose();
	int set = with_events(empty_set(0), 1);
	ADD(set, name);
	OK(PAPI_overflow(set, code_of(name), (int)(10 * rate_of(encoding)), 0, on_overflow));
	OK(PAPI_start(set));
	for (int unit = 0; unit < 80; unit++)
		work_on(unit < 50 ? CORE_CPU : ATOM_CPU, 1);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], 80 * rate_of(nth_encoding(0)));
	CHECK_EQ(values[1], 80 * rate_of(encoding));
	CHECK_EQ(signals[0], 5);
	CHECK_EQ(signals[1], 3);
	CHECK_EQ(vectors, 1 << 1);
}

TEST(overflow_of_instructions)
{
	check_overflow("PAPI_TOT_INS", INSTRUCTIONS);
}

TEST(overflow_of_cycles_beside_the_watchdog)
{
	start_watchdog();
	stop_clock();
	check_overflow("PAPI_TOT_CYC", is_amd() ? AMD_CYCLES : INTEL_CYCLES);
}

/* Linux stops a counter that interrupts too often, here more than once a tick, until the next tick. */
TEST(throttled_overflow_gives_the_count_or_an_error)
{
	const int period = 1000, periods = 200;
	long long count;

	limit_sample_rate("1");
	init_papi();
	int set = inheriting_set();
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_overflow(set, PAPI_TOT_INS, period, 0, on_overflow));
	OK(PAPI_start(set));
	for (int i = 0; i < periods; i++)
		work(period);

	int status = PAPI_stop(set, &count);
	if (status == PAPI_OK)
		CHECK_EQ(count, period * periods);
	else
		CHECK_PAPI(status, PAPI_ECLOST);
}

/* As many events as this CPU counts at once, the first of which overflows every 10 units. */
static int full_sampling_cpu_set(void)
{
	int set = empty_set(0);

	OK(set_granularity(set, PAPI_GRN_SYS));
	for (int i = 0; PAPI_add_named_event(set, raw_name(nth_encoding(i))) == PAPI_OK; i++)
		CHECK(i < 16);
	OK(PAPI_overflow(set, code_of(raw_name(nth_encoding(0))), (int)(10 * rate_of(nth_encoding(0))), 0,
	                 on_overflow));
	return set;
}

/* More overflows than a ring holds. */
TEST(overflow_in_a_full_set_of_a_whole_cpu)
{
	const int periods = 400;
	long long values[16];

	limit_sample_rate("1000000");
	pin_to_cpu(CORE_CPU);
	init_papi();
	int set = full_sampling_cpu_set();
	OK(PAPI_start(set));
	for (int i = 0; i < periods; i++)
		work(10);
	OK(PAPI_stop(set, values));
	check_work(set, values, 10LL * periods);
	CHECK_EQ(signals[0], periods);
}

TEST(throttled_overflow_in_a_full_set_of_a_whole_cpu_gives_the_count_or_an_error)
{
	const int periods = 200;
	long long values[16];

	limit_sample_rate("1");
	pin_to_cpu(CORE_CPU);
	init_papi();
	int set = full_sampling_cpu_set();
	OK(PAPI_start(set));
	for (int i = 0; i < periods; i++)
		work(10);

	int status = PAPI_stop(set, values);
	note("%s", PAPI_strerror(status));
	if (status == PAPI_OK)
		check_work(set, values, 10LL * periods);
	else
		CHECK_PAPI(status, PAPI_ECLOST);
}

/* Bindings refuse a set that has more events than this figure. */
TEST(the_number_of_counters_covers_hardware_and_software_events_together)
{
	static const char *const others[] = {
	        "PAPI_TOT_INS",         "PAPI_TOT_CYC",           "PAPI_REF_CYC",
	        "concept::SLOTS",       "perf::TASK-CLOCK",       "perf::CPU-CLOCK",
	        "perf::PAGE-FAULTS",    "perf::MINOR-FAULTS",     "perf::MAJOR-FAULTS",
	        "perf::CPU-MIGRATIONS", "perf::CONTEXT-SWITCHES", "perf::CGROUP-SWITCHES"};
	long long values[64];

	pin_to_cpu(CORE_CPU);
	init_papi();
	int set = empty_set(0);
	for (int i = 0; PAPI_add_named_event(set, raw_name(nth_encoding(i))) == PAPI_OK; i++)
		CHECK(i < 16);

	int general = PAPI_num_events(set);
	for (int i = 0; i < LENGTH(others); i++)
		PAPI_add_named_event(set, others[i]);
	OK(PAPI_start(set));
	OK(PAPI_stop(set, values));
	CHECK_RANGE(PAPI_num_events(set), general + 7, PAPI_num_hwctrs());
}

/* Slots must lead the kernel's group, wherever the program puts them. Each read restarts the metrics. */
TEST(top_down_shares_hold_across_reads_and_migrations)
{
	static const char *const concepts[] = {"SLOTS_RETIRING", "SLOTS_BAD_SPEC", "SLOTS_FRONTEND",
	                                       "SLOTS_BACKEND", "SLOTS"};
	enum {
		METRICS = LENGTH(concepts) - 1
	};
	long long values[1 + LENGTH(concepts)], units = 0;
	char name[PAPI_MIN_STR_LEN];

	if (!has_top_down(CORE_CPU))
		skip("this processor or kernel has no top-down metrics");
	start_watchdog();
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	for (int i = 0; i < LENGTH(concepts); i++) {
		snprintf(name, sizeof name, "concept::%s:pmu=%s", concepts[i], pmu_of(CORE_CPU));
		ADD(set, name);
	}
	OK(PAPI_start(set));
	for (int round = 1; round <= ROUNDS; round++) {
		work_on(round / 2 % 4, round);
		units += round;
		if (round % 3 == 0)
			continue;
		OK(PAPI_read(set, values));
		CHECK_EQ(values[0], units);
		for (int i = 0; i < METRICS; i++)
			CHECK_EQ(values[1 + i], units * rate_of(FIRST_METRIC + (unsigned)i * METRIC_STEP));
		CHECK_EQ(values[1 + METRICS], units * rate_of(SLOTS));
	}
}

/* 20 events are more than any core holds. How near the estimates come is for estimates.c. */
TEST(multiplexed_events_all_get_turns)
{
	long long values[20];

	start_watchdog();
	init_verbose();
	int set = with_events(turn_taking_set(0), LENGTH(values));
	pin_to_cpu(CORE_CPU);
	OK(PAPI_start(set));
	/* Each round outlasts a turn, so a busy host cannot take turns away. */
	for (int round = 0; round < 3 * LENGTH(values); round++)
		work_for(CORE_CPU, 5, 1);
	OK(PAPI_stop(set, values));
	for (int i = 0; i < LENGTH(values); i++)
		CHECK(values[i] >= rate_of(nth_encoding(i)));
}
