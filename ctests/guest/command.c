/* SPDX-License-Identifier: BSD-3-Clause */
/* What the command makes of the x86 guest's machines. The cases named "every*" suit each of them. */
#include "x86.h"

#include <stdio.h>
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
	replace_setting("/proc/sys/kernel/perf_event_max_sample_rate", "1000");
	CHECK_CONTAINS(diagnosis(), "perf_event_max_sample_rate");
}
