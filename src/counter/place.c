/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/place.h"

#include "base/memory.h"

static const struct ps_sampling counting_only;

/* The counters of a plan that share one PMU and place, and where they are counted. */
struct run {
	const struct ps_counter *counters;
	struct ps_tap *taps;
	size_t count;
	const struct ps_sampling *sampling;
	const char *name;
};

static void append(struct ps_groups *groups, struct ps_group *group)
{
	group->previous = groups->last;
	*(groups->last ? &groups->last->next : &groups->first) = group;
	groups->last = group;
	groups->count++;
}

void ps_groups_remove(struct ps_groups *groups, struct ps_group *group)
{
	*(group->previous ? &group->previous->next : &groups->first) = group->next;
	*(group->next ? &group->next->previous : &groups->last) = group->previous;
	groups->count--;
	ps_group_free(group);
}

void ps_groups_truncate(struct ps_groups *groups, size_t count)
{
	for (struct ps_group *group = groups->last, *previous; group && groups->count > count;
	     group = previous) {
		previous = group->previous;
		ps_groups_remove(groups, group);
	}
}

int ps_place_cpu(const struct ps_layout *layout, const struct ps_counter *counter)
{
	return counter->cpu >= 0 ? counter->cpu : layout->options.cpu;
}

/* Whether the layout's own groups on that PMU do. */
static bool takes_turns(const struct ps_layout *layout, const struct ps_pmu *pmu)
{
	return layout->options.multiplexed && !layout->options.as_one && pmu->kind != PS_PMU_TASK;
}

/* Whether the group counts all the time that its target runs, or fails, so that its times say nothing. */
static bool is_steady(const struct ps_layout *layout, const struct ps_groups *groups,
                      const struct ps_counter *counter)
{
	const struct ps_set_options *options = &layout->options;

	return !counter->unit && options->pid >= 0 && groups != &layout->clocks && !options->multiplexed &&
	       !options->inherit &&
	       (counter->pmu->kind != PS_PMU_CORE || !ps_machine_has_core_types(layout->machine));
}

static void choose_pages(const struct ps_layout *layout, struct ps_group *group,
                         const struct ps_counter *counter)
{
	/* Top-down metrics are fractions in the hardware, which only the kernel turns into counts. */
	bool is_own = counter->pmu->kind == PS_PMU_CORE && group->request.untimed && !group->request.pid &&
	              group->request.cpu < 0 && !layout->sampled && !counter->leads;

	group->wants_page = is_own && layout->options.keep;
	group->wants_rdpmc = PS_HAS_RDPMC && is_own && ps_machine_policy(layout->machine)->rdpmc &&
	                     !(counter->pmu->quirks & PS_QUIRK_HYBRID_USER_READ);
}

static int new_group(struct ps_layout *layout, struct ps_groups *groups, const struct ps_counter *counter,
                     struct ps_error *error)
{
	const struct ps_set_options *options = &layout->options;
	struct ps_request request = {.pid = -1, .privilege = options->privilege};

	if (counter->unit) {
		int cause = ps_unit_cpu(counter->unit, &request.cpu, error);
		if (cause)
			return cause;
	} else {
		request.pid = options->pid;
		request.cpu = ps_place_cpu(layout, counter);
		request.inherit = options->inherit && options->pid >= 0;
		request.enable_on_exec = options->from_exec;
	}
	/*
	 * A pinned group fails its reads once it has lost its counters. A child's copy would just stop its
	 * clock, so inherited groups stay flexible, and their times are checked instead.
	 */
	request.pinned = counter->pmu->kind != PS_PMU_TASK && !options->multiplexed && !request.inherit;
	request.untimed = is_steady(layout, groups, counter);

	struct ps_group *group = ps_group_new(counter, &request, layout->machine);
	if (!group)
		return ps_fail_memory(error);
	choose_pages(layout, group, counter);
	group->is_twin = groups == &layout->samplers;
	append(groups, group);
	return PS_OK;
}

static bool is_place_of(const struct ps_layout *layout, const struct ps_group *group,
                        const struct ps_counter *counter)
{
	return group->pmu == counter->pmu && group->unit == counter->unit &&
	       (counter->unit || group->request.cpu == ps_place_cpu(layout, counter));
}

