/* SPDX-License-Identifier: BSD-3-Clause */
/* Too few counters, on the x86 guest with 8 general ones on each big core and 6 on each little one. */
#include "x86.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static int full_set(void)
{
	return with_events(empty_set(0), ATOM_COUNTERS);
}

static void check_exact(int set, int cpu)
{
	long long values[ATOM_COUNTERS];

	pin_to_cpu(cpu);
	OK(PAPI_start(set));
	work(123);
	OK(PAPI_stop(set, values));
	check_work(set, values, 123);
}

static void check_conflict(int set, const char *name)
{
	capture_stderr();
	int status = PAPI_add_named_event(set, name);
	const char *explanation = captured_stderr();
	CHECK_PAPI(status, PAPI_ECNFLCT);
	CHECK_CONTAINS(explanation, "counter");
}

TEST(one_event_too_many_for_the_other_core_type)
{
	pin_to_cpu(CORE_CPU);
	init_verbose();
	int set = full_set();
	check_conflict(set, raw_name(nth_encoding(ATOM_COUNTERS)));
	CHECK_EQ(open_counters(), 2 * ATOM_COUNTERS);
	check_exact(set, CORE_CPU);
	check_exact(set, ATOM_CPU);
}

TEST(a_counter_that_two_events_need_is_opened_once)
{
	long long values[ATOM_COUNTERS + 1];

	init_verbose();
	int set = full_set();
	ADD(set, "cpu_atom::event=0xc4:umask=1");
	OK(PAPI_start(set));
	work_on(CORE_CPU, 100);
	work_on(ATOM_CPU, 7);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], 107 * rate_of(nth_encoding(0)));
	CHECK_EQ(values[ATOM_COUNTERS], 7 * rate_of(nth_encoding(0)));
}

/* It holds the fixed counter of cycles, so cycles need a general one. */
TEST(the_watchdog_is_counted_in_at_add)
{
	start_watchdog();
	init_verbose();
	int set = full_set();
	check_conflict(set, "perf::CYCLES");
	check_exact(set, ATOM_CPU);
}

/* As on CPUs without a tick, which the watchdog leaves alone. */
TEST(the_watchdog_is_not_counted_in_where_it_does_not_run)
{
	long long values[ATOM_COUNTERS + 1];

	start_watchdog();
	replace_setting("/proc/sys/kernel/watchdog_cpumask", "0");
	pin_to_cpu(ATOM_CPU);
	stop_clock();
	init_verbose();
	int set = full_set();
	ADD(set, "perf::CYCLES");
	OK(PAPI_start(set));
	work(123);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[ATOM_COUNTERS], 123 * rate_of(INTEL_CYCLES));
}

static int set_that_cannot_run(void)
{
	pin_to_cpu(CORE_CPU);
	init_verbose();
	int set = full_set();
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, 1);
	OK(PAPI_start(set));
	work(100);
	work_on(ATOM_CPU, 100);
	return set;
}

TEST(a_rival_fails_the_read_and_the_set_recovers)
{
	int set = set_that_cannot_run();

	CHECK_CONTAINS(failed_read(set), "counter");
	check_exact(set, ATOM_CPU + 1);
	OK(PAPI_remove_named_event(set, raw_name(nth_encoding(ATOM_COUNTERS - 1))));
	check_exact(set, ATOM_CPU);
}

TEST(a_rival_fails_the_stop_and_another_set_works)
{
	int set = set_that_cannot_run();
	long long values[ATOM_COUNTERS];

	capture_stderr();
	int status = PAPI_stop(set, values);
	CHECK_CONTAINS(captured_stderr(), "counter");
	CHECK(status != PAPI_OK);
	destroy_set(set);
	check_exact(with_events(empty_set(0), 1), ATOM_CPU);
}

TEST(multiplexing_with_room_to_spare_is_exact)
{
	init_verbose();
	int set = with_events(turn_taking_set(0), 2);
	OK(PAPI_start(set));
	long long truth = work_for(CORE_CPU, 20, 100);
	truth += work_for(ATOM_CPU, 60, 20);
	CHECK_EQ(stop_first(set), truth * rate_of(nth_encoding(0)));
}

TEST(a_multiplexed_event_that_starves_fails_the_read)
{
	init_verbose();
	int set = with_events(turn_taking_set(0), 1);
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, ATOM_COUNTERS);
	pin_to_cpu(ATOM_CPU);
	OK(PAPI_start(set));
	work_for(ATOM_CPU, 400, 20);
	CHECK_CONTAINS(failed_read(set), "turn");
}

/* Defines PAPI_BR_PRC by two counters, A and B, that count the same: the driver ignores "pc". */
static void init_with_formula(const char *formula)
{
	char table[256];

	snprintf(table, sizeof table,
	         "format 1\nmatch any\nevent A event=0xc4,umask=0x20\nevent B event=0xc4,umask=0x20,pc=1\n"
	         "BR_PRC = %s\n",
	         formula);
	setenv("PMUSCOPE_TABLES", enter_scratch_folder(), 1);
	write_file("site.table", table);
	init_verbose();
}

TEST(a_derived_preset_is_the_sum_of_its_core_types_shares)
{
	PAPI_event_info_t info;
	long long values[3];

	init_with_formula("3 * A - B");
	OK(PAPI_get_event_info(PAPI_BR_PRC, &info));
	CHECK_EQ(info.count, 2);
	CHECK_TEXT(info.derived, "DERIVED_ADD");

	int set = SET_OF("PAPI_BR_PRC", info.name[0]);
	OK(PAPI_add_event(set, (int)info.code[1]));
	OK(PAPI_start(set));
	work_on(CORE_CPU, 100);
	work_on(ATOM_CPU, 7);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[1] * 7, values[2] * 100);
	CHECK_EQ(values[0], values[1] + values[2]);
	CHECK(values[0] > 0);
}

