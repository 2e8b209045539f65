/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/perf.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "tool/text.h"

static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};
static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const cache_events[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

/* NULL if perf has no name for it. */
static char *generic_name(const struct ps_encoding *encoding)
{
	uint32_t id = (uint32_t)encoding->config[0], cache = id & 0xff, action = id >> 8 & 0xff,
	         result = id >> 16;

	if (encoding->type == PERF_TYPE_HARDWARE && id < PS_COUNT(hardware))
		return tool_format("%s", hardware[id]);
	if (encoding->type == PERF_TYPE_SOFTWARE && id < PS_COUNT(software))
		return tool_format("%s", software[id]);
	if (encoding->type == PERF_TYPE_HW_CACHE && cache < PS_COUNT(caches) &&
	    action < PS_COUNT(cache_events) && result < PS_COUNT(cache_events[0]))
		return tool_format("%s-%s", caches[cache], cache_events[action][result]);
	return NULL;
}

char *tool_perf_terms(const struct ps_encoding *encoding)
{
	char *terms = generic_name(encoding);

	if (terms)
		return terms;
	tool_append(&terms, "config=0x%" PRIx64, encoding->config[0]);
	for (int word = 1; word < PS_CONFIG_WORDS; word++)
		if (encoding->config[word])
			tool_append(&terms, ",config%d=%#" PRIx64, word, encoding->config[word]);
	return terms;
}

static void append_modifiers(char **event, const char *separator, const struct ps_encoding *encoding)
{
	unsigned privilege = encoding->never ? PS_ANY_PRIVILEGE & ~encoding->never : 0;

	if (privilege || encoding->precise)
		tool_append(event, "%s%s%s%s%.*s", separator, privilege & PS_USER ? "u" : "",
		            privilege & PS_KERNEL ? "k" : "", privilege & PS_HYPERVISOR ? "h" : "",
		            (int)encoding->precise, "ppp");
}

static char *breakpoint(const struct ps_encoding *encoding)
{
	return tool_format("mem:%#" PRIx64 "/%" PRIu64 ":%s%s%s", encoding->config[1], encoding->config[2],
	                   encoding->breakpoint_type & HW_BREAKPOINT_R ? "r" : "",
	                   encoding->breakpoint_type & HW_BREAKPOINT_W ? "w" : "",
	                   encoding->breakpoint_type & HW_BREAKPOINT_X ? "x" : "");
}

static char *event_of(const struct ps_machine *machine, const struct ps_term *term)
{
	const struct ps_encoding *encoding = &term->encoding;
	char *event = NULL;

	if (encoding->type == PERF_TYPE_BREAKPOINT)
		event = breakpoint(encoding);
	else if (term->pmu->kind != PS_PMU_CORE || ps_machine_core_count(machine) == 1)
		event = generic_name(encoding);
	if (event) {
		append_modifiers(&event, ":", encoding);
		return event;
	}

	char *terms = tool_perf_terms(encoding);
	event = tool_format("%s/%s/", encoding->type == PERF_TYPE_TRACEPOINT ? "tracepoint" : term->pmu->name,
	                    terms);
	append_modifiers(&event, "", encoding);
	free(terms);
	return event;
}

/* Adds the terms of one PMU, as a group if one of them must lead. Returns how many those are. */
static size_t add_events(json_t *events, const struct ps_machine *machine, const struct ps_term *terms,
                         size_t count)
{
	json_t *leaders = json_array(), *members = json_array(), *member;
	size_t length = 0;

	for (; length < count && terms[length].pmu == terms->pmu; length++) {
		char *event = event_of(machine, &terms[length]);

		tool_json_add_once(terms[length].leads ? leaders : members, event);
		free(event);
	}
	if (json_array_size(leaders)) {
		json_array_extend(leaders, members);

		char *group = tool_joined(leaders, ",");
		json_array_append_new(events, tool_json_take(tool_format("{%s}", group)));
		free(group);
	} else {
		tool_each (member, members)
			tool_json_add_once(events, json_string_value(member));
	}
	json_decref(leaders);
	json_decref(members);
	return length;
}

/* perf counts shared units on the CPUs that it is given. */
static void add_cpus(json_t *words, const struct ps_plan *plan)
{
	struct ps_cpuset cpus = {0};
	struct ps_error error;

	for (size_t i = 0; i < plan->count; i++) {
		int cpu = plan->terms[i].cpu;

		if (plan->terms[i].unit ? !ps_unit_cpu(plan->terms[i].unit, &cpu, &error) : cpu >= 0)
			ps_cpuset_add(&cpus, cpu);
	}
	if (ps_cpuset_count(&cpus)) {
		json_array_append_new(words, json_string("-C"));
		json_array_append_new(words, tool_json_cpus(&cpus));
	}
}

json_t *tool_perf_command(struct ps_machine *machine, const struct ps_plan *plan)
{
	json_t *words = json_pack("[ss]", "perf", "stat"), *events = json_array(), *event;

	add_cpus(words, plan);
	for (size_t i = 0; i < plan->count;)
		i += add_events(events, machine, &plan->terms[i], plan->count - i);
	tool_each (event, events) {
		json_array_append_new(words, json_string("-e"));
		json_array_append(words, event);
	}
	json_decref(events);
	return words;
}
