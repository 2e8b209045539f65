/* SPDX-License-Identifier: BSD-3-Clause */
/* Grouping, scaling and folding, on described machines with a scripted kernel: days pass in no time. */
#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "counter/state.h"
#include "event/catalog.h"

#define SECOND 1000000000ULL
#define DAY (86400 * SECOND)

enum {
	DESCRIPTORS = 256,
	COUNTERS = 4,
	CORE_TYPE = 4
};

static struct scripted {
	bool is_open, pinned, is_timed;
	int leader, cpu;
	uint32_t type;
	uint64_t config, count, enabled, running;
} events[DESCRIPTORS];

static struct ps_catalog *catalog;
static struct ps_set *set;
static size_t plan_count;
static long long values[8];

static size_t group_size(int leader)
{
	size_t size = 0;

	for (int fd = 0; fd < DESCRIPTORS; fd++)
		size += events[fd].is_open && events[fd].leader == leader;
	return size;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names */
int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
void __wrap_ps_sys_close(int fd);
int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument);
ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size);
int __wrap_ps_sys_shelter(int fd);
int __wrap_ps_sys_map(int fd, size_t ring_pages, void **address);

/* As on AMD: a core PMU refuses a group that is too large, and a shared one accepts it and never runs it. */
int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int fd = DESCRIPTORS;

	if (pid >= 0 && group >= 0 && group_size(group) == COUNTERS)
		return -EINVAL;
	while (fd > 0 && !events[fd - 1].is_open) /* above all others, so that members stand in order */
		fd--;
	CHECK(fd < DESCRIPTORS);
	events[fd] = (struct scripted){true,
	                               attr->pinned,
	                               attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED,
	                               group < 0 ? fd : group,
	                               cpu,
	                               attr->type,
	                               attr->config,
	                               0,
	                               0,
	                               0};
	return fd;
}

void __wrap_ps_sys_close(int fd)
{
	CHECK(events[fd].is_open);
	events[fd].is_open = false;
}

int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = (uint64_t)fd; /* NOLINT(performance-no-int-to-ptr) */
	return events[fd].is_open ? 0 : -EBADF;
}

ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size)
{
	uint64_t words[3 + 2 * DESCRIPTORS] = {group_size(fd)}, *word = words + 1;

	if (events[fd].pinned && group_size(fd) > COUNTERS)
		return 0;
	if (events[fd].type != PERF_TYPE_SOFTWARE && events[fd].cpu >= 0)
		events[fd].enabled++, events[fd].running++; /* a CPU-wide group's clock never rests */
	if (events[fd].is_timed)
		*word++ = events[fd].enabled, *word++ = events[fd].running;
	for (int member = fd; member < DESCRIPTORS; member++)
		if (events[member].is_open && events[member].leader == fd)
			*word++ = events[member].count, *word++ = (uint64_t)member;

	size_t needed = (size_t)(word - words) * sizeof *word;
	if (size < needed)
		return -ENOSPC;
	memcpy(buffer, words, needed);
	return (ssize_t)needed;
}

int __wrap_ps_sys_shelter(int fd)
{
	return fd;
}

int __wrap_ps_sys_map(int fd, size_t ring_pages, void **address)
{
	(void)fd, (void)ring_pages, (void)address;
	return -EPERM;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < DESCRIPTORS; fd++)
		count += events[fd].is_open;
	return count;
}

static void begin(const char *root, bool multiplexed)
{
	struct ps_set_options options = {.cpu = -1, .privilege = PS_USER, .multiplexed = multiplexed};

	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root}, &why));
	CHECK_OK(ps_set_new(&set, ps_catalog_machine(catalog), &options, &why));
}

AFTER_EACH
{
	ps_set_free(set);
	ps_catalog_close(catalog);
	CHECK_EQ(open_descriptors(), 0);
}

static int add(const char *name)
{
	struct ps_plan *plan;

	CHECK_OK(plan_native(catalog, PS_SIDE_CORE, name, &plan, &why));

	int cause = ps_set_add(set, plan_count, plan, true, &why);
	plan_count += !cause;
	return cause;
}

static void pass(struct scripted *event, uint64_t count, uint64_t enabled, uint64_t running)
{
	event->count += count;
	event->enabled += enabled;
	event->running += running;
}

