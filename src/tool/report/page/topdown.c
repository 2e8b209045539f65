/* SPDX-License-Identifier: BSD-3-Clause */
/* A bar for each region: where its issue slots went at level 1, and below that at level 2. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "tool/report/lookup.h"
#include "tool/report/page/pictures.h"
#include "tool/report/words.h"
#include "tool/text.h"

enum {
	KEY_LINE = 15,
	KEY_HEIGHT = 3 * KEY_LINE + 7,
	ROW = 38,
	BAR = 18,
	THIN_BAR = 13,
	BAR_WIDTH = PAGE_WIDTH - PAGE_NAME_WIDTH,
	CHARACTER = 6,
};

static const struct kind {
	struct share {
		const char *metric;
		unsigned colour;
	} whole, parts[2];
} kinds[] = {
        {{"retiring", 0x6cc499}, {{"light_operations", 0xcdebdc}, {"heavy_operations", 0xa3dabf}}},
        {{"bad_speculation", 0xd79bbd}, {{"branch_mispredicts", 0xf3dfea}, {"machine_clears", 0xe6c0d6}}},
        {{"frontend_bound", 0x79bfe8}, {{"fetch_latency", 0xd4ebf8}, {"fetch_bandwidth", 0xaad6f1}}},
        {{"backend_bound", 0xf0ad45}, {{"memory_bound", 0xfae3be}, {"core_bound", 0xf5cb87}}},
};

/* Of the first share at level 1 that the region has, or NULL. A bar shows only the shares that have them. */
static const char *qualifiers_of(const json_t *region)
{
	for (size_t i = 0; i < PS_COUNT(kinds); i++) {
		const json_t *metric =
		        report_metric_named(json_object_get(region, "metrics"), kinds[i].whole.metric, NULL);

		if (metric)
			return tool_text_at(metric, "qualifiers");
	}
	return NULL;
}

/* NAN if the region lacks it. */
static double percent_of(const json_t *region, const struct share *share)
{
	const json_t *metrics = json_object_get(region, "metrics");

	return report_real_at(report_metric_named(metrics, share->metric, qualifiers_of(region)), "value");
}

static bool has_bar(const json_t *region)
{
	return qualifiers_of(region) != NULL;
}

/* Estimates can be negative or add up to too much; the bar stays in its room. Returns its width. */
static double put_share(FILE *stream, struct page_box room, const json_t *region, const struct share *share)
{
	double percent = percent_of(region, share),
	       width = fmin(fmax(percent, 0) / 100 * BAR_WIDTH, room.width);

	if (isnan(percent))
		return 0;
	room.width = width;
	page_rectangle(stream, room, share->colour, "%s: %s%s %.1f%%", report_region_name(region),
	               share->metric, qualifiers_of(region), percent);
	if (width > (double)(CHARACTER * (strlen(share->metric) + sizeof " 100%")))
		page_text(stream, room.x + width / 2, room.y + room.height / 2, "middle inside", "%s %.0f%%",
		          share->metric, percent);
	else if (width > CHARACTER * sizeof "99%")
		page_text(stream, room.x + width / 2, room.y + room.height / 2, "middle inside", "%.0f%%",
		          percent);
	return width;
}

static void put_row(FILE *stream, double y, const json_t *region)
{
	double x = PAGE_NAME_WIDTH;

	page_name(stream, x - 8, y + BAR / 2.0, "end", PAGE_NAME_ROOM, report_region_name(region));
	for (const struct kind *kind = kinds; kind < kinds + PS_COUNT(kinds); kind++) {
		double width =
		        put_share(stream, (struct page_box){x, y, PAGE_WIDTH - x, BAR}, region, &kind->whole);
		struct page_box rest = {x, y + BAR, width, THIN_BAR};

		for (size_t i = 0; i < PS_COUNT(kind->parts); i++) {
			double taken = put_share(stream, rest, region, &kind->parts[i]);

			rest.x += taken;
			rest.width -= taken;
		}
		x += width;
	}
}

static bool is_in_any(const json_t *regions, const struct share *share)
{
	json_t *region;

	tool_each (region, regions)
		if (!isnan(percent_of(region, share)))
			return true;
	return false;
}

static void put_key(FILE *stream, const json_t *regions)
{
	for (size_t i = 0; i < PS_COUNT(kinds); i++) {
		const struct share shares[] = {kinds[i].whole, kinds[i].parts[0], kinds[i].parts[1]};
		double x = PAGE_NAME_WIDTH + BAR_WIDTH / 4.0 * (double)i;
		int y = 0;

		for (const struct share *share = shares; share < shares + PS_COUNT(shares); share++) {
			if (!is_in_any(regions, share))
				continue;
			page_rectangle(stream, (struct page_box){x, y + 2, 12, 12}, share->colour, "%s",
			               share->metric);
			page_text(stream, x + 18, y + 8, share == shares ? "start" : "start dim", "%s",
			          share->metric);
			y += KEY_LINE;
		}
	}
}

void page_top_down(FILE *stream, const json_t *regions)
{
	size_t count = 0, row = 0;
	json_t *region;

	tool_each (region, regions)
		count += has_bar(region);
	if (!count)
		return;
	page_picture_begin(stream, "top-down", "Top-down",
	                   (double)(KEY_HEIGHT + ROW * MIN(count, PAGE_MAX_ROWS)));
	put_key(stream, regions);
	tool_each (region, regions)
		if (has_bar(region) && row < PAGE_MAX_ROWS)
			put_row(stream, (double)(KEY_HEIGHT + ROW * row++), region);
	page_picture_end(stream, "Shares of the issue slots, the longest region first.%s",
	                 page_omission(count));
}
