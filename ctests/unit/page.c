/* SPDX-License-Identifier: BSD-3-Clause */
/* The mapped page, with a made-up counter and ring in the kernel's place. */
#include "support.h"

#include <string.h>

#include "kernel/page.h"

static struct {
	struct perf_event_mmap_page page;
	uint64_t ring[8];
} mapped;

static uint64_t hardware;
static uint32_t asked_for;
static int reads;

static uint64_t counter(uint32_t number)
{
	asked_for = number;
	reads++;
	return hardware;
}

static uint64_t mask_of(unsigned width)
{
	return UINT64_MAX >> (64 - width);
}

/* What the kernel does when it puts an event that has counted `count` on a counter, `left` short of wrapping.
 */
static void schedule(unsigned width, uint64_t count, uint64_t left)
{
	mapped.page = (struct perf_event_mmap_page){.lock = mapped.page.lock + 2,
	                                            .index = 3,
	                                            .offset = (int64_t)(count + left),
	                                            .pmc_width = (uint16_t)width};
	hardware = -left & mask_of(width);
	reads = 0;
}

TEST(a_counter_reads_right_on_both_sides_of_its_wrap)
{
	static const unsigned widths[] = {32, 40, 48, 64};

	for (int round = 0; round < 1000; round++) {
		unsigned width = widths[random_below(PS_COUNT(widths))];
		uint64_t before = random_bits() >> 2, left = 1 + (random_bits() & mask_of(width - 2));
		uint64_t events = round % 2 ? left + random_below(1000) : random_bits() % left, count = 0;

		schedule(width, before, left);
		hardware = (hardware + events) & mask_of(width);
		CHECK(ps_page_count(&mapped.page, counter, &count));
		CHECK_EQ(count, before + events);
		CHECK_EQ(asked_for, 2);
	}
}

TEST(an_event_off_the_pmu_touches_no_counter)
{
	uint64_t count;

	schedule(48, 1000, 50);
	mapped.page.index = 0;
	CHECK(!ps_page_count(&mapped.page, counter, &count));
	CHECK_EQ(reads, 0);
}

static uint64_t preempted_counter(uint32_t number)
{
	if (reads)
		return counter(number);
	schedule(48, 7000, 1 << 20);
	reads = 1;
	return 123456789; /* another thread's event, by now */
}

TEST(a_read_that_the_kernel_interrupts_is_made_again)
{
	uint64_t count = 0;

	schedule(48, 1000, 50);
	CHECK(ps_page_count(&mapped.page, preempted_counter, &count));
	CHECK_EQ(count, 7000);
}

static void put_word(uint64_t word)
{
	mapped.ring[mapped.page.data_head / sizeof word % PS_COUNT(mapped.ring)] = word;
	mapped.page.data_head += sizeof word;
}

static void put_header(uint32_t type, size_t words)
{
	struct perf_event_header header = {.type = type, .size = (uint16_t)((1 + words) * sizeof(uint64_t))};
	uint64_t word;

	memcpy(&word, &header, sizeof word);
	put_word(word);
}

TEST(the_ring_gives_samples_and_losses_across_its_end)
{
	uintptr_t address;

	mapped.page = (struct perf_event_mmap_page){.data_offset = sizeof mapped.page,
	                                            .data_size = sizeof mapped.ring};
	for (uintptr_t round = 1; round <= 16; round++) {
		put_header(PERF_RECORD_THROTTLE, 1);
		put_word(99);
		put_header(PERF_RECORD_SAMPLE, 1);
		put_word(round << 12);
		put_header(PERF_RECORD_LOST, 2);
		put_word(99);
		put_word(round + 1);

		CHECK_EQ(ps_page_take_overflows(&mapped.page, true, &address), 0);
		CHECK_EQ(ps_page_take_overflows(&mapped.page, false, &address), 1);
		CHECK_EQ(address, round << 12);
		CHECK_EQ(ps_page_take_overflows(&mapped.page, false, &address), round + 1);
		CHECK_EQ(address, 0);
		CHECK_EQ(ps_page_take_overflows(&mapped.page, false, &address), 0);
		CHECK_EQ(mapped.page.data_tail, mapped.page.data_head);
	}
}
