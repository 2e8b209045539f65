/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tries each preset that the library offers, on every CPU, and prints "counts NAME" or "fails NAME". The
 * first line says whose library it is: the program is built with stock PAPI and with pmuscope.
 */
#include <papi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool visit_every_cpu(void)
{
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET((size_t)cpu, &cpus);
		if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
			return false;
	}
	return true;
}

static bool counts(int code)
{
	int set = PAPI_NULL;
	long long value;
	bool counted = PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_event(set, code) == PAPI_OK &&
	               PAPI_start(set) == PAPI_OK;

	if (counted) {
		counted = visit_every_cpu();
		counted &= PAPI_stop(set, &value) == PAPI_OK;
	}
	PAPI_cleanup_eventset(set);
	PAPI_destroy_eventset(&set);
	return counted;
}

int main(void)
{
	char name[PAPI_MAX_STR_LEN];

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		return EXIT_FAILURE;
	printf("library %s\n", PAPI_get_component_index("pmuscope") < 0 ? "stock" : "pmuscope");
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		int code = PAPI_PRESET_MASK | i;

		if (PAPI_query_event(code) != PAPI_OK)
			continue;
		if (PAPI_event_code_to_name(code, name) != PAPI_OK)
			return EXIT_FAILURE;
		printf("%s %s\n", counts(code) ? "counts" : "fails", name + strlen("PAPI_"));
	}
	return EXIT_SUCCESS;
}
