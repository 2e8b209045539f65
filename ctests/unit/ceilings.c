/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The self-test's ceilings and its checks of memory traffic, on a vector unit that only takes time and on
 * memory controllers that count what it was asked to stream.
 */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "machine/topology.h"
#include "support.h"
#include "tool/selftest/ceilings.h"
#include "tool/selftest/system.h"
#include "tool/selftest/traffic.h"
#include "tool/selftest/verdict.h"
#include "tool/text.h"
#include "tool/tool.h"

#define MIB ((size_t)1 << 20)

enum {
	WIDTH = 32,
	BLOCK_BYTES = 2 * SELFTEST_BLOCK * WIDTH, /* of both arrays */
};

static struct selftest_caches caches = {.level2 = MIB, .level3 = 16 * MIB};
static size_t room = 128 * MIB;
static bool has_threads = true;

/* With one thread, time passes only as it works or sleeps. */
static bool is_simulated;
static double now, cpu_share = 1;

/* What the set counts for each byte, and for each second. */
static struct meter {
	double read, written, second;
	bool is_lost;
} meter;
static double counted;

static _Atomic uint64_t blocks_read;
static struct {
	char *lowest, *highest;
} seen[PS_MAX_CPUS];

size_t __real_selftest_room(const char *root);
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __real_nanosleep(const struct timespec *pause, struct timespec *left);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
__typeof__(selftest_room) __wrap_selftest_room;
__typeof__(selftest_read_caches) __wrap_selftest_read_caches;
__typeof__(clock_gettime) __wrap_clock_gettime;
__typeof__(nanosleep) __wrap_nanosleep;
__typeof__(pthread_create) __wrap_pthread_create;
__typeof__(ps_set_start) __wrap_ps_set_start;
__typeof__(ps_set_stop) __wrap_ps_set_stop;

static void spend(double seconds, double read, double written)
{
	if (is_simulated) {
		now += seconds;
		counted += meter.second * seconds + meter.read * read + meter.written * written;
	}
}

size_t __wrap_selftest_room(const char *root)
{
	(void)root;
	return room;
}

void __wrap_selftest_read_caches(struct selftest_caches *out, const char *root, int cpu)
{
	(void)root, (void)cpu;
	*out = caches;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	long long nanoseconds = (long long)(1e9 * now * (clock == CLOCK_THREAD_CPUTIME_ID ? cpu_share : 1));

	*time = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
	return is_simulated ? 0 : __real_clock_gettime(clock, time);
}

int __wrap_nanosleep(const struct timespec *pause, struct timespec *left)
{
	spend((double)pause->tv_sec + (double)pause->tv_nsec / 1e9, 0, 0);
	return is_simulated ? 0 : __real_nanosleep(pause, left);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
	return has_threads ? __real_pthread_create(thread, attributes, run, argument) : EAGAIN;
}

int __wrap_ps_set_start(struct ps_set *set, struct ps_error *error)
{
	(void)set, (void)error;
	counted = 0;
	return PS_OK;
}

int __wrap_ps_set_stop(struct ps_set *set, long long *restrict values, struct ps_error *error)
{
	(void)set;
	*values = (long long)counted;
	return meter.is_lost ? ps_fail(error, PS_LOST, "a rival took its counter") : PS_OK;
}

/* 16 GFLOP/s in double precision, and 32 in single. */
static void compute(void *vectors, uint64_t iterations)
{
	(void)vectors;
	spend((double)iterations * SELFTEST_STEPS * 0.5e-9, 0, 0);
}

static void stream(double *a, double *b, uint64_t blocks, double read_rate, double written)
{
	int cpu = sched_getcpu();
	char *end = (char *)b + blocks * BLOCK_BYTES / 2;
	double read = (double)blocks * BLOCK_BYTES;

	CHECK(*a != 0 && *b != 0 && *a != *b);
	if (!seen[cpu].lowest || (char *)a < seen[cpu].lowest)
		seen[cpu].lowest = (char *)a;
	if (!seen[cpu].highest || end > seen[cpu].highest)
		seen[cpu].highest = end;
	blocks_read += blocks;
	spend(read / read_rate, read, read * written);
}

static void dot(double *a, double *b, double *sums, uint64_t blocks)
{
	(void)sums;
	stream(a, b, blocks, 10e9, 0);
}

static void add(double *a, double *b, double *sums, uint64_t blocks)
{
	(void)sums;
	stream(a, b, blocks, 8e9, 0.5);
}

static void swap(double *a, double *b, double *sums, uint64_t blocks)
{
	(void)sums;
	stream(a, b, blocks, 5.5e9, 1);
}

static size_t width(void)
{
	return WIDTH;
}

static const struct selftest_vector unit = {"test", width, compute, compute, {dot, add, swap}};
static struct selftest_node node;
static struct ps_machine *machine;
static json_t *answer;

AFTER_EACH
{
	if (node.team)
		selftest_node_close(&node);
	ps_machine_close(machine);
	json_decref(answer);
}

