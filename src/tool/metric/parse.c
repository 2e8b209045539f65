/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/metric/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table/scan.h"
#include "tool/text.h"

enum {
	MAX_METRICS = 1024,
	MAX_ALTERNATIVES = 16,
	MAX_NESTING = 8,
	MAX_TEXT = 255
};

struct reader {
	struct tool_metrics *metrics;
	const char *path;
	int line;
	bool may_not_apply;
	struct ps_error *error;
};

static const char *keep(const struct reader *reader, const char *text, size_t length)
{
	return ps_trim(tool_need(ps_arena_copy(&reader->metrics->arena, text, length)));
}

/* Up to one of those characters, or to the end of the line. */
static int take_text(const struct reader *reader, const char **at, const char *ends, const char *what,
                     const char **out)
{
	size_t length = ps_scan_peek(at) ? strcspn(*at, ends) : 0;

	if (!length)
		return ps_fail_expected(reader->error, what, *at);
	if (length > MAX_TEXT)
		return ps_fail(reader->error, PS_INVALID, "%s has at most %d bytes", what, MAX_TEXT);
	*out = keep(reader, *at, length);
	*at += length;
	return PS_OK;
}

static int expect(const struct reader *reader, const char **at, char wanted)
{
	return ps_scan_char(at, wanted)
	               ? PS_OK
	               : ps_fail_expected(reader->error, (char[]){'"', wanted, '"', '\0'}, *at);
}

/* 0 if there is none. */
static size_t measure_number(const char *text)
{
	char *end;

	return isfinite(strtod(text, &end)) ? (size_t)(end - text) : 0;
}

static size_t measure_operand(const char **at)
{
	if (ps_scan_peek(at) == '{') {
		size_t inside = strcspn(*at + 1, "{}");

		return inside && (*at)[1 + inside] == '}' ? inside + 2 : 0;
	}
	return tool_is_number(*at) ? measure_number(*at) : ps_scan_measure(at);
}

static int read_operand(struct ps_parser *parser)
{
	size_t length = measure_operand(&parser->at);

	if (!length)
		return ps_fail_expected(parser->error, "a number, a concept, a metric or an {event}",
		                        parser->at);
	if (length > MAX_TEXT)
		return ps_fail(parser->error, PS_INVALID, "an operand has at most %d bytes", MAX_TEXT);
	parser->at += length;
	return ps_push_operand(parser->expression, keep(parser->context, parser->at - length, length),
	                       parser->error);
}

static int parse_rule(struct reader *reader, const char *at, struct tool_rule *rule)
{
	struct ps_parser parser = {&rule->expression, at, read_operand, reader, MAX_NESTING, reader->error};

	if (ps_parse_infix(&parser))
		return (int)reader->error->cause;
	at = parser.at;
	if (!ps_scan_peek(&at))
		return PS_OK;
	if (!ps_scan_char(&at, ';') || !ps_scan_keyword(&at, "approximate") || !ps_scan_char(&at, ':'))
		return ps_fail_expected(reader->error,
		                        "an operator, \"; approximate:\" or the end of the line", parser.at);
	return take_text(reader, &at, "", "the way that it is approximate", &rule->approximation);
}

static int add_rule(struct reader *reader, struct tool_metric *metric, const char *at)
{
	struct tool_rule **link = &metric->rules;

	if (*link && (*link)->path != reader->path && !reader->may_not_apply)
		*link = NULL;
	for (int count = 1; *link && (*link)->path == reader->path; link = &(*link)->next)
		if (++count > MAX_ALTERNATIVES)
			return ps_fail(reader->error, PS_INVALID, "%s has more than %d formulas",
			               metric->name, MAX_ALTERNATIVES);

	struct tool_rule *rule = tool_need(ps_arena_allocate(&reader->metrics->arena, sizeof *rule));
	rule->path = reader->path;
	rule->line = reader->line;
	rule->next = *link;
	*link = rule;
	return parse_rule(reader, at, rule);
}

static int add_members(const struct reader *reader, struct tool_metric *group, const char *at)
{
	char name[PS_TABLE_MAX_WORD + 1];

	if (group->members_path != reader->path)
		ps_names_free(&group->members);
	group->members_path = reader->path;
	do {
		if (!ps_scan_word(&at, name, sizeof name))
			return ps_fail_expected(reader->error, "the name of a metric or a group", at);
		if (group->members.count == MAX_METRICS)
			return ps_fail(reader->error, PS_INVALID, "a group has at most %d members",
			               MAX_METRICS);
		tool_add_name(&group->members, name);
	} while (ps_scan_char(&at, ','));
	return ps_scan_peek(&at) ? ps_fail_expected(reader->error, "\",\" or the end of the line", at)
	                         : PS_OK;
}

