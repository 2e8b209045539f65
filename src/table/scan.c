/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/scan.h"

#include <string.h>

enum {
	IN_NAME = '1',
	IN_WORD = '2'
};

/* By ASCII code. Every start of a program passes each character of its tables through here. */
static const char classes[256] = "00000000000000000000000000000000"
                                 "00000000000001202222222222000000"
                                 "02222222222222222222222222200002"
                                 "02222222222222222222222222200000";

static size_t span(const char *text, char least_class)
{
	size_t length = 0;

	while (classes[(unsigned char)text[length]] >= least_class)
		length++;
	return length;
}

size_t ps_scan_measure(const char **at)
{
	ps_scan_peek(at);
	return span(*at, IN_WORD);
}

bool ps_scan_keyword(const char **at, const char *keyword)
{
	ps_scan_peek(at);
	const char *next = *at;

	for (; *keyword; keyword++, next++)
		if (ps_lower(*next) != *keyword)
			return false;
	if (span(next, IN_WORD))
		return false;
	*at = next;
	return true;
}

static size_t scan_run(const char **at, char least_class, char *word, size_t size)
{
	ps_scan_peek(at);
	const char *start = *at;
	size_t length = span(start, least_class);

	if (length >= size)
		return 0;
	memcpy(word, start, length);
	word[length] = '\0';
	*at += length;
	return length;
}

size_t ps_scan_word(const char **at, char *word, size_t size)
{
	return scan_run(at, IN_WORD, word, size);
}

size_t ps_scan_name(const char **at, char *name, size_t size)
{
	return scan_run(at, IN_NAME, name, size);
}

bool ps_scan_number(const char **at, uint64_t *value)
{
	if (!ps_is_digit(ps_scan_peek(at)))
		return false;

	const char *digits = *at;
	unsigned base = 10;
	if (digits[0] == '0' && ps_lower(digits[1]) == 'x') {
		base = 16;
		digits += 2;
	} else if (digits[0] == '0' && ps_is_digit(digits[1])) {
		return false;
	}

	if (!ps_take_digits(&digits, base, value) || span(digits, IN_WORD))
		return false;
	*at = digits;
	return true;
}

bool ps_scan_range(const char **at, uint64_t *first, uint64_t *last)
{
	if (!ps_scan_number(at, first))
		return false;
	*last = *first;
	return !ps_scan_char(at, '-') || (ps_scan_number(at, last) && *first <= *last);
}
