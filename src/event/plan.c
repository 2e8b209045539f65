/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/plan.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "machine/driver.h"

void ps_plan_free(struct ps_plan *plan)
{
	if (!plan)
		return;
	free(plan->name);
	free(plan->description);
	free(plan->approximation);
	free(plan->counters);
	free(plan);
}

bool ps_plan_is_derived(const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct ps_counter *counter = &plan->counters[i];

		if (counter->weight != plan->divisor)
			return true;
		/* Only counters on different core types count at different times. */
		if (i && (counter->pmu == counter[-1].pmu || counter->pmu->kind != PS_PMU_CORE ||
		          counter[-1].pmu->kind != PS_PMU_CORE))
			return true;
	}
	return false;
}

bool ps_plan_has_groups(const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->counters[i].pmu->kind != PS_PMU_TASK &&
		    ps_counters_together(&plan->counters[i], plan->count - i) > 1)
			return true;
	return false;
}

void ps_plan_cpus(const struct ps_plan *plan, struct ps_cpuset *cpus)
{
	*cpus = (struct ps_cpuset){0};
	for (size_t i = 0; i < plan->count; i++)
		if (plan->counters[i].pmu->kind == PS_PMU_CORE)
			ps_cpuset_unite(cpus, &plan->counters[i].pmu->cpus);
}

bool ps_plan_covers(const struct ps_plan *plan, const struct ps_cpuset *affinity)
{
	struct ps_cpuset covered;

	ps_plan_cpus(plan, &covered);
	return ps_cpuset_within(affinity, &covered);
}

int ps_plan_check_own(const struct ps_plan *plan, struct ps_error *error)
{
	if (plan->counters->unit)
		return ps_fail(error, PS_NO_EVENT, "a preset cannot count the uncore event %s", plan->name);
	return PS_OK;
}

/* A copy with no counters yet, and room for that many. */
static struct ps_plan *copy_empty(const struct ps_plan *plan, size_t room)
{
	struct ps_plan *copy = malloc(sizeof *copy);

	if (!copy)
		return NULL;
	*copy = *plan;
	copy->name = strdup(plan->name);
	copy->description = strdup(plan->description);
	copy->approximation = plan->approximation ? strdup(plan->approximation) : NULL;
	copy->counters = calloc(room, sizeof *copy->counters);
	copy->count = 0;
	if (!copy->name || !copy->description || !copy->approximation != !plan->approximation ||
	    !copy->counters) {
		ps_plan_free(copy);
		return NULL;
	}
	return copy;
}

struct ps_plan *ps_plan_copy(const struct ps_plan *plan)
{
	struct ps_plan *copy = copy_empty(plan, plan->count);

	for (; copy && copy->count < plan->count; copy->count++)
		copy->counters[copy->count] = plan->counters[copy->count];
	return copy;
}

struct ps_plan *ps_plan_on_each_cpu(const struct ps_plan *plan, const struct ps_cpuset *cpus)
{
	struct ps_plan *copy = copy_empty(plan, plan->count * (size_t)ps_cpuset_count(cpus));

	if (!copy)
		return NULL;
	for (size_t first = 0, size; first < plan->count; first += size) {
		const struct ps_pmu *pmu = plan->counters[first].pmu;

		size = ps_counters_together(&plan->counters[first], plan->count - first);
		ps_cpuset_each (cpu, cpus)
			for (size_t i = 0;
			     i < size && (pmu->kind != PS_PMU_CORE || ps_cpuset_has(&pmu->cpus, cpu)); i++) {
				copy->counters[copy->count] = plan->counters[first + i];
				copy->counters[copy->count++].cpu = cpu;
			}
	}
	return copy;
}

bool ps_plan_has_parts(const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (ps_driver_disjoint_masks(&plan->counters[i]))
			return ps_plan_is_derived(plan); /* one counter must stay one, to be sampled */
	return false;
}

struct ps_plan *ps_plan_in_parts(const struct ps_plan *plan)
{
	struct ps_plan *copy = copy_empty(plan, plan->count * CHAR_BIT);

	for (size_t i = 0; copy && i < plan->count; i++) {
		uint64_t masks = ps_driver_disjoint_masks(&plan->counters[i]), rest = masks;

		do {
			struct ps_counter *part = &copy->counters[copy->count++];

			*part = plan->counters[i];
			part->encoding.config[0] ^= masks ^ (rest & -rest);
			rest &= rest - 1;
		} while (rest);
	}
	return copy;
}

static void describe_units(const struct ps_plan *plan, struct ps_text *text)
{
	const struct ps_unit *first = plan->counters[0].unit;
	size_t units = 1;

	for (size_t i = 1; i < plan->count; i++)
		units += plan->counters[i].unit != plan->counters[i - 1].unit;
	ps_text_format(text, " Shared: %s counts for a whole %s, other jobs included.", first->pmu->family,
	               ps_domain_type_name(first->scope));
	if (units > 1)
		ps_text_format(text, " The sum over its %zu units is not atomic.", units);
}

static void describe_cores(const struct ps_plan *plan, struct ps_text *text)
{
	ps_text_add(text, " Counted only on ");
	for (size_t i = 0; i < plan->count; i++)
		if (!i || plan->counters[i].pmu != plan->counters[i - 1].pmu)
			ps_text_format(text, "%s%s", i ? ", " : "", plan->counters[i].pmu->name);
	ps_text_add(text, ".");
}

void ps_plan_describe(const struct ps_plan *plan, struct ps_text *text)
{
	if (text->length && text->data[text->length - 1] != '.')
		ps_text_add(text, ".");
	if (plan->approximation) {
		ps_text_add(text, " Approximate: ");
		ps_text_add(text, plan->approximation);
		ps_text_add(text, ".");
	}
	if (plan->is_level)
		ps_text_add(text, " A level, not a running total.");
	if (plan->counters[0].unit)
		describe_units(plan, text);
	else if (plan->coverage != PS_COVERS_ALL)
		describe_cores(plan, text);
}
