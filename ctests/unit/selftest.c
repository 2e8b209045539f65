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
