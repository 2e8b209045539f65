/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Random sequences of calls on two sets, against a model, among all that a program may do around them. The
 * model knows the faults that it caused, which are a floor, and the thread's own total from getrusage, which
 * is a ceiling. PMUSCOPE_TEST_SEED picks other sequences.
 */
#include "support.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	SEQUENCES = 40,
	STEPS = 400,
	SETS = 2,
	THREADS = 4,
	MOST_RIVALS = 64,
	SPARE_DESCRIPTORS = 16, /* the test's own are below this */
	INSTRUCTIONS_PER_WORK = 1000
};

enum kind {
	USER_FAULTS,
	KERNEL_FAULTS,
	NOTHING,
	TIME,
	INSTRUCTIONS
};

static const struct event {
	const char *name;
	enum kind kind;
} events[] = {
        {"perf::PAGE-FAULTS", USER_FAULTS},
        {"perf::MINOR-FAULTS", USER_FAULTS},
        {"perf::PAGE-FAULTS:u=1", USER_FAULTS},
        {"perf::MAJOR-FAULTS", NOTHING},
        {"perf::TASK-CLOCK", TIME},
        {"perf::PAGE-FAULTS:k", KERNEL_FAULTS},
        {"perf::INSTRUCTIONS", INSTRUCTIONS},
};

struct tally {
	long user, kernel, instructions; /* what the model caused */
	long all;                        /* what the thread took; a signal can make it take one again */
};

struct model {
	int set, count;
	const struct event *members[LENGTH(events)];
	struct tally base;
	bool is_multiplexed, is_inherited, is_sampled;
	bool may_fail; /* it has lost its descriptors, or met a rival for its counter */
};

static _Thread_local struct tally caused;
static _Thread_local struct model *volatile running;
static _Thread_local volatile bool is_changing; /* the base of the running set, or whether it runs */
static _Thread_local unsigned short random_state[3];
static _Thread_local timer_t timer;
static _Thread_local volatile long signals, handlers;
static _Thread_local struct {
	int fds[MOST_RIVALS], count, room;
	bool may_be_crowded; /* the program itself has enabled stopped counters */
} rivals;
static bool is_alone = true, has_pmu, counts_kernel;

static int random_below(int limit)
{
	return (int)(nrand48(random_state) % limit);
}

static struct tally now(void)
{
	return (struct tally){caused.user, caused.kernel, caused.instructions, faults_so_far() + signals};
}

static void check_counts(const struct model *model, const long long *counts)
{
	struct tally end = now();
	long user = end.user - model->base.user, kernel = end.kernel - model->base.kernel;
	long stray = end.all - model->base.all - user - kernel;
	const long floors[] = {[USER_FAULTS] = user, [KERNEL_FAULTS] = kernel, [NOTHING] = 0};

	for (int i = 0; i < model->count; i++) {
		enum kind kind = model->members[i]->kind;
		if (kind == TIME)
			CHECK(counts[i] >= 20 * (user + kernel)); /* no fault takes less than 20 ns */
		else if (kind == INSTRUCTIONS)
			CHECK(counts[i] >=
			      (model->may_fail ? 0 : end.instructions - model->base.instructions));
		else
			CHECK_RANGE(counts[i], floors[kind], floors[kind] + stray);
	}
}

static int index_of(const struct model *model, const struct event *event)
{
	for (int i = 0; i < model->count; i++)
		if (model->members[i] == event)
			return i;
	return -1;
}

static void add(struct model *model)
{
	const struct event *event = &events[random_below(LENGTH(events))];
	if ((event->kind == KERNEL_FAULTS && !counts_kernel) || (event->kind == INSTRUCTIONS && !has_pmu)) {
		CHECK(PAPI_add_named_event(model->set, event->name) < 0);
		return;
	}

	int expected = running == model ? PAPI_EISRUN : index_of(model, event) >= 0 ? PAPI_ECNFLCT : PAPI_OK;
	if (expected == PAPI_ECNFLCT)
		return;
	CHECK_PAPI(PAPI_add_named_event(model->set, event->name), expected);
	if (expected == PAPI_OK)
		model->members[model->count++] = event;
}

static void take_out(struct model *model)
{
	if (model->count == 0)
		return;
	int index = random_below(model->count);
	if (model->is_sampled && model->members[index] == events)
		return;
	CHECK_PAPI(PAPI_remove_named_event(model->set, model->members[index]->name),
	           running == model ? PAPI_EISRUN : PAPI_OK);
	if (running == model)
		return;
	for (model->count--; index < model->count; index++)
		model->members[index] = model->members[index + 1];
}

