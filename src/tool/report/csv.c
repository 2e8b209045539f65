/* SPDX-License-Identifier: BSD-3-Clause */
/* The report as one table: a row for each number, problem and note. */
#include "tool/csv.h"

#include <stdlib.h>

#include "tool/report/forms.h"
#include "tool/report/lookup.h"
#include "tool/report/remarks.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum object {
	ROW,
	REPORT,
	PLACE, /* a region, or a step of the timeline */
	ITEM,
	RANKS, /* the item's SPREADs, and their parts */
	RANKS_LEAST,
	RANKS_MOST,
	RANKS_OUTLIER,
	THREADS,
	THREADS_LEAST,
	THREADS_MOST,
	THREADS_OUTLIER,
};

static const struct tool_csv_column columns[] = {
        {"kind", ROW, "kind"},
        {"region", PLACE, "region"},
        {"start", PLACE, "start"},
        {"end", PLACE, "end"},
        {"name", ROW, "name"},
        {"value", ITEM, "value"},
        {"units", ITEM, "units"},
        {"scope", ITEM, "scope"},
        {"exact", ITEM, "exact"},
        {"estimated", ITEM, "estimated"},
        {"partial", ITEM, "partial"},
        {"complete", REPORT, "complete"},
        {"ranks_least", RANKS_LEAST, "value"},
        {"ranks_mean", RANKS, "mean"},
        {"ranks_most", RANKS_MOST, "value"},
        {"ranks_outlier", RANKS_OUTLIER, "rank"},
        {"ranks_outlier_host", RANKS_OUTLIER, "host"},
        {"threads_least", THREADS_LEAST, "value"},
        {"threads_mean", THREADS, "mean"},
        {"threads_most", THREADS_MOST, "value"},
        {"threads_outlier", THREADS_OUTLIER, "thread"},
        {"threads_outlier_rank", THREADS_OUTLIER, "rank"},
        {"reason", ITEM, "reason"},
        {0},
};

/* Frees the name. */
static void print_row(FILE *stream, const json_t *report, const json_t *place, const char *kind, char *name,
                      const json_t *item)
{
	json_t *row = json_pack("{ss so}", "kind", kind, "name", tool_json_take(name));
	const json_t *ranks = json_object_get(item, "ranks"), *threads = json_object_get(item, "threads");
	const json_t *objects[] = {[ROW] = row,
	                           [REPORT] = report,
	                           [PLACE] = place,
	                           [ITEM] = item,
	                           [RANKS] = ranks,
	                           [RANKS_LEAST] = json_object_get(ranks, "least"),
	                           [RANKS_MOST] = json_object_get(ranks, "most"),
	                           [RANKS_OUTLIER] = report_outlier(ranks),
	                           [THREADS] = threads,
	                           [THREADS_LEAST] = json_object_get(threads, "least"),
	                           [THREADS_MOST] = json_object_get(threads, "most"),
	                           [THREADS_OUTLIER] = report_outlier(threads)};

	tool_csv_row(stream, columns, objects);
	json_decref(row);
}

static void print_items(FILE *stream, const json_t *report, const json_t *place, const char *key,
                        const char *kind)
{
	json_t *item;

	tool_each (item, json_object_get(place, key))
		print_row(stream, report, place, kind, report_item_name(item), item);
}

static void print_remark(FILE *stream, const json_t *report, const char *kind, const char *name,
                         const char *text)
{
	json_t *item = json_pack("{ss}", "reason", text);

	print_row(stream, report, NULL, kind, tool_format("%s", name), item);
	json_decref(item);
}

static void print_remarks(FILE *stream, const json_t *report)
{
	json_t *remark;

	tool_each (remark, json_object_get(report, "problems")) {
		char *text = report_problem_text(remark);

		print_remark(stream, report, "problem", tool_text_at(remark, "kind"), text);
		free(text);
	}
	tool_each (remark, json_object_get(report, "notes"))
		print_remark(stream, report, "note", "", json_string_value(remark));
}

void report_print_csv(FILE *stream, const json_t *report)
{
	char *heading = tool_csv_heading(columns);
	json_t *place;

	fputs(heading, stream);
	free(heading);
	tool_each (place, json_object_get(report, "regions")) {
		const json_t *time = json_object_get(place, "time");

		print_row(stream, report, place, "time", report_item_name(time), time);
		print_items(stream, report, place, "counts", "count");
		print_items(stream, report, place, "metrics", "metric");
	}
	tool_each (place, json_object_get(report, "timeline")) {
		print_items(stream, report, place, "counts", "interval count");
		print_items(stream, report, place, "metrics", "interval metric");
	}
	print_remarks(stream, report);
}
