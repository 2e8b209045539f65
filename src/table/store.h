/* SPDX-License-Identifier: BSD-3-Clause */
/* The tables that have been parsed, each joined to the one that it extends. */
#ifndef PS_TABLE_STORE_H
#define PS_TABLE_STORE_H

#include "table/file.h"

/* A file of src/table/data, as the build embeds it. */
struct ps_built_in {
	const char *name;
	bool is_uncore;
	const char *const *matches; /* so that a table for another core is never parsed */
	const char *text;
};

extern const struct ps_built_in ps_built_ins[];
extern const size_t ps_built_in_count;

/* Starts zeroed, and owns its tables. */
struct ps_store {
	struct ps_table *first;
};

void ps_store_clear(struct ps_store *store);

/* A built-in table, parsed on first use. PS_NO_EVENT if none has that name. */
int ps_store_built_in(struct ps_store *store, const char *name, struct ps_table **out,
                      struct ps_error *error);

/* Add a site's tables one by one and then join them, or do both for the *.table files of a folder. */
int ps_store_add(struct ps_store *store, const char *path, const char *text, size_t size,
                 struct ps_error *error);
int ps_store_join(struct ps_store *store, struct ps_error *error);
int ps_store_read(struct ps_store *store, const char *folder, struct ps_error *error);

/* Checks that a table defines or inherits every label that it uses or inherits. */
int ps_table_check_labels(const struct ps_table *table, struct ps_error *error);

#endif
