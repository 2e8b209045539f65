/* SPDX-License-Identifier: BSD-3-Clause */
/* Passes our signals on to the command. It is done in a handler, so that output that blocks holds none up. */
#ifndef PS_TOOL_STAT_RELAY_H
#define PS_TOOL_STAT_RELAY_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Blocks them, and SIGCHLD, until there is a command to take them, or 0 for none. */
void tool_relay_hold(void);
void tool_relay_begin(pid_t command);

/* Brings back the actions and the mask that we were started with. */
void tool_relay_restore(void);

/* Comes before the command is reaped, as its number may then be another process's. */
void tool_relay_end(void);

/* Whether the command has ended. It stays to be reaped. */
bool tool_relay_has_ended(void);

/* Whether a signal has asked the job to end; and whether we have used up our own limit of CPU time. */
bool tool_relay_was_told_to_end(void);
bool tool_relay_is_out_of_time(void);

#endif
