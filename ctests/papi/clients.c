/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The calls that performance tools make, in their order and on their threads. Each set counts page faults,
 * and instructions and cycles too where there is a PMU.
 */
#include "worker.h"

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FAULTS "perf::PAGE-FAULTS"

enum {
	THREADS = 3,
	MOST_EVENTS = 4,
	UNIT_FAULTS = 100,
	UNIT_INSTRUCTIONS = 500000
};

/* PAPI_shutdown frees neither the records nor the running sets of other threads. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:allocate_thread\nleak:create_EventSet";
}

static int codes[MOST_EVENTS], code_count;
static _Thread_local unsigned long thread_number;

static unsigned long get_thread_number(void)
{
	return thread_number;
}

static void choose_events(void)
{
	static const char *const names[] = {FAULTS, "PAPI_TOT_INS", "PAPI_TOT_CYC"};
	int count = has_hardware_pmu() ? LENGTH(names) : 1;

	for (int i = 0; i < count; i++) {
		codes[i] = code_of(names[i]);
		OK(PAPI_query_event(codes[i]));
	}
	code_count = count;
}

static int new_set(void)
{
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	return set;
}

static int filled(int set)
{
	for (int i = 0; i < code_count; i++)
		OK(PAPI_add_event(set, codes[i]));
	return set;
}

static void work(long units)
{
	while (units--) {
		touch_pages(UNIT_FAULTS);
		run_instructions(UNIT_INSTRUCTIONS);
	}
}

/* The loop that touches pages has instructions too, and so have the calls around the work. */
static void check_work(const long long *values, long long units)
{
	CHECK_FAULTS(values[0], units * UNIT_FAULTS);
	if (code_count > 1)
		CHECK_RANGE(values[1], units * UNIT_INSTRUCTIONS,
		            units * UNIT_INSTRUCTIONS * 21 / 20 + UNIT_INSTRUCTIONS / 2);
}

/* The last of the events whose count is known, and its period for a sample every other unit. */
static int sampled_index(void)
{
	return code_count > 1;
}

static int sampling_period(void)
{
	return 2 * (code_count > 1 ? UNIT_INSTRUCTIONS : UNIT_FAULTS);
}

static void check_samples(long long samples, const long long *values)
{
	long long due = values[sampled_index()] / sampling_period();

	CHECK(due > 2);
	CHECK_RANGE(samples, due - 2, due + 1); /* each core type has a period under way */
}

static long units_of(unsigned long thread)
{
	return 10 * (1 + (long)thread);
}

static void (*thread_s_part)(void);

static void *begin_thread(void *number)
{
	thread_number = *(const unsigned long *)number;
	thread_s_part();
	return NULL;
}

