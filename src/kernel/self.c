/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/self.h"

#include <sys/mman.h>

#include "kernel/syscall.h"

static _Atomic uint64_t last_serial, first_home;

_Thread_local struct ps_self ps_known_self;
_Atomic uint64_t *ps_generation = &first_home;

static void become_child(void)
{
	*ps_generation = 0;
}

/* _Fork() and clone() run no handlers, and kernels before 4.14 wipe no pages. */
__attribute__((constructor)) static void watch_forks(void)
{
	enum {
		WIPE_ON_FORK = 18 /* MADV_WIPEONFORK, which older C libraries lack */
	};
	_Atomic uint64_t *page =
	        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pthread_atfork(NULL, NULL, become_child);
	if (page == MAP_FAILED)
		return;
	madvise((void *)page, sizeof *page, WIPE_ON_FORK);
	*page = first_home;
	ps_generation = page;
}

const struct ps_self *ps_self(void)
{
	struct ps_self *self = &ps_known_self;
	uint64_t generation = *ps_generation;

	if (!generation) {
		atomic_compare_exchange_strong(ps_generation, &generation, ++last_serial);
		generation = *ps_generation;
	}
	if (self->generation != generation) {
		self->tid = ps_sys_thread_id();
		self->serial = ++last_serial;
		atomic_signal_fence(memory_order_seq_cst);
		self->generation = generation;
	}
	return self;
}
