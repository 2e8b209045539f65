/* SPDX-License-Identifier: BSD-3-Clause */
/* Overflows in programs that report no work, as PAPI's own tests are. It needs "boot -i". */
#include "x86.h"

#include <pthread.h>

enum {
	THREADS = 4,
	PERIOD = 1700000, /* a few ticks, and no whole number of them */
	PERIODS = 20
};

static _Thread_local volatile int signals;

static void on_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
	signals++;
}

static void *sample_instructions(void *unused)
{
	OK(PAPI_register_thread());
	int set = SET_OF("PAPI_TOT_INS");
	OK(PAPI_overflow(set, PAPI_TOT_INS, PERIOD, 0, on_overflow));

	OK(PAPI_start(set));
	spin_ms(8LL * PERIOD * PERIODS / MILLISECOND); /* an instruction takes 8 ns */

	long long periods = stop_first(set) / PERIOD;
	CHECK(periods > PERIODS / 2);               /* the counters stand still in switches and handlers */
	CHECK_RANGE(signals, periods - 1, periods); /* the stop may come before the last one's tick */
	return unused;
}

TEST(threads_that_share_a_cpu_get_every_overflow)
{
	pthread_t threads[THREADS];

	replace_setting("/sys/module/pmuregs/parameters/busy", "1");
	pin_to_cpu(CORE_CPU);
	init_papi_with_threads();
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, sample_instructions, NULL), 0);
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}
