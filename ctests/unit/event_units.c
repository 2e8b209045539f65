/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums over shared units: families, domains, scales, and how they are listed. */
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
	assert_ok(make_plan(name));
	return plan->count;
}

static int no_domain_0(const struct perf_event_attr *attr, int group)
{
	(void)group;
	return attr->config >> 32 && !(attr->config & 0xf) ? EINVAL : 0;
}

static void a_domain_selects_the_units_within_it(void **state)
{
	(void)state;
	boot_uncore(describe("cascadelake-ap"));
	assert_int_equal(count_of(IMC), 24);
	assert_says(plan->description, "The sum over its 24 units is not atomic.");
	assert_int_equal(count_of(IMC ":socket=1"), 12);
	assert_string_equal(plan->name, IMC ":package=1");
	assert_int_equal(count_of(IMC ":die=3"), 6);
	assert_int_equal(count_of(IMC ":cpu=21"), 6);
	assert_plan("uncore_imc_1::cas_count_read:die=3", PS_COVERS_ALL, "64*uncore_imc_1@12:0x304");
	assert_string_equal(plan->units, "bytes");
	assert_int_equal(plan->terms[0].encoding.always, PS_ANY_PRIVILEGE);
	assert_int_equal(plan->terms[0].encoding.flags, 0);
	assert_null(strstr(plan->description, "atomic"));
	assert_plan("uncore_iio_1::event=0x83:umask=4:package=1", PS_COVERS_ALL,
	            "uncore_iio_1@8:0x483 uncore_iio_1@12:0x483");
	assert_plan("power::energy-pkg:die=0", PS_COVERS_ALL, "1953125*power@0:0x2 / 8388608");
	assert_string_equal(plan->units, "nJ");
}

static void a_wrong_domain_is_refused_with_the_choices(void **state)
{
	(void)state;
	boot_uncore(describe("cascadelake-ap"));
	assert_no_plan(IMC ":package=2", PS_BAD_QUALIFIER, "package= takes 0-1, or local");
	assert_no_plan(IMC ":die=x", PS_BAD_QUALIFIER, "die= takes 0-3");
	assert_no_plan(IMC ":node=1", PS_BAD_QUALIFIER, "reaches past node 1; use package=, die=, l3=, cpu=");
	assert_no_plan(IMC ":package=0:cpu=0", PS_BAD_QUALIFIER, "one domain");
	assert_no_plan(IMC ":k=0", PS_BAD_QUALIFIER, "every privilege level");
	assert_no_plan(IMC ":pmu=cpu", PS_BAD_QUALIFIER, "does not apply");
	assert_no_plan("uncore_imc::nothing", PS_NO_EVENT, "nothing");
	assert_no_plan("uncore_nothing::event=1", PS_NO_EVENT, "none is named uncore_nothing");
	assert_no_plan("uncore_nothing::clockticks", PS_NO_EVENT, "no uncore PMU is named uncore_nothing");
	assert_no_plan("intel_pt::cyc=1", PS_UNSUPPORTED, "not a PMU for counting");
	assert_no_plan("cpu::instructions", PS_NO_EVENT, "component perf_event");

	boot_uncore(describe("kunpeng"));
	assert_no_plan("hisi_sccl_ddrc::flux_rd:die=0", PS_BAD_QUALIFIER, "no die domains");
	assert_no_plan("hisi_sccl1_ddrc0::flux_rd:node=3", PS_BAD_QUALIFIER, "no unit there; node= takes 1");
	assert_int_equal(count_of("hisi_sccl_ddrc::flux_rd:package=1"), 8);
}

static void local_is_where_the_thread_runs(void **state)
{
	(void)state;
	int cpu = sched_getcpu();
	cpu_set_t before, here;

	if (cpu >= 512) {
		print_message("skipped: this CPU's number is past the described machine's\n");
		skip();
	}
	boot_uncore(describe("large"));
	CPU_ZERO(&here);
	CPU_SET((size_t)cpu, &here);
	assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
	assert_int_equal(sched_setaffinity(0, sizeof here, &here), 0);
	assert_ok(make_plan("uncore_imc_0::cas_count_read:package=local"));
	assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
	assert_int_equal(plan->count, 1);
	assert_true(ps_cpuset_has(&plan->terms[0].unit->cpus, cpu));
}

static void a_count_that_several_units_report_is_taken_once(void **state)
{
	(void)state;
	const char *root = describe("cascadelake-ap");

	put_pmu_file(root, "power/events/energy-ram.per-pkg", "1");
	put_pmu_file(root, "power/events/energy-psys", "event=0x05");
	boot_uncore(root);
	assert_plan("power::energy-ram", PS_COVERS_ALL, "1953125*power@0:0x3 1953125*power@8:0x3 / 8388608");
	assert_plan("power::energy-ram:cpu=13", PS_COVERS_ALL, "1953125*power@8:0x3 / 8388608");
	assert_no_plan("power::energy-ram:die=1", PS_BAD_QUALIFIER, "a whole package");
	assert_plan("power::energy-psys", PS_COVERS_ALL, "power@0:0x5");
	assert_no_plan("power::energy-psys:package=1", PS_BAD_QUALIFIER, "a whole system");
	assert_string_equal(options_text(listed("power::energy-pkg")), "package=0 die=0 l3=0 cpu=0");
	assert_string_equal(options_text(listed("power::energy-ram")), "package=0 cpu=0");
}

