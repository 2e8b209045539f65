/* SPDX-License-Identifier: BSD-3-Clause */
/* The page that the kernel maps for an event: its counter, for rdpmc, and its ring of samples. */
#ifndef PS_KERNEL_PAGE_H
#define PS_KERNEL_PAGE_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define PS_HAS_RDPMC true

static inline uint64_t ps_hardware_counter(uint32_t number)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define PS_HAS_RDPMC true

/* The register is part of the instruction, so each counter needs its own. */
#define PS_REGISTER(number, name)                                                                            \
	case number:                                                                                         \
		__asm__ volatile("mrs %0, " name : "=r"(raw));                                               \
		break;
#define PS_EVENT_REGISTER(number) PS_REGISTER(number, "pmevcntr" #number "_el0")

static inline __attribute__((always_inline)) uint64_t ps_hardware_counter(uint32_t number)
{
	uint64_t raw = 0;

	/* clang-format off */
	switch (number) {
	PS_EVENT_REGISTER(0)  PS_EVENT_REGISTER(1)  PS_EVENT_REGISTER(2)  PS_EVENT_REGISTER(3)
	PS_EVENT_REGISTER(4)  PS_EVENT_REGISTER(5)  PS_EVENT_REGISTER(6)  PS_EVENT_REGISTER(7)
	PS_EVENT_REGISTER(8)  PS_EVENT_REGISTER(9)  PS_EVENT_REGISTER(10) PS_EVENT_REGISTER(11)
	PS_EVENT_REGISTER(12) PS_EVENT_REGISTER(13) PS_EVENT_REGISTER(14) PS_EVENT_REGISTER(15)
	PS_EVENT_REGISTER(16) PS_EVENT_REGISTER(17) PS_EVENT_REGISTER(18) PS_EVENT_REGISTER(19)
	PS_EVENT_REGISTER(20) PS_EVENT_REGISTER(21) PS_EVENT_REGISTER(22) PS_EVENT_REGISTER(23)
	PS_EVENT_REGISTER(24) PS_EVENT_REGISTER(25) PS_EVENT_REGISTER(26) PS_EVENT_REGISTER(27)
	PS_EVENT_REGISTER(28) PS_EVENT_REGISTER(29) PS_EVENT_REGISTER(30)
	PS_REGISTER(31, "pmccntr_el0")
	PS_REGISTER(32, "s3_3_c9_c4_0") /* pmicntr_el0, which older assemblers lack */
	}
	/* clang-format on */
	return raw;
}
#else
#define PS_HAS_RDPMC false

static inline uint64_t ps_hardware_counter(uint32_t number)
{
	(void)number;
	__builtin_trap();
}
#endif

/* Whether the kernel lets this process read the event's counter. It decides that once, at the opening. */
static inline bool ps_page_allows_rdpmc(const struct perf_event_mmap_page *page)
{
	return page->cap_user_rdpmc;
}

/*
 * The count that read() would give. Only the counted thread may call it, on a page that allows it. False
 * while the event is on no counter. `counter` is ps_hardware_counter; it is a parameter so that tests need no
 * hardware.
 */
static inline __attribute__((always_inline)) bool
ps_page_count(const volatile struct perf_event_mmap_page *page, uint64_t (*counter)(uint32_t),
              uint64_t *count)
{
	uint32_t version;

	do {
		version = page->lock;
		atomic_signal_fence(memory_order_seq_cst);

		uint32_t index = page->index;
		if (!index)
			return false;

		/* The counter runs up to zero from below, so its value is signed. */
		unsigned unused_bits = -(unsigned)page->pmc_width % 64;
		int64_t raw = (int64_t)(counter(index - 1) << unused_bits) >> unused_bits;

		*count = (uint64_t)page->offset + (uint64_t)raw;
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != version);
	return true;
}

/* How many samples fill a ring of that many pages. */
uint64_t ps_page_capacity(size_t ring_pages);
bool ps_page_is_full(const struct perf_event_mmap_page *page);

/*
 * Takes the next record that stands for overflows from the ring, and returns how many: 1 and its address
 * for a sample, several and address 0 for those that a full ring lost, 0 if the ring is empty or it
 * has stopped at a record of throttling.
 */
uint64_t ps_page_take_overflows(struct perf_event_mmap_page *page, bool stops_at_throttle,
                                uintptr_t *address);

/*
 * Whether the ring shows that the kernel stopped the counter for overflowing too often, with no handler on
 * time to restart it; or is too full to show that. A handler that is on time finds at most `timely` samples.
 * A tick may have restarted the counter first, if the thread has not moved: `interrupted` is where the signal
 * found it, or 0. Takes nothing from the ring.
 */
bool ps_page_was_throttled(const struct perf_event_mmap_page *page, uint64_t timely, uintptr_t interrupted);

/* Whether a signal has found the thread where its counter overflowed, but for the skid. */
static inline bool ps_is_same_place(uintptr_t overflowed, uintptr_t interrupted)
{
	const uintptr_t skid = 256; /* bytes */

	return overflowed - interrupted + skid < 2 * skid;
}

#endif
