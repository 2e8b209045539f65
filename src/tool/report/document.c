/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/document.h"

#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

void *report_lengthen(void *array, size_t *count, size_t wanted, size_t item_size)
{
	for (; *count < wanted; ++*count) {
		array = tool_need(ps_make_room(array, *count, item_size));
		memset((char *)array + *count * item_size, 0, item_size);
	}
	return array;
}

const char *report_keep(struct report_document *document, const char *text)
{
	return tool_keep(&document->arena, text);
}

bool report_add_event(struct report_document *document, struct scanner *scanner, struct report_event event)
{
	size_t last = document->event_count;

	if (last == REPORT_MAX_EVENTS)
		return scan_fail(scanner, "there are more than 256 events");
	document->events = report_lengthen(document->events, &document->event_count, last + 1, sizeof event);
	document->events[last] = event;
	return true;
}

struct report_stay *report_add_stay(struct report_document *document, const char *region, long thread)
{
	size_t last = document->stay_count;

	document->stays =
	        report_lengthen(document->stays, &document->stay_count, last + 1, sizeof *document->stays);
	document->stays[last] =
	        (struct report_stay){.region = report_keep(document, region), .thread = thread};
	return &document->stays[last];
}

struct report_tally *report_tally_at(struct report_stay *stay, size_t event)
{
	stay->tallies = report_lengthen(stay->tallies, &stay->tally_count, event + 1, sizeof *stay->tallies);
	return &stay->tallies[event];
}

struct report_tally report_tally_of(const struct report_stay *stay, size_t event)
{
	return event < stay->tally_count ? stay->tallies[event] : (struct report_tally){0};
}

bool report_is_interval(const struct report_document *document)
{
	return document->source == REPORT_STAT && document->is_interval;
}

void report_document_free(struct report_document *document)
{
	for (size_t i = 0; i < document->stay_count; i++)
		free(document->stays[i].tallies);
	free(document->stays);
	free(document->events);
	free(document->command);
	json_decref(document->notes);
	json_decref(document->metric_names);
	json_decref(document->ceilings);
	ps_arena_free(document->arena);
}
