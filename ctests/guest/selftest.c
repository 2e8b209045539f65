/* SPDX-License-Identifier: BSD-3-Clause */
/* "pmuscope selftest" on two Arm core types, where instructions are exact and other events count nothing. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Runs the command and checks its exit status. The output lasts until the next call. */
static const char *selftest(const char *arguments, int expected_status)
{
	char command[256];

	snprintf(command, sizeof command, "./pmuscope selftest %s", arguments);
	sleep_ms(50); /* until the other CPUs are idle */
	return output_of(command, expected_status);
}

/* Event 0 counts writes to a register that nothing here writes. */
static void use_formula(const char *formula)
{
	char table[512];

	snprintf(table, sizeof table,
	         "format 1\nmatch any\nevent INSTRUCTIONS inst_retired\nevent DEAD event=0\n%s\n", formula);
	write_file("/tmp/site/wrong.table", table);
	setenv("PMUSCOPE_TABLES", "/tmp/site", 1);
}

TEST(instructions_pass_on_each_core_type)
{
	const char *output = selftest("PAPI_TOT_INS", 0);

	CHECK_CONTAINS(output, "on CPU 0");
	CHECK_CONTAINS(output, "on CPU 2");
	CHECK_CONTAINS(output, "2 pass, 0 differ, 0 fail, 0 not measured");
}

TEST(a_core_type_outside_the_affinity_is_not_measured)
{
	pin_to_cpu(3);

	const char *output = selftest("tot_cyc", 0);
	CHECK_CONTAINS(output, "Not measured: this process may run on none of its CPUs");
	CHECK_CONTAINS(output, "on CPU 3");
	CHECK_CONTAINS(output, "1 pass, 0 differ, 0 fail");
}

TEST(a_wrong_site_table_fails)
{
	pin_to_cpu(0);
	use_formula("TOT_INS = 21 * INSTRUCTIONS / 20");

	const char *output = selftest("--json TOT_INS", 1);
	CHECK_CONTAINS(output, "\"table\": \"wrong\"");
	CHECK_CONTAINS(output, "\"result\": \"fail\"");
	CHECK(!strstr(output, "\"pass\""));
}

TEST(an_approximation_is_excused_only_so_far_and_never_passed)
{
	pin_to_cpu(0);
	use_formula("LD_INS = INSTRUCTIONS / 3 ; approximate: a guess\nBR_NTK = INSTRUCTIONS / 2 ; "
	            "approximate: a guess");

	const char *output = selftest("BR_NTK", 1);
	CHECK_CONTAINS(output, "Approximate: a guess");
	CHECK_CONTAINS(output, "Result: differs");
	CHECK_CONTAINS(selftest("LD_INS", 1), "Result: fail");
}

TEST(a_dead_counter_passes_no_check)
{
	pin_to_cpu(0);
	use_formula("LD_INS = DEAD");

	const char *output = selftest("--json LD_INS", 1);
	CHECK_CONTAINS(output, "no other check showed that it counts at all");
	CHECK_CONTAINS(output, "\"result\": \"fail\"");
	CHECK(!strstr(output, "\"pass\""));
}

TEST(what_cannot_be_measured_is_not_passed)
{
	pin_to_cpu(0);
	use_formula("HW_INT = DEAD\nFP_OPS unavailable: no such event");

	const char *output = selftest("HW_INT FP_OPS", 1);
	CHECK_CONTAINS(output, "HW_INT (no workload has a known answer for it)");
	CHECK_CONTAINS(output, "0 pass, 0 differ, 0 fail, 2 not measured");
	CHECK_CONTAINS(output, "Result: not measured");
}

TEST(names_without_a_known_answer_are_refused)
{
	CHECK_CONTAINS(selftest("SHARED_L3_MISSES", 2), "counts other jobs too");
	CHECK_CONTAINS(selftest("concept::TOT_INS:k", 2), "not the plain name of a concept");
}
