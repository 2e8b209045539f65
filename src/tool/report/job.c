/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/job.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/phrases.h"
#include "tool/report/members.h"
#include "tool/text.h"

#define NOT_COUNTS "is not the JSON of stat, of selftest or of PAPI's high-level API"

enum {
	MAX_NOTES = 16,
	UTF16_START = 0xff,
};

static const struct target {
	const char *name, *words;
} targets[] = {
        {"pid", "running processes (--pid)"},
        {"cgroup", "a cgroup (--cgroup)"},
        {"all", "all that ran on the machine (--all)"},
};

struct report_job *report_job_new(const struct tool_metrics *metrics, size_t given_nodes)
{
	struct report_job *job = tool_need(calloc(1, sizeof *job));

	job->given_nodes = given_nodes;
	job->columns.metrics = metrics;
	job->metric_names = json_object();
	report_remarks_begin(&job->remarks);
	return job;
}

void report_job_free(struct report_job *job)
{
	report_remarks_end(&job->remarks);
	report_roster_free(&job->roster);
	report_columns_free(&job->columns);
	report_sums_free(&job->sums);
	report_timeline_free(&job->timeline);
	json_decref(job->ceilings);
	json_decref(job->metric_names);
	free(job);
}

/* PAPI has the rank only in the file's name. -1 if that has none. */
static long rank_in(const char *file)
{
	const char *digits = ps_text_after(basename(file), "rank_");
	uint64_t rank;

	return digits && ps_take_digits(&digits, 10, &rank) && rank < INT_MAX ? (long)rank : -1;
}

/* With no size in PAPI's files, nothing else would show that the last rank is lost. */
static void refuse_foreign(struct report_job *job, const char *file, const char *why)
{
	bool is_a_ranks = rank_in(file) >= 0 && strstr(basename(file), ".json");

	report_problem(&job->remarks, is_a_ranks ? REPORT_UNREADABLE : REPORT_NOT_COUNTS, file, "%s", why);
}

static void take_ceilings(struct report_job *job, const struct report_document *document, const char *file)
{
	const char *reason = document->ceilings_reason;

	if (!json_object_size(document->ceilings))
		report_problem(&job->remarks, REPORT_NOT_COUNTS, file,
		               "is of a selftest that measured no ceiling%s%s", reason ? ": " : "",
		               reason ? reason : "");
	else if (job->ceilings)
		report_problem(&job->remarks, REPORT_REPEATED, file,
		               "has ceilings besides those of %s, and is left out",
		               tool_text_at(job->ceilings, "file"));
	else
		job->ceilings = json_pack("{so so sO so so}", "file", tool_json_text(file), "processor",
		                          tool_json_text(document->processor), "node", document->ceilings,
		                          "warning", tool_json_text(document->ceilings_warning), "reason",
		                          tool_json_text(reason));
}

/* What stat says of the counts that other ranks have does not hold for their sum. */
static void take_notes(struct report_job *job, const struct report_document *document)
{
	json_t *note;

	if (document->runs > 1 && json_array_size(job->remarks.notes) < MAX_NOTES)
		report_note(&job->remarks, "The counts are the means of %ld runs.", document->runs);
	if (document->start > 0)
		report_note(&job->remarks, "The counts and the time leave out a delay at the start.");
	for (size_t i = 0; document->target && i < PS_COUNT(targets); i++)
		if (!strcmp(document->target, targets[i].name))
			report_note(&job->remarks, "The counts are of %s, not of a command.",
			            targets[i].words);
	tool_each (note, document->notes) {
		const char *text = json_string_value(note);

		if (json_array_size(job->remarks.notes) < MAX_NOTES && !strstr(text, TOOL_ANOTHER_PROCESS) &&
		    !strstr(text, TOOL_FIRST_RANKS_REPORT))
			report_note(&job->remarks, "%s", text);
	}
}

static void take_counts(struct report_job *job, const struct report_document *document, const char *file)
{
	size_t map[REPORT_MAX_EVENTS];

	if (!report_roster_admit(&job->roster, document, file, &job->remarks))
		return;
	if (!report_sums_have_room(&job->sums, document) ||
	    !report_columns_map(&job->columns, document, map)) {
		report_problem(&job->remarks, REPORT_UNREADABLE, file,
		               "would give the job more than %d regions or %d events, and is left out",
		               REPORT_MAX_REGIONS, REPORT_MAX_EVENTS);
	} else if (report_is_interval(document)) {
		report_timeline_add(&job->timeline, document, map);
	} else {
		report_sums_add(&job->sums, &job->columns, document, map,
		                report_roster_host(&job->roster, document));
		take_notes(job, document);
		json_object_update(job->metric_names, document->metric_names);
	}
}

