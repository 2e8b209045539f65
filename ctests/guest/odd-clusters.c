/* SPDX-License-Identifier: BSD-3-Clause */
/* The Arm board with two clusters, as some firmware or an administrator leaves it. */
#include "arm.h"

#include <stdlib.h>

#define ONLY_ON_A53 "concept::HW_INT:pmu=" LITTLE_PMU

static void use_a_table_for_the_a53(void)
{
	write_file("/tmp/site/a53.table",
	           "format 1\nmatch arm 0x41 0xd03\nevent ANY inst_retired\nHW_INT = ANY\n");
	setenv("PMUSCOPE_TABLES", "/tmp/site", 1);
}

TEST(a_table_serves_a_pmu_of_one_kind)
{
	use_a_table_for_the_a53();
	init_verbose();
	SET_OF(ONLY_ON_A53);
}

/* CPU 1 is made to show another MIDR than CPU 0, which has the same PMU. */
TEST(only_what_holds_for_both_kinds_is_offered)
{
	use_a_table_for_the_a53();
	replace_file("/sys/devices/system/cpu/cpu1/regs/identification/midr_el1", "0x00000000410fd083\n");
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	refusal(set, ONLY_ON_A53);
}

/* Linux 6.12 gives a generic event that names no PMU to the last one. */
TEST(generic_events_count_with_the_last_cluster_offline)
{
	pin_to_cpu(LITTLE_CPU);
	replace_setting("/sys/devices/system/cpu/cpu3/online", "0");
	replace_setting("/sys/devices/system/cpu/cpu2/online", "0");
	init_verbose();
	int set = SET_OF("perf::INSTRUCTIONS");
	OK(PAPI_start(set));
	run_instructions(MILLION);
	CHECK(stop_first(set) >= MILLION); /* the emulator may add another CPU's */
}
