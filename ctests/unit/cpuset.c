/* SPDX-License-Identifier: BSD-3-Clause */
/* CPU sets, against an array of flags as the model. */
#include "support.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
	ROUNDS = 300
};

struct sample {
	struct ps_cpuset set;
	bool has[PS_MAX_CPUS];
};

static void make_sample(struct sample *sample)
{
	unsigned span = random_below(2) ? PS_MAX_CPUS : 130;

	memset(sample, 0, sizeof *sample);
	for (unsigned runs = random_below(12); runs; runs--) {
		unsigned cpu = random_below(span);
		for (unsigned left = 1 + random_below(70); left && cpu < PS_MAX_CPUS; left--, cpu++) {
			sample->has[cpu] = true;
			ps_cpuset_add(&sample->set, (int)cpu);
		}
	}
}

TEST(a_list_reads_back_as_it_was_written)
{
	static struct sample sample;
	struct ps_cpuset again;

	for (int round = 0; round < ROUNDS; round++) {
		make_sample(&sample);
		CHECK(ps_cpuset_parse(&again, cpus_text(&sample.set)));
		for (int cpu = 0; cpu < PS_MAX_CPUS; cpu++)
			CHECK_EQ(ps_cpuset_has(&again, cpu), sample.has[cpu]);
	}
}

TEST(a_mask_reads_as_its_bits)
{
	static const char *const malformed[] = {"", ",", "1,", "0-3", "100000000", "0x1"};
	static struct sample sample;
	struct ps_cpuset set;
	char mask[PS_MAX_CPUS / 32 * 9 + 16];

	for (int round = 0; round < ROUNDS; round++) {
		char *end = mask;

		make_sample(&sample);
		for (int word = PS_MAX_CPUS / 64 - 1; word >= 0; word--)
			end += sprintf(end, ",%08x,%08x", (unsigned)(sample.set.words[word] >> 32),
			               (unsigned)sample.set.words[word]);
		CHECK(ps_cpuset_parse_mask(&set, mask + 1));
		CHECK(ps_cpuset_equal(&set, &sample.set));
	}
	memmove(mask + 1, mask, strlen(mask) + 1);
	mask[0] = '1'; /* one CPU past the limit */
	CHECK(!ps_cpuset_parse_mask(&set, mask));
	for (size_t i = 0; i < PS_COUNT(malformed); i++)
		CHECK(!ps_cpuset_parse_mask(&set, malformed[i]));
	CHECK(ps_cpuset_parse_mask(&set, "3,000000f0"));
	CHECK_TEXT(cpus_text(&set), "4-7,32-33");
}

TEST(operations_agree_with_the_model)
{
	static struct sample a;
	static struct sample b;

	for (int round = 0; round < ROUNDS; round++) {
		int in_a = 0;
		int in_b = 0;
		int in_both = 0;
		int last = -1;

		make_sample(&a);
		make_sample(&b);
		for (int cpu = 0; cpu < PS_MAX_CPUS; cpu++) {
			in_a += a.has[cpu];
			in_b += b.has[cpu];
			in_both += a.has[cpu] && b.has[cpu];
			if (a.has[cpu]) {
				CHECK_EQ(ps_cpuset_next(&a.set, last), cpu);
				last = cpu;
			}
		}
		CHECK_EQ(ps_cpuset_next(&a.set, last), -1);
		CHECK_EQ(ps_cpuset_count(&a.set), in_a);
		CHECK_EQ(ps_cpuset_intersects(&a.set, &b.set), in_both > 0);
		CHECK_EQ(ps_cpuset_within(&a.set, &b.set), in_both == in_a);
		CHECK_EQ(ps_cpuset_equal(&a.set, &b.set), in_both == in_a && in_both == in_b);

		struct ps_cpuset both = a.set;
		ps_cpuset_intersect(&both, &b.set);
		CHECK_EQ(ps_cpuset_count(&both), in_both);
		ps_cpuset_unite(&a.set, &b.set);
		CHECK_EQ(ps_cpuset_count(&a.set), in_a + in_b - in_both);
	}
}

TEST(malformed_lists_are_refused)
{
	static const char *const lists[] = {
	        "-1", "1-",  "3-1",  ",",      "1,",    "1,,2",       "0x3",
	        "ff", "1 2", "8192", "0-8192", "1-2-3", "4294967297", "18446744073709551617",
	};
	struct ps_cpuset set;

	for (size_t i = 0; i < PS_COUNT(lists); i++)
		if (ps_cpuset_parse(&set, lists[i]))
			FAIL("\"%s\" was accepted", lists[i]);
	CHECK(ps_cpuset_parse(&set, "8191,0-2,1,4"));
	CHECK_TEXT(cpus_text(&set), "0-2,4,8191");
	CHECK(!ps_cpuset_has(&set, -1));
	CHECK(!ps_cpuset_has(&set, PS_MAX_CPUS));
}

TEST(the_longest_list_fits_and_a_cut_one_says_so)
{
	struct ps_cpuset set = {0};
	char list[12];

	for (int cpu = 0; cpu < PS_MAX_CPUS; cpu++)
		if (cpu % 3 != 2)
			ps_cpuset_add(&set, cpu);
	CHECK(!strstr(cpus_text(&set), "..."));
	ps_cpuset_format(&set, list, sizeof list);
	CHECK_TEXT(list, "0-1,3-4,...");
}

TEST(affinity_is_the_kernels)
{
	struct ps_cpuset set;

	memset(&set, 0xff, sizeof set);
	CHECK_EQ(ps_cpuset_affinity(&set, 0), 0);
	CHECK(ps_cpuset_has(&set, sched_getcpu()));
	CHECK(ps_cpuset_count(&set) < PS_MAX_CPUS);
	CHECK_EQ(ps_cpuset_affinity(&set, INT32_MAX), -ESRCH);
}
