/* SPDX-License-Identifier: BSD-3-Clause */
/* All that one stat counts: its events, on each of its subjects, in each of its runs. */
#ifndef PS_TOOL_STAT_SESSION_H
#define PS_TOOL_STAT_SESSION_H

#include <jansson.h>

#include "tool/stat/execs.h"
#include "tool/stat/request.h"
#include "tool/stat/subject.h"

/* What a request came to: one event, or a formula over several that stand together. */
struct tool_name {
	const struct tool_request *request;
	char *name;
	struct ps_expression *expression; /* or NULL */
	char *refusal;                    /* why it has no events, or NULL */
	size_t first, count;
	bool is_exact, is_omitted;
	const char *scope; /* of one that has no events */
};

struct tool_session {
	/* Set these, and zero the rest. */
	const struct tool_call *call;
	const struct tool_requests *requests;
	const struct ps_launch *launch;
	struct tool_view view;
	const char *scope; /* of what is not shared */
	unsigned privilege;
	json_t *notes;

	struct tool_event *events;
	struct tool_name *names; /* of each request */
	size_t count, name_count;
	struct tool_subject **subjects;
	size_t subject_count, first_of_run;
	struct tool_subject *living; /* a command may have ended far more threads than it has */
	struct tool_execs *execs;    /* or NULL */

	bool is_counting;
	size_t runs;
	double *seconds; /* for which each run has been counted */
	double started, read_at, read_before;
};

/* A run begins, gets its subjects, and then counts from its start to its end. */
void tool_session_begin_run(struct tool_session *session);
void tool_session_start(struct tool_session *session);
void tool_session_read(struct tool_session *session);
void tool_session_end_interval(struct tool_session *session);
void tool_session_end_run(struct tool_session *session);

/* For a run that is never started: nothing is counted, for that reason. */
void tool_session_fail(struct tool_session *session, const char *why);

/* Forgets the run's subjects, so that they can be chosen again. */
void tool_session_cancel_run(struct tool_session *session);

/* Adds a subject with that pid, inherit and from_exec, at any time. The second ends a thread's. */
void tool_session_follow(struct tool_session *session, struct ps_set_options target);
void tool_session_release(struct tool_session *session, pid_t tid);
bool tool_session_follows(const struct tool_session *session, pid_t tid);

/* A thread has executed a program. If it was not the first, it has ended that one and taken its id. */
void tool_session_note_exec(struct tool_session *session, pid_t former_tid, pid_t tid);

/* Has the run notice where its threads or their children lose their counters; see execs.h. */
void tool_session_watch_execs(struct tool_session *session);

/* Opens the next request on the run's subjects, and on all later ones. */
int tool_session_add(struct tool_session *session, struct ps_error *error);

void tool_session_close(struct tool_session *session);

#endif
