/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/expression.h"

#include <string.h>

enum {
	MAX_QUOTE = 40
};

int ps_fail_expected(struct ps_error *error, const char *what, const char *at)
{
	int length = 0;

	at += strspn(at, " \t");
	if (!*at)
		return ps_fail(error, PS_INVALID, "expected %s, but the line ends", what);
	while (length < MAX_QUOTE && at[length] >= ' ' && at[length] <= '~')
		length++;
	if (!length)
		return ps_fail(error, PS_INVALID,
		               "expected %s, not byte 0x%02x, which is not printable ASCII", what,
		               (unsigned char)*at);
	return ps_fail(error, PS_INVALID, "expected %s, not \"%.*s\"", what, length, at);
}

static char peek(struct ps_parser *parser)
{
	while (*parser->at == ' ' || *parser->at == '\t')
		parser->at++;
	return *parser->at;
}

/* The next character, if it is one of the two; else 0. */
static char take(struct ps_parser *parser, char one, char other)
{
	char next = peek(parser);

	if (next != one && next != other)
		return '\0';
	parser->at++;
	return next;
}

/* NOLINTBEGIN(misc-no-recursion): most_nesting bounds it */
static int parse_sum(struct ps_parser *parser, int nesting);

static int parse_factor(struct ps_parser *parser, int nesting)
{
	if (!take(parser, '(', '('))
		return parser->read_value(parser);
	if (nesting == parser->most_nesting)
		return ps_fail(parser->error, PS_INVALID, "parentheses nest at most %d deep", nesting);

	int cause = parse_sum(parser, nesting + 1);
	return cause || take(parser, ')', ')') ? cause : ps_fail_expected(parser->error, "\")\"", parser->at);
}

static int parse_product(struct ps_parser *parser, int nesting)
{
	int cause = parse_factor(parser, nesting);

	for (char kind; !cause && (kind = take(parser, '*', '/'));)
		if (!(cause = parse_factor(parser, nesting)))
			cause = ps_push_operator(parser->expression, kind, parser->error);
	return cause;
}

/* A sum that starts with a minus sign starts from 0. */
static int parse_sum(struct ps_parser *parser, int nesting)
{
	int cause = peek(parser) == '-' ? ps_push_number(parser->expression, 0, parser->error)
	                                : parse_product(parser, nesting);

	for (char kind; !cause && (kind = take(parser, '+', '-'));)
		if (!(cause = parse_product(parser, nesting)))
			cause = ps_push_operator(parser->expression, kind, parser->error);
	return cause;
}
/* NOLINTEND(misc-no-recursion) */

int ps_parse_infix(struct ps_parser *parser)
{
	return parse_sum(parser, 0);
}

int ps_parse_postfix(struct ps_parser *parser)
{
	struct ps_expression *expression = parser->expression;
	int floor = expression->depth, cause = PS_OK;

	while (!cause && *(parser->at += strspn(parser->at, " \t|"))) {
		if (!strchr("+-*/", *parser->at))
			cause = parser->read_value(parser);
		else if (expression->depth < floor + 2)
			cause = ps_fail(parser->error, PS_INVALID, "a %c lacks an operand", *parser->at);
		else
			cause = ps_push_operator(expression, *parser->at++, parser->error);
	}
	if (!cause && expression->depth != floor + 1)
		return ps_fail(parser->error, PS_INVALID, "the formula gives %d values, not one",
		               expression->depth - floor);
	return cause;
}
