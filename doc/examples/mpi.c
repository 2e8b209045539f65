/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counts an MPI job. Every rank counts its own thread. A uncore unit counts for all the ranks of its
 * domain, so one rank in each domain reads it, and the job's total holds each domain once.
 *
 *     mpicc mpi.c $(pkg-config --cflags --libs papi) -o mpi
 *     mpiexec -bind-to core ./mpi [DOMAIN [SHARED-EVENT]]
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <papi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each kind of domain, and the file that lists the CPUs of the one that a CPU is in. */
static const struct domain {
	const char *name, *file;
} domains[] = {
        {"package", "topology/core_siblings_list"},
        {"die", "topology/die_cpus_list"},
        {"l3", "cache/index3/shared_cpu_list"},
        {"core", "topology/thread_siblings_list"},
};

/* What a rank reports. The first two are its event set's values. */
enum {
	OWN,
	SHARED,
	ELECTED,
	COUNTS_SHARED,
	FIELDS
};

static _Noreturn void fail(const char *what, const char *why)
{
	fprintf(stderr, "mpi: %s: %s\n", what, why ? why : "unknown error");
	exit(EXIT_FAILURE);
}

static void check(int status, const char *what)
{
	if (status < PAPI_OK)
		fail(what, PAPI_strerror(status));
}

static const struct domain *domain_named(const char *name)
{
	for (size_t i = 0; i < sizeof domains / sizeof *domains; i++)
		if (strcmp(domains[i].name, name) == 0)
			return &domains[i];
	fail(name, "choose package, die, l3 or core");
}

/* A domain is known by its lowest CPU. */
static int domain_of_cpu(const struct domain *domain, int cpu)
{
	char path[128], list[16];

	snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", cpu, domain->file);
	FILE *file = fopen(path, "r");
	if (!file || !fgets(list, sizeof list, file))
		fail(path, "cannot be read");
	fclose(file);
	return (int)strtol(list, NULL, 10);
}

/* "=local" means the domain where the thread is, so the thread must not be able to leave it. */
static int own_domain(const struct domain *domain)
{
	int own = domain_of_cpu(domain, sched_getcpu());
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
		fail("affinity", "cannot be read");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET((size_t)cpu, &allowed) && domain_of_cpu(domain, cpu) != own)
			fail(domain->name, "a rank spans several; bind the ranks (mpiexec -bind-to core)");
	return own;
}

/* True in the lowest rank of each domain of each node. */
static int is_elected(const struct domain *domain)
{
	MPI_Comm node, neighbours;
	int rank;

	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
	MPI_Comm_split(node, own_domain(domain), 0, &neighbours);
	MPI_Comm_rank(neighbours, &rank);
	MPI_Comm_free(&neighbours);
	MPI_Comm_free(&node);
	return rank == 0;
}

static void work(void)
{
	static volatile double stream[1 << 21];

	for (int pass = 0; pass < 4; pass++)
		for (size_t i = 0; i < sizeof stream / sizeof *stream; i++)
			stream[i] += (double)i;
}

static void count(const char *own, const char *shared, const struct domain *domain, long long *report)
{
	char local[PAPI_MAX_STR_LEN];
	int set = PAPI_NULL;

	check(PAPI_create_eventset(&set), "create an event set");
	check(PAPI_add_named_event(set, own), own);
	snprintf(local, sizeof local, "%s:%s=local", shared, domain->name);
	report[ELECTED] = is_elected(domain);
	report[COUNTS_SHARED] = report[ELECTED] && PAPI_add_named_event(set, local) == PAPI_OK;

	/* The barriers keep every rank's work within its reader's interval. */
	check(PAPI_start(set), "start");
	MPI_Barrier(MPI_COMM_WORLD);
	work();
	MPI_Barrier(MPI_COMM_WORLD);
	check(PAPI_stop(set, report), "stop");
}

static void print_ranks(const long long *report, const char *own, const struct domain *domain)
{
	int rank, ranks;

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	long long(*reports)[FIELDS] = calloc((size_t)ranks, sizeof *reports);
	if (!reports)
		fail("reports", "out of memory");
	MPI_Gather(report, FIELDS, MPI_LONG_LONG, reports, FIELDS, MPI_LONG_LONG, 0, MPI_COMM_WORLD);
	for (int i = 0; rank == 0 && i < ranks; i++) {
		printf("rank %-4d %14lld  %s", i, reports[i][OWN], own);
		if (reports[i][ELECTED])
			printf("  (reads its %s)", domain->name);
		putchar('\n');
	}
	free(reports);
}

static void print_totals(const long long *report, const char *own, const char *shared)
{
	long long totals[FIELDS];
	int rank;

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Reduce(report, totals, FIELDS, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank != 0)
		return;
	printf("total     %14lld  %s\n", totals[OWN], own);
	if (totals[COUNTS_SHARED] == totals[ELECTED])
		printf("total     %14lld  %s\n", totals[SHARED], shared);
	else
		printf("%s cannot be counted in every domain; PMUSCOPE_VERBOSE=1 says why\n", shared);
}

int main(int argc, char **argv)
{
	long long report[FIELDS] = {0};

	MPI_Init(&argc, &argv);
	check(PAPI_library_init(PAPI_VER_CURRENT), "initialise PAPI");
	const struct domain *domain = domain_named(argc > 1 ? argv[1] : "package");
	const char *shared = argc > 2 ? argv[2] : "concept::MEM_READ_BYTES";
	const char *own = PAPI_query_event(PAPI_TOT_INS) == PAPI_OK ? "PAPI_TOT_INS" : "perf::TASK-CLOCK";

	count(own, shared, domain, report);
	print_ranks(report, own, domain);
	print_totals(report, own, shared);

	PAPI_shutdown();
	MPI_Finalize();
	return EXIT_SUCCESS;
}
