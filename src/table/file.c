/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed table's memory, its messages, and what it inherits. */
#include "table/file.h"

#include <stdlib.h>
#include <string.h>

void ps_table_free(struct ps_table *table)
{
	if (!table)
		return;
	ps_arena_free(table->arena);
	free(table->events);
	free(table);
}

int ps_table_blame(const struct ps_table *table, int line, struct ps_error *error)
{
	return ps_fail(error, error->cause, "%s:%d: %s", table->path, line, error->text);
}

int ps_table_compare_labels(const void *first, const void *second)
{
	const struct ps_table_event *a = first, *b = second;

	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(a->label, b->label, a->length) == 0 ? 0 : ps_compare_caseless(a->label, b->label);
}

const struct ps_table_event *ps_table_event(const struct ps_table *table, const char *label)
{
	const struct ps_table_event key = {.label = label, .length = strlen(label)}, *event = NULL;

	for (; table && !event; table = table->parent)
		if (table->event_count)
			event = bsearch(&key, table->events, table->event_count, sizeof *event,
			                ps_table_compare_labels);
	return event;
}

const struct ps_table_rule *ps_table_rules(const struct ps_table *table, const struct ps_concept *concept,
                                           const struct ps_table **owner)
{
	size_t index = (size_t)(concept - ps_concepts);

	while (table->parent && !table->rules[index])
		table = table->parent;
	*owner = table;
	return table->rules[index];
}
