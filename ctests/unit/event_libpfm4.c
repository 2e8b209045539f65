/* SPDX-License-Identifier: BSD-3-Clause */
/* libpfm4's names: their encodings, and which PMU of the kernel each belongs to. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event_support.h"

#define SKYLAKE_UNITS "skx skx_unc_imc0 skx_unc_imc1 skx_unc_imc2 skx_unc_cha0 skx_unc_pcu"

/* libpfm4 is built with the PMUs of one architecture only. */
static void boot_with(const char *root, const char *pmus)
{
	char name[64];

	kernel.libpfm4 = pmus;
	kernel.is_described = false;
	boot(root);
	while (ps_next_word(&pmus, name, sizeof name))
		if (!libpfm4_knows(name))
			skip("this libpfm4 has no %s", name);
}

TEST(names_have_their_encodings_and_qualifiers)
{
	boot_with(describe("xeon"), "skx");
	CHECK_PLAN("l1d.replacement", PS_COVERS_ALL, "cpu:0x151");
	CHECK_TEXT(plan->name, "skx::L1D:REPLACEMENT");
	CHECK_PLAN("skx::UOPS_ISSUED:ANY:c=2:i:k", PS_COVERS_ALL, "cpu:0x280010e");
	CHECK_EQ(plan->counters[0].encoding.never, PS_USER | PS_HYPERVISOR);
	CHECK_PLAN("skx::L1D:0x1", PS_COVERS_ALL, "cpu:0x151");
	CHECK_PLAN("MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32", PS_COVERS_ALL, "cpu:0x1cd,0x20");
	CHECK_PLAN("ref-cycles", PS_COVERS_ALL, "cpu#0:0x9");
	CHECK_PLAN("mem-loads", PS_COVERS_ALL, "cpu:0x1cd,0x3");
	CHECK_CONTAINS(options_text(listed("skx::L1D")), "REPLACEMENT e=0 i=0 c=0 t=0");
}

TEST(a_listed_modifier_has_a_value_that_it_takes)
{
	boot_with(describe("xeon"), "skx");
	CHECK_CONTAINS(options_text(listed("skx::MEM_TRANS_RETIRED")), " ldlat=3 ");
	CHECK_PLAN("skx::MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=3", PS_COVERS_ALL, "cpu:0x1cd,0x3");
	CHECK_CONTAINS(options_text(listed("skx::FRONTEND_RETIRED")), " fe_thres=1 ");
	CHECK_PLAN("skx::FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=1", PS_COVERS_ALL, "cpu:0x1c6,0x400106");
}

TEST(a_leading_zero_is_octal_only_in_libpfm4s_modifiers)
{
	boot_with(describe("xeon"), "skx");
	CHECK_PLAN("UOPS_ISSUED:ANY:c=010:cpu=010", PS_COVERS_ALL, "cpu:0x800010e");
	CHECK_EQ(plan->counters[0].cpu, 10);
	CHECK_PLAN("cpu::event=0xe:umask=1:cmask=010", PS_COVERS_ALL, "cpu:0xa00010e");
}

TEST(a_refusal_lists_the_unit_masks)
{
	boot_with(describe("xeon"), "skx");
	CHECK_NO_PLAN("FP_ARITH", PS_INCOMPLETE, "it takes SCALAR_DOUBLE, SCALAR_SINGLE, 128B_PACKED_DOUBLE");
	CHECK_NO_PLAN("skx::L1D:NOTHING", PS_BAD_QUALIFIER, "it takes REPLACEMENT");
	CHECK_NO_PLAN("skx::OFFCORE_RESPONSE_0:NOTHING", PS_BAD_QUALIFIER, " more");
	CHECK_NO_PLAN("skx::L1D:REPLACEMENT:c=256", PS_BAD_QUALIFIER, "value");
	CHECK_NO_PLAN("skx::NOTHING", PS_NO_EVENT, "skx has no event NOTHING");
	CHECK_NO_PLAN("icx::L1D:REPLACEMENT", PS_NO_EVENT, "no core PMU is named icx");
}

