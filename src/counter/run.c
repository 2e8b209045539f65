/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/run.h"

#include <time.h>

#include "kernel/self.h"

static bool is_switched(const struct ps_group *group, enum ps_switched which)
{
	return which == PS_ALL_GROUPS || !group->unit;
}

static int enable_groups(const struct ps_groups *groups, enum ps_switched which, struct ps_error *error)
{
	for (const struct ps_group *group = groups->first; group; group = group->next)
		if (is_switched(group, which) && !group->request.enable_on_exec &&
		    ps_group_enable(group, error))
			return (int)error->cause;
	return PS_OK;
}

int ps_run_enable(const struct ps_layout *layout, enum ps_switched which, struct ps_error *error)
{
	int cause = enable_groups(&layout->groups, which, error);

	if (!cause)
		cause = enable_groups(&layout->samplers, which, error);
	return cause ? cause : enable_groups(&layout->clocks, which, error);
}

static bool disable_groups(const struct ps_groups *groups, enum ps_switched which, struct ps_error *error)
{
	bool failed = false;

	for (const struct ps_group *group = groups->last; group; group = group->previous)
		failed |= is_switched(group, which) && ps_group_disable(group, error);
	return failed;
}

int ps_run_disable(const struct ps_layout *layout, enum ps_switched which, struct ps_error *error)
{
	bool failed = disable_groups(&layout->clocks, which, error);

	failed |= disable_groups(&layout->samplers, which, error);
	failed |= disable_groups(&layout->groups, which, error);
	return failed ? (int)error->cause : PS_OK;
}

static uint64_t wall_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/*
 * The kernel silently freezes a CPU-wide group whose CPUs go offline. One whose clock has kept up with the
 * wall's, by a margin for drift, is alive; any other is read again to see.
 */
static int read_cpu_wide(struct ps_group *group, struct ps_reading *reading, uint64_t elapsed,
                         struct ps_error *error)
{
	int cause = ps_group_read(group, reading, error);

	if (!cause && reading->time_enabled - group->last_enabled <= elapsed + elapsed / 1000)
		cause = ps_group_check_alive(group, reading, error);
	group->last_enabled = reading->time_enabled;
	return cause;
}

static int read_group(const struct ps_layout *layout, struct ps_group *group, struct ps_reading *reading,
                      uint64_t elapsed, struct ps_error *error)
{
	if (group->rdpmc && layout->opener == ps_known_self && ps_group_peek(group, reading))
		return PS_OK;
	if (ps_group_is_cpu_wide(group))
		return read_cpu_wide(group, reading, elapsed, error);
	return ps_group_read(group, reading, error);
}

static uint64_t begin_reading(const struct ps_layout *layout)
{
	return layout->has_cpu_wide ? wall_time() - layout->read_at : 0;
}

static int end_reading(struct ps_layout *layout, int cause)
{
	if (layout->has_cpu_wide)
		layout->read_at = wall_time();
	return cause;
}

int ps_run_read_baselines(struct ps_layout *layout, struct ps_error *error)
{
	uint64_t elapsed = begin_reading(layout);
	int cause = PS_OK;

	for (struct ps_group *group = layout->groups.first; group && !cause; group = group->next)
		cause = read_group(layout, group, group->base, elapsed, error);
	for (struct ps_group *clock = layout->clocks.first; clock && !cause; clock = clock->next)
		cause = ps_group_read(clock, clock->base, error);
	return end_reading(layout, cause);
}

int ps_run_read_counts(struct ps_layout *layout, struct ps_error *error)
{
	uint64_t elapsed = begin_reading(layout);
	int cause = PS_OK;

	for (struct ps_group *clock = layout->clocks.last; clock && !cause; clock = clock->previous)
		cause = ps_group_read(clock, clock->now, error);
	for (struct ps_group *group = layout->groups.last; group && !cause; group = group->previous)
		cause = read_group(layout, group, group->now, elapsed, error);
	return end_reading(layout, cause);
}
