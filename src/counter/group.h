/* SPDX-License-Identifier: BSD-3-Clause */
/* One group of the kernel: counters on one PMU and in one place, scheduled and read together. */
#ifndef PS_COUNTER_GROUP_H
#define PS_COUNTER_GROUP_H

#include "event/plan.h"
#include "kernel/page.h"
#include "kernel/self.h"

/* A set keeps its numbers in slots, so that calls can interrupt one another; see state.h. */
enum {
	PS_DEPTHS = 4,
	PS_SLOTS = 2 * PS_DEPTHS
};

struct ps_times {
	uint64_t enabled, running;
};

struct ps_count {
	uint64_t value;
	uint64_t id;
};

/* From `size` on, what read() gives for a leader. With no times, it begins where they would end. */
struct ps_reading {
	struct ps_times origin; /* at the start or the last reset */
	uint64_t size;
	struct ps_times times;
	struct ps_count counts[];
};

/* How a counter signals its overflows. A period of 0 only counts. */
struct ps_sampling {
	uint64_t period;
	size_t position; /* of the plan that it samples */
	int signal;
};

enum {
	PS_MOST_SOLE = 64 /* members of a group that is read onto the stack: a sole one, or a unit's */
};

union ps_sole_reading {
	struct ps_reading reading;
	char room[sizeof(struct ps_reading) + sizeof(struct ps_count[PS_MOST_SOLE])];
};

/* What a member on an uncore unit has instead of a descriptor; see pool.h. */
struct ps_loan {
	struct ps_lender *lender; /* or NULL */
	bool is_wanted, is_missing, has_started;
	bool is_first; /* of its group's loans from that lender */

	/* Of the lender, for reads: */
	int fd;
	uint64_t id, last_enabled;
	size_t index, reading_size;
};

struct ps_member {
	struct perf_event_mmap_page *page; /* NULL unless it is mapped */
	size_t position;                   /* of its plan, in a layout's sole group */
	int fd;                            /* negative if it could not be opened again */
	uint64_t id;                       /* the kernel's, by which a descriptor is known to be still ours */
	struct ps_encoding encoding;
	struct ps_sampling sampling;
	uint64_t overflows_due; /* seen, but not yet handed on */
	uint64_t allowance; /* the overflows after which the kernel will stop it, as far as we have seen */
	uint64_t low_allowance; /* at which it gets more */
	struct ps_loan loan;
};

struct ps_group {
	struct ps_member *members;
	size_t size;
	size_t value_count;  /* the members before the closer, if it has one */
	bool rdpmc;          /* every member is mapped for that */
	uintptr_t thread;    /* the one that may use rdpmc, or 0 */
	size_t reading_size; /* of the kernel's part */
	uint64_t opens;      /* ps_opens, when its descriptor was last known to be its own */
	uint32_t version;    /* of the leader's page, when a kept group was last known to be enabled */
	struct ps_reading *readings[PS_SLOTS];

	const struct ps_pmu *pmu;
	const struct ps_unit *unit;
	struct ps_request request;
	const struct ps_machine *machine;
	bool wants_rdpmc;
	bool wants_page; /* the leader's, which shows that a kept group is still enabled */
	bool is_twin;    /* it only samples, and is never read */
	struct ps_self opener;
	uint64_t last_enabled; /* at the read before this one */
	struct ps_group *next, *previous;
};

/* Counts the process's counters as they are opened: each may have got a number that the program had closed.
 */
extern _Atomic uint64_t ps_opens __attribute__((visibility("hidden")));

/* An empty group, or NULL for want of memory. */
struct ps_group *ps_group_new(const struct ps_counter *place, const struct ps_request *request,
                              const struct ps_machine *machine);
void ps_group_free(struct ps_group *group);

/* The member that can serve an encoding, or the group's size if there is none. */
size_t ps_group_find(const struct ps_group *group, const struct ps_encoding *encoding,
                     const struct ps_sampling *sampling);

/* Opens one more member, unless it is to borrow its counter. `name` is for the error. */
int ps_group_add(struct ps_group *group, const struct ps_encoding *encoding,
                 const struct ps_sampling *sampling, const char *name, struct ps_error *error);

/*
 * Each of the kernel's two clocks is a PMU of its own, and since Linux 6.12 enabling a member reschedules
 * only that member's PMU. After a prctl() has disabled them all, the members after the last one of the
 * leader's PMU would count nothing. So a group that ends otherwise gets one more of that kind, its closer.
 */
int ps_group_add_closer(struct ps_group *group, struct ps_error *error);

/* Refuses a group that the kernel has accepted but will never run. */
int ps_group_check_fit(const struct ps_group *group, const char *name, struct ps_error *error);

/* Closes the members after the first `size`. */
void ps_group_truncate(struct ps_group *group, size_t size);

/* Closes the members and then opens the same ones for the caller, with no allocation. */
void ps_group_close(struct ps_group *group);
int ps_group_reopen(struct ps_group *group, struct ps_error *error);

/* Whether the descriptor is still that counter's: the program may have closed it, and reused its number. */
bool ps_is_counter(int fd, uint64_t id);

/* The pages of a member's ring of samples. */
static inline size_t ps_member_ring_pages(const struct ps_member *member)
{
	return member->sampling.period ? 1 : 0; /* each signal empties it */
}

static inline bool ps_group_is_cpu_wide(const struct ps_group *group)
{
	return group->request.pid < 0;
}

#endif
