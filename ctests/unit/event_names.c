/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of names, the common qualifiers, and the PMUSCOPE_ variables. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event_support.h"

static void expect_privilege(const char *name, unsigned always, unsigned never)
{
	assert_ok(make_plan(name));
	assert_int_equal(plan->terms[0].encoding.always, always);
	assert_int_equal(plan->terms[0].encoding.never, never);
}

static unsigned flags_of(const char *name)
{
	assert_ok(make_plan(name));
	return plan->terms[0].encoding.flags;
}

static const char *full_name(const char *name)
{
	assert_ok(make_plan(name));
	return plan->name;
}

static void malformed_names_are_refused(void **state)
{
	(void)state;
	static const char *const names[] = {
	        "",
	        ":",
	        "::",
	        "::cycles",
	        "perf::",
	        "perf:::cycles",
	        "cycles:",
	        "cycles::u::k",
	        "cycles:=1",
	        "cycles:u=",
	        "cycles:u=1=1",
	        "cycles u",
	        "cycles\n",
	        "cycles,instructions",
	        "cpu/event=1/",
	        "perf::../..:id",
	        "cycl\xc3\xa9s",
	};

	boot(describe("intel"));
	for (size_t i = 0; i < PS_COUNT(names); i++)
		assert_no_plan(names[i], PS_INVALID, "");
	assert_int_equal(kernel.opens, 0);
	assert_int_equal(kernel.libpfm4_starts, 0);
}

static void names_past_the_limits_are_refused(void **state)
{
	(void)state;
	char name[PS_MAX_NAME + 2] = "cycles";

	boot(describe("intel"));
	for (int i = 0; i < 49; i++)
		snprintf(name + strlen(name), sizeof name - strlen(name), ":m%d", i);
	assert_no_plan(name, PS_INVALID, "at most 48");
	memset(name, 'x', PS_MAX_NAME + 1);
	assert_no_plan(name, PS_INVALID, "at most 1023 bytes");
	name[PS_MAX_NAME] = '\0';
	assert_no_plan(name, PS_NO_EVENT, "no event is named xxx");
}

static void a_plan_has_the_full_name(void **state)
{
	(void)state;
	boot(describe("alderlake"));
	assert_string_equal(full_name("page-faults:U"), "perf::PAGE-FAULTS:u");
	assert_string_equal(full_name("PERF::perf_count_hw_cache_l1d.read.miss"),
	                    "perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS");
	assert_string_equal(full_name("concept::tot_ins:PMU=CPU_ATOM"), "concept::TOT_INS:pmu=cpu_atom");
	assert_string_equal(full_name("cpu_core::EVENT=0x51:Umask=1"), "cpu_core::event=0x51:umask=1");
	assert_string_equal(full_name("msr::TSC"), "msr::tsc");
	assert_string_equal(full_name("r1c2"), "perf_raw::r1c2");
}

static void a_level_with_a_value_leaves_the_others_to_the_set(void **state)
{
	(void)state;
	boot(describe("intel"));
	expect_privilege("perf::PAGE-FAULTS", 0, 0);
	expect_privilege("perf::PAGE-FAULTS:k=1", PS_KERNEL, 0);
	expect_privilege("concept::TOT_INS:u=0", 0, PS_USER);
	expect_privilege("cpu::instructions:u=n:k=y:h=F", PS_KERNEL, PS_USER | PS_HYPERVISOR);
}

static void bare_levels_mean_only_those(void **state)
{
	(void)state;
	boot(describe("intel"));
	expect_privilege("perf::PAGE-FAULTS:k", PS_KERNEL, PS_USER | PS_HYPERVISOR);
	expect_privilege("concept::TOT_INS:u:k", PS_USER | PS_KERNEL, PS_HYPERVISOR);
	expect_privilege("cpu::instructions:u:h=1", PS_USER | PS_HYPERVISOR, PS_KERNEL);
}

static void no_qualifier_makes_a_silent_zero(void **state)
{
	(void)state;
	boot(describe("intel"));
	expect_privilege("perf::CS", PS_KERNEL, 0);
	expect_privilege("perf::MIGRATIONS:k", PS_KERNEL, PS_USER | PS_HYPERVISOR);
	expect_privilege("software::config=11", PS_KERNEL, 0);
	assert_no_plan("perf::CS:u", PS_BAD_QUALIFIER, "only in the kernel");
	assert_no_plan("perf::CS:k=0", PS_BAD_QUALIFIER, "only in the kernel");
	assert_no_plan("perf::CYCLES:u=0:k=0:h=0", PS_BAD_QUALIFIER, "every");
	assert_no_plan("perf::CYCLES:mg=0:mh=0", PS_BAD_QUALIFIER, "both");
}

