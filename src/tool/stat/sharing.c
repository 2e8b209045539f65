/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/sharing.h"

#include <string.h>

/*
 * An election needs ranks that run at the same time, so the whole node's count goes by the local rank. A
 * domain's cannot: ranks name different ones.
 */
enum tool_sharing tool_share(const struct ps_launch *launch, struct ps_plan *plan)
{
	if (!plan->counters->unit || launch->rank < 0 || strstr(plan->name, ":once"))
		return TOOL_AS_NAMED;
	if (launch->local_rank >= 0 && !plan->counters->summed_over)
		return launch->local_rank ? TOOL_LEFT : TOOL_AS_NAMED;
	for (size_t i = 0; i < plan->count; i++)
		plan->counters[i].once = true;
	return TOOL_ELECTED;
}

const char *tool_scope(const struct ps_plan *plan, const struct ps_domain *place)
{
	const struct ps_counter *counter = plan->counters;
	const struct ps_domain *named = counter->summed_over;

	if (!counter->unit)
		return "command";
	if (place && !(named && named->type != PS_DOMAIN_CPU && ps_cpuset_within(&named->cpus, &place->cpus)))
		return ps_domain_type_name(place->type);
	if (!named)
		return ps_domain_type_name(PS_DOMAIN_SYSTEM);
	return ps_domain_type_name(named->type == PS_DOMAIN_CPU ? counter->unit->scope : named->type);
}
