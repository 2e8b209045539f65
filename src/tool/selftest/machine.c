/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "kernel/file.h"
#include "pmuscope-version.h"
#include "tool/selftest/system.h"
#include "tool/text.h"

#define CPUS "/sys/devices/system/cpu"

/* Frees the array. Null if it is empty. */
static json_t *joined(json_t *strings)
{
	json_t *text = json_array_size(strings) ? tool_json_take(tool_joined(strings, ", ")) : json_null();

	json_decref(strings);
	return text;
}

static json_t *governors(const struct ps_cpuset *cpus)
{
	json_t *names = json_array();

	ps_cpuset_each (cpu, cpus) {
		char *folder = tool_format(CPUS "/cpu%d/cpufreq", cpu), name[64];

		if (!ps_file_read(folder, "scaling_governor", name, sizeof name))
			tool_json_add_once(names, name);
		free(folder);
	}
	return joined(names);
}

static json_t *smt(void)
{
	char text[8];

	return ps_file_read(CPUS, "smt/active", text, sizeof text) ? json_null()
	                                                           : json_boolean(strcmp(text, "0"));
}

static json_t *paranoid(const struct tool_call *call)
{
	const struct ps_capability *level = ps_capabilities_find(call->capabilities, "PARANOID");

	return level ? json_integer(level->number) : json_null();
}

json_t *selftest_describe(const struct tool_call *call, const struct ps_cpuset *affinity)
{
	struct utsname system = {0};

	uname(&system);

	const struct {
		const char *name;
		json_t *value;
	} members[] = {
	        {"version", json_string(PMUSCOPE_VERSION)},
	        {"papi", json_string(PMUSCOPE_PAPI_VERSION)},
	        {"libpfm4", json_string(PMUSCOPE_LIBPFM_VERSION)},
	        {"host", tool_json_text(system.nodename)},
	        {"processor", tool_json_processor(call)},
	        {"architecture", tool_json_text(system.machine)},
	        {"kernel", tool_json_text(system.release)},
	        {"microcode", tool_json_take(selftest_field("", "proc/cpuinfo", "microcode"))},
	        {"smt", smt()},
	        {"watchdog", json_boolean(ps_machine_policy(call->machine)->watchdog)},
	        {"paranoid", paranoid(call)},
	        {"hypervisor", json_boolean(tool_is_virtual(call))},
	        {"governor", governors(affinity)},
	        {"affinity", tool_json_cpus(affinity)},
	};
	json_t *document = json_object();

	for (size_t i = 0; i < PS_COUNT(members); i++)
		json_object_set_new(document, members[i].name, members[i].value);
	return document;
}
