/* SPDX-License-Identifier: BSD-3-Clause */
/* Which tables apply to a machine, in which order, and their formulas with each label bound to its event. */
#include "event/table_shelf.h"

#include <stdlib.h>

/* A table that applies to one core type, or to the shared units. */
struct view {
	struct ps_table *table;
	int closeness;
	bool trusts_codes;
	struct ps_table_rule **bound; /* a list for each of ps_concepts[]; NULL until its first use */
	struct view *next;
};

struct side {
	struct ps_pmu *core; /* NULL for the shared units */
	struct view *views;  /* best first */
	struct ps_core_facts facts;
	bool is_chosen;
};

struct ps_tables {
	struct ps_shelf shelf;
	size_t core_count;
	struct side sides[]; /* each core type's, then the shared units' */
};

/* Ends each bound list, so that an empty one differs from one that was never made. */
static struct ps_table_rule no_rule;

static int closeness(const struct ps_tables *tables, const struct side *side, const char *const *matches)
{
	int best = ps_table_closeness(matches, side->core);

	for (size_t i = 0; !side->core && i < tables->core_count; i++) {
		int score = ps_table_closeness(matches, tables->sides[i].core);
		best = score > best ? score : best;
	}
	return best;
}

static bool precedes(const struct view *a, const struct view *b)
{
	if (a->table->source != b->table->source)
		return a->table->source < b->table->source;
	return a->closeness > b->closeness;
}

/* An emulator or a hypervisor may show a core's identity without its events, which would then count 0. */
static int decide_trust(struct view *view, struct ps_pmu *core, struct ps_error *error)
{
	const struct ps_table *table = view->table;
	const struct ps_pmu_event *event = NULL;

	while (table && !table->needs)
		table = table->parent;

	int cause = table && core ? ps_pmu_event(core, table->needs, &event, error) : PS_OK;
	view->trusts_codes = cause == PS_OK;
	return cause == PS_NO_EVENT || cause == PS_INVALID ? PS_OK : cause;
}

/* A misspelt term would otherwise only make the site's formula give way to the next. */
static int check_codes(const struct ps_table *table, struct ps_pmu *core, struct ps_error *error)
{
	for (; core && table && table->is_site; table = table->parent) {
		for (size_t i = 0; i < table->event_count; i++) {
			const struct ps_table_event *event = &table->events[i];
			struct ps_encoding encoding = {0};

			if (!event->is_code || !ps_pmu_set_terms(core, &encoding, event->terms, error))
				continue;
			if (error->cause == PS_BAD_QUALIFIER)
				error->cause = PS_INVALID;
			return ps_table_blame(table, event->line, error);
		}
	}
	return PS_OK;
}

static int add_view(struct side *side, struct ps_table *table, int score, struct ps_error *error)
{
	struct view *view = ps_table_allocate(table, sizeof *view);
	struct ps_table_rule **bound =
	        ps_table_allocate(table, ps_concept_count * sizeof(struct ps_table_rule *));

	if (!view || !bound)
		return ps_fail_memory(error);
	*view = (struct view){.table = table, .closeness = score, .bound = bound};

	struct view **place = &side->views;
	while (*place && !precedes(view, *place))
		place = &(*place)->next;
	view->next = *place;
	*place = view;

	int cause = check_codes(table, side->core, error);
	return cause ? cause : decide_trust(view, side->core, error);
}

static int choose_site(struct ps_tables *tables, struct side *side, struct ps_error *error)
{
	int cause = PS_OK;

	for (struct ps_table *table = tables->shelf.first; table && !cause; table = table->next) {
		int score = table->is_site && table->is_shared == !side->core
		                    ? closeness(tables, side, table->matches)
		                    : 0;
		if (score)
			cause = add_view(side, table, score, error);
	}
	return cause;
}

static int choose_built_in(struct ps_tables *tables, struct side *side, struct ps_error *error)
{
	int cause = PS_OK;

	for (const struct ps_built_in *file = ps_built_ins; file < ps_built_ins + ps_built_in_count && !cause;
	     file++) {
		int score = file->is_shared == !side->core ? closeness(tables, side, file->matches) : 0;
		struct ps_table *table = NULL;

		if (score)
			cause = ps_shelf_built_in(&tables->shelf, file->name, &table, error);
		if (table)
			cause = add_view(side, table, score, error);
	}
	return cause;
}

/* A fallback's title and counters say nothing of this very core. */
static void gather_facts(struct side *side)
{
	struct ps_core_facts *facts = &side->facts;

	for (const struct view *view = side->views; view && view->table->source <= PS_SOURCE_CORE;
	     view = view->next) {
		if (!facts->table && !view->table->is_site)
			facts->table = view->table->name;
		if (!facts->title)
			facts->title = view->table->title;
		for (const struct ps_table *table = view->table; table; table = table->parent) {
			if (!facts->libpfm4)
				facts->libpfm4 = table->libpfm4;
			if (!facts->counters)
				facts->counters = table->counters;
		}
	}
}

