/* SPDX-License-Identifier: BSD-3-Clause */
/* The words and numbers of one tidy line of a table. Each call moves the cursor. */
#ifndef PS_TABLE_SCAN_H
#define PS_TABLE_SCAN_H

#include "base/text.h"

#include <stddef.h>

/* Skips a space, and returns the next character. */
static inline char ps_scan_peek(const char **at)
{
	*at += **at == ' ';
	return **at;
}

static inline bool ps_scan_char(const char **at, char c)
{
	if (ps_scan_peek(at) != c)
		return false;
	++*at;
	return true;
}

/* Takes the next word if it is this one, in any letter case. */
bool ps_scan_keyword(const char **at, const char *keyword);

/* Skips a space, and returns the length of the word that follows: letters, digits, '_' and '.'. */
size_t ps_scan_measure(const char **at);

/* Copies the next word and returns its length, or 0 if it does not fit. A name may hold '-'. */
size_t ps_scan_word(const char **at, char *word, size_t size);
size_t ps_scan_name(const char **at, char *name, size_t size);

/* Decimal, or hexadecimal after 0x. Refuses 64-bit overflow, and "010", which could mean 8, 10 or 16. */
bool ps_scan_number(const char **at, uint64_t *value);

/* "5" or "0x10-0x1f". */
bool ps_scan_range(const char **at, uint64_t *first, uint64_t *last);

#endif
