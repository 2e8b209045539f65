/* SPDX-License-Identifier: BSD-3-Clause */
/* The groups' metrics, and the targets of stat, on Linux's drivers. The codes here are the vendors'. */
#include "x86.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNITS 8000000.0
#define AT_ONCE "taskset -c 1 sh -c 'echo 8000000 >/proc/testpmu'"
#define IN_PHASES "ctests/guest/metrics work_in_phases"

static const char *report;

static void run_stat(const char *options, const char *command)
{
	char line[512];

	snprintf(line, sizeof line, "./pmuscope stat --json %s %s", options, command);
	report = output_of(line, 0);
}

/* The text of a member's value, the first after some place in the report. */
static const char *member(const char *after, const char *key)
{
	char label[64];

	snprintf(label, sizeof label, "\"%s\": ", key);
	CHECK_CONTAINS(after, label);
	return strstr(after, label) + strlen(label);
}

static const char *row(const char *rows, const char *key, const char *name)
{
	char label[128];

	context("%s", name);
	snprintf(label, sizeof label, "\"%s\": \"%s\"", key, name);
	CHECK_CONTAINS(member(report, rows), label);
	return strstr(member(report, rows), label);
}

static bool flag(const char *metric, const char *key)
{
	return *member(row("metrics", "name", metric), key) == 't';
}

static long long count_of(const char *event)
{
	return strtoll(member(row("counts", "event", event), "value"), NULL, 10);
}

static double giga_per_second(double count)
{
	return count / 1e9 / strtod(member(report, "end"), NULL);
}

/* JSON has ten digits, of the value and of the time; and an estimated count is rounded. */
static void check_metric(const char *name, double expected)
{
	const char *value = member(row("metrics", "name", name), "value");
	double tolerance = flag(name, "estimated") ? 1e-6 : 2e-9;

	context("%s is %.12s, not %.10g", name, value, expected);
	CHECK(expected > 0 && fabs(strtod(value, NULL) / expected - 1) < tolerance);
}

static void check_absent(const char *name, const char *reason)
{
	const char *metric = row("metrics", "name", name);

	CHECK(!strncmp(member(metric, "value"), "null", 4));
	CHECK(strstr(metric, reason) && strstr(metric, reason) < strchr(metric, '}'));
}

static double rate(unsigned long long encoding)
{
	return (double)rate_of(encoding);
}

/* Each turn on the counters sees another amount, so only events of one turn keep their ratio. */
TEST(work_in_phases)
{
	pin_to_cpu(CORE_CPU);
	for (int phase = 0; phase < 12; phase++)
		work_for(CORE_CPU, 50, 10000LL << phase % 6);
}

/* Each unit mask of Intel's event is one width: 1 and 1, 2 and 4, 4 and 8, 8 and 16 elements. */
static double intel_operations(bool is_single)
{
	static const int elements[] = {1, 1, 2, 4, 4, 8, 8, 16};
	double sum = 0;

	for (int bit = is_single; bit < 8; bit += 2)
		sum += elements[bit] * rate(FP_ARITH | 0x100ULL << bit);
	return sum;
}

static double operations(void)
{
	return is_amd() ? rate(0x1f03) : intel_operations(false) + intel_operations(true);
}

/* The test uncore reads 3 lines and writes 9; AMD's channels count once and twice the rate. */
static double bytes_read(void)
{
	return is_amd() ? 64 * 3 * rate(0x10a) : 3 * 64;
}

static double bytes_written(void)
{
	return is_amd() ? 64 * 3 * rate(0x20a) : 9 * 64;
}

TEST(groups_flops)
{
	start_watchdog();
	run_stat("-g flops", AT_ONCE);
	check_metric("flop_rate", giga_per_second(UNITS * operations()));
	check_metric("flops_per_instruction", operations());
	CHECK(!flag("flop_rate", "estimated") && !flag("flop_rate", "exact"));
	if (is_amd()) {
		check_absent("dp_flop_rate", "does not tell the precisions apart");
		check_absent("sp_flop_rate", "does not tell the precisions apart");
	} else {
		check_metric("dp_flop_rate", giga_per_second(UNITS * intel_operations(false)));
		check_metric("sp_flop_rate", giga_per_second(UNITS * intel_operations(true)));
	}
}

