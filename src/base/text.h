/* SPDX-License-Identifier: BSD-3-Clause */
/* ASCII letters, numbers and words, whatever the program's locale; and text that is built piece by piece. */
#ifndef PS_BASE_TEXT_H
#define PS_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool ps_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char ps_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline char ps_upper(char c)
{
	return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

void ps_to_lower(char *text);
void ps_to_upper(char *text);

/* Like strcasecmp() in the C locale. */
int ps_compare_caseless(const char *a, const char *b);

/* FNV-1a of the text in lower case. */
static inline uint64_t ps_hash_caseless(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)ps_lower(*text)) * 0x100000001b3;
	return hash;
}

/* What follows the beginning, in any letter case; NULL if the text begins otherwise. */
const char *ps_text_after(const char *text, const char *beginning);

/* Cuts white space off both ends, in place. */
char *ps_trim(char *text);

/* The length of the UTF-8 byte order mark that a text starts with, or 0. */
size_t ps_byte_order_mark(const char *text);

/* Takes the next of the words that spaces separate. False after the last, and for NULL. */
bool ps_next_word(const char **words, char *word, size_t size);
bool ps_has_word(const char *words, const char *word); /* in any letter case */

/* Takes digits of base 10 or 16 and moves past them. False if there is none, or they exceed 64 bits. */
bool ps_take_digits(const char **text, unsigned base, uint64_t *value);

/* The same for a decimal number, or a hexadecimal one after 0x. */
bool ps_take_number(const char **text, uint64_t *value);

/* Takes "N" or "N-M" in decimal, with N <= M < limit. */
bool ps_take_range(const char **text, unsigned limit, unsigned *low, unsigned *high);

/* A whole text that is one number. */
bool ps_parse_number(const char *text, uint64_t *value);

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

#endif
