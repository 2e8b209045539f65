/* SPDX-License-Identifier: BSD-3-Clause */
/* A table's formula: labels joined by + and -, times and over whole numbers, with parentheses. */
#include "table/file.h"
#include "table/scan.h"

enum {
	MAX_NESTING = 8
};

static int read_value(struct ps_parser *parser)
{
	struct ps_table *table = parser->context;
	size_t length = ps_scan_measure(&parser->at);
	const char *start = parser->at;
	uint64_t number;

	if (ps_is_digit(*start))
		return ps_scan_number(&parser->at, &number) && number
		               ? ps_push_number(parser->expression, number, parser->error)
		               : ps_fail_expected(parser->error, "a whole number from 1 to 2147483647",
		                                  start);
	if (!length || length > PS_TABLE_MAX_WORD)
		return ps_fail_expected(parser->error, "an event's label", start);
	parser->at += length;

	const char *label = ps_arena_copy(&table->arena, start, length);
	return label ? ps_push_operand(parser->expression, label, parser->error)
	             : ps_fail_memory(parser->error);
}

int ps_table_parse_sum(struct ps_table *table, const char **at, struct ps_formula *formula,
                       struct ps_error *error)
{
	struct ps_expression expression;
	struct ps_parser parser = {&expression, *at, read_value, table, MAX_NESTING, error};
	struct ps_sum sum;

	ps_expression_clear(&expression);
	if (ps_parse_infix(&parser))
		return (int)error->cause;
	if (ps_expression_sum(&expression, &sum, error))
		return ps_fail(error, PS_INVALID, "%s", error->text);
	*at = parser.at;

	struct ps_operand *operands =
	        ps_arena_allocate(&table->arena, expression.operand_count * sizeof *operands);
	if (!operands)
		return ps_fail_memory(error);
	for (size_t i = 0; i < expression.operand_count; i++) {
		operands[i] = (struct ps_operand){.weight = sum.weights[i], .label = expression.operands[i]};
		if (!sum.weights[i])
			return ps_fail(error, PS_INVALID, "%s cancels itself out", operands[i].label);
	}
	formula->operands = operands;
	formula->count = expression.operand_count;
	formula->divisor = sum.divisor;
	return PS_OK;
}
