/* SPDX-License-Identifier: BSD-3-Clause */
/* What the program around us may do: each gives the right count or an error, and harms nothing. */
#include "support.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum kind {
	ONE_GROUP,
	TWO_NAMES,
	MULTIPLEXED,
	INHERITED,
	SAMPLED,
	KINDS
};

/* Both of its values are page faults. It has counted once. */
static int used_set(enum kind kind)
{
	int set = SET_OF("perf::PAGE-FAULTS", kind == TWO_NAMES ? "perf::FAULTS" : "perf::MINOR-FAULTS");

	context("kind %d", kind);
	OK(PAPI_multiplex_init());
	if (kind == MULTIPLEXED)
		OK(PAPI_set_multiplex(set));
	if (kind == INHERITED)
		OK(set_inherit(set));
	if (kind == SAMPLED)
		OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 300, 0, count_overflow));
	count_pages(set, 1);
	return set;
}

static void check_counts(int set)
{
	const long long *counts = count_pages(set, 1000);

	CHECK_FAULTS(counts[0], 1000);
	CHECK_FAULTS(counts[1], 1000);
}

TEST_BOTH_MODES(prctl_between_regions_changes_no_count)
{
	static const int requests[] = {PR_TASK_PERF_EVENTS_DISABLE, PR_TASK_PERF_EVENTS_ENABLE,
	                               PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE};
	init_papi();
	for (enum kind kind = 0; kind < KINDS; kind++) {
		int set = used_set(kind);

		for (int i = 0; i < LENGTH(requests); i++) {
			CHECK_EQ(prctl(requests[i], 0, 0, 0, 0), 0);
			touch_pages(2000);
			check_counts(set);
			check_counts(set);
		}
		destroy_set(set);
	}
}

TEST_BOTH_MODES(prctl_within_a_region_leaves_out_what_the_program_wants)
{
	long long counts[2];
	init_papi();
	int set = used_set(ONE_GROUP);

	OK(PAPI_start(set));
	touch_pages(500);
	CHECK_EQ(prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0), 0);
	touch_pages(2000);
	CHECK_EQ(prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0), 0);
	touch_pages(500);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[1], 1000);
	check_counts(set);
}

/* The kernel has a PMU for each clock, and one for all the other software events. */
TEST_BOTH_MODES(prctl_leaves_clocks_and_faults_counting_in_any_order)
{
	static const char *const names[] = {"perf::TASK-CLOCK", "perf::PAGE-FAULTS", "perf::CPU-CLOCK",
	                                    "perf::MINOR-FAULTS"};
	init_papi();
	for (int order = 0; order < 2 * 3 * LENGTH(names); order++) {
		int set = empty_set(0), first = order % LENGTH(names), count = 2 + order / LENGTH(names) % 3;
		long long counts[LENGTH(names)];

		context("order %d", order);
		for (int i = 0; i < count; i++)
			ADD(set, names[(first + i * (count == 2 && order % 8 < 4 ? 2 : 1)) % LENGTH(names)]);
		count_pages(set, 1);
		CHECK_EQ(prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0), 0);
		if (order >= 3 * LENGTH(names))
			CHECK_EQ(prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0), 0);
		OK(PAPI_start(set));
		touch_pages(10);
		OK(PAPI_stop(set, counts));
		for (int i = 0; i < count; i++)
			CHECK(counts[i] >= 10);
		destroy_set(set);
	}
}

enum {
	DESCRIPTORS = 1024
};

static bool is_counter(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_ID, &(unsigned long long){0}) == 0;
}

/* Its words would pass for a reading of two counters. */
static int plausible_file(void)
{
	static const long long words[] = {2, 1000, 1, 1000, 2, 1000, 1000, 1000, 1000};
	int file = memfd_create("file", 0);

	CHECK_EQ(pwrite(file, words, sizeof words, 0), sizeof words);
	return file;
}

