/* SPDX-License-Identifier: BSD-3-Clause */
/* What a set holds, and keeping its layout in step with that. */
#include <stdlib.h>
#include <string.h>

#include "counter/state.h"

int ps_set_new(struct ps_set **out, const struct ps_machine *machine, const struct ps_set_options *options,
               struct ps_error *error)
{
	struct ps_set *set = malloc(sizeof *set);

	if (!set)
		return ps_fail_memory(error);
	*set = (struct ps_set){.machine = machine, .options = *options};
	*out = set;
	return PS_OK;
}

static void close_layout(struct ps_set *set)
{
	struct ps_layout *layout = set->layout;

	ps_set_halt(set);
	set->sole = set->lone = NULL;
	set->layout = NULL;
	set->has_started = false;
	ps_layout_close(layout);
}

static void free_item(struct ps_item *item)
{
	ps_plan_free((struct ps_plan *)item->plan);
	ps_plan_free(item->parts);
	*item = (struct ps_item){0};
}

void ps_set_free(struct ps_set *set)
{
	if (!set)
		return;
	close_layout(set);
	for (size_t i = 0; i < set->item_count; i++)
		free_item(&set->items[i]);
	free(set->items);
	free(set);
}

/*
 * Whether a living thread or child may have inherited the counters. Among several threads we cannot tell who
 * created a new one, so there we go by whether the set has been used yet.
 */
static bool has_heirs(const struct ps_set *set)
{
	const struct ps_layout *layout = set->layout;
	struct ps_tasks now;
	bool found = false;

	if (!layout || !layout->options.inherit || layout->options.pid < 0 || layout->options.by_parts ||
	    !layout->groups.count || layout->is_broken || !ps_is_own_process(&layout->opener) ||
	    (layout->elders.threads != 1 && !set->has_started))
		return false;

	pid_t target = layout->options.pid ? layout->options.pid : layout->opener.tid;
	if (ps_tasks_list(&now, target))
		return set->has_started && ps_task_lives(target);
	for (size_t i = 0; !found && i < now.count; i++)
		found = now.ids[i] != target && !ps_tasks_have(&layout->elders, now.ids[i]) &&
		        ps_task_lives(now.ids[i]);
	ps_tasks_free(&now);
	return found;
}

/* A caller that reads by parts knows the counters by their places in its own plan. */
static bool has_parts(const struct ps_set *set)
{
	for (size_t i = 0; !set->options.by_parts && i < set->item_count; i++)
		if (set->items[i].plan && ps_plan_has_parts(set->items[i].plan))
			return true;
	return false;
}

/* Takes the place of a layout that lacked counters. If this one does too, the first error stands. */
static int open_in_parts(struct ps_layout **out, struct ps_set *set, struct ps_error *error)
{
	struct ps_item *items = calloc(set->item_count, sizeof *items);
	struct ps_error again;
	int cause = PS_OK;

	if (!items)
		return ps_fail_memory(error);
	for (size_t i = 0; !cause && i < set->item_count; i++) {
		struct ps_item *item = &set->items[i];

		items[i] = *item;
		if (!item->plan || !ps_plan_has_parts(item->plan))
			continue;
		if (!item->parts && !(item->parts = ps_plan_in_parts(item->plan)))
			cause = ps_fail_memory(&again);
		items[i].plan = item->parts;
	}
	if (!cause)
		cause = ps_layout_open(out, set->machine, &set->options, items, set->item_count, &again);
	free(items);
	if (cause && cause != PS_NO_COUNTER)
		*error = again;
	return cause;
}

int ps_set_lay_out(struct ps_set *set, struct ps_error *error)
{
	struct ps_layout *layout;

	if (set->options.inherit && set->layout && set->layout->options.pid == set->options.pid &&
	    has_heirs(set))
		return ps_fail_plainly(error, PS_INVALID,
		                       "the set would lose the threads and children that have inherited it; "
		                       "make all changes before they are created");

	int cause = ps_layout_open(&layout, set->machine, &set->options, set->items, set->item_count, error);
	if (cause == PS_NO_COUNTER && has_parts(set))
		cause = open_in_parts(&layout, set, error);
	if (cause)
		return cause;
	close_layout(set);
	set->layout = layout;
	return PS_OK;
}

const struct ps_set_options *ps_set_options(const struct ps_set *set)
{
	return &set->options;
}

static bool same_options(const struct ps_set_options *a, const struct ps_set_options *b)
{
	return a->pid == b->pid && a->cpu == b->cpu && a->privilege == b->privilege &&
	       a->multiplexed == b->multiplexed && a->inherit == b->inherit && a->from_exec == b->from_exec &&
	       a->partial == b->partial && a->keep == b->keep && a->by_parts == b->by_parts &&
	       a->wraps == b->wraps && a->as_one == b->as_one;
}

int ps_set_configure(struct ps_set *set, const struct ps_set_options *options, struct ps_error *error)
{
	struct ps_set_options before = set->options;

	if (same_options(&before, options))
		return PS_OK;
	set->options = *options;

	int cause = ps_set_lay_out(set, error);
	if (cause)
		set->options = before;
	return cause;
}

