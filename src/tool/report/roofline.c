/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/roofline.h"

#include <math.h>
#include <string.h>

#include "tool/report/lookup.h"
#include "tool/text.h"

static void note_ceilings(struct report_job *job, size_t nodes)
{
	const char *file = tool_text_at(job->ceilings, "file"),
	           *processor = tool_text_at(job->ceilings, "processor"),
	           *warning = tool_text_at(job->ceilings, "warning"),
	           *reason = tool_text_at(job->ceilings, "reason");

	if (!nodes)
		report_note(&job->remarks,
		            "The files do not tell how many nodes the job had, so the ceilings of %s are "
		            "those of one. Give --nodes.",
		            file);
	else
		report_note(&job->remarks,
		            "The ceilings are those of %s, for %zu node%s that the job had to itself.", file,
		            nodes, nodes == 1 ? "" : "s");
	if (*warning)
		report_note(&job->remarks, "In %s, %s.", file, warning);
	if (*reason)
		report_note(&job->remarks, "A ceiling is missing from %s: %s.", file, reason);
	/* PAPI names processors in its own way. */
	if (job->roster.source == REPORT_STAT && job->roster.processor && *processor &&
	    strcmp(processor, job->roster.processor) != 0)
		report_note(&job->remarks, "The ceilings are of another processor than the job's: %s.",
		            processor);
}

json_t *report_ceilings_json(struct report_job *job)
{
	static const char *const keys[] = {"bandwidth", "flop_rate", "single_flop_rate"};
	size_t known = report_node_count(job), nodes = known ? known : 1;

	if (!job->ceilings)
		return json_null();

	json_t *ceilings = json_pack("{sI sO sO}", "nodes", (json_int_t)nodes, "warning",
	                             json_object_get(job->ceilings, "warning"), "reason",
	                             json_object_get(job->ceilings, "reason"));
	for (size_t i = 0; i < PS_COUNT(keys); i++) {
		double ceiling = report_real_at(json_object_get(job->ceilings, "node"), keys[i]);

		json_object_set_new(ceilings, keys[i],
		                    isnan(ceiling) ? json_null() : json_real(ceiling * (double)nodes));
	}
	note_ceilings(job, known);
	return ceilings;
}

static double value_of(const json_t *metrics, const char *name, const char *qualifiers)
{
	return report_real_at(report_metric_named(metrics, name, qualifiers), "value");
}

/* That of most operations, or NULL if the counts do not tell. */
static const char *precision_of(const json_t *metrics, const char *qualifiers, double rate)
{
	double in_single = value_of(metrics, "sp_flop_rate", qualifiers);

	if (isnan(in_single))
		in_single = rate - value_of(metrics, "dp_flop_rate", qualifiers);
	return isnan(in_single) ? NULL : in_single > rate / 2 ? "single" : "double";
}

json_t *report_roofline_json(const json_t *metrics, const json_t *ceilings)
{
	const json_t *metric = report_metric_named(metrics, "arithmetic_intensity", NULL);
	const char *qualifiers = tool_text_at(metric, "qualifiers");
	double intensity = report_real_at(metric, "value"), rate = value_of(metrics, "flop_rate", qualifiers);

	if (!(intensity > 0 && rate > 0))
		return json_null();

	const char *precision = precision_of(metrics, qualifiers, rate);
	bool is_single = precision && !strcmp(precision, "single");
	double single_peak = report_real_at(ceilings, "single_flop_rate"),
	       peak = is_single ? single_peak : report_real_at(ceilings, "flop_rate"),
	       fed = intensity * report_real_at(ceilings, "bandwidth");
	bool is_known = !isnan(peak) && !isnan(fed),
	     may_be_higher = !precision && fed > peak && single_peak > peak;

	return json_pack("{sf sf ss? so so ss? sb}", "arithmetic_intensity", intensity, "flop_rate", rate,
	                 "precision", precision, "ceiling",
	                 is_known ? json_real(fmin(peak, fed)) : json_null(), "ceiling_if_single",
	                 may_be_higher ? json_real(fmin(single_peak, fed)) : json_null(), "limit",
	                 !is_known    ? NULL
	                 : fed < peak ? "memory"
	                              : "arithmetic",
	                 "estimated", tool_flag_at(metric, "estimated"));
}
