/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "tool/text.h"

enum {
	USUAL_COLUMNS = 80,
	LONGEST_LINE = 120, /* longer ones are hard to read */
	MAX_TABLE_COLUMNS = 12,
	GAP = 2,
	NOTE_INDENT = 4,
	NARROWEST_COLUMN = 12,
};

static const char *const escapes[] = {
        [TOOL_BOLD] = "1", [TOOL_DIM] = "2", [TOOL_GOOD] = "32", [TOOL_WARN] = "33", [TOOL_BAD] = "1;31",
};

struct cell {
	char *text;
	enum tool_style style;
};

struct row {
	struct cell cells[MAX_TABLE_COLUMNS];
	json_t *notes;
};

struct tool_table {
	int columns, filled;
	bool right[MAX_TABLE_COLUMNS];
	int widths[MAX_TABLE_COLUMNS];
	struct row *rows; /* the headings first */
	size_t row_count;
};

static int aim = STDOUT_FILENO;

void tool_terminal_aim(int fd)
{
	aim = fd;
}

static int descriptor_of(FILE *stream)
{
	return fileno(stream) >= 0 ? fileno(stream) : aim;
}

bool tool_is_terminal(FILE *stream)
{
	return isatty(descriptor_of(stream));
}

static bool takes_colour(FILE *stream)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) && tool_is_terminal(stream);
}

int tool_columns(FILE *stream)
{
	struct winsize size;

	if (ioctl(descriptor_of(stream), TIOCGWINSZ, &size) || !size.ws_col)
		return USUAL_COLUMNS;
	return MIN(size.ws_col, LONGEST_LINE);
}

static int width_of(const char *text)
{
	char *printable = tool_printable(text);
	int width = 0;

	for (const char *byte = printable; *byte; byte++)
		width += (*byte & 0xc0) != 0x80;
	free(printable);
	return width;
}

int tool_print(FILE *stream, enum tool_style style, const char *text)
{
	char *printable = tool_printable(text);

	if (style != TOOL_PLAIN && *text && takes_colour(stream))
		fprintf(stream, "\033[%sm%s\033[0m", escapes[style], printable);
	else
		fputs(printable, stream);
	free(printable);
	return width_of(text);
}

/* How many bytes of the text go on a line with that much room: whole words, and at least one. */
static size_t fitting(const char *text, int room)
{
	size_t length = strcspn(text, " ");

	for (size_t next = length; text[next] && (int)next <= room;) {
		next += 1 + strcspn(text + next + 1, " ");
		if ((int)next <= room)
			length = next;
	}
	while (length && text[length - 1] == ' ') /* libpfm4's descriptions have stray spaces */
		length--;
	return length;
}

void tool_wrap(FILE *stream, enum tool_style style, int from, int indent, const char *text)
{
	char *printable = tool_printable(text);
	const char *rest = printable;
	int columns = tool_columns(stream);

	for (;;) {
		size_t length = fitting(rest, columns - from);
		char *line = tool_format("%.*s", (int)length, rest);

		tool_print(stream, style, line);
		free(line);
		rest += length + strspn(rest + length, " ");
		if (!*rest)
			break;
		fprintf(stream, "\n%*s", indent, "");
		from = indent;
	}
	fputc('\n', stream);
	free(printable);
}

void tool_paragraph(FILE *stream, enum tool_style style, int indent, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tool_vformat(format, arguments);
	va_end(arguments);
	fprintf(stream, "%*s", indent, "");
	tool_wrap(stream, style, indent, indent, text);
	free(text);
}

static struct row *add_row(struct tool_table *table)
{
	table->rows = tool_need(ps_make_room(table->rows, table->row_count, sizeof *table->rows));
	table->rows[table->row_count] = (struct row){.notes = json_array()};
	table->filled = 0;
	return &table->rows[table->row_count++];
}

