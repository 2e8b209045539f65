/* SPDX-License-Identifier: BSD-3-Clause */
/* Events and targets on the x86 guest with two core types. */
#include "x86.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define CORE_ONLY "perf::L1-DCACHE-LOAD-MISSES"
#define ATOM_ONLY "perf::L1-ICACHE-LOADS"
#define CORE_ONLY_RATE rate_of(0xe124)
#define ATOM_ONLY_RATE rate_of(0x0380)

enum {
	CORE_WORK = 1000,
	ATOM_WORK = 30
};

static void work_on_both(void)
{
	work_on(CORE_CPU, CORE_WORK);
	work_on(ATOM_CPU, ATOM_WORK);
}

static long long count_on_both(int set)
{
	OK(PAPI_start(set));
	work_on_both();
	return stop_first(set);
}

TEST(each_name_counts_the_core_types_that_it_means)
{
	const struct {
		const char *name;
		long long count;
	} events[] = {
	        {"PAPI_TOT_INS", CORE_WORK + ATOM_WORK},
	        {"concept::TOT_INS", CORE_WORK + ATOM_WORK},
	        {"perf::INSTRUCTIONS", CORE_WORK + ATOM_WORK},
	        {"perf::BRANCH-MISSES", (CORE_WORK + ATOM_WORK) * rate_of(0xc5)},
	        {"concept::TOT_INS:pmu=cpu_atom", ATOM_WORK},
	        {"perf::INSTRUCTIONS:pmu=cpu_core", CORE_WORK},
	        {CORE_ONLY ":pmu=cpu_core", CORE_WORK * CORE_ONLY_RATE},
	        {ATOM_ONLY ":pmu=cpu_atom", ATOM_WORK * ATOM_ONLY_RATE},
	        {"cpu_atom::instructions", ATOM_WORK},
	        {"cpu_core::event=0x51:umask=1", CORE_WORK * rate_of(0x0151)},
	};

	init_verbose();
	for (int i = 0; i < LENGTH(events); i++) {
		context("%s", events[i].name);
		confine(0, X86_CPUS - 1);
		int set = SET_OF(events[i].name);
		CHECK_EQ(count_on_both(set), events[i].count);
		destroy_set(set);
	}
}

TEST(software_events_count_on_both_core_types)
{
	long long values[2];

	init_verbose();
	int set = SET_OF("cpu_core::instructions", "perf::PAGE-FAULTS");
	pin_to_cpu(ATOM_CPU);
	OK(PAPI_start(set));
	touch_pages(500);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], 0);
	CHECK_RANGE(values[1], 500, 520);
}

TEST(the_time_stamp_counter_counts)
{
	init_verbose();
	int set = SET_OF("msr::tsc");
	OK(PAPI_start(set));
	spin_ms(10);
	CHECK(stop_first(set) > 1000000);
}

TEST(a_partial_event_is_listed_with_its_pmu_alone)
{
	init_papi();
	CHECK_EQ(count_listed(0, CORE_ONLY), 1);
	CHECK_EQ(count_listed(0, CORE_ONLY ":pmu=cpu_core"), 1);
	CHECK_EQ(count_listed(0, ATOM_ONLY), 1);
	CHECK_EQ(count_listed(0, ATOM_ONLY ":pmu=cpu_atom"), 1);
	CHECK_EQ(count_listed(0, "perf::NODE-PREFETCHES"), 0);
}

TEST(a_partial_event_is_opened_on_its_pmu_alone)
{
	init_verbose();
	SET_OF(CORE_ONLY ":pmu=cpu_core");
	CHECK_EQ(open_counters(), 1);
	CHECK_CONTAINS(refusal(empty_set(0), CORE_ONLY ":pmu=cpu_atom"), "cpu_atom");
}

TEST(a_partial_event_is_refused_to_a_thread_that_may_roam)
{
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS");
	CHECK_CONTAINS(refusal(set, CORE_ONLY), "pmu=cpu_core");
	CHECK_CONTAINS(refusal(set, ATOM_ONLY), "PMUSCOPE_PARTIAL");
	CHECK_EQ(count_on_both(set), CORE_WORK + ATOM_WORK);
}

TEST(a_partial_event_counts_within_the_affinity)
{
	init_verbose();
	confine(0, 3);
	int set = SET_OF(CORE_ONLY);
	refusal(set, ATOM_ONLY);
	OK(PAPI_start(set));
	work_on(0, 5);
	work_on(3, 7);
	CHECK_EQ(stop_first(set), 12 * CORE_ONLY_RATE);

	confine(4, 7);
	set = SET_OF(ATOM_ONLY);
	refusal(set, CORE_ONLY);
	OK(PAPI_start(set));
	work(9);
	CHECK_EQ(stop_first(set), 9 * ATOM_ONLY_RATE);
}

