/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/relay.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

/* What cannot be caught, what the terminal does to the whole job, and faults of our own. */
static const int not_relayed[] = {SIGKILL, SIGSTOP, SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH,
                                  SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP, SIGSYS};

static volatile sig_atomic_t target, has_command, was_told_to_end, is_out_of_time;

static struct {
	bool is_known;
	sigset_t mask;
	struct sigaction actions[NSIG];
} original;

static sigset_t relayed_signals(void)
{
	sigset_t signals;

	sigfillset(&signals);
	for (size_t i = 0; i < PS_COUNT(not_relayed); i++)
		sigdelset(&signals, not_relayed[i]);
	return signals;
}

/* The terminal's keys signal the whole process group, so the command has had those already. */
static bool is_from_keyboard(const siginfo_t *signal)
{
	return signal->si_code == SI_KERNEL && (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

/* The SIGPIPE or SIGXFSZ of a write of ours, which then fails. */
static bool is_from_us(const siginfo_t *signal)
{
	return signal->si_code == SI_USER && signal->si_pid == getpid();
}

/* Under nohup a hangup ends nothing. With no command, nothing else would end us once the reader has left. */
static bool tells_to_end(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGTERM ||
	       (number == SIGHUP && original.actions[SIGHUP].sa_handler != SIG_IGN) ||
	       (number == SIGPIPE && !has_command);
}

static void relay(int number, siginfo_t *signal, void *context)
{
	int errnum = errno;

	(void)context;
	if (tells_to_end(number))
		was_told_to_end = true;
	if (number == SIGXCPU && signal->si_code == SI_KERNEL)
		is_out_of_time = true;
	else if (target && !is_from_keyboard(signal) && !is_from_us(signal))
		kill(target, number);
	errno = errnum;
}

void tool_relay_hold(void)
{
	sigset_t signals = relayed_signals();

	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, original.is_known ? NULL : &original.mask);
	for (int number = 1; !original.is_known && number < NSIG; number++)
		sigaction(number, NULL, &original.actions[number]);
	original.is_known = true;
	/* If SIGCHLD stayed ignored, the kernel would throw the child's status away. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void tool_relay_restore(void)
{
	sigset_t signals = relayed_signals();

	sigaddset(&signals, SIGCHLD);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&signals, number) > 0)
			sigaction(number, &original.actions[number], NULL);
	pthread_sigmask(SIG_SETMASK, &original.mask, NULL);
}

/* Without SA_RESTART, so that a write that blocks comes back to ask whether to go on. */
void tool_relay_begin(pid_t command)
{
	struct sigaction action = {
	        .sa_sigaction = relay, .sa_mask = relayed_signals(), .sa_flags = SA_SIGINFO};

	target = command;
	has_command = command != 0;
	for (int number = 1; number <= SIGRTMAX; number++)
		if (sigismember(&action.sa_mask, number) > 0)
			sigaction(number, &action, NULL);
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

void tool_relay_end(void)
{
	target = 0;
}

bool tool_relay_has_ended(void)
{
	siginfo_t status = {0};

	return !target || waitid(P_PID, (id_t)target, &status, WEXITED | WNOHANG | WNOWAIT) ||
	       (status.si_pid && status.si_code != CLD_TRAPPED && status.si_code != CLD_STOPPED);
}

bool tool_relay_was_told_to_end(void)
{
	return was_told_to_end;
}

bool tool_relay_is_out_of_time(void)
{
	return is_out_of_time;
}
