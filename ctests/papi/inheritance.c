/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets that count the threads and processes that their thread creates. */
#include "worker.h"

#include <sched.h>
#include <stdatomic.h>

static void touch(void *pages)
{
	touch_pages(*(const long *)pages);
}

static void *touch_in_thread(void *pages)
{
	touch(pages);
	return NULL;
}

/* A fork makes both sides fault on every page that they then write. */
#define CHECK_FAULTS_WITH_FORK(got, expected) CHECK_RANGE(got, expected, (expected) + 4 * STRAY_FAULTS)

static long long count_child(int set, long pages)
{
	long long counts[2];
	OK(PAPI_start(set));
	join_child(fork_child(touch, &pages));
	OK(PAPI_stop(set, counts));
	return counts[0];
}

TEST(each_round_inherits_its_own_child)
{
	init_papi();
	int set = empty_set(0);
	OK(set_inherit(set));
	ADD(set, "perf::PAGE-FAULTS", "perf::TASK-CLOCK");

	CHECK_FAULTS_WITH_FORK(count_child(set, 6000), 6000);
	join_child(fork_child(touch, &(long){4000}));
	CHECK_FAULTS_WITH_FORK(count_child(set, 2000), 2000);
}

TEST(inherit_can_change_after_events_are_added)
{
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_FAULTS_WITH_FORK(count_child(set, 3000), 0);
	OK(set_inherit(set));
	CHECK_FAULTS_WITH_FORK(count_child(set, 3000), 3000);
	OK(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set, PAPI_INHERIT_NONE}}));
	CHECK_FAULTS_WITH_FORK(count_child(set, 3000), 0);
}

TEST(inherit_counts_threads_and_a_reset_forgets_them)
{
	long long count = 0;
	pthread_t thread;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(set_inherit(set));

	OK(PAPI_start(set));
	CHECK_EQ(pthread_create(&thread, NULL, touch_in_thread, &(long){3000}), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	OK(PAPI_read(set, &count));
	CHECK_FAULTS_WITH_FORK(count, 3000);
	OK(PAPI_reset(set));
	OK(PAPI_stop(set, &count));
	CHECK_FAULTS(count, 0);
}

static void *start_from_outside(void *set)
{
	OK(PAPI_start(*(const int *)set));
	return NULL;
}

TEST(a_child_created_between_the_last_change_and_the_start_is_counted)
{
	struct worker worker;
	pthread_t starter;
	long long count = 0;
	init_papi_with_threads();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS");
	OK(set_inherit(set));

	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
	start_worker(&worker);
	CHECK_FAULTS(count_both(set, &worker), 4000);
	end_worker(&worker);

	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, count_overflow));
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 0, 0, count_overflow));
	start_worker(&worker);
	CHECK_EQ(pthread_create(&starter, NULL, start_from_outside, &set), 0);
	CHECK_EQ(pthread_join(starter, NULL), 0);
	order(&worker, 3000);
	OK(PAPI_stop(set, &count));
	CHECK_FAULTS(count, 3000);
	end_worker(&worker);
}

static void check_workers_faults(int set, struct worker *worker)
{
	long long counts[2];

	OK(PAPI_start(set));
	order(worker, 3000);
	OK(PAPI_stop(set, counts));
	CHECK_FAULTS_WITH_FORK(counts[0], 3000);
}

TEST_BOTH_MODES(an_inherited_set_never_loses_a_child)
{
	struct worker worker;
	init_papi();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS"), faults = code_of("perf::PAGE-FAULTS");
	OK(set_inherit(set));
	OK(PAPI_overflow(set, faults, 1000000, 0, count_overflow));
	start_worker(&worker);

	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
	check_workers_faults(set, &worker);
	OK(PAPI_overflow(set, faults, 0, 0, count_overflow));
	check_workers_faults(set, &worker);
	CHECK_PAPI(PAPI_add_named_event(set, "perf::MINOR-FAULTS"), PAPI_EINVAL);
	CHECK_PAPI(PAPI_overflow(set, faults, 1000, 0, count_overflow), PAPI_EINVAL);
	CHECK_PAPI(set_privilege(set, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR), PAPI_EINVAL);
	check_workers_faults(set, &worker);
	OK(PAPI_remove_event(set, faults));
	CHECK_PAPI(PAPI_add_event(set, faults), PAPI_EINVAL);

	end_worker(&worker);
	ADD(set, "perf::PAGE-FAULTS", "perf::MINOR-FAULTS");
	CHECK_FAULTS(count_pages(set, 1000)[1], 1000);
}

static void *touch_and_tell(void *is_done)
{
	touch_pages(50000);
	*(atomic_bool *)is_done = true;
	return NULL;
}

TEST(accumulating_loses_nothing_of_a_thread_that_works_meanwhile)
{
	static atomic_bool is_done;
	long long sums[2] = {0};
	pthread_t thread;
	init_papi();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::MINOR-FAULTS", "perf::PAGE-FAULTS");
	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
	OK(set_inherit(set));

	OK(PAPI_start(set));
	CHECK_EQ(pthread_create(&thread, NULL, touch_and_tell, &is_done), 0);
	while (!is_done)
		OK(PAPI_accum(set, sums));
	CHECK_EQ(pthread_join(thread, NULL), 0);
	OK(PAPI_accum(set, sums));
	CHECK_FAULTS_WITH_FORK(sums[0], 50000);
}

static void do_nothing(void *unused)
{
	(void)unused;
}

static void *come_and_go(void *is_over)
{
	while (!atomic_load((atomic_bool *)is_over))
		join_child(fork_child(do_nothing, NULL));
	return NULL;
}

TEST_BOTH_MODES(an_inherited_set_is_read_while_children_come_and_go)
{
	static atomic_bool is_over;
	long long counts[3], last = 0;
	pthread_t threads[2];
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::TASK-CLOCK");
	OK(set_inherit(set));

	OK(PAPI_start(set));
	for (int i = 0; i < LENGTH(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, come_and_go, &is_over), 0);
	for (int changes = 0; changes < 1000; last = counts[0]) {
		OK(PAPI_read(set, counts));
		CHECK(counts[0] >= last);
		changes += counts[0] > last;
		sched_yield();
	}
	is_over = true;
	for (int i = 0; i < LENGTH(threads); i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}
