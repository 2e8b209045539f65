/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's own names: PMU::EVENT and PMU::TERM=VALUE. */
#ifndef PS_EVENT_SYSFS_H
#define PS_EVENT_SYSFS_H

#include "event/draft.h"
#include "event/listing.h"

struct ps_family {
	const char *name;
	enum ps_side side;
};

/* Fills catalog->families, with no PMU loaded. */
int ps_sysfs_find_families(struct ps_catalog *catalog, struct ps_error *error);

/* PS_NO_PMU unless the machine has shared units. */
int ps_sysfs_check_shared(struct ps_catalog *catalog, struct ps_error *error);

/* The first PMU with that name or family, and the proper spelling of that; PS_NO_PMU if there is none. */
int ps_sysfs_find(struct ps_machine *machine, const char **prefix, struct ps_pmu **pmu,
                  struct ps_error *error);

/* Keeps the fields that are the PMU's own terms from being read as common qualifiers. */
void ps_sysfs_reserve_terms(struct ps_name *name, struct ps_pmu *pmu);

/* Encodes a named event (or NULL), with further "term=value,..." over it. */
int ps_sysfs_encode(struct ps_pmu *pmu, const char *event, const char *terms, struct ps_native *native,
                    struct ps_error *error);

/* Adds the draft's event as one PMU that follows a thread names it. The context is not used. */
ps_core_adder ps_sysfs_add;

/* Plans a name whose prefix found that PMU. */
int ps_sysfs_plan(struct ps_draft *draft, struct ps_pmu *pmu);
void ps_sysfs_list(struct ps_listing *listing);

#endif
