/* SPDX-License-Identifier: BSD-3-Clause */
/* Each region's FLOP rate over its arithmetic intensity, below the ceilings. Both axes are logarithmic. */
#include <math.h>
#include <stdlib.h>

#include "tool/metric/print.h"
#include "tool/report/lookup.h"
#include "tool/report/page/pictures.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum {
	MAX_NAMED = 16,
	MAX_TICKS = 8,
	LINE = 18,
};

static const struct page_box plot = {70, 10, 540, 280};

/* In powers of ten. */
struct range {
	double low, high;
};

struct chart {
	FILE *stream;
	struct range x, y;
	struct page_box labels[MAX_NAMED];
	bool has_estimates;
};

static void include(struct range *range, double value)
{
	if (!(value > 0) || !isfinite(value))
		return;
	range->low = fmin(range->low, floor(log10(value) - 0.1));
	range->high = fmax(range->high, ceil(log10(value) + 0.1));
}

static double share_of(struct range range, double value)
{
	return (log10(value) - range.low) / (range.high - range.low);
}

static double x_of(const struct chart *chart, double intensity)
{
	return plot.x + plot.width * share_of(chart->x, intensity);
}

static double y_of(const struct chart *chart, double rate)
{
	return plot.y + plot.height * (1 - share_of(chart->y, rate));
}

static void put_tick(const struct chart *chart, double x, double y, const char *class, int power)
{
	static const char *const prefixes[] = {"", "k", "M", "G"};
	int thousands = power > 0 && power < 3 * (int)PS_COUNT(prefixes) ? power / 3 : 0;

	page_text(chart->stream, x, y, class, "%g%s", pow(10, power - 3 * thousands), prefixes[thousands]);
}

static int tick_step(struct range range)
{
	return (int)ceil((range.high - range.low) / MAX_TICKS);
}

static void put_axes(const struct chart *chart)
{
	double bottom = plot.y + plot.height, right = plot.x + plot.width;

	for (int power = (int)chart->x.low; power <= (int)chart->x.high; power += tick_step(chart->x)) {
		double x = x_of(chart, pow(10, power));

		page_line(chart->stream, x, plot.y, x, bottom, "grid");
		put_tick(chart, x, bottom + 12, "middle dim", power);
	}
	for (int power = (int)chart->y.low; power <= (int)chart->y.high; power += tick_step(chart->y)) {
		double y = y_of(chart, pow(10, power));

		page_line(chart->stream, plot.x, y, right, y, "grid");
		put_tick(chart, plot.x - 6, y, "end dim", power);
	}
	page_text(chart->stream, plot.x + plot.width / 2, bottom + 30, "middle dim", "FLOP/byte");
	page_text(chart->stream, plot.x + 6, plot.y + 12, "start dim", "GFLOP/s");
}

/* A ceiling that was not measured is NAN, and then the other one goes right across. */
static void put_roof(const struct chart *chart, double bandwidth, double peak, const char *class)
{
	double left = pow(10, chart->x.low), right = pow(10, chart->x.high),
	       from = fmax(left, pow(10, chart->y.low) / bandwidth),
	       ridge = isnan(bandwidth) ? left : fmin(right, fmin(peak, pow(10, chart->y.high)) / bandwidth);

	if (!isnan(bandwidth))
		page_line(chart->stream, x_of(chart, from), y_of(chart, from * bandwidth), x_of(chart, ridge),
		          y_of(chart, ridge * bandwidth), class);
	if (!isnan(peak))
		page_line(chart->stream, x_of(chart, ridge), y_of(chart, peak), x_of(chart, right),
		          y_of(chart, peak), class);
}

static bool is_taken(const struct chart *chart, size_t earlier, struct page_box label)
{
	for (const struct page_box *other = chart->labels; other < chart->labels + earlier; other++)
		if (fabs(other->y - label.y) < label.height && label.x < other->x + other->width &&
		    other->x < label.x + label.width)
			return true;
	return false;
}

/* Beside its point, and to the right of the labels that are in the way. */
static void put_label(struct chart *chart, size_t index, const json_t *point)
{
	struct page_box label = {x_of(chart, report_real_at(point, "arithmetic_intensity")) + 8,
	                         y_of(chart, report_real_at(point, "flop_rate")), index < 9 ? 12 : 20, 12};

	while (is_taken(chart, index, label))
		label.x += 2;
	chart->labels[index] = label;
	page_text(chart->stream, label.x, label.y, "start bold over", "%zu", index + 1);
}

