/* SPDX-License-Identifier: BSD-3-Clause */
/* The rest of PAPI, on top of the component: regions, rates, disabling. */
#include "support.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* PAPI's high-level interface never frees the name of the current directory. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:getcwd";
}

static void run_regions(void *unused)
{
	(void)unused;
	OK(PAPI_hl_region_begin("outer"));
	touch_pages(1000);
	for (int round = 0; round < 2; round++) {
		OK(PAPI_hl_region_begin("inner"));
		touch_pages(3000);
		OK(PAPI_hl_region_end("inner"));
	}
	OK(PAPI_hl_region_end("outer"));
	OK(PAPI_hl_stop());
	exit(EXIT_SUCCESS); /* writes the report */
}

/* The report's text without white space. */
static const char *read_report(void)
{
	static char text[16384];
	size_t length = 0;
	glob_t found;

	CHECK_EQ(glob("papi_hl_output/*.json", 0, NULL, &found), 0);
	FILE *file = fopen(found.gl_pathv[0], "r");
	CHECK(file);
	while (length < sizeof text - 1 && fscanf(file, " %c", &text[length]) == 1)
		length++;
	fclose(file);
	globfree(&found);
	return text;
}

static long long faults_in_region(const char *report, const char *name)
{
	static const char key[] = "\"perf::PAGE-FAULTS\":\"";
	CHECK_CONTAINS(report, name);
	const char *value = strstr(strstr(report, name), key);
	CHECK(value);
	return strtoll(value + strlen(key), NULL, 10);
}

static void check_regions(const char *events)
{
	if (!may_count())
		skip("the kernel lets this user count nothing");
	setenv("PAPI_EVENTS", events, 1);
	join_child(fork_child(run_regions, NULL));

	const char *report = read_report();
	CHECK_CONTAINS(report, "\"component\":\"perf_event\"");
	CHECK_FAULTS(faults_in_region(report, "\"name\":\"outer\""), 7000);
	CHECK_FAULTS(faults_in_region(report, "\"name\":\"inner\""), 3000);
}

TEST(regions_are_reported_in_json)
{
	enter_scratch_folder();
	check_regions("perf::TASK-CLOCK,perf::PAGE-FAULTS");
}

TEST(regions_can_be_multiplexed)
{
	enter_scratch_folder();
	setenv("PAPI_MULTIPLEX", "1", 1);
	check_regions("perf::TASK-CLOCK,perf::PAGE-FAULTS");
}

/* One ratio has no value when the first region begins, and the other never has. */
TEST(a_ratio_without_a_value_costs_no_report)
{
	use_event_file("PAPI_USER_EVENTS_FILE",
	               "EVENT,LATE,DERIVED_INFIX,N0*7/N1,perf::PAGE-FAULTS,perf::PAGE-FAULTS:u=1\n"
	               "EVENT,NEVER,DERIVED_INFIX,N0/N1,perf::PAGE-FAULTS,perf::DUMMY\n");
	check_regions("perf::PAGE-FAULTS,LATE=instant,NEVER=instant");
	CHECK_CONTAINS(read_report(), "\"LATE\":\"7\",\"NEVER\":\"0\"");
}

TEST(instructions_per_cycle)
{
	float real_time, process_time, ipc;
	long long instructions = 0;
	need_hardware_pmu();

	OK(PAPI_ipc(&real_time, &process_time, &instructions, &ipc));
	run_instructions(20000000);
	OK(PAPI_ipc(&real_time, &process_time, &instructions, &ipc));
	OK(PAPI_rate_stop());
	CHECK(instructions >= 20000000);
	CHECK(ipc > 0.01 && ipc < 10);
}

TEST(rate_calls_without_a_pmu_are_refused)
{
	float real_time, process_time, rate;
	long long count = 0;
	if (has_hardware_pmu())
		skip("this machine has a hardware PMU");
	init_papi();

	CHECK_PAPI(PAPI_ipc(&real_time, &process_time, &count, &rate), PAPI_ENOCNTR);
	CHECK_PAPI(PAPI_flops_rate(PAPI_FP_OPS, &real_time, &process_time, &count, &rate), PAPI_ENOEVNT);
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
}

/* For a name of a disabled component, PAPI 7.3 returns 1 and earlier versions an error. */
static void init_without(const char *component)
{
	OK(PAPI_disable_component_by_name(component));
	init_papi();

	const PAPI_component_info_t *info = PAPI_get_component_info(PAPI_get_component_index(component));
	CHECK(info->disabled);
	CHECK_CONTAINS(info->disabled_reason, "PAPI_disable_component");
}

TEST(the_core_slot_can_be_disabled)
{
	init_without("perf_event");
	CHECK(PAPI_query_named_event("perf::PAGE-FAULTS") != PAPI_OK);
	CHECK(PAPI_query_event(PAPI_TOT_INS) < 0);
	OK(PAPI_query_named_event("pmuscope:::BACKEND"));
	PAPI_shutdown();
}

TEST(the_uncore_slot_can_be_disabled)
{
	init_without("perf_event_uncore");
	CHECK_CONTAINS(PAPI_get_component_info(0)->version, "pmuscope");
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
	PAPI_shutdown();
}

TEST(disabling_pmuscope_leaves_stock)
{
	init_without("pmuscope");
	CHECK(!strstr(PAPI_get_component_info(0)->version, "pmuscope"));
	CHECK(PAPI_query_named_event("pmuscope:::BACKEND") != PAPI_OK);
}
