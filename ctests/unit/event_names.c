/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of names, the common qualifiers, and the PMUSCOPE_ variables. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event_support.h"

static void check_privilege(const char *name, unsigned always, unsigned never)
{
	CHECK_OK(make_plan(name));
	CHECK_EQ(plan->counters[0].encoding.always, always);
	CHECK_EQ(plan->counters[0].encoding.never, never);
}

static unsigned flags_of(const char *name)
{
	CHECK_OK(make_plan(name));
	return plan->counters[0].encoding.flags;
}

static const char *full_name(const char *name)
{
	CHECK_OK(make_plan(name));
	return plan->name;
}

TEST(malformed_names_are_refused)
{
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
	        "cpu/event=1",
	        "perf::../..:id",
	        "cycl\xc3\xa9s",
	};

	boot(describe("intel"));
	for (size_t i = 0; i < PS_COUNT(names); i++)
		CHECK_NO_PLAN(names[i], PS_INVALID, "");
	CHECK_EQ(kernel.opens, 0);
	CHECK_EQ(kernel.libpfm4_starts, 0);
}

TEST(names_past_the_limits_are_refused)
{
	char name[PS_MAX_NAME + 2] = "cycles";

	boot(describe("intel"));
	for (int i = 0; i < 49; i++)
		snprintf(name + strlen(name), sizeof name - strlen(name), ":m%d", i);
	CHECK_NO_PLAN(name, PS_INVALID, "at most 48");
	memset(name, 'x', PS_MAX_NAME + 1);
	CHECK_NO_PLAN(name, PS_INVALID, "at most 1023 bytes");
	name[PS_MAX_NAME] = '\0';
	CHECK_NO_PLAN(name, PS_NO_EVENT, "no event is named xxx");
}

TEST(a_plan_has_the_full_name)
{
	boot(describe("alderlake"));
	CHECK_TEXT(full_name("page-faults:U"), "perf::PAGE-FAULTS:u");
	CHECK_TEXT(full_name("PERF::perf_count_hw_cache_l1d.read.miss"),
	           "perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS");
	CHECK_TEXT(full_name("concept::tot_ins:PMU=CPU_ATOM"), "concept::TOT_INS:pmu=cpu_atom");
	CHECK_TEXT(full_name("cpu_core::EVENT=0x51:Umask=1"), "cpu_core::event=0x51:umask=1");
	CHECK_TEXT(full_name("msr::TSC"), "msr::tsc");
	CHECK_TEXT(full_name("r1c2"), "perf_raw::r1c2");
}

TEST(a_level_with_a_value_leaves_the_others_to_the_set)
{
	boot(describe("intel"));
	check_privilege("perf::PAGE-FAULTS", 0, 0);
	check_privilege("perf::PAGE-FAULTS:k=1", PS_KERNEL, 0);
	check_privilege("concept::TOT_INS:u=0", 0, PS_USER);
	check_privilege("cpu::instructions:u=n:k=y:h=F", PS_KERNEL, PS_USER | PS_HYPERVISOR);
}

TEST(bare_levels_mean_only_those)
{
	boot(describe("intel"));
	check_privilege("perf::PAGE-FAULTS:k", PS_KERNEL, PS_USER | PS_HYPERVISOR);
	check_privilege("concept::TOT_INS:u:k", PS_USER | PS_KERNEL, PS_HYPERVISOR);
	check_privilege("cpu::instructions:u:h=1", PS_USER | PS_HYPERVISOR, PS_KERNEL);
}

TEST(no_qualifier_makes_a_silent_zero)
{
	boot(describe("intel"));
	check_privilege("perf::CS", PS_KERNEL, 0);
	check_privilege("perf::MIGRATIONS:k", PS_KERNEL, PS_USER | PS_HYPERVISOR);
	check_privilege("software::config=11", PS_KERNEL, 0);
	CHECK_NO_PLAN("perf::CS:u", PS_BAD_QUALIFIER, "only in the kernel");
	CHECK_NO_PLAN("perf::CS:k=0", PS_BAD_QUALIFIER, "only in the kernel");
	CHECK_NO_PLAN("perf::CYCLES:u=0:k=0:h=0", PS_BAD_QUALIFIER, "every");
	CHECK_NO_PLAN("perf::CYCLES:mg=0:mh=0", PS_BAD_QUALIFIER, "both");
}

TEST(the_hypervisor_level_alone_is_only_for_cores_that_have_one)
{
	static const char *const names[] = {
	        "perf::PAGE-FAULTS:h", "task-clock:h",      "faults:u=0:k=0",     "cycles:h",
	        "cycles:u=0:k=0",      "cpu::event=0xc0:h", "concept::TOT_INS:h", "r11:u=0:k=0:h=1"};

	for (const char *const *x86 = (const char *const[]){"intel", "amd", NULL}; *x86; x86++) {
		boot(describe(*x86));
		for (size_t i = 0; i < PS_COUNT(names); i++) {
			context("%s on %s", names[i], *x86);
			CHECK_NO_PLAN(names[i], PS_BAD_QUALIFIER, "no hypervisor level");
		}
		check_privilege("cycles:k:h", PS_KERNEL | PS_HYPERVISOR, PS_USER);
	}
	for (const char *const *other = (const char *const[]){"arm", "power9", NULL}; *other; other++) {
		context("%s", *other);
		boot(describe(*other));
		check_privilege("cycles:h", PS_HYPERVISOR, PS_USER | PS_KERNEL);
		CHECK_NO_PLAN("perf::PAGE-FAULTS:h", PS_BAD_QUALIFIER, "no hypervisor level");
	}
}

