/* SPDX-License-Identifier: BSD-3-Clause */
/* Which tables apply to a machine, in which order, and their formulas with each label bound to its event. */
#include "table/store.h"

#include <stdlib.h>

/* A table that applies to one core type, or to the uncore units. */
struct view {
	struct ps_table *table;
	int closeness;
	bool trusts_codes;
	struct view *next;
};

/* The tables of one core type, or of the uncore. */
struct stack {
	struct ps_pmu *core; /* NULL for the uncore units */
	struct view *views;  /* best first */
	struct ps_core_facts facts;
	struct ps_formulas
	        *formulas; /* for each of ps_concepts[], each without an array until its first use */
};

struct ps_tables {
	struct ps_store store;
	struct ps_arena *arena;
	size_t core_count;
	bool has_site;
	struct stack stacks[]; /* each core type's, then the uncore units' */
};

static int closeness(const struct ps_tables *tables, const struct stack *stack, const char *const *matches)
{
	int best = ps_table_closeness(matches, stack->core);

	for (size_t i = 0; !stack->core && i < tables->core_count; i++) {
		int score = ps_table_closeness(matches, tables->stacks[i].core);
		best = score > best ? score : best;
	}
	return best;
}

static bool precedes(const struct view *a, const struct view *b)
{
	if (a->table->rank != b->table->rank)
		return a->table->rank < b->table->rank;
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

/* Only the PMU knows its terms and their widths. */
static int check_codes(struct ps_table *table, struct ps_pmu *core, struct ps_error *error)
{
	for (; core && table && table->is_site && table->checked_on != core; table = table->parent) {
		for (size_t i = 0; i < table->event_count; i++) {
			const struct ps_table_event *event = &table->events[i];

			if (!event->is_code || !ps_pmu_check_terms(core, event->terms, error))
				continue;
			if (error->cause == PS_BAD_QUALIFIER)
				error->cause = PS_INVALID;
			return ps_table_blame(table, event->line, error);
		}
		table->checked_on = core;
	}
	return PS_OK;
}

static int add_view(struct stack *stack, struct ps_table *table, int score, struct ps_error *error)
{
	struct view *view = ps_arena_allocate(&table->arena, sizeof *view);

	if (!view)
		return ps_fail_memory(error);
	*view = (struct view){.table = table, .closeness = score};

	struct view **link = &stack->views;
	while (*link && !precedes(view, *link))
		link = &(*link)->next;
	view->next = *link;
	*link = view;

	int cause = check_codes(table, stack->core, error);
	return cause ? cause : decide_trust(view, stack->core, error);
}

static int choose_site(struct ps_tables *tables, struct stack *stack, struct ps_error *error)
{
	int cause = PS_OK;

	for (struct ps_table *table = tables->store.first; table && !cause; table = table->next) {
		int score = table->is_site && table->is_uncore == !stack->core
		                    ? closeness(tables, stack, table->matches)
		                    : 0;
		if (score)
			cause = add_view(stack, table, score, error);
	}
	return cause;
}

static int choose_built_in(struct ps_tables *tables, struct stack *stack, struct ps_error *error)
{
	int cause = PS_OK;

	for (const struct ps_built_in *file = ps_built_ins; file < ps_built_ins + ps_built_in_count && !cause;
	     file++) {
		int score = file->is_uncore == !stack->core ? closeness(tables, stack, file->matches) : 0;
		struct ps_table *table = NULL;

		if (score)
			cause = ps_store_built_in(&tables->store, file->name, &table, error);
		if (table)
			cause = add_view(stack, table, score, error);
	}
	return cause;
}

/* A fallback's title and counters say nothing of this very core. */
static void gather_facts(struct stack *stack)
{
	struct ps_core_facts *facts = &stack->facts;

	for (const struct view *view = stack->views; view && view->table->rank <= PS_RANK_CORE;
	     view = view->next) {
		if (!facts->table && !view->table->is_site)
			facts->table = view->table->name;
		if (!facts->title)
			facts->title = view->table->title;
		for (const struct ps_table *table = view->table; table; table = table->parent) {
			if (!facts->libpfm4)
				facts->libpfm4 = table->libpfm4;
			if (!facts->restricted)
				facts->restricted = table->restricted;
			if (!facts->counters)
				facts->counters = table->counters;
		}
	}
}

static int choose(struct ps_tables *tables, struct stack *stack, struct ps_error *error)
{
	stack->views = NULL;
	if (choose_site(tables, stack, error) || choose_built_in(tables, stack, error))
		return (int)error->cause;
	gather_facts(stack);
	stack->formulas = ps_arena_allocate(&tables->arena, ps_concept_count * sizeof *stack->formulas);
	return stack->formulas ? PS_OK : ps_fail_memory(error);
}

int ps_tables_open(struct ps_tables **out, struct ps_machine *machine, const char *site,
                   struct ps_error *error)
{
	size_t core_count = ps_machine_core_count(machine);
	struct ps_tables *tables = calloc(1, sizeof *tables + (core_count + 1) * sizeof(struct stack));

	if (!tables)
		return ps_fail_memory(error);
	tables->core_count = core_count;

	int cause = site ? ps_store_read(&tables->store, site, error) : PS_OK;
	tables->has_site = tables->store.first != NULL;
	for (size_t i = 0; i < core_count && !cause; i++) {
		tables->stacks[i].core = ps_machine_core(machine, i);
		cause = choose(tables, &tables->stacks[i], error);
	}
	if (cause)
		ps_tables_close(tables);
	else
		*out = tables;
	return cause;
}

bool ps_tables_have_site(const struct ps_tables *tables)
{
	return tables->has_site;
}

void ps_tables_close(struct ps_tables *tables)
{
	if (!tables)
		return;
	ps_store_clear(&tables->store);
	ps_arena_free(tables->arena);
	free(tables);
}

/* The uncore's for NULL. */
static size_t stack_index(const struct ps_tables *tables, const struct ps_pmu *core)
{
	size_t index = 0;

	while (index < tables->core_count && tables->stacks[index].core != core)
		index++;
	return index;
}

const struct ps_core_facts *ps_tables_facts(const struct ps_tables *tables, const struct ps_pmu *core)
{
	static const struct ps_core_facts none;
	size_t index = stack_index(tables, core);

	return index < tables->core_count ? &tables->stacks[index].facts : &none;
}

bool ps_facts_restrict(const struct ps_core_facts *facts, unsigned code)
{
	const char *whole = facts->restricted, *event = whole;

	return whole && (ps_table_list_holds(&whole, code) || ps_table_list_holds(&event, code & 0xff));
}

static const struct ps_table_event *usable_event(const struct view *view, const char *label)
{
	const struct ps_table_event *event = ps_table_event(view->table, label);

	return event && event->terms && (view->trusts_codes || !event->is_code) ? event : NULL;
}

static void note_site(struct ps_formula *formula, const struct ps_table *table, int line)
{
	if (table->is_site && !formula->site_path) {
		formula->site_path = table->path;
		formula->site_line = line;
	}
}

/* False if the core lacks the event or its leader. */
static bool bind_operand(const struct view *view, struct ps_formula *formula,
                         const struct ps_operand *written, struct ps_operand *bound)
{
	const struct ps_table_event *event = usable_event(view, written->label);
	const struct ps_table_event *leader =
	        event && event->leader ? usable_event(view, event->leader) : NULL;

	if (!event || (event->leader && !leader))
		return false;
	note_site(formula, event->table, event->line);
	if (leader)
		note_site(formula, leader->table, leader->line);
	*bound = (struct ps_operand){written->weight,
	                             event->label,
	                             event->family,
	                             event->terms,
	                             leader ? leader->terms : NULL,
	                             event->counters != UINT64_MAX,
	                             event->table->is_site};
	return true;
}

/* False if the core lacks one of its events. */
static bool bind_rule(const struct view *view, const struct ps_table_rule *rule, struct ps_formula *bound,
                      struct ps_operand *operands)
{
	*bound = rule->formula;
	bound->closeness = view->closeness;
	bound->rank = view->table->rank;
	bound->table = view->table->name;
	bound->operands = operands;
	note_site(bound, rule->table, rule->line);
	for (size_t i = 0; i < bound->count; i++)
		if (!bind_operand(view, bound, &rule->formula.operands[i], &operands[i]))
			return false;
	return true;
}

static size_t count_rules(const struct stack *stack, size_t concept)
{
	size_t count = 0;

	for (const struct view *view = stack->views; view; view = view->next)
		for (const struct ps_table_rule *rule = view->table->rules[concept]; rule; rule = rule->next)
			count++;
	return count;
}

/* The result has no array if there is no memory. */
static struct ps_formulas bind_rules(struct ps_arena **arena, const struct stack *stack, size_t concept)
{
	struct ps_formula *bound = ps_arena_allocate(arena, count_rules(stack, concept) * sizeof *bound);
	size_t count = 0;

	for (const struct view *view = stack->views; bound && view; view = view->next) {
		for (const struct ps_table_rule *rule = view->table->rules[concept]; rule;
		     rule = rule->next) {
			struct ps_operand *operands =
			        ps_arena_allocate(arena, rule->formula.count * sizeof *operands);

			if (!operands)
				return (struct ps_formulas){0};
			count += bind_rule(view, rule, &bound[count], operands);
			if (rule->formula.unavailable)
				return (struct ps_formulas){bound, count};
		}
	}
	return (struct ps_formulas){bound, count};
}

int ps_tables_formulas(struct ps_tables *tables, const struct ps_pmu *core, const struct ps_concept *concept,
                       struct ps_formulas *out, struct ps_error *error)
{
	struct stack *stack = &tables->stacks[stack_index(tables, core)];
	size_t index = (size_t)(concept - ps_concepts);
	int cause = stack->formulas ? PS_OK : choose(tables, stack, error);

	if (!stack->formulas)
		return cause;
	if (!stack->formulas[index].at)
		stack->formulas[index] = bind_rules(&tables->arena, stack, index);
	*out = stack->formulas[index];
	return out->at ? PS_OK : ps_fail_memory(error);
}