static void pass_for_all(uint64_t count, uint64_t enabled, uint64_t running)
{
	for (int fd = 0; fd < DESCRIPTORS; fd++)
		pass(&events[fd], count, enabled, running);
}

/* The thread runs on one CPU, whose PMU has that type and gives each group that share of the time. */
static void run_on(int cpu, uint32_t type, uint64_t time, uint64_t work, uint64_t turns)
{
	for (struct scripted *event = events; event < events + DESCRIPTORS; event++)
		if (event->type == PERF_TYPE_SOFTWARE)
			pass(event, 0, time, event->cpu == cpu ? time : 0);
		else if (event->type == type)
			pass(event, work / turns, time, time / turns);
		else
			pass(event, 0, time, 0);
}

static int read_values(void)
{
	return ps_set_read(set, values, &why);
}

TEST(energy_near_the_limit_of_a_raw_count_scales_exactly)
{
	begin(describe("rome"), false);
	CHECK_OK(add("concept::ENERGY_PACKAGE"));
	pass_for_all(UINT64_MAX - 5, 0, 0); /* and it wraps on the way */
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(((1ULL << 31) - 1) << 32, 30 * DAY, 30 * DAY);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 2 * ((1ULL << 31) - 1) * SECOND); /* two packages, in nJ */
}

TEST(a_value_past_63_bits_is_an_error)
{
	begin(describe("xeon"), false);
	CHECK_OK(add("concept::MEM_READ_BYTES"));
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(1ULL << 58, DAY, DAY);
	CHECK_REFUSED(read_values(), PS_LOST, "63 bits");
}

TEST(eight_channels_on_four_counters_need_a_multiplexed_set)
{
	begin(describe("rome"), false);
	CHECK_OK(add("concept::TOT_INS"));
	CHECK_REFUSED(add("concept::MEM_BYTES:package=0"), PS_NO_COUNTER, "multiplex");
	CHECK_EQ(open_descriptors(), 1);
}

TEST(the_terms_of_a_sum_take_turns_and_are_scaled_each)
{
	begin(describe("rome"), true);
	CHECK_OK(add("concept::MEM_BYTES:package=0"));
	CHECK_EQ(open_descriptors(), 8);
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(1000000, 10 * DAY, 5 * DAY);
	CHECK_OK(read_values());
	CHECK_RANGE(values[0], 8 * 64 * (2000000 - 1), 8 * 64 * 2000000);
}

TEST(a_difference_shares_one_group_with_its_terms_in_any_order)
{
	begin(describe("intel", "model=143"), true);
	CHECK_OK(add("concept::BR_CN"));
	CHECK_OK(add("concept::BR_MSP"));
	CHECK_EQ(set->layout->groups.count, 2);
	CHECK_OK(add("concept::BR_PRC"));
	CHECK_EQ(set->layout->groups.count, 1);
	CHECK_EQ(open_descriptors(), 2);
}

TEST(a_refused_formula_takes_back_its_terms_on_every_core_type)
{
	begin(describe("alderlake"), false);
	CHECK_OK(add("concept::TOT_INS"));
	CHECK_OK(add("concept::BR_INS"));
	CHECK_OK(add("cpu_atom::event=0x51"));
	CHECK_REFUSED(add("concept::BR_PRC"), PS_NO_COUNTER, "cpu_atom");
	CHECK_EQ(open_descriptors(), 5);
}

TEST(each_core_type_is_scaled_by_its_own_time)
{
	begin(describe("alderlake"), true);
	CHECK_OK(add("cpu_core::event=0x51"));
	CHECK_OK(add("cpu_atom::event=0x51"));
	CHECK_OK(ps_set_start(set, &why));
	run_on(3, CORE_TYPE, 3 * DAY, 1ULL << 50, 4);
	run_on(9, pmu_named(ps_catalog_machine(catalog), "cpu_atom")->type, 7 * DAY, 1000, 1);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 1ULL << 50);
	CHECK_EQ(values[1], 1000);
}

enum {
	TICK = 4000000,
	EVENTS = 6 /* of which two have a turn at a time */
};

