/* SPDX-License-Identifier: BSD-3-Clause */
/* Domains are matched by their CPUs alone: the kernel's ids can be sparse, repeated or -1. */
#include "machine/private.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_CACHES = 16 /* of one CPU */
};

struct type;

/* Finds the CPUs that share a domain with one. They are none at the start. */
typedef int reader(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                   struct ps_error *error);

static reader read_system, read_listed, read_node, read_l3, read_cpu;

static const struct type {
	const char *name, *alias;
	reader *read;
	const char *list; /* in a CPU's topology/ */
	const char *id;   /* there too: -1 where the list is only a placeholder */
	bool wide;        /* few, so that reading them costs little */
} types[PS_DOMAIN_TYPES] = {
        [PS_DOMAIN_SYSTEM] = {"system", NULL, read_system, NULL, NULL, true},
        [PS_DOMAIN_PACKAGE] = {"package", "socket", read_listed, "core_siblings_list", NULL, true},
        [PS_DOMAIN_DIE] = {"die", NULL, read_listed, "die_cpus_list", "die_id", true},
        [PS_DOMAIN_NODE] = {"node", NULL, read_node, NULL, NULL, true},
        [PS_DOMAIN_L3] = {"l3", NULL, read_l3, NULL, NULL, true},
        [PS_DOMAIN_CLUSTER] = {"cluster", "module", read_listed, "cluster_cpus_list", "cluster_id", false},
        [PS_DOMAIN_CORE] = {"core", NULL, read_listed, "thread_siblings_list", NULL, false},
        [PS_DOMAIN_CPU] = {"cpu", NULL, read_cpu, NULL, NULL, false},
};

const char *ps_domain_type_name(enum ps_domain_type type)
{
	return types[type].name;
}

bool ps_domain_type_named(const char *name, enum ps_domain_type *type)
{
	for (enum ps_domain_type each = 0; each < PS_DOMAIN_TYPES; each++) {
		if (ps_compare_caseless(name, types[each].name) == 0 ||
		    (types[each].alias && ps_compare_caseless(name, types[each].alias) == 0)) {
			*type = each;
			return true;
		}
	}
	return false;
}

int ps_read_cpus(const char *folder, const char *path, struct ps_cpuset *cpus, bool *found,
                 struct ps_error *error)
{
	/* A running set reads the usual list with no allocation. The longest is too much for a small stack.
	 */
	char usual[512], *longest = NULL;
	int cause = PS_OK, result = ps_file_read(folder, path, usual, sizeof usual);

	if (result == -EFBIG) {
		if (!(longest = malloc(PS_MAX_CPU_LIST)))
			return ps_fail_memory(error);
		result = ps_file_read(folder, path, longest, PS_MAX_CPU_LIST);
	}
	if (found)
		*found = !result;
	if (result && !(found && ps_file_absent(result)))
		cause = ps_file_fail(error, result, folder, path);
	else if (!ps_cpuset_parse(cpus, longest ? longest : usual))
		cause = ps_file_malformed(error, folder, path, "a list of CPUs below 8192, such as 0-3,8");
	free(longest);
	return cause;
}

int ps_read_online(const char *root, struct ps_cpuset *cpus, struct ps_error *error)
{
	int cause = ps_read_cpus(root, PS_CPU_FOLDER "/online", cpus, NULL, error);

	if (!cause && ps_cpuset_next(cpus, -1) < 0)
		return ps_file_malformed(error, root, PS_CPU_FOLDER "/online", "at least one CPU");
	return cause;
}

static int read_system(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                       struct ps_error *error)
{
	(void)type;
	(void)cpu;
	return ps_read_online(root, cpus, error);
}

static int read_cpu(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                    struct ps_error *error)
{
	(void)root;
	(void)type;
	(void)error;
	ps_cpuset_add(cpus, cpu);
	return PS_OK;
}

/* A list of siblings, which must hold the CPU itself. */
static int read_own_list(const char *root, const char *path, int cpu, struct ps_cpuset *cpus,
                         struct ps_error *error)
{
	bool found = false;
	int cause = ps_read_cpus(root, path, cpus, &found, error);

