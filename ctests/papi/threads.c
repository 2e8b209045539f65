/* SPDX-License-Identifier: BSD-3-Clause */
/* Many threads at once. This is also the program to run under ThreadSanitizer. */
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

enum {
	THREADS = 256,
	STACK_SIZE = 1 << 20
};

static pthread_barrier_t together;

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	CHECK_EQ(pthread_create(&thread, &attributes, run, argument), 0);
	pthread_attr_destroy(&attributes);
	return thread;
}

static void in_thread(void *(*run)(void *), void *argument)
{
	CHECK_EQ(pthread_join(start_thread(run, argument), NULL), 0);
}

static void look_up_names(int number)
{
	char name[PAPI_MAX_STR_LEN];

	CHECK_EQ(code_of("PAPI_TOT_INS"), PAPI_TOT_INS);
	CHECK_EQ(PAPI_query_named_event("PAPI_TOT_CYC") == PAPI_OK, has_hardware_pmu());
	CHECK_PAPI(PAPI_query_named_event("perf::NO-SUCH-EVENT"), PAPI_ENOEVNT);
	OK(PAPI_query_named_event("pmuscope:::BACKEND"));
	OK(PAPI_event_code_to_name(code_of(nth_fault_event(number)), name));
	CHECK_TEXT(name, nth_fault_event(number));
}

static void *look_up_and_count(void *argument)
{
	int number = *(const int *)argument;
	long pages = 200 + 10L * number;
	long long counts[3];

	context("thread %d", number);
	OK(PAPI_register_thread());
	pthread_barrier_wait(&together);
	look_up_names(number);
	int set = SET_OF("perf::MINOR-FAULTS", nth_fault_event(number));
	if (has_hardware_pmu())
		ADD(set, "PAPI_TOT_INS");

	OK(PAPI_start(set));
	pthread_barrier_wait(&together);
	touch_pages(pages);
	pthread_barrier_wait(&together);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[0], pages);
	CHECK_FAULTS(counts[1], pages);

	destroy_set(set);
	OK(PAPI_unregister_thread());
	return NULL;
}

static void need_descriptors(rlim_t count)
{
	struct rlimit limit;
	CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
	if (limit.rlim_max < count)
		skip("the limit on open files is below %d", (int)count);
	limit.rlim_cur = limit.rlim_max;
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

TEST(every_thread_gets_its_own_counts)
{
	pthread_t threads[THREADS];
	int numbers[THREADS];
	need_descriptors((rlim_t)THREADS * (has_hardware_pmu() ? 8 : 3));
	init_papi_with_threads();

	pthread_barrier_init(&together, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		threads[i] = start_thread(look_up_and_count, &numbers[i]);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(open_counters(), 0);
}

static volatile sig_atomic_t signals;

static void on_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
	signals++;
}

static void *build_and_work(void *argument)
{
	int *set = argument;

	OK(PAPI_register_thread());
	*set = SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS");
	for (int round = 0; round < 3; round++) {
		if (round == 1)
			OK(PAPI_overflow(*set, code_of("perf::PAGE-FAULTS"), 1000, 0, on_overflow));
		pthread_barrier_wait(&together);
		pthread_barrier_wait(&together);
		touch_pages(3000);
		sleep_ms(1); /* ThreadSanitizer holds signals back until such a call */
		pthread_barrier_wait(&together);
		pthread_barrier_wait(&together);
	}
	CHECK_FAULTS(count_pages(*set, 500)[0], 500);
	destroy_set(*set);
	OK(PAPI_unregister_thread());
	return NULL;
}

/* One thread starts and stops the set that a worker has built. */
TEST(a_set_counts_the_thread_that_built_it)
{
	int set = PAPI_NULL;
	long long counts[2];
	init_papi_with_threads();
	pthread_barrier_init(&together, NULL, 2);
	pthread_t worker = start_thread(build_and_work, &set);

	for (int round = 0; round < 3; round++) {
		pthread_barrier_wait(&together);
		if (round == 2) /* which closes the counters */
			OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
		OK(PAPI_start(set));
		pthread_barrier_wait(&together);
		touch_pages(1000);
		pthread_barrier_wait(&together);
		OK(PAPI_stop(set, counts));
		CHECK_FAULTS(counts[round < 2], 3000);
		CHECK_EQ(signals, 3L * round);
		pthread_barrier_wait(&together);
	}
	CHECK_EQ(pthread_join(worker, NULL), 0);
	CHECK_EQ(open_counters(), 0);
}

static void *add_faults(void *set)
{
	OK(PAPI_register_thread());
	ADD(*(const int *)set, "perf::PAGE-FAULTS");
	CHECK_FAULTS(count_pages(*(const int *)set, 3000)[0], 3000);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(a_set_whose_builder_has_exited_waits_for_another_add)
{
	init_papi_with_threads();
	int set = SET_OF("perf::MINOR-FAULTS");

	in_thread(add_faults, &set);
	sleep_ms(100); /* a join returns before the kernel is done with the thread */
	CHECK_PAPI(PAPI_start(set), PAPI_EINVAL);
	ADD(set, "perf::MAJOR-FAULTS");
	CHECK_FAULTS(count_pages(set, 1000)[1], 1000);
}

static void *read_from_outside(void *set)
{
	long long count = 0;
	OK(PAPI_register_thread());
	touch_pages(3000);
	OK(PAPI_read(*(const int *)set, &count));
	CHECK_RANGE(count, 1000, 2000);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(another_thread_can_read_a_running_set)
{
	init_papi_with_threads();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_start(set));
	touch_pages(1000);
	in_thread(read_from_outside, &set);
	OK(PAPI_stop(set, NULL));
}

static void *leave_a_set_behind(void *unused)
{
	(void)unused;
	OK(PAPI_register_thread());
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 500)[0], 500);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(unregistering_a_thread_closes_its_counters)
{
	init_papi_with_threads();
	for (int i = 0; i < 20; i++)
		in_thread(leave_a_set_behind, NULL);
	CHECK_EQ(open_counters(), 0);
}
