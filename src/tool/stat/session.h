/* SPDX-License-Identifier: BSD-3-Clause */
/* The events of one run of stat: opened on a process, read, and summed by place. */
#ifndef PS_TOOL_STAT_SESSION_H
#define PS_TOOL_STAT_SESSION_H

#include <jansson.h>

#include "counter/set.h"
#include "tool/stat/execs.h"
#include "tool/stat/sharing.h"
#include "tool/tool.h"

enum tool_split {
	TOOL_WHOLE,
	TOOL_PER_PMU,
	TOOL_PER_UNIT,
	TOOL_PER_DOMAIN,
};

/* Some of an event's counters. NULL stands for any. */
struct tool_place {
	const struct ps_pmu *pmu;
	const struct ps_domain *domain;
};

/* Events that are read together, and so fail together. */
struct tool_set {
	struct ps_set *set;
	char *failure; /* or NULL */
	char *escape;  /* why a part of the command's work is missing from it, or NULL */
	struct tool_set *next;
};

struct tool_event {
	const struct ps_plan *plan;
	struct tool_set *set;
	struct tool_place *places;    /* of each counter */
	struct ps_part *now, *before; /* of each counter, at the last two reads */
	long long value;
	enum tool_sharing sharing;
	const struct tool_set *clock; /* beside a pinned event: the time in which it should have counted */
	size_t clock_count;
};

/* What was asked for: one event, or a formula over several that stand together. */
struct tool_name {
	char *label, *name;
	struct ps_expression *expression; /* or NULL */
	char *refusal;                    /* why it has no events, or NULL */
	size_t first, count;
	bool is_exact;
	const char *scope; /* of one that has no events */
};

struct tool_session {
	struct ps_catalog *catalog;
	struct ps_machine *machine;
	const struct ps_launch *launch;
	bool omits_left; /* events that are left to another rank get no row */
	enum tool_split split;
	enum ps_domain_type domain_type;
	struct tool_set *sets;            /* all of them */
	struct tool_set *threads, *units; /* uncore counters cannot be inherited */
	struct tool_execs *execs;         /* or NULL */
	json_t *notes;
	struct tool_event *events;
	struct tool_name *names;
	size_t count, name_count;
	double started, read_at, read_before;
};

/* What an event counted in one place, over the whole run or the last interval. */
struct tool_tally {
	double value;
	double share;       /* of the time, in which it had a counter; negative if nothing ran there */
	const char *reason; /* why it is not counted, or NULL */
	bool is_partial;    /* the value holds for the work that kept its counters */
	bool is_ceded;      /* some of it, by :once, to another process */
};

/* Set the catalog, machine, launch, split, domain type and notes first. Counting starts at the process's next
 * exec.
 */
int tool_session_open(struct tool_session *session, pid_t pid, unsigned privilege, struct ps_error *error);
void tool_session_close(struct tool_session *session);

/* Takes what it needs out of the meaning. */
int tool_session_add(struct tool_session *session, const char *label, struct ps_meaning *meaning,
                     struct ps_error *error);

/* What fails in these is not counted from then on, and the rest goes on. */
void tool_session_start(struct tool_session *session);
void tool_session_read(struct tool_session *session);

struct tool_tally tool_tally(const struct tool_event *event, struct tool_place place, bool interval);

#endif