static void take_document(struct report_job *job, struct report_document *document,
                          const struct scanner *scanner, const char *file)
{
	struct report_remarks *remarks = &job->remarks;

	if (document->source == REPORT_PAPI)
		document->rank = rank_in(file);
	if (ferror(scanner->stream))
		report_problem(remarks, REPORT_UNREADABLE, file, "cannot be read: %s", strerror(errno));
	else if (document->refusal)
		report_problem(remarks, REPORT_UNREADABLE, file, "%s", document->refusal);
	else if (scanner->failure && scanner->is_cut_off)
		report_problem(remarks, REPORT_CUT_OFF, file,
		               "ends in the middle of a document, which is left out");
	else if (document->source == REPORT_FOREIGN)
		refuse_foreign(job, file, NOT_COUNTS);
	else if (scanner->failure)
		report_problem(remarks, REPORT_DAMAGED, file,
		               "has a document that is left out, as in line %ld %s", scanner->line,
		               scanner->failure);
	else if (document->source == REPORT_SELFTEST)
		take_ceilings(job, document, file);
	else
		take_counts(job, document, file);
}

/* False if it was foreign. */
static bool read_document(struct report_job *job, struct scanner *scanner, const char *file)
{
	struct report_document document;

	report_document_read(&document, scanner);
	take_document(job, &document, scanner, file);

	bool is_known = document.source != REPORT_FOREIGN;
	report_document_free(&document);
	if (scanner->failure && is_known)
		scan_recover(scanner);
	return is_known;
}

static void refuse_start(struct report_job *job, struct scanner *scanner, const char *file)
{
	const char *suffix = strrchr(file, '.');
	/* macOS keeps a file's attributes in a hidden namesake, which starts with a NUL. */
	bool is_json = suffix && !strcmp(suffix, ".json") && *basename(file) != '.';

	if (ferror(scanner->stream))
		report_problem(&job->remarks, REPORT_UNREADABLE, file, "cannot be read: %s", strerror(errno));
	else if (scan_peek(scanner) == UTF16_START && is_json)
		report_problem(&job->remarks, REPORT_UNREADABLE, file,
		               "seems to be UTF-16; save it as UTF-8");
	else if (scan_peek(scanner) > 0)
		refuse_foreign(job, file, NOT_COUNTS);
	else if (is_json)
		report_problem(&job->remarks, REPORT_CUT_OFF, file, "is empty");
	else
		refuse_foreign(job, file, "holds no text");
}

/* A foreign file is given up at its start. Later on, other text may be what the command printed. */
void report_job_read(struct report_job *job, FILE *stream, const char *file)
{
	struct scanner scanner;

	scan_begin(&scanner, stream);
	if (scan_peek(&scanner) != '{') {
		refuse_start(job, &scanner, file);
		return;
	}
	if (!read_document(job, &scanner, file))
		return;
	while (scan_peek(&scanner) != EOF) {
		bool is_document = scan_peek(&scanner) == '{';

		if (!is_document)
			report_problem(&job->remarks, REPORT_NOT_COUNTS, file,
			               "has other text between its documents, in line %ld", scanner.line);
		if (!is_document || (!read_document(job, &scanner, file) && scanner.failure))
			scan_recover(&scanner);
	}
}

bool report_holds_counts(FILE *stream)
{
	struct report_document document;
	struct scanner scanner;

	scan_begin(&scanner, stream);
	report_document_read(&document, &scanner);

	bool holds = document.source != REPORT_FOREIGN || document.refusal;
	report_document_free(&document);
	return holds;
}

size_t report_holder_count(const struct report_job *job)
{
	if (report_roster_may_hold_runs(&job->roster))
		return 0;
	for (const struct report_column *column = job->columns.at;
	     column < job->columns.at + job->columns.count; column++)
		if (column->event.sharing == REPORT_ONCE && column->processes &&
		    !report_names_local(column->event.name))
			return column->processes;
	return 0;
}

size_t report_node_count(const struct report_job *job)
{
	if (job->roster.names_hosts)
		return json_object_size(job->roster.hosts);
	if (job->given_nodes)
		return job->given_nodes;
	return job->sums.process_count == 1 ? 1 : report_holder_count(job);
}
