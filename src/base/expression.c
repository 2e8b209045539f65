/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/expression.h"

#include <stdlib.h>

enum {
	MAX_DEPTH = 64
};

static bool is_operator(char kind)
{
	return kind != PS_STEP_NUMBER && kind != PS_STEP_OPERAND;
}

void ps_expression_clear(struct ps_expression *expression)
{
	expression->operand_count = expression->step_count = 0;
	expression->depth = expression->most_depth = 0;
}

static int push(struct ps_expression *expression, char kind, int32_t value, struct ps_error *error)
{
	expression->depth += is_operator(kind) ? -1 : 1;
	if (expression->step_count == PS_MAX_STEPS || expression->depth > MAX_DEPTH)
		return ps_fail(error, PS_INVALID, "a formula has at most %d numbers, events and operators",
		               PS_MAX_STEPS);
	if (expression->depth > expression->most_depth)
		expression->most_depth = expression->depth;
	expression->steps[expression->step_count++] = (struct ps_step){kind, value};
	return PS_OK;
}

static int fail_overflow(struct ps_error *error, enum ps_cause cause)
{
	return ps_fail(error, cause, "a weight or divisor overflows the limit of %d", PS_MAX_NUMBER);
}

int ps_push_number(struct ps_expression *expression, uint64_t number, struct ps_error *error)
{
	if (number > PS_MAX_NUMBER)
		return fail_overflow(error, PS_INVALID);
	return push(expression, PS_STEP_NUMBER, (int32_t)number, error);
}

int ps_add_operand(struct ps_expression *expression, const char *name, size_t *index, struct ps_error *error)
{
	for (*index = 0; *index < expression->operand_count; ++*index)
		if (!ps_compare_caseless(expression->operands[*index], name))
			return PS_OK;
	if (*index == PS_MAX_OPERANDS)
		return ps_fail(error, PS_INVALID, "a formula has at most %d operands", PS_MAX_OPERANDS);
	expression->operands[expression->operand_count++] = name;
	return PS_OK;
}

int ps_push_operand(struct ps_expression *expression, const char *name, struct ps_error *error)
{
	size_t index;
	int cause = ps_add_operand(expression, name, &index, error);

	return cause ? cause : push(expression, PS_STEP_OPERAND, (int32_t)index, error);
}

int ps_push_operator(struct ps_expression *expression, char kind, struct ps_error *error)
{
	return push(expression, kind, 0, error);
}

int64_t ps_gcd(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;

		a = b;
		b = rest;
	}
	return llabs(a);
}

struct fraction {
	int32_t numerator, denominator;
};

/* An expression being multiplied out. Each value on the stack is a constant and a run of addends. */
struct expansion {
	struct addend {
		int32_t operand;
		struct fraction weight;
	} addends[PS_MAX_STEPS / 2 + 1];
	struct value {
		int32_t first; /* its addends reach up to the next value's */
		struct fraction constant;
	} stack[MAX_DEPTH];
	int32_t addend_count, depth;
	bool overflows;
};

static struct fraction reduced(struct expansion *expansion, int64_t numerator, int64_t denominator)
{
	int64_t common = denominator == 1 ? 1 : ps_gcd(numerator, denominator) * (denominator < 0 ? -1 : 1);

	numerator /= common;
	denominator /= common;
	if (llabs(numerator) <= PS_MAX_NUMBER && denominator <= PS_MAX_NUMBER)
		return (struct fraction){(int32_t)numerator, (int32_t)denominator};
	expansion->overflows = true;
	return (struct fraction){1, 1};
}

static struct fraction times(struct expansion *expansion, struct fraction a, struct fraction b)
{
	return reduced(expansion, (int64_t)a.numerator * b.numerator, (int64_t)a.denominator * b.denominator);
}

/* Scales the value at the top of the stack. */
static void scale(struct expansion *expansion, struct value *value, struct fraction factor)
{
	value->constant = times(expansion, value->constant, factor);
	for (int32_t i = value->first; i < expansion->addend_count; i++)
		expansion->addends[i].weight = times(expansion, expansion->addends[i].weight, factor);
}

static int expand_operator(struct expansion *expansion, char kind, struct ps_error *error)
{
	struct value *right = &expansion->stack[--expansion->depth], *left = right - 1;
	struct fraction a = left->constant, b = right->constant;

	if (kind == '+' || kind == '-') {
		if (kind == '-')
			scale(expansion, right, (struct fraction){-1, 1});
		left->constant = reduced(expansion,
		                         (int64_t)a.numerator * b.denominator +
		                                 (int64_t)right->constant.numerator * a.denominator,
		                         (int64_t)a.denominator * b.denominator);
	} else if (right->first == expansion->addend_count) {
		if (kind == '/' && !b.numerator)
			return ps_fail(error, PS_INVALID, "the formula divides by 0");
		scale(expansion, left, kind == '*' ? b : (struct fraction){b.denominator, b.numerator});
	} else if (kind == '*' && left->first == right->first) {
		left->constant = b;
		scale(expansion, left, a);
	} else {
		return ps_fail(error, PS_UNSUPPORTED, "a sum of events can be %s only by a number",
		               kind == '*' ? "multiplied" : "divided");
	}
	return PS_OK;
}

