/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/session.h"

#include <stdlib.h>

#include "machine/latecomer.h"
#include "tool/name.h"
#include "tool/phrases.h"
#include "tool/text.h"

#define LEFT                                                                                                 \
	"the node's first rank " TOOL_COUNTS_FOR_THE_JOB "; with :once the first to ask does, and "          \
	"with :once=0 each"

#define each_of_run(subject, session)                                                                        \
	for (struct tool_subject **subject = (session)->subjects + (session)->first_of_run;                  \
	     subject < (session)->subjects + (session)->subject_count; subject++)

static void add_subject(struct tool_session *session, struct ps_set_options options, bool has_units)
{
	struct tool_subject *subject = tool_need(calloc(1, sizeof *subject));
	struct ps_error error; /* each track keeps its own */

	options.cpu = -1;
	options.privilege = session->privilege;
	options.by_parts = options.wraps = true;
	/* Linux lets a cgroup's times stand still or jump, so no estimate can be made from them. */
	options.multiplexed = options.pid >= -1;
	options.partial = !has_units;
	*subject = (struct tool_subject){.catalog = session->call->catalog,
	                                 .options = options,
	                                 .has_units = has_units,
	                                 .run = session->runs,
	                                 .tid = options.pid,
	                                 .next_living = session->living};
	session->living = subject;
	tool_subject_read_name(subject);
	session->subjects =
	        tool_need(ps_make_room((void *)session->subjects, session->subject_count, sizeof(void *)));
	session->subjects[session->subject_count++] = subject;
	for (size_t i = 0; i < session->count; i++)
		tool_subject_add(subject, &session->events[i], &error);
	if (session->is_counting)
		tool_subject_start(subject);
}

void tool_session_follow(struct tool_session *session, struct ps_set_options target)
{
	add_subject(session, target, false);
}

static struct tool_subject *subject_of(const struct tool_session *session, pid_t tid)
{
	struct tool_subject *subject = session->living;

	while (subject && subject->tid != tid)
		subject = subject->next_living;
	return subject;
}

bool tool_session_follows(const struct tool_session *session, pid_t tid)
{
	return subject_of(session, tid) != NULL;
}

static void retire(struct tool_session *session, struct tool_subject *subject)
{
	struct tool_subject **link = &session->living;

	while (*link != subject)
		link = &(*link)->next_living;
	*link = subject->next_living;
	if (session->is_counting)
		tool_subject_read(subject, session->events);
	tool_subject_end(subject);
}

void tool_session_release(struct tool_session *session, pid_t tid)
{
	struct tool_subject *subject = subject_of(session, tid);

	if (subject)
		retire(session, subject);
}

void tool_session_note_exec(struct tool_session *session, pid_t former_tid, pid_t tid)
{
	struct tool_subject *thread = subject_of(session, former_tid), *first = subject_of(session, tid);

	if (first && first != thread) {
		first->tid = 0; /* or it would get the new program's name */
		retire(session, first);
	}
	if (thread) {
		thread->tid = tid;
		tool_subject_read_name(thread);
	}
}

/* Uncore counters cannot be inherited, so they have a subject of their own. */
void tool_session_begin_run(struct tool_session *session)
{
	session->seconds = tool_need(ps_make_room(session->seconds, session->runs, sizeof *session->seconds));
	session->seconds[session->runs++] = 0;
	session->first_of_run = session->subject_count;
	add_subject(session, (struct ps_set_options){0}, true);
}

void tool_session_cancel_run(struct tool_session *session)
{
	tool_session_end_run(session);
	while (session->subject_count > session->first_of_run)
		tool_subject_free(session->subjects[--session->subject_count]);
	session->runs--;
}

static int open_event(struct tool_session *session, struct tool_event *event, struct ps_error *error)
{
	int cause = event->sharing == TOOL_LEFT ? ps_fail_plainly(error, PS_NO_COUNTER, LEFT) : PS_OK;

	event->is_dropped = cause;
	each_of_run (subject, session)
		if (tool_subject_add(*subject, event, error)) {
			event->is_dropped = true;
			cause = (int)error->cause;
		}
	/* The user did not ask for :once, so its failure costs only the event's row. */
	if (event->sharing == TOOL_ELECTED && (cause == PS_NO_PERMISSION || cause == PS_UNSUPPORTED))
		cause = (int)(error->cause = PS_NO_COUNTER);
	return cause;
}