void tool_field(const char *field, enum tool_style style, const char *value)
{
	if (!*value)
		return;
	printf("%*s%-*s", TOOL_FIELD_INDENT, "", TOOL_VALUE_COLUMN - TOOL_FIELD_INDENT, field);
	tool_wrap(stdout, style, TOOL_VALUE_COLUMN, TOOL_VALUE_COLUMN, value);
}

struct tool_table *tool_table_new(const char *headings)
{
	struct tool_table *table = tool_need(calloc(1, sizeof *table));
	struct row *row = add_row(table);

	do {
		table->right[table->columns] = *headings == '>';
		headings += *headings == '>';

		int length = (int)strcspn(headings, "|");
		row->cells[table->columns++] =
		        (struct cell){tool_format("%.*s", length, headings), TOOL_BOLD};
		headings += length;
	} while (*headings++ && table->columns < MAX_TABLE_COLUMNS);
	table->filled = table->columns;
	return table;
}

void tool_table_cell(struct tool_table *table, enum tool_style style, const char *format, ...)
{
	struct row *row =
	        table->filled == table->columns ? add_row(table) : &table->rows[table->row_count - 1];
	int column = table->filled++;
	va_list arguments;

	va_start(arguments, format);
	row->cells[column] = (struct cell){tool_vformat(format, arguments), style};
	va_end(arguments);

	int width = width_of(row->cells[column].text);
	if (width)
		width = MAX(width, width_of(table->rows[0].cells[column].text));
	table->widths[column] = MAX(table->widths[column], width);
}

void tool_table_note(struct tool_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(table->rows[table->row_count - 1].notes,
	                      tool_json_take(tool_vformat(format, arguments)));
	va_end(arguments);
}

static int last_column(const struct tool_table *table)
{
	int last = table->columns - 1;

	while (last && !table->widths[last])
		last--;
	return last;
}

/* The first column gives way when the others need the room. A cell too wide for it gets a line of its own. */
static void narrow_first_column(struct tool_table *table, int room)
{
	int last = last_column(table), width = width_of(table->rows[0].cells[0].text), third = room / 3;

	for (int column = 1; column <= last; column++) {
		bool wraps = column == last && !table->right[last] && table->widths[last] > third;

		if (table->widths[column])
			room -= GAP + (wraps ? third : table->widths[column]);
	}
	if (!last || table->widths[0] <= MAX(room, NARROWEST_COLUMN))
		return;
	for (size_t i = 1; i < table->row_count; i++) {
		int wanted = width_of(table->rows[i].cells[0].text);

		if (wanted <= MAX(room, NARROWEST_COLUMN))
			width = MAX(width, wanted);
	}
	table->widths[0] = MAX(width, GAP);
}

static void print_row(const struct tool_table *table, const struct row *row, FILE *stream, int indent)
{
	int last = last_column(table), at = 0, start = indent;

	for (int column = 0; column <= last; column++) {
		const struct cell *cell = &row->cells[column];

		if (!table->widths[column])
			continue;
		if (cell->text && *cell->text) {
			int place = start +
			            (table->right[column] ? table->widths[column] - width_of(cell->text) : 0);

			if (at && at >= place) {
				fputc('\n', stream);
				at = 0;
			}
			at += fprintf(stream, "%*s", place - at, "");
			if (column == last) {
				tool_wrap(stream, cell->style, at, at, cell->text);
				return;
			}
			at += tool_print(stream, cell->style, cell->text);
		}
		start += table->widths[column] + GAP;
	}
	if (at)
		fputc('\n', stream);
}

void tool_table_print(struct tool_table *table, FILE *stream, int indent)
{
	narrow_first_column(table, tool_columns(stream) - indent);
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];
		json_t *note;

		print_row(table, row, stream, indent);
		tool_each (note, row->notes)
			tool_paragraph(stream, TOOL_DIM, indent + NOTE_INDENT, "%s", json_string_value(note));
		json_decref(row->notes);
		for (int column = 0; column < table->columns; column++)
			free(row->cells[column].text);
	}
	free(table->rows);
	free(table);
}
