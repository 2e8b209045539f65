/* SPDX-License-Identifier: BSD-3-Clause */
/* :once among threads, processes, jobs and users; and processes that go without it. */
#include "team.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONCE "concept::MEM_BYTES:once"
#define LOCKS "/dev/shm/pmuscope-0"

static const char *names[2] = {ONCE, "perf::DUMMY"};

static void count_together(int number)
{
	pin_to_cpu(number % 2 ? SECOND_PACKAGE_CPU : FIRST_PACKAGE_CPU);

	int set = SET_OF(names[0], names[1]);
	meet();
	OK(PAPI_start(set));
	meet();
	work(number % 2 ? 100 : 1);
	meet();
	OK(PAPI_stop(set, team->values[number]));
}

static void count_as_rank(int number)
{
	init_verbose();
	count_together(number);
}

static void check_threads_and_processes(int first_holders, int second_holders)
{
	run_processes(PROCESSES, count_as_rank);
	CHECK_EQ(team_sum(0), memory_bytes(PROCESSES / 2 * 101));
	CHECK_EQ(team_sum(1), second_holders ? team_sum(0) : 0);
	CHECK_EQ(team_nonzero(0), first_holders);
	CHECK_EQ(team_nonzero(1), second_holders);

	init_papi_with_threads();
	run_threads(THREADS, count_together);
	CHECK_EQ(team_sum(0), memory_bytes(THREADS / 2 * 101));
	CHECK_EQ(team_sum(1), second_holders ? team_sum(0) : 0);
	CHECK_EQ(team_nonzero(0), first_holders);
	CHECK_EQ(team_nonzero(1), second_holders);
}

TEST(one_of_many_gets_the_machine)
{
	check_threads_and_processes(1, 0);
}

TEST(one_of_many_gets_each_package)
{
	names[0] = "concept::MEM_BYTES:package=local:once";
	check_threads_and_processes(2, 0);
}

TEST(each_of_two_names_for_one_event_adds_up_to_the_truth)
{
	names[1] = "concept::MEM_BYTES:package=local:once";
	check_threads_and_processes(1, 2);
}

static void count_energy(int number)
{
	int set = SET_OF("PAPI_TOT_INS", "concept::ENERGY_PACKAGE:once");

	OK(PAPI_start(set));
	meet();
	work(8);
	meet();
	OK(PAPI_stop(set, team->values[number]));
}

TEST_BOTH_MODES(energy_beside_a_preset_adds_up_to_the_truth)
{
	init_papi_with_threads();
	run_threads(4, count_energy);
	CHECK_EQ(team_sum(0), 4 * 8);
	CHECK_EQ(team_sum(1), 4LL * PACKAGE_ENERGY * 1953125);
}

