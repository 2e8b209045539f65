/* SPDX-License-Identifier: BSD-3-Clause */
/* An event's .scale and .unit, turned into an exact fraction of a unit that is small enough for integers. */
#ifndef PS_MACHINE_SCALE_H
#define PS_MACHINE_SCALE_H

#include <stdbool.h>
#include <stdint.h>

struct ps_scale {
	int64_t numerator, denominator; /* in lowest terms */
	const char *units;              /* a constant, or the given unit if we know none smaller */
};

/* False unless the factor is a positive decimal number whose fraction fits. */
bool ps_scale_parse(struct ps_scale *scale, const char *factor, const char *unit);

#endif