/* Returns one of the numbers that were counters' and are now the stranger's. */
static int replace_counters(int stranger)
{
	int replaced = -1;

	for (int fd = 0; fd < DESCRIPTORS; fd++)
		if (fd != stranger && is_counter(fd))
			CHECK_EQ(dup2(stranger, replaced = fd), fd);
	CHECK(replaced >= 0);
	return replaced;
}

static void check_untouched(int fd)
{
	CHECK(fcntl(fd, F_GETFD) >= 0);
	CHECK(lseek(fd, 0, SEEK_CUR) <= 0);
	closefrom(STDERR_FILENO + 1);
}

/* A read of the pipe would never return. */
static int empty_pipe(void)
{
	int ends[2];

	CHECK_EQ(pipe(ends), 0);
	return ends[0];
}

TEST_BOTH_MODES(descriptors_are_replaced_between_regions)
{
	init_papi();
	for (int round = 0; round < 2 * KINDS; round++) {
		enum kind kind = (enum kind)(round / 2);
		int set = used_set(kind), fd = replace_counters(round % 2 ? empty_pipe() : plausible_file());

		if (kind == INHERITED) /* new counters would lack its heirs */
			CHECK_PAPI(PAPI_start(set), PAPI_ECLOST);
		else
			check_counts(set);
		destroy_set(set);
		check_untouched(fd);
	}
}

TEST_BOTH_MODES(descriptors_are_replaced_before_an_add)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS"), fd = replace_counters(plausible_file());

	ADD(set, "perf::MINOR-FAULTS");
	check_counts(set);
	destroy_set(set);
	check_untouched(fd);
}

TEST_BOTH_MODES(descriptors_are_replaced_within_a_region)
{
	long long counts[2];
	init_papi();
	for (int round = 0; round < 2 * KINDS; round++) {
		int set = used_set((enum kind)(round / 2));

		OK(PAPI_start(set));
		int fd = replace_counters(round % 2 || keeps_counters() ? plausible_file() : empty_pipe());
		CHECK_PAPI((round % 2 ? PAPI_read : PAPI_stop)(set, counts), PAPI_ECLOST);
		CHECK_PAPI(PAPI_read(set, counts), PAPI_ECLOST);
		destroy_set(set);
		check_untouched(fd);
	}
}

TEST_BOTH_MODES(a_daemons_new_files_get_no_number_of_ours)
{
	long long counts[2];
	init_papi();
	int set = used_set(ONE_GROUP);

	OK(PAPI_start(set));
	closefrom(STDERR_FILENO + 1);
	for (int i = 0; i < 100; i++)
		empty_pipe();
	CHECK_PAPI(PAPI_read(set, counts), PAPI_ECLOST);
	check_counts(set);
}

TEST_BOTH_MODES(a_new_set_may_get_the_numbers_of_an_old_one)
{
	init_papi();
	int old = used_set(ONE_GROUP);

	closefrom(STDERR_FILENO + 1);
	int new = SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS");
	for (int round = 0; round < 2; round++) {
		CHECK_FAULTS(count_pages(new, 500)[1], 500);
		check_counts(old);
		touch_pages(2000);
	}
	destroy_set(old);
	CHECK_FAULTS(count_pages(new, 500)[1], 500);
}

/* It runs none of the handlers of pthread_atfork(). */
TEST_BOTH_MODES(a_bare_clone_leaves_the_parents_count_alone)
{
	long long counts[2];
	init_papi();
	int set = used_set(ONE_GROUP);

	OK(PAPI_start(set));
	pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!child) {
		CHECK_PAPI(PAPI_stop(set, counts), PAPI_ECLOST);
		check_counts(set);
		_exit(EXIT_SUCCESS);
	}
	join_child(child);
	OK(PAPI_reset(set));
	touch_pages(1000);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[0], 1000);
}

