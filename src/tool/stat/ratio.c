/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/ratio.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/text.h"

/* A ratio's events as they are found: the count that it stands beside, and then the others. */
struct search {
	const struct tool_session *session;
	size_t event;
	struct tool_place place;
	struct tool_span span;
	double values[PS_MAX_STEPS];
	size_t count;
};

/* The patterns are for the stem of its name, or "in UNITS". */
static bool is_event(const struct ps_plan *plan, const char *patterns)
{
	size_t length;
	const char *start = tool_stem(plan->name, &length), *units = ps_text_after(patterns, "in ");

	if (units)
		return !strcmp(plan->units, units);

	char *stem = tool_format("%.*s", (int)length, start), *copy = tool_format("%s", patterns),
	     *rest = copy;
	bool matches = false;

	for (char *pattern; !matches && (pattern = strsep(&rest, ","));)
		matches = !fnmatch(ps_trim(pattern), stem, FNM_CASEFOLD);
	free(copy);
	free(stem);
	return matches;
}

/* All but :pmu=, for which the place stands. */
static char *qualifiers_of(const struct ps_plan *plan)
{
	size_t length;
	const char *rest = tool_stem(plan->name, &length) + length;
	char *qualifiers = tool_format("%s", "");

	for (; *rest; rest += length) {
		length = 1 + strcspn(rest + 1, ":");
		if (!ps_text_after(rest, ":pmu="))
			tool_append(&qualifiers, "%.*s", (int)length, rest);
	}
	return qualifiers;
}

static const char *family_of(const struct tool_event *event)
{
	return event->plan->counters->unit ? event->plan->counters->pmu->family : "";
}

/* Whether the other event counts wherever the first does in that place, and in the same way. */
static bool is_comparable(const struct tool_event *event, const struct tool_event *other,
                          struct tool_place place)
{
	char *ours = qualifiers_of(event->plan), *theirs = qualifiers_of(other->plan);
	bool is_alike = !ps_compare_caseless(ours, theirs) && !strcmp(family_of(event), family_of(other));

	free(theirs);
	free(ours);
	return is_alike && !other->is_dropped && (place.pmu || !other->places->pmu);
}

/* One that had the same turns is preferred. */
static bool find_other(const struct search *search, const char *patterns, double *value)
{
	const struct tool_session *session = search->session;
	const struct tool_event *event = &session->events[search->event];
	bool is_found = false;

	for (size_t i = 0; i < session->count; i++) {
		const struct tool_event *other = &session->events[i];

		if (!is_event(other->plan, patterns) || !is_comparable(event, other, search->place))
			continue;

		struct tool_tally tally = tool_tally(session, i, search->place, search->span);
		if (tally.reason || (is_found && other->bundle != event->bundle))
			continue;
		*value = (double)tally.value;
		is_found = true;
		if (other->bundle == event->bundle)
			break;
	}
	return is_found;
}

static char *find(void *context, const char *patterns, size_t *index)
{
	struct search *search = context;

	*index = search->count++;
	if (*index ? *index < PS_MAX_STEPS && find_other(search, patterns, &search->values[*index])
	           : is_event(search->session->events[search->event].plan, patterns))
		return NULL;
	return tool_format("no count matches %s", patterns);
}

/* Of a whole CPU, the clocks count its idle time too. */
static bool may_have_ratio(const struct tool_session *session, const struct ps_plan *plan)
{
	return !plan->is_level &&
	       !(!strcmp(session->scope, "system") && ps_encoding_is_clock(&plan->counters->encoding));
}

json_t *tool_ratio(const struct tool_session *session, size_t event, struct tool_place place,
                   struct tool_span span)
{
	const struct tool_metrics *metrics = session->requests->offer.metrics;
	struct tool_tally tally = tool_tally(session, event, place, span);
	struct search search = {session, event, place, span, {(double)tally.value}, 0};
	struct tool_binder binder = {metrics, find, &search, NULL};
	json_t *ratio = NULL;
	double value;

	if (tally.reason || tally.share < 0 || !may_have_ratio(session, session->events[event].plan))
		return json_null();
	for (const struct tool_metric *rule = metrics->at; !ratio && rule < metrics->at + metrics->count;
	     rule++) {
		if (rule->kind != TOOL_RATIO)
			continue;
		search.count = 0;
		if (tool_formula_value(tool_bind(&binder, rule), search.values, tool_seconds(session, span),
		                       &value))
			ratio = json_pack("{sfso}", "value", value, "units", tool_json_text(rule->units));
		tool_binder_end(&binder); /* a term has other indices in the next ratio */
	}
	return ratio ? ratio : json_null();
}
