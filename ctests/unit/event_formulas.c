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
	assert_ok(ps_catalog_adopt(catalog, ps_concept_named(concept), &formula, &why));
	name[0] = '\0'; /* it has its own copy */
}

static void the_first_formula_whose_events_exist_serves(void **state)
{
	(void)state;
	kernel.judge = hide_extra_registers;
	boot_with_tables(describe("intel"), SITE "match any\n"
	                                         "event PLAIN event=0x24\n"
	                                         "event UNNAMED no_such_event\n"
	                                         "event OFFCORE event=0xb7,offcore_rsp=1\n"
	                                         "event OTHER event=0x25\n"
	                                         "L2_TCM = PLAIN + UNNAMED ; approximate: first\n"
	                                         "L2_TCM = (PLAIN + OFFCORE) / 7\n"
	                                         "L2_TCM = 3 * OTHER - PLAIN ; approximate: third\n");
	assert_plan("concept::L2_TCM", PS_COVERS_ALL, "3*cpu:0x25 -1*cpu:0x24");
	assert_true(ps_plan_is_derived(plan));
	assert_string_equal(plan->approximation, "third");
	assert_says(plan->description, "Approximate: third.");
	assert_string_equal(plan->terms[0].label, "OTHER");
	assert_string_equal(plan->terms[0].source, "site");
}

static void core_types_share_one_divisor(void **state)
{
	(void)state;
	boot_with_tables(describe("alderlake"), SITE "match GenuineIntel 6 151\n"
	                                             "event A slots\n"
	                                             "event B event=0x11\n"
	                                             "L2_TCM = (A + 2 * B) / 6\n"
	                                             "L2_TCM = B / 4\n");
	assert_plan("concept::L2_TCM", PS_COVERS_ALL,
	            "^2*cpu_core:0x400 4*cpu_core:0x11 3*cpu_atom:0x11 / 12");
	assert_plan("concept::L2_TCM:pmu=cpu_atom", PS_COVERS_SHARE, "cpu_atom:0x11 / 4");
	assert_true(ps_plan_is_derived(plan));
}

static void unavailable_ends_the_search_for_its_core_type(void **state)
{
	(void)state;
	boot_with_tables(describe("alderlake"), SITE "match GenuineIntel 6 151 pmu cpu_atom\n"
	                                             "BR_INS unavailable: an erratum\n");
	assert_ok(make_plan("concept::BR_INS"));
	assert_int_equal(plan->coverage, PS_COVERS_SOME);
	assert_says(plan->description, "Counted only on cpu_core.");
	assert_no_plan("concept::BR_INS:pmu=cpu_atom", PS_NO_EVENT, "an erratum");
	assert_non_null(listed("concept::BR_INS:pmu=cpu_core"));
	assert_null(listed("concept::BR_INS"));
}

static void an_unknown_core_has_the_architectures_events(void **state)
{
	(void)state;
	boot(UNKNOWN_CORE);
	assert_ok(make_plan("concept::TOT_INS"));
	assert_false(ps_plan_is_derived(plan));
	assert_no_plan("concept::DP_OPS", PS_NO_EVENT, "no formula for this core");
	assert_no_plan("concept::NOTHING", PS_NO_EVENT, "there is no concept NOTHING");
	assert_no_plan("concept::MEM_BYTES", PS_NO_EVENT, "no unit of this machine counts it");
}

static void the_generic_stalls_of_zen_are_no_concepts(void **state)
{
	(void)state;
	static const char table[] =
	        SITE "match any\nevent STALLS perf::STALLED-CYCLES-BACKEND\nL2_TCM = STALLS\n";

	boot_with_tables(describe("intel"), table);
	assert_plan("concept::L2_TCM", PS_COVERS_ALL, "cpu#0:0x8");
	boot_with_tables(describe("amd", "family=27"), table);
	assert_no_plan("concept::L2_TCM", PS_NO_EVENT, "not reliable on Zen");
	assert_plan("perf::STALLED-CYCLES-BACKEND", PS_COVERS_ALL, "cpu#0:0x8");
}

