/* SPDX-License-Identifier: BSD-3-Clause */
/* What PAPI's high-level API writes: each execution of each region, by thread. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/report/members.h"
#include "tool/text.h"

#define PARENT "parent_region_id"

/* PAPI's components that give every thread the count of its whole process. */
#define PROCESS_COMPONENTS "io sde"

enum {
	DEEPEST = 64 /* PAPI nests 10 regions */
};

struct execution {
	long double id, parent, nanoseconds;
	size_t stay;         /* SIZE_MAX until it has a name */
	long double *values; /* by event */
};

struct thread {
	struct report_document *document;
	struct scanner *scanner;
	long number;
	json_t *regions; /* the document's, as keys */
	json_t *stays;   /* its indices, by region */

	/* The executions around the next one, outermost first. */
	struct {
		long double id;
		size_t stay;
	} open[DEEPEST];
	size_t depth;

	/* A program that has sorted the keys puts "10" before "2". Those that come early wait here. */
	struct execution *early;
	size_t early_count;
	long double next_id;
};

static enum report_sharing sharing_of(const char *name, const char *component)
{
	if (!report_names_shared(name, component))
		return REPORT_OWN;
	return report_once_in(name) > 0 ? REPORT_ONCE : REPORT_COPIED;
}

/* From a guess on, as the members of an execution come in order. The count of events if there is none. */
static size_t event_named(const struct report_document *document, const struct scanner *scanner, size_t guess)
{
	for (size_t i = 0; i < document->event_count; i++) {
		size_t event = (guess + i) % document->event_count;

		if (scan_key_is(scanner, document->events[event].name))
			return event;
	}
	return document->event_count;
}

static void read_definition(struct report_document *document, struct scanner *scanner)
{
	bool is_new = event_named(document, scanner, 0) == document->event_count;
	const char *name = report_keep(document, scanner->key), *component = NULL, *type = NULL;

	if (!scan_enter(scanner, '{'))
		return;
	while (scan_member(scanner))
		if (scan_key_is(scanner, "component"))
			component = report_keep(document, scan_name(scanner));
		else if (scan_key_is(scanner, "type"))
			type = report_keep(document, scan_name(scanner));
		else
			scan_skip(scanner);
	if (is_new)
		report_add_event(
		        document, scanner,
		        (struct report_event){.label = name,
		                              .name = name,
		                              .units = report_units_of(name),
		                              .sharing = sharing_of(name, component),
		                              .is_of_process =
		                                      component && ps_has_word(PROCESS_COMPONENTS, component),
		                              .is_level = type && strcmp(type, "delta") != 0});
}

void report_read_definitions(struct report_document *document, struct scanner *scanner)
{
	document->source = REPORT_PAPI;
	if (scan_enter(scanner, '{'))
		while (scan_member(scanner))
			read_definition(document, scanner);
}

/* After PAPI_hl_read it is an object, which has the readings too. */
static long double read_value(struct scanner *scanner)
{
	long double value = NAN;

	if (scan_peek(scanner) != '{')
		return scan_number(scanner);
	for (scan_enter(scanner, '{'); scan_member(scanner);)
		if (scan_key_is(scanner, "region_value"))
			value = scan_number(scanner);
		else
			scan_skip(scanner);
	return value;
}

static size_t stay_in(struct thread *thread, const char *region)
{
	const json_t *known = json_object_get(thread->stays, region);
	size_t stay = thread->document->stay_count;

	if (known)
		return (size_t)json_integer_value(known);
	json_object_set_new_nocheck(thread->regions, region, json_true());
	if (json_object_size(thread->regions) > REPORT_MAX_REGIONS)
		scan_fail(thread->scanner, "there are more than 1000 regions' names");
	json_object_set_new_nocheck(thread->stays, region, json_integer((json_int_t)stay));
	report_add_stay(thread->document, region, thread->number);
	return stay;
}

/* PAPI escapes nothing in a name. A program that has rewritten the file does, and lays it out otherwise. */
static void read_name(struct thread *thread, struct execution *execution)
{
	struct scanner *scanner = thread->scanner;
	bool is_papis = scanner->is_first_on_line && scanner->next == '"';
	const char *name = is_papis ? scan_unescaped(scanner, PARENT) : scan_name(scanner);

	if (name)
		execution->stay = stay_in(thread, name);
	if (is_papis)
		execution->parent = scan_number(scanner);
}

/* The first "cycles" is a clock. Where that is an event's name too, its count comes later and replaces it. */
static void read_members(struct thread *thread, struct execution *execution)
{
	const struct report_document *document = thread->document;
	struct scanner *scanner = thread->scanner;
	size_t event, guess = 0;

	while (scan_member(scanner))
		if (scan_key_is(scanner, "name")) {
			read_name(thread, execution);
		} else if (scan_key_is(scanner, PARENT)) {
			execution->parent = scan_number(scanner);
		} else if (scan_key_is(scanner, "real_time_nsec")) {
			execution->nanoseconds = read_value(scanner);
		} else if ((event = event_named(document, scanner, guess)) < document->event_count) {
			execution->values[event] = read_value(scanner);
			guess = event + 1;
		} else {
			scan_skip(scanner);
		}
}

