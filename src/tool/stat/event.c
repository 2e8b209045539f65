/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/event.h"

#include <stdlib.h>

#include "tool/text.h"

bool tool_view_binds_to_cpus(const struct tool_view *view)
{
	return view->counts_cpus || view->split == TOOL_PER_DOMAIN;
}

static int bind_to_cpus(const struct tool_view *view, struct ps_plan **plan, struct ps_error *error)
{
	struct ps_plan *whole = *plan;
	const struct ps_domain *system;
	size_t count;

	if (!tool_view_binds_to_cpus(view) || whole->counters->unit || whole->counters->cpu >= 0 ||
	    whole->is_level)
		return PS_OK;

	int cause = ps_machine_domains(view->machine, PS_DOMAIN_SYSTEM, &system, &count, error);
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
static const struct ps_domain *domain_of(const struct tool_view *view, const struct ps_counter *counter)
{
	const struct ps_domain *domain = NULL;
	struct ps_cpuset cpus = {0};

	if (counter->unit)
		cpus = counter->unit->cpus;
	else if (counter->cpu >= 0)
		ps_cpuset_add(&cpus, counter->cpu);
	else
		return NULL;
	if (view->split == TOOL_PER_DOMAIN)
		domain = domain_around(view->machine, view->domain_type, &cpus);
	if (!domain)
		domain = domain_around(view->machine, counter->unit ? counter->unit->scope : PS_DOMAIN_CPU,
		                       &cpus);
	return domain ? domain : domain_around(view->machine, PS_DOMAIN_SYSTEM, &cpus);
}

static struct tool_place place_of(const struct tool_view *view, const struct ps_plan *plan,
                                  const struct ps_counter *counter)
{
	bool per_pmu = view->split == TOOL_PER_PMU || view->split == TOOL_PER_UNIT;
	bool is_partial = plan->coverage != PS_COVERS_ALL && ps_machine_is_hybrid(view->machine);
	struct tool_place place = {0};

	if (counter->unit ? per_pmu : counter->pmu->kind == PS_PMU_CORE && (per_pmu || is_partial))
		place.pmu = counter->pmu;
	if (view->split == TOOL_PER_DOMAIN || (view->split == TOOL_PER_UNIT && counter->unit))
		place.domain = domain_of(view, counter);
	return place;
}

int tool_event_make(struct tool_event *event, const struct tool_view *view, struct ps_plan *plan,
                    struct ps_error *error)
{
	int cause = bind_to_cpus(view, &plan, error);

	if (!cause && plan->is_level && !plan->counters->unit && view->has_many_subjects)
		cause = ps_fail(error, PS_UNSUPPORTED,
		                "%s is a reading, which cannot be added up over threads or CPUs", plan->name);
	if (cause) {
		ps_plan_free(plan);
		return cause;
	}
	event->plan = plan;
	event->places = tool_need(calloc(plan->count, sizeof *event->places));
	for (size_t i = 0; i < plan->count; i++)
		event->places[i] = place_of(view, plan, &plan->counters[i]);
	return PS_OK;
}

void tool_event_free(struct tool_event *event)
{
	ps_plan_free(event->plan);
	free(event->places);
}
