/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/use.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

enum {
	HOTPLUG_WAIT_NS =
	        20000000 /* a unit's events stand still while the kernel moves them to another CPU */
};

uint64_t ps_wall_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int fail_closed(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_LOST,
	                       "the count is lost: the program has closed the set's descriptors");
}

static int fail_offline(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_LOST, "the count is lost: the CPUs that it belongs to went offline");
}

static bool is_open(const struct ps_member *member)
{
	return ps_is_counter(member->fd, member->id);
}

int ps_group_fail_switch(const struct ps_group *group, int result, struct ps_error *error)
{
	return is_open(group->members)
	               ? ps_fail_errno(error, -result, "switch the counters of", group->pmu->name)
	               : fail_closed(error);
}

static int fail_read(const struct ps_group *group, const struct ps_member *member, ssize_t result,
                     struct ps_error *error)
{
	if (!is_open(member)) {
		if (result > 0)
			ps_sys_unread(member->fd, (size_t)result);
		return fail_closed(error);
	}
	if (result < 0)
		return ps_fail_errno(error, (int)-result, "read the counters of", group->pmu->name);
	for (size_t i = 0; i < group->size; i++)
		if (!is_open(&group->members[i]))
			return fail_closed(error);
	if (result > 0) /* the kernel breaks up the groups of a CPU that leaves */
		return fail_offline(error);
	ps_fail_plainly(
	        error, PS_LOST,
	        group->unit
	                ? "no free counter: other processes, or other sets, hold the counters of a shared "
	                  "unit; if those are this job's, add :once to the event, so that only one of them "
	                  "counts it"
	                : "no free counter: another user of the PMU, such as the NMI watchdog or perf, holds "
	                  "one that this set needs; count fewer events at once, or multiplex the set");
	error->errnum = ENOSPC;
	return PS_LOST;
}

int ps_group_fail_read(const struct ps_group *group, ssize_t result, struct ps_error *error)
{
	return fail_read(group, group->members, result, error);
}

bool ps_group_check_descriptor(struct ps_group *group)
{
	uint64_t opens = ps_opens;

	if (!is_open(group->members))
		return false;
	group->opens = opens;
	return true;
}

bool ps_group_release(struct ps_group *group)
{
	if (ps_group_check_descriptor(group))
		return !ps_group_disable(group);
	/* A mapping alone keeps an event counting. */
	for (const struct ps_member *member = group->members; member != group->members + group->size;
	     member++)
		if (member->page)
			ps_sys_blank(member->page, ps_member_ring_pages(member));
	return false;
}

/* The times are those of the leader, which is read last. */
static int read_singly(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error)
{
	for (size_t i = group->value_count; i--;) {
		const struct ps_member *member = &group->members[i];
		struct {
			uint64_t value;
			struct ps_times times;
			uint64_t id;
		} single;
		ssize_t result = ps_sys_read(member->fd, &single, sizeof single);

		if (result != sizeof single || single.id != member->id)
			return fail_read(group, member, result, error);
		reading->counts[i].value = single.value;
		reading->times = single.times;
	}
	return PS_OK;
}

int ps_group_read(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error)
{
	if (group->request.inherit)
		return read_singly(group, reading, error);

	uint64_t *first = group->request.untimed ? &reading->times.running : &reading->size;
	ssize_t result = ps_sys_read(group->members->fd, first, group->reading_size);

	return ps_group_has_read(group, reading, result) ? PS_OK : ps_group_fail_read(group, result, error);
}

bool ps_group_is_evicted(const struct ps_group *group)
{
	char too_short; /* a healthy group answers ENOSPC, and reads no counter */

	return ps_sys_read(group->members->fd, &too_short, sizeof too_short) == 0;
}

int ps_group_check_alive(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error)
{
	uint64_t enabled = reading->times.enabled, began = ps_wall_time();

	for (bool is_last = false; !is_last; sched_yield()) {
		is_last = ps_wall_time() - began > HOTPLUG_WAIT_NS;

		int cause = ps_group_read(group, reading, error);
		if (cause || reading->times.enabled != enabled)
			return cause;
	}
	return fail_offline(error);
}
