/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/metric/print.h"
#include "tool/report/lookup.h"
#include "tool/report/remarks.h"
#include "tool/text.h"

enum {
	MOST_PLAUSIBLE = 120, /* percent of a ceiling */
	MAX_SHOWN = 10,       /* problems of a kind */
};

static void append_count(char **text, const char *before, long long number, const char *noun)
{
	char *grouped = tool_grouped(number);

	if (number)
		tool_append(text, "%s%s %s%s", before, grouped, noun, number == 1 ? "" : "s");
	free(grouped);
}

char *report_title(const json_t *report)
{
	const char *command = tool_text_at(report, "command_line"), *job = tool_text_at(report, "job");
	bool is_papis = !strcmp(tool_text_at(report, "source"), "papi");
	char *title = tool_format("%s", *command ? command : is_papis ? "PAPI's regions" : "Counts");

	if (*job)
		tool_append(&title, ", job %s", job);
	append_count(&title, ": ", tool_number_at(report, "rank_count"), "rank");
	append_count(&title, " on ", tool_number_at(report, "node_count"), "node");
	if (!tool_flag_at(report, "complete"))
		tool_append(&title, ", incomplete");
	return title;
}

const char *report_region_name(const json_t *region)
{
	const char *name = json_string_value(json_object_get(region, "region"));

	return name ? name : "the job";
}

/* Such as " by 1 of 3 threads", where not all of the job's took part. */
static void append_share(char **text, const char *before, long long number, long long all, const char *noun)
{
	char *grouped = tool_grouped(number), *part = tool_format("%s%s of ", before, grouped);

	append_count(text, number < all ? part : before, all, noun);
	free(part);
	free(grouped);
}

char *report_region_title(const json_t *report, const json_t *region)
{
	if (json_is_null(json_object_get(region, "region")))
		return NULL;

	long long ranks = tool_number_at(report, "rank_count"),
	          threads = tool_number_at(report, "thread_count");
	char *title = tool_format("%s", report_region_name(region));
	if (json_is_string(json_object_get(region, "parent")))
		tool_append(&title, ", in %s", tool_text_at(region, "parent"));
	append_count(&title, ": ", tool_number_at(region, "executions"), "execution");
	if (threads > ranks)
		append_share(&title, " by ", tool_number_at(region, "thread_count"), threads, "thread");
	append_share(&title, " in ", tool_number_at(region, "rank_count"), ranks, "rank");
	return title;
}

char *report_item_name(const json_t *item)
{
	if (json_object_get(item, "event"))
		return tool_format("%s", tool_text_at(item, "event"));
	if (json_object_get(item, "name"))
		return tool_format("%s%s", tool_text_at(item, "name"), tool_text_at(item, "qualifiers"));
	return tool_format("time");
}

char *report_compact(double number)
{
	const char *prefix = " kMGTPEZ";

	if (fabs(number) < 9999.5)
		return number == round(number) ? tool_grouped((long long)number) : tool_metric_number(number);
	for (; fabs(number) >= 999.5 && prefix[1]; prefix++)
		number /= 1000;

	char *text = tool_metric_number(number);
	tool_append(&text, "%c", *prefix);
	return text;
}

/* A region's time, counts and metrics. */
static json_t *items_of(const json_t *region)
{
	json_t *items = json_pack("[O]", json_object_get(region, "time"));

	json_array_extend(items, json_object_get(region, "counts"));
	json_array_extend(items, json_object_get(region, "metrics"));
	return items;
}

static bool is_approximate(const json_t *item)
{
	return json_is_false(json_object_get(item, "exact"));
}

static char *number_at(const json_t *item, const char *key)
{
	const json_t *number = json_object_get(item, key);

	return json_is_integer(number) ? tool_grouped(json_integer_value(number))
	                               : tool_metric_number(json_number_value(number));
}

static char *total_of(const json_t *item)
{
	if (!isnan(report_real_at(item, "value")))
		return number_at(item, "value");
	if (isnan(report_real_at(item, "partial")))
		return tool_format("unknown");

	char *partial = number_at(item, "partial"), *total = tool_format("partial: %s", partial);
	free(partial);
	return total;
}

static json_t *totals_table(const json_t *report, const json_t *items)
{
	json_t *table = json_pack("[[sss]]", "", tool_flag_at(report, "complete") ? ">Total" : ">Part read",
	                          ""),
	       *item;

	tool_each (item, items) {
		char *name = report_item_name(item);

		tool_append(&name, "%s%s", is_approximate(item) ? " ~" : "",
		            tool_flag_at(item, "estimated") ? " *" : "");
		json_array_append_new(table,
		                      json_pack("[ooO]", tool_json_take(name), tool_json_take(total_of(item)),
		                                json_object_get(item, "units")));
	}
	return table;
}

static char *outlier_of(const json_t *spread, bool names_rank)
{
	const json_t *who = report_outlier(spread);
	double mean = report_real_at(spread, "mean");
	char *text = tool_format("%s", "");

	if (!who)
		return text;
	if (mean > 0)
		tool_append(&text, "%.2fx", report_real_at(who, "value") / mean);
	if (names_rank && !isnan(report_real_at(who, "rank")))
		tool_append(&text, " rank %lld", tool_number_at(who, "rank"));
	if (!isnan(report_real_at(who, "thread")))
		tool_append(&text, " thread %lld", tool_number_at(who, "thread"));
	else if (*tool_text_at(who, "host"))
		tool_append(&text, " on %s", tool_text_at(who, "host"));
	return text;
}

static json_t *compact_json(const json_t *object, const char *key)
{
	return tool_json_take(report_compact(report_real_at(object, key)));
}

