/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts on Arm's real PMU driver, with two core types. */
#include "arm.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

/* Besides the loops, a region has a part of PAPI_start and PAPI_stop, and the calls that move the thread. */
enum {
	STRAY_INSTRUCTIONS = 2500,
	THREAD_INSTRUCTIONS = 2500 /* to create and join one */
};
#define CHECK_INSTRUCTIONS(got, expected) CHECK_RANGE(got, expected, (expected) + STRAY_INSTRUCTIONS)

/*
 * The emulator adds some of another CPU's instructions, at times to most runs, so the least count stands.
 * The median would show a stale baseline, which adds a whole region.
 */
static long long least_count(int set, void (*region)(void))
{
	long long counts[7], least = LLONG_MAX;

	for (int run = 0; run < LENGTH(counts); run++) {
		usleep(50000);
		OK(PAPI_start(set));
		region();
		counts[run] = stop_first(set);
		least = MIN(least, counts[run]);
	}
	CHECK_RANGE(median(counts, LENGTH(counts)), least, least ? least + MILLION / 2 : 0);
	return least;
}

static void one_million_on_little(void)
{
	move_to_cpu(LITTLE_CPU);
	run_instructions(MILLION);
}

static void three_million_on_big(void)
{
	move_to_cpu(BIG_CPU);
	run_instructions(3 * MILLION);
}

static void four_million_on_both(void)
{
	one_million_on_little();
	three_million_on_big();
}

static void three_million_here(void)
{
	run_instructions(3 * MILLION);
}

TEST(instructions_on_either_cluster)
{
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	for (int cpu = 0; cpu < 4; cpu++) {
		context("CPU %d", cpu);
		pin_to_cpu(cpu);
		CHECK_INSTRUCTIONS(least_count(set, three_million_here), 3 * MILLION);
	}
}

TEST(every_kind_of_name_across_a_migration)
{
	static const char *const names[] = {"PAPI_TOT_INS", "PAPI_TOT_CYC", "concept::TOT_INS",
	                                    "perf::INSTRUCTIONS", "perf::CYCLES"};

	init_verbose();
	for (int i = 0; i < LENGTH(names); i++) {
		context("%s", names[i]);
		int set = SET_OF(names[i]);
		CHECK_INSTRUCTIONS(least_count(set, four_million_on_both), 4 * MILLION);
		destroy_set(set);
	}
}

TEST(a_name_with_a_pmu_counts_its_share)
{
	init_verbose();
	CHECK_INSTRUCTIONS(least_count(SET_OF("concept::TOT_INS:pmu=" BIG_PMU), four_million_on_both),
	                   3 * MILLION);
	CHECK_INSTRUCTIONS(least_count(SET_OF("perf::INSTRUCTIONS:pmu=" LITTLE_PMU), four_million_on_both),
	                   MILLION);
	CHECK_INSTRUCTIONS(least_count(SET_OF(LITTLE_PMU "::inst_retired"), four_million_on_both), MILLION);
	CHECK_INSTRUCTIONS(least_count(SET_OF(BIG_PMU "::event=0x8"), four_million_on_both), 3 * MILLION);
}

TEST(a_share_that_never_ran_is_zero)
{
	pin_to_cpu(LITTLE_CPU);
	init_verbose();
	CHECK_EQ(least_count(SET_OF("concept::TOT_INS:pmu=" BIG_PMU), one_million_on_little), 0);
}

TEST(kernel_privilege_leaves_the_loop_out)
{
	init_verbose();
	int set = empty_set(0);
	OK(set_privilege(set, PAPI_DOM_KERNEL));
	ADD(set, "PAPI_TOT_INS");
	CHECK_RANGE(least_count(set, four_million_on_both), 1000, MILLION / 2);
}

TEST(an_ordinary_user_counts_across_a_migration)
{
	become_ordinary_user();
	init_verbose();
	CHECK_INSTRUCTIONS(least_count(SET_OF("PAPI_TOT_INS"), four_million_on_both), 4 * MILLION);
}

