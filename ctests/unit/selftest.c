/* SPDX-License-Identifier: BSD-3-Clause */
/* That the self-test's kernels do what their known answers assume. No PMU is needed. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "table/concept.h"
#include "tool/selftest/loops.h"
#include "tool/selftest/vector.h"

enum {
	MOST_DOUBLES = SELFTEST_WIDEST / sizeof(double),
	BLOCKS = 3,
};

static void check_unit(const struct selftest_vector *unit, void (*check)(const struct selftest_vector *unit))
{
	context("%s", unit->name);
	note("%s %s", unit->name, unit->width() ? "runs" : "is skipped: the processor lacks it");
	if (unit->width())
		check(unit);
}

static void check_each_unit(void (*check)(const struct selftest_vector *unit))
{
	for (const struct selftest_vector *unit = selftest_vectors; unit->name; unit++)
		check_unit(unit, check);
	check_unit(&selftest_plain_c, check);
}

/* With a factor of 2, each multiply-add triples one element. None of the products is rounded. */
static void check_arithmetic(const struct selftest_vector *unit)
{
	double doubles[(SELFTEST_CHAINS + 1) * MOST_DOUBLES];
	float singles[(SELFTEST_CHAINS + 1) * MOST_DOUBLES * 2];
	size_t lanes = unit->width() / sizeof(double), sums = SELFTEST_CHAINS * lanes;
	uint64_t operations = 0, growth = 1;

	for (size_t i = 0; i < sums + lanes; i++) {
		doubles[i] = i < sums ? (double)i + 1 : 2;
		singles[2 * i] = singles[2 * i + 1] = (float)doubles[i];
	}
	unit->doubles(doubles, 2);
	unit->singles(singles, 2);
	for (; (double)growth < doubles[0]; growth *= 3)
		operations += 2 * sums;
	for (size_t i = 0; i < sums; i++) {
		CHECK(doubles[i] == (double)(growth * (i + 1)));
		CHECK(singles[2 * i] == (float)doubles[i] && singles[2 * i + 1] == (float)doubles[i]);
	}
	CHECK_EQ(selftest_compute_doubles(unit, 2), operations);
	CHECK_EQ(selftest_compute_singles(unit, 2), 2 * operations);
}

TEST(vector_units_do_the_operations_that_they_claim)
{
	check_each_unit(check_arithmetic);
}

/* The arrays go on past the blocks, where nothing may change. */
static void check_stream(const struct selftest_vector *unit, enum selftest_stream_kind kind)
{
	double a[(BLOCKS + 1) * SELFTEST_BLOCK * MOST_DOUBLES], b[LENGTH(a)];
	double sums[SELFTEST_BLOCK * MOST_DOUBLES] = {0};
	int count = BLOCKS * SELFTEST_BLOCK * (int)(unit->width() / sizeof(double));
	long long missing = 0;

	for (int i = 0; i < LENGTH(a); i++) {
		a[i] = i + 1;
		b[i] = 1000 + 7 * i;
	}
	unit->streams[kind](a, b, sums, BLOCKS);
	for (int i = 0; i < LENGTH(a); i++) {
		long long x = i + 1, y = 1000 + 7 * i;
		bool adds = i < count && kind == SELFTEST_ADD, swaps = i < count && kind == SELFTEST_SWAP;

		CHECK_EQ(a[i], adds ? x + y : swaps ? y : x);
		CHECK_EQ(b[i], swaps ? x : y);
		missing += i < count && kind == SELFTEST_DOT ? x * y : 0;
	}
	for (int i = 0; i < LENGTH(sums); i++)
		missing -= (long long)sums[i];
	CHECK_EQ(missing, 0);
}

static void check_streams(const struct selftest_vector *unit)
{
	for (enum selftest_stream_kind kind = 0; kind < SELFTEST_STREAMS; kind++)
		check_stream(unit, kind);
}

TEST(vector_units_stream_every_element_of_their_blocks)
{
	check_each_unit(check_streams);
}

TEST(vector_unit_in_use_is_the_widest)
{
	CHECK(selftest_widest()->width() >= selftest_plain_c.width());
	for (const struct selftest_vector *unit = selftest_vectors; unit->name; unit++)
		CHECK(selftest_widest()->width() >= unit->width() && selftest_widest() != &selftest_plain_c);
}

