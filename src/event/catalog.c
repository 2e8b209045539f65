/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "event/journal.h"
#include "event/libpfm.h"
#include "event/probe.h"
#include "event/sysfs.h"

int ps_catalog_open(struct ps_catalog **out, const struct ps_settings *settings, struct ps_error *error)
{
	struct ps_catalog *catalog = calloc(1, sizeof *catalog);

	if (!catalog)
		return ps_fail_memory(error);
	if (ps_machine_open(&catalog->machine, settings->sysroot, error) ||
	    ps_tables_open(&catalog->tables, catalog->machine, settings->tables, error) ||
	    ps_journal_load(catalog, error)) {
		ps_catalog_close(catalog);
		return (int)error->cause;
	}
	*out = catalog;
	return PS_OK;
}

void ps_catalog_close(struct ps_catalog *catalog)
{
	if (!catalog)
		return;
	for (enum ps_side side = 0; side < PS_SIDES; side++) {
		free((void *)catalog->prefixes[side].names);
		free(catalog->lists[side].entries);
		ps_pool_free(catalog->lists[side].pool);
	}
	free(catalog->answers);
	free(catalog->journal);
	free(catalog->families);
	free(catalog->pfm_pmus);
	ps_pool_free(catalog->pool);
	if (catalog->tables)
		ps_tables_close(catalog->tables);
	if (catalog->machine)
		ps_machine_close(catalog->machine);
	free(catalog);
}

struct ps_machine *ps_catalog_machine(const struct ps_catalog *catalog)
{
	return catalog->machine;
}

struct ps_tables *ps_catalog_tables(const struct ps_catalog *catalog)
{
	return catalog->tables;
}

static int check_cores(struct ps_catalog *catalog, struct ps_error *error)
{
	int cause = ps_fail_plainly(error, PS_NO_PMU, "no hardware PMU");

	for (size_t i = 0; cause == PS_NO_PMU && i < ps_machine_core_count(catalog->machine); i++)
		cause = ps_probe_core(catalog, ps_machine_core(catalog->machine, i), error);
	return cause;
}

int ps_catalog_access(struct ps_catalog *catalog, enum ps_side side, struct ps_error *error)
{
	if (side == PS_SIDE_CORE)
		return check_cores(catalog, error);
	return ps_sysfs_check_shared(catalog, error) ? (int)error->cause
	                                             : ps_probe_whole_cpus(catalog, error);
}

/* A list of prefixes while it is made. After a failure nothing more is added. */
struct gathering {
	struct ps_catalog *catalog;
	struct ps_prefixes list;
	struct ps_error *error;
	int cause;
};

static void append(struct gathering *gathering, const char *name)
{
	struct ps_prefixes *list = &gathering->list;

	if (gathering->cause)
		return;

	const char **names =
	        name ? (const char **)ps_make_room((void *)list->names, list->count, sizeof *names) : NULL;

	if (!names) {
		gathering->cause = ps_fail_memory(gathering->error);
		return;
	}
	list->names = names;
	names[list->count++] = name;
}

static bool is_among(const struct ps_prefixes *list, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(list->names[i], name))
			return true;
	return false;
}

static void add(struct gathering *gathering, const char *name)
{
	if (!name || !is_among(&gathering->list, gathering->list.count, name))
		append(gathering, name);
}

static void add_families(struct gathering *gathering, enum ps_side side)
{
	const struct ps_catalog *catalog = gathering->catalog;

	for (size_t i = 0; i < catalog->family_count; i++)
		if (catalog->families[i].side == side)
			add(gathering, catalog->families[i].name);
}

/* The table spares us initialising libpfm4, unless the user makes that play another PMU. */
static void add_vendor_core(struct gathering *gathering, const struct ps_pmu *core)
{
	struct ps_catalog *catalog = gathering->catalog;
	const char *names = ps_tables_facts(catalog->tables, core)->libpfm4;
	char name[64];

	if (names && !getenv("LIBPFM_FORCE_PMU")) {
		while (ps_next_word(&names, name, sizeof name))
			add(gathering, ps_pool_string(&catalog->pool, name));
		if (!strcmp(core->identity.vendor, "GenuineIntel"))
			add(gathering, "ix86arch");
		return;
	}
	if (!gathering->cause)
		gathering->cause = ps_pfm_detect(catalog, PS_SIDE_CORE, gathering->error);
	ps_pfm_each (pmu, catalog)
		if (ps_pfm_serves(catalog, pmu, core))
			add(gathering, pmu->name);
}

static void gather_core(struct gathering *gathering)
{
	const struct ps_machine *machine = gathering->catalog->machine;

	add(gathering, "perf");
	add(gathering, "concept");
	add(gathering, "perf_raw");
	for (size_t i = 0; i < ps_machine_core_count(machine); i++) {
		add_vendor_core(gathering, ps_machine_core(machine, i));
		add(gathering, ps_machine_core(machine, i)->name);
	}
	add_families(gathering, PS_SIDE_CORE);
}

/* Without permission the kernel's own prefixes stay, so that their names are refused with the reason. */
static void gather_uncore(struct gathering *gathering)
{
	struct ps_catalog *catalog = gathering->catalog;
	struct ps_error denial;

	add_families(gathering, PS_SIDE_UNCORE);

	size_t families = gathering->list.count;

	if (!gathering->cause && !ps_catalog_access(catalog, PS_SIDE_UNCORE, &denial))
		gathering->cause = ps_pfm_detect(catalog, PS_SIDE_UNCORE, gathering->error);
	ps_pfm_each (pmu, catalog)
		if (pmu->side == PS_SIDE_UNCORE)
			add(gathering, pmu->family);
	ps_pfm_each (pmu, catalog)
		if (pmu->side == PS_SIDE_UNCORE)
			add(gathering, pmu->name);

	size_t known = gathering->list.count;

	for (size_t i = 0; i < ps_machine_pmu_count(catalog->machine); i++) {
		const char *name = ps_machine_pmu_name(catalog->machine, i);

		if (is_among(&gathering->list, families, ps_machine_pmu_family(catalog->machine, i)) &&
		    !is_among(&gathering->list, known, name))
			append(gathering, name);
	}
}

int ps_catalog_prefixes(struct ps_catalog *catalog, enum ps_side side, const char *const **names,
                        size_t *count, struct ps_error *error)
{
	struct ps_prefixes *list = &catalog->prefixes[side];

	if (!list->names) {
		struct gathering gathering = {catalog, {0}, error, ps_sysfs_find_families(catalog, error)};

		(side == PS_SIDE_CORE ? gather_core : gather_uncore)(&gathering);
		if (gathering.cause) {
			free((void *)gathering.list.names);
			return gathering.cause;
		}
		*list = gathering.list;
	}
	*names = list->names;
	*count = list->count;
	return PS_OK;
}
