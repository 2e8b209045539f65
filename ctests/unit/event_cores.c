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

static void generic_events_keep_the_kernels_encodings(void **state)
{
	(void)state;
	boot(describe("intel"));
	assert_plan("perf::PERF_COUNT_HW_INSTRUCTIONS", PS_COVERS_ALL, "cpu#0:0x1");
	assert_plan("idle-cycles-backend", PS_COVERS_ALL, "cpu#0:0x8");
	assert_plan("perf::PERF_COUNT_HW_CACHE_LL", PS_COVERS_ALL, "cpu#3:0x10002");
	assert_plan("PERF_COUNT_HW_CACHE_DTLB:ACCESS:WRITE", PS_COVERS_ALL, "cpu#3:0x103");
	assert_plan("perf::NODE-PREFETCH-MISSES", PS_COVERS_ALL, "cpu#3:0x10206");
	assert_plan("perf::MAJOR-FAULTS", PS_COVERS_ALL, "software:0x6");
	assert_plan("perf_raw::r1c2", PS_COVERS_ALL, "cpu:0x1c2");
	assert_no_plan("PERF_COUNT_HW_CACHE_LL:READ:WRITE", PS_BAD_QUALIFIER,
	               "one of READ, WRITE and PREFETCH");
	assert_no_plan("perf_raw::r10000000000000000", PS_NO_EVENT, "16 hexadecimal digits");
	assert_no_plan("perf::NOTHING", PS_NO_EVENT, "perf has no event NOTHING");
	assert_int_equal(kernel.libpfm4_starts, 0);
}

static void a_hybrid_opens_a_generic_event_on_each_pmu_that_has_it(void **state)
{
	(void)state;
	kernel.judge = alder_lake;
	boot(ALDER_LAKE);
	assert_plan("perf::INSTRUCTIONS", PS_COVERS_ALL, "cpu_core#0:0x400000001 cpu_atom#0:0x6300000001");
	assert_false(ps_plan_is_derived(plan));
	assert_plan("perf::INSTRUCTIONS:pmu=cpu_atom", PS_COVERS_SHARE, "cpu_atom#0:0x6300000001");
	assert_plan("perf::INSTRUCTIONS:cpu=9", PS_COVERS_SHARE, "cpu_atom#0:0x6300000001");
	assert_plan("L1-DCACHE-LOAD-MISSES", PS_COVERS_SOME, "cpu_core#3:0x400010000");
	assert_plan("L1-ICACHE-LOADS", PS_COVERS_SOME, "cpu_atom#3:0x6300000001");

	struct ps_cpuset cpus;

	ps_plan_cpus(plan, &cpus);
	assert_string_equal(cpus_text(&cpus), "8-15");
	assert_no_plan("L1-ICACHE-LOADS:pmu=cpu_core", PS_NO_EVENT,
	               "cpu_core does not count L1-ICACHE-LOADS");
	assert_no_plan("LLC-LOADS", PS_NO_EVENT, "does not count");
}

static void a_partial_event_is_listed_with_its_pmu(void **state)
{
	(void)state;
	kernel.judge = alder_lake;
	boot(ALDER_LAKE);
	assert_non_null(listed("perf::INSTRUCTIONS"));
	assert_non_null(listed("perf::L1-DCACHE-LOAD-MISSES:pmu=cpu_core"));
	assert_says(options_text(listed("perf::L1-ICACHE-LOADS:pmu=cpu_atom")), "cpu=8");
	assert_null(listed("perf::L1-DCACHE-LOAD-MISSES"));
	assert_null(listed("perf::L1-DCACHE-LOAD-MISSES:pmu=cpu_atom"));
	assert_null(listed("perf::BUS-CYCLES"));
	assert_null(listed("perf::DUMMY"));
}

static void without_the_extended_type_each_pmu_gets_its_own_code(void **state)
{
	(void)state;
	kernel.is_linux_4_18 = true;
	boot(ALDER_LAKE);
	assert_plan("perf::INSTRUCTIONS", PS_COVERS_ALL, "cpu_core:0xc0 cpu_atom:0xc0");
	assert_no_plan("L1-DCACHE-LOADS", PS_NO_EVENT, "does not count"); /* it would open twice on one PMU */
}

