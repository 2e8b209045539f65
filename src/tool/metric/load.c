/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the tables of metrics, and checks them as a whole. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "table/store.h"
#include "tool/metric/parse.h"
#include "tool/text.h"

extern const struct ps_built_in tool_built_ins[];

/* Follows what each definition uses, to find unknown names, circles, and formulas that get too long. */
struct review {
	const struct tool_metrics *metrics;
	size_t *sizes; /* of each: its longest formula's steps, or its members */
	struct ps_error *error;
};

#define UNDER_REVIEW SIZE_MAX

static int blame(const struct review *review, const char *path, int line)
{
	return ps_table_blame(&(struct ps_table){.path = path}, line, review->error);
}

static int fail_unknown(const struct review *review, const char *name, bool is_member)
{
	const char *bare = ps_text_after(name, "PAPI_");

	if (is_member)
		return ps_fail(review->error, PS_INVALID, "there is no metric or group %s", name);
	if (bare && ps_concept_named(bare))
		return ps_fail(review->error, PS_INVALID, "unknown concept %s; write %s", name, bare);
	return ps_fail(review->error, PS_INVALID, "%s is no concept, metric or term; write an event as {%s}",
	               name, name);
}

/* NOLINTBEGIN(misc-no-recursion): no definition is entered twice */
static int review_metric(struct review *review, const struct tool_metric *metric);

/* Adds the size of what a line names. */
static int review_use(struct review *review, const char *name, bool is_member, const char *path, int line,
                      size_t *size)
{
	const struct tool_metric *used = tool_metric_seen_from(review->metrics, path, name);

	if (!used || used->kind == (is_member ? TOOL_TERM : TOOL_GROUP)) {
		fail_unknown(review, name, is_member);
		return blame(review, path, line);
	}

	const size_t *known = &review->sizes[used - review->metrics->at];
	if (*known == UNDER_REVIEW) {
		ps_fail(review->error, PS_INVALID, "%s is defined by itself", used->name);
		return blame(review, path, line);
	}
	if (review_metric(review, used))
		return (int)review->error->cause;
	*size += is_member && used->kind != TOOL_GROUP ? 1 : *known;
	return PS_OK;
}

static int review_rule(struct review *review, const struct tool_rule *rule, size_t *longest)
{
	const struct ps_expression *expression = &rule->expression;
	size_t size = 0;

	for (const struct ps_step *step = expression->steps;
	     step < expression->steps + expression->step_count; step++) {
		const char *operand =
		        step->kind == PS_STEP_OPERAND ? expression->operands[step->value] : NULL;

		if (!operand || tool_operand_kind(review->metrics, rule->path, operand) != TOOL_OTHER_METRIC)
			size++;
		else if (review_use(review, operand, false, rule->path, rule->line, &size))
			return (int)review->error->cause;
	}
	*longest = MAX(*longest, size);
	return PS_OK;
}

static int check_whole(const struct review *review, const struct tool_metric *metric, size_t size)
{
	if (!size)
		ps_fail(review->error, PS_INVALID, "%s lacks its line with \"=\"", metric->name);
	else if (metric->kind == TOOL_METRIC && !metric->definition)
		ps_fail(review->error, PS_INVALID, "%s lacks the line \"metric %s in UNITS: DEFINITION\"",
		        metric->name, metric->name);
	else if (size > PS_MAX_STEPS)
		ps_fail(review->error, PS_INVALID, "written out, %s has more than %d parts", metric->name,
		        PS_MAX_STEPS);
	else
		return PS_OK;
	return blame(review, metric->path, metric->line);
}

static int review_metric(struct review *review, const struct tool_metric *metric)
{
	size_t *known = &review->sizes[metric - review->metrics->at], size = 0;
	int cause = PS_OK;

	if (*known)
		return PS_OK;
	*known = UNDER_REVIEW;
	for (const struct tool_rule *rule = metric->rules; !cause && rule; rule = rule->next)
		cause = review_rule(review, rule, &size);
	for (size_t i = 0; !cause && i < metric->members.count; i++)
		cause = review_use(review, metric->members.names[i], true, metric->path, metric->line, &size);
	*known = size;
	return cause ? cause : check_whole(review, metric, size);
}
/* NOLINTEND(misc-no-recursion) */

static int review_all(const struct tool_metrics *metrics, struct ps_error *error)
{
	struct review review = {metrics, tool_need(calloc(metrics->count + 1, sizeof *review.sizes)), error};
	int cause = PS_OK;

	for (size_t i = 0; !cause && i < metrics->count; i++)
		cause = review_metric(&review, &metrics->at[i]);
	free(review.sizes);
	return cause;
}

static int read_built_in(struct tool_metrics *metrics, struct ps_error *error)
{
	struct ps_table *table;

	if (ps_table_parse(&table, "metrics.table", tool_built_ins->text, strlen(tool_built_ins->text), true,
	                   error))
		return (int)error->cause;

	int cause = tool_metrics_parse(metrics, table, false, error);
	ps_table_free(table);
	return cause;
}

static bool is_for_all(const struct ps_table *table)
{
	return !table->matches[0] || ps_table_closeness(table->matches, NULL);
}

static bool applies(const struct ps_table *table, const struct ps_machine *machine)
{
	bool matches = !machine || is_for_all(table);

	for (size_t i = 0; !matches && i < ps_machine_core_count(machine); i++)
		matches = ps_table_closeness(table->matches, ps_machine_core(machine, i));
	return matches;
}

static int read_site(struct tool_metrics *metrics, const char *site, const struct ps_machine *machine,
                     struct ps_error *error)
{
	struct ps_store store = {0};
	int cause = ps_store_read(&store, site, error);

	for (const struct ps_table *table = store.first; !cause && table; table = table->next)
		if (table->is_site && applies(table, machine))
			cause = tool_metrics_parse(metrics, table, !machine && !is_for_all(table), error);
	ps_store_clear(&store);
	return cause;
}

int tool_metrics_open(struct tool_metrics **out, const char *site, const struct ps_machine *machine,
                      struct ps_error *error)
{
	struct tool_metrics *metrics = tool_need(calloc(1, sizeof *metrics));

	if (read_built_in(metrics, error) || (site && read_site(metrics, site, machine, error)) ||
	    review_all(metrics, error)) {
		tool_metrics_close(metrics);
		return (int)error->cause;
	}
	*out = metrics;
	return PS_OK;
}

void tool_metrics_close(struct tool_metrics *metrics)
{
	if (!metrics)
		return;
	for (size_t i = 0; i < metrics->count; i++)
		ps_names_free(&metrics->at[i].members);
	ps_arena_free(metrics->arena);
	free(metrics->at);
	free(metrics);
}
