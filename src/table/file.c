/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed table's memory, its messages, and what it inherits. */
#include "table/file.h"

#include <stdlib.h>

void ps_table_free(struct ps_table *table)
{
	if (!table)
		return;
	ps_arena_free(table->arena);
	free(table->events);
	free(table->metric_lines);
	free(table);
}

int ps_table_blame(const struct ps_table *table, int line, struct ps_error *error)
{
	return ps_fail(error, error->cause, "%s:%d: %s", table->path, line, error->text);
}

const struct ps_table_rule *ps_table_rules(const struct ps_table *table, const struct ps_concept *concept,
                                           const struct ps_table **owner)
{
	const struct ps_table_rule *rules = table->rules[concept - ps_concepts];

	*owner = rules ? rules->table : table;
	return rules;
}
