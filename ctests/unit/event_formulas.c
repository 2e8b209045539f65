/* SPDX-License-Identifier: BSD-3-Clause */
/* concept:: names: which formula serves, and the arithmetic of its weights. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event_support.h"

#define SITE "format 1\ntitle Site\n"
#define UNKNOWN_CORE describe("intel", "model=250")

static int hide_extra_registers(const struct perf_event_attr *attr, int group)
{
	(void)group;
	return attr->config1 ? ENXIO : 0;
}

static void adopt(const char *concept, enum ps_source source, const char *first, const char *second)
{
	char name[64];
	struct ps_operand operands[] = {{.weight = 1, .terms = name}, {.weight = -2, .terms = second}};
	struct ps_formula formula = {.source = source,
	                             .table = "csv",
	                             .operands = operands,
	                             .count = second ? 2 : 1,
	                             .divisor = 1};

	snprintf(name, sizeof name, "%s", first);
	CHECK_OK(ps_catalog_adopt(catalog, ps_concept_named(concept), &formula, &why));
	name[0] = '\0'; /* it has its own copy */
}

TEST(the_first_formula_whose_events_exist_serves)
{
	kernel.judge = hide_extra_registers;
	boot_with_tables(describe("intel"), SITE "match any\n"
	                                         "event PLAIN event=0x24\n"
	                                         "event UNNAMED no_such_event\n"
	                                         "event OFFCORE event=0xb7,offcore_rsp=1\n"
	                                         "event OTHER event=0x25\n"
	                                         "L2_TCM = PLAIN + UNNAMED ; approximate: first\n"
	                                         "L2_TCM = (PLAIN + OFFCORE) / 7\n"
	                                         "L2_TCM = 3 * OTHER - PLAIN ; approximate: third\n");
	CHECK_PLAN("concept::L2_TCM", PS_COVERS_ALL, "3*cpu:0x25 -1*cpu:0x24");
	CHECK(ps_plan_is_derived(plan));
	CHECK_TEXT(plan->approximation, "third");
	CHECK_CONTAINS(plan->description, "Approximate: third.");
	CHECK_TEXT(plan->terms[0].label, "OTHER");
	CHECK_TEXT(plan->terms[0].source, "site");
}

TEST(core_types_share_one_divisor)
{
	boot_with_tables(describe("alderlake"), SITE "match GenuineIntel 6 151\n"
	                                             "event A slots\n"
	                                             "event B event=0x11\n"
	                                             "L2_TCM = (A + 2 * B) / 6\n"
	                                             "L2_TCM = B / 4\n");
	CHECK_PLAN("concept::L2_TCM", PS_COVERS_ALL,
	           "^2*cpu_core:0x400 4*cpu_core:0x11 3*cpu_atom:0x11 / 12");
	CHECK_PLAN("concept::L2_TCM:pmu=cpu_atom", PS_COVERS_SHARE, "cpu_atom:0x11 / 4");
	CHECK(ps_plan_is_derived(plan));
}

TEST(unavailable_ends_the_search_for_its_core_type)
{
	boot_with_tables(describe("alderlake"), SITE "match GenuineIntel 6 151 pmu cpu_atom\n"
	                                             "BR_INS unavailable: an erratum\n");
	CHECK_OK(make_plan("concept::BR_INS"));
	CHECK_EQ(plan->coverage, PS_COVERS_SOME);
	CHECK_CONTAINS(plan->description, "Counted only on cpu_core.");
	CHECK_NO_PLAN("concept::BR_INS:pmu=cpu_atom", PS_NO_EVENT, "an erratum");
	CHECK(listed("concept::BR_INS:pmu=cpu_core"));
	CHECK(!listed("concept::BR_INS"));
}

TEST(an_unknown_core_has_the_architectures_events)
{
	boot(UNKNOWN_CORE);
	CHECK_OK(make_plan("concept::TOT_INS"));
	CHECK(!ps_plan_is_derived(plan));
	CHECK_NO_PLAN("concept::DP_OPS", PS_NO_EVENT, "no formula for this core");
	CHECK_NO_PLAN("concept::NOTHING", PS_NO_EVENT, "there is no concept NOTHING");
	CHECK_NO_PLAN("concept::MEM_BYTES", PS_NO_EVENT, "no unit of this machine counts it");
}

TEST(the_generic_stalls_of_zen_are_no_concepts)
{
	static const char table[] =
	        SITE "match any\nevent STALLS perf::STALLED-CYCLES-BACKEND\nL2_TCM = STALLS\n";

	boot_with_tables(describe("intel"), table);
	CHECK_PLAN("concept::L2_TCM", PS_COVERS_ALL, "cpu#0:0x8");
	boot_with_tables(describe("amd", "family=27"), table);
	CHECK_NO_PLAN("concept::L2_TCM", PS_NO_EVENT, "not reliable on Zen");
	CHECK_PLAN("perf::STALLED-CYCLES-BACKEND", PS_COVERS_ALL, "cpu#0:0x8");
}