TEST(groups_memory_and_roofline)
{
	double bytes = bytes_read() + bytes_written();

	CHECK(!pmu_has("uncore_type_14_0", ""));
	run_stat("-g memory,roofline", AT_ONCE);
	check_metric("read_bandwidth", giga_per_second(UNITS * bytes_read()));
	check_metric("write_bandwidth", giga_per_second(UNITS * bytes_written()));
	check_metric("memory_bandwidth", giga_per_second(UNITS * bytes));
	check_metric("memory_volume", UNITS * bytes / 1e9);
	check_metric("flop_rate", giga_per_second(UNITS * operations()));
	check_metric("arithmetic_intensity", operations() / bytes);
}

TEST(groups_energy)
{
	run_stat("-g energy", AT_ONCE);
	check_metric("package_energy", UNITS * PACKAGE_ENERGY / 4096);
	check_metric("package_power", giga_per_second(1e9 * UNITS * PACKAGE_ENERGY / 4096));
	if (is_amd()) {
		check_absent("dram_power", "ENERGY_DRAM");
		return;
	}
	check_metric("dram_energy", UNITS * DRAM_ENERGY / 4096);
	check_metric("dram_power", giga_per_second(1e9 * UNITS * DRAM_ENERGY / 4096));
}

static void check_caches(void)
{
	double l2 = is_amd() ? rate(0x0964) + rate(0xff71) + rate(0xff72) : rate(0x1f25);
	double l3 = is_amd() ? rate(0xdc44) + rate(0xff72) : rate(0x412e);

	check_metric("l1_mpki", 1000 * rate(is_amd() ? 0xff44 : 0x0151));
	check_metric("l2_mpki", 1000 * l2);
	check_metric("l3_mpki", 1000 * l3);
	check_metric("l3_miss_ratio", 100 * l3 / (is_amd() ? l2 : rate(0x4f2e)));
}

static void check_branches_and_tlb(void)
{
	double branches = rate(is_amd() ? 0xc2 : 0xc4), missed = rate(is_amd() ? 0xc3 : 0xc5);

	check_metric("branch_share", 100 * branches);
	check_metric("branch_miss_ratio", 100 * missed / branches);
	check_metric("branch_mpki", 1000 * missed);
	check_metric("dtlb_mpki", 1000 * (is_amd() ? rate(0xf045) : rate(0x0e12) + rate(0x0e13)));
	check_metric("itlb_mpki", 1000 * rate(is_amd() ? 0x0f85 : 0x0e11));
}

TEST(groups_caches_branches_and_tlb)
{
	run_stat("-g caches", AT_ONCE);
	check_caches();
	CHECK(!flag("l2_mpki", "estimated"));
	run_stat("-g branches -g tlb -e PAPI_TOT_INS:name=work", AT_ONCE);
	check_branches_and_tlb();
	CHECK(flag("branch_share", "exact") && !flag("branch_share", "estimated"));
	CHECK_EQ(count_of("work"), UNITS);
	CHECK(!strstr(report, "\"event\": \"PAPI_TOT_INS\""));
}

TEST(groups_that_take_turns_keep_each_metric_s_events_together)
{
	run_stat("-g caches,branches,tlb,flops", IN_PHASES);
	check_caches();
	check_branches_and_tlb();
	check_metric("flops_per_instruction", operations());
	CHECK(flag("l1_mpki", "estimated"));
}

TEST(groups_against_the_node_are_absent_in_one_rank_of_many)
{
	report = output_of(
	        "PMI_RANK=0 MPI_LOCALRANKID=0 PMI_SIZE=2 ./pmuscope stat --json -g roofline " AT_ONCE, 0);
	check_absent("arithmetic_intensity", "pmuscope report");
	check_metric("memory_bandwidth", giga_per_second(UNITS * (bytes_read() + bytes_written())));
	report = output_of(
	        "PMI_RANK=1 MPI_LOCALRANKID=1 PMI_SIZE=2 ./pmuscope stat --json -g roofline " AT_ONCE, 0);
	check_absent("memory_bandwidth", "first rank");
	check_metric("flop_rate", giga_per_second(UNITS * operations()));
}