#ifdef SELFTEST_HAS_LOOPS
static const struct selftest_caches caches = {
        .line = 64, .level1 = 32 << 10, .level2 = 1 << 20, .level3 = 12 << 20};

/* The instructions of a run and of what surrounds it; 0 where a process cannot be traced. */
static long single_step(const struct selftest_workload *kernel, struct selftest_work *work,
                        uint64_t iterations)
{
	pid_t child = fork();
	long steps = 0;
	int status;

	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP))
			kernel->loop(work, iterations);
		_exit(0);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	for (; WIFSTOPPED(status); steps++) {
		CHECK_EQ(WSTOPSIG(status), steps ? SIGTRAP : SIGSTOP);
		CHECK_EQ(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
		CHECK_EQ(waitpid(child, &status, 0), child);
	}
	CHECK(WIFEXITED(status));
	return steps;
}

static void check_instructions(const struct selftest_workload *kernel, const struct selftest_check *check)
{
	struct selftest_work work = {0};
	const char *refusal = kernel->prepare ? kernel->prepare(&work, &caches) : NULL;

	if (refusal) {
		note("%s is skipped: %s", kernel->name, refusal);
		selftest_release(&work);
		return;
	}

	uint64_t iterations = work.jumps ? work.jumps : 256;
	long once = single_step(kernel, &work, iterations),
	     twice = single_step(kernel, &work, 2 * iterations);
	double counted = (double)(twice - once) / (double)iterations;
	selftest_release(&work);
	if (!once)
		skip("this process may not trace another");
	if (counted < check->low || counted > check->high)
		FAIL("%s has %g instructions, not %g to %g", kernel->name, counted, check->low, check->high);
}

TEST(kernels_have_the_instructions_that_they_claim)
{
	int checked = 0;

	for (const struct selftest_workload *kernel = selftest_workloads; kernel->name; kernel++) {
		for (const struct selftest_check *check = kernel->checks; check->concept; check++) {
			if (!strcmp(check->concept, "TOT_INS")) {
				check_instructions(kernel, check);
				checked++;
			}
		}
	}
	CHECK(checked > 10);
}

static const struct selftest_vector *stepped_unit;

static void compute_doubles(struct selftest_work *work, uint64_t iterations)
{
	stepped_unit->doubles(work->memory, iterations);
}

static void compute_singles(struct selftest_work *work, uint64_t iterations)
{
	stepped_unit->singles(work->memory, iterations);
}

/* A step that is not fused takes two instructions, and in SSE2 also a copy. */
static void check_steps(const struct selftest_vector *unit)
{
	static double vectors[(SELFTEST_CHAINS + 1) * MOST_DOUBLES];
	const struct selftest_workload kernels[] = {{.loop = compute_doubles}, {.loop = compute_singles}};
	int each = !strcmp(unit->name, "SSE2") ? 3 : !strcmp(unit->name, "AVX") ? 2 : 1;
	struct selftest_work work = {.memory = (char *)vectors};

	stepped_unit = unit;
	for (int i = 0; unit != &selftest_plain_c && i < LENGTH(kernels); i++) {
		long once = single_step(&kernels[i], &work, 1), twice = single_step(&kernels[i], &work, 2);

		if (!once)
			skip("this process may not trace another");
		CHECK_EQ(twice - once, each * SELFTEST_STEPS + 2);
	}
}

TEST(vector_units_spend_no_instruction_on_anything_else)
{
	check_each_unit(check_steps);
}

TEST(checks_name_concepts_of_a_thread)
{
	for (const struct selftest_workload *kernel = selftest_workloads; kernel->name; kernel++) {
		for (const struct selftest_check *check = kernel->checks; check->concept; check++) {
			const struct ps_concept *concept = ps_concept_named(check->concept);

			CHECK(concept && !concept->is_uncore);
			CHECK(!check->per || ps_concept_named(check->per));
			CHECK(check->low < check->high);
		}
	}
}

