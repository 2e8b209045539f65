/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/keep.h"

#include "kernel/syscall.h"

_Thread_local struct ps_kept ps_kept;

void ps_give_up_kept(void)
{
	struct ps_kept *kept = &ps_kept;

	/* In a forked child the record is the parent's, and so are the counters. */
	if (atomic_exchange(&kept->owner, 0) != ps_self()->serial)
		return;
	for (size_t i = 0; i < kept->count; i++)
		if (ps_is_counter(kept->leaders[i].fd, kept->leaders[i].id))
			ps_sys_ioctl(kept->leaders[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}