/* Runs it on each thread but the main one, whose number is 0. */
static void on_workers(void (*part)(void))
{
	unsigned long numbers[THREADS];
	pthread_t threads[THREADS];

	thread_s_part = part;
	for (int i = 1; i < THREADS; i++) {
		numbers[i] = (unsigned long)i;
		CHECK_EQ(pthread_create(&threads[i], NULL, begin_thread, &numbers[i]), 0);
	}
	for (int i = 1; i < THREADS; i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

/* Tools that keep their own totals. */
static void read_and_reset(int set, long long *totals)
{
	long long values[MOST_EVENTS];

	OK(PAPI_read(set, values));
	OK(PAPI_reset(set));
	for (int i = 0; i < PAPI_num_events(set); i++)
		totals[i] += values[i];
}

static void shut_down(void)
{
	PAPI_shutdown();
	CHECK_EQ(open_counters(), 0);
}

static int sets[THREADS][2];

/* Score-P starts a set once for each thread, and takes differences of reads. */
static void scorep_thread(void)
{
	long long entry[MOST_EVENTS], values[MOST_EVENTS];
	int set = sets[thread_number][0] = filled(new_set());

	OK(PAPI_start(set));
	work(2);
	OK(PAPI_read(set, entry));
	work(units_of(thread_number));
	OK(PAPI_read(set, values));
	for (int i = 0; i < code_count; i++)
		values[i] -= entry[i];
	check_work(values, units_of(thread_number));
}

TEST_BOTH_MODES(scorep_ends_every_threads_set_on_the_main_thread)
{
	long long values[MOST_EVENTS];

	for (int list = 0; list < 2; list++) { /* the threads' metrics and the process's */
		init_papi();
		OK(PAPI_thread_init(get_thread_number));
		choose_events();
		destroy_set(filled(new_set()));
	}
	scorep_thread();
	on_workers(scorep_thread);
	for (int i = 0; i < THREADS; i++) {
		OK(PAPI_stop(sets[i][0], values));
		CHECK(values[0] >= units_of((unsigned long)i) * UNIT_FAULTS);
		destroy_set(sets[i][0]);
		PAPI_unregister_thread();
	}
	shut_down();
}

/* It looks at a description's last character, and finds the operators between the terms in the postfix. */
static void check_description(int code)
{
	PAPI_event_info_t info;

	OK(PAPI_get_event_info(code, &info));
	context("%s", info.symbol);
	CHECK(info.long_descr[0]);
	CHECK_EQ(PAPI_COMPONENT_INDEX(code), 0);
	for (unsigned i = 0; IS_PRESET(code) && i < info.count; i++) {
		CHECK(!strstr(info.name[i], "DUMMY"));
		OK(PAPI_query_named_event(info.name[i]));
	}
	CHECK_EQ(info.postfix[0] != '\0', strcmp(info.derived, "DERIVED_POSTFIX") == 0);
}

TEST(scorep_describes_its_metrics)
{
	init_papi();
	check_description(code_of(FAULTS));
	check_description(code_of("perf::TASK-CLOCK:u=1"));
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK)
			check_description(PAPI_PRESET_MASK | i);
}

static _Thread_local long long totals[MOST_EVENTS], samples;

static void tau_sample(int set, void *address, long long vector, void *signal_context)
{
	(void)address, (void)vector, (void)signal_context;
	read_and_reset(set, totals);
	samples++;
}

static bool is_multiplexed, is_sampled;

/* TAU makes a set for each component that there might be, and never stops one. */
static void tau_thread(void)
{
	int own[4];

	memset(totals, 0, sizeof totals);
	samples = 0;
	for (int i = 0; i < LENGTH(own); i++) {
		own[i] = is_multiplexed ? empty_set(0) : new_set();
		if (is_multiplexed)
			OK(PAPI_set_multiplex(own[i]));
	}
	filled(own[0]);
	if (is_sampled)
		OK(PAPI_overflow(own[0], codes[sampled_index()], sampling_period(), 0, tau_sample));
	OK(PAPI_start(own[0]));
	for (long unit = 0; unit < units_of(thread_number); unit++) {
		work(1);
		if (!is_sampled)
			read_and_reset(own[0], totals);
	}

	/* As TAU does, it keeps the handler out of its own bookkeeping. */
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, PAPI_get_component_info(0)->hardware_intr_sig);
	CHECK_EQ(pthread_sigmask(SIG_BLOCK, &signals, NULL), 0);
	read_and_reset(own[0], totals);
	check_work(totals, units_of(thread_number));
	if (is_sampled)
		check_samples(samples, totals);
	CHECK_EQ(pthread_sigmask(SIG_UNBLOCK, &signals, NULL), 0);
}

static void tau_process(void *unused)
{
	(void)unused;
	init_papi();
	OK(PAPI_thread_init(get_thread_number));
	choose_events();
	tau_thread();
	on_workers(tau_thread);
}

static void run_tau(void)
{
	tau_process(NULL);
	join_child(fork_child(tau_process, NULL));
}

TEST_BOTH_MODES(tau_reads_and_resets_in_threads_and_children)
{
	run_tau();
}

TEST(tau_multiplexes)
{
	is_multiplexed = true;
	run_tau();
}

TEST(tau_samples)
{
	is_sampled = true;
	run_tau();
}

/* An event of this processor that has no default unit mask. */
static int incomplete_event(void)
{
	static const char *const names[] = {"RESOURCE_STALLS", "LS_DISPATCH"};
	int code;

	for (int i = 0; i < LENGTH(names); i++)
		if (!PAPI_event_name_to_code(names[i], &code) &&
		    PAPI_add_event(new_set(), code) == PAPI_EATTR)
			return code;
	skip("we know of no event here that needs a unit mask");
}

