/* SPDX-License-Identifier: BSD-3-Clause */
#include "expression.h"

#include <ctype.h>
#include <limits.h>

/* The core evaluates on a stack of this size, and asserts that it suffices. */
enum {
	STACK_SIZE = PAPI_EVENTS_IN_DERIVED_EVENT,
	MAX_NESTING = 32
};

struct builder {
	struct pmuscope_expression *out;
	const struct pmuscope_expression *operands;
	size_t operand_count;
	const char *text;
	int depth;
	const char *mistake; /* the first */
};

static void complain(struct builder *builder, const char *mistake)
{
	if (!builder->mistake)
		builder->mistake = mistake;
}

static bool is_operator(char kind)
{
	return kind && strchr("+-*/", kind);
}

static void emit(struct builder *builder, char kind, int value)
{
	struct pmuscope_expression *out = builder->out;

	builder->depth += is_operator(kind) ? -1 : 1;
	if (builder->depth < 1)
		complain(builder, "an operator lacks an operand");
	else if (builder->depth > STACK_SIZE || out->step_count == PMUSCOPE_MAX_STEPS)
		complain(builder, "the formula is too long or too deeply nested");
	else
		out->steps[out->step_count++] = (struct pmuscope_step){kind, value};
}

static void emit_native(struct builder *builder, const struct pmuscope_native *native)
{
	struct pmuscope_expression *out = builder->out;
	size_t term = 0;

	while (term < out->term_count && out->terms[term] != native)
		term++;
	if (term == PMUSCOPE_MAX_TERMS) {
		complain(builder, "it needs more than 8 native events");
		return;
	}
	if (term == out->term_count)
		out->terms[out->term_count++] = native;
	emit(builder, 'N', (int)term);
}

static void emit_operand(struct builder *builder, size_t index)
{
	if (index >= builder->operand_count) {
		complain(builder, "the formula needs more events than the line names");
		return;
	}

	const struct pmuscope_expression *operand = &builder->operands[index];
	for (const struct pmuscope_step *step = operand->steps; step < operand->steps + operand->step_count;
	     step++)
		if (step->kind == 'N')
			emit_native(builder, operand->terms[step->value]);
		else
			emit(builder, step->kind, step->value);
}

static void emit_chain(struct builder *builder, size_t first, char joint)
{
	emit_operand(builder, first);
	for (size_t i = first + 1; i < builder->operand_count; i++) {
		emit_operand(builder, i);
		emit(builder, joint, 0);
	}
}

/* The first operand is cycles, and the rest are added up. */
static void emit_rate(struct builder *builder)
{
	emit_chain(builder, 1, '+');
	emit(builder, '#', 0);
	emit(builder, '*', 0);
	emit_operand(builder, 0);
	emit(builder, '/', 0);
}

static char peek(struct builder *builder)
{
	builder->text += strspn(builder->text, " \t|");
	return *builder->text;
}

static void parse_value(struct builder *builder)
{
	char kind = (char)toupper((unsigned char)peek(builder));
	const char *digits = builder->text + (kind == 'N');
	char *end;

	if (kind == '#') {
		builder->text++;
		emit(builder, '#', 0);
		return;
	}

	unsigned long number = strtoul(digits, &end, 10);
	if (!isdigit((unsigned char)*digits) || number > INT_MAX)
		complain(builder,
		         "the formula may hold only N0 to N7, whole numbers, #, + - * / and parentheses");
	else if (kind == 'N')
		emit_operand(builder, number);
	else
		emit(builder, '0', (int)number);
	builder->text = end;
}

static void parse_postfix(struct builder *builder)
{
	while (!builder->mistake && peek(builder))
		if (is_operator(peek(builder)))
			emit(builder, *builder->text++, 0);
		else
			parse_value(builder);
}

static int precedence(char kind)
{
	return kind == '*' || kind == '/' ? 2 : is_operator(kind);
}

static void parse_infix(struct builder *builder)
{
	char waiting[MAX_NESTING];
	size_t count = 0;
	bool wants_value = true;

	while (!builder->mistake) {
		char next = peek(builder);

		if (wants_value && next != '(') {
			parse_value(builder);
			wants_value = false;
			continue;
		}
		while (!wants_value && count && waiting[count - 1] != '(' &&
		       precedence(waiting[count - 1]) >= precedence(next))
			emit(builder, waiting[--count], 0);
		if (!next && !count)
			return;
		if (next == ')' && count) {
			count--;
		} else if (wants_value != is_operator(next) && count < MAX_NESTING) {
			waiting[count++] = next;
			wants_value = true;
		} else {
			complain(builder,
			         "the formula lacks an operator or a parenthesis, or is too deeply nested");
			return;
		}
		builder->text++;
	}
}

