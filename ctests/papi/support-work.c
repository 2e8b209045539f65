/* SPDX-License-Identifier: BSD-3-Clause */
/* Work whose counts are known. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGES_AT_ONCE = 256
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): every sanitizer's library has it */
__attribute__((weak)) void __sanitizer_print_stack_trace(void);

bool is_sanitized(void)
{
	return __sanitizer_print_stack_trace != NULL;
}

UNSANITIZED static void fault_in(long pages, bool in_kernel)
{
	long page = sysconf(_SC_PAGESIZE), size = PAGES_AT_ONCE * page;
	long start = syscall(SYS_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE),
	                     (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
	CHECK(start != -1);
	syscall(SYS_madvise, start, size, (long)MADV_NOHUGEPAGE);

	for (long i = 0; i < pages; i++) {
		long address = start + i % PAGES_AT_ONCE * page;
		if (i > 0 && address == start)
			syscall(SYS_madvise, start, size, (long)MADV_DONTNEED);
		if (in_kernel)
			syscall(SYS_getcpu, address, 0L, 0L);
		else
			*(volatile char *)address = 1; /* NOLINT(performance-no-int-to-ptr) */
	}
	syscall(SYS_munmap, start, size);
}

long faults_so_far(void)
{
	struct rusage usage;
	CHECK_EQ(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_minflt + usage.ru_majflt;
}

void touch_pages(long pages)
{
	fault_in(pages, false);
}

void touch_pages_in_kernel(long pages)
{
	fault_in(pages, true);
}

static char *own_page(void)
{
	static char *page;
	if (!page)
		page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(page != MAP_FAILED);
	return page;
}

/* The two bodies differ, so that the compiler cannot merge them. */
#define FAULTING_PLACE(name)                                                                                 \
	UNSANITIZED __attribute__((section(#name "_code"))) void name(long faults)                           \
	{                                                                                                    \
		for (volatile char *page = own_page(); faults > 0; faults--) {                               \
			syscall(SYS_madvise, page, 1L, (long)MADV_DONTNEED);                                 \
			*page = __LINE__ % 100;                                                              \
		}                                                                                            \
	}

FAULTING_PLACE(fault_here)
FAULTING_PLACE(fault_there)

static int test_pmu;

/* Ahead of time, so that looking for it is not counted. */
__attribute__((constructor)) static void open_test_pmu(void)
{
	test_pmu = open("/proc/testpmu", O_WRONLY | O_CLOEXEC);
}

UNSANITIZED static void loop(long long instructions)
{
	long long rounds = instructions / 2;
	if (rounds <= 0)
		return;
#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__powerpc64__)
	__asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(rounds) : : "cr0", "xer");
#else
	skip("no loop of known instructions for this architecture");
#endif
}

void run_instructions(long long instructions)
{
	const long long step = 1000000;

	if (test_pmu < 0) {
		loop(instructions);
		return;
	}
	for (; instructions > 0; instructions -= step) {
		long long part = instructions < step ? instructions : step;
		loop(part);
		CHECK(dprintf(test_pmu, "%lld\n", part) > 0);
	}
}

long long thread_time_ns(void)
{
	struct timespec now;
	CHECK_EQ(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now), 0);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void spin_ms(long milliseconds)
{
	long long end = thread_time_ns() + milliseconds * MILLISECOND;
	while (thread_time_ns() < end)
		for (volatile int i = 0; i < 50000; i++)
			continue;
}

static long long ticked_ms(void)
{
	const clockid_t profiling_clock = -8; /* the kernel's name for the calling process's */
	struct timespec now;

	CHECK_EQ(clock_gettime(profiling_clock, &now), 0);
	return now.tv_sec * 1000LL + now.tv_nsec / MILLISECOND;
}

void spin_ticks_ms(long milliseconds)
{
	for (long long end = ticked_ms() + milliseconds; ticked_ms() < end;)
		for (volatile int i = 0; i < 50000; i++)
			continue;
}

void sleep_ms(long milliseconds)
{
	struct timespec left = {milliseconds / 1000, milliseconds % 1000 * MILLISECOND};
	CHECK_EQ(TEMP_FAILURE_RETRY(nanosleep(&left, &left)), 0);
}
