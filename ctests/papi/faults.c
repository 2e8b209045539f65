/* SPDX-License-Identifier: BSD-3-Clause */
/* A kernel that fails: at each system call of a scenario in turn, and as old or locked-down kernels do. */
#include "seam.h"
#include "support.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#define TRY(call)                                                                                            \
	do {                                                                                                 \
		int status = (call);                                                                         \
		if (status != PAPI_OK)                                                                       \
			return status;                                                                       \
	} while (0)

enum {
	FAULTS = 400,
	THRESHOLD = 200
};

static bool is_starting;

/* Each step can be taken again after it has failed. Any value that comes with PAPI_OK must be right. */
static int add_clock(int set)
{
	return PAPI_add_named_event(set, "perf::TASK-CLOCK");
}

static int add_faults(int set)
{
	return PAPI_add_named_event(set, "perf::PAGE-FAULTS");
}

static int add_instructions(int set)
{
	return has_hardware_pmu() ? PAPI_add_named_event(set, "perf::INSTRUCTIONS") : PAPI_OK;
}

static int remove_clock(int set)
{
	return PAPI_remove_named_event(set, "perf::TASK-CLOCK");
}

static int begin_sampling(int set)
{
	return PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), THRESHOLD, 0, count_overflow);
}

static int index_of_faults(int set)
{
	int codes[3], count = LENGTH(codes);
	OK(PAPI_list_events(set, codes, &count));
	return codes[0] == code_of("perf::PAGE-FAULTS") ? 0 : 1;
}

static int measure(int set)
{
	long long counts[3], sums[3] = {0};
	int index = index_of_faults(set);

	is_starting = true;
	int started = PAPI_start(set);
	is_starting = false;
	TRY(started);
	touch_pages(FAULTS);
	TRY(PAPI_read(set, counts));
	CHECK_FAULTS(counts[index], FAULTS);
	TRY(PAPI_reset(set));
	touch_pages(FAULTS);
	TRY(PAPI_accum(set, sums));
	CHECK_FAULTS(sums[index], FAULTS);
	touch_pages(FAULTS);
	TRY(PAPI_stop(set, counts));
	CHECK_FAULTS(counts[index], FAULTS);
	return PAPI_OK;
}

static int measure_with_signals(int set)
{
	overflows = 0;
	TRY(measure(set));
	CHECK_EQ(overflows, 3 * FAULTS / THRESHOLD);
	return PAPI_OK;
}

typedef int step(int set);

static struct {
	step *const *steps;
	int countdown;
	enum call call; /* that failed */
	bool is_starting;
} scenario;

static int fail_in_turn(enum call call, const struct perf_event_attr *attr)
{
	static const int errnos[CALLS] = {
	        [OPEN] = EMFILE, [READ] = EIO, [IOCTL] = EIO, [MAP] = EPERM, [NOTIFY] = ENOMEM};

	(void)attr;
	if (call == IDENTIFY || --scenario.countdown != 0) /* that can fail only for a closed descriptor */
		return 0;
	scenario.is_starting = is_starting;
	scenario.call = call;
	return errnos[call];
}

static void take_step(step *take, int set)
{
	int events = PAPI_num_events(set);
	bool armed = scenario.countdown > 0;
	int status = take(set);
	bool hit = armed && scenario.countdown <= 0;

	/* A removal must not fail, a start tries once more, and a kept counter can be closed instead of
	 * disabled. */
	bool may_recover = take == remove_clock || scenario.is_starting ||
	                   (take != measure && take != measure_with_signals && scenario.call == IOCTL);
	if (!hit || scenario.call == MAP /* which only means another way to read */ ||
	    (may_recover && status == PAPI_OK)) {
		OK(status);
		return;
	}
	CHECK(status < 0);
	CHECK(!is_running(set));
	CHECK_EQ(PAPI_num_events(set), events);
	OK(take(set));
}

static void play(int failing_call)
{
	int set = empty_set(0);

	scenario.countdown = failing_call;
	seam.interfere = fail_in_turn;
	for (int i = 0; scenario.steps[i]; i++) {
		context("call %d fails, step %d", failing_call, i);
		take_step(scenario.steps[i], set);
	}
	destroy_set(set);
	seam.interfere = NULL;
	CHECK_EQ(open_counters(), 0);
	CHECK_EQ(seam.mappings, 0);
}

static void fail_each_call(step *const *steps)
{
	int call = 0;

	/* Across core types an estimate goes by times, and an emulator's pause can pass for a lost turn. */
	pin_to_cpu(sched_getcpu());
	scenario.steps = steps;
	do {
		init_papi();
		OK(PAPI_multiplex_init());
		play(++call);
		PAPI_shutdown();
	} while (scenario.countdown <= 0);
	CHECK(call > 10);
	note("%d calls failed in turn", call - 1);
}

TEST_BOTH_MODES(each_call_of_counting_fails)
{
	fail_each_call((step *const[]){add_clock, add_faults, measure, measure, add_instructions,
	                               remove_clock, measure, NULL});
}

TEST_BOTH_MODES(each_call_of_changing_options_fails)
{
	fail_each_call((step *const[]){add_clock, add_faults, add_instructions, measure, set_inherit, measure,
	                               PAPI_set_multiplex, measure, NULL});
}

TEST(each_call_of_sampling_fails)
{
	fail_each_call((step *const[]){add_clock, add_faults, begin_sampling, measure_with_signals, NULL});
}

static enum call refused_call;
static int refusal, refusals_left;

