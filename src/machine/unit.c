/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel publishes only a CPU to open each unit on. Its scope is the domain type that explains those
 * CPUs. In doubt a unit gets a scope that is too wide, which refuses a question, and never one that is too
 * narrow, which would answer it wrongly.
 */
#include "machine/private.h"

#include <stdlib.h>
#include <string.h>

enum {
	FIRST_ZEN_FAMILY = 0x17
};

/* What is known while one PMU's units are found. */
struct placement {
	struct ps_machine *machine;
	struct ps_pmu *pmu;
	const struct ps_family_row *row; /* or NULL */
	struct ps_cpuset mask;
	struct ps_cpuset online; /* now, which may be fewer than the topology has */
	enum ps_domain_type scope;
	bool placed;
	bool merges; /* all the entries within a domain reach the same counters */
};

/* How some CPUs lie in the domains of one type. */
struct fit {
	bool holds;  /* each is in a domain */
	bool apart;  /* and no two in the same */
	bool covers; /* each domain that is online has one */
};

/* A type whose files are malformed has no domains here, so that another can serve. */
static int usable_domains(struct ps_machine *machine, enum ps_domain_type type,
                          const struct ps_domain **domains, size_t *count, struct ps_error *error)
{
	int cause = ps_machine_domains(machine, type, domains, count, error);

	return cause == PS_INVALID ? PS_OK : cause;
}

static int measure_fit(const struct placement *placement, enum ps_domain_type type,
                       const struct ps_cpuset *cpus, struct fit *fit, struct ps_error *error)
{
	const struct ps_domain *domains;
	struct ps_cpuset held = {0};
	size_t count;
	int occupied = 0;
	int cause = usable_domains(placement->machine, type, &domains, &count, error);

	fit->covers = count > 0;
	for (size_t i = 0; i < count; i++) {
		if (ps_cpuset_intersects(&domains[i].cpus, cpus)) {
			ps_cpuset_unite(&held, &domains[i].cpus);
			occupied++;
		} else if (ps_cpuset_intersects(&domains[i].cpus, &placement->online)) {
			fit->covers = false;
		}
	}
	fit->holds = ps_cpuset_within(cpus, &held);
	fit->apart = fit->holds && occupied == ps_cpuset_count(cpus);
	return cause;
}

/* A PMU whose cpumask is malformed adds nothing, and is refused when its own turn comes. */
static int survey_pmu(struct ps_machine *machine, size_t index, struct ps_survey *survey, int *last_package,
                      struct ps_error *error)
{
	const struct ps_domain *package;
	struct ps_cpuset mask;
	struct ps_pmu *pmu;
	int cause = ps_machine_pmu(machine, index, &pmu, error);

	if (!cause)
		cause = ps_read_cpus(pmu->files->folder, "cpumask", &mask, NULL, error);
	if (!cause) {
		ps_cpuset_unite(&survey->cpus, &mask);
		cause = ps_machine_domain_of(machine, PS_DOMAIN_PACKAGE, ps_cpuset_next(&mask, -1), &package,
		                             error);
	}
	if (!cause) {
		survey->in_package_order &= package->index >= *last_package;
		*last_package = package->index;
	}
	return cause == PS_INVALID || cause == PS_BAD_QUALIFIER ? PS_OK : cause;
}

static int survey_family(struct ps_machine *machine, const char *family, const struct ps_survey **out,
                         struct ps_error *error)
{
	struct ps_survey survey = {.next = machine->surveys, .family = family, .in_package_order = true};
	int last_package = 0;

	for (*out = machine->surveys; *out; *out = (*out)->next)
		if (strcmp((*out)->family, family) == 0)
			return PS_OK;
	for (size_t i = 0; i < machine->names.count; i++) {
		if (strcmp(machine->slots[i].family, family) != 0)
			continue;
		int cause = survey_pmu(machine, i, &survey, &last_package, error);
		if (cause)
			return cause;
	}
	struct ps_survey *kept = malloc(sizeof *kept);
	if (!kept)
		return ps_fail_memory(error);
	*kept = survey;
	*out = machine->surveys = kept;
	return PS_OK;
}

static void place(struct placement *placement, enum ps_domain_type scope)
{
	placement->scope = scope;
	placement->placed = true;
}

