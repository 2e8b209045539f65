/* SPDX-License-Identifier: BSD-3-Clause */
/* Which rule of a metric serves, and its steps. */
#include <stdlib.h>
#include <string.h>

#include "table/concept.h"
#include "tool/metric/formula.h"
#include "tool/name.h"
#include "tool/text.h"

#define CONCEPT_KEY "concept::"

static void clear(struct tool_formula *formula)
{
	free(formula->missing);
	free(formula->passed_over);
	free(formula->qualifiers);
	free(formula->inputs);
	free(formula->steps);
	*formula = (struct tool_formula){0};
}

static void push(struct tool_formula *formula, struct tool_step step)
{
	size_t known = 0;

	formula->steps = tool_need(ps_make_room(formula->steps, formula->step_count, sizeof step));
	formula->steps[formula->step_count++] = step;
	formula->uses_seconds |= step.kind == TOOL_STEP_SECONDS;
	while (known < formula->input_count && formula->inputs[known] != step.input)
		known++;
	if (step.kind != PS_STEP_OPERAND || known < formula->input_count)
		return;
	formula->inputs = tool_need(ps_make_room(formula->inputs, known, sizeof *formula->inputs));
	formula->inputs[formula->input_count++] = step.input;
}

/* These return why the formula cannot be had, or NULL. */
static char *push_event(const struct tool_binder *binder, struct tool_formula *formula, const char *operand)
{
	char *event = *operand == '{' ? tool_format("%.*s", (int)strlen(operand) - 2, operand + 1)
	                              : tool_format("concept::%s", ps_concept_named(operand)->name);
	struct tool_step step = {.kind = PS_STEP_OPERAND};
	char *missing = binder->find(binder->context, ps_trim(event), &step.input);

	if (!missing)
		push(formula, step);
	free(event);
	return missing;
}

/* NOLINTBEGIN(misc-no-recursion): the tables have no circles */
static char *push_metric(struct tool_binder *binder, struct tool_formula *formula, const char *name)
{
	const struct tool_formula *used =
	        tool_bind(binder, tool_metric_seen_from(binder->metrics, formula->rule->path, name));

	for (size_t i = 0; i < used->step_count; i++)
		push(formula, used->steps[i]);
	if (!formula->approximation)
		formula->approximation = used->approximation;
	formula->is_contested |= used->is_contested;
	return used->missing ? tool_format("%s", used->missing) : NULL;
}

static char *push_operand(struct tool_binder *binder, struct tool_formula *formula, const char *operand)
{
	switch (tool_operand_kind(binder->metrics, formula->rule->path, operand)) {
	case TOOL_NUMBER:
		push(formula, (struct tool_step){.kind = PS_STEP_NUMBER, .number = strtod(operand, NULL)});
		return NULL;
	case TOOL_SECONDS:
		push(formula, (struct tool_step){.kind = TOOL_STEP_SECONDS});
		return NULL;
	case TOOL_OTHER_METRIC:
		return push_metric(binder, formula, operand);
	default:
		return push_event(binder, formula, operand);
	}
}

static char *push_rule(struct tool_binder *binder, struct tool_formula *formula, const struct tool_rule *rule)
{
	const struct ps_expression *expression = &rule->expression;
	char *missing = NULL;

	formula->rule = rule;
	formula->approximation = rule->approximation;
	for (const struct ps_step *step = expression->steps;
	     !missing && step < expression->steps + expression->step_count; step++)
		if (step->kind == PS_STEP_OPERAND)
			missing = push_operand(binder, formula, expression->operands[step->value]);
		else
			push(formula, (struct tool_step){.kind = step->kind, .number = step->value});
	return missing;
}

static bool differ(const struct tool_formula *a, const struct tool_formula *b)
{
	bool is_same = a->step_count == b->step_count;

	for (size_t i = 0; is_same && i < a->step_count; i++)
		is_same = a->steps[i].kind == b->steps[i].kind && a->steps[i].number == b->steps[i].number &&
		          a->steps[i].input == b->steps[i].input;
	return !is_same;
}

static bool has_rival(struct tool_binder *binder, const struct tool_formula *formula)
{
	const struct tool_rule *chosen = formula->rule;
	bool is_found = false;

	for (const struct tool_rule *rule = chosen->next; rule && !is_found; rule = rule->next) {
		struct tool_formula attempt = {0};

		if (rule->path == chosen->path)
			continue;
		attempt.missing = push_rule(binder, &attempt, rule);
		is_found = !attempt.missing && differ(&attempt, formula);
		clear(&attempt);
	}
	return is_found;
}

