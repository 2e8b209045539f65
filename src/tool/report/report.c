/* SPDX-License-Identifier: BSD-3-Clause */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/report/files.h"
#include "tool/report/forms.h"
#include "tool/stat/output.h"
#include "tool/text.h"

static void print(const struct tool_call *call, FILE *stream, json_t *report)
{
	if (call->json)
		tool_json_print(stream, report, false);
	else if (tool_option(call, "csv"))
		report_print_csv(stream, report);
	else if (tool_option(call, "html"))
		report_print_page(stream, report);
	else
		report_print_text(stream, report);
}

static int complain(const struct tool_call *call, const char *verdict, const json_t *problem, size_t all)
{
	char *text = report_problem_text(problem);

	if (all > 1)
		tool_append(&text, "; there %s %zu more", all > 2 ? "are" : "is", all - 1);

	int status = tool_fail(call, "%s: %s", verdict, text);
	free(text);
	return status;
}

static int refuse_empty(const struct tool_call *call, const struct report_job *job)
{
	const json_t *problems = job->remarks.problems, *fault = job->remarks.first_fault;

	if (!json_array_size(problems))
		return tool_fail(
		        call,
		        "there are no counts to report; name the files of stat --json, or papi_hl_output");
	return complain(call, "there are no counts to report", fault ? fault : json_array_get(problems, 0),
	                json_array_size(problems));
}

/* The output is NULL for standard output. */
static int answer(const struct tool_call *call, struct report_job *job, struct tool_output *output)
{
	if (!job->columns.count && !job->sums.process_count)
		return refuse_empty(call, job);
	if (job->given_nodes > job->roster.member_count)
		return tool_fail(call, "--nodes is %zu, but the ranks in the files number %zu",
		                 job->given_nodes, job->roster.member_count);

	json_t *report = report_job_json(job);
	print(call, output ? tool_output_begin_report(output) : stdout, report);
	if (output)
		tool_output_end_report(output, true);
	json_decref(report);
	fflush(stdout);
	if (!job->remarks.first_fault)
		return TOOL_OK;
	return complain(call, "the report names a problem", job->remarks.first_fault,
	                json_array_size(job->remarks.problems));
}

static int merge(const struct tool_call *call, size_t nodes, struct tool_output *output)
{
	struct tool_metrics *metrics;
	struct ps_names paths = {0};
	struct ps_error error;

	if (tool_metrics_open(&metrics, call->settings.tables, NULL, &error))
		return tool_fail(call, "%s", error.text);

	struct report_job *job = report_job_new(metrics, nodes);
	report_read_operands(job, call->operands, output ? output->name : NULL, &paths);

	int status = answer(call, job, output);
	report_job_free(job);
	ps_names_free(&paths);
	tool_metrics_close(metrics);
	return status;
}

static int merge_into(const struct tool_call *call, size_t nodes, const char *path)
{
	struct tool_output output = {.launch = &(const struct ps_launch){.rank = -1}};
	const char *refusal = report_guard_output(path, call->operands);

	if (refusal)
		return tool_fail(call, "cannot write %s: %s", path, refusal);

	int status = tool_output_open(&output, call, path, "");
	if (!status)
		status = merge(call, nodes, &output);
	return tool_output_close(&output) ? TOOL_FAILED : status;
}

static int run_report(struct tool_call *call)
{
	const char *path = tool_option(call, "output"), *given = tool_option(call, "nodes");
	uint64_t nodes = 0;

	if (call->json + (tool_option(call, "csv") != NULL) + (tool_option(call, "html") != NULL) > 1)
		return tool_misused(call, "choose one of --json, --csv and --html");
	if (given && (!ps_parse_number(given, &nodes) || !nodes || nodes > INT_MAX))
		return tool_misused(call, "--nodes takes a whole number from 1, not '%s'", given);
	return path && strcmp(path, "-") != 0 ? merge_into(call, nodes, path) : merge(call, nodes, NULL);
}

const struct tool_verb tool_report = {
        .name = "report",
        .operands = "FILE_OR_FOLDER...",
        .summary = "Merge a job's counts into one report",
        .details = "It reads the files of 'stat --json' or PAPI's papi_hl_output, and that of "
                   "'selftest --json' for the roofline's ceilings. The exit status is 1 if a rank is "
                   "missing or repeated, or a file is damaged or another job's.",
        .options = (const struct tool_option[]){{"output", 'o', "FILE", "Write the report to FILE"},
                                                {"nodes", 0, "N",
                                                 "The job had N nodes, where its files name no host"},
                                                {"csv", 0, NULL, "Answer in CSV"},
                                                {"html", 0, NULL, "Answer with a web page that has pictures"},
                                                {0}},
        .least = 1,
        .most = INT_MAX,
        .needs_no_machine = true,
        .run = run_report,
};
