/* SPDX-License-Identifier: BSD-3-Clause */
/* An event of stat, and where each of its counters stands in the report. */
#ifndef PS_TOOL_STAT_EVENT_H
#define PS_TOOL_STAT_EVENT_H

#include "tool/stat/sharing.h"

enum tool_split {
	TOOL_WHOLE,
	TOOL_PER_PMU,
	TOOL_PER_UNIT,
	TOOL_PER_DOMAIN,
	TOOL_PER_THREAD,
};

struct tool_view {
	struct ps_machine *machine;
	enum tool_split split;
	enum ps_domain_type domain_type;
	bool counts_cpus;       /* whole ones, for all that runs there or for a cgroup */
	bool has_many_subjects; /* whose counts are added up */
};

/* Only a counter that is bound to a CPU counts all of it, or tells in which domain a thread did its work. */
bool tool_view_binds_to_cpus(const struct tool_view *view);

/* Some of an event's counters. NULL stands for any. */
struct tool_place {
	const struct ps_pmu *pmu;
	const struct ps_domain *domain;
	const struct tool_subject *thread;
};

struct tool_event {
	struct ps_plan *plan;
	struct tool_place *places; /* of each counter */
	enum tool_sharing sharing;
	size_t bundle;   /* see tool_request */
	bool is_dropped; /* it could not be opened */
};

/* Takes the plan, even on failure, and leaves the rest to the caller. */
int tool_event_make(struct tool_event *event, const struct tool_view *view, struct ps_plan *plan,
                    struct ps_error *error);
void tool_event_free(struct tool_event *event);

#endif