TEST(groups_of_an_ordinary_user_lack_only_the_shared_metrics)
{
	replace_setting("/proc/sys/kernel/perf_event_paranoid", "2");
	become_ordinary_user();
	run_stat("-g roofline", AT_ONCE);
	check_metric("flop_rate", giga_per_second(UNITS * operations()));
	check_absent("arithmetic_intensity", "perf_event_paranoid");
}

TEST(groups_without_counters_are_absent)
{
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		hold_counters(pmu_of(cpu), RIVAL_EVENT, cpu, is_amd() ? 6 : 8);
	run_stat("-g branches", AT_ONCE);
	check_absent("branch_miss_ratio", "no free counter");
}

static bool fits_in_papi(char *events)
{
	int set = empty_set(0);
	bool fits = true;

	for (char *name; (name = strsep(&events, ","));)
		fits &= PAPI_add_named_event(set, name) == PAPI_OK;
	if (fits) {
		OK(PAPI_start(set));
		OK(PAPI_stop(set, (long long[32]){0}));
	}
	destroy_set(set);
	return fits;
}

TEST(groups_for_papi_fit_or_say_that_they_do_not)
{
	static const char *const groups[] = {
	        "roofline", "flops",    "memory", "energy",  "branches",
	        "tlb",      "topdown1", "caches", "topdown", "caches,flops,branches"};
	char command[128], events[1024];

	start_watchdog();
	init_papi();
	for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
		snprintf(command, sizeof command, "./pmuscope list --papi-events %s", groups[i]);

		const char *output = output_of(command, 0);
		bool is_said_to_fit = !strstr(output, "needs multiplexing");

		context("%s", output);
		snprintf(events, sizeof events, "%.*s", (int)strcspn(output, "\n"), output);
		CHECK_EQ(fits_in_papi(events), is_said_to_fit);
		CHECK_EQ(is_said_to_fit, i < (is_amd() ? 7 : 9));
	}
	CHECK_TEXT(output_of("./pmuscope list --papi-events roofline", 0),
	           "PAPI_FP_OPS,concept::MEM_BYTES:once\n");
}

static double share(int metric)
{
	return 100 * rate(FIRST_METRIC + (unsigned)metric * METRIC_STEP) / rate(SLOTS);
}

TEST(sapphire_top_down)
{
	start_watchdog();
	run_stat("-g topdown", AT_ONCE);
	check_metric("retiring", share(0));
	check_metric("bad_speculation", share(1));
	check_metric("frontend_bound", share(2));
	check_metric("backend_bound", share(3));
	check_metric("heavy_operations", share(4));
	check_metric("light_operations", share(0) - share(4));
	check_metric("branch_mispredicts", share(5));
	check_metric("machine_clears", share(1) - share(5));
	check_metric("fetch_latency", share(6));
	check_metric("fetch_bandwidth", share(2) - share(6));
	check_metric("memory_bound", share(7));
	check_metric("core_bound", share(3) - share(7));
	CHECK(!flag("core_bound", "estimated"));
}

enum {
	DISPATCHED = 0x07aa,
	RETIRED = 0xc1
};

#define NO_OPERATIONS rate(0x1000001a0)
#define BACKEND_STALLS rate(0x100001ea0)

TEST(zen4_top_down)
{
	double percent = 100 / (rate(DISPATCHED) + NO_OPERATIONS + BACKEND_STALLS),
	       loads = rate(0xa2d6) / rate(0x02d6);

	run_stat("-g topdown", IN_PHASES);
	check_metric("retiring", percent * rate(RETIRED));
	check_metric("frontend_bound", percent * NO_OPERATIONS);
	check_metric("backend_bound", percent * BACKEND_STALLS);
	check_metric("heavy_operations", percent * rate(0x1000000c2));
	check_metric("light_operations", percent * (rate(RETIRED) - rate(0x1000000c2)));
	check_metric("fetch_latency", percent * 6 * rate(0x1060001a0));
	check_metric("memory_bound", percent * BACKEND_STALLS * loads);
	check_metric("core_bound", percent * BACKEND_STALLS * (1 - loads));
}

/* By the bench's rates these would be negative, so more operations are dispatched, and more slots go empty.
 */
