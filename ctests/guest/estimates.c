/* SPDX-License-Identifier: BSD-3-Clause */
/* How near a multiplexed count comes to the truth, on the x86 guest. It needs "boot -i". */
#include "x86.h"

#include <pthread.h>
#include <stdio.h>

/* A little core works at a fifth of a big one's rate, so scaling by the wrong time shows. */
static void check_estimates(int set)
{
	long long values[2 * ATOM_COUNTERS];

	OK(PAPI_start(set));
	long long truth = work_for(CORE_CPU, 200, 100);
	truth += work_for(ATOM_CPU, 600, has_two_pmus() ? 20 : 100);
	OK(PAPI_stop(set, values));
	note("%lld counted for %lld", values[0] / rate_of(nth_encoding(0)), truth);
	for (int i = 0; i < PAPI_num_events(set); i++) {
		context("event %d", i);
		CHECK_NEAR(values[i], truth * rate_of(nth_encoding(i)), 2);
	}
}

TEST(more_events_than_counters)
{
	init_verbose();
	check_estimates(with_events(turn_taking_set(0), 2 * ATOM_COUNTERS));
}

TEST(a_monitor_crowds_one_core_type)
{
	init_verbose();
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, ATOM_COUNTERS - 2);
	check_estimates(with_events(turn_taking_set(0), ATOM_COUNTERS));
}

TEST(another_tool_crowds_one_core_type)
{
	init_verbose();
	for (int i = 0; i < 2 * ATOM_COUNTERS; i++)
		open_rival((struct perf_event_attr){.type = pmu_type("cpu_atom"), .config = RIVAL_EVENT}, 0,
		           -1, -1);
	check_estimates(with_events(turn_taking_set(0), 2));
}

TEST(twice_the_events_that_a_unit_holds)
{
	long long values[8];
	char name[64];

	init_verbose();
	int set = turn_taking_set(1);
	for (int i = 0; i < LENGTH(values); i++) {
		snprintf(name, sizeof name, "uncore_imc::event=%d:umask=1:package=0", i + 1);
		ADD(set, name);
	}
	OK(PAPI_start(set));
	long long truth = 3 * work_for(0, 800, 1);
	OK(PAPI_stop(set, values));
	for (int i = 0; i < LENGTH(values); i++)
		CHECK_NEAR(values[i], truth, 2);
}

/* On Zen 2 and 3, the sum of eight channels takes turns on the data fabric's four counters. */
static long long zen_bytes(long long work)
{
	long long rate = 0;

	for (unsigned long long code = 0x007; code <= 0x1c7; code += 0x40)
		rate += 64 * rate_of(code >> 8 << 32 | 0x3800 | (code & 0xff));
	return rate * work;
}

TEST(zen_memory_traffic)
{
	init_verbose();
	int set = turn_taking_set(0);
	ADD(set, "concept::MEM_BYTES");
	OK(PAPI_start(set));
	long long truth = zen_bytes(work_for(0, 800, 1));
	CHECK_NEAR(stop_first(set), truth, 2);
}

static void *join_late(void *truth)
{
	int counters = open_counters(), set = turn_taking_set(0);
	long long values[2];

	ADD(set, "concept::MEM_BYTES");
	ADD(set, "concept::MEM_BYTES:once");
	OK(PAPI_start(set));
	CHECK_EQ(open_counters(), counters);
	*(long long *)truth = zen_bytes(work_for(0, 800, 2));
	OK(PAPI_stop(set, values));
	CHECK_NEAR(values[0], *(long long *)truth, 2);
	CHECK_EQ(values[1], 0);
	return NULL;
}

TEST(zen_threads_share_counters_that_take_turns)
{
	long long later;
	pthread_t thread;

	init_papi_with_threads();
	int set = turn_taking_set(0);
	ADD(set, "concept::MEM_BYTES:once");
	OK(PAPI_start(set));
	long long first = zen_bytes(work_for(0, 200, 1));
	CHECK(!pthread_create(&thread, NULL, join_late, &later));
	pthread_join(thread, NULL);
	CHECK_NEAR(stop_first(set), first + later, 2);
}

enum way {
	REGIONS,
	ACCUMULATIONS,
	RESETS, /* after each read, as TAU, Caliper and LDMS do */
	DIFFERENCES
};

/* Each region is a small part of a tick. Returns the first error. */
static int sum_short_regions(enum way way, int regions, long long *sums)
{
	long long last[2 * ATOM_COUNTERS] = {0};
	int set = with_events(turn_taking_set(0), LENGTH(last));
	int status = way == REGIONS ? PAPI_OK : PAPI_start(set);

	while (!status && regions--) {
		long long values[LENGTH(last)] = {0};

		if (way == REGIONS)
			OK(PAPI_start(set));
		work(1000);
		status = (way == REGIONS         ? PAPI_stop
		          : way == ACCUMULATIONS ? PAPI_accum
		                                 : PAPI_read)(set, values);
		if (!status && way == RESETS)
			status = PAPI_reset(set);
		for (int i = 0; !status && i < LENGTH(last); i++) {
			CHECK(values[i] >= last[i]);
			sums[i] += values[i] - last[i];
			last[i] = way == DIFFERENCES ? values[i] : 0;
		}
	}
	if (is_running(set))
		OK(PAPI_stop(set, NULL));
	destroy_set(set);
	return status;
}

TEST(short_regions_add_up_to_the_truth)
{
	const int regions = 1500;

	pin_to_cpu(ATOM_CPU);
	init_verbose();
	for (enum way way = REGIONS; way <= DIFFERENCES; way++) {
		long long sums[2 * ATOM_COUNTERS] = {0};

		OK(sum_short_regions(way, regions, sums));
		for (int i = 0; i < LENGTH(sums); i++) {
			context("way %d, event %d", way, i);
			/* Most of the time goes to the reads, which take longer for a group that has its
			 * turn. */
			CHECK_NEAR(sums[i], regions * 1000LL * rate_of(nth_encoding(i)), 10);
		}
	}
}

TEST(short_regions_beside_a_rival_that_holds_every_counter_fail)
{
	pin_to_cpu(ATOM_CPU);
	init_papi();
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, ATOM_COUNTERS);
	for (enum way way = REGIONS; way <= DIFFERENCES; way++)
		CHECK_PAPI(sum_short_regions(way, 1500, (long long[2 * ATOM_COUNTERS]){0}), PAPI_ECLOST);
}