static void put_key(const struct chart *chart, size_t index, const json_t *region)
{
	const json_t *point = json_object_get(region, "roofline");
	double x = plot.x + plot.width + 40, y = plot.y + LINE * (double)(index + 1),
	       share = report_real_at(point, "flop_rate") / report_real_at(point, "ceiling"),
	       if_single = report_real_at(point, "flop_rate") / report_real_at(point, "ceiling_if_single");

	page_text(chart->stream, x, y, "end bold", "%zu", index + 1);
	page_name(chart->stream, x + 8, y, "start", PAGE_NAME_ROOM, report_region_name(region));
	if (isnan(share))
		return;
	if (isnan(if_single))
		page_text(chart->stream, PAGE_WIDTH, y, "end", "%.0f%%", 100 * share);
	else
		page_text(chart->stream, PAGE_WIDTH, y, "end", "%.0f-%.0f%%", 100 * if_single, 100 * share);
	if (!index)
		page_text(chart->stream, PAGE_WIDTH, plot.y, "end dim", "of its ceiling");
}

static void put_point(struct chart *chart, size_t index, const json_t *region)
{
	const json_t *point = json_object_get(region, "roofline");
	double intensity = report_real_at(point, "arithmetic_intensity"),
	       rate = report_real_at(point, "flop_rate"), x = x_of(chart, intensity), y = y_of(chart, rate);
	bool is_estimated = tool_flag_at(point, "estimated");

	chart->has_estimates |= is_estimated;
	fprintf(chart->stream, "<circle cx='%.1f' cy='%.1f' r='%d' class='%s'>", x, y,
	        index < MAX_NAMED ? 5 : 2, is_estimated ? "estimate" : "count");
	page_element(chart->stream, "title", "%s: %.4g GFLOP/s at %.4g FLOP/byte", report_region_name(region),
	             rate, intensity);
	fputs("</circle>\n", chart->stream);
}

static void append_ceiling(char **caption, double ceiling, const char *what)
{
	if (isnan(ceiling))
		return;

	char *number = tool_metric_number(ceiling);
	tool_append(caption, "%s%s %s", *caption ? "; " : "The ceilings are ", number, what);
	free(number);
}

static void put_caption(const struct chart *chart, const json_t *ceilings, size_t absent)
{
	const char *warning = tool_text_at(ceilings, "warning"), *reason = tool_text_at(ceilings, "reason");
	char *caption = NULL;

	append_ceiling(&caption, report_real_at(ceilings, "bandwidth"), "GB/s from memory");
	append_ceiling(&caption, report_real_at(ceilings, "flop_rate"), "GFLOP/s in double precision");
	append_ceiling(&caption, report_real_at(ceilings, "single_flop_rate"), "GFLOP/s in single, dashed");
	tool_append(&caption,
	            caption ? "." : "For the ceilings, add the file of 'pmuscope selftest --json'.");
	if (*warning)
		tool_append(&caption, " But %s.", warning);
	if (*reason)
		tool_append(&caption, " A ceiling is missing: %s.", reason);
	if (chart->has_estimates)
		tool_append(&caption, " A hollow point is an estimate.");
	if (absent)
		tool_append(&caption,
		            " Regions that lack an intensity or do no arithmetic are not drawn: %zu.",
		            absent);
	page_picture_end(chart->stream, "%s", caption);
	free(caption);
}

static void draw(FILE *stream, const json_t *regions, const json_t *ceilings, size_t absent)
{
	struct chart chart = {.stream = stream, .x = {INFINITY, -INFINITY}, .y = {INFINITY, -INFINITY}};
	double bandwidth = report_real_at(ceilings, "bandwidth"),
	       peak = report_real_at(ceilings, "flop_rate"),
	       single = report_real_at(ceilings, "single_flop_rate");
	json_t *region;

	tool_each (region, regions) {
		const json_t *point = json_object_get(region, "roofline");

		include(&chart.x, report_real_at(point, "arithmetic_intensity"));
		include(&chart.y, report_real_at(point, "flop_rate"));
		include(&chart.y, fmin(report_real_at(point, "arithmetic_intensity") * bandwidth, peak));
	}
	include(&chart.x, peak / bandwidth);
	include(&chart.x, single / bandwidth);
	include(&chart.y, peak);
	include(&chart.y, single);

	page_picture_begin(stream, "roofline", "Roofline", plot.y + plot.height + 40);
	put_axes(&chart);
	put_roof(&chart, bandwidth, peak, "roof");
	if (!isnan(single))
		put_roof(&chart, bandwidth, single, "roof single");
	tool_each (region, regions)
		put_point(&chart, region_index, region);
	for (size_t i = 0; i < MAX_NAMED && (region = json_array_get(regions, i)); i++) {
		put_label(&chart, i, json_object_get(region, "roofline"));
		put_key(&chart, i, region);
	}
	put_caption(&chart, ceilings, absent);
}

void page_roofline(FILE *stream, const json_t *regions, const json_t *ceilings)
{
	json_t *drawn = json_array(), *region;

	tool_each (region, regions)
		if (json_is_object(json_object_get(region, "roofline")))
			json_array_append(drawn, region);
	if (json_array_size(drawn))
		draw(stream, drawn, ceilings, json_array_size(regions) - json_array_size(drawn));
	json_decref(drawn);
}