static const struct ps_counter *leader_of(const struct run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->counters[i].leads)
			return &run->counters[i];
	return NULL;
}

static size_t counters_held(const struct ps_group *group, const struct run *run)
{
	size_t held = 0;

	for (size_t i = 0; i < run->count; i++)
		held += ps_group_find(group, &run->counters[i].encoding, run->sampling) < group->size;
	return held;
}

/* The only group of the run's place; or, where groups take turns, the one that has most of its counters. */
static struct ps_group *group_for(const struct ps_layout *layout, const struct run *run)
{
	const struct ps_counter *leader = leader_of(run);
	struct ps_group *best = NULL;
	size_t most = 0;

	for (struct ps_group *group = layout->groups.first; group; group = group->next) {
		if (!is_place_of(layout, group, run->counters) ||
		    (leader && !ps_encoding_equal(&group->members[0].encoding, &leader->encoding)))
			continue;
		if (!takes_turns(layout, group->pmu))
			return group;

		size_t held = counters_held(group, run);
		if (held > most) {
			most = held;
			best = group;
		}
	}
	return best;
}

static int tap_counter(struct ps_group *group, const struct run *run, size_t index, struct ps_error *error)
{
	const struct ps_counter *counter = &run->counters[index];
	const struct ps_sampling *sampling = counter->weight ? run->sampling : &counting_only;
	size_t member = ps_group_find(group, &counter->encoding, sampling);

	run->taps[index] = (struct ps_tap){.group = group, .member = member};
	return member < group->size ? PS_OK
	                            : ps_group_add(group, &counter->encoding, sampling, run->name, error);
}

static int join(struct ps_group *group, const struct run *run, struct ps_error *error)
{
	const struct ps_counter *leader = leader_of(run);
	size_t size = group->size;
	int cause = leader ? tap_counter(group, run, (size_t)(leader - run->counters), error) : PS_OK;

	for (size_t i = 0; !cause && i < run->count; i++)
		cause = tap_counter(group, run, i, error);
	if (!cause && group->size > size)
		cause = ps_group_check_fit(group, run->name, error);
	if (cause)
		ps_group_truncate(group, size);
	return cause;
}

static int join_new(struct ps_layout *layout, struct ps_groups *groups, const struct run *run,
                    struct ps_error *error)
{
	const struct ps_counter *leader = leader_of(run);
	size_t count = groups->count;
	int cause = new_group(layout, groups, leader ? leader : run->counters, error);

	if (!cause)
		cause = join(groups->last, run, error);
	if (cause)
		ps_groups_truncate(groups, count);
	return cause;
}

static int place_together(struct ps_layout *layout, const struct run *run, struct ps_error *error)
{
	struct ps_group *group = group_for(layout, run);

	if (group) {
		int cause = join(group, run, error);

		if (cause != PS_NO_COUNTER || !takes_turns(layout, group->pmu))
			return cause;
	}
	return join_new(layout, &layout->groups, run, error);
}

static bool is_pure_sum(const struct run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->counters[i].weight <= 0 || run->counters[i].leads)
			return false;
	return true;
}

/* The counters of a difference must be counted over the same time. Those of a sum may take turns. */
static int place_run(struct ps_layout *layout, struct ps_line *line, const struct run *run,
                     struct ps_error *error)
{
	int cause = place_together(layout, run, error);

	if (cause != PS_NO_COUNTER || !takes_turns(layout, run->counters->pmu) || run->count == 1 ||
	    !is_pure_sum(run))
		return cause;
	line->split = true;
	cause = PS_OK;
	for (size_t i = 0; !cause && i < run->count; i++)
		cause = place_together(
		        layout, &(struct run){&run->counters[i], &run->taps[i], 1, run->sampling, run->name},
		        error);
	return cause;
}

static bool can_count_target(const struct ps_layout *layout, const struct ps_counter *counter)
{
	int cpu = ps_place_cpu(layout, counter);

	return counter->pmu->kind != PS_PMU_CORE || cpu < 0 || ps_cpuset_has(&counter->pmu->cpus, cpu);
}

/*
 * The kernel stops a counter that overflows too often, and lately its whole group. So the value comes from a
 * twin that does not sample, except where that would cost a thread one of its own hardware counters: our
 * handler can restart those.
 */
