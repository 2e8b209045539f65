/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads from user space, on the Arm board with one CPU, where counts of instructions are exact. */
#include "arm.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	OVERHEAD = 2000 /* more than the instructions of the calls around a region */
};

static void init_with_user_access(bool allowed)
{
	print_to("/proc/sys/kernel/perf_user_access", "%d", allowed);
	init_verbose();
}

static long long read_calls_so_far(void)
{
	char line[64] = "";
	FILE *file = fopen("/proc/self/io", "re");

	CHECK(file);
	for (int i = 0; i < 3; i++)
		CHECK(fgets(line, sizeof line, file));
	fclose(file);
	CHECK_CONTAINS(line, "syscr:");
	return strtoll(line + sizeof "syscr:", NULL, 10);
}

static int warm_set(void)
{
	int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC");

	OK(PAPI_start(set));
	stop_first(set);
	return set;
}

static void start_read_and_stop(int set, int rounds)
{
	while (rounds-- > 0) {
		OK(PAPI_start(set));
		read_first(set);
		stop_first(set);
	}
}

static void allow_only_exit(void)
{
	struct sock_filter filter[] = {
	        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}), 0);
}

TEST(kept_counters_with_access_take_no_system_call)
{
	keep_counters();
	init_with_user_access(true);
	int set = warm_set();
	allow_only_exit();
	start_read_and_stop(set, 100);
	_exit(EXIT_SUCCESS);
}

TEST_BOTH_MODES(without_access_each_value_is_one_read)
{
	init_with_user_access(false);
	int set = warm_set();
	long long before = read_calls_so_far();
	start_read_and_stop(set, 100);
	CHECK_EQ(read_calls_so_far() - before, (keeps_counters() ? 3 : 2) * 100 + 1);
}

/* Sleeping takes the counters off the PMU and back, which moves their offsets. */
static void check_every_call(void)
{
	int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC");
	long long sums[2] = {0};

	for (int round = 0; round < 3; round++) {
		context("round %d", round);
		OK(PAPI_start(set));
		run_instructions(MILLION);
		long long first = read_first(set);
		usleep(1000);
		run_instructions(20 * MILLION);
		long long second = read_first(set);
		OK(PAPI_reset(set));
		run_instructions(2 * MILLION);
		sums[0] = sums[1] = MILLION;
		OK(PAPI_accum(set, sums));
		run_instructions(5 * MILLION);
		long long last = stop_first(set);
		run_instructions(7 * MILLION);

		/* The first round includes the dynamic linker's work. */
		long long slack = round ? OVERHEAD : 10 * OVERHEAD;
		CHECK_RANGE(first, MILLION, MILLION + slack);
		CHECK_RANGE(second - first, 20 * MILLION, 20 * MILLION + slack);
		CHECK_RANGE(sums[0], 3 * MILLION, 3 * MILLION + slack);
		CHECK_RANGE(sums[1], 3 * MILLION, 3 * MILLION + slack);
		CHECK_RANGE(last, 5 * MILLION, 5 * MILLION + slack);
	}
}

TEST_BOTH_MODES(values_from_user_space)
{
	init_with_user_access(true);
	check_every_call();
}

TEST_BOTH_MODES(the_same_values_from_the_kernel)
{
	init_with_user_access(false);
	check_every_call();
}

TEST(a_count_past_32_bits)
{
	init_with_user_access(true);
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_start(set));
	for (long long steps = 1; steps <= 4; steps++) {
		run_instructions(1100 * MILLION);
		CHECK_NEAR(read_first(set), steps * 1100 * MILLION, 0.001);
	}
}

TEST(access_withdrawn_while_counting)
{
	init_with_user_access(true);
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_start(set));
	run_instructions(5 * MILLION);
	print_to("/proc/sys/kernel/perf_user_access", "0");
	usleep(1000);
	run_instructions(5 * MILLION);
	CHECK_NEAR(stop_first(set), 10 * MILLION, 0.1);
}

TEST_BOTH_MODES(counters_pushed_off_the_pmu_fail_the_read)
{
	init_with_user_access(true);
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_start(set));
	hold_counters("armv8_pmuv3", INSTRUCTIONS_EVENT, 0, GENERAL_COUNTERS);
	run_instructions(5 * MILLION);
	CHECK_CONTAINS(failed_read(set), "counter");
}

