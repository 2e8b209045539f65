/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/place.h"

static const struct ps_sampling counting_only;

/* The terms of a plan that share one PMU and place, and where they are counted. */
struct run {
	const struct ps_term *terms;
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

void ps_groups_truncate(struct ps_groups *groups, size_t count)
{
	for (; groups->last && groups->count > count; groups->count--) {
		struct ps_group *group = groups->last;

		groups->last = group->previous;
		*(groups->last ? &groups->last->next : &groups->first) = NULL;
		ps_group_free(group);
	}
}

int ps_place_cpu(const struct ps_layout *layout, const struct ps_term *term)
{
	return term->cpu >= 0 ? term->cpu : layout->options.cpu;
}

static bool takes_turns(const struct ps_layout *layout, const struct ps_pmu *pmu)
{
	return layout->options.multiplexed && pmu->kind != PS_PMU_TASK;
}

static bool suits_user_reads(const struct ps_layout *layout, const struct ps_term *term)
{
	const struct ps_set_options *options = &layout->options;

	/* Top-down metrics are fractions in the hardware, which only the kernel turns into counts. */
	return PS_HAS_USER_READS && ps_machine_policy(layout->machine)->user_reads &&
	       term->pmu->kind == PS_PMU_CORE && !term->leads && !options->pid &&
	       ps_place_cpu(layout, term) < 0 && !options->multiplexed && !options->inherit &&
	       !layout->sampled;
}

static int new_group(struct ps_layout *layout, struct ps_groups *groups, const struct ps_term *term,
                     struct ps_error *error)
{
	const struct ps_set_options *options = &layout->options;
	struct ps_request request = {.pid = -1, .privilege = options->privilege};

	if (term->unit) {
		int cause = ps_unit_cpu(term->unit, &request.cpu, error);
		if (cause)
			return cause;
	} else {
		request.pid = options->pid;
		request.cpu = ps_place_cpu(layout, term);
		request.inherit = options->inherit && options->pid >= 0;
		request.enable_on_exec = options->from_exec;
	}
	/*
	 * A pinned group fails its reads once it has lost its counters. A child's copy would just stop its
	 * clock, so inherited groups stay flexible, and their times are checked instead.
	 */
	request.pinned = term->pmu->kind != PS_PMU_TASK && !options->multiplexed &&
	                 (!request.inherit || request.cpu >= 0);

	struct ps_group *group = ps_group_new(term, &request, ps_machine_policy(layout->machine),
	                                      suits_user_reads(layout, term));
	if (!group)
		return ps_fail_memory(error);
	append(groups, group);
	return PS_OK;
}

static bool is_place_of(const struct ps_layout *layout, const struct ps_group *group,
                        const struct ps_term *term)
{
	return group->pmu == term->pmu && group->unit == term->unit &&
	       (term->unit || group->request.cpu == ps_place_cpu(layout, term));
}

static const struct ps_term *leader_of(const struct run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->terms[i].leads)
			return &run->terms[i];
	return NULL;
}

static size_t terms_held(const struct ps_group *group, const struct run *run)
{
	size_t held = 0;

	for (size_t i = 0; i < run->count; i++)
		held += ps_group_find(group, &run->terms[i].encoding, run->sampling) < group->size;
	return held;
}

/* The only group of the run's place; or, where groups take turns, the one that has most of its terms. */
static struct ps_group *group_for(const struct ps_layout *layout, const struct run *run)
{
	const struct ps_term *leader = leader_of(run);
	struct ps_group *best = NULL;
	size_t most = 0;

	for (struct ps_group *group = layout->groups.first; group; group = group->next) {
		if (!is_place_of(layout, group, run->terms) ||
		    (leader && !ps_encoding_equal(&group->members[0].encoding, &leader->encoding)))
			continue;
		if (!takes_turns(layout, group->pmu))
			return group;

		size_t held = terms_held(group, run);
		if (held > most) {
			most = held;
			best = group;
		}
	}
	return best;
}

static int tap_term(struct ps_group *group, const struct run *run, size_t index, struct ps_error *error)
{
	const struct ps_term *term = &run->terms[index];
	const struct ps_sampling *sampling = term->weight ? run->sampling : &counting_only;
	size_t member = ps_group_find(group, &term->encoding, sampling);

	run->taps[index] = (struct ps_tap){group, member};
	return member < group->size ? PS_OK
	                            : ps_group_add(group, &term->encoding, sampling, run->name, error);
}

