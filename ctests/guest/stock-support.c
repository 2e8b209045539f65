/* SPDX-License-Identifier: BSD-3-Clause */
#include "stock.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EXCEPTIONS "ctests/guest/surveys/stock.list"

enum {
	PMUS_SIZE = 1024
};

int faults;

static char *stock_s_pmus; /* libpfm4's names, each between spaces */

static struct exception {
	char kind[16], pattern[128];
	bool is_needed;
} exceptions[64];

static int exception_count;

static bool names_this_processor(char *pmus)
{
	char spaced[128];

	for (const char *pmu; (pmu = strtok_r(pmus, " ", &pmus));) {
		snprintf(spaced, sizeof spaced, " %s ", pmu);
		if (strstr(stock_s_pmus, spaced))
			return true;
	}
	return false;
}

static void read_exceptions(void)
{
	char line[1024], pmus[256], kind[16], names[512];
	FILE *file = fopen(EXCEPTIONS, "re");

	CHECK(file);
	while (fgets(line, sizeof line, file)) {
		if (line[0] == '#' || line[0] == '\n')
			continue;
		CHECK_EQ(sscanf(line, "%255[^|]| %15s | %511[^|]", pmus, kind, names), 3);
		CHECK(strstr("withheld derived unshared refused recoded", kind));
		if (!names_this_processor(pmus))
			continue;
		for (char *name, *rest = names; (name = strtok_r(rest, " ", &rest));) {
			CHECK(exception_count < LENGTH(exceptions));
			struct exception *exception = &exceptions[exception_count++];
			snprintf(exception->kind, sizeof exception->kind, "%s", kind);
			snprintf(exception->pattern, sizeof exception->pattern, "%s", name);
		}
	}
	fclose(file);
}

bool is_excused(const char *kind, const char *name)
{
	for (struct exception *e = exceptions; e < exceptions + exception_count; e++) {
		if (strcmp(e->kind, kind) == 0 && fnmatch(e->pattern, name, 0) == 0) {
			e->is_needed = true;
			return true;
		}
	}
	return false;
}

void check_all_needed(const char *kind)
{
	for (const struct exception *e = exceptions; e < exceptions + exception_count; e++)
		if (strcmp(e->kind, kind) == 0 && !e->is_needed)
			FAULT("stock.list no longer needs '%s | %s'", kind, e->pattern);
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static void (*stock_s_part)(void);

static void run_stock(void *unused)
{
	(void)unused;
	CHECK_EQ(setenv("PMUSCOPE_BACKEND", "stock", 1), 0);
	init_papi();

	const PAPI_component_info_t *info = PAPI_get_component_info(0);
	CHECK(!strstr(info->description, "pmuscope"));
	for (int i = 0; i < PAPI_PMU_MAX && info->pmu_names[i]; i++) {
		size_t length = strlen(stock_s_pmus);
		snprintf(stock_s_pmus + length, PMUS_SIZE - length, " %s ", info->pmu_names[i]);
	}
	stock_s_part();
}

void begin_with_stock(void (*part)(void))
{
	/* PAPI's own formulas, and libpfm4's names, differ between its releases. */
	if (PAPI_VERSION_MAJOR(PAPI_VERSION) != 7 || PAPI_VERSION_MINOR(PAPI_VERSION) != 2)
		skip("the exceptions are those of PAPI 7.2");
	stock_s_pmus = shared_memory(PMUS_SIZE);
	start_watchdog();
	stop_clock();
	pin_to_cpu(0); /* which the listed modifier cpu=0 names */
	stock_s_part = part;
	join_child(fork_child(run_stock, NULL));
	read_exceptions();
	init_papi();
}

const char *name_of(int preset)
{
	static char name[PAPI_MAX_STR_LEN];

	OK(PAPI_event_code_to_name(preset, name));
	return name + strlen("PAPI_");
}

bool is_withheld(int preset)
{
	return PAPI_query_event(preset) != PAPI_OK && is_excused("withheld", name_of(preset));
}
