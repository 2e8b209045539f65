/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/session.h"

#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/stat/child.h"
#include "tool/text.h"

/* A visit to a core type can be too short for a turn on its counters. Up to this share is let pass. */
static const double negligible = 0.01;

int tool_session_open(struct tool_session *session, pid_t pid, unsigned privilege, struct ps_error *error)
{
	struct ps_set_options units = {.cpu = -1, .privilege = privilege, .multiplexed = true},
	                      threads = units;

	threads.pid = pid;
	threads.inherit = threads.from_exec = threads.partial = true;
	if (ps_set_new(&session->threads, session->machine, &threads, error) ||
	    ps_set_new(&session->units, session->machine, &units, error))
		return (int)error->cause;
	return PS_OK;
}

static void free_event(struct tool_event *event)
{
	free(event->places);
	free(event->now);
	free(event->before);
}

void tool_session_close(struct tool_session *session)
{
	ps_set_free(session->threads);
	ps_set_free(session->units);
	for (size_t i = 0; i < session->count; i++)
		free_event(&session->events[i]);
	for (size_t i = 0; i < session->name_count; i++) {
		free(session->names[i].label);
		free(session->names[i].name);
		free(session->names[i].expression);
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

static int add_event(struct tool_session *session, struct ps_plan **taken, struct ps_error *error)
{
	if (prepare_split(session, taken, error))
		return (int)error->cause;

	struct ps_plan *plan = *taken;
	struct tool_event event = {.plan = plan,
	                           .set = plan->counters->unit ? session->units : session->threads};

	*taken = NULL;
	if (ps_set_add(event.set, session->count, plan, false, error))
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
	struct tool_name name = {.expression = meaning->expression,
	                         .first = session->count,
	                         .count = meaning->count,
	                         .is_exact = tool_is_exact(meaning)};

	for (size_t i = 0; i < meaning->count; i++)
		if (add_event(session, &meaning->plans[i], error))
			return (int)error->cause;
	meaning->expression = NULL;
	name.label = tool_format("%s", label);
	name.name = tool_format("%s", name.expression ? meaning->definition->name
	                                              : session->events[name.first].plan->name);
	session->names = tool_need(ps_make_room(session->names, session->name_count, sizeof name));
	session->names[session->name_count++] = name;
	return PS_OK;
}

int tool_session_start(struct tool_session *session, struct ps_error *error)
{
	if (ps_set_start(session->threads, error) || ps_set_start(session->units, error))
		return (int)error->cause;
	session->started = session->read_at = tool_now();
	return PS_OK;
}

int tool_session_read(struct tool_session *session, struct ps_error *error)
{
	long long *values = tool_need(calloc(session->count, sizeof *values));

	session->read_before = session->read_at;
	session->read_at = tool_now();

	int cause = ps_set_read(session->units, values, error);
	if (!cause)
		cause = ps_set_read(session->threads, values, error);
	for (size_t i = 0; !cause && i < session->count; i++) {
		struct tool_event *event = &session->events[i];

		event->value = values[i];
		for (size_t counter = 0; counter < event->plan->count; counter++) {
			event->before[counter] = event->now[counter];
			event->now[counter] = ps_set_part(event->set, i, counter);
		}
	}
	free(values);
	return cause;
}

static double unscaled(struct ps_part part)
{
	return part.wanted > part.counted ? part.value * (double)part.counted / (double)part.wanted
	                                  : part.value;
}

/* Scaled by its own times: a difference of two estimates can be anything, even negative. */
static struct ps_part since(struct ps_part now, struct ps_part before)
{
	struct ps_part part = {unscaled(now) - unscaled(before), 0, now.counted - before.counted};

	part.wanted = now.wanted > before.wanted + part.counted ? now.wanted - before.wanted : part.counted;
	if (part.counted)
		part.value *= (double)part.wanted / (double)part.counted;
	return part;
}

static bool is_within(struct tool_place inner, const struct ps_counter *counter, struct tool_place outer)
{
	return (!outer.pmu || outer.pmu == counter->pmu) && (!outer.domain || outer.domain == inner.domain);
}

struct tool_tally tool_tally(const struct tool_event *event, struct tool_place place, bool interval)
{
	double value = 0, wanted = 0, counted = 0, missed = 0;
	bool has_terms = false;

	for (size_t i = 0; i < event->plan->count; i++) {
		const struct ps_counter *counter = &event->plan->counters[i];
		struct ps_part part = event->now[i];

		if (!counter->weight || !is_within(event->places[i], counter, place))
			continue;
		if (interval && !event->plan->is_level)
			part = since(part, event->before[i]);
		has_terms = true;
		value += part.value;
		wanted += (double)part.wanted;
		counted += (double)part.counted;
		missed += part.counted ? 0 : (double)part.wanted;
	}
	return (struct tool_tally){.value = value < 0 && !event->plan->is_level ? 0 : value,
	                           .share = wanted > 0 ? counted / wanted : -1,
	                           .is_known = has_terms && missed <= negligible * wanted};
}
