/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With the option `keep`, a thread's counters stay enabled after a stop, until it starts another set. Each
 * thread has a record of its own, which names descriptors and so outlasts any set. Safe in a signal handler.
 */
#ifndef PS_COUNTER_KEEP_H
#define PS_COUNTER_KEEP_H

#include "counter/layout.h"

enum {
	PS_MOST_KEPT = 4 /* groups */
};

struct ps_kept {
	_Atomic uint64_t owner; /* the serial of the thread, or 0 if nothing is kept */
	size_t count;
	struct {
		int fd;
		uint64_t id;
	} leaders[PS_MOST_KEPT];
};

extern _Thread_local struct ps_kept ps_kept __attribute__((visibility("hidden")));

/* Disables whatever the calling thread has kept. */
void ps_give_up_kept(void);

/* These two are for the thread that opened the layout. */
static inline void ps_keep(const struct ps_layout *layout)
{
	struct ps_kept *kept = &ps_kept;
	size_t count = 0;

	if (atomic_load_explicit(&kept->owner, memory_order_relaxed))
		ps_give_up_kept();
	for (const struct ps_group *group = layout->groups.first; group; group = group->next, count++) {
		kept->leaders[count].fd = group->members->fd;
		kept->leaders[count].id = group->members->id;
	}
	kept->count = count;
	atomic_store_explicit(&kept->owner, layout->opener.serial, memory_order_release);
}

/* Takes the layout back if it is the one that is kept, and else gives that one up. */
static inline bool ps_reclaim(const struct ps_layout *layout)
{
	struct ps_kept *kept = &ps_kept;

	if (!atomic_load_explicit(&kept->owner, memory_order_acquire))
		return false;
	if (kept->leaders->id != layout->groups.first->members->id) {
		ps_give_up_kept();
		return false;
	}
	atomic_store_explicit(&kept->owner, 0, memory_order_relaxed);
	return true;
}

#endif
