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

	int opens, descriptors, libpfm4_starts;
} kernel;

extern struct ps_catalog *catalog;
extern enum ps_side side;
extern struct ps_plan *plan; /* the last that was made */

/* Opens the catalog, with the kernel's settings as they are by then, and perhaps a site's tables. */
void boot(const char *root);
void boot_with_tables(const char *root, const char *table);

/* Closes the catalog, and fails if a descriptor is left. */
int shut_down(void **state);
#define EVENT_TEST(test) cmocka_unit_test_teardown(test, shut_down)

int make_plan(const char *name);

/*
 * The plan's terms, as in "64*uncore_imc_0@8:0x304 ^0*cpu:0x400 cpu:0x1b7,0x10 / 2": the weight unless it is
 * 1,
 * "^" for a leader, the PMU, a unit's first CPU, "#TYPE" unless it is the PMU's, and the config.
 */
const char *terms_text(void);

#define assert_plan(name, expected_coverage, terms)                                                          \
	do {                                                                                                 \
		assert_ok(make_plan(name));                                                                  \
		assert_string_equal(terms_text(), terms);                                                    \
		assert_int_equal(plan->coverage, expected_coverage);                                         \
	} while (0)

#define assert_no_plan(name, cause, words) assert_refused(make_plan(name), cause, words)
#define assert_says(text, words) assert_non_null(strstr(text, words))

/* NULL if the name is not listed. */
const struct ps_entry *listed(const char *name);
const char *options_text(const struct ps_entry *entry);

#endif