static int refuse(enum call call, const struct perf_event_attr *attr)
{
	(void)attr;
	return call == refused_call && refusals_left-- > 0 ? refusal : 0;
}

static void refuse_next(int count, enum call call, int failure)
{
	refused_call = call;
	refusal = failure;
	refusals_left = count;
	seam.interfere = refuse;
}

enum {
	ALWAYS = 1 << 30
};

TEST(counting_and_sampling_need_no_mapping)
{
	refuse_next(ALWAYS, MAP, EPERM);
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	OK(add_instructions(set));
	OK(measure(set));
	OK(begin_sampling(set));
	OK(measure_with_signals(set));
	CHECK(seam.calls[MAP] > 0);
}

static void check_locked_down(int errnum, int code, const char *remedy)
{
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	refuse_next(ALWAYS, OPEN, errnum);
	capture_stderr();
	init_papi();
	CHECK(PAPI_query_event(PAPI_TOT_INS) < 0);

	int set = PAPI_NULL;
	OK(PAPI_create_eventset(&set));
	CHECK_PAPI(add_faults(set), code);
	CHECK_CONTAINS(captured_stderr(), remedy);
	PAPI_shutdown();
}

TEST(a_kernel_that_lets_nobody_count)
{
	check_locked_down(EACCES, PAPI_EPERM, "perf_event_paranoid");
}

TEST(a_container_that_blocks_the_system_call)
{
	check_locked_down(EPERM, PAPI_EPERM, "seccomp");
}

TEST(a_kernel_without_perf_events)
{
	check_locked_down(ENOSYS, PAPI_ENOCNTR, "CONFIG_PERF_EVENTS");
}

/* That is how the kernel answers for a pinned group that another user has put off the PMU. */
TEST(a_set_that_loses_its_counters_says_so_and_recovers)
{
	long long count = 0;
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	init_papi();
	captured_stderr();
	int set = SET_OF("perf::PAGE-FAULTS");

	OK(PAPI_start(set));
	refuse_next(1, READ, END_OF_FILE);
	capture_stderr();
	CHECK_PAPI(PAPI_read(set, &count), PAPI_ECLOST);
	CHECK_CONTAINS(captured_stderr(), "no free counter");
	CHECK_PAPI(PAPI_stop(set, &count), PAPI_ENOTRUN);
	/* It has no values for PAPI to repeat, until a reset makes them 0. */
	CHECK_PAPI(PAPI_read(set, &count), PAPI_ECLOST);
	CHECK_PAPI(PAPI_read_ts(set, &count, &(long long){0}), PAPI_ECLOST);
	CHECK_PAPI(PAPI_accum(set, &count), PAPI_ECLOST);
	CHECK_EQ(count, 0);
	OK(PAPI_reset(set));
	count = 1;
	OK(PAPI_read(set, &count));
	CHECK_EQ(count, 0);
	OK(measure(SET_OF("perf::PAGE-FAULTS")));
	OK(measure(set));
	destroy_set(set);
}

TEST(a_lost_set_stops_papis_timer_too)
{
	long long count = 0;
	init_papi();
	int set = SET_OF("perf::TASK-CLOCK");
	OK(PAPI_overflow(set, code_of("perf::TASK-CLOCK"), MILLISECOND, PAPI_OVERFLOW_FORCE_SW,
	                 count_overflow));

	for (int round = 0; round < 2; round++) {
		OK(PAPI_start(set));
		refuse_next(ALWAYS, READ, END_OF_FILE);
		if (round == 1)
			spin_ticks_ms(100); /* the timer's own read is the first to fail */
		CHECK(PAPI_stop(set, &count) < 0);
		CHECK(!is_running(set));
		seam.interfere = NULL;
		overflows = 0;
		spin_ticks_ms(100);
		CHECK_EQ(overflows, 0);
	}
	OK(PAPI_start(set));
	spin_ticks_ms(100);
	OK(PAPI_stop(set, &count));
	CHECK(overflows > 0);
}

/* Linux 4.18 knows 112 bytes of attributes, 29 flags, 4 read formats, and no PMU in a generic event. */
static int as_linux_4_18(enum call call, const struct perf_event_attr *attr)
{
	const unsigned char *bytes = (const unsigned char *)attr;

	if (call != OPEN)
		return 0;
	for (unsigned i = PERF_ATTR_SIZE_VER5; i < attr->size; i++)
		if (bytes[i])
			return E2BIG;
	if (attr->ksymbol || attr->build_id || attr->inherit_thread || attr->remove_on_exec ||
	    attr->sigtrap || attr->read_format >> 4)
		return EINVAL;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_BPF_OUTPUT)
		return ENOENT;
	if ((attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) && attr->config >> 32)
		return EINVAL;
	return 0;
}

TEST(the_oldest_kernel_serves_every_feature)
{
	seam.interfere = as_linux_4_18;
	init_papi();
	OK(PAPI_multiplex_init());
	int set = SET_OF("perf::PAGE-FAULTS"), sampled = SET_OF("perf::PAGE-FAULTS");

	CHECK_PAPI(PAPI_add_named_event(set, "perf::CGROUP-SWITCHES"), PAPI_ENOEVNT);
	CHECK(PAPI_query_named_event("pmuscope:::EXTENDED_HW_TYPE") < 0);
	OK(measure(set));
	OK(set_inherit(set));
	OK(measure(set));
	OK(PAPI_set_multiplex(set));
	OK(measure(set));
	OK(begin_sampling(sampled));
	OK(measure_with_signals(sampled));
}
