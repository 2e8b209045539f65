/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/total.h"

#include <math.h>
#include <stdlib.h>

#include "tool/text.h"

/* Below this share of a region's time, its holder's shared count is not even an estimate, but a mere part. */
static const double least_share = 0.75;

struct total {
	long double value;
	char *reason; /* then the value is only a part */
	bool is_estimated;
};

static char *gaps_of(const struct report_sum *sum)
{
	if (sum->gaps > 1)
		return tool_format("%s (%zu ranks lack a part)", sum->first_gap, sum->gaps);
	return tool_format("%s", sum->first_gap);
}

static char *why_not_own(const struct report_region *region, const struct report_sum *sum)
{
	size_t all = region->time.ranks.count;

	if (sum->gaps)
		return gaps_of(sum);
	if (sum->processes < all)
		return tool_format("%zu of the %zu ranks did not count it", all - sum->processes, all);
	return NULL;
}

static char *why_not_on_hosts(const struct report_job *job, const struct report_column *column,
                              const struct report_sum *sum)
{
	size_t all = json_object_size(job->roster.hosts), lacking = all - json_object_size(column->hosts);

	if (sum->gaps && (lacking || column->event.sharing == REPORT_ONCE))
		return gaps_of(sum);
	return lacking ? tool_format("no rank has its count for %zu of the %zu hosts", lacking, all) : NULL;
}

static char *why_not_once(const struct report_job *job, const struct report_column *column,
                          const struct report_sum *sum)
{
	if (sum->gaps)
		return gaps_of(sum);
	if (!column->holders)
		return tool_format("it is 0 in every thread, so the one that counted it may be missing");
	if (sum->holds.count < column->holders)
		return tool_format("the thread that counts it for a node did not enter this region");
	if (column->processes < job->given_nodes)
		return tool_format("only %zu of the %zu nodes have a count", column->processes,
		                   job->given_nodes);
	return NULL;
}

/* Every thread has its node's count, and nothing says which threads were on one node. */
static void settle_copies(struct report_job *job, const struct report_column *column,
                          const struct report_sum *sum, struct total *total)
{
	const char *label = column->event.label;
	size_t nodes = job->sums.process_count == 1 ? 1 : job->given_nodes;

	total->value = sum->greatest;
	if (!sum->processes) {
		total->reason = sum->gaps ? gaps_of(sum) : tool_format("no rank counted it");
	} else if (report_roster_may_hold_runs(&job->roster)) {
		total->reason = tool_format(
		        "each process has its node's count, and the files may be of several runs");
	} else if (!nodes) {
		total->reason =
		        tool_format("each rank has its whole node's count, and the files name no host; the "
		                    "part shown is one node's. Give --nodes, or count it with :once");
	} else if (nodes > 1) {
		total->value = roundl(sum->value / (long double)sum->processes * (long double)nodes);
		total->is_estimated = true;
		report_note(&job->remarks,
		            "Each rank has its node's count of %s. The total is their mean, times %zu nodes.",
		            label, nodes);
	} else if (column->has_copies) {
		report_note(
		        &job->remarks,
		        "Each thread or rank has the node's count of %s. The total is the greatest of them.",
		        label);
	}
}

/* Which threads shared a node is unknown. One node had the longest time; the rest are given the mean. */
static double time_of_nodes(const struct report_spreads *time, size_t holders)
{
	double mean = report_mean(time->threads.count ? &time->threads : &time->ranks);

	return mean + (time->ranks.most - mean) / (double)holders;
}

static void check_hold(struct report_job *job, const struct report_region *region,
                       const struct report_column *column, const struct report_sum *sum, struct total *total)
{
	const struct report_spread *holds = &sum->holds;

	if (total->reason || column->has_copies || !holds->count ||
	    holds->least >= REPORT_WHOLE_SHARE * region->time.ranks.most)
		return;
	if (report_mean(holds) < least_share * time_of_nodes(&region->time, holds->count)) {
		total->reason = tool_format(
		        "the thread that counts it for a node spent much less time here than others");
		return;
	}
	total->is_estimated = true;
	report_note(&job->remarks,
	            "Where %s is an estimate it may be too low: the thread that counts it for a node was "
	            "there for under %.0f%% of the time.",
	            column->event.label, 100 * REPORT_WHOLE_SHARE);
}

static struct total total_of(struct report_job *job, const struct report_region *region, size_t index)
{
	const struct report_column *column = &job->columns.at[index];
	const struct report_event *event = &column->event;
	const struct report_sum *sum = &region->sums[index];
	struct total total = {sum->value, NULL, sum->is_estimated};

	if (event->is_level)
		return (struct total){.reason = tool_format(REPORT_NO_SUM)};
	if (sum->value < 0)
		return (struct total){
		        .reason = tool_format("its sum is negative, as a multiplexed count can be")};
	if (event->sharing == REPORT_OWN) {
		total.reason = why_not_own(region, sum);
		return total;
	}
	if (column->has_copies && report_names_local(event->name))
		return (struct total){
		        sum->greatest,
		        tool_format("threads in one domain each have its count, and the files do not "
		                    "say which those are; count it with :once"),
		        false};
	if (job->roster.names_hosts)
		total.reason = why_not_on_hosts(job, column, sum);
	else if (event->sharing == REPORT_ONCE)
		total.reason = why_not_once(job, column, sum);
	else
		settle_copies(job, column, sum, &total);
	check_hold(job, region, column, sum, &total);
	return total;
}

/* The sum of a large job may not fit an integer. */
static json_t *count_json(long double value)
{
	if (fabsl(value) < 0x1p63L && value == roundl(value))
		return json_integer((json_int_t)value);
	return json_real((double)value);
}

static const char *scope_of(const struct report_event *event)
{
	if (event->scope)
		return event->scope;
	return event->sharing == REPORT_OWN ? "command" : "shared";
}

json_t *report_total_json(struct report_job *job, struct report_region *region, size_t column)
{
	const struct report_event *event = &job->columns.at[column].event;
	struct report_sum *sum = &region->sums[column];
	struct total total = total_of(job, region, column);
	bool is_whole = !total.reason;
	json_t *count = json_pack(
	        "{so so so so so sb sb so so}", "event", tool_json_text(event->label), "name",
	        tool_json_text(event->name), "value", is_whole ? count_json(total.value) : json_null(),
	        "units", tool_json_text(event->units), "scope", tool_json_text(scope_of(event)), "exact",
	        !event->is_approximate, "estimated", is_whole && total.is_estimated, "partial",
	        !is_whole && total.value > 0 ? count_json(total.value) : json_null(), "reason",
	        tool_json_take(total.reason));

	report_spreads_set(count, &sum->spreads);
	json_object_set_new(
	        count, "by_rank",
	        report_profile_json(sum->profile, job->sums.ranks, report_mean(&sum->spreads.ranks)));
	return count;
}
