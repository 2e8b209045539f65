/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/child.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

/* What launchers, schedulers and people send to a job. */
static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCONT, SIGURG};

static sigset_t awaited_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < PS_COUNT(passed_on); i++)
		sigaddset(&signals, passed_on[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&signals, number);
	return signals;
}

static _Noreturn void exec_when_released(int gate, char **command)
{
	char go;

	if (read(gate, &go, 1) == 1) {
		execvp(command[0], command);

		int errnum = errno;
		send(gate, &errnum, sizeof errnum, MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

int tool_child_fork(struct tool_child *child, char **command)
{
	struct sigaction their_action;
	sigset_t ours = awaited_signals(), theirs;
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return errno;
	/* A report that cannot be written must not end us before the command. */
	sigaddset(&ours, SIGPIPE);
	sigprocmask(SIG_BLOCK, &ours, &theirs);
	/* If SIGCHLD stayed ignored, the kernel would throw the child's status away. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &their_action);

	*child = (struct tool_child){.pid = fork(), .gate = gate[0]};
	if (!child->pid) {
		close(gate[0]);
		sigaction(SIGCHLD, &their_action, NULL);
		sigprocmask(SIG_SETMASK, &theirs, NULL);
		exec_when_released(gate[1], command);
	}

	int errnum = child->pid < 0 ? errno : 0;
	close(gate[1]);
	if (errnum)
		close(gate[0]);
	return errnum;
}

void tool_child_cancel(struct tool_child *child)
{
	close(child->gate);
	child->gate = -1;
	waitpid(child->pid, NULL, 0);
}

int tool_child_release(struct tool_child *child)
{
	int errnum;

	if (send(child->gate, "", 1, MSG_NOSIGNAL) == 1 &&
	    read(child->gate, &errnum, sizeof errnum) == sizeof errnum) {
		tool_child_cancel(child);
		return errnum;
	}
	close(child->gate);
	child->gate = -1;
	return 0;
}

double tool_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The terminal's keys signal the whole process group, so the child has had those already. */
static bool is_from_keyboard(const siginfo_t *signal)
{
	return signal->si_code == SI_KERNEL && (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

bool tool_child_wait(struct tool_child *child, double deadline)
{
	sigset_t signals = awaited_signals();
	siginfo_t signal;

	while (waitpid(child->pid, &child->status, WNOHANG) == 0) {
		double left = deadline > 0 ? deadline - tool_now() : 0;
		struct timespec timeout = {0};

		if (left > 0)
			timeout =
			        (struct timespec){(time_t)left, (long)((left - (double)(time_t)left) * 1e9)};
		if (sigtimedwait(&signals, &signal, deadline > 0 ? &timeout : NULL) < 0) {
			if (errno == EAGAIN)
				return false;
		} else if (signal.si_signo != SIGCHLD && !is_from_keyboard(&signal)) {
			kill(child->pid, signal.si_signo);
		}
	}
	child->has_ended = true;
	return true;
}

int tool_child_imitate(const struct tool_child *child)
{
	int number = WTERMSIG(child->status);
	sigset_t only;

	if (!WIFSIGNALED(child->status))
		return WEXITSTATUS(child->status);
	prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the child's */
	sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number; /* a container's first process is immune */
}
