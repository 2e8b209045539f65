/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/subject.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/file.h"
#include "kernel/tasks.h"
#include "tool/text.h"

#define EVICTED "no free counter: it is pinned, and the kernel stopped it when others held the counters"

static bool is_cgroup(const struct tool_subject *subject)
{
	return subject->options.pid < -1;
}

/* Where the counters do not suffice, the library advises multiplexing, which a cgroup cannot have. */
static char *reason_for(const struct tool_subject *subject, struct ps_error *error)
{
	if (is_cgroup(subject) && strstr(error->text, "multiplex the set"))
		ps_fail_plainly(error, error->cause,
		                "no free counter: other events or the NMI watchdog hold them, and a cgroup's "
		                "events never take turns; count fewer events at once");
	return tool_format("%s", error->text);
}

static struct tool_set *new_set(struct tool_subject *subject, size_t bundle, bool is_closed)
{
	struct tool_set *set = tool_need(malloc(sizeof *set));

	*set = (struct tool_set){.bundle = bundle, .is_closed = is_closed, .next = subject->sets};
	return subject->sets = set;
}

/* The set owns the plan, even on failure. */
static int add_plan(const struct tool_subject *subject, struct tool_set *set, struct ps_plan *plan,
                    struct ps_error *error)
{
	struct ps_set_options options = subject->options;

	options.as_one = set->bundle != 0;
	if (set->set || !ps_set_new(&set->set, ps_catalog_machine(subject->catalog), &options, error))
		return ps_set_add(set->set, subject->track_count - 1, plan, false, error);
	ps_plan_free(plan);
	return (int)error->cause;
}

/* A pinned event that finds no counter fails its whole set, so it gets one of its own. */
static struct tool_set *set_for(struct tool_subject *subject, const struct tool_event *event)
{
	bool is_pinned = event->plan->counters->encoding.flags & PS_PINNED;

	for (struct tool_set *set = subject->sets; set && !is_pinned; set = set->next)
		if (!set->is_closed && set->bundle == event->bundle)
			return set;
	return new_set(subject, event->bundle, is_pinned);
}

/* The CPUs on which a thread's plan counts, if those are not all. */
static bool is_confined(const struct ps_plan *plan, struct ps_cpuset *cpus)
{
	*cpus = (struct ps_cpuset){0};
	if (plan->counters->cpu < 0) {
		ps_plan_cpus(plan, cpus);
		return plan->coverage != PS_COVERS_ALL;
	}
	for (size_t i = 0; i < plan->count; i++)
		ps_cpuset_add(cpus, plan->counters[i].cpu);
	return true;
}

/* Adds the subject's time on the CPUs of a plan to a set, and gives the number of its counters. */
static int add_clock(const struct tool_subject *subject, struct tool_set *set, const struct ps_plan *beside,
                     size_t *count, struct ps_error *error)
{
	struct ps_meaning meaning;
	struct ps_cpuset cpus;

	if (ps_catalog_resolve(subject->catalog, PS_SIDE_CORE, "perf::TASK-CLOCK", &meaning, error))
		return (int)error->cause;

	struct ps_plan *plan = meaning.plans[0];
	if (is_confined(beside, &cpus)) {
		plan = tool_need(ps_plan_on_each_cpu(plan, &cpus));
		ps_meaning_free(&meaning);
	}
	*count = plan->count;
	return add_plan(subject, set, plan, error);
}

/*
 * The kernel stops a pinned event that finds no counter, and its times with it. Once the thread has ended,
 * only a clock that ran beside it can show that.
 */
static int watch_pinned(struct tool_subject *subject, struct tool_track *track, const struct ps_plan *plan,
                        struct ps_error *error)
{
	if (!(plan->counters->encoding.flags & PS_PINNED) || plan->counters->pmu->kind != PS_PMU_CORE ||
	    subject->options.pid < 0)
		return PS_OK;

	struct tool_set *clock = new_set(subject, 0, true);
	if (add_clock(subject, clock, plan, &track->clock_count, error))
		return (int)error->cause;
	track->clock = clock;
	return PS_OK;
}

/* A cgroup's time_enabled stops while it is idle, so only a CPU-wide clock shows that a CPU went offline. */
static int watch_cpus(struct tool_subject *subject, const struct ps_plan *plan, struct ps_error *error)
{
	if (!is_cgroup(subject))
		return PS_OK;

	struct tool_subject all = *subject;
	all.options.pid = -1;
	if (!subject->cpu_clocks)
		subject->cpu_clocks = new_set(subject, 0, true);
	return add_clock(&all, subject->cpu_clocks, plan, &(size_t){0}, error);
}

