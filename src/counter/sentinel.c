/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/sentinel.h"

#include "kernel/encoding.h"
#include "kernel/syscall.h"

void ps_sentinel_set(struct ps_sentinel *sentinel)
{
	void *page;

	if (sentinel->was_tried)
		return;
	sentinel->was_tried = true;

	int fd = ps_encoding_open(&ps_dummy,
	                          &(struct ps_request){.cpu = -1, .leader = -1, .privilege = PS_USER});
	if (fd < 0)
		return;
	fd = ps_sys_shelter(fd);
	if (!ps_sys_map(fd, 0, &page)) {
		sentinel->page = page;
		sentinel->version = sentinel->page->lock;
	}
	ps_sys_close(fd); /* the mapping keeps the event */
}

void ps_sentinel_end(struct ps_sentinel *sentinel, const struct ps_self *setter)
{
	if (sentinel->page && ps_is_own_process(setter)) /* a fork does not copy it */
		ps_sys_unmap(sentinel->page, 0);
	*sentinel = (struct ps_sentinel){0};
}
