/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/session.h"

#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/stat/child.h"
#include "tool/text.h"

#define LACKING "this core type lacks one of the formula's events"
#define STARVED                                                                                              \
	"no free counter: a monitor, the command itself or another user of the PMU held them, or the time "  \
	"was too short for a turn"
#define LEFT                                                                                                 \
	"the node's first rank counts this shared event for the job; with :once the first to ask does, and " \
	"with :once=0 each"
#define CEDED "another rank on this node counts this shared event for the job; with :once=0 each does"
#define EVICTED "no free counter: it is pinned, and the kernel stopped it when others held the counters"

/* A visit to a core type can be too short for a turn on its counters. Up to this share is let pass. */
static const double negligible = 0.01;

static int add_set(struct tool_session *session, const struct ps_set_options *options, struct tool_set **out,
                   struct ps_error *error)
{
	struct tool_set *set = tool_need(calloc(1, sizeof *set));

	set->next = session->sets;
	*out = session->sets = set;
	return ps_set_new(&set->set, session->machine, options, error);
}

int tool_session_open(struct tool_session *session, pid_t pid, unsigned privilege, struct ps_error *error)
{
	struct ps_set_options units = {.cpu = -1,
	                               .privilege = privilege,
	                               .multiplexed = true,
	                               .by_parts = true,
	                               .wraps = true},
	                      threads = units;

	threads.pid = pid;
	threads.inherit = threads.from_exec = threads.partial = true;
	if (add_set(session, &threads, &session->threads, error) ||
	    add_set(session, &units, &session->units, error))
		return (int)error->cause;
	return PS_OK;
}

static void free_sets(struct tool_set *set)
{
	for (struct tool_set *next; set; set = next) {
		next = set->next;
		ps_set_free(set->set);
		free(set->failure);
		free(set->escape);
		free(set);
	}
}

static void free_event(struct tool_event *event)
{
	free(event->places);
	free(event->now);
	free(event->before);
}

void tool_session_close(struct tool_session *session)
{
	tool_execs_close(session->execs);
	free_sets(session->sets);
	for (size_t i = 0; i < session->count; i++)
		free_event(&session->events[i]);
	for (size_t i = 0; i < session->name_count; i++) {
		free(session->names[i].label);
		free(session->names[i].name);
		free(session->names[i].expression);
		free(session->names[i].refusal);
	}
	free(session->events);
	free(session->names);
}

/* Only a counter that is bound to a CPU tells in which domain a thread did its work. */
static int prepare_split(const struct tool_session *session, struct ps_plan **plan, struct ps_error *error)
{
	struct ps_plan *whole = *plan;
	const struct ps_domain *system;
	size_t count;

	if (session->split != TOOL_PER_DOMAIN || whole->counters->unit || whole->counters->cpu >= 0 ||
	    whole->is_level)
		return PS_OK;

	int cause = ps_machine_domains(session->machine, PS_DOMAIN_SYSTEM, &system, &count, error);
	if (!cause && count) {
		*plan = tool_need(ps_plan_on_each_cpu(whole, &system->cpus));
		ps_plan_free(whole);
	}
	return cause;
}

/* The domain of that type that holds all the CPUs, or NULL. */
static const struct ps_domain *domain_around(struct ps_machine *machine, enum ps_domain_type type,
                                             const struct ps_cpuset *cpus)
{
	const struct ps_domain *domain;
	struct ps_error error;

	if (ps_machine_domain_of(machine, type, ps_cpuset_next(cpus, -1), &domain, &error))
		return NULL;
	return ps_cpuset_within(cpus, &domain->cpus) ? domain : NULL;
}

/* A unit that is larger than the domains asked for keeps its own. */
static const struct ps_domain *domain_of(const struct tool_session *session, const struct ps_counter *counter)
{
	const struct ps_domain *domain = NULL;
	struct ps_cpuset cpus = {0};

	if (counter->unit)
		cpus = counter->unit->cpus;
	else if (counter->cpu >= 0)
		ps_cpuset_add(&cpus, counter->cpu);
	else
		return NULL;
	if (session->split == TOOL_PER_DOMAIN)
		domain = domain_around(session->machine, session->domain_type, &cpus);
	if (!domain)
		domain = domain_around(session->machine, counter->unit ? counter->unit->scope : PS_DOMAIN_CPU,
		                       &cpus);
	return domain ? domain : domain_around(session->machine, PS_DOMAIN_SYSTEM, &cpus);
}

static struct tool_place place_of(const struct tool_session *session, const struct ps_plan *plan,
                                  const struct ps_counter *counter)
{
	bool per_pmu = session->split == TOOL_PER_PMU || session->split == TOOL_PER_UNIT;
	bool is_partial = plan->coverage != PS_COVERS_ALL && ps_machine_is_hybrid(session->machine);
	struct tool_place place = {0};

	if (counter->unit ? per_pmu : counter->pmu->kind == PS_PMU_CORE && (per_pmu || is_partial))
		place.pmu = counter->pmu;
	if (session->split == TOOL_PER_DOMAIN || (session->split == TOOL_PER_UNIT && counter->unit))
		place.domain = domain_of(session, counter);
	return place;
}

