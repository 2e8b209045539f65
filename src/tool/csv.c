/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/csv.h"

#include <stdlib.h>
#include <string.h>

#include "tool/terminal.h"
#include "tool/text.h"

/* Always quoted. A spreadsheet takes a cell that starts like a formula for one, unless it has a ' first. */
static void put_quoted(FILE *stream, const char *text)
{
	const char *start = text + strspn(text, " ");

	fputs(*start && strchr("=+-@\t\r\n", *start) ? "\"'" : "\"", stream);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', stream);
		fputc(*text, stream);
	}
	fputc('"', stream);
}

/* A file gets every character as it is. */
static void put_text(FILE *stream, const char *text)
{
	char *printable = tool_is_terminal(stream) ? tool_printable(text) : NULL;

	put_quoted(stream, printable ? printable : text);
	free(printable);
}

static void put_cell(FILE *stream, const json_t *value)
{
	if (json_is_integer(value))
		fprintf(stream, "%lld", (long long)json_integer_value(value));
	else if (json_is_real(value))
		fprintf(stream, "%.10g", json_real_value(value));
	else if (json_is_boolean(value))
		fputc(json_is_true(value) ? '1' : '0', stream);
	else if (json_string_length(value))
		put_text(stream, json_string_value(value));
}

static char separator_after(const struct tool_csv_column *column)
{
	return column[1].heading ? ',' : '\n';
}

char *tool_csv_heading(const struct tool_csv_column *columns)
{
	char *heading = NULL;

	for (; columns->heading; columns++)
		tool_append(&heading, "%s%c", columns->heading, separator_after(columns));
	return heading;
}

void tool_csv_row(FILE *stream, const struct tool_csv_column *columns, const json_t *const *objects)
{
	for (; columns->heading; columns++) {
		put_cell(stream, json_object_get(objects[columns->object], columns->key));
		fputc(separator_after(columns), stream);
	}
}