int tool_subject_add(struct tool_subject *subject, const struct tool_event *event, struct ps_error *error)
{
	const struct ps_plan *plan = event->plan;

	subject->tracks =
	        tool_need(ps_make_room(subject->tracks, subject->track_count, sizeof *subject->tracks));

	struct tool_track *track = &subject->tracks[subject->track_count++];
	*track = (struct tool_track){0};
	if (event->is_dropped || subject->has_units != (plan->counters->unit != NULL))
		return PS_OK;

	struct tool_set *set = set_for(subject, event);
	if (add_plan(subject, set, tool_need(ps_plan_copy(plan)), error) ||
	    watch_pinned(subject, track, plan, error) || watch_cpus(subject, plan, error)) {
		if (subject->options.pid > 0 && !ps_task_lives(subject->options.pid))
			return PS_OK; /* so it has nothing more to count */
		track->set = new_set(subject, 0, true);
		track->set->failure = reason_for(subject, error);
		return (int)error->cause;
	}
	track->set = set;
	track->count = plan->count;
	track->now = tool_need(calloc(plan->count, sizeof *track->now));
	track->before = tool_need(calloc(plan->count, sizeof *track->before));
	return PS_OK;
}

void tool_subject_start(struct tool_subject *subject)
{
	struct ps_error error;

	subject->has_started = !subject->has_ended;
	for (struct tool_set *set = subject->sets; set; set = set->next)
		if (set->set && !set->failure && ps_set_start(set->set, &error))
			set->failure = reason_for(subject, &error);
}

void tool_subject_fail(struct tool_subject *subject, const char *why)
{
	for (struct tool_set *set = subject->sets; set; set = set->next)
		if (!set->failure)
			set->failure = tool_format("%s", why);
}

void tool_subject_mark_partial(struct tool_subject *subject, const char *why)
{
	for (struct tool_set *set = subject->sets; set; set = set->next)
		if (!set->gap)
			set->gap = tool_format("%s", why);
}

static void check_pinned(const struct tool_track *track, const struct ps_plan *plan, size_t position)
{
	double wanted = 0, counted = 0;

	for (size_t i = 0; i < track->clock_count; i++)
		wanted += (double)ps_set_part(track->clock->set, position, i).counted;
	for (size_t i = 0; i < plan->count; i += ps_counters_together(&plan->counters[i], plan->count - i))
		counted += (double)track->now[i].counted;
	if (wanted - counted > TOOL_NEGLIGIBLE * wanted && !track->set->gap)
		track->set->gap = tool_format("%s", EVICTED);
}

static void take_parts(struct tool_track *track, const struct ps_plan *plan, size_t position, long long value)
{
	track->value = value;
	for (size_t counter = 0; counter < track->count; counter++)
		track->now[counter] = ps_set_part(track->set->set, position, counter);
	if (track->clock && !track->clock->failure)
		check_pinned(track, plan, position);
}

void tool_subject_read_name(struct tool_subject *subject)
{
	char path[32], name[2 * sizeof subject->name];

	snprintf(path, sizeof path, "%d/comm", subject->tid);
	if (subject->tid > 0 && !ps_file_read("/proc", path, name, sizeof name))
		snprintf(subject->name, sizeof subject->name, "%.*s", (int)sizeof subject->name - 1,
		         ps_trim(name));
}

void tool_subject_read(struct tool_subject *subject, const struct tool_event *events)
{
	long long *values = tool_need(calloc(subject->track_count + 1, sizeof *values)),
	          *unused = tool_need(calloc(subject->track_count + 1, sizeof *unused));
	struct ps_error error;

	/* A clock is read before its event: so it is never ahead, and the event's value replaces its own. */
	for (struct tool_set *set = subject->sets; set; set = set->next)
		if (set->set && !set->failure &&
		    ps_set_read(set->set, set == subject->cpu_clocks ? unused : values, &error))
			set->failure = reason_for(subject, &error);
	if (subject->cpu_clocks && subject->cpu_clocks->failure)
		tool_subject_fail(subject, subject->cpu_clocks->failure);
	for (size_t i = 0; i < subject->track_count; i++)
		if (subject->tracks[i].set && !subject->tracks[i].set->failure)
			take_parts(&subject->tracks[i], events[i].plan, i, values[i]);
	tool_subject_read_name(subject);
	free(unused);
	free(values);
}

void tool_subject_end_interval(struct tool_subject *subject)
{
	for (size_t i = 0; !subject->is_past && i < subject->track_count; i++)
		for (size_t counter = 0; counter < subject->tracks[i].count; counter++)
			subject->tracks[i].before[counter] = subject->tracks[i].now[counter];
	subject->is_past = subject->has_ended;
}

void tool_subject_end(struct tool_subject *subject)
{
	for (struct tool_set *set = subject->sets; set; set = set->next) {
		ps_set_free(set->set);
		set->set = NULL;
	}
	subject->has_ended = true;
}

void tool_subject_free(struct tool_subject *subject)
{
	tool_subject_end(subject);
	for (struct tool_set *set = subject->sets, *next; set; set = next) {
		next = set->next;
		free(set->failure);
		free(set->gap);
		free(set);
	}
	for (size_t i = 0; i < subject->track_count; i++) {
		free(subject->tracks[i].now);
		free(subject->tracks[i].before);
	}
	free(subject->tracks);
	free(subject);
}
