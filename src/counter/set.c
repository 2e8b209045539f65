/* SPDX-License-Identifier: BSD-3-Clause */
/* What a set holds, and keeping its layout in step with that. */
#include <stdlib.h>
#include <string.h>

#include "counter/run.h"
#include "counter/state.h"
#include "kernel/self.h"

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

int ps_set_halt(struct ps_set *set, struct ps_error *error)
{
	enum ps_activity activity = set->activity;

	set->activity = PS_IDLE;
	if (activity == PS_IDLE || ps_layout_is_parents(set->layout))
		return PS_OK;
	if (activity == PS_KEPT && !ps_tenancy_reclaim(set->tenancy, set->layout))
		return PS_OK;
	if (set->manner == PS_VISITS)
		ps_tenancy_end_visit();

	int cause = ps_run_disable(set->layout, PS_ALL_GROUPS, error);
	set->spoiled |= cause != PS_OK;
	return cause;
}

static void close_layout(struct ps_set *set)
{
	struct ps_error ignored; /* closing frees the counters as well */

	ps_set_halt(set, &ignored);
	ps_layout_close(set->layout);
	ps_tenancy_drop(set->tenancy);
	set->layout = NULL;
	set->tenancy = NULL;
	set->spoiled = false;
}

static void free_item(struct ps_item *item)
{
	ps_plan_free((struct ps_plan *)item->plan);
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

static enum ps_manner manner_of(const struct ps_layout *layout)
{
	const struct ps_set_options *options = &layout->options;
	size_t shared = 0;

	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		shared += group->unit != NULL;
	if (shared == layout->groups.count)
		return PS_APART;
	if (options->pid || options->inherit)
		return PS_VISITS;
	if (shared || options->cpu >= 0 || options->multiplexed || options->release || layout->sampled)
		return PS_RETURNS;
	return PS_KEEPS;
}

/* For the kernel, to which 0 is the caller. In a forked child the caller takes the builder's place. */
static pid_t target_of(const struct ps_set *set)
{
	if (set->options.pid)
		return set->options.pid;
	return set->builder != ps_self() && set->generation == ps_generation() ? set->builder : 0;
}

bool ps_set_is_current(const struct ps_set *set)
{
	const struct ps_layout *layout = set->layout;

	if (!layout || set->spoiled || layout->generation != ps_generation())
		return false;
	if (set->manner == PS_APART && layout->line_count)
		return true;
	if (layout->options.inherit && !layout->options.pid && layout->opener == set->builder)
		return true; /* for any caller: new counters would miss the children that there are */
	return layout->options.pid == target_of(set) && (layout->options.pid || layout->opener == ps_self());
}

int ps_set_reopen(struct ps_set *set, struct ps_error *error)
{
	struct ps_tenancy *tenancy = ps_tenancy_hold();
	struct ps_set_options options = set->options;
	struct ps_layout *layout;

	if (!tenancy)
		return ps_fail_memory(error);
	options.pid = target_of(set);
	if (set->layout && set->layout->generation != ps_generation())
		close_layout(set); /* first, as the new descriptors may get the parent's numbers */

	int cause = ps_layout_open(&layout, set->machine, &options, set->items, set->item_count, error);
	if (cause) {
		ps_tenancy_drop(tenancy);
		return cause;
	}
	close_layout(set);
	set->layout = layout;
	set->tenancy = tenancy;
	set->manner = manner_of(layout);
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
	       a->partial == b->partial && a->release == b->release && a->by_parts == b->by_parts;
}

int ps_set_configure(struct ps_set *set, const struct ps_set_options *options, struct ps_error *error)
{
	struct ps_set_options before = set->options;

	if (same_options(&before, options))
		return PS_OK;
	set->options = *options;

	int cause = ps_set_reopen(set, error);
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

static int lay_out(struct ps_set *set, const struct ps_item *item, struct ps_error *error)
{
	int cause = ps_set_halt(set, error);

	if (cause)
		return cause;
	if (!ps_set_is_current(set) || set->layout->opener != ps_self() ||
	    set->layout->options.pid != set->options.pid || !ps_layout_can_extend(set->layout, item->plan))
		cause = ps_set_reopen(set, error);
	else if (!(cause = ps_layout_extend(set->layout, item, error)))
		set->manner = manner_of(set->layout);
	if (set->tenancy && ps_set_is_current(set) && set->manner != PS_APART)
		ps_tenancy_evict(set->tenancy);
	return cause;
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

	struct ps_set before = *set;
	set->builder = ps_self();
	set->generation = ps_generation();
	cause = lay_out(set, &set->items[position], error);
	if (cause) {
		free_item(&set->items[position]);
		set->builder = before.builder;
		set->generation = before.generation;
	}
	return cause;
}

/* Only an inherited set cannot wait for its start: it would miss the children that are created until then. */
static void reopen_if_inherited(struct ps_set *set)
{
	struct ps_error ignored; /* the start tries again, and reports it */

	if (set->options.inherit)
		ps_set_reopen(set, &ignored);
}

void ps_set_remove(struct ps_set *set, size_t position)
{
	close_layout(set);
	free_item(&set->items[position]);
	reopen_if_inherited(set);
}

static int check_sampling(const struct ps_plan *plan, struct ps_error *error)
{
	if (plan->counters->unit)
		return ps_fail(error, PS_UNSUPPORTED, "cannot sample %s: it counts a whole domain",
		               plan->name);
	if (ps_plan_is_derived(plan) || plan->is_level)
		return ps_fail(error, PS_INVALID,
		               "cannot sample %s: it is not one counter; use PAPI_OVERFLOW_FORCE_SW",
		               plan->name);
	return PS_OK;
}

int ps_set_sample(struct ps_set *set, size_t position, uint64_t period, int signal, struct ps_error *error)
{
	struct ps_item *item = &set->items[position];
	struct ps_sampling before = item->sampling;

	if (period == before.period)
		return PS_OK;
	if (period && check_sampling(item->plan, error))
		return (int)error->cause;
	item->sampling = (struct ps_sampling){period, position, signal};
	if (!period) {
		close_layout(set); /* part of every clean-up, so it must not fail */
		reopen_if_inherited(set);
		return PS_OK;
	}

	int cause = ps_set_reopen(set, error);
	if (cause)
		item->sampling = before;
	return cause;
}