static void check_that_moving_away_fails(int set)
{
	OK(PAPI_start(set));
	work_on_both();
	CHECK_CONTAINS(failed_read(set), "core type");

	pin_to_cpu(CORE_CPU);
	OK(PAPI_start(set));
	work(CORE_WORK);
	stop_first(set);
}

TEST(moving_away_from_a_partial_event_fails_the_read)
{
	init_verbose();
	confine(0, 3);
	check_that_moving_away_fails(SET_OF(CORE_ONLY));
}

TEST(a_whole_event_in_the_set_does_not_hide_the_move)
{
	init_verbose();
	confine(0, 3);
	check_that_moving_away_fails(SET_OF("PAPI_TOT_INS", CORE_ONLY));
}

TEST(multiplexing_does_not_hide_the_move)
{
	init_verbose();
	confine(0, 3);
	int set = turn_taking_set(0);
	ADD(set, CORE_ONLY);
	check_that_moving_away_fails(set);
}

TEST(partial_sums_on_request)
{
	setenv("PMUSCOPE_PARTIAL", "1", 1);
	init_verbose();
	int core = SET_OF(CORE_ONLY), atom = SET_OF(ATOM_ONLY);
	CHECK_EQ(count_on_both(core), CORE_WORK * CORE_ONLY_RATE);
	CHECK_EQ(count_on_both(atom), ATOM_WORK * ATOM_ONLY_RATE);
}

static void note_presets(void *available)
{
	init_papi();
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		((bool *)available)[i] = PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK;
}

TEST(a_partial_preset_follows_the_affinity_at_initialisation)
{
	bool here[PAPI_MAX_PRESET_EVENTS];
	bool *anywhere = mmap(NULL, sizeof here, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int preset = 0;

	CHECK(anywhere != MAP_FAILED);
	join_child(fork_child(note_presets, anywhere));
	confine(0, 3);
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	note_presets(here);
	captured_stderr();
	while (preset < LENGTH(here) && !(here[preset] && !anywhere[preset]))
		preset++;
	CHECK(preset < LENGTH(here));

	int set = empty_set(0);
	OK(PAPI_add_event(set, PAPI_PRESET_MASK | preset));
	check_that_moving_away_fails(set);
}

/* The leader that the kernel demands is neither named by the program nor among its values. */
TEST(top_down_slots_subtract_between_reads)
{
	init_verbose();
	int set = SET_OF("PAPI_TOT_INS", "cpu_core::topdown-retiring");
	long long before[2], after[2];
	OK(PAPI_start(set));
	work_on_both();
	OK(PAPI_read(set, before));
	work_on(CORE_CPU, 77);
	OK(PAPI_stop(set, after));
	CHECK_EQ(before[0], CORE_WORK + ATOM_WORK);
	CHECK_EQ(before[1], CORE_WORK * rate_of(FIRST_METRIC));
	CHECK_EQ(after[1] - before[1], 77 * rate_of(FIRST_METRIC));
}

static void work_in_child(void *unused)
{
	(void)unused;
	work_on_both();
}

static void *work_in_thread(void *unused)
{
	work_on_both();
	return unused;
}

TEST(inherit_counts_each_rounds_own_children)
{
	pthread_t thread;

	init_verbose();
	int set = inheriting_set();
	ADD(set, "PAPI_TOT_INS", "PAPI_BR_INS");
	for (int round = 0; round < 2; round++) {
		OK(PAPI_start(set));
		join_child(fork_child(work_in_child, NULL));
		CHECK_EQ(pthread_create(&thread, NULL, work_in_thread, NULL), 0);
		CHECK_EQ(pthread_join(thread, NULL), 0);
		work(1);
		CHECK_EQ(stop_first(set), 2 * (CORE_WORK + ATOM_WORK) + 1);
	}
}

static void work_after_a_stop(void *unused)
{
	raise(SIGSTOP);
	work_in_child(unused);
}

TEST(attach_follows_its_target_and_detach_comes_back)
{
	init_verbose();
	pid_t child = fork_child(work_after_a_stop, NULL);
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	int set = empty_set(0);
	OK(PAPI_attach(set, (unsigned long)child));
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	work(5);
	kill(child, SIGCONT);
	join_child(child);
	CHECK_EQ(stop_first(set), CORE_WORK + ATOM_WORK);

	OK(PAPI_detach(set));
	OK(PAPI_start(set));
	work(5);
	CHECK_EQ(stop_first(set), 5);
}

TEST(cpu_attach_uses_the_pmu_of_that_cpu)
{
	init_verbose();
	int core = whole_cpu_set(CORE_CPU), atom = whole_cpu_set(ATOM_CPU);
	ADD(core, CORE_ONLY, "PAPI_TOT_INS");
	ADD(atom, "PAPI_TOT_INS", ATOM_ONLY);
	refusal(atom, CORE_ONLY);
	OK(PAPI_start(core));
	OK(PAPI_start(atom));
	join_child(fork_child(work_in_child, NULL));
	work_on(0, 5);
	CHECK_EQ(stop_first(core), CORE_WORK * CORE_ONLY_RATE);
	CHECK_EQ(stop_first(atom), ATOM_WORK);
}

/* As in stock, it takes system granularity too to count other threads there. */
TEST(cpu_attach_alone_counts_the_threads_share)
{
	init_verbose();
	int set = empty_set(0);
	OK(PAPI_set_opt(PAPI_CPU_ATTACH, &(PAPI_option_t){.cpu = {.eventset = set, .cpu_num = ATOM_CPU}}));
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	work_on_both();
	join_child(fork_child(work_in_child, NULL));
	CHECK_EQ(stop_first(set), ATOM_WORK);
}

/* As in stock, system granularity means every process on one CPU. */
TEST(system_granularity_counts_other_processes)
{
	pin_to_cpu(ATOM_CPU);
	init_verbose();
	int set = empty_set(0);
	OK(set_granularity(set, PAPI_GRN_SYS));
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	join_child(fork_child(work_in_child, NULL));
	CHECK_EQ(stop_first(set), ATOM_WORK);
}

/* The files are as when those CPUs are offline, which CPU 0 cannot be. An untyped event goes to their PMU. */
TEST(generic_events_count_with_every_big_core_offline)
{
	confine(4, 7);
	replace_file(DEVICES "/cpu_core/cpus", "\n");
	replace_file("/sys/devices/system/cpu/online", "4-7\n");
	init_verbose();
	int set = SET_OF("perf::INSTRUCTIONS");
	OK(PAPI_start(set));
	work(ATOM_WORK);
	CHECK_EQ(stop_first(set), ATOM_WORK);
}

static void enter_cpuset(const char *cpus)
{
	CHECK_EQ(unshare(CLONE_NEWNS), 0);
	CHECK_EQ(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL), 0);
	print_to("/sys/fs/cgroup/cgroup.subtree_control", "+cpuset");
	CHECK_EQ(mkdir("/sys/fs/cgroup/job", 0755), 0);
	print_to("/sys/fs/cgroup/job/cpuset.cpus", "%s", cpus);
	print_to("/sys/fs/cgroup/job/cgroup.procs", "0");
}

