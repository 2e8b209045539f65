/* SPDX-License-Identifier: BSD-3-Clause */
/* A unit is one set of uncore counters: a PMU directory and one entry of its cpumask. */
#ifndef PS_MACHINE_UNIT_H
#define PS_MACHINE_UNIT_H

#include "machine/topology.h"

struct ps_unit {
	struct ps_pmu *pmu;
	enum ps_domain_type scope;
	struct ps_cpuset cpus; /* those that it serves */

	/* Private, to find it in the cpumask again: */
	int first_cpu;       /* its entry when we first looked */
	bool has_neighbours; /* other entries lie among its CPUs too */
	bool moves_anywhere; /* the kernel may move it to any CPU */
};

/*
 * In order of their domains, wherever hotplug has moved the cpumask. There are none if the PMU is not uncore,
 * or if all the CPUs that it serves are offline.
 */
int ps_machine_units(struct ps_machine *machine, struct ps_pmu *pmu, const struct ps_unit **units,
                     size_t *count, struct ps_error *error);

/*
 * The CPU to open the unit on now, as hotplug moves it. PS_NO_PMU if all its CPUs are offline.
 * Changes nothing, so it needs no lock.
 */
int ps_unit_cpu(const struct ps_unit *unit, int *cpu, struct ps_error *error);

#endif
