/* SPDX-License-Identifier: BSD-3-Clause */
/* What one copy of the events counts: a thread and perhaps its heirs, whole CPUs, or the shared units. */
#ifndef PS_TOOL_STAT_SUBJECT_H
#define PS_TOOL_STAT_SUBJECT_H

#include "counter/set.h"
#include "event/catalog.h"
#include "tool/stat/event.h"

/* Events that are read together, and so fail together. */
struct tool_set {
	struct ps_set *set;
	size_t bundle;
	bool is_closed; /* to more events */
	char *failure;  /* or NULL */
	char *gap;      /* why a part of the work is missing from it, or NULL */
	struct tool_set *next;
};

/* One event on one subject. */
struct tool_track {
	struct tool_set *set;         /* NULL if the event is not for this subject */
	struct ps_part *now, *before; /* of each counter: at the last read, and at the interval's start */
	size_t count;
	long long value;
	const struct tool_set *clock; /* beside a pinned event: the time in which it should have counted */
	size_t clock_count;
};

struct tool_subject {
	struct ps_catalog *catalog;
	struct ps_set_options options; /* set these three, and zero the rest */
	bool has_units;
	size_t run;
	char name[16]; /* of a thread */
	pid_t tid;     /* its id now, which an exec can change */
	bool has_started, has_ended;
	bool is_past; /* it ended before this interval */
	struct tool_set *sets;
	struct tool_set *cpu_clocks; /* beside a cgroup: they fail if a CPU goes offline */
	struct tool_track *tracks;   /* of each event */
	size_t track_count;
	struct tool_subject *next_living;
};

/* Events come in order. After a failure the track gives the error's text as its reason. */
int tool_subject_add(struct tool_subject *subject, const struct tool_event *event, struct ps_error *error);

/* What fails in these is not counted from then on, and the rest goes on. */
void tool_subject_start(struct tool_subject *subject);
void tool_subject_read(struct tool_subject *subject, const struct tool_event *events);
void tool_subject_fail(struct tool_subject *subject, const char *why);

/* The counts go on, but a part of the work is missing from them. The first reason stays. */
void tool_subject_mark_partial(struct tool_subject *subject, const char *why);

/* A thread may rename itself at any time. One that has gone keeps the last name that was read. */
void tool_subject_read_name(struct tool_subject *subject);

void tool_subject_end_interval(struct tool_subject *subject);

/* Closes its counters, and keeps their counts. */
void tool_subject_end(struct tool_subject *subject);
void tool_subject_free(struct tool_subject *subject);

/* A visit to a core type can be too short for a turn on its counters. Up to this share is let pass. */
#define TOOL_NEGLIGIBLE 0.01

#endif
