/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * doc/examples/stencil.c for the Zen 4 guest, whose PMUs count only what is written to /proc/testpmu. Its
 * grid is narrow, as emulation is slow, and each sweep reports the work of the example's own.
 */
#include <papi.h>
#include <pthread.h>
#include <string.h>

static int end_region(const char *name);

#define COLUMNS 256
#define PAPI_hl_region_end end_region
#include "../../doc/examples/stencil.c" /* NOLINT(bugprone-suspicious-include) */
#undef PAPI_hl_region_end

enum {
	OPERATIONS_IN_A_ROW = 4 * 4094,
	OPERATIONS_EVENT = 0x1f03,
	ROWS_IN_A_UNIT = 256,
};

static void report_work(int amount, int encoding)
{
	FILE *work = fopen("/proc/testpmu", "w");

	if (!work || fprintf(work, "%d %d\n", amount, encoding) < 0 || fclose(work) != 0)
		abort();
}

/* A unit of work moves every core event too, so a thread that nobody counts does it. */
static void *move_memory(void *unused)
{
	report_work(rows / ROWS_IN_A_UNIT, 0);
	return unused;
}

static int end_region(const char *name)
{
	pthread_t mover;

	if (!strcmp(name, "sweep")) {
		report_work(rows * OPERATIONS_IN_A_ROW, OPERATIONS_EVENT);
		if (pthread_create(&mover, NULL, move_memory, NULL) || pthread_join(mover, NULL))
			abort();
	}
	return PAPI_hl_region_end(name);
}
