/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared units on Linux's own drivers: RAPL, and AMD's L3, data fabric and memory controllers. */
#include "x86.h"

#include <string.h>

/* What each package does. 8 units of energy are a whole number of nanojoules. */
#define PACKAGE_0 3200LL
#define PACKAGE_1 96LL
#define MACHINE (PACKAGE_0 + PACKAGE_1)
#define NANOJOULES(units) ((units) / 8 * 1953125)

static void begin_with(const char *pmu, const char *file)
{
	if (!pmu_has(pmu, file))
		skip("this kernel has no %s/%s for this processor", pmu, file);
	init_verbose();
}

static long long count_on_both(const char *name)
{
	context("%s", name);
	int set = SET_OF(name);
	OK(PAPI_start(set));
	work_on(2, PACKAGE_0);
	work_on(7, PACKAGE_1);
	long long count = stop_first(set);
	destroy_set(set);
	return count;
}

TEST(energy_of_packages)
{
	begin_with("power", "events/energy-pkg");
	CHECK_EQ(count_on_both("concept::ENERGY_PACKAGE"), NANOJOULES(MACHINE * PACKAGE_ENERGY));
	CHECK_EQ(count_on_both("power::energy-pkg:package=1"), NANOJOULES(PACKAGE_1 * PACKAGE_ENERGY));
}

/* Linux 5.10 takes Sapphire Rapids' meter for an older Xeon's, so there a refusal is right too. */
TEST(energy_of_memory)
{
	begin_with("power", "events/energy-ram");
	if (!kernel_knows_processor() && PAPI_query_named_event("concept::ENERGY_DRAM") != PAPI_OK) {
		CHECK_CONTAINS(refusal(empty_set(0), "concept::ENERGY_DRAM"), "kernel");
		return;
	}
	CHECK_EQ(count_on_both("concept::ENERGY_DRAM:package=0"), NANOJOULES(PACKAGE_0 * DRAM_ENERGY));
}

/* The meter has 32 bits. */
TEST(energy_across_the_wrap_of_the_meter)
{
	const long long step = 1LL << 30;

	begin_with("power", "events/energy-pkg");
	int set = SET_OF("concept::ENERGY_PACKAGE");
	OK(PAPI_start(set));
	for (int steps = 1; steps <= 9; steps++) {
		work(step);
		CHECK_EQ(read_first(set), NANOJOULES(steps * step * PACKAGE_ENERGY));
	}
}

TEST(amd_third_level_caches)
{
	begin_with("amd_l3", "");
	CHECK_EQ(count_on_both("concept::SHARED_L3_ACCESSES"), MACHINE * rate_of(0xff04));
	CHECK_EQ(count_on_both("concept::SHARED_L3_MISSES:l3=1"), PACKAGE_1 * rate_of(0x0104));
	CHECK_EQ(count_on_both("amd_l3::event=0x90:cpu=3"), PACKAGE_0 * rate_of(0x0090));
}

/* The code's high bits go above the unit mask. */
TEST(amd_data_fabric)
{
	begin_with("amd_df", "");
	CHECK_EQ(count_on_both("amd_df::event=0x1c7:umask=0x38"), MACHINE * rate_of(0x1000038c7));
	CHECK_EQ(count_on_both("amd_df::event=0x07:umask=0x38:package=1"), PACKAGE_1 * rate_of(0x3807));
}

TEST(amd_memory_controllers)
{
	const long long channels = MEMORY_CHANNELS * (MEMORY_CHANNELS + 1) / 2; /* the sum of their weights */
	const long long read = 64 * channels * rate_of(0x10a), written = 64 * channels * rate_of(0x20a);

	begin_with("amd_umc_0", "");
	CHECK_EQ(count_on_both("concept::MEM_READ_BYTES"), MACHINE * read);
	CHECK_EQ(count_on_both("concept::MEM_WRITE_BYTES:package=1"), PACKAGE_1 * written);
	CHECK_EQ(count_on_both("concept::MEM_BYTES:package=0"), PACKAGE_0 * (read + written));
	CHECK_EQ(count_on_both("amd_umc_3::event=0x0a:rdwrmask=1"), PACKAGE_1 * 2 * rate_of(0x10a));
}

