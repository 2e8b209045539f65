/* SPDX-License-Identifier: BSD-3-Clause */
/* CSV that a spreadsheet reads as it was meant. */
#ifndef PS_TOOL_CSV_H
#define PS_TOOL_CSV_H

#include <jansson.h>
#include <stdio.h>

/* A cell is a member of one of a row's JSON objects. A NULL heading ends the columns. */
struct tool_csv_column {
	const char *heading;
	int object; /* an index */
	const char *key;
};

/* The first line, for the caller to free. */
char *tool_csv_heading(const struct tool_csv_column *columns);

/* A number as it is, a flag as 1 or 0, a text in quotes, and nothing for null or where there is no member. */
void tool_csv_row(FILE *stream, const struct tool_csv_column *columns, const json_t *const *objects);

#endif
