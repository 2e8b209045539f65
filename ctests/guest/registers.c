/* SPDX-License-Identifier: BSD-3-Clause */
/* The emulated PMU is as unforgiving as silicon, where the other tests rely on that. PAPI is not used. */
#include "x86.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_raw(unsigned long long encoding, int leader)
{
	return open_rival((struct perf_event_attr){.type = PERF_TYPE_RAW, .config = encoding}, 0, -1, leader);
}

static long long count_of(int fd)
{
	long long count;

	CHECK_EQ(read(fd, &count, sizeof count), sizeof count);
	return count;
}

/* A mapped event allows the instruction. */
static void run_rdpmc(void *counter)
{
	CHECK(mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, open_raw(INSTRUCTIONS, -1), 0) !=
	      MAP_FAILED);
	__asm__ volatile("rdpmc" : : "c"(*(unsigned *)counter) : "eax", "edx");
}

TEST(rdpmc_of_an_absent_counter_faults)
{
	unsigned first = 0, eighth_fixed = 1U << 30 | 7;
	int status;

	join_child(fork_child(run_rdpmc, &first));
	CHECK(waitpid(fork_child(run_rdpmc, &eighth_fixed), &status, 0) > 0);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

/* For Xeons from Ice Lake on. The last event can count only on the first four counters. */
TEST(xeon_events_count_only_on_their_counters)
{
	const unsigned long long lines_replaced = 0x0151;

	pin_to_cpu(CORE_CPU);
	int leader = open_raw(nth_encoding(0), -1);
	for (int i = 1; i < 4; i++)
		open_raw(nth_encoding(i), leader);
	int last = open_raw(lines_replaced, leader);
	work(10);
	CHECK_EQ(count_of(leader), 10 * rate_of(nth_encoding(0)));
	CHECK_EQ(count_of(last), kernel_knows_processor() ? 10 * rate_of(lines_replaced) : 0);
}
