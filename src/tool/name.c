/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/name.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "event/perf.h"
#include "tool/metric/table.h"
#include "tool/text.h"

enum {
	LONGEST_STEM = 96,
	MAX_MISSES = 5,
};

bool tool_skip_prefix(const char **name, const char *prefix)
{
	const char *rest = ps_text_after(*name, prefix);

	if (rest)
		*name = rest;
	return rest != NULL;
}

const char *tool_stem(const char *name, size_t *length)
{
	for (const char *colons; (colons = strstr(name, "::"));)
		name = colons + strspn(colons, ":");
	tool_skip_prefix(&name, "PAPI_");
	*length = strcspn(name, ":");
	return name;
}

char *tool_pattern_of(const struct tool_call *call, const char *pattern)
{
	struct ps_error error;
	struct ps_text ours;
	size_t length;

	if (!strchr(pattern, '/') || ps_perf_translate(call->machine, pattern, &ours, &error))
		return tool_format("%s", pattern);

	const char *stem = tool_stem(ours.data, &length);
	return tool_format("%.*s", (int)(stem + length - ours.data), ours.data);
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

int tool_resolve(const struct tool_call *call, const char *name, struct ps_meaning *meaning,
                 struct ps_error *in_papi, struct ps_error *error)
{
	struct ps_error refusal;

	if (!in_papi)
		in_papi = &refusal;
	in_papi->cause = PS_OK;
	*meaning = (struct ps_meaning){0};
	if (tool_skip_prefix(&name, TOOL_CAPABILITY_PREFIX))
		return ps_capability_check(name, error)
		               ? (int)error->cause
		               : ps_fail(error, PS_UNSUPPORTED,
		                         "%s is a capability, not an event; see 'pmuscope caps'", name);

	int cause = ps_catalog_resolve(call->catalog, PS_ANY_SIDE, name, meaning, error);
	tool_skip_prefix(&name, "perf_event:::");
	if (!cause || !tool_concept_of(name) || !tool_skip_prefix(&name, "PAPI_"))
		return cause;

	char *concept = tool_format("concept::%s", name);
	*in_papi = *error;
	cause = ps_catalog_resolve(call->catalog, PS_SIDE_CORE, concept, meaning, error);
	free(concept);
	/* A line of a CSV file that is no weighted sum serves only as the preset, whose refusal says more. */
	if (cause == PS_UNSUPPORTED && !strchr(name, ':'))
		*error = *in_papi;
	return cause ? (int)error->cause : PS_OK;
}

bool tool_is_exact(const struct ps_meaning *meaning)
{
	for (size_t i = 0; i < meaning->count; i++)
		if (meaning->plans[i]->approximation)
			return false;
	return !meaning->definition || !meaning->definition->note;
}

struct mistakes {
	const char *subject;
	json_t *texts, *seen;
};

static void add_mistake(void *context, const char *subject, const char *text)
{
	const struct mistakes *mistakes = context;

	if ((subject && mistakes->subject && ps_compare_caseless(subject, mistakes->subject)) ||
	    json_object_get(mistakes->seen, text))
		return;
	json_object_set_new_nocheck(mistakes->seen, text, json_true());
	json_array_append_new(mistakes->texts, tool_json_text(text));
}

json_t *tool_mistakes(const struct tool_call *call, const char *subject)
{
	struct mistakes mistakes = {subject, json_array(), json_object()};
	struct tool_metrics *metrics = NULL;
	struct ps_error error;

	ps_catalog_review(call->catalog, &(struct ps_reporter){add_mistake, &mistakes});
	if (!subject && tool_metrics_open(&metrics, call->settings.tables, call->machine, &error))
		add_mistake(&mistakes, NULL, error.text);
	tool_metrics_close(metrics);
	json_decref(mistakes.seen);
	return mistakes.texts;
}

static int folded(char letter)
{
	return letter == '-' || letter == '.' ? '_' : ps_upper(letter);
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
	const char *name, *stem;
	size_t length, distance;
	json_t *names;
};

static void consider(struct search *search, const char *name)
{
	size_t length;
	const char *stem = tool_stem(name, &length);
	size_t distance = edit_distance(search->stem, search->length, stem, length);

	if (!ps_compare_caseless(name, search->name))
		return; /* it is listed for its options, or for another core type */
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
		char *preset = tool_format("PAPI_%s", ps_concepts[i].name);
		char *name = tool_format("concept::%s", ps_concepts[i].name);

		consider(search, as_presets && ps_preset_named(preset) ? preset : name);
		free(preset);
		free(name);
	}
}

json_t *tool_near_misses(const struct tool_call *call, const char *name, enum ps_cause cause)
{
	struct search search = {.name = name, .names = json_array()};
	const struct ps_names *user_events;
	const struct ps_entry *entries;
	struct ps_error error;
	struct ps_text ours;
	size_t count;

	if ((cause != PS_NO_EVENT && cause != PS_NO_PMU) || tool_concept_of(name))
		return search.names;
	if (!ps_perf_translate(call->machine, name, &ours, &error))
		search.name = name = ours.data;
	search.stem = tool_stem(name, &search.length);
	search.distance = 1 + search.length / 5;
	consider_concepts(&search, !strstr(name, "::"));
	if (!ps_catalog_user_events(call->catalog, &user_events, &error))
		for (size_t i = 0; i < user_events->count; i++)
			consider(&search, user_events->names[i]);
	for (enum ps_side side = PS_SIDE_CORE; side < PS_SIDES; side++)
		if (!ps_catalog_list(call->catalog, side, &entries, &count, &error))
			for (size_t i = 0; i < count; i++)
				if (!tool_concept_of(entries[i].name))
					consider(&search, entries[i].name);
	return search.names;
}

const char *tool_nearest_capability(const struct tool_call *call, const char *name)
{
	size_t least = SIZE_MAX, nearest = 0;

	for (size_t i = 0; i < ps_capabilities_count(call->capabilities); i++) {
		const char *other = ps_capabilities_name(call->capabilities, i);
		size_t distance = edit_distance(name, strcspn(name, "="), other, strlen(other));

		if (distance < least) {
			least = distance;
			nearest = i;
		}
	}
	return ps_capabilities_name(call->capabilities, nearest);
}

const char *tool_scope_of(struct ps_plan *const *plans, size_t count)
{
	enum ps_domain_type largest = PS_DOMAIN_TYPES;

	for (struct ps_plan *const *plan = plans; plan < plans + count; plan++)
		for (size_t i = 0; i < (*plan)->count; i++)
			if ((*plan)->counters[i].unit)
				largest = MIN(largest, (*plan)->counters[i].unit->scope);
	return largest == PS_DOMAIN_TYPES ? "thread" : ps_domain_type_name(largest);
}

json_t *tool_core_pmus_of(struct ps_plan *const *plans, size_t count)
{
	json_t *names = json_array();

	for (struct ps_plan *const *plan = plans; plan < plans + count; plan++)
		for (size_t i = 0; i < (*plan)->count; i++)
			if ((*plan)->counters[i].pmu->kind == PS_PMU_CORE)
				tool_json_add_once(names, (*plan)->counters[i].pmu->name);
	return names;
}
