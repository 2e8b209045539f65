/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/roster.h"

#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

enum {
	MAX_RANGES = 100,
	/* Without a launcher PAPI numbers its files at random, below a million. */
	LEAST_RANDOM = 1000,
	RANDOM_SPARSENESS = 20,
	CLOCK_SLACK = 2, /* seconds: stat writes whole ones, and nodes' clocks differ */
};

/* Of the times in a document, as a share of them. */
static const double rounding = 1e-8;

static bool is_same(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static void begin(struct report_roster *roster, const struct report_document *document, const char *file)
{
	*roster = (struct report_roster){
	        .source = document->source,
	        .first_file = file,
	        .size = document->size,
	        .has_ranks = document->rank >= 0,
	        .names_hosts = document->host != NULL,
	        .index = json_object(),
	        .totals = json_object(),
	        .other_runs = json_object(),
	        .targets = json_object(),
	        .hosts = json_object(),
	};
	roster->job = tool_keep(&roster->arena, document->job);
	roster->launch = tool_keep(&roster->arena, document->launch);
	roster->target = tool_keep(&roster->arena, document->target);
	roster->processor = tool_keep(&roster->arena, document->processor);
}

static char *folder_of(const char *file)
{
	char *copy = tool_format("%s", file), *folder = tool_format("%s", dirname(copy));

	free(copy);
	return folder;
}

static bool is_in_other_run(const struct report_roster *roster, const char *file)
{
	char *folder = json_object_size(roster->other_runs) ? folder_of(file) : NULL;
	bool is_other = folder && json_object_get(roster->other_runs, folder);

	free(folder);
	return is_other;
}

/* How it differs from the job's, for the caller to free; or NULL. */
static char *difference(const struct report_roster *roster, const struct report_document *document)
{
	if (document->source != roster->source)
		return tool_format("is %s", document->source == REPORT_STAT ? "stat's" : "PAPI's");
	if (!is_same(document->job, roster->job))
		return document->job ? tool_format("is of job %s", document->job)
		                     : tool_format("names no job");
	if (document->launch && roster->launch && !is_same(document->launch, roster->launch))
		return tool_format("is of the launch %s", document->launch);
	if ((document->rank >= 0) != roster->has_ranks)
		return tool_format("has %s rank", roster->has_ranks ? "no" : "a");
	if (document->size > 0 && roster->size > 0 && document->size != roster->size)
		return tool_format("is of a job of %ld ranks", document->size);
	if ((document->host != NULL) != roster->names_hosts)
		return tool_format("names %s host", roster->names_hosts ? "no" : "a");
	if (!is_same(document->target, roster->target))
		return tool_format("has the target %s", document->target ? document->target : "command");
	return NULL;
}

static bool belongs(const struct report_roster *roster, const struct report_document *document,
                    const char *file, struct report_remarks *remarks)
{
	char *how = difference(roster, document);
	bool is_other = how || is_in_other_run(roster, file);

	if (how)
		report_problem(remarks, REPORT_OTHER_JOB, file, "%s, unlike %s, and is left out", how,
		               roster->first_file);
	else if (is_other)
		report_problem(remarks, REPORT_OTHER_JOB, file,
		               "is in a folder that repeats another's ranks, and is left out");
	free(how);
	return !is_other;
}

static struct report_member *member_of(struct report_roster *roster, const struct report_document *document,
                                       const char *file)
{
	char *key = roster->has_ranks ? tool_format("%ld", document->rank)
	                              : tool_format("%s", document->host ? document->host : "");
	const json_t *known = json_object_get(roster->index, key);
	size_t index = known ? (size_t)json_integer_value(known) : roster->member_count;

	if (!known) {
		json_object_set_new_nocheck(roster->index, key, json_integer((json_int_t)index));
		roster->members = report_lengthen(roster->members, &roster->member_count, index + 1,
		                                  sizeof *roster->members);
		roster->members[index] = (struct report_member){.rank = document->rank, .file = file};
	}
	free(key);
	return &roster->members[index];
}

/* A folder that repeats another's rank holds another run, whose further ranks are not this job's either. */
static void refuse_repeat(struct report_roster *roster, const struct report_member *member, const char *file,
                          struct report_remarks *remarks)
{
	char *folder = folder_of(file), *first_folder = folder_of(member->file);
	const char *first = file == member->file ? "its own" : member->file;

	if (strcmp(folder, first_folder) != 0)
		json_object_set_new_nocheck(roster->other_runs, folder, json_true());
	if (member->rank >= 0)
		report_problem(remarks, REPORT_REPEATED, file,
		               "repeats rank %ld of %s; the repeat is left out", member->rank, first);
	else
		report_problem(remarks, REPORT_REPEATED, file,
		               "holds a run with no rank besides that of %s; the later one is left out",
		               first);
	free(first_folder);
	free(folder);
}

static uint64_t hash_of(const struct report_document *document)
{
	uint64_t hash = 0;

	for (const struct report_stay *stay = document->stays; stay < document->stays + document->stay_count;
	     stay++) {
		hash = ps_hash(hash, &stay->seconds, sizeof stay->seconds);
		for (size_t i = 0; i < stay->tally_count; i++)
			hash = ps_hash(hash, &(double){(double)stay->tallies[i].value}, sizeof(double));
	}
	return hash;
}

static void count_odd(struct report_oddity *oddity, bool is_odd, const char *file)
{
	if (is_odd && !oddity->count++)
		oddity->file = file;
}

/* PAPI appends to its file when two processes have one rank. But two never take the same nanoseconds. */
static bool is_new_total(struct report_roster *roster, const struct report_member *member,
                         const struct report_document *document)
{
	if (document->source != REPORT_PAPI)
		return !member->has_total;

	char *key = tool_format("%td %" PRIx64, member - roster->members, hash_of(document));
	bool is_new = !json_object_get(roster->totals, key);

	json_object_set_new(roster->totals, key, json_true());
	free(key);
	return is_new;
}

static void take_times(struct report_roster *roster, const struct report_document *document, const char *file)
{
	double start = document->written - document->end * fmax((double)document->runs, 1);

	if (isnan(start))
		return;
	if (!roster->first_end.file || document->written < roster->first_end.time)
		roster->first_end = (struct report_moment){file, document->written};
	if (!roster->last_start.file || start > roster->last_start.time)
		roster->last_start = (struct report_moment){file, start};
}

static bool take_total(struct report_roster *roster, struct report_member *member,
                       const struct report_document *document, const char *file)
{
	if (file != member->file || !is_new_total(roster, member, document))
		return false;
	if (!roster->command)
		roster->command = tool_keep(&roster->arena, document->command);
	count_odd(&roster->shares_rank, member->has_total, file);
	count_odd(&roster->other_command, !is_same(document->command, roster->command), file);
	count_odd(&roster->other_processor, !is_same(document->processor, roster->processor), file);
	count_odd(&roster->failed, document->exit_status > 0 || document->signal > 0, file);
	take_times(roster, document, file);
	member->has_several = member->has_total;
	member->has_total = true;
	return true;
}

static bool take_interval(struct report_member *member, const struct report_document *document,
                          const char *file)
{
	if (file != member->file || member->has_total ||
	    document->start < member->intervals_end * (1 - rounding))
		return false;
	member->intervals_end = document->end;
	return true;
}

static bool claim_target(struct report_roster *roster, const struct report_document *document,
                         const char *target, const char *file, struct report_remarks *remarks)
{
	char *key = tool_format("%s\n%s", document->host, target);

	if (!json_object_get(roster->targets, key))
		json_object_set_new_nocheck(roster->targets, key, json_integer(document->rank));

	long long first = tool_number_at(roster->targets, key);
	if (first != document->rank)
		report_problem(remarks, REPORT_REPEATED, file,
		               "counts %s on %s, as rank %lld does, and is left out", target, document->host,
		               first);
	free(key);
	return first == document->rank;
}

/* With --pid or --cgroup, the ranks on a host may all have counted the same. */
static bool has_own_target(struct report_roster *roster, const struct report_document *document,
                           const char *file, struct report_remarks *remarks)
{
	if (!document->target_name || !document->host)
		return true;

	const char *separator = is_same(document->target, "pid") ? "," : "";
	char *targets = tool_format("%s", document->target_name);
	bool is_own = true;

	for (char *rest = targets; is_own && rest;)
		is_own = claim_target(roster, document, strsep(&rest, separator), file, remarks);
	free(targets);
	return is_own;
}

bool report_roster_admit(struct report_roster *roster, const struct report_document *document,
                         const char *file, struct report_remarks *remarks)
{
	if (!roster->first_file)
		begin(roster, document, file);
	if (!belongs(roster, document, file, remarks))
		return false;

	struct report_member *member = member_of(roster, document, file);
	if (report_is_interval(document) ? take_interval(member, document, file)
	                                 : take_total(roster, member, document, file))
		return has_own_target(roster, document, file, remarks);
	refuse_repeat(roster, member, file, remarks);
	return false;
}

const char *report_roster_host(struct report_roster *roster, const struct report_document *document)
{
	if (!document->host)
		return NULL;
	json_object_set_new_nocheck(roster->hosts, document->host, json_true());
	return json_object_iter_key(json_object_iter_at(roster->hosts, document->host));
}

static int by_rank(const void *a, const void *b)
{
	long first = ((const struct report_member *)a)->rank,
	     second = ((const struct report_member *)b)->rank;

	return (first > second) - (first < second);
}

static void name_missing(const struct report_roster *roster, struct report_remarks *remarks)
{
	long missing = 0, ranges = 0;
	char *list = NULL;

	for (size_t i = 0; i <= roster->member_count; i++) {
		long first = i ? roster->members[i - 1].rank + 1 : 0,
		     last = (i < roster->member_count ? roster->members[i].rank : roster->size) - 1;

		if (last < first)
			continue;
		missing += last + 1 - first;
		if (ranges++ < MAX_RANGES)
			tool_append(&list, last > first ? "%s%ld-%ld" : "%s%ld", list ? ", " : "", first,
			            last);
	}
	if (missing == 1)
		report_problem(remarks, REPORT_MISSING, NULL, "rank %s is missing", list);
	else if (missing)
		report_problem(remarks, REPORT_MISSING, NULL, "%ld ranks are missing: %s%s", missing, list,
		               ranges > MAX_RANGES ? ", ..." : "");
	free(list);
}

static void review_ranks(struct report_roster *roster, struct report_remarks *remarks)
{
	qsort(roster->members, roster->member_count, sizeof *roster->members, by_rank);

	long lowest = roster->members[0].rank, highest = roster->members[roster->member_count - 1].rank;
	if (roster->source == REPORT_PAPI && lowest && highest >= LEAST_RANDOM &&
	    (size_t)highest / RANDOM_SPARSENESS >= roster->member_count) {
		report_note(remarks,
		            "The files' numbers are taken to be the random ones that PAPI gives where it "
		            "finds no rank, so a missing file would not show.");
		return;
	}
	name_missing(roster, remarks);
	if (roster->size <= 0)
		report_note(remarks,
		            "The files do not give the job's size; its last rank is taken to be %ld.",
		            highest);
}

static void note_oddity(const struct report_oddity *oddity, struct report_remarks *remarks, const char *what)
{
	if (oddity->count == 1)
		report_note(remarks, "A process in %s %s.", oddity->file, what);
	else if (oddity->count)
		report_note(remarks, "%zu processes, the first in %s, %s.", oddity->count, oddity->file,
		            what);
}

bool report_roster_may_hold_runs(const struct report_roster *roster)
{
	return roster->has_ranks && roster->shares_rank.count;
}

/* Without a rank that PAPI knows, a job's processes all write one file. Several such files are a rerun's. */
static void review_runs(const struct report_roster *roster, struct report_remarks *remarks)
{
	double gap = roster->last_start.time - roster->first_end.time;
	size_t several = 0;

	for (size_t i = 0; i < roster->member_count; i++)
		several += roster->members[i].has_several;
	if (several > 1)
		report_problem(
		        remarks, REPORT_REPEATED, NULL,
		        "%zu ranks' files hold several processes, which are added up. PAPI appends a run "
		        "that starts within a second of the last; move its folder away between runs",
		        several);
	if (gap > CLOCK_SLACK)
		report_note(
		        remarks,
		        "%s was written %.0f s before the command of %s began, and may be an earlier run's.",
		        roster->first_end.file, gap, roster->last_start.file);
}

void report_roster_review(struct report_roster *roster, struct report_remarks *remarks)
{
	for (size_t i = 0; i < roster->member_count; i++)
		if (!roster->members[i].has_total)
			report_problem(remarks, REPORT_CUT_OFF, roster->members[i].file,
			               "has intervals with no total, which are only in the timeline");
	if (roster->has_ranks)
		review_ranks(roster, remarks);
	review_runs(roster, remarks);
	note_oddity(&roster->failed, remarks, "failed or was killed, and so may have done less");
	note_oddity(&roster->other_command, remarks, "ran another command, and may be of another job");
	note_oddity(&roster->other_processor, remarks, "ran on another processor, and may be of another job");
	note_oddity(&roster->shares_rank, remarks,
	            "had the rank of another in that file, as a quick rerun would. All are added up");
}

void report_roster_free(struct report_roster *roster)
{
	free(roster->members);
	json_decref(roster->index);
	json_decref(roster->totals);
	json_decref(roster->other_runs);
	json_decref(roster->targets);
	json_decref(roster->hosts);
	ps_arena_free(roster->arena);
}
