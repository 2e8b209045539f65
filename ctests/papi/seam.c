/* SPDX-License-Identifier: BSD-3-Clause */
#include "seam.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernel/syscall.h"

#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
WRAP(ps_sys_open);
WRAP(ps_sys_close);
WRAP(ps_sys_read);
WRAP(ps_sys_ioctl);
WRAP(ps_sys_map);
WRAP(ps_sys_unmap);
WRAP(ps_sys_notify);

struct seam seam;

int take_calls(void)
{
	int total = 0;
	for (int call = 0; call < CALLS; call++)
		total += seam.calls[call];
	memset(seam.calls, 0, sizeof seam.calls);
	return total;
}

static int failure_of(enum call call, const struct perf_event_attr *attr)
{
	seam.calls[call]++;
	return seam.interfere ? seam.interfere(call, attr) : 0;
}

int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int failure = failure_of(OPEN, attr);
	return failure ? -failure : __real_ps_sys_open(attr, pid, cpu, group);
}

void __wrap_ps_sys_close(int fd)
{
	seam.calls[CLOSE]++;
	__real_ps_sys_close(fd);
}

ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size)
{
	int failure = failure_of(READ, NULL);
	if (failure == END_OF_FILE)
		return 0;
	return failure ? -failure : __real_ps_sys_read(fd, buffer, size);
}

int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	int failure = failure_of(request == PERF_EVENT_IOC_ID ? IDENTIFY : IOCTL, NULL);
	return failure ? -failure : __real_ps_sys_ioctl(fd, request, argument);
}

int __wrap_ps_sys_map(int fd, size_t ring_pages, void **address)
{
	int failure = failure_of(MAP, NULL);
	int result = failure ? -failure : __real_ps_sys_map(fd, ring_pages, address);
	seam.mappings += result == 0;
	return result;
}

void __wrap_ps_sys_unmap(void *address, size_t ring_pages)
{
	seam.calls[UNMAP]++;
	seam.mappings--;
	__real_ps_sys_unmap(address, ring_pages);
}

int __wrap_ps_sys_notify(int fd, pid_t tid, int signal)
{
	int failure = failure_of(NOTIFY, NULL);
	return failure ? -failure : __real_ps_sys_notify(fd, tid, signal);
}

#define HAZARD(type, function, parameters, arguments)                                                        \
	WRAP(function);                                                                                      \
	type __wrap_##function parameters                                                                    \
	{                                                                                                    \
		seam.hazards++;                                                                              \
		return __real_##function arguments;                                                          \
	}

/* clang-format off */
HAZARD(void *, malloc, (size_t size), (size))
HAZARD(void *, calloc, (size_t count, size_t size), (count, size))
HAZARD(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
HAZARD(int, pthread_mutex_lock, (pthread_mutex_t *mutex), (mutex))
HAZARD(int, vsnprintf, (char *text, size_t size, const char *format, va_list list), (text, size, format, list))
HAZARD(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left))
/* clang-format on */
