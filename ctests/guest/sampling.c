/* SPDX-License-Identifier: BSD-3-Clause */
/* Hardware overflow and profiling across Arm's clusters. The emulator interrupts promptly only for cycles. */
#include "arm.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <unistd.h>

enum {
	LOOP_BYTES = 128 /* more than the code of loop() */
};

/* The samples must fall here, so it is a function of our own. Not being static keeps it from being cloned. */
void loop(long long instructions);
__attribute__((noinline)) void loop(long long instructions)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #2; b.ne 1b" : "+r"(instructions) : : "cc");
#else
	skip("%lld instructions are known only on Arm", instructions);
#endif
}

static _Thread_local volatile int signals[2], signals_in_loop;
static _Thread_local volatile long long vectors;

static void on_overflow(int set, void *address, long long vector, void *machine_context)
{
	(void)set;
	(void)machine_context;
	signals[sched_getcpu() >= BIG_CPU]++;
	signals_in_loop += (uintptr_t)address - (uintptr_t)loop < LOOP_BYTES;
	vectors |= vector;
}

static long long twenty_million_on_each(int set)
{
	pin_to_cpu(LITTLE_CPU);
	usleep(50000);
	OK(PAPI_start(set));
	loop(20 * MILLION);
	pin_to_cpu(BIG_CPU);
	loop(20 * MILLION);
	return stop_first(set);
}

static void sample_both_clusters(const char *name)
{
	int set = SET_OF("PAPI_TOT_INS", name);

	OK(PAPI_overflow(set, code_of(name), MILLION, 0, on_overflow));
	CHECK_NEAR(twenty_million_on_each(set), 40 * MILLION, 1);
	CHECK_RANGE(signals[0], 19, 21);
	CHECK_RANGE(signals[1], 19, 21);
	CHECK_RANGE(signals_in_loop, 38, 42);
	CHECK_EQ(vectors, 1 << 1);
}

TEST(a_preset_overflows_on_both_clusters)
{
	init_verbose();
	sample_both_clusters("PAPI_TOT_CYC");
}

TEST(a_generic_event_overflows_for_an_ordinary_user)
{
	become_ordinary_user();
	init_verbose();
	sample_both_clusters("perf::CYCLES");
}

TEST(a_threshold_of_zero_ends_the_signals)
{
	init_verbose();
	int set = SET_OF("PAPI_TOT_CYC");
	OK(PAPI_overflow(set, PAPI_TOT_CYC, MILLION, 0, on_overflow));
	OK(PAPI_overflow(set, PAPI_TOT_CYC, 0, 0, on_overflow));
	CHECK_NEAR(twenty_million_on_each(set), 40 * MILLION, 1);
	CHECK_EQ(signals[0] + signals[1], 0);
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_started;

/* All sets run at once, but the threads compute in turn: the emulator's CPUs share one cycle counter. */
static void *sample_in_thread(void *argument)
{
	int millions = *(const int *)argument;
	int set = SET_OF("PAPI_TOT_CYC");

	OK(PAPI_overflow(set, PAPI_TOT_CYC, MILLION, 0, on_overflow));
	OK(PAPI_start(set));
	pthread_barrier_wait(&all_started);
	pthread_mutex_lock(&turn);
	usleep(50000);
	for (int cpu = LITTLE_CPU; cpu <= BIG_CPU; cpu += BIG_CPU) {
		pin_to_cpu(cpu);
		loop(millions * MILLION);
	}
	stop_first(set);
	pthread_mutex_unlock(&turn);
	CHECK_RANGE(signals[0] + signals[1], 2 * millions - 2, 2 * millions + 2);
	return NULL;
}

TEST(each_thread_gets_its_own_signals)
{
	int millions[] = {5, 10, 15};
	pthread_t threads[LENGTH(millions)];

	pin_to_cpu(LITTLE_CPU);
	init_papi_with_threads();
	CHECK_EQ(pthread_barrier_init(&all_started, NULL, LENGTH(threads)), 0);
	for (int i = 0; i < LENGTH(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, sample_in_thread, &millions[i]), 0);
	for (int i = 0; i < LENGTH(threads); i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

TEST(a_profile_covers_both_clusters)
{
	/* With this scale each bucket stands for two bytes. */
	enum {
		SCALE = 65536
	};
	unsigned short buckets[LOOP_BYTES / 2] = {0};
	int samples = 0;

	init_verbose();
	int set = SET_OF("PAPI_TOT_CYC");
	OK(PAPI_profil(buckets, sizeof buckets, __extension__(void *) loop, SCALE, set, PAPI_TOT_CYC, MILLION,
	               PAPI_PROFIL_POSIX));
	twenty_million_on_each(set);
	for (int i = 0; i < LENGTH(buckets); i++)
		samples += buckets[i];
	CHECK_RANGE(samples, 38, 42);
}
