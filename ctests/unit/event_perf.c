/* SPDX-License-Identifier: BSD-3-Clause */
/* Names as perf and Intel's metric files spell them. */
#include <string.h>

#include "event_support.h"

#define SKYLAKE "skx skx_unc_imc0 skx_unc_imc1 skx_unc_cha0 skx_unc_cha1"

static void boot_with(const char *machine, const char *pmus)
{
	char name[64];

	kernel.libpfm4 = pmus;
	boot(describe(machine));
	while (ps_next_word(&pmus, name, sizeof name))
		if (!libpfm4_knows(name))
			skip("this libpfm4 has no %s", name);
}

/* Both names, and the full name that the first gets, must open the same counters. */
static void check_same(const char *perfs, const char *ours)
{
	struct ps_meaning meanings[3];

	context("%s", perfs);
	CHECK_OK(ps_catalog_resolve(catalog, PS_ANY_SIDE, ours, &meanings[0], &why));
	CHECK_OK(ps_catalog_resolve(catalog, PS_ANY_SIDE, perfs, &meanings[1], &why));
	CHECK_OK(ps_catalog_resolve(catalog, PS_ANY_SIDE, meanings[1].plans[0]->name, &meanings[2], &why));
	for (int i = 1; i < LENGTH(meanings); i++) {
		const struct ps_plan *expected = meanings[0].plans[0], *got = meanings[i].plans[0];

		CHECK_EQ(got->count, expected->count);
		CHECK_EQ(got->coverage, expected->coverage);
		for (const struct ps_counter *a = got->counters, *b = expected->counters;
		     a < got->counters + got->count; a++, b++)
			CHECK(a->pmu == b->pmu && a->unit == b->unit && a->cpu == b->cpu &&
			      a->weight == b->weight && ps_encoding_equal(&a->encoding, &b->encoding));
		ps_meaning_free(&meanings[i]);
	}
	ps_meaning_free(&meanings[0]);
}

static void check_refused(const char *name, int cause, const char *words)
{
	const char *expression;

	context("%s", name);
	CHECK_REFUSED(resolve(name, &expression), cause, words);
}

TEST(terms_between_slashes)
{
	boot(describe("xeon"));
	CHECK_PLAN("cpu/event=0xc7,umask=1/", PS_COVERS_ALL, "cpu:0x1c7");
	CHECK_PLAN("cpu/edge,event=0xc3,umask=0x01,cmask=1/", PS_COVERS_ALL, "cpu:0x10401c3");
	CHECK_PLAN("cpu/ event = 0xb7, umask=1, offcore_rsp=0x10003C0001 /", PS_COVERS_ALL,
	           "cpu:0x1b7,0x10003c0001");
	check_same("cpu/event=0x51,umask=1,period=2000003,name='L1D:c1,a=b',metric-id=x/",
	           "cpu::event=0x51:umask=1");
	check_same("cpu/config=0x1b7,config1=5/", "cpu::event=0xb7:umask=1:offcore_rsp=5");
	check_same("cpu/r1a8/", "r1a8");
	check_same("cpu/r0x1a8,cmask=1/", "r10001a8");
	check_same("cpu/cmask=1,r1a8/", "r10001a8");
	check_same("cpu/inv,ldlat=4,config1=0x10000,config=0x1cd/", "cpu::config=0x8001cd:config1=0x10004");
	check_same("r0x1a8", "r1a8");
	check_same("cpu/event=0x3c,cpu=1/", "r3c:cpu=1");
	CHECK_EQ(kernel.libpfm4_starts, 0);
}

TEST(events_between_slashes)
{
	boot(describe("xeon"));
	check_same("msr/tsc/", "msr::tsc");
	check_same("cpu/mem-loads,ldlat=30/", "cpu::mem-loads:ldlat=30");
	check_same("cpu/ldlat=30,mem-loads/", "cpu::mem-loads:ldlat=30");
	check_same("cpu/event=mem-loads/", "cpu::mem-loads");
	check_same("cpu/cycles/", "cycles");
	check_same("cpu/LLC-loads/", "LLC-loads");
	check_same("software/page-faults/", "faults");
	check_same("cycles/period=1000,name=c/u", "cycles:u");
	check_same("cycles//k", "cycles:k");
	check_same("r1a8/name=raw/", "r1a8");
}

