/* SPDX-License-Identifier: BSD-3-Clause */
/* The report as one web page, which loads nothing and runs nothing. */
#include <stdlib.h>

#include "tool/report/forms.h"
#include "tool/report/lookup.h"
#include "tool/report/page/pictures.h"
#include "tool/report/words.h"
#include "tool/text.h"

static const char head[] =
        "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'/>\n"
        "<meta http-equiv='Content-Security-Policy'\n"
        "  content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n"
        "<meta name='viewport' content='width=device-width'/>\n"
        "<style>\n"
        "body { font: 14px/1.4 system-ui, sans-serif; color: #1c2430; background: #fff;\n"
        "  max-width: 900px; margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere }\n"
        "h1 { font-size: 22px; margin: 0 }\n"
        "h2 { font-size: 17px; margin: 16px 0 6px }\n"
        "h3 { font-size: 14px; margin: 20px 0 4px }\n"
        ".note { color: #566070; font-size: 12px; margin: 4px 0 }\n"
        ".problem { background: #fff3d6; border-left: 4px solid #d68a00; margin: 4px 0; padding: 4px 8px }\n"
        ".tables { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: flex-start }\n"
        "table { border-collapse: collapse; font-size: 11px }\n"
        "th { text-align: left; border-bottom: 1px solid #aab2be }\n"
        "th, td { padding: 1px 5px }\n"
        "tr:nth-child(odd) td { background: #f3f5f8 }\n"
        ".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
        "svg { width: 100%; font-size: 12px }\n"
        "text { fill: #1c2430; dominant-baseline: central }\n"
        ".middle { text-anchor: middle } .end { text-anchor: end }\n"
        ".dim { fill: #566070 } .bold { font-weight: bold }\n"
        ".over { stroke: #fff; stroke-width: 3; paint-order: stroke; pointer-events: none }\n"
        ".inside { font-size: 10px; pointer-events: none }\n"
        ".grid { stroke: #e2e6ec } .axis { stroke: #8a94a3 }\n"
        ".roof { stroke: #1c2430; stroke-width: 2 } .single { stroke-dasharray: 5 4; stroke-width: 1 }\n"
        ".curve { fill: none; stroke: #2166ac; stroke-width: 1.5 }\n"
        "circle { fill: #c8442c; stroke: #c8442c; stroke-width: 2 } .estimate { fill: #fff }\n"
        "</style>\n";

/* Frees the lines. */
static void put_lines(FILE *stream, const char *opening, json_t *lines)
{
	json_t *line;

	tool_each (line, lines)
		page_element(stream, opening, "%s", json_string_value(line));
	json_decref(lines);
}

static void put_table(FILE *stream, const json_t *rows)
{
	static const char *const openings[2][2] = {{"td", "td class='number'"}, {"th", "th class='number'"}};
	json_t *row, *cell;

	fputs("<table>\n", stream);
	tool_each (row, rows) {
		fputs("<tr>", stream);
		tool_each (cell, row) {
			bool is_number = *json_string_value(
			                         json_array_get(json_array_get(rows, 0), cell_index)) == '>',
			     is_heading = !row_index;

			page_element(stream, openings[is_heading][is_number], "%s",
			             json_string_value(cell) + (is_heading && is_number));
		}
		fputs("</tr>\n", stream);
	}
	fputs("</table>\n", stream);
}

static void put_region(FILE *stream, const json_t *report, const json_t *region)
{
	json_t *tables = report_tables(report, region), *table;
	char *title = report_region_title(report, region);

	if (title)
		page_element(stream, "h3", "%s", title);
	fputs("<div class='tables'>\n", stream);
	tool_each (table, tables)
		put_table(stream, table);
	fputs("</div>\n", stream);
	put_lines(stream, "p class='note'", report_region_remarks(report, region));
	json_decref(tables);
	free(title);
}

static double time_of(const json_t *region)
{
	return report_real_at(json_object_get(region, "time"), "value");
}

static json_t *longest_first(const json_t *regions)
{
	json_t *sorted = json_array(), *region;

	tool_each (region, regions) {
		size_t at = json_array_size(sorted);

		while (at && time_of(json_array_get(sorted, at - 1)) < time_of(region))
			at--;
		json_array_insert(sorted, at, region);
	}
	return sorted;
}

void report_print_page(FILE *stream, const json_t *report)
{
	json_t *regions = json_object_get(report, "regions"), *sorted = longest_first(regions), *region;
	char *title = report_title(report);

	fputs(head, stream);
	page_element(stream, "title", "%s", title);
	fputs("</head>\n<body>\n", stream);
	page_element(stream, "h1", "%s", title);
	if (*tool_text_at(report, "processor"))
		page_element(stream, "p class='note'", "%s", tool_text_at(report, "processor"));
	put_lines(stream, "p class='problem'", report_problem_lines(report));
	page_roofline(stream, sorted, json_object_get(report, "ceilings"));
	page_top_down(stream, sorted);
	page_heat_map(stream, sorted, json_object_get(report, "rank_groups"));
	page_timeline(stream, json_object_get(report, "timeline"));
	page_element(stream, "h2", "Counts and metrics");
	tool_each (region, regions)
		put_region(stream, report, region);
	page_element(stream, "h2", "Notes");
	put_lines(stream, "p class='note'", report_note_lines(report));
	page_element(stream, "p class='note'", "Made by pmuscope %s.", tool_text_at(report, "version"));
	fputs("</body>\n</html>\n", stream);
	json_decref(sorted);
	free(title);
}
