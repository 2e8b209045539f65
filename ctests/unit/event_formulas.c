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
	CHECK_TEXT(plan->counters[0].label, "OTHER");
	CHECK_TEXT(plan->counters[0].source, "site");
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

TEST(a_sites_broken_formula_never_gives_way_to_the_one_it_replaces)
{
	static const char *const events[][2] = {
	        {"instrucions", "instrucions"},
	        {"perf::INSTRUCIONS", "INSTRUCIONS"},
	};
	char table[256];

	for (size_t i = 0; i < PS_COUNT(events); i++) {
		context("%s", events[i][0]);
		snprintf(table, sizeof table, SITE "match any\nevent A %s\nTOT_INS = A\n", events[i][0]);
		boot_with_tables(describe("intel"), table);
		CHECK_NO_PLAN("concept::TOT_INS", PS_NO_EVENT, "site.table:5: TOT_INS: ");
		CHECK_CONTAINS(why.text, events[i][1]);
		CHECK_REFUSED(resolve("PAPI_TOT_INS", NULL), PS_NO_EVENT, "site.table:5");
		CHECK_CONTAINS(review(), "site.table:5: TOT_INS: ");
		CHECK_OK(resolve("PAPI_TOT_CYC", NULL));
	}
}

TEST(a_site_that_redefines_an_inherited_event_wrongly_gets_no_other_formula)
{
	boot_with_tables(describe("intel"), SITE "match any\nextends intel-architectural\n"
	                                         "event INSTRUCTIONS instrucions\n");
	CHECK_NO_PLAN("concept::TOT_INS", PS_NO_EVENT, "site.table:5");
}

TEST(a_sound_site_table_has_nothing_to_review)
{
	boot_with_tables(describe("intel"), SITE "match any\nevent A event=0x11,edge\nTOT_INS = A\n");
	CHECK_PLAN("concept::TOT_INS", PS_COVERS_ALL, "cpu:0x40011");
	CHECK_TEXT(review(), "");
}

TEST(starting_asks_the_kernel_little_and_libpfm4_nothing)
{
	const char *prefixes[256];
	size_t count;
	size_t offered = 0;

	kernel.paranoid = 2;
	boot(describe("xeon"));
	for (enum ps_side each = 0; each < PS_SIDES; each++)
		CHECK_OK(ps_catalog_prefixes(catalog, each, prefixes, PS_COUNT(prefixes), &count, &why));
	for (size_t i = 0; i < ps_preset_count; i++)
		offered += !resolve(ps_presets[i], NULL);
	CHECK(offered > 50);
	CHECK_RANGE(kernel.opens - ps_prober_counters(ps_catalog_prober(catalog),
	                                              ps_machine_core(ps_catalog_machine(catalog), 0)),
	            1, 10);
	CHECK_EQ(kernel.libpfm4_starts, 0);
}

TEST(a_preset_has_its_concepts_plan)
{
	struct ps_plan *concept;

	boot(describe("alderlake"));
	CHECK_OK(resolve("papi_br_ins", NULL));
	CHECK_OK(plan_native(catalog, PS_SIDE_CORE, "concept::BR_INS", &concept, &why));
	CHECK_TEXT(concept->name, plan->name);
	CHECK_TEXT(concept->description, plan->description);
	CHECK_EQ(concept->count, 2);
	CHECK(ps_encoding_equal(&concept->counters[1].encoding, &plan->counters[1].encoding));
	ps_plan_free(concept);
}

TEST(only_papis_presets_are_presets)
{
	boot(describe("xeon"));
	CHECK_REFUSED(resolve("PAPI_STALL_FRONTEND", NULL), PS_NO_EVENT, "PAPI has no preset");
	CHECK_REFUSED(resolve("PAPI_MEM_BYTES", NULL), PS_NO_EVENT, "PAPI has no preset");
	CHECK_REFUSED(resolve("PAPI_TOT_INS:u", NULL), PS_BAD_QUALIFIER, "no qualifiers");
	CHECK_REFUSED(resolve("cuda:::cycles", NULL), PS_UNSUPPORTED, "component cuda");
}