TEST(unit_masks_cannot_overrun_libpfm4)
{
	struct ps_text name;

	boot_with(describe("intel", "model=63"), "hsw_ep");
	ps_text_clear(&name);
	ps_text_add(&name, "OFFCORE_RESPONSE_0");

	const struct ps_entry *entry = listed("hsw_ep::OFFCORE_RESPONSE_0");

	CHECK(entry);
	for (size_t i = 0; i < 46 && !strchr(entry->options[i].suffix, '='); i++)
		ps_text_join(&name, ":", entry->options[i].suffix);
	CHECK_NO_PLAN(name.data, PS_INVALID, "stand for more than");
}

TEST(each_pmu_serves_its_own_core_type)
{
	boot_with(describe("alderlake"), "adl_glc adl_grt");
	CHECK_PLAN("adl_grt::BR_INST_RETIRED:ALL_BRANCHES", PS_COVERS_SHARE, "cpu_atom:0xc4");
	CHECK_PLAN("BR_INST_RETIRED:ALL_BRANCHES", PS_COVERS_ALL, "cpu_core:0xc4 cpu_atom:0xc4");
	CHECK_TEXT(plan->name, "BR_INST_RETIRED:ALL_BRANCHES");
	CHECK_PLAN("L1D:REPLACEMENT", PS_COVERS_SOME, "cpu_core:0x151");
	CHECK_TEXT(plan->name, "L1D:REPLACEMENT");
	CHECK_NO_PLAN("adl_glc::L1D:REPLACEMENT:pmu=cpu_atom", PS_BAD_QUALIFIER, "another core type");
}

TEST(a_core_without_a_table_takes_the_only_pmu_but_a_hybrid_does_not_guess)
{
	boot_with(describe("intel", "model=63"), "hsw_ep");
	CHECK_PLAN("hsw_ep::L1D:REPLACEMENT", PS_COVERS_ALL, "cpu:0x151");
	boot_with(describe("alderlake", "model=250"), "hsw_ep");
	CHECK_NO_PLAN("hsw_ep::L1D:REPLACEMENT", PS_NO_EVENT, "no core PMU");
	CHECK_NO_PLAN("L1D:REPLACEMENT", PS_NO_EVENT, "no event is named L1D");

	kernel.libpfm4 = "hsw_ep glm";
	boot_with_tables(describe("alderlake", "model=250"),
	                 "format 1\ntitle Site\nmatch GenuineIntel 6 250 pmu cpu_core\nlibpfm4 hsw_ep\n");
	CHECK_PLAN("hsw_ep::L1D:REPLACEMENT", PS_COVERS_SHARE, "cpu_core:0x151");
	CHECK_PLAN("glm::BR_INST_RETIRED:ALL_BRANCHES", PS_COVERS_SHARE, "cpu_atom:0xc4");
	boot_with(describe("xeon"), "skx glm");
	CHECK_NO_PLAN("glm::BR_INST_RETIRED:ALL_BRANCHES", PS_NO_EVENT, "no core PMU");
}

TEST(a_described_machine_borrows_no_events_from_this_one)
{
	boot_with(describe("rome"), SKYLAKE_UNITS);
	kernel.is_described = true;
	boot(describe("rome"));
	CHECK_NO_PLAN("L1D:REPLACEMENT", PS_NO_EVENT, "no event is named L1D");
	CHECK(!listed("skx::L1D"));
	user_file = "CPU,skx\nEVENT,MINE,NOT_DERIVED,page-faults\n";
	boot(describe("rome"));
	CHECK_REFUSED(resolve("MINE", NULL), PS_NO_EVENT, "MINE");
	boot(describe("xeon"));
	side = PS_SIDE_UNCORE;
	CHECK_NO_PLAN("skx_unc_imc0::UNC_M_CAS_COUNT:RD", PS_NO_EVENT, "no uncore PMU");
}

