/* SPDX-License-Identifier: BSD-3-Clause */
/* Regions of known work on each thread of an OpenMP team, for check-regions. high-level.F90 does the same. */
#include <fcntl.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
	TEAM = 3
};

static int test_pmu;

static void expect_ok(int status)
{
	if (status != PAPI_OK) {
		fprintf(stderr, "%s\n", PAPI_strerror(status));
		_exit(EXIT_FAILURE);
	}
}

/* That many page faults, and as many instructions in the x86 guest. */
__attribute__((no_sanitize("address", "thread"))) static void work(char *page, int amount)
{
	for (int i = 0; i < amount; i++) {
		madvise(page, 1, MADV_DONTNEED);
		*(volatile char *)page = 1;
	}
	if (test_pmu >= 0)
		dprintf(test_pmu, "%d", amount);
}

static void run_regions(int rank, int member)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), outer[32],
	     inner[32];
	int amount = 500 * (1 + member + TEAM * rank);

	snprintf(outer, sizeof outer, "outer_%d", member);
	snprintf(inner, sizeof inner, "inner_%d", member);
	expect_ok(PAPI_hl_region_begin(outer));
	work(page, amount);
	expect_ok(PAPI_hl_read(outer));
	for (int round = 0; round < 2; round++) {
		expect_ok(PAPI_hl_region_begin(inner));
		work(page, 2 * amount);
		expect_ok(PAPI_hl_region_end(inner));
	}
	expect_ok(PAPI_hl_region_end(outer));
}

int main(void)
{
	int rank = 0;

	test_pmu = open("/proc/testpmu", O_WRONLY | O_CLOEXEC);
#ifdef WITH_MPI
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
#pragma omp parallel for num_threads(TEAM) schedule(static, 1)
	for (int member = 0; member < TEAM; member++)
		run_regions(rank, member);
#ifdef WITH_MPI
	MPI_Finalize();
#endif
	return EXIT_SUCCESS;
}
