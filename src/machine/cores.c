/* SPDX-License-Identifier: BSD-3-Clause */
/* The core PMUs and the kernel's settings: all that every program reads at its start. */
#include "machine/private.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DEFAULT_PARANOID = 2
};

struct search {
	struct ps_machine *machine;
	struct ps_cpuset online, covered;
	size_t seen; /* core PMUs, with those that are malformed or have no CPU now */
};

static bool is_exhausted(int cause)
{
	return cause == PS_NO_DESCRIPTOR || cause == PS_NO_MEMORY;
}

/* The kernel's own name for the event is the only form that is sure to reach a PMU that we do not know. */
static int find_cycles_by_name(struct ps_pmu *pmu, struct ps_error *error)
{
	static const char *const names[] = {"cpu_cycles", "cpu-cycles", "cycles"};

	for (size_t i = 0; i < PS_COUNT(names); i++) {
		int cause = ps_pmu_encode(pmu, names[i], &pmu->cycles, error);

		if (!cause || is_exhausted(cause))
			return cause;
	}
	pmu->cycles = (struct ps_encoding){.type = PERF_TYPE_HARDWARE};
	pmu->cycles.config[0] = (uint64_t)pmu->type << PS_EXTENDED_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES;
	return PS_OK;
}

static int find_cycles(struct ps_pmu *pmu, struct ps_error *error)
{
	const struct ps_family_row *row = pmu->files->row;

	pmu->cycles = (struct ps_encoding){.type = pmu->type};
	if (!row)
		return find_cycles_by_name(pmu, error);
	pmu->cycles.type = row->cycles ? pmu->type : PERF_TYPE_HARDWARE;
	pmu->cycles.config[0] = row->cycles ? row->cycles : PERF_COUNT_HW_CPU_CYCLES;
	return PS_OK;
}

static int describe_core(struct ps_pmu *pmu, const struct ps_cpuset *online, struct ps_error *error)
{
	bool has_list;
	int cause = ps_read_cpus(pmu->files->folder, "cpus", &pmu->cpus, &has_list, error);

	if (cause)
		return cause;
	if (!has_list) /* the only core PMU of an x86 or POWER machine */
		pmu->cpus = *online;
	if (ps_cpuset_next(&pmu->cpus, -1) < 0)
		return ps_fail(error, PS_NO_PMU, "%s has no CPU online", pmu->name);

	struct ps_cpuset telling = pmu->cpus;
	ps_cpuset_intersect(&telling, online);
	cause = ps_identity_read(pmu->files->root, &telling, &pmu->identity, error);
	if (!cause)
		cause = find_cycles(pmu, error);
	pmu->cycles.flags = PS_EXCLUDE_GUEST; /* as for every core counter: some drivers insist */
	return cause;
}

static int insert_core(struct ps_machine *machine, struct ps_pmu *pmu, struct ps_error *error)
{
	struct ps_pmu **cores = ps_make_room(machine->cores, machine->core_count, sizeof(struct ps_pmu *));

	if (!cores)
		return ps_fail_memory(error);
	machine->cores = cores;
	size_t place = machine->core_count++;
	for (; place && ps_cpuset_next(&cores[place - 1]->cpus, -1) > ps_cpuset_next(&pmu->cpus, -1); place--)
		cores[place] = cores[place - 1];
	cores[place] = pmu;
	return PS_OK;
}

/* A PMU that cannot be used keeps its reason, for those who name it. */
static int add_core(struct search *search, struct ps_pmu_entry *entry, struct ps_error *error)
{
	struct ps_pmu *pmu = NULL;
	int cause = ps_pmu_create(&pmu, search->machine->root, entry, PS_PMU_CORE, error);

	search->seen++;
	if (!cause)
		cause = describe_core(pmu, &search->online, error);
	if (!cause)
		cause = insert_core(search->machine, pmu, error);
	if (!cause) {
		entry->pmu = pmu;
		ps_cpuset_unite(&search->covered, &pmu->cpus);
		return PS_OK;
	}
	ps_pmu_free(pmu);
	if (is_exhausted(cause))
		return cause;
	entry->refusal = malloc(sizeof *entry->refusal);
	if (!entry->refusal)
		return ps_fail_memory(error);
	*entry->refusal = *error;
	return PS_OK;
}

/* A PMU that we do not know is a core's if it lists its CPUs. */
static int add_stranger(struct search *search, struct ps_pmu_entry *entry, struct ps_error *error)
{
	const char *root = search->machine->root;
	char path[PS_MAX_PATH];

	snprintf(path, sizeof path, PS_PMU_FOLDER "/%s/cpus", entry->name);

	int result = ps_file_find(root, path);
	if (ps_file_exhausted(result))
		return ps_file_fail(error, result, root, path);
	return result ? PS_OK : add_core(search, entry, error);
}

