/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/tool.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "kernel/file.h"
#include "tool/text.h"

const char *tool_option(const struct tool_call *call, const char *name)
{
	const char *value = NULL;

	for (const struct tool_given *given = call->options; given->name; given++)
		if (!strcmp(given->name, name))
			value = given->value;
	return value;
}

bool tool_can(const struct tool_call *call, const char *capability)
{
	return ps_capabilities_find(call->capabilities, capability) != NULL;
}

bool tool_is_virtual(const struct tool_call *call)
{
	static const char *const signs[][2] = {
	        {"proc/cpuinfo", " hypervisor"},          {"sys/hypervisor/type", ""},
	        {"sys/class/dmi/id/sys_vendor", "QEMU"},  {"sys/class/dmi/id/sys_vendor", "Amazon EC2"},
	        {"proc/device-tree/compatible", "-virt"},
	};
	char text[8192];

	for (size_t i = 0; i < PS_COUNT(signs); i++)
		if (!ps_file_read_start(ps_machine_root(call->machine), signs[i][0], text, sizeof text) &&
		    strstr(text, signs[i][1]))
			return true;
	return false;
}

/* Arm's kernels name no model, but the core types' tables do. */
json_t *tool_json_processor(const struct tool_call *call)
{
	struct utsname system;
	struct ps_text titles;
	char name[256];

	ps_machine_processor_name(call->machine, name, sizeof name);
	ps_text_clear(&titles);
	for (size_t i = 0; i < ps_machine_core_count(call->machine); i++) {
		const char *title =
		        ps_tables_facts(ps_catalog_tables(call->catalog), ps_machine_core(call->machine, i))
		                ->title;

		if (title && !strstr(titles.data, title))
			ps_text_join(&titles, ", ", title);
	}
	uname(&system);
	return tool_json_text(*name ? name : titles.length ? titles.data : system.machine);
}

bool tool_move_within(const struct ps_cpuset *cpus)
{
	size_t size = CPU_ALLOC_SIZE(PS_MAX_CPUS);
	cpu_set_t *mask = tool_need(calloc(1, size));

	ps_cpuset_each (cpu, cpus)
		CPU_SET_S((size_t)cpu, size, mask);

	bool moved = !sched_setaffinity(0, size, mask);
	free(mask);
	return moved;
}

bool tool_move_to(int cpu)
{
	struct ps_cpuset cpus = {0};

	ps_cpuset_add(&cpus, cpu);
	return tool_move_within(&cpus);
}

double tool_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double tool_now(void)
{
	return tool_clock(CLOCK_MONOTONIC);
}

/* On one line, as logs and grep need it. */
__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments)
{
	char *text = tool_vformat(format, arguments), *printable = tool_printable(text);

	fprintf(stderr, "pmuscope: %s\n", printable);
	free(printable);
	free(text);
}

int tool_fail(const struct tool_call *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	complain(format, arguments);
	va_end(arguments);
	return call->verb && call->verb->wraps ? TOOL_WRAPPER_FAILED : TOOL_FAILED;
}

int tool_misused(const struct tool_call *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	complain(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try 'pmuscope %s%s--help'.\n", call->verb ? call->verb->name : "",
	        call->verb ? " " : "");
	return call->verb && call->verb->wraps ? TOOL_WRAPPER_FAILED : TOOL_MISUSED;
}
