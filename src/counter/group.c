/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/group.h"

#include <errno.h>
#include <stdlib.h>

#include "kernel/syscall.h"
#include "probe/trial.h"

_Atomic uint64_t ps_opens;

struct ps_group *ps_group_new(const struct ps_counter *place, const struct ps_request *request,
                              const struct ps_machine *machine)
{
	struct ps_group *group = malloc(sizeof *group);

	if (group)
		*group = (struct ps_group){.pmu = place->pmu,
		                           .unit = place->unit,
		                           .request = *request,
		                           .machine = machine,
		                           .opener = *ps_self()};
	return group;
}

static void summarise(struct ps_group *group)
{
	group->value_count = group->size;
	group->rdpmc = group->wants_rdpmc && group->size;
	for (size_t i = 0; i < group->size; i++)
		group->rdpmc &= group->members[i].page && ps_page_allows_rdpmc(group->members[i].page);
	group->thread = group->rdpmc ? ps_thread_pointer() : 0;
	group->reading_size = sizeof(uint64_t) + (group->request.untimed ? 0 : sizeof(struct ps_times)) +
	                      group->size * sizeof(struct ps_count);
}

bool ps_is_counter(int fd, uint64_t id)
{
	uint64_t found = 0;

	return !ps_sys_ioctl(fd, PERF_EVENT_IOC_ID, (uintptr_t)&found) && found == id;
}

static void close_members(struct ps_group *group, size_t first)
{
	bool has_pages = ps_is_own_process(&group->opener); /* a fork does not copy them */

	group->rdpmc = false;
	group->thread = 0;
	for (size_t i = group->size; i > first; i--) {
		struct ps_member *member = &group->members[i - 1];
		void *page = member->page;

		member->page = NULL;
		if (page && has_pages)
			ps_sys_unmap(page, ps_member_ring_pages(member));
		if (member->fd >= 0 && ps_is_counter(member->fd, member->id))
			ps_sys_close(member->fd);
		member->fd = -1;
	}
}

void ps_group_close(struct ps_group *group)
{
	close_members(group, 0);
}

void ps_group_truncate(struct ps_group *group, size_t size)
{
	if (size >= group->size)
		return;
	close_members(group, size);
	group->size = size;
	summarise(group);
}

void ps_group_free(struct ps_group *group)
{
	close_members(group, 0);
	free(group->members);
	free(group->readings[0]);
	free(group);
}

size_t ps_group_find(const struct ps_group *group, const struct ps_encoding *encoding,
                     const struct ps_sampling *sampling)
{
	for (size_t i = 0; i < group->size; i++) {
		const struct ps_sampling *its = &group->members[i].sampling;

		if (ps_encoding_equal(&group->members[i].encoding, encoding) &&
		    (!sampling->period || (its->period && its->position == sampling->position)))
			return i;
	}
	return group->size;
}

static bool make_room(struct ps_group *group)
{
	size_t stride = sizeof(struct ps_reading) + (group->size + 1) * sizeof(struct ps_count);
	struct ps_member *members = reallocarray(group->members, group->size + 1, sizeof *members);

	if (!members)
		return false;
	group->members = members;

	char *readings = calloc(PS_SLOTS, stride);
	if (!readings)
		return false;
	free(group->readings[0]);
	for (size_t slot = 0; slot < PS_SLOTS; slot++)
		group->readings[slot] = (void *)(readings + slot * stride);
	return true;
}

static int open_in(const struct ps_group *group, int leader, const struct ps_encoding *encoding,
                   uint64_t period)
{
	struct ps_request request = group->request;
	struct ps_encoding opened = *encoding;

	request.leader = leader;
	request.period = period;
	if (group->wants_rdpmc)
		opened.config[1] |= ps_machine_policy(group->machine)->rdpmc_bit;
	return ps_encoding_open(&opened, &request);
}

/* The kernel says EINVAL both for a bad event and for a full group. An event that opens alone is not bad. */
static int refuse(const struct ps_group *group, const struct ps_member *member, int errnum, const char *name,
                  struct ps_error *error)
{
	if (errnum == EINVAL && group->size && group->pmu->kind != PS_PMU_TASK) {
		int alone = open_in(group, -1, &member->encoding, member->sampling.period);

		if (alone >= 0) {
			ps_sys_close(alone);
			return ps_trial_fail(error, -ENOSPC, group->pmu, name);
		}
		errnum = -alone;
	}
	ps_fail_errno(error, errnum, member->sampling.period ? "sample" : "count", name);
	return ps_trial_advise(error, &member->encoding);
}

