/* SPDX-License-Identifier: BSD-3-Clause */
/* From the groups' readings to the plans' values. */
#ifndef PS_COUNTER_FOLD_H
#define PS_COUNTER_FOLD_H

#include "counter/layout.h"

/* Follows new baselines in the slot `to`. */
void ps_fold_begin(const struct ps_layout *layout, struct ps_stretch stretch, unsigned region);

/*
 * Fills values[position] for each line, or says why the readings do not give a right value. Either way the
 * slot `to` is then whole.
 */
int ps_fold(const struct ps_layout *layout, struct ps_stretch stretch, long long *values,
            struct ps_error *error);

/* For values that stand: raises each estimate to the most that any read has given in the region. */
void ps_fold_keep_up(const struct ps_layout *layout, unsigned region, long long *values);

struct ps_part ps_fold_part(const struct ps_layout *layout, const struct ps_line *line, size_t counter,
                            struct ps_stretch stretch);

#endif
