/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tool/csv.h"
#include "tool/terminal.h"
#include "tool/text.h"

static char *command_of(const json_t *report)
{
	json_t *words = json_array(), *word;

	tool_each (word, json_object_get(report, "command"))
		json_array_append_new(words, tool_json_take(tool_quoted(json_string_value(word))));

	char *command = tool_joined(words, " ");
	json_decref(words);
	return command;
}

static double real_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static bool has(const json_t *object, const char *key)
{
	return object && !json_is_null(json_object_get(object, key));
}

static void add_place(struct tool_table *table, const json_t *count)
{
	const char *pmu = tool_text_at(count, "pmu"), *domain = tool_text_at(count, "domain"),
	           *scope = tool_text_at(count, "scope");

	if (!*pmu && !*domain && strcmp(scope, "command") != 0)
		tool_table_cell(table, TOOL_PLAIN, "whole %s", scope);
	else if (*domain && strcmp(domain, "system") != 0)
		tool_table_cell(table, TOOL_PLAIN, "%s%s%s %lld", pmu, *pmu ? " " : "", domain,
		                tool_number_at(count, "index"));
	else
		tool_table_cell(table, TOOL_PLAIN, "%s", *pmu ? pmu : domain);
}

/* Rounded down, so that 100% means all. */
static void add_share(struct tool_table *table, const json_t *count)
{
	int percent = (int)(100 * real_at(count, "counted"));

	if (has(count, "counted"))
		tool_table_cell(table, percent < 100 ? TOOL_WARN : TOOL_DIM, "%d%%", percent);
	else
		tool_table_cell(table, TOOL_DIM, "-");
}

static void add_ratio(struct tool_table *table, const json_t *ratio)
{
	const char *units = tool_text_at(ratio, "units");

	if (*units == '%')
		tool_table_cell(table, TOOL_GOOD, "%.1f%s", real_at(ratio, "value"), units);
	else if (*units)
		tool_table_cell(table, TOOL_GOOD, "%.2f %s", real_at(ratio, "value"), units);
	else
		tool_table_cell(table, TOOL_PLAIN, "%s", "");
}

static void add_partial(struct tool_table *table, const json_t *count)
{
	char *value = tool_grouped(tool_number_at(count, "partial"));

	tool_table_cell(table, TOOL_DIM, "partial: %s", value);
	free(value);
}

static void add_count(struct tool_table *table, const json_t *count, bool is_first)
{
	const char *units = tool_text_at(count, "units");
	char *value = tool_grouped(tool_number_at(count, "value"));

	tool_table_cell(table, TOOL_PLAIN, "%s%s", is_first ? tool_text_at(count, "event") : "",
	                is_first && !tool_flag_at(count, "exact") ? " ~" : "");
	add_place(table, count);
	if (has(count, "value"))
		tool_table_cell(table, TOOL_BOLD, "%s", value);
	else
		tool_table_cell(table, TOOL_WARN, "not counted");
	tool_table_cell(table, TOOL_PLAIN, "%s", units);
	add_share(table, count);
	if (has(count, "partial"))
		add_partial(table, count);
	else
		add_ratio(table, json_object_get(count, "ratio"));
	free(value);
}

static void print_heading(FILE *stream, const json_t *report)
{
	char *heading = command_of(report);

	if (has(report, "rank"))
		tool_append(&heading, ", rank %lld", tool_number_at(report, "rank"));
	tool_append(&heading, ": %.3f s", real_at(report, "end"));
	if (has(report, "signal"))
		tool_append(&heading, ", killed by signal %lld", tool_number_at(report, "signal"));
	else if (tool_number_at(report, "exit_status"))
		tool_append(&heading, ", exit status %lld", tool_number_at(report, "exit_status"));
	tool_paragraph(stream, TOOL_BOLD, 0, "%s", heading);
	free(heading);
}

/* Each reason once, after the events that it holds for. */
static void print_reasons(FILE *stream, const json_t *report)
{
	json_t *reasons = json_object(), *count, *events;
	const char *reason;

	tool_each (count, json_object_get(report, "counts")) {
		if (!*(reason = tool_text_at(count, "reason")))
			continue;
		if (!json_object_get(reasons, reason))
			json_object_set_new(reasons, reason, json_array());
		tool_json_add_once(json_object_get(reasons, reason), tool_text_at(count, "event"));
	}
	json_object_foreach (reasons, reason, events) {
		char *names = tool_joined(events, ", ");

		fputc('\n', stream);
		tool_paragraph(stream, TOOL_WARN, 0, "Not counted (%s): %s.", names, reason);
		free(names);
	}
	json_decref(reasons);
}

static bool is_of_domain(const json_t *count)
{
	return has(count, "value") && strcmp(tool_text_at(count, "scope"), "command") != 0;
}