TEST(a_prefix_is_one_core_types_share)
{
	boot(describe("alderlake"));
	CHECK_PLAN("cpu_core/cycles/", PS_COVERS_SHARE, "cpu_core#0:0x400000000");
	CHECK_PLAN("cpu_core::cycles", PS_COVERS_SHARE, "cpu_core#0:0x400000000");
	CHECK_PLAN("cpu_core/topdown-retiring/", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8000");
	check_same("cpu_atom/event=0xc0/u", "cpu_atom::event=0xc0:u");
	check_refused("cpu/event=0xc0/", PS_NO_EVENT, "write cpu_core/.../ or cpu_atom/.../");
}

TEST(a_core_pmus_number_may_go_if_there_is_one)
{
	boot(describe("arm"));
	check_same("armv8_pmuv3/inst_retired,long/", "armv8_pmuv3_0::inst_retired:long=1");
	boot(describe("biglittle"));
	check_refused("armv8_pmuv3/inst_retired/", PS_NO_EVENT, " or ");
}

TEST(a_family_is_summed_by_any_of_its_names)
{
	boot(describe("xeon"));
	check_same("uncore_imc/cas_count_read/", "uncore_imc::cas_count_read");
	check_same("imc/cas_count_read/", "uncore_imc::cas_count_read");
	check_same("uncore_imc_*/cas_count_read/", "uncore_imc::cas_count_read");
	check_refused("uncore_iio_1*/event=1/", PS_NO_EVENT, "no whole family is named uncore_iio_1*");
	check_same("imc_1/event=4,umask=3/", "uncore_imc_1::event=4:umask=3");
	check_same("imc/cas_count_read/:package=1", "uncore_imc::cas_count_read:package=1");
	check_same("cha/event=0x35,umask=0x21,config1=0x4043300000000/",
	           "uncore_cha::event=0x35:umask=0x21:config1=0x4043300000000");
	check_same("power/energy-pkg/", "power::energy-pkg");
	CHECK(ps_has_domain("imc/cas_count_read,package=1/") && ps_has_domain("imc/cas_count_read/:die=1"));
	CHECK(!ps_has_domain("cstate_core/event=2,name=core/"));
	boot(describe("genoa"));
	check_same("l3/event=4,umask=0xff,enallcores=1/", "amd_l3::event=4:umask=0xff:enallcores=1");
}

/* One of each form that Intel's PerfSpect has in its lists. */
TEST(the_forms_of_perfspect)
{
	boot(describe("xeon", "pmu uncore_cbox_{0..1} intel-box format/ tid_en=config:19 "
	                      "filter_tid=config1:0-5 filter_opc=config1:52-60"));
	check_same("cpu/event=0xc0,umask=0x00,name='kernel'/k", "rc0:k");
	check_same("cpu/event=0x9c,umask=0x01,cmask=0x04,inv=0x01,period=2000003,name='A.B:c4:i1'/",
	           "r480019c");
	check_same("cpu-cycles:k", "perf::CYCLES:k");
	check_same("ref-cycles:k", "perf::REF-CYCLES:k");
	check_same("cstate_core/c6-residency/", "cstate_core::c6-residency");
	check_same("upi/event=0x02,umask=0x0f,name='FLITS.ALL'/", "uncore_upi::config=0xf02");
	check_same("iio/event=0x83,umask=0x04,ch_mask=0x02,fc_mask=0x07,name='PART1'/",
	           "uncore_iio::config=0x702000000483");
	check_same("cbox/event=0x35,umask=0x1,filter_opc=0x180,tid_en=1,filter_tid=0x3e,name='TOR.0x180'/",
	           "uncore_cbox::config=0x80135:config1=0x180000000000003e");
	boot(describe("genoa"));
	check_same("df/event=0x29f,umask=0x7fe,name='cs10'/", "amd_df::config=0x20700fe9f");
	check_same("cpu/event=0x1a0,umask=0x1e,name='stalls'/", "r100001ea0");
}

TEST(modifiers)
{
	boot(describe("arm"));
	check_same("cycles:uk", "cycles:u:k");
	check_same("cycles:upp", "cycles:u:precise=2");
	check_same("cycles:p", "cycles:precise=1");
	check_same("cycles:G", "cycles:mg");
	check_same("cycles:H", "cycles:mh");
	check_same("cycles:h:H", "cycles:h:mh");
	check_same("cycles:GH", "cycles:mg:mh");
	check_same("cycles:kDe", "cycles:k:pinned:excl");
	check_same("cycles:P:W", "cycles");
	check_same("cycles:uk:cpu=1", "cycles:u:k:cpu=1");
	check_same("concept::TOT_INS:uk", "concept::TOT_INS:u:k");
	check_same("armv8_pmuv3_0/event=0x11/ukh", "armv8_pmuv3_0::event=0x11:u:k:h");
	check_same("armv8_pmuv3_0/event=0x11/e:u", "armv8_pmuv3_0::event=0x11:u:excl");
}

TEST(the_other_names_of_cache_events)
{
	static const char *const pairs[][2] = {
	        {"LLC-load", "LLC-loads"},
	        {"LLC-misses", "LLC-load-misses"},
	        {"l1d-write-miss", "L1-dcache-store-misses"},
	        {"L1-dcache", "L1-dcache-loads"},
	        {"l1-i-refs", "L1-icache-loads"},
	        {"Data-TLB-miss-store", "dTLB-store-misses"},
	        {"node-speculative-read", "node-prefetches"},
	        {"bpu-miss", "branch-load-misses"},
	};

	boot(describe("xeon"));
	for (int i = 0; i < LENGTH(pairs); i++)
		check_same(pairs[i][0], pairs[i][1]);
	CHECK_PLAN("LLC-store-miss", PS_COVERS_ALL, "cpu#3:0x10102");
	CHECK_PLAN("branch-misses", PS_COVERS_ALL, "cpu#0:0x5");
	check_refused("LLC-", PS_NO_EVENT, "no event");
	check_refused("LLC-load-store", PS_NO_EVENT, "no event");
}

TEST(intels_suffixes_on_libpfm4s_events)
{
	boot_with("xeon", SKYLAKE);
	CHECK_PLAN("ICACHE_16B.IFDATA_STALL:c1:e1", PS_COVERS_ALL, "cpu:0x1040480");
	CHECK_TEXT(plan->name, "skx::ICACHE_16B:IFDATA_STALL:cmask=1:edge=1");
	check_same("UOPS_EXECUTED.CORE:i1:c1", "r18002b1");
	check_same("CYCLE_ACTIVITY.STALLS_TOTAL:c12", "rc0004a3");
	check_same("FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE:u0xfc", "rfcc7");
	check_same("INST_RETIRED.ANY_P:SUP", "rc0:k");
	check_same("BR_INST_RETIRED.FAR_BRANCH:USER", "r40c4:u");
	check_same("L1D.REPLACEMENT:c1:uk", "r1000151:u:k");
	check_same("OFFCORE_RESPONSE_0.ANY_REQUEST.ANY_RESPONSE:ocr_msr_val=0x103b800002",
	           "cpu::config=0x1b7:config1=0x103b800002");
	check_same("L1D.REPLACEMENT/cmask=2,inv/u", "r2800151:u");
	check_same("cpu/L1D.REPLACEMENT,cmask=010,edge/", "ra040151");
	check_same("cpu::L1D.REPLACEMENT", "r151");
}

TEST(intels_suffixes_on_the_kernels_events)
{
	boot(describe("xeon"));
	check_same("cpu::instructions:c1:i1", "r18000c0");
	check_same("r1c2:c2", "r20001c2");
	check_same("uncore_imc::cas_count_read:c1:e1", "uncore_imc::cas_count_read:thresh=1:edge=1");
	check_same("uncore_imc::cas_count_read:one_unit", "uncore_imc_0::cas_count_read");
}

TEST(a_vendors_uncore_event_is_the_sum_of_its_units)
{
	boot_with("xeon", SKYLAKE);
	check_same("UNC_M_CAS_COUNT.RD", "uncore_imc::event=4:umask=3");
	check_same("UNC_M_CAS_COUNT.RD:package=1", "uncore_imc::event=4:umask=3:package=1");
	check_same("UNC_M_CAS_COUNT.RD:cpu=0", "uncore_imc_0::event=4:umask=3:cpu=0");
	check_same("UNC_M_CAS_COUNT.RD:one_unit", "uncore_imc_0::event=4:umask=3");
	check_same("imc/UNC_M_CAS_COUNT.RD/", "uncore_imc::event=4:umask=3");
	check_same("imc_4/UNC_M_CAS_COUNT.RD,thresh=2/", "uncore_imc_4::event=4:umask=3:thresh=2");
	check_same("UNC_C_TOR_INSERTS.IA_MISS:filter1=0x40433:c1",
	           "uncore_cha::event=0x35:umask=0x21:thresh=1:config1=0x4043300000000");
	check_refused("cha/UNC_M_CAS_COUNT.RD/", PS_NO_EVENT, "no event");
}

TEST(a_unit_mask_is_never_taken_for_a_suffix)
{
	boot_with("intel", "spr");
	CHECK_PLAN("cpu_clk_unhalted:c01", PS_COVERS_ALL, "cpu:0x10ec");
	CHECK_PLAN("cpu_clk_unhalted:c01:c1:uk", PS_COVERS_ALL, "cpu:0x10010ec");
	CHECK_PLAN("UOPS_ISSUED:ANY:c=1:e", PS_COVERS_ALL, "cpu:0x10401ae"); /* libpfm4's edge */
	for (const char *const *name =
	             (const char *const[]){"L1D:REPLACEMENT:DP", "L1D:REPLACEMENT:S", "L1D:REPLACEMENT:C1",
	                                   "L1D:REPLACEMENT:c01", "L1D.REPLACEMENT.USER", NULL};
	     *name; name++)
		check_refused(*name, PS_BAD_QUALIFIER, "has no unit mask");
}

TEST(what_cannot_be_honoured_says_what_to_write)
{
	boot_with("xeon", SKYLAKE);
	check_refused("duration_time", PS_NO_EVENT, "PAPI_get_real_nsec");
	check_refused("user_time:u", PS_NO_EVENT, "write task-clock");
	check_refused("L2-load-misses", PS_NO_EVENT, "write LLC-");
	check_refused("PERF_METRICS.RETIRING", PS_NO_EVENT, "topdown-retiring");
	check_refused("TSC", PS_NO_EVENT, "write msr/tsc/");
	check_refused("FREERUN_DRAM_ENERGY_STATUS", PS_NO_EVENT, "concept::ENERGY_DRAM");
	check_refused("mem:0x1000/8:w", PS_NO_EVENT, "breakpoints");
	check_refused("{cycles,instructions}", PS_INVALID, "each of its members");
	check_refused("cpu/event=1,percore=1/", PS_BAD_QUALIFIER, "--per core");
	check_refused("cpu/event=1,call-graph=fp/", PS_BAD_QUALIFIER, "leave it out");
	check_refused("cycles/no-inherit/", PS_BAD_QUALIFIER, "PAPI_INHERIT");
	check_refused("cpu/event=1/I", PS_BAD_QUALIFIER, "idle");
	check_refused("cycles:uS", PS_BAD_QUALIFIER, "leave it out");
	check_refused("cycles:pppp", PS_BAD_QUALIFIER, "three times");
	check_refused("cycles:e", PS_BAD_QUALIFIER, "write :excl");
	check_refused("cycles:c1", PS_BAD_QUALIFIER, "PMU/event=CODE,cmask=N/");
	check_refused("concept::TOT_INS:c1", PS_BAD_QUALIFIER, "a concept is a formula");
	check_refused("cpu::ref-cycles:c1", PS_BAD_QUALIFIER, "a fixed counter");
	check_refused("L1D.REPLACEMENT:retire_latency", PS_BAD_QUALIFIER, "leave it out");
	check_refused("L1D.REPLACEMENT:one_unit", PS_BAD_QUALIFIER, "uncore");
	check_refused("L1D.REPLACEMENT:c1:c2", PS_BAD_QUALIFIER, "two values");
	check_refused("L1D.REPLACEMENT:c256", PS_BAD_QUALIFIER, "the most is 0xff");
	check_refused("L1D.REPLACEMENT:eq1", PS_BAD_QUALIFIER, "no term named eq");
	check_refused("cpu/event=1,umsk=1/", PS_BAD_QUALIFIER, "it has cmask");
	check_refused("cpu/event=1/package=0", PS_BAD_QUALIFIER, "follows a colon");
	check_refused("imc/cas_count_read/u", PS_BAD_QUALIFIER, "every privilege level");
	check_refused("nest/event=1/", PS_NO_EVENT, "no PMU is named nest");
	check_refused("cpu//", PS_INVALID, "needs an event");
	check_refused("cpu/event=1,,umask=1/", PS_INVALID, "empty");
	check_refused("cpu/event=1/,cpu/event=2/", PS_INVALID, "two slashes");
	check_refused("cpu/../", PS_NO_EVENT, "no event");
}

TEST(a_csv_line_may_have_commas_between_slashes)
{
	const char *expression;

	preset_file = "CPU,perf\nPRESET,PAPI_L3_ICM,DERIVED_SUB,cpu/event=0x51 , umask=1,name='a,b'/u,"
	              "\"cpu/event=2,umask=3/\",NOTE,and/or\n";
	user_file =
	        "CPU;perf\nEVENT;A/S;NOT_DERIVED;cpu/event=1,edge/\nEVENT,B,DERIVED_ADD,A/S,msr/tsc/ # c/d\n";
	boot(describe("xeon"));
	CHECK_OK(resolve("PAPI_L3_ICM", &expression));
	CHECK_TEXT(counters_text(), "cpu:0x151 -1*cpu:0x302");
	CHECK_OK(resolve("B", &expression));
	CHECK_TEXT(expression, "cpu/event=1,edge/ + msr/tsc/");
}
