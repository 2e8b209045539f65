/* SPDX-License-Identifier: BSD-3-Clause */
/* Asking the kernel by trying. A trial leaves nothing open, and starts no thread or process. */
#include <errno.h>
#include <linux/perf_event.h>

#include "kernel/syscall.h"
#include "machine/capability.h"
#include "machine/capability_probe.h"
#include "machine/unit.h"

enum {
	MAX_COUNTERS = 64, /* the kernel keeps a PMU's counters in a 64-bit mask */
	SAMPLE_PERIOD = 1 << 20,
};

const struct ps_request ps_trial_request = {.cpu = -1, .leader = -1, .privilege = PS_USER};

static int noted(struct ps_probe *probe, int fd)
{
	probe->starved |= fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM;
	return fd;
}

static bool closed(int fd)
{
	if (fd >= 0)
		ps_sys_close(fd);
	return fd >= 0;
}

int ps_trial_open(struct ps_probe *probe, const struct ps_encoding *encoding,
                  const struct ps_request *request)
{
	return noted(probe, ps_encoding_open(encoding, request));
}

bool ps_trial_opens(struct ps_probe *probe, const struct ps_encoding *encoding,
                    const struct ps_request *request)
{
	return ps_machine_is_described(probe->machine) || closed(ps_trial_open(probe, encoding, request));
}

bool ps_trial_joins(struct ps_probe *probe, const struct ps_encoding *leader,
                    const struct ps_encoding *member)
{
	struct ps_request request = ps_trial_request;

	if (ps_machine_is_described(probe->machine))
		return true;
	request.leader = ps_trial_open(probe, leader, &request);

	bool joins = request.leader >= 0 && ps_trial_opens(probe, member, &request);
	closed(request.leader);
	return joins;
}

bool ps_trial_records(struct ps_probe *probe, const struct ps_encoding *encoding, uint64_t sample_type)
{
	struct perf_event_attr attr = {
	        .size = sizeof attr,
	        .type = encoding->type,
	        .config = encoding->config[0],
	        .sample_period = SAMPLE_PERIOD,
	        .sample_type = sample_type,
	        .precise_ip = encoding->precise & 3,
	        .disabled = 1,
	        .exclude_kernel = 1,
	        .exclude_hv = 1,
	        .exclude_callchain_kernel = 1,
	};

	if (sample_type & PERF_SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	return ps_machine_is_described(probe->machine) || closed(noted(probe, ps_sys_open(&attr, 0, -1, -1)));
}

bool ps_trial_event(struct ps_pmu *pmu, const char *name, struct ps_encoding *encoding)
{
	const struct ps_pmu_event *event;
	struct ps_error error;

	*encoding = (struct ps_encoding){.type = pmu->type};
	return !ps_pmu_event(pmu, name, &event, &error) &&
	       !ps_pmu_set_terms(pmu, encoding, event->terms, &error);
}

/* Its first event that needs no parameter. A PMU that names none takes raw codes, 0 among them. */
static struct ps_encoding some_event(struct ps_pmu *pmu)
{
	struct ps_encoding encoding;
	struct ps_error error;
	const char *const *names;
	size_t count;

	if (!ps_pmu_event_names(pmu, &names, &count, &error))
		for (size_t i = 0; i < count; i++)
			if (ps_trial_event(pmu, names[i], &encoding))
				return encoding;
	return (struct ps_encoding){.type = pmu->type};
}

bool ps_trial_counts_units(struct ps_probe *probe, struct ps_pmu *shared)
{
	struct ps_request request = {.pid = -1, .leader = -1, .privilege = PS_ANY_PRIVILEGE};
	struct ps_encoding encoding = some_event(shared);
	const struct ps_unit *units;
	struct ps_error error;
	size_t count;

	return !ps_machine_units(probe->machine, shared, &units, &count, &error) && count &&
	       !ps_unit_cpu(&units[0], &request.cpu, &error) && ps_trial_opens(probe, &encoding, &request);
}

static int fill_group(struct ps_probe *probe, const struct ps_pmu *core, bool leader_enabled)
{
	struct ps_request request = ps_trial_request;
	int fds[MAX_COUNTERS], count = 0;

	while (count < MAX_COUNTERS && (fds[count] = ps_trial_open(probe, &core->cycles, &request)) >= 0) {
		if (!count && leader_enabled)
			ps_sys_ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
		request.leader = fds[0];
		count++;
	}
	for (int i = count; i-- > 0;)
		ps_sys_close(fds[i]);
	return probe->starved ? 0 : count;
}

int ps_trial_group_size(struct ps_probe *probe, bool leader_enabled)
{
	return fill_group(probe, probe->core, leader_enabled);
}

int ps_pmu_counters(const struct ps_pmu *core)
{
	return fill_group(&(struct ps_probe){0}, core, true);
}
