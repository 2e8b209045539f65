/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI_profil and PAPI_sprofil, on work at known places in the code. */
#include "support.h"

#include <stdint.h>

enum {
	BUCKETS = 1024,
	SCALE = 65536 /* a bucket for every two bytes */
};

static long long hits(const uint32_t *buckets)
{
	long long sum = 0;
	for (int i = 0; i < BUCKETS; i++)
		sum += buckets[i];
	return sum;
}

static PAPI_sprofil_t region(uint32_t *buckets, char *start, const char *end)
{
	size_t used = ((uintptr_t)end - (uintptr_t)start) / 2;
	CHECK(used <= BUCKETS);
	return (PAPI_sprofil_t){buckets, (unsigned)(used * sizeof *buckets), start, SCALE};
}

static void fault_in_both_places(int set)
{
	OK(PAPI_start(set));
	fault_here(10000);
	fault_there(30000);
	OK(PAPI_stop(set, NULL));
}

TEST(profil_finds_the_place)
{
	uint32_t buckets[BUCKETS] = {0};
	PAPI_sprofil_t here = region(buckets, fault_here_start, fault_here_end);
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK", "perf::PAGE-FAULTS"), code = code_of("perf::PAGE-FAULTS");

	OK(PAPI_profil(buckets, here.pr_size, here.pr_off, SCALE, set, code, 200, PAPI_PROFIL_BUCKET_32));
	fault_in_both_places(set);
	long long found = hits(buckets);
	CHECK_RANGE(found, 49, 51);

	OK(PAPI_profil(buckets, here.pr_size, here.pr_off, SCALE, set, code, 0, PAPI_PROFIL_BUCKET_32));
	fault_in_both_places(set);
	CHECK_EQ(hits(buckets), found);
}

TEST(sprofil_tells_two_places_apart)
{
	uint32_t here[BUCKETS] = {0}, there[BUCKETS] = {0};
	PAPI_sprofil_t regions[] = {region(here, fault_here_start, fault_here_end),
	                            region(there, fault_there_start, fault_there_end)};
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_sprofil(regions, 2, set, code_of("perf::PAGE-FAULTS"), 200, PAPI_PROFIL_BUCKET_32));
	fault_in_both_places(set);
	CHECK_RANGE(hits(here), 49, 51);
	CHECK_RANGE(hits(there), 149, 151);
	destroy_set(set);
	CHECK_EQ(open_counters(), 0);
}

TEST(two_events_have_a_profile_each)
{
	uint32_t coarse[BUCKETS] = {0}, fine[BUCKETS] = {0};
	PAPI_sprofil_t first = region(coarse, fault_here_start, fault_here_end);
	PAPI_sprofil_t second = region(fine, fault_here_start, fault_here_end);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::MINOR-FAULTS");

	OK(PAPI_sprofil(&second, 1, set, code_of("perf::MINOR-FAULTS"), 200, PAPI_PROFIL_BUCKET_32));
	OK(PAPI_sprofil(&first, 1, set, code_of("perf::PAGE-FAULTS"), 1000, PAPI_PROFIL_BUCKET_32));
	fault_in_both_places(set);
	CHECK_RANGE(hits(coarse), 9, 11);
	CHECK_RANGE(hits(fine), 49, 51);
}

extern char spin_start[] __asm__("__start_spin_code");
extern char spin_end[] __asm__("__stop_spin_code");

UNSANITIZED __attribute__((section("spin_code"))) static void spin_here(long long nanoseconds)
{
	for (long long end = thread_time_ns() + nanoseconds; thread_time_ns() < end;)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
}

TEST(forced_software_profil)
{
	uint32_t buckets[BUCKETS] = {0};
	PAPI_sprofil_t loop = region(buckets, spin_start, spin_end);
	long long clock = 0;
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");

	OK(PAPI_sprofil(&loop, 1, set, code_of("perf::TASK-CLOCK"), 20 * MILLISECOND,
	                PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_FORCE_SW));
	OK(PAPI_start(set));
	spin_here(400 * MILLISECOND);
	OK(PAPI_stop(set, &clock));
	CHECK_RANGE(hits(buckets), 3, clock / (20 * MILLISECOND));
}
