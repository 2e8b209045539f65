/* SPDX-License-Identifier: BSD-3-Clause */
/* Numbers and names as the kernel writes them, whatever the program's locale. */
#ifndef PS_MACHINE_TEXT_H
#define PS_MACHINE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

static inline bool ps_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char ps_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Like strcasecmp in the C locale. */
int ps_compare_caseless(const char *a, const char *b);

/* Takes digits of base 10 or 16 and moves past them. False if there is none, or they exceed 64 bits. */
bool ps_take_digits(const char **text, unsigned base, uint64_t *value);

/* Takes "N" or "N-M" in decimal, with N <= M < limit. */
bool ps_take_range(const char **text, unsigned limit, unsigned *low, unsigned *high);

/* A whole text that is one number: decimal, or hexadecimal after 0x. */
bool ps_parse_number(const char *text, uint64_t *value);

#endif
