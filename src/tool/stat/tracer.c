/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/tracer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static long request(enum __ptrace_request what, pid_t tid, long data)
{
	return ptrace(what, tid, NULL, data);
}

int tool_tracer_seize(pid_t command)
{
	long events = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;

	return request(PTRACE_SEIZE, command, events) ? errno : 0;
}

/* A thread that job control has stopped stays so, and any other signal is delivered. */
static void resume(struct tool_session *session, pid_t tid, int cause)
{
	int event = cause >> CHAR_BIT, signal = cause & UCHAR_MAX;
	unsigned long former_tid;

	if (event == PTRACE_EVENT_EXEC && !ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former_tid))
		tool_session_note_exec(session, (pid_t)former_tid, tid);
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		request(PTRACE_LISTEN, tid, 0);
	else
		request(PTRACE_CONT, tid, event ? 0 : signal);
}

bool tool_tracer_serve(void *session, pid_t command)
{
	siginfo_t waiting = {0};
	int status;

	if (waitid(P_ALL, 0, &waiting, WEXITED | WNOHANG | WNOWAIT | __WALL) || !waiting.si_pid)
		return false;

	pid_t tid = waiting.si_pid;
	if (waiting.si_code != CLD_TRAPPED && waiting.si_code != CLD_STOPPED) {
		tool_session_release(session, tid); /* while its name can still be read */
		return tid != command && waitpid(tid, &status, __WALL) > 0;
	}
	if (!tool_session_follows(session, tid))
		tool_session_follow(session, (struct ps_set_options){.pid = tid});

	/* It may have been killed meanwhile, and is then found again. */
	siginfo_t stop = {0};
	if (!waitid(P_PID, (id_t)tid, &stop, WSTOPPED | WNOHANG | __WALL) && stop.si_pid)
		resume(session, tid, stop.si_status);
	return true;
}
