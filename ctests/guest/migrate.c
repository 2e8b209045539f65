/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts a thread that runs 1 million instructions on a little core, and then 3 million on a big one. */
#include <papi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	RUNS = 5
};

static void check(int status, int expected, const char *call)
{
	if (status != expected) {
		printf("%s fails: %s\n", call, PAPI_strerror(status));
		exit(EXIT_FAILURE);
	}
}

static void run_on(size_t cpu, long instructions)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) {
		perror("sched_setaffinity");
		exit(EXIT_FAILURE);
	}
	usleep(20000); /* the emulator would count the last CPU's way to idle here */
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #2; b.ne 1b" : "+r"(instructions) : : "cc");
#else
	(void)instructions;
#endif
}

static long long count_once(int set)
{
	long long count;

	usleep(50000);
	check(PAPI_start(set), PAPI_OK, "PAPI_start");
	run_on(0, 1000000);
	run_on(2, 3000000);
	check(PAPI_stop(set, &count), PAPI_OK, "PAPI_stop");
	return count;
}

static int compare(const void *first, const void *second)
{
	long long a = *(const long long *)first, b = *(const long long *)second;

	return (a > b) - (a < b);
}

int main(void)
{
	int set = PAPI_NULL;
	long long counts[RUNS];

	check(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT, "PAPI_library_init");
	check(PAPI_create_eventset(&set), PAPI_OK, "PAPI_create_eventset");
	check(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK, "PAPI_add_event");
	/* The emulator now and then adds another CPU's instructions, so this is a median. */
	for (int run = 0; run < RUNS; run++)
		counts[run] = count_once(set);
	qsort(counts, RUNS, sizeof *counts, compare);
	printf("PAPI_TOT_INS = %lld, PAPI_OK\n", counts[RUNS / 2]);
	return EXIT_SUCCESS;
}
