/* SPDX-License-Identifier: BSD-3-Clause */
/* Many threads at once. This is also the program to run under ThreadSanitizer. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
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

static void *count_with(void *set)
{
	OK(PAPI_register_thread());
	CHECK_FAULTS(count_pages(*(const int *)set, 3000)[0], 3000);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST_BOTH_MODES(a_set_counts_the_thread_that_starts_it)
{
	init_papi_with_threads();
	int set = SET_OF("perf::PAGE-FAULTS");

	for (int round = 0; round < 3; round++) {
		in_thread(count_with, &set);
		in_thread(count_with, &set); /* which may well get the first one's stack and thread pointer */
		CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
		CHECK_EQ(open_counters(), 1 + round);
		SET_OF("perf::MINOR-FAULTS");
	}
}

static void *fail_to_start(void *set)
{
	OK(PAPI_register_thread());
	CHECK_PAPI(PAPI_start(*(const int *)set), PAPI_EINVAL);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(a_set_that_overflows_belongs_to_its_thread)
{
	init_papi_with_threads();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, count_overflow));

	in_thread(fail_to_start, &set);
	CHECK_FAULTS(count_pages(set, 3000)[0], 3000);
}

static void *fail_to_start_later(void *set)
{
	pthread_barrier_wait(&together);
	return fail_to_start(set);
}

TEST(an_inherited_set_is_started_only_by_a_thread_that_it_counts)
{
	int set = PAPI_NULL;
	init_papi_with_threads();
	pthread_barrier_init(&together, NULL, 2);
	pthread_t elder = start_thread(fail_to_start_later, &set);

	set = SET_OF("perf::PAGE-FAULTS");
	OK(set_inherit(set));
	pthread_barrier_wait(&together);
	CHECK_EQ(pthread_join(elder, NULL), 0);
	in_thread(fail_to_start, &set); /* for all that we can tell, the elder has created it */
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
	ADD(set, "perf::MINOR-FAULTS"); /* an heir that has been joined is no reason to refuse */
}

static void *add_faults(void *set)
{
	OK(PAPI_register_thread());
	ADD(*(const int *)set, "perf::PAGE-FAULTS");
	CHECK_FAULTS(count_pages(*(const int *)set, 3000)[0], 3000);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST_BOTH_MODES(a_set_outlasts_the_thread_that_built_it)
{
	init_papi_with_threads();
	int set = SET_OF("perf::MINOR-FAULTS");

	in_thread(add_faults, &set);
	CHECK_FAULTS(count_pages(set, 1000)[1], 1000);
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

static void *use_natives_unregistered(void *way)
{
	int code = *(const int *)way == 0 ? code_of("perf::PAGE-FAULTS") : PAPI_NATIVE_MASK;
	char name[PAPI_MAX_STR_LEN];
	PAPI_event_info_t info;

	if (*(const int *)way == 1)
		OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, 0));
	if (*(const int *)way == 2)
		OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
	if (*(const int *)way == 3)
		OK(PAPI_query_event(code));
	if (*(const int *)way == 4)
		OK(PAPI_event_code_to_name(code, name));
	OK(PAPI_get_event_info(code, &info));
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(a_new_thread_may_begin_with_a_native_event)
{
	init_papi_with_threads();
	for (int way = 0; way < 6; way++)
		in_thread(use_natives_unregistered, &way);
}

static void *build_and_leave(void *sets)
{
	((int *)sets)[0] = SET_OF("perf::PAGE-FAULTS");
	((int *)sets)[1] = empty_set(0);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST(a_set_ends_with_the_registration_of_its_thread)
{
	int sets[2];
	init_papi_with_threads();

	in_thread(build_and_leave, sets);
	CHECK_PAPI(PAPI_start(sets[0]), PAPI_ENOEVST);
	CHECK_PAPI(PAPI_add_named_event(sets[1], "perf::PAGE-FAULTS"), PAPI_ENOEVST);
	CHECK_PAPI(PAPI_cleanup_eventset(sets[0]), PAPI_ENOEVST);
}

static void *leave_a_set_and_stay_registered(void *unused)
{
	(void)unused;
	OK(PAPI_register_thread());
	empty_set(0);
	return NULL;
}

static unsigned long unique_thread_id(void)
{
	static atomic_ulong last;
	static _Thread_local unsigned long id;

	return id ? id : (id = ++last);
}

static long long time_to_shut_down(const char *backend)
{
	setenv("PMUSCOPE_BACKEND", backend, 1);
	init_papi();
	if (PAPI_get_component_info(0)->disabled)
		skip("%s counts nothing here", backend);
	OK(PAPI_thread_init(unique_thread_id));
	for (int i = 0; i < 6000; i++)
		in_thread(leave_a_set_and_stay_registered, NULL);

	long long began = thread_time_ns();
	PAPI_shutdown();
	return thread_time_ns() - began;
}

/* PAPI's core looks through all sets for each thread. Were we to do so too, it would take ten times as long.
 */
TEST(shutting_many_threads_down_takes_as_long_as_in_stock)
{
	if (is_sanitized())
		skip("a sanitizer's own work would be measured");

	long long ours = time_to_shut_down("pmuscope"), stock = time_to_shut_down("stock");

	note("%lld ms, and %lld in stock", ours / MILLISECOND, stock / MILLISECOND);
	CHECK(ours < 3 * stock);
}