static void print_shared(FILE *stream, const json_t *report)
{
	json_t *events = json_array(), *count;

	tool_each (count, json_object_get(report, "counts"))
		if (is_of_domain(count))
			tool_json_add_once(events, tool_text_at(count, "event"));

	char *names = tool_joined(events, ", ");
	tool_paragraph(stream, TOOL_DIM, 0,
	               "Shared (%s): the count is of a whole domain of %s, not of the command alone.", names,
	               tool_text_at(report, "host"));
	free(names);
	json_decref(events);
}

static void print_notes(FILE *stream, const json_t *report)
{
	bool is_scaled = false, is_approximate = false, is_shared = false;
	json_t *item;

	tool_each (item, json_object_get(report, "counts")) {
		is_scaled |= tool_flag_at(item, "estimated");
		is_shared |= is_of_domain(item);
		is_approximate |= !tool_flag_at(item, "exact");
	}
	if (is_scaled || is_approximate || is_shared || json_array_size(json_object_get(report, "notes")))
		fputc('\n', stream);
	if (is_scaled)
		tool_paragraph(stream, TOOL_DIM, 0,
		               "Under 100%%, the events took turns, and the count is an estimate.");
	if (is_shared)
		print_shared(stream, report);
	if (is_approximate)

		tool_paragraph(stream, TOOL_DIM, 0,
		               "~ The formula is approximate; 'pmuscope explain' says how.");
	tool_each (item, json_object_get(report, "notes"))
		tool_paragraph(stream, TOOL_DIM, 0, "%s", json_string_value(item));
}

void tool_report_table(FILE *stream, const json_t *report)
{
	struct tool_table *table = tool_table_new("Event|Where|>Count||>Counted|Ratio");
	bool is_total = !strcmp(tool_text_at(report, "period"), "total");
	const char *previous = NULL;
	json_t *count;

	fputc('\n', stream);
	if (is_total)
		print_heading(stream, report);
	else
		tool_paragraph(stream, TOOL_BOLD, 0, "%.3f to %.3f s", real_at(report, "start"),
		               real_at(report, "end"));
	if (is_total)
		fputc('\n', stream);
	tool_each (count, json_object_get(report, "counts")) {
		const char *event = tool_text_at(count, "event");
		bool is_placed = has(count, "pmu") || has(count, "domain");

		add_count(table, count, !is_placed || !previous || strcmp(event, previous) != 0);
		previous = event;
	}
	tool_table_print(table, stream, 0);
	print_reasons(stream, report);
	if (is_total)
		print_notes(stream, report);
}

enum holder {
	REPORT,
	COUNT,
	RATIO,
	COMMAND,
};

static const struct column {
	const char *heading;
	enum holder holder;
	const char *key;
} columns[] = {
        {"period", REPORT, "period"},    {"start", REPORT, "start"},
        {"end", REPORT, "end"},          {"event", COUNT, "event"},
        {"pmu", COUNT, "pmu"},           {"domain", COUNT, "domain"},
        {"index", COUNT, "index"},       {"value", COUNT, "value"},
        {"units", COUNT, "units"},       {"counted", COUNT, "counted"},
        {"exact", COUNT, "exact"},       {"ratio", RATIO, "value"},
        {"ratio_units", RATIO, "units"}, {"kernel", REPORT, "kernel"},
        {"rank", REPORT, "rank"},        {"command", COMMAND, "line"},
        {"reason", COUNT, "reason"},     {"partial", COUNT, "partial"},
        {"scope", COUNT, "scope"},       {"estimated", COUNT, "estimated"},
        {"host", REPORT, "host"},        {"job", REPORT, "job"},
};

static char separator_after(size_t column)
{
	return column + 1 < PS_COUNT(columns) ? ',' : '\n';
}

char *tool_report_csv_heading(void)
{
	char *heading = NULL;

	for (size_t i = 0; i < PS_COUNT(columns); i++)
		tool_append(&heading, "%s%c", columns[i].heading, separator_after(i));
	return heading;
}

void tool_report_csv(FILE *stream, const json_t *report)
{
	json_t *command = json_pack("{so}", "line", tool_json_take(command_of(report))), *count;

	tool_each (count, json_object_get(report, "counts")) {
		const json_t *holders[] = {[REPORT] = report,
		                           [COUNT] = count,
		                           [RATIO] = json_object_get(count, "ratio"),
		                           [COMMAND] = command};

		for (size_t i = 0; i < PS_COUNT(columns); i++) {
			tool_csv_cell(stream, json_object_get(holders[columns[i].holder], columns[i].key));
			fputc(separator_after(i), stream);
		}
	}
	json_decref(command);
}