/* Its frame is gone before the cancellation, which would leave a sanitizer's marks on the stack. */
__attribute__((noinline)) static void use_sets(void)
{
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	PAPI_add_named_event(set, "msr::tsc"); /* these two read sysfs, whether or not they succeed */
	PAPI_add_named_event(set, "concept::MEM_BYTES:package=0");
	destroy_set(set);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		check_counts(set = used_set(kind));
		destroy_set(set);
	}
}

static void *work_while_cancelled(void *is_done)
{
	pthread_cancel(pthread_self());
	use_sets();
	*(bool *)is_done = true;
	pthread_testcancel();
	return NULL;
}

static void count_anew(void *unused)
{
	(void)unused;
	check_counts(used_set(ONE_GROUP));
}

TEST_BOTH_MODES(no_call_is_a_cancellation_point)
{
	bool is_done = false;
	pthread_t thread;
	void *result;

	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	init_papi_with_threads();
	CHECK_EQ(pthread_create(&thread, NULL, work_while_cancelled, &is_done), 0);
	CHECK_EQ(pthread_join(thread, &result), 0);
	captured_stderr();
	CHECK(result == PTHREAD_CANCELED && is_done);
	join_child(fork_child(count_anew, NULL));
}

static sigjmp_buf way_out;

static void jump_out(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
	if (!overflows++)
		siglongjmp(way_out, 1);
}

static void check_jump(int set, bool restores_mask)
{
	long long counts[2];
	sigset_t none;

	overflows = 0;
	if (!sigsetjmp(way_out, restores_mask)) {
		OK(PAPI_start(set));
		touch_pages(1000);
		FAIL("no overflow came");
	}
	touch_pages(1000);
	CHECK_PAPI(PAPI_stop(set, counts), PAPI_ECLOST);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	check_counts(set);
}

TEST_BOTH_MODES(an_overflow_handler_jumps_out)
{
	init_papi();
	int set = used_set(ONE_GROUP);

	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 300, 0, jump_out));
	check_jump(set, true);
	check_jump(set, false);
}

/* A full queue would be answered with SIGIO. */
TEST_BOTH_MODES(a_blocked_overflow_signal_does_not_kill)
{
	sigset_t all, before;
	long long counts[2];

	CHECK_EQ(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){2000, 2000}), 0);
	init_papi();
	int set = used_set(ONE_GROUP);
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1, 0, count_overflow));
	sigfillset(&all);
	OK(PAPI_start(set));
	for (int round = 1; round <= 3; round++) {
		sigprocmask(SIG_BLOCK, &all, &before);
		touch_pages(5000);
		sigprocmask(SIG_SETMASK, &before, NULL);
		OK(PAPI_read(set, counts));
		CHECK_FAULTS(counts[0], 5000 * round);
	}
	OK(PAPI_stop(set, NULL));
}

static int handlers_set;
static volatile sig_atomic_t regions;

static void count_in_handler(int signal)
{
	(void)signal;
	if (PAPI_start(handlers_set) == PAPI_EISRUN)
		return;
	touch_pages(10);

	long long counts[2];
	OK(PAPI_stop(handlers_set, counts));
	CHECK_FAULTS(counts[0], 10);
	regions++;
}

TEST_BOTH_MODES(a_handler_counts_while_the_program_changes_another_set)
{
	init_papi();
	handlers_set = used_set(ONE_GROUP);
	int set = SET_OF("perf::PAGE-FAULTS"), minor = code_of("perf::MINOR-FAULTS");

	CHECK_EQ(sigaction(SIGALRM,
	                   &(struct sigaction){.sa_handler = count_in_handler, .sa_flags = SA_RESTART}, NULL),
	         0);
	for (int round = 0; regions < 1000; round++) {
		CHECK_EQ(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + round % 100},
		                   NULL),
		         0);
		OK(PAPI_add_event(set, minor));
		OK(PAPI_remove_event(set, minor));
	}
	CHECK_EQ(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
}
