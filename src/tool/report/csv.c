/* SPDX-License-Identifier: BSD-3-Clause */
/* The report as one table: a row for each number, problem and note. */
#include "tool/csv.h"

#include <stdlib.h>

#include "base/memory.h"
#include "tool/report/forms.h"
#include "tool/report/remarks.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum holder {
	ROW,
	REPORT,
	PLACE, /* a region, or a step of the timeline */
	ITEM,
};

/* A path's steps are members' names; OUTLIER stands for the one that a SPREAD's "outlier" names. */
static const char OUTLIER[] = "outlier";

static const struct column {
	const char *heading;
	enum holder holder;
	const char *path[4];
} columns[] = {
        {"kind", ROW, {"kind"}},
        {"region", PLACE, {"region"}},
        {"start", PLACE, {"start"}},
        {"end", PLACE, {"end"}},
        {"name", ROW, {"name"}},
        {"value", ITEM, {"value"}},
        {"units", ITEM, {"units"}},
        {"scope", ITEM, {"scope"}},
        {"exact", ITEM, {"exact"}},
        {"estimated", ITEM, {"estimated"}},
        {"partial", ITEM, {"partial"}},
        {"complete", REPORT, {"complete"}},
        {"ranks_least", ITEM, {"ranks", "least", "value"}},
        {"ranks_mean", ITEM, {"ranks", "mean"}},
        {"ranks_most", ITEM, {"ranks", "most", "value"}},
        {"ranks_outlier", ITEM, {"ranks", OUTLIER, "rank"}},
        {"ranks_outlier_host", ITEM, {"ranks", OUTLIER, "host"}},
        {"threads_least", ITEM, {"threads", "least", "value"}},
        {"threads_mean", ITEM, {"threads", "mean"}},
        {"threads_most", ITEM, {"threads", "most", "value"}},
        {"threads_outlier", ITEM, {"threads", OUTLIER, "thread"}},
        {"threads_outlier_rank", ITEM, {"threads", OUTLIER, "rank"}},
        {"reason", ITEM, {"reason"}},
};

static char separator_after(size_t column)
{
	return column + 1 < PS_COUNT(columns) ? ',' : '\n';
}

static const json_t *follow(const json_t *value, const char *const *path)
{
	for (; *path; path++)
		value = json_object_get(value, *path == OUTLIER ? tool_text_at(value, OUTLIER) : *path);
	return value;
}

/* Frees the name. */
static void print_row(FILE *stream, const json_t *report, const json_t *place, const char *kind, char *name,
                      const json_t *item)
{
	json_t *row = json_pack("{ss so}", "kind", kind, "name", tool_json_take(name));
	const json_t *holders[] = {[ROW] = row, [REPORT] = report, [PLACE] = place, [ITEM] = item};

	for (size_t i = 0; i < PS_COUNT(columns); i++) {
		tool_csv_cell(stream, follow(holders[columns[i].holder], columns[i].path));
		fputc(separator_after(i), stream);
	}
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
	json_t *place;

	for (size_t i = 0; i < PS_COUNT(columns); i++)
		fprintf(stream, "%s%c", columns[i].heading, separator_after(i));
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
