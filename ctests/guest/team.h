/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tests of shared units in company have in common. They run on Intel's test PMUs and on Zen 4. */
#ifndef PS_CTESTS_TEAM_H
#define PS_CTESTS_TEAM_H
#include "x86.h"

#include <pthread.h>

enum {
	THREADS = 64,
	PROCESSES = 16,
	UNIT_COUNTERS = 4,
	FIRST_PACKAGE_CPU = 1,
	SECOND_PACKAGE_CPU = 7
};

/* Of concept::MEM_BYTES, for that much work on one CPU. */
long long memory_bytes(long long work);

/* The nth event of one memory controller in the first package, and its count for that much work on CPU 0. */
const char *unit_event(int nth, const char *qualifiers);
long long unit_count(int nth, long long work);

/* Whether a rival could have that many of that controller's counters. */
bool unit_has_free_counters(int count);

/* Threads or processes that pass through the same steps. Each runs run(its number), and may leave a value. */
struct team {
	pthread_barrier_t barrier;
	long long values[THREADS][2];
};

extern struct team *team;

void run_threads(int count, void (*run)(int));
void run_processes(int count, void (*run)(int));
void meet(void);

/* Over the team's values in one column. */
long long team_sum(int column);
int team_nonzero(int column);

/* The fewest system calls that this thread makes in a read of a running set. */
long long fewest_calls_in_a_read(int set);

#endif
