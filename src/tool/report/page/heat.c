/* SPDX-License-Identifier: BSD-3-Clause */
/* A row for each region's time, or for each of the command's counts; and a column for each group of ranks. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tool/report/lookup.h"
#include "tool/report/page/pictures.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum {
	ROW = 20,
	MAP_WIDTH = 580,
	MAX_TICKS = 8,
	KEY_CELL = 44,
	/* Colours. */
	BELOW = 0x2166ac,
	EVEN = 0xf4f4f4,
	ABOVE = 0xb2182b,
	ABSENT = 0x9aa1ab,
};

/* Full at half the mean, and at twice. */
static unsigned colour_of(double ratio)
{
	double depth = ratio > 0 ? fmin(fabs(log2(ratio)), 1) : 1;
	unsigned full = ratio > 1 ? ABOVE : BELOW, colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= (unsigned)lround((EVEN >> shift & 0xff) * (1 - depth) +
		                           (full >> shift & 0xff) * depth)
		          << shift;
	return colour;
}

static double cell_width(const json_t *groups)
{
	return MAP_WIDTH / (double)json_array_size(groups);
}

static char *ranks_of(const json_t *group)
{
	long long first = tool_number_at(group, "first"), last = tool_number_at(group, "last");

	return first == last ? tool_format("rank %lld", first) : tool_format("ranks %lld-%lld", first, last);
}

static void put_cell(FILE *stream, struct page_box box, const json_t *group, const json_t *item,
                     const json_t *cell)
{
	double value = json_number_value(cell), mean = report_real_at(json_object_get(item, "ranks"), "mean");
	char *ranks = ranks_of(group), *number = report_compact(value);

	if (json_is_null(cell))
		page_rectangle(stream, box, ABSENT, "%s: none", ranks);
	else
		page_rectangle(stream, box, colour_of(mean > 0 ? value / mean : 1), "%s: %s %s", ranks,
		               number, tool_text_at(item, "units"));
	free(number);
	free(ranks);
}

static void put_row(FILE *stream, double y, const json_t *row, const json_t *groups)
{
	const json_t *item = json_object_get(row, "item"), *spread = json_object_get(item, "ranks"),
	             *outlier = report_outlier(spread);
	double width = cell_width(groups), mean = report_real_at(spread, "mean");
	json_t *cell;

	page_name(stream, PAGE_NAME_WIDTH - 8, y + ROW / 2.0, "end", PAGE_NAME_ROOM,
	          tool_text_at(row, "name"));
	fputs("<g shape-rendering='crispEdges'>\n", stream);
	tool_each (cell, json_object_get(item, "by_rank"))
		put_cell(stream,
		         (struct page_box){PAGE_NAME_WIDTH + width * (double)cell_index, y, width + 0.1,
		                           ROW - 2},
		         json_array_get(groups, cell_index), item, cell);
	fputs("</g>\n", stream);
	if (outlier && mean > 0)
		page_text(stream, PAGE_NAME_WIDTH + MAP_WIDTH + 8, y + ROW / 2.0, "start", "%.2fx rank %lld",
		          report_real_at(outlier, "value") / mean, tool_number_at(outlier, "rank"));
}

static bool has_one_rank_each(const json_t *groups)
{
	json_t *group;

	tool_each (group, groups)
		if (tool_number_at(group, "first") != tool_number_at(group, "last"))
			return false;
	return true;
}

static void put_axis(FILE *stream, double y, const json_t *groups)
{
	size_t step = (json_array_size(groups) + MAX_TICKS - 1) / MAX_TICKS;

	page_text(stream, PAGE_NAME_WIDTH - 24, y + 12, "end dim", "rank");
	for (size_t i = 0; i < json_array_size(groups); i += step) {
		double x = PAGE_NAME_WIDTH + cell_width(groups) * ((double)i + 0.5);

		page_line(stream, x, y, x, y + 4, "axis");
		page_text(stream, x, y + 12, "middle dim", "%lld",
		          tool_number_at(json_array_get(groups, i), "first"));
	}
}

static void put_key(FILE *stream, double y)
{
	static const double ratios[] = {0.5, 0.7, 0.9, 1, 1.1, 1.4, 2, NAN};

	page_text(stream, PAGE_NAME_WIDTH - 8, y + 6, "end dim", "times the row's mean");
	for (size_t i = 0; i < PS_COUNT(ratios); i++) {
		struct page_box box = {PAGE_NAME_WIDTH + KEY_CELL * 1.5 * (double)i, y, KEY_CELL / 2.0, 12};
		char *name = isnan(ratios[i]) ? tool_format("none") : tool_format("%g", ratios[i]);

		page_rectangle(stream, box, isnan(ratios[i]) ? ABSENT : colour_of(ratios[i]), "%s", name);
		page_text(stream, box.x + box.width + 4, y + 6, "start dim", "%s", name);
		free(name);
	}
}

static void add_row(json_t *rows, const char *name, json_t *item)
{
	if (json_is_array(json_object_get(item, "by_rank")))
		json_array_append_new(rows, json_pack("{ss sO}", "name", name, "item", item));
}

static json_t *rows_of(const json_t *regions)
{
	json_t *rows = json_array(), *region, *count;

	tool_each (region, regions) {
		const char *name = json_string_value(json_object_get(region, "region"));

		add_row(rows, name ? name : "time", json_object_get(region, "time"));
		tool_each (count, json_object_get(region, "counts"))
			add_row(rows, tool_text_at(count, "event"), count);
	}
	return rows;
}

void page_heat_map(FILE *stream, const json_t *regions, const json_t *groups)
{
	if (json_array_size(groups) < 2)
		return;

	json_t *rows = rows_of(regions);
	size_t count = MIN(json_array_size(rows), PAGE_MAX_ROWS);
	bool has_regions = json_is_string(json_object_get(json_array_get(regions, 0), "region"));
	double bottom = (double)(ROW * count);

	page_picture_begin(stream, "heat-map", has_regions ? "Time by rank and region" : "Counts by rank",
	                   bottom + 46);
	for (size_t i = 0; i < count; i++)
		put_row(stream, (double)(ROW * i), json_array_get(rows, i), groups);
	put_axis(stream, bottom, groups);
	put_key(stream, bottom + 30);
	page_picture_end(
	        stream, "%s The outlier is on the right.%s",
	        has_one_rank_each(groups)
	                ? "A column is one rank."
	                : "A column is a group of ranks, and shows the one that is farthest from the mean.",
	        page_omission(json_array_size(rows)));
	json_decref(rows);
}
