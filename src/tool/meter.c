/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/meter.h"

#include <stdlib.h>
#include <string.h>

#include "tool/child.h"
#include "tool/ratio.h"
#include "tool/text.h"

/* A visit to a core type can be too short for a turn on its counters. Up to this share is let pass. */
static const double negligible = 0.01;

int tool_meter_open(struct tool_meter *meter, pid_t pid, unsigned privilege, struct ps_error *error)
{
	struct ps_set_options units = {.cpu = -1, .privilege = privilege, .multiplexed = true},
	                      threads = units;

	threads.pid = pid;
	threads.inherit = threads.from_exec = threads.partial = true;
	if (ps_set_new(&meter->threads, meter->machine, &threads, error) ||
	    ps_set_new(&meter->units, meter->machine, &units, error))
		return (int)error->cause;
	return PS_OK;
}

static void free_event(struct tool_event *event)
{
	free(event->label);
	free(event->places);
	free(event->now);
	free(event->before);
}

void tool_meter_close(struct tool_meter *meter)
{
	ps_set_free(meter->threads);
	ps_set_free(meter->units);
	for (size_t i = 0; i < meter->count; i++)
		free_event(&meter->events[i]);
	free(meter->events);
}

/* How many terms, from this one on, are on the same PMU. */
static size_t run_length(const struct ps_plan *plan, size_t first)
{
	size_t end = first;

	while (end < plan->count && plan->terms[end].pmu == plan->terms[first].pmu)
		end++;
	return end - first;
}

/* Only a counter that is bound to a CPU tells in which domain a thread did its work. */
static void bind_to_each_cpu(struct ps_plan *plan, const struct ps_cpuset *online)
{
	struct ps_term *terms =
	        tool_need(calloc(plan->count * (size_t)ps_cpuset_count(online), sizeof *terms));
	size_t count = 0;

	for (size_t first = 0, length; first < plan->count; first += length) {
		const struct ps_pmu *pmu = plan->terms[first].pmu;

		length = run_length(plan, first);
		ps_cpuset_each (cpu, online)
			for (size_t i = 0;
			     i < length && (pmu->kind != PS_PMU_CORE || ps_cpuset_has(&pmu->cpus, cpu));
			     i++) {
				terms[count] = plan->terms[first + i];
				terms[count++].cpu = cpu;
			}
	}
	free(plan->terms);
	plan->terms = terms;
	plan->count = count;
}

