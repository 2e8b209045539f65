/* SPDX-License-Identifier: BSD-3-Clause */
/* A parsed table's memory, its messages, and what it inherits. */
#include "event/table_file.h"
#include "event/table_scan.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
	BLOCK_BYTES = 4096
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
	if ((unsigned char)*at > '~')
		return ps_fail(error, PS_INVALID, "expected %s, not a character outside ASCII (byte 0x%02x)",
		               what, (unsigned char)*at);
	return ps_fail(error, PS_INVALID, "expected %s, not \"%.40s\"", what, at);
}

static int compare_label(const void *label, const void *event)
{
	return ps_scan_compare(label, ((const struct ps_table_event *)event)->label);
}

const struct ps_table_event *ps_table_event(const struct ps_table *table, const char *label)
{
	const struct ps_table_event *event = NULL;

	for (; table && !event; table = table->parent)
		if (table->event_count)
			event = bsearch(label, table->events, table->event_count, sizeof *event,
			                compare_label);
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