/* A failed add would cost it every metric. */
TEST(tau_learns_from_the_query_that_an_event_lacks_its_unit_mask)
{
	init_papi();
	int event = incomplete_event(), with_mask = event;

	CHECK_PAPI(PAPI_query_event(event), PAPI_EATTR);
	OK(PAPI_enum_event(&with_mask, PAPI_NTV_ENUM_UMASKS));
	OK(PAPI_query_event(with_mask));
	OK(PAPI_add_event(new_set(), with_mask));

	int listed = PAPI_NATIVE_MASK;
	for (int how = PAPI_ENUM_FIRST; !PAPI_enum_cmp_event(&listed, how, 0); how = PAPI_ENUM_EVENTS)
		OK(PAPI_query_event(listed));
}

TEST(tau_sets_the_domain_for_all_sets)
{
	need_kernel_counting();
	init_papi();
	OK(PAPI_set_domain(PAPI_DOM_ALL));
	choose_events();
	int set = filled(new_set());

	OK(PAPI_start(set));
	touch_pages(1000);
	touch_pages_in_kernel(2000);
	read_and_reset(set, totals);
	CHECK_FAULTS(totals[0], 3000);
}

static void extrae_sample(int set, void *address, long long vector, void *signal_context)
{
	long long values[MOST_EVENTS];

	(void)address, (void)vector, (void)signal_context;
	OK(PAPI_read(set, values));
	samples++;
}

/* Extrae's threads change between sets, and ask for the overflow again before each start. */
static void extrae_thread(void)
{
	int *own = sets[thread_number];
	long long values[MOST_EVENTS];

	for (int i = 0; i < 2; i++) {
		own[i] = new_set();
		CHECK_PAPI(set_privilege(own[i], PAPI_DOM_USER), PAPI_ENOCMP); /* which it ignores */
		filled(own[i]);
	}
	for (int turn = 0; turn < 4; turn++) {
		int set = own[turn % 2];

		if (turn)
			OK(PAPI_stop(own[(turn - 1) % 2], values));
		if (set == own[0])
			OK(PAPI_overflow(set, codes[sampled_index()], sampling_period(), 0, extrae_sample));
		memset(totals, 0, sizeof totals);
		samples = 0;
		OK(PAPI_start(set));
		work(4);
		read_and_reset(set, totals);
		work(6);
		OK(PAPI_accum(set, totals));
		check_work(totals, 10);
		if (set == own[0])
			check_samples(samples, totals);
		else
			CHECK_EQ(samples, 0);
	}
}

TEST_BOTH_MODES(extrae_changes_sets_and_shuts_down_while_some_run)
{
	long long values[MOST_EVENTS];

	init_papi();
	OK(PAPI_thread_init(get_thread_number));
	choose_events();
	extrae_thread();
	on_workers(extrae_thread);

	OK(PAPI_stop(sets[0][1], values));
	for (int i = 0; i < THREADS; i++) {
		destroy_set(sets[i][0]);
		CHECK_PAPI(PAPI_cleanup_eventset(sets[i][1]), i ? PAPI_EISRUN : PAPI_OK);
	}
	shut_down();
}

static bool hpctoolkit_samples(const PAPI_event_info_t *info)
{
	return info->count == 1 || !info->derived[0] || strcmp(info->derived, "NOT_DERIVED") == 0 ||
	       strcmp(info->derived, "DERIVED_CMPD") == 0;
}

static _Thread_local long long at_last_exit[MOST_EVENTS];

/* A derived event's count goes to the samples of another, less what the handler adds to it. */
static void hpctoolkit_sample(int set, void *address, long long vector, void *signal_context)
{
	int indices[MOST_EVENTS], index_count = MOST_EVENTS, listed[MOST_EVENTS], listed_count = MOST_EVENTS;
	long long values[MOST_EVENTS];

	CHECK(address && signal_context);
	CHECK_EQ(PAPI_get_eventset_component(set), 0);
	OK(PAPI_read(set, values));
	OK(PAPI_get_overflow_event_index(set, vector, indices, &index_count));
	OK(PAPI_list_events(set, listed, &listed_count));
	CHECK_EQ(index_count, 1);
	CHECK_EQ(listed[indices[0]], codes[sampled_index()]);
	totals[code_count] += values[code_count] - at_last_exit[code_count];
	samples++;
	OK(PAPI_read(set, at_last_exit));
}

