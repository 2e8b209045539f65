/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WHITE_SPACE " \t\n\v\f\r"

void ps_to_lower(char *text)
{
	for (; *text; text++)
		*text = ps_lower(*text);
}

void ps_to_upper(char *text)
{
	for (; *text; text++)
		*text = ps_upper(*text);
}

int ps_compare_caseless(const char *a, const char *b)
{
	while (*a && (*a == *b || ps_lower(*a) == ps_lower(*b))) {
		a++;
		b++;
	}
	return (unsigned char)ps_lower(*a) - (unsigned char)ps_lower(*b);
}

const char *ps_text_after(const char *text, const char *beginning)
{
	for (; *beginning; text++, beginning++)
		if (*text != *beginning && ps_lower(*text) != ps_lower(*beginning))
			return NULL;
	return text;
}

char *ps_trim(char *text)
{
	text += strspn(text, WHITE_SPACE);
	for (char *end = strchr(text, '\0'); end > text && strchr(WHITE_SPACE, end[-1]);)
		*--end = '\0';
	return text;
}

size_t ps_byte_order_mark(const char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
}

bool ps_next_word(const char **words, char *word, size_t size)
{
	if (!*words)
		return false;

	const char *start = *words + strspn(*words, " ");
	size_t length = strcspn(start, " ");
	size_t kept = length < size ? length : size - 1;

	memcpy(word, start, kept);
	word[kept] = '\0';
	*words = start + length;
	return length > 0;
}

bool ps_has_word(const char *words, const char *word)
{
	char next[128];

	while (ps_next_word(&words, next, sizeof next))
		if (!ps_compare_caseless(next, word))
			return true;
	return false;
}

/* 16 for what is no digit. */
static unsigned digit_value(char c)
{
	if (ps_is_digit(c))
		return (unsigned)(c - '0');
	c = ps_lower(c);
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : 16;
}

bool ps_take_digits(const char **text, unsigned base, uint64_t *value)
{
	const char *start = *text;

	for (*value = 0; digit_value(**text) < base; ++*text)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(**text), value))
			return false;
	return *text != start;
}

bool ps_take_range(const char **text, unsigned limit, unsigned *low, unsigned *high)
{
	uint64_t first;

	if (!ps_take_digits(text, 10, &first))
		return false;
	uint64_t last = first;
	if (**text == '-') {
		++*text;
		if (!ps_take_digits(text, 10, &last))
			return false;
	}
	*low = (unsigned)first;
	*high = (unsigned)last;
	return first <= last && last < limit;
}

bool ps_take_number(const char **text, uint64_t *value)
{
	bool hexadecimal = (*text)[0] == '0' && ps_lower((*text)[1]) == 'x';

	if (hexadecimal)
		*text += 2;
	return ps_take_digits(text, hexadecimal ? 16 : 10, value);
}

bool ps_parse_number(const char *text, uint64_t *value)
{
	return ps_take_number(&text, value) && !*text;
}

void ps_text_clear(struct ps_text *text)
{
	text->length = 0;
	text->data[0] = '\0';
}

void ps_text_add(struct ps_text *text, const char *piece)
{
	size_t length = strnlen(piece, sizeof text->data - 1 - text->length);

	memcpy(text->data + text->length, piece, length);
	text->length += length;
	text->data[text->length] = '\0';
}

void ps_text_format(struct ps_text *text, const char *format, ...)
{
	char *end = text->data + text->length;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(end, sizeof text->data - text->length, format, arguments);
	va_end(arguments);
	text->length += strlen(end);
}

void ps_text_join(struct ps_text *text, const char *separator, const char *item)
{
	if (text->length)
		ps_text_add(text, separator);
	ps_text_add(text, item);
}