static void renew(struct model *model)
{
	destroy_set(model->set);
	*model = (struct model){.set = empty_set(0)};
}

static void clean_up(struct model *model)
{
	if (running != model && random_below(4) == 0)
		renew(model);
}

/* A call may fail only for a cause that the model knows of, and then leaves the set stopped. */
static bool succeeds(struct model *model, int status)
{
	if (status == PAPI_OK)
		return true;
	if (!model->may_fail || (status != PAPI_ECLOST && status != PAPI_ECNFLCT))
		OK(status);
	CHECK(!is_running(model->set));
	running = NULL;
	if (random_below(2))
		renew(model);
	return false;
}

static void start(struct model *model)
{
	if (model->count == 0)
		return;
	if (running) {
		CHECK_PAPI(PAPI_start(model->set), PAPI_EISRUN);
		return;
	}
	model->may_fail |= rivals.count > 0;
	model->base = now();
	if (succeeds(model, PAPI_start(model->set)))
		running = model;
}

static void work(struct model *model)
{
	long user = random_below(40), kernel = random_below(40);
	(void)model;
	touch_pages(user);
	caused.user += user;
	touch_pages_in_kernel(kernel);
	caused.kernel += kernel;
	if (has_pmu)
		run_instructions(INSTRUCTIONS_PER_WORK);
	caused.instructions += INSTRUCTIONS_PER_WORK;
}

static void read_counts(struct model *model)
{
	long long counts[LENGTH(events)];
	if (running == model && succeeds(model, PAPI_read(model->set, counts)))
		check_counts(model, counts);
}

static void reset(struct model *model)
{
	if (running != model)
		return;

	struct tally before = now();
	is_changing = true;
	if (succeeds(model, PAPI_reset(model->set)))
		model->base = before;
	is_changing = false;
}

static void accumulate(struct model *model)
{
	long long sums[LENGTH(events)];
	if (running != model)
		return;

	for (int i = 0; i < model->count; i++)
		sums[i] = 1000LL * i;
	struct tally before = now();
	is_changing = true;
	if (succeeds(model, PAPI_accum(model->set, sums))) {
		for (int i = 0; i < model->count; i++)
			sums[i] -= 1000LL * i;
		check_counts(model, sums);
		model->base = before;
	}
	is_changing = false;
}

static void stop(struct model *model)
{
	long long counts[LENGTH(events)];
	if (model->count == 0)
		return;
	if (running != model) {
		CHECK_PAPI(PAPI_stop(model->set, counts), PAPI_ENOTRUN);
		return;
	}
	if (succeeds(model, PAPI_stop(model->set, counts)))
		check_counts(model, counts);
	running = NULL;
}

static void change_option(struct model *model)
{
	int choice = running == model ? -1 : random_below(8);

	if (choice == 0 && !model->is_multiplexed && !model->is_sampled) {
		OK(PAPI_set_multiplex(model->set));
		model->is_multiplexed = true;
	} else if (choice == 1) {
		model->is_inherited = !model->is_inherited;
		OK(PAPI_set_opt(PAPI_INHERIT,
		                &(PAPI_option_t){.inherit = {model->set, model->is_inherited}}));
	} else if (choice == 2) {
		OK(set_privilege(model->set, PAPI_DOM_USER | (random_below(2) ? PAPI_DOM_SUPERVISOR : 0)));
	} else if (choice == 3 && index_of(model, events) >= 0 && !model->is_multiplexed && !is_sanitized()) {
		/* A handler's own faults are not counted, and a sanitizer's would be many. */
		model->is_sampled = !model->is_sampled;
		OK(PAPI_overflow(model->set, code_of(events->name), model->is_sampled ? 50 : 0, 0,
		                 count_overflow));
	}
}

static void switch_all_events(struct model *model)
{
	bool enables = random_below(2);
	(void)model;
	if (running || rivals.count || random_below(4) > 0)
		return;
	CHECK_EQ(prctl(enables ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0), 0);
	rivals.may_be_crowded = enables;
}

static _Thread_local struct model models[SETS];

static void close_counters(struct model *model)
{
	(void)model;
	if (!is_alone || rivals.count || random_below(8) > 0)
		return;
	for (int i = 0; i < SETS; i++)
		models[i].may_fail |= running == &models[i] || models[i].is_inherited;
	rivals.may_be_crowded |= running != NULL;
	closefrom(SPARE_DESCRIPTORS);
}