/* Twelve channels. The high bits of their unit masks go to bits 24 to 27. */
static long long channel_bytes(unsigned long long mask)
{
	long long bytes = 0;

	for (unsigned long long code = 0x01f; code <= 0x2df; code += 0x40)
		bytes += 64 * rate_of(code >> 8 << 32 | mask >> 8 << 24 | (mask & 0xff) << 8 | (code & 0xff));
	return bytes;
}

TEST(amd_memory_from_the_fabric)
{
	if (cpuinfo_number("cpu family") < 25 ||
	    (cpuinfo_number("cpu family") == 25 && cpuinfo_number("model") < 16) || pmu_has("amd_umc_0", ""))
		skip("this takes Zen 4 or later, and a kernel without amd_umc");
	begin_with("amd_df", "");
	if (!strstr(first_line(DEVICES "/amd_df/format/umask"), "24-27")) {
		CHECK(PAPI_query_named_event("concept::MEM_READ_BYTES") != PAPI_OK);
		return;
	}
	CHECK_EQ(count_on_both("concept::MEM_READ_BYTES"), MACHINE * channel_bytes(0xffe));
	CHECK_EQ(count_on_both("concept::MEM_WRITE_BYTES:package=1"), PACKAGE_1 * channel_bytes(0xfff));
	CHECK_CONTAINS(refusal(empty_set(0), "concept::MEM_BYTES"), "multiplex");

	int set = turn_taking_set(0);
	ADD(set, "concept::MEM_BYTES");
	OK(PAPI_start(set));
	long long truth = (channel_bytes(0xffe) + channel_bytes(0xfff)) * work_for(0, 800, 1);
	long long estimate = stop_first(set);
	note("%lld for %lld", estimate, truth);
	CHECK(estimate > 0); /* how near it comes takes a steady clock, and is for estimates.c */
}

/* These two are on the test uncore. Its memory controllers read 3 lines, and the on-package memory 5 halves.
 */
TEST(sapphire_memory_includes_the_unnamed_on_package_units)
{
	begin_with("uncore_type_14_0", "");
	CHECK_EQ(count_on_both("concept::MEM_READ_BYTES"), MACHINE * (3 * 64 + 5 * 32));
}

static void count_if_m2m(const PAPI_event_info_t *event, void *unused)
{
	(void)unused;
	if (strstr(event->symbol, "uncore_m2m"))
		CHECK_EQ(count_on_both(event->symbol), PACKAGE_0);
}

TEST(emerald_unit_that_one_package_lacks_is_listed_only_as_it_counts)
{
	begin_with("uncore_m2m_0", "");
	CHECK_EQ(count_on_both("uncore_m2m::requests:package=0"), PACKAGE_0);
	CHECK(each_listed(1, count_if_m2m, NULL) > 0);
}

/* Zen 2 and 3 have four counters for their eight channels. */
TEST(amd_memory_that_needs_multiplexing_says_so)
{
	const char *name = "concept::MEM_BYTES";
	PAPI_event_info_t info;

	begin_with("amd_df", "");
	if (PAPI_event_name_to_code(name, &(int){0}) != PAPI_OK)
		skip("this kernel gives no memory traffic for this processor");

	bool fits = PAPI_add_named_event(empty_set(0), name) == PAPI_OK;
	OK(PAPI_get_event_info(code_of(name), &info));
	CHECK_EQ(!strstr(info.long_descr, "Needs multiplexing"), fits);
	CHECK_EQ(count_listed(0, name), fits);
	CHECK_EQ(!strstr(output_of("./pmuscope list | grep concept::MEM_BYTES", 0), "needs multiplexing"),
	         fits);
	ADD(turn_taking_set(0), name);
}
