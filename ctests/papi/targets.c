/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets that count something else than their own thread: another task, a CPU, children. */
#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A process or thread that touches as many pages as it is told to, and answers with its thread id. */
struct worker {
	int ends[2];
	pid_t id;
};

static void serve(void *argument)
{
	int end = ((const struct worker *)argument)->ends[1];
	pid_t id = (pid_t)syscall(SYS_gettid);

	for (long pages; read(end, &pages, sizeof pages) == sizeof pages && pages > 0;) {
		touch_pages(pages);
		CHECK_EQ(write(end, &id, sizeof id), sizeof id);
	}
}

static void *serve_in_thread(void *worker)
{
	serve(worker);
	return NULL;
}

static void order(struct worker *worker, long pages)
{
	CHECK_EQ(write(worker->ends[0], &pages, sizeof pages), sizeof pages);
	if (pages > 0)
		CHECK_EQ(read(worker->ends[0], &worker->id, sizeof worker->id), sizeof worker->id);
}

static void start_worker(struct worker *worker)
{
	CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, worker->ends), 0);
	fork_child(serve, worker);
	order(worker, 1);
}

static void end_worker(struct worker *worker)
{
	order(worker, 0);
	join_child(worker->id);
}

/* The worker takes 3000 faults and this thread 1000. */
static long long count_both(int set, struct worker *worker)
{
	long long count = 0;
	OK(PAPI_start(set));
	order(worker, 3000);
	touch_pages(1000);
	OK(PAPI_stop(set, &count));
	return count;
}

TEST(attach_before_adding)
{
	struct worker worker;
	start_worker(&worker);
	init_papi();
	int set = empty_set(0);
	OK(PAPI_attach(set, (unsigned long)worker.id));
	ADD(set, "perf::PAGE-FAULTS");

	CHECK_FAULTS(count_both(set, &worker), 3000);
	order(&worker, 5000);
	CHECK_FAULTS(count_both(set, &worker), 3000);
	end_worker(&worker);
}

TEST(attach_and_detach_a_set_that_has_counted)
{
	struct worker worker;
	start_worker(&worker);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_FAULTS(count_both(set, &worker), 1000);
	OK(PAPI_attach(set, (unsigned long)worker.id));
	CHECK_FAULTS(count_both(set, &worker), 3000);
	OK(PAPI_detach(set));
	CHECK_FAULTS(count_both(set, &worker), 1000);
	end_worker(&worker);
}

TEST(attach_to_a_thread)
{
	struct worker worker;
	pthread_t thread;
	CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, worker.ends), 0);
	CHECK_EQ(pthread_create(&thread, NULL, serve_in_thread, &worker), 0);
	order(&worker, 1);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_attach(set, (unsigned long)worker.id));
	CHECK_FAULTS(count_both(set, &worker), 3000);
	order(&worker, 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

TEST(attached_sets_run_beside_the_threads_own)
{
	struct worker workers[2];
	int sets[2];
	long long count = 0;
	for (int i = 0; i < 2; i++)
		start_worker(&workers[i]);
	init_papi();

	for (int i = 0; i < 2; i++) {
		sets[i] = SET_OF("perf::PAGE-FAULTS");
		OK(PAPI_attach(sets[i], (unsigned long)workers[i].id));
		OK(PAPI_start(sets[i]));
	}
	order(&workers[0], 2000);
	CHECK_FAULTS(count_both(SET_OF("perf::PAGE-FAULTS"), &workers[1]), 1000);
	for (int i = 0; i < 2; i++) {
		OK(PAPI_stop(sets[i], &count));
		CHECK_FAULTS(count, 2000 + 1000 * i);
		end_worker(&workers[i]);
	}
}

TEST(the_count_outlasts_the_target)
{
	struct worker worker;
	long long count = 0;
	start_worker(&worker);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_attach(set, (unsigned long)worker.id));
	OK(PAPI_start(set));
	order(&worker, 3000);
	end_worker(&worker);
	OK(PAPI_stop(set, &count));
	CHECK_FAULTS(count, 3000);
	destroy_set(set);
	CHECK_EQ(open_counters(), 0);
}