const struct tool_formula *tool_bind(struct tool_binder *binder, const struct tool_metric *metric)
{
	if (!binder->formulas)
		binder->formulas = tool_need(calloc(binder->metrics->count, sizeof *binder->formulas));

	struct tool_formula *formula = &binder->formulas[metric - binder->metrics->at];
	char *first_missing = NULL;

	if (formula->metric)
		return formula;
	for (const struct tool_rule *rule = metric->rules; rule && !formula->rule; rule = rule->next) {
		struct tool_formula attempt = {0};
		char *missing = push_rule(binder, &attempt, rule);

		if (missing)
			clear(&attempt);
		else
			*formula = attempt;
		if (first_missing)
			free(missing);
		else
			first_missing = missing;
	}
	formula->metric = metric;
	formula->qualifiers = tool_format("%s", "");
	*(formula->rule ? &formula->passed_over : &formula->missing) = first_missing;
	formula->is_contested |= formula->rule && has_rival(binder, formula);
	return formula;
}
/* NOLINTEND(misc-no-recursion) */

void tool_binder_end(struct tool_binder *binder)
{
	if (binder->formulas)
		tool_formulas_free(&(struct tool_formulas){binder->formulas, binder->metrics->count});
	binder->formulas = NULL;
}

void tool_formulas_free(struct tool_formulas *formulas)
{
	for (size_t i = 0; i < formulas->count; i++)
		clear(&formulas->at[i]);
	free(formulas->at);
	*formulas = (struct tool_formulas){0};
}

static bool is_once(const char *qualifier)
{
	const char *rest = ps_text_after(qualifier, ":once");

	return rest && (!*rest || strchr(":=@", *rest));
}

char *tool_event_key(const char *event)
{
	if (!tool_skip_prefix(&event, "perf_event:::"))
		tool_skip_prefix(&event, "perf_event_uncore:::");

	bool is_preset = tool_concept_of(event) && tool_skip_prefix(&event, "PAPI_");
	char *key = tool_format("%s", is_preset ? CONCEPT_KEY : "");

	for (size_t length; *event; event += length) {
		length = 1 + strcspn(event + 1, ":");
		if (!is_once(event))
			tool_append(&key, "%.*s", (int)length, event);
	}
	ps_to_lower(key);
	return key;
}

/* The events at hand, and the qualifiers under which they are looked up. */
struct counted {
	struct ps_names keys;
	const char *qualifiers;
};

static char *find_counted(void *context, const char *event, size_t *index)
{
	const struct counted *counted = context;
	char *key = tool_event_key(event);

	tool_append(&key, "%s", counted->qualifiers);
	for (*index = 0; *index < counted->keys.count && strcmp(counted->keys.names[*index], key) != 0;)
		++*index;
	free(key);
	return *index < counted->keys.count ? NULL : tool_format("%s was not counted", event);
}

static void add_formulas(struct tool_formulas *formulas, const struct tool_metrics *metrics,
                         struct counted *counted)
{
	struct tool_binder binder = {metrics, find_counted, counted, NULL};

	for (size_t i = 0; i < metrics->count; i++) {
		if (metrics->at[i].kind != TOOL_METRIC || !tool_bind(&binder, &metrics->at[i])->input_count)
			continue;

		/* It leaves the binder, which binds it again if a later metric uses it. */
		struct tool_formula *formula = &binder.formulas[i];
		tool_append(&formula->qualifiers, "%s", counted->qualifiers);
		formulas->at = tool_need(ps_make_room(formulas->at, formulas->count, sizeof *formula));
		formulas->at[formulas->count++] = *formula;
		*formula = (struct tool_formula){0};
	}
	tool_binder_end(&binder);
}

struct tool_formulas tool_formulas_over(const struct tool_metrics *metrics, const char *const *events,
                                        size_t count)
{
	struct tool_formulas formulas = {0};
	struct ps_names qualifiers = {0};
	struct counted counted = {0};

	tool_add_name(&qualifiers, "");
	for (size_t i = 0; i < count; i++) {
		char *key = tool_event_key(events[i]);
		const char *concept = ps_text_after(key, CONCEPT_KEY),
		           *own = concept ? strchr(concept, ':') : NULL;

		tool_add_name(&counted.keys, key);
		if (own && !ps_names_have(&qualifiers, own))
			tool_add_name(&qualifiers, own);
		free(key);
	}
	for (size_t i = 0; i < qualifiers.count; i++) {
		counted.qualifiers = qualifiers.names[i];
		add_formulas(&formulas, metrics, &counted);
	}
	ps_names_free(&qualifiers);
	ps_names_free(&counted.keys);
	return formulas;
}
