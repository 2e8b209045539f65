/* SPDX-License-Identifier: BSD-3-Clause */
/* What a large machine costs: the files read at start-up, descriptors, and how listing grows with its size.
 */
#include "support.h"

#include "counter/layout.h"
#include "event/catalog.h"
#include "kernel/file.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
	TRIALS = 5,
	DESCRIPTOR_LIMIT = 1024,
};

static const char *large;
static struct ps_names touched; /* each file or folder that was read, while `watching` */
static bool watching;
static size_t reads;
static int descriptors;

static void touch(const char *folder, const char *path)
{
	char whole[4096];

	reads++;
	if (!watching)
		return;
	snprintf(whole, sizeof whole, "%s/%s", folder, path);
	CHECK(ps_names_add(&touched, whole));
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names */
__typeof__(ps_file_read) __real_ps_file_read, __wrap_ps_file_read;
__typeof__(ps_file_list) __real_ps_file_list, __wrap_ps_file_list;
__typeof__(ps_file_find) __real_ps_file_find, __wrap_ps_file_find;
int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
void __wrap_ps_sys_close(int fd);
int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument);
int __wrap_ps_sys_shelter(int fd);

int __wrap_ps_file_read(const char *folder, const char *path, char *text, size_t size)
{
	touch(folder, path);
	return __real_ps_file_read(folder, path, text, size);
}

int __wrap_ps_file_list(const char *folder, const char *path, struct ps_names *names)
{
	touch(folder, path);
	return __real_ps_file_list(folder, path, names);
}

int __wrap_ps_file_find(const char *folder, const char *path)
{
	touch(folder, path);
	return __real_ps_file_find(folder, path);
}

int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	(void)attr;
	(void)pid;
	(void)cpu;
	(void)group;
	return descriptors == DESCRIPTOR_LIMIT ? -EMFILE : DESCRIPTOR_LIMIT + descriptors++;
}

void __wrap_ps_sys_close(int fd)
{
	(void)fd;
	descriptors--;
}

int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	(void)fd;
	(void)request;
	(void)argument;
	return 0;
}

int __wrap_ps_sys_shelter(int fd)
{
	return fd;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

static struct ps_catalog *open_catalog(const char *root)
{
	struct ps_catalog *catalog = NULL;

	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root}, &why));
	return catalog;
}

static struct ps_plan *plan_of(struct ps_catalog *catalog, enum ps_side side, const char *name)
{
	struct ps_plan *plan = NULL;

	CHECK_OK(plan_native(catalog, side, name, &plan, &why));
	return plan;
}

static size_t times_touched(const char *part)
{
	size_t times = 0;

	for (size_t i = 0; i < touched.count; i++)
		times += strstr(touched.names[i], part) != NULL;
	return times;
}

static void watch(void)
{
	large = describe("large");
	watching = true;
}

AFTER_EACH
{
	ps_names_free(&touched);
}

TEST(opening_reads_a_few_files)
{
	watch();
	ps_machine_close(open_machine(large));
	CHECK_EQ(times_touched("uncore"), 0);
	CHECK_RANGE(touched.count, 1, 12);
}

TEST(one_event_reads_its_own_files_alone)
{
	watch();
	struct ps_machine *machine = open_machine(large);
	const struct ps_pmu_event *event;

	for (int twice = 0; twice < 2; twice++)
		CHECK_OK(ps_pmu_event(pmu_named(machine, "cpu"), "instructions", &event, &why));
	CHECK_EQ(times_touched("/cpu/events/"), 1);
	CHECK_EQ(times_touched("/cpu/format/"), 1);
	ps_machine_close(machine);
}

static size_t topology_reads(void)
{
	return times_touched("/topology/") + times_touched("/cache/") + times_touched("/node");
}

