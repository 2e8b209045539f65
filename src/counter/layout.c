/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/layout.h"

#include <stdlib.h>

#include "counter/estimate.h"
#include "counter/keep.h"
#include "counter/place.h"
#include "counter/shared.h"
#include "counter/times.h"
#include "machine/latecomer.h"

struct ps_group *ps_layout_next(const struct ps_layout *layout, const struct ps_group *group)
{
	if (!group)
		return layout->groups.first;
	if (group->next || group == layout->samplers.last)
		return group->next;
	return group == layout->groups.last && layout->clocks.first ? layout->clocks.first
	                                                            : layout->samplers.first;
}

/* A CPU that comes online may be of a new core type, and in any case has no clock. */
static bool may_run_unseen(const struct ps_layout *layout)
{
	return layout->options.multiplexed ? ps_machine_has_core_types(layout->machine)
	                                   : ps_machine_may_gain_core_type(layout->machine);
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
	bool wants_whole = plan->counters->pmu->kind == PS_PMU_CORE && plan->coverage != PS_COVERS_SHARE &&
	                   !layout->options.partial && ps_place_cpu(layout, plan->counters) < 0;

	*line = (struct ps_line){.position = item->sampling.position,
	                         .plan = plan,
	                         .taps = calloc(plan->count, sizeof *line->taps),
	                         .guarded = wants_whole && plan->coverage == PS_COVERS_SOME,
	                         .watched = wants_whole && may_run_unseen(layout)};
	if (!line->taps || (ps_layout_estimates(layout) && !(line->account = ps_account_new(plan->count))))
		return ps_fail_memory(error);

	return ps_place_line(layout, line, &item->sampling, error);
}

static void free_line(struct ps_line *line)
{
	free(line->taps);
	free(line->account);
}

static void truncate_lines(struct ps_layout *layout, size_t count)
{
	while (layout->line_count > count)
		free_line(&layout->lines[--layout->line_count]);
}

static bool has_guard(const struct ps_layout *layout)
{
	for (size_t i = 0; i < layout->line_count; i++)
		if (layout->lines[i].guarded || layout->lines[i].watched)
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
	struct ps_counter clock = {.pmu = ps_machine_software(layout->machine), .encoding = ps_dummy};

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
 * with just cycles in it if need be. CPUs that have no PMU get clocks, and so does the CPU of an inherited
 * set. doc/architecture.md has the whole account.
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
		else if (layout->options.inherit && !roaming)
			cause = add_clocks(layout, &core->cpus, false, error);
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
	       !line->guarded && !line->watched;
}

static struct ps_group *find_sole(const struct ps_layout *layout)
{
	struct ps_group *group = layout->groups.first;

	if (!group || group->next || !group->request.untimed || group->value_count != layout->line_count ||
	    group->size > PS_MOST_SOLE || layout->sampled)
		return NULL;
	for (size_t i = 0; i < layout->line_count; i++) {
		if (!is_plain(&layout->lines[i]) || layout->lines[i].taps->member != i)
			return NULL;
		group->members[i].position = layout->lines[i].position;
	}
	return group;
}

static void summarise(struct ps_layout *layout)
{
	const struct ps_set_options *options = &layout->options;
	bool has_units = false, has_calls = false;

	layout->has_cpu_wide = layout->has_target = false;
	for (const struct ps_group *group = layout->groups.first; group; group = group->next) {
		layout->has_cpu_wide |= ps_group_is_cpu_wide(group) && !group->unit;
		layout->has_target |= !group->unit;
		has_units |= group->unit != NULL;
		has_calls |= !group->rdpmc;
	}
	layout->may_gain_units = has_units && ps_machine_may_gain_domains(layout->machine);

	bool is_own =
	        !options->pid && !options->multiplexed && !options->inherit && !layout->sampled && !has_units;
	layout->may_keep = is_own && options->keep && options->cpu < 0 && !layout->clocks.count &&
	                   layout->groups.count && layout->groups.count <= PS_MOST_KEPT;
	layout->may_rest = is_own && !options->keep && has_calls;
	layout->sole = find_sole(layout);
}

/* Plans that need counters of their own are opened first, so that the others can reuse those. */
enum rank {
	LEADING,
	SAMPLED,
	DERIVED,
	SINGLE,
	CLOCK,
	CLOSING, /* another software event, which spares the clocks' group its closer */
	RANKS
};

static bool is_software(const struct ps_plan *plan)
{
	return plan->counters->encoding.type == PERF_TYPE_SOFTWARE;
}

static bool is_clock(const struct ps_plan *plan)
{
	return ps_encoding_is_clock(&plan->counters->encoding);
}

static enum rank rank_of(const struct ps_item *item)
{
	if (ps_place_needs_leader(item->plan))
		return LEADING;
	if (item->sampling.period)
		return SAMPLED;
	if (ps_plan_is_derived(item->plan))
		return DERIVED;
	return is_clock(item->plan) ? CLOCK : SINGLE;
}

static int add_closers(struct ps_layout *layout, struct ps_error *error)
{
	for (struct ps_group *group = layout->groups.first; group; group = group->next)
		if (ps_group_add_closer(group, error))
			return (int)error->cause;
	return PS_OK;
}

