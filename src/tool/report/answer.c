/* SPDX-License-Identifier: BSD-3-Clause */
/* The report as JSON. Its other forms are made from that. */
#include <stdlib.h>

#include "pmuscope-version.h"
#include "tool/report/roofline.h"
#include "tool/report/total.h"
#include "tool/text.h"

/* A node's shared count can be set only against the own counts of all its ranks and threads. */
static const char *why_not_mixed(const struct report_job *job, const struct report_region *region)
{
	if (job->remarks.is_incomplete)
		return "it sets the nodes' shared counts against the ranks' own, and the job is not complete";
	if (region->time.ranks.count < job->sums.process_count)
		return "it sets the nodes' shared counts against the ranks' own, and not all ranks entered "
		       "this region";
	if (region->thread_count < job->sums.thread_count)
		return "it sets the nodes' shared counts against the threads' own, and not all threads "
		       "entered this region";
	return NULL;
}

static json_t *metric_json(const struct report_job *job, const struct report_region *region,
                           const json_t *counts, size_t index)
{
	const struct tool_formula *formula = &job->columns.formulas.at[index];
	size_t shared = report_shared_inputs(&job->columns, formula);
	const char *refusal = shared && shared < formula->input_count ? why_not_mixed(job, region) : NULL;
	json_t *metric = tool_formula_json(formula, counts, region->time.ranks.most);

	if (formula->uses_seconds && report_roster_may_hold_runs(&job->roster))
		refusal = "the processes in one rank's file may have run side by side, or one after another";
	if (refusal && json_is_number(json_object_get(metric, "value")))
		tool_metric_withdraw(metric, refusal);
	report_spreads_set(metric, shared ? NULL : &region->metrics[job->columns.slots[index]]);
	return metric;
}

/* PAPI's files do not say that a formula is exact, or that a count was not multiplexed. */
static void clear_unknown_flags(const json_t *items)
{
	json_t *item;

	tool_each (item, items) {
		if (tool_flag_at(item, "exact"))
			json_object_set_new(item, "exact", json_null());
		if (!tool_flag_at(item, "estimated"))
			json_object_set_new(item, "estimated", json_null());
	}
}

static json_t *time_json(const struct report_job *job, struct report_region *region)
{
	json_t *time = json_pack("{sf ss}", "value", region->time.ranks.most, "units", "s");

	report_spreads_set(time, &region->time);
	json_object_set_new(
	        time, "by_rank",
	        report_profile_json(region->profile, job->sums.ranks, report_mean(&region->time.ranks)));
	return time;
}

