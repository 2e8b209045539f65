/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding or opening a group and a counter for each counter. */
#ifndef PS_COUNTER_PLACE_H
#define PS_COUNTER_PLACE_H

#include "counter/layout.h"

/* Fills the line's taps. If it fails, the counters that it had placed stay open. */
int ps_place_line(struct ps_layout *layout, struct ps_line *line, const struct ps_sampling *sampling,
                  struct ps_error *error);

/* Opens a counter that is there for its group's running time alone, unless that place has a group. */
int ps_place_timekeeper(struct ps_layout *layout, struct ps_groups *groups, const struct ps_counter *counter,
                        struct ps_error *error);

/* Refuses samplers that do not fit beside the groups. */
int ps_place_check_samplers(const struct ps_layout *layout, struct ps_error *error);

/* The CPU that a counter of the target is bound to, or -1. */
int ps_place_cpu(const struct ps_layout *layout, const struct ps_counter *counter);

bool ps_place_needs_leader(const struct ps_plan *plan);
bool ps_place_shares_a_counter(const struct ps_layout *layout, const struct ps_plan *plan);

/* These close one group, and those after the first `count`. */
void ps_groups_remove(struct ps_groups *groups, struct ps_group *group);
void ps_groups_truncate(struct ps_groups *groups, size_t count);

#endif
