/* SPDX-License-Identifier: BSD-3-Clause */
/* The COUNT rows of stat's documents, from the first release's on. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "machine/topology.h"
#include "tool/phrases.h"
#include "tool/report/members.h"
#include "tool/text.h"

struct row {
	struct report_event event;
	char texts[8][SCAN_LONGEST_TEXT + 1];
	size_t text_count;
	const char *pmu, *domain, *reason;
	long index, thread;
	long double value, partial, counted;
};

/* What the rows so far have had, as keys. */
struct seen {
	json_t *places, *threads;
};

static const char *hold_text(struct row *row, struct scanner *scanner)
{
	const char *text = scan_name(scanner);

	if (!text || (row->text_count == PS_COUNT(row->texts) && !scan_fail(scanner, "a member is repeated")))
		return NULL;
	return memcpy(row->texts[row->text_count++], text, strlen(text) + 1);
}

static void read_cell(struct row *row, struct scanner *scanner)
{
	if (scan_key_is(scanner, "event"))
		row->event.label = hold_text(row, scanner);
	else if (scan_key_is(scanner, "name"))
		row->event.name = hold_text(row, scanner);
	else if (scan_key_is(scanner, "spelling"))
		row->event.spelling = hold_text(row, scanner);
	else if (scan_key_is(scanner, "units"))
		row->event.units = hold_text(row, scanner);
	else if (scan_key_is(scanner, "scope"))
		row->event.scope = hold_text(row, scanner);
	else if (scan_key_is(scanner, "pmu"))
		row->pmu = hold_text(row, scanner);
	else if (scan_key_is(scanner, "domain"))
		row->domain = hold_text(row, scanner);
	else if (scan_key_is(scanner, "reason"))
		row->reason = hold_text(row, scanner);
	else if (scan_key_is(scanner, "index"))
		row->index = scan_index(scanner);
	else if (scan_key_is(scanner, "thread"))
		row->thread = scan_index(scanner);
	else if (scan_key_is(scanner, "value"))
		row->value = scan_number(scanner);
	else if (scan_key_is(scanner, "partial"))
		row->partial = scan_number(scanner);
	else if (scan_key_is(scanner, "counted"))
		row->counted = scan_number(scanner);
	else if (scan_key_is(scanner, "exact"))
		row->event.is_approximate = !scan_flag(scanner);
	else if (scan_key_is(scanner, "additive"))
		row->event.is_level = !scan_flag(scanner);
	else
		scan_skip(scanner);
}

static bool read_row(struct row *row, struct scanner *scanner)
{
	row->event = (struct report_event){0};
	row->pmu = row->domain = row->reason = NULL;
	row->text_count = 0;
	row->index = row->thread = -1;
	row->value = row->partial = row->counted = NAN;
	if (scan_enter(scanner, '{'))
		while (scan_member(scanner))
			read_cell(row, scanner);
	if (row->event.label && row->event.name)
		return !scanner->failure;
	scan_fail(scanner, "a count lacks its event or its name");
	return false;
}

/* The rows of an event follow each other, so the search starts at the last. */
static struct report_event *event_of(struct report_document *document, struct scanner *scanner,
                                     const struct report_event *given)
{
	for (size_t i = document->event_count; i--;)
		if (!strcmp(document->events[i].label, given->label) &&
		    !strcmp(document->events[i].name, given->name))
			return &document->events[i];

	struct report_event event = {.label = report_keep(document, given->label),
	                             .name = report_keep(document, given->name),
	                             .spelling = report_keep(document, given->spelling),
	                             .units = report_keep(document, given->units ? given->units : ""),
	                             .scope = report_keep(document, given->scope)};
	return report_add_event(document, scanner, event) ? &document->events[document->event_count - 1]
	                                                  : NULL;
}

static struct report_stay *stay_of(struct report_document *document, json_t *threads, long thread)
{
	char key[sizeof "-9223372036854775808"] = "";

	if (thread >= 0)
		snprintf(key, sizeof key, "%ld", thread);

