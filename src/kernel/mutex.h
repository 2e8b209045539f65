/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A lock that signal handlers can take, as its holder runs none and cannot be cancelled. A forked child finds
 * it free, and what it guards as some thread left it.
 */
#ifndef PS_KERNEL_MUTEX_H
#define PS_KERNEL_MUTEX_H
#include <signal.h>
#include <stdatomic.h>

struct ps_mutex {
	_Atomic unsigned generation; /* of the process that holds it */
	_Atomic unsigned waiters;
	sigset_t signals; /* these were the holder's, and it gets them back */
	int cancellation, errnum;
};

void ps_mutex_lock(struct ps_mutex *mutex);
void ps_mutex_unlock(struct ps_mutex *mutex);

#endif
