/* SPDX-License-Identifier: BSD-3-Clause */
/* The process: its CPUs, descriptors and children, and what the kernel grants it. */
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void pin_to_cpu(int cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET((size_t)cpu, &cpus);
	CHECK_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

void move_to_cpu(int cpu)
{
	bool moves = sched_getcpu() != cpu;

	pin_to_cpu(cpu);
	if (moves)
		sleep_ms(20);
}

int allowed_cpu(int nth)
{
	cpu_set_t cpus;
	CHECK_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET((size_t)cpu, &cpus) && nth-- == 0)
			return cpu;
	return -1;
}

static int descriptors_of(const char *kind)
{
	DIR *directory = opendir("/proc/self/fd");
	int count = 0;

	CHECK(directory);
	for (const struct dirent *entry; (entry = readdir(directory));) {
		char target[64] = "";
		if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0)
			count += strstr(target, kind) != NULL;
	}
	closedir(directory);
	return count;
}

int open_descriptors(void)
{
	return descriptors_of("") - 1; /* less the one that lists them */
}

int open_counters(void)
{
	return descriptors_of("[perf_event]");
}

static int real_stderr = -1;

void capture_stderr(void)
{
	int file = memfd_create("stderr", 0);
	real_stderr = dup(STDERR_FILENO);
	CHECK(file >= 0 && real_stderr >= 0);
	CHECK(dup2(file, STDERR_FILENO) >= 0);
	close(file);
}

const char *captured_stderr(void)
{
	static char text[16384];

	fflush(stderr);
	ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
	CHECK(length >= 0);
	text[length] = '\0';
	CHECK(dup2(real_stderr, STDERR_FILENO) >= 0);
	close(real_stderr);
	return text;
}

pid_t fork_child(void (*run)(void *), void *argument)
{
	fflush(stdout);
	pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run(argument);
		_exit(EXIT_SUCCESS);
	}
	return child;
}

void join_child(pid_t child)
{
	int status = 0;
	CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
	if (WIFSIGNALED(status))
		FAIL("a child was ended by a signal: %s", strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) != EXIT_SUCCESS)
		_exit(WEXITSTATUS(status));
}

static bool can_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof attr;
	attr.disabled = attr.exclude_hv = 1;
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0UL);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool has_hardware_pmu(void)
{
	return can_open((struct perf_event_attr){.type = PERF_TYPE_HARDWARE,
	                                         .config = PERF_COUNT_HW_CPU_CYCLES,
	                                         .exclude_kernel = 1},
	                0, -1);
}

bool has_msr_tsc(void)
{
	return access("/sys/bus/event_source/devices/msr/events/tsc", R_OK) == 0;
}

bool may_count(void)
{
	return can_open((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1}, 0, -1);
}

bool may_count_kernel(void)
{
	return can_open((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}, 0, -1);
}

bool may_count_cpus(void)
{
	return can_open((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE}, -1, allowed_cpu(0));
}

void need_hardware_pmu(void)
{
	if (!has_hardware_pmu())
		skip("no hardware PMU");
}

void need_msr_tsc(void)
{
	if (!has_msr_tsc())
		skip("this kernel has no msr PMU");
	need_kernel_counting();
}

void need_kernel_counting(void)
{
	if (!may_count_kernel())
		skip("this user may not count in the kernel");
}

void need_cpu_counting(void)
{
	if (!may_count_cpus())
		skip("this user may not count whole CPUs");
}

void need_two_cpus(void)
{
	if (allowed_cpu(1) < 0)
		skip("only one CPU");
}
