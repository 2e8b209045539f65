/* SPDX-License-Identifier: BSD-3-Clause */
/* That the self-test's kernels do what their known answers assume. No PMU is needed. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/concept.h"
#include "tool/selftest_loops.h"

#include <cmocka.h>

#ifdef SELFTEST_HAS_LOOPS
static const struct selftest_caches caches = {
        .line = 64, .level1 = 32 << 10, .level2 = 1 << 20, .level3 = 12 << 20};

/* The instructions of a run and of what surrounds it; 0 where a process cannot be traced. */
static long single_step(const struct selftest_kernel *kernel, struct selftest_work *work, uint64_t iterations)
{
	pid_t child = fork();
	long steps = 0;
	int status;

	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP))
			kernel->loop(work, iterations);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	for (; WIFSTOPPED(status); steps++) {
		assert_int_equal(WSTOPSIG(status), steps ? SIGTRAP : SIGSTOP);
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	assert_true(WIFEXITED(status));
	return steps;
}

static void check_instructions(const struct selftest_kernel *kernel, const struct selftest_check *check)
{
	struct selftest_work work = {0};
	const char *refusal = kernel->prepare ? kernel->prepare(&work, &caches) : NULL;

	if (refusal) {
		print_message("%s is skipped: %s\n", kernel->name, refusal);
		selftest_release(&work);
		return;
	}

	uint64_t iterations = work.jumps ? work.jumps : 256;
	long once = single_step(kernel, &work, iterations),
	     twice = single_step(kernel, &work, 2 * iterations);
	double counted = (double)(twice - once) / (double)iterations;
	selftest_release(&work);
	if (!once) {
		print_message("skipped: this process may not trace another\n");
		skip();
	}
	if (counted < check->low || counted > check->high)
		fail_msg("%s has %g instructions, not %g to %g", kernel->name, counted, check->low,
		         check->high);
}

static void kernels_have_the_instructions_that_they_claim(void **state)
{
	int checked = 0;

	(void)state;
	for (const struct selftest_kernel *kernel = selftest_kernels; kernel->name; kernel++) {
		for (const struct selftest_check *check = kernel->checks; check->concept; check++) {
			if (!strcmp(check->concept, "TOT_INS")) {
				check_instructions(kernel, check);
				checked++;
			}
		}
	}
	assert_true(checked > 10);
}

static void checks_name_concepts_of_a_thread(void **state)
{
	(void)state;
	for (const struct selftest_kernel *kernel = selftest_kernels; kernel->name; kernel++) {
		for (const struct selftest_check *check = kernel->checks; check->concept; check++) {
			const struct ps_concept *concept = ps_concept_named(check->concept);

			assert_true(concept && !concept->is_shared);
			assert_true(!check->per || ps_concept_named(check->per));
			assert_true(check->low < check->high);
		}
	}
}

static void check_chain(selftest_prepare *prepare, size_t size, size_t stride)
{
	struct selftest_work work = {0};
	size_t links = 0, neighbours = 0;

	assert_null(prepare(&work, &caches));
	assert_int_equal(work.size, size);
	do {
		const char *from = work.cursor;

		selftest_chase(&work, 1);
		neighbours += (size_t)labs((const char *)work.cursor - from) < 2 * stride;
	} while (++links <= size / stride && work.cursor != work.memory);
	assert_int_equal(links, size / stride);
	assert_true(neighbours < 16);
	selftest_release(&work);
}

static void a_chain_is_one_random_cycle_that_fits_its_cache(void **state)
{
	(void)state;
	check_chain(selftest_in_level1, 8 << 10, caches.line);
	check_chain(selftest_in_level2, caches.level2 / 2, caches.line);
	check_chain(selftest_in_level3, caches.level3 / 2, caches.line);
}

static void a_cache_that_cannot_be_singled_out_is_refused(void **state)
{
	const struct selftest_caches close = {.line = 64, .level2 = 4 << 20, .level3 = 6 << 20};
	const struct selftest_caches vast = {.line = 64, .level3 = (size_t)1 << 50};
	struct selftest_work work = {0};

	(void)state;
	assert_non_null(selftest_in_level2(&work, &close));
	assert_non_null(selftest_in_level3(&work, &close));
	assert_non_null(selftest_in_memory(&work, &vast));
	assert_null(work.memory);
}

/* The C library asks the processor, where we ask the kernel. */
static void cache_sizes_agree_with_the_c_library(void **state)
{
	long level1 = sysconf(_SC_LEVEL1_DCACHE_SIZE);
	struct selftest_caches found;
	size_t agreeing = 0, known = 0;

	(void)state;
	selftest_read_caches(&found, "/nonexistent", 0);
	assert_true(found.line && !found.level1 && !found.level2 && !found.level3);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		selftest_read_caches(&found, "", cpu);
		known += found.level1 != 0;
		agreeing += found.level1 == (size_t)level1;
	}
	if (level1 <= 0 || !known) {
		print_message("skipped: this machine does not tell its cache sizes\n");
		skip();
	}
	assert_true(agreeing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        cmocka_unit_test(kernels_have_the_instructions_that_they_claim),
	        cmocka_unit_test(checks_name_concepts_of_a_thread),
	        cmocka_unit_test(a_chain_is_one_random_cycle_that_fits_its_cache),
	        cmocka_unit_test(a_cache_that_cannot_be_singled_out_is_refused),
	        cmocka_unit_test(cache_sizes_agree_with_the_c_library),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
	puts("skipped: the self-test has no kernels for this architecture");
	return 77;
}
#endif