static struct ps_cpuset first_cpus(int count)
{
	struct ps_cpuset affinity, cpus = {0};

	CHECK_EQ(ps_cpuset_affinity(&affinity, 0), 0);
	if (ps_cpuset_count(&affinity) < count)
		skip("this process has fewer than %d CPUs", count);
	ps_cpuset_each (cpu, &affinity)
		if (ps_cpuset_count(&cpus) < count)
			ps_cpuset_add(&cpus, cpu);
	return cpus;
}

static struct ps_cpuset open_node(int threads)
{
	struct ps_cpuset cpus = first_cpus(threads);

	is_simulated = threads == 1;
	machine = open_machine(NULL);
	CHECK_OK(selftest_node_open(&node, machine, &cpus, &unit, &why));
	return cpus;
}

static void check_real(const json_t *object, const char *key, double expected)
{
	double got = json_real_value(json_object_get(object, key));

	if (fabs(got - expected) > 1e-6 * expected)
		FAIL("%s is %g, not %g", key, got, expected);
}

TEST(ceilings_are_the_work_over_its_time)
{
	open_node(1);
	answer = selftest_ceilings(&node);
	check_real(answer, "flop_rate", 16);
	check_real(answer, "single_flop_rate", 32);
	check_real(answer, "bandwidth", 12);
	check_real(json_object_get(answer, "streams"), "stream-dot", 10);
	check_real(json_object_get(answer, "streams"), "stream-swap", 11);
	check_real(answer, "cpu_share", 1);
	CHECK_EQ(tool_number_at(answer, "vector_bits"), 256);
	CHECK(json_is_null(json_object_get(answer, "warning")) &&
	      json_is_null(json_object_get(answer, "reason")));
}

TEST(ceilings_of_shared_cpus_say_so)
{
	cpu_share = 0.505;
	open_node(1);
	answer = selftest_ceilings(&node);
	CHECK_CONTAINS(tool_text_at(answer, "warning"), "only 50% of the time");
}

TEST(arrays_that_the_caches_could_hold_give_no_bandwidth)
{
	caches.level3 = 63 * MIB;
	room = 255 * MIB;
	open_node(1);
	answer = selftest_ceilings(&node);
	CHECK(json_is_null(json_object_get(answer, "bandwidth")));
	CHECK_CONTAINS(tool_text_at(answer, "reason"), "take 256 MiB");
	check_real(answer, "flop_rate", 16);
	CHECK_EQ(blocks_read, 0);
}

TEST(threads_share_the_third_level_and_have_a_second_each)
{
	const struct ps_domain *domain;

	caches.level3 = 64 * MIB;
	room = 0;

	struct ps_cpuset cpus = open_node(2);
	bool is_shared =
	        !ps_machine_domain_of(machine, PS_DOMAIN_L3, ps_cpuset_next(&cpus, -1), &domain, &why) &&
	        ps_cpuset_within(&cpus, &domain->cpus);
	CHECK_EQ(node.caches, is_shared ? 33 * MIB : 65 * MIB);
}

TEST(each_thread_streams_all_of_its_own_arrays_on_its_own_cpu)
{
	struct ps_cpuset cpus = open_node(2), after;
	struct selftest_round round = selftest_node_stream(&node, SELFTEST_ADD, 0);
	int first = ps_cpuset_next(&cpus, -1), second = ps_cpuset_next(&cpus, first);

	CHECK_EQ(round.work, blocks_read * BLOCK_BYTES);
	CHECK_EQ(seen[first].highest - seen[first].lowest, room / 2);
	CHECK_EQ(seen[second].highest - seen[second].lowest, room / 2);
	CHECK(seen[first].highest < seen[second].lowest);

	selftest_node_close(&node);
	node.team = NULL;
	CHECK_EQ(ps_cpuset_affinity(&after, 0), 0);
	CHECK(ps_cpuset_equal(&after, &cpus));
}

TEST(a_team_that_is_not_whole_does_not_start)
{
	struct ps_cpuset cpus = first_cpus(2), with_absent = cpus;
	struct selftest_team *team;

	ps_cpuset_add(&with_absent, PS_MAX_CPUS - 1);
	CHECK_REFUSED(selftest_team_start(&team, &with_absent, &why), PS_SYSTEM, "cannot run on CPU 8191");
	has_threads = false;
	CHECK_REFUSED(selftest_team_start(&team, &cpus, &why), PS_SYSTEM, "cannot start a thread");
}

/* The concept's result with such a meter. Its checks are in `answer`. */
static const char *result_of(const char *concept, struct meter given, const char *approximation)
{
	json_decref(answer);
	answer = json_pack("[{sssss[]}]", "concept", concept, "approximation", approximation, "checks");
	meter = given;
	context("%s at %g, %g and %g", concept, meter.read, meter.written, meter.second);
	selftest_check_traffic(&node, NULL, json_array_get(answer, 0));
	selftest_conclude_concepts(answer);
	return tool_text_at(json_array_get(answer, 0), "result");
}

