/* SPDX-License-Identifier: BSD-3-Clause */
/* The one place that knows how editors, and text pasted from a web page, spell the same table. */
#include "table/file.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

static bool take(const char **at, const char *bytes)
{
	size_t length = strlen(bytes);

	if (strncmp(*at, bytes, length) != 0)
		return false;
	*at += length;
	return true;
}

/* Copies a line up to its comment, its end or a control character, and stops there. */
static char *copy_words(char *to, const char **from)
{
	const char *start = to;

	for (bool follows_blank = false;;) {
		if (take(from, " ") || take(from, "\t") || take(from, NO_BREAK_SPACE)) {
			follows_blank = true;
			continue;
		}
		if ((unsigned char)**from < ' ' || **from == '#')
			return to;
		if (follows_blank && to != start)
			*to++ = ' ';
		follows_blank = false;
		*to++ = *(*from)++;
	}
}

int ps_table_tidy(char *text, size_t size, int *line, struct ps_error *error)
{
	const char *from = text;

	*line = 1;
	if (memchr(text, '\0', size))
		return ps_fail(error, PS_INVALID, "this is UTF-16 or not text; save it as UTF-8");
	from += ps_byte_order_mark(from);
	for (;; ++*line) {
		text = copy_words(text, &from);
		if (*from == '#')
			from += strcspn(from, "\r\n");
		if (!*from)
			break;
		if (!take(&from, "\r\n") && !take(&from, "\n") && !take(&from, "\r"))
			return ps_fail(error, PS_INVALID, "the line holds the control character 0x%02x",
			               *from);
		*text++ = '\n';
	}
	*text = '\0';
	return PS_OK;
}