static const struct selftest_check *check_of(const struct selftest_workload *kernel, const char *concept)
{
	for (const struct selftest_check *check = kernel->checks; check->concept; check++)
		if (!strcmp(check->concept, concept))
			return check;
	return NULL;
}

TEST(vector_peaks_expect_the_operations_of_the_ceilings)
{
	int checked = 0;

	for (const struct selftest_workload *kernel = selftest_workloads; kernel->name; kernel++) {
		struct selftest_work work = {0};

		if (strncmp(kernel->name, "peak-", 5))
			continue;
		CHECK(!kernel->prepare(&work, &caches));

		const struct selftest_check *check = check_of(kernel, "FP_OPS");
		CHECK_EQ((check->low + check->high) / 2 * (double)work.blocks + 0.1,
		         strstr(kernel->name, "doubles") ? selftest_compute_doubles(selftest_widest(), 1)
		                                         : selftest_compute_singles(selftest_widest(), 1));
		checked++;
	}
	CHECK_EQ(checked, 2);
}

/* As on a Neoverse without EXTLLC: one for each link, which must be beyond twice the bounds. */
TEST(a_third_level_that_counts_the_second_fails)
{
	static const char *const twins[][2] = {{"L3_TCA", "L2_TCA"}, {"L3_DCA", "L2_DCA"},
	                                       {"L3_TCR", "L2_TCR"}, {"L3_TCH", "L2_TCH"},
	                                       {"L3_TCM", "L2_TCM"}, {"L3_DCM", "L2_TCM"}};

	for (size_t i = 0; i < sizeof twins / sizeof *twins; i++) {
		bool is_caught = false;

		for (const struct selftest_workload *kernel = selftest_workloads; kernel->name; kernel++) {
			const struct selftest_check *third = check_of(kernel, twins[i][0]);
			const struct selftest_check *second = check_of(kernel, twins[i][1]);

			is_caught |= third && second && second->low > 0 && 2 * third->high < 1;
		}
		context("%s", twins[i][0]);
		CHECK(is_caught);
	}
}

static void check_chain(selftest_prepare *prepare, size_t size, size_t stride)
{
	struct selftest_work work = {0};
	size_t links = 0, neighbours = 0;

	CHECK(!prepare(&work, &caches));
	CHECK_EQ(work.size, size);
	do {
		const char *from = work.cursor;

		selftest_chase(&work, 1);
		neighbours += (size_t)labs((const char *)work.cursor - from) < 2 * stride;
	} while (++links <= size / stride && work.cursor != work.memory);
	CHECK_EQ(links, size / stride);
	CHECK(neighbours < 16);
	selftest_release(&work);
}

TEST(a_chain_is_one_random_cycle_that_fits_its_cache)
{
	check_chain(selftest_in_level1, 8 << 10, caches.line);
	check_chain(selftest_in_level2, caches.level2 / 2, caches.line);
	check_chain(selftest_in_level3, caches.level3 / 2, caches.line);
}

TEST(a_cache_that_cannot_be_singled_out_is_refused)
{
	const struct selftest_caches close = {.line = 64, .level2 = 4 << 20, .level3 = 6 << 20};
	const struct selftest_caches vast = {.line = 64, .level3 = (size_t)1 << 50};
	struct selftest_work work = {0};

	CHECK(selftest_in_level2(&work, &close));
	CHECK(selftest_in_level3(&work, &close));
	CHECK(selftest_in_memory(&work, &vast));
	CHECK(!work.memory);
}

/* The C library asks the processor, where we ask the kernel. */
TEST(cache_sizes_agree_with_the_c_library)
{
	long level1 = sysconf(_SC_LEVEL1_DCACHE_SIZE);
	struct selftest_caches found;
	size_t agreeing = 0, known = 0;

	selftest_read_caches(&found, "/nonexistent", 0);
	CHECK(found.line && !found.level1 && !found.level2 && !found.level3);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		selftest_read_caches(&found, "", cpu);
		known += found.level1 != 0;
		agreeing += found.level1 == (size_t)level1;
	}
	if (level1 <= 0 || !known)
		skip("this machine does not tell its cache sizes");
	CHECK(agreeing);
}
#else
TEST(the_kernels)
{
	skip("the self-test has no kernels for this architecture");
}
#endif
