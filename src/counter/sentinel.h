/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A disabled counter does not move, so a start need not read it; unless the program has enabled all of its
 * thread's events with prctl(). The sentinel is one more of those, which nothing else enables. Its page shows
 * whether it has ever run. It holds no counter and no descriptor.
 */
#ifndef PS_COUNTER_SENTINEL_H
#define PS_COUNTER_SENTINEL_H

#include <linux/perf_event.h>

#include "kernel/self.h"

struct ps_sentinel {
	struct perf_event_mmap_page *page; /* NULL if it is not set, or could not be */
	uint32_t version;
	bool was_tried;
};

/* For the calling thread, once. */
void ps_sentinel_set(struct ps_sentinel *sentinel);
void ps_sentinel_end(struct ps_sentinel *sentinel, const struct ps_self *setter);

static inline bool ps_sentinel_is_quiet(const struct ps_sentinel *sentinel)
{
	return sentinel->page && sentinel->page->lock == sentinel->version;
}

#endif
