/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static long or_errno(long result)
{
	return result < 0 ? -errno : result;
}

static size_t mapped_size(size_t ring_pages)
{
	return (1 + ring_pages) * (size_t)getpagesize();
}

int ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	return (int)or_errno(syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC));
}

void ps_sys_close(int fd)
{
	close(fd);
}

/* Not libc's read(): that is a cancellation point, and each return after a system call is mispredicted. */
ssize_t ps_sys_read(int fd, void *buffer, size_t size)
{
#if defined(__x86_64__)
	long result = SYS_read;

	__asm__ volatile("syscall"
	                 : "+a"(result)
	                 : "D"((long)fd), "S"(buffer), "d"(size)
	                 : "rcx", "r11", "memory");
	return result;
#else
	return or_errno(syscall(SYS_read, fd, buffer, size));
#endif
}

int ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	return (int)or_errno(ioctl(fd, request, argument));
}

int ps_sys_map(int fd, size_t ring_pages, void **address)
{
	/* A writable ring is one that the kernel does not overwrite. */
	int protection = ring_pages ? PROT_READ | PROT_WRITE : PROT_READ;
	void *mapped = mmap(NULL, mapped_size(ring_pages), protection, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return -errno;
	*address = mapped;
	return 0;
}

void ps_sys_unmap(void *address, size_t ring_pages)
{
	munmap(address, mapped_size(ring_pages));
}

int ps_sys_notify(int fd, pid_t tid, int signal)
{
	struct f_owner_ex owner = {F_OWNER_TID, tid};

	if (fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, signal) || fcntl(fd, F_SETFL, O_ASYNC))
		return -errno;
	return 0;
}

pid_t ps_sys_thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}
