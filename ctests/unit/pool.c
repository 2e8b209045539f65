/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Shared counters among threads, signal handlers, cancellations and forks, on this kernel. The unit is a
 * described one whose events are the context switches on CPU 0, so a count must be what the test's own
 * counter saw. Page faults would not do: a read can come when only some of their counters have seen one.
 */
#include "support.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter/set.h"
#include "event/catalog.h"
#include "kernel/syscall.h"

enum {
	THREADS = 8,
	ROUNDS = 300
};

/* The kernel ignores config1 here, so these are distinct counters of the same thing. */
static const char *const names[] = {"uncore_switches::event=3", "uncore_switches::event=3:copy=1",
                                    "uncore_switches::event=3:copy=2:once"};

static struct ps_catalog *catalog;
static struct ps_set *sets[THREADS], *handlers_sets[THREADS];
static _Thread_local struct ps_set *handlers_set;
static atomic_int holders, handler_runs;
static int reference;

static struct ps_set *new_set(unsigned mask)
{
	struct ps_set *set;
	struct ps_plan *plan;

	CHECK_OK(ps_set_new(&set, ps_catalog_machine(catalog), &(struct ps_set_options){.cpu = -1}, &why));
	for (size_t i = 0; i < LENGTH(names); i++) {
		if (!(mask >> i & 1))
			continue;
		CHECK_OK(plan_native(catalog, PS_SIDE_UNCORE, names[i], &plan, &why));

		int cause = ps_set_add(set, i, plan, true, &why);
		if (cause == PS_NO_PERMISSION || cause == PS_NO_PMU)
			skip("%s", why.text);
		CHECK_OK(cause);
	}
	return set;
}

static bool move_to_cpu(size_t cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return !sched_setaffinity(0, sizeof cpus, &cpus);
}

static void begin(void)
{
	const char *root = describe(
	        "vm", "pmu uncore_switches type=1 cpumask=0 format/ event=config:0-7 copy=config1:0-7");

	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root}, &why));
	for (unsigned i = 0; i < THREADS; i++) {
		sets[i] = new_set(4 + i % 4);
		handlers_sets[i] = new_set(3);
	}

	struct perf_event_attr attr = {
	        .size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
	reference = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	CHECK(reference >= 0);
	if (!move_to_cpu(0))
		skip("this process may not run on CPU 0");
}

AFTER_EACH
{
	for (int i = 0; i < THREADS; i++) {
		ps_set_free(sets[i]);
		ps_set_free(handlers_sets[i]);
	}
	ps_catalog_close(catalog);
}

/* Neither this nor the next is a cancellation point. */
static long long now(void)
{
	long long switches;

	CHECK_EQ(ps_sys_read(reference, &switches, sizeof switches), sizeof switches);
	return switches;
}

static void leave_cpu(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	do {
		syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1}, NULL);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

static void must(int cause, const struct ps_error *error)
{
	if (cause)
		FAIL("%s", error->text);
}

/* Returns whether the set had the event with :once, which is sure to show only on CPU 0. */
static bool count_a_region(struct ps_set *set, unsigned mask)
{
	long long values[LENGTH(names)] = {0}, before = now();
	struct ps_error error;

	must(ps_set_start(set, &error), &error);

	long long began = now();
	leave_cpu();
	must(ps_set_read(set, values, &error), &error);

	bool holds = values[2] != 0;
	if (holds) {
		CHECK_EQ(++holders, 1);
		sched_yield();
		holders--;
	}

	long long least = now() - began;
	must(ps_set_stop(set, values, &error), &error);

	long long most = now() - before;
	for (unsigned i = 0; i < LENGTH(names); i++)
		if (i == 2 ? holds : mask >> i & 1)
			CHECK_RANGE(values[i], least, most);
	return holds;
}

static void count_in_handler(int signal)
{
	(void)signal;
	if (handlers_set) {
		count_a_region(handlers_set, 3);
		handler_runs++;
	}
}

static void *count_regions(void *set)
{
	long number = (struct ps_set **)set - sets;

	move_to_cpu(number < THREADS / 2); /* or it stays on CPU 0 */
	handlers_set = handlers_sets[number];
	for (int round = 0; round < ROUNDS || !handler_runs; round++)
		count_a_region(sets[number], (unsigned)number % 4);
	handlers_set = NULL;
	return NULL;
}

static void start_threads(pthread_t *threads, void *(*run)(void *))
{
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, run, (void *)&sets[i]));
}

TEST(threads_and_their_handlers_come_and_go)
{
	pthread_t threads[THREADS];

	begin();
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_in_handler}, NULL);
	start_threads(threads, count_regions);
	for (int i = 0; i < THREADS; i++)
		while (pthread_tryjoin_np(threads[i], NULL)) {
			pthread_kill(threads[i], SIGUSR1);
			usleep(1000);
		}
	CHECK(count_a_region(sets[0], 0));
}

/* A cancellation would leave its frame poisoned. */
__attribute__((no_sanitize_address)) static void *count_for_ever(void *set)
{
	long number = (struct ps_set **)set - sets;

	move_to_cpu(number < THREADS / 2);
	for (;; pthread_testcancel())
		count_a_region(sets[number], (unsigned)number % 4);
	return NULL;
}

TEST(children_start_whatever_the_parent_s_threads_were_doing)
{
	pthread_t threads[THREADS];

	begin();
	start_threads(threads, count_for_ever);
	for (int i = 0; i < 30; i++) {
		int status;
		pid_t child = fork();

		if (!child) {
			count_a_region(handlers_sets[0], 3);
			for (int k = 0; k < THREADS; k++)
				ps_set_free(sets[k]);
			_exit(0);
		}
		CHECK_EQ(waitpid(child, &status, 0), child);
		CHECK_EQ(status, 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_cancel(threads[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	CHECK(count_a_region(sets[0], 0));
}