/* NULL after a failure. */
static struct tool_metric *append(const struct reader *reader, enum tool_metric_kind kind, const char *name)
{
	struct tool_metrics *metrics = reader->metrics;

	if (metrics->count == MAX_METRICS) {
		ps_fail(reader->error, PS_INVALID, "there are at most %d metrics, terms, groups and ratios",
		        MAX_METRICS);
		return NULL;
	}
	metrics->at = tool_need(ps_make_room(metrics->at, metrics->count, sizeof *metrics->at));
	metrics->at[metrics->count] = (struct tool_metric){
	        .kind = kind, .name = name, .units = "", .path = reader->path, .line = reader->line};
	return &metrics->at[metrics->count++];
}

static const char *const keywords[] = {
        [TOOL_METRIC] = "metric", [TOOL_TERM] = "term", [TOOL_GROUP] = "group", [TOOL_RATIO] = "ratio"};

/* The one that the line names, which may be new. NULL after a failure. */
static struct tool_metric *take_subject(const struct reader *reader, enum tool_metric_kind kind,
                                        const char **at)
{
	char name[PS_TABLE_MAX_WORD + 1];

	if (ps_is_digit(ps_scan_peek(at)) || !ps_scan_word(at, name, sizeof name)) {
		ps_fail_expected(reader->error, "a name that starts with a letter", *at);
		return NULL;
	}

	struct tool_metric *metric =
	        (struct tool_metric *)tool_metric_seen_from(reader->metrics, reader->path, name);
	if (metric && kind == TOOL_TERM && metric->path != reader->path)
		metric = NULL;
	if (!ps_compare_caseless(name, TOOL_SECONDS_NAME) || (metric && metric->kind != kind)) {
		ps_fail(reader->error, PS_INVALID, "%s is already the name of a %s", name,
		        metric ? keywords[metric->kind] : "time");
		return NULL;
	}
	if (!metric)
		return append(reader, kind, keep(reader, name, strlen(name)));
	metric->path = reader->path;
	metric->line = reader->line;
	return metric;
}

static int describe(const struct reader *reader, struct tool_metric *metric, const char *at)
{
	if (metric->kind == TOOL_METRIC && ps_scan_keyword(&at, "in") &&
	    take_text(reader, &at, ":", "the units", &metric->units))
		return (int)reader->error->cause;
	if (!ps_scan_char(&at, ':'))
		return ps_fail_expected(reader->error, "\"=\" and a formula, or \":\" and a definition", at);
	return take_text(reader, &at, "", "a definition", &metric->definition);
}

static int parse_ratio(struct reader *reader, const char *at)
{
	struct tool_metric *ratio = append(reader, TOOL_RATIO, "a ratio");

	if (!ratio || take_text(reader, &at, "=", "the units", &ratio->units) || expect(reader, &at, '='))
		return (int)reader->error->cause;
	return add_rule(reader, ratio, at);
}

static int parse_line(struct reader *reader, const char *at)
{
	enum tool_metric_kind kind = TOOL_METRIC;

	while (kind < TOOL_RATIO && !ps_scan_keyword(&at, keywords[kind]))
		kind++;
	if (kind == TOOL_RATIO)
		return parse_ratio(reader, at + strlen(keywords[kind]));

	struct tool_metric *metric = take_subject(reader, kind, &at);
	if (!metric)
		return (int)reader->error->cause;
	if (!ps_scan_char(&at, '='))
		return describe(reader, metric, at);
	return kind == TOOL_GROUP ? add_members(reader, metric, at) : add_rule(reader, metric, at);
}

int tool_metrics_parse(struct tool_metrics *metrics, const struct ps_table *table, bool may_not_apply,
                       struct ps_error *error)
{
	struct reader reader = {metrics, tool_keep(&metrics->arena, table->path), 0, may_not_apply, error};

	for (size_t i = 0; i < table->metric_line_count; i++) {
		reader.line = table->metric_lines[i].number;
		if (parse_line(&reader, table->metric_lines[i].text))
			return ps_table_blame(table, reader.line, error);
	}
	return PS_OK;
}