static int add_lines(struct ps_layout *layout, const struct ps_item *items, size_t count,
                     struct ps_error *error)
{
	size_t closing = count, others = 0;

	for (size_t i = 0; i < count; i++) {
		layout->sampled |= items[i].plan && items[i].sampling.period;
		if (items[i].plan && is_software(items[i].plan) && rank_of(&items[i]) == SINGLE && others++)
			closing = i;
	}
	for (enum rank rank = 0; rank < RANKS; rank++)
		for (size_t i = 0; i < count; i++)
			if (items[i].plan && (i == closing ? CLOSING : rank_of(&items[i])) == rank &&
			    add_line(layout, &items[i], error))
				return (int)error->cause;
	if (ps_place_check_samplers(layout, error) || add_closers(layout, error) ||
	    add_timekeepers(layout, error))
		return (int)error->cause;
	return ps_shared_prepare(layout, error);
}

static void list_elders(struct ps_layout *layout)
{
	pid_t target = layout->options.pid ? layout->options.pid : layout->opener.tid;

	if (layout->options.inherit && target > 0 && !layout->options.by_parts)
		ps_tasks_list(&layout->elders, target); /* set.c makes do without */
}

static void drop_all(struct ps_layout *layout)
{
	ps_shared_end(layout);
	ps_groups_truncate(&layout->samplers, 0);
	ps_groups_truncate(&layout->clocks, 0);
	ps_groups_truncate(&layout->groups, 0);
	truncate_lines(layout, 0);
}

int ps_layout_open(struct ps_layout **out, const struct ps_machine *machine,
                   const struct ps_set_options *options, const struct ps_item *items, size_t count,
                   struct ps_error *error)
{
	struct ps_layout *layout = malloc(sizeof *layout);

	if (!layout)
		return ps_fail_memory(error);
	*layout = (struct ps_layout){.machine = machine, .options = *options, .opener = *ps_self()};
	list_elders(layout);

	int cause = add_lines(layout, items, count, error);
	if (cause == PS_NO_COUNTER && layout->sampled && options->pid < 0) {
		drop_all(layout);
		layout->is_tight = true;
		cause = add_lines(layout, items, count, error);
	}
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
	drop_all(layout);
	free(layout->shared.claims.claims);
	ps_sentinel_end(&layout->sentinel, &layout->opener);
	ps_tasks_free(&layout->elders);
	free(layout->lines);
	free(layout);
}

int ps_layout_reopen(struct ps_layout *layout, struct ps_error *error)
{
	layout->is_broken = true;
	ps_each_group (group, layout)
		ps_group_close(group);
	ps_sentinel_end(&layout->sentinel, &layout->opener);
	layout->opener = *ps_self();
	layout->elders.count = layout->elders.threads = 0;
	ps_each_group (group, layout)
		if (!group->unit && ps_group_reopen(group, error))
			return (int)error->cause;
	layout->is_broken = false;
	return PS_OK;
}

void ps_layout_drop_samplers(struct ps_layout *layout, size_t position)
{
	for (struct ps_group *group = layout->samplers.first, *next; group; group = next) {
		next = group->next;
		if (group->members[group->size - 1].sampling.position == position)
			ps_groups_remove(&layout->samplers, group);
	}
}

void ps_layout_drop_line(struct ps_layout *layout, size_t position)
{
	ps_layout_drop_samplers(layout, position);
	for (size_t i = 0; i < layout->line_count; i++)
		if (layout->lines[i].position == position) {
			free_line(&layout->lines[i]);
			layout->lines[i] = layout->lines[--layout->line_count];
			break;
		}
	summarise(layout);
}

bool ps_layout_can_extend(const struct ps_layout *layout, const struct ps_plan *plan)
{
	/* All the members of an inherited group must have the same heirs. */
	if (layout->options.inherit || layout->has_witnesses || layout->samplers.count || layout->is_broken ||
	    ps_place_needs_leader(plan))
		return false;

	for (size_t i = 0; i < layout->line_count; i++)
		if (is_software(layout->lines[i].plan) && is_software(plan) &&
		    (is_clock(layout->lines[i].plan) || is_clock(plan)))
			return false; /* their order matters; see ps_group_add_closer() */

	const struct ps_group *first = layout->groups.first;
	while (first && first->unit)
		first = first->next;
	if (first && !ps_is_counter(first->members->fd, first->members->id))
		return false; /* the program has closed its descriptors */
	return !layout->options.multiplexed || !ps_plan_is_derived(plan) ||
	       !ps_place_shares_a_counter(layout, plan);
}

/* The members that a group's remaining lines use come before those of the line that was undone. */
static void drop_unused_members(const struct ps_layout *layout, struct ps_group *group)
{
	size_t size = 1;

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
	if (!cause)
		cause = ps_shared_prepare(layout, error);
	if (cause) {
		struct ps_error ignored; /* the start borrows again, and reports it */

		ps_shared_end(layout);
		truncate_lines(layout, before.line_count);
		ps_groups_truncate(&layout->clocks, before.clocks.count);
		ps_groups_truncate(&layout->groups, before.groups.count);
		for (struct ps_group *group = layout->groups.first; group; group = group->next)
			drop_unused_members(layout, group);
		layout->has_witnesses = false;
		ps_shared_prepare(layout, &ignored);
	}
	summarise(layout);
	return cause;
}
