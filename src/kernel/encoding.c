/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/encoding.h"

#include <linux/perf_event.h>
#include <string.h>

#include "kernel/syscall.h"

/* The attribute as of config4. An older kernel accepts it as long as the fields that it lacks are zero. */
enum {
	CONFIG3_WORD = 16,
	CONFIG4_WORD,
	ATTRIBUTE_WORDS
};

/* The kernel takes a precise event only if it samples, so one that just counts gets a long period. */
enum {
	IDLE_PERIOD = 1 << 30
};

union attribute {
	uint64_t words[ATTRIBUTE_WORDS];
	struct perf_event_attr fields;
};

const struct ps_encoding ps_dummy = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}};

bool ps_encoding_equal(const struct ps_encoding *a, const struct ps_encoding *b)
{
	return !memcmp(a, b, sizeof *a);
}

bool ps_encoding_is_clock(const struct ps_encoding *encoding)
{
	return encoding->type == PERF_TYPE_SOFTWARE && encoding->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
}

static void set_event(union attribute *attribute, const struct ps_encoding *encoding, unsigned privilege)
{
	struct perf_event_attr *attr = &attribute->fields;

	attr->type = encoding->type;
	attr->bp_type = encoding->breakpoint_type;
	attr->config = encoding->config[0];
	attr->config1 = encoding->config[1];
	attr->config2 = encoding->config[2];
	attribute->words[CONFIG3_WORD] = encoding->config[3];
	attribute->words[CONFIG4_WORD] = encoding->config[4];
	attr->precise_ip = encoding->precise & 3;
	attr->sample_period = encoding->precise ? IDLE_PERIOD : 0;
	attr->exclude_guest = (encoding->flags & PS_EXCLUDE_GUEST) != 0;
	attr->exclude_host = (encoding->flags & PS_EXCLUDE_HOST) != 0;

	privilege = (privilege | encoding->always) & ~encoding->never;
	attr->exclude_user = !(privilege & PS_USER);
	attr->exclude_kernel = !(privilege & PS_KERNEL);
	attr->exclude_hv = !(privilege & PS_HYPERVISOR);
}

int ps_encoding_open(const struct ps_encoding *encoding, const struct ps_request *request)
{
	union attribute attribute;
	struct perf_event_attr *attr = &attribute.fields;

	memset(&attribute, 0, sizeof attribute);
	attr->size = sizeof attribute;
	set_event(&attribute, encoding, request->privilege);
	attr->inherit = request->inherit;
	if (request->period) {
		attr->sample_period = request->period;
		attr->sample_type = PERF_SAMPLE_IP | request->sample_type;
		attr->exclude_callchain_kernel =
		        attr->exclude_kernel && (request->sample_type & PERF_SAMPLE_CALLCHAIN);
		if (request->sample_type & PERF_SAMPLE_BRANCH_STACK)
			attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
		attr->wakeup_events = 1;
	}
	/* Members stay enabled, or the kernel would leave them out when it checks that the group fits. */
	if (request->leader < 0) {
		attr->disabled = 1;
		attr->enable_on_exec = request->enable_on_exec;
		attr->pinned = request->pinned || (encoding->flags & PS_PINNED);
		attr->exclusive = (encoding->flags & PS_EXCLUSIVE) != 0;
	}
	attr->read_format = PERF_FORMAT_ID;
	if (!request->inherit)
		attr->read_format |= PERF_FORMAT_GROUP;
	if (!request->untimed)
		attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return ps_sys_open(attr, request->pid, request->cpu, request->leader);
}
