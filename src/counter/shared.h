/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A layout's part in the uncore counters of its process, and in the elections of its job. All but the first
 * two are safe in a signal handler. None does anything for a layout that has no units.
 */
#ifndef PS_COUNTER_SHARED_H
#define PS_COUNTER_SHARED_H
#include "counter/layout.h"

/* Follows new lines. It opens what a start will need, but for the counters of :once. */
int ps_shared_prepare(struct ps_layout *layout, struct ps_error *error);

/* Undoes that, and a start. It goes before a line or a member is dropped. */
void ps_shared_end(struct ps_layout *layout);

/* Holds the elections, and enables the counters. A stop is due after a failure too. */
int ps_shared_start(struct ps_layout *layout, struct ps_error *error);
void ps_shared_stop(struct ps_layout *layout);

/* After a start that has failed, so that the next gets counters that work. */
void ps_shared_discard(struct ps_layout *layout);

#endif
