/* SPDX-License-Identifier: BSD-3-Clause */
/* The report for a terminal. */
#include <stdlib.h>

#include "tool/report/forms.h"
#include "tool/report/words.h"
#include "tool/terminal.h"
#include "tool/text.h"

enum {
	INDENT = 2
};

/* Frees the lines. */
static void print_lines(FILE *stream, enum tool_style style, int indent, json_t *lines)
{
	json_t *line;

	if (json_array_size(lines))
		fputc('\n', stream);
	tool_each (line, lines)
		tool_paragraph(stream, style, indent, "%s", json_string_value(line));
	json_decref(lines);
}

static void print_table(FILE *stream, int indent, const json_t *rows)
{
	char *headings = tool_joined(json_array_get(rows, 0), "|");
	struct tool_table *table = tool_table_new(headings);
	json_t *cell;

	for (size_t row = 1; row < json_array_size(rows); row++)
		tool_each (cell, json_array_get(rows, row))
			tool_table_cell(table, TOOL_PLAIN, "%s", json_string_value(cell));
	tool_table_print(table, stream, indent);
	free(headings);
}

static void print_region(FILE *stream, const json_t *report, const json_t *region)
{
	json_t *tables = report_tables(report, region), *table;
	char *title = report_region_title(report, region);
	int indent = title ? INDENT : 0;

	fputc('\n', stream);
	if (title)
		tool_paragraph(stream, TOOL_BOLD, 0, "%s", title);
	tool_each (table, tables) {
		if (table_index)
			fputc('\n', stream);
		print_table(stream, indent, table);
	}
	print_lines(stream, TOOL_PLAIN, indent, report_region_remarks(report, region));
	json_decref(tables);
	free(title);
}

void report_print_text(FILE *stream, const json_t *report)
{
	char *title = report_title(report);
	json_t *region, *notes = report_note_lines(report);

	tool_paragraph(stream, TOOL_BOLD, 0, "%s", title);
	print_lines(stream, TOOL_WARN, 0, report_problem_lines(report));
	tool_each (region, json_object_get(report, "regions"))
		print_region(stream, report, region);
	if (json_array_size(json_object_get(report, "timeline")))
		tool_json_add_once(notes, "The timeline of the intervals is in --html, --json and --csv.");
	print_lines(stream, TOOL_DIM, 0, notes);
	free(title);
}
