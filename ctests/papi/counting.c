/* SPDX-License-Identifier: BSD-3-Clause */
/* One thread counts itself: the life of an event set, and privileges. */
#include "support.h"

#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

TEST(counts_exactly)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::MAJOR-FAULTS", "perf::MINOR-FAULTS");

	long strays;
	const long long *counts = count_pages_closely(set, 1024, &strays);
	CHECK_RANGE(counts[0], 1024, 1024 + strays);
	CHECK_RANGE(counts[1], 0, strays);
	CHECK_RANGE(counts[2], 1024, 1024 + strays);
}

TEST(read_reset_and_accumulate)
{
	long long count = 0, sum = 5000;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_start(set));
	touch_pages(1000);
	OK(PAPI_read(set, &count));
	CHECK_FAULTS(count, 1000);
	touch_pages(1000);
	OK(PAPI_read(set, &count));
	CHECK_FAULTS(count, 2000);

	OK(PAPI_reset(set));
	touch_pages(300);
	OK(PAPI_accum(set, &sum));
	CHECK_FAULTS(sum, 5300);
	touch_pages(700);
	OK(PAPI_stop(set, &count));
	CHECK_FAULTS(count, 700);
}

TEST(work_between_stop_and_start_is_not_counted)
{
	long long count = 0;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	touch_pages(3000);
	for (int round = 0; round < 3; round++) {
		CHECK_FAULTS(count_pages(set, 500)[0], 500);
		touch_pages(3000);
		OK(PAPI_read(set, &count));
		CHECK_FAULTS(count, 500);
	}
}

TEST(task_clock_is_the_threads_time)
{
	long long clock = 0;
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");

	long long began = PAPI_get_real_nsec();
	OK(PAPI_start(set));
	spin_ms(50);
	sleep_ms(100);
	OK(PAPI_stop(set, &clock));
	CHECK_RANGE(clock, 45 * MILLISECOND, PAPI_get_real_nsec() - began - 90 * MILLISECOND);
}

TEST(removing_an_event_leaves_the_others_counting)
{
	static const char *const names[] = {"perf::MAJOR-FAULTS", "perf::TASK-CLOCK", "perf::PAGE-FAULTS",
	                                    NULL};
	init_papi();

	for (int removed = 0; removed < 2; removed++) {
		context("without %s", names[removed]);
		int set = set_of(names);
		OK(PAPI_remove_named_event(set, names[removed]));
		CHECK_FAULTS(count_pages(set, 1024)[1], 1024);

		ADD(set, "perf::MINOR-FAULTS", names[removed]);
		const long long *counts = count_pages(set, 2000);
		CHECK_FAULTS(counts[1], 2000);
		CHECK_FAULTS(counts[2], 2000);
		CHECK(counts[removed ? 3 : 0] > 100000); /* the clock */
		destroy_set(set);
	}
}

TEST(an_emptied_set_can_be_filled_again)
{
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");
	count_pages(set, 1);

	OK(PAPI_remove_named_event(set, "perf::TASK-CLOCK"));
	ADD(set, "perf::PAGE-FAULTS");
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);

	OK(PAPI_cleanup_eventset(set));
	CHECK_EQ(open_counters(), 0);
	ADD(set, "perf::MINOR-FAULTS");
	CHECK_FAULTS(count_pages(set, 2000)[0], 2000);
}

/* The kernel does not schedule a member that joins a running group of another software PMU. */
TEST(an_event_added_after_a_stop_counts_at_once)
{
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");
	count_pages(set, 1);

	ADD(set, "perf::PAGE-FAULTS");
	CHECK_FAULTS(count_pages(set, 200)[1], 200);
	ADD(set, "perf::CPU-CLOCK");
	CHECK(count_pages(set, 200)[2] > 0);
}

TEST(sets_take_turns)
{
	init_papi();
	int first = SET_OF("perf::PAGE-FAULTS"), second = SET_OF("perf::TASK-CLOCK", "perf::PAGE-FAULTS");

	for (int round = 0; round < 3; round++) {
		CHECK_FAULTS(count_pages(first, 1000)[0], 1000);
		CHECK_FAULTS(count_pages(second, 3000)[1], 3000);
	}
}

