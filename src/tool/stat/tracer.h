/* SPDX-License-Identifier: BSD-3-Clause */
/* Stops each new thread and process of a command until it has counters of its own, and reads those at its
 * end. */
#ifndef PS_TOOL_STAT_TRACER_H
#define PS_TOOL_STAT_TRACER_H

#include "tool/stat/session.h"

/* Returns 0 or an errno. */
int tool_tracer_seize(pid_t command);

/* Deals with one thread that waits for us; false if none does. The command's own end is left to the caller.
 */
bool tool_tracer_serve(void *session, pid_t command);

#endif
