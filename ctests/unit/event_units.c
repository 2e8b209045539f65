/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums over uncore units: families, domains, scales, and how they are listed. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "event_support.h"

#define IMC "uncore_imc::cas_count_read"

static void boot_uncore(const char *root)
{
	boot(root);
	side = PS_SIDE_UNCORE;
}

static size_t count_of(const char *name)
{
	CHECK_OK(make_plan(name));
	return plan->count;
}

static int no_domain_0(const struct perf_event_attr *attr, int group)
{
	(void)group;
	return attr->config >> 32 && !(attr->config & 0xf) ? EINVAL : 0;
}

TEST(a_domain_selects_the_units_within_it)
{
	boot_uncore(describe("cascadelake-ap"));
	CHECK_EQ(count_of(IMC), 24);
	CHECK_CONTAINS(plan->description, "The sum over its 24 units is not atomic.");
	CHECK_EQ(count_of(IMC ":socket=1"), 12);
	CHECK_TEXT(plan->name, IMC ":package=1");
	CHECK_EQ(count_of(IMC ":die=3"), 6);
	CHECK_EQ(count_of(IMC ":cpu=21"), 6);
	CHECK_PLAN("uncore_imc_1::cas_count_read:die=3", PS_COVERS_ALL, "64*uncore_imc_1@12:0x304");
	CHECK_TEXT(plan->units, "bytes");
	CHECK_EQ(plan->counters[0].encoding.always, PS_ANY_PRIVILEGE);
	CHECK_EQ(plan->counters[0].encoding.flags, 0);
	CHECK(!strstr(plan->description, "atomic"));
	CHECK_PLAN("uncore_iio_1::event=0x83:umask=4:package=1", PS_COVERS_ALL,
	           "uncore_iio_1@8:0x483 uncore_iio_1@12:0x483");
	CHECK_PLAN("power::energy-pkg:die=0", PS_COVERS_ALL, "1953125*power@0:0x2 / 8388608");
	CHECK_TEXT(plan->units, "nJ");
}

TEST(a_wrong_domain_is_refused_with_the_choices)
{
	boot_uncore(describe("cascadelake-ap"));
	CHECK_NO_PLAN(IMC ":package=2", PS_BAD_QUALIFIER, "package= takes 0-1, or local");
	CHECK_NO_PLAN(IMC ":die=x", PS_BAD_QUALIFIER, "die= takes 0-3");
	CHECK_NO_PLAN(IMC ":node=1", PS_BAD_QUALIFIER, "reaches past node 1; use package=, die=, l3=, cpu=");
	CHECK_NO_PLAN(IMC ":package=0:cpu=0", PS_BAD_QUALIFIER, "one domain");
	CHECK_NO_PLAN(IMC ":k=0", PS_BAD_QUALIFIER, "every privilege level");
	CHECK_NO_PLAN(IMC ":pmu=cpu", PS_BAD_QUALIFIER, "does not apply");
	CHECK_NO_PLAN("uncore_imc::nothing", PS_NO_EVENT, "nothing");
	CHECK_NO_PLAN("uncore_nothing::event=1", PS_NO_EVENT, "none is named uncore_nothing");
	CHECK_NO_PLAN("uncore_nothing::clockticks", PS_NO_EVENT, "no uncore PMU is named uncore_nothing");
	CHECK_NO_PLAN("intel_pt::cyc=1", PS_UNSUPPORTED, "not a PMU for counting");
	CHECK_NO_PLAN("cpu::instructions", PS_NO_EVENT, "component perf_event");

	boot_uncore(describe("kunpeng"));
	CHECK_NO_PLAN("hisi_sccl_ddrc::flux_rd:die=0", PS_BAD_QUALIFIER, "no die domains");
	CHECK_NO_PLAN("hisi_sccl1_ddrc0::flux_rd:node=3", PS_BAD_QUALIFIER, "no unit there; node= takes 1");
	CHECK_EQ(count_of("hisi_sccl_ddrc::flux_rd:package=1"), 8);
}

TEST(local_is_where_the_thread_runs)
{
	int cpu = sched_getcpu();
	cpu_set_t before, here;

	if (cpu >= 512)
		skip("this CPU's number is past the described machine's");
	boot_uncore(describe("large"));
	CPU_ZERO(&here);
	CPU_SET((size_t)cpu, &here);
	CHECK_EQ(sched_getaffinity(0, sizeof before, &before), 0);
	CHECK_EQ(sched_setaffinity(0, sizeof here, &here), 0);
	CHECK_OK(make_plan("uncore_imc_0::cas_count_read:package=local"));
	CHECK_EQ(sched_setaffinity(0, sizeof before, &before), 0);
	CHECK_EQ(plan->count, 1);
	CHECK(ps_cpuset_has(&plan->counters[0].unit->cpus, cpu));
}

TEST(a_count_that_several_units_report_is_taken_once)
{
	const char *root = describe("cascadelake-ap");

	put_pmu_file(root, "power/events/energy-ram.per-pkg", "1");
	put_pmu_file(root, "power/events/energy-psys", "event=0x05");
	boot_uncore(root);
	CHECK_PLAN("power::energy-ram", PS_COVERS_ALL, "1953125*power@0:0x3 1953125*power@8:0x3 / 8388608");
	CHECK_PLAN("power::energy-ram:cpu=13", PS_COVERS_ALL, "1953125*power@8:0x3 / 8388608");
	CHECK_NO_PLAN("power::energy-ram:die=1", PS_BAD_QUALIFIER, "a whole package");
	CHECK_PLAN("power::energy-psys", PS_COVERS_ALL, "power@0:0x5");
	CHECK_NO_PLAN("power::energy-psys:package=1", PS_BAD_QUALIFIER, "a whole system");
	CHECK_TEXT(options_text(listed("power::energy-pkg")), "package=0 die=0 l3=0 cpu=0 once=1");
	CHECK_TEXT(options_text(listed("power::energy-ram")), "package=0 cpu=0 once=1");
}