	const json_t *index = json_object_get(threads, key);
	if (index)
		return &document->stays[json_integer_value(index)];
	json_object_set_new(threads, key, json_integer((json_int_t)document->stay_count));
	return report_add_stay(document, NULL, thread);
}

/* An event that stat was given twice has all its rows twice. */
static bool is_repeated(const struct row *row, size_t event, const struct report_tally *tally, json_t *places)
{
	if (!row->pmu && !row->domain)
		return tally->is_given;

	char *place = tool_format("%zu %ld %ld %s %s", event, row->thread, row->index,
	                          row->domain ? row->domain : "", row->pmu ? row->pmu : "");
	bool is_seen = json_object_get(places, place) != NULL;

	json_object_set_new_nocheck(places, place, json_true());
	free(place);
	return is_seen;
}

static const char *gap_in(const struct row *row)
{
	if (isnan(row->value))
		return row->reason ? row->reason : "it was not counted";
	/* The first release gave this 0 as a count. */
	if (!row->event.scope && row->value == 0 && row->counted < 1)
		return "nothing happened while it had a counter";
	return NULL;
}

static void add_row(struct report_document *document, struct scanner *scanner, const struct row *row,
                    const struct seen *seen)
{
	struct report_event *event = event_of(document, scanner, &row->event);

	if (!event || (row->reason && strstr(row->reason, TOOL_COUNTS_FOR_THE_JOB)))
		return;

	size_t index = (size_t)(event - document->events);
	struct report_tally *tally = report_tally_at(stay_of(document, seen->threads, row->thread), index);
	if (is_repeated(row, index, tally, seen->places))
		return;
	if (row->event.scope && event->scope && strcmp(row->event.scope, event->scope) != 0)
		event->scope = report_keep(document, row->event.scope);
	event->is_approximate |= row->event.is_approximate;
	event->is_level |= row->event.is_level;
	if (event->is_level && tally->is_given)
		tally->gap = REPORT_NO_SUM;
	tally->is_given = true;
	tally->is_estimated |= row->counted < 1;
	tally->value += !isnan(row->value) ? row->value : !isnan(row->partial) ? row->partial : 0;
	if (!tally->gap)
		tally->gap = report_keep(document, gap_in(row));
}

void report_read_counts(struct report_document *document, struct scanner *scanner)
{
	struct seen seen = {json_object(), json_object()};
	struct row row;

	if (document->event_count)
		scan_fail(scanner, "a member is repeated");
	if (scan_enter(scanner, '['))
		while (scan_item(scanner) && read_row(&row, scanner))
			add_row(document, scanner, &row, &seen);
	json_decref(seen.places);
	json_decref(seen.threads);
}

static bool is_domain(const char *scope)
{
	enum ps_domain_type type;

	return !strcmp(scope, ps_domain_type_name(PS_DOMAIN_SYSTEM)) || ps_domain_type_named(scope, &type);
}

/* By default a node's first rank has the whole node's count, and a domain's is elected. */
static enum report_sharing sharing_of(const struct report_document *document,
                                      const struct report_event *event)
{
	if (document->target && !strcmp(document->target, "all") && !report_names_shared(event->name, NULL))
		return REPORT_COPIED;
	if (!event->scope)
		return report_names_shared(event->name, NULL) ? REPORT_COPIED : REPORT_OWN;
	if (!is_domain(event->scope))
		return REPORT_OWN;

	int once = report_once_in(event->name);
	if (once >= 0)
		return once ? REPORT_ONCE : REPORT_COPIED;
	return document->local_rank >= 0 && !strcmp(event->scope, "system") ? REPORT_COPIED : REPORT_ONCE;
}

void report_finish_counts(struct report_document *document)
{
	if (!(document->start >= 0 && document->end >= document->start))
		document->refusal = "has no sound start and end";
	else if (!document->event_count)
		document->refusal = "holds no count, as stat had no event that it could count";
	if (!document->stay_count)
		report_add_stay(document, NULL, -1);
	for (size_t i = 0; i < document->stay_count; i++)
		document->stays[i].seconds = document->end - document->start;
	for (size_t i = 0; i < document->event_count; i++)
		document->events[i].sharing = sharing_of(document, &document->events[i]);
}