static int place_sampled(struct ps_layout *layout, struct ps_line *line, const struct run *run,
                         struct ps_error *error)
{
	struct run counted = *run, sampler = *run;
	struct ps_tap taps[2]; /* a sampled plan has one counter in each place, and perhaps its leader */

	bool is_scarce = run->counters->pmu->kind == PS_PMU_CORE ||
	                 run->counters->encoding.type == PERF_TYPE_BREAKPOINT;

	if (!run->sampling->period ||
	    (is_scarce && (layout->is_tight || (!layout->options.pid && !layout->options.inherit))))
		return place_run(layout, line, run, error);
	counted.sampling = &counting_only;
	sampler.taps = taps;
	if (run->count > PS_COUNT(taps))
		return ps_fail(error, PS_INVALID, "cannot sample %s: it is not one counter", run->name);
	return place_run(layout, line, &counted, error)
	               ? (int)error->cause
	               : join_new(layout, &layout->samplers, &sampler, error);
}

int ps_place_check_samplers(const struct ps_layout *layout, struct ps_error *error)
{
	int cause = PS_OK;

	for (struct ps_group *group = layout->groups.first; !cause && layout->samplers.count && group;
	     group = group->next) {
		const struct ps_counter place = {
		        .pmu = group->pmu, .unit = group->unit, .cpu = group->request.cpu};
		const char *name = "the second counter that a sampled event takes in other threads";
		size_t size = group->size;

		for (const struct ps_group *sampler = layout->samplers.first; !cause && sampler;
		     sampler = sampler->next)
			if (group->pmu->kind == PS_PMU_CORE && is_place_of(layout, sampler, &place) &&
			    !takes_turns(layout, group->pmu))
				cause = ps_group_add(group, &sampler->members[sampler->size - 1].encoding,
				                     &counting_only, name, error);
		if (!cause && group->size > size)
			cause = ps_group_check_fit(group, name, error);
		ps_group_truncate(group, size);
	}
	return cause;
}

int ps_place_line(struct ps_layout *layout, struct ps_line *line, const struct ps_sampling *sampling,
                  struct ps_error *error)
{
	const struct ps_plan *plan = line->plan;
	struct run run = {.sampling = sampling, .name = plan->name};
	bool placed = false;

	for (size_t i = 0; i < plan->count; i += run.count) {
		run.counters = &plan->counters[i];
		run.taps = &line->taps[i];
		run.count = ps_counters_together(run.counters, plan->count - i);
		if (run.counters->unit && layout->options.inherit)
			return ps_fail(
			        error, PS_UNSUPPORTED,
			        "cannot inherit %s: it counts a whole domain; give it a set of its own",
			        plan->name);
		if (!can_count_target(layout, run.counters))
			continue;

		int cause = place_sampled(layout, line, &run, error);
		if (cause)
			return cause;
		placed = true;
	}
	if (!placed)
		return ps_fail(error, PS_NO_EVENT,
		               "cannot count %s on CPU %d: it is offline, or its PMU lacks the event",
		               plan->name, ps_place_cpu(layout, plan->counters));
	return PS_OK;
}

static bool has_group(const struct ps_layout *layout, const struct ps_groups *groups,
                      const struct ps_counter *place)
{
	for (const struct ps_group *group = groups->first; group; group = group->next)
		if (is_place_of(layout, group, place))
			return true;
	return false;
}

int ps_place_timekeeper(struct ps_layout *layout, struct ps_groups *groups, const struct ps_counter *counter,
                        struct ps_error *error)
{
	struct ps_tap tap;

	if (has_group(layout, groups, counter))
		return PS_OK;
	return join_new(layout, groups,
	                &(struct run){counter, &tap, 1, &counting_only, "the time on each core type"}, error);
}

bool ps_place_needs_leader(const struct ps_plan *plan)
{
	return leader_of(&(struct run){.counters = plan->counters, .count = plan->count}) != NULL;
}

bool ps_place_shares_a_counter(const struct ps_layout *layout, const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (group_for(layout, &(struct run){&plan->counters[i], NULL, 1, &counting_only, NULL}))
			return true;
	return false;
}
