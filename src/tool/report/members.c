/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

enum {
	NEWEST_FORMAT = 1,
	LONGEST_COMMAND = 1024,
	MAX_NOTES = 16,
};

static void read_command(struct report_document *document, struct scanner *scanner)
{
	char **command = &document->command;

	if (!scan_enter(scanner, '['))
		return;
	while (scan_item(scanner)) {
		const char *word = scan_text(scanner);

		if (!word || report_is_interval(document) || (*command && strlen(*command) > LONGEST_COMMAND))
			continue;

		char *quoted = tool_quoted(word);
		tool_append(command, "%s%.*s", *command ? " " : "", LONGEST_COMMAND, quoted);
		if (strlen(*command) > LONGEST_COMMAND)
			tool_append(command, "...");
		free(quoted);
	}
}

static void read_notes(struct report_document *document, struct scanner *scanner)
{
	if (!scan_enter(scanner, '['))
		return;
	while (scan_item(scanner)) {
		const char *note = scan_text(scanner);

		if (note && !report_is_interval(document) && json_array_size(document->notes) < MAX_NOTES)
			tool_json_add_once(document->notes, note);
	}
}

static void read_metric(struct report_document *document, struct scanner *scanner)
{
	const char *name;

	while (scan_member(scanner))
		if (!scan_key_is(scanner, "name"))
			scan_skip(scanner);
		else if ((name = scan_name(scanner)))
			json_object_set_new(document->metric_names, name, json_true());
}

static void read_metrics(struct report_document *document, struct scanner *scanner)
{
	if (report_is_interval(document))
		scan_skip(scanner);
	else if (scan_enter(scanner, '['))
		while (scan_item(scanner) && scan_enter(scanner, '{'))
			read_metric(document, scanner);
}

static void read_ceiling(json_t *ceilings, struct scanner *scanner)
{
	double ceiling = (double)scan_number(scanner);

	if (ceiling > 0)
		json_object_set_new(ceilings, scanner->key, json_real(ceiling));
}

static void read_ceilings(struct report_document *document, struct scanner *scanner)
{
	document->source = REPORT_SELFTEST;
	if (!scan_enter(scanner, '{'))
		return;
	while (scan_member(scanner))
		if (scan_key_is(scanner, "bandwidth") || scan_key_is(scanner, "flop_rate") ||
		    scan_key_is(scanner, "single_flop_rate"))
			read_ceiling(document->ceilings, scanner);
		else if (scan_key_is(scanner, "warning"))
			document->ceilings_warning = report_keep(document, scan_text(scanner));
		else if (scan_key_is(scanner, "reason"))
			document->ceilings_reason = report_keep(document, scan_text(scanner));
		else
			scan_skip(scanner);
}

static void read_format(struct report_document *document, struct scanner *scanner)
{
	if (scan_index(scanner) > NEWEST_FORMAT) {
		document->refusal = "is of a newer format than this pmuscope reads";
		scan_fail(scanner, document->refusal);
	}
}

static void read_period(struct report_document *document, struct scanner *scanner)
{
	const char *period = scan_name(scanner);

	document->is_interval = period && !strcmp(period, "interval");
	if (document->is_interval || (period && !strcmp(period, "total")))
		document->source = REPORT_STAT;
}

static void read_cores(struct report_document *document, struct scanner *scanner)
{
	document->source = REPORT_SELFTEST;
	scan_skip(scanner);
}

static void read_papi_version(struct report_document *document, struct scanner *scanner)
{
	document->source = REPORT_PAPI;
	scan_skip(scanner);
}

static void read_papi_6(struct report_document *document, struct scanner *scanner)
{
	document->refusal = "is PAPI 6's, which records no elapsed time";
	scan_fail(scanner, document->refusal);
}

/* A report has ceilings too. */
static void read_report(struct report_document *document, struct scanner *scanner)
{
	document->source = REPORT_FOREIGN;
	scan_fail(scanner, "it is a report");
}

static const struct member {
	const char *key;
	void (*read)(struct report_document *, struct scanner *);
	size_t text, index, seconds; /* or where one of these goes */
} members[] = {
#define AT(field) offsetof(struct report_document, field)
        {"format", .read = read_format},
        {"period", .read = read_period},
        {"start", .seconds = AT(start)},
        {"end", .seconds = AT(end)},
        {"command", .read = read_command},
        {"rank", .index = AT(rank)},
        {"exit_status", .index = AT(exit_status)},
        {"signal", .index = AT(signal)},
        {"counts", .read = report_read_counts},
        {"metrics", .read = read_metrics},
        {"notes", .read = read_notes},
        {"local_rank", .index = AT(local_rank)},
        {"size", .index = AT(size)},
        {"host", .text = AT(host)},
        {"job", .text = AT(job)},
        {"launch", .text = AT(launch)},
        {"written", .seconds = AT(written)},
        {"processor", .text = AT(processor)},
        {"target", .text = AT(target)},
        {"target_name", .text = AT(target_name)},
        {"runs", .index = AT(runs)},
        {"cores", .read = read_cores},
        {"ceilings", .read = read_ceilings},
        {"papi_version", .read = read_papi_version},
        {"cpu_info", .text = AT(processor)},
        {"event_definitions", .read = report_read_definitions},
        {"threads", .read = report_read_threads},
        {"cpu in mhz", .read = read_papi_6},
        {"rank_count", .read = read_report},
};

static void read_member(struct report_document *document, struct scanner *scanner)
{
	const struct member *member = members;
	char *base = (char *)document;

	while (member < members + PS_COUNT(members) && !scan_key_is(scanner, member->key))
		member++;
	if (member == members + PS_COUNT(members))
		scan_skip(scanner);
	else if (member->read)
		member->read(document, scanner);
	else if (member->text)
		*(const char **)(void *)(base + member->text) = report_keep(document, scan_name(scanner));
	else if (member->index)
		*(long *)(void *)(base + member->index) = scan_index(scanner);
	else
		*(double *)(void *)(base + member->seconds) = (double)scan_number(scanner);
}

void report_document_read(struct report_document *document, struct scanner *scanner)
{
	*document = (struct report_document){
	        .rank = -1,
	        .size = -1,
	        .local_rank = -1,
	        .exit_status = -1,
	        .signal = -1,
	        .runs = -1,
	        .start = NAN,
	        .end = NAN,
	        .written = NAN,
	        .notes = json_array(),
	        .ceilings = json_object(),
	        .metric_names = json_object(),
	};
	if (scan_peek(scanner) != '{') {
		scan_fail(scanner, "a document should start here");
		return;
	}
	for (scan_enter(scanner, '{'); scan_member(scanner);)
		read_member(document, scanner);
	if (scanner->failure)
		return;
	if (document->source == REPORT_STAT)
		report_finish_counts(document);
	else if (document->source == REPORT_PAPI && !document->stay_count)
		document->refusal = "holds no region after the events' definitions";
}
