/* SPDX-License-Identifier: BSD-3-Clause */
/* What a PMU's name tells: its kind, its family, and the domain that each of its units counts for. */
#ifndef PS_MACHINE_FAMILY_H
#define PS_MACHINE_FAMILY_H

#include "machine/topology.h"

/* Which part of a name tells instances apart. */
enum ps_instance {
	PS_INSTANCE_SUFFIX,  /* a last word that is a number, if there is one: uncore_imc_3 */
	PS_INSTANCE_ADDRESS, /* the last word: smmuv3_pmcg_ff88840 */
	PS_INSTANCE_NUMBERS, /* the number that ends any word: hisi_sccl3_l3c12 */
	PS_INSTANCE_NONE,
};

enum {
	PS_MAX_SCOPES = 3
};

struct ps_family_row {
	const char *pattern; /* a name, or the start of one and "*" */
	enum ps_pmu_kind kind;
	enum ps_instance instance;
	/*
	 * Uncore PMUs: the scopes that the hardware can have, of which the first that fits the topology
	 * holds. PS_DOMAIN_SYSTEM ends the list; alone, it means that the cpumask says nothing about
	 * locality.
	 */
	enum ps_domain_type scopes[PS_MAX_SCOPES + 1];
	bool moves_anywhere; /* the driver prefers a CPU near the unit, but takes any */
	size_t sure_group;   /* these two as in struct ps_pmu */
	bool may_lack_units;
	const char *wide_umask; /* a format/umask that comes with more counters, and how many */
	size_t wide_sure_group;
	bool refuses_exclusion; /* true of all uncore PMUs too */
	unsigned cycles;        /* core PMUs: the raw code of cycles; 0 where the generic event serves */
};

/* NULL for a name that we do not know. */
const struct ps_family_row *ps_family_of(const char *name);

/* Cuts the instance out of a name. Accepts a NULL family. */
void ps_family_shorten(const struct ps_family_row *family, char *name);

#endif