TEST(a_pmu_that_excludes_nothing_says_so)
{
	boot(describe("intel"));
	check_privilege("msr::tsc:u=1", PS_ANY_PRIVILEGE, 0);
	CHECK_NO_PLAN("msr::tsc:u", PS_BAD_QUALIFIER, "msr counts at every privilege level");
	CHECK_NO_PLAN("msr::tsc:mh", PS_BAD_QUALIFIER, "cannot tell the host");
}

TEST(guests_are_left_out_unless_named)
{
	boot(describe("intel"));
	CHECK_EQ(flags_of("cycles"), PS_EXCLUDE_GUEST);
	CHECK_EQ(flags_of("cycles:mg=0:mh=1"), PS_EXCLUDE_GUEST);
	CHECK_EQ(flags_of("cycles:mg"), PS_EXCLUDE_HOST);
	CHECK_EQ(flags_of("cycles:mh=0"), PS_EXCLUDE_HOST);
	CHECK_EQ(flags_of("cycles:mg:mh"), 0);
}

TEST(the_other_qualifiers_of_stock_are_taken)
{
	boot(describe("intel"));
	CHECK_EQ(flags_of("cycles:excl:pinned=1:period=1000"), PS_EXCLUDE_GUEST | PS_EXCLUSIVE | PS_PINNED);
	CHECK_EQ(flags_of("cycles:excl=0:pinned=0:freq=0x10"), PS_EXCLUDE_GUEST);
	CHECK_OK(make_plan("cycles:precise=2:cpu=3"));
	CHECK_EQ(plan->counters[0].encoding.precise, 2);
	CHECK_EQ(plan->counters[0].cpu, 3);
	CHECK_OK(make_plan("cycles:hw_smpl"));
	CHECK_EQ(plan->counters[0].encoding.precise, 1);
	CHECK_EQ(plan->counters[0].cpu, -1);
}

TEST(a_bad_qualifier_is_explained)
{
	boot(describe("intel"));
	CHECK_NO_PLAN("cycles:bogus", PS_BAD_QUALIFIER, "no unit mask or qualifier bogus");
	CHECK_NO_PLAN("cycles:u=2", PS_BAD_QUALIFIER, "from 0 to 1");
	CHECK_NO_PLAN("cycles:u:u=0", PS_BAD_QUALIFIER, "two values");
	CHECK_NO_PLAN("cycles:cpu=0:cpu=1", PS_BAD_QUALIFIER, "two values");
	CHECK_NO_PLAN("cycles:precise=4", PS_BAD_QUALIFIER, "from 0 to 3");
	CHECK_NO_PLAN("cycles:period=0", PS_BAD_QUALIFIER, "from 1 to");
	CHECK_NO_PLAN("cycles:period=99999999999999999999", PS_BAD_QUALIFIER, "from 1 to");
	CHECK_NO_PLAN("cycles:period=1:freq=1", PS_BAD_QUALIFIER, "not both");
	CHECK_NO_PLAN("cycles:cpu=4", PS_BAD_QUALIFIER, "cpu= takes 0-3");
	CHECK_NO_PLAN("cycles:cpu=-1", PS_BAD_QUALIFIER, "cpu= takes 0-3");
	CHECK_NO_PLAN("cycles:package=0", PS_BAD_QUALIFIER, "follows a thread");
	CHECK_NO_PLAN("cycles:pmu=cpu_atom", PS_BAD_QUALIFIER, "pmu= takes cpu");
	CHECK_NO_PLAN("page-faults:pmu=cpu", PS_BAD_QUALIFIER, "does not apply");
}

TEST(variables_are_read_and_checked)
{
	struct ps_settings settings;

	setenv("PMUSCOPE_BACKEND", "Stock", 1);
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	setenv("PMUSCOPE_PARTIAL", "0", 1);
	setenv("PMUSCOPE_KEEP", "", 1);
	setenv("PMUSCOPE_SYSROOT", "", 1);
	setenv("PMUSCOPE_TABLES", "site", 1);
	CHECK_OK(ps_settings_from_environment(&settings, &why));
	CHECK(settings.stock && settings.verbose && !settings.partial && !settings.keep && !settings.sysroot);
	CHECK_TEXT(settings.tables, "site");
	setenv("PMUSCOPE_BACKEND", "stok", 1);
	CHECK_REFUSED(ps_settings_from_environment(&settings, &why), PS_INVALID,
	              "it takes stock or pmuscope");
	CHECK(settings.verbose && !settings.stock);
}
