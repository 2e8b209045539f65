/* SPDX-License-Identifier: BSD-3-Clause */
/* Switching and reading one open group. All of it is safe in a signal handler. */
#ifndef PS_COUNTER_USE_H
#define PS_COUNTER_USE_H

#include <errno.h>

#include "counter/group.h"
#include "kernel/syscall.h"

/* The cost of these paths is the error of the measurement. */
#define PS_INLINE static inline __attribute__((always_inline))
#define PS_ASIDE static __attribute__((noinline))
#define ps_unlikely(condition) __builtin_expect(!!(condition), 0)

/* These two explain a failed ioctl(), and a read() into `reading` that did not give the group's. */
int ps_group_fail_switch(const struct ps_group *group, int result, struct ps_error *error);
int ps_group_fail_read(const struct ps_group *group, ssize_t result, struct ps_error *error);

bool ps_group_check_descriptor(struct ps_group *group);

/* A file of the program's refuses the request, but another set's counter would obey it. */
PS_INLINE int ps_group_switch(struct ps_group *group, unsigned long request, unsigned long argument)
{
	if (ps_unlikely(group->opens != atomic_load_explicit(&ps_opens, memory_order_relaxed)) &&
	    !ps_group_check_descriptor(group))
		return -EBADF;
	return ps_sys_ioctl(group->members->fd, request, argument);
}

/* The members too, as prctl() disables each. Returns 0 or -errno. */
PS_INLINE int ps_group_enable(struct ps_group *group)
{
	return ps_group_switch(group, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
}

/* Returns 0 or -errno. */
PS_INLINE int ps_group_disable(struct ps_group *group)
{
	int result = ps_group_switch(group, PERF_EVENT_IOC_DISABLE, 0);

	/* Its pages outlast its descriptors, so it may have been read rightly with neither. */
	return group->rdpmc && !result && group->members->page->index ? -EBADF : result;
}

/* Gives the counters up, also if the program has closed the descriptors. False if it has, or if that fails.
 */
bool ps_group_release(struct ps_group *group);

/* The counts with no system call, and so no times. False if it takes a read(). */
PS_INLINE bool ps_group_peek(const struct ps_group *group, struct ps_count *count)
{
	const struct ps_member *member = group->members, *end = member + group->size;

	if (!PS_HAS_RDPMC || group->thread != ps_thread_pointer())
		return false;
	do {
		if (!ps_page_count(member->page, ps_hardware_counter, &count++->value))
			return false;
	} while (++member != end);
	return true;
}

/* Whether a read() gave this group's counts. */
PS_INLINE bool ps_group_has_read(const struct ps_group *group, const struct ps_reading *reading,
                                 ssize_t result)
{
	return result == (ssize_t)group->reading_size && reading->counts->id == group->members->id;
}

/* One read() of a group with no times. False unless it gave this group's counts. */
PS_INLINE bool ps_group_read_untimed(const struct ps_group *group, struct ps_reading *reading,
                                     ssize_t *result)
{
	*result = ps_sys_read(group->members->fd, &reading->times.running, group->reading_size);
	return ps_group_has_read(group, reading, *result);
}

PS_INLINE bool ps_group_read_sole(const struct ps_group *group, struct ps_reading *reading, ssize_t *result)
{
	return ps_group_peek(group, reading->counts) || ps_group_read_untimed(group, reading, result);
}

/* Gives the values of a sole group. */
PS_INLINE void ps_group_subtract(const struct ps_group *group, const struct ps_count *now, unsigned slot,
                                 long long *restrict values)
{
	const struct ps_count *base = group->readings[slot]->counts;
	const struct ps_member *member = group->members, *end = member + group->value_count;

	do
		values[member->position] = (long long)(now++->value - base++->value);
	while (++member != end);
}

/* By system calls. PS_LOST if a pinned group could not keep its counters. */
int ps_group_read(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error);

/* Whether the leader's page shows that a kept group is still enabled. */
PS_INLINE bool ps_group_is_still_enabled(const struct ps_group *group)
{
	const volatile struct perf_event_mmap_page *page = group->members->page;

	return page && (group->rdpmc ? page->index != 0 : page->lock == group->version);
}

PS_INLINE void ps_group_note_enabled(struct ps_group *group)
{
	if (group->members->page)
		group->version = group->members->page->lock;
}

/* Whether a pinned group has been put off the PMU. Enabling it would erase the evidence. */
bool ps_group_is_evicted(const struct ps_group *group);

/* PS_LOST unless the clock of a CPU-wide group has gone on since `reading`, which it renews. */
int ps_group_check_alive(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error);

/*
 * The kernel silently freezes a CPU-wide group whose CPUs go offline. One whose clock has kept up with the
 * wall's, by a margin for drift, is alive; any other needs that check.
 */
static inline bool ps_has_kept_up(const struct ps_reading *reading, uint64_t last_enabled, uint64_t elapsed)
{
	return reading->times.enabled > last_enabled + elapsed + elapsed / 1000;
}

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t ps_wall_time(void);

#endif
