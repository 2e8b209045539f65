/* SPDX-License-Identifier: BSD-3-Clause */
/* What must hold of the plans for every family of uncore units, on every described machine. */
#include "support.h"

#include "event/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_UNITS = 256 /* of one family */
};

static struct ps_catalog *catalog;

static void open_catalog(const char *root)
{
	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root}, &why));
}

static size_t terms_of(enum ps_side side, const char *name)
{
	struct ps_plan *plan;

	CHECK_OK(plan_native(catalog, side, name, &plan, &why));
	size_t count = plan->count;
	ps_plan_free(plan);
	return count;
}

/* Each of a family's units, and how many plans have had it. */
struct tally {
	const struct ps_unit *units[MAX_UNITS];
	int uses[MAX_UNITS];
	size_t count;
};

static struct tally units_of(const char *family)
{
	struct ps_machine *machine = ps_catalog_machine(catalog);
	struct tally tally = {0};

	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++) {
		const struct ps_unit *units;
		size_t count;

		if (strcmp(ps_machine_pmu_family(machine, i), family) != 0)
			continue;
		CHECK_OK(ps_machine_units(machine, pmu_named(machine, ps_machine_pmu_name(machine, i)),
		                          &units, &count, &why));
		CHECK(tally.count + count <= MAX_UNITS);
		for (size_t unit = 0; unit < count; unit++)
			tally.units[tally.count++] = &units[unit];
	}
	return tally;
}

/* Tallies the units of a plan. Returns the cause if there is none. */
static int add_plan(struct tally *tally, const char *name, const struct ps_domain *domain)
{
	struct ps_plan *plan;
	int cause = plan_native(catalog, PS_SIDE_UNCORE, name, &plan, &why);

	if (cause)
		return cause;
	for (const struct ps_counter *counter = plan->counters; counter < plan->counters + plan->count;
	     counter++) {
		size_t i = 0;

		while (i < tally->count && tally->units[i] != counter->unit)
			i++;
		if (i == tally->count || (domain && !ps_cpuset_within(&counter->unit->cpus, &domain->cpus)))
			FAIL("%s counts a unit of %s that it does not name", name, counter->pmu->name);
		tally->uses[i]++;
	}
	ps_plan_free(plan);
	return PS_OK;
}

static void check_each_once(const struct tally *tally, const char *name)
{
	for (size_t i = 0; i < tally->count; i++)
		if (tally->uses[i] != 1)
			FAIL("%s: a unit of %s is counted %d times", name, tally->units[i]->pmu->name,
			     tally->uses[i]);
}

/* The domains of a type either divide the units among them, or refuse and say what would do. */
static void check_division(const char *family, enum ps_domain_type type)
{
	struct tally tally = units_of(family);
	const struct ps_domain *domains;
	struct ps_cpuset divided = {0};
	bool is_too_small = false;
	char name[128];
	size_t count;

	CHECK_OK(ps_machine_domains(ps_catalog_machine(catalog), type, &domains, &count, &why));
	for (size_t i = 0; i < count; i++) {
		snprintf(name, sizeof name, "%s::config=1:%s=%zu", family, ps_domain_type_name(type), i);
		int cause = add_plan(&tally, name, &domains[i]);
		bool reaches_past = cause && strstr(why.text, "reaches past");

		if (cause)
			CHECK_REFUSED(cause, PS_BAD_QUALIFIER, reaches_past ? "; use " : "= takes ");
		is_too_small |= reaches_past;
		ps_cpuset_unite(&divided, &domains[i].cpus);
	}
	for (size_t i = 0; i < tally.count; i++) /* as Arrow Lake's low-power cores are in no L3 */
		tally.uses[i] += !ps_cpuset_intersects(&tally.units[i]->cpus, &divided);
	if (!is_too_small)
		check_each_once(&tally, name);
	snprintf(name, sizeof name, "%s::config=1:%s=%zu", family, ps_domain_type_name(type), count);
	CHECK_REFUSED(add_plan(&tally, name, NULL), PS_BAD_QUALIFIER, count ? "= takes 0" : "domains");
}

static void check_family(const char *family)
{
	struct tally tally = units_of(family);
	char name[128];

	snprintf(name, sizeof name, "%s::config=1", family);
	CHECK_OK(add_plan(&tally, name, NULL));
	check_each_once(&tally, name);
	if (strcmp(family, "hv_24x7") == 0) /* its core= is a counter of its own */
		return;
	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_CPU; type++)
		check_division(family, type);
}

static void check_families(const char *root)
{
	const char *last = "";

	open_catalog(root);
	struct ps_machine *machine = ps_catalog_machine(catalog);
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++) {
		if (ps_machine_pmu_is_uncore(machine, i) &&
		    strcmp(ps_machine_pmu_family(machine, i), last) != 0) {
			last = ps_machine_pmu_family(machine, i);
			check_family(last);
		}
	}
	CHECK(*last);
	ps_catalog_close(catalog);
}

