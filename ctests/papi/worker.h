/* SPDX-License-Identifier: BSD-3-Clause */
/* Another process or thread that works when it is told to. */
#ifndef PS_CTESTS_WORKER_H
#define PS_CTESTS_WORKER_H

#include "support.h"

#include <pthread.h>

struct worker {
	pid_t id;
	int ends[2];
	void (*work)(long amount);
};

/* A process that does that kind of work, or else touches pages; and a thread that touches pages. */
void start_worker_on(struct worker *worker, void (*work)(long amount));
void start_worker(struct worker *worker);
pthread_t start_worker_thread(struct worker *worker);

/* Returns when the work is done. An amount of 0 ends the worker. */
void order(struct worker *worker, long amount);
void end_worker(struct worker *worker); /* a process */

/* Counts one event while the worker takes 3000 faults and this thread 1000. */
long long count_both(int set, struct worker *worker);

#endif
