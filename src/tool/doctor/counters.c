/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of the core PMUs that go beyond opening an event. */
#include <stdlib.h>

#include "counter/set.h"
#include "kernel/file.h"
#include "probe/trial.h"
#include "tool/doctor/finding.h"
#include "tool/text.h"

enum {
	ITERATIONS = 1000000,
	MOST_COUNTERS = 64,
	DEFAULT_SAMPLE_RATE = 100000,
};

/* Runs a test on one CPU of each core type within the affinity. Gives the names of those where it says
 * something. */
static char *ask_each_core(const struct tool_call *call,
                           char *(*test)(const struct tool_call *, const struct ps_pmu *))
{
	struct ps_cpuset affinity;
	char *answers = NULL;

	if (ps_cpuset_affinity(&affinity, 0))
		return NULL;
	for (size_t i = 0; i < ps_machine_core_count(call->machine); i++) {
		const struct ps_pmu *core = ps_machine_core(call->machine, i);
		struct ps_cpuset cpus = affinity;

		ps_cpuset_intersect(&cpus, &core->cpus);

		char *answer = ps_cpuset_count(&cpus) && tool_move_to(ps_cpuset_next(&cpus, -1))
		                       ? test(call, core)
		                       : NULL;
		if (answer)
			tool_append(&answers, "%s%s", answers ? ", " : "", answer);
		free(answer);
	}
	tool_move_within(&affinity);
	return answers;
}

static int count_loop(struct ps_set *set, long long *cycles, struct ps_error *error)
{
	if (ps_set_start(set, error))
		return (int)error->cause;
	for (volatile int i = 0; i < ITERATIONS; i++)
		continue;
	return ps_set_read(set, cycles, error);
}

static char *name_if_dead(const struct tool_call *call, const struct ps_pmu *core)
{
	char *name = tool_format("perf::CYCLES:pmu=%s", core->name);
	struct ps_meaning meaning;
	struct ps_set *set = NULL;
	struct ps_error error;
	long long cycles = 0;
	bool has_failed = ps_set_new(&set, call->machine,
	                             &(struct ps_set_options){.cpu = -1, .privilege = PS_USER}, &error) ||
	                  ps_catalog_resolve(call->catalog, PS_SIDE_CORE, name, &meaning, &error) ||
	                  ps_set_add(set, 0, meaning.plans[0], false, &error) ||
	                  count_loop(set, &cycles, &error);

	ps_set_free(set);
	free(name);
	return has_failed || cycles ? NULL : tool_format("%s", core->name);
}

struct tool_finding tool_check_counting(const struct tool_call *call)
{
	char *dead = ask_each_core(call, name_if_dead);
	struct tool_finding finding = {0};

	if (dead)
		finding = tool_with_remedy(
		        tool_finding(
		                TOOL_PROBLEM,
		                "The PMU accepts events and counts nothing: a busy loop took 0 cycles on %s.",
		                dead),
		        "In a virtual machine, the host filters the events or uses the counters itself; ask "
		        "its administrator.");
	else if (ps_machine_core(call->machine, 0)->identity.is_virtual)
		finding = tool_finding(TOOL_NOTE,
		                       "This is a virtual machine. An event that its host filters counts 0; "
		                       "'pmuscope selftest' finds those.");
	free(dead);
	return finding;
}

static char *count_held(const struct tool_call *call, const struct ps_pmu *core)
{
	int held = ps_trial_held(core, MOST_COUNTERS) - ps_machine_policy(call->machine)->watchdog;

	return held > 0 ? tool_format("%d of the %d on %s", held, ps_prober_counters(call->prober, core),
	                              core->name)
	                : NULL;
}

struct tool_finding tool_check_rivals(const struct tool_call *call)
{
	char *held = ask_each_core(call, count_held);
	struct tool_finding finding = {0};

	if (held)
		finding = tool_with_remedy(
		        tool_finding(TOOL_WARNING,
		                     "Another user holds counters: %s. A set that needs them fails.", held),
		        "Stop the node's monitor or 'perf stat -a' during jobs, or count fewer events at "
		        "once.");
	free(held);
	return finding;
}

struct tool_finding tool_check_driver(const struct tool_call *call)
{
	if (!tool_can(call, "QUIRK_GENERIC_DRIVER"))
		return (struct tool_finding){0};
	return tool_with_remedy(
	        tool_finding(TOOL_WARNING,
	                     "The kernel is older than the processor, and has only a generic driver for it. "
	                     "Events that need certain counters or an extra register are unavailable."),
	        "Boot a kernel that knows this processor.");
}

struct tool_finding tool_check_sample_rate(const struct tool_call *call)
{
	char text[32];
	uint64_t rate;

	(void)call;
	if (ps_file_read("", "proc/sys/kernel/perf_event_max_sample_rate", text, sizeof text) ||
	    !ps_parse_number(text, &rate) || rate >= DEFAULT_SAMPLE_RATE)
		return (struct tool_finding){0};
	return tool_finding(TOOL_NOTE,
	                    "The kernel throttles an event that overflows more than %s times a second "
	                    "(kernel.perf_event_max_sample_rate).",
	                    text);
}