/* A scope fits if each domain has a unit: of this PMU or, where a PMU has just one, of its family. */
static int try_scope(struct placement *placement, enum ps_domain_type scope, struct ps_error *error)
{
	const struct ps_survey *survey = NULL;
	struct fit fit;
	int cause = measure_fit(placement, scope, &placement->mask, &fit, error);

	if (cause || !fit.apart)
		return cause;
	if (!fit.covers && ps_cpuset_count(&placement->mask) == 1) {
		cause = survey_family(placement->machine, placement->pmu->family, &survey, error);
		/* CPUs that a driver took at random can cover the packages by chance. */
		if (cause || (placement->row->roams && !survey->in_package_order))
			return cause;
		cause = measure_fit(placement, scope, &survey->cpus, &fit, error);
	}
	if (!cause && fit.covers)
		place(placement, scope);
	return cause;
}

/* Linux 6.10 lists a CPU of each of Zen's dies for RAPL, though all of them read their package's counter. */
static int place_zen_energy(struct placement *placement, struct ps_error *error)
{
	struct ps_identity identity;
	struct fit fit;

	if (strcmp(placement->pmu->name, "power") != 0)
		return PS_OK;
	int cause = ps_identity_read(placement->machine->root, &placement->online, &identity, error);
	if (cause || strcmp(identity.vendor, "AuthenticAMD") != 0 || identity.family < FIRST_ZEN_FAMILY)
		return cause;
	cause = measure_fit(placement, PS_DOMAIN_PACKAGE, &placement->mask, &fit, error);
	if (!cause && fit.holds) {
		placement->merges = true;
		place(placement, PS_DOMAIN_PACKAGE);
	}
	return cause;
}

static int place_by_table(struct placement *placement, struct ps_error *error)
{
	const enum ps_domain_type *scope = placement->row->scopes;
	struct fit fit;

	if (*scope == PS_DOMAIN_SYSTEM) {
		placement->merges = true;
		place(placement, PS_DOMAIN_SYSTEM);
		return PS_OK;
	}
	int cause = place_zen_energy(placement, error);
	for (; !cause && !placement->placed && *scope != PS_DOMAIN_SYSTEM; scope++)
		cause = try_scope(placement, *scope, error);
	if (cause || placement->placed || placement->row->roams || scope[-1] != PS_DOMAIN_PACKAGE)
		return cause;

	/* A package may have none of these units, as when it has no memory. */
	cause = measure_fit(placement, PS_DOMAIN_PACKAGE, &placement->mask, &fit, error);
	if (!cause && fit.apart)
		place(placement, PS_DOMAIN_PACKAGE);
	return cause;
}

/*
 * The widest type with one entry in each domain, or else the narrowest with some in each. A lone entry tells
 * nothing, as many drivers take whichever CPU they were loaded on.
 */
static int place_by_inference(struct placement *placement, struct ps_error *error)
{
	place(placement, PS_DOMAIN_SYSTEM);
	if (ps_cpuset_count(&placement->mask) == 1)
		return PS_OK;
	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_TYPES; type++) {
		struct fit fit;
		int cause = measure_fit(placement, type, &placement->mask, &fit, error);

		if (cause)
			return cause;
		if (fit.holds && fit.covers)
			place(placement, type);
		if (fit.apart && fit.covers)
			break;
	}
	return PS_OK;
}

/* People call a package's only die the package. */
static void prefer_package(struct placement *placement)
{
	const struct ps_domains *types = placement->machine->topology->types;
	const struct ps_domains *dies = &types[PS_DOMAIN_DIE];
	const struct ps_domains *packages = &types[PS_DOMAIN_PACKAGE];

	if (placement->scope != PS_DOMAIN_DIE || dies->count != packages->count)
		return;
	for (size_t i = 0; i < dies->count; i++)
		if (!ps_cpuset_equal(&dies->domains[i].cpus, &packages->domains[i].cpus))
			return;
	placement->scope = PS_DOMAIN_PACKAGE;
}