/* Another process, which holds the event until it is killed. */
static pid_t start_holder(const char *name, void (*prepare)(void))
{
	int ready[2];
	char byte;

	CHECK(!pipe(ready));

	pid_t holder = fork();
	if (!holder) {
		if (prepare)
			prepare();
		init_verbose();
		OK(PAPI_start(SET_OF(name)));
		CHECK_EQ(write(ready[1], "", 1), 1);
		pause();
	}
	close(ready[1]);
	CHECK_EQ(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	return holder;
}

static void end_holder(pid_t holder)
{
	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
}

static long long count_work(int set)
{
	OK(PAPI_start(set));
	work_on(FIRST_PACKAGE_CPU, 1);
	work_on(SECOND_PACKAGE_CPU, 100);
	return stop_first(set);
}

TEST(a_set_that_has_lost_holds_nothing_and_reads_with_no_system_call)
{
	pid_t holder = start_holder(ONCE, NULL);

	init_verbose();
	int descriptors = open_descriptors(), set = SET_OF(ONCE);
	OK(PAPI_start(set));
	CHECK_EQ(open_descriptors(), descriptors);
	CHECK_EQ(fewest_calls_in_a_read(set), 0);
	work(5);
	CHECK_EQ(stop_first(set), 0);
	end_holder(holder);
}

TEST(a_killed_holder_frees_its_claim)
{
	pid_t holder = start_holder(ONCE, NULL);

	init_verbose();
	int set = SET_OF(ONCE);
	CHECK_EQ(count_work(set), 0);
	end_holder(holder);
	CHECK_EQ(count_work(set), memory_bytes(101));
}

static int abandoned_set;

static void start_and_leave(int number)
{
	(void)number;
	abandoned_set = SET_OF(ONCE);
	OK(PAPI_start(abandoned_set));
	work(2);
}

TEST(a_thread_that_has_ended_frees_its_claim)
{
	long long value;

	init_papi_with_threads();
	int set = SET_OF(ONCE);
	run_threads(1, start_and_leave);
	OK(PAPI_read(abandoned_set, &value));
	CHECK_EQ(value, memory_bytes(2));
	CHECK_EQ(count_work(set), memory_bytes(101));
	CHECK_PAPI(PAPI_read(abandoned_set, &value), PAPI_ECLOST);
}

static void shut_down_beside_holder(int number)
{
	if (number)
		OK(PAPI_start(SET_OF(ONCE)));
	meet();
	if (!number) {
		PAPI_shutdown();
		CHECK_EQ(open_counters(), 0);
		init_papi();
		CHECK_EQ(count_work(SET_OF(ONCE)), memory_bytes(101));
	}
	meet();
}

TEST(a_shutdown_frees_other_threads_claims)
{
	init_papi_with_threads();
	run_threads(2, shut_down_beside_holder);
}

TEST(a_unit_that_another_name_holds_is_left_out)
{
	pid_t holder = start_holder("concept::MEM_BYTES:package=0:once", NULL);

	init_verbose();
	CHECK_EQ(count_work(SET_OF(ONCE)), memory_bytes(100));
	CHECK_EQ(count_work(SET_OF("concept::MEM_BYTES")), memory_bytes(101));
	CHECK(count_work(SET_OF("concept::MEM_READ_BYTES:package=0:once")) > 0);
	end_holder(holder);
}

static int parents_set;

static void expect_count(void *expected)
{
	PAPI_stop(parents_set, NULL); /* the parent's may have been running */
	CHECK_EQ(count_work(parents_set), *(long long *)expected);
	PAPI_shutdown();
}

TEST(a_child_neither_inherits_nor_frees_a_claim)
{
	init_papi();
	parents_set = SET_OF(ONCE);
	OK(PAPI_start(parents_set));
	for (int i = 0; i < 2; i++)
		join_child(fork_child(expect_count, &(long long){0}));
	CHECK_EQ(stop_first(parents_set), memory_bytes(202));
	join_child(fork_child(expect_count, &(long long){memory_bytes(101)}));
}

static void lead_own_group(void)
{
	setpgid(0, 0);
}

static void be_job_one(void)
{
	setenv("SLURM_JOB_ID", "1", 1);
	lead_own_group();
}

static void check_beside(void (*prepare)(void), long long expected)
{
	pid_t holder = start_holder(ONCE, prepare);

	init_verbose();
	CHECK_EQ(count_work(SET_OF(ONCE)), expected);
	end_holder(holder);
}

TEST(another_process_group_is_another_job)
{
	check_beside(lead_own_group, memory_bytes(101));
}

TEST(another_job_id_is_another_job)
{
	setenv("SLURM_JOB_ID", "2", 1);
	check_beside(be_job_one, memory_bytes(101));
}

TEST(one_job_id_is_one_job)
{
	setenv("SLURM_JOB_ID", "1", 1);
	check_beside(be_job_one, 0);
}

TEST(another_user_has_another_election)
{
	replace_setting("/proc/sys/kernel/perf_event_paranoid", "0");
	check_beside(become_ordinary_user, memory_bytes(101));
}

TEST(a_planted_file_is_refused)
{
	static const char *const plantings[] = {
	        "ln -s /tmp/victim " LOCKS,
	        "touch /dev/shm/other; chmod 600 /dev/shm/other; ln /dev/shm/other " LOCKS,
	        "touch " LOCKS "; chmod 600 " LOCKS "; chown user " LOCKS,
	        "touch " LOCKS "; chmod 666 " LOCKS,
	        "mkfifo -m 600 " LOCKS,
	        "mkdir " LOCKS,
	};

	init_verbose();
	int set = empty_set(0), earlier = SET_OF(ONCE);
	for (int i = 0; i < LENGTH(plantings); i++) {
		context("%s", plantings[i]);
		output_of("rm -rf " LOCKS, 0);
		output_of(plantings[i], 0);
		CHECK_CONTAINS(refusal(set, ONCE), LOCKS);
		capture_stderr();
		int status = PAPI_start(earlier);
		CHECK_CONTAINS(captured_stderr(), LOCKS);
		CHECK_PAPI(status, PAPI_EPERM);
	}
	output_of("rm -rf " LOCKS, 0);
	CHECK(access("/tmp/victim", F_OK) != 0);

	struct stat status;
	umask(0777);
	CHECK_EQ(count_work(earlier), memory_bytes(101));
	CHECK(!stat(LOCKS, &status));
	CHECK_EQ(status.st_mode, S_IFREG | 0600);
}

TEST(an_event_of_a_thread_refuses_it)
{
	init_verbose();
	CHECK_CONTAINS(refusal(empty_set(0), "concept::TOT_INS:once"), "shared");
}

static void go_without(int number)
{
	long long value;

	init_verbose();
	int set = SET_OF("concept::MEM_BYTES");
	capture_stderr();
	int status = PAPI_start(set);
	meet();
	int late = SET_OF("concept::MEM_BYTES"); /* while every counter is taken */
	if (!number)
		work(3);
	meet();
	if (status == PAPI_OK)
		status = PAPI_stop(set, &value);

	const char *reason = captured_stderr();
	if (status == PAPI_OK)
		CHECK_EQ(value, memory_bytes(3));
	else
		CHECK_CONTAINS(reason, ":once");
	team->values[number][0] = status != PAPI_OK;
	destroy_set(late);
}

TEST(processes_that_outnumber_the_counters_are_told_of_it)
{
	run_processes(8, go_without);
	CHECK(team_sum(0) >= 8 - UNIT_COUNTERS / 2);
}

static void add_after_check(const char *pmu, int counters)
{
	char names_of_set[16][48];

	if (!pmu_has(pmu, ""))
		skip("this processor has no %s", pmu);
	init_verbose();
	hold_counters(pmu, 1, 0, counters);

	int set = empty_set(1);
	for (int i = 0; i < counters; i++) {
		snprintf(names_of_set[i], sizeof *names_of_set, "%s::event=%d:cpu=0", pmu, i + 2);
		ADD(set, names_of_set[i]);
	}
	CHECK_PAPI(PAPI_start(set), PAPI_ECNFLCT);
}

TEST(a_rival_fails_no_add_on_amd_s_caches)
{
	add_after_check("amd_l3", 6);
}

TEST(a_rival_fails_no_add_on_amd_s_fabric)
{
	add_after_check("amd_df", 16);
}
