/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI's CSV files: how a line is read, what it comes to mean, and what is said of a wrong one. */
#include <stdio.h>
#include <string.h>

#include "event_support.h"

#define ANY "CPU,perf\n"
#define SITE "format 1\ntitle Site\n"
#define FAULTS "perf::PAGE-FAULTS"
#define MAJOR "perf::MAJOR-FAULTS"

static void boot_with(const char *machine, const char *presets, const char *events)
{
	preset_file = presets;
	user_file = events;
	boot(describe(machine));
}

static void check_expression(const char *name, const char *expected)
{
	const char *expression;

	CHECK_OK(resolve(name, &expression));
	CHECK_TEXT(expression, expected);
}

static const struct ps_definition *definition_of(const char *name)
{
	struct ps_meaning meaning;

	CHECK_OK(ps_catalog_resolve(catalog, PS_ANY_SIDE, name, &meaning, &why));

	const struct ps_definition *definition = meaning.definition;
	ps_meaning_free(&meaning);
	CHECK(definition);
	return definition;
}

TEST(a_users_line_ranks_between_a_sites_table_and_ours)
{
	preset_file = ANY
	        "PRESET,PAPI_BR_MSP,NOT_DERIVED,r22\nPRESET,PAPI_DP_OPS,DERIVED_INFIX,N0-2*N1,r44,r55:k\n";
	boot_with_tables(describe("intel"), SITE "match any\nevent A event=0x11\nBR_MSP = A\n");
	CHECK_PLAN("concept::BR_MSP", PS_COVERS_ALL, "cpu:0x11");
	CHECK_PLAN("concept::DP_OPS", PS_COVERS_ALL, "cpu:0x44 -2*cpu:0x55");
	CHECK_EQ(plan->counters[1].encoding.always, PS_KERNEL);
	CHECK_TEXT(plan->counters[0].source, "PAPI_CSV_EVENT_FILE");
}

TEST(a_users_broken_line_never_gives_way_to_our_formula)
{
	boot_with("intel",
	          ANY
	          "PRESET,PAPI_TOT_INS,DERIVED_ADD,r77,NO_SUCH_EVENT\nPRESET,PAPI_TOT_CYC,NOT_DERIVD,r3c\n",
	          NULL);
	CHECK_REFUSED(resolve("PAPI_TOT_INS", NULL), PS_NO_EVENT, "presets.csv:2: ");
	CHECK_NO_PLAN("concept::TOT_INS", PS_NO_EVENT, "NO_SUCH_EVENT");
	CHECK_REFUSED(resolve("PAPI_TOT_CYC", NULL), PS_INVALID, "presets.csv:3: the derivation");
	CHECK_OK(resolve("PAPI_BR_INS", NULL));
}

TEST(papis_own_table_serves_a_core_that_ours_do_not_know)
{
	kernel.libpfm4 = "hsw";
	boot(describe("intel", "model=60"));
	CHECK_OK(resolve("PAPI_L1_DCM", NULL));
	CHECK_TEXT(counters_text(), "cpu:0x151");
	CHECK_TEXT(plan->counters[0].source, "PAPI's own table");
	CHECK_PLAN("concept::L1_DCM", PS_COVERS_ALL, "cpu:0x151");
	CHECK(listed("concept::L1_DCM"));
}

TEST(a_line_needs_no_hardware)
{
	boot_with("vm",
	          ANY "PRESET,PAPI_L1_DCM,DERIVED_SUB," FAULTS "," MAJOR
	              "\nPRESET,PAPI_L2_DCM,NOT_DERIVED,concept::L2_DCM\n",
	          NULL);
	CHECK_PLAN("concept::L1_DCM", PS_COVERS_ALL, "software:0x2 -1*software:0x6");
	CHECK_NO_PLAN("concept::L2_DCM", PS_NO_PMU, "no hardware PMU");
}

TEST(a_line_is_never_silently_partial)
{
	boot_with("alderlake",
	          ANY "PRESET,PAPI_L3_ICM,DERIVED_INFIX,N0-2*N1,r11,r22\n"
	              "PRESET,PAPI_CA_ITV,NOT_DERIVED,cpu_core::event=0x11\n"
	              "PRESET,PAPI_TLB_SD,DERIVED_SUB,r11,cpu_core::event=0x22\n",
	          NULL);
	CHECK_PLAN("concept::L3_ICM", PS_COVERS_ALL,
	           "cpu_atom:0x11 -2*cpu_atom:0x22 cpu_core:0x11 -2*cpu_core:0x22");
	CHECK_PLAN("concept::L3_ICM:cpu=0", PS_COVERS_SHARE, "cpu_core:0x11 -2*cpu_core:0x22");
	CHECK_PLAN("concept::CA_ITV", PS_COVERS_SOME, "cpu_core:0x11");
	CHECK_NO_PLAN("concept::TLB_SD", PS_NO_EVENT, "different core types");
}

