/* SPDX-License-Identifier: BSD-3-Clause */
/* What the command makes of the x86 guest's machines. The cases named "every*" suit each of them. */
#include "x86.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its default events include top-down, which must not read a counter that a hypervisor leaves out. */
TEST(every_machine_counts_the_default_events_of_stat)
{
	become_ordinary_user();
	const char *report = output_of("./pmuscope stat sh -c 'echo 1234 >/proc/testpmu'", 0);
	CHECK_CONTAINS(report, "PAPI_TOT_INS");
	CHECK_CONTAINS(report, " 1,234 ");
}

TEST(every_machine_has_the_top_down_capability_only_if_it_counts)
{
	output_of("./pmuscope caps X86_TOPDOWN_METRICS", has_top_down(CORE_CPU) ? 0 : 1);
}

/* The cases named "stat*" suit Sapphire Rapids and Zen 4. */
static int general_counters(void)
{
	return is_amd() ? 6 : 8;
}

/* The guest has neither PEBS nor IBS. */
TEST(stat_says_what_to_write_for_a_precise_event)
{
	CHECK_CONTAINS(output_of("./pmuscope stat -e cycles:pp true", 125), "leave out :p");
	init_verbose();
	CHECK_CONTAINS(refusal(empty_set(0), "cycles:pp"), "leave out :p");
}

/* The row of an event in stat's CSV, from its value on. It lasts until the next call. */
static const char *row_of(const char *report, const char *event)
{
	static char row[1024];

	snprintf(row, sizeof row, "\"%s\",,,,", event);
	CHECK_CONTAINS(report, row);
	const char *value = strstr(report, row) + strlen(row);
	snprintf(row, sizeof row, "%.*s", (int)strcspn(value, "\n"), value);
	return row;
}

static void check_not_counted(const char *report, const char *event, const char *reason)
{
	context("%s", event);
	CHECK_EQ(row_of(report, event)[0], ',');
	CHECK_CONTAINS(row_of(report, event), reason);
}

/* The kernel tries no pinned event after one that does not fit, so their order matters. */
TEST(stat_reports_the_rest_beside_a_monitor)
{
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		hold_counters(pmu_of(cpu), RIVAL_EVENT, cpu, general_counters());
	become_ordinary_user();

	const char *report = output_of(
	        "./pmuscope stat --csv -e PAPI_BR_INS,PAPI_TOT_INS:pinned,PAPI_BR_MSP:pinned,faults "
	        "sh -c 'echo 1234 >/proc/testpmu'",
	        0);
	check_not_counted(report, "PAPI_BR_INS", "no free counter");
	check_not_counted(report, "PAPI_BR_MSP:pinned", "no free counter");
	CHECK(strtoll(row_of(report, "faults"), NULL, 10) > 0);
	if (is_amd())
		check_not_counted(report, "PAPI_TOT_INS:pinned", "no free counter");
	else /* it has a counter of its own */
		CHECK_EQ(strtoll(row_of(report, "PAPI_TOT_INS:pinned"), NULL, 10), 1234);
}

/* The monitor is on one CPU only, and the event is lost when the command gets there. */
TEST(stat_tells_when_a_pinned_event_is_stopped)
{
	static const char command[] =
	        "taskset -c 0 ./pmuscope stat --csv -e PAPI_BR_INS:pinned,PAPI_BR_INS:pinned:cpu=0 "
	        "sh -c 'echo 100 >/proc/testpmu; exec taskset -c 1 sh -c \"echo 100 >/proc/testpmu\"'";
	long long branches = 100 * rate_of(is_amd() ? 0xc2 : 0xc4);
	char partial[64];

	CHECK_EQ(strtoll(row_of(output_of(command, 0), "PAPI_BR_INS:pinned"), NULL, 10), 2 * branches);
	hold_counters(pmu_of(1), RIVAL_EVENT, 1, general_counters());

	const char *report = output_of(command, 0);
	check_not_counted(report, "PAPI_BR_INS:pinned", "it is pinned");
	snprintf(partial, sizeof partial, ",%lld,\"command\",", branches);
	CHECK_CONTAINS(row_of(report, "PAPI_BR_INS:pinned"), partial);
	CHECK_EQ(strtoll(row_of(report, "PAPI_BR_INS:pinned:cpu=0"), NULL, 10), branches);
}

/* The program that the next case counts. All of its work is done while it holds every general counter. */
TEST(a_full_set_counts_its_own_work)
{
	long long values[8];

	init_papi();
	int set = with_events(empty_set(0), general_counters());
	OK(PAPI_start(set));
	work(1234);
	OK(PAPI_stop(set, values));
	check_work(set, values, 1234);
}

TEST(stat_shows_no_zero_for_a_program_that_takes_the_counters)
{
	const char *report = output_of(
	        "./pmuscope stat --csv -e PAPI_BR_INS,faults ctests/guest/command 'a_full_set*'", 0);

	CHECK_CONTAINS(report, "1 passed, 0 failed");
	check_not_counted(report, "PAPI_BR_INS", "others held them");
	CHECK(strtoll(row_of(report, "faults"), NULL, 10) > 0);
}

static const char *diagnosis(void)
{
	become_ordinary_user();
	return output_of("./pmuscope doctor --json", ANY_STATUS);
}

/* The status of one check, until the next call. The doctor may leave out one that has nothing to say. */
static const char *status_of(const char *findings, const char *check)
{
	static char status[16];
	char member[64];

	snprintf(member, sizeof member, "\"check\": \"%s\"", check);
	const char *finding = strstr(findings, member);
	if (!finding)
		return "ok";
	CHECK_EQ(sscanf(finding + strlen(member), ", \"status\": \"%15[a-z]", status), 1);
	return strcmp(status, "note") == 0 ? "ok" : status;
}

/* The watchdog is no rival. */
TEST(every_machine_is_well_unless_its_kernel_is_older_than_its_processor)
{
	start_watchdog();
	const char *findings = diagnosis();
	CHECK_CONTAINS(findings, "\"check\": \"hardware\"");
	CHECK_TEXT(status_of(findings, "hardware"), "ok");
	CHECK_TEXT(status_of(findings, "counting"), "ok");
	CHECK_TEXT(status_of(findings, "rivals"), "ok");
	CHECK_TEXT(status_of(findings, "driver"), kernel_knows_processor() ? "ok" : "warning");
}

TEST(doctor_finds_a_pmu_that_counts_nothing)
{
	replace_setting("/sys/module/pmuregs/parameters/dead", "1");
	CHECK_TEXT(status_of(diagnosis(), "counting"), "problem");
}

/* As a node's monitor would. */
TEST(doctor_finds_counters_that_another_user_holds)
{
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		hold_counters(pmu_of(cpu), RIVAL_EVENT, cpu, 3);
	CHECK_TEXT(status_of(diagnosis(), "rivals"), "warning");
}

/* Linux lowers it by itself, and then throttles a sampler sooner. */
TEST(doctor_shows_a_lowered_rate_of_samples)
{
	limit_sample_rate("1000");
	CHECK_CONTAINS(diagnosis(), "perf_event_max_sample_rate");
}

/* The capability says that there are units, and not which. */
TEST(stat_runs_the_job_where_a_shared_concept_is_lacking)
{
	const char *lacking = is_amd() ? "concept::ENERGY_DRAM" : "concept::SHARED_L3_MISSES";
	char command[128];

	snprintf(command, sizeof command, "./pmuscope caps UNCORE && ./pmuscope stat --csv -e faults,%s true",
	         lacking);
	check_not_counted(output_of(command, 0), lacking, "\"system\"");
}