static void a_sum_is_whole_or_refused(void **state)
{
	(void)state;
	const char *root = describe("xeon");

	put_pmu_file(root, "uncore_imc_3/events/cas_count_read", "event=,,=");
	put_pmu_file(root, "uncore_imc_0/events/clockticks", NULL);
	boot_uncore(root);
	assert_no_plan(IMC, PS_INVALID, "uncore_imc_3");
	assert_no_plan("uncore_imc::clockticks", PS_NO_EVENT, "uncore_imc_0");
	assert_null(listed(IMC));
	assert_null(listed("uncore_imc_3::cas_count_read"));
	assert_non_null(listed("uncore_imc_2::cas_count_read"));
	assert_non_null(listed("uncore_imc_5::clockticks"));
	assert_non_null(listed("uncore_imc::cas_count_write"));
	assert_null(listed("uncore_imc_2::cas_count_write"));
}

static void a_shared_concept_keeps_each_units_terms_together(void **state)
{
	(void)state;
	boot(describe("xeon"));
	assert_int_equal(count_of("concept::MEM_BYTES:package=1"), 12);
	assert_says(terms_text(), "64*uncore_imc_0@8:0x304 64*uncore_imc_0@8:0xc04 64*uncore_imc_1@8:0x304");
	assert_says(plan->description, "other jobs included");
	assert_int_equal(kernel.opens, 2);
	assert_no_plan("concept::MEM_BYTES:core=0", PS_BAD_QUALIFIER, "use package=");
	assert_string_equal(options_text(listed("concept::MEM_BYTES")), "package=0 die=0 l3=0 cpu=0");
}

static void a_required_parameter_is_listed_with_a_value_that_works(void **state)
{
	(void)state;
	kernel.judge = no_domain_0;
	boot_uncore(describe("power9"));
	assert_no_plan("hv_24x7::HPM_PCYC:domain=2", PS_INCOMPLETE, "core");
	assert_plan("hv_24x7::HPM_PCYC:domain=2:core=40:lpar=0", PS_COVERS_ALL, "hv_24x7@0:0x2000280002");
	assert_says(options_text(listed("hv_24x7::HPM_PCYC")), "domain=1:core=1:lpar=1");
	assert_says(options_text(listed("hv_24x7::PM_MCS01_128B_RD_DISP_PORT01")), "chip=0");
}

static void a_family_is_listed_and_tried_once(void **state)
{
	(void)state;
	const struct ps_entry *entries;
	size_t count;

	boot_uncore(describe("large"));
	assert_ok(ps_catalog_list(catalog, side, &entries, &count, &why));
	assert_string_equal(listed(IMC)->units, "bytes");
	assert_null(listed("uncore_imc_0::cas_count_read"));
	assert_in_range(kernel.opens, 1, count + 1);
}

static void prefixes_put_families_before_units(void **state)
{
	(void)state;
	const char *const *names;
	size_t count;

	boot(describe("alderlake"));
	assert_ok(ps_catalog_prefixes(catalog, PS_SIDE_UNCORE, &names, &count, &why));
	assert_int_equal(count, 4);
	assert_string_equal(names[0], "power");
	assert_string_equal(names[1], "uncore_imc_free_running");
	assert_string_equal(names[3], "uncore_imc_free_running_1");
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

	assert_ok(ps_catalog_list(catalog, side, &entries, &count, &why));
	assert_true(count > 0 || side == PS_SIDE_UNCORE);
	for (size_t i = 0; i < count; i++) {
		if (!counts(&entries[i]))
			fail_msg("%s is listed, but: %s", entries[i].name, why.text);
		assert_ptr_equal(listed(entries[i].name), &entries[i]);
		assert_true(*entries[i].description);
	}
}

static void all_that_is_listed_has_a_plan(void **state)
{
	(void)state;
	static const char *const machines[] = {"vm",      "xeon",  "arrowlake", "biglittle", "rome",  "genoa",
	                                       "kunpeng", "grace", "centriq",   "neoverse",  "power9"};

	for (size_t i = 0; i < PS_COUNT(machines); i++) {
		boot(describe(machines[i]));
		for (side = 0; side < PS_SIDES; side++)
			check_list();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        EVENT_TEST(a_domain_selects_the_units_within_it),
	        EVENT_TEST(a_wrong_domain_is_refused_with_the_choices),
	        EVENT_TEST(local_is_where_the_thread_runs),
	        EVENT_TEST(a_count_that_several_units_report_is_taken_once),
	        EVENT_TEST(a_sum_is_whole_or_refused),
	        EVENT_TEST(a_shared_concept_keeps_each_units_terms_together),
	        EVENT_TEST(a_required_parameter_is_listed_with_a_value_that_works),
	        EVENT_TEST(a_family_is_listed_and_tried_once),
	        EVENT_TEST(prefixes_put_families_before_units),
	        EVENT_TEST(all_that_is_listed_has_a_plan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
