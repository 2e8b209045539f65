/* SPDX-License-Identifier: BSD-3-Clause */
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGES_AT_ONCE = 256,
	MOST_EVENTS = 384
};

static const char *meaning(int code)
{
	const char *text = code <= 0 ? PAPI_strerror(code) : NULL;
	return text ? text : "no description";
}

void check_papi(const char *file, int line, const char *what, int got, int expected)
{
	if (got != expected)
		fail_at(file, line, "%s: expected %d (%s), got %d (%s)", what, expected, meaning(expected),
		        got, meaning(got));
}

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

void keep_counters(void)
{
	setenv("PMUSCOPE_KEEP", "1", 1);
}

bool keeps_counters(void)
{
	return getenv("PMUSCOPE_KEEP") != NULL;
}

void init_papi(void)
{
	if (!may_count())
		skip("the kernel lets this user count nothing");
	CHECK_PAPI(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
}

static unsigned long thread_id(void)
{
	return (unsigned long)pthread_self();
}

void init_papi_with_threads(void)
{
	init_papi();
	OK(PAPI_thread_init(thread_id));
}

int empty_set(int component)
{
	int set = PAPI_NULL;
	OK(PAPI_create_eventset(&set));
	OK(PAPI_assign_eventset_component(set, component));
	return set;
}

void add_events(int set, const char *const *names)
{
	for (; *names; names++)
		check_papi(__FILE__, __LINE__, *names, PAPI_add_named_event(set, *names), PAPI_OK);
}

int set_of(const char *const *names)
{
	int set = PAPI_NULL;
	OK(PAPI_create_eventset(&set));
	add_events(set, names);
	return set;
}

void destroy_set(int set)
{
	OK(PAPI_cleanup_eventset(set));
	OK(PAPI_destroy_eventset(&set));
}

int code_of(const char *name)
{
	int code = PAPI_NULL;
	check_papi(__FILE__, __LINE__, name, PAPI_event_name_to_code(name, &code), PAPI_OK);
	return code;
}

bool is_running(int set)
{
	int state = 0;
	OK(PAPI_state(set, &state));
	return state & PAPI_RUNNING;
}

const long long *count_pages(int set, long pages)
{
	static _Thread_local long long counts[MOST_EVENTS];

	CHECK(PAPI_num_events(set) <= MOST_EVENTS);
	OK(PAPI_start(set));
	touch_pages(pages);
	OK(PAPI_stop(set, counts));
	return counts;
}

const long long *count_pages_closely(int set, long pages, long *strays)
{
	count_pages(set, 1);

	long before = faults_so_far();
	const long long *counts = count_pages(set, pages);
	*strays = faults_so_far() - before - pages;
	CHECK_FAULTS(*strays, 0);
	return counts;
}

static int compare_counts(const void *first, const void *second)
{
	long long a = *(const long long *)first, b = *(const long long *)second;
	return (a > b) - (a < b);
}

long long median(long long *counts, int length)
{
	qsort(counts, (size_t)length, sizeof *counts, compare_counts);
	return counts[length / 2];
}

long long median_instructions(int set, long long instructions)
{
	long long counts[9], values[MOST_EVENTS];

	for (int round = 0; round < LENGTH(counts); round++) {
		OK(PAPI_start(set));
		run_instructions(instructions);
		OK(PAPI_stop(set, values));
		counts[round] = values[0];
	}
	return median(counts, LENGTH(counts));
}

void ignore_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
}

const char *variant_of(const char *event, int nth)
{
	static const char *const choices[][3] = {
	        {":u=1", ""},         {":k=0", ""},
	        {":h=0", ":h=1", ""}, {":mg=0:mh=1", ":mg=1:mh=1", ":mg=1:mh=0"},
	        {"", ":pinned=1"},    {"", ":excl=1"},
	};
	static _Thread_local char name[PAPI_MAX_STR_LEN];
	char *end = stpcpy(name, event);

	for (int i = 0; i < LENGTH(choices); i++) {
		int count = choices[i][2] ? 3 : 2;
		end = stpcpy(end, choices[i][nth % count]);
		nth /= count;
	}
	CHECK_EQ(nth, 0);
	return name;
}

const char *nth_fault_event(int nth)
{
	static const char *const events[] = {"perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::FAULTS"};
	return variant_of(events[nth % LENGTH(events)], nth / LENGTH(events));
}

int set_privilege(int set, int papi_domain)
{
	return PAPI_set_opt(PAPI_DOMAIN,
	                    &(PAPI_option_t){.domain = {.eventset = set, .domain = papi_domain}});
}

int set_granularity(int set, int granularity)
{
	return PAPI_set_opt(PAPI_GRANUL,
	                    &(PAPI_option_t){.granularity = {.eventset = set, .granularity = granularity}});
}

int set_inherit(int set)
{
	return PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set, PAPI_INHERIT_ALL}});
}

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

void use_event_file(const char *variable, const char *lines)
{
	char *text = NULL;

	enter_scratch_folder();
	CHECK(asprintf(&text, "CPU,perf\n%s", lines) > 0);
	write_file("events.csv", text);
	free(text);
	setenv(variable, "events.csv", 1);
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
