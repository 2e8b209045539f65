/* SPDX-License-Identifier: BSD-3-Clause */
/* One document of a job's files: what a process counted, summed by thread and region. */
#ifndef PS_TOOL_REPORT_DOCUMENT_H
#define PS_TOOL_REPORT_DOCUMENT_H

#include <jansson.h>

#include "base/memory.h"
#include "tool/report/event.h"
#include "tool/report/scanner.h"

enum {
	REPORT_MAX_EVENTS = 256,
	REPORT_MAX_REGIONS = 1000,
};

enum report_source {
	REPORT_FOREIGN,
	REPORT_STAT,
	REPORT_PAPI,
	REPORT_SELFTEST,
};

struct report_tally {
	long double value;
	const char *gap; /* why a part of it is missing, or NULL */
	bool is_given, is_estimated;
};

/* A thread's time in a region, over all executions. */
struct report_stay {
	const char *region, *parent; /* NULL for the whole command; and at the top */
	long thread;                 /* -1 for the whole process */
	bool has_many_parents;
	long long executions;
	double seconds;
	struct report_tally *tallies; /* by event; the last ones may be left off */
	size_t tally_count;
};

/* A number that the document lacks is -1, or NAN; a text is NULL. */
struct report_document {
	enum report_source source;
	const char *refusal; /* why it is of no use, though it may be sound */
	long rank, size, local_rank, exit_status, signal, runs;
	const char *host, *job, *launch, *processor, *target, *target_name;
	char *command;
	double start, end;
	double written; /* by the calendar */
	bool is_interval;
	json_t *notes, *ceilings;
	json_t *metric_names; /* stat's, as keys */
	const char *ceilings_warning, *ceilings_reason;

	struct report_event *events;
	struct report_stay *stays;
	size_t event_count, stay_count;
	struct ps_arena *arena;
};

void report_document_free(struct report_document *document);

bool report_is_interval(const struct report_document *document);
struct report_tally report_tally_of(const struct report_stay *stay, size_t event);

/* A copy that lasts as long as the document; NULL for NULL. */
const char *report_keep(struct report_document *document, const char *text);

/* Takes the event's texts as they are. False if there are too many. */
bool report_add_event(struct report_document *document, struct scanner *scanner, struct report_event event);
struct report_stay *report_add_stay(struct report_document *document, const char *region, long thread);
struct report_tally *report_tally_at(struct report_stay *stay, size_t event);

/* The array, lengthened with zeros if it had fewer items than wanted. */
void *report_lengthen(void *array, size_t *count, size_t wanted, size_t item_size);

#endif
