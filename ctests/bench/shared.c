/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a read of an uncore event costs one thread, while so many threads in all have a set of it running.
 * Prints the least nanoseconds. The thread that is timed starts last, so with :once it is not the holder.
 *
 *     shared THREADS EVENT...
 */
#include <limits.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	ROUNDS = 20,
	READS = 20,
	MOST_EVENTS = 16
};

static char **events;
static pthread_barrier_t started;

static void check(int status)
{
	if (status >= PAPI_OK)
		return;
	fprintf(stderr, "shared: %s\n", PAPI_strerror(status));
	exit(EXIT_FAILURE);
}

static int start(void)
{
	int set = PAPI_NULL;

	check(PAPI_create_eventset(&set));
	for (char **event = events; *event; event++)
		check(PAPI_add_named_event(set, *event));
	check(PAPI_start(set));
	return set;
}

static void *keep_company(void *unused)
{
	start();
	pthread_barrier_wait(&started);
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	long threads = argc > 2 && argc <= 2 + MOST_EVENTS ? strtol(argv[1], NULL, 10) : 0;
	long long least = LLONG_MAX, values[MOST_EVENTS];
	pthread_t thread;

	check(threads > 0 ? PAPI_library_init(PAPI_VER_CURRENT) : PAPI_EINVAL);
	check(PAPI_thread_init(pthread_self));
	events = argv + 2;
	pthread_barrier_init(&started, NULL, (unsigned)threads);
	for (long i = 1; i < threads; i++)
		check(pthread_create(&thread, NULL, keep_company, NULL) ? PAPI_ESYS : PAPI_OK);
	pthread_barrier_wait(&started);

	int set = start();
	for (int round = 0; round < ROUNDS; round++) {
		long long began = PAPI_get_real_nsec();

		for (int i = 0; i < READS; i++)
			check(PAPI_read(set, values));

		long long took = PAPI_get_real_nsec() - began;
		least = took < least ? took : least;
	}
	printf("read %lld\n", least / READS);
	return EXIT_SUCCESS;
}