static int prepare_split(const struct tool_meter *meter, struct ps_plan *plan, struct ps_error *error)
{
	const struct ps_domain *system;
	size_t count;

	if (meter->split != TOOL_PER_DOMAIN || plan->terms->unit || plan->terms->cpu >= 0 || plan->is_level)
		return PS_OK;

	int cause = ps_machine_domains(meter->machine, PS_DOMAIN_SYSTEM, &system, &count, error);
	if (!cause && count)
		bind_to_each_cpu(plan, &system->cpus);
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
static const struct ps_domain *domain_of(const struct tool_meter *meter, const struct ps_term *term)
{
	const struct ps_domain *domain = NULL;
	struct ps_cpuset cpus = {0};

	if (term->unit)
		cpus = term->unit->cpus;
	else if (term->cpu >= 0)
		ps_cpuset_add(&cpus, term->cpu);
	else
		return NULL;
	if (meter->split == TOOL_PER_DOMAIN)
		domain = domain_around(meter->machine, meter->domain_type, &cpus);
	if (!domain)
		domain = domain_around(meter->machine, term->unit ? term->unit->scope : PS_DOMAIN_CPU, &cpus);
	return domain ? domain : domain_around(meter->machine, PS_DOMAIN_SYSTEM, &cpus);
}

static struct tool_place place_of(const struct tool_meter *meter, const struct ps_plan *plan,
                                  const struct ps_term *term)
{
	bool per_pmu = meter->split == TOOL_PER_PMU || meter->split == TOOL_PER_UNIT;
	bool is_partial = plan->coverage != PS_COVERS_ALL && ps_machine_is_hybrid(meter->machine);
	struct tool_place place = {0};

	if (term->unit ? per_pmu : term->pmu->kind == PS_PMU_CORE && (per_pmu || is_partial))
		place.pmu = term->pmu;
	if (meter->split == TOOL_PER_DOMAIN || (meter->split == TOOL_PER_UNIT && term->unit))
		place.domain = domain_of(meter, term);
	return place;
}

int tool_meter_add(struct tool_meter *meter, const char *label, struct ps_plan *plan, struct ps_error *error)
{
	struct tool_event event = {.plan = plan, .set = plan->terms->unit ? meter->units : meter->threads};

	if (prepare_split(meter, plan, error)) {
		ps_plan_free(plan);
		return (int)error->cause;
	}
	if (ps_set_add(event.set, meter->count, plan, false, error))
		return (int)error->cause;
	event.label = tool_format("%s", label);
	event.places = tool_need(calloc(plan->count, sizeof *event.places));
	event.now = tool_need(calloc(plan->count, sizeof *event.now));
	event.before = tool_need(calloc(plan->count, sizeof *event.before));
	for (size_t i = 0; i < plan->count; i++)
		event.places[i] = place_of(meter, plan, &plan->terms[i]);
	meter->events = tool_need(reallocarray(meter->events, meter->count + 1, sizeof event));
	meter->events[meter->count++] = event;
	return PS_OK;
}

int tool_meter_start(struct tool_meter *meter, struct ps_error *error)
{
	if (ps_set_start(meter->threads, error) || ps_set_start(meter->units, error))
		return (int)error->cause;
	meter->started = meter->read_at = tool_now();
	return PS_OK;
}

int tool_meter_read(struct tool_meter *meter, struct ps_error *error)
{
	long long *values = tool_need(calloc(meter->count, sizeof *values));

	meter->read_before = meter->read_at;
	meter->read_at = tool_now();

	int cause = ps_set_read(meter->units, values, error);
	if (!cause)
		cause = ps_set_read(meter->threads, values, error);
	for (size_t i = 0; !cause && i < meter->count; i++) {
		struct tool_event *event = &meter->events[i];

		event->value = values[i];
		for (size_t term = 0; term < event->plan->count; term++) {
			event->before[term] = event->now[term];
			event->now[term] = ps_set_part(event->set, i, term);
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

static bool is_within(struct tool_place inner, const struct ps_term *term, struct tool_place outer)
{
	return (!outer.pmu || outer.pmu == term->pmu) && (!outer.domain || outer.domain == inner.domain);
}

struct tool_tally tool_tally(const struct tool_event *event, struct tool_place place, bool interval)
{
	double value = 0, wanted = 0, counted = 0, missed = 0;
	bool has_terms = false;

	for (size_t i = 0; i < event->plan->count; i++) {
		const struct ps_term *term = &event->plan->terms[i];
		struct ps_part part = event->now[i];

		if (!term->weight || !is_within(event->places[i], term, place))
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

static json_t *count_of(const struct tool_meter *meter, const struct tool_event *event,
                        struct tool_place place, bool interval)
{
	struct tool_tally tally = tool_tally(event, place, interval);
	bool is_whole = !place.pmu && !place.domain && !interval; /* then no double has rounded it */
	long long value = is_whole ? event->value : (long long)(tally.value + (tally.value < 0 ? -0.5 : 0.5));

	return json_pack("{so so so so so so so so sb so}", "event", tool_json_text(event->label), "name",
	                 tool_json_text(event->plan->name), "pmu",
	                 tool_json_text(place.pmu ? place.pmu->name : NULL), "domain",
	                 tool_json_text(place.domain ? ps_domain_type_name(place.domain->type) : NULL),
	                 "index", place.domain ? json_integer(place.domain->index) : json_null(), "value",
	                 tally.is_known ? json_integer(value) : json_null(), "units",
	                 tool_json_text(event->plan->units), "counted",
	                 tally.share < 0 ? json_null() : json_real(tally.share), "exact",
	                 !event->plan->approximation, "ratio", tool_ratio(meter, event, place, interval));
}

/* PMUs keep the plan's order, and the domains of each go by type and index. */
static bool goes_before(struct tool_place a, struct tool_place b)
{
	if (a.pmu != b.pmu || !a.domain || !b.domain)
		return false;
	return a.domain->type != b.domain->type ? a.domain->type < b.domain->type
	                                        : a.domain->index < b.domain->index;
}

static size_t add_place(struct tool_place *places, size_t count, struct tool_place place)
{
	size_t at = count;

	for (size_t i = 0; i < count; i++)
		if (places[i].pmu == place.pmu && places[i].domain == place.domain)
			return count;
	for (; at && goes_before(place, places[at - 1]); at--)
		places[at] = places[at - 1];
	places[at] = place;
	return count + 1;
}

json_t *tool_meter_counts(const struct tool_meter *meter, bool interval)
{
	json_t *counts = json_array();

	for (size_t i = 0; i < meter->count; i++) {
		const struct tool_event *event = &meter->events[i];
		struct tool_place *places = tool_need(calloc(event->plan->count, sizeof *places));
		size_t count = 0;

		for (size_t term = 0; term < event->plan->count; term++)
			count = add_place(places, count, event->places[term]);
		for (size_t place = 0; place < count; place++)
			json_array_append_new(counts, count_of(meter, event, places[place], interval));
		free(places);
	}
	return counts;
}
