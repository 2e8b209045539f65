/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/page.h"

#include <string.h>
#include <unistd.h>

/* In bytes. */
enum {
	SAMPLE_RECORD = 16,
	THROTTLE_RECORD = 32
};

uint64_t ps_page_capacity(size_t ring_pages)
{
	return ring_pages * (size_t)getpagesize() / SAMPLE_RECORD;
}

/* Records are whole words, so only a record can wrap around the ring's end, never a word. */
static uint64_t ring_word(const struct perf_event_mmap_page *page, uint64_t position)
{
	uint64_t word;

	memcpy(&word, (const char *)page + page->data_offset + position % page->data_size, sizeof word);
	return word;
}

bool ps_page_is_full(const struct perf_event_mmap_page *page)
{
	return page->data_size - (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) - page->data_tail) <=
	       THROTTLE_RECORD;
}

bool ps_page_was_throttled(const struct perf_event_mmap_page *page, uint64_t timely, uintptr_t interrupted)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), samples = 0;
	struct perf_event_header header;
	bool is_throttled = false, has_moved = true;

	for (uint64_t at = page->data_tail; at < head; at += header.size) {
		uint64_t word = ring_word(page, at);

		memcpy(&header, &word, sizeof header);
		if (header.type == PERF_RECORD_SAMPLE) {
			samples++;
			has_moved = !interrupted ||
			            !ps_is_same_place(ring_word(page, at + sizeof word), interrupted);
		}
		/* A handler has judged these records meanwhile, and given their room back. */
		if (__atomic_load_n(&page->data_tail, __ATOMIC_ACQUIRE) > at)
			return false;
		is_throttled |= header.type == PERF_RECORD_THROTTLE;
		if (is_throttled &&
		    (samples > timely || (header.type == PERF_RECORD_UNTHROTTLE && has_moved)))
			return true;
	}
	return ps_page_is_full(page);
}

uint64_t ps_page_take_overflows(struct perf_event_mmap_page *page, bool stops_at_throttle, uintptr_t *address)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = page->data_tail, overflows = 0;

	*address = 0;
	while (!overflows && tail != head) {
		struct perf_event_header header;
		uint64_t word = ring_word(page, tail);

		memcpy(&header, &word, sizeof header);
		if (header.type == PERF_RECORD_THROTTLE && stops_at_throttle)
			break;
		if (header.type == PERF_RECORD_SAMPLE) {
			*address = (uintptr_t)ring_word(page, tail + sizeof word);
			overflows = 1;
		} else if (header.type == PERF_RECORD_LOST) {
			overflows = ring_word(page, tail + 2 * sizeof word);
		}
		tail += header.size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	return overflows;
}
