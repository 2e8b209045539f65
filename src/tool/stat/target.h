/* SPDX-License-Identifier: BSD-3-Clause */
/* Whose work stat counts: the command's, or that of running processes, of a cgroup or of all CPUs. */
#ifndef PS_TOOL_STAT_TARGET_H
#define PS_TOOL_STAT_TARGET_H

#include "tool/stat/session.h"

enum tool_target_kind {
	TOOL_COMMAND,
	TOOL_PROCESSES,
	TOOL_CGROUP,
	TOOL_ALL_CPUS,
};

struct tool_target {
	enum tool_target_kind kind;
	pid_t *pids;
	size_t pid_count;
	int cgroup; /* a descriptor */
	char *cgroup_path;
};

/* From the options. Returns the verb's status, and tool_target_free() is due in any case. */
int tool_target_read(struct tool_target *target, const struct tool_call *call);
void tool_target_free(struct tool_target *target);

/* Gives the session's run the subjects of any target but a command. */
void tool_target_follow(const struct tool_target *target, struct tool_session *session);

/* Whether the processes have a thread that is not followed, and may or may not have inherited counters. */
bool tool_target_has_newcomers(const struct tool_target *target, const struct tool_session *session);

/* Whether there were processes, and all have ended. */
bool tool_target_has_ended(const struct tool_target *target);

/* Waits until the processes have ended or a signal tells us to (true), or until a deadline that is not 0. */
bool tool_target_wait(const struct tool_target *target, double deadline);

#endif
