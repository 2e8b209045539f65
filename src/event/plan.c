/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/plan.h"

#include <stdlib.h>

void ps_plan_free(struct ps_plan *plan)
{
	if (!plan)
		return;
	free(plan->name);
	free(plan->description);
	free(plan->approximation);
	free(plan->terms);
	free(plan);
}

bool ps_plan_is_derived(const struct ps_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct ps_term *term = &plan->terms[i];

		if (term->weight != plan->divisor)
			return true;
		/* Only terms on different core types count at different times. */
		if (i && (term->pmu == term[-1].pmu || term->pmu->kind != PS_PMU_CORE ||
		          term[-1].pmu->kind != PS_PMU_CORE))
			return true;
	}
	return false;
}

void ps_plan_cpus(const struct ps_plan *plan, struct ps_cpuset *cpus)
{
	*cpus = (struct ps_cpuset){0};
	for (size_t i = 0; i < plan->count; i++)
		if (plan->terms[i].pmu->kind == PS_PMU_CORE)
			ps_cpuset_unite(cpus, &plan->terms[i].pmu->cpus);
}