static void begin_turns(void)
{
	char name[32];

	begin(describe("intel", "model=143"), true);
	for (int i = 0; i < EVENTS; i++) {
		snprintf(name, sizeof name, "cpu::event=0x51:umask=%d", i + 1);
		CHECK_OK(add(name));
	}
	CHECK_EQ(open_descriptors(), EVENTS);
}

/* Time passes within one tick, and each event happens so many times. */
static void take_turns(uint64_t time, uint64_t work)
{
	static uint64_t now;
	int first = (int)(now / TICK % EVENTS);

	for (int fd = 0; fd < EVENTS; fd++)
		if (fd == first || fd == (first + 1) % EVENTS)
			pass(&events[fd], work, time, time);
		else
			pass(&events[fd], 0, time, 0);
	now += time;
}

TEST(a_region_too_short_for_a_turn_goes_by_the_earlier_rate)
{
	begin(describe("intel", "model=143"), true);
	CHECK_OK(add("concept::BR_CN"));
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(3000, 4000000, 1000000);
	CHECK_OK(ps_set_stop(set, values, &why));
	CHECK_EQ(values[0], 12000);

	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(0, 500000, 0);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 1500);

	pass_for_all(0, SECOND, 0);
	CHECK_REFUSED(read_values(), PS_LOST, "never got its turn");
}

/* The time before an event's first turn comes in once it has a rate. */
TEST(short_regions_add_up_to_the_truth)
{
	enum {
		REGIONS = 24000,
		LENGTH = TICK / 400
	};
	long long sums[EVENTS] = {0};

	begin_turns();
	for (int region = 0; region < REGIONS; region++) {
		CHECK_OK(ps_set_start(set, &why));
		take_turns(LENGTH, 1);
		CHECK_OK(ps_set_stop(set, values, &why));
		for (int i = 0; i < EVENTS; i++)
			sums[i] += values[i];
	}
	for (int i = 0; i < EVENTS; i++)
		CHECK_RANGE(sums[i], REGIONS - 1, REGIONS);
}

TEST(fractions_of_a_count_are_not_lost)
{
	long long sum = 0;

	begin_turns();
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(1, 100000, 100000);
	CHECK_OK(ps_set_stop(set, values, &why));
	for (int region = 0; region < 1000; region++) {
		CHECK_OK(ps_set_start(set, &why));
		pass_for_all(0, 10000, 0);
		CHECK_OK(ps_set_stop(set, values, &why));
		sum += values[0];
	}
	CHECK_RANGE(sum, 99, 100);
}

TEST(each_difference_is_an_estimate_of_its_own_stretch)
{
	enum {
		STEPS = 40 * EVENTS /* of a quarter tick: ten turns of each event */
	};
	long long before[EVENTS] = {0}, last[EVENTS] = {0};

	begin_turns();
	CHECK_OK(ps_set_start(set, &why));
	for (int phase = 0; phase < 4; phase++) {
		uint64_t work = phase % 2 ? 0 : 1000;

		for (int step = 0; step < 2 * STEPS; step++) {
			if (step == STEPS) /* by now each has had a turn at the new rate */
				memcpy(before, last, sizeof before);
			take_turns(TICK / 4, work);
			CHECK_OK(read_values());
			for (int i = 0; i < EVENTS; i++)
				CHECK(values[i] >= last[i]);
			memcpy(last, values, sizeof last);
		}
		/* Older turns fade from a rate by half with each millisecond of newer ones. */
		for (int i = 0; i < EVENTS; i++)
			CHECK_RANGE(last[i] - before[i], STEPS * work - !!work, STEPS * work + 1);
	}
}

TEST(starvation_is_an_error_however_short_the_regions)
{
	int regions = 0;

	begin_turns();
	do {
		CHECK(++regions < 1000);
		CHECK_OK(ps_set_start(set, &why));
		pass_for_all(0, TICK / 100, 0);
	} while (!ps_set_stop(set, values, &why));
	CHECK_CONTAINS(why.text, "never got its turn");

	/* It stays one for as long as an event has had no turn, and the failed regions are not made up for.
	 */
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(0, TICK / 100, 0);
	CHECK_REFUSED(read_values(), PS_LOST, "never got its turn");
	CHECK_OK(ps_set_start(set, &why));
	pass_for_all(1000, TICK, TICK);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 1000);
}