static int choose(struct ps_tables *tables, struct side *side, struct ps_error *error)
{
	int cause = choose_site(tables, side, error);

	if (!cause)
		cause = choose_built_in(tables, side, error);
	if (cause) {
		side->views = NULL;
		return cause;
	}
	gather_facts(side);
	side->is_chosen = true;
	return PS_OK;
}

int ps_tables_open(struct ps_tables **out, struct ps_machine *machine, const char *site,
                   struct ps_error *error)
{
	size_t core_count = ps_machine_core_count(machine);
	struct ps_tables *tables = calloc(1, sizeof *tables + (core_count + 1) * sizeof(struct side));

	if (!tables)
		return ps_fail_memory(error);
	tables->core_count = core_count;

	int cause = site ? ps_shelf_read(&tables->shelf, site, error) : PS_OK;
	for (size_t i = 0; i < core_count && !cause; i++) {
		tables->sides[i].core = ps_machine_core(machine, i);
		cause = choose(tables, &tables->sides[i], error);
	}
	if (cause)
		ps_tables_close(tables);
	else
		*out = tables;
	return cause;
}

void ps_tables_close(struct ps_tables *tables)
{
	if (tables)
		ps_shelf_clear(&tables->shelf);
	free(tables);
}

/* The shared units' side for NULL. */
static size_t side_index(const struct ps_tables *tables, const struct ps_pmu *core)
{
	size_t index = 0;

	while (index < tables->core_count && tables->sides[index].core != core)
		index++;
	return index;
}

const struct ps_core_facts *ps_tables_facts(const struct ps_tables *tables, const struct ps_pmu *core)
{
	static const struct ps_core_facts none;
	size_t index = side_index(tables, core);

	return index < tables->core_count ? &tables->sides[index].facts : &none;
}

static const struct ps_table_event *usable_event(const struct view *view, const char *label)
{
	const struct ps_table_event *event = ps_table_event(view->table, label);

	return event && event->terms && (view->trusts_codes || !event->is_code) ? event : NULL;
}

/* False if the core lacks the event or its leader. */
static bool bind_operand(const struct view *view, const struct ps_operand *written, struct ps_operand *bound)
{
	const struct ps_table_event *event = usable_event(view, written->label);
	const struct ps_table_event *leader =
	        event && event->leader ? usable_event(view, event->leader) : NULL;

	if (!event || (event->leader && !leader))
		return false;
	*bound = (struct ps_operand){written->weight, event->label, event->family, event->terms,
	                             leader ? leader->terms : NULL};
	return true;
}

/* The view's alternatives for a concept, ended by no_rule. NULL if there is no memory. */
static struct ps_table_rule *bind_rules(const struct view *view, const struct ps_concept *concept)
{
	const struct ps_table *owner = NULL;
	struct ps_table_rule *first = &no_rule, **end = &first;

	for (const struct ps_table_rule *rule = ps_table_rules(view->table, concept, &owner); rule;
	     rule = rule->next) {
		const struct ps_formula *formula = &rule->formula;
		struct ps_table_rule *bound = ps_table_allocate(view->table, sizeof *bound);
		struct ps_operand *operands =
		        ps_table_allocate(view->table, formula->count * sizeof *operands);
		size_t count = 0;

		if (!bound || !operands)
			return NULL;
		while (count < formula->count &&
		       bind_operand(view, &formula->operands[count], &operands[count]))
			count++;
		if (count < formula->count)
			continue;
		*bound = (struct ps_table_rule){*formula, rule->line, &no_rule};
		bound->formula.source = view->table->source;
		bound->formula.table = view->table->name;
		bound->formula.operands = operands;
		*end = bound;
		end = &bound->next;
	}
	return first;
}

const struct ps_formula *ps_tables_formula(struct ps_tables *tables, const struct ps_pmu *core,
                                           const struct ps_concept *concept, size_t rank)
{
	struct side *side = &tables->sides[side_index(tables, core)];
	struct ps_error error;

	if (!side->is_chosen && choose(tables, side, &error))
		return NULL;
	for (const struct view *view = side->views; view; view = view->next) {
		struct ps_table_rule **rules = &view->bound[concept - ps_concepts];

		if (!*rules)
			*rules = bind_rules(view, concept);
		if (!*rules)
			return NULL; /* rather than a formula that this table may overrule */
		for (const struct ps_table_rule *rule = *rules; rule != &no_rule; rule = rule->next) {
			if (rank-- == 0)
				return &rule->formula;
			if (rule->formula.unavailable)
				return NULL;
		}
	}
	return NULL;
}
