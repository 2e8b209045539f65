/* SPDX-License-Identifier: BSD-3-Clause */
/* Which thread and which process is calling, cheaply enough for the read path. */
#ifndef PS_KERNEL_SELF_H
#define PS_KERNEL_SELF_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ps_self {
	uint64_t serial;     /* unlike a thread's id, never used again in this process or its children */
	uint64_t generation; /* of the process: differs from all its ancestors' */
	pid_t tid;
};

/* Stale, or zero, until ps_self() has looked. */
extern _Thread_local struct ps_self ps_known_self __attribute__((visibility("hidden")));

/* Holds the generation; 0 in a child until ps_self() has looked. */
extern _Atomic uint64_t *ps_generation __attribute__((visibility("hidden")));

const struct ps_self *ps_self(void);

static inline bool ps_is_own_process(const struct ps_self *self)
{
	return atomic_load_explicit(ps_generation, memory_order_relaxed) == self->generation;
}

static inline bool ps_is_self(const struct ps_self *self)
{
	return ps_known_self.serial == self->serial && ps_is_own_process(self);
}

/* Tells living threads apart, in one instruction. */
static inline uintptr_t ps_thread_pointer(void)
{
#if defined(__x86_64__)
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
#elif defined(__aarch64__)
	return (uintptr_t)__builtin_thread_pointer();
#else
	return (uintptr_t)pthread_self();
#endif
}

#endif