TEST(a_sum_is_whole_or_refused)
{
	const char *root = describe("xeon");

	put_pmu_file(root, "uncore_imc_3/events/cas_count_read", "event=,,=");
	put_pmu_file(root, "uncore_imc_0/events/clockticks", NULL);
	boot_uncore(root);
	CHECK_NO_PLAN(IMC, PS_INVALID, "uncore_imc_3");
	CHECK_NO_PLAN("uncore_imc::clockticks", PS_NO_EVENT, "uncore_imc_0");
	CHECK(!listed(IMC));
	CHECK(!listed("uncore_imc_3::cas_count_read"));
	CHECK(listed("uncore_imc_2::cas_count_read"));
	CHECK(listed("uncore_imc_5::clockticks"));
	CHECK(listed("uncore_imc::cas_count_write"));
	CHECK(!listed("uncore_imc_2::cas_count_write"));
}

TEST(a_shared_concept_keeps_each_units_terms_together)
{
	boot(describe("xeon"));
	CHECK_EQ(count_of("concept::MEM_BYTES:package=1"), 12);
	CHECK_CONTAINS(counters_text(),
	               "64*uncore_imc_0@8:0x304 64*uncore_imc_0@8:0xc04 64*uncore_imc_1@8:0x304");
	CHECK_CONTAINS(plan->description, "other jobs included");
	CHECK_EQ(kernel.opens, 2 + 6); /* each event once, and each unit to see that it is there */
	CHECK_NO_PLAN("concept::MEM_BYTES:core=0", PS_BAD_QUALIFIER, "use package=");
	CHECK_TEXT(options_text(listed("concept::MEM_BYTES")), "package=0 die=0 l3=0 cpu=0 once=1");
}

static void check_no_trial_runs(const char *machine)
{
	boot(describe(machine));
	CHECK(listed("concept::MEM_BYTES"));
	CHECK_EQ(kernel.enables, 0);
}

/* Ranks that ran trials would take the counters from each other, and from the one that is to count. */
TEST(grace_s_memory_fits_without_a_run)
{
	check_no_trial_runs("grace");
}

TEST(kunpeng_s_memory_fits_without_a_run)
{
	check_no_trial_runs("kunpeng");
}

TEST(a_required_parameter_is_listed_with_a_value_that_works)
{
	kernel.judge = no_domain_0;
	boot_uncore(describe("power9"));
	CHECK_NO_PLAN("hv_24x7::HPM_PCYC:domain=2", PS_INCOMPLETE, "core");
	CHECK_PLAN("hv_24x7::HPM_PCYC:domain=2:core=40:lpar=0", PS_COVERS_ALL, "hv_24x7@0:0x2000280002");
	CHECK_CONTAINS(options_text(listed("hv_24x7::HPM_PCYC")), "domain=1:core=1:lpar=1");
	CHECK_CONTAINS(options_text(listed("hv_24x7::PM_MCS01_128B_RD_DISP_PORT01")), "chip=0");
}

TEST(a_family_is_listed_and_tried_once)
{
	const struct ps_entry *entries;
	size_t count;

	boot_uncore(describe("large"));
	CHECK_OK(ps_catalog_list(catalog, side, &entries, &count, &why));
	CHECK_TEXT(listed(IMC)->units, "bytes");
	CHECK(!listed("uncore_imc_0::cas_count_read"));
	CHECK_RANGE(kernel.opens, 1, count + 1 + count_of(IMC));
}

TEST(prefixes_put_families_before_units)
{
	const char *names[8];
	size_t count;

	boot(describe("alderlake"));
	CHECK_OK(ps_catalog_prefixes(catalog, PS_SIDE_UNCORE, names, PS_COUNT(names), &count, &why));
	CHECK_EQ(count, 4);
	CHECK_TEXT(names[0], "power");
	CHECK_TEXT(names[1], "uncore_imc_free_running");
	CHECK_TEXT(names[3], "uncore_imc_free_running_1");
}

static bool counts(const struct ps_entry *entry)
{
	char name[PS_MAX_NAME + 1];

	for (size_t i = 0; make_plan(i ? name : entry->name); i++) {
		if (i == entry->option_count)
			return false;
		snprintf(name, sizeof name, "%s:%s", entry->name, entry->options[i].suffix);
	}
	return plan->coverage != PS_COVERS_SOME && !strcmp(plan->units, entry->units);
}

static void check_list(void)
{
	const struct ps_entry *entries;
	size_t count;

	CHECK_OK(ps_catalog_list(catalog, side, &entries, &count, &why));
	CHECK(count > 0 || side == PS_SIDE_UNCORE);
	for (size_t i = 0; i < count; i++) {
		if (!counts(&entries[i]))
			FAIL("%s is listed, but: %s", entries[i].name, why.text);
		CHECK(listed(entries[i].name) == &entries[i]);
		CHECK(*entries[i].description);
	}
}

TEST(all_that_is_listed_has_a_plan)
{
	static const char *const machines[] = {"vm",      "xeon",  "arrowlake", "biglittle", "rome",  "genoa",
	                                       "kunpeng", "grace", "centriq",   "neoverse",  "power9"};

	for (size_t i = 0; i < PS_COUNT(machines); i++) {
		boot(describe(machines[i]));
		for (side = 0; side < PS_SIDES; side++)
			check_list();
	}
}