static int add_cores(struct search *search, struct ps_error *error)
{
	struct ps_machine *machine = search->machine;
	int cause = PS_OK;

	for (size_t i = 0; !cause && i < machine->names.count; i++)
		if (machine->entries[i].row && machine->entries[i].row->kind == PS_PMU_CORE)
			cause = add_core(search, &machine->entries[i], error);
	if (search->seen && ps_cpuset_within(&search->online, &search->covered))
		return cause;

	/* Only CPUs that are left over are a reason to look into PMUs that we do not know. */
	for (size_t i = 0; !cause && i < machine->names.count; i++)
		if (!machine->entries[i].row)
			cause = add_stranger(search, &machine->entries[i], error);
	return cause;
}

/* The value stays as it was if the setting is absent, hidden or malformed. */
static int read_setting(const char *folder, const char *path, int *value, struct ps_error *error)
{
	char text[32];
	char *end;
	int result = ps_file_read(folder, path, text, sizeof text);
	long number = strtol(text, &end, 10);

	if (*text && !*end && number >= INT_MIN && number <= INT_MAX)
		*value = (int)number;
	return ps_file_exhausted(result) ? ps_file_fail(error, result, folder, path) : PS_OK;
}

static int find_config1_bit(struct ps_pmu *pmu, const char *term, uint64_t *bit, struct ps_error *error)
{
	struct ps_encoding encoding = {0};
	int cause = ps_pmu_set_term(pmu, &encoding, term, 1, error);

	*bit = encoding.config[1];
	return is_exhausted(cause) ? cause : PS_OK;
}

static int read_arm_user_access(struct ps_machine *machine, struct ps_error *error)
{
	struct ps_policy *policy = &machine->policy;
	int allowed = 0;
	int cause = read_setting(machine->root, PS_SYSCTL_FOLDER "/perf_user_access", &allowed, error);

	if (cause || allowed != 1)
		return cause;
	cause = find_config1_bit(machine->cores[0], "rdpmc", &policy->rdpmc_bit, error);
	policy->rdpmc = policy->rdpmc_bit != 0;
	return cause;
}

static int read_user_access(struct ps_machine *machine, struct ps_error *error)
{
	const char *folder = machine->cores[0]->files->folder;
	/* Only root may read x86's setting. Others assume its default: the mapped page has the last word. */
	int rdpmc = 1;
	int result = machine->cores[0]->identity.maker == PS_ARM ? -ENOENT : ps_file_find(folder, "rdpmc");

	if (ps_file_exhausted(result))
		return ps_file_fail(error, result, folder, "rdpmc");
	if (result)
		return read_arm_user_access(machine, error);
	int cause = read_setting(folder, "rdpmc", &rdpmc, error);
	machine->policy.rdpmc = rdpmc > 0;
	return cause;
}

static int read_policy(struct ps_machine *machine, struct ps_error *error)
{
	struct ps_policy *policy = &machine->policy;
	int watchdog = 0;

	policy->paranoid = DEFAULT_PARANOID;
	int cause = read_setting(machine->root, PS_SYSCTL_FOLDER "/perf_event_paranoid", &policy->paranoid,
	                         error);
	if (cause || !machine->core_count)
		return cause;
	cause = read_setting(machine->root, PS_SYSCTL_FOLDER "/nmi_watchdog", &watchdog, error);
	policy->watchdog = watchdog > 0;
	return cause ? cause : read_user_access(machine, error);
}

void ps_machine_watched_cpus(const struct ps_machine *machine, struct ps_cpuset *cpus)
{
	struct ps_error ignored;

	if (ps_read_cpus(machine->root, PS_SYSCTL_FOLDER "/watchdog_cpumask", cpus, NULL, &ignored))
		memset(cpus, 0xff, sizeof *cpus);
}

/* A hybrid's driver also shows the PMU of a core type that this processor was made without. */
static int find_absent_core_type(const struct search *search, struct ps_error *error)
{
	struct ps_machine *machine = search->machine;
	struct ps_cpuset present;

	if (search->seen <= 1 || search->seen <= machine->core_count)
		return PS_OK;

	int cause = ps_read_cpus(machine->root, PS_CPU_FOLDER "/present", &present, NULL, error);
	machine->may_gain_core_type = cause || !ps_cpuset_within(&present, &search->covered);
	return is_exhausted(cause) ? cause : PS_OK;
}

int ps_machine_find_cores(struct ps_machine *machine, struct ps_error *error)
{
	struct search search = {.machine = machine};
	int cause = ps_read_online(machine->root, &search.online, error);

	if (is_exhausted(cause))
		return cause;

	bool knows_cpus = !cause;
	if (!knows_cpus) /* any CPU may exist, for all that we can tell */
		memset(&search.online, 0xff, sizeof search.online);
	cause = add_cores(&search, error);
	machine->has_uncounted =
	        knows_cpus && machine->core_count && !ps_cpuset_within(&search.online, &search.covered);
	if (machine->has_uncounted)
		ps_cpuset_each (cpu, &search.online)
			if (!ps_cpuset_has(&search.covered, cpu))
				ps_cpuset_add(&machine->uncounted, cpu);
	if (!cause)
		cause = find_absent_core_type(&search, error);
	return cause ? cause : read_policy(machine, error);
}
