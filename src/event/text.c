/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	FIRST_CAPACITY = 4
};

struct ps_pool {
	struct ps_pool *next;
	max_align_t data[];
};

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

const char *ps_text_after(const char *text, const char *beginning)
{
	for (; *beginning; text++, beginning++)
		if (ps_lower(*text) != ps_lower(*beginning))
			return NULL;
	return text;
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

void *ps_pool_take(struct ps_pool **pool, size_t size)
{
	struct ps_pool *block = calloc(1, sizeof *block + size);

	if (!block)
		return NULL;
	block->next = *pool;
	*pool = block;
	return block->data;
}

const char *ps_pool_string(struct ps_pool **pool, const char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = ps_pool_take(pool, size);

	return copy ? memcpy(copy, string, size) : NULL;
}

void ps_pool_free(struct ps_pool *pool)
{
	while (pool) {
		struct ps_pool *next = pool->next;

		free(pool);
		pool = next;
	}
}

/* The capacity is not stored: it is the count, rounded up to a power of two. */
void *ps_make_room(void *array, size_t count, size_t item_size)
{
	if (!array)
		return malloc(FIRST_CAPACITY * item_size);
	if (count < FIRST_CAPACITY || (count & (count - 1)))
		return array;
	return reallocarray(array, 2 * count, item_size);
}