TEST(a_preset_counts_no_uncore_unit)
{
	boot_with("xeon",
	          ANY "PRESET,PAPI_L3_TCM,NOT_DERIVED,concept::MEM_BYTES\n"
	              "PRESET,PAPI_L3_TCA,DERIVED_INFIX,N0/N1,concept::MEM_BYTES,r3c\n",
	          NULL);
	CHECK_REFUSED(resolve("PAPI_L3_TCM", NULL), PS_NO_EVENT,
	              "presets.csv:2: a preset cannot count the uncore");
	CHECK_REFUSED(resolve("PAPI_L3_TCA", NULL), PS_NO_EVENT,
	              "presets.csv:3: a preset cannot count the uncore");
}

TEST(a_preset_that_is_no_sum_is_an_expression)
{
	boot_with("intel", ANY "PRESET,PAPI_TLB_SD,DERIVED_POSTFIX,N0|100|*|N1|/|,r11,r22\n",
	          ANY "EVENT,MINE,DERIVED_ADD,PAPI_TLB_SD,PAPI_TOT_INS\n");
	check_expression("PAPI_TLB_SD", "r11 * 100 / r22");
	check_expression("mine", "r11 * 100 / r22 + PAPI_TOT_INS");
	CHECK_NO_PLAN("concept::TLB_SD", PS_UNSUPPORTED, "only as PAPI_TLB_SD");
}

TEST(a_block_is_for_a_cores_pmu_and_ends_at_another_components)
{
	const char *expression;

	boot_with("intel", NULL,
	          "CPU,perf,2\nEVENT,UNCORES,NOT_DERIVED," FAULTS
	          "\nCPU,perf,1\nEVENT,CORES,NOT_DERIVED," FAULTS
	          "\ncuda,GA100\nEVENT,GPUS,NOT_DERIVED," FAULTS "\n");
	check_expression("CORES", FAULTS);
	CHECK_REFUSED(resolve("UNCORES", &expression), PS_NO_EVENT, "no event is named");
	CHECK_REFUSED(resolve("GPUS", &expression), PS_NO_EVENT, "no event is named");
}

TEST(a_presets_texts_are_read)
{
	boot_with("vm",
	          ANY "PRESET,PAPI_TLB_SD,NOT_DERIVED," FAULTS
	              ",SDESC,,LDESC,\"a \"\"long\"\", text\",NOTE,'rough' # why\n",
	          NULL);

	const struct ps_definition *line = definition_of("PAPI_TLB_SD");
	CHECK(!line->short_description);
	CHECK_TEXT(line->long_description, "a \"long\", text");
	CHECK_TEXT(line->note, "rough");
	CHECK_OK(resolve("PAPI_TLB_SD", NULL));
	CHECK_TEXT(plan->approximation, "rough");
}

TEST(a_file_reads_the_same_however_it_is_separated)
{
	static const char *const files[] = {
	        ANY "EVENT,TWO,DERIVED_ADD," FAULTS "," MAJOR " # a comment, with a comma\n",
	        "CPU;perf;;\nEVENT;TWO;DERIVED_ADD;" FAULTS ";" MAJOR "\n",
	        "CPU\tperf\t\nEVENT\tTWO\tDERIVED_ADD\t" FAULTS "\t" MAJOR "\n",
	        "CPU,perf\rEVENT,TWO,DERIVED_ADD," FAULTS "," MAJOR "\r",
	        "\"CPU\",\"perf\"\n\"EVENT\",\"TWO\",\"DERIVED_ADD\",\"" FAULTS "\",\"" MAJOR "\",\"\"\n",
	};

	for (size_t i = 0; i < PS_COUNT(files); i++) {
		context("file %zu", i);
		boot_with("vm", NULL, files[i]);
		check_expression("TWO", FAULTS " + " MAJOR);
		CHECK_TEXT(review(), "");
	}
}

TEST(numbers_may_be_fractions_or_hexadecimal)
{
	boot_with("vm", NULL,
	          ANY "EVENT,HALF,DERIVED_INFIX,N0*0.5," FAULTS "\nEVENT,MANY,DERIVED_INFIX,N0*0x10," FAULTS
	              "\n"
	              "EVENT,MORE,DERIVED_POSTFIX,N0|2.25|*|," FAULTS "\n");
	check_expression("HALF", FAULTS " * (1 / 2)");
	check_expression("MANY", FAULTS " * 16");
	check_expression("MORE", FAULTS " * (9 / 4)");
}

