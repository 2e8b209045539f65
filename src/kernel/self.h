/* SPDX-License-Identifier: BSD-3-Clause */
/* Which thread and which process is calling, cheaply enough for the read path. */
#ifndef PS_KERNEL_SELF_H
#define PS_KERNEL_SELF_H

#include <sys/types.h>

/* 0 until this thread has called ps_self(), and again in the child of a fork. */
extern _Thread_local pid_t ps_known_self;

pid_t ps_self(void);

/* Differs from all its ancestors' in the child of a fork. */
unsigned ps_generation(void);

#endif
