/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Random sequences of calls on two sets, against a model. The model knows the faults that it caused, which
 * are a floor, and the thread's own total from getrusage, which is a ceiling. PMUSCOPE_TEST_SEED picks
 * other sequences.
 */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
	SEQUENCES = 40,
	STEPS = 400,
	SETS = 2
};

enum kind {
	USER_FAULTS,
	KERNEL_FAULTS,
	NOTHING,
	TIME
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
};

struct tally {
	long user, kernel; /* what the model caused */
	long all;          /* what the thread took */
};

struct model {
	int set, count;
	const struct event *members[LENGTH(events)];
	struct tally base;
};

static struct tally caused;
static struct model *running;
static unsigned short random_state[3];

static int random_below(int limit)
{
	return (int)(nrand48(random_state) % limit);
}

static struct tally now(void)
{
	struct rusage usage;
	CHECK_EQ(getrusage(RUSAGE_THREAD, &usage), 0);
	return (struct tally){caused.user, caused.kernel, usage.ru_minflt + usage.ru_majflt};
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
			CHECK(counts[i] > 20 * (user + kernel)); /* no fault takes less than 20 ns */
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
	if (event->kind == KERNEL_FAULTS && !may_count_kernel()) {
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
	CHECK_PAPI(PAPI_remove_named_event(model->set, model->members[index]->name),
	           running == model ? PAPI_EISRUN : PAPI_OK);
	if (running == model)
		return;
	for (model->count--; index < model->count; index++)
		model->members[index] = model->members[index + 1];
}

static void clean_up(struct model *model)
{
	if (running == model || random_below(4) > 0)
		return;
	OK(PAPI_cleanup_eventset(model->set));
	model->count = 0;
}

static void start(struct model *model)
{
	if (model->count == 0)
		return;
	struct tally before = now();
	CHECK_PAPI(PAPI_start(model->set), running ? PAPI_EISRUN : PAPI_OK);
	if (running)
		return;
	running = model;
	model->base = before;
}

static void work(struct model *model)
{
	long user = random_below(40), kernel = random_below(40);
	(void)model;
	touch_pages(user);
	touch_pages_in_kernel(kernel);
	caused.user += user;
	caused.kernel += kernel;
}

static void read_counts(struct model *model)
{
	long long counts[LENGTH(events)];
	if (running != model)
		return;
	OK(PAPI_read(model->set, counts));
	check_counts(model, counts);
}

static void reset(struct model *model)
{
	if (running != model)
		return;
	model->base = now();
	OK(PAPI_reset(model->set));
}

static void accumulate(struct model *model)
{
	long long sums[LENGTH(events)];
	if (running != model)
		return;

	for (int i = 0; i < model->count; i++)
		sums[i] = 1000LL * i;
	struct tally before = now();
	OK(PAPI_accum(model->set, sums));
	for (int i = 0; i < model->count; i++)
		sums[i] -= 1000LL * i;
	check_counts(model, sums);
	model->base = before;
}

static void stop(struct model *model)
{
	long long counts[LENGTH(events)];
	if (model->count == 0)
		return;
	CHECK_PAPI(PAPI_stop(model->set, counts), running == model ? PAPI_OK : PAPI_ENOTRUN);
	if (running != model)
		return;
	check_counts(model, counts);
	running = NULL;
}

static void run_sequence(unsigned long seed, int sequence)
{
	static void (*const steps[])(struct model *) = {add,  add,  take_out,    clean_up, start,      start,
	                                                work, work, read_counts, reset,    accumulate, stop};
	struct model models[SETS] = {0};

	memcpy(random_state, (unsigned short[]){0, (unsigned short)sequence, (unsigned short)seed},
	       sizeof random_state);
	for (int i = 0; i < SETS; i++)
		models[i].set = empty_set(0);
	for (int step = 0; step < STEPS; step++) {
		struct model *model = &models[random_below(SETS)];
		context("seed %lu, sequence %d, step %d", seed, sequence, step);
		steps[random_below(LENGTH(steps))](model);
		CHECK_EQ(PAPI_num_events(model->set), model->count);
		CHECK_EQ(is_running(model->set), running == model);
	}
	for (int i = 0; i < SETS; i++) {
		stop(&models[i]);
		destroy_set(models[i].set);
	}
	CHECK_EQ(open_counters(), 0);
}

static void run_sequences(void)
{
	const char *seed = getenv("PMUSCOPE_TEST_SEED");
	init_papi();
	for (int sequence = 0; sequence < SEQUENCES; sequence++)
		run_sequence(seed ? strtoul(seed, NULL, 10) : 1, sequence);
}

TEST(with_counters_kept_between_rounds)
{
	run_sequences();
}

TEST(with_counters_released_at_each_stop)
{
	setenv("PMUSCOPE_RELEASE", "1", 1);
	run_sequences();
}