TEST(adopted_formulas_rank_by_their_source)
{
	boot_with_tables(describe("intel"), SITE "match any\nevent A event=0x11\nBR_MSP = A\n");
	adopt("BR_MSP", PS_SOURCE_CSV_FILE, "r22", NULL);
	CHECK_PLAN("concept::BR_MSP", PS_COVERS_ALL, "cpu:0x11");
	adopt("DP_OPS", PS_SOURCE_PAPI, "r33", NULL);
	CHECK_OK(make_plan("concept::DP_OPS"));
	CHECK(strcmp(plan->terms[0].source, "csv") != 0);
	adopt("DP_OPS", PS_SOURCE_CSV_FILE, "r44", "r55:k");
	CHECK_PLAN("concept::DP_OPS", PS_COVERS_ALL, "cpu:0x44 -2*cpu:0x55");
	CHECK_EQ(plan->terms[1].encoding.always, PS_KERNEL);

	boot(UNKNOWN_CORE);
	adopt("TOT_INS", PS_SOURCE_PAPI, "r66", NULL);
	adopt("TOT_INS", PS_SOURCE_CSV_FILE, "r77", "NO_SUCH_EVENT");
	CHECK_PLAN("concept::TOT_INS", PS_COVERS_ALL, "cpu:0x66");
}

TEST(an_adopted_formula_needs_no_hardware)
{
	boot(describe("vm"));
	adopt("L1_DCM", PS_SOURCE_CSV_FILE, "perf::PAGE-FAULTS", "perf::MAJOR-FAULTS");
	CHECK_PLAN("concept::L1_DCM", PS_COVERS_ALL, "software:0x2 -2*software:0x6");
	adopt("L2_DCM", PS_SOURCE_CSV_FILE, "concept::L2_DCM", NULL);
	CHECK_NO_PLAN("concept::L2_DCM", PS_NO_PMU, "no hardware PMU");
}

TEST(an_adopted_formula_is_never_silently_partial)
{
	boot(describe("alderlake"));
	adopt("L3_ICM", PS_SOURCE_CSV_FILE, "r11", "r22");
	CHECK_PLAN("concept::L3_ICM", PS_COVERS_ALL,
	           "cpu_atom:0x11 -2*cpu_atom:0x22 cpu_core:0x11 -2*cpu_core:0x22");
	CHECK_PLAN("concept::L3_ICM:cpu=0", PS_COVERS_SHARE, "cpu_core:0x11 -2*cpu_core:0x22");
	adopt("CA_ITV", PS_SOURCE_CSV_FILE, "cpu_core::event=0x11", NULL);
	CHECK_PLAN("concept::CA_ITV", PS_COVERS_SOME, "cpu_core:0x11");
	adopt("TLB_SD", PS_SOURCE_CSV_FILE, "r11", "cpu_core::event=0x22");
	CHECK_NO_PLAN("concept::TLB_SD", PS_NO_EVENT, "");
}

TEST(starting_asks_the_kernel_little_and_libpfm4_nothing)
{
	const char *const *prefixes;
	size_t count;
	size_t offered = 0;
	char name[64];

	kernel.paranoid = 2;
	boot(describe("xeon"));
	for (enum ps_side each = 0; each < PS_SIDES; each++)
		CHECK_OK(ps_catalog_prefixes(catalog, each, &prefixes, &count, &why));
	for (size_t i = 0; i < ps_concept_count; i++) {
		snprintf(name, sizeof name, "concept::%s", ps_concepts[i].name);
		offered += ps_concepts[i].is_preset && !make_plan(name);
	}
	CHECK(offered > 50);
	CHECK_RANGE(kernel.opens, 2, 10);
	CHECK_EQ(kernel.libpfm4_starts, 0);
}

TEST(a_concept_has_the_same_plan_without_its_name)
{
	struct ps_plan *direct;

	boot(describe("alderlake"));
	CHECK_OK(make_plan("concept::BR_INS"));
	CHECK_OK(ps_catalog_plan_concept(catalog, ps_concept_named("BR_INS"), &direct, &why));
	CHECK_TEXT(direct->name, plan->name);
	CHECK_TEXT(direct->description, plan->description);
	CHECK_EQ(direct->count, 2);
	CHECK(ps_encoding_equal(&direct->terms[1].encoding, &plan->terms[1].encoding));
	ps_plan_free(direct);
}
