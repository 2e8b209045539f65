/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed table's memory, its messages, and what it inherits. */
#include "event/table_file.h"
#include "event/table_scan.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
	BLOCK_BYTES = 4096,
	MAX_QUOTE = 40
};

struct ps_table_block {
	struct ps_table_block *next;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

void *ps_table_allocate(struct ps_table *table, size_t size)
{
	struct ps_table_block *block = table->blocks;

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!block || block->size - block->used < size) {
		size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
		block = calloc(1, sizeof *block + room);
		if (!block)
			return NULL;
		block->size = room;
		block->next = table->blocks;
		table->blocks = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

char *ps_table_keep(struct ps_table *table, const char *text, size_t length)
{
	char *copy = ps_table_allocate(table, length + 1);

	return copy ? memcpy(copy, text, length) : NULL;
}

void ps_table_free(struct ps_table *table)
{
	if (!table)
		return;
	for (struct ps_table_block *block = table->blocks, *next = NULL; block; block = next) {
		next = block->next;
		free(block);
	}
	free(table->events);
	free(table);
}

int ps_table_blame(const struct ps_table *table, int line, struct ps_error *error)
{
	return ps_fail(error, error->cause, "%s:%d: %s", table->path, line, error->text);
}

int ps_table_expected(struct ps_error *error, const char *what, const char *at)
{
	if (!ps_scan_peek(&at))
		return ps_fail(error, PS_INVALID, "expected %s, but the line ends", what);

	int length = 0;
	while (length < MAX_QUOTE && at[length] >= ' ' && at[length] <= '~')
		length++;
	if (!length)
		return ps_fail(error, PS_INVALID,
		               "expected %s, not byte 0x%02x, which is not printable ASCII", what,
		               (unsigned char)*at);
	return ps_fail(error, PS_INVALID, "expected %s, not \"%.*s\"", what, length, at);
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
