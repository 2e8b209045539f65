/* SPDX-License-Identifier: BSD-3-Clause */
/* Initialising, listing and adding must not disturb whoever else is counting on the x86 guest. */
#include "x86.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From now on, the kernel counts the calls of one of its functions. */
static void watch(const char *function)
{
	print_to(TRACING "/kprobe_events", "p:watched %s", function);
	replace_setting(TRACING "/events/kprobes/watched/enable", "1");
}

static long long calls(void)
{
	return strtoll(strstr(first_line(TRACING "/kprobe_profile"), "watched") + strlen("watched"), NULL,
	               10);
}

/* Shows that the watched function is the one that counting takes. */
static void check_that_a_count_is_seen(const char *name)
{
	long long before = calls();

	OK(PAPI_start(SET_OF(name)));
	CHECK(calls() > before);
}

static void initialise_unseen(bool watchdog)
{
	if (watchdog)
		start_watchdog();
	watch("x86_pmu_add");
	init_papi();
	CHECK_EQ(calls(), 0);
	check_that_a_count_is_seen("PAPI_TOT_INS");
}

TEST(initialising_takes_no_counter)
{
	initialise_unseen(false);
}

TEST(initialising_takes_no_counter_beside_the_watchdog)
{
	initialise_unseen(true);
}

/* What the next case's children run. */
__attribute__((constructor)) static void only_initialise(void)
{
	if (getenv("ONLY_INITIALISE"))
		_exit(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void work_and_initialise(void *unused)
{
	(void)unused;
	work(100);
	setenv("ONLY_INITIALISE", "1", 1);
	unsetenv("PMUSCOPE_VERBOSE");
	execl("/proc/self/exe", "neighbours", (char *)NULL);
	FAIL("cannot run this program again");
}

/* A trial that fills the PMU does harm only if a tick falls into it, so there are several children. */
TEST(initialising_children_leave_an_inherited_count_whole)
{
	start_watchdog();
	init_verbose();
	int set = inheriting_set();
	ADD(set, "PAPI_BR_INS");
	for (int round = 0; round < 10; round++) {
		OK(PAPI_start(set));
		join_child(fork_child(work_and_initialise, NULL));
		CHECK_EQ(stop_first(set), 100 * rate_of(is_amd() ? 0xc2 : 0xc4));
	}
}

static void list_options(const PAPI_event_info_t *event, void *unused)
{
	(void)unused;
	for (int code = (int)event->event_code; PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK;)
		continue;
}

/* The first core event to be opened allocates every CPU's PEBS buffers, and the last to close frees them. */
TEST(intel_listing_reallocates_the_pebs_buffers_as_rarely_as_stock)
{
	const int by_stock = 3;

	watch("reserve_ds_buffers");
	init_papi();
	long long at_initialisation = calls();
	CHECK(at_initialisation > 0);
	CHECK(each_listed(0, list_options, NULL) > 100);
	CHECK_RANGE(calls() - at_initialisation, 0, by_stock);
}

TEST(intel_listing_by_the_command_reallocates_them_as_rarely)
{
	const int by_stock = 3 + 3; /* to initialise, and to list */

	watch("reserve_ds_buffers");
	CHECK_CONTAINS(output_of("./pmuscope list", 0), "TOT_INS");
	CHECK_RANGE(calls(), 1, by_stock);
}

/* The driver checks that a group fits, so no trial is needed. */
TEST(amd_adding_a_shared_event_takes_no_counter)
{
	watch("amd_uncore_add");
	init_papi();
	SET_OF("concept::SHARED_L3_ACCESSES", "concept::SHARED_L3_MISSES");
	CHECK_EQ(calls(), 0);
	check_that_a_count_is_seen("concept::SHARED_L3_MISSES");
}