static const json_t *checks(void)
{
	return json_object_get(json_array_get(answer, 0), "checks");
}

static void open_roomy_node(void)
{
	room = 1024 * MIB;
	open_node(1);
	CHECK_EQ(node.arrays, 256 * MIB);
}

TEST(right_traffic_passes_every_check)
{
	static const struct {
		const char *concept;
		struct meter meter;
		double adding;
	} cases[] = {
	        {"MEM_BYTES", {.read = 1, .written = 1}, 1.5},
	        {"MEM_READ_BYTES", {.read = 1}, 1},
	        {"MEM_WRITE_BYTES", {.written = 1}, 0.5},
	        {"MEM_BYTES",
	         {.read = 0.875, .written = 0.875},
	         1.3125}, /* the caches keep all that they can */
	        {"MEM_BYTES", {.read = 1, .written = 1, .second = 0.16e9}, 1.52},
	};

	open_roomy_node();
	for (int i = 0; i < LENGTH(cases); i++) {
		CHECK_TEXT(result_of(cases[i].concept, cases[i].meter, ""), "pass");
		CHECK_EQ(selftest_count(checks(), "pass"), SELFTEST_STREAMS);
		check_real(json_array_get(checks(), SELFTEST_ADD), "counted", cases[i].adding);
	}
}

TEST(wrong_traffic_fails)
{
	static const struct {
		const char *concept;
		struct meter meter;
	} cases[] = {
	        {"MEM_BYTES", {.read = 0}},
	        {"MEM_BYTES", {.read = 1}},
	        {"MEM_BYTES", {.read = 0.75, .written = 0.75}}, /* a channel in four is left out */
	        {"MEM_BYTES", {.read = 1.25, .written = 1.25}},
	        {"MEM_BYTES", {.read = 1, .written = 2}},
	        {"MEM_READ_BYTES", {.read = 1, .written = 1}},
	        {"MEM_READ_BYTES", {.written = 1}},
	        {"MEM_WRITE_BYTES", {.read = 1}},
	        {"MEM_WRITE_BYTES", {.written = 0}},
	};

	open_roomy_node();
	for (int i = 0; i < LENGTH(cases); i++)
		CHECK_TEXT(result_of(cases[i].concept, cases[i].meter, ""), "fail");
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 1.5, .written = 1.5}, "a guess"), "differs");
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 3, .written = 3}, "a guess"), "fail");
}

TEST(other_jobs_neither_fail_a_formula_nor_pass_one)
{
	open_roomy_node();
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 1, .written = 1, .second = 5e9}, ""),
	           "not measured");
	CHECK_CONTAINS(tool_text_at(json_array_get(checks(), SELFTEST_DOT), "reason"), "0.500");
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 0.5, .written = 0.5, .second = 5e9}, ""),
	           "not measured");
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 0.5, .written = 0.5, .second = 1e9}, ""),
	           "fail");
}

TEST(lost_traffic_is_not_measured)
{
	open_node(1);
	CHECK_TEXT(result_of("MEM_BYTES", (struct meter){.read = 1, .written = 1, .is_lost = true}, ""),
	           "not measured");
	CHECK_CONTAINS(tool_text_at(json_array_get(checks(), 0), "reason"), "a rival");
}

static const char *root_with(const char *cgroups)
{
	const char *root = scratch_folder();

	put_file(root, "proc/meminfo", "MemTotal:  90000 kB\nMemFree:  10 kB\nMemAvailable:   8000 kB");
	put_file(root, "proc/self/cgroup", cgroups);
	return root;
}

TEST(room_is_half_of_what_the_tightest_cgroup_has_left)
{
	const char *root = root_with("0::/job/step:1/task");

	put_file(root, "sys/fs/cgroup/job/step:1/task/memory.max", "max");
	CHECK_EQ(__real_selftest_room(root), 4000 * 1024);
	put_file(root, "sys/fs/cgroup/job/memory.max", "1000000");
	put_file(root, "sys/fs/cgroup/job/memory.current", "900000");
	CHECK_EQ(__real_selftest_room(root), 50000);
	put_file(root, "sys/fs/cgroup/job/memory.stat",
	         "file 700000\ninactive_file 200000\nactive_file 100000");
	CHECK_EQ(__real_selftest_room(root), 200000);
	put_file(root, "sys/fs/cgroup/job/step:1/memory.high", "3000");
	CHECK_EQ(__real_selftest_room(root), 1500);
	put_file(root, "sys/fs/cgroup/job/step:1/memory.current", "4000");
	CHECK_EQ(__real_selftest_room(root), 0);
}

TEST(room_in_a_container_with_the_older_cgroups)
{
	const char *root = root_with("5:cpu,cpuacct:/other\n4:memory:/unseen/from/here\n0::/");

	put_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
	CHECK_EQ(__real_selftest_room(root), 4000 * 1024);
	put_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000");
	put_file(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "600000");
	put_file(root, "sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 100000");
	CHECK_EQ(__real_selftest_room(root), 250000);
}
