/* SPDX-License-Identifier: BSD-3-Clause */
/* Generic events and the kernel's names on one and several core types, under kernels that refuse things. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "event_support.h"

#define ALDER_LAKE describe("alderlake", "file sys/bus/event_source/devices/cpu_atom/type 99")

/* Level 1 data load misses exist only on cpu_core, and instruction loads only on cpu_atom. */
static int alder_lake(const struct perf_event_attr *attr, int group)
{
	(void)group;
	if (attr->type == PERF_TYPE_HW_CACHE)
		return attr->config == 0x400010000 || attr->config == 0x6300000001 ? 0 : ENOENT;
	return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config > PERF_COUNT_HW_BRANCH_MISSES
	               ? ENOENT
	               : 0;
}

static int no_hardware(const struct perf_event_attr *attr, int group)
{
	(void)group;
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static int metrics_need_a_leader(const struct perf_event_attr *attr, int group)
{
	return attr->type == PERF_TYPE_RAW && (attr->config & 0xf8ff) == 0x8000 && group < 0 ? EINVAL : 0;
}

TEST(generic_events_keep_the_kernels_encodings)
{
	boot(describe("intel"));
	CHECK_PLAN("perf::PERF_COUNT_HW_INSTRUCTIONS", PS_COVERS_ALL, "cpu#0:0x1");
	CHECK_PLAN("idle-cycles-backend", PS_COVERS_ALL, "cpu#0:0x8");
	CHECK_PLAN("perf::PERF_COUNT_HW_CACHE_LL", PS_COVERS_ALL, "cpu#3:0x10002");
	CHECK_PLAN("PERF_COUNT_HW_CACHE_DTLB:ACCESS:WRITE", PS_COVERS_ALL, "cpu#3:0x103");
	CHECK_PLAN("perf::NODE-PREFETCH-MISSES", PS_COVERS_ALL, "cpu#3:0x10206");
	CHECK_PLAN("perf::MAJOR-FAULTS", PS_COVERS_ALL, "software:0x6");
	CHECK_PLAN("perf_raw::r1c2", PS_COVERS_ALL, "cpu:0x1c2");
	CHECK_NO_PLAN("PERF_COUNT_HW_CACHE_LL:READ:WRITE", PS_BAD_QUALIFIER,
	              "one of READ, WRITE and PREFETCH");
	CHECK_NO_PLAN("perf_raw::r10000000000000000", PS_NO_EVENT, "16 hexadecimal digits");
	CHECK_NO_PLAN("perf::NOTHING", PS_NO_EVENT, "perf has no event NOTHING");
	CHECK_EQ(kernel.libpfm4_starts, 0);
}

TEST(a_hybrid_opens_a_generic_event_on_each_pmu_that_has_it)
{
	kernel.judge = alder_lake;
	boot(ALDER_LAKE);
	CHECK_PLAN("perf::INSTRUCTIONS", PS_COVERS_ALL, "cpu_core#0:0x400000001 cpu_atom#0:0x6300000001");
	CHECK(!ps_plan_is_derived(plan));
	CHECK_PLAN("perf::INSTRUCTIONS:pmu=cpu_atom", PS_COVERS_SHARE, "cpu_atom#0:0x6300000001");
	CHECK_PLAN("perf::INSTRUCTIONS:cpu=9", PS_COVERS_SHARE, "cpu_atom#0:0x6300000001");
	CHECK_PLAN("L1-DCACHE-LOAD-MISSES", PS_COVERS_SOME, "cpu_core#3:0x400010000");
	CHECK_PLAN("L1-ICACHE-LOADS", PS_COVERS_SOME, "cpu_atom#3:0x6300000001");

	struct ps_cpuset cpus;

	ps_plan_cpus(plan, &cpus);
	CHECK_TEXT(cpus_text(&cpus), "8-15");
	CHECK_NO_PLAN("L1-ICACHE-LOADS:pmu=cpu_core", PS_NO_EVENT, "cpu_core does not count L1-ICACHE-LOADS");
	CHECK_NO_PLAN("LLC-LOADS", PS_NO_EVENT, "does not count");
}

TEST(a_partial_event_is_listed_with_its_pmu)
{
	kernel.judge = alder_lake;
	boot(ALDER_LAKE);
	CHECK(listed("perf::INSTRUCTIONS"));
	CHECK(listed("perf::L1-DCACHE-LOAD-MISSES:pmu=cpu_core"));
	CHECK_CONTAINS(options_text(listed("perf::L1-ICACHE-LOADS:pmu=cpu_atom")), "cpu=8");
	CHECK(!listed("perf::L1-DCACHE-LOAD-MISSES"));
	CHECK(!listed("perf::L1-DCACHE-LOAD-MISSES:pmu=cpu_atom"));
	CHECK(!listed("perf::BUS-CYCLES"));
	CHECK(!listed("perf::DUMMY"));
}

TEST(without_the_extended_type_each_pmu_gets_its_own_code)
{
	kernel.is_linux_4_18 = true;
	boot(ALDER_LAKE);
	CHECK_PLAN("perf::INSTRUCTIONS", PS_COVERS_ALL, "cpu_core:0xc0 cpu_atom:0xc0");
	CHECK_NO_PLAN("L1-DCACHE-LOADS", PS_NO_EVENT, "does not count"); /* it would open twice on one PMU */
}

TEST(arm_clusters_get_the_architectural_numbers)
{
	const char *root = describe("biglittle");

	put_pmu_file(root, "armv8_pmuv3_0/events/sw_incr", "event=0x00");
	put_pmu_file(root, "armv8_pmuv3_1/events/br_retired", NULL);
	put_pmu_file(root, "armv8_pmuv3_1/events/stall_backend", NULL);
	boot(root);
	CHECK_PLAN("cycles", PS_COVERS_ALL, "armv8_pmuv3_0:0x11 armv8_pmuv3_1:0x11");
	CHECK_PLAN("branches", PS_COVERS_ALL, "armv8_pmuv3_0:0x21 armv8_pmuv3_1:0xc");
	CHECK_PLAN("LLC-LOAD-MISSES", PS_COVERS_ALL, "armv8_pmuv3_0:0x37 armv8_pmuv3_1:0x37");
	CHECK_PLAN("stalled-cycles-backend", PS_COVERS_SOME, "armv8_pmuv3_0:0x24");
	CHECK_NO_PLAN("L1-DCACHE-STORES", PS_NO_EVENT, "does not count");
	CHECK_PLAN("INST_RETIRED", PS_COVERS_ALL, "armv8_pmuv3_0:0x8 armv8_pmuv3_1:0x8");
	CHECK_PLAN("stall_backend", PS_COVERS_SOME, "armv8_pmuv3_0:0x24");
	CHECK_TEXT(plan->name, "stall_backend");
	CHECK(listed("armv8_pmuv3_0::inst_retired"));
	CHECK(!listed("armv8_pmuv3_0::sw_incr"));
}

TEST(the_kernels_names_and_raw_terms_count_one_pmu)
{
	boot(ALDER_LAKE);
	CHECK_PLAN("cpu_atom::instructions", PS_COVERS_SHARE, "cpu_atom:0xc0");
	CHECK_PLAN("cpu_core::event=0x51:umask=1:edge:cmask=2", PS_COVERS_SHARE, "cpu_core:0x2040151");
	CHECK_PLAN("cpu_core::mem-loads:ldlat=64", PS_COVERS_SHARE, "cpu_core:0x1cd,0x40");
	CHECK_PLAN("msr::aperf", PS_COVERS_ALL, "msr:0x1");
	CHECK_OK(make_plan("msr::cpu_thermal_margin"));
	CHECK(plan->is_level);
	CHECK_NO_PLAN("cpu_core::u=1", PS_INCOMPLETE, "needs an event");
	CHECK_NO_PLAN("cpu_core::event=0x100", PS_BAD_QUALIFIER, "event");
	CHECK_NO_PLAN("cpu_core::instructions:cpu=9", PS_BAD_QUALIFIER, "another core type");
	CHECK_NO_PLAN("cpu::instructions", PS_NO_EVENT, "no core PMU is named cpu");
	CHECK_NO_PLAN("power::energy-pkg", PS_NO_EVENT, "perf_event_uncore");
}

TEST(top_down_metrics_get_their_leader_by_any_name)
{
	kernel.judge = metrics_need_a_leader;
	boot(ALDER_LAKE);
	CHECK_PLAN("cpu_core::topdown-be-bound", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8300");
	CHECK(ps_plan_is_derived(plan));
	CHECK_PLAN("cpu_core::event=0:umask=0x87", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8700");
	CHECK_PLAN("r8100:pmu=cpu_core", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8100");
	CHECK_PLAN("perf::topdown-retiring", PS_COVERS_ALL,
	           "^0*cpu_core:0x400 cpu_core:0x8000 cpu_atom:0xc2");
	CHECK_PLAN("perf::slots", PS_COVERS_SOME, "^cpu_core:0x400");
}

TEST(top_down_codes_are_refused_where_they_would_count_nothing)
{
	boot(describe("intel", "core=intel-core"));
	CHECK_NO_PLAN("r8000", PS_NO_EVENT, "top-down");
	CHECK_NO_PLAN("cpu::event=0:umask=4", PS_NO_EVENT, "top-down");
}

TEST(a_tracepoint_is_found_by_its_own_file)
{
	boot(describe("alderlake", "file sys/kernel/tracing/events/sched/sched_switch/id 316"));
	CHECK_PLAN("perf::sched:sched_switch", PS_COVERS_ALL, "tracepoint:0x13c");
	CHECK_EQ(plan->counters[0].encoding.always, PS_KERNEL);
	CHECK_EQ(kernel.libpfm4_starts, 0);
	CHECK_PLAN("SCHED.SCHED_SWITCH:k", PS_COVERS_ALL, "tracepoint:0x13c");
	CHECK_NO_PLAN("perf::sched:nothing", PS_NO_EVENT, "no tracepoint is named sched:nothing");
	CHECK_NO_PLAN("L1D:REPLACEMENT", PS_NO_EVENT, "no event is named L1D");
	CHECK(!listed("perf::sched"));
}

TEST(a_machine_without_a_pmu_says_so)
{
	boot(describe("vm"));
	CHECK_REFUSED(ps_catalog_access(catalog, PS_SIDE_CORE, &why), PS_NO_PMU, "no hardware PMU");
	CHECK_REFUSED(ps_catalog_access(catalog, PS_SIDE_UNCORE, &why), PS_NO_PMU, "no uncore PMU");
	CHECK_NO_PLAN("concept::TOT_CYC", PS_NO_PMU, "no hardware PMU");
	CHECK_NO_PLAN("perf::CYCLES", PS_NO_PMU, "no hardware PMU");
	CHECK_NO_PLAN("skx::L1D:REPLACEMENT", PS_NO_EVENT, "no hardware PMU");
	CHECK(listed("perf::PAGE-FAULTS"));
	CHECK_EQ(kernel.libpfm4_starts, 0);

	kernel.judge = no_hardware;
	boot(describe("intel"));
	CHECK_NO_PLAN("concept::TOT_CYC", PS_NO_PMU, "no hardware PMU");
	CHECK(!listed("cpu::instructions"));
}

TEST(each_paranoid_level_is_named_with_the_level_that_would_do)
{
	kernel.paranoid = 4;
	boot(describe("xeon"));
	CHECK_NO_PLAN("concept::TOT_INS", PS_NO_PERMISSION,
	              "kernel.perf_event_paranoid is 4; lower it to 2, or grant CAP_PERFMON");
	CHECK(strlen(why.text) < 128);
	CHECK(!listed("perf::PAGE-FAULTS"));

	kernel.paranoid = 2;
	boot(describe("xeon"));
	CHECK_OK(make_plan("concept::TOT_INS"));
	CHECK_NO_PLAN("perf::CS", PS_NO_PERMISSION, "is 2; lower it to 1");
	CHECK_NO_PLAN("msr::tsc", PS_NO_PERMISSION, "is 2; lower it to 1");
	CHECK_NO_PLAN("concept::MEM_BYTES", PS_NO_PERMISSION, "is 2; lower it to 0, or grant CAP_PERFMON");
	CHECK_REFUSED(ps_catalog_access(catalog, PS_SIDE_UNCORE, &why), PS_NO_PERMISSION, "lower it to 0");
	CHECK(listed("concept::TOT_INS"));
	CHECK(!listed("perf::CS"));
	CHECK(!listed("concept::MEM_BYTES"));
	side = PS_SIDE_UNCORE;
	CHECK(!listed("uncore_imc::cas_count_read"));
}

TEST(seccomp_is_not_mistaken_for_paranoia)
{
	boot(describe("intel"));
	kernel.failure = EPERM;
	CHECK_NO_PLAN("concept::TOT_INS", PS_NO_PERMISSION, "seccomp");
	kernel.failure = ENOSYS;
	CHECK_NO_PLAN("concept::TOT_INS", PS_NO_PMU, "seccomp");
}

TEST(a_passing_failure_is_not_remembered)
{
	static const int failures[][2] = {{EMFILE, PS_NO_DESCRIPTOR},
	                                  {EACCES, PS_NO_PERMISSION},
	                                  {EBUSY, PS_NO_COUNTER},
	                                  {ENOMEM, PS_NO_MEMORY}};
	const char *root = ALDER_LAKE;
	const struct ps_entry *entries;
	size_t count;

	for (size_t i = 0; i < PS_COUNT(failures); i++) {
		boot(root);
		CHECK_OK(make_plan("perf::CYCLES:pmu=cpu_core"));
		kernel.failure = failures[i][0];
		CHECK_NO_PLAN("perf::CYCLES", failures[i][1], ""); /* and not cpu_core's part of it */
		kernel.failure = 0;
		CHECK_OK(make_plan("perf::CYCLES"));
		CHECK_EQ(plan->coverage, PS_COVERS_ALL);
	}
	kernel.failure = EMFILE;
	CHECK_REFUSED(ps_catalog_list(catalog, side, &entries, &count, &why), PS_NO_DESCRIPTOR, "ulimit");
	kernel.failure = 0;
	CHECK(listed("perf::INSTRUCTIONS"));
}

TEST(nothing_is_opened_on_a_described_machine)
{
	kernel.is_described = true;
	boot(describe("xeon"));
	CHECK(listed("perf::REF-CYCLES"));
	CHECK(!listed("perf::STALLED-CYCLES-BACKEND"));
	side = PS_SIDE_UNCORE;
	CHECK(listed("uncore_imc::cas_count_read"));
	CHECK_NO_PLAN("uncore_imc::cas_count_read:package=local", PS_BAD_QUALIFIER, "described machine");
	CHECK_EQ(kernel.opens, 0);
}