TEST(attaching_to_nothing_is_refused)
{
	struct worker worker;
	start_worker(&worker);
	end_worker(&worker);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_PAPI(PAPI_attach(set, (unsigned long)worker.id), PAPI_EINVAL);
	CHECK_PAPI(PAPI_attach(set, (unsigned long)-1), PAPI_EINVAL);
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
}

TEST(attaching_to_another_users_process_is_refused)
{
	struct worker worker;
	if (geteuid() != 0)
		skip("only root can make a process of another user");
	start_worker(&worker);
	become_ordinary_user();
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_PAPI(PAPI_attach(set, (unsigned long)worker.id), PAPI_EPERM);
	CHECK_FAULTS(count_both(set, &worker), 1000);
	end_worker(&worker);
}

/* Others use the CPU too, so its counts have a floor and no ceiling. Its clock runs while we sleep. */
static void check_counts_whole_cpu(int set, struct worker *worker)
{
	long long counts[2];

	long long began = PAPI_get_real_nsec();
	OK(PAPI_start(set));
	order(worker, 3000);
	sleep_ms(100);
	OK(PAPI_stop(set, counts));
	CHECK(counts[0] >= 3000);
	CHECK_RANGE(counts[1], 95 * MILLISECOND, PAPI_get_real_nsec() - began + 5 * MILLISECOND);
}

static int attach_to_cpu(int set, int cpu)
{
	return PAPI_set_opt(PAPI_CPU_ATTACH, &(PAPI_option_t){.cpu = {set, (unsigned)cpu}});
}

/* Takes 1000 faults on the first of two CPUs and 3000 on the second. */
static void count_on_both(int set, const int cpus[2], long long *counts)
{
	OK(PAPI_start(set));
	pin_to_cpu(cpus[0]);
	touch_pages(1000);
	pin_to_cpu(cpus[1]);
	touch_pages(3000);
	OK(PAPI_stop(set, counts));
}

TEST(cpu_attach_alone_counts_the_threads_share_there)
{
	long long count = 0;
	need_two_cpus();
	const int cpus[] = {allowed_cpu(0), allowed_cpu(1)};
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_PAPI(attach_to_cpu(set, -1), PAPI_EINVAL);
	OK(attach_to_cpu(set, cpus[0]));
	count_on_both(set, cpus, &count);
	CHECK_FAULTS(count, 1000);
	OK(attach_to_cpu(set, cpus[1]));
	count_on_both(set, cpus, &count);
	CHECK_FAULTS(count, 3000);
}

TEST(cpu_attach_with_system_granularity_counts_that_cpu)
{
	struct worker worker;
	need_cpu_counting();
	need_two_cpus();
	int ours = allowed_cpu(0), theirs = allowed_cpu(1);
	pin_to_cpu(theirs);
	start_worker(&worker);
	pin_to_cpu(ours);
	init_papi();

	int set = SET_OF("perf::PAGE-FAULTS");
	OK(attach_to_cpu(set, theirs));
	OK(set_granularity(set, PAPI_GRN_SYS));
	ADD(set, "perf::CPU-CLOCK");
	check_counts_whole_cpu(set, &worker);
	check_counts_whole_cpu(set, &worker);
	end_worker(&worker);
}

TEST(system_granularity_counts_this_cpu)
{
	struct worker worker;
	need_cpu_counting();
	pin_to_cpu(allowed_cpu(allowed_cpu(1) >= 0));
	start_worker(&worker);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS", "perf::CPU-CLOCK");

	OK(set_granularity(set, PAPI_GRN_SYS));
	check_counts_whole_cpu(set, &worker);
	OK(set_granularity(set, PAPI_GRN_THR));
	OK(PAPI_remove_named_event(set, "perf::CPU-CLOCK"));
	CHECK_FAULTS(count_both(set, &worker), 1000);

	OK(PAPI_set_granularity(PAPI_GRN_SYS));
	check_counts_whole_cpu(SET_OF("perf::PAGE-FAULTS", "perf::CPU-CLOCK"), &worker);
	end_worker(&worker);
}

TEST(the_cpu_qualifier_counts_the_threads_share_there)
{
	char names[2][64];
	long long counts[3];
	need_two_cpus();
	const int cpus[] = {allowed_cpu(0), allowed_cpu(1)};
	for (int i = 0; i < 2; i++)
		snprintf(names[i], sizeof names[i], "perf::PAGE-FAULTS:cpu=%d", cpus[i]);
	init_papi();
	int set = SET_OF(names[0], names[1], "perf::PAGE-FAULTS");

	count_on_both(set, cpus, counts);
	CHECK_FAULTS(counts[0], 1000);
	CHECK_FAULTS(counts[1], 3000);
	CHECK_FAULTS(counts[2], 4000);
}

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

