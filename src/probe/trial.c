/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/trial.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "kernel/file.h"
#include "kernel/page.h"
#include "kernel/syscall.h"

enum {
	MAX_COUNTERS = 64 /* the kernel keeps a PMU's counters in a 64-bit mask */
};

const struct ps_request ps_trial_request = {.cpu = -1, .leader = -1, .privilege = PS_USER};

/* Opens one more member. The first leads, unless the request names a leader. */
static int join(int *fds, size_t *size, const struct ps_encoding *encoding, const struct ps_request *request)
{
	struct ps_request member = *request;

	if (member.leader < 0 && *size)
		member.leader = fds[0];

	int fd = ps_encoding_open(encoding, &member);
	if (fd < 0)
		return fd;
	fds[(*size)++] = fd;
	return 0;
}

static int close_all(const int *fds, size_t size, int result)
{
	while (size)
		ps_sys_close(fds[--size]);
	return result;
}

int ps_trial_open(const struct ps_encoding *encoding, const struct ps_encoding *leader,
                  const struct ps_request *request)
{
	int fds[2];
	size_t size = 0;
	int result = leader ? join(fds, &size, leader, request) : 0;

	if (!result)
		result = join(fds, &size, encoding, request);
	return close_all(fds, size, result);
}

int ps_trial_map(const struct ps_encoding *encoding, const struct ps_request *request, size_t ring_pages)
{
	int fd = ps_encoding_open(encoding, request);
	void *page;

	if (fd < 0)
		return fd;

	int result = ps_sys_map(fd, ring_pages, &page);
	if (!result) {
		result = ps_page_allows_rdpmc(page);
		ps_sys_unmap(page, ring_pages);
	}
	return close_all(&fd, 1, result);
}

/* Opens cycles events until the kernel takes no more, and returns how many it took. */
static int fill(int fds[MAX_COUNTERS], size_t *size, const struct ps_pmu *core,
                const struct ps_request *request)
{
	int result = 0;

	while (!result && *size < MAX_COUNTERS)
		result = join(fds, size, &core->cycles, request);
	return ps_file_exhausted(result) ? result : (int)*size;
}

int ps_trial_group_size(const struct ps_pmu *core, const struct ps_request *request)
{
	int fds[MAX_COUNTERS];
	size_t size = 0;
	int result = fill(fds, &size, core, request);

	return close_all(fds, size, result);
}

/* A pinned group that finds no counters is put into an error state, in which read() gives nothing. */
static int run_pinned(int leader)
{
	char too_short; /* a healthy group answers ENOSPC, and reads no counter */
	int result = ps_sys_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);

	return result || ps_sys_read(leader, &too_short, sizeof too_short) ? result : -ENOSPC;
}

int ps_trial_held(const struct ps_pmu *core, int most)
{
	struct ps_request request = ps_trial_request;
	int fds[MAX_COUNTERS], held = 0, result = 0;
	size_t size = 0;

	request.cpu = sched_getcpu();
	request.pinned = request.enable_on_exec = true;
	if (fill(fds, &size, core, &request) <= 0)
		return close_all(fds, size, -ENODEV);
	for (; size && held <= most && (result = run_pinned(fds[0])) == -ENOSPC; held++)
		ps_sys_close(fds[--size]);
	if (sched_getcpu() != request.cpu) /* so the group may never have been tried */
		result = -EAGAIN;
	return close_all(fds, size, result && result != -ENOSPC ? result : held);
}

/* Some watchdogs take no counter: CPUs watch each other, or a timer does. No file tells which kind this is.
 */
bool ps_trial_watchdog(const struct ps_machine *machine, const struct ps_pmu *core,
                       const struct ps_request *request)
{
	struct ps_cpuset watched, counted = {0};
	int cpu = sched_getcpu();

	if (request->cpu >= 0)
		ps_cpuset_add(&counted, request->cpu);
	else if (ps_cpuset_affinity(&counted, request->pid))
		return true;
	ps_cpuset_intersect(&counted, &core->cpus);
	ps_machine_watched_cpus(machine, &watched);
	if (!ps_cpuset_count(&counted)) /* the thread may yet be moved there */
		counted = core->cpus;
	if (!ps_cpuset_intersects(&counted, &watched))
		return false;
	for (size_t i = 0; ps_cpuset_has(&watched, cpu) && i < ps_machine_core_count(machine); i++)
		if (ps_cpuset_has(&ps_machine_core(machine, i)->cpus, cpu))
			return ps_trial_held(ps_machine_core(machine, i), 0) != 0;
	return true;
}