static int add_event(struct tool_session *session, const struct tool_request *request,
                     const struct ps_plan *plan, struct ps_error *error)
{
	struct tool_event event = {.bundle = plan->counters->unit ? 0 : request->bundle};

	if (tool_event_make(&event, &session->view, tool_plan_copy(plan, request->in_parts), error))
		return (int)error->cause;
	event.sharing = tool_share(session->launch, event.plan);
	session->events = tool_need(ps_make_room(session->events, session->count, sizeof event));
	session->events[session->count++] = event;
	return open_event(session, &session->events[session->count - 1], error);
}

static int add_meaning(struct tool_session *session, struct tool_name *name, struct ps_meaning *meaning,
                       struct ps_error *error)
{
	int cause = PS_OK;

	name->scope =
	        meaning->plans[0]->counters->unit ? tool_scope(meaning->plans[0], NULL) : session->scope;
	name->name =
	        tool_format("%s", meaning->expression ? meaning->definition->name : meaning->plans[0]->name);
	name->first = session->count;
	name->count = meaning->count;
	name->is_exact = tool_is_exact(meaning);
	name->expression = meaning->expression;
	meaning->expression = NULL;
	if (name->request->is_optional && tool_share(session->launch, meaning->plans[0]) == TOOL_LEFT) {
		tool_json_add_once(session->notes, "What the node's ranks share, such as memory traffic, is "
		                                   "in " TOOL_FIRST_RANKS_REPORT ".");
		name->is_omitted = true;
		return PS_OK;
	}
	for (size_t i = 0; !cause && i < meaning->count; i++)
		cause = add_event(session, name->request, meaning->plans[i], error);
	/* Whether there are counters to spare depends on who else is counting, so that stops no command. */
	if (cause != PS_NO_COUNTER)
		return cause;
	name->refusal = tool_format("%s", error->text);
	return PS_OK;
}

/* A job's script may have asked only whether there are uncore units, and must still run. */
static bool is_lacking_unit(const struct tool_session *session, const char *event, int cause)
{
	const struct ps_concept *concept = tool_concept_of(event);

	return concept && concept->is_uncore && (cause == PS_NO_EVENT || cause == PS_NO_PMU) &&
	       tool_can(session->call, "UNCORE");
}

static int leave_uncounted(struct tool_name *name, const struct ps_error *error)
{
	name->name = tool_format("%s", name->request->event);
	name->refusal = tool_format("%s", error->text);
	name->scope = ps_domain_type_name(PS_DOMAIN_SYSTEM);
	name->is_exact = true;
	return PS_OK;
}

int tool_session_add(struct tool_session *session, struct ps_error *error)
{
	struct tool_name name = {.request = &session->requests->at[session->name_count]};
	struct ps_meaning meaning;
	int cause = tool_resolve(session->call, name.request->event, &meaning, NULL, error);

	if (!cause)
		cause = add_meaning(session, &name, &meaning, error);
	else if (!name.request->is_optional && is_lacking_unit(session, name.request->event, cause))
		cause = leave_uncounted(&name, error);
	ps_meaning_free(&meaning);
	name.is_omitted |= cause != PS_OK;
	session->names = tool_need(ps_make_room(session->names, session->name_count, sizeof name));
	session->names[session->name_count++] = name;
	return name.request->is_optional && cause != PS_NO_DESCRIPTOR && cause != PS_NO_MEMORY ? PS_OK
	                                                                                       : cause;
}

static void note_unseen_execs(const struct tool_session *session, const char *why)
{
	char *note = tool_format("If the command ran a set-ID program, its part may be missing: %s.", why);

	tool_json_add_once(session->notes, note);
	free(note);
}