TEST(core_events_need_no_topology)
{
	watch();
	static const char *const names[] = {
	        "concept::TOT_INS",  "concept::L1_DCM", "cpu::instructions", "cpu::event=0x51:umask=1",
	        "perf::PAGE-FAULTS", "perf::CYCLES",    "msr::tsc"};
	struct ps_catalog *catalog = open_catalog(large);
	const char *prefixes[256];
	size_t count;

	for (enum ps_side side = 0; side < PS_SIDES; side++) {
		CHECK_OK(ps_catalog_access(catalog, side, &why));
		CHECK_OK(ps_catalog_prefixes(catalog, side, prefixes, PS_COUNT(prefixes), &count, &why));
	}
	for (size_t i = 0; i < PS_COUNT(names); i++)
		ps_plan_free(plan_of(catalog, PS_SIDE_CORE, names[i]));
	CHECK_EQ(topology_reads(), 0);
	CHECK_RANGE(times_touched("uncore"), 0, 2);

	/* And a shared event asks one CPU of each domain, not each of the 512. */
	ps_plan_free(plan_of(catalog, PS_SIDE_CORE, "concept::MEM_READ_BYTES:package=1"));
	CHECK_RANGE(topology_reads(), 1, 32);
	ps_catalog_close(catalog);
}

TEST(one_descriptor_serves_each_unit_and_event)
{
	watch();
	static const char *const names[] = {"uncore_cha::event=1", "uncore_imc::cas_count_read",
	                                    "uncore_iio::event=1", "uncore_upi::event=1",
	                                    "power::energy-pkg",   "uncore_imc::cas_count_write"};
	const struct ps_set_options options = {.cpu = -1, .privilege = PS_USER, .multiplexed = true};
	struct ps_catalog *catalog = open_catalog(large);
	struct ps_plan *plans[PS_COUNT(names)];
	struct ps_item items[PS_COUNT(names)];
	struct ps_layout *layout = NULL;

	for (size_t i = 0; i < PS_COUNT(names); i++) {
		plans[i] = plan_of(catalog, PS_SIDE_UNCORE, names[i]);
		items[i] = (struct ps_item){.plan = plans[i], .sampling.position = i};
	}
	CHECK_OK(
	        ps_layout_open(&layout, ps_catalog_machine(catalog), &options, items, PS_COUNT(items), &why));
	CHECK_EQ(descriptors, 300 + 24); /* the memory controllers have a second event */
	ps_layout_close(layout);
	CHECK_EQ(descriptors, 0);
	for (size_t i = 0; i < PS_COUNT(names); i++)
		ps_plan_free(plans[i]);
	ps_catalog_close(catalog);
}

struct cost {
	double seconds;
	size_t bytes, reads, entries;
};

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* 0 where the allocator does not tell, as under a sanitizer. */
static size_t heap_in_use(void)
{
#if defined __GLIBC__ && __GLIBC_MINOR__ >= 33
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
#else
	return 0;
#endif
}

static struct cost list_once(const char *root)
{
	struct cost cost = {cpu_seconds(), heap_in_use(), reads, 0};
	struct ps_catalog *catalog = open_catalog(root);

	for (enum ps_side side = 0; side < PS_SIDES; side++) {
		const struct ps_entry *entries;
		size_t count;

		CHECK_OK(ps_catalog_list(catalog, side, &entries, &count, &why));
		cost.entries += count;
	}
	cost.seconds = cpu_seconds() - cost.seconds;
	cost.bytes = heap_in_use() - cost.bytes;
	cost.reads = reads - cost.reads;
	ps_catalog_close(catalog);
	return cost;
}

/* The quickest trial has the least of other programs' doings in it. */
static struct cost cost_of_listing(const char *name, const char *root)
{
	struct cost best = list_once(root);

	for (int trial = 1; trial < TRIALS; trial++) {
		double seconds = list_once(root).seconds;

		best.seconds = seconds < best.seconds ? seconds : best.seconds;
	}
	note("%s: %zu entries, %.1f ms, %zu KiB, %zu reads", name, best.entries, best.seconds * 1e3,
	     best.bytes / 1024, best.reads);
	return best;
}

TEST(listing_grows_with_the_machine_and_no_faster)
{
	struct cost once = cost_of_listing("512 CPUs, 300 units", describe("large"));
	struct cost tenfold = cost_of_listing("5120 CPUs, 3000 units", describe("huge"));

	CHECK_EQ(tenfold.entries, once.entries);
	CHECK(once.seconds < 0.5);
	CHECK(tenfold.reads <= 11 * once.reads);
	CHECK(tenfold.bytes <= 15 * once.bytes);     /* arrays grow by doubling */
	CHECK(tenfold.seconds <= 25 * once.seconds); /* room for noise: square growth would be 100 */
}
