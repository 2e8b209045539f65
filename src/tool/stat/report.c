/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/csv.h"
#include "tool/metric/print.h"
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

static bool has(const json_t *object, const char *key)
{
	return object && !json_is_null(json_object_get(object, key));
}

static void add_place(struct tool_table *table, const json_t *count)
{
	const char *pmu = tool_text_at(count, "pmu"), *domain = tool_text_at(count, "domain"),
	           *scope = tool_text_at(count, "scope");

	if (has(count, "thread"))
		tool_table_cell(table, TOOL_PLAIN, "%s %lld%s%s", tool_text_at(count, "thread_name"),
		                tool_number_at(count, "thread"), *pmu ? " " : "", pmu);
	else if (!*pmu && !*domain && strcmp(scope, "command") != 0)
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
	int percent = (int)(100 * tool_real_at(count, "counted"));

	if (has(count, "counted"))
		tool_table_cell(table, percent < 100 ? TOOL_WARN : TOOL_DIM, "%d%%", percent);
	else
		tool_table_cell(table, TOOL_DIM, "-");
}

static void add_ratio(struct tool_table *table, const json_t *ratio)
{
	const char *units = tool_text_at(ratio, "units");

	if (*units == '%')
		tool_table_cell(table, TOOL_GOOD, "%.1f%s", tool_real_at(ratio, "value"), units);
	else if (*units)
		tool_table_cell(table, TOOL_GOOD, "%.2f %s", tool_real_at(ratio, "value"), units);
	else
		tool_table_cell(table, TOOL_PLAIN, "%s", "");
}

static void add_partial(struct tool_table *table, const json_t *count)
{
	char *value = tool_grouped(tool_number_at(count, "partial"));

	tool_table_cell(table, TOOL_DIM, "partial: %s", value);
	free(value);
}

static void add_spread(struct tool_table *table, const json_t *row)
{
	if (has(row, "spread") && tool_real_at(row, "value") != 0)
		tool_table_cell(table, TOOL_DIM, "%.1f%%",
		                100 * tool_real_at(row, "spread") / fabs(tool_real_at(row, "value")));
	else
		tool_table_cell(table, TOOL_PLAIN, "%s", "");
}

/* A name stands only in the first of its places. */
static bool is_first(const json_t *rows, size_t index, const char *key)
{
	const json_t *row = json_array_get(rows, index);

	return !index || !(has(row, "pmu") || has(row, "domain") || has(row, "thread")) ||
	       !json_equal(json_object_get(row, key), json_object_get(json_array_get(rows, index - 1), key));
}

static void add_name(struct tool_table *table, const json_t *rows, size_t index, const char *key)
{
	const json_t *row = json_array_get(rows, index);

	if (is_first(rows, index, key))
		tool_table_cell(table, TOOL_PLAIN, "%s%s", tool_text_at(row, key),
		                tool_flag_at(row, "exact") ? "" : " ~");
	else
		tool_table_cell(table, TOOL_PLAIN, "%s", "");
}

static void add_metric(struct tool_table *table, const json_t *metric)
{
	char *value = tool_metric_number(tool_real_at(metric, "value"));

	add_place(table, metric);
	if (has(metric, "value"))
		tool_table_cell(table, TOOL_GOOD, "%s", value);
	else
		tool_table_cell(table, TOOL_WARN, "absent");
	tool_table_cell(table, TOOL_PLAIN, "%s", has(metric, "value") ? tool_text_at(metric, "units") : "");
	add_spread(table, metric);
	tool_table_cell(table, TOOL_WARN, "%s", tool_flag_at(metric, "estimated") ? "estimated" : "");
	free(value);
}

static void add_count(struct tool_table *table, const json_t *count)
{
	const char *units = tool_text_at(count, "units");
	char *value = tool_grouped(tool_number_at(count, "value"));

	add_place(table, count);
	if (has(count, "value"))
		tool_table_cell(table, TOOL_BOLD, "%s", value);
	else
		tool_table_cell(table, TOOL_WARN, "not counted");
	tool_table_cell(table, TOOL_PLAIN, "%s", units);
	add_spread(table, count);
	add_share(table, count);
	if (has(count, "partial"))
		add_partial(table, count);
	else
		add_ratio(table, json_object_get(count, "ratio"));
	free(value);
}

static char *subject_of(const json_t *report)
{
	const char *target = tool_text_at(report, "target"), *name = tool_text_at(report, "target_name");

	if (!strcmp(target, "command"))
		return command_of(report);
	return *name ? tool_format("%s %s", target, name) : tool_format("all CPUs");
}

static void print_heading(FILE *stream, const json_t *report)
{
	double start = tool_real_at(report, "start"), seconds = tool_real_at(report, "end") - start;
	char *heading = subject_of(report);

	if (has(report, "rank"))
		tool_append(&heading, ", rank %lld", tool_number_at(report, "rank"));
	tool_append(&heading, ": %.3f s", seconds);
	if (start > 0)
		tool_append(&heading, " after the first %.3f s", start);
	if (has(report, "spread"))
		tool_append(&heading, ", the mean of %lld runs with a spread of %.3f s",
		            tool_number_at(report, "runs"), tool_real_at(report, "spread"));
	if (has(report, "signal"))
		tool_append(&heading, ", killed by signal %lld", tool_number_at(report, "signal"));
	else if (tool_number_at(report, "exit_status"))
		tool_append(&heading, ", exit status %lld", tool_number_at(report, "exit_status"));
	tool_paragraph(stream, TOOL_BOLD, 0, "%s", heading);
	free(heading);
}

