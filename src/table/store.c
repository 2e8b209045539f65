/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/store.h"
#include "base/text.h"

#include <string.h>

void ps_store_clear(struct ps_store *store)
{
	while (store->first) {
		struct ps_table *table = store->first;
		store->first = table->next;
		ps_table_free(table);
	}
}

static void insert(struct ps_store *store, struct ps_table *table)
{
	struct ps_table **end = &store->first;

	while (*end)
		end = &(*end)->next;
	*end = table;
}

static struct ps_table *find(const struct ps_store *store, const char *name, bool is_site)
{
	struct ps_table *table = store->first;

	while (table && (table->is_site != is_site || ps_compare_caseless(table->name, name) != 0))
		table = table->next;
	return table;
}

static int adopt(struct ps_table *table, struct ps_table *parent, struct ps_error *error)
{
	for (const struct ps_table *ancestor = parent; ancestor; ancestor = ancestor->parent)
		if (ancestor == table)
			return ps_fail(error, PS_INVALID, "a cycle: %s extends %s, which leads back to it",
			               table->name, parent->name);
	if (table->is_uncore != parent->is_uncore)
		return ps_fail(error, PS_INVALID,
		               "%s cannot extend %s: only one of them is an uncore-* table", table->name,
		               parent->name);
	table->parent = parent;
	return PS_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are tables */
static int inherit(struct ps_table *table, struct ps_error *error)
{
	if (table->is_joined)
		return PS_OK;
	if (table->parent && inherit(table->parent, error))
		return (int)error->cause;
	for (size_t i = 0; table->parent && i < ps_concept_count; i++)
		if (!table->rules[i])
			table->rules[i] = table->parent->rules[i];
	table->is_joined = true;
	return ps_table_index_labels(table, error);
}

/* A site's table may take the name of the built-in one that it extends. */
static int find_parent(struct ps_store *store, struct ps_table *table,
                       struct ps_error *error) /* NOLINT(misc-no-recursion) */
{
	if (!table->extends)
		return PS_OK;

	struct ps_table *parent = table->is_site ? find(store, table->extends, true) : NULL;
	int cause = PS_OK;
	if (!parent || parent == table)
		cause = ps_store_built_in(store, table->extends, &parent, error);
	if (!cause || (cause == PS_NO_EVENT && parent))
		cause = adopt(table, parent, error);
	if (cause == PS_NO_EVENT)
		error->cause = PS_INVALID;
	return cause ? ps_table_blame(table, table->extends_line, error) : PS_OK;
}

static const struct ps_built_in *built_in_named(const char *name)
{
	for (size_t i = 0; i < ps_built_in_count; i++)
		if (ps_compare_caseless(ps_built_ins[i].name, name) == 0)
			return &ps_built_ins[i];
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the built-in tables extend each other */
int ps_store_built_in(struct ps_store *store, const char *name, struct ps_table **out, struct ps_error *error)
{
	struct ps_table *table = find(store, name, false);

	if (!table) {
		const struct ps_built_in *file = built_in_named(name);
		if (!file)
			return ps_fail(error, PS_NO_EVENT, "no table is named %s", name);

		int cause = ps_table_parse(&table, file->name, file->text, strlen(file->text), true, error);
		if (cause)
			return cause;
		cause = find_parent(store, table, error);
		if (!cause)
			cause = inherit(table, error);
		if (cause) {
			ps_table_free(table);
			return cause;
		}
		insert(store, table);
	}
	*out = table;
	return PS_OK;
}

int ps_store_add(struct ps_store *store, const char *path, const char *text, size_t size,
                 struct ps_error *error)
{
	struct ps_table *table = NULL;
	int cause = ps_table_parse(&table, path, text, size, false, error);

	if (cause)
		return cause;

	const struct ps_table *twin = find(store, table->name, true);
	if (twin) {
		ps_table_free(table);
		return ps_fail(error, PS_INVALID, "%s:1: its name differs from %s only in letter case", path,
		               twin->path);
	}
	table->is_site = true;
	table->rank = PS_RANK_SITE;
	insert(store, table);
	return PS_OK;
}

static int check_label(const struct ps_table *table, const char *label, const struct ps_table *user, int line,
                       struct ps_error *error)
{
	if (ps_table_event(table, label))
		return PS_OK;
	if (user == table) {
		ps_fail(error, PS_INVALID, "unknown label %s; define it on an \"event\" line", label);
		return ps_table_blame(table, line, error);
	}
	ps_fail(error, PS_INVALID,
	        "unknown label %s, which %s:%d uses; define it, or write \"event %s none\"", label,
	        user->path, line, label);
	return ps_table_blame(table, table->extends_line, error);
}

static int check_rules(const struct ps_table *table, const struct ps_concept *concept, struct ps_error *error)
{
	const struct ps_table *owner = NULL;
	int cause = PS_OK;

	for (const struct ps_table_rule *rule = ps_table_rules(table, concept, &owner); rule;
	     rule = rule->next)
		for (size_t i = 0; !cause && i < rule->formula.count; i++)
			cause = check_label(table, rule->formula.operands[i].label, owner, rule->line, error);
	return cause;
}

/* An heir has all of its parent's labels, so the leaders above a table that is checked itself are known. */
static const struct ps_table *unchecked_parent(const struct ps_table *table)
{
	return table->parent && !table->parent->matches[0] ? table->parent : NULL;
}

int ps_table_check_labels(const struct ps_table *table, struct ps_error *error)
{
	int cause = PS_OK;

	for (size_t i = 0; !cause && i < ps_concept_count; i++)
		cause = check_rules(table, &ps_concepts[i], error);
	for (const struct ps_table *owner = table; owner; owner = unchecked_parent(owner))
		for (size_t i = 0; !cause && i < owner->event_count; i++)
			if (owner->events[i].leader)
				cause = check_label(table, owner->events[i].leader, owner,
				                    owner->events[i].line, error);
	return cause;
}

/* What the table makes its own again, with its own labels. */
static size_t count_inherited(const struct ps_table *table)
{
	size_t count = 0;

	for (size_t i = 0; i < ps_concept_count; i++)
		for (const struct ps_table_rule *rule = table->rules[i]; rule && rule->table != table;
		     rule = rule->next)
			count += rule->formula.count;
	for (const struct ps_table *owner = unchecked_parent(table); owner; owner = unchecked_parent(owner))
		count += owner->event_count;
	return count;
}

static int check_inheritance(const struct ps_store *store, struct ps_error *error)
{
	size_t count = 0;

	for (const struct ps_table *table = store->first; table; table = table->next) {
		if (!table->is_site || !table->matches[0] ||
		    (count += count_inherited(table)) <= PS_TABLE_MAX_INHERITED)
			continue;
		ps_fail(error, PS_INVALID, "a folder's tables inherit at most %d events and operands in all",
		        PS_TABLE_MAX_INHERITED);
		return ps_table_blame(table, table->extends_line, error);
	}
	return PS_OK;
}

/* A table that is only for extending may leave labels to its heirs. One that can never apply is a mistake. */
static int check(const struct ps_store *store, const struct ps_table *table, struct ps_error *error)
{
	if (table->matches[0])
		return ps_table_check_labels(table, error);
	if (table->metric_line_count && !table->event_count && !table->has_rules)
		return PS_OK;
	for (const struct ps_table *heir = store->first; heir; heir = heir->next)
		if (heir->parent == table)
			return PS_OK;
	ps_fail(error, PS_INVALID, "the table has no \"match\" line, and no other extends it");
	return ps_table_blame(table, 1, error);
}

int ps_store_join(struct ps_store *store, struct ps_error *error)
{
	int cause = PS_OK;

	for (struct ps_table *table = store->first; table && !cause; table = table->next)
		if (table->is_site)
			cause = find_parent(store, table, error);
	for (struct ps_table *table = store->first; table && !cause; table = table->next)
		cause = inherit(table, error);
	if (!cause)
		cause = check_inheritance(store, error);
	for (const struct ps_table *table = store->first; table && !cause; table = table->next)
		if (table->is_site)
			cause = check(store, table, error);
	return cause;
}
