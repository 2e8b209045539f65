/* SPDX-License-Identifier: BSD-3-Clause */
/* HTML and SVG. All text goes through these, which keep it text. */
#ifndef PS_TOOL_REPORT_PAGE_MARKUP_H
#define PS_TOOL_REPORT_PAGE_MARKUP_H

#include <stdio.h>

enum {
	PAGE_WIDTH = 900,
	PAGE_MAX_ROWS = 40,
};

struct page_box {
	double x, y, width, height;
};

/* The opening is a tag's name and its attributes, and must be our own: "td class='number'". */
void page_element(FILE *stream, const char *opening, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* A section with a heading and a picture; and its end, with a caption. */
void page_picture_begin(FILE *stream, const char *id, const char *heading, double height);
void page_picture_end(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The end of a caption, where a picture has room for only some of that many rows. */
const char *page_omission(size_t rows);

/* Its class is "start", "middle" or "end", and perhaps others. */
void page_text(FILE *stream, double x, double y, const char *class, const char *format, ...)
        __attribute__((format(printf, 5, 6)));

/* The same for a name, of which only that many characters show until the pointer is on it. */
void page_name(FILE *stream, double x, double y, const char *class, int room, const char *name);

/* A number in few characters. */
void page_number(FILE *stream, double x, double y, const char *class, double number);

void page_line(FILE *stream, double x1, double y1, double x2, double y2, const char *class);

/* The colour is 0xRRGGBB, and the text shows while the pointer is on it. */
void page_rectangle(FILE *stream, struct page_box box, unsigned colour, const char *format, ...)
        __attribute__((format(printf, 4, 5)));

#endif