static int hpctoolkit_set(void)
{
	int set = filled(new_set());

	ADD(set, "TWICE");
	OK(PAPI_overflow(set, codes[sampled_index()], sampling_period(), 0, hpctoolkit_sample));
	return set;
}

static void hpctoolkit_start(int set)
{
	memset(at_last_exit, 0, sizeof at_last_exit);
	totals[code_count] = samples = 0;
	OK(PAPI_start(set));
}

static void hpctoolkit_stop(int set, long units)
{
	long long values[MOST_EVENTS];

	OK(PAPI_stop(set, values));
	check_work(values, units);
	check_samples(samples, values);
	CHECK_NEAR(totals[code_count] + values[code_count] - at_last_exit[code_count], 2 * values[0], 2);
}

/* The program may pause the sampling. */
static void hpctoolkit_rounds(void)
{
	int set = hpctoolkit_set();

	for (int round = 0; round < 2; round++) {
		hpctoolkit_start(set);
		work(units_of(thread_number));
		hpctoolkit_stop(set, units_of(thread_number));
		work(3);
	}
}

static void hpctoolkit_thread(void)
{
	OK(PAPI_register_thread());
	hpctoolkit_rounds();
	OK(PAPI_unregister_thread());
}

static void hpctoolkit_init(void)
{
	use_event_file("PAPI_USER_EVENTS_FILE", "EVENT,TWICE,DERIVED_ADD," FAULTS ",perf::MINOR-FAULTS\n");
	init_papi();
	choose_events();
}

TEST(hpctoolkit_learns_of_threads_while_it_samples)
{
	hpctoolkit_init();
	int set = hpctoolkit_set();

	hpctoolkit_start(set);
	work(10);
	OK(PAPI_thread_init(pthread_self));
	on_workers(hpctoolkit_thread);
	work(10);
	hpctoolkit_stop(set, 20);
	shut_down();
}

static void hpctoolkit_process(void *unused)
{
	(void)unused;
	init_papi();
	choose_events();
	hpctoolkit_rounds();
	shut_down();
}

TEST(hpctoolkit_shuts_down_around_a_fork)
{
	hpctoolkit_init();
	hpctoolkit_process(NULL);
	pid_t child = fork_child(hpctoolkit_process, NULL);
	hpctoolkit_process(NULL);
	join_child(child);
}

TEST(hpctoolkit_can_sample_what_it_lists_as_profilable)
{
	int code = PAPI_PRESET_MASK, profilable = 0;
	PAPI_event_info_t info;

	need_hardware_pmu();
	init_papi();
	for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, 0) == PAPI_OK;
	     step = PAPI_ENUM_EVENTS) {
		OK(PAPI_get_event_info(code, &info));
		if (!info.count || !hpctoolkit_samples(&info))
			continue;
		context("%s", info.symbol);
		int set = SET_OF(info.symbol);
		OK(PAPI_overflow(set, code, 2000000, 0, hpctoolkit_sample));
		destroy_set(set);
		profilable++;
	}
	CHECK(profilable >= 2);
}

/* Caliper's threads never register. A second channel's set must fail to start, and do no harm. */
static void caliper_thread(void)
{
	int channels[] = {is_multiplexed ? empty_set(0) : new_set(), new_set()};
	long long values[MOST_EVENTS];

	if (is_multiplexed)
		OK(PAPI_set_multiplex(channels[0]));
	for (int i = 0; i < LENGTH(channels); i++) {
		OK(PAPI_add_events(channels[i], codes, code_count));
		CHECK_PAPI(PAPI_start(channels[i]), i ? PAPI_EISRUN : PAPI_OK);
	}
	for (long units = 1; units <= 4; units++) {
		memset(totals, 0, sizeof totals);
		work(units);
		read_and_reset(channels[0], totals);
		check_work(totals, units);
	}
	for (int i = 0; i < LENGTH(channels); i++) {
		if (is_running(channels[i]))
			OK(PAPI_stop(channels[i], values));
		destroy_set(channels[i]);
	}
}

