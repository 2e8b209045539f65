/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/expansion.h"

#include <errno.h>
#include <string.h>

#include "kernel/file.h"

enum {
	MAX_CHAIN = 32, /* of lines that build on each other */
	MAX_NESTING = 32,
	MAX_DECIMALS = 9,
	MILLION = 1000000,
};

/* One line while it is written out. */
struct frame {
	const struct ps_expansion *expansion;
	const struct ps_definition *line;
	int depth;
	unsigned used; /* a bit for each operand */
};

/* NOLINTBEGIN(misc-no-recursion): MAX_CHAIN bounds it */
static int push_line(const struct ps_expansion *expansion, const struct ps_definition *line, int depth);

/* Gives the line to write out, or else the name to push. */
static int look_up(const struct frame *frame, size_t index, const char **name,
                   const struct ps_definition **line)
{
	const struct ps_expansion *expansion = frame->expansion;

	*name = frame->line->operands[index];
	*line = frame->line->operand_lines[index];
	if (*line)
		return PS_OK;

	const char *preset = ps_preset_named(*name), *own = ps_text_after(*name, "perf_event:::");
	if (preset && expansion->find_preset) {
		*name = preset;
		return expansion->find_preset(expansion->context, preset, line, expansion->error);
	}
	if (preset)
		return ps_fail(expansion->error, PS_NO_EVENT, "no earlier line defines %s", preset);
	if (own)
		*name = own;
	if (strstr(*name, ":::"))
		return ps_fail(expansion->error, PS_UNSUPPORTED,
		               "%.128s belongs to another component, and a line can use only perf_event's",
		               *name);
	return PS_OK;
}

static int push_operand(struct frame *frame, size_t index)
{
	const struct ps_expansion *expansion = frame->expansion;
	const struct ps_definition *line;
	const char *name;

	if (index >= frame->line->count)
		return ps_fail_plainly(expansion->error, PS_INVALID,
		                       "the formula needs more events than the line names");
	frame->used |= 1U << index;
	if (look_up(frame, index, &name, &line))
		return (int)expansion->error->cause;
	if (!line)
		return ps_push_operand(expansion->expression, name, expansion->error);
	if (frame->depth == MAX_CHAIN)
		return ps_fail(expansion->error, PS_INVALID, "at most %d lines build on each other",
		               MAX_CHAIN);

	int cause = push_line(expansion, line, frame->depth + 1);
	if (cause && !frame->depth)
		ps_fail(expansion->error, expansion->error->cause, "in %s: %s", name, expansion->error->text);
	return cause;
}

static int push_operator(const struct frame *frame, char kind)
{
	return ps_push_operator(frame->expansion->expression, kind, frame->expansion->error);
}

/* Pushes a times b, or a over b. */
static int push_pair(const struct frame *frame, uint64_t a, char kind, uint64_t b)
{
	const struct ps_expansion *expansion = frame->expansion;

	if (ps_push_number(expansion->expression, a, expansion->error) ||
	    (b > 1 &&
	     (ps_push_number(expansion->expression, b, expansion->error) || push_operator(frame, kind))))
		return (int)expansion->error->cause;
	return PS_OK;
}

static int push_hertz(const struct frame *frame)
{
	unsigned megahertz = ps_machine_megahertz(frame->expansion->context->machine);

	if (!megahertz && ps_file_exhausted(-errno))
		return ps_fail_errno(frame->expansion->error, errno, "read", "the clock rate");
	if (!megahertz)
		return ps_fail_plainly(frame->expansion->error, PS_UNSUPPORTED,
		                       "it needs the clock rate, which this kernel does not tell");
	return push_pair(frame, megahertz, '*', MILLION);
}

/* 2.5 becomes 25 / 10. */
static bool take_fraction(const char **at, uint64_t *numerator, uint64_t *denominator)
{
	*numerator = 0;
	*denominator = 1;
	if (**at != '.' && (!ps_take_number(at, numerator) || *numerator > PS_MAX_NUMBER))
		return false;
	if (**at != '.')
		return true;
	for (int digits = 0; ps_is_digit(*++*at); digits++) {
		if (digits == MAX_DECIMALS)
			return false;
		*numerator = *numerator * 10 + (uint64_t)(**at - '0');
		*denominator *= 10;
	}
	return *denominator > 1 || *numerator;
}

static int read_value(struct ps_parser *parser)
{
	const char *start = parser->at, *index = ps_text_after(start, "N");
	uint64_t number, denominator;

	if (*start == '#') {
		parser->at++;
		return push_hertz(parser->context);
	}
	if (index && ps_take_digits(&index, 10, &number)) {
		parser->at = index;
		return push_operand(parser->context, number);
	}
	if (!take_fraction(&parser->at, &number, &denominator))
		return ps_fail_expected(parser->error, "N0 to N7, # or a number up to 2147483647", start);

	uint64_t common = (uint64_t)ps_gcd((int64_t)number, (int64_t)denominator);
	return push_pair(parser->context, number / common, '/', denominator / common);
}

static int push_formula(struct frame *frame)
{
	const struct ps_expansion *expansion = frame->expansion;
	struct ps_parser parser = {expansion->expression, frame->line->formula, read_value, frame,
	                           MAX_NESTING,           expansion->error};

	if (frame->line->derivation == PS_DERIVED_POSTFIX)
		return ps_parse_postfix(&parser);

	int cause = ps_parse_infix(&parser);
	return cause || !*parser.at ? cause : ps_fail_expected(parser.error, "an operator", parser.at);
}

static int push_chain(struct frame *frame, size_t first, char kind)
{
	int cause = push_operand(frame, first);

	for (size_t i = first + 1; !cause && i < frame->line->count; i++)
		if (!(cause = push_operand(frame, i)))
			cause = push_operator(frame, kind);
	return cause;
}

static int push_value(struct frame *frame)
{
	switch (frame->line->derivation) {
	case PS_DERIVED_FIRST:
		return push_operand(frame, 0);
	case PS_DERIVED_ADD:
		return push_chain(frame, 0, '+');
	case PS_DERIVED_SUB:
		return push_chain(frame, 0, '-');
	case PS_DERIVED_RATE:
		if (push_chain(frame, 1, '+') || push_hertz(frame) || push_operator(frame, '*') ||
		    push_operand(frame, 0))
			return (int)frame->expansion->error->cause;
		return push_operator(frame, '/');
	default:
		return push_formula(frame);
	}
}

static int add_unused(const struct frame *frame, size_t index)
{
	const struct ps_definition *line;
	const char *name;
	int cause = look_up(frame, index, &name, &line);

	return cause || line
	               ? cause
	               : ps_add_operand(frame->expansion->expression, name, &index, frame->expansion->error);
}

static int push_line(const struct ps_expansion *expansion, const struct ps_definition *line, int depth)
{
	struct frame frame = {expansion, line, depth, 0};
	int cause = line->mistake ? ps_fail_plainly(expansion->error, PS_INVALID, line->mistake)
	                          : push_value(&frame);

	if (!cause && !frame.used)
		return ps_fail_plainly(expansion->error, PS_INVALID,
		                       "the formula uses none of the line's events");
	for (size_t i = 0; !cause && i < line->count; i++)
		if (!(frame.used & 1U << i))
			cause = add_unused(&frame, i);
	return cause;
}
/* NOLINTEND(misc-no-recursion) */

int ps_expand(const struct ps_expansion *expansion, const struct ps_definition *line)
{
	ps_expression_clear(expansion->expression);
	return push_line(expansion, line, 0);
}
