/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel publishes only a CPU to open each unit on. Its scope is the domain type that explains those
 * CPUs. In doubt a unit gets a scope that is too wide, which refuses a question, and never one that is too
 * narrow, which would answer it wrongly.
 */
#include "machine/private.h"

#include <stdlib.h>
#include <string.h>

/* What is known while one PMU's units are found. */
struct inference {
	struct ps_machine *machine;
	struct ps_pmu *pmu;
	const struct ps_family_row *row; /* or NULL */
	struct ps_cpuset mask;
	struct ps_cpuset online; /* now, which may be fewer than the topology has */
	enum ps_domain_type scope;
	bool has_scope;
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

static int measure_fit(const struct inference *inference, enum ps_domain_type type,
                       const struct ps_cpuset *cpus, struct fit *fit, struct ps_error *error)
{
	const struct ps_domain *domains;
	struct ps_cpuset held = {0};
	size_t count;
	int occupied = 0;
	int cause = usable_domains(inference->machine, type, &domains, &count, error);

	fit->covers = count > 0;
	for (size_t i = 0; i < count; i++) {
		if (ps_cpuset_intersects(&domains[i].cpus, cpus)) {
			ps_cpuset_unite(&held, &domains[i].cpus);
			occupied++;
		} else if (ps_cpuset_intersects(&domains[i].cpus, &inference->online)) {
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
		if (strcmp(machine->entries[i].family, family) != 0)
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

static void set_scope(struct inference *inference, enum ps_domain_type scope)
{
	inference->scope = scope;
	inference->has_scope = true;
}

/* A scope fits if each domain has a unit: of this PMU or, where a PMU has just one, of its family. */
static int try_scope(struct inference *inference, enum ps_domain_type scope, struct ps_error *error)
{
	const struct ps_survey *survey = NULL;
	struct fit fit;
	int cause = measure_fit(inference, scope, &inference->mask, &fit, error);

	if (cause || !fit.apart)
		return cause;
	if (!fit.covers && ps_cpuset_count(&inference->mask) == 1) {
		cause = survey_family(inference->machine, inference->pmu->family, &survey, error);
		/* CPUs that a driver took at random can cover the packages by chance. */
		if (cause || (inference->row->moves_anywhere && !survey->in_package_order))
			return cause;
		cause = measure_fit(inference, scope, &survey->cpus, &fit, error);
	}
	if (!cause && fit.covers)
		set_scope(inference, scope);
	return cause;
}

/* Linux 6.10 lists a CPU of each of Zen's dies for RAPL, though all of them read their package's counter. */
static int scope_of_zen_energy(struct inference *inference, struct ps_error *error)
{
	struct ps_identity identity;
	struct fit fit;

	if (strcmp(inference->pmu->name, "power") != 0)
		return PS_OK;
	int cause = ps_identity_read(inference->machine->root, &inference->online, &identity, error);
	if (cause || !ps_is_zen(&identity))
		return cause;
	cause = measure_fit(inference, PS_DOMAIN_PACKAGE, &inference->mask, &fit, error);
	if (!cause && fit.holds) {
		inference->merges = true;
		set_scope(inference, PS_DOMAIN_PACKAGE);
	}
	return cause;
}

static int scope_by_table(struct inference *inference, struct ps_error *error)
{
	const enum ps_domain_type *scope = inference->row->scopes;
	struct fit fit;

	if (*scope == PS_DOMAIN_SYSTEM) {
		inference->merges = true;
		set_scope(inference, PS_DOMAIN_SYSTEM);
		return PS_OK;
	}
	int cause = scope_of_zen_energy(inference, error);
	for (; !cause && !inference->has_scope && *scope != PS_DOMAIN_SYSTEM; scope++)
		cause = try_scope(inference, *scope, error);
	if (cause || inference->has_scope || inference->row->moves_anywhere || scope[-1] != PS_DOMAIN_PACKAGE)
		return cause;

	/* A package may have none of these units, as when it has no memory. */
	cause = measure_fit(inference, PS_DOMAIN_PACKAGE, &inference->mask, &fit, error);
	if (!cause && fit.apart)
		set_scope(inference, PS_DOMAIN_PACKAGE);
	return cause;
}

/*
 * The widest type with one entry in each domain, or else the narrowest with some in each. A lone entry tells
 * nothing, as many drivers take whichever CPU they were loaded on.
 */
static int scope_by_cpumask(struct inference *inference, struct ps_error *error)
{
	set_scope(inference, PS_DOMAIN_SYSTEM);
	if (ps_cpuset_count(&inference->mask) == 1)
		return PS_OK;
	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_TYPES; type++) {
		struct fit fit;
		int cause = measure_fit(inference, type, &inference->mask, &fit, error);

		if (cause)
			return cause;
		if (fit.holds && fit.covers)
			set_scope(inference, type);
		if (fit.apart && fit.covers)
			break;
	}
	return PS_OK;
}

/* People call a package's only die the package. */
static void prefer_package(struct inference *inference)
{
	const struct ps_domains *types = inference->machine->topology->types;
	const struct ps_domains *dies = &types[PS_DOMAIN_DIE];
	const struct ps_domains *packages = &types[PS_DOMAIN_PACKAGE];

	if (inference->scope != PS_DOMAIN_DIE || dies->count != packages->count)
		return;
	for (size_t i = 0; i < dies->count; i++)
		if (!ps_cpuset_equal(&dies->domains[i].cpus, &packages->domains[i].cpus))
			return;
	inference->scope = PS_DOMAIN_PACKAGE;
}

/* Makes a unit of each entry, domain by domain. */
static void fill_units(const struct inference *inference, struct ps_pmu_files *files)
{
	const struct ps_domains *list = &inference->machine->topology->types[inference->scope];
	bool moves_anywhere =
	        inference->scope == PS_DOMAIN_SYSTEM || (inference->row && inference->row->moves_anywhere);
	bool alone = inference->merges || ps_cpuset_count(&inference->mask) == 1;

	for (size_t i = 0; i < list->count; i++) {
		struct ps_cpuset entries = inference->mask;

		ps_cpuset_intersect(&entries, &list->domains[i].cpus);
		ps_cpuset_each (cpu, &entries) {
			files->units[files->unit_count++] = (struct ps_unit){
			        .pmu = inference->pmu,
			        .scope = inference->scope,
			        .cpus = list->domains[i].cpus,
			        .first_cpu = cpu,
			        .has_neighbours = !inference->merges && ps_cpuset_count(&entries) > 1,
			        .moves_anywhere = moves_anywhere && alone,
			};
			if (inference->merges)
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
static int scope_of_associated(const struct inference *inference, struct ps_unit *unit,
                               struct ps_error *error)
{
	const struct ps_family_row *row = inference->row;
	int least = ps_cpuset_count(&unit->cpus);
	int size = PS_MAX_CPUS + 1;
	int cause = PS_OK;

	for (size_t i = 0; !cause && size > least && row && row->scopes[i] != PS_DOMAIN_SYSTEM; i++)
		cause = try_holder(inference->machine, row->scopes[i], unit, &size, error);
	for (enum ps_domain_type type = 0; !cause && size > least && type < PS_DOMAIN_TYPES; type++)
		cause = try_holder(inference->machine, type, unit, &size, error);
	return cause;
}

static int make_units(struct inference *inference, struct ps_error *error)
{
	struct ps_pmu_files *files = inference->pmu->files;
	struct ps_unit unit = {.pmu = inference->pmu,
	                       .first_cpu = ps_cpuset_next(&inference->mask, -1),
	                       .moves_anywhere = true};
	bool found;
	int cause = ps_read_cpus(files->folder, "associated_cpus", &unit.cpus, &found, error);

	if (cause)
		return cause;
	ps_cpuset_intersect(&unit.cpus, &inference->machine->topology->online);
	if (ps_cpuset_next(&unit.cpus, -1) >= 0 && ps_cpuset_count(&inference->mask) == 1) {
		cause = scope_of_associated(inference, &unit, error);
		if (!cause)
			files->units[files->unit_count++] = unit;
		return cause;
	}
	if (inference->row)
		cause = scope_by_table(inference, error);
	if (!cause && !inference->has_scope)
		cause = scope_by_cpumask(inference, error);
	if (cause)
		return cause;
	prefer_package(inference);
	fill_units(inference, files);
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
static int check_mask(const struct inference *inference, struct ps_error *error)
{
	const struct ps_pmu_files *files = inference->pmu->files;
	bool is_empty = ps_cpuset_next(&inference->mask, -1) < 0;
	struct ps_cpuset present;
	bool found = false;

	if (!is_empty && ps_cpuset_within(&inference->mask, &inference->online))
		return PS_OK;
	int cause = ps_read_cpus(files->root, PS_CPU_FOLDER "/present", &present, &found, error);
	if (cause || !found)
		return cause;
	if (is_empty ? ps_cpuset_within(&present, &inference->online)
	             : !ps_cpuset_within(&inference->mask, &present))
		return ps_file_malformed(error, files->folder, "cpumask", "CPUs that this machine has");
	return PS_OK;
}

static int load_units(struct ps_machine *machine, struct ps_pmu *pmu, struct ps_error *error)
{
	struct inference inference = {.machine = machine, .pmu = pmu, .row = pmu->files->row};
	struct ps_pmu_files *files = pmu->files;
	const struct ps_domain *system;
	size_t count;
	int cause = ps_machine_domains(machine, PS_DOMAIN_SYSTEM, &system, &count, error);

	if (!cause)
		cause = ps_read_online(machine->root, &inference.online, error);
	if (!cause)
		cause = read_mask(pmu, &inference.mask, error);
	if (!cause)
		cause = check_mask(&inference, error);
	if (cause)
		return cause;
	ps_cpuset_intersect(&inference.mask, &inference.online);
	int entries = ps_cpuset_count(&inference.mask);
	if (!entries)
		return PS_OK;
	if (!count || !ps_cpuset_within(&inference.mask, &system->cpus))
		return ps_fail(error, PS_UNSUPPORTED,
		               "%s is on a CPU that came online after the topology was read; start the "
		               "program again",
		               pmu->name);
	free(files->units);
	files->units = calloc((size_t)entries, sizeof *files->units);
	return files->units ? make_units(&inference, error) : ps_fail_memory(error);
}

int ps_machine_units(struct ps_machine *machine, struct ps_pmu *pmu, const struct ps_unit **units,
                     size_t *count, struct ps_error *error)
{
	int cause = pmu->kind == PS_PMU_UNCORE && !pmu->files->unit_count ? load_units(machine, pmu, error)
	                                                                  : PS_OK;

	*units = pmu->files->units;
	*count = pmu->files->unit_count;
	return cause;
}

/* The unit may have moved to a CPU that was offline when the topology was read. Its siblings show that. */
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
	if (unit->has_neighbours)
		return ps_fail(error, PS_NO_PMU,
		               "%s has left CPU %d, and the topology does not tell where that unit went",
		               unit->pmu->name, *cpu);

	struct ps_cpuset own = mask;
	if (!unit->moves_anywhere)
		ps_cpuset_intersect(&own, &unit->cpus);
	*cpu = ps_cpuset_next(&own, -1);
	return *cpu >= 0 ? PS_OK : find_newcomer(unit, &mask, cpu, error);
}
