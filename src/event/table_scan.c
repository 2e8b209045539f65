/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/table_scan.h"

#include <string.h>

int ps_scan_compare(const char *a, const char *b)
{
	for (; *a && (*a == *b || ps_scan_lower(*a) == ps_scan_lower(*b)); a++)
		b++;
	return ps_scan_lower(*a) - ps_scan_lower(*b);
}

bool ps_scan_keyword(const char **at, const char *keyword)
{
	ps_scan_peek(at);
	const char *next = *at;

	for (; *keyword; keyword++, next++)
		if (ps_scan_lower(*next) != *keyword)
			return false;
	if (ps_scan_is_word(*next))
		return false;
	*at = next;
	return true;
}

static size_t scan_run(const char **at, bool dashes, char *word, size_t size)
{
	ps_scan_peek(at);
	const char *start = *at;
	size_t length = 0;

	while (ps_scan_is_word(start[length]) || (dashes && start[length] == '-'))
		length++;
	if (length >= size)
		return 0;
	memcpy(word, start, length);
	word[length] = '\0';
	*at += length;
	return length;
}

size_t ps_scan_word(const char **at, char *word, size_t size)
{
	return scan_run(at, false, word, size);
}

size_t ps_scan_name(const char **at, char *name, size_t size)
{
	return scan_run(at, true, name, size);
}

static unsigned digit_value(char c)
{
	if (ps_scan_is_digit(c))
		return (unsigned)(c - '0');
	c = ps_scan_lower(c);
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : 16;
}

bool ps_scan_number(const char **at, uint64_t *value)
{
	if (!ps_scan_is_digit(ps_scan_peek(at)))
		return false;

	const char *digits = *at;
	unsigned base = 10;
	if (digits[0] == '0' && ps_scan_lower(digits[1]) == 'x') {
		base = 16;
		digits += 2;
	} else if (digits[0] == '0' && ps_scan_is_digit(digits[1])) {
		return false;
	}

	const char *next = digits;
	uint64_t sum = 0;
	for (unsigned digit = 0; (digit = digit_value(*next)) < base; next++)
		if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
			return false;
	if (next == digits || ps_scan_is_word(*next))
		return false;
	*value = sum;
	*at = next;
	return true;
}

bool ps_scan_range(const char **at, uint64_t *first, uint64_t *last)
{
	if (!ps_scan_number(at, first))
		return false;
	*last = *first;
	return !ps_scan_char(at, '-') || (ps_scan_number(at, last) && *first <= *last);
}
