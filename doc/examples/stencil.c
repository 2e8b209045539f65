/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The slow stencil of doc/report.md: Jacobi steps on a grid whose rows are dealt to the ranks in blocks.
 *
 *     mpiexec ./stencil [ROWS-IN-A-BLOCK]
 */
#include <mpi.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef COLUMNS
#define COLUMNS 4096
#endif

enum {
	ROWS = 7168,
	STEPS = 20
};

typedef double row[COLUMNS];

static int rank, ranks;
static int rows; /* this rank's, which lie between copies of its neighbours' edges */

static void exchange(row *grid)
{
	int above = rank ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

	MPI_Sendrecv(grid[1], COLUMNS, MPI_DOUBLE, above, 0, grid[rows + 1], COLUMNS, MPI_DOUBLE, below, 0,
	             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(grid[rows], COLUMNS, MPI_DOUBLE, below, 0, grid[0], COLUMNS, MPI_DOUBLE, above, 0,
	             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void sweep(row *to, row *from)
{
	for (int i = 1; i <= rows; i++)
		for (int j = 1; j < COLUMNS - 1; j++)
			to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
}

static void solve(row *even, row *odd)
{
	for (int step = 0; step < STEPS; step++) {
		row *from = step % 2 ? odd : even, *to = step % 2 ? even : odd;

		PAPI_hl_region_begin("exchange");
		exchange(from);
		PAPI_hl_region_end("exchange");
		PAPI_hl_region_begin("sweep");
		sweep(to, from);
		PAPI_hl_region_end("sweep");
	}
}

static row *new_grid(void)
{
	row *grid = calloc((size_t)rows + 2, sizeof *grid);

	if (!grid) {
		perror("stencil");
		exit(EXIT_FAILURE);
	}
	for (int i = 1; i <= rows; i++)
		grid[i][0] = 1;
	return grid;
}

int main(int argc, char **argv)
{
	long block = argc > 1 ? strtol(argv[1], NULL, 10) : 1024;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (block < 1 || block > ROWS / ranks) {
		fprintf(stderr, "stencil: a block has from 1 to %d rows\n", ROWS / ranks);
		return EXIT_FAILURE;
	}

	int share = (int)(ROWS / ranks / block * block);
	rows = rank + 1 < ranks ? share : ROWS - rank * share;

	row *even = new_grid(), *odd = new_grid();

	/* The barriers keep every rank's work within the time of the one that counts the memory traffic. */
	PAPI_hl_region_begin("solve");
	MPI_Barrier(MPI_COMM_WORLD);
	solve(even, odd);
	MPI_Barrier(MPI_COMM_WORLD);
	PAPI_hl_region_end("solve");

	free(even);
	free(odd);
	MPI_Finalize();
	return EXIT_SUCCESS;
}
