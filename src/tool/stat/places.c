/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/places.h"

#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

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

static struct tool_places places_of_event(const struct tool_event *event)
{
	struct tool_places places = {tool_need(calloc(event->plan->count, sizeof *places.at)), 0};

	for (size_t i = 0; i < event->plan->count; i++)
		places.count = add_place(places.at, places.count, event->places[i]);
	return places;
}

/* What the operands of a formula have in common so far. */
struct common {
	struct tool_places places;
	bool is_settled, is_shared;
};

/* A formula is split only as all its operands are; or by core type, if some of those lack one. */
static void add_operand(struct common *common, const struct tool_event *event)
{
	struct tool_places own = places_of_event(event), *places = &common->places;

	common->is_shared |= event->plan->counters->unit != NULL;
	if (!common->is_settled && (!places->at || event->plan->coverage == PS_COVERS_SOME)) {
		free(places->at);
		*places = own;
		common->is_settled = event->plan->coverage == PS_COVERS_SOME;
		return;
	}
	if (!common->is_settled &&
	    (own.count != places->count || memcmp(own.at, places->at, own.count * sizeof *own.at) != 0)) {
		places->at[0] = (struct tool_place){0};
		places->count = 1;
	}
	free(own.at);
}

/* One that ended before counting began has no row. */
static bool is_present(const struct tool_subject *thread, struct tool_span span)
{
	return !thread->has_units && thread->has_started && !(thread->is_past && span.is_interval);
}

static struct tool_places for_each_thread(const struct tool_session *session, struct tool_places whole,
                                          struct tool_span span)
{
	struct tool_places places = {
	        tool_need(calloc(whole.count * session->subject_count + 1, sizeof *places.at)), 0};

	for (size_t i = 0; i < session->subject_count; i++)
		for (size_t k = 0; k < whole.count && is_present(session->subjects[i], span); k++) {
			places.at[places.count] = whole.at[k];
			places.at[places.count++].thread = session->subjects[i];
		}
	free(whole.at);
	places.count += !places.count; /* the whole then says why nothing was counted */
	return places;
}

struct tool_places tool_places_of(const struct tool_session *session, const struct tool_name *const *names,
                                  size_t count, struct tool_span span)
{
	struct common common = {0};

	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < names[i]->count; k++)
			add_operand(&common, &session->events[names[i]->first + k]);
	if (session->view.split == TOOL_PER_THREAD && !common.is_shared)
		return for_each_thread(session, common.places, span);
	return common.places;
}

void tool_place_describe(struct tool_place place, json_t *row)
{
	json_object_set_new(row, "pmu", tool_json_text(place.pmu ? place.pmu->name : NULL));
	json_object_set_new(row, "domain",
	                    tool_json_text(place.domain ? ps_domain_type_name(place.domain->type) : NULL));
	json_object_set_new(row, "index", place.domain ? json_integer(place.domain->index) : json_null());
	json_object_set_new(row, "thread",
	                    place.thread ? json_integer(place.thread->options.pid) : json_null());
	json_object_set_new(row, "thread_name", tool_json_text(place.thread ? place.thread->name : NULL));
}