TEST(two_names_for_one_counter)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::PAGE-FAULTS:u=1", "PERF_COUNT_SW_PAGE_FAULTS");

	const long long *counts = count_pages(set, 1000);
	for (int i = 0; i < 3; i++)
		CHECK_FAULTS(counts[i], 1000);

	OK(PAPI_remove_named_event(set, "perf::PAGE-FAULTS"));
	counts = count_pages(set, 2000);
	CHECK_FAULTS(counts[0], 2000);
	CHECK_FAULTS(counts[1], 2000);
}

TEST(every_spelling_and_qualifier_counts)
{
	static const char *const names[] = {
	        "PAGE-FAULTS",
	        "page-faults",
	        "perf::faults",
	        "perf_event:::perf::PAGE-FAULTS",
	        "perf::PAGE-FAULTS:u",
	        "perf::PAGE-FAULTS:u=1:k=0",
	        "perf::PAGE-FAULTS:period=100",
	        "perf::PAGE-FAULTS:freq=100",
	        "perf::PAGE-FAULTS:excl=0",
	        "perf::PAGE-FAULTS:mg=0:mh=1",
	        "perf::PAGE-FAULTS:pinned=1",
	};
	init_papi();

	for (int i = 0; i < LENGTH(names); i++) {
		context("%s", names[i]);
		int set = SET_OF(names[i]);
		CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
		destroy_set(set);

		set = SET_OF("perf::TASK-CLOCK", names[i]);
		CHECK_FAULTS(count_pages(set, 1000)[1], 1000);
		destroy_set(set);
	}
}

enum {
	USER_FAULTS = 1000,
	KERNEL_FAULTS = 3000
};

static void count_in_both_modes(int set, long long *counts)
{
	OK(PAPI_start(set));
	touch_pages(USER_FAULTS);
	touch_pages_in_kernel(KERNEL_FAULTS);
	OK(PAPI_stop(set, counts));
}

TEST(privilege_can_change_after_events_are_added)
{
	static const struct {
		int domain, faults;
	} rounds[] = {
	        {PAPI_DOM_KERNEL, KERNEL_FAULTS},
	        {PAPI_DOM_USER | PAPI_DOM_KERNEL, USER_FAULTS + KERNEL_FAULTS},
	        {PAPI_DOM_USER, USER_FAULTS},
	        {PAPI_DOM_ALL, USER_FAULTS + KERNEL_FAULTS},
	};
	long long count = 0;
	need_kernel_counting();
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	for (int i = 0; i < LENGTH(rounds); i++) {
		context("domain %d", rounds[i].domain);
		OK(set_privilege(set, rounds[i].domain));
		count_in_both_modes(set, &count);
		CHECK_FAULTS(count, rounds[i].faults);
	}
}

TEST(default_privilege_applies_to_new_sets)
{
	long long count = 0;
	need_kernel_counting();
	init_papi();

	count_in_both_modes(SET_OF("perf::PAGE-FAULTS"), &count);
	CHECK_FAULTS(count, USER_FAULTS);
	OK(PAPI_set_domain(PAPI_DOM_KERNEL));
	count_in_both_modes(SET_OF("perf::PAGE-FAULTS"), &count);
	CHECK_FAULTS(count, KERNEL_FAULTS);
}

TEST(a_privilege_qualifier_overrides_the_set)
{
	static const int domains[] = {PAPI_DOM_USER, PAPI_DOM_KERNEL, PAPI_DOM_ALL};
	long long counts[3];
	need_kernel_counting();
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS:k", "perf::PAGE-FAULTS:u", "perf::PAGE-FAULTS:u:k");

	for (int i = 0; i < LENGTH(domains); i++) {
		context("domain %d", domains[i]);
		OK(set_privilege(set, domains[i]));
		count_in_both_modes(set, counts);
		CHECK_FAULTS(counts[0], KERNEL_FAULTS);
		CHECK_FAULTS(counts[1], USER_FAULTS);
		CHECK_FAULTS(counts[2], USER_FAULTS + KERNEL_FAULTS);
	}
}