	if (!cause && found && !ps_cpuset_has(cpus, cpu))
		return ps_file_malformed(error, root, path, "its own CPU");
	return cause;
}

static int read_listed(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                       struct ps_error *error)
{
	char path[PS_MAX_PATH];
	char id[32];

	if (type->id) {
		snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d/topology/%s", cpu, type->id);
		int result = ps_file_read(root, path, id, sizeof id);
		if (result && !ps_file_absent(result))
			return ps_file_fail(error, result, root, path);
		if (strcmp(id, "-1") == 0)
			return PS_OK;
	}
	snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d/topology/%s", cpu, type->list);
	return read_own_list(root, path, cpu, cpus, error);
}

/* As a mask, because POWER has no list for its caches before Linux 5.8. */
static int read_cache_sharers(const char *root, int cpu, int cache, struct ps_cpuset *cpus,
                              struct ps_error *error)
{
	char path[PS_MAX_PATH];
	char *mask = malloc(PS_MAX_TEXT);

	if (!mask)
		return ps_fail_memory(error);
	snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d/cache/index%d/shared_cpu_map", cpu, cache);
	int result = ps_file_read(root, path, mask, PS_MAX_TEXT);
	bool is_sound = ps_cpuset_parse_mask(cpus, mask) && ps_cpuset_has(cpus, cpu);
	free(mask);
	if (result)
		return ps_file_absent(result) ? PS_OK : ps_file_fail(error, result, root, path);
	return is_sound ? PS_OK : ps_file_malformed(error, root, path, "a mask with its own CPU");
}

static int read_l3(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                   struct ps_error *error)
{
	char path[PS_MAX_PATH];
	char level[32];

	(void)type;
	for (int cache = 0; cache < MAX_CACHES; cache++) {
		snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d/cache/index%d/level", cpu, cache);
		int result = ps_file_read(root, path, level, sizeof level);
		if (result)
			return ps_file_absent(result) ? PS_OK : ps_file_fail(error, result, root, path);
		if (strcmp(level, "3") == 0)
			return read_cache_sharers(root, cpu, cache, cpus, error);
	}
	return PS_OK;
}

/* Finds the name of a CPU's node, to which its folder has a link. It stays empty if there is none. */
static int find_node(const char *root, int cpu, char *node, size_t size, struct ps_error *error)
{
	char path[PS_MAX_PATH];
	struct ps_names entries;

	snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d", cpu);
	int result = ps_file_list(root, path, &entries);
	if (result)
		return ps_file_absent(result) ? PS_OK : ps_file_fail(error, result, root, path);
	for (size_t i = 0; i < entries.count; i++)
		if (ps_is_node_name(entries.names[i]) && (!*node || strverscmp(entries.names[i], node) < 0))
			snprintf(node, size, "%s", entries.names[i]);
	ps_names_free(&entries);
	return PS_OK;
}

bool ps_is_node_name(const char *name)
{
	return strncmp(name, "node", strlen("node")) == 0 && ps_is_digit(name[strlen("node")]);
}

static int read_node(const char *root, const struct type *type, int cpu, struct ps_cpuset *cpus,
                     struct ps_error *error)
{
	char path[PS_MAX_PATH];
	char node[32] = "";
	int cause = find_node(root, cpu, node, sizeof node, error);

	(void)type;
	if (cause || !*node)
		return cause;
	snprintf(path, sizeof path, PS_NODE_FOLDER "/%s/cpulist", node);
	return read_own_list(root, path, cpu, cpus, error);
}

int ps_read_siblings(const char *root, enum ps_domain_type type, int cpu, struct ps_cpuset *cpus,
                     struct ps_error *error)
{
	*cpus = (struct ps_cpuset){0};
	return types[type].read(root, &types[type], cpu, cpus, error);
}

/* Reads the CPU's domain into the list's next place, and keeps it if there is one. */
static int add_domain(const struct ps_machine *machine, enum ps_domain_type type, int cpu,
                      struct ps_domains *list, struct ps_cpuset *placed, struct ps_error *error)
{
	struct ps_domain *domains = ps_make_room(list->domains, list->count, sizeof *domains);