/* False within an execution of the same region, which holds this one's counts already. */
static bool open_execution(struct thread *thread, const struct execution *execution)
{
	struct report_stay *stays = thread->document->stays, *stay = &stays[execution->stay];
	bool is_outermost = true;

	while (thread->depth && thread->open[thread->depth - 1].id != execution->parent)
		thread->depth--;
	for (size_t i = 0; i < thread->depth; i++)
		is_outermost &= thread->open[i].stay != execution->stay;

	const char *parent = thread->depth ? stays[thread->open[thread->depth - 1].stay].region : NULL;
	if (!stay->executions++)
		stay->parent = parent;
	else if (is_outermost && stay->parent != parent)
		stay->has_many_parents = true;
	if (thread->depth == DEEPEST)
		return scan_fail(thread->scanner, "regions are nested too deeply");
	thread->open[thread->depth].id = execution->id;
	thread->open[thread->depth++].stay = execution->stay;
	return is_outermost;
}

/* Only a multiplexed count runs backwards. */
static void add_value(struct report_tally *tally, const struct report_event *event, long double value)
{
	tally->is_given = true;
	if (isnan(value))
		tally->gap = "an execution of the region lacks it";
	else
		tally->value = event->is_level ? value : tally->value + value;
	tally->is_estimated |= value < 0 && !event->is_level;
}

static void add_execution(struct thread *thread, const struct execution *execution)
{
	struct report_document *document = thread->document;
	struct report_stay *stay = &document->stays[execution->stay];

	thread->next_id = execution->id + 1;
	if (!open_execution(thread, execution))
		return;
	stay->seconds += (double)execution->nanoseconds / 1e9;
	for (size_t i = 0; i < document->event_count; i++)
		add_value(report_tally_at(stay, i), &document->events[i], execution->values[i]);
}

static void put_off(struct thread *thread, struct execution execution)
{
	size_t size = thread->document->event_count * sizeof *execution.values;

	execution.values = memcpy(tool_need(malloc(size + 1)), execution.values, size);
	thread->early = tool_need(ps_make_room(thread->early, thread->early_count, sizeof execution));
	thread->early[thread->early_count++] = execution;
}

static int by_id(const void *a, const void *b)
{
	const struct execution *first = a, *second = b;

	return (first->id > second->id) - (first->id < second->id);
}

static void add_early(struct thread *thread)
{
	if (!thread->early)
		return;
	qsort(thread->early, thread->early_count, sizeof *thread->early, by_id);
	for (size_t i = 0; i < thread->early_count; i++) {
		add_execution(thread, &thread->early[i]);
		free(thread->early[i].values);
	}
	free(thread->early);
}

static void read_execution(struct thread *thread)
{
	long double values[REPORT_MAX_EVENTS] = {0};
	struct execution execution = {(long double)strtol(thread->scanner->key, NULL, 10), NAN, NAN, SIZE_MAX,
	                              values};

	for (size_t i = 0; i < thread->document->event_count; i++)
		values[i] = NAN;
	if (scan_enter(thread->scanner, '{'))
		read_members(thread, &execution);
	if (thread->scanner->failure || execution.stay == SIZE_MAX || !(execution.nanoseconds >= 0))
		scan_fail(thread->scanner, "a region lacks its name or its time");
	else if (execution.id > thread->next_id)
		put_off(thread, execution);
	else
		add_execution(thread, &execution);
}

static void read_thread(struct report_document *document, struct scanner *scanner, json_t *regions)
{
	struct thread thread = {.document = document, .scanner = scanner, .regions = regions};
	uint64_t number;

	if (!ps_parse_number(scanner->key, &number) || number > INT_MAX)
		scan_fail(scanner, "a thread's number should be here");
	if (!scan_enter(scanner, '{'))
		return;
	thread.number = (long)number;
	thread.stays = json_object();
	while (scan_member(scanner))
		if (!scan_key_is(scanner, "regions"))
			scan_skip(scanner);
		else if (scan_enter(scanner, '{'))
			while (scan_member(scanner))
				read_execution(&thread);
	add_early(&thread);
	json_decref(thread.stays);
}

void report_read_threads(struct report_document *document, struct scanner *scanner)
{
	json_t *regions = json_object();

	if (document->source != REPORT_PAPI)
		scan_skip(scanner);
	else if (scan_enter(scanner, '{'))
		while (scan_member(scanner))
			read_thread(document, scanner, regions);
	json_decref(regions);
}
