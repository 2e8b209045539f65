/* SPDX-License-Identifier: BSD-3-Clause */
/* Arithmetic over names: the formulas of our tables and of PAPI's CSV files. */
#ifndef PS_BASE_EXPRESSION_H
#define PS_BASE_EXPRESSION_H

#include "base/error.h"
#include "base/text.h"

enum {
	PS_MAX_OPERANDS = 32,
	PS_MAX_STEPS = 256,
	PS_MAX_NUMBER = INT32_MAX, /* so that the product of any two fits 64 bits */
};

/* A step's kind is one of these, or one of + - * /. */
enum {
	PS_STEP_NUMBER = '0',
	PS_STEP_OPERAND = 'N',
};

struct ps_step {
	char kind;
	int32_t value; /* the number, or the operand's index */
};

/* In postfix order. It does not own the operands' names, each of which it holds once. */
struct ps_expression {
	size_t operand_count, step_count;
	int depth, most_depth; /* of the stack that evaluates it */
	const char *operands[PS_MAX_OPERANDS];
	struct ps_step steps[PS_MAX_STEPS];
};

void ps_expression_clear(struct ps_expression *expression);

/* Gives the index of a name among the operands, which it joins if it is new. */
int ps_add_operand(struct ps_expression *expression, const char *name, size_t *index, struct ps_error *error);

int ps_push_number(struct ps_expression *expression, uint64_t number, struct ps_error *error);
int ps_push_operand(struct ps_expression *expression, const char *name, struct ps_error *error);
int ps_push_operator(struct ps_expression *expression, char kind, struct ps_error *error);

/* Knows the operators and parentheses. How a number or an operand is spelt is up to each kind of file. */
struct ps_parser {
	struct ps_expression *expression;
	const char *at;
	int (*read_value)(struct ps_parser *parser); /* pushes the value at the cursor, and moves past it */
	void *context;
	int most_nesting;
	struct ps_error *error;
};

/* Each pushes one value. The first stops at a character that cannot continue it, the second at the end. */
int ps_parse_infix(struct ps_parser *parser);
int ps_parse_postfix(struct ps_parser *parser);

/* Reports PS_INVALID: what should stand at this point of a line, and what does. */
int ps_fail_expected(struct ps_error *error, const char *what, const char *at);

/* The weighted sum of an expression's operands, over a divisor. */
struct ps_sum {
	int64_t weights[PS_MAX_OPERANDS], divisor;
};

/* PS_UNSUPPORTED, with the reason, if it is no such sum; PS_INVALID if it divides by the number 0. */
int ps_expression_sum(const struct ps_expression *expression, struct ps_sum *sum, struct ps_error *error);

/* In doubles, as PAPI does. False if it divides by 0 or passes 63 bits. Safe in a signal handler. */
bool ps_expression_evaluate(const struct ps_expression *expression, const double *operands, long long *value);

/* As PAPI spells it, "N0|2|*|N1|+|"; and with the names, "A * 2 + B". */
void ps_expression_write_postfix(const struct ps_expression *expression, struct ps_text *text);
void ps_expression_write_infix(const struct ps_expression *expression, struct ps_text *text);

int64_t ps_gcd(int64_t a, int64_t b);

#endif
