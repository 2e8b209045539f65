/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * PAPI's CSV tables: its built-in presets, PAPI_CSV_EVENT_FILE and PAPI_USER_EVENTS_FILE. The core's own
 * reader takes most of stock's start-up time, and in 7.2 writes out of bounds for a user's file.
 */
#ifndef PMUSCOPE_CSV_H
#define PMUSCOPE_CSV_H

#include "expression.h"

struct pmuscope_definition {
	char *name;
	char *short_description, *long_description, *note; /* each may be NULL */
	int derivation; /* DERIVED_ADD or DERIVED_SUB if it is just that over its terms, else DERIVED_POSTFIX
	                 */
	struct pmuscope_expression expression;
};

struct pmuscope_definitions {
	struct pmuscope_definition *items;
	size_t count;
};

/*
 * Reads the lines of a file (NULL: the built-in table) that apply to this CPU. A line that cannot be used is
 * explained and passed over. An operand is a native event, an earlier line, or one of `presets` (or NULL).
 */
int pmuscope_csv_read(struct pmuscope_definitions *out, const char *path, struct ps_catalog *catalog,
                      bool (*presets)(const char *name, struct pmuscope_expression *expression),
                      struct ps_error *error);
void pmuscope_definitions_free(struct pmuscope_definitions *definitions);

/* NULL if there is none. Letter case is ignored. */
const struct pmuscope_definition *pmuscope_definition_named(const struct pmuscope_definitions *definitions,
                                                            const char *name);

#endif