TEST(each_unit_is_counted_once_however_the_machine_is_divided)
{
	static const char *const names[] = {"xeon",    "cascadelake-ap", "arrowlake", "rome",     "genoa",
	                                    "kunpeng", "grace",          "centriq",   "neoverse", "power9"};

	for (size_t i = 0; i < PS_COUNT(names); i++)
		check_families(describe(names[i]));
	check_families(describe("cascadelake-ap", "offline 0-3,16-19,9"));
	check_families(describe("neoverse", "offline 0-2"));
}

TEST(similar_names_stay_apart)
{
	open_catalog(describe("xeon"));
	CHECK_EQ(terms_of(PS_SIDE_UNCORE, "uncore_imc::event=0xff"), 2 * 6);
	CHECK_EQ(terms_of(PS_SIDE_UNCORE, "uncore_imc_free_running::event=0xff"), 2 * 2);
	CHECK_EQ(terms_of(PS_SIDE_UNCORE, "uncore_iio::event=1"), 2 * 11);
	CHECK_EQ(terms_of(PS_SIDE_UNCORE, "uncore_iio_1::event=1"), 2);
	ps_catalog_close(catalog);
}

TEST(portable_names_have_one_term_for_each_unit_and_event)
{
	static const struct {
		const char *machine, *name;
		size_t terms;
	} cases[] = {
	        {"xeon", "concept::MEM_BYTES", 24},
	        {"cascadelake-ap", "concept::MEM_READ_BYTES:package=1", 12},
	        {"cascadelake-ap", "concept::ENERGY_DRAM:die=2", 1},
	        {"arrowlake", "concept::MEM_WRITE_BYTES", 2},
	        {"rome", "concept::MEM_BYTES:package=1", 8},
	        {"genoa", "concept::MEM_READ_BYTES:package=1", 6},
	        {"genoa", "concept::SHARED_L3_MISSES:node=1", 2},
	        {"genoa", "concept::ENERGY_PACKAGE", 2},
	        {"kunpeng", "concept::MEM_READ_BYTES:node=2", 4},
	        {"grace", "concept::MEM_BYTES:socket=1", 2},
	        {"neoverse", "concept::MEM_BYTES:package=1", 2},
	};

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		open_catalog(describe(cases[i].machine));
		CHECK_EQ(terms_of(PS_SIDE_CORE, cases[i].name), cases[i].terms);
		ps_catalog_close(catalog);
	}
}

static size_t times_listed(const char *name)
{
	const struct ps_entry *entries;
	size_t count;
	size_t times = 0;

	CHECK_OK(ps_catalog_list(catalog, PS_SIDE_UNCORE, &entries, &count, &why));
	for (size_t i = 0; i < count; i++)
		times += strcmp(entries[i].name, name) == 0;
	return times;
}

TEST(a_malformed_unit_costs_the_sums_that_need_it_and_no_more)
{
	static const char *const files[] = {"uncore_imc_0/type", "uncore_imc_0/cpumask",
	                                    "uncore_imc_0/format/umask"};
	struct ps_plan *plan;

	for (size_t i = 0; i < PS_COUNT(files); i++) {
		const char *root = describe("xeon");

		put_pmu_file(root, files[i], "?");
		open_catalog(root);
		CHECK_OK(ps_catalog_access(catalog, PS_SIDE_UNCORE, &why));
		CHECK_REFUSED(plan_native(catalog, PS_SIDE_UNCORE, "uncore_imc::cas_count_read", &plan, &why),
		              PS_INVALID, files[i]);
		CHECK_REFUSED(plan_native(catalog, PS_SIDE_CORE, "concept::MEM_READ_BYTES", &plan, &why),
		              PS_INVALID, files[i]);
		CHECK_EQ(times_listed("uncore_imc::cas_count_read"), 0);
		CHECK_EQ(times_listed("uncore_imc_0::cas_count_read"), 0);
		CHECK_EQ(times_listed("uncore_imc_1::cas_count_read"), 1);
		CHECK_EQ(times_listed("power::energy-pkg"), 1);
		CHECK_EQ(terms_of(PS_SIDE_CORE, "concept::TOT_INS"), 1);
		ps_catalog_close(catalog);
	}
}

TEST(a_malformed_unit_is_not_taken_for_an_absent_one)
{
	const char *root = describe("xeon", "model=143", "pmu uncore_hbm_{0..3} intel-box");
	struct ps_plan *plan;

	open_catalog(root);
	CHECK_EQ(terms_of(PS_SIDE_CORE, "concept::MEM_READ_BYTES"), 2 * (6 + 4));
	ps_catalog_close(catalog);
	put_pmu_file(root, "uncore_hbm_2/format/umask", "?");
	open_catalog(root);
	CHECK_REFUSED(plan_native(catalog, PS_SIDE_CORE, "concept::MEM_READ_BYTES", &plan, &why), PS_INVALID,
	              "uncore_hbm_2/format/umask");
	ps_catalog_close(catalog);
}
