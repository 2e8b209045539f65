/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads and children that a thread has around it, to tell later whether there are new ones. */
#ifndef PS_KERNEL_TASKS_H
#define PS_KERNEL_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct ps_tasks {
	pid_t *ids; /* sorted */
	size_t count, threads;
};

/* The threads of that thread's process, and its own children. Returns 0 or -errno. */
int ps_tasks_list(struct ps_tasks *tasks, pid_t tid);
void ps_tasks_free(struct ps_tasks *tasks);

bool ps_tasks_have(const struct ps_tasks *tasks, pid_t id);

/* False for one that has exited, though a joined thread is listed a little longer, and a zombie until a wait.
 */
bool ps_task_lives(pid_t id);

#endif