/* Makes a unit of each entry, domain by domain. */
static void fill_units(const struct placement *placement, struct ps_pmu_files *files)
{
	const struct ps_domains *list = &placement->machine->topology->types[placement->scope];
	bool roams = placement->scope == PS_DOMAIN_SYSTEM || (placement->row && placement->row->roams);
	bool alone = placement->merges || ps_cpuset_count(&placement->mask) == 1;

	for (size_t i = 0; i < list->count; i++) {
		struct ps_cpuset entries = placement->mask;

		ps_cpuset_intersect(&entries, &list->domains[i].cpus);
		ps_cpuset_each (cpu, &entries) {
			files->units[files->unit_count++] = (struct ps_unit){
			        .pmu = placement->pmu,
			        .scope = placement->scope,
			        .cpus = list->domains[i].cpus,
			        .first_cpu = cpu,
			        .crowded = !placement->merges && ps_cpuset_count(&entries) > 1,
			        .roams = roams && alone,
			};
			if (placement->merges)
				break;
		}
	}
}

/* Takes the type for a unit if its domain is the smallest so far that holds all the unit's CPUs. */
static int try_holder(struct ps_machine *machine, enum ps_domain_type type, struct ps_unit *unit, int *size,
                      struct ps_error *error)
{
	const struct ps_domain *domain = NULL;
	int cause = ps_machine_domain_of(machine, type, ps_cpuset_next(&unit->cpus, -1), &domain, error);

	if (cause)
		return cause == PS_INVALID || cause == PS_BAD_QUALIFIER ? PS_OK : cause;
	if (ps_cpuset_within(&unit->cpus, &domain->cpus) && ps_cpuset_count(&domain->cpus) < *size) {
		*size = ps_cpuset_count(&domain->cpus);
		unit->scope = type;
	}
	return PS_OK;
}

/* The driver names the CPUs that its one unit serves, so only the scope's name is left to find. */
static int place_associated(const struct placement *placement, struct ps_unit *unit, struct ps_error *error)
{
	const struct ps_family_row *row = placement->row;
	int least = ps_cpuset_count(&unit->cpus);
	int size = PS_MAX_CPUS + 1;
	int cause = PS_OK;

	for (size_t i = 0; !cause && size > least && row && row->scopes[i] != PS_DOMAIN_SYSTEM; i++)
		cause = try_holder(placement->machine, row->scopes[i], unit, &size, error);
	for (enum ps_domain_type type = 0; !cause && size > least && type < PS_DOMAIN_TYPES; type++)
		cause = try_holder(placement->machine, type, unit, &size, error);
	return cause;
}

static int make_units(struct placement *placement, struct ps_error *error)
{
	struct ps_pmu_files *files = placement->pmu->files;
	struct ps_unit unit = {
	        .pmu = placement->pmu, .first_cpu = ps_cpuset_next(&placement->mask, -1), .roams = true};
	bool found;
	int cause = ps_read_cpus(files->folder, "associated_cpus", &unit.cpus, &found, error);

	if (cause)
		return cause;
	ps_cpuset_intersect(&unit.cpus, &placement->machine->topology->online);
	if (ps_cpuset_next(&unit.cpus, -1) >= 0 && ps_cpuset_count(&placement->mask) == 1) {
		cause = place_associated(placement, &unit, error);
		if (!cause)
			files->units[files->unit_count++] = unit;
		return cause;
	}
	if (placement->row)
		cause = place_by_table(placement, error);
	if (!cause && !placement->placed)
		cause = place_by_inference(placement, error);
	if (cause)
		return cause;
	prefer_package(placement);
	fill_units(placement, files);
	return PS_OK;
}

/* POWER's hypervisor PMUs had no cpumask before Linux 5.9: any CPU reaches them. */
static int read_mask(const struct ps_pmu *pmu, struct ps_cpuset *mask, struct ps_error *error)
{
	const struct ps_pmu_files *files = pmu->files;
	bool may_lack = files->row && files->row->scopes[0] == PS_DOMAIN_SYSTEM;
	bool found = true;
	int cause = ps_read_cpus(files->folder, "cpumask", mask, may_lack ? &found : NULL, error);

	return cause || found ? cause : ps_read_online(files->root, mask, error);
}

/*
 * A cpumask is empty, or keeps naming a CPU that has gone, only because of hotplug. If that cannot be the
 * reason, units are missing that a sum must not leave out.
 */
