/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/times.h"

bool ps_layout_is_confined(const struct ps_layout *layout, const struct ps_group *group)
{
	return group->pmu->kind == PS_PMU_CORE && !ps_group_is_cpu_wide(group) &&
	       (ps_machine_has_core_types(layout->machine) || group->request.cpu >= 0);
}

bool ps_group_serves(const struct ps_group *group, int cpu)
{
	return group->request.cpu >= 0 ? group->request.cpu == cpu : ps_cpuset_has(&group->pmu->cpus, cpu);
}

static uint64_t time_enabled(const struct ps_group *group, unsigned slot)
{
	return group->readings[slot]->times.enabled - group->readings[slot]->origin.enabled;
}

static uint64_t time_on_its_cpus(const struct ps_layout *layout, const struct ps_group *group, unsigned slot)
{
	uint64_t time = 0;

	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		if (ps_group_serves(group, clock->request.cpu))
			time += ps_time_running(clock, slot);
	return time;
}

uint64_t ps_time_wanted(const struct ps_layout *layout, const struct ps_group *group, unsigned slot)
{
	uint64_t running = ps_time_running(group, slot);

	if (group->pmu->kind == PS_PMU_TASK)
		return running;
	if (!ps_layout_is_confined(layout, group))
		return time_enabled(group, slot);

	uint64_t wanted = 0;

	/* Each is read over a slightly different time, which in a short region is most of it. So go by
	 * shares. */
	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		if (ps_time_running(clock, slot) && ps_group_serves(group, clock->request.cpu))
			wanted += (uint64_t)((ps_wide)time_enabled(group, slot) *
			                     ps_time_running(clock, slot) / time_enabled(clock, slot));
	return wanted > running ? wanted : running;
}

/* Groups in different places, which between them never lacked a counter if their times add up. */
struct relay {
	uint64_t running, shortest_enabled;
};

static const struct relay empty_relay = {0, UINT64_MAX};

static void add_leg(struct relay *relay, const struct ps_group *group, unsigned slot)
{
	relay->running += ps_time_running(group, slot);
	if (time_enabled(group, slot) < relay->shortest_enabled)
		relay->shortest_enabled = time_enabled(group, slot);
}

static bool has_gap(const struct relay *relay)
{
	return relay->shortest_enabled != UINT64_MAX && relay->running < relay->shortest_enabled;
}

static bool line_has_gap(const struct ps_line *line, unsigned slot)
{
	struct relay relay = empty_relay;
	const struct ps_group *previous = NULL;

	for (size_t i = 0; i < line->plan->count; i++)
		if (line->taps[i].group && line->taps[i].group != previous)
			add_leg(&relay, previous = line->taps[i].group, slot);
	return has_gap(&relay);
}

static bool clocks_have_gap(const struct ps_layout *layout, unsigned slot)
{
	struct relay relay = empty_relay;

	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		add_leg(&relay, clock, slot);
	return has_gap(&relay);
}

/* Only a thread is in one place at a time, so the groups of whole CPUs make no relay. */
bool ps_line_needs_scaling(const struct ps_layout *layout, const struct ps_line *line, unsigned slot)
{
	return layout->options.multiplexed && (line->split || line->plan->counters->unit ||
	                                       layout->options.pid < 0 || line_has_gap(line, slot));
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

static bool has_strayed(const struct ps_layout *layout, const struct ps_plan *plan, unsigned slot)
{
	for (const struct ps_group *clock = layout->clocks.first; clock; clock = clock->next)
		if (ps_time_running(clock, slot) && !counts_on(plan, clock->request.cpu))
			return true;
	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (group->pmu->kind == PS_PMU_CORE && !ps_group_is_cpu_wide(group) &&
		    ps_time_running(group, slot) && !counts_with(plan, group->pmu))
			return true;
	return false;
}

int ps_line_check_coverage(const struct ps_layout *layout, const struct ps_line *line, unsigned slot,
                           struct ps_error *error)
{
	if (line->guarded && has_strayed(layout, line->plan, slot))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "the count is partial: the thread ran on a core type that lacks one of the "
		        "set's events; bind it, ask for one share with :pmu=, or set PMUSCOPE_PARTIAL=1");
	if (line->watched &&
	    (layout->options.multiplexed ? clocks_have_gap(layout, slot) : line_has_gap(line, slot)))
		return ps_fail_plainly(error, PS_LOST,
		                       "the count is partial: the thread ran on CPUs that have come online; "
		                       "shut PAPI down and initialise it again");
	return PS_OK;
}

int ps_layout_check_inherited(const struct ps_layout *layout, unsigned slot, struct ps_error *error)
{
	struct relay relay = empty_relay;
	bool has_lacked = false;

	for (const struct ps_group *group = layout->groups.first; group; group = group->next) {
		if (group->pmu->kind != PS_PMU_CORE || group->request.pinned)
			continue;
		if (group->request.cpu < 0)
			add_leg(&relay, group, slot);
		else
			has_lacked |= ps_time_running(group, slot) < time_on_its_cpus(layout, group, slot);
	}
	if (has_lacked || has_gap(&relay))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "no free counter: another user of the PMU took the set's counters for part of "
		        "the time; count fewer events at once, or multiplex the set");
	return PS_OK;
}
