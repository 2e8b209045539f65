/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/derived.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event/builder.h"
#include "event/expansion.h"
#include "event/natives.h"
#include "event/source/concept.h"
#include "kernel/file.h"

/* What PAPI's core can evaluate. It asserts that its stack suffices. */
enum {
	PAPI_STACK = 8,
	PAPI_STEPS = 96,
};

/* PAPI has one answer for the whole process on whether a preset is available. */
static int check_coverage(struct ps_context *context, const struct ps_plan *plan, struct ps_error *error)
{
	struct ps_cpuset affinity;

	if (plan->coverage != PS_COVERS_SOME || context->settings.partial)
		return PS_OK;
	if (ps_prober_affinity(context->prober, getpid(), &affinity, error))
		return (int)error->cause;
	if (ps_plan_covers(plan, &affinity))
		return PS_OK;
	return ps_fail(
	        error, PS_UNSUPPORTED,
	        "not on every core type: bind the process to %s, use %s:pmu=%s, or set PMUSCOPE_PARTIAL=1",
	        plan->counters->pmu->name, plan->name, plan->counters->pmu->name);
}

/* Built-in formulas are tested against their cores' constraints, so they fit if counters are to spare. */
static bool surely_fits(struct ps_context *context, const struct ps_plan *plan)
{
	if (ps_tables_have_site(context->tables) || context->settings.preset_file)
		return false;
	for (size_t first = 0, size; first < plan->count; first += size) {
		const struct ps_pmu *pmu = plan->counters[first].pmu;

		size = ps_counters_together(&plan->counters[first], plan->count - first);
		/* One of the counters may count only cycles. */
		if (!ps_tables_facts(context->tables, pmu)->table ||
		    (int)size >= ps_prober_free_counters(context->prober, pmu))
			return false;
	}
	return true;
}

static int check_preset(struct ps_context *context, const struct ps_plan *plan, struct ps_error *error)
{
	int cause = check_coverage(context, plan, error);

	if (cause || !ps_plan_has_groups(plan) || surely_fits(context, plan))
		return cause;
	return ps_prober_fits(context->prober, plan->counters, plan->count, plan->name, error);
}

/* NOLINTBEGIN(misc-no-recursion): a user's event may name presets, which name only natives */
static int plan_operand(struct ps_context *context, const char *name, struct ps_plan **plan,
                        struct ps_error *error)
{
	struct ps_meaning preset = {0};

	if (!ps_preset_named(name))
		return ps_natives_plan(context, PS_SIDE_CORE, name, plan, error);

	int cause = ps_resolve_preset(context, name, &preset, error);
	*plan = preset.plans[0];
	return cause;
}

static int plan_operands(const struct ps_expansion *expansion, const struct ps_definition *line,
                         struct ps_meaning *meaning)
{
	const struct ps_expression *expression = expansion->expression;
	struct ps_error *error = expansion->error;
	struct ps_sum sum;

	if (ps_expand(expansion, line) || ps_expression_sum(expression, &sum, error) == PS_INVALID)
		return (int)error->cause;
	if (expression->operand_count > PS_CSV_MAX_OPERANDS)
		return ps_fail(error, PS_INVALID, "it needs more than %d native events", PS_CSV_MAX_OPERANDS);
	if (expression->most_depth > PAPI_STACK || expression->step_count > PAPI_STEPS)
		return ps_fail_plainly(error, PS_INVALID,
		                       "the formula is too long or too deeply nested for PAPI");
	for (; meaning->count < expression->operand_count; meaning->count++)
		if (plan_operand(expansion->context, expression->operands[meaning->count],
		                 &meaning->plans[meaning->count], error))
			return (int)error->cause;
	return PS_OK;
}

static int resolve_line(struct ps_expansion expansion, const struct ps_definition *line,
                        struct ps_meaning *meaning)
{
	meaning->definition = line;
	meaning->expression = expansion.expression = malloc(sizeof *expansion.expression);
	if (!meaning->expression)
		return ps_fail_memory(expansion.error);
	return plan_operands(&expansion, line, meaning) ? ps_definition_blame(line, expansion.error) : PS_OK;
}

static int resolve_unsummable(struct ps_context *context, const struct ps_definition *line,
                              struct ps_meaning *meaning, struct ps_error *error)
{
	int cause = resolve_line((struct ps_expansion){.context = context, .error = error}, line, meaning);

	for (size_t i = 0; !cause && i < meaning->count; i++)
		if (ps_plan_check_own(meaning->plans[i], error) ||
		    check_coverage(context, meaning->plans[i], error))
			cause = ps_definition_blame(line, error);
	return cause;
}

int ps_resolve_preset(struct ps_context *context, const char *preset, struct ps_meaning *meaning,
                      struct ps_error *error)
{
	const struct ps_concept *concept = ps_concept_named(preset + strlen("PAPI_"));
	const struct ps_definition *line = NULL;
	int cause = PS_UNCLAIMED;

	if (concept)
		cause = ps_concept_plan(context, concept, meaning->plans, &line, error);
	else if (!(line = ps_definition_named(context->preset_lines.last, preset)))
		return ps_fail_plainly(error, PS_NO_EVENT, "no formula for this core");
	if (cause)
		return line && !ps_is_shortage(cause) ? resolve_unsummable(context, line, meaning, error)
		                                      : cause;
	meaning->count = 1;
	meaning->definition = line;
	cause = check_preset(context, meaning->plans[0], error);
	return cause && line ? ps_definition_blame(line, error) : cause;
}
/* NOLINTEND(misc-no-recursion) */

static int find_preset(struct ps_context *context, const char *preset, const struct ps_definition **line,
                       struct ps_error *error)
{
	struct ps_meaning meaning = {0};
	int cause = ps_resolve_preset(context, preset, &meaning, error);

	*line = meaning.expression ? meaning.definition : NULL;
	ps_meaning_free(&meaning);
	return cause ? ps_fail(error, error->cause, "%s: %s", preset, error->text) : PS_OK;
}

int ps_resolve_user_event(struct ps_context *context, const struct ps_definition *line,
                          struct ps_meaning *meaning, struct ps_error *error)
{
	return resolve_line((struct ps_expansion){context, NULL, find_preset, error}, line, meaning);
}

int ps_find_user_events(struct ps_context *context, struct ps_names *names, struct ps_error *error)
{
	const struct ps_csv *csv = &context->user_lines;

	ps_names_free(names);
	for (const struct ps_definition *line = csv->first; line && names->count < PS_MAX_USER_EVENTS;
	     line = line->later) {
		struct ps_meaning meaning = {0};

		/* A later line for a name takes the place of the first. */
		if (!*line->name || ps_preset_named(line->name) ||
		    ps_definition_named(line->earlier, line->name))
			continue;

		const struct ps_definition *last = ps_definition_named(csv->last, line->name);
		int cause = ps_resolve_user_event(context, last, &meaning, error);

		ps_meaning_free(&meaning);
		if (ps_is_shortage(cause))
			return cause;
		if (!cause && !ps_names_add(names, last->name))
			return ps_fail_memory(error);
	}
	return PS_OK;
}
