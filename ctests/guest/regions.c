/* SPDX-License-Identifier: BSD-3-Clause */
/* An MPI and OpenMP program on PAPI's high-level API. Each thread does 8 units of the x86 guest's work. */
#include <mpi.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

static void meet_all(void)
{
#pragma omp barrier
#pragma omp master
	MPI_Barrier(MPI_COMM_WORLD);
#pragma omp barrier
}

int main(int argc, char **argv)
{
	int support;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
#pragma omp parallel
	{
		PAPI_hl_region_begin("work");
		meet_all();

		FILE *work = fopen("/proc/testpmu", "w");
		if (!work || fputs("8\n", work) < 0 || fclose(work) != 0)
			abort();
		meet_all();
		PAPI_hl_region_end("work");
	}
	MPI_Finalize();
	return EXIT_SUCCESS;
}
