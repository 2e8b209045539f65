/* SPDX-License-Identifier: BSD-3-Clause */
/* Where this process stands in a parallel job, by the variables of its innermost launcher. */
#ifndef PS_MACHINE_LAUNCH_H
#define PS_MACHINE_LAUNCH_H
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct ps_launch {
	long rank, local_rank, size; /* each -1 if it is not known */
	const char *job;             /* the scheduler's id, or else the launcher's; or NULL */
	const char *id; /* the launcher's, with which the key is the same on all nodes; or NULL */
	uint64_t key;   /* the same for all of a launch's processes on this node, and no others */
	pid_t eldest;   /* this process, or the ancestor that the launcher started */
	pid_t launcher; /* that one's parent; 0 if no launcher is in sight */
};

int ps_launch_find(struct ps_launch *launch, struct ps_error *error);

/* When a process was started, in clock ticks since the boot; 0 if /proc does not tell. */
uint64_t ps_process_start(pid_t pid);

#endif
