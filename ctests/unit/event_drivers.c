/* SPDX-License-Identifier: BSD-3-Clause */
/* What the drivers of old kernels, virtual machines and odd firmware would count wrongly. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "event_support.h"
#include "machine/snapshot.h"

#define GENERIC "file sys/bus/event_source/devices/cpu/caps/pmu_name generic_arch_v5+"
#define UNKNOWN_TO_KERNEL "this kernel does not know this processor"

static const char *under_hypervisor(const char *root, int model)
{
	char cpuinfo[2048];

	/* The flag stands some 1000 bytes into a real file. */
	snprintf(cpuinfo, sizeof cpuinfo,
	         "processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : %d\nflags : %1000s "
	         "hypervisor lahf_lm",
	         model, "fpu");
	put_file(root, "proc/cpuinfo", cpuinfo);
	return root;
}

TEST(a_generic_driver_gets_no_restricted_event_by_any_name)
{
	boot_with_tables(describe("intel", "model=173", GENERIC),
	                 "format 1\nmatch any\nevent A event=0x51,umask=1\nHW_INT = A\n");
	CHECK_NO_PLAN("concept::L1_DCM", PS_NO_EVENT, UNKNOWN_TO_KERNEL);
	CHECK_NO_PLAN("concept::HW_INT", PS_NO_EVENT, UNKNOWN_TO_KERNEL);
	CHECK_NO_PLAN("cpu::event=0xd0:umask=0x81", PS_NO_EVENT, UNKNOWN_TO_KERNEL);
	CHECK_NO_PLAN("r0ca3", PS_NO_EVENT, UNKNOWN_TO_KERNEL);
	CHECK_NO_PLAN("cpu::event=0xc6:umask=1:frontend=0x11", PS_NO_EVENT, "extra register");
	CHECK_PLAN("r04a3", PS_COVERS_ALL, "cpu:0x4a3");
	CHECK_OK(resolve("PAPI_DP_OPS", NULL));
	CHECK_OK(resolve("PAPI_TOT_CYC", NULL));
	CHECK(!listed("concept::LD_INS"));
}

TEST(a_guests_generic_driver_lacks_only_the_extra_registers)
{
	boot(under_hypervisor(describe("intel", GENERIC), 173));
	CHECK_PLAN("concept::L1_DCM", PS_COVERS_ALL, "cpu:0x151");
	CHECK_NO_PLAN("cpu::event=0x2a:umask=1:offcore_rsp=1", PS_NO_EVENT, "extra register");
}

TEST(top_down_takes_general_counters_under_a_hypervisor_and_in_its_snapshot)
{
	const char *root = describe("xeon", "model=106"), *snapshot = scratch_folder();

	put_pmu_file(root, "cpu/events/slots", "event=0x00,umask=0x4");
	put_pmu_file(root, "cpu/events/topdown-retiring", "event=0x00,umask=0x80");
	boot(root);
	CHECK_PLAN("concept::SLOTS", PS_COVERS_ALL, "^cpu:0x400");
	boot(under_hypervisor(root, 106));
	CHECK_PLAN("concept::SLOTS", PS_COVERS_ALL, "cpu:0x1a4");
	CHECK_PLAN("concept::SLOTS_RETIRING", PS_COVERS_ALL, "cpu:0x2c2");
	CHECK_OK(ps_machine_snapshot(ps_catalog_machine(catalog), snapshot, &why));
	kernel.is_described = true;
	boot(snapshot);
	CHECK_PLAN("concept::SLOTS", PS_COVERS_ALL, "cpu:0x1a4");
	CHECK_NO_PLAN("cpu::topdown-retiring", PS_NO_EVENT, "hypervisor");
}

TEST(a_pmu_over_two_kinds_of_core_has_no_cores_table)
{
	const char *root = describe("neoverse");

	boot(root);
	CHECK(ps_tables_facts(ps_catalog_tables(catalog), ps_machine_core(ps_catalog_machine(catalog), 0))
	              ->table);
	put_file(root, "sys/devices/system/cpu/cpu1/regs/identification/midr_el1", "0x00000000410fd034");
	boot(root);
	CHECK(!ps_tables_facts(ps_catalog_tables(catalog), ps_machine_core(ps_catalog_machine(catalog), 0))
	               ->table);
	CHECK_OK(resolve("PAPI_TOT_INS", NULL));
}

static int lack_some_of_the_l1d(const struct perf_event_attr *attr, int group)
{
	unsigned operation = attr->config >> 8 & 0xff, result = attr->config >> 16 & 0xff;

	(void)group;
	if (attr->type != PERF_TYPE_HW_CACHE)
		return 0;
	return operation == PERF_COUNT_HW_CACHE_OP_PREFETCH ||
	                       (operation == PERF_COUNT_HW_CACHE_OP_WRITE && result)
	               ? ENOENT
	               : 0;
}

TEST(only_the_unit_masks_that_count_are_listed)
{
	kernel.judge = lack_some_of_the_l1d;
	boot(describe("intel"));
	CHECK_CONTAINS(options_text(listed("perf::PERF_COUNT_HW_CACHE_L1D")),
	               "READ ACCESS MISS WRITE:ACCESS u=");
}
