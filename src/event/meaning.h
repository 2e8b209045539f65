/* SPDX-License-Identifier: BSD-3-Clause */
/* What a name means: one plan, or an expression over several. */
#ifndef PS_EVENT_MEANING_H
#define PS_EVENT_MEANING_H

#include "base/expression.h"
#include "event/plan.h"
#include "table/csv.h"

/* PAPI's two components. Every concept:: name is on the core side, the uncore's too. */
enum ps_side {
	PS_SIDE_CORE,
	PS_SIDE_UNCORE,
	PS_SIDES,
	PS_ANY_SIDE = PS_SIDES
};

/* PAPI's limits. */
enum {
	PS_MAX_NAME = 1023,
	PS_MAX_USER_EVENTS = 50,
};

struct ps_meaning {
	enum ps_side side;
	const struct ps_definition *definition; /* the line of a CSV file that it comes from, or NULL */

	/* Over natives and presets, for a user's event or a preset that is no weighted sum. Else NULL. */
	struct ps_expression *expression;
	struct ps_plan *plans[PS_CSV_MAX_OPERANDS]; /* of the name, or of each operand */
	size_t count;
};

/* To keep a plan, set its pointer to NULL first. */
void ps_meaning_free(struct ps_meaning *meaning);

/* Whether a native name has cpu=, package= or another domain. */
bool ps_has_domain(const char *name);

#endif
