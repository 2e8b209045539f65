/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/text.h"

int ps_compare_caseless(const char *a, const char *b)
{
	while (*a && ps_lower(*a) == ps_lower(*b)) {
		a++;
		b++;
	}
	return (unsigned char)ps_lower(*a) - (unsigned char)ps_lower(*b);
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

bool ps_parse_number(const char *text, uint64_t *value)
{
	bool hexadecimal = text[0] == '0' && ps_lower(text[1]) == 'x';

	if (hexadecimal)
		text += 2;
	return ps_take_digits(&text, hexadecimal ? 16 : 10, value) && !*text;
}
