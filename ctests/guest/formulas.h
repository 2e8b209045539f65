/* SPDX-License-Identifier: BSD-3-Clause */
/* The built-in tables' formulas for the x86 guest's processors, as "write-formulas" reads them. */
#ifndef PS_CTESTS_FORMULAS_H
#define PS_CTESTS_FORMULAS_H

#include <stdbool.h>

enum {
	MOST_TERMS = 8
};

struct formula {
	const char *concept;
	bool top_down;   /* it needs Intel's counter of slots */
	bool restricted; /* it has an event that only some of the general counters can count */
	long long divisor;
	struct term {
		long long weight; /* 0 after the last */
		unsigned long long encoding;
	} terms[MOST_TERMS + 1];
};

/* Both lists end with a null name. A concept's alternatives are in order. */
extern const struct core_formulas {
	int family, model, stepping;
	const char *pmu;
	const struct formula *formulas;
} core_formulas[];

#endif
