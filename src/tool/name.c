/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tool/text.h"

enum {
	LONGEST_STEM = 96,
	MAX_MISSES = 5,
};

bool tool_skip_prefix(const char **name, const char *prefix)
{
	bool has_it = !strncasecmp(*name, prefix, strlen(prefix));

	if (has_it)
		*name += strlen(prefix);
	return has_it;
}

const char *tool_stem(const char *name, size_t *length)
{
	for (const char *colons; (colons = strstr(name, "::"));)
		name = colons + strspn(colons, ":");
	tool_skip_prefix(&name, "PAPI_");
	*length = strcspn(name, ":");
	return name;
}

const struct ps_concept *tool_concept_of(const char *name)
{
	size_t length;

	tool_skip_prefix(&name, "perf_event:::");
	if (!tool_skip_prefix(&name, "PAPI_") && !tool_skip_prefix(&name, "concept::"))
		return NULL;
	length = strcspn(name, ":");

	char *stem = tool_format("%.*s", (int)length, name);
	const struct ps_concept *concept = ps_concept_named(stem);
	free(stem);
	return concept;
}

static int plan_on_core_side(const struct tool_call *call, const char *name, struct ps_plan **out,
                             struct ps_error *error)
{
	bool is_preset = tool_skip_prefix(&name, "PAPI_");
	char *full = tool_format("%s%s", is_preset ? "concept::" : "", name);
	int cause = ps_catalog_plan(call->catalog, PS_SIDE_CORE, full, out, error);

	free(full);
	return cause;
}

static bool has_uncore_prefix(const struct tool_call *call, const char *name)
{
	const char *const *prefixes, *colons = strstr(name, "::");
	struct ps_error error;
	size_t count;

	if (!colons || ps_catalog_prefixes(call->catalog, PS_SIDE_UNCORE, &prefixes, &count, &error))
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *rest = name;

		if (tool_skip_prefix(&rest, prefixes[i]) && rest == colons)
			return true;
	}
	return false;
}

int tool_plan(const struct tool_call *call, const char *name, struct ps_plan **out, struct ps_error *error)
{
	struct ps_error second;

	if (tool_skip_prefix(&name, TOOL_CAPABILITY_PREFIX))
		return ps_fail(error, PS_UNSUPPORTED, "%s is a capability, not an event; see 'pmuscope caps'",
		               name);
	if (tool_skip_prefix(&name, "perf_event:::"))
		return plan_on_core_side(call, name, out, error);
	if (tool_skip_prefix(&name, "perf_event_uncore:::") || has_uncore_prefix(call, name))
		return ps_catalog_plan(call->catalog, PS_SIDE_UNCORE, name, out, error);

	int cause = plan_on_core_side(call, name, out, error);
	if ((cause != PS_NO_EVENT && cause != PS_NO_PMU) || tool_concept_of(name))
		return cause;

	/* As in PAPI, the uncore side gets the names that are left. Its refusal counts if it knows the name.
	 */
	int other = ps_catalog_plan(call->catalog, PS_SIDE_UNCORE, name, out, &second);
	if (other == PS_NO_EVENT || other == PS_NO_PMU)
		return cause;
	if (other)
		*error = second;
	return other;
}

static int folded(char letter)
{
	return letter == '-' || letter == '.' ? '_' : toupper((unsigned char)letter);
}

/* How many letters must be inserted, dropped, changed or swapped to make one of the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	static size_t cost[LONGEST_STEM + 1][LONGEST_STEM + 1];

	if (a_length > LONGEST_STEM || b_length > LONGEST_STEM)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			size_t least = i + j;

			if (i && j)
				least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
				            cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
			if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) &&
			    folded(a[i - 2]) == folded(b[j - 1]))
				least = MIN(least, cost[i - 2][j - 2] + 1);
			cost[i][j] = least;
		}
	return cost[a_length][b_length];
}

/* The names at the least distance so far. */
struct search {
	const char *stem;
	size_t length, distance;
	json_t *names;
};

static void consider(struct search *search, const char *name)
{
	size_t length;
	const char *stem = tool_stem(name, &length);
	size_t distance = edit_distance(search->stem, search->length, stem, length);

	if (distance < search->distance) {
		search->distance = distance;
		json_array_clear(search->names);
	}
	if (distance == search->distance && json_array_size(search->names) < MAX_MISSES)
		tool_json_add_once(search->names, name);
}

static void consider_concepts(struct search *search, bool as_presets)
{
	for (size_t i = 0; i < ps_concept_count; i++) {
		char *name = tool_format(
		        "%s%s",
		        as_presets && ps_concepts[i].is_preset ? "PAPI_" : "concept::", ps_concepts[i].name);

		consider(search, name);
		free(name);
	}
}

json_t *tool_near_misses(const struct tool_call *call, const char *name, enum ps_cause cause)
{
	struct search search = {.names = json_array()};
	const struct ps_entry *entries;
	struct ps_error error;
	size_t count;

	if ((cause != PS_NO_EVENT && cause != PS_NO_PMU) || tool_concept_of(name))
		return search.names;
	search.stem = tool_stem(name, &search.length);
	search.distance = 1 + search.length / 5;
	consider_concepts(&search, !strstr(name, "::"));
	for (enum ps_side side = PS_SIDE_CORE; side < PS_SIDES; side++)
		if (!ps_catalog_list(call->catalog, side, &entries, &count, &error))
			for (size_t i = 0; i < count; i++)
				if (!tool_concept_of(entries[i].name))
					consider(&search, entries[i].name);
	return search.names;
}

const char *tool_scope_of(const struct ps_plan *plan)
{
	enum ps_domain_type largest = PS_DOMAIN_TYPES;

	for (size_t i = 0; i < plan->count; i++)
		if (plan->terms[i].unit && plan->terms[i].unit->scope < largest)
			largest = plan->terms[i].unit->scope;
	return largest == PS_DOMAIN_TYPES ? "thread" : ps_domain_type_name(largest);
}

json_t *tool_core_pmus_of(const struct ps_plan *plan)
{
	json_t *names = json_array();

	for (size_t i = 0; i < plan->count; i++)
		if (plan->terms[i].pmu->kind == PS_PMU_CORE)
			tool_json_add_once(names, plan->terms[i].pmu->name);
	return names;
}