/* A pinned event that finds no counter fails its whole set, so it gets one of its own. */
static int choose_set(struct tool_session *session, const struct ps_plan *plan, struct tool_set **set,
                      struct ps_error *error)
{
	*set = plan->counters->unit ? session->units : session->threads;
	if (plan->counters->encoding.flags & PS_PINNED)
		return add_set(session, ps_set_options((*set)->set), set, error);
	return PS_OK;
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

/*
 * The kernel stops a pinned event that finds no counter, and its times with it. Once the thread has ended,
 * only a clock that ran beside it can show that.
 */
static int add_clock(struct tool_session *session, struct tool_event *event, struct ps_error *error)
{
	struct ps_meaning meaning;
	struct tool_set *clock;
	struct ps_cpuset cpus;

	if (add_set(session, ps_set_options(event->set->set), &clock, error) ||
	    ps_catalog_resolve(session->catalog, PS_SIDE_CORE, "perf::TASK-CLOCK", &meaning, error))
		return (int)error->cause;

	struct ps_plan *plan = meaning.plans[0];
	if (is_confined(event->plan, &cpus)) {
		plan = tool_need(ps_plan_on_each_cpu(plan, &cpus));
		ps_meaning_free(&meaning);
	}
	event->clock = clock;
	event->clock_count = plan->count;
	return ps_set_add(clock->set, session->count, plan, false, error);
}

static int add_event(struct tool_session *session, struct ps_plan **taken, struct ps_error *error)
{
	struct tool_set *set;

	if (prepare_split(session, taken, error) || choose_set(session, *taken, &set, error))
		return (int)error->cause;

	struct ps_plan *plan = *taken;
	struct tool_event event = {.plan = plan, .set = set, .sharing = tool_share(session->launch, plan)};
	bool needs_clock =
	        (plan->counters->encoding.flags & PS_PINNED) && plan->counters->pmu->kind == PS_PMU_CORE;

	if (event.sharing == TOOL_LEFT)
		return ps_fail_plainly(error, PS_NO_COUNTER, LEFT);
	*taken = NULL;

	int cause = ps_set_add(set->set, session->count, plan, false, error);
	if (event.sharing == TOOL_ELECTED && (cause == PS_NO_PERMISSION || cause == PS_UNSUPPORTED))
		error->cause = PS_NO_COUNTER; /* the election was our idea, so it stops no command */
	if (cause || (needs_clock && add_clock(session, &event, error)))
		return (int)error->cause;
	event.places = tool_need(calloc(plan->count, sizeof *event.places));
	event.now = tool_need(calloc(plan->count, sizeof *event.now));
	event.before = tool_need(calloc(plan->count, sizeof *event.before));
	for (size_t i = 0; i < plan->count; i++)
		event.places[i] = place_of(session, plan, &plan->counters[i]);
	session->events = tool_need(ps_make_room(session->events, session->count, sizeof event));
	session->events[session->count++] = event;
	return PS_OK;
}

int tool_session_add(struct tool_session *session, const char *label, struct ps_meaning *meaning,
                     struct ps_error *error)
{
	if (session->omits_left && tool_share(session->launch, meaning->plans[0]) == TOOL_LEFT) {
		tool_json_add_once(session->notes, "What the node's ranks share, such as memory traffic, is "
		                                   "in the report of its first rank.");
		return PS_OK;
	}

	struct tool_name name = {.scope = tool_scope(meaning->plans[0], NULL),
	                         .name = tool_format("%s", meaning->expression ? meaning->definition->name
	                                                                       : meaning->plans[0]->name),
	                         .first = session->count,
	                         .count = meaning->count,
	                         .is_exact = tool_is_exact(meaning)};
	int cause = PS_OK;

