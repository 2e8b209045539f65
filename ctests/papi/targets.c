/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets that count another task or a CPU. */
#include "worker.h"

#include <stdio.h>
#include <unistd.h>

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
	pthread_t thread = start_worker_thread(&worker);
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

TEST_BOTH_MODES(an_overflow_is_never_signalled_to_another_process)
{
	struct worker worker;
	init_papi();
	start_worker(&worker);
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 100, 0, count_overflow));

	CHECK_PAPI(PAPI_attach(set, (unsigned long)worker.id), PAPI_EINVAL);
	OK(PAPI_start(set));
	order(&worker, 3000);
	OK(PAPI_stop(set, NULL));
	end_worker(&worker);
}

TEST(a_set_that_overflows_in_any_way_is_not_attached)
{
	static unsigned short buckets[1024];
	struct worker worker;
	init_papi();
	start_worker(&worker);
	int faults = code_of("perf::PAGE-FAULTS");

	for (int way = 0; way < 4; way++) {
		int set = SET_OF("perf::PAGE-FAULTS");
		bool is_polled = way % 2;

		context("way %d", way);
		if (way < 2)
			OK(PAPI_overflow(set, faults, 100, is_polled ? PAPI_OVERFLOW_FORCE_SW : 0,
			                 count_overflow));
		else
			OK(PAPI_profil(buckets, sizeof buckets, NULL, 2, set, faults, 100,
			               is_polled ? PAPI_PROFIL_FORCE_SW : PAPI_PROFIL_POSIX));
		CHECK_PAPI(PAPI_attach(set, (unsigned long)worker.id), PAPI_EINVAL);
		CHECK_PAPI(attach_to_cpu(set, allowed_cpu(0)), PAPI_EINVAL);
		CHECK_FAULTS(count_both(set, &worker), 1000);
		if (way >= 2) /* or PAPI's core leaks its record of the buckets */
			OK(PAPI_profil(buckets, sizeof buckets, NULL, 2, set, faults, 0, PAPI_PROFIL_POSIX));
		destroy_set(set);
	}
	CHECK_EQ(open_counters(), 0);
	end_worker(&worker);
}