TEST(zen4_top_down_differences)
{
	const char *command = "taskset -c 1 sh -c 'for work in 1 \"50000 1962\" \"200000 4294967712\"; do "
	                      "echo $work >/proc/testpmu; done'";
	double dispatched = rate(DISPATCHED) + 50000, empty = NO_OPERATIONS + 200000;
	double percent = 100 / (dispatched + empty + BACKEND_STALLS),
	       wasted = percent * (dispatched - rate(RETIRED));

	run_stat("-g bad_speculation,branch_mispredicts,machine_clears", command);
	check_metric("bad_speculation", wasted);
	check_metric("branch_mispredicts", wasted * rate(0xc3) / (rate(0xc3) + rate(0x96)));
	check_metric("machine_clears", wasted * rate(0x96) / (rate(0xc3) + rate(0x96)));
	run_stat("-g fetch_bandwidth", command);
	check_metric("fetch_bandwidth", percent * (empty - 6 * rate(0x1060001a0)));
}

/* Arm's DSU has an event of that name. */
TEST(sapphire_has_no_ipc_against_a_unit_s_cycles)
{
	hide_directory(DEVICES "/uncore_imc_0/events");
	print_to(DEVICES "/uncore_imc_0/events/cycles", "event=0x04,umask=0x03\n");
	run_stat("-e instructions,uncore_imc_0::cycles", AT_ONCE);
	CHECK_EQ(count_of("uncore_imc_0::cycles"), UNITS);
	CHECK(!strstr(report, "IPC"));
	run_stat("-e instructions,cycles", AT_ONCE);
	CHECK_CONTAINS(report, "IPC");
}

TEST(zen4_level_1_fits_beside_the_watchdog)
{
	start_watchdog();
	run_stat("-g topdown1", AT_ONCE);
	check_metric("retiring", 100 * rate(RETIRED) / (rate(DISPATCHED) + NO_OPERATIONS + BACKEND_STALLS));
	CHECK(!flag("retiring", "estimated"));
}

TEST(milan_memory_is_for_stat_but_not_for_the_high_level_api)
{
	const char *output = output_of("./pmuscope list --papi-events roofline", 0);

	CHECK(!strncmp(output, "PAPI_FP_OPS\n", 12));
	CHECK_CONTAINS(output, "Left out: memory_bandwidth");
}

/* Only the big cores divide the back end. */
TEST(hybrid_metrics_name_the_core_type_that_has_them)
{
	run_stat("-g memory_bound,branch_share", AT_ONCE);
	check_metric("memory_bound", share(7));
	CHECK(!strncmp(member(row("metrics", "name", "memory_bound"), "pmu"), "\"cpu_core\"", 10));
	CHECK(!strncmp(member(row("metrics", "name", "branch_share"), "pmu"), "null", 4));
	CHECK_CONTAINS(output_of("./pmuscope list --papi-events memory_bound", 1), "only some core");
}

TEST(targets_all_cpus)
{
	run_stat("--all -e PAPI_TOT_INS -g branches",
	         "sh -c \"" AT_ONCE "; taskset -c 6 sh -c 'echo 5 >/proc/testpmu'\"");
	CHECK_EQ(count_of("PAPI_TOT_INS"), UNITS + 5);
	check_metric("branch_share", 100 * rate(is_amd() ? 0xc2 : 0xc4));
	replace_setting("/proc/sys/kernel/perf_event_paranoid", "1");
	become_ordinary_user();
	CHECK_CONTAINS(output_of("./pmuscope stat --all true", 125), "perf_event_paranoid");
	CHECK_CONTAINS(output_of("./pmuscope stat --pid 1 true", 125), "may trace");
}

#define CGROUPS "/sys/fs/cgroup"

static void make_cgroup(void)
{
	hide_directory(CGROUPS);
	CHECK_EQ(mount("none", CGROUPS, "cgroup2", 0, NULL), 0);
	print_to(CGROUPS "/cgroup.subtree_control", "+pids"); /* with the first controller comes perf_event */
	mkdir(CGROUPS "/job", 0755);
}

#define IN_JOB(work) "sh -c 'echo 0 >" CGROUPS "/job/cgroup.procs; " work "'"

