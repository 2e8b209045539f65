/* SPDX-License-Identifier: BSD-3-Clause */
/* A line of a CSV file as an expression, with the lines that it builds on written out. */
#ifndef PS_EVENT_EXPANSION_H
#define PS_EVENT_EXPANSION_H

#include "event/source.h"

struct ps_expansion {
	struct ps_context *context;
	struct ps_expression *expression;

	/*
	 * Where presets may be operands: fails if that one is unavailable, and gives its line if that is to
	 * be written out too. Else NULL.
	 */
	int (*find_preset)(struct ps_context *context, const char *preset, const struct ps_definition **line,
	                   struct ps_error *error);
	struct ps_error *error;
};

/* Every event that the line names is an operand, even one that its formula leaves out: PAPI counts it. */
int ps_expand(const struct ps_expansion *expansion, const struct ps_definition *line);

#endif