static int check_mask(const struct placement *placement, struct ps_error *error)
{
	const struct ps_pmu_files *files = placement->pmu->files;
	bool is_empty = ps_cpuset_next(&placement->mask, -1) < 0;
	struct ps_cpuset present;
	bool found = false;

	if (!is_empty && ps_cpuset_within(&placement->mask, &placement->online))
		return PS_OK;
	int cause = ps_read_cpus(files->root, PS_CPU_FOLDER "/present", &present, &found, error);
	if (cause || !found)
		return cause;
	if (is_empty ? ps_cpuset_within(&present, &placement->online)
	             : !ps_cpuset_within(&placement->mask, &present))
		return ps_file_malformed(error, files->folder, "cpumask", "CPUs that this machine has");
	return PS_OK;
}

static int load_units(struct ps_machine *machine, struct ps_pmu *pmu, struct ps_error *error)
{
	struct placement placement = {.machine = machine, .pmu = pmu, .row = pmu->files->row};
	struct ps_pmu_files *files = pmu->files;
	const struct ps_domain *system;
	size_t count;
	int cause = ps_machine_domains(machine, PS_DOMAIN_SYSTEM, &system, &count, error);

	if (!cause)
		cause = ps_read_online(machine->root, &placement.online, error);
	if (!cause)
		cause = read_mask(pmu, &placement.mask, error);
	if (!cause)
		cause = check_mask(&placement, error);
	if (cause)
		return cause;
	ps_cpuset_intersect(&placement.mask, &placement.online);
	int entries = ps_cpuset_count(&placement.mask);
	if (!entries)
		return PS_OK;
	if (!count || !ps_cpuset_within(&placement.mask, &system->cpus))
		return ps_fail(error, PS_UNSUPPORTED,
		               "%s is on a CPU that came online after the topology was read; start the "
		               "program again",
		               pmu->name);
	free(files->units);
	files->units = calloc((size_t)entries, sizeof *files->units);
	return files->units ? make_units(&placement, error) : ps_fail_memory(error);
}

int ps_machine_units(struct ps_machine *machine, struct ps_pmu *pmu, const struct ps_unit **units,
                     size_t *count, struct ps_error *error)
{
	int cause = pmu->kind == PS_PMU_SHARED && !pmu->files->unit_count ? load_units(machine, pmu, error)
	                                                                  : PS_OK;

	*units = pmu->files->units;
	*count = pmu->files->unit_count;
	return cause;
}

/* Finds an entry that was offline when the topology was read, by the company that it keeps now. */
static int find_newcomer(const struct ps_unit *unit, const struct ps_cpuset *mask, int *cpu,
                         struct ps_error *error)
{
	struct ps_cpuset siblings;

	ps_cpuset_each (entry, mask) {
		int cause = ps_read_siblings(unit->pmu->files->root, unit->scope, entry, &siblings, error);
		if (cause)
			return cause;
		if (ps_cpuset_intersects(&siblings, &unit->cpus)) {
			*cpu = entry;
			return PS_OK;
		}
	}
	char list[128];
	ps_cpuset_format(&unit->cpus, list, sizeof list);
	return ps_fail(error, PS_NO_PMU, "%s is out of reach: the CPUs of its %s (%s) are offline",
	               unit->pmu->name, ps_domain_type_name(unit->scope), list);
}

int ps_unit_cpu(const struct ps_unit *unit, int *cpu, struct ps_error *error)
{
	struct ps_cpuset mask;
	struct ps_cpuset online;
	int cause = read_mask(unit->pmu, &mask, error);

	if (!cause)
		cause = ps_read_online(unit->pmu->files->root, &online, error);
	if (cause)
		return cause;
	ps_cpuset_intersect(&mask, &online);
	*cpu = unit->first_cpu;
	if (ps_cpuset_has(&mask, *cpu))
		return PS_OK;
	if (unit->crowded)
		return ps_fail(error, PS_NO_PMU,
		               "%s has left CPU %d, and the topology does not tell where that unit went",
		               unit->pmu->name, *cpu);

	struct ps_cpuset own = mask;
	if (!unit->roams)
		ps_cpuset_intersect(&own, &unit->cpus);
	*cpu = ps_cpuset_next(&own, -1);
	return *cpu >= 0 ? PS_OK : find_newcomer(unit, &mask, cpu, error);
}
