/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel takes all counters off a process that executes a set-ID or unreadable program, or one with file
 * capabilities, and no count or time shows it. This follows the execs of threads and their children to tell.
 */
#ifndef PS_TOOL_STAT_EXECS_H
#define PS_TOOL_STAT_EXECS_H

#include <stdbool.h>
#include <sys/types.h>

#include "machine/machine.h"

struct tool_execs;

struct tool_exec_findings {
	char escaped[16]; /* the name of the first program that lost its counters, or "" */
	bool has_gaps;    /* some execs went unseen */
};

/* The caller ends *out with tool_execs_close(), which accepts NULL. */
int tool_execs_open(struct tool_execs **out, struct ps_machine *machine, const pid_t *threads, size_t count,
                    struct ps_error *error);
void tool_execs_close(struct tool_execs *execs);

/* Of all that has happened so far. */
struct tool_exec_findings tool_execs_findings(struct tool_execs *execs);

#endif