int ps_trial_stand_ins(const struct ps_pmu *core, const struct ps_request *request,
                       const struct ps_encoding *leader, size_t size)
{
	int fds[2], result = 0;
	size_t count = 0;

	/* Arm's driver does count a leader that exec will enable. */
	if ((core->quirks & PS_QUIRK_LEADER_UNCHECKED) && size > 1 && !request->enable_on_exec)
		result = join(fds, &count, leader, request);
	if (result)
		return result == -EINVAL ? -ENOSPC : result;
	if (core->quirks & PS_QUIRK_WATCHDOG_UNCHECKED)
		result = join(fds, &count, &core->cycles, request);
	return close_all(fds, count, result == -EINVAL ? -EBUSY : result);
}

/* The kernel says EINVAL both for a bad event and for a full group. An event that opens alone is not bad. */
static int open_group(int *fds, size_t *size, const struct ps_counter *counters, size_t count,
                      const struct ps_request *request)
{
	int result = 0;

	for (int leads = 1; leads >= 0; leads--)
		for (const struct ps_counter *counter = counters; counter < counters + count; counter++) {
			if (counter->leads != leads ||
			    !(result = join(fds, size, &counter->encoding, request)))
				continue;
			if (result != -EINVAL || !*size)
				return result;
			result = ps_trial_open(&counter->encoding,
			                       counters->leads ? &counters->encoding : NULL, request);
			return result ? result : -ENOSPC;
		}
	return 0;
}

/* Some uncore drivers check nothing. A size that has run is not tried again, when others may hold counters.
 */
static int try_unchecked(struct ps_pmu *pmu, int leader, size_t size)
{
	if (size == 1 || size <= pmu->sure_group)
		return 0;

	int result = run_pinned(leader);
	if (!result)
		pmu->sure_group = size;
	return result;
}

int ps_trial_group(const struct ps_counter *counters, size_t count, const struct ps_request *request)
{
	struct ps_request group = *request;
	int *fds = calloc(count, sizeof *fds);
	size_t size = 0;

	if (!fds)
		return -ENOMEM;
	group.leader = -1;
	group.pinned = counters->unit != NULL;

	int result = open_group(fds, &size, counters, count, &group);
	group.leader = fds[0];
	if (!result && counters->pmu->kind == PS_PMU_CORE)
		result = ps_trial_stand_ins(counters->pmu, &group, &counters->encoding, size);
	else if (!result && counters->unit)
		result = try_unchecked(counters->unit->pmu, group.leader, size);
	close_all(fds, size, result);
	free(fds);
	return result;
}

int ps_trial_fail(struct ps_error *error, int result, const struct ps_pmu *pmu, const char *name)
{
	bool is_watchdogs = result == -EBUSY && (pmu->quirks & PS_QUIRK_WATCHDOG_UNCHECKED);

	if ((result != -ENOSPC && !is_watchdogs) || pmu->kind == PS_PMU_TASK)
		return ps_fail_errno(error, -result, "count", name);
	return ps_fail(
	        error, PS_NO_COUNTER,
	        "cannot add %s: no free counter on %s; count fewer events at once, or multiplex the set "
	        "(PAPI_set_multiplex)%s",
	        name, pmu->name, is_watchdogs ? "; kernel.nmi_watchdog=0 frees one counter" : "");
}

int ps_trial_advise(struct ps_error *error, const struct ps_encoding *encoding)
{
	int errnum = error->errnum;

	if (encoding->precise && (errnum == EOPNOTSUPP || errnum == EINVAL))
		ps_fail(error, error->cause, "%s; leave out :p and :precise=, which change no count",
		        error->text);
	error->errnum = errnum;
	return (int)error->cause;
}
