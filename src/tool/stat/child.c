/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/child.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tool/stat/relay.h"
#include "tool/tool.h"

static struct rlimit their_files;

void tool_child_take_descriptors(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &their_files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){their_files.rlim_max, their_files.rlim_max});
}

static bool serve(const struct tool_child *child)
{
	return child->serve && child->serve(child->context, child->pid);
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
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return errno;
	tool_relay_hold();
	*child = (struct tool_child){.pid = fork(), .gate = gate[0]};
	if (!child->pid) {
		close(gate[0]);
		tool_relay_restore();
		if (their_files.rlim_max)
			setrlimit(RLIMIT_NOFILE, &their_files);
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
	tool_relay_restore();
}

int tool_child_release(struct tool_child *child)
{
	bool is_told = send(child->gate, "", 1, MSG_NOSIGNAL) == 1;
	int errnum;

	while (is_told && child->serve && !poll(&(struct pollfd){.fd = child->gate, .events = POLLIN}, 1, 1))
		serve(child);
	if (is_told && read(child->gate, &errnum, sizeof errnum) == sizeof errnum) {
		tool_child_cancel(child);
		return errnum;
	}
	close(child->gate);
	child->gate = -1;
	tool_relay_begin(child->pid);
	return 0;
}

static struct timespec time_until(double deadline)
{
	double left = deadline - tool_now();

	return left > 0 ? (struct timespec){(time_t)left, (long)((left - (double)(time_t)left) * 1e9)}
	                : (struct timespec){0};
}

bool tool_child_wait(struct tool_child *child, double deadline)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGCHLD);
	while (!tool_relay_has_ended()) {
		struct timespec timeout = time_until(deadline);

		if (!serve(child))
			sigtimedwait(&ending, NULL, deadline > 0 ? &timeout : NULL);
		if (deadline > 0 && tool_now() >= deadline)
			return false;
	}
	while (serve(child))
		continue;
	tool_relay_end();
	waitpid(child->pid, &child->status, 0);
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
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number; /* a container's first process is immune */
}
