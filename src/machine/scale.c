/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/scale.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

__extension__ typedef unsigned __int128 wide;

enum {
	MAX_DIGITS = 38, /* what 128 bits hold */
	MAX_EXPONENT = 200,
	ROUNDED_DIGITS = 5,
};

/* One of `name` is 2^twos * 10^tens of `units`. */
static const struct conversion {
	const char *name, *units;
	int twos, tens;
} conversions[] = {
        {"B", "bytes", 0, 0},    {"Bytes", "bytes", 0, 0}, {"KiB", "bytes", 10, 0}, {"MiB", "bytes", 20, 0},
        {"GiB", "bytes", 30, 0}, {"kB", "bytes", 0, 3},    {"MB", "bytes", 0, 6},   {"GB", "bytes", 0, 9},
        {"Joules", "nJ", 0, 9},  {"joules", "nJ", 0, 9},   {"J", "nJ", 0, 9},       {"mJ", "nJ", 0, 6},
        {"uJ", "nJ", 0, 3},
};

/* digits * 10^tens, with no zero at the end of the digits. */
struct decimal {
	wide digits;
	int length, tens;
};

static bool take_mantissa(const char **text, struct decimal *number)
{
	bool in_fraction = false;
	int zeros = 0; /* since the last other digit */

	for (; ps_is_digit(**text) || (**text == '.' && !in_fraction); ++*text) {
		if (**text == '.') {
			in_fraction = true;
			continue;
		}
		number->tens -= in_fraction;
		if (**text == '0') {
			zeros += number->length > 0;
			continue;
		}
		number->length += zeros + 1;
		if (number->length > MAX_DIGITS)
			return false;
		for (; zeros; zeros--)
			number->digits *= 10;
		number->digits = number->digits * 10 + (unsigned)(**text - '0');
	}
	number->tens += zeros;
	return number->digits != 0;
}

static bool parse_decimal(const char *text, struct decimal *number)
{
	uint64_t exponent;

	*number = (struct decimal){0};
	if (!take_mantissa(&text, number))
		return false;
	if (ps_lower(*text) != 'e')
		return !*text;
	bool negative = *++text == '-';
	if (negative || *text == '+')
		text++;
	if (!ps_take_digits(&text, 10, &exponent) || *text || exponent > MAX_EXPONENT)
		return false;
	number->tens += negative ? -(int)exponent : (int)exponent;
	return true;
}

static double power(double base, int exponent)
{
	double result = 1;

	for (int i = 0; i < exponent; i++)
		result *= base;
	for (int i = 0; i > exponent; i--)
		result /= base;
	return result;
}

/*
 * Drivers round: 4 bytes are published as 3.814697266e-6 MiB. Gives the whole power of two that the number
 * is a rounding of, or 0.
 */
static int64_t rounded_power_of_two(const struct decimal *number, int twos)
{
	if (!twos || number->length < ROUNDED_DIGITS)
		return 0;
	double step = power(2, twos) * power(10, number->tens);
	double value = (double)number->digits * step;

	for (int64_t whole = 1; whole <= INT32_MAX; whole *= 2)
		if ((double)whole > value - step / 2 && (double)whole < value + step / 2)
			return whole;
	return 0;
}

/* Multiplies digits / denominator by prime^exponent, and keeps it in lowest terms. */
static bool multiply(wide *digits, int64_t *denominator, unsigned prime, int exponent)
{
	for (; exponent > 0; exponent--)
		if (__builtin_mul_overflow(*digits, prime, digits))
			return false;
	for (; exponent < 0; exponent++)
		if (*digits % prime == 0)
			*digits /= prime;
		else if (__builtin_mul_overflow(*denominator, prime, denominator))
			return false;
	return true;
}

bool ps_scale_parse(struct ps_scale *scale, const char *factor, const char *unit)
{
	struct conversion conversion = {unit, unit, 0, 0};
	struct decimal number;

	for (size_t i = 0; i < PS_COUNT(conversions); i++)
		if (strcmp(conversions[i].name, unit) == 0)
			conversion = conversions[i];
	if (!parse_decimal(factor, &number))
		return false;
	number.tens += conversion.tens;

	*scale = (struct ps_scale){rounded_power_of_two(&number, conversion.twos), 1, conversion.units};
	if (scale->numerator)
		return true;
	if (!multiply(&number.digits, &scale->denominator, 5, number.tens) ||
	    !multiply(&number.digits, &scale->denominator, 2, number.tens + conversion.twos))
		return false;
	scale->numerator = (int64_t)number.digits;
	return number.digits <= INT64_MAX;
}
