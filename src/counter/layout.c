/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/layout.h"

#include <stdlib.h>

#include "counter/place.h"
#include "kernel/self.h"

bool ps_layout_is_parents(const struct ps_layout *layout)
{
	return layout->opener != ps_known_self && layout->generation != ps_generation();
}

bool ps_layout_is_confined(const struct ps_layout *layout, const struct ps_group *group)
{
	return group->pmu->kind == PS_PMU_CORE && !ps_group_is_cpu_wide(group) &&
	       (ps_machine_is_hybrid(layout->machine) || group->request.cpu >= 0);
}

bool ps_group_serves(const struct ps_group *group, int cpu)
{
	return group->request.cpu >= 0 ? group->request.cpu == cpu : ps_cpuset_has(&group->pmu->cpus, cpu);
}

/* Takes the line in even if it fails, for the caller to undo. */
static int add_line(struct ps_layout *layout, const struct ps_item *item, struct ps_error *error)
{
	const struct ps_plan *plan = item->plan;
	struct ps_line *lines = reallocarray(layout->lines, layout->line_count + 1, sizeof *lines);

	if (!lines)
		return ps_fail_memory(error);
	layout->lines = lines;

	struct ps_line *line = &lines[layout->line_count++];
	*line = (struct ps_line){.position = item->sampling.position,
	                         .plan = plan,
	                         .taps = calloc(plan->count, sizeof *line->taps),
	                         .guarded = plan->coverage == PS_COVERS_SOME && !layout->options.partial &&
	                                    ps_place_cpu(layout, plan->counters) < 0};
	if (!line->taps)
		return ps_fail_memory(error);

	return ps_place_line(layout, line, &item->sampling, error);
}

static void truncate_lines(struct ps_layout *layout, size_t count)
{
	while (layout->line_count > count)
		free(layout->lines[--layout->line_count].taps);
}

static bool has_guard(const struct ps_layout *layout)
{
	for (size_t i = 0; i < layout->line_count; i++)
		if (layout->lines[i].guarded)
			return true;
	return false;
}

static bool is_timed(const struct ps_layout *layout, int cpu)
{
	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (ps_layout_is_confined(layout, group) && ps_group_serves(group, cpu))
			return true;
	return false;
}

/* A software event that is bound to a CPU runs exactly while the target is there, and takes no counter. */
static int add_clocks(struct ps_layout *layout, const struct ps_cpuset *cpus, bool guarded,
                      struct ps_error *error)
{
	struct ps_counter clock = {.pmu = ps_machine_software(layout->machine),
	                           .encoding = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}}};

	ps_cpuset_each (cpu, cpus) {
		clock.cpu = cpu;
		if ((guarded || is_timed(layout, cpu)) &&
		    ps_place_timekeeper(layout, &layout->clocks, &clock, error))
			return (int)error->cause;
	}
	return PS_OK;
}

static int add_witness(struct ps_layout *layout, const struct ps_pmu *core, struct ps_error *error)
{
	size_t count = layout->groups.count;
	int cause = ps_place_timekeeper(
	        layout, &layout->groups,
	        &(struct ps_counter){.pmu = core, .cpu = -1, .encoding = core->cycles}, error);

	layout->has_witnesses |= layout->groups.count > count;
	return cause;
}

/*
 * In time_enabled and time_running, time on another core type looks like multiplexing. A multiplexed set
 * tells the two apart by a clock on each CPU. A guarded or inherited set gets a group on every core type,
 * with just cycles in it if need be. CPUs that have no PMU get clocks. doc/architecture.md has the whole
 * account.
 */
static int add_timekeepers(struct ps_layout *layout, struct ps_error *error)
{
	bool guarded = has_guard(layout), confined = false, roaming = false;
	int cause = PS_OK;

	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (ps_layout_is_confined(layout, group)) {
			confined = true;
			roaming |= group->request.cpu < 0;
		}
	for (size_t i = 0; confined && !cause && i < ps_machine_core_count(layout->machine); i++) {
		const struct ps_pmu *core = ps_machine_core(layout->machine, i);

		if (layout->options.multiplexed)
			cause = add_clocks(layout, &core->cpus, guarded, error);
		else if (roaming && (guarded || layout->options.inherit))
			cause = add_witness(layout, core, error);
	}

	const struct ps_cpuset *uncounted = ps_machine_uncounted(layout->machine);
	return !cause && guarded && uncounted ? add_clocks(layout, uncounted, true, error) : cause;
}

static bool is_plain(const struct ps_line *line)
{
	const struct ps_plan *plan = line->plan;

	return plan->count == 1 && plan->counters->weight == 1 && plan->divisor == 1 && !plan->is_level &&
	       !line->guarded;
}

