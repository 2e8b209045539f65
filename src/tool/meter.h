/* SPDX-License-Identifier: BSD-3-Clause */
/* The events of one run of stat: opened on a process, read, and split into the rows of a report. */
#ifndef PS_TOOL_METER_H
#define PS_TOOL_METER_H

#include <jansson.h>

#include "counter/set.h"
#include "tool/tool.h"

enum tool_split {
	TOOL_WHOLE,
	TOOL_PER_PMU,
	TOOL_PER_UNIT,
	TOOL_PER_DOMAIN,
};

/* Some of an event's terms. NULL stands for any. */
struct tool_place {
	const struct ps_pmu *pmu;
	const struct ps_domain *domain;
};

struct tool_event {
	char *label;
	const struct ps_plan *plan;
	struct ps_set *set;
	struct tool_place *places;    /* of each term */
	struct ps_part *now, *before; /* of each term, at the last two reads */
	long long value;
};

struct tool_meter {
	struct ps_machine *machine;
	enum tool_split split;
	enum ps_domain_type domain_type;
	struct ps_set *threads,
	        *units; /* shared units cannot be inherited, so they have a set of their own */
	struct tool_event *events;
	size_t count;
	double started, read_at, read_before;
};

/* What an event counted in one place, over the whole run or the last interval. */
struct tool_tally {
	double value;
	double share;  /* of the time, in which it had a counter; negative if nothing ran there */
	bool is_known; /* false if it never had one, or has no term there */
};

/* The meter's machine, split and domain type are set first. Counting starts with the process's next exec. */
int tool_meter_open(struct tool_meter *meter, pid_t pid, unsigned privilege, struct ps_error *error);
void tool_meter_close(struct tool_meter *meter);

/* Takes the plan, even on failure. */
int tool_meter_add(struct tool_meter *meter, const char *label, struct ps_plan *plan, struct ps_error *error);
int tool_meter_start(struct tool_meter *meter, struct ps_error *error);
int tool_meter_read(struct tool_meter *meter, struct ps_error *error);

struct tool_tally tool_tally(const struct tool_event *event, struct tool_place place, bool interval);

/* The rows of a report, as of the last read. */
json_t *tool_meter_counts(const struct tool_meter *meter, bool interval);

#endif