static int collect(const struct expansion *expansion, size_t count, struct ps_sum *sum,
                   struct ps_error *error)
{
	const struct addend *end = expansion->addends + expansion->addend_count;

	sum->divisor = 1;
	for (const struct addend *addend = expansion->addends; addend < end; addend++) {
		sum->divisor *= addend->weight.denominator / ps_gcd(sum->divisor, addend->weight.denominator);
		if (sum->divisor > PS_MAX_NUMBER)
			return fail_overflow(error, PS_UNSUPPORTED);
	}
	for (size_t i = 0; i < count; i++)
		sum->weights[i] = 0;
	for (const struct addend *addend = expansion->addends; addend < end; addend++) {
		int64_t *weight = &sum->weights[addend->operand];

		*weight += addend->weight.numerator * (sum->divisor / addend->weight.denominator);
		if (llabs(*weight) > PS_MAX_NUMBER)
			return fail_overflow(error, PS_UNSUPPORTED);
	}
	return PS_OK;
}

int ps_expression_sum(const struct ps_expression *expression, struct ps_sum *sum, struct ps_error *error)
{
	struct expansion expansion;

	expansion.addend_count = expansion.depth = 0;
	expansion.overflows = false;
	for (size_t i = 0; i < expression->step_count; i++) {
		struct ps_step step = expression->steps[i];

		if (is_operator(step.kind)) {
			if (expansion.depth < 2)
				return ps_fail(error, PS_INVALID, "an operator lacks an operand");
			if (expand_operator(&expansion, step.kind, error))
				return (int)error->cause;
			continue;
		}
		expansion.stack[expansion.depth++] = (struct value){
		        expansion.addend_count, {step.kind == PS_STEP_NUMBER ? step.value : 0, 1}};
		if (step.kind == PS_STEP_OPERAND)
			expansion.addends[expansion.addend_count++] = (struct addend){step.value, {1, 1}};
	}
	if (expansion.overflows)
		return fail_overflow(error, PS_UNSUPPORTED);
	if (!expansion.addend_count || expansion.stack->constant.numerator)
		return ps_fail(error, PS_UNSUPPORTED, "a number in a sum must multiply or divide an event");
	return collect(&expansion, expression->operand_count, sum, error);
}

bool ps_expression_evaluate(const struct ps_expression *expression, const double *operands, long long *value)
{
	double stack[MAX_DEPTH + 1] = {0}, *top = stack;

	for (size_t i = 0; i < expression->step_count; i++) {
		struct ps_step step = expression->steps[i];

		if (!is_operator(step.kind)) {
			*++top = step.kind == PS_STEP_NUMBER ? step.value : operands[step.value];
			continue;
		}

		double right = *top--;
		if (step.kind == '/' && right == 0)
			return false;
		if (step.kind == '*' || step.kind == '/')
			*top = step.kind == '*' ? *top * right : *top / right;
		else
			*top = step.kind == '+' ? *top + right : *top - right;
	}
	if (!(*top > -0x1p63 && *top < 0x1p63))
		return false;
	*value = (long long)*top;
	return true;
}

void ps_expression_write_postfix(const struct ps_expression *expression, struct ps_text *text)
{
	ps_text_clear(text);
	for (size_t i = 0; i < expression->step_count; i++) {
		struct ps_step step = expression->steps[i];

		if (is_operator(step.kind))
			ps_text_format(text, "%c|", step.kind);
		else
			ps_text_format(text, "%s%d|", step.kind == PS_STEP_OPERAND ? "N" : "", step.value);
	}
}

/* The first step of the value that ends at this one. */
static const struct ps_step *start_of(const struct ps_step *step)
{
	for (int missing = 1; (missing += is_operator(step->kind) ? 1 : -1);)
		step--;
	return step;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are steps */
static void write_value(const struct ps_expression *expression, const struct ps_step *step, int binding,
                        struct ps_text *text)
{
	int own = step->kind == '*' || step->kind == '/' ? 2 : 1;

	if (step->kind == PS_STEP_OPERAND) {
		ps_text_add(text, expression->operands[step->value]);
	} else if (step->kind == PS_STEP_NUMBER) {
		ps_text_format(text, "%d", step->value);
	} else {
		ps_text_add(text, own < binding ? "(" : "");
		write_value(expression, start_of(step - 1) - 1, own, text);
		ps_text_format(text, " %c ", step->kind);
		write_value(expression, step - 1, own + 1, text);
		ps_text_add(text, own < binding ? ")" : "");
	}
}

void ps_expression_write_infix(const struct ps_expression *expression, struct ps_text *text)
{
	ps_text_clear(text);
	write_value(expression, &expression->steps[expression->step_count - 1], 0, text);
}
