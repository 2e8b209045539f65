/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/private.h"
#include "machine/snapshot.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A tree without the file is not a snapshot but a plain copy of sys/ and proc/, which serves as well. */
static int check_format(const char *root, struct ps_error *error)
{
	char text[64];
	uint64_t format;
	int result = ps_file_read(root, PS_SNAPSHOT_FILE, text, sizeof text);

	if (result)
		return ps_file_absent(result) ? PS_OK : ps_file_fail(error, result, root, PS_SNAPSHOT_FILE);
	if (strcmp(text, PS_SNAPSHOT_UNFINISHED) == 0)
		return ps_fail(error, PS_INVALID, "the snapshot in %s was never finished; take it again",
		               root);
	if (strncmp(text, "format ", strlen("format ")) != 0 ||
	    !ps_parse_number(text + strlen("format "), &format) || !format)
		return ps_file_malformed(error, root, PS_SNAPSHOT_FILE, "a line such as \"format 1\"");
	if (format > PS_SNAPSHOT_FORMAT)
		return ps_fail(error, PS_UNSUPPORTED,
		               "%s is a snapshot in %s, and this release reads up to format %d; use a newer "
		               "pmuscope",
		               root, text, PS_SNAPSHOT_FORMAT);
	return PS_OK;
}

/* The root is made absolute, as the program may change its directory before we read the rest. */
static int set_root(struct ps_machine *machine, const char *root, struct ps_error *error)
{
	machine->root = root ? realpath(root, NULL) : strdup("");
	if (!machine->root && (!root || errno == ENOMEM))
		return ps_fail_memory(error);
	if (!machine->root)
		return ps_fail(error, PS_INVALID, "cannot read the machine in \"%s\": %s", root,
		               strerror(errno));
	if (!root)
		return PS_OK;
	int cause = check_format(machine->root, error);
	if (cause)
		return cause;
	int result = ps_file_find(machine->root, PS_CPU_FOLDER);
	if (ps_file_absent(result))
		return ps_fail(error, PS_INVALID, "%s does not describe a machine: it has no " PS_CPU_FOLDER,
		               root);
	return result ? ps_file_fail(error, result, root, PS_CPU_FOLDER) : PS_OK;
}