static void a_pmu_that_excludes_nothing_says_so(void **state)
{
	(void)state;
	boot(describe("intel"));
	expect_privilege("msr::tsc:u=1", PS_ANY_PRIVILEGE, 0);
	assert_no_plan("msr::tsc:u", PS_BAD_QUALIFIER, "msr counts at every privilege level");
	assert_no_plan("msr::tsc:mh", PS_BAD_QUALIFIER, "cannot tell the host");
}

static void guests_are_left_out_unless_named(void **state)
{
	(void)state;
	boot(describe("intel"));
	assert_int_equal(flags_of("cycles"), PS_EXCLUDE_GUEST);
	assert_int_equal(flags_of("cycles:mg=0:mh=1"), PS_EXCLUDE_GUEST);
	assert_int_equal(flags_of("cycles:mg"), PS_EXCLUDE_HOST);
	assert_int_equal(flags_of("cycles:mh=0"), PS_EXCLUDE_HOST);
	assert_int_equal(flags_of("cycles:mg:mh"), 0);
}

static void the_other_qualifiers_of_stock_are_taken(void **state)
{
	(void)state;
	boot(describe("intel"));
	assert_int_equal(flags_of("cycles:excl:pinned=1:period=1000"),
	                 PS_EXCLUDE_GUEST | PS_EXCLUSIVE | PS_PINNED);
	assert_int_equal(flags_of("cycles:excl=0:pinned=0:freq=0x10"), PS_EXCLUDE_GUEST);
	assert_ok(make_plan("cycles:precise=2:cpu=3"));
	assert_int_equal(plan->terms[0].encoding.precise, 2);
	assert_int_equal(plan->terms[0].cpu, 3);
	assert_ok(make_plan("cycles:hw_smpl"));
	assert_int_equal(plan->terms[0].encoding.precise, 1);
	assert_int_equal(plan->terms[0].cpu, -1);
}

static void a_bad_qualifier_is_explained(void **state)
{
	(void)state;
	boot(describe("intel"));
	assert_no_plan("cycles:bogus", PS_BAD_QUALIFIER, "no unit mask or qualifier bogus");
	assert_no_plan("cycles:u=2", PS_BAD_QUALIFIER, "from 0 to 1");
	assert_no_plan("cycles:u:u=0", PS_BAD_QUALIFIER, "two values");
	assert_no_plan("cycles:cpu=0:cpu=1", PS_BAD_QUALIFIER, "two values");
	assert_no_plan("cycles:precise=4", PS_BAD_QUALIFIER, "from 0 to 3");
	assert_no_plan("cycles:period=0", PS_BAD_QUALIFIER, "from 1 to");
	assert_no_plan("cycles:period=99999999999999999999", PS_BAD_QUALIFIER, "from 1 to");
	assert_no_plan("cycles:period=1:freq=1", PS_BAD_QUALIFIER, "not both");
	assert_no_plan("cycles:cpu=4", PS_BAD_QUALIFIER, "cpu= takes 0-3");
	assert_no_plan("cycles:cpu=-1", PS_BAD_QUALIFIER, "cpu= takes 0-3");
	assert_no_plan("cycles:package=0", PS_BAD_QUALIFIER, "follows a thread");
	assert_no_plan("cycles:pmu=cpu_atom", PS_BAD_QUALIFIER, "pmu= takes cpu");
	assert_no_plan("page-faults:pmu=cpu", PS_BAD_QUALIFIER, "does not apply");
}

static void variables_are_read_and_checked(void **state)
{
	(void)state;
	struct ps_settings settings;

	setenv("PMUSCOPE_BACKEND", "Stock", 1);
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	setenv("PMUSCOPE_PARTIAL", "0", 1);
	setenv("PMUSCOPE_RELEASE", "", 1);
	setenv("PMUSCOPE_SYSROOT", "", 1);
	setenv("PMUSCOPE_TABLES", "site", 1);
	assert_ok(ps_settings_from_environment(&settings, &why));
	assert_true(settings.stock && settings.verbose && !settings.partial && !settings.release &&
	            !settings.sysroot);
	assert_string_equal(settings.tables, "site");
	setenv("PMUSCOPE_BACKEND", "stok", 1);
	assert_refused(ps_settings_from_environment(&settings, &why), PS_INVALID,
	               "it takes stock or pmuscope");
	assert_true(settings.verbose && !settings.stock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        EVENT_TEST(malformed_names_are_refused),
	        EVENT_TEST(names_past_the_limits_are_refused),
	        EVENT_TEST(a_plan_has_the_full_name),
	        EVENT_TEST(a_level_with_a_value_leaves_the_others_to_the_set),
	        EVENT_TEST(bare_levels_mean_only_those),
	        EVENT_TEST(no_qualifier_makes_a_silent_zero),
	        EVENT_TEST(a_pmu_that_excludes_nothing_says_so),
	        EVENT_TEST(guests_are_left_out_unless_named),
	        EVENT_TEST(the_other_qualifiers_of_stock_are_taken),
	        EVENT_TEST(a_bad_qualifier_is_explained),
	        EVENT_TEST(variables_are_read_and_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
