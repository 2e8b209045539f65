/* SPDX-License-Identifier: BSD-3-Clause */
/* A catalog of a described machine, which believes that the machine is real: the test plays its kernel. */
#ifndef PS_TEST_EVENT_SUPPORT_H
#define PS_TEST_EVENT_SUPPORT_H

#include "event/catalog.h"
#include "support.h"

struct perf_event_attr;

extern struct kernel {
	int paranoid;        /* for a user without capabilities */
	int failure;         /* an errno for every open, or 0 */
	bool is_described;   /* stop pretending */
	bool is_linux_4_18;  /* no PMU can be named in a generic event's config */
	const char *libpfm4; /* the PMUs that libpfm4 detects, separated by spaces */

	/* Decides what the permissions let through: an errno, or 0. NULL opens all. */
	int (*judge)(const struct perf_event_attr *attr, int group);

	int opens, enables, descriptors, libpfm4_starts;
} kernel;

/* The texts of PAPI_CSV_EVENT_FILE and PAPI_USER_EVENTS_FILE at the next boot, or NULL. */
extern const char *preset_file, *user_file;

extern struct ps_catalog *catalog;
extern enum ps_side side;
extern struct ps_plan *plan; /* the last that was made */

/*
 * Opens the catalog, with the kernel's settings as they are by then, and perhaps a site's tables.
 * It is closed after the case, which fails if a descriptor is left.
 */
void boot(const char *root);
void boot_with_tables(const char *root, const char *table);

bool libpfm4_knows(const char *pmu);

int make_plan(const char *name);

/* Resolves any name. A sum becomes `plan`; an expression is given as "A + B", until the next call. */
int resolve(const char *name, const char **expression);

/* All that the catalog's review reports, a line each. */
const char *review(void);

/*
 * The plan's counters, as in "64*uncore_imc_0@8:0x304 ^0*cpu:0x400 cpu:0x1b7,0x10 / 2": the weight unless it
 * is 1, "^" for a leader, the PMU, a unit's first CPU, "#TYPE" unless it is the PMU's, and the config.
 */
const char *counters_text(void);

#define CHECK_PLAN(name, expected_coverage, terms)                                                           \
	do {                                                                                                 \
		CHECK_OK(make_plan(name));                                                                   \
		CHECK_TEXT(counters_text(), terms);                                                          \
		CHECK_EQ(plan->coverage, expected_coverage);                                                 \
	} while (0)

#define CHECK_NO_PLAN(name, cause, words) CHECK_REFUSED(make_plan(name), cause, words)

/* NULL if the name is not listed. */
const struct ps_entry *listed(const char *name);
const char *options_text(const struct ps_entry *entry);

#endif