static void adopted_formulas_rank_by_their_source(void **state)
{
	(void)state;
	boot_with_tables(describe("intel"), SITE "match any\nevent A event=0x11\nBR_MSP = A\n");
	adopt("BR_MSP", PS_SOURCE_CSV_FILE, "r22", NULL);
	assert_plan("concept::BR_MSP", PS_COVERS_ALL, "cpu:0x11");
	adopt("DP_OPS", PS_SOURCE_PAPI, "r33", NULL);
	assert_ok(make_plan("concept::DP_OPS"));
	assert_string_not_equal(plan->terms[0].source, "csv");
	adopt("DP_OPS", PS_SOURCE_CSV_FILE, "r44", "r55:k");
	assert_plan("concept::DP_OPS", PS_COVERS_ALL, "cpu:0x44 -2*cpu:0x55");
	assert_int_equal(plan->terms[1].encoding.always, PS_KERNEL);

	boot(UNKNOWN_CORE);
	adopt("TOT_INS", PS_SOURCE_PAPI, "r66", NULL);
	adopt("TOT_INS", PS_SOURCE_CSV_FILE, "r77", "NO_SUCH_EVENT");
	assert_plan("concept::TOT_INS", PS_COVERS_ALL, "cpu:0x66");
}

static void an_adopted_formula_needs_no_hardware(void **state)
{
	(void)state;
	boot(describe("vm"));
	adopt("L1_DCM", PS_SOURCE_CSV_FILE, "perf::PAGE-FAULTS", "perf::MAJOR-FAULTS");
	assert_plan("concept::L1_DCM", PS_COVERS_ALL, "software:0x2 -2*software:0x6");
	adopt("L2_DCM", PS_SOURCE_CSV_FILE, "concept::L2_DCM", NULL);
	assert_no_plan("concept::L2_DCM", PS_NO_PMU, "no hardware PMU");
}

static void an_adopted_formula_is_never_silently_partial(void **state)
{
	(void)state;
	boot(describe("alderlake"));
	adopt("L3_ICM", PS_SOURCE_CSV_FILE, "r11", "r22");
	assert_plan("concept::L3_ICM", PS_COVERS_ALL,
	            "cpu_atom:0x11 -2*cpu_atom:0x22 cpu_core:0x11 -2*cpu_core:0x22");
	assert_plan("concept::L3_ICM:cpu=0", PS_COVERS_SHARE, "cpu_core:0x11 -2*cpu_core:0x22");
	adopt("CA_ITV", PS_SOURCE_CSV_FILE, "cpu_core::event=0x11", NULL);
	assert_plan("concept::CA_ITV", PS_COVERS_SOME, "cpu_core:0x11");
	adopt("TLB_SD", PS_SOURCE_CSV_FILE, "r11", "cpu_core::event=0x22");
	assert_no_plan("concept::TLB_SD", PS_NO_EVENT, "");
}

static void starting_asks_the_kernel_little_and_libpfm4_nothing(void **state)
{
	(void)state;
	const char *const *prefixes;
	size_t count;
	size_t offered = 0;
	char name[64];

	kernel.paranoid = 2;
	boot(describe("xeon"));
	for (enum ps_side each = 0; each < PS_SIDES; each++)
		assert_ok(ps_catalog_prefixes(catalog, each, &prefixes, &count, &why));
	for (size_t i = 0; i < ps_concept_count; i++) {
		snprintf(name, sizeof name, "concept::%s", ps_concepts[i].name);
		offered += ps_concepts[i].is_preset && !make_plan(name);
	}
	assert_true(offered > 50);
	assert_in_range(kernel.opens, 2, 10);
	assert_int_equal(kernel.libpfm4_starts, 0);
}

static void a_concept_has_the_same_plan_without_its_name(void **state)
{
	struct ps_plan *direct;

	(void)state;
	boot(describe("alderlake"));
	assert_ok(make_plan("concept::BR_INS"));
	assert_ok(ps_catalog_plan_concept(catalog, ps_concept_named("BR_INS"), &direct, &why));
	assert_string_equal(direct->name, plan->name);
	assert_string_equal(direct->description, plan->description);
	assert_int_equal(direct->count, 2);
	assert_true(ps_encoding_equal(&direct->terms[1].encoding, &plan->terms[1].encoding));
	ps_plan_free(direct);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        EVENT_TEST(the_first_formula_whose_events_exist_serves),
	        EVENT_TEST(core_types_share_one_divisor),
	        EVENT_TEST(unavailable_ends_the_search_for_its_core_type),
	        EVENT_TEST(an_unknown_core_has_the_architectures_events),
	        EVENT_TEST(the_generic_stalls_of_zen_are_no_concepts),
	        EVENT_TEST(adopted_formulas_rank_by_their_source),
	        EVENT_TEST(an_adopted_formula_needs_no_hardware),
	        EVENT_TEST(an_adopted_formula_is_never_silently_partial),
	        EVENT_TEST(starting_asks_the_kernel_little_and_libpfm4_nothing),
	        EVENT_TEST(a_concept_has_the_same_plan_without_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
