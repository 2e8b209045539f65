/* SPDX-License-Identifier: BSD-3-Clause */
/* Grouping, scaling and folding, on described machines with a scripted kernel: days pass in no time. */
#include "support.h"

#include <errno.h>
#include <string.h>

#include "counter/fold.h"
#include "counter/run.h"
#include "event/catalog.h"

#define SECOND 1000000000ULL
#define DAY (86400 * SECOND)

enum {
	DESCRIPTORS = 256,
	COUNTERS = 4,
	CORE_TYPE = 4
};

static struct scripted {
	bool is_open, pinned;
	int leader, cpu;
	uint32_t type;
	uint64_t config, count, enabled, running;
} events[DESCRIPTORS];

static struct ps_catalog *catalog;
static struct ps_layout *layout;
static struct ps_plan *plans[8];
static size_t plan_count;
static long long values[PS_COUNT(plans)];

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

/* As on AMD: a core PMU refuses a group that is too large, and a shared one accepts it and never runs it. */
int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int fd = DESCRIPTORS;

	if (pid >= 0 && group >= 0 && group_size(group) == COUNTERS)
		return -EINVAL;
	while (fd > 0 && !events[fd - 1].is_open) /* above all others, so that members stand in order */
		fd--;
	CHECK(fd < DESCRIPTORS);
	events[fd] = (struct scripted){
	        true, attr->pinned, group < 0 ? fd : group, cpu, attr->type, attr->config, 0, 0, 0};
	return fd;
}

void __wrap_ps_sys_close(int fd)
{
	CHECK(events[fd].is_open);
	events[fd].is_open = false;
}

int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	(void)request;
	(void)argument;
	return events[fd].is_open ? 0 : -EBADF;
}

ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size)
{
	struct ps_reading *reading = buffer;
	size_t needed = sizeof *reading + group_size(fd) * sizeof(uint64_t);

	if (events[fd].pinned && group_size(fd) > COUNTERS)
		return 0;
	if (size < needed)
		return -ENOSPC;
	if (events[fd].type != PERF_TYPE_SOFTWARE && events[fd].cpu >= 0)
		events[fd].enabled++, events[fd].running++; /* a CPU-wide group's clock never rests */
	*reading = (struct ps_reading){0, events[fd].enabled, events[fd].running};
	for (int member = fd; member < DESCRIPTORS; member++)
		if (events[member].is_open && events[member].leader == fd)
			reading->counts[reading->size++] = events[member].count;
	return (ssize_t)needed;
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
	CHECK_OK(ps_layout_open(&layout, ps_catalog_machine(catalog), &options, NULL, 0, &why));
}

AFTER_EACH
{
	ps_layout_close(layout);
	while (plan_count)
		ps_plan_free(plans[--plan_count]);
	ps_catalog_close(catalog);
	CHECK_EQ(open_descriptors(), 0);
}

/* As a set does it. */
static int add(const char *name)
{
	struct ps_item items[PS_COUNT(plans)] = {0};
	struct ps_layout *fresh = NULL;
	int cause;

	CHECK_OK(plan_native(catalog, PS_SIDE_CORE, name, &plans[plan_count], &why));
	for (size_t i = 0; i <= plan_count; i++)
		items[i] = (struct ps_item){.plan = plans[i], .sampling.position = i};
	if (ps_layout_can_extend(layout, plans[plan_count]))
		cause = ps_layout_extend(layout, &items[plan_count], &why);
	else
		cause = ps_layout_open(&fresh, layout->machine, &layout->options, items, plan_count + 1,
		                       &why);
	if (fresh) {
		ps_layout_close(layout);
		layout = fresh;
	}
	if (cause)
		ps_plan_free(plans[plan_count]);
	else
		plan_count++;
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
	CHECK_OK(ps_run_read_counts(layout, &why));
	return ps_fold(layout, values, &why);
}

TEST(energy_near_the_limit_of_a_raw_count_scales_exactly)
{
	begin(describe("rome"), false);
	CHECK_OK(add("concept::ENERGY_PACKAGE"));
	pass_for_all(UINT64_MAX - 5, 0, 0); /* and it wraps on the way */
	CHECK_OK(ps_run_read_baselines(layout, &why));
	pass_for_all(((1ULL << 31) - 1) << 32, 30 * DAY, 30 * DAY);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 2 * ((1ULL << 31) - 1) * SECOND); /* two packages, in nJ */
}

TEST(a_value_past_63_bits_is_an_error)
{
	begin(describe("xeon"), false);
	CHECK_OK(add("concept::MEM_READ_BYTES"));
	CHECK_OK(ps_run_read_baselines(layout, &why));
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
	CHECK_OK(ps_run_read_baselines(layout, &why));
	pass_for_all(1000000, 10 * DAY, 5 * DAY);
	CHECK_OK(read_values());
	CHECK_RANGE(values[0], 8 * 64 * (2000000 - 1), 8 * 64 * 2000000);
}

TEST(a_difference_shares_one_group_with_its_terms_in_any_order)
{
	begin(describe("intel", "model=143"), true);
	CHECK_OK(add("concept::BR_CN"));
	CHECK_OK(add("concept::BR_MSP"));
	CHECK_EQ(layout->groups.count, 2);
	CHECK_OK(add("concept::BR_PRC"));
	CHECK_EQ(layout->groups.count, 1);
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
	CHECK_OK(ps_run_read_baselines(layout, &why));
	run_on(3, CORE_TYPE, 3 * DAY, 1ULL << 50, 4);
	run_on(9, pmu_named(ps_catalog_machine(catalog), "cpu_atom")->type, 7 * DAY, 1000, 1);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 1ULL << 50);
	CHECK_EQ(values[1], 1000);
}

TEST(a_region_too_short_for_a_turn_goes_by_the_earlier_rate)
{
	begin(describe("intel", "model=143"), true);
	CHECK_OK(add("concept::BR_CN"));
	pass_for_all(3000, 4000000, 1000000);
	CHECK_OK(ps_run_read_baselines(layout, &why));
	pass_for_all(0, 500000, 0);
	CHECK_OK(read_values());
	CHECK_EQ(values[0], 1500);

	pass_for_all(0, SECOND, 0);
	CHECK_REFUSED(read_values(), PS_LOST, "never got its turn");
}
