/* SPDX-License-Identifier: BSD-3-Clause */
/* Our domains against hwloc's: on this machine, or on the root that HWLOC_FSROOT names for both. */
#include "support.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static const struct pair {
	enum ps_domain_type ours;
	hwloc_obj_type_t theirs;
} pairs[] = {
        {PS_DOMAIN_SYSTEM, HWLOC_OBJ_MACHINE}, {PS_DOMAIN_PACKAGE, HWLOC_OBJ_PACKAGE},
        {PS_DOMAIN_DIE, HWLOC_OBJ_DIE},        {PS_DOMAIN_NODE, HWLOC_OBJ_NUMANODE},
        {PS_DOMAIN_L3, HWLOC_OBJ_L3CACHE},     {PS_DOMAIN_CLUSTER, HWLOC_OBJ_GROUP},
        {PS_DOMAIN_CORE, HWLOC_OBJ_CORE},      {PS_DOMAIN_CPU, HWLOC_OBJ_PU},
};

static struct ps_cpuset cpus_of(const struct hwloc_obj *object)
{
	struct ps_cpuset cpus = {0};

	for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0;
	     cpu = hwloc_bitmap_next(object->cpuset, cpu))
		ps_cpuset_add(&cpus, cpu);
	return cpus;
}

/* hwloc leaves out a die or a cluster that has the same CPUs as another of its objects. */
static bool may_be_merged(enum ps_domain_type type)
{
	return type == PS_DOMAIN_DIE || type == PS_DOMAIN_CLUSTER;
}

static bool hwloc_has(hwloc_topology_t topology, const struct pair *pair, const struct ps_cpuset *cpus)
{
	for (hwloc_obj_t object = hwloc_get_pu_obj_by_os_index(topology, (unsigned)ps_cpuset_next(cpus, -1));
	     object; object = object->parent) {
		struct ps_cpuset theirs = cpus_of(object);
		bool is_kind = pair->ours == PS_DOMAIN_NODE ? object->memory_arity > 0
		                                            : object->type == pair->theirs;

		if ((is_kind || may_be_merged(pair->ours)) && ps_cpuset_equal(&theirs, cpus))
			return true;
	}
	return false;
}

static bool we_have(const struct ps_domain *domains, size_t count, const struct ps_cpuset *cpus)
{
	for (size_t i = 0; i < count; i++)
		if (ps_cpuset_equal(&domains[i].cpus, cpus))
			return true;
	return false;
}

/* hwloc has other groups than clusters, and gives a node of memory alone the CPUs near it, or none. */
static bool is_domain(const struct hwloc_obj *object, size_t our_count)
{
	if (object->type == HWLOC_OBJ_GROUP)
		return object->subtype && strcmp(object->subtype, "Cluster") == 0;
	if (object->type == HWLOC_OBJ_NUMANODE && object->parent->memory_arity > 1)
		return false;
	if (object->type == HWLOC_OBJ_NUMANODE && !our_count) /* it makes up one for a kernel without NUMA */
		return object->next_cousin || object->prev_cousin;
	return !hwloc_bitmap_iszero(object->cpuset);
}

static int report(const char *who, enum ps_domain_type type, const struct ps_cpuset *cpus)
{
	char list[256];

	ps_cpuset_format(cpus, list, sizeof list);
	note("only %s has the %s %s", who, ps_domain_type_name(type), list);
	return 1;
}

static int differences(struct ps_machine *machine, hwloc_topology_t topology, const struct pair *pair)
{
	const struct ps_domain *domains;
	size_t count;
	int found = 0;

	CHECK_OK(ps_machine_domains(machine, pair->ours, &domains, &count, &why));
	for (size_t i = 0; i < count; i++)
		if (!hwloc_has(topology, pair, &domains[i].cpus))
			found += report("pmuscope", pair->ours, &domains[i].cpus);
	for (int depth = HWLOC_TYPE_DEPTH_NUMANODE; depth < hwloc_topology_get_depth(topology);
	     depth = depth < 0 ? 0 : depth + 1) {
		for (hwloc_obj_t object = NULL;
		     (object = hwloc_get_next_obj_by_depth(topology, depth, object));) {
			struct ps_cpuset cpus = cpus_of(object);

			if (object->type == pair->theirs && is_domain(object, count) &&
			    !we_have(domains, count, &cpus))
				found += report("hwloc", pair->ours, &cpus);
		}
	}
	note("%s: %zu", ps_domain_type_name(pair->ours), count);
	return found;
}

TEST(the_domains_are_those_of_hwloc)
{
	struct ps_machine *machine = open_machine(getenv("HWLOC_FSROOT"));
	hwloc_topology_t topology;
	int found = 0;

	/* Both must judge by sysfs, and not by CPUID or by the CPUs that this job may use. */
	setenv("HWLOC_COMPONENTS", "linux,stop", 1);
	CHECK_EQ(hwloc_topology_init(&topology), 0);
	CHECK_EQ(hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED), 0);
	CHECK_EQ(hwloc_topology_load(topology), 0);
	for (size_t i = 0; i < PS_COUNT(pairs); i++)
		found += differences(machine, topology, &pairs[i]);
	ps_machine_close(machine);
	hwloc_topology_destroy(topology);
	CHECK_EQ(found, 0);
}