void tool_session_watch_execs(struct tool_session *session)
{
	pid_t *threads = NULL;
	size_t count = 0;
	struct ps_error error;

	each_of_run (subject, session) {
		if ((*subject)->has_units)
			continue;
		threads = tool_need(ps_make_room(threads, count, sizeof *threads));
		threads[count++] = (*subject)->tid;
	}
	if (count && tool_execs_open(&session->execs, session->view.machine, threads, count, &error))
		note_unseen_execs(session, error.text);
	free(threads);
}

/* Frees the reason. Uncore units count on, whatever becomes of a thread's or a CPU's counters. */
static void mark_partial(const struct tool_session *session, char *why)
{
	each_of_run (subject, session)
		if (!(*subject)->has_units)
			tool_subject_mark_partial(*subject, why);
	free(why);
}

static void check_execs(const struct tool_session *session, struct tool_execs *execs)
{
	struct tool_exec_findings findings = tool_execs_findings(execs);

	if (findings.has_gaps)
		note_unseen_execs(session, "it started programs faster than they could be followed");
	if (*findings.escaped)
		mark_partial(
		        session,
		        tool_format("the kernel took the counters off '%s', as it does for a program that "
		                    "is set-user-ID, set-group-ID or unreadable, or has file capabilities",
		                    findings.escaped));
}

/* Counters that are bound to CPUs are on those that were online when the topology was read. */
static void check_late_cpus(const struct tool_session *session)
{
	struct ps_machine *machine = session->view.machine;
	const struct ps_domain *system;
	struct ps_cpuset late;
	struct ps_error error;

	if (!tool_view_binds_to_cpus(&session->view) ||
	    ps_machine_domains(machine, PS_DOMAIN_SYSTEM, &system, &(size_t){0}, &error) ||
	    ps_machine_latecomers(machine, &late, &error) || !ps_cpuset_count(&late))
		return;
	mark_partial(session, tool_format("CPU %d came online after the counters were opened, and has none",
	                                  ps_cpuset_next(&late, -1)));
}

/*
 * Uncore units are started last and read first, so that their time_enabled is nearest to the elapsed time.
 * Whole CPUs count our own starts and reads too, so there the elapsed time includes those.
 */
void tool_session_start(struct tool_session *session)
{
	double before = tool_now();

	for (size_t i = session->subject_count; i-- > session->first_of_run;)
		tool_subject_start(session->subjects[i]);
	session->is_counting = true;
	session->started = session->read_before = session->read_at =
	        session->view.counts_cpus ? before : tool_now();
}

void tool_session_fail(struct tool_session *session, const char *why)
{
	each_of_run (subject, session)
		tool_subject_fail(*subject, why);
}

void tool_session_read(struct tool_session *session)
{
	session->read_at = tool_now();
	each_of_run (subject, session)
		if (!(*subject)->has_ended)
			tool_subject_read(*subject, session->events);
	if (session->view.counts_cpus)
		session->read_at = tool_now();
	session->seconds[session->runs - 1] = session->read_at - session->started;
	if (session->execs)
		check_execs(session, session->execs);
	check_late_cpus(session);
}

void tool_session_end_interval(struct tool_session *session)
{
	session->read_before = session->read_at;
	each_of_run (subject, session)
		tool_subject_end_interval(*subject);
}

void tool_session_end_run(struct tool_session *session)
{
	tool_execs_close(session->execs);
	session->execs = NULL;
	for (size_t i = session->first_of_run; i < session->subject_count; i++)
		tool_subject_end(session->subjects[i]);
	session->living = NULL;
	session->is_counting = false;
}

void tool_session_close(struct tool_session *session)
{
	tool_session_end_run(session);
	for (size_t i = 0; i < session->subject_count; i++)
		tool_subject_free(session->subjects[i]);
	for (size_t i = 0; i < session->count; i++)
		tool_event_free(&session->events[i]);
	for (size_t i = 0; i < session->name_count; i++) {
		free(session->names[i].name);
		free(session->names[i].expression);
		free(session->names[i].refusal);
	}
	free((void *)session->subjects);
	free(session->events);
	free(session->names);
	free(session->seconds);
}