/* Another library in the thread takes as many counters as it can get. */
static void take_counters(void)
{
	struct perf_event_attr attr = {.size = sizeof attr,
	                               .config = PERF_COUNT_HW_INSTRUCTIONS,
	                               .pinned = 1,
	                               .exclude_kernel = 1,
	                               .exclude_hv = 1};
	long long count;

	for (;;) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL);

		CHECK(fd >= 0);
		if (read(fd, &count, sizeof count) != sizeof count || rivals.count == MOST_RIVALS) {
			close(fd);
			return;
		}
		rivals.fds[rivals.count++] = fd;
	}
}

static void give_counters_back(void)
{
	while (rivals.count)
		close(rivals.fds[--rivals.count]);
}

static void let_rival_come_or_go(struct model *model)
{
	(void)model;
	if (rivals.count || !rivals.room || random_below(4) > 0) {
		give_counters_back();
		return;
	}
	if (running)
		running->may_fail = true;
	take_counters();
	if (!running && !keeps_counters() && !rivals.may_be_crowded)
		CHECK_EQ(rivals.count, rivals.room);
}

static void read_in_handler(int signal)
{
	struct model *model = running;
	long long counts[LENGTH(events)];

	(void)signal;
	signals++;
	if (!model || model->may_fail)
		return;
	OK(PAPI_read(model->set, counts));
	handlers++;
	if (!is_changing)
		check_counts(model, counts);
}

static void run_sequence(unsigned long seed, int sequence)
{
	static void (*const steps[])(struct model *) = {add,
	                                                add,
	                                                take_out,
	                                                clean_up,
	                                                start,
	                                                start,
	                                                work,
	                                                work,
	                                                read_counts,
	                                                reset,
	                                                accumulate,
	                                                stop,
	                                                change_option,
	                                                close_counters,
	                                                switch_all_events,
	                                                let_rival_come_or_go};

	memcpy(random_state, (unsigned short[]){0, (unsigned short)sequence, (unsigned short)seed},
	       sizeof random_state);
	for (int i = 0; i < SETS; i++)
		models[i] = (struct model){.set = empty_set(0)};
	for (int step = 0; step < STEPS; step++) {
		struct model *model = &models[random_below(SETS)];
		context("seed %lu, sequence %d, step %d", seed, sequence, step);
		CHECK_EQ(timer_settime(timer, 0,
		                       &(struct itimerspec){.it_value.tv_nsec = 1 + random_below(12000)},
		                       NULL),
		         0);
		steps[random_below(LENGTH(steps))](model);
		CHECK_EQ(PAPI_num_events(model->set), model->count);
		CHECK_EQ(is_running(model->set), running == model);
	}
	for (int i = 0; i < SETS; i++) {
		stop(&models[i]);
		destroy_set(models[i].set);
	}
	give_counters_back();
	rivals.may_be_crowded = false;
}

static void run_sequences(int first, int count)
{
	const char *seed = getenv("PMUSCOPE_TEST_SEED");
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};

	event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
	CHECK_EQ(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
	/* Each of several core types has counters of its own, and a rival would take only one's. */
	if (has_pmu && is_alone && PAPI_query_named_event("pmuscope:::HYBRID") != PAPI_OK)
		take_counters();
	rivals.room = rivals.count;
	give_counters_back();
	for (int sequence = first; sequence < first + count; sequence++)
		run_sequence(seed ? strtoul(seed, NULL, 10) : 1, sequence);
	CHECK_EQ(timer_delete(timer), 0);
	CHECK(handlers > 0);
}

static void begin(void)
{
	init_papi_with_threads();
	OK(PAPI_multiplex_init());
	has_pmu = has_hardware_pmu();
	counts_kernel = may_count_kernel();
	CHECK_EQ(sigaction(SIGUSR1,
	                   &(struct sigaction){.sa_handler = read_in_handler, .sa_flags = SA_RESTART}, NULL),
	         0);
}

TEST_BOTH_MODES(random_sequences)
{
	begin();
	run_sequences(0, SEQUENCES);
	CHECK_EQ(open_counters(), 0);
}

static pthread_barrier_t together;

static void *run_in_thread(void *first)
{
	OK(PAPI_register_thread());
	pthread_barrier_wait(&together); /* an inherited set could not tell whose a new thread is */
	run_sequences(*(const int *)first, SEQUENCES / THREADS);
	OK(PAPI_unregister_thread());
	return NULL;
}

TEST_BOTH_MODES(random_sequences_in_threads)
{
	pthread_t threads[THREADS];
	int firsts[THREADS];

	is_alone = false;
	begin();
	pthread_barrier_init(&together, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		firsts[i] = SEQUENCES + i * SEQUENCES / THREADS;
		CHECK_EQ(pthread_create(&threads[i], NULL, run_in_thread, &firsts[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(open_counters(), 0);
}
