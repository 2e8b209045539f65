/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/metric/listing.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/terminal.h"
#include "tool/text.h"

/* The steps, with the name of each event and number, as text. */
static char *written_out(const struct tool_offer *offer, const struct tool_formula *formula)
{
	struct ps_expression *expression = tool_need(calloc(1, sizeof *expression));
	struct ps_names numbers = {0};
	struct ps_error error;
	struct ps_text text;
	int cause = PS_OK;

	for (const struct tool_step *step = formula->steps;
	     !cause && step < formula->steps + formula->step_count; step++) {
		char number[32];

		snprintf(number, sizeof number, "%.15g", step->number);
		tool_add_name(&numbers, number);
		if (step->kind == PS_STEP_OPERAND)
			cause = ps_push_operand(expression, offer->inputs[step->input].name, &error);
		else if (step->kind == PS_STEP_NUMBER || step->kind == TOOL_STEP_SECONDS)
			cause = ps_push_operand(expression,
			                        step->kind == TOOL_STEP_SECONDS
			                                ? TOOL_SECONDS_NAME
			                                : numbers.names[numbers.count - 1],
			                        &error);
		else
			cause = ps_push_operator(expression, step->kind, &error);
	}
	ps_expression_write_infix(cause ? &formula->rule->expression : expression, &text);
	ps_names_free(&numbers);
	free(expression);
	return tool_format("%s", text.data);
}

static json_t *describe_metric(const struct tool_offer *offer, const struct tool_formula *formula)
{
	const struct tool_metric *metric = formula->metric;
	const struct tool_rule *rule = formula->rule ? formula->rule : metric->rules;
	json_t *events = json_array(), *approximations = json_array();

	if (formula->approximation)
		tool_json_add_once(approximations, formula->approximation);
	for (size_t i = 0; i < formula->input_count; i++) {
		const struct tool_input *input = &offer->inputs[formula->inputs[i]];
		const char *how = input->meaning.plans[0]->approximation;

		json_array_append_new(events, tool_json_text(input->name));
		if (!tool_is_exact(&input->meaning))
			json_array_append_new(approximations,
			                      tool_json_take(tool_format("%s: %s", input->name,
			                                                 how ? how : "see its note")));
	}
	return json_pack("{so so so sb so so so sb so so so}", "name", tool_json_text(metric->name), "units",
	                 tool_json_text(metric->units), "definition", tool_json_text(metric->definition),
	                 "available", !formula->missing, "reason", tool_json_text(formula->missing),
	                 "formula", tool_json_take(formula->rule ? written_out(offer, formula) : NULL),
	                 "events", events, "exact", !json_array_size(approximations), "approximations",
	                 approximations, "source",
	                 tool_json_take(tool_format("%s:%d", rule->path, rule->line)), "passed_over",
	                 tool_json_text(formula->passed_over));
}

/* NOLINTNEXTLINE(misc-no-recursion): the tables have no circles */
static void add_members(const struct tool_metrics *metrics, const struct tool_metric *metric, json_t *names)
{
	if (metric->kind == TOOL_METRIC)
		tool_json_add_once(names, metric->name);
	for (size_t i = 0; i < metric->members.count; i++)
		add_members(metrics, tool_metric_named(metrics, metric->members.names[i]), names);
}

static json_t *describe_group(struct tool_offer *offer, const struct tool_metric *group)
{
	json_t *members = json_array(), *member;
	int available = 0;

	add_members(offer->metrics, group, members);
	tool_each (member, members)
		available += !tool_bind(&offer->binder,
		                        tool_metric_named(offer->metrics, json_string_value(member)))
		                      ->missing;
	return json_pack("{so so so si}", "name", tool_json_text(group->name), "definition",
	                 tool_json_text(group->definition), "metrics", members, "available_metrics",
	                 available);
}

static json_t *with_chosen(const struct tool_offer *offer, json_t *groups)
{
	json_t *metrics = json_array();

	for (size_t i = 0; i < offer->chosen_count; i++)
		json_array_append_new(metrics, describe_metric(offer, offer->chosen[i]));
	return json_pack("{soso}", "groups", groups, "metrics", metrics);
}

static bool matches(const struct tool_metric *metric, const char *pattern)
{
	if (!pattern)
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, metric->name, FNM_CASEFOLD);
	return strcasestr(metric->name, pattern) ||
	       (metric->definition && strcasestr(metric->definition, pattern));
}

