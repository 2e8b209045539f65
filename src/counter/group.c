/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernel/self.h"
#include "kernel/syscall.h"
#include "probe/trial.h"

enum {
	RING_PAGES = 1,       /* each signal empties the ring */
	READ_ATTEMPTS = 1000, /* an inherited group cannot be read while a child is exiting */
	HOTPLUG_WAIT_MS = 250 /* a unit's events stand still while the kernel moves them to another CPU */
};

static size_t ring_pages(const struct ps_member *member)
{
	return member->sampling.period ? RING_PAGES : 0;
}

struct ps_group *ps_group_new(const struct ps_counter *place, const struct ps_request *request,
                              const struct ps_machine *machine, bool rdpmc)
{
	struct ps_group *group = malloc(sizeof *group);

	if (group)
		*group = (struct ps_group){.pmu = place->pmu,
		                           .unit = place->unit,
		                           .request = *request,
		                           .machine = machine,
		                           .wants_rdpmc = rdpmc,
		                           .generation = ps_generation()};
	return group;
}

static void note_rdpmc(struct ps_group *group)
{
	group->rdpmc = group->wants_rdpmc && group->size;
	for (size_t i = 0; i < group->size; i++)
		if (!group->members[i].page || !ps_page_allows_rdpmc(group->members[i].page))
			group->rdpmc = false;
}

static bool is_counter(int fd)
{
	uint64_t id;

	return !ps_sys_ioctl(fd, PERF_EVENT_IOC_ID, (uintptr_t)&id);
}

static void close_members(struct ps_group *group, size_t size)
{
	/* A fork does not copy the mapping, and the child may have reused the descriptor's number. */
	bool is_own = group->generation == ps_generation();

	while (group->size > size) {
		struct ps_member *member = &group->members[--group->size];

		if (member->page && is_own)
			ps_sys_unmap(member->page, ring_pages(member));
		if (is_own || is_counter(member->fd))
			ps_sys_close(member->fd);
	}
}

void ps_group_truncate(struct ps_group *group, size_t size)
{
	close_members(group, size);
	note_rdpmc(group);
}

void ps_group_free(struct ps_group *group)
{
	close_members(group, 0);
	free(group->members);
	free(group->now);
	free(group->base);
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

static bool grow_reading(const struct ps_group *group, struct ps_reading **reading)
{
	struct ps_reading *grown = calloc(1, (size_t)ps_group_reading_size(group) + sizeof(uint64_t));

	if (!grown)
		return false;
	free(*reading);
	*reading = grown;
	return true;
}

static bool make_room(struct ps_group *group)
{
	struct ps_member *members = reallocarray(group->members, group->size + 1, sizeof *members);

	if (!members)
		return false;
	group->members = members;
	return grow_reading(group, &group->now) && grow_reading(group, &group->base);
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
static int refuse(const struct ps_group *group, const struct ps_member *member, const char *name,
                  struct ps_error *error)
{
	int errnum = -member->fd;

	if (errnum == EINVAL && group->size && group->pmu->kind != PS_PMU_TASK) {
		int alone = open_in(group, -1, &member->encoding, member->sampling.period);

		if (alone >= 0) {
			ps_sys_close(alone);
			return ps_trial_fail(error, -ENOSPC, group->pmu, name);
		}
		errnum = -alone;
	}
	return ps_fail_errno(error, errnum, member->sampling.period ? "sample" : "count", name);
}

static int add_member(struct ps_group *group, const struct ps_encoding *encoding,
                      const struct ps_sampling *sampling, const char *name, struct ps_error *error)
{
	struct ps_member member = {.encoding = *encoding, .sampling = *sampling};
	void *page = NULL;

	if (!make_room(group))
		return ps_fail_memory(error);
	member.fd = open_in(group, group->size ? group->members[0].fd : -1, encoding, sampling->period);
	if (member.fd < 0)
		return refuse(group, &member, name, error);

	pid_t counted = group->request.pid > 0 ? group->request.pid : ps_self();
	int failure = sampling->period ? ps_sys_notify(member.fd, counted, sampling->signal) : 0;
	if (failure) {
		ps_sys_close(member.fd);
		return ps_fail_errno(error, -failure, "get signals from", name);
	}
	/* Without the page, counts come from read() and addresses from the signal. */
	if ((sampling->period || group->wants_rdpmc) && !ps_sys_map(member.fd, ring_pages(&member), &page))
		member.page = page;
	group->members[group->size++] = member;
	note_rdpmc(group);
	return PS_OK;
}

int ps_group_add(struct ps_group *group, const struct ps_encoding *encoding,
                 const struct ps_sampling *sampling, const char *name, struct ps_error *error)
{
	static const struct ps_encoding dummy = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}};
	int cause = add_member(group, encoding, sampling, name, error);

	if (cause || group->size > 1 || !ps_group_needs_dummy(group))
		return cause;
	return add_member(group, &dummy, sampling, name, error);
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
	size_t counters = group->size - ps_group_needs_dummy(group);
	int result = 0;

	request.leader = group->members->fd;
	if (group->pmu->kind == PS_PMU_CORE)
		result = ps_trial_stand_ins(group->pmu, &request, &group->members->encoding, group->size);
	else if (group->unit && counters > 1 && counters > group->pmu->sure_group)
		result = try_copy(group);
	if (result == -EBUSY && (group->pmu->quirks & PS_QUIRK_WATCHDOG_UNCHECKED) &&
	    !ps_trial_watchdog(group->machine, group->pmu, &group->request))
		return PS_OK;
	return result ? ps_trial_fail(error, result, group->pmu, name) : PS_OK;
}