TEST(shared_names_work_as_in_stock_and_by_family)
{
	boot_with(describe("xeon"), SKYLAKE_UNITS);
	side = PS_SIDE_UNCORE;
	CHECK_PLAN("skx_unc_imc1::UNC_M_CAS_COUNT:RD:cpu=9", PS_COVERS_ALL, "uncore_imc_1@8:0x304");
	CHECK_TEXT(plan->units, "");
	CHECK_PLAN("UNC_M_CAS_COUNT:WR:cpu=0", PS_COVERS_ALL, "uncore_imc_0@0:0xc04");
	CHECK_TEXT(plan->name, "skx_unc_imc0::UNC_M_CAS_COUNT:WR:cpu=0");
	CHECK_OK(make_plan("skx_unc_imc::UNC_M_CAS_COUNT:RD:package=0"));
	CHECK_EQ(plan->count, 6); /* all that the kernel has, though libpfm4 found three */
	CHECK_NO_PLAN("skx_unc_imc::UNC_M_CAS_COUNT", PS_INCOMPLETE, "RD");
	CHECK_CONTAINS(options_text(listed("skx_unc_imc::UNC_M_CAS_COUNT")), "package=0");
	CHECK(!listed("skx_unc_imc1::UNC_M_CAS_COUNT"));
	CHECK(listed("skx_unc_pcu::UNC_P_CLOCKTICKS"));
}

TEST(the_program_may_terminate_libpfm4_and_keeps_it_after_we_close)
{
	boot_with(describe("xeon"), "skx");
	pfm_terminate();
	CHECK_PLAN("skx::L1D:REPLACEMENT", PS_COVERS_ALL, "cpu:0x151");
	boot(describe("vm"));
	CHECK(pfm_find_event("skx::L1D") >= 0);
}

/* Where libpfm4 gives event 0 with a mask that the machine's kernel does not know, which counts nothing. */
static unsigned long long real_code(const char *name, unsigned long long code)
{
	/* An older libpfm4 gives this one the code of all slots. */
	if (!strcmp(name, "spr::TOPDOWN:BAD_SPEC_SLOTS"))
		return 0x4a4;
	if (strncmp(name, "spr::", 5) != 0 || (code & 0xff) || code == 0x400 || (code & 0x8000))
		return code;
	if (strstr(name, "::TOPDOWN:"))
		return code | 0xa4;
	return code == 0x200 ? 0x3c : code;
}

static bool is_erratum(const char *name)
{
	return ps_has_word("spr::INT_MISC:UNKNOWN_BRANCH_CYCLES spr::MEM_TRANS_RETIRED:STORE_SAMPLE "
	                   "spr::UOPS_RETIRED:MS",
	                   name);
}

/* Returns whether libpfm4 encodes the name, asked as stock PAPI asks it. */
static bool compare(const char *name)
{
	struct perf_event_attr attr = {.size = sizeof attr};
	pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};

	if (is_erratum(name) || pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
	                                                  &argument) != PFM_SUCCESS)
		return false;
	if (make_plan(name))
		FAIL("%s: %s", name, why.text);

	const struct ps_encoding *ours = &plan->counters[plan->count - 1].encoding;

	attr.config = real_code(name, attr.config);
	if (ours->type != attr.type || ours->config[0] != attr.config || ours->config[1] != attr.config1 ||
	    ours->config[2] != attr.config2)
		FAIL("%s is %s, not %u:%#llx", name, counters_text(), attr.type,
		     (unsigned long long)attr.config);
	return true;
}

static size_t compare_event(const char *pmu, int number)
{
	pfm_event_info_t event = {.size = sizeof event};
	char name[PS_MAX_NAME];

	CHECK_EQ(pfm_get_event_info(number, PFM_OS_NONE, &event), PFM_SUCCESS);
	if (!strcmp(event.desc, "tracepoint"))
		return 0;
	snprintf(name, sizeof name, "%s::%s", pmu, event.name);

	size_t count = compare(name);

	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t attribute = {.size = sizeof attribute};

		CHECK_EQ(pfm_get_event_attr_info(number, i, PFM_OS_NONE, &attribute), PFM_SUCCESS);
		snprintf(name, sizeof name, "%s::%s:%s", pmu, event.name, attribute.name);
		count += attribute.type == PFM_ATTR_UMASK && compare(name);
	}
	return count;
}