void pmuscope_expression_of(struct pmuscope_expression *expression, const struct pmuscope_native *native)
{
	expression->steps[0] = (struct pmuscope_step){'N', 0};
	expression->terms[0] = native;
	expression->step_count = expression->term_count = 1;
}

int pmuscope_expression_derive(struct pmuscope_expression *expression, int derivation, const char *text,
                               const struct pmuscope_expression *operands, size_t count,
                               struct ps_error *error)
{
	struct builder builder = {
	        .out = expression, .operands = operands, .operand_count = count, .text = text};

	expression->step_count = expression->term_count = 0;
	if (derivation == DERIVED_POSTFIX)
		parse_postfix(&builder);
	else if (derivation == DERIVED_INFIX)
		parse_infix(&builder);
	else if (derivation == DERIVED_ADD || derivation == DERIVED_SUB)
		emit_chain(&builder, 0, derivation == DERIVED_ADD ? '+' : '-');
	else if (derivation == DERIVED_PS || derivation == DERIVED_ADD_PS)
		emit_rate(&builder);
	else
		emit_operand(&builder, 0);
	if (builder.depth != 1 || !expression->term_count)
		complain(&builder, "the formula does not give one value from its events");
	return builder.mistake ? ps_fail_plainly(error, PS_INVALID, builder.mistake) : PS_OK;
}

char *pmuscope_expression_text(const struct pmuscope_expression *expression)
{
	char text[PMUSCOPE_MAX_STEPS * sizeof "2147483647|"] = "", *end = text;

	for (size_t i = 0; i < expression->step_count; i++) {
		const struct pmuscope_step *step = &expression->steps[i];
		size_t room = sizeof text - (size_t)(end - text);

		if (step->kind == 'N' || step->kind == '0')
			end += snprintf(end, room, "%s%d|", step->kind == 'N' ? "N" : "", step->value);
		else
			end += snprintf(end, room, "%c|", step->kind);
	}
	return papi_strdup(text);
}

/* A weighted sum of the terms and of 1, over a divisor. Within 31 bits, the next step cannot overflow. */
enum {
	CONSTANT = PMUSCOPE_MAX_TERMS,
	DIVISOR,
	COEFFICIENTS
};

struct linear {
	int64_t of[COEFFICIENTS];
};

static bool is_constant(const struct linear *form)
{
	for (size_t i = 0; i < CONSTANT; i++)
		if (form->of[i])
			return false;
	return true;
}

static bool is_small(const struct linear *form)
{
	for (size_t i = 0; i < COEFFICIENTS; i++)
		if (llabs(form->of[i]) > INT32_MAX)
			return false;
	return form->of[DIVISOR] > 0;
}

static bool apply(char kind, struct linear *left, struct linear right)
{
	if (kind == '*' && is_constant(left)) {
		struct linear factor = *left;

		*left = right;
		right = factor;
	}
	if (precedence(kind) == 2 && !is_constant(&right))
		return false;

	int64_t times = right.of[kind == '*' ? CONSTANT : DIVISOR],
	        over = right.of[kind == '/' ? CONSTANT : DIVISOR];
	int64_t plus = precedence(kind) == 2 ? 0 : kind == '+' ? left->of[DIVISOR] : -left->of[DIVISOR];

	for (size_t i = 0; i < DIVISOR; i++)
		left->of[i] = left->of[i] * times + right.of[i] * plus;
	left->of[DIVISOR] *= over;
	return is_small(left);
}

bool pmuscope_expression_weights(const struct pmuscope_expression *expression, int64_t *weights,
                                 int64_t *divisor)
{
	struct linear stack[STACK_SIZE] = {0}, *top = stack;

	for (size_t i = 0; i < expression->step_count; i++) {
		const struct pmuscope_step *step = &expression->steps[i];

		if (step->kind == '#')
			return false;
		if (is_operator(step->kind)) {
			top--;
			if (!apply(step->kind, top - 1, *top))
				return false;
			continue;
		}
		*top = (struct linear){.of[DIVISOR] = 1};
		top->of[step->kind == 'N' ? step->value : CONSTANT] = step->kind == 'N' ? 1 : step->value;
		top++;
	}
	memcpy(weights, stack->of, expression->term_count * sizeof *weights);
	*divisor = stack->of[DIVISOR];
	return !stack->of[CONSTANT] && !is_constant(stack);
}
