/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counts a Jacobi relaxation through the plain PAPI interface.
 *
 *     cc count.c $(pkg-config --cflags --libs papi) -o count && ./count
 */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	SIDE = 1024,
	SWEEPS = 50,
	MOST_EVENTS = 8
};

struct event {
	const char *name, *meaning;
};

static const struct event presets[] = {
        {"PAPI_TOT_INS", "instructions"},
        {"PAPI_TOT_CYC", "cycles"},
        {"PAPI_DP_OPS", "double-precision operations"},
        {"PAPI_L1_DCM", "level 1 data cache misses"},
        {"PAPI_BR_MSP", "mispredicted branches"},
        {NULL, NULL},
};

static const struct event software_events[] = {
        {"perf::TASK-CLOCK", "nanoseconds on a CPU"},
        {"perf::PAGE-FAULTS", "page faults"},
        {NULL, NULL},
};

static void check(int status, const char *action)
{
	if (status >= PAPI_OK)
		return;
	const char *cause = PAPI_strerror(status);
	fprintf(stderr, "count: cannot %s: %s (PMUSCOPE_VERBOSE=1 says more)\n", action,
	        cause ? cause : "unknown error");
	exit(EXIT_FAILURE);
}

/* Adds those that this machine has and that fit on its counters together. */
static int add_available(int set, const struct event *wanted, const struct event **added)
{
	int count = 0;
	for (; wanted->name; wanted++)
		if (PAPI_add_named_event(set, wanted->name) == PAPI_OK)
			added[count++] = wanted;
	return count;
}

static void explain_missing_presets(void)
{
	PAPI_event_info_t info;
	if (PAPI_get_event_info(PAPI_TOT_CYC, &info) == PAPI_OK && info.note[0])
		printf("No presets here: %s\n", info.note);
	else
		printf("No presets here: there is no hardware PMU that this user can count with\n");
	printf("Counting the kernel's software events instead.\n\n");
}

static void sweep(double (*to)[SIDE], double (*from)[SIDE])
{
	for (int i = 1; i < SIDE - 1; i++)
		for (int j = 1; j < SIDE - 1; j++)
			to[i][j] = 0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
}

/* Heats one edge of a cold plate, and returns the temperature next to that edge. */
static double relax(void)
{
	static double plate[2][SIDE][SIDE];

	for (int j = 0; j < SIDE; j++)
		plate[0][0][j] = plate[1][0][j] = 100;
	for (int i = 0; i < SWEEPS; i++)
		sweep(plate[(i + 1) % 2], plate[i % 2]);
	return plate[SWEEPS % 2][1][SIDE / 2];
}

int main(void)
{
	const struct event *events[MOST_EVENTS];
	long long counts[MOST_EVENTS];
	int set = PAPI_NULL;

	check(PAPI_library_init(PAPI_VER_CURRENT), "initialise PAPI");
	check(PAPI_create_eventset(&set), "create an event set");

	int count = add_available(set, presets, events);
	if (count == 0) {
		explain_missing_presets();
		count = add_available(set, software_events, events);
	}
	check(count > 0 ? PAPI_OK : PAPI_ENOEVNT, "add any event");

	check(PAPI_start(set), "start counting");
	double temperature = relax();
	check(PAPI_stop(set, counts), "stop counting");

	printf("%d Jacobi sweeps of a %d x %d plate: %.2f degrees beside the hot edge\n\n", SWEEPS, SIDE,
	       SIDE, temperature);
	for (int i = 0; i < count; i++)
		printf("%14lld  %-18s %s\n", counts[i], events[i]->name, events[i]->meaning);

	PAPI_shutdown();
	return EXIT_SUCCESS;
}
