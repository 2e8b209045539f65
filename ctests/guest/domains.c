/* SPDX-License-Identifier: BSD-3-Clause */
/* On the x86 guest, work on a CPU shows in the domain where hwloc puts that CPU, and in no other. */
#include "bench.h"

#include <hwloc.h>
#include <stdio.h>

static void compare_domains(const char *qualifier, hwloc_obj_type_t type)
{
	hwloc_topology_t topology;
	long long values[X86_CPUS];
	char name[64];

	CHECK_EQ(hwloc_topology_init(&topology), 0);
	CHECK_EQ(hwloc_topology_load(topology), 0);
	int count = hwloc_get_nbobjs_by_type(topology, type);
	CHECK_RANGE(count, 1, X86_CPUS);

	init_verbose();
	int set = empty_set(1);
	for (int index = 0; index <= count; index++) {
		snprintf(name, sizeof name, "uncore_imc_0::cas_count_read:%s=%d", qualifier, index);
		if (index < count)
			ADD(set, name);
		else
			refusal(set, name);
	}
	OK(PAPI_start(set));
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		work_on(cpu, 1 << cpu);
	OK(PAPI_stop(set, values));

	for (int index = 0; index < count; index++) {
		hwloc_const_cpuset_t cpus = hwloc_get_obj_by_type(topology, type, (unsigned)index)->cpuset;
		context("%s %d", qualifier, index);
		CHECK_EQ(values[index], 64 * (long long)hwloc_bitmap_to_ulong(cpus));
	}
	hwloc_topology_destroy(topology);
}

TEST(packages)
{
	compare_domains("package", HWLOC_OBJ_PACKAGE);
}

TEST(dies)
{
	compare_domains("die", HWLOC_OBJ_DIE);
}

TEST(nodes)
{
	compare_domains("node", HWLOC_OBJ_NUMANODE);
}

TEST(third_level_caches)
{
	compare_domains("l3", HWLOC_OBJ_L3CACHE);
}