TEST(each_mistake_is_refused_with_its_line_and_cause)
{
	static const struct {
		const char *rest;
		int cause;
		const char *words;
	} lines[] = {
	        {"NOT_DERIVED,cuda:::cycles", PS_UNSUPPORTED, "another component"},
	        {"NOT_DERIVED,perf_event_uncore:::cycles", PS_UNSUPPORTED, "another component"},
	        {"NOT_DERIVED,perf::PAGE-FAULT", PS_NO_EVENT, "PAGE-FAULT"},
	        {"NOT_DERIVED,PAPI_DP_OPS", PS_NO_EVENT, "PAPI_DP_OPS"},
	        {"NOT_DERIVED,BAD", PS_NO_EVENT, "BAD"},
	        {"NOT_DERIVED", PS_INVALID, "names no event"},
	        {"DERIVED_INFIX,N0/0," FAULTS, PS_INVALID, "0"},
	        {"DERIVED_INFIX,N0+N1," FAULTS, PS_INVALID, "more events"},
	        {"DERIVED_INFIX,N0*1e3," FAULTS, PS_INVALID, "operator"},
	        {"DERIVED_INFIX,N0*99999999999," FAULTS, PS_INVALID, "2147483647"},
	        {"DERIVED_INFIX,7," FAULTS, PS_INVALID, "none of the line's events"},
	        {"DERIVED_POSTFIX,N0|N0|," FAULTS, PS_INVALID, ""},
	};
	const char *machine = describe("intel", "model=250");
	char file[256];

	for (size_t i = 0; i < PS_COUNT(lines); i++) {
		context("%s", lines[i].rest);
		snprintf(file, sizeof file, ANY "EVENT,BAD,%s\nEVENT,GOOD,NOT_DERIVED," FAULTS "\n",
		         lines[i].rest);
		user_file = file;
		boot(machine);
		CHECK_REFUSED(resolve("BAD", NULL), lines[i].cause, lines[i].words);
		CHECK_CONTAINS(why.text, "user.csv:2: ");
		CHECK_CONTAINS(review(), "user.csv:2: ");
		CHECK_OK(resolve("GOOD", NULL));
	}
}

TEST(lines_that_can_have_no_effect_are_reported)
{
	boot_with("vm", ANY "PRESET,PAPI_TOT_INZ,NOT_DERIVED," FAULTS "\n",
	          "EVENT,EARLY,NOT_DERIVED," FAULTS "\n" ANY "EVNT,TYPO,NOT_DERIVED," FAULTS "\n"
	          "PRESET,PAPI_TOT_INS,NOT_DERIVED," FAULTS "\n");
	CHECK_CONTAINS(review(), "presets.csv:2: PAPI has no preset PAPI_TOT_INZ");
	CHECK_CONTAINS(review(), "user.csv:1: no CPU line");
	CHECK_CONTAINS(review(), "user.csv:3: a line starts with");
	CHECK_CONTAINS(review(), "user.csv:4: PAPI_TOT_INS is a preset");
}

TEST(the_fifty_first_event_is_refused_for_want_of_room)
{
	static char file[4096] = ANY "EVENT,BROKEN,NOT_DERIVED,nothing\n";

	for (int i = 1; i <= 51; i++)
		sprintf(strchr(file, '\0'), "EVENT,E%d,NOT_DERIVED," FAULTS "\n", i);
	boot_with("vm", NULL, file);
	CHECK_OK(resolve("E50", NULL));
	CHECK_REFUSED(resolve("E51", NULL), PS_NO_EVENT, "user.csv:53: PAPI has room for 50");
}

/* Each line doubles the one before, so writing them all out would take for ever. */
TEST(lines_that_build_on_each_other_are_bounded)
{
	static char file[8192] = ANY "EVENT,E0,NOT_DERIVED," FAULTS "\n";

	for (int i = 1; i < 100; i++)
		sprintf(strchr(file, '\0'), "EVENT,E%d,DERIVED_ADD,E%d,E%d\n", i, i - 1, i - 1);
	boot_with("vm", NULL, file);
	CHECK_OK(resolve("E3", NULL));
	CHECK_REFUSED(resolve("E20", NULL), PS_INVALID, "user.csv:22: ");
	CHECK_REFUSED(resolve("E99", NULL), PS_INVALID, "user.csv:101: ");
}
