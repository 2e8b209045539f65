/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/fold.h"

#include <limits.h>

/* A count times a time passes 64 bits within seconds. */
__extension__ typedef __int128 wide;

/* The kernel gives each group its turn within a tick or so. One that waited far longer will never run. */
enum {
	PATIENCE_NS = 250000000,
	PATIENCE_PER_GROUP_NS = 20000000
};

/* The time that the target spent where the group counts. */
static uint64_t time_wanted(const struct ps_layout *layout, const struct ps_group *group)
{
	uint64_t running = ps_group_time_running(group), wanted = 0;

	if (!layout->options.multiplexed || group->pmu->kind == PS_PMU_TASK)
		return running;
	if (!ps_layout_is_confined(layout, group))
		return ps_group_time_enabled(group);
	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		if (ps_group_serves(group, clock->request.cpu))
			wanted += ps_group_time_running(clock);
	return wanted > running ? wanted : running;
}

/* Groups on different core types, which between them never lacked a counter if their times add up. */
struct relay {
	uint64_t running, shortest_enabled;
};

static const struct relay empty_relay = {0, UINT64_MAX};

static void add_leg(struct relay *relay, const struct ps_group *group)
{
	relay->running += ps_group_time_running(group);
	if (ps_group_time_enabled(group) < relay->shortest_enabled)
		relay->shortest_enabled = ps_group_time_enabled(group);
}

static bool has_gap(const struct relay *relay)
{
	return relay->shortest_enabled != UINT64_MAX && relay->running < relay->shortest_enabled;
}

static bool needs_scaling(const struct ps_layout *layout, const struct ps_line *line)
{
	struct relay relay = empty_relay;
	const struct ps_group *previous = NULL;

	if (!layout->options.multiplexed)
		return false;
	if (line->split || line->plan->counters->unit)
		return true;
	for (size_t i = 0; i < line->plan->count; i++)
		if (line->taps[i].group && line->taps[i].group != previous)
			add_leg(&relay, previous = line->taps[i].group);
	return has_gap(&relay);
}

static wide counter_value(const struct ps_layout *layout, const struct ps_line *line, size_t counter,
                          bool scaled)
{
	const struct ps_group *group = line->taps[counter].group;
	size_t member = line->taps[counter].member;

	if (!group)
		return 0;
	if (line->plan->is_level)
		return (int64_t)group->now->counts[member];

	wide count = group->now->counts[member] - group->base->counts[member];
	uint64_t running = ps_group_time_running(group);

	if (!scaled)
		return count;
	if (!running) { /* a region too short for its turn: go by the rate in its earlier turns */
		count = group->now->counts[member];
		running = group->now->time_running;
	}
	return running ? count * time_wanted(layout, group) / running : 0;
}

static bool counts_on(const struct ps_plan *plan, int cpu)
{
	for (size_t i = 0; i < plan->count; i++)
		if (ps_cpuset_has(&plan->counters[i].pmu->cpus, cpu))
			return true;
	return false;
}

static bool counts_with(const struct ps_plan *plan, const struct ps_pmu *pmu)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->counters[i].pmu == pmu)
			return true;
	return false;
}

static bool has_strayed(const struct ps_layout *layout, const struct ps_plan *plan)
{
	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		if (ps_group_time_running(clock) && !counts_on(plan, clock->request.cpu))
			return true;
	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (group->pmu->kind == PS_PMU_CORE && !ps_group_is_cpu_wide(group) &&
		    ps_group_time_running(group) && !counts_with(plan, group->pmu))
			return true;
	return false;
}

static int check_turns(const struct ps_layout *layout, struct ps_error *error)
{
	uint64_t patience = PATIENCE_NS + PATIENCE_PER_GROUP_NS * layout->groups.count;

	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (!ps_group_time_running(group) && time_wanted(layout, group) > patience)
			return ps_fail_plainly(
			        error, PS_LOST,
			        "no free counter: a multiplexed event never got its turn, because "
			        "another user of the PMU holds the counters that it needs");
	return PS_OK;
}

static int check_inherited(const struct ps_layout *layout, struct ps_error *error)
{
	struct relay relay = empty_relay;

	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (group->pmu->kind == PS_PMU_CORE && !group->request.pinned)
			add_leg(&relay, group);
	if (has_gap(&relay))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "no free counter: another user of the PMU took the set's counters for part of "
		        "the time; count fewer events at once, or multiplex the set");
	return PS_OK;
}

static int fold_line(const struct ps_layout *layout, const struct ps_line *line, long long *value,
                     struct ps_error *error)
{
	const struct ps_plan *plan = line->plan;
	bool scaled = needs_scaling(layout, line);
	wide sum = 0;

	if (line->guarded && has_strayed(layout, plan))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "the count is partial: the thread ran on a core type that lacks one of the "
		        "set's events; bind it, ask for one share with :pmu=, or set PMUSCOPE_PARTIAL=1");
	for (size_t i = 0; i < plan->count; i++)
		sum += plan->counters[i].weight * counter_value(layout, line, i, scaled);
	if (plan->divisor != 1)
		sum /= plan->divisor;
	if (sum > LLONG_MAX)
		return ps_fail_plainly(error, PS_LOST,
		                       "the count has outgrown 63 bits; reset the set more often");
	/* Counters see an instruction at different stages, so a difference near zero can dip below it. */
	*value = sum < 0 && !plan->is_level ? 0 : (long long)sum;
	return PS_OK;
}

int ps_fold(const struct ps_layout *layout, long long *values, struct ps_error *error)
{
	int cause = PS_OK;

	if (layout->options.multiplexed)
		cause = layout->options.by_parts ? PS_OK : check_turns(layout, error);
	else if (layout->options.inherit)
		cause = check_inherited(layout, error);
	for (size_t i = 0; !cause && i < layout->line_count; i++)
		cause = fold_line(layout, &layout->lines[i], &values[layout->lines[i].position], error);
	return cause;
}

struct ps_part ps_fold_part(const struct ps_layout *layout, const struct ps_line *line, size_t counter)
{
	const struct ps_group *group = line->taps[counter].group;
	bool scaled = needs_scaling(layout, line);
	wide weighted = line->plan->counters[counter].weight * counter_value(layout, line, counter, scaled);

	if (!group)
		return (struct ps_part){0};
	return (struct ps_part){.value = (double)weighted / (double)line->plan->divisor,
	                        .wanted = scaled ? time_wanted(layout, group) : ps_group_time_running(group),
	                        .counted = ps_group_time_running(group)};
}