static void summarise(struct ps_layout *layout)
{
	layout->plain = true;
	layout->has_cpu_wide = false;
	for (size_t i = 0; i < layout->line_count; i++)
		layout->plain &= is_plain(&layout->lines[i]);
	for (const struct ps_group *group = layout->groups.first; group; group = group->next) {
		layout->plain &= group->request.pinned || group->pmu->kind == PS_PMU_TASK;
		layout->has_cpu_wide |= ps_group_is_cpu_wide(group);
	}
	for (size_t i = 0; layout->plain && i < layout->line_count; i++) {
		struct ps_line *line = &layout->lines[i];

		line->now = &line->taps->group->now->counts[line->taps->member];
		line->base = &line->taps->group->base->counts[line->taps->member];
	}

	bool needs_checks = layout->has_cpu_wide || layout->sampled || layout->options.inherit;
	layout->sole =
	        layout->plain && layout->groups.count == 1 && !needs_checks ? layout->groups.first : NULL;
}

/* Plans that need counters of their own are opened first, so that the others can reuse those. */
enum rank {
	LEADING,
	SAMPLED,
	DERIVED,
	SINGLE,
	RANKS
};

static enum rank rank_of(const struct ps_item *item)
{
	if (ps_place_needs_leader(item->plan))
		return LEADING;
	if (item->sampling.period)
		return SAMPLED;
	return ps_plan_is_derived(item->plan) ? DERIVED : SINGLE;
}

static int add_lines(struct ps_layout *layout, const struct ps_item *items, size_t count,
                     struct ps_error *error)
{
	for (size_t i = 0; i < count; i++)
		layout->sampled |= items[i].plan && items[i].sampling.period;
	for (enum rank rank = 0; rank < RANKS; rank++)
		for (size_t i = 0; i < count; i++)
			if (items[i].plan && rank_of(&items[i]) == rank && add_line(layout, &items[i], error))
				return (int)error->cause;
	if (ps_place_check_samplers(layout, error))
		return (int)error->cause;
	return add_timekeepers(layout, error);
}

int ps_layout_open(struct ps_layout **out, const struct ps_machine *machine,
                   const struct ps_set_options *options, const struct ps_item *items, size_t count,
                   struct ps_error *error)
{
	struct ps_layout *layout = malloc(sizeof *layout);

	if (!layout)
		return ps_fail_memory(error);
	*layout = (struct ps_layout){
	        .machine = machine, .options = *options, .opener = ps_self(), .generation = ps_generation()};

	int cause = add_lines(layout, items, count, error);
	if (cause) {
		ps_layout_close(layout);
		return cause;
	}
	summarise(layout);
	*out = layout;
	return PS_OK;
}

void ps_layout_close(struct ps_layout *layout)
{
	if (!layout)
		return;
	ps_groups_truncate(&layout->samplers, 0);
	ps_groups_truncate(&layout->clocks, 0);
	ps_groups_truncate(&layout->groups, 0);
	truncate_lines(layout, 0);
	free(layout->lines);
	free(layout);
}

bool ps_layout_can_extend(const struct ps_layout *layout, const struct ps_plan *plan)
{
	/* An inherited group that gains a member cannot be read while an older child lives. */
	if (layout->options.inherit || layout->has_witnesses || layout->samplers.count ||
	    ps_place_needs_leader(plan))
		return false;
	return !layout->options.multiplexed || !ps_plan_is_derived(plan) ||
	       !ps_place_shares_a_counter(layout, plan);
}

/* The members that a group's remaining lines use come before those of the line that was undone. */
static void drop_unused_members(const struct ps_layout *layout, struct ps_group *group)
{
	size_t size = 1 + ps_group_needs_dummy(group);

	for (const struct ps_line *line = layout->lines; line < layout->lines + layout->line_count; line++)
		for (size_t i = 0; i < line->plan->count; i++)
			if (line->taps[i].group == group && line->taps[i].member >= size)
				size = line->taps[i].member + 1;
	ps_group_truncate(group, size);
}

int ps_layout_extend(struct ps_layout *layout, const struct ps_item *item, struct ps_error *error)
{
	struct ps_layout before = *layout;
	int cause = add_line(layout, item, error);

	if (!cause)
		cause = add_timekeepers(layout, error);
	if (cause) {
		truncate_lines(layout, before.line_count);
		ps_groups_truncate(&layout->clocks, before.clocks.count);
		ps_groups_truncate(&layout->groups, before.groups.count);
		for (struct ps_group *group = layout->groups.first; group; group = group->next)
			drop_unused_members(layout, group);
		layout->has_witnesses = false;
	}
	summarise(layout);
	return cause;
}