static int naturally(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int list_pmus(struct ps_machine *machine, struct ps_error *error)
{
	struct ps_names *names = &machine->names;
	int result = ps_file_list(machine->root, PS_PMU_FOLDER, names);

	/* Where a sandbox hides the folder, software events still count. */
	if (result && !ps_file_absent(result) && (result != -EACCES || *machine->root))
		return ps_file_fail(error, result, machine->root, PS_PMU_FOLDER);
	if (!ps_names_have(names, "software") && !ps_names_add(names, "software"))
		return ps_fail_memory(error);
	ps_names_sort(names, naturally);

	machine->entries = calloc(names->count, sizeof *machine->entries);
	if (!machine->entries)
		return ps_fail_memory(error);
	for (size_t i = 0; i < names->count; i++) {
		struct ps_pmu_entry *entry = &machine->entries[i];

		entry->name = names->names[i];
		entry->row = ps_family_of(entry->name);
		entry->family = strdup(entry->name);
		if (!entry->family)
			return ps_fail_memory(error);
		ps_family_shorten(entry->row, entry->family);
	}
	return PS_OK;
}

int ps_machine_open(struct ps_machine **out, const char *root, struct ps_error *error)
{
	struct ps_machine *machine = calloc(1, sizeof *machine);

	if (!machine)
		return ps_fail_memory(error);
	int cause = set_root(machine, root, error);
	if (!cause)
		cause = list_pmus(machine, error);
	if (!cause)
		cause = ps_machine_find_pmu(machine, "software", &machine->software, error);
	if (!cause)
		cause = ps_machine_find_cores(machine, error);
	if (cause)
		ps_machine_close(machine);
	else
		*out = machine;
	return cause;
}

void ps_machine_close(struct ps_machine *machine)
{
	if (!machine)
		return;
	for (size_t i = 0; machine->entries && i < machine->names.count; i++) {
		ps_pmu_free(machine->entries[i].pmu);
		free(machine->entries[i].refusal);
		free(machine->entries[i].family);
	}
	while (machine->surveys) {
		struct ps_survey *survey = machine->surveys;

		machine->surveys = survey->next;
		free(survey);
	}
	ps_topology_free(machine->topology);
	ps_names_free(&machine->names);
	free(machine->entries);
	free(machine->cores);
	free(machine->root);
	free(machine);
}

bool ps_machine_is_described(const struct ps_machine *machine)
{
	return machine->root[0] != '\0';
}

const char *ps_machine_root(const struct ps_machine *machine)
{
	return machine->root;
}

const struct ps_policy *ps_machine_policy(const struct ps_machine *machine)
{
	return &machine->policy;
}

const struct ps_cpuset *ps_machine_uncounted(const struct ps_machine *machine)
{
	return machine->has_uncounted ? &machine->uncounted : NULL;
}

bool ps_machine_is_hybrid(const struct ps_machine *machine)
{
	return machine->core_count > 1 || machine->has_uncounted;
}

bool ps_machine_has_core_types(const struct ps_machine *machine)
{
	return ps_machine_is_hybrid(machine) || machine->may_gain_core_type;
}

bool ps_machine_may_gain_core_type(const struct ps_machine *machine)
{
	return machine->may_gain_core_type;
}

size_t ps_machine_core_count(const struct ps_machine *machine)
{
	return machine->core_count;
}

struct ps_pmu *ps_machine_core(const struct ps_machine *machine, size_t index)
{
	return index < machine->core_count ? machine->cores[index] : NULL;
}

struct ps_pmu *ps_machine_software(const struct ps_machine *machine)
{
	return machine->software;
}

size_t ps_machine_pmu_count(const struct ps_machine *machine)
{
	return machine->names.count;
}

const char *ps_machine_pmu_name(const struct ps_machine *machine, size_t index)
{
	return machine->entries[index].name;
}

const char *ps_machine_pmu_family(const struct ps_machine *machine, size_t index)
{
	return machine->entries[index].family;
}

bool ps_machine_pmu_is_in(const struct ps_machine *machine, size_t index, const char *family)
{
	return !ps_compare_caseless(machine->entries[index].family, family) ||
	       !ps_compare_caseless(machine->entries[index].name, family);
}

size_t ps_machine_first_in(const struct ps_machine *machine, const char *family)
{
	size_t index = 0;

	while (index < machine->names.count && !ps_machine_pmu_is_in(machine, index, family))
		index++;
	return index;
}

/* A PMU that we do not know is uncore if it has a cpumask. Returns 0 or -errno. */
static int find_kind(const struct ps_machine *machine, struct ps_pmu_entry *entry, enum ps_pmu_kind *kind)
{
	char path[PS_MAX_PATH];

	if (entry->pmu || entry->row) {
		*kind = entry->pmu ? entry->pmu->kind : entry->row->kind;
		return 0;
	}
	if (!entry->sought_cpumask) {
		snprintf(path, sizeof path, PS_PMU_FOLDER "/%s/cpumask", entry->name);
		int result = ps_file_find(machine->root, path);
		if (result && !ps_file_absent(result))
			return result;
		entry->has_cpumask = !result;
		entry->sought_cpumask = true;
	}
	*kind = entry->has_cpumask ? PS_PMU_UNCORE : PS_PMU_TASK;
	return 0;
}

bool ps_machine_pmu_is_uncore(struct ps_machine *machine, size_t index)
{
	enum ps_pmu_kind kind = PS_PMU_OTHER;

	return find_kind(machine, &machine->entries[index], &kind) == 0 && kind == PS_PMU_UNCORE;
}

int ps_machine_pmu(struct ps_machine *machine, size_t index, struct ps_pmu **out, struct ps_error *error)
{
	struct ps_pmu_entry *entry = &machine->entries[index];
	enum ps_pmu_kind kind = PS_PMU_OTHER;

	if (entry->refusal) {
		*error = *entry->refusal;
		return (int)error->cause;
	}
	int result = find_kind(machine, entry, &kind);
	if (result)
		return ps_file_fail(error, result, PS_PMU_FOLDER, entry->name);
	int cause = entry->pmu ? PS_OK : ps_pmu_create(&entry->pmu, machine->root, entry, kind, error);
	if (!cause)
		*out = entry->pmu;
	return cause;
}

int ps_machine_find_pmu(struct ps_machine *machine, const char *name, struct ps_pmu **out,
                        struct ps_error *error)
{
	const struct ps_names *names = &machine->names;
	char **found = bsearch(&name, names->names, names->count, sizeof name, naturally);

	if (!found)
		return ps_fail(error, PS_NO_PMU, "this machine has no PMU named %s", name);
	return ps_machine_pmu(machine, (size_t)(found - names->names), out, error);
}

static bool is_file_name(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/') && strnlen(name, NAME_MAX + 1) <= NAME_MAX;
}

/* Gives the first place where tracefs is mounted, or where we may not look. */
static int find_tracefs(const char *root, const char **place)
{
	static const char *const places[] = {"sys/kernel/tracing/events", "sys/kernel/debug/tracing/events"};
	int result = -ENOENT;

	for (size_t i = 0; i < PS_COUNT(places) && ps_file_absent(result); i++) {
		*place = places[i];
		result = ps_file_find(root, *place);
	}
	return result;
}

int ps_machine_tracepoint(struct ps_machine *machine, const char *system, const char *name, uint64_t *id,
                          struct ps_error *error)
{
	const char *place = NULL;
	char path[PS_MAX_PATH];
	char text[32];

	if (!is_file_name(system) || !is_file_name(name))
		return ps_fail(error, PS_NO_EVENT, "no tracepoint is named %s:%s", system, name);
	if (ps_file_absent(find_tracefs(machine->root, &place)))
		return ps_fail(error, PS_NO_EVENT,
		               "no tracepoint %s:%s: tracefs is not mounted on /sys/kernel/tracing", system,
		               name);
	snprintf(path, sizeof path, "%s/%s/%s/id", place, system, name);
	int result = ps_file_read(machine->root, path, text, sizeof text);
	if (ps_file_absent(result)) {
		ps_to_lower(path);
		result = ps_file_read(machine->root, path, text, sizeof text);
	}
	if (ps_file_absent(result))
		return ps_fail(error, PS_NO_EVENT, "no tracepoint is named %s:%s", system, name);
	if (result)
		return ps_file_fail(error, result, machine->root, path);
	return ps_parse_number(text, id) ? PS_OK : ps_file_malformed(error, machine->root, path, "a number");
}
