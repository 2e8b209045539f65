/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

enum {
	SHORTEST_INTERVAL = 10, /* ms */
	MAX_RUNS = 1000,
};

/* Leaves the number as it is if the option is not given. */
static int read_number(const struct tool_call *call, const char *option, const char *what, int least,
                       int most, long *number)
{
	const char *text = tool_option(call, option), *at = text;
	uint64_t value;

	if (!text)
		return TOOL_OK;
	if (!ps_take_digits(&at, 10, &value) || *at || value < (uint64_t)least || value > (uint64_t)most)
		return tool_misused(call, "--%s takes %s, from %d to %d, not '%s'", option, what, least, most,
		                    text);
	*number = (long)value;
	return TOOL_OK;
}

/* A name that comes from elsewhere must stay one part of a path. */
static void append_part(char **path, const char *part)
{
	for (; *part; part++)
		tool_append(path, "%c", *part == '/' ? '_' : *part);
}

static int expand(struct tool_stat_options *options, const struct tool_call *call, char letter,
                  const char *pattern)
{
	const struct ps_launch *launch = &options->launch;

	if (letter == 'r' && launch->rank < 0)
		return tool_fail(
		        call,
		        "no launcher has set a rank for the %%r in '%s'; use mpirun or srun, or set PMI_RANK",
		        pattern);
	if (letter == 'j' && !launch->job)
		return tool_fail(call, "no scheduler or launcher has set a job id for the %%j in '%s'",
		                 pattern);
	options->names_rank |= letter == 'r';
	if (letter == 'r')
		tool_append(&options->path, "%ld", launch->rank);
	else
		append_part(&options->path, letter == 'j'   ? launch->job
		                            : letter == 'h' ? options->system.nodename
		                                            : "%");
	return TOOL_OK;
}

static int choose_path(struct tool_stat_options *options, const struct tool_call *call, const char *pattern)
{
	int status = TOOL_OK;

	if (strlen(pattern) >= PATH_MAX)
		return tool_misused(call, "--output takes at most %d bytes", PATH_MAX - 1);
	options->path = tool_format("%s", "");
	for (const char *at = pattern; !status && *at; at++)
		if (at[0] == '%' && at[1] && strchr("rhj%", at[1]))
			status = expand(options, call, *++at, pattern);
		else
			tool_append(&options->path, "%c", *at);
	return status;
}

static int choose_split(struct tool_view *view, const struct tool_call *call, const char *split)
{
	static const char *const names[] = {
	        [TOOL_PER_PMU] = "pmu", [TOOL_PER_UNIT] = "unit", [TOOL_PER_THREAD] = "thread"};
	const struct ps_domain *domains;
	struct ps_error error;
	size_t count;

	for (view->split = TOOL_WHOLE; view->split < PS_COUNT(names); view->split++)
		if (names[view->split] && !ps_compare_caseless(split, names[view->split]))
			return TOOL_OK;
	if (ps_is_digit(*split))
		return tool_misused(call, "-p is --per here; to count a running process, write --pid %s",
		                    split);
	if (!ps_domain_type_named(split, &view->domain_type))
		return tool_misused(call, "--per takes thread, pmu, unit, " TOOL_DOMAIN_TYPES ", not '%s'",
		                    split);
	view->split = TOOL_PER_DOMAIN;
	if (ps_machine_domains(view->machine, view->domain_type, &domains, &count, &error))
		return tool_fail(call, "%s", error.text);
	return count ? TOOL_OK : tool_fail(call, "this machine has no %s; see 'pmuscope topology'", split);
}

static const char *conflict_in(const struct tool_stat_options *options, const struct tool_call *call)
{
	bool per_thread = options->view.split == TOOL_PER_THREAD;

	if (call->json && tool_option(call, "csv"))
		return "choose one of --json and --csv";
	if (!*call->operands && !tool_option(call, "pid") && !options->view.counts_cpus)
		return "stat needs a COMMAND, or one of --pid, --cgroup and --all";
	if (per_thread && options->view.counts_cpus)
		return "--per thread needs a command's threads, or those of --pid";
	if (options->runs > 1 && !*call->operands)
		return "--repeat needs a COMMAND";
	if (options->runs > 1 && (per_thread || options->interval))
		return "--repeat gives the means of whole runs, so it goes with neither --interval nor --per "
		       "thread";
	return NULL;
}

int tool_stat_options_read(struct tool_stat_options *options, const struct tool_call *call)
{
	const char *split = tool_option(call, "per"), *output = tool_option(call, "output");
	struct ps_error error;

	*options = (struct tool_stat_options){
	        .view = {.machine = call->machine,
	                 .counts_cpus = tool_option(call, "all") || tool_option(call, "cgroup")},
	        .runs = 1};
	options->view.has_many_subjects = options->view.counts_cpus || tool_option(call, "pid");
	uname(&options->system);
	if (ps_launch_find(&options->launch, &error))
		return tool_fail(call, "%s", error.text);
	if ((split && choose_split(&options->view, call, split)) ||
	    read_number(call, "interval", "whole milliseconds", SHORTEST_INTERVAL, INT_MAX,
	                &options->interval) ||
	    read_number(call, "delay", "whole milliseconds", 0, INT_MAX, &options->delay) ||
	    read_number(call, "repeat", "a number of runs", 1, MAX_RUNS, &options->runs))
		return TOOL_WRAPPER_FAILED;
	if (conflict_in(options, call))
		return tool_misused(call, "%s", conflict_in(options, call));
	return output ? choose_path(options, call, output) : TOOL_OK;
}