/* By the time of the read the counter is back, so only the page's times can tell. */
TEST_BOTH_MODES(counters_lost_for_a_while_fail_the_read)
{
	struct perf_event_attr rival = {.type = PERF_TYPE_RAW, .config = INSTRUCTIONS_EVENT, .pinned = 1};
	int rivals[GENERAL_COUNTERS];

	init_with_user_access(true);
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_start(set));
	for (int i = 0; i < LENGTH(rivals); i++)
		rivals[i] = open_rival(rival, -1, 0, -1);
	run_instructions(5 * MILLION);
	for (int i = 0; i < LENGTH(rivals); i++)
		close(rivals[i]);
	usleep(1000);
	CHECK_CONTAINS(failed_read(set), "counter");
}

static void check_rival_between_regions(bool has_access)
{
	long long values[2];

	init_with_user_access(has_access);
	int set = warm_set();
	hold_counters("armv8_pmuv3", INSTRUCTIONS_EVENT, 0, GENERAL_COUNTERS);
	capture_stderr();
	/* A start that reads nothing cannot know. The next one can. */
	if (!has_access && !keeps_counters()) {
		OK(PAPI_start(set));
		CHECK_PAPI(PAPI_stop(set, values), PAPI_ECLOST);
	}
	CHECK_PAPI(PAPI_start(set), PAPI_ECNFLCT);
	CHECK_CONTAINS(captured_stderr(), "no free counter");
}

TEST_BOTH_MODES(a_rival_that_comes_between_regions)
{
	check_rival_between_regions(false);
}

TEST_BOTH_MODES(a_rival_that_comes_between_regions_with_access)
{
	check_rival_between_regions(true);
}

static void check_prctl(bool has_access)
{
	init_with_user_access(has_access);
	int set = warm_set();
	for (int round = 0; round < 6; round++) {
		context("round %d", round);
		CHECK_EQ(prctl(round % 3 == 1 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0,
		               0, 0, 0),
		         0);
		run_instructions(3 * MILLION);
		OK(PAPI_start(set));
		run_instructions(MILLION);

		long long values[2];
		OK(PAPI_stop(set, values));
		CHECK_RANGE(values[0], MILLION, MILLION + OVERHEAD);
		CHECK_RANGE(values[1], MILLION, MILLION + OVERHEAD);
	}
}

TEST_BOTH_MODES(prctl_between_regions)
{
	check_prctl(false);
}

TEST_BOTH_MODES(prctl_between_regions_with_access)
{
	check_prctl(true);
}

/* A mapped page keeps its event alive, and so on the PMU. */
TEST(closed_descriptors_leave_no_counter_behind)
{
	long long values[2];

	init_with_user_access(true);
	for (int round = 0; round < 2 * GENERAL_COUNTERS; round++) {
		int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC");

		context("round %d", round);
		OK(PAPI_start(set));
		closefrom(STDERR_FILENO + 1);
		run_instructions(MILLION);
		capture_stderr();
		int status = PAPI_stop(set, values);
		captured_stderr();
		if (status == PAPI_OK)
			CHECK_NEAR(values[0], MILLION, 2);
		else
			CHECK_PAPI(status, PAPI_ECLOST);
	}
}

static void run_between_stops(void *unused)
{
	(void)unused;
	raise(SIGSTOP);
	run_instructions(3 * MILLION);
	raise(SIGSTOP);
}

TEST(an_attached_set_counts_its_target)
{
	init_with_user_access(true);
	pid_t child = fork_child(run_between_stops, NULL);
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	int set = empty_set(0);
	OK(PAPI_attach(set, (unsigned long)child));
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	kill(child, SIGCONT);
	run_instructions(10 * MILLION);
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	CHECK_RANGE(read_first(set), 3 * MILLION, 3 * MILLION + OVERHEAD);
}

/* The child has no copy of the counters' pages. */
static void stop_in_child(void *set)
{
	long long value;

	run_instructions(5 * MILLION);
	capture_stderr();
	PAPI_stop(*(int *)set, &value);
	PAPI_shutdown();
}

TEST_BOTH_MODES(a_forked_child_leaves_the_count_alone)
{
	init_with_user_access(true);
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_start(set));
	join_child(fork_child(stop_in_child, &set));
	run_instructions(20 * MILLION);
	CHECK_NEAR(stop_first(set), 20 * MILLION, 0.1);
}
