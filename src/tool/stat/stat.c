/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "pmuscope-version.h"
#include "tool/name.h"
#include "tool/stat/child.h"
#include "tool/stat/options.h"
#include "tool/stat/output.h"
#include "tool/stat/relay.h"
#include "tool/stat/report.h"
#include "tool/stat/rows.h"
#include "tool/stat/target.h"
#include "tool/stat/tracer.h"
#include "tool/text.h"

enum {
	LONGEST_ECHO = 128,
	MAX_ATTACHES = 10,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

static const struct {
	const char *name, *scope;
} targets[] = {[TOOL_COMMAND] = {"command", "command"},
               [TOOL_PROCESSES] = {"pid", "command"},
               [TOOL_CGROUP] = {"cgroup", "cgroup"},
               [TOOL_ALL_CPUS] = {"all", "system"}};

struct run {
	const struct tool_call *call;
	struct tool_stat_options options;
	struct tool_target target;
	struct tool_requests requests;
	struct tool_session session;
	struct tool_child child;
	double skipped; /* seconds, from the command's start to that of the count */
	struct tool_output output;
};

static json_t *json_rank(long rank)
{
	return rank < 0 ? json_null() : json_integer(rank);
}

static json_t *target_name_of(const struct run *run)
{
	char *name = NULL;

	for (size_t i = 0; i < run->target.pid_count; i++)
		tool_append(&name, "%s%d", i ? "," : "", run->target.pids[i]);
	return name ? tool_json_take(name) : tool_json_text(run->target.cgroup_path);
}

static void add_origin(const struct run *run, json_t *report)
{
	const struct ps_launch *launch = &run->options.launch;

	json_object_update_new(report,
	                       json_pack("{so so so so ss so ss so}", "size",
	                                 launch->size > 0 ? json_integer(launch->size) : json_null(),
	                                 "local_rank", json_rank(launch->local_rank), "host",
	                                 tool_json_text(run->options.system.nodename), "job",
	                                 tool_json_text(launch->job), "version", PMUSCOPE_VERSION,
	                                 "processor", tool_json_processor(run->call), "target",
	                                 targets[run->target.kind].name, "target_name", target_name_of(run)));
	json_object_set_new(report, "launch", tool_json_text(launch->id));
	json_object_set_new(report, "written", json_integer(time(NULL)));
}

static json_t *make_report(const struct run *run, bool interval)
{
	const struct tool_session *session = &run->session;
	struct tool_span span = {.is_interval = interval};
	double start = run->skipped + (interval ? session->read_before - session->started : 0);
	bool has_status = !interval && run->child.has_ended;
	int status = run->child.status;
	json_t *command = json_array();

	for (char **word = run->call->operands; *word; word++)
		json_array_append_new(command, tool_json_text(*word));

	json_t *report = json_pack(
	        "{ss sf sf so so so so sb so so sO si so}", "period", interval ? "interval" : "total",
	        "start", start, "end", start + tool_seconds(session, span), "command", command, "rank",
	        json_rank(run->options.launch.rank), "exit_status",
	        has_status && WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null(), "signal",
	        has_status && WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : json_null(), "kernel",
	        session->privilege != PS_USER, "counts", tool_count_rows(session, span), "metrics",
	        tool_metric_rows(session, span), "notes", session->notes, "runs", (int)session->runs,
	        "spread", tool_spread_of_seconds(session));
	add_origin(run, report);
	return report;
}

static void put_report(struct run *run, bool interval)
{
	FILE *stream = tool_output_begin_report(&run->output);
	json_t *report = make_report(run, interval);

	if (run->call->json)
		tool_json_print(stream, report, run->options.interval != 0);
	else if (tool_option(run->call, "csv"))
		tool_report_csv(stream, report);
	else
		tool_report_table(stream, report);
	json_decref(report);
	tool_output_end_report(&run->output, !interval);
}

static int refuse_event(const struct run *run, const char *name, const struct ps_error *error)
{
	json_t *names = tool_near_misses(run->call, name, error->cause);
	char *near_misses = tool_joined(names, ", ");
	bool is_named = strcasestr(error->text, name) != NULL,
	     may_be_foreign = error->cause == PS_NO_PERMISSION && run->target.pid_count;
	int status = tool_fail(run->call, "%.*s%s%s%s%s%s", is_named ? 0 : LONGEST_ECHO, name,
	                       is_named ? "" : ": ", error->text, *near_misses ? "; near misses: " : "",
	                       near_misses,
	                       may_be_foreign ? "; and --pid needs a process that you may trace" : "");

	free(near_misses);
	json_decref(names);
	return status;
}

/* The first run finds out what can be counted, and the others open the same. */
static int add_events(struct run *run)
{
	struct tool_session *session = &run->session;
	struct ps_error error;

	while (session->name_count < run->requests.count)
		if (tool_session_add(session, &error))
			return refuse_event(run, run->requests.at[session->name_count - 1].event, &error);
	return TOOL_OK;
}

/* A thread that appears meanwhile would be counted twice or not at all, so then we begin again. */
static int attach(struct run *run)
{
	struct tool_session *session = &run->session;

	for (int tries = 1;; tries++) {
		tool_session_begin_run(session);
		tool_target_follow(&run->target, session);

		int status = add_events(run);
		if (status || !tool_target_has_newcomers(&run->target, session))
			return status;
		if (tries == MAX_ATTACHES)
			break;
		tool_session_cancel_run(session);
	}
	tool_json_add_once(
	        session->notes,
	        "The process made threads while it was being attached, and some of those may be missing.");
	return TOOL_OK;
}

static int follow_command(struct run *run)
{
	struct tool_session *session = &run->session;
	bool per_thread = session->view.split == TOOL_PER_THREAD;

	tool_session_begin_run(session);
	tool_session_follow(session, (struct ps_set_options){.pid = run->child.pid,
	                                                     .inherit = !per_thread,
	                                                     .from_exec = !run->options.delay});

	int status = add_events(run), errnum = per_thread && !status ? tool_tracer_seize(run->child.pid) : 0;
	if (errnum)
		return tool_fail(run->call,
		                 "--per thread must trace the command, and cannot: %s; use --pid instead",
		                 strerror(errnum));
	if (per_thread) {
		run->child.serve = tool_tracer_serve;
		run->child.context = session;
	}
	return status;
}

static int prepare(struct run *run)
{
	struct tool_session *session = &run->session;
	int status = run->target.kind == TOOL_COMMAND ? follow_command(run) : attach(run);

	if (status)
		return status;
	if (!session->view.counts_cpus)
		tool_session_watch_execs(session);
	if (run->target.pid_count && session->view.split == TOOL_PER_THREAD)
		tool_json_add_once(
		        session->notes,
		        "What started after the attach is counted with the thread that started it.");
	if (!run->options.delay)
		tool_session_start(session);
	return TOOL_OK;
}

/* The next end of an interval. Those that a slow report has missed are passed over. */
static double next_deadline(const struct run *run)
{
	double length = (double)run->options.interval / 1000, elapsed = tool_now() - run->session.started;

	return run->options.interval
	               ? run->session.started + length * (double)((long long)(elapsed / length) + 1)
	               : 0;
}

/* At the hard limit of CPU time the kernel would kill us, and leave the command without its report. */
static bool may_spend_time(const struct run *run)
{
	if (tool_relay_is_out_of_time())
		tool_json_add_once(run->session.notes,
		                   "The last interval is longer, as pmuscope itself had reached the "
		                   "limit of CPU time (ulimit -t).");
	return !tool_relay_is_out_of_time();
}

/* True at the end, and false at the deadline. */
static bool await(struct run *run, double deadline)
{
	return *run->call->operands ? tool_child_wait(&run->child, deadline)
	                            : tool_target_wait(&run->target, deadline);
}

/* False if there is nothing left to count. */
static bool wait_for_delay(struct run *run)
{
	double began = tool_now();
	bool has_ended = await(run, began + (double)run->options.delay / 1000);

	if (has_ended)
		tool_session_fail(&run->session, "the run was over before its delay");
	else
		tool_session_start(&run->session);
	run->skipped = tool_now() - began;
	return !has_ended;
}

static void watch(struct run *run)
{
	for (bool has_ended = run->options.delay && !wait_for_delay(run); !has_ended;) {
		has_ended = await(run, may_spend_time(run) ? next_deadline(run) : 0);
		tool_session_read(&run->session);
		if (run->options.interval)
			put_report(run, true);
		tool_session_end_interval(&run->session);
	}
	tool_session_end_run(&run->session);
}

static int count_command(struct run *run)
{
	const char *program = run->call->operands[0];
	int errnum = tool_child_fork(&run->child, run->call->operands);

	if (errnum)
		return tool_fail(run->call, "cannot start %s: %s", program, strerror(errnum));

	int status = prepare(run);
	if (status) {
		tool_child_cancel(&run->child);
		return status;
	}
	errnum = tool_child_release(&run->child);
	if (!errnum) {
		watch(run);
		return TOOL_OK;
	}
	tool_session_cancel_run(&run->session);
	tool_fail(run->call, "cannot run %s: %s", program, strerror(errnum));
	return errnum == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

/* A run that ends otherwise than the first has hardly done the same work, so it is the last. */
static int repeat_command(struct run *run)
{
	const struct tool_session *session = &run->session;
	int status = count_command(run), first_ending = run->child.status;
	bool has_counts = !status;

	while (!status && session->runs < (size_t)run->options.runs && run->child.status == first_ending &&
	       WIFEXITED(first_ending) && !tool_relay_was_told_to_end() &&
	       !tool_target_has_ended(&run->target))
		status = count_command(run);
	if (has_counts && run->options.runs > 1 && tool_target_has_ended(&run->target))
		tool_json_add_once(session->notes,
		                   "The process ended in the last run, which the means include.");
	if (has_counts && run->child.has_ended && session->runs > 1 &&
	    (run->child.status != first_ending || tool_relay_was_told_to_end()))
		tool_json_add_once(session->notes,
		                   "The last run was interrupted, or ended otherwise than those "
		                   "before it; the means include it.");
	if (has_counts)
		put_report(run, false);
	return status;
}

static int count_until_told(struct run *run)
{
	tool_relay_hold();

	int status = prepare(run);
	tool_relay_begin(0);
	if (!status) {
		watch(run);
		put_report(run, false);
	}
	return status;
}

static int count_into_output(struct run *run)
{
	char *heading = tool_option(run->call, "csv") ? tool_report_csv_heading() : NULL;

	run->output =
	        (struct tool_output){.launch = &run->options.launch, .names_rank = run->options.names_rank};

	int status = tool_output_open(&run->output, run->call, run->options.path, heading ? heading : "");
	/* Signals will be held, so a refusal must not block before the child is cancelled. */
	setvbuf(stderr, NULL, _IOFBF, 0);
	if (!status)
		status = *run->call->operands ? repeat_command(run) : count_until_told(run);

	int closing = tool_output_close(&run->output);
	free(heading);
	return status ? status : closing;
}

static int count(struct run *run, json_t *notes)
{
	bool counts_kernel = tool_can(run->call, "KERNEL_COUNTING");

	if (!counts_kernel)
		tool_json_add_once(notes, "Only user mode was counted; 'pmuscope doctor' says why.");
	if (tool_requests_read(&run->requests, run->call, notes))
		return TOOL_WRAPPER_FAILED;
	run->session = (struct tool_session){.call = run->call,
	                                     .requests = &run->requests,
	                                     .launch = &run->options.launch,
	                                     .view = run->options.view,
	                                     .scope = targets[run->target.kind].scope,
	                                     .privilege = counts_kernel ? PS_ANY_PRIVILEGE : PS_USER,
	                                     .notes = notes};
	return count_into_output(run);
}

static int run_stat(struct tool_call *call)
{
	json_t *notes = json_array();
	struct run run = {.call = call, .target.cgroup = -1};
	int status = tool_stat_options_read(&run.options, call);

	tool_child_take_descriptors();
	if (!status)
		status = tool_target_read(&run.target, call);
	if (!status)
		status = count(&run, notes);
	tool_session_close(&run.session);
	tool_requests_free(&run.requests);
	tool_target_free(&run.target);
	json_decref(notes);
	free(run.options.path);
	fflush(stderr);
	/* The command's failure outranks ours. */
	return run.child.has_ended && run.child.status ? tool_child_imitate(&run.child) : status;
}

const struct tool_verb tool_stat = {
        .name = "stat",
        .operands = "[--] [COMMAND [ARGUMENT]...]",
        .summary = "Count a command and its children",
        .details =
                "The report goes to standard error. Signals are passed to the command, and its exit status "
                "becomes ours; 125 means that it was not run, or its report not written. With --pid, "
                "--cgroup or --all, a command only sets the time; without one, Ctrl-C ends the count.",
        .options =
                (const struct tool_option[]){
                        {"events", 'e', "LIST",
                         "Events, separated by commas: any name that PAPI takes, with :name=LABEL at its end "
                         "to rename it. Can be repeated"},
                        {"group", 'g', "LIST",
                         "Groups of metrics, such as flops,memory; see 'pmuscope list'. Can be repeated"},
                        {"pid", 0, "LIST", "Count these running processes"},
                        {"cgroup", 'G', "NAME", "Count this cgroup"},
                        {"all", 'a', NULL, "Count all that runs on this machine"},
                        {"per", 'p', "WHAT", "Split the counts by thread, pmu, unit, " TOOL_DOMAIN_TYPES},
                        {"delay", 'D', "MS", "Skip the first MS milliseconds"},
                        {"interval", 'I', "MS", "Report every MS milliseconds too"},
                        {"repeat", 'r', "N",
                         "Run the command N times, and report the means and their spread"},
                        {"output", 'o', "FILE",
                         "Write the report to FILE, where %r is the MPI rank, %h the host and %j the job; - "
                         "is standard output"},
                        {"csv", 0, NULL, "Answer in CSV"},
                        {0}},
        .most = INT_MAX,
        .counts = true,
        .wraps = true,
        .run = run_stat,
};
