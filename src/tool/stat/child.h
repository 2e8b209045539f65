/* SPDX-License-Identifier: BSD-3-Clause */
/* A command that is forked, held while its counters are opened, and then run as if we were not there. */
#ifndef PS_TOOL_STAT_CHILD_H
#define PS_TOOL_STAT_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct tool_child {
	pid_t pid;
	int gate; /* -1 once it is released */
	bool has_ended;
	int status; /* as wait() gives it */

	/* For a child that is traced: does what is due while we wait, and says whether there was anything. */
	bool (*serve)(void *context, pid_t child);
	void *context;
};

/* Raises our limit on open files. A command gets the old one. */
void tool_child_take_descriptors(void);

/*
 * Both return 0 or an errno; that of the release is the one with which exec failed. Signals wait from the
 * fork to the release, and are then passed on.
 */
int tool_child_fork(struct tool_child *child, char **command);
int tool_child_release(struct tool_child *child);

/* Ends a child that was never released, without running its command. */
void tool_child_cancel(struct tool_child *child);

/* Waits until the child ends (true), or until tool_now() reaches a deadline that is not 0 (false). */
bool tool_child_wait(struct tool_child *child, double deadline);

/* The child's exit status. If a signal killed it, the same one kills us. */
int tool_child_imitate(const struct tool_child *child);

#endif