static void arm_clusters_get_the_architectural_numbers(void **state)
{
	(void)state;
	const char *root = describe("biglittle");

	put_pmu_file(root, "armv8_pmuv3_0/events/sw_incr", "event=0x00");
	put_pmu_file(root, "armv8_pmuv3_1/events/br_retired", NULL);
	put_pmu_file(root, "armv8_pmuv3_1/events/stall_backend", NULL);
	boot(root);
	assert_plan("cycles", PS_COVERS_ALL, "armv8_pmuv3_0:0x11 armv8_pmuv3_1:0x11");
	assert_plan("branches", PS_COVERS_ALL, "armv8_pmuv3_0:0x21 armv8_pmuv3_1:0xc");
	assert_plan("LLC-LOAD-MISSES", PS_COVERS_ALL, "armv8_pmuv3_0:0x37 armv8_pmuv3_1:0x37");
	assert_plan("stalled-cycles-backend", PS_COVERS_SOME, "armv8_pmuv3_0:0x24");
	assert_no_plan("L1-DCACHE-STORES", PS_NO_EVENT, "does not count");
	assert_plan("INST_RETIRED", PS_COVERS_ALL, "armv8_pmuv3_0:0x8 armv8_pmuv3_1:0x8");
	assert_plan("stall_backend", PS_COVERS_SOME, "armv8_pmuv3_0:0x24");
	assert_string_equal(plan->name, "stall_backend");
	assert_non_null(listed("armv8_pmuv3_0::inst_retired"));
	assert_null(listed("armv8_pmuv3_0::sw_incr"));
}

static void the_kernels_names_and_raw_terms_count_one_pmu(void **state)
{
	(void)state;
	boot(ALDER_LAKE);
	assert_plan("cpu_atom::instructions", PS_COVERS_SHARE, "cpu_atom:0xc0");
	assert_plan("cpu_core::event=0x51:umask=1:edge:cmask=2", PS_COVERS_SHARE, "cpu_core:0x2040151");
	assert_plan("cpu_core::mem-loads:ldlat=64", PS_COVERS_SHARE, "cpu_core:0x1cd,0x40");
	assert_plan("msr::aperf", PS_COVERS_ALL, "msr:0x1");
	assert_ok(make_plan("msr::cpu_thermal_margin"));
	assert_true(plan->is_level);
	assert_no_plan("cpu_core::u=1", PS_INCOMPLETE, "needs an event");
	assert_no_plan("cpu_core::event=0x100", PS_BAD_QUALIFIER, "event");
	assert_no_plan("cpu_core::instructions:cpu=9", PS_BAD_QUALIFIER, "another core type");
	assert_no_plan("cpu::instructions", PS_NO_EVENT, "no core PMU is named cpu");
	assert_no_plan("power::energy-pkg", PS_NO_EVENT, "perf_event_uncore");
}