TEST(a_difference_below_zero_reads_zero)
{
	init_with_formula("A - 2 * B");
	int set = SET_OF("PAPI_BR_PRC");
	OK(PAPI_start(set));
	work_on(ATOM_CPU, 123);
	CHECK_EQ(stop_first(set), 0);
}

/* This formula is A if the two estimates are equal, and else magnifies their difference. */
TEST(the_terms_of_a_multiplexed_difference_take_their_turns_together)
{
	long long values[2 + ATOM_COUNTERS];

	pin_to_cpu(ATOM_CPU);
	init_with_formula("1001 * A - 1000 * B");
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, ATOM_COUNTERS - 3);
	int set = turn_taking_set(0);
	ADD(set, "PAPI_BR_PRC", "cpu_atom::event=0xc4:umask=0x20");
	with_events(set, ATOM_COUNTERS);
	OK(PAPI_start(set));
	work_for(ATOM_CPU, 40, 1);
	for (int phase = 0; phase < 10; phase++) {
		work_for(ATOM_CPU, 3, phase % 2 ? 1 : 1000);
		OK(PAPI_read(set, values));
		CHECK(values[1] > 0);
		CHECK_RANGE(values[0], values[1] - 1, values[1] + 1);
	}
}

TEST_BOTH_MODES(work_between_stop_and_start_is_never_counted)
{
	init_verbose();
	int set = full_set();
	for (int round = 0; round < 4; round++) {
		check_exact(set, round % 2 ? CORE_CPU : ATOM_CPU);
		work(5000);
		CHECK_EQ(read_first(set), 123 * rate_of(nth_encoding(0)));
	}
}

TEST_BOTH_MODES(a_stopped_set_leaves_room_for_another)
{
	init_verbose();
	int first = full_set();
	check_exact(first, ATOM_CPU);
	int second = full_set();
	for (int round = 0; round < 2; round++) {
		check_exact(second, ATOM_CPU);
		check_exact(first, ATOM_CPU);
	}
}

TEST_BOTH_MODES(a_stopped_set_does_not_crowd_a_set_on_its_cpu)
{
	init_verbose();
	check_exact(full_set(), ATOM_CPU);
	int set = whole_cpu_set(ATOM_CPU);
	check_exact(with_events(set, ATOM_COUNTERS), ATOM_CPU);
}

/* Whether a counter of this thread that PAPI does not know of sees all of its work. */
static bool another_tool_counts(void)
{
	int fd = open_rival((struct perf_event_attr){.type = pmu_type("cpu_atom"), .config = RIVAL_EVENT}, 0,
	                    -1, -1);
	long long truth = work_for(ATOM_CPU, 50, 1), count = 0;

	CHECK_EQ(read(fd, &count, sizeof count), sizeof count);
	close(fd);
	return count == truth * rate_of(RIVAL_EVENT);
}

/* A child's copy of a group is not pinned, so its loss shows only in the times, once it outlasts a read. */
static void work_on_atom(void *unused)
{
	(void)unused;
	work_for(ATOM_CPU, 500, 1);
}

TEST(a_rival_of_a_child_fails_an_inherited_read)
{
	pin_to_cpu(CORE_CPU);
	init_verbose();
	int set = with_events(inheriting_set(), ATOM_COUNTERS);
	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, 1);
	OK(PAPI_start(set));
	join_child(fork_child(work_on_atom, NULL));
	CHECK_CONTAINS(failed_read(set), "counter");
}

static int start_inheriting_on_atom(void)
{
	pin_to_cpu(CORE_CPU);
	init_verbose();
	int set = inheriting_set();
	OK(PAPI_set_opt(PAPI_CPU_ATTACH, &(PAPI_option_t){.cpu = {set, ATOM_CPU}}));
	with_events(set, ATOM_COUNTERS);
	OK(PAPI_start(set));
	return set;
}

TEST(an_inherited_set_counts_a_child_on_one_cpu)
{
	struct utsname system;

	CHECK_EQ(uname(&system), 0);
	if (strverscmp(system.release, "6.2") < 0)
		skip("this kernel times hardware and software events apart, which can look like a lost "
		     "counter");

	int set = start_inheriting_on_atom();
	join_child(fork_child(work_on_atom, NULL));
	CHECK(read_first(set) > 0);
}

TEST(a_rival_of_a_child_fails_an_inherited_read_on_one_cpu)
{
	int set = start_inheriting_on_atom();

	hold_counters("cpu_atom", RIVAL_EVENT, ATOM_CPU, 1);
	join_child(fork_child(work_on_atom, NULL));
	CHECK_CONTAINS(failed_read(set), "counter");
}

TEST(counters_are_kept_until_cleanup_on_request)
{
	keep_counters();
	init_verbose();
	int set = full_set();
	check_exact(set, ATOM_CPU);
	CHECK(!another_tool_counts());
	check_exact(set, ATOM_CPU);
	OK(PAPI_cleanup_eventset(set));
	CHECK(another_tool_counts());
}

TEST(a_stopped_set_holds_no_counter)
{
	init_verbose();
	int set = full_set();
	check_exact(set, ATOM_CPU);
	CHECK(another_tool_counts());
	check_exact(set, ATOM_CPU);
}
