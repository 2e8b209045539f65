/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counts an MPI job. Every rank counts its own thread, and asks for the memory traffic with :once. One rank
 * of each node gets that and the others get 0, so a plain sum over the ranks holds each node once.
 *
 *     mpicc mpi.c $(pkg-config --cflags --libs papi) -o mpi
 *     mpiexec ./mpi [SHARED-EVENT]
 */
#include <mpi.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	OWN,
	SHARED,
	EVENTS
};

static void check(int status, const char *what)
{
	if (status >= PAPI_OK)
		return;
	fprintf(stderr, "mpi: %s: %s; PMUSCOPE_VERBOSE=1 says why\n", what, PAPI_strerror(status));
	exit(EXIT_FAILURE);
}

static void work(void)
{
	static volatile double stream[1 << 21];

	for (int pass = 0; pass < 4; pass++)
		for (size_t i = 0; i < sizeof stream / sizeof *stream; i++)
			stream[i] += (double)i;
}

static void count(const char *const *names, long long *counts)
{
	int set = PAPI_NULL;

	check(PAPI_create_eventset(&set), "create an event set");
	for (int i = 0; i < EVENTS; i++)
		check(PAPI_add_named_event(set, names[i]), names[i]);

	/* The barriers keep every rank's work within the interval of the one that counts it. */
	check(PAPI_start(set), "start");
	MPI_Barrier(MPI_COMM_WORLD);
	work();
	MPI_Barrier(MPI_COMM_WORLD);
	check(PAPI_stop(set, counts), "stop");
}

int main(int argc, char **argv)
{
	long long counts[EVENTS], totals[EVENTS];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	check(PAPI_library_init(PAPI_VER_CURRENT), "initialise PAPI");

	const char *names[EVENTS] = {[OWN] = PAPI_query_event(PAPI_TOT_INS) == PAPI_OK ? "PAPI_TOT_INS"
	                                                                               : "perf::TASK-CLOCK",
	                             [SHARED] = argc > 1 ? argv[1] : "concept::MEM_BYTES:once"};

	count(names, counts);
	printf("rank %-4d %14lld %14lld\n", rank, counts[OWN], counts[SHARED]);
	MPI_Reduce(counts, totals, EVENTS, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
	for (int i = 0; rank == 0 && i < EVENTS; i++)
		printf("total     %14lld  %s\n", totals[i], names[i]);

	PAPI_shutdown();
	MPI_Finalize();
	return EXIT_SUCCESS;
}
