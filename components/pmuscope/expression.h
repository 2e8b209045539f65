/* SPDX-License-Identifier: BSD-3-Clause */
/* The arithmetic of a derived event in one of PAPI's CSV tables, over the native events that it names. */
#ifndef PMUSCOPE_EXPRESSION_H
#define PMUSCOPE_EXPRESSION_H

#include "natives.h"

enum {
	PMUSCOPE_MAX_TERMS = PAPI_EVENTS_IN_DERIVED_EVENT,
	PMUSCOPE_MAX_STEPS = 96
};

/* In postfix order. A step is an operator, '#' for the clock rate, '0' for a number or 'N' for a term. */
struct pmuscope_expression {
	struct pmuscope_step {
		char kind;
		int value;
	} steps[PMUSCOPE_MAX_STEPS];
	size_t step_count;
	const struct pmuscope_native *terms[PMUSCOPE_MAX_TERMS]; /* each once */
	size_t term_count;
};

void pmuscope_expression_of(struct pmuscope_expression *expression, const struct pmuscope_native *native);

/*
 * Combines operands by one of PAPI's derivations. The text is the formula of DERIVED_POSTFIX or
 * DERIVED_INFIX, in which N0 is the first operand.
 */
int pmuscope_expression_derive(struct pmuscope_expression *expression, int derivation, const char *text,
                               const struct pmuscope_expression *operands, size_t count,
                               struct ps_error *error);

/* Its postfix formula as the core evaluates it, for the caller to end with papi_free(). NULL without memory.
 */
char *pmuscope_expression_text(const struct pmuscope_expression *expression);

/* If it is a weighted sum of its terms over a divisor, gives those. */
bool pmuscope_expression_weights(const struct pmuscope_expression *expression, int64_t *weights,
                                 int64_t *divisor);

#endif
