/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Text for people: paragraphs and tables that fit the terminal, or 80 columns where there is none. Colour
 * goes only to a terminal, and never under NO_COLOR. Control characters are shown, not obeyed.
 */
#ifndef PS_TOOL_TERMINAL_H
#define PS_TOOL_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

enum tool_style {
	TOOL_PLAIN,
	TOOL_BOLD,
	TOOL_DIM,
	TOOL_GOOD,
	TOOL_WARN,
	TOOL_BAD,
};

/* Lays out the text of streams that have no descriptor of their own for this one, and not standard output. */
void tool_terminal_aim(int fd);

bool tool_is_terminal(FILE *stream);
int tool_columns(FILE *stream);

/* Prints within a line. Returns the columns that it took. */
int tool_print(FILE *stream, enum tool_style style, const char *text);

/* Goes on from column `from`, breaks lines between words, starts each at `indent`, and ends the last. */
void tool_wrap(FILE *stream, enum tool_style style, int from, int indent, const char *text);

/* The same from the start of a line. */
void tool_paragraph(FILE *stream, enum tool_style style, int indent, const char *format, ...)
        __attribute__((format(printf, 4, 5)));

enum {
	TOOL_FIELD_INDENT = 2,
	TOOL_VALUE_COLUMN = 15,
};

/* A name and its value in two columns of standard output; nothing if the value is empty. */
void tool_field(const char *field, enum tool_style style, const char *value);

struct tool_table;

/*
 * The headings are separated by '|', and a '>' before one aligns its column right: "Event|>Count". If all
 * are empty there is no heading line. A column with no text is left out, and the last one wraps.
 */
struct tool_table *tool_table_new(const char *headings);

/* Cells fill the rows from left to right. */
void tool_table_cell(struct tool_table *table, enum tool_style style, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* A paragraph below the last row, which must be full. */
void tool_table_note(struct tool_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the table and frees it. */
void tool_table_print(struct tool_table *table, FILE *stream, int indent);

#endif