/* The kernel's own check leaves out a disabled leader, and so lets one event too many through. */
TEST(one_event_too_many)
{
	char name[64];

	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	for (int event = 1; event <= GENERAL_COUNTERS; event++) {
		snprintf(name, sizeof name, BIG_PMU "::event=%d", event);
		context("%s", name);
		capture_stderr();
		int status = PAPI_add_named_event(set, name);
		captured_stderr();
		CHECK_PAPI(status, event < GENERAL_COUNTERS ? PAPI_OK : PAPI_ECNFLCT);
	}
	ADD(set, "PAPI_TOT_CYC"); /* which has a counter of its own */
	CHECK_INSTRUCTIONS(least_count(set, four_million_on_both), 4 * MILLION);
}

TEST(counters_lost_on_one_cluster_fail_the_read)
{
	pin_to_cpu(LITTLE_CPU);
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	hold_counters(BIG_PMU, INSTRUCTIONS_EVENT, BIG_CPU, GENERAL_COUNTERS);
	OK(PAPI_start(set));
	four_million_on_both();
	CHECK_CONTAINS(failed_read(set), "counter");
	pin_to_cpu(BIG_CPU + 1);
	CHECK_INSTRUCTIONS(least_count(set, three_million_here), 3 * MILLION);
}

/* On the big cluster much of the time goes to the kernel, so user instructions come at another rate. */
static long long count_at_two_rates(int set)
{
	usleep(50000);
	OK(PAPI_start(set));
	pin_to_cpu(LITTLE_CPU);
	run_instructions(100 * MILLION);
	pin_to_cpu(BIG_CPU);
	for (int i = 0; i < 600000; i++) {
		run_instructions(300);
		getppid();
	}
	return stop_first(set);
}

TEST(multiplexing_on_one_cluster)
{
	char name[64];

	init_verbose();
	int set = turn_taking_set(0);
	ADD(set, "PAPI_TOT_INS");
	for (int event = 1; event <= 2 * GENERAL_COUNTERS; event++) {
		snprintf(name, sizeof name, BIG_PMU "::event=%d", 0x20 + event);
		ADD(set, name);
	}
	long long truth = count_at_two_rates(SET_OF("PAPI_TOT_INS"));
	CHECK_RANGE(truth, 280 * MILLION, 320 * MILLION);
	CHECK_NEAR(count_at_two_rates(set), truth, 2);
}

static void *count_in_thread(void *unused)
{
	four_million_on_both();
	return unused;
}

static void four_million_in_a_thread(void)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, count_in_thread, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

TEST(inherit_follows_a_thread_across_clusters)
{
	pin_to_cpu(LITTLE_CPU);
	init_verbose();
	int set = inheriting_set();
	ADD(set, "PAPI_TOT_INS");
	CHECK_RANGE(least_count(set, four_million_in_a_thread), 4 * MILLION,
	            4 * MILLION + STRAY_INSTRUCTIONS + THREAD_INSTRUCTIONS);
}

TEST(cpu_attach_uses_the_pmu_of_that_cpu)
{
	init_verbose();
	int set = whole_cpu_set(BIG_CPU);
	ADD(set, "PAPI_TOT_INS");
	CHECK_INSTRUCTIONS(least_count(set, four_million_on_both), 3 * MILLION);
}

TEST(a_cluster_without_a_pmu_is_not_counted_as_zero)
{
	replace_file("/sys/bus/event_source/devices/armv8_cortex_a72/cpus", "\n");
	pin_to_cpu(LITTLE_CPU);
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	CHECK_INSTRUCTIONS(least_count(set, three_million_here), 3 * MILLION);

	OK(PAPI_start(set));
	four_million_on_both();
	CHECK_CONTAINS(failed_read(set), "partial");
	CHECK_CONTAINS(refusal(set, "perf::CYCLES"), ":pmu=armv8_cortex_a53");

	int share = SET_OF("concept::TOT_INS:pmu=armv8_cortex_a53");
	CHECK_INSTRUCTIONS(least_count(share, four_million_on_both), MILLION);
}