TEST(a_qualifier_with_a_value_changes_only_its_own_level)
{
	long long counts[2];
	need_kernel_counting();
	init_papi();

	count_in_both_modes(SET_OF("perf::PAGE-FAULTS:k=1", "perf::PAGE-FAULTS:u=0:k=1"), counts);
	CHECK_FAULTS(counts[0], USER_FAULTS + KERNEL_FAULTS);
	CHECK_FAULTS(counts[1], KERNEL_FAULTS);
}

static long context_switches(void)
{
	struct rusage usage;
	CHECK_EQ(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

TEST(kernel_only_events_count_in_a_user_only_set)
{
	long long counts[2];
	need_kernel_counting();
	need_two_cpus();
	const int cpus[] = {allowed_cpu(0), allowed_cpu(1)};
	pin_to_cpu(cpus[1]);
	init_papi();
	int set = SET_OF("perf::CONTEXT-SWITCHES", "perf::CPU-MIGRATIONS");

	long before = context_switches();
	OK(PAPI_start(set));
	for (int i = 0; i < 10; i++)
		pin_to_cpu(cpus[i % 2]);
	OK(PAPI_stop(set, counts));
	CHECK_RANGE(counts[0], 10, context_switches() - before);
	CHECK_EQ(counts[1], 10);
}

TEST(msr_tsc_follows_the_threads_time)
{
	long long brief[2], longer[2];
	need_msr_tsc();
	init_papi();
	int set = SET_OF("msr::tsc", "perf::TASK-CLOCK");

	OK(PAPI_start(set));
	spin_ms(50);
	OK(PAPI_read(set, brief));
	sleep_ms(200);
	spin_ms(100);
	OK(PAPI_stop(set, longer));

	long long megahertz = 1000 * longer[0] / longer[1];
	CHECK_RANGE(megahertz, 100, 10000);
	CHECK_NEAR(1000 * brief[0] / brief[1], megahertz, 25);
}

TEST(a_tracepoint_counts_by_name)
{
	long long count = 0;
	if (access("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id", R_OK) != 0)
		skip("tracefs is not mounted, or not readable by this user");
	need_kernel_counting();
	init_papi();
	int set = SET_OF("perf::syscalls:sys_enter_getppid");

	OK(PAPI_start(set));
	for (int i = 0; i < 123; i++)
		syscall(SYS_getppid);
	OK(PAPI_stop(set, &count));
	CHECK_EQ(count, 123);
}

TEST(instructions_on_each_cpu)
{
	int cpus[64], count = 0;
	need_hardware_pmu();
	while (count < LENGTH(cpus) && allowed_cpu(count) >= 0) {
		cpus[count] = allowed_cpu(count);
		count++;
	}
	init_papi();
	int set = SET_OF("PAPI_TOT_INS", "perf::PAGE-FAULTS");

	for (int i = 0; i < count; i++) {
		context("CPU %d", cpus[i]);
		pin_to_cpu(cpus[i]);
		CHECK_NEAR(median_instructions(set, 3000000), 3000000, 0.1);
	}
}

TEST(the_process_is_left_as_it_was)
{
	cpu_set_t before, after;
	CHECK_EQ(sched_getaffinity(0, sizeof before, &before), 0);
	int descriptors = open_descriptors();
	setenv("LC_ALL", "C.UTF-8", 1);

	capture_stderr();
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK");
	count_pages(set, 1);
	destroy_set(set);
	CHECK_TEXT(captured_stderr(), "");

	CHECK_EQ(open_descriptors(), descriptors);
	CHECK_TEXT(setlocale(LC_ALL, NULL), "C");
	CHECK_EQ(sched_getaffinity(0, sizeof after, &after), 0);
	CHECK(CPU_EQUAL(&before, &after));
}
