/* SPDX-License-Identifier: BSD-3-Clause */
/* On Arm, Linux 6.12 finds lockups by having CPUs watch each other. nmi_watchdog is 1, and takes no counter.
 */
#include "arm.h"

#include <stdio.h>
#include <string.h>

TEST(every_counter_can_be_used)
{
	long long values[1 + GENERAL_COUNTERS];

	start_watchdog();
	init_verbose();
	int set = SET_OF("PAPI_TOT_CYC");
	for (int i = 0; i < GENERAL_COUNTERS; i++)
		ADD(set, variant_of("perf::INSTRUCTIONS", 4 * i));
	OK(PAPI_start(set));
	run_instructions(10 * MILLION);
	OK(PAPI_stop(set, values));
	CHECK_NEAR(values[0], 10 * MILLION, 0.1);
	CHECK_NEAR(values[1], 10 * MILLION, 0.1);
	CHECK_EQ(PAPI_get_component_info(0)->num_cntrs, 1 + GENERAL_COUNTERS + SOFTWARE_EVENTS);
}

TEST(the_doctor_does_not_advise_against_the_detector)
{
	start_watchdog();
	CHECK(!strstr(output_of("./pmuscope doctor", 0), "nmi_watchdog"));
}

/* Its groups begin at exec, and Arm's driver counts such a leader although it is disabled. */
TEST(stat_uses_every_counter_without_turns)
{
	char command[1024] = "./pmuscope stat -e PAPI_TOT_CYC";
	int whole = 0;

	for (int i = 0; i < GENERAL_COUNTERS; i++)
		sprintf(strchr(command, 0), ",%s", variant_of("perf::INSTRUCTIONS", 4 * i));
	sprintf(strchr(command, 0), " dd if=/dev/zero of=/dev/null count=50000");
	const char *report = output_of(command, 0);
	context("%s", report);
	for (const char *rest = report; (rest = strstr(rest, " 100%")); rest++)
		whole++;
	CHECK_EQ(whole, 1 + GENERAL_COUNTERS);
}
