/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/mutex.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/self.h"

void ps_mutex_lock(struct ps_mutex *mutex)
{
	sigset_t all, signals;
	int cancellation, errnum = errno;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &signals);

	unsigned ours = (unsigned)ps_self()->generation;
	while (atomic_exchange(&mutex->generation, ours) == ours) {
		mutex->waiters++;
		syscall(SYS_futex, &mutex->generation, FUTEX_WAIT_PRIVATE, ours, NULL);
		mutex->waiters--;
	}
	mutex->signals = signals;
	mutex->cancellation = cancellation;
	mutex->errnum = errnum;
}

void ps_mutex_unlock(struct ps_mutex *mutex)
{
	sigset_t signals = mutex->signals;
	int cancellation = mutex->cancellation, errnum = mutex->errnum;

	mutex->generation = 0;
	if (mutex->waiters)
		syscall(SYS_futex, &mutex->generation, FUTEX_WAKE_PRIVATE, 1);
	errno = errnum;
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
	pthread_setcancelstate(cancellation, &cancellation);
}
