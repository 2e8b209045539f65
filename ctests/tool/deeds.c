/* SPDX-License-Identifier: BSD-3-Clause */
#include "deeds.h"

#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../papi/support.h"

#define DEVICES "/sys/bus/event_source/devices/"

enum {
	PAGES = 64,
	MAX_GROUP = 65,
	ARM_INSTRUCTIONS = 0x08,
	ARM_LONG = 1,
	ARM_USER_READ = 2,
};

#ifdef __aarch64__
enum {
	IS_ARM = 1
};
#else
enum {
	IS_ARM = 0
};
#endif

static const struct perf_event_attr faults = {.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_PAGE_FAULTS,
                                              .exclude_kernel = 1,
                                              .exclude_hv = 1};

struct reading {
	uint64_t members, enabled, running, counts[MAX_GROUP];
};

static bool read_first_match(const char *pattern, char *text, int size)
{
	glob_t paths;
	FILE *file = glob(pattern, 0, NULL, &paths) ? NULL : fopen(paths.gl_pathv[0], "re");
	bool is_read = file && fgets(text, size, file);

	if (file)
		fclose(file);
	globfree(&paths);
	return is_read;
}

long long number_in(const char *pattern, const char *prefix, long long fallback)
{
	char text[256];
	const char *start = read_first_match(pattern, text, sizeof text) ? strstr(text, prefix) : NULL;

	return start ? strtoll(start + strlen(prefix), NULL, 0) : fallback;
}

bool exists(const char *pattern)
{
	glob_t paths;
	bool found = !glob(pattern, 0, NULL, &paths);

	globfree(&paths);
	return found;
}

static long long number_of(const char *pmu, const char *file, const char *prefix, long long fallback)
{
	char path[256];

	snprintf(path, sizeof path, DEVICES "%s/%s", pmu, file);
	return number_in(path, prefix, fallback);
}

static bool is_allowed(long long cpu)
{
	for (int nth = 0; allowed_cpu(nth) >= 0; nth++)
		if (allowed_cpu(nth) == cpu)
			return true;
	return false;
}

int find_cores(struct core cores[MAX_CORE_PMUS])
{
	int count = 0;
	glob_t paths;

	glob(DEVICES "*", 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && count < MAX_CORE_PMUS; i++) {
		const char *name = paths.gl_pathv[i] + strlen(DEVICES);
		long long cycles = number_of(name, "events/cpu[-_]cycles", "event=", -1);
		long long cpu = number_of(name, "cpus", "", strcmp(name, "cpu") ? -1 : allowed_cpu(0));

		if (cycles < 0 || cpu < 0)
			continue;
		if (!is_allowed(cpu))
			skip("this process may not run on the first CPU of %s", name);
		cores[count] = (struct core){"", (unsigned)number_of(name, "type", "", 0), (uint64_t)cycles,
		                             (int)cpu};
		snprintf(cores[count++].name, sizeof cores->name, "%s", name);
	}
	globfree(&paths);
	return count;
}

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	attr.size = sizeof attr;
	attr.disabled = leader < 0;
	attr.read_format =
	        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* All zeros if the leader did not open. */
static struct reading count_during(int leader, void (*work)(void))
{
	struct reading reading = {0};

	if (leader < 0)
		return reading;
	CHECK_EQ(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), 0);
	work();
	CHECK_EQ(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0), 0);
	CHECK(read(leader, &reading, sizeof reading) > 0);
	return reading;
}

static struct reading count_alone(struct perf_event_attr attr, pid_t pid, int cpu, void (*work)(void))
{
	int fd = open_event(attr, pid, cpu, -1);
	struct reading reading = count_during(fd, work);

	close(fd);
	return reading;
}

static void fault(void)
{
	touch_pages(PAGES);
}

static void fault_in_kernel(void)
{
	touch_pages_in_kernel(PAGES);
}

static void fault_and_return(void *unused)
{
	(void)unused;
	touch_pages(100L * PAGES);
}

static void fault_in_child(void)
{
	join_child(fork_child(fault_and_return, NULL));
}

static void compute(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

/* On a slow machine a short sleep can be over before the thread has left its CPU. */
static void doze(void)
{
	struct rusage before, now;

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_THREAD, &now);
	} while (now.ru_nvcsw == before.ru_nvcsw);
}

