/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A thread's own counters stay enabled after a stop, so that the next start is one read. This is the record
 * of which layout is kept on each thread, and the way that other sets make it give the counters up.
 */
#ifndef PS_COUNTER_TENANCY_H
#define PS_COUNTER_TENANCY_H

#include "counter/layout.h"

struct ps_tenancy;

/* The calling thread's, or NULL for want of memory. Each hold ends with a drop, which accepts NULL. */
struct ps_tenancy *ps_tenancy_hold(void);
void ps_tenancy_drop(struct ps_tenancy *tenancy);

/* Leaves an enabled layout in place until its counters are wanted. */
void ps_tenancy_keep(struct ps_tenancy *tenancy, struct ps_layout *layout);

/* Takes a kept layout back. False if it has been disabled meanwhile. */
bool ps_tenancy_reclaim(struct ps_tenancy *tenancy, struct ps_layout *layout);

/* Disables whatever is kept on that thread. Safe in a signal handler. */
void ps_tenancy_evict(struct ps_tenancy *tenancy);

/* While a set that reaches other threads runs, nothing is kept on any thread. */
void ps_tenancy_begin_visit(void);
void ps_tenancy_end_visit(void);

#endif
