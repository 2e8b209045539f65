/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A set of plans that are counted together. One thread at a time uses a set, and that thread's signal
 * handlers may start, read, reset and stop it at any moment. Any thread may read it. Different sets need no
 * lock.
 */
#ifndef PS_COUNTER_SET_H
#define PS_COUNTER_SET_H

#include "event/plan.h"

struct ps_set;

struct ps_set_options {
	pid_t pid; /* the thread to count; 0 for the one that starts the set, -1 for all on `cpu`; or a
	              PS_CGROUP() */
	int cpu;   /* count only on this CPU; -1 for any */
	unsigned privilege; /* enum ps_privilege */
	bool multiplexed;   /* take turns on the counters, and estimate */
	bool as_one;        /* if multiplexed: a PMU's counters take their turns together, and must fit */
	bool inherit;       /* count the threads and processes that the target creates too */
	bool from_exec;     /* once started, count from the target's next exec */
	bool partial;       /* count PS_COVERS_SOME plans as far as they go, with no check */
	bool keep;     /* leave a thread's own counters enabled after a stop, until it starts another set */
	bool by_parts; /* the caller judges each part by its times, so a starved counter fails no read; and it
	                  minds the heirs itself */
	bool wraps;    /* the program that it counts may have :once events too, which are not its rivals */
};

/* The machine must outlast the set. Plans are added only where ps_prober_check_counting() passes. */
int ps_set_new(struct ps_set **out, const struct ps_machine *machine, const struct ps_set_options *options,
               struct ps_error *error);
void ps_set_free(struct ps_set *set);

/*
 * These change a stopped set. If one fails, the set is as it was. An inherited set that has living heirs
 * refuses whatever takes new counters, which they would not inherit.
 */
const struct ps_set_options *ps_set_options(const struct ps_set *set);
int ps_set_configure(struct ps_set *set, const struct ps_set_options *options, struct ps_error *error);

/*
 * Puts a plan at a position that is free. Positions never move. The set owns the plan, even on failure.
 * A PS_COVERS_SOME plan is refused if the target's affinity reaches past it, unless the caller vouches for
 * it.
 */
int ps_set_add(struct ps_set *set, size_t position, struct ps_plan *plan, bool affinity_checked,
               struct ps_error *error);

/* Frees each of the first `count` positions that `leaves`. */
void ps_set_remove(struct ps_set *set, const bool *leaves, size_t count);

/* Sends the signal to the thread that starts the set at every `period` events of a position; a period of 0
 * ends that. The set's pid must not name another thread. */
int ps_set_sample(struct ps_set *set, size_t position, uint64_t period, int signal, struct ps_error *error);

/*
 * These take no memory, and no lock that a handler could wait for in vain. A failure leaves the set stopped,
 * and but for a start's is repeated until the next start. A stopped set gives PS_NOT_RUNNING.
 */
int ps_set_start(struct ps_set *set, struct ps_error *error);

bool ps_set_is_running(const struct ps_set *set);

/* These fill values[position] for each plan, with its count since the start or the last reset. */
int ps_set_stop(struct ps_set *set, long long *restrict values, struct ps_error *error);
int ps_set_read(struct ps_set *set, long long *restrict values, struct ps_error *error);
int ps_set_reset(struct ps_set *set, long long *restrict values,
                 struct ps_error *error); /* which may be NULL */

/* One counter's part in the last read of a set that is read `by_parts`. */
struct ps_part {
	double value;     /* weighted and scaled, so that a plan's parts add up to its value */
	uint64_t wanted;  /* nanoseconds that the target spent where this counter counts */
	uint64_t counted; /* those of them in which it had a counter */
	bool is_ceded;    /* by :once, to another thread */
};

struct ps_part ps_set_part(const struct ps_set *set, size_t position, size_t counter);

/*
 * For the signal's handler, in this order, and safe there. The handler is not counted, unless other threads
 * are. What comes before the pause and after the resumption is, so those two do as little as they can.
 */
struct ps_interruption {
	int signal, fd;        /* the descriptor that the signal names */
	uintptr_t frame;       /* the handler's, on the stack */
	uintptr_t address;     /* the program's */
	const void *registers; /* the program's too */
	size_t size;
};

struct ps_sample {
	size_t position;
	uintptr_t address; /* 0 if the kernel could not record it */
};

void ps_set_pause(struct ps_set *set);
void ps_set_begin_samples(struct ps_set *set, const struct ps_interruption *interruption);
bool ps_set_next_sample(struct ps_set *set, struct ps_sample *sample);
bool ps_set_end_samples(struct ps_set *set); /* true if the set has yet to resume */
void ps_set_resume(struct ps_set *set);

#endif
