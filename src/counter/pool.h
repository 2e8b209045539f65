/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The process's uncore counters. A set's group on a unit opens none itself: each member borrows one, so that
 * any number of sets take one counter for an event. The caller keeps other threads out, except from reads.
 * All of it is safe in a signal handler.
 */
#ifndef PS_COUNTER_POOL_H
#define PS_COUNTER_POOL_H
#include "counter/group.h"

/*
 * Finds a counter for each member that is wanted: a running one, or else one of a disabled group that has
 * just those that are missing, which is opened if need be. Other members' loans end.
 */
int ps_pool_borrow(struct ps_group *group, struct ps_error *error);

/* Ends the loans of a group that is not running. Counters that nobody else has borrowed are closed. */
void ps_pool_return(struct ps_group *group);

/* The same after a failure, so that the next loans are of counters that work. */
void ps_pool_discard(struct ps_group *group);

/* A counter is enabled from its first user's start to its last one's stop. A stop is due after a failure too.
 */
int ps_pool_start(struct ps_group *group, struct ps_error *error);
void ps_pool_stop(struct ps_group *group);

/* One read for each lender, and more to see if one is alive that has not kept up with the nanoseconds
 * elapsed. */
int ps_pool_read(struct ps_group *group, struct ps_reading *reading, uint64_t elapsed,
                 struct ps_error *error);

/* Whether the program has left the descriptors alone, by one of them. */
bool ps_pool_is_open(const struct ps_group *group);

/* For a forked child: closes its copies of the parent's counters. Its groups must forget their loans. */
void ps_pool_forget(void);

#endif
