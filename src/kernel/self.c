/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/self.h"

#include <pthread.h>

#include "kernel/syscall.h"

_Thread_local pid_t ps_known_self;
static unsigned generation;

static void become_child(void)
{
	ps_known_self = 0;
	generation++;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, become_child);
}

pid_t ps_self(void)
{
	if (!ps_known_self)
		ps_known_self = ps_sys_thread_id();
	return ps_known_self;
}

unsigned ps_generation(void)
{
	return generation;
}