static void add_spread_table(json_t *tables, const json_t *items, const char *key, bool names_rank)
{
	json_t *table = json_pack("[[s+ssss]]", "Over ", key, ">Least", ">Mean", ">Most", "Outlier"), *item;

	tool_each (item, items) {
		const json_t *spread = json_object_get(item, key);

		if (json_is_object(spread))
			json_array_append_new(
			        table, json_pack("[ooooo]", tool_json_take(report_item_name(item)),
			                         compact_json(json_object_get(spread, "least"), "value"),
			                         compact_json(spread, "mean"),
			                         compact_json(json_object_get(spread, "most"), "value"),
			                         tool_json_take(outlier_of(spread, names_rank))));
	}
	if (json_array_size(table) > 1)
		json_array_append(tables, table);
	json_decref(table);
}

json_t *report_tables(const json_t *report, const json_t *region)
{
	json_t *items = items_of(region), *tables = json_pack("[o]", totals_table(report, items));
	bool names_rank = tool_number_at(report, "rank_count") > 1;

	add_spread_table(tables, items, "ranks", names_rank);
	add_spread_table(tables, items, "threads", names_rank);
	json_decref(items);
	return tables;
}

/* Returns the percentage. */
static double append_percentage(char **line, const json_t *roofline, double ceiling)
{
	char *number = tool_metric_number(ceiling);
	double percent = 100 * report_real_at(roofline, "flop_rate") / ceiling;

	tool_append(line, "%.0f%% of the %s GFLOP/s", percent, number);
	free(number);
	return percent;
}

static void add_roofline(json_t *lines, const json_t *roofline, const char *warning)
{
	double ceiling = report_real_at(roofline, "ceiling"),
	       if_single = report_real_at(roofline, "ceiling_if_single");

	if (isnan(ceiling))
		return;

	char *line = tool_format("Roofline%s: ", tool_flag_at(roofline, "estimated") ? " *" : "");
	double percent = append_percentage(&line, roofline, ceiling);

	tool_append(&line, " that %s allows", tool_text_at(roofline, "limit"));
	if (!isnan(if_single)) {
		tool_append(&line, " in double precision, or ");
		percent = append_percentage(&line, roofline, if_single);
		tool_append(&line, " in single; the counts do not tell which");
	}
	tool_append(&line, ".");
	if (*warning)
		tool_append(&line, " But %s.", warning);
	else if (percent > MOST_PLAUSIBLE)
		tool_append(&line, " Did selftest have the whole of such a node?");
	json_array_append_new(lines, tool_json_take(line));
}

/* A metric whose event is unknown repeats that event's reason. */
static bool follows_from(const char *reason, const json_t *counts)
{
	json_t *count;

	tool_each (count, counts)
		if (*tool_text_at(count, "reason") && strstr(reason, tool_text_at(count, "reason")))
			return true;
	return false;
}

static void gather_reasons(json_t *reasons, const json_t *items, const json_t *causes)
{
	json_t *item;

	tool_each (item, items) {
		const char *reason = tool_text_at(item, "reason");
		char *name = report_item_name(item);

		if (*reason && !follows_from(reason, causes))
			tool_json_add_under(reasons, reason, name);
		free(name);
	}
}

json_t *report_region_remarks(const json_t *report, const json_t *region)
{
	json_t *lines = json_array(), *reasons = json_object(), *names;
	const json_t *counts = json_object_get(region, "counts");
	const char *reason;

	add_roofline(lines, json_object_get(region, "roofline"),
	             tool_text_at(json_object_get(report, "ceilings"), "warning"));
	gather_reasons(reasons, counts, NULL);
	gather_reasons(reasons, json_object_get(region, "metrics"), counts);
	json_object_foreach (reasons, reason, names) {
		char *list = tool_joined(names, ", ");

		json_array_append_new(lines, tool_json_take(tool_format("No total (%s): %s.", list, reason)));
		free(list);
	}
	json_decref(reasons);
	return lines;
}

json_t *report_problem_lines(const json_t *report)
{
	json_t *lines = json_array(), *kinds = json_object(), *problem, *count;
	const char *kind;

	tool_each (problem, json_object_get(report, "problems")) {
		long long earlier = tool_number_at(kinds, kind = tool_text_at(problem, "kind"));
		char *text = report_problem_text(problem);

		json_object_set_new(kinds, kind, json_integer(earlier + 1));
		if (earlier < MAX_SHOWN)
			json_array_append_new(lines,
			                      json_sprintf("%c%s: %s.", *kind - 'a' + 'A', kind + 1, text));
		free(text);
	}
	json_object_foreach (kinds, kind, count)
		if (json_integer_value(count) > MAX_SHOWN)
			json_array_append_new(
			        lines, json_sprintf("%c%s: %lld more files; --json and --csv name them all.",
			                            *kind - 'a' + 'A', kind + 1,
			                            (long long)json_integer_value(count) - MAX_SHOWN));
	json_decref(kinds);
	return lines;
}

json_t *report_note_lines(const json_t *report)
{
	json_t *lines = json_array(), *region, *item;

	tool_each (region, json_object_get(report, "regions")) {
		json_t *items = items_of(region);

		tool_each (item, items) {
			if (is_approximate(item))
				tool_json_add_once(
				        lines, "~ The formula is approximate; 'pmuscope explain' says how.");
			if (tool_flag_at(item, "estimated"))
				tool_json_add_once(lines, "* An estimate, as from a share of the time.");
		}
		json_decref(items);
	}
	json_array_extend(lines, json_object_get(report, "notes"));
	return lines;
}
