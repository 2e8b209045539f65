/* SPDX-License-Identifier: BSD-3-Clause */
/* What a formula comes to. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/metric/formula.h"
#include "tool/text.h"

static double operate(char kind, double left, double right)
{
	if (kind == '/')
		return right == 0 ? NAN : left / right;
	return kind == '*' ? left * right : kind == '+' ? left + right : left - right;
}

bool tool_formula_value(const struct tool_formula *formula, const double *counts, double seconds,
                        double *value)
{
	double stack[PS_MAX_STEPS / 2 + 2], *top = stack;

	if (!formula->rule || formula->is_contested)
		return false;
	*top = NAN;
	for (const struct tool_step *step = formula->steps; step < formula->steps + formula->step_count;
	     step++)
		if (step->kind == PS_STEP_OPERAND) {
			*++top = counts[step->input];
		} else if (step->kind == PS_STEP_NUMBER || step->kind == TOOL_STEP_SECONDS) {
			*++top = step->kind == TOOL_STEP_SECONDS ? seconds : step->number;
		} else if (top - stack > 1) {
			top[-1] = operate(step->kind, top[-1], *top);
			top--;
		}
	*value = *top;
	return isfinite(*value);
}

static char *why_not_counted(const json_t *count)
{
	const char *reason = tool_text_at(count, "reason");

	return tool_format("%s was not counted%s%s", tool_text_at(count, "name"), *reason ? ": " : "",
	                   reason);
}

/* A count that includes other jobs' work outranks one that does not. */
static int breadth_of(const char *scope)
{
	return !*scope || !strcmp(scope, "command") ? 0 : !strcmp(scope, "cgroup") ? 1 : 2;
}

json_t *tool_formula_json(const struct tool_formula *formula, const json_t *counts, double seconds)
{
	double *values = tool_need(calloc(json_array_size(counts) + 1, sizeof *values)), value = 0;
	char *reason = formula->missing ? tool_format("%s", formula->missing) : NULL;
	bool is_exact = !formula->approximation, is_estimated = false;
	const char *scope = "command";

	for (size_t i = 0; i < formula->input_count; i++) {
		const json_t *count = json_array_get(counts, formula->inputs[i]);

		values[formula->inputs[i]] = json_number_value(json_object_get(count, "value"));
		if (!reason && !json_is_number(json_object_get(count, "value")))
			reason = why_not_counted(count);
		is_exact &= tool_flag_at(count, "exact");
		is_estimated |= tool_flag_at(count, "estimated");
		if (breadth_of(tool_text_at(count, "scope")) > breadth_of(scope))
			scope = tool_text_at(count, "scope");
	}
	if (!reason && formula->is_contested)
		reason = tool_format("its formula depends on the processor; set PMUSCOPE_TABLES to a folder "
		                     "with only the job's table, and no match in it");
	if (!reason && !tool_formula_value(formula, values, seconds, &value))
		reason = tool_format("its formula divides by 0 for these counts");
	free(values);

	bool has_value = !reason;
	return json_pack(
	        "{so so so so sb sb so so}", "name", tool_json_text(formula->metric->name), "qualifiers",
	        tool_json_text(formula->qualifiers), "value", has_value ? json_real(value) : json_null(),
	        "units", tool_json_text(formula->metric->units), "exact", is_exact, "estimated",
	        has_value && is_estimated, "scope", tool_json_text(scope), "reason", tool_json_take(reason));
}

void tool_metric_withdraw(json_t *metric, const char *reason)
{
	json_object_set_new(metric, "value", json_null());
	json_object_set_new(metric, "estimated", json_false());
	json_object_set_new(metric, "reason", json_string(reason));
}