	if (!domains)
		return ps_fail_memory(error);
	list->domains = domains;

	struct ps_domain *domain = &domains[list->count];
	int cause = ps_read_siblings(machine->root, type, cpu, &domain->cpus, error);
	if (cause || !ps_cpuset_has(&domain->cpus, cpu))
		return cause;
	ps_cpuset_intersect(&domain->cpus, &machine->topology->online);
	if (ps_cpuset_intersects(&domain->cpus, placed))
		return ps_fail(error, PS_INVALID,
		               "the topology is malformed: the %s of CPU %d overlaps another",
		               types[type].name, cpu);
	ps_cpuset_unite(placed, &domain->cpus);
	domain->type = type;
	domain->index = (int)list->count++;
	return PS_OK;
}

/* Asks only the lowest CPU of each domain. */
static int read_domains(const struct ps_machine *machine, enum ps_domain_type type, struct ps_domains *list,
                        struct ps_error *error)
{
	struct ps_cpuset *placed = calloc(1, sizeof *placed);
	int cause = PS_OK;

	if (!placed)
		return ps_fail_memory(error);
	ps_cpuset_each (cpu, &machine->topology->online)
		if (!cause && !ps_cpuset_has(placed, cpu))
			cause = add_domain(machine, type, cpu, list, placed, error);
	free(placed);
	return cause;
}

static int load_type(struct ps_machine *machine, enum ps_domain_type type, struct ps_error *error)
{
	struct ps_domains list = {.known = true};

	if (machine->topology->types[type].known)
		return PS_OK;
	int cause = read_domains(machine, type, &list, error);
	if (cause)
		free(list.domains);
	else
		machine->topology->types[type] = list;
	return cause;
}

/*
 * The wide types are read together: if a CPU went offline in between, a die would no longer equal its
 * package. A fault in one of them is reported when that type is asked for.
 */
static int load_topology(struct ps_machine *machine, struct ps_error *error)
{
	struct ps_topology *topology = calloc(1, sizeof *topology);

	if (!topology)
		return ps_fail_memory(error);
	int cause = ps_read_online(machine->root, &topology->online, error);
	if (cause) {
		free(topology);
		return cause;
	}
	machine->topology = topology;
	for (enum ps_domain_type type = 0; type < PS_DOMAIN_TYPES; type++)
		if (types[type].wide)
			load_type(machine, type, error);
	return PS_OK;
}

void ps_topology_free(struct ps_topology *topology)
{
	for (int type = 0; topology && type < PS_DOMAIN_TYPES; type++)
		free(topology->types[type].domains);
	free(topology);
}

int ps_machine_domains(struct ps_machine *machine, enum ps_domain_type type, const struct ps_domain **domains,
                       size_t *count, struct ps_error *error)
{
	int cause = machine->topology ? PS_OK : load_topology(machine, error);
	struct ps_domains list = {0};

	if (machine->topology) {
		cause = load_type(machine, type, error);
		list = machine->topology->types[type];
	}
	*domains = list.domains;
	*count = list.count;
	return cause;
}

int ps_machine_domain_of(struct ps_machine *machine, enum ps_domain_type type, int cpu,
                         const struct ps_domain **domain, struct ps_error *error)
{
	const struct ps_domain *domains;
	size_t count;
	int cause = ps_machine_domains(machine, type, &domains, &count, error);

	if (cause)
		return cause;
	for (size_t i = 0; i < count; i++) {
		if (ps_cpuset_has(&domains[i].cpus, cpu)) {
			*domain = &domains[i];
			return PS_OK;
		}
	}
	if (ps_cpuset_has(&machine->topology->online, cpu))
		return ps_fail(error, PS_BAD_QUALIFIER, "CPU %d is in no %s that the kernel describes", cpu,
		               types[type].name);
	char online[256];
	ps_cpuset_format(&machine->topology->online, online, sizeof online);
	return ps_fail(error, PS_BAD_QUALIFIER, "CPU %d is offline or does not exist; the CPUs are %s", cpu,
	               online);
}