	for (size_t i = 0; !cause && i < meaning->count; i++)
		cause = add_event(session, &meaning->plans[i], error);
	/* Whether there are counters to spare depends on who else is counting, so that stops no command. */
	if (cause && cause != PS_NO_COUNTER) {
		free(name.name);
		return cause;
	}
	name.refusal = cause ? tool_format("%s", error->text) : NULL;
	name.label = tool_format("%s", label);
	name.expression = meaning->expression;
	meaning->expression = NULL;
	session->names = tool_need(ps_make_room(session->names, session->name_count, sizeof name));
	session->names[session->name_count++] = name;
	return PS_OK;
}

static bool follows_threads(const struct tool_set *set)
{
	return ps_set_options(set->set)->inherit;
}

static void note_unseen_execs(const struct tool_session *session, const char *why)
{
	char *note = tool_format("If the command ran a set-ID program, its part may be missing: %s.", why);

	tool_json_add_once(session->notes, note);
	free(note);
}

void tool_session_start(struct tool_session *session)
{
	struct ps_error error;

	if (tool_execs_open(&session->execs, session->machine, ps_set_options(session->threads->set)->pid,
	                    &error))
		note_unseen_execs(session, error.text);
	for (struct tool_set *set = session->sets; set; set = set->next)
		if (ps_set_start(set->set, &error))
			set->failure = tool_format("%s", error.text);
	session->started = session->read_at = tool_now();
}

static void check_execs(const struct tool_session *session)
{
	struct tool_exec_findings findings = tool_execs_findings(session->execs);

	if (findings.has_gaps)
		note_unseen_execs(session, "it started programs faster than they could be followed");
	for (struct tool_set *set = session->sets; *findings.escaped && set; set = set->next)
		if (follows_threads(set) && !set->escape)
			set->escape = tool_format(
			        "the kernel took the counters off '%s', as it does for a program that is "
			        "set-user-ID, set-group-ID or unreadable, or has file capabilities",
			        findings.escaped);
}

static void check_pinned(const struct tool_event *event, size_t position)
{
	const struct ps_plan *plan = event->plan;
	double wanted = 0, counted = 0;

	for (size_t i = 0; i < event->clock_count; i++)
		wanted += (double)ps_set_part(event->clock->set, position, i).counted;
	for (size_t i = 0; i < plan->count; i += ps_counters_together(&plan->counters[i], plan->count - i))
		counted += (double)event->now[i].counted;
	if (wanted - counted > negligible * wanted && !event->set->escape)
		event->set->escape = tool_format("%s", EVICTED);
}

static void take_parts(struct tool_event *event, size_t position, long long value)
{
	event->value = value;
	for (size_t counter = 0; counter < event->plan->count; counter++) {
		event->before[counter] = event->now[counter];
		event->now[counter] = ps_set_part(event->set->set, position, counter);
	}
	if (event->clock && !event->clock->failure)
		check_pinned(event, position);
}

void tool_session_read(struct tool_session *session)
{
	long long *values = tool_need(calloc(session->count + 1, sizeof *values));
	struct ps_error error;

	session->read_before = session->read_at;
	session->read_at = tool_now();
	/* A clock is read before its event: so it is never ahead, and the event's value replaces its own. */
	for (struct tool_set *set = session->sets; set; set = set->next)
		if (!set->failure && ps_set_read(set->set, values, &error))
			set->failure = tool_format("%s", error.text);
	for (size_t i = 0; i < session->count; i++)
		if (!session->events[i].set->failure)
			take_parts(&session->events[i], i, values[i]);
	if (session->execs)
		check_execs(session);
	free(values);
}

static double unscaled(struct ps_part part)
{
	return part.wanted > part.counted ? part.value * (double)part.counted / (double)part.wanted
	                                  : part.value;
}

/* Scaled by its own times: a difference of two estimates can be anything, even negative. */
static struct ps_part since(struct ps_part now, struct ps_part before)
{
	struct ps_part part = {.value = unscaled(now) - unscaled(before),
	                       .counted = now.counted - before.counted};

	part.wanted = now.wanted > before.wanted + part.counted ? now.wanted - before.wanted : part.counted;
	if (part.counted)
		part.value *= (double)part.wanted / (double)part.counted;
	return part;
}

static bool is_within(struct tool_place inner, const struct ps_counter *counter, struct tool_place outer)
{
	return (!outer.pmu || outer.pmu == counter->pmu) && (!outer.domain || outer.domain == inner.domain);
}

static struct tool_tally sum_parts(const struct tool_event *event, struct tool_place place, bool interval)
{
	double value = 0, wanted = 0, counted = 0, missed = 0;
	bool has_terms = false, has_own = false, is_ceded = false;

	for (size_t i = 0; i < event->plan->count; i++) {
		const struct ps_counter *counter = &event->plan->counters[i];
		struct ps_part part = event->now[i];

		if (!counter->weight || !is_within(event->places[i], counter, place))
			continue;
		is_ceded |= part.is_ceded;
		has_own |= !part.is_ceded;
		if (interval && !event->plan->is_level)
			part = since(part, event->before[i]);
		has_terms = true;
		value += part.value;
		wanted += (double)part.wanted;
		counted += (double)part.counted;
		missed += part.counted ? 0 : (double)part.wanted;
	}
	if (is_ceded && !has_own && event->sharing == TOOL_ELECTED)
		return (struct tool_tally){.share = -1, .reason = CEDED};
	return (struct tool_tally){.is_ceded = is_ceded,
	                           .value = value < 0 && !event->plan->is_level ? 0 : value,
	                           .share = wanted > 0 ? counted / wanted : -1,
	                           .reason = !has_terms                     ? LACKING
	                                     : missed > negligible * wanted ? STARVED
	                                                                    : NULL};
}

struct tool_tally tool_tally(const struct tool_event *event, struct tool_place place, bool interval)
{
	if (event->set->failure)
		return (struct tool_tally){.share = -1, .reason = event->set->failure};

	struct tool_tally tally = sum_parts(event, place, interval);
	if (event->set->escape)
		return (struct tool_tally){.value = tally.value,
		                           .share = -1,
		                           .reason = event->set->escape,
		                           .is_partial = !tally.reason};
	return tally;
}
