/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A table's events by label, in a tree that branches on the bits of the label's hash. An heir shares its
 * parent's tree and copies the nodes that it changes, so a look-up costs the same however long the ancestry.
 */
#include "table/file.h"

struct ps_label {
	const struct ps_table *owner; /* the one that may change this node */
	const struct ps_table_event *event;
	uint64_t hash;
	struct ps_label *below[2];
};

static bool is_for(const struct ps_label *node, uint64_t hash, const char *label)
{
	return node->hash == hash && !ps_compare_caseless(node->event->label, label);
}

const struct ps_table_event *ps_table_event(const struct ps_table *table, const char *label)
{
	const struct ps_label *node = table->labels;
	uint64_t hash = ps_hash_caseless(label);

	for (uint64_t way = hash; node && !is_for(node, hash, label); way >>= 1)
		node = node->below[way & 1];
	return node ? node->event : NULL;
}

/* The table's own node in that place, which is a copy or a new one if need be. NULL without memory. */
static struct ps_label *own_node(struct ps_table *table, struct ps_label **place)
{
	if (*place && (*place)->owner == table)
		return *place;

	struct ps_label *node = ps_arena_allocate(&table->arena, sizeof *node);
	if (!node)
		return NULL;
	if (*place)
		*node = **place;
	node->owner = table;
	return *place = node;
}

static int insert(struct ps_table *table, const struct ps_table_event *event, struct ps_error *error)
{
	uint64_t hash = ps_hash_caseless(event->label);
	struct ps_label *node = own_node(table, &table->labels);

	for (uint64_t way = hash; node && node->event && !is_for(node, hash, event->label); way >>= 1)
		node = own_node(table, &node->below[way & 1]);
	if (!node)
		return ps_fail_memory(error);
	if (node->event && node->event->table == table) {
		ps_fail(error, PS_INVALID, "line %d has already defined %s", node->event->line, event->label);
		return ps_table_blame(table, event->line, error);
	}
	node->event = event;
	node->hash = hash;
	return PS_OK;
}

int ps_table_index_labels(struct ps_table *table, struct ps_error *error)
{
	int cause = PS_OK;

	table->labels = table->parent ? table->parent->labels : NULL;
	for (size_t i = 0; !cause && i < table->event_count; i++)
		cause = insert(table, &table->events[i], error);
	return cause;
}