static int check_affinity(const struct ps_set *set, const struct ps_plan *plan, struct ps_error *error)
{
	const struct ps_set_options *options = &set->options;
	struct ps_cpuset affinity;
	char list[128];

	if (plan->coverage != PS_COVERS_SOME || options->partial || options->cpu >= 0 ||
	    plan->counters->cpu >= 0)
		return PS_OK;

	int failure = ps_cpuset_affinity(&affinity, options->pid);
	if (failure)
		return ps_fail_errno(error, -failure, "get the affinity for", plan->name);
	if (ps_plan_covers(plan, &affinity))
		return PS_OK;
	ps_plan_cpus(plan, &affinity);
	ps_cpuset_format(&affinity, list, sizeof list);
	return ps_fail(
	        error, PS_NO_EVENT,
	        "cannot count %s on every core type that the thread may run on; bind it to CPUs %s, ask for "
	        "one share with :pmu=%s, or set PMUSCOPE_PARTIAL=1",
	        plan->name, list, plan->counters->pmu->name);
}

static int make_room(struct ps_set *set, size_t position, struct ps_error *error)
{
	if (position < set->item_count)
		return PS_OK;

	struct ps_item *items = reallocarray(set->items, position + 1, sizeof *items);
	if (!items)
		return ps_fail_memory(error);
	memset(&items[set->item_count], 0, (position + 1 - set->item_count) * sizeof *items);
	set->items = items;
	set->item_count = position + 1;
	return PS_OK;
}

static int take_in(struct ps_set *set, const struct ps_item *item, struct ps_error *error)
{
	struct ps_layout *layout = set->layout;

	ps_set_halt(set);
	if (!layout || !ps_is_self(&layout->opener) || !ps_layout_can_extend(layout, item->plan))
		return ps_set_lay_out(set, error);
	set->sole = set->lone = NULL;

	int cause = ps_layout_extend(layout, item, error);
	return cause == PS_NO_COUNTER && has_parts(set) ? ps_set_lay_out(set, error) : cause;
}

int ps_set_add(struct ps_set *set, size_t position, struct ps_plan *plan, bool affinity_checked,
               struct ps_error *error)
{
	int cause = affinity_checked ? PS_OK : check_affinity(set, plan, error);

	if (!cause)
		cause = make_room(set, position, error);
	if (cause) {
		ps_plan_free(plan);
		return cause;
	}
	set->items[position] = (struct ps_item){.plan = plan, .sampling.position = position};
	cause = take_in(set, &set->items[position], error);
	if (cause)
		free_item(&set->items[position]);
	return cause;
}

/* Part of every clean-up, so it must not fail. The old counters go first, in case descriptors are short. */
static void lay_out_less(struct ps_set *set)
{
	struct ps_error ignored; /* the start tries again, and reports it */

	close_layout(set);
	ps_set_lay_out(set, &ignored);
}

void ps_set_remove(struct ps_set *set, const bool *leaves, size_t count)
{
	bool is_inherited = has_heirs(set);

	ps_set_halt(set);
	if (!is_inherited)
		close_layout(set);
	for (size_t position = 0; position < count; position++) {
		if (leaves[position] && is_inherited)
			ps_layout_drop_line(set->layout, position);
		if (leaves[position])
			free_item(&set->items[position]);
	}
	if (!is_inherited)
		lay_out_less(set);
}

static bool is_multiple(const struct ps_plan *plan)
{
	return plan->count == 1 && plan->counters->weight > 0;
}

/* A multiple of one counter is sampled by that counter, at the nearest period. */
static uint64_t counter_period(const struct ps_plan *plan, uint64_t period)
{
	if (!period || !is_multiple(plan))
		return period;

	uint64_t weight = (uint64_t)plan->counters->weight;
	uint64_t nearest = (period * (uint64_t)plan->divisor + weight / 2) / weight;
	return nearest ? nearest : 1;
}

static int check_sampling(const struct ps_plan *plan, struct ps_error *error)
{
	if (plan->counters->unit)
		return ps_fail(error, PS_UNSUPPORTED, "cannot sample %s: it counts a whole domain",
		               plan->name);
	if ((ps_plan_is_derived(plan) && !is_multiple(plan)) || plan->is_level)
		return ps_fail(error, PS_INVALID,
		               "cannot sample %s: it is not one counter; use PAPI_OVERFLOW_FORCE_SW",
		               plan->name);
	return PS_OK;
}

int ps_set_sample(struct ps_set *set, size_t position, uint64_t period, int signal, struct ps_error *error)
{
	struct ps_item *item = &set->items[position];
	struct ps_sampling before = item->sampling;

	period = counter_period(item->plan, period);
	if (period == before.period)
		return PS_OK;
	if (period && check_sampling(item->plan, error))
		return (int)error->cause;
	item->sampling = (struct ps_sampling){period, position, signal};
	if (!period) {
		if (has_heirs(set))
			ps_layout_drop_samplers(set->layout, position);
		else
			lay_out_less(set);
		return PS_OK;
	}

	int cause = ps_set_lay_out(set, error);
	if (cause)
		item->sampling = before;
	return cause;
}