static size_t compare_pmu(const char *pmu)
{
	size_t count = 0;

	for (unsigned i = 0; i < PFM_PMU_MAX; i++) {
		pfm_pmu_info_t info = {.size = sizeof info};

		if (pfm_get_pmu_info((pfm_pmu_t)i, &info) == PFM_SUCCESS && !strcmp(info.name, pmu))
			for (int number = info.first_event; number >= 0; number = pfm_get_event_next(number))
				count += compare_event(pmu, number);
	}
	return count;
}

TEST(every_event_and_unit_mask_encodes_as_in_stock)
{
	boot_with(describe("xeon"), SKYLAKE_UNITS);
	CHECK(compare_pmu("skx") > 400);
	side = PS_SIDE_UNCORE;
	CHECK(compare_pmu("skx_unc_imc1") > 100);
	CHECK(compare_pmu("skx_unc_cha0") > 400);
	side = PS_SIDE_CORE;
	boot_with(describe("intel"), "spr");
	CHECK(compare_pmu("spr") > 300);
	boot_with(describe("rome"), "amd64_fam17h_zen2");
	CHECK(compare_pmu("amd64_fam17h_zen2") > 100);
}

TEST(the_errata_of_sapphire_rapids_get_intel_s_codes)
{
	boot_with(describe("intel"), "spr");
	CHECK_PLAN("UOPS_RETIRED.MS", PS_COVERS_ALL, "cpu:0x4c2,0x8");
	CHECK_PLAN("spr::uops_retired:ms:c=1:e", PS_COVERS_ALL, "cpu:0x10404c2,0x8");
	CHECK_PLAN("cpu/int_misc.unknown_branch_cycles/", PS_COVERS_ALL, "cpu:0x40ad,0x7");
	CHECK_PLAN("MEM_TRANS_RETIRED:STORE_SAMPLE", PS_COVERS_ALL, "cpu:0x2cd");
}

TEST(an_erratum_spares_another_mask_with_the_same_code)
{
	boot_with(describe("alderlake"), "adl_glc adl_grt");
	CHECK_PLAN("CPU_CLK_UNHALTED.THREAD", PS_COVERS_ALL, "cpu_core:0x3c cpu_atom:0x3c");
	CHECK_PLAN("CPU_CLK_UNHALTED.REF_TSC", PS_COVERS_ALL, "cpu_core:0x300 cpu_atom:0x300");
	CHECK_PLAN("adl_glc::CPU_CLK_UNHALTED:DISTRIBUTED", PS_COVERS_SHARE, "cpu_core:0x2ec");
	CHECK_PLAN("adl_glc::CPU_CLK_UNHALTED:ONE_THREAD_ACTIVE", PS_COVERS_SHARE, "cpu_core:0x23c");
	boot_with(describe("intel", "model=173"), "gnr");
	CHECK_PLAN("TOPDOWN.BAD_SPEC_SLOTS", PS_COVERS_ALL, "cpu:0x4a4");
	CHECK_PLAN("TOPDOWN.SLOTS", PS_COVERS_ALL, "^cpu:0x400");
}

TEST(an_erratum_of_a_unit)
{
	boot_with(describe("xeon", "model=106"), "icx icx_unc_imc0");
	side = PS_SIDE_UNCORE;
	CHECK_OK(make_plan("UNC_M_HCLOCKTICKS"));
	CHECK_EQ(plan->counters->encoding.config[0], 0xff);
	CHECK_OK(make_plan("UNC_M_CLOCKTICKS"));
	CHECK_EQ(plan->counters->encoding.config[0], 0);
}

TEST(every_perf_name_of_libpfm4_encodes_as_in_stock)
{
	boot_with(describe("intel"), "perf");
	if (pfm_find_event("perf::CYCLES") < 0)
		skip("libpfm4 found no perf events in this kernel");
	CHECK(compare_pmu("perf") > 100);
}
