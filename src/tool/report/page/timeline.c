/* SPDX-License-Identifier: BSD-3-Clause */
/* A small chart over time for each metric, and for each event's rate. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tool/report/lookup.h"
#include "tool/report/page/pictures.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum {
	ACROSS = 2,
	CHART_WIDTH = PAGE_WIDTH / ACROSS,
	CHART_HEIGHT = 124,
	TITLE_ROOM = 48,
};

struct series {
	const json_t *steps;
	bool is_count;
	size_t index;
	double least, most; /* of its values, and 0 */
};

static const json_t *item_in(const struct series *series, const json_t *step)
{
	return json_array_get(json_object_get(step, series->is_count ? "counts" : "metrics"), series->index);
}

static double value_in(const struct series *series, const json_t *step)
{
	double value = report_real_at(item_in(series, step), "value");

	return series->is_count ? value / (report_real_at(step, "end") - report_real_at(step, "start"))
	                        : value;
}

/* False if it has no value at all. */
static bool measure(struct series *series)
{
	bool has_value = false;
	json_t *step;

	tool_each (step, series->steps) {
		double value = value_in(series, step);

		has_value |= !isnan(value);
		series->least = fmin(series->least, value);
		series->most = fmax(series->most, value);
	}
	if (series->most == series->least)
		series->most = 1;
	return has_value;
}

static double end_of(const json_t *steps)
{
	return report_real_at(json_array_get(steps, json_array_size(steps) - 1), "end");
}

/* A step with no value leaves a gap. */
static void put_curve(FILE *stream, struct page_box plot, const struct series *series)
{
	double scale = plot.width / end_of(series->steps);
	bool continues = false;
	json_t *step;

	fputs("<path class='curve' d='", stream);
	tool_each (step, series->steps) {
		double y = plot.y + plot.height * (series->most - value_in(series, step)) /
		                            (series->most - series->least);

		if (!isnan(y))
			fprintf(stream, "%c%.1f %.1fH%.1f", continues ? 'L' : 'M',
			        plot.x + scale * report_real_at(step, "start"), y,
			        plot.x + scale * report_real_at(step, "end"));
		continues = !isnan(y);
	}
	fputs("'/>\n", stream);
}

static void put_title(FILE *stream, struct page_box plot, const struct series *series)
{
	const json_t *item = item_in(series, json_array_get(series->steps, 0));
	const char *units = tool_text_at(item, "units");
	char *title = report_item_name(item);

	if (series->is_count)
		tool_append(&title, ", %s%s", units, *units ? "/s" : "per second");
	else if (*units)
		tool_append(&title, ", %s", units);
	page_name(stream, plot.x, plot.y - 12, "start bold", TITLE_ROOM, title);
	free(title);
}

static void put_chart(FILE *stream, size_t place, const struct series *series)
{
	size_t row = place / ACROSS, column = place % ACROSS;
	struct page_box plot = {(double)(CHART_WIDTH * column + 60), (double)(CHART_HEIGHT * row + 24),
	                        CHART_WIDTH - 76, CHART_HEIGHT - 50};
	double bottom = plot.y + plot.height, right = plot.x + plot.width;

	put_title(stream, plot, series);
	page_line(stream, plot.x, plot.y, right, plot.y, "grid");
	page_line(stream, plot.x, bottom, right, bottom, "axis");
	page_number(stream, plot.x - 6, plot.y, "end dim", series->most);
	page_number(stream, plot.x - 6, bottom, "end dim", series->least);
	page_text(stream, plot.x, bottom + 10, "start dim", "0 s");
	page_text(stream, plot.x + plot.width / 2, bottom + 10, "middle dim", "%.4g s",
	          end_of(series->steps) / 2);
	page_text(stream, right, bottom + 10, "end dim", "%.4g s", end_of(series->steps));
	put_curve(stream, plot, series);
}

void page_timeline(FILE *stream, const json_t *steps)
{
	struct series all[PAGE_MAX_ROWS];
	size_t count = 0;

	for (int is_count = 0; is_count < 2; is_count++)
		for (struct series series = {steps, is_count, 0, 0, 0};
		     item_in(&series, json_array_get(steps, 0));
		     series = (struct series){steps, is_count, series.index + 1, 0, 0})
			if (measure(&series) && count++ < PAGE_MAX_ROWS)
				all[count - 1] = series;
	if (!count)
		return;

	size_t shown = MIN(count, PAGE_MAX_ROWS), rows = (shown + ACROSS - 1) / ACROSS;
	page_picture_begin(stream, "timeline", "Timeline", (double)(CHART_HEIGHT * rows));
	for (size_t i = 0; i < shown; i++)
		put_chart(stream, i, &all[i]);
	page_picture_end(stream, "From the sum of the ranks' intervals.%s", page_omission(count));
}
