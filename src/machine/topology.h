/* SPDX-License-Identifier: BSD-3-Clause */
/* Topology domains: CPU sets with logical indices, in order of their lowest CPU. Read on first use. */
#ifndef PS_MACHINE_TOPOLOGY_H
#define PS_MACHINE_TOPOLOGY_H

#include "machine/machine.h"

enum ps_domain_type {
	PS_DOMAIN_SYSTEM,
	PS_DOMAIN_PACKAGE,
	PS_DOMAIN_DIE,
	PS_DOMAIN_NODE,
	PS_DOMAIN_L3,
	PS_DOMAIN_CLUSTER,
	PS_DOMAIN_CORE,
	PS_DOMAIN_CPU,
	PS_DOMAIN_TYPES,
};

struct ps_domain {
	enum ps_domain_type type;
	int index;
	struct ps_cpuset cpus;
};

/* The qualifier: "package", "l3", ... */
const char *ps_domain_type_name(enum ps_domain_type type);

/* Knows the aliases socket and module too, in any letter case. */
bool ps_domain_type_named(const char *name, enum ps_domain_type *type);

/* A type that the machine does not have gives a count of 0. */
int ps_machine_domains(struct ps_machine *machine, enum ps_domain_type type, const struct ps_domain **domains,
                       size_t *count, struct ps_error *error);

/* The domain of that type that holds the CPU. PS_BAD_QUALIFIER if none does. */
int ps_machine_domain_of(struct ps_machine *machine, enum ps_domain_type type, int cpu,
                         const struct ps_domain **domain, struct ps_error *error);

#endif
