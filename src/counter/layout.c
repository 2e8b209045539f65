/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/layout.h"

#include <stdlib.h>

#include "kernel/self.h"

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

static void truncate_groups(struct ps_groups *groups, size_t count)
{
	for (; groups->count > count; groups->count--) {
		struct ps_group *group = groups->last;

		groups->last = group->previous;
		*(groups->last ? &groups->last->next : &groups->first) = NULL;
		ps_group_free(group);
	}
}

static bool is_hybrid(const struct ps_layout *layout)
{
	return ps_machine_core_count(layout->machine) > 1;
}

/* The CPU that a term of the target is bound to, or -1. */
static int bound_cpu(const struct ps_layout *layout, const struct ps_term *term)
{
	return term->cpu >= 0 ? term->cpu : layout->options.cpu;
}

bool ps_layout_is_confined(const struct ps_layout *layout, const struct ps_group *group)
{
	return group->pmu->kind == PS_PMU_CORE && !ps_group_is_cpu_wide(group) &&
	       (is_hybrid(layout) || group->request.cpu >= 0);
}

bool ps_group_serves(const struct ps_group *group, int cpu)
{
	return group->request.cpu >= 0 ? group->request.cpu == cpu : ps_cpuset_has(&group->pmu->cpus, cpu);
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
	       bound_cpu(layout, term) < 0 && !options->multiplexed && !options->inherit && !layout->sampled;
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
		request.cpu = bound_cpu(layout, term);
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
	       (term->unit || group->request.cpu == bound_cpu(layout, term));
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
		truncate_groups(groups, count);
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
	int cpu = bound_cpu(layout, term);

	return term->pmu->kind != PS_PMU_CORE || cpu < 0 || ps_cpuset_has(&term->pmu->cpus, cpu);
}

static int place_terms(struct ps_layout *layout, struct ps_line *line, const struct ps_sampling *sampling,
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
		               plan->name, bound_cpu(layout, plan->terms));
	return PS_OK;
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
	                                    bound_cpu(layout, plan->terms) < 0};
	if (!line->taps)
		return ps_fail_memory(error);

	return place_terms(layout, line, &item->sampling, error);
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

static bool has_group(const struct ps_layout *layout, const struct ps_groups *groups,
                      const struct ps_term *place)
{
	for (const struct ps_group *group = groups->first; group; group = group->next)
		if (is_place_of(layout, group, place))
			return true;
	return false;
}

/* Opens a counter that is there for its group's running time alone, unless that place has a group. */
static int add_timekeeper(struct ps_layout *layout, struct ps_groups *groups, const struct ps_term *term,
                          struct ps_error *error)
{
	struct ps_tap tap;

	if (has_group(layout, groups, term))
		return PS_OK;
	return join_new(layout, groups,
	                &(struct run){term, &tap, 1, &counting_only, "the time on each core type"}, error);
}

static bool is_timed(const struct ps_layout *layout, int cpu)
{
	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (ps_layout_is_confined(layout, group) && ps_group_serves(group, cpu))
			return true;
	return false;
}

/* A software event that is bound to a CPU runs exactly while the target is there, and takes no counter. */
static int add_clocks(struct ps_layout *layout, const struct ps_pmu *core, bool guarded,
                      struct ps_error *error)
{
	struct ps_term clock = {.pmu = ps_machine_software(layout->machine),
	                        .encoding = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}}};

	ps_cpuset_each (cpu, &core->cpus) {
		clock.cpu = cpu;
		if ((guarded || is_timed(layout, cpu)) &&
		    add_timekeeper(layout, &layout->clocks, &clock, error))
			return (int)error->cause;
	}
	return PS_OK;
}

static int add_witness(struct ps_layout *layout, const struct ps_pmu *core, struct ps_error *error)
{
	size_t count = layout->groups.count;
	int cause =
	        add_timekeeper(layout, &layout->groups,
	                       &(struct ps_term){.pmu = core, .cpu = -1, .encoding = core->cycles}, error);

	layout->has_witnesses |= layout->groups.count > count;
	return cause;
}

/*
 * Time on another core type looks like multiplexing to the kernel. A multiplexed set tells them apart by
 * clocks. Any other that must (it is guarded, or inherited) has a group on each core type, if only a witness.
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
			cause = add_clocks(layout, core, guarded, error);
		else if (roaming && (guarded || layout->options.inherit))
			cause = add_witness(layout, core, error);
	}
	return cause;
}

static bool is_plain(const struct ps_line *line)
{
	const struct ps_plan *plan = line->plan;

	return plan->count == 1 && plan->terms->weight == 1 && plan->divisor == 1 && !plan->is_level &&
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

static bool has_leader(const struct ps_plan *plan)
{
	return leader_of(&(struct run){.terms = plan->terms, .count = plan->count}) != NULL;
}

/* Who cannot share goes first, so that the others find their counters open. */
enum rank {
	LEADING,
	SAMPLED,
	DERIVED,
	SINGLE,
	RANKS
};

static enum rank rank_of(const struct ps_item *item)
{
	if (has_leader(item->plan))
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
	truncate_groups(&layout->clocks, 0);
	truncate_groups(&layout->groups, 0);
	truncate_lines(layout, 0);
	free(layout->lines);
	free(layout);
}

static bool shares_a_counter(const struct ps_layout *layout, const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (group_for(layout, &(struct run){&plan->terms[i], NULL, 1, &counting_only, NULL}))
			return true;
	return false;
}

bool ps_layout_can_extend(const struct ps_layout *layout, const struct ps_plan *plan)
{
	/* An inherited group that gains a member cannot be read while an older child lives. */
	if (layout->options.inherit || layout->has_witnesses || has_leader(plan))
		return false;
	return !layout->options.multiplexed || !ps_plan_is_derived(plan) || !shares_a_counter(layout, plan);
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
	if (cause) {
		truncate_lines(layout, before.line_count);
		truncate_groups(&layout->clocks, before.clocks.count);
		truncate_groups(&layout->groups, before.groups.count);
		for (struct ps_group *group = layout->groups.first; group; group = group->next)
			drop_unused_members(layout, group);
		layout->has_witnesses = false;
	}
	summarise(layout);
	return cause;
}