static void top_down_metrics_get_their_leader_by_any_name(void **state)
{
	(void)state;
	kernel.judge = metrics_need_a_leader;
	boot(ALDER_LAKE);
	assert_plan("cpu_core::topdown-be-bound", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8300");
	assert_true(ps_plan_is_derived(plan));
	assert_plan("cpu_core::event=0:umask=0x87", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8700");
	assert_plan("r8100:pmu=cpu_core", PS_COVERS_SHARE, "^0*cpu_core:0x400 cpu_core:0x8100");
	assert_plan("perf::topdown-retiring", PS_COVERS_ALL,
	            "^0*cpu_core:0x400 cpu_core:0x8000 cpu_atom:0xc2");
	assert_plan("perf::slots", PS_COVERS_SOME, "^cpu_core:0x400");
}

static void top_down_codes_are_refused_where_they_would_count_nothing(void **state)
{
	(void)state;
	boot(describe("intel", "core=intel-core"));
	assert_no_plan("r8000", PS_NO_EVENT, "top-down");
	assert_no_plan("cpu::event=0:umask=4", PS_NO_EVENT, "top-down");
}

static void a_tracepoint_is_found_by_its_own_file(void **state)
{
	(void)state;
	boot(describe("alderlake", "file sys/kernel/tracing/events/sched/sched_switch/id 316"));
	assert_plan("perf::sched:sched_switch", PS_COVERS_ALL, "tracepoint:0x13c");
	assert_int_equal(plan->terms[0].encoding.always, PS_KERNEL);
	assert_int_equal(kernel.libpfm4_starts, 0);
	assert_plan("SCHED.SCHED_SWITCH:k", PS_COVERS_ALL, "tracepoint:0x13c");
	assert_no_plan("perf::sched:nothing", PS_NO_EVENT, "no tracepoint is named sched:nothing");
	assert_no_plan("L1D:REPLACEMENT", PS_NO_EVENT, "no event is named L1D");
	assert_null(listed("perf::sched"));
}

static void a_machine_without_a_pmu_says_so(void **state)
{
	(void)state;
	boot(describe("vm"));
	assert_refused(ps_catalog_access(catalog, PS_SIDE_CORE, &why), PS_NO_PMU, "no hardware PMU");
	assert_refused(ps_catalog_access(catalog, PS_SIDE_UNCORE, &why), PS_NO_PMU, "no uncore PMU");
	assert_no_plan("concept::TOT_CYC", PS_NO_PMU, "no hardware PMU");
	assert_no_plan("perf::CYCLES", PS_NO_PMU, "no hardware PMU");
	assert_no_plan("skx::L1D:REPLACEMENT", PS_NO_EVENT, "no hardware PMU");
	assert_non_null(listed("perf::PAGE-FAULTS"));
	assert_int_equal(kernel.libpfm4_starts, 0);

	kernel.judge = no_hardware;
	boot(describe("intel"));
	assert_no_plan("concept::TOT_CYC", PS_NO_PMU, "no hardware PMU");
	assert_null(listed("cpu::instructions"));
}

static void each_paranoid_level_is_named_with_the_level_that_would_do(void **state)
{
	(void)state;
	kernel.paranoid = 4;
	boot(describe("xeon"));
	assert_no_plan("concept::TOT_INS", PS_NO_PERMISSION,
	               "kernel.perf_event_paranoid is 4; lower it to 2, or grant CAP_PERFMON");
	assert_true(strlen(why.text) < 128);
	assert_null(listed("perf::PAGE-FAULTS"));

	kernel.paranoid = 2;
	boot(describe("xeon"));
	assert_ok(make_plan("concept::TOT_INS"));
	assert_no_plan("perf::CS", PS_NO_PERMISSION, "is 2; lower it to 1");
	assert_no_plan("msr::tsc", PS_NO_PERMISSION, "is 2; lower it to 1");
	assert_no_plan("concept::MEM_BYTES", PS_NO_PERMISSION, "is 2; lower it to 0, or grant CAP_PERFMON");
	assert_refused(ps_catalog_access(catalog, PS_SIDE_UNCORE, &why), PS_NO_PERMISSION, "lower it to 0");
	assert_non_null(listed("concept::TOT_INS"));
	assert_null(listed("perf::CS"));
	assert_null(listed("concept::MEM_BYTES"));
	side = PS_SIDE_UNCORE;
	assert_null(listed("uncore_imc::cas_count_read"));
}

static void seccomp_is_not_mistaken_for_paranoia(void **state)
{
	(void)state;
	boot(describe("intel"));
	kernel.failure = EPERM;
	assert_no_plan("concept::TOT_INS", PS_NO_PERMISSION, "seccomp");
	kernel.failure = ENOSYS;
	assert_no_plan("concept::TOT_INS", PS_NO_PMU, "seccomp");
}

static void a_passing_failure_is_not_remembered(void **state)
{
	(void)state;
	static const int failures[][2] = {{EMFILE, PS_NO_DESCRIPTOR},
	                                  {EACCES, PS_NO_PERMISSION},
	                                  {EBUSY, PS_NO_COUNTER},
	                                  {ENOMEM, PS_NO_MEMORY}};
	const char *root = ALDER_LAKE;
	const struct ps_entry *entries;
	size_t count;

	for (size_t i = 0; i < PS_COUNT(failures); i++) {
		boot(root);
		assert_ok(make_plan("perf::CYCLES:pmu=cpu_core"));
		kernel.failure = failures[i][0];
		assert_no_plan("perf::CYCLES", failures[i][1], ""); /* and not cpu_core's part of it */
		kernel.failure = 0;
		assert_ok(make_plan("perf::CYCLES"));
		assert_int_equal(plan->coverage, PS_COVERS_ALL);
	}
	kernel.failure = EMFILE;
	assert_refused(ps_catalog_list(catalog, side, &entries, &count, &why), PS_NO_DESCRIPTOR, "ulimit");
	kernel.failure = 0;
	assert_non_null(listed("perf::INSTRUCTIONS"));
}

static void nothing_is_opened_on_a_described_machine(void **state)
{
	(void)state;
	kernel.is_described = true;
	boot(describe("xeon"));
	assert_non_null(listed("perf::REF-CYCLES"));
	assert_null(listed("perf::STALLED-CYCLES-BACKEND"));
	side = PS_SIDE_UNCORE;
	assert_non_null(listed("uncore_imc::cas_count_read"));
	assert_no_plan("uncore_imc::cas_count_read:package=local", PS_BAD_QUALIFIER, "described machine");
	assert_int_equal(kernel.opens, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        EVENT_TEST(generic_events_keep_the_kernels_encodings),
	        EVENT_TEST(a_hybrid_opens_a_generic_event_on_each_pmu_that_has_it),
	        EVENT_TEST(a_partial_event_is_listed_with_its_pmu),
	        EVENT_TEST(without_the_extended_type_each_pmu_gets_its_own_code),
	        EVENT_TEST(arm_clusters_get_the_architectural_numbers),
	        EVENT_TEST(the_kernels_names_and_raw_terms_count_one_pmu),
	        EVENT_TEST(top_down_metrics_get_their_leader_by_any_name),
	        EVENT_TEST(top_down_codes_are_refused_where_they_would_count_nothing),
	        EVENT_TEST(a_tracepoint_is_found_by_its_own_file),
	        EVENT_TEST(a_machine_without_a_pmu_says_so),
	        EVENT_TEST(each_paranoid_level_is_named_with_the_level_that_would_do),
	        EVENT_TEST(seccomp_is_not_mistaken_for_paranoia),
	        EVENT_TEST(a_passing_failure_is_not_remembered),
	        EVENT_TEST(nothing_is_opened_on_a_described_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
