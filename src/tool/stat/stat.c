/* SPDX-License-Identifier: BSD-3-Clause */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "tool/events.h"
#include "tool/name.h"
#include "tool/stat/child.h"
#include "tool/stat/output.h"
#include "tool/stat/relay.h"
#include "tool/stat/report.h"
#include "tool/stat/rows.h"
#include "tool/terminal.h"
#include "tool/text.h"

enum {
	MAX_EVENTS = 256,
	LONGEST_ECHO = 128,
	SHORTEST_INTERVAL = 10, /* ms */
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

/* Few enough to fit the counters together. Those that cannot be counted are left out. */
static const char *const default_events[] = {
        "task-clock",
        "context-switches",
        "cpu-migrations",
        "page-faults",
        "PAPI_TOT_CYC",
        "PAPI_TOT_INS",
        "PAPI_BR_INS",
        "PAPI_BR_MSP",
        "PAPI_L1_DCM",
        "concept::MEM_BYTES",
        "concept::ENERGY_PACKAGE",
        NULL,
};

static const char *const top_down_events[] = {
        "concept::SLOTS",          "concept::SLOTS_RETIRING", "concept::SLOTS_BAD_SPEC",
        "concept::SLOTS_FRONTEND", "concept::SLOTS_BACKEND",  NULL,
};

struct run {
	const struct tool_call *call;
	struct tool_session session;
	struct tool_child child;
	long interval; /* ms, or 0 */
	struct ps_launch launch;
	struct utsname system;
	bool counts_kernel;
	char *path; /* NULL for standard error */
	struct tool_output output;
};

/* -1 unless it is all digits, and fits an int. */
static long whole_number(const char *text)
{
	if (!text || !*text || text[strspn(text, "0123456789")])
		return -1;

	unsigned long number = strtoul(text, NULL, 10);
	return number <= INT_MAX ? (long)number : -1;
}

/* A name that comes from elsewhere must stay one part of a path. */
static void append_part(char **path, const char *part)
{
	for (; *part; part++)
		tool_append(path, "%c", *part == '/' ? '_' : *part);
}

static int expand(struct run *run, char letter, const char *pattern)
{
	if (letter == 'r' && run->launch.rank < 0)
		return tool_fail(
		        run->call,
		        "no launcher has set a rank for the %%r in '%s'; use mpirun or srun, or set PMI_RANK",
		        pattern);
	if (letter == 'j' && !run->launch.job)
		return tool_fail(run->call, "no scheduler or launcher has set a job id for the %%j in '%s'",
		                 pattern);
	run->output.names_rank |= letter == 'r';
	if (letter == 'r')
		tool_append(&run->path, "%ld", run->launch.rank);
	else
		append_part(&run->path, letter == 'j'   ? run->launch.job
		                        : letter == 'h' ? run->system.nodename
		                                        : "%");
	return TOOL_OK;
}

static int choose_path(struct run *run, const char *pattern)
{
	int status = TOOL_OK;

	if (strlen(pattern) >= PATH_MAX)
		return tool_misused(run->call, "--output takes at most %d bytes", PATH_MAX - 1);
	run->path = tool_format("%s", "");
	for (const char *at = pattern; !status && *at; at++)
		if (at[0] == '%' && at[1] && strchr("rhj%", at[1]))
			status = expand(run, *++at, pattern);
		else
			tool_append(&run->path, "%c", *at);
	return status;
}

static json_t *json_rank(long rank)
{
	return rank < 0 ? json_null() : json_integer(rank);
}

static int choose_split(struct run *run, const char *split)
{
	struct tool_session *session = &run->session;
	const struct ps_domain *domains;
	struct ps_error error;
	size_t count;

	if (!ps_compare_caseless(split, "pmu") || !ps_compare_caseless(split, "unit")) {
		session->split = ps_compare_caseless(split, "pmu") ? TOOL_PER_UNIT : TOOL_PER_PMU;
		return TOOL_OK;
	}
	if (!ps_domain_type_named(split, &session->domain_type))
		return tool_misused(run->call, "--per takes pmu, unit, " TOOL_DOMAIN_TYPES ", not '%s'",
		                    split);
	session->split = TOOL_PER_DOMAIN;
	if (ps_machine_domains(session->machine, session->domain_type, &domains, &count, &error))
		return tool_fail(run->call, "%s", error.text);
	return count ? TOOL_OK
	             : tool_fail(run->call, "this machine has no %s; see 'pmuscope topology'", split);
}

static int read_options(struct run *run)
{
	const struct tool_call *call = run->call;
	const char *interval = tool_option(call, "interval"), *split = tool_option(call, "per"),
	           *output = tool_option(call, "output");
	int status = split ? choose_split(run, split) : TOOL_OK;

	if (status)
		return status;
	if (call->json && tool_option(call, "csv"))
		return tool_misused(call, "choose one of --json and --csv");
	run->interval = interval ? whole_number(interval) : 0;
	if (interval && run->interval < SHORTEST_INTERVAL)
		return tool_misused(call, "--interval takes whole milliseconds, from %d to %d, not '%s'",
		                    SHORTEST_INTERVAL, INT_MAX, interval);
	return output ? choose_path(run, output) : TOOL_OK;
}

static int add_event(struct run *run, const char *name, const char *label, struct ps_error *error)
{
	struct ps_meaning meaning;
	int cause = tool_resolve(run->call, name, &meaning, NULL, error);

	if (!cause)
		cause = tool_session_add(&run->session, label, &meaning, error);
	ps_meaning_free(&meaning);
	return cause;
}

static int refuse_event(const struct run *run, const char *name, const struct ps_error *error)
{
	json_t *names = tool_near_misses(run->call, name, error->cause);
	char *near_misses = tool_joined(names, ", ");
	bool is_named = strcasestr(error->text, name) != NULL;
	int status =
	        tool_fail(run->call, "%.*s%s%s%s%s", is_named ? 0 : LONGEST_ECHO, name, is_named ? "" : ": ",
	                  error->text, *near_misses ? "; near misses: " : "", near_misses);

	free(near_misses);
	json_decref(names);
	return status;
}

/* Takes EVENT or EVENT:name=LABEL. */
static int add_named(struct run *run, char *name)
{
	char *qualifier = strstr(name, TOOL_LABEL_QUALIFIER);
	struct ps_error error;

	if (qualifier)
		*qualifier = '\0';
	if (!*name)
		return tool_misused(run->call, "--events has an empty name");
	if (run->session.name_count == MAX_EVENTS)
		return tool_misused(run->call, "there are more than %d events", MAX_EVENTS);
	if (add_event(run, name, qualifier ? qualifier + strlen(TOOL_LABEL_QUALIFIER) : name, &error))
		return refuse_event(run, name, &error);
	return TOOL_OK;
}

static int add_list(struct run *run, const char *list)
{
	struct ps_names events = {0};
	const char *mistake = tool_split_events(list, &events);
	int status = mistake ? tool_misused(run->call, "in --events, %s", mistake) : TOOL_OK;

	for (size_t i = 0; !status && i < events.count; i++)
		status = add_named(run, events.names[i]);
	ps_names_free(&events);
	return status;
}

static int add_available(struct run *run, const char *const *names)
{
	struct ps_error error;

	for (; *names; names++) {
		int cause = add_event(run, *names, *names, &error);

		if (cause == PS_NO_DESCRIPTOR || cause == PS_NO_MEMORY || (cause && !run->session.count))
			return tool_fail(run->call, "%s", error.text);
	}
	return TOOL_OK;
}

static int add_defaults(struct run *run)
{
	run->session.omits_left = true;

	int status = add_available(run, default_events);

	if (!tool_can(run->call, "HARDWARE_COUNTERS"))
		tool_json_add_once(run->session.notes,
		                   "No hardware events can be counted; 'pmuscope doctor' says why.");
	/* Elsewhere, a hybrid's small cores included, top-down takes general counters. */
	if (!status && tool_can(run->call, "X86_TOPDOWN_METRICS") && !tool_can(run->call, "HYBRID"))
		status = add_available(run, top_down_events);
	return status;
}

static int add_events(struct run *run)
{
	int status = TOOL_OK;

	for (const struct tool_given *given = run->call->options; !status && given->name; given++)
		if (!strcmp(given->name, "events"))
			status = add_list(run, given->value);
	return status || run->session.name_count ? status : add_defaults(run);
}

/* After the fork, so that the command keeps its own limit. */
static void take_all_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int prepare(struct run *run)
{
	struct ps_error error;

	take_all_descriptors();
	run->counts_kernel = tool_can(run->call, "KERNEL_COUNTING");
	if (!run->counts_kernel)
		tool_json_add_once(run->session.notes,
		                   "Only user mode was counted; 'pmuscope doctor' says why.");
	if (tool_session_open(&run->session, run->child.pid, run->counts_kernel ? PS_ANY_PRIVILEGE : PS_USER,
	                      &error))
		return tool_fail(run->call, "%s", error.text);

	int status = add_events(run);
	if (!status)
		tool_session_start(&run->session);
	return status;
}

static json_t *make_report(const struct run *run, bool interval)
{
	const struct tool_session *session = &run->session;
	int status = run->child.status;
	json_t *command = json_array();

	for (char **word = run->call->operands; *word; word++)
		json_array_append_new(command, tool_json_text(*word));
	return json_pack(
	        "{ss sf sf so so so so sb so sO so so so}", "period", interval ? "interval" : "total",
	        "start", interval ? session->read_before - session->started : 0, "end",
	        session->read_at - session->started, "command", command, "rank", json_rank(run->launch.rank),
	        "exit_status",
	        !interval && WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : json_null(), "signal",
	        !interval && WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : json_null(), "kernel",
	        run->counts_kernel, "counts", tool_rows(session, interval), "notes", run->session.notes,
	        "local_rank", json_rank(run->launch.local_rank), "host", tool_json_text(run->system.nodename),
	        "job", tool_json_text(run->launch.job));
}

static void print_report(const struct run *run, FILE *stream, bool interval)
{
	json_t *report = make_report(run, interval);

	if (run->call->json)
		tool_json_print(stream, report, run->interval != 0);
	else if (tool_option(run->call, "csv"))
		tool_report_csv(stream, report);
	else
		tool_report_table(stream, report);
	json_decref(report);
}

static void put_report(struct run *run, bool interval)
{
	char *text;
	size_t size;
	FILE *stream = tool_need(open_memstream(&text, &size));

	tool_terminal_aim(run->output.fd);
	print_report(run, stream, interval);
	text = tool_need(fclose(stream) ? NULL : text);
	tool_output_put(&run->output, text, !interval);
	free(text);
}

/* The next end of an interval. Those that a slow report has missed are passed over. */
static double next_deadline(const struct run *run)
{
	double length = (double)run->interval / 1000, elapsed = tool_now() - run->session.started;

	return run->interval ? run->session.started + length * (double)((long long)(elapsed / length) + 1)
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

static void watch(struct run *run)
{
	while (!run->child.has_ended) {
		tool_child_wait(&run->child, may_spend_time(run) ? next_deadline(run) : 0);
		tool_session_read(&run->session);
		if (run->interval)
			put_report(run, true);
	}
	put_report(run, false);
}

static int count_command(struct run *run)
{
	const char *program = run->call->operands[0];
	int errnum = tool_child_fork(&run->child, run->call->operands);

	if (errnum)
		return tool_fail(run->call, "cannot start %s: %s", program, strerror(errnum));
	/* Signals are held, so a refusal must not block before the child is cancelled. */
	setvbuf(stderr, NULL, _IOFBF, 0);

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
	tool_fail(run->call, "cannot run %s: %s", program, strerror(errnum));
	return errnum == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

static int count_into_output(struct run *run)
{
	char *heading = tool_option(run->call, "csv") ? tool_report_csv_heading() : NULL;
	int status = tool_output_open(&run->output, run->call, run->path, heading ? heading : "");

	if (!status)
		status = count_command(run);

	int closing = tool_output_close(&run->output);
	free(heading);
	return status ? status : closing;
}

static int run_stat(struct tool_call *call)
{
	json_t *notes = json_array();
	struct run run = {.call = call,
	                  .session = {.catalog = call->catalog,
	                              .machine = call->machine,
	                              .notes = notes,
	                              .launch = &run.launch},
	                  .output.launch = &run.launch};
	struct ps_error error;

	uname(&run.system);

	int status =
	        ps_launch_find(&run.launch, &error) ? tool_fail(call, "%s", error.text) : read_options(&run);

	if (!status)
		status = count_into_output(&run);
	tool_session_close(&run.session);
	json_decref(notes);
	free(run.path);
	fflush(stderr);
	/* The command's failure outranks ours. */
	return run.child.has_ended && run.child.status ? tool_child_imitate(&run.child) : status;
}

const struct tool_verb tool_stat = {
        .name = "stat",
        .operands = "[--] COMMAND [ARGUMENT]...",
        .summary = "Count a command and its children",
        .details =
                "The report goes to standard error. Signals are passed to the command, and its exit status "
                "becomes ours; 125 means that it was not run, or its report not written.",
        .options =
                (const struct tool_option[]){
                        {"events", 'e', "LIST",
                         "Events, separated by commas: any name that PAPI takes, with :name=LABEL at its end "
                         "to rename it. Can be repeated"},
                        {"per", 'p', "WHAT", "Split the counts by pmu, unit, " TOOL_DOMAIN_TYPES},
                        {"interval", 'I', "MS", "Report every MS milliseconds too"},
                        {"output", 'o', "FILE",
                         "Write the report to FILE, where %r is the MPI rank, %h the host and %j the job; - "
                         "is standard output"},
                        {"csv", 0, NULL, "Answer in CSV"},
                        {0}},
        .least = 1,
        .most = INT_MAX,
        .counts = true,
        .wraps = true,
        .run = run_stat,
};
