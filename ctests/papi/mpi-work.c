/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives doc/examples/mpi.c known work in the x86 guest, whose test PMUs count only what is written to
 * /proc/testpmu. It enters by MPI's profiling interface, at the barrier that opens the counted region.
 */
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm comm)
{
	static int barriers;
	int status = PMPI_Barrier(comm), rank;

	if (barriers++ > 0)
		return status;
	PMPI_Comm_rank(comm, &rank);
	FILE *work = fopen("/proc/testpmu", "w");
	if (!work || fprintf(work, "%d\n", 1000 * (rank + 1)) < 0 || fclose(work) != 0)
		PMPI_Abort(comm, 1);
	return status;
}