/* Without its page a count comes from read(), and a sample's address from the signal. */
static int map(const struct ps_group *group, struct ps_member *member)
{
	bool has_use = group->wants_rdpmc || (group->wants_page && member == group->members);
	void *page = NULL;
	int failure = has_use || member->sampling.period
	                      ? ps_sys_map(member->fd, ps_member_ring_pages(member), &page)
	                      : 0;

	member->page = page;
	/* Only the ring shows that the kernel has throttled a counter whose value we need. */
	return failure && member->sampling.period && !group->is_twin ? -ENOMEM : 0;
}

/* Returns 0 or -errno. */
static int open_member(const struct ps_group *group, struct ps_member *member)
{
	int leader = member == group->members ? -1 : group->members->fd;
	int fd = open_in(group, leader, &member->encoding, member->sampling.period);

	if (fd < 0)
		return fd;
	member->fd = ps_sys_shelter(fd);
	ps_opens++;
	member->allowance = member->overflows_due = 0;

	int failure = ps_sys_ioctl(member->fd, PERF_EVENT_IOC_ID, (uintptr_t)&member->id);
	if (!failure && member->sampling.period)
		failure = ps_sys_notify(member->fd, group->opener.tid, member->sampling.signal);
	if (!failure)
		failure = map(group, member);
	if (failure) {
		ps_sys_close(member->fd);
		member->fd = -1;
	}
	return failure;
}

int ps_group_reopen(struct ps_group *group, struct ps_error *error)
{
	group->opener = *ps_self();
	group->last_enabled = 0;
	if (group->unit && ps_unit_cpu(group->unit, &group->request.cpu, error))
		return (int)error->cause;
	for (size_t i = 0; i < group->size; i++) {
		int failure = open_member(group, &group->members[i]);

		if (failure)
			return ps_fail_errno(error, -failure, "open the counters of", group->pmu->name);
	}

	size_t value_count = group->value_count;
	summarise(group);
	group->value_count = value_count;
	return PS_OK;
}

int ps_group_add(struct ps_group *group, const struct ps_encoding *encoding,
                 const struct ps_sampling *sampling, const char *name, struct ps_error *error)
{
	if (!make_room(group))
		return ps_fail_memory(error);

	struct ps_member *member = &group->members[group->size];
	*member = (struct ps_member){.encoding = *encoding, .sampling = *sampling, .fd = -1};

	int failure = group->unit ? 0 : open_member(group, member);
	if (failure)
		return refuse(group, member, -failure, name, error);
	group->size++;
	summarise(group);
	return PS_OK;
}

int ps_group_add_closer(struct ps_group *group, struct ps_error *error)
{
	struct ps_encoding first = group->members->encoding, last = group->members[group->size - 1].encoding;

	if (group->pmu->kind != PS_PMU_TASK || first.config[0] == last.config[0] ||
	    !(ps_encoding_is_clock(&first) || ps_encoding_is_clock(&last)))
		return PS_OK;

	int cause = ps_group_add(group, ps_encoding_is_clock(&first) ? &first : &ps_dummy,
	                         &(struct ps_sampling){0}, "a clock beside other software events", error);
	group->value_count -= !cause;
	return cause;
}

static int try_copy(const struct ps_group *group)
{
	struct ps_counter *counters = calloc(group->size, sizeof *counters);

	if (!counters)
		return -ENOMEM;
	for (size_t i = 0; i < group->size; i++)
		counters[i] = (struct ps_counter){
		        .pmu = group->pmu, .unit = group->unit, .encoding = group->members[i].encoding};

	int result = ps_trial_group(counters, group->size, &group->request);
	free(counters);
	return result;
}

int ps_group_check_fit(const struct ps_group *group, const char *name, struct ps_error *error)
{
	struct ps_request request = group->request;

	int result = 0;

	request.leader = group->members->fd;
	if (group->pmu->kind == PS_PMU_CORE)
		result = ps_trial_stand_ins(group->pmu, &request, &group->members->encoding, group->size);
	else if (group->unit && group->size > 1) /* a lender may add a dummy */
		result = group->size < PS_MOST_SOLE ? try_copy(group) : -ENOSPC;
	if (result == -EBUSY && (group->pmu->quirks & PS_QUIRK_WATCHDOG_UNCHECKED) &&
	    !ps_trial_watchdog(group->machine, group->pmu, &group->request))
		return PS_OK;
	return result ? ps_trial_fail(error, result, group->pmu, name) : PS_OK;
}
