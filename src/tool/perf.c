/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/perf.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "machine/generic.h"
#include "tool/text.h"

/* NULL if perf has no name for it. */
static char *generic_name(const struct ps_encoding *encoding)
{
	char name[48];

	return ps_generic_perf_name(encoding, name) ? tool_format("%s", name) : NULL;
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

/* Unless it is told otherwise, a core PMU counts the host alone. */
static const char *guest_modifiers(const struct ps_counter *counter)
{
	unsigned flags = counter->encoding.flags;

	if (flags & PS_EXCLUDE_HOST)
		return "G";
	return flags & PS_EXCLUDE_GUEST || counter->pmu->kind != PS_PMU_CORE ||
	                       counter->pmu->refuses_exclusion
	               ? ""
	               : "GH";
}

static void append_modifiers(char **event, const char *separator, const struct ps_counter *counter)
{
	const struct ps_encoding *encoding = &counter->encoding;
	unsigned privilege = encoding->never ? PS_ANY_PRIVILEGE & ~encoding->never : 0;
	char *letters = tool_format(
	        "%s%s%s%.*s%s%s%s", privilege & PS_USER ? "u" : "", privilege & PS_KERNEL ? "k" : "",
	        privilege & PS_HYPERVISOR ? "h" : "", (int)encoding->precise, "ppp", guest_modifiers(counter),
	        encoding->flags & PS_PINNED ? "D" : "", encoding->flags & PS_EXCLUSIVE ? "e" : "");

	if (*letters)
		tool_append(event, "%s%s", separator, letters);
	free(letters);
}

static char *breakpoint(const struct ps_encoding *encoding)
{
	return tool_format("mem:%#" PRIx64 "/%" PRIu64 ":%s%s%s", encoding->config[1], encoding->config[2],
	                   encoding->breakpoint_type & HW_BREAKPOINT_R ? "r" : "",
	                   encoding->breakpoint_type & HW_BREAKPOINT_W ? "w" : "",
	                   encoding->breakpoint_type & HW_BREAKPOINT_X ? "x" : "");
}

static char *event_of(const struct ps_machine *machine, const struct ps_counter *counter)
{
	const struct ps_encoding *encoding = &counter->encoding;
	char *event = NULL;

	if (encoding->type == PERF_TYPE_BREAKPOINT)
		event = breakpoint(encoding);
	else if (counter->pmu->kind != PS_PMU_CORE || ps_machine_core_count(machine) == 1)
		event = generic_name(encoding);
	if (event) {
		append_modifiers(&event, ":", counter);
		return event;
	}

	char *terms = tool_perf_terms(encoding);
	event = tool_format(
	        "%s/%s/", encoding->type == PERF_TYPE_TRACEPOINT ? "tracepoint" : counter->pmu->name, terms);
	append_modifiers(&event, "", counter);
	free(terms);
	return event;
}

/* Adds the counters of one PMU, as a group if one of them must lead. Returns how many those are. */
static size_t add_events(json_t *events, const struct ps_machine *machine, const struct ps_counter *counters,
                         size_t count)
{
	json_t *leaders = json_array(), *members = json_array(), *member;
	bool is_group = false;
	size_t length = 0;

	for (; length < count && counters[length].pmu == counters->pmu; length++)
		is_group |= counters[length].leads;
	for (size_t i = 0; i < length; i++) {
		struct ps_counter counter = counters[i];

		if (is_group && !counter.leads) /* the kernel takes these only from a leader */
			counter.encoding.flags &= ~(unsigned)(PS_PINNED | PS_EXCLUSIVE);

		char *event = event_of(machine, &counter);
		tool_json_add_once(counter.leads ? leaders : members, event);
		free(event);
	}
	if (is_group) {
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

/* perf counts uncore units on the CPUs that it is given. */
static void add_cpus(json_t *words, const struct ps_plan *plan)
{
	struct ps_cpuset cpus = {0};
	struct ps_error error;

	for (size_t i = 0; i < plan->count; i++) {
		int cpu = plan->counters[i].cpu;

		if (plan->counters[i].unit ? !ps_unit_cpu(plan->counters[i].unit, &cpu, &error) : cpu >= 0)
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
		i += add_events(events, machine, &plan->counters[i], plan->count - i);
	tool_each (event, events) {
		json_array_append_new(words, json_string("-e"));
		json_array_append(words, event);
	}
	json_decref(events);
	return words;
}
