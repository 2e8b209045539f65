/* SPDX-License-Identifier: BSD-3-Clause */
/* The tables that have been parsed, each joined to the one that it extends. */
#ifndef PS_EVENT_TABLE_SHELF_H
#define PS_EVENT_TABLE_SHELF_H

#include "event/table_file.h"

/* A file of src/tables, as the build embeds it. */
struct ps_built_in {
	const char *name;
	bool is_shared;
	const char *const *matches; /* so that a table for another core is never parsed */
	const char *text;
};

extern const struct ps_built_in ps_built_ins[];
extern const size_t ps_built_in_count;

/* Starts zeroed, and owns its tables. */
struct ps_shelf {
	struct ps_table *first;
};

void ps_shelf_clear(struct ps_shelf *shelf);

/* A built-in table, parsed on first use. PS_NO_EVENT if none has that name. */
int ps_shelf_built_in(struct ps_shelf *shelf, const char *name, struct ps_table **out,
                      struct ps_error *error);

/* Add a site's tables one by one and then join them, or do both for the *.table files of a folder. */
int ps_shelf_add(struct ps_shelf *shelf, const char *path, const char *text, size_t size,
                 struct ps_error *error);
int ps_shelf_join(struct ps_shelf *shelf, struct ps_error *error);
int ps_shelf_read(struct ps_shelf *shelf, const char *folder, struct ps_error *error);

/* Checks that a table defines or inherits every label that it uses or inherits. */
int ps_table_check_labels(const struct ps_table *table, struct ps_error *error);

#endif