TEST_BOTH_MODES(caliper_takes_snapshots_in_channels_that_come_and_go)
{
	for (int round = 0; round < 2; round++) {
		is_multiplexed = round;
		CHECK_EQ(PAPI_is_initialized(), PAPI_NOT_INITED);
		init_papi();
		OK(PAPI_multiplex_init());
		OK(PAPI_thread_init(pthread_self));
		OK(PAPI_query_named_event(FAULTS));
		choose_events();
		caliper_thread();
		on_workers(caliper_thread);
		shut_down();
	}
}

TEST(caliper_goes_on_with_the_events_that_were_added)
{
	init_papi();
	choose_events();
	int set = new_set();

	codes[code_count] = codes[0];
	CHECK_EQ(PAPI_add_events(set, codes, code_count + 1), code_count);
	OK(PAPI_start(set));
	work(5);
	read_and_reset(set, totals);
	check_work(totals, 5);
}

static struct worker tasks[THREADS];

/* LDMS's papi_sampler watches a job's tasks. One thread hears of them, and another takes the samples. */
static void ldms_watch_tasks(void)
{
	for (int i = 0; thread_number == 1 && i < THREADS; i++) {
		int set = sets[i][0] = empty_set(0);

		OK(PAPI_set_multiplex(set));
		OK(PAPI_attach(filled(set), (unsigned long)tasks[i].id));
	}
	for (int i = 0; thread_number == 1 && i < THREADS; i++)
		OK(PAPI_start(sets[i][0]));
}

static void ldms_check_sample(int task, long units)
{
	memset(totals, 0, sizeof totals);
	read_and_reset(sets[task][0], totals);
	check_work(totals, units);
}

TEST(ldms_samples_tasks_that_work_rest_and_exit)
{
	long long values[MOST_EVENTS];

	for (int i = 0; i < THREADS; i++)
		start_worker_on(&tasks[i], work);
	init_papi_with_threads();
	choose_events();
	on_workers(ldms_watch_tasks);

	for (int i = 0; i < THREADS; i++) {
		order(&tasks[i], units_of((unsigned long)i));
		ldms_check_sample(i, units_of((unsigned long)i));
	}
	sleep_ms(150); /* longer than a multiplexed event may wait for its turn */
	for (int i = 0; i < THREADS; i++) {
		ldms_check_sample(i, 0);
		order(&tasks[i], 5);
		end_worker(&tasks[i]);
		ldms_check_sample(i, 5);
		OK(PAPI_stop(sets[i][0], values));
		OK(PAPI_detach(sets[i][0]));
		destroy_set(sets[i][0]);
	}
	shut_down();
}

/* Its syspapi_sampler opens the counters itself, with the libpfm4 that PAPI has initialised. */
TEST(ldms_hands_names_to_libpfm4)
{
	int counters[MOST_EVENTS] = {0};
	long long values[MOST_EVENTS] = {0};
	PAPI_event_info_t info;

	init_papi();
	choose_events();
	for (int i = 0; i < code_count; i++) {
		struct perf_event_attr attr = {.size = sizeof attr};
		pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};

		OK(PAPI_get_event_info(codes[i], &info));
		CHECK_TEXT(PAPI_get_component_info(info.component_index)->name, "perf_event");
		if (IS_PRESET(codes[i])) {
			CHECK_TEXT(info.derived, "NOT_DERIVED");
			CHECK_EQ(info.count, 1);
		}

		const char *name = IS_PRESET(codes[i]) ? info.name[0] : info.symbol;
		context("%s", name);
		if (strstr(name, "concept::") && PAPI_query_named_event("pmuscope:::HYBRID") == PAPI_OK)
			skip("no one name of libpfm4's counts on several core types");
		CHECK_EQ(pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request), PFM_SUCCESS);
		attr.disabled = 1;
		counters[i] = perf_event_open(&attr, 0, -1, i ? counters[0] : -1, 0);
		CHECK(counters[i] >= 0);
	}
	CHECK_EQ(prctl(PR_TASK_PERF_EVENTS_ENABLE), 0);
	work(10);
	for (int i = 0; i < code_count; i++)
		CHECK_EQ(read(counters[i], &values[i], sizeof *values), sizeof *values);
	check_work(values, 10);
}
