/* SPDX-License-Identifier: BSD-3-Clause */
/* A process's life: fork, exec, and initialising more than once. */
#include "support.h"

#include <spawn.h>
#include <string.h>
#include <unistd.h>

/* Has a child do something with the running set, in the middle of the parent's count. */
static void check_parent_is_undisturbed(void (*in_child)(void *))
{
	long long counts[2];
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK");

	OK(PAPI_start(set));
	touch_pages(1000);
	join_child(fork_child(in_child, &set));
	touch_pages(1000);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[0], 2000);
	CHECK_FAULTS(count_pages(set, 500)[0], 500);
}

static void check_restarts_for_child(int set)
{
	CHECK(!is_running(set));
	CHECK_FAULTS(count_pages(set, 3000)[0], 3000);
	PAPI_shutdown();
	CHECK_EQ(open_counters(), 0);
}

static void stop_in_child(void *set)
{
	long long counts[2];
	CHECK_PAPI(PAPI_stop(*(int *)set, counts), PAPI_ECLOST);
	check_restarts_for_child(*(int *)set);
}

TEST(a_child_stops_the_parents_set)
{
	check_parent_is_undisturbed(stop_in_child);
}

static void read_in_child(void *set)
{
	long long counts[2];
	CHECK_PAPI(PAPI_read(*(int *)set, counts), PAPI_ECLOST);
	check_restarts_for_child(*(int *)set);
}

TEST(a_child_reads_the_parents_set)
{
	check_parent_is_undisturbed(read_in_child);
}

static void reset_in_child(void *set)
{
	CHECK_PAPI(PAPI_reset(*(int *)set), PAPI_ECLOST);
	check_restarts_for_child(*(int *)set);
}

TEST(a_child_resets_the_parents_set)
{
	check_parent_is_undisturbed(reset_in_child);
}

static void initialise_again(void *unused)
{
	(void)unused;
	capture_stderr();
	PAPI_shutdown();
	CHECK_TEXT(captured_stderr(), "");
	CHECK_EQ(open_counters(), 0);
	init_papi();
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 3000)[0], 3000);
}

TEST(a_child_shuts_down_and_initialises_again)
{
	check_parent_is_undisturbed(initialise_again);
}

static void change_and_count(void *set)
{
	ADD(*(int *)set, "perf::MINOR-FAULTS");
	const long long *counts = count_pages(*(int *)set, 3000);
	CHECK_FAULTS(counts[0], 3000);
	CHECK_FAULTS(counts[1], 3000);
	destroy_set(*(int *)set);
}

static void count_in_child(void *set)
{
	CHECK_FAULTS(count_pages(*(int *)set, 3000)[0], 3000);
	destroy_set(*(int *)set);
}

TEST(a_child_counts_itself_with_a_stopped_set)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	count_pages(set, 1);

	join_child(fork_child(count_in_child, &set));
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
	join_child(fork_child(change_and_count, &set));
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
}

/* As a daemon does. */
static void close_descriptors(void)
{
	closefrom(STDERR_FILENO + 1);
}

static void reuse_descriptors_and_initialise(void *unused)
{
	(void)unused;
	close_descriptors();
	for (int i = 0; i < 900; i++)
		CHECK(dup(STDERR_FILENO) >= 0);

	int descriptors = open_descriptors();
	init_papi();
	CHECK_EQ(open_descriptors(), descriptors);
}

static void close_descriptors_and_count(void *set)
{
	close_descriptors();
	count_in_child(set);
}

TEST(a_child_may_close_the_descriptors_and_use_their_numbers)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	join_child(fork_child(reuse_descriptors_and_initialise, NULL));
	join_child(fork_child(close_descriptors_and_count, &set));
}

static void sample_in_child(void *set)
{
	touch_pages(3000);
	CHECK_EQ(overflows, 0);
	CHECK_PAPI(PAPI_stop(*(int *)set, NULL), PAPI_ECLOST);
	count_pages(*(int *)set, 3000);
	CHECK_EQ(overflows, 3);
	PAPI_shutdown();
}

TEST(parent_and_child_sample_apart)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, count_overflow));

	OK(PAPI_start(set));
	join_child(fork_child(sample_in_child, &set));
	touch_pages(5000);
	OK(PAPI_stop(set, NULL));
	CHECK_EQ(overflows, 5);
}

/* posix_spawn runs no fork handler, so only close-on-exec keeps the counters from the new program. */
TEST(no_counter_survives_exec)
{
	char *const arguments[] = {"sh", "-c", "ls -l /proc/$$/fd >&2; exit", NULL};
	pid_t child = 0;
	init_papi();
	OK(PAPI_start(SET_OF("perf::PAGE-FAULTS", "perf::TASK-CLOCK")));
	CHECK(open_counters() >= 2);

	capture_stderr();
	CHECK_EQ(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ), 0);
	join_child(child);
	const char *descriptors = captured_stderr();
	CHECK_CONTAINS(descriptors, "2 -> ");
	CHECK(!strstr(descriptors, "perf_event"));
}

static void live_once(void)
{
	init_papi();
	CHECK_EQ(code_of("PAPI_TOT_INS"), PAPI_TOT_INS);
	CHECK_EQ(PAPI_query_event(PAPI_TOT_INS) == PAPI_OK, has_hardware_pmu());
	OK(PAPI_query_named_event("pmuscope:::BACKEND"));
	OK(PAPI_enum_cmp_event(&(int){PAPI_NATIVE_MASK}, PAPI_ENUM_FIRST, 0));

	int kept = SET_OF("perf::PAGE-FAULTS"), running = SET_OF("perf::MINOR-FAULTS");
	CHECK_FAULTS(count_pages(kept, 500)[0], 500);
	OK(PAPI_overflow(running, code_of("perf::MINOR-FAULTS"), 1000, 0, count_overflow));
	OK(PAPI_start(running));
	PAPI_shutdown();
}

/* LeakSanitizer judges the memory, where the build has it. */
TEST(repeated_initialisation_leaks_nothing)
{
	int descriptors = open_descriptors();

	for (int round = 0; round < 20; round++)
		live_once();
	CHECK_EQ(open_descriptors(), descriptors);
}

static void look_up_other_capabilities(void *parents_code)
{
	char name[PAPI_MAX_STR_LEN];

	init_papi();
	CHECK(code_of("pmuscope:::PERF_EVENTS") != *(int *)parents_code);
	OK(PAPI_event_code_to_name(*(int *)parents_code, name));
	CHECK_TEXT(name, "pmuscope:::BACKEND=pmuscope");
	CHECK_EQ(code_of("pmuscope:::BACKEND"), *(int *)parents_code);
}

TEST(a_capability_keeps_its_code_in_a_child_that_initialises)
{
	init_papi();
	int code = code_of("pmuscope:::BACKEND");
	join_child(fork_child(look_up_other_capabilities, &code));
}