static json_t *null_if_zero(size_t number)
{
	return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *region_json(struct report_job *job, struct report_region *region, const json_t *ceilings)
{
	json_t *counts = json_array(), *metrics = json_array();

	report_region_widen(region, &job->columns);
	for (size_t i = 0; i < job->columns.count; i++)
		json_array_append_new(counts, report_total_json(job, region, i));
	for (size_t i = 0; i < job->columns.formulas.count; i++)
		json_array_append_new(metrics, metric_json(job, region, counts, i));
	if (job->roster.source == REPORT_PAPI) {
		clear_unknown_flags(counts);
		clear_unknown_flags(metrics);
	}
	return json_pack("{so so so so so so so so so}", "region", tool_json_text(region->name), "parent",
	                 tool_json_text(region->has_many_parents ? NULL : region->parent), "executions",
	                 null_if_zero((size_t)region->executions), "rank_count",
	                 null_if_zero(region->time.ranks.count), "thread_count",
	                 null_if_zero(region->thread_count), "time", time_json(job, region), "counts", counts,
	                 "metrics", metrics, "roofline", report_roofline_json(metrics, ceilings));
}

static void note_timeline(struct report_job *job)
{
	size_t with_intervals = 0, all = job->roster.member_count;

	for (size_t i = 0; i < all; i++)
		with_intervals += job->roster.members[i].intervals_end > 0;
	if (with_intervals < all)
		report_note(&job->remarks,
		            "The timeline holds only the %zu of %zu ranks that have intervals.",
		            with_intervals, all);
	report_note(&job->remarks, "The timeline spreads each interval's counts evenly over its time%s.",
	            all > 1 ? ", and takes all ranks to have started at once" : "");
}

/* The intervals are added as they come, which is right for an event whose total is a plain, whole sum. */
static json_t *timeline_json(struct report_job *job, const json_t *regions)
{
	const json_t *totals = json_object_get(json_array_get(regions, 0), "counts");
	bool is_sound[REPORT_MAX_EVENTS], is_alone = job->roster.member_count == 1, is_whole = true;

	for (size_t i = 0; i < job->roster.member_count; i++)
		is_whole &= job->roster.members[i].intervals_end > 0 && job->roster.members[i].has_total;
	for (size_t i = 0; i < job->columns.count; i++) {
		const struct report_column *column = &job->columns.at[i];
		bool has_total = json_is_number(json_object_get(json_array_get(totals, i), "value"));

		if (!job->timeline.has_counts[i] || column->event.is_level)
			is_sound[i] = false;
		else if (column->event.sharing == REPORT_OWN)
			is_sound[i] = is_alone || has_total || !totals;
		else
			is_sound[i] = is_alone || (has_total && is_whole && !column->has_copies);
	}
	if (job->timeline.steps)
		note_timeline(job);
	return report_timeline_json(&job->timeline, &job->columns, is_sound, !job->remarks.is_incomplete);
}

static void note_shared(struct report_job *job)
{
	json_t *labels = json_array();

	for (size_t i = 0; i < job->columns.count; i++)
		if (job->columns.at[i].event.sharing != REPORT_OWN)
			tool_json_add_once(labels, job->columns.at[i].event.label);

	char *list = tool_joined(labels, ", ");
	if (*list)
		report_note(&job->remarks,
		            "Shared (%s): the count is of whole nodes or domains, other jobs included, "
		            "and is no rank's own.",
		            list);
	if (*list && job->roster.source == REPORT_PAPI)
		report_note(&job->remarks,
		            "A shared count is for the time that one thread was in the region, "
		            "wherever the others were.");
	free(list);
	json_decref(labels);
}

static void note_whole_processes(struct report_job *job)
{
	for (size_t i = 0; job->sums.thread_count > job->sums.process_count && i < job->columns.count; i++)
		if (job->columns.at[i].event.is_of_process)
			report_note(&job->remarks,
			            "Each thread has its whole process's count of %s, so a rank's is the "
			            "greatest of them.",
			            job->columns.at[i].event.label);
}

static void note_lost_metrics(struct report_job *job)
{
	const struct tool_formulas *formulas = &job->columns.formulas;
	char *list = NULL;
	const char *name;
	json_t *unused;

	for (size_t i = 0; i < formulas->count; i++)
		json_object_del(job->metric_names, formulas->at[i].metric->name);
	json_object_foreach (job->metric_names, name, unused)
		tool_append(&list, "%s%s", list ? ", " : "", name);
	if (list)
		report_note(&job->remarks,
		            "Left out (%s): stat had no events for these metrics, or PMUSCOPE_TABLES lacks "
		            "their table.",
		            list);
	free(list);
}

static void note_assumptions(struct report_job *job)
{
	struct report_remarks *remarks = &job->remarks;

	if (job->roster.source == REPORT_PAPI) {
		report_note(remarks,
		            "A region holds only the threads that entered it, with their regions inside it. "
		            "Threads and ranks are taken to run side by side, so its time is the longest of "
		            "a thread.");
		report_note(remarks,
		            "PAPI's files name no host or units, and do not say if a count is approximate or "
		            "multiplexed. Units, and whether an event is shared, are taken from its name.");
	} else if (job->sums.process_count > 1) {
		report_note(remarks,
		            "The ranks are taken to run side by side, so the time is the longest of one.");
		if (!job->roster.names_hosts)
			report_note(
			        remarks,
			        "The files name no host. Whether an event is shared is taken from its name.");
	}
	if (job->roster.names_hosts && job->given_nodes)
		report_note(remarks, "The files name their hosts, so --nodes is not used.");
	if (!job->roster.names_hosts && !job->given_nodes && job->sums.process_count > 1 &&
	    report_node_count(job))
		report_note(remarks,
		            "There is taken to be one node for each rank with a count of a :once event.");
	if (!job->roster.names_hosts && job->given_nodes && report_holder_count(job) > job->given_nodes)
		report_note(
		        remarks,
		        "--nodes is %zu, but %zu ranks have a count of a :once event, as on that many nodes.",
		        job->given_nodes, report_holder_count(job));
	note_shared(job);
	note_whole_processes(job);
	note_lost_metrics(job);
}

json_t *report_job_json(struct report_job *job)
{
	const struct report_roster *roster = &job->roster;
	json_t *regions = json_array();

	note_assumptions(job);
	report_roster_review(&job->roster, &job->remarks);

	json_t *ceilings = report_ceilings_json(job);
	for (size_t i = 0; i < job->sums.region_count; i++)
		json_array_append_new(regions, region_json(job, &job->sums.regions[i], ceilings));
	return json_pack(
	        "{ss ss so so so sI so so sb sO sO so so so so}", "version", PMUSCOPE_VERSION, "source",
	        roster->source == REPORT_PAPI ? "papi" : "stat", "job", tool_json_text(roster->job),
	        "command_line", tool_json_text(roster->command), "processor",
	        tool_json_text(roster->processor), "rank_count", (json_int_t)job->sums.process_count,
	        "thread_count", null_if_zero(job->sums.thread_count), "node_count",
	        null_if_zero(report_node_count(job)), "complete", !job->remarks.is_incomplete, "problems",
	        job->remarks.problems, "notes", job->remarks.notes, "ceilings", ceilings, "regions", regions,
	        "rank_groups", report_groups_json(job->sums.ranks), "timeline", timeline_json(job, regions));
}
