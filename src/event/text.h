/* SPDX-License-Identifier: BSD-3-Clause */
/* Text that is built piece by piece, and memory that is freed all at once. */
#ifndef PS_EVENT_TEXT_H
#define PS_EVENT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "machine/text.h"

/* Holds any name. A description that does not fit is cut. */
struct ps_text {
	size_t length;
	char data[2048];
};

void ps_text_clear(struct ps_text *text);
void ps_text_add(struct ps_text *text, const char *piece);
void ps_text_format(struct ps_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds an item to a list, after the separator unless it is the first. */
void ps_text_join(struct ps_text *text, const char *separator, const char *item);

/* What follows the beginning, in any letter case; NULL if the text begins otherwise. */
const char *ps_text_after(const char *text, const char *beginning);

/* Takes the next of the words that spaces separate. False after the last, and for NULL. */
bool ps_next_word(const char **words, char *word, size_t size);

/* NULL is the empty pool. These return NULL when memory runs out. */
struct ps_pool;

void *ps_pool_take(struct ps_pool **pool, size_t size);
const char *ps_pool_string(struct ps_pool **pool, const char *string);
void ps_pool_free(struct ps_pool *pool);

/* The array, moved if it had to grow for one more item. NULL, and the array stays, when memory runs out. */
void *ps_make_room(void *array, size_t count, size_t item_size);

#endif