static int join(struct ps_group *group, const struct run *run, struct ps_error *error)
{
	const struct ps_term *leader = leader_of(run);
	size_t size = group->size;
	int cause = leader ? tap_term(group, run, (size_t)(leader - run->terms), error) : PS_OK;

	for (size_t i = 0; !cause && i < run->count; i++)
		cause = tap_term(group, run, i, error);
	if (!cause && group->size > size)
		cause = ps_group_check_fit(group, run->name, error);
	if (cause)
		ps_group_truncate(group, size);
	return cause;
}

static int join_new(struct ps_layout *layout, struct ps_groups *groups, const struct run *run,
                    struct ps_error *error)
{
	const struct ps_term *leader = leader_of(run);
	size_t count = groups->count;
	int cause = new_group(layout, groups, leader ? leader : run->terms, error);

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
		if (run->terms[i].weight <= 0 || run->terms[i].leads)
			return false;
	return true;
}

/* The terms of a difference must be counted over the same time. Those of a sum may take turns. */
static int place_run(struct ps_layout *layout, struct ps_line *line, const struct run *run,
                     struct ps_error *error)
{
	int cause = place_together(layout, run, error);

	if (cause != PS_NO_COUNTER || !takes_turns(layout, run->terms->pmu) || run->count == 1 ||
	    !is_pure_sum(run))
		return cause;
	line->split = true;
	cause = PS_OK;
	for (size_t i = 0; !cause && i < run->count; i++)
		cause = place_together(
		        layout, &(struct run){&run->terms[i], &run->taps[i], 1, run->sampling, run->name},
		        error);
	return cause;
}

static size_t run_length(const struct ps_plan *plan, size_t start)
{
	const struct ps_term *first = &plan->terms[start], *term = first, *end = plan->terms + plan->count;

	while (term < end && term->pmu == first->pmu && term->unit == first->unit && term->cpu == first->cpu)
		term++;
	return (size_t)(term - first);
}

static bool can_count_target(const struct ps_layout *layout, const struct ps_term *term)
{
	int cpu = ps_place_cpu(layout, term);

	return term->pmu->kind != PS_PMU_CORE || cpu < 0 || ps_cpuset_has(&term->pmu->cpus, cpu);
}

int ps_place_line(struct ps_layout *layout, struct ps_line *line, const struct ps_sampling *sampling,
                  struct ps_error *error)
{
	const struct ps_plan *plan = line->plan;
	struct run run = {.sampling = sampling, .name = plan->name};
	bool placed = false;

	for (size_t i = 0; i < plan->count; i += run.count) {
		run.terms = &plan->terms[i];
		run.taps = &line->taps[i];
		run.count = run_length(plan, i);
		if (run.terms->unit && layout->options.inherit)
			return ps_fail(
			        error, PS_UNSUPPORTED,
			        "cannot inherit %s: it counts a whole domain; give it a set of its own",
			        plan->name);
		if (!can_count_target(layout, run.terms))
			continue;

		int cause = place_run(layout, line, &run, error);
		if (cause)
			return cause;
		placed = true;
	}
	if (!placed)
		return ps_fail(error, PS_NO_EVENT,
		               "cannot count %s on CPU %d: it is offline, or its PMU lacks the event",
		               plan->name, ps_place_cpu(layout, plan->terms));
	return PS_OK;
}

static bool has_group(const struct ps_layout *layout, const struct ps_groups *groups,
                      const struct ps_term *place)
{
	for (const struct ps_group *group = groups->first; group; group = group->next)
		if (is_place_of(layout, group, place))
			return true;
	return false;
}

int ps_place_timekeeper(struct ps_layout *layout, struct ps_groups *groups, const struct ps_term *term,
                        struct ps_error *error)
{
	struct ps_tap tap;

	if (has_group(layout, groups, term))
		return PS_OK;
	return join_new(layout, groups,
	                &(struct run){term, &tap, 1, &counting_only, "the time on each core type"}, error);
}

bool ps_place_needs_leader(const struct ps_plan *plan)
{
	return leader_of(&(struct run){.terms = plan->terms, .count = plan->count}) != NULL;
}

bool ps_place_shares_a_counter(const struct ps_layout *layout, const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (group_for(layout, &(struct run){&plan->terms[i], NULL, 1, &counting_only, NULL}))
			return true;
	return false;
}