/* The child's copy of the group lacks the new event, and the kernel then refuses to read the group. */
static void on_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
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

	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, on_overflow));
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 0, 0, on_overflow));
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

static void ignore_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
}

TEST_BOTH_MODES(an_inherited_set_never_loses_a_child)
{
	struct worker worker;
	init_papi();
	int set = SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS"), faults = code_of("perf::PAGE-FAULTS");
	OK(set_inherit(set));
	OK(PAPI_overflow(set, faults, 1000000, 0, ignore_overflow));
	start_worker(&worker);

	OK(PAPI_remove_named_event(set, "perf::MAJOR-FAULTS"));
	check_workers_faults(set, &worker);
	OK(PAPI_overflow(set, faults, 0, 0, ignore_overflow));
	check_workers_faults(set, &worker);
	CHECK_PAPI(PAPI_add_named_event(set, "perf::MINOR-FAULTS"), PAPI_EINVAL);
	CHECK_PAPI(PAPI_overflow(set, faults, 1000, 0, ignore_overflow), PAPI_EINVAL);
	CHECK_PAPI(set_privilege(set, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR), PAPI_EINVAL);
	check_workers_faults(set, &worker);
	OK(PAPI_remove_event(set, faults));
	CHECK_PAPI(PAPI_add_event(set, faults), PAPI_EINVAL);

	end_worker(&worker);
	ADD(set, "perf::PAGE-FAULTS", "perf::MINOR-FAULTS");
	CHECK_FAULTS(count_pages(set, 1000)[1], 1000);
}

TEST_BOTH_MODES(an_overflow_is_never_signalled_to_another_process)
{
	struct worker worker;
	init_papi();
	start_worker(&worker);
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 100, 0, ignore_overflow));

	CHECK_PAPI(PAPI_attach(set, (unsigned long)worker.id), PAPI_EINVAL);
	OK(PAPI_start(set));
	order(&worker, 3000);
	OK(PAPI_stop(set, NULL));
	end_worker(&worker);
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

struct monitor {
	int set;
	atomic_bool is_over;
};

static void read_rising(int set, long long *last)
{
	long long counts[2];

	OK(PAPI_read(set, counts));
	CHECK_RANGE(counts[0], last[0], 1000000);
	CHECK(counts[1] >= last[1]);
	last[0] = counts[0];
	last[1] = counts[1];
}

static void *keep_reading(void *argument)
{
	struct monitor *monitor = argument;

	for (long long last[2] = {1000, 1}; !monitor->is_over; sched_yield())
		read_rising(monitor->set, last);
	return NULL;
}

TEST(other_threads_may_read_a_set_all_the_time)
{
	init_papi_with_threads();
	OK(PAPI_multiplex_init());
	for (int kind = 0; kind < 3; kind++) {
		struct monitor monitor = {
		        SET_OF("perf::MAJOR-FAULTS", "perf::PAGE-FAULTS", "perf::TASK-CLOCK"), false};
		long long last[2] = {1000, 1};
		pthread_t threads[5];

		OK(PAPI_remove_named_event(monitor.set, "perf::MAJOR-FAULTS"));
		if (kind)
			OK((kind == 1 ? PAPI_set_multiplex : set_inherit)(monitor.set));
		OK(PAPI_start(monitor.set));
		touch_pages(1000);
		for (int i = 0; i < (kind == 1 ? LENGTH(threads) : 1); i++)
			CHECK_EQ(pthread_create(&threads[i], NULL, keep_reading, &monitor), 0);
		for (int round = 0; round < 300; round++) {
			touch_pages(10);
			read_rising(monitor.set, last);
		}
		monitor.is_over = true;
		for (int i = 0; i < (kind == 1 ? LENGTH(threads) : 1); i++)
			CHECK_EQ(pthread_join(threads[i], NULL), 0);
		OK(PAPI_stop(monitor.set, last));
		CHECK_RANGE(last[0], 4000, 4000 + 10 * STRAY_FAULTS); /* each new thread takes some */
	}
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
