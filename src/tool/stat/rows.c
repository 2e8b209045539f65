/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/rows.h"

#include <stdlib.h>
#include <string.h>

#include "tool/stat/ratio.h"
#include "tool/text.h"

struct places {
	struct tool_place *at;
	size_t count;
};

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

static struct places places_of(const struct tool_event *event)
{
	struct places places = {tool_need(calloc(event->plan->count, sizeof *places.at)), 0};

	for (size_t i = 0; i < event->plan->count; i++)
		places.count = add_place(places.at, places.count, event->places[i]);
	return places;
}

/* A formula is split only as all its operands are; or by core type, if some of those lack one. */
static struct places common_places(const struct tool_event *operands, size_t count)
{
	struct places common = places_of(operands);

	for (size_t i = 0; i < count; i++) {
		struct places own = places_of(&operands[i]);

		if (operands[i].plan->coverage == PS_COVERS_SOME) {
			free(common.at);
			return own;
		}
		if (own.count != common.count || memcmp(own.at, common.at, own.count * sizeof *own.at) != 0) {
			common.at[0] = (struct tool_place){0};
			common.count = 1;
		}
		free(own.at);
	}
	return common;
}

static long long value_of(const struct tool_event *event, struct tool_place place, bool interval,
                          double tallied)
{
	bool is_whole = !place.pmu && !place.domain && !interval; /* then no double has rounded it */

	return is_whole ? event->value : (long long)(tallied + (tallied < 0 ? -0.5 : 0.5));
}

/* What a name comes to in one place. */
struct result {
	long long value;
	double share;
	const char *reason;
	bool has_value; /* with a reason, it is a part of the whole */
	bool is_ceded;
	const char *scope;
};

static void evaluate(const struct tool_name *name, const double *operands, struct result *result,
                     json_t *notes)
{
	if (ps_expression_evaluate(name->expression, operands, &result->value))
		return;
	result->has_value = false;
	if (result->reason)
		return;
	result->reason = "the formula has no value for these counts";
	result->share = -1;

	char *note = tool_format("The formula of %s divided by 0, or its value passed 63 bits.", name->name);
	tool_json_add_once(notes, note);
	free(note);
}

static struct result result_of(const struct tool_session *session, const struct tool_name *name,
                               struct tool_place place, bool interval)
{
	const struct tool_event *events = &session->events[name->first];
	struct result result = {
	        .share = -1, .has_value = true, .scope = tool_scope(events->plan, place.domain)};
	double operands[PS_CSV_MAX_OPERANDS];

	for (size_t i = 0; i < name->count; i++) {
		struct tool_tally tally = tool_tally(&events[i], place, interval);

		result.value = value_of(&events[i], place, interval, tally.value);
		operands[i] = (double)result.value;
		result.has_value &= !tally.reason || tally.is_partial;
		result.is_ceded |= tally.is_ceded;
		if (events[i].plan->counters->unit)
			result.scope = tool_scope(events[i].plan, place.domain);
		if (!result.reason)
			result.reason = tally.reason;
		if (tally.share >= 0 && (result.share < 0 || tally.share < result.share))
			result.share = tally.share;
	}
	if (result.has_value && name->expression)
		evaluate(name, operands, &result, session->notes);
	/* Scaling cannot make an estimate of 0: all may have happened while the event had no counter. */
	if (!result.reason && !result.value && result.share >= 0 && result.share < 1 &&
	    !events->plan->is_level)
		result.reason =
		        "nothing happened while it had a counter, and others held them for the rest of "
		        "the time";
	return result;
}

static json_t *make_row(const struct tool_name *name, struct tool_place place, struct result result,
                        const char *units, json_t *ratio)
{
	bool is_partial = result.reason && result.has_value && result.value;

	return json_pack(
	        "{so so so so so so so so sb so so so ss sb}", "event", tool_json_text(name->label), "name",
	        tool_json_text(name->name), "pmu", tool_json_text(place.pmu ? place.pmu->name : NULL),
	        "domain", tool_json_text(place.domain ? ps_domain_type_name(place.domain->type) : NULL),
	        "index", place.domain ? json_integer(place.domain->index) : json_null(), "value",
	        result.reason ? json_null() : json_integer(result.value), "units", tool_json_text(units),
	        "counted", result.share < 0 ? json_null() : json_real(result.share), "exact", name->is_exact,
	        "ratio", ratio, "reason", tool_json_text(result.reason), "partial",
	        is_partial ? json_integer(result.value) : json_null(), "scope", result.scope, "estimated",
	        !result.reason && result.share >= 0 && result.share < 1);
}

static void note_ceded(const struct tool_session *session, const struct tool_name *name)
{
	char *note = tool_format("%s leaves out the units that another of the job's processes counts.",
	                         name->label);

	tool_json_add_once(session->notes, note);
	free(note);
}

static void add_rows(json_t *rows, const struct tool_session *session, const struct tool_name *name,
                     bool interval)
{
	const struct tool_event *events = &session->events[name->first];
	struct places places = common_places(events, name->count);

	for (const struct tool_place *place = places.at; place < places.at + places.count; place++) {
		struct result result = result_of(session, name, *place, interval);
		json_t *ratio = name->expression || result.reason || result.is_ceded
		                        ? json_null()
		                        : tool_ratio(session, events, *place, interval);

		if (result.is_ceded)
			note_ceded(session, name);
		json_array_append_new(rows, make_row(name, *place, result,
		                                     name->expression ? "" : events->plan->units, ratio));
	}
	free(places.at);
}

json_t *tool_rows(const struct tool_session *session, bool interval)
{
	json_t *rows = json_array();

	for (const struct tool_name *name = session->names; name < session->names + session->name_count;
	     name++)
		if (name->refusal)
			json_array_append_new(
			        rows, make_row(name, (struct tool_place){0},
			                       (struct result){.reason = name->refusal, .scope = name->scope},
			                       "", json_null()));
		else
			add_rows(rows, session, name, interval);
	return rows;
}
