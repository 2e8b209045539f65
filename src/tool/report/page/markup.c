/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/page/markup.h"

#include <stdlib.h>
#include <string.h>

#include "tool/report/words.h"
#include "tool/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

static void put_escaped(FILE *stream, const char *text)
{
	char *printable = tool_printable(text);

	for (const char *at = printable; *at; at++)
		if (strchr("&<>\"'", *at))
			fprintf(stream, "&#%d;", *at);
		else
			fputc(*at, stream);
	free(printable);
}

__attribute__((format(printf, 2, 0))) static void put_formatted(FILE *stream, const char *format,
                                                                va_list arguments)
{
	char *text = tool_vformat(format, arguments);

	put_escaped(stream, text);
	free(text);
}

#define PUT_ARGUMENTS(stream, format)                                                                        \
	do {                                                                                                 \
		va_list arguments;                                                                           \
		va_start(arguments, format);                                                                 \
		put_formatted(stream, format, arguments);                                                    \
		va_end(arguments);                                                                           \
	} while (0)

void page_element(FILE *stream, const char *opening, const char *format, ...)
{
	fprintf(stream, "<%s>", opening);
	PUT_ARGUMENTS(stream, format);
	fprintf(stream, "</%.*s>\n", (int)strcspn(opening, " "), opening);
}

void page_picture_begin(FILE *stream, const char *id, const char *heading, double height)
{
	fprintf(stream, "<section id='%s'>\n", id);
	page_element(stream, "h2", "%s", heading);
	fprintf(stream, "<svg viewBox='0 0 %d %.0f' role='img' aria-label='%s'>\n", PAGE_WIDTH, height,
	        heading);
}

const char *page_omission(size_t rows)
{
	return rows > PAGE_MAX_ROWS ? " There is no room for all rows; the tables have the rest." : "";
}

void page_picture_end(FILE *stream, const char *format, ...)
{
	fputs("</svg>\n<p class='note'>", stream);
	PUT_ARGUMENTS(stream, format);
	fputs("</p>\n</section>\n", stream);
}

static void begin_text(FILE *stream, double x, double y, const char *class)
{
	fprintf(stream, "<text x='%.1f' y='%.1f' class='%s'>", x, y, class);
}

void page_text(FILE *stream, double x, double y, const char *class, const char *format, ...)
{
	begin_text(stream, x, y, class);
	PUT_ARGUMENTS(stream, format);
	fputs("</text>\n", stream);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Names tend to differ at their ends, so it is the middle that goes. */
static char *shortened(const char *text, int room)
{
	const char *head = text, *tail = strchr(text, '\0');

	for (int taken = 0; taken < room && head < tail; taken++)
		if (taken % 2)
			while (continues_character(*--tail))
				;
		else
			while (continues_character(*++head))
				;
	return tool_format("%.*s%s%s", (int)(head - text), text, head < tail ? ELLIPSIS : "", tail);
}

void page_name(FILE *stream, double x, double y, const char *class, int room, const char *name)
{
	char *printable = tool_printable(name), *shown = shortened(printable, room);

	begin_text(stream, x, y, class);
	put_escaped(stream, shown);
	if (strcmp(shown, printable) != 0)
		page_element(stream, "title", "%s", name);
	fputs("</text>\n", stream);
	free(shown);
	free(printable);
}

void page_number(FILE *stream, double x, double y, const char *class, double number)
{
	char *text = report_compact(number);

	page_text(stream, x, y, class, "%s", text);
	free(text);
}

void page_line(FILE *stream, double x1, double y1, double x2, double y2, const char *class)
{
	fprintf(stream, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' class='%s'/>\n", x1, y1, x2, y2,
	        class);
}

void page_rectangle(FILE *stream, struct page_box box, unsigned colour, const char *format, ...)
{
	fprintf(stream, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='#%06x'><title>", box.x,
	        box.y, box.width, box.height, colour);
	PUT_ARGUMENTS(stream, format);
	fputs("</title></rect>\n", stream);
}
