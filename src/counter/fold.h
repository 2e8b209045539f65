/* SPDX-License-Identifier: BSD-3-Clause */
/* From the groups' readings to the plans' values. */
#ifndef PS_COUNTER_FOLD_H
#define PS_COUNTER_FOLD_H

#include "counter/layout.h"

/* Fills values[position] for each line, or says why the readings do not give a right value. */
int ps_fold(const struct ps_layout *layout, long long *values, struct ps_error *error);

struct ps_part ps_fold_part(const struct ps_layout *layout, const struct ps_line *line, size_t counter);

#endif