TEST(targets_cgroup)
{
	make_cgroup();
	run_stat("--cgroup job -e PAPI_TOT_INS",
	         IN_JOB("echo 700 >/proc/testpmu; sleep 0.1; echo 70 >/proc/testpmu"));
	CHECK_EQ(count_of("PAPI_TOT_INS"), 770);
	run_stat("--cgroup " CGROUPS "/job -e PAPI_TOT_INS", AT_ONCE);
	CHECK_EQ(count_of("PAPI_TOT_INS"), 0);
	CHECK_CONTAINS(output_of("./pmuscope stat --cgroup nobody true", 125),
	               CGROUPS "/nobody: No such file");
}

TEST(sapphire_metric_of_a_cgroup_says_that_it_has_the_node_s_bytes)
{
	make_cgroup();
	run_stat("--cgroup job -g roofline", IN_JOB("echo 700 >/proc/testpmu"));
	CHECK(!strncmp(member(row("metrics", "name", "flop_rate"), "scope"), "\"cgroup\"", 8));
	CHECK(!strncmp(member(row("metrics", "name", "arithmetic_intensity"), "scope"), "\"system\"", 8));
}

#define TOO_MANY " -g caches,branches,tlb,flops"

TEST(targets_all_cpus_take_turns_and_are_scaled)
{
	run_stat("--all" TOO_MANY, IN_PHASES);
	check_metric("branch_share", 100 * rate(is_amd() ? 0xc2 : 0xc4));
	CHECK(flag("l1_mpki", "estimated") && flag("flop_rate", "estimated"));
}

TEST(targets_cgroup_is_exact_or_not_counted)
{
	static const char *const events[] = {"PAPI_TOT_INS", "PAPI_BR_INS", "PAPI_FP_OPS"};
	const double rates[] = {1, rate(is_amd() ? 0xc2 : 0xc4), operations()};

	make_cgroup();
	run_stat("-G job" TOO_MANY, IN_JOB("echo 700 >/proc/testpmu"));
	for (int i = 0; i < 3; i++)
		if (*member(row("counts", "event", events[i]), "value") != 'n')
			CHECK_EQ(count_of(events[i]), 700 * rates[i]);
	CHECK_CONTAINS(report, "no free counter");
	CHECK(!strstr(report, "multiplex"));
	CHECK(!strstr(report, "\"estimated\": true"));
}

TEST(targets_are_not_counted_if_one_cpu_has_no_counter)
{
	hold_counters(pmu_of(CORE_CPU), RIVAL_EVENT, CORE_CPU, is_amd() ? 6 : 8);
	run_stat("--all -e PAPI_BR_INS", AT_ONCE);
	CHECK_CONTAINS(report, "\"value\": null");
	CHECK_CONTAINS(report, "no free counter");
}

#define ONLINE(cpu) "/sys/devices/system/cpu/cpu" #cpu "/online"
#define WITH_HOTPLUG(cpu)                                                                                    \
	IN_JOB("echo 0 >" ONLINE(cpu) "; echo 1 >" ONLINE(cpu) "; echo 9 >/proc/testpmu; sleep 0.2")

/* Each takes another CPU, as Linux 5.10 cannot bring one back on the bench's Zen. */
TEST(targets_are_not_counted_once_a_cpu_has_been_offline)
{
	make_cgroup();
	for (int i = 0; i < 2; i++) {
		run_stat(i ? "-a -e PAPI_TOT_INS" : "-G job -e PAPI_TOT_INS",
		         i ? WITH_HOTPLUG(6) : WITH_HOTPLUG(7));
		CHECK_CONTAINS(report, "\"value\": null");
		CHECK_CONTAINS(report, "offline");
	}
}

TEST(targets_each_thread_and_each_run)
{
	run_stat("--per thread -e PAPI_TOT_INS",
	         "sh -c 'echo 11 >/proc/testpmu; (echo 222 >/proc/testpmu); :'");
	CHECK_EQ(count_of("PAPI_TOT_INS"), 11);
	CHECK_CONTAINS(report, "\"value\": 222,");
	print_to("/tmp/units", "10\n");
	run_stat("-r 3 -e PAPI_TOT_INS",
	         "sh -c 'read n </tmp/units; echo $n >/proc/testpmu; echo $((n + 10)) >/tmp/units'");
	CHECK_EQ(count_of("PAPI_TOT_INS"), 20);
	CHECK_EQ(strtod(member(row("counts", "event", "PAPI_TOT_INS"), "spread"), NULL), 10);
}