/* Each reason once, after the names that it holds for. */
static void print_reasons(FILE *stream, const json_t *rows, const char *key, const char *verdict)
{
	json_t *reasons = json_object(), *count, *events;
	const char *reason;

	tool_each (count, rows)
		if (*tool_text_at(count, "reason"))
			tool_json_add_under(reasons, tool_text_at(count, "reason"), tool_text_at(count, key));
	json_object_foreach (reasons, reason, events) {
		char *names = tool_joined(events, ", ");

		fputc('\n', stream);
		tool_paragraph(stream, TOOL_WARN, 0, "%s (%s): %s.", verdict, names, reason);
		free(names);
	}
	json_decref(reasons);
}

/* Where all that runs is counted, nobody would take it for one command's. */
static bool is_of_domain(const json_t *report, const json_t *count)
{
	const char *scope = tool_text_at(count, "scope");

	return has(count, "value") && strcmp(scope, "command") != 0 && strcmp(scope, "cgroup") != 0 &&
	       strcmp(tool_text_at(report, "target"), "all") != 0;
}

static void print_shared(FILE *stream, const json_t *report)
{
	json_t *events = json_array(), *count;

	tool_each (count, json_object_get(report, "counts"))
		if (is_of_domain(report, count))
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
		is_shared |= is_of_domain(report, item);
		is_approximate |= !tool_flag_at(item, "exact");
	}
	tool_each (item, json_object_get(report, "metrics"))
		is_approximate |= !tool_flag_at(item, "exact");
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

static void print_rows(FILE *stream, const json_t *rows, const char *headings, const char *key,
                       void (*add_rest)(struct tool_table *table, const json_t *row))
{
	if (!json_array_size(rows))
		return;

	struct tool_table *table = tool_table_new(headings);
	json_t *row;

	tool_each (row, rows) {
		add_name(table, rows, row_index, key);
		add_rest(table, row);
	}
	tool_table_print(table, stream, 0);
}

void tool_report_table(FILE *stream, const json_t *report)
{
	const json_t *counts = json_object_get(report, "counts"),
	             *metrics = json_object_get(report, "metrics");
	bool is_total = !strcmp(tool_text_at(report, "period"), "total");

	fputc('\n', stream);
	if (is_total)
		print_heading(stream, report);
	else
		tool_paragraph(stream, TOOL_BOLD, 0, "%.3f to %.3f s", tool_real_at(report, "start"),
		               tool_real_at(report, "end"));
	if (is_total)
		fputc('\n', stream);
	print_rows(stream, counts, "Event|Where|>Count||>Spread|>Counted|Ratio", "event", add_count);
	if (json_array_size(counts) && json_array_size(metrics))
		fputc('\n', stream);
	print_rows(stream, metrics, "Metric|Where|>Value||>Spread|", "name", add_metric);
	print_reasons(stream, counts, "event", "Not counted");
	print_reasons(stream, metrics, "name", "Absent");
	if (is_total)
		print_notes(stream, report);
}

enum object {
	REPORT,
	COUNT,
	RATIO,
	COMMAND,
	METRIC,
};

static const struct tool_csv_column columns[] = {
        {"period", REPORT, "period"},
        {"start", REPORT, "start"},
        {"end", REPORT, "end"},
        {"event", COUNT, "event"},
        {"pmu", COUNT, "pmu"},
        {"domain", COUNT, "domain"},
        {"index", COUNT, "index"},
        {"value", COUNT, "value"},
        {"units", COUNT, "units"},
        {"counted", COUNT, "counted"},
        {"exact", COUNT, "exact"},
        {"ratio", RATIO, "value"},
        {"ratio_units", RATIO, "units"},
        {"kernel", REPORT, "kernel"},
        {"rank", REPORT, "rank"},
        {"command", COMMAND, "line"},
        {"reason", COUNT, "reason"},
        {"partial", COUNT, "partial"},
        {"scope", COUNT, "scope"},
        {"estimated", COUNT, "estimated"},
        {"host", REPORT, "host"},
        {"job", REPORT, "job"},
        {"metric", METRIC, "name"},
        {"thread", COUNT, "thread"},
        {"thread_name", COUNT, "thread_name"},
        {"spread", COUNT, "spread"},
        {"version", REPORT, "version"},
        {"processor", REPORT, "processor"},
        {0},
};

char *tool_report_csv_heading(void)
{
	return tool_csv_heading(columns);
}

/* A metric's row has those columns of a count that it has members for. */
static void put_row(FILE *stream, const json_t *report, const json_t *command, const json_t *row,
                    bool is_metric)
{
	const json_t *objects[] = {[REPORT] = report,
	                           [COUNT] = row,
	                           [RATIO] = json_object_get(row, "ratio"),
	                           [COMMAND] = command,
	                           [METRIC] = is_metric ? row : NULL};

	tool_csv_row(stream, columns, objects);
}

void tool_report_csv(FILE *stream, const json_t *report)
{
	json_t *command = json_pack("{so}", "line", tool_json_take(command_of(report))), *row;

	tool_each (row, json_object_get(report, "counts"))
		put_row(stream, report, command, row, false);
	tool_each (row, json_object_get(report, "metrics"))
		put_row(stream, report, command, row, true);
	json_decref(command);
}
