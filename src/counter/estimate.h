/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Estimates for a multiplexed line. Each stretch between two reads is estimated once, by itself, and the
 * stretches are added up: scaling a whole region anew at each read would revise what earlier reads have said.
 */
#ifndef PS_COUNTER_ESTIMATE_H
#define PS_COUNTER_ESTIMATE_H

#include "counter/times.h"

/* For a plan of so many counters, to be freed with free(). NULL for want of memory. */
struct ps_account *ps_account_new(size_t counters);

/* Begins a region in the slot `to`. Regions are numbered, and only the number's parity matters. */
void ps_estimate_begin(const struct ps_line *line, struct ps_stretch stretch, unsigned region);

/* The estimate for the region up to `to`: never less than an earlier one. PS_LOST if the line is starved. */
int ps_estimate(const struct ps_layout *layout, const struct ps_line *line, struct ps_stretch stretch,
                ps_wide *value, struct ps_error *error);

/* The same across the reads that have not published their stretches. */
void ps_estimate_keep_up(const struct ps_line *line, unsigned region, long long *value);

#endif
