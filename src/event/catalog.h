/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that can be named on one machine. A catalog reads and probes on demand and remembers the answers,
 * so callers with several threads hold a lock around every call.
 */
#ifndef PS_EVENT_CATALOG_H
#define PS_EVENT_CATALOG_H

#include "event/plan.h"
#include "event/table.h"

enum {
	PS_MAX_NAME = 1023
};

/* The PMUSCOPE_* variables. */
struct ps_settings {
	const char *sysroot, *tables; /* or NULL */
	bool verbose, partial, release, stock;
};

int ps_settings_from_environment(struct ps_settings *settings, struct ps_error *error);

/* Which names are meant. Every concept:: name is on the core side, the shared ones too. */
enum ps_side {
	PS_SIDE_CORE,
	PS_SIDE_UNCORE,
	PS_SIDES
};

struct ps_catalog;

int ps_catalog_open(struct ps_catalog **out, const struct ps_settings *settings, struct ps_error *error);
void ps_catalog_close(struct ps_catalog *catalog);
struct ps_machine *ps_catalog_machine(const struct ps_catalog *catalog);
struct ps_tables *ps_catalog_tables(const struct ps_catalog *catalog);

/*
 * PS_OK if this user can count on that side's hardware; else why not (no hardware PMU, no permission).
 * Reads no topology.
 */
int ps_catalog_access(struct ps_catalog *catalog, enum ps_side side, struct ps_error *error);

/*
 * Makes the plan for a name, for the caller to free. Each encoding whose support is in doubt has been tried
 * on this kernel, unless the machine is only described. Affinity and free counters are the set's business.
 * With PS_INCOMPLETE the text lists the choices.
 */
int ps_catalog_plan(struct ps_catalog *catalog, enum ps_side side, const char *name, struct ps_plan **out,
                    struct ps_error *error);

/* The same for "concept::NAME", with no name to read: PAPI asks for a hundred at every start. */
int ps_catalog_plan_concept(struct ps_catalog *catalog, const struct ps_concept *concept,
                            struct ps_plan **out, struct ps_error *error);

/* What may stand before "::" on that side, most needed first. Reads no topology. The catalog owns the list.
 */
int ps_catalog_prefixes(struct ps_catalog *catalog, enum ps_side side, const char *const **names,
                        size_t *count, struct ps_error *error);

/* A unit mask, parameter or qualifier of a listed event. */
struct ps_entry_option {
	const char *suffix; /* without its colon: "REPLACEMENT", "u=0", "package=0" */
	const char *description;
};

struct ps_entry {
	const char *name; /* has its ":pmu=" if only some core types count it */
	const char *description;
	const char *units;
	const struct ps_entry_option *options; /* unit masks and required parameters first */
	size_t option_count;
};

/*
 * The events that this user can count here, alone or with a listed unit mask or parameter: once per family,
 * and no tracepoints. The catalog owns the list, and makes it once.
 */
int ps_catalog_list(struct ps_catalog *catalog, enum ps_side side, const struct ps_entry **entries,
                    size_t *count, struct ps_error *error);

/*
 * Whether libpfm4 finds a PMU of that name, in any letter case, even where the kernel has no core PMU. This
 * selects the blocks of PAPI's own tables. False on a described machine.
 */
bool ps_catalog_libpfm4_detects(struct ps_catalog *catalog, const char *pmu);

/* Takes a copy of a formula from one of PAPI's tables. Each operand's terms are a whole event name. */
int ps_catalog_adopt(struct ps_catalog *catalog, const struct ps_concept *concept,
                     const struct ps_formula *formula, struct ps_error *error);

#endif