bool counts_faults(void)
{
	return count_alone(faults, 0, -1, fault).counts[0] >= PAGES;
}

bool counts_kernel_faults(void)
{
	struct perf_event_attr attr = faults;

	attr.exclude_kernel = 0;
	attr.exclude_user = 1;
	return count_alone(attr, 0, -1, fault_in_kernel).counts[0] >= PAGES;
}

bool counts_whole_cpu(void)
{
	int cpu = sched_getcpu();

	pin_to_cpu(cpu);
	return count_alone(faults, -1, cpu, fault).counts[0] >= PAGES;
}

bool counts_tracepoint(void)
{
	long long id = number_in("/sys/kernel/tracing/events/sched/sched_switch/id", "",
	                         number_in("/sys/kernel/debug/tracing/events/sched/sched_switch/id", "", -1));
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id};

	return id >= 0 && count_alone(attr, 0, -1, doze).counts[0] > 0;
}

bool counts_child_in_group(void)
{
	struct perf_event_attr attr = faults;

	attr.inherit = 1;

	int leader = open_event(attr, 0, -1, -1), member = open_event(attr, 0, -1, leader);
	bool counts = count_during(leader, fault_in_child).counts[1] >= 100UL * PAGES;
	close(member);
	close(leader);
	return counts;
}

bool counts_shared_unit(void)
{
	bool counts = false;
	glob_t paths;

	glob(DEVICES "*", 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && !counts; i++) {
		const char *name = paths.gl_pathv[i] + strlen(DEVICES);
		struct perf_event_attr attr = {.type = (unsigned)number_of(name, "type", "", 0),
		                               .config = (uint64_t)number_of(name, "events/*", "event=", 0)};
		int cpu = (int)number_of(name, "cpumask", "", -1);

		counts = cpu >= 0 && strncmp(name, "arm_spe", 7) != 0 &&
		         count_alone(attr, -1, cpu, doze).running > 0;
	}
	globfree(&paths);
	return counts;
}

bool reset_keeps_times(void)
{
	int fd = open_event(faults, 0, -1, -1);
	struct reading before = count_during(fd, fault), after;

	if (fd < 0)
		return false;
	CHECK_EQ(ioctl(fd, PERF_EVENT_IOC_RESET, 0), 0);
	CHECK(read(fd, &after, sizeof after) > 0);
	CHECK_EQ((long long)after.counts[0], 0);
	close(fd);
	return after.enabled == before.enabled;
}

/* Copies the start of the first sample, after its header. False if there is none. */
static bool sample(struct perf_event_attr attr, void (*work)(void), uint64_t words[2])
{
	size_t page = (size_t)getpagesize();
	int fd = open_event(attr, 0, -1, -1);
	char *ring = fd < 0 ? MAP_FAILED : mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct perf_event_header header = {0};

	if (ring != MAP_FAILED) {
		count_during(fd, work);
		memcpy(&header, ring + page, sizeof header);
		memcpy(words, ring + page + sizeof header, 2 * sizeof *words);
		munmap(ring, 2 * page);
	}
	close(fd);
	return header.type == PERF_RECORD_SAMPLE;
}

static bool samples(struct perf_event_attr attr, uint64_t period, uint64_t fields, void (*work)(void),
                    uint64_t words[2])
{
	attr.sample_period = period;
	attr.sample_type = fields;
	return sample(attr, work, words);
}

bool samples_faults(void)
{
	uint64_t words[2];

	return samples(faults, PAGES / 2, PERF_SAMPLE_IP, fault, words) && words[0];
}

bool samples_chosen_fields(void)
{
	uint64_t words[2];

	return samples(faults, PAGES / 2, PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD, fault, words) &&
	       (pid_t)words[0] == getpid() && words[1];
}

bool maps_ring(size_t bytes)
{
	size_t size = bytes + (size_t)getpagesize();
	int fd = open_event(faults, 0, -1, -1);
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring != MAP_FAILED)
		munmap(ring, size);
	close(fd);
	return ring != MAP_FAILED;
}