static int control(const struct ps_group *group, unsigned long request, const char *action,
                   struct ps_error *error)
{
	int failure = ps_sys_ioctl(group->members[0].fd, request, 0);

	return failure ? ps_fail_errno(error, -failure, action, group->pmu->name) : PS_OK;
}

int ps_group_enable(const struct ps_group *group, struct ps_error *error)
{
	return control(group, PERF_EVENT_IOC_ENABLE, "start the counters of", error);
}

int ps_group_disable(const struct ps_group *group, struct ps_error *error)
{
	return control(group, PERF_EVENT_IOC_DISABLE, "stop the counters of", error);
}

static int fail_offline(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_LOST, "the count is lost: the CPUs that it belongs to went offline");
}

int ps_group_fail_read(const struct ps_group *group, ssize_t result, struct ps_error *error)
{
	if (result < 0)
		return ps_fail_errno(error, (int)-result, "read the counters of", group->pmu->name);
	if (result > 0) /* the kernel breaks up the groups of a CPU that leaves */
		return fail_offline(error);
	return ps_fail_plainly(
	        error, PS_LOST,
	        "no free counter: another user of the PMU, such as the NMI watchdog or perf, holds "
	        "one that this set needs; count fewer events at once, or multiplex the set");
}

int ps_group_read(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error)
{
	ssize_t size = ps_group_reading_size(group);
	int attempts = READ_ATTEMPTS;
	ssize_t result;

	do
		result = ps_sys_read(group->members[0].fd, reading, (size_t)size);
	while (result == -ECHILD && --attempts);
	return result == size ? PS_OK : ps_group_fail_read(group, result, error);
}

bool ps_group_is_evicted(const struct ps_group *group)
{
	char too_short; /* a healthy group answers ENOSPC, and reads no counter */

	return ps_sys_read(group->members[0].fd, &too_short, sizeof too_short) == 0;
}

int ps_group_check_alive(const struct ps_group *group, struct ps_reading *reading, struct ps_error *error)
{
	uint64_t enabled = reading->time_enabled;

	for (int waited = 0; waited < HOTPLUG_WAIT_MS; waited++) {
		int cause = ps_group_read(group, reading, error);

		if (cause || reading->time_enabled != enabled)
			return cause;
		nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
	}
	return fail_offline(error);
}
