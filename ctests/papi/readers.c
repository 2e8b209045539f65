/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets that other threads read. */
#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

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
