/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static long or_errno(long result)
{
	return result < 0 ? -errno : result;
}

/* These are inside the measured region, and each return after a system call is mispredicted. */
static inline __attribute__((always_inline)) long call(long number, long first, unsigned long second,
                                                       unsigned long third)
{
#if defined(__x86_64__)
	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(first), "S"(second), "d"(third)
	                 : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
	register unsigned long x1 __asm__("x1") = second, x2 __asm__("x2") = third;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#else
	return or_errno(syscall(number, first, second, third));
#endif
}

static size_t mapped_size(size_t ring_pages)
{
	return (1 + ring_pages) * (size_t)getpagesize();
}

int ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (pid < -1 ? PERF_FLAG_PID_CGROUP : 0);

	return (int)or_errno(
	        syscall(SYS_perf_event_open, attr, pid < -1 ? PS_CGROUP(pid) : pid, cpu, group, flags));
}

void ps_sys_close(int fd)
{
	call(SYS_close, fd, 0, 0);
}

ssize_t ps_sys_read(int fd, void *buffer, size_t size)
{
	return call(SYS_read, fd, (unsigned long)buffer, size);
}

int ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	return (int)call(SYS_ioctl, fd, request, argument);
}

int ps_sys_shelter(int fd)
{
	enum {
		USUAL_LIMIT = 1024 /* a higher number would make the kernel's table, and each fork, dearer */
	};
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);

	int lowest = (limit.rlim_cur < USUAL_LIMIT ? (int)limit.rlim_cur : USUAL_LIMIT) * 3 / 4;
	int moved = fd < lowest ? fcntl(fd, F_DUPFD_CLOEXEC, lowest) : -1;
	if (moved < 0)
		return fd;
	call(SYS_close, fd, 0, 0);
	return moved;
}

void ps_sys_unread(int fd, size_t size)
{
	lseek(fd, -(off_t)size, SEEK_CUR);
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

void ps_sys_blank(void *address, size_t ring_pages)
{
	(void)mmap(address, mapped_size(ring_pages), PROT_READ | PROT_WRITE,
	           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int ps_sys_notify(int fd, pid_t tid, int signal)
{
	struct f_owner_ex owner = {F_OWNER_TID, tid};

	if (fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, signal) || fcntl(fd, F_SETFL, O_ASYNC))
		return -errno;
	return 0;
}

int ps_sys_take_signal(int signal)
{
	sigset_t wanted;
	siginfo_t info;

	sigemptyset(&wanted);
	sigaddset(&wanted, signal);
	if (syscall(SYS_rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, _NSIG / 8) < 0)
		return -errno;
	return info.si_fd;
}

void ps_sys_write(int fd, const struct iovec *pieces, size_t count)
{
	call(SYS_writev, fd, (unsigned long)pieces, count);
}

pid_t ps_sys_thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}

long ps_sys_robust_list(pid_t tid)
{
	long list = 0;
	size_t size;
	long result = call(SYS_get_robust_list, tid, (unsigned long)&list, (unsigned long)&size);

	return result ? result : list;
}
