/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The one seam to perf_event. Each call returns -errno on failure, and none is used inside syscall.c,
 * so that a test can stand in for any of them with the linker's --wrap. None is a cancellation point.
 */
#ifndef PS_KERNEL_SYSCALL_H
#define PS_KERNEL_SYSCALL_H

#include <stddef.h>
#include <sys/types.h>

struct iovec;
struct perf_event_attr;

/* In place of a pid: the cgroup whose folder has that descriptor. It is its own inverse. */
#define PS_CGROUP(fd) (-2 - (fd))

/* Returns a descriptor that exec closes. */
int ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
void ps_sys_close(int fd);
ssize_t ps_sys_read(int fd, void *buffer, size_t size);
int ps_sys_ioctl(int fd, unsigned long request, unsigned long argument);

/*
 * Moves a descriptor to a high number, if one is free, and returns the number that it then has. A program
 * that closes all descriptors gets the lowest numbers for its next files, and so none that we still use.
 */
int ps_sys_shelter(int fd);

/* Gives back what was read from a file by mistake. */
void ps_sys_unread(int fd, size_t size);

/* Maps the event's own page, and a ring of ring_pages (0, or a power of two) after it. */
int ps_sys_map(int fd, size_t ring_pages, void **address);
void ps_sys_unmap(void *address, size_t ring_pages);

/* Puts zeros in the place of such a mapping: that lets go of the event, and cannot fault a reader. */
void ps_sys_blank(void *address, size_t ring_pages);

/* Has each overflow of the event send the signal to the thread. */
int ps_sys_notify(int fd, pid_t tid, int signal);

/* Takes a blocked signal from the thread's queue, and returns the descriptor that it names. */
int ps_sys_take_signal(int signal);

void ps_sys_write(int fd, const struct iovec *pieces, size_t count);
pid_t ps_sys_thread_id(void);

/* The address of a thread's list of robust mutexes, or 0 if it has none. */
long ps_sys_robust_list(pid_t tid);

#endif
