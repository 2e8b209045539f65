/* SPDX-License-Identifier: BSD-3-Clause */
/* One group of the kernel: counters on one PMU and in one place, scheduled and read together. */
#ifndef PS_COUNTER_GROUP_H
#define PS_COUNTER_GROUP_H

#include "event/plan.h"
#include "kernel/page.h"

/* What read() gives for a leader. */
struct ps_reading {
	uint64_t size, time_enabled, time_running;
	uint64_t counts[];
};

/* How a counter signals its overflows. A period of 0 only counts. */
struct ps_sampling {
	uint64_t period;
	size_t position; /* of the plan that it samples */
	int signal;
};

struct ps_member {
	struct perf_event_mmap_page *page; /* NULL unless it is mapped */
	int fd;
	struct ps_encoding encoding;
	struct ps_sampling sampling;
	uint64_t overflows_due; /* seen, but not yet handed on */
};

struct ps_group {
	struct ps_reading *now, *base;
	struct ps_member *members;
	size_t size;
	bool rdpmc; /* every member is mapped for them */

	const struct ps_pmu *pmu;
	const struct ps_unit *unit;
	struct ps_request request;
	const struct ps_machine *machine;
	bool wants_rdpmc;
	unsigned generation;   /* of the process that opened it */
	uint64_t last_enabled; /* at the read before this one */
	struct ps_group *next, *previous;
};

/* An empty group, or NULL for want of memory. */
struct ps_group *ps_group_new(const struct ps_counter *place, const struct ps_request *request,
                              const struct ps_machine *machine, bool rdpmc);
void ps_group_free(struct ps_group *group);

/* The member that can serve an encoding, or the group's size if there is none. */
size_t ps_group_find(const struct ps_group *group, const struct ps_encoding *encoding,
                     const struct ps_sampling *sampling);

/* Opens one more member. `name` is for the error. */
int ps_group_add(struct ps_group *group, const struct ps_encoding *encoding,
                 const struct ps_sampling *sampling, const char *name, struct ps_error *error);

/* Refuses a group that the kernel has accepted but will never run. */
int ps_group_check_fit(const struct ps_group *group, const char *name, struct ps_error *error);

/* Closes the members after the first `size`. */
void ps_group_truncate(struct ps_group *group, size_t size);

int ps_group_enable(const struct ps_group *group, struct ps_error *error);
int ps_group_disable(const struct ps_group *group, struct ps_error *error);

/* By a system call. PS_LOST if a pinned group could not keep its counters. */
int ps_group_read(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error);

/* Explains a read() of the leader that did not give a whole reading. */
int ps_group_fail_read(const struct ps_group *group, ssize_t result, struct ps_error *error);

/* Whether a pinned group has been put off the PMU. Enabling it would erase the evidence. */
bool ps_group_is_evicted(const struct ps_group *group);

/* PS_LOST unless the clock of a CPU-wide group has gone on since `reading`, which it renews. */
int ps_group_check_alive(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error);

/* With no system call, in the counted thread. Leaves the times alone. False if it takes a read(). */
static inline __attribute__((always_inline)) bool ps_group_peek(const struct ps_group *group,
                                                                struct ps_reading *reading)
{
	const struct ps_member *member = group->members, *end = member + group->size;
	uint64_t *count = reading->counts;

	do {
		if (!ps_page_count(member->page, ps_hardware_counter, count++))
			return false;
	} while (++member != end);
	return true;
}

static inline ssize_t ps_group_reading_size(const struct ps_group *group)
{
	return (ssize_t)(sizeof(struct ps_reading) + group->size * sizeof(uint64_t));
}

/*
 * The kernel reads some uncore groups on the caller's CPU if that is in their package, and so would read
 * another die's registers. It does not if a software event is among the members, so one follows the leader.
 */
static inline bool ps_group_needs_dummy(const struct ps_group *group)
{
	return group->unit && group->unit->scope == PS_DOMAIN_DIE;
}

static inline bool ps_group_is_cpu_wide(const struct ps_group *group)
{
	return group->request.pid < 0;
}

static inline uint64_t ps_group_time_enabled(const struct ps_group *group)
{
	return group->now->time_enabled - group->base->time_enabled;
}

static inline uint64_t ps_group_time_running(const struct ps_group *group)
{
	return group->now->time_running - group->base->time_running;
}

#endif
