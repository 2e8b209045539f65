/* SPDX-License-Identifier: BSD-3-Clause */
/* What the groups' times in one slot say of the region: since the start or the last reset. */
#ifndef PS_COUNTER_TIMES_H
#define PS_COUNTER_TIMES_H

#include "counter/layout.h"

/* A count times a weight or a time passes 64 bits within seconds. */
__extension__ typedef __int128 ps_wide;

static inline uint64_t ps_time_running(const struct ps_group *group, unsigned slot)
{
	return group->readings[slot]->times.running - group->readings[slot]->origin.running;
}

/* Whether a group counts for the target on only some of the CPUs that it may run on. */
bool ps_layout_is_confined(const struct ps_layout *layout, const struct ps_group *group);

/* Whether a group could count the target while it is on that CPU. */
bool ps_group_serves(const struct ps_group *group, int cpu);

/* The time that the target spent where a group of a multiplexed layout counts. */
uint64_t ps_time_wanted(const struct ps_layout *layout, const struct ps_group *group, unsigned slot);

/* Whether a line of a multiplexed layout may have lacked a counter for some of the time. */
bool ps_line_needs_scaling(const struct ps_layout *layout, const struct ps_line *line, unsigned slot);

/* PS_LOST if the target has run where the line is not counted. */
int ps_line_check_coverage(const struct ps_layout *layout, const struct ps_line *line, unsigned slot,
                           struct ps_error *error);

/* PS_LOST if an inherited layout that is not multiplexed has lacked a counter. */
int ps_layout_check_inherited(const struct ps_layout *layout, unsigned slot, struct ps_error *error);

#endif