static bool has_match(const struct tool_metrics *metrics, const json_t *group, const char *pattern)
{
	json_t *member;

	tool_each (member, json_object_get(group, "metrics"))
		if (matches(tool_metric_named(metrics, json_string_value(member)), pattern))
			return true;
	return false;
}

json_t *tool_metrics_matching(struct tool_offer *offer, const char *pattern)
{
	const struct tool_metrics *metrics = offer->metrics;
	json_t *groups = json_array();

	for (const struct tool_metric *metric = metrics->at; metric < metrics->at + metrics->count;
	     metric++) {
		json_t *group = metric->kind == TOOL_GROUP ? describe_group(offer, metric) : NULL;

		if (matches(metric, pattern))
			tool_offer_choose(offer, metric);
		if (group && (matches(metric, pattern) || has_match(metrics, group, pattern)))
			json_array_append(groups, group);
		json_decref(group);
	}
	return with_chosen(offer, groups);
}

json_t *tool_metrics_called(struct tool_offer *offer, const char *name)
{
	const struct tool_metric *metric = tool_metric_named(offer->metrics, name);
	json_t *groups = json_array();

	if (metric)
		tool_offer_choose(offer, metric);
	if (metric && metric->kind == TOOL_GROUP)
		json_array_append_new(groups, describe_group(offer, metric));
	return with_chosen(offer, groups);
}

static void list_groups(const json_t *groups)
{
	struct tool_table *table = tool_table_new("Group|>Available|About");
	json_t *group;

	tool_each (group, groups) {
		long long available = tool_number_at(group, "available_metrics");

		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(group, "name"));
		tool_table_cell(table, available ? TOOL_PLAIN : TOOL_WARN, "%lld of %zu", available,
		                json_array_size(json_object_get(group, "metrics")));
		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(group, "definition"));
	}
	tool_table_print(table, stdout, 0);
	putchar('\n');
}

void tool_metrics_list(const json_t *listing, bool is_long)
{
	struct tool_table *table = tool_table_new("Metric|Units|Note");
	json_t *metric;

	if (json_array_size(json_object_get(listing, "groups")))
		list_groups(json_object_get(listing, "groups"));
	tool_each (metric, json_object_get(listing, "metrics")) {
		bool is_available = tool_flag_at(metric, "available");

		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(metric, "name"));
		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(metric, "units"));
		tool_table_cell(table, TOOL_WARN, "%s",
		                !is_available                   ? "unavailable"
		                : tool_flag_at(metric, "exact") ? ""
		                                                : "approximate");
		if (is_long)
			tool_table_note(table, "%s", tool_text_at(metric, "definition"));
		if (is_long && !is_available)
			tool_table_note(table, "It needs %s.", tool_text_at(metric, "reason"));
	}
	tool_table_print(table, stdout, 0);
}

static void explain_metric(const json_t *metric)
{
	json_t *how;

	tool_paragraph(stdout, TOOL_BOLD, 0, "%s", tool_text_at(metric, "name"));
	tool_paragraph(stdout, TOOL_PLAIN, TOOL_FIELD_INDENT, "%s", tool_text_at(metric, "definition"));
	putchar('\n');
	tool_field("Unavailable", TOOL_BAD, tool_text_at(metric, "reason"));
	tool_field("Units", TOOL_PLAIN, tool_text_at(metric, "units"));
	tool_field("Formula", TOOL_PLAIN, tool_text_at(metric, "formula"));
	tool_each (how, json_object_get(metric, "approximations"))
		tool_field(how_index ? "" : "Approximate", TOOL_WARN, json_string_value(how));
	tool_field("Passed over", TOOL_PLAIN, tool_text_at(metric, "passed_over"));
	tool_field("Source", TOOL_PLAIN, tool_text_at(metric, "source"));
}

void tool_metrics_explain(const json_t *listing)
{
	const json_t *group = json_array_get(json_object_get(listing, "groups"), 0);
	json_t *metric;

	if (group) {
		tool_paragraph(stdout, TOOL_BOLD, 0, "The group %s", tool_text_at(group, "name"));
		if (*tool_text_at(group, "definition"))
			tool_paragraph(stdout, TOOL_PLAIN, TOOL_FIELD_INDENT, "%s",
			               tool_text_at(group, "definition"));
	}
	tool_each (metric, json_object_get(listing, "metrics")) {
		if (group)
			putchar('\n');
		explain_metric(metric);
	}
}