/* Traces the CPU of each event that is opened, but for software ones, which take nothing from a CPU. */
static void trace_opens(void)
{
	print_to(TRACING "/kprobe_events",
	         "p:open __x64_sys_perf_event_open type=+u0(+%zu($arg1)):u32 on=+%zu($arg1):s32",
	         offsetof(struct user_regs_struct, rdi), offsetof(struct user_regs_struct, rdx));
	print_to(TRACING "/events/kprobes/open/filter", "type != %d", PERF_TYPE_SOFTWARE);
	replace_setting(TRACING "/events/kprobes/open/enable", "1");
}

static void check_late_core_type(int set)
{
	ADD(set, "perf::INSTRUCTIONS");
	OK(PAPI_start(set));
	work_on(ATOM_CPU, ATOM_WORK);
	CHECK_EQ(read_first(set), ATOM_WORK);
	work_for(CORE_CPU, 100, 1);
	CHECK_CONTAINS(failed_read(set), "come online");
}

TEST_BOTH_MODES(a_core_type_that_was_offline_at_first_fails_the_read)
{
	pin_to_cpu(ATOM_CPU);
	replace_file(DEVICES "/cpu_core/cpus", "\n");
	replace_file("/sys/devices/system/cpu/online", "4-7\n");
	init_verbose();
	check_late_core_type(empty_set(0));
	pin_to_cpu(ATOM_CPU);
	check_late_core_type(turn_taking_set(0));
}

TEST(a_job_in_a_cpuset_keeps_to_its_cpus)
{
	char line[512];
	int opens = 0;

	enter_cpuset("5-6");
	trace_opens();
	init_verbose();
	for (int multiplexed = 0; multiplexed < 2; multiplexed++) {
		int set = multiplexed ? turn_taking_set(0) : empty_set(0);
		ADD(set, "PAPI_TOT_INS", ATOM_ONLY);
		refusal(set, CORE_ONLY);
		OK(PAPI_start(set));
		work(ATOM_WORK);
		CHECK_EQ(stop_first(set), ATOM_WORK);
	}

	CHECK(allowed_cpu(0) == 5 && allowed_cpu(1) == 6 && allowed_cpu(2) == -1);
	FILE *trace = fopen(TRACING "/trace", "re");
	CHECK(trace);
	while (fgets(line, sizeof line, trace)) {
		const char *argument = strstr(line, " on=");
		long cpu = argument ? strtol(argument + strlen(" on="), NULL, 10) : -1;
		context("%s", line);
		CHECK(cpu == -1 || cpu == 5 || cpu == 6);
		opens += argument != NULL;
	}
	fclose(trace);
	CHECK(opens > 0);
}
