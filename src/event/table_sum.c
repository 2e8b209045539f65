/* SPDX-License-Identifier: BSD-3-Clause */
/* A formula: labels joined by + and -, times and over whole numbers, with parentheses. */
#include "event/table_file.h"
#include "event/table_scan.h"

enum {
	MAX_DEPTH = 8
};

/* Keeps the product of any two factors within 64 bits. */
#define MAX_FACTOR INT32_MAX

struct term {
	const char *label;
	int64_t numerator, denominator;
};

struct sum {
	struct ps_table *table;
	const char *at;
	struct ps_error *error;
	size_t count;
	struct term *terms; /* PS_TABLE_MAX_OPERANDS of them */
};

static int too_large(struct sum *sum)
{
	return ps_fail(sum->error, PS_INVALID, "a weight or divisor overflows the limit of %d", MAX_FACTOR);
}

static bool fits(int64_t factor)
{
	return factor >= -MAX_FACTOR && factor <= MAX_FACTOR;
}

static int scale(struct sum *sum, size_t first, int64_t numerator, int64_t denominator)
{
	for (struct term *term = sum->terms + first; term < sum->terms + sum->count; term++) {
		term->numerator *= numerator;
		term->denominator *= denominator;
		if (!fits(term->numerator) || !fits(term->denominator))
			return too_large(sum);
	}
	return PS_OK;
}

static int parse_factor(struct sum *sum, int64_t *factor)
{
	const char *start = sum->at;
	uint64_t value = 0;

	if (!ps_scan_number(&sum->at, &value) || value == 0)
		return ps_table_expected(sum->error, "a whole number from 1 to 2147483647", start);
	if (value > MAX_FACTOR)
		return too_large(sum);
	*factor = (int64_t)value;
	return PS_OK;
}

static int parse_label(struct sum *sum)
{
	size_t length = ps_scan_measure(&sum->at);

	if (!length || length > PS_TABLE_MAX_WORD)
		return ps_table_expected(sum->error, "an event's label", sum->at);
	if (sum->count == PS_TABLE_MAX_OPERANDS)
		return ps_fail(sum->error, PS_INVALID, "a formula has at most %d operands",
		               PS_TABLE_MAX_OPERANDS);

	const char *label = ps_table_keep(sum->table, sum->at, length);
	if (!label)
		return ps_fail_memory(sum->error);
	sum->at += length;
	sum->terms[sum->count++] = (struct term){label, 1, 1};
	return PS_OK;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it */
static int parse_sum(struct sum *sum, int depth);

static int parse_operand(struct sum *sum, int depth)
{
	if (!ps_scan_char(&sum->at, '('))
		return parse_label(sum);
	if (depth == MAX_DEPTH)
		return ps_fail(sum->error, PS_INVALID, "parentheses nest at most %d deep", MAX_DEPTH);

	int cause = parse_sum(sum, depth + 1);
	if (!cause && !ps_scan_char(&sum->at, ')'))
		return ps_table_expected(sum->error, "\")\"", sum->at);
	return cause;
}

/* [NUMBER *] OPERAND [* NUMBER | / NUMBER]... */
static int parse_product(struct sum *sum, int64_t sign, int depth)
{
	size_t first = sum->count;
	int64_t factor = 1;
	int cause = PS_OK;

	if (ps_is_digit(ps_scan_peek(&sum->at))) {
		cause = parse_factor(sum, &factor);
		if (!cause && !ps_scan_char(&sum->at, '*'))
			return ps_table_expected(sum->error, "\"*\" after a weight", sum->at);
	}
	if (!cause)
		cause = parse_operand(sum, depth);
	if (!cause)
		cause = scale(sum, first, sign * factor, 1);
	while (!cause && (ps_scan_peek(&sum->at) == '*' || *sum->at == '/')) {
		bool divides = *sum->at++ == '/';
		cause = parse_factor(sum, &factor);
		if (!cause)
			cause = divides ? scale(sum, first, 1, factor) : scale(sum, first, factor, 1);
	}
	return cause;
}

static int parse_sum(struct sum *sum, int depth)
{
	int cause = parse_product(sum, ps_scan_char(&sum->at, '-') ? -1 : 1, depth);

	while (!cause && (ps_scan_peek(&sum->at) == '+' || *sum->at == '-'))
		cause = parse_product(sum, *sum->at++ == '-' ? -1 : 1, depth);
	return cause;
}
/* NOLINTEND(misc-no-recursion) */

/* Of two positive numbers. */
static int64_t common_multiple(int64_t a, int64_t b)
{
	int64_t divisor = b;

	for (int64_t rest = a % b; rest;) {
		int64_t next = divisor % rest;
		divisor = rest;
		rest = next;
	}
	return a / divisor * b;
}

/* An event that stands twice needs one counter. */
static struct ps_operand *operand_for(struct ps_operand *operands, size_t *count, const char *label)
{
	for (size_t i = 0; i < *count; i++)
		if (ps_compare_caseless(operands[i].label, label) == 0)
			return &operands[i];
	operands[*count].label = label;
	return &operands[(*count)++];
}

static int collect(struct sum *sum, struct ps_formula *formula)
{
	struct ps_operand *operands = ps_table_allocate(sum->table, sum->count * sizeof *operands);

	if (!operands)
		return ps_fail_memory(sum->error);
	formula->operands = operands;
	formula->divisor = 1;
	for (size_t i = 0; i < sum->count; i++) {
		formula->divisor = common_multiple(formula->divisor, sum->terms[i].denominator);
		if (!fits(formula->divisor))
			return too_large(sum);
	}
	for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
		struct ps_operand *operand = operand_for(operands, &formula->count, term->label);
		operand->weight += term->numerator * (formula->divisor / term->denominator);
		if (!fits(operand->weight))
			return too_large(sum);
	}
	for (size_t i = 0; i < formula->count; i++)
		if (operands[i].weight == 0)
			return ps_fail(sum->error, PS_INVALID, "%s cancels itself out", operands[i].label);
	return PS_OK;
}

int ps_table_parse_sum(struct ps_table *table, const char **at, struct ps_formula *formula,
                       struct ps_error *error)
{
	struct term terms[PS_TABLE_MAX_OPERANDS];
	struct sum sum = {.table = table, .at = *at, .error = error, .terms = terms};
	int cause = parse_sum(&sum, 0);

	*at = sum.at;
	return cause ? cause : collect(&sum, formula);
}