long long attribute_size(void)
{
	union {
		struct perf_event_attr attr;
		char bytes[1024];
	} large;

	for (size_t size = PERF_ATTR_SIZE_VER0; size < sizeof large; size += 8) {
		memset(&large, 0, sizeof large);
		large.attr = faults;
		large.attr.size = sizeof large;
		large.bytes[size] = 1;

		int fd = (int)syscall(SYS_perf_event_open, &large, 0, -1, -1, 0);
		if (fd < 0 && errno == E2BIG)
			return (long long)size;
		close(fd);
	}
	return 0;
}

/* Moves to the PMU's CPU too. */
static struct perf_event_attr event_on(const struct core *core, uint64_t config)
{
	pin_to_cpu(core->cpu);
	return (struct perf_event_attr){
	        .type = core->type, .config = config, .exclude_kernel = 1, .exclude_hv = 1};
}

bool counts_cycles(const struct core *core)
{
	return count_alone(event_on(core, core->cycles), 0, -1, compute).counts[0] > 0;
}

bool counts_generic_cycles(const struct core *core)
{
	struct perf_event_attr attr = event_on(core, (uint64_t)core->type << 32 | PERF_COUNT_HW_CPU_CYCLES);

	attr.type = PERF_TYPE_HARDWARE;
	return count_alone(attr, 0, -1, compute).counts[0] > 0;
}

bool counts_top_down(const struct core *core)
{
	if (number_of(core->name, "events/slots", "umask=", 0) != 4)
		return false;

	int slots = open_event(event_on(core, 0x400), 0, -1, -1);
	int retiring = open_event(event_on(core, 0x8000), 0, -1, slots);
	bool counts = retiring >= 0 && count_during(slots, compute).running > 0;
	close(retiring);
	close(slots);
	return counts;
}

bool counts_in_64_bits(const struct core *core)
{
	struct perf_event_attr attr = event_on(core, ARM_INSTRUCTIONS);

	attr.config1 = ARM_LONG | ARM_USER_READ;
	return IS_ARM && number_of(core->name, "format/rdpmc", "config1:", 0) == 1 &&
	       count_alone(attr, 0, -1, compute).counts[0] > 0;
}

bool samples_cycles(const struct core *core)
{
	uint64_t words[2];

	return samples(event_on(core, core->cycles), 100000, PERF_SAMPLE_IP, compute, words);
}

bool samples_precisely(const struct core *core)
{
	struct perf_event_attr attr = event_on(core, core->cycles);
	uint64_t words[2];

	attr.precise_ip = 1;
	return !IS_ARM && !exists(DEVICES "ibs_op") && samples(attr, 100000, PERF_SAMPLE_IP, compute, words);
}

bool samples_branches(const struct core *core)
{
	struct perf_event_attr attr = event_on(core, core->cycles);
	uint64_t words[2];

	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	return !IS_ARM && samples(attr, 100000, PERF_SAMPLE_BRANCH_STACK, compute, words) && words[0];
}

/* Faults, and so fails the case, if user space may not. */
static uint64_t read_counter(unsigned index)
{
	uint64_t value = 0;

#if defined(__x86_64__)
	value = __builtin_ia32_rdpmc((int)index - 1);
#elif defined(__aarch64__)
	if (index == 32)
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
	else
		__asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
		                 : "=r"(value)
		                 : "r"(index - 1UL));
#else
	(void)index;
#endif
	return value;
}

bool reads_in_user_space(const struct core *core)
{
	struct perf_event_attr attr = event_on(core, core->cycles);
	bool advances = false;

	attr.config1 = IS_ARM ? ARM_USER_READ : 0;

	int fd = open_event(attr, 0, -1, -1);
	struct perf_event_mmap_page *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED) {
		CHECK_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
		if (page->cap_user_rdpmc && page->index) {
			uint64_t before = read_counter(page->index);

			compute();
			advances = read_counter(page->index) != before;
		}
		munmap(page, (size_t)getpagesize());
	}
	close(fd);
	return advances;
}

enum group_fate fate_of_group(const struct core *core, int size)
{
	struct perf_event_attr attr = event_on(core, core->cycles);
	enum group_fate fate = REFUSED;
	int fds[MAX_GROUP] = {-1}, count = 0;

	while (count < size && count < MAX_GROUP && (fds[count] = open_event(attr, 0, -1, fds[0])) >= 0)
		count++;
	if (count == size)
		fate = count_during(fds[0], compute).running ? RUNS : NEVER_RUNS;
	while (count)
		close(fds[--count]);
	return fate;
}
