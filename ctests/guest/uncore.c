/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared units on the x86 guest as a Cascade Lake-AP: 2 packages of 2 dies of 2 CPUs. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What work_on_every_die() does on each. Multiples of 8 come out as whole nanojoules. */
#define DIE_0 8LL
#define DIE_1 80LL
#define DIE_2 800LL
#define DIE_3 8000LL
#define PACKAGE_0 (DIE_0 + DIE_1)
#define PACKAGE_1 (DIE_2 + DIE_3)
#define MACHINE (PACKAGE_0 + PACKAGE_1)

/* For each unit of work the two memory controllers read 1 and 2 lines, and the die uses 2^-12 J. */
#define LINE 64LL
#define READ_BYTES(work) ((work)*3 * LINE)
#define NANOJOULES(work) ((work) / 8 * 1953125)

struct expectation {
	const char *name;
	long long count;
};

static void work_on_every_die(void)
{
	work_on(1, DIE_0);
	work_on(2, DIE_1);
	work_on(5, DIE_2);
	work_on(7, DIE_3);
}

static long long count_on_every_die(const char *name)
{
	context("%s", name);
	int set = SET_OF(name);
	OK(PAPI_start(set));
	work_on_every_die();
	long long count = stop_first(set);
	destroy_set(set);
	return count;
}

static void check_counts(const struct expectation *events)
{
	init_verbose();
	for (; events->name; events++)
		CHECK_EQ(count_on_every_die(events->name), events->count);
}

TEST(bytes_per_unit_die_package_and_machine)
{
	check_counts((const struct expectation[]){
	        {"uncore_imc_0::cas_count_read:die=0", DIE_0 * LINE},
	        {"uncore_imc_1::cas_count_read:die=3", DIE_3 * 2 * LINE},
	        {"uncore_imc_1::cas_count_read:cpu=3", DIE_1 * 2 * LINE},
	        {"uncore_imc_1::cas_count_read", MACHINE * 2 * LINE},
	        {"uncore_imc::cas_count_read:die=2", READ_BYTES(DIE_2)},
	        {"uncore_imc::cas_count_read:package=0", READ_BYTES(PACKAGE_0)},
	        {"uncore_imc::CAS_COUNT_READ:socket=1", READ_BYTES(PACKAGE_1)},
	        {"uncore_imc::cas_count_read:node=0", READ_BYTES(MACHINE)},
	        {"uncore_imc::cas_count_read", READ_BYTES(MACHINE)},
	        {"uncore_imc::cas_count_write", 3 * READ_BYTES(MACHINE)},
	        {"uncore_imc::event=4:umask=3:die=1", 3 * DIE_1},
	        {"uncore_imc_free_running::data_read", READ_BYTES(MACHINE)},
	        {"perf_event_uncore:::uncore_imc_0::cas_count_read", MACHINE * LINE},
	        {0},
	});
}

TEST(nanojoules_per_die_and_package)
{
	check_counts((const struct expectation[]){
	        {"power::energy-pkg:die=1", NANOJOULES(DIE_1)},
	        {"power::energy-pkg:die=3", NANOJOULES(DIE_3)},
	        {"power::energy-pkg:package=0", NANOJOULES(PACKAGE_0)},
	        {"power::energy-ram:package=0", 3 * NANOJOULES(PACKAGE_0)},
	        {0},
	});
}

TEST(nanojoules_of_the_die_beside_the_readers)
{
	check_counts((const struct expectation[]){
	        {"power::energy-pkg:die=2", NANOJOULES(DIE_2)},
	        {"power::energy-pkg:package=1", NANOJOULES(PACKAGE_1)},
	        {"concept::ENERGY_PACKAGE", NANOJOULES(MACHINE)},
	        {"concept::ENERGY_DRAM", 3 * NANOJOULES(MACHINE)},
	        {0},
	});
}

TEST(portable_names)
{
	check_counts((const struct expectation[]){
	        {"concept::MEM_READ_BYTES", READ_BYTES(MACHINE)},
	        {"concept::MEM_READ_BYTES:die=3", READ_BYTES(DIE_3)},
	        {"concept::MEM_WRITE_BYTES:package=0", 3 * READ_BYTES(PACKAGE_0)},
	        {"concept::MEM_BYTES:package=1", 4 * READ_BYTES(PACKAGE_1)},
	        {"concept::ENERGY_PACKAGE:package=0", NANOJOULES(PACKAGE_0)},
	        {"concept::ENERGY_DRAM:package=0", 3 * NANOJOULES(PACKAGE_0)},
	        {0},
	});
}

TEST(libpfm4_names_by_family_keep_raw_values)
{
	check_counts((const struct expectation[]){
	        {"skx_unc_imc::UNC_M_CAS_COUNT:RD:package=0", 3 * PACKAGE_0},
	        {"skx_unc_imc::UNC_M_CAS_COUNT:WR", 9 * MACHINE},
	        {0},
	});
}

TEST(perfs_spellings_sum_the_units_and_are_not_complained_of)
{
	init_verbose();
	capture_stderr();
	CHECK_EQ(count_on_every_die("imc/cas_count_read/"), READ_BYTES(MACHINE));
	CHECK_EQ(count_on_every_die("uncore_imc_1/event=4,umask=3,name='reads'/:die=3"), 2 * DIE_3);
	CHECK_EQ(count_on_every_die("imc/UNC_M_CAS_COUNT.WR/:package=0"), 9 * PACKAGE_0);
	CHECK_EQ(count_on_every_die("power/energy-pkg/:package=0"), NANOJOULES(PACKAGE_0));
	CHECK_TEXT(captured_stderr(), "");
	CHECK_EQ(count_on_every_die("UNC_M_CAS_COUNT.RD"), 3 * MACHINE);
	CHECK_EQ(count_on_every_die("UNC_M_CAS_COUNT.RD:one_unit"), MACHINE);
	capture_stderr();
	CHECK(PAPI_query_named_event("imc/cas_count_red/") != PAPI_OK);
	CHECK_CONTAINS(captured_stderr(), "has no event named cas_count_red");
}

static void count_stock_names(void *backend)
{
	setenv("PMUSCOPE_BACKEND", backend, 1);
	check_counts((const struct expectation[]){
	        {"skx_unc_imc1::UNC_M_CAS_COUNT:RD:cpu=4", 2 * DIE_2},
	        {"skx_unc_imc0::UNC_M_CAS_COUNT:WR:cpu=3", 3 * DIE_1},
	        {"rapl::RAPL_ENERGY_PKG:cpu=7", DIE_3 << 20},
	        {0},
	});
	CHECK_EQ(strstr(PAPI_get_component_info(1)->description, "pmuscope") != NULL,
	         strcmp(backend, "stock") != 0);
}

TEST(stock_names_give_stock_values)
{
	join_child(fork_child(count_stock_names, "stock"));
	join_child(fork_child(count_stock_names, "pmuscope"));
}

TEST(units_are_published)
{
	static const char *const units[][2] = {{"uncore_imc::cas_count_read", "bytes"},
	                                       {"concept::MEM_BYTES", "bytes"},
	                                       {"power::energy-pkg", "nJ"},
	                                       {"concept::ENERGY_PACKAGE:package=0", "nJ"}};
	PAPI_event_info_t info;

	init_verbose();
	for (int i = 0; i < LENGTH(units); i++) {
		OK(PAPI_get_event_info(code_of(units[i][0]), &info));
		CHECK_TEXT(info.units, units[i][1]);
	}
}

TEST(each_event_is_listed_once_per_family)
{
	init_papi();
	CHECK_EQ(count_listed(1, "::cas_count_read"), 1);
	CHECK_EQ(count_listed(1, "uncore_imc::cas_count_read"), 1);
	CHECK_EQ(count_listed(1, "::UNC_M_CAS_COUNT"), 1);
}

TEST(one_descriptor_per_unit_and_event)
{
	init_verbose();
	int set = SET_OF("uncore_imc::cas_count_read", "uncore_imc::cas_count_write:package=1",
	                 "uncore_imc_0::cas_count_read:die=0");
	OK(PAPI_start(set));
	CHECK_EQ(open_counters(), 8 + 4 + 8); /* the last are the dummies that keep a read on its own die */
}

TEST(local_is_where_the_thread_is_at_each_add)
{
	init_verbose();
	pin_to_cpu(6);
	CHECK_EQ(count_on_every_die("uncore_imc::cas_count_read:package=local"), READ_BYTES(PACKAGE_1));
	pin_to_cpu(3);
	CHECK_EQ(count_on_every_die("uncore_imc::cas_count_read:package=local"), READ_BYTES(PACKAGE_0));
	pin_to_cpu(3);
	CHECK_EQ(count_on_every_die("concept::MEM_READ_BYTES:die=local"), READ_BYTES(DIE_1));
}

static void work_in_child(void *unused)
{
	(void)unused;
	work_on_every_die();
}

TEST(shared_concepts_beside_presets)
{
	long long values[3];

	init_verbose();
	int set = SET_OF("PAPI_TOT_INS", "concept::MEM_READ_BYTES:package=0",
	                 "concept::ENERGY_PACKAGE:package=1");
	pin_to_cpu(0);
	for (int round = 0; round < 2; round++) {
		OK(PAPI_start(set));
		work_on(0, 16);
		join_child(fork_child(work_in_child, NULL));
		OK(PAPI_stop(set, values));
		CHECK_EQ(values[0], 16);
		CHECK_EQ(values[1], READ_BYTES(PACKAGE_0 + 16));
		CHECK_EQ(values[2], NANOJOULES(PACKAGE_1));
		work(800);
	}
}

TEST(shared_events_refuse_overflow_and_inherit)
{
	const char *name = "concept::MEM_READ_BYTES";

	init_papi();
	int set = SET_OF(name);
	CHECK(PAPI_overflow(set, code_of(name), 1000, 0, count_overflow) != PAPI_OK);
	OK(PAPI_start(set));
	work(1);
	CHECK_EQ(stop_first(set), READ_BYTES(1));

	set = inheriting_set();
	refusal(set, name);
}

TEST(refusals_name_the_valid_choices)
{
	init_verbose();
	int set = empty_set(1);
	CHECK_CONTAINS(refusal(set, "uncore_imc::cas_count_read:package=2"), "0-1");
	CHECK_CONTAINS(refusal(set, "uncore_imc::cas_count_read:die=4"), "0-3");
	CHECK_CONTAINS(refusal(set, "uncore_imc::cas_count_read:core=0"), "die");
	CHECK_CONTAINS(refusal(set, "uncore_imc::cas_count_read:core=0"), "package");
	CHECK_CONTAINS(refusal(set, "uncore_imc::cas_count_read:cpu=8"), "8");
	CHECK_CONTAINS(refusal(set, "skx_unc_imc::UNC_M_CAS_COUNT:package=0"), "RD");
}

/* Brings the raw counter of each of the first dies near 2^63. The driver must see each half turn of a meter.
 */
static void check_large_energy(const char *name, int dies)
{
	const long long step = (1LL << 31) - 8, steps = 1 << 12;

	pin_to_cpu(0);
	init_verbose();
	int set = SET_OF(name);
	OK(PAPI_start(set));
	for (int die = 0; die < dies; die++)
		for (int i = 0; i < steps; i++) {
			work_on(2 * die, step);
			read_first(set);
		}
	CHECK_EQ(stop_first(set), dies * NANOJOULES(steps * step));
}

TEST(energy_near_the_limit_of_the_raw_counter)
{
	check_large_energy("power::energy-pkg:die=0", 1);
}

TEST(energy_near_the_limit_of_two_raw_counters)
{
	check_large_energy("power::energy-pkg:package=0", 2);
}

static const char *raw_event(int event)
{
	static char name[64];

	snprintf(name, sizeof name, "uncore_imc::event=%d:umask=1:package=0", event);
	return name;
}

TEST(one_event_too_many_for_a_unit)
{
	init_papi();
	int set = empty_set(1);
	for (int event = 1; event <= 5; event++)
		CHECK_PAPI(PAPI_add_named_event(set, raw_event(event)), event <= 4 ? PAPI_OK : PAPI_ECNFLCT);
	OK(PAPI_start(set));
	work_on_every_die();
	CHECK_EQ(stop_first(set), 3 * PACKAGE_0);
}

TEST(a_rival_on_one_unit_fails_the_start)
{
	init_verbose();
	hold_counters("uncore_imc_1", 1, 6, 4);
	int set = SET_OF("uncore_imc::cas_count_read");
	capture_stderr();
	int status = PAPI_start(set);
	CHECK_CONTAINS(captured_stderr(), "counter");
	CHECK_PAPI(status, PAPI_ECNFLCT);
	CHECK(!is_running(set));
	CHECK_EQ(count_on_every_die("uncore_imc::cas_count_read:package=0"), READ_BYTES(PACKAGE_0));
}

static void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
	print_to(path, "%d", online);
}

static void restore_last_die(void)
{
	set_online(6, true);
	set_online(7, true);
}

/* CPU 6 is the last die's entry in cpumask. Linux moves the events to CPU 7 when it goes. */
TEST(hotplug_of_the_cpumask_cpu)
{
	long long values[4];

	restore_last_die();
	init_verbose();
	int set = SET_OF("uncore_imc::cas_count_read:die=3", "uncore_imc::cas_count_write",
	                 "power::energy-pkg:die=3", "uncore_imc::cas_count_read:die=0");
	OK(PAPI_start(set));
	work_on_every_die();
	set_online(6, false);
	work_on_every_die();
	OK(PAPI_read(set, values));
	CHECK_EQ(values[0], 2 * READ_BYTES(DIE_3));
	set_online(6, true);
	work_on_every_die();
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], 3 * READ_BYTES(DIE_3));
	CHECK_EQ(values[1], 9 * READ_BYTES(MACHINE));
	CHECK_EQ(values[2], 3 * NANOJOULES(DIE_3));
	CHECK_EQ(values[3], 3 * READ_BYTES(DIE_0));
}

/* Whichever of the two is in cpumask, an add or a start must not use one that has gone since. */
TEST(hotplug_between_counts)
{
	restore_last_die();
	init_verbose();
	int kept = SET_OF("uncore_imc::cas_count_read:die=3");
	for (int gone = 6; gone <= 7; gone++) {
		set_online(gone, false);
		int added = SET_OF("concept::MEM_READ_BYTES:die=3");
		OK(PAPI_start(kept));
		OK(PAPI_start(added));
		work_on(13 - gone, DIE_3);
		CHECK_EQ(stop_first(kept), READ_BYTES(DIE_3));
		CHECK_EQ(stop_first(added), READ_BYTES(DIE_3));
		destroy_set(added);
		set_online(gone, true);
	}
}

TEST(hotplug_of_a_whole_die_fails_the_read)
{
	restore_last_die();
	init_verbose();
	int last = SET_OF("uncore_imc::cas_count_read:package=1", "uncore_imc::cas_count_write:package=1");
	int first = SET_OF("concept::MEM_READ_BYTES:package=0");
	OK(PAPI_start(last));
	OK(PAPI_start(first));
	work_on_every_die();
	pin_to_cpu(0);
	set_online(6, false);
	set_online(7, false);
	CHECK_CONTAINS(failed_read(last), "offline");
	CHECK_EQ(stop_first(first), READ_BYTES(PACKAGE_0));

	restore_last_die();
	OK(PAPI_start(last));
	work_on_every_die();
	CHECK_EQ(stop_first(last), READ_BYTES(PACKAGE_1));
}

/* The kernel does not resume the counters when the die returns. */
TEST(hotplug_of_a_whole_die_and_back_fails_the_read)
{
	restore_last_die();
	init_verbose();
	int set = SET_OF("uncore_imc::cas_count_read");
	OK(PAPI_start(set));
	pin_to_cpu(0);
	set_online(6, false);
	set_online(7, false);
	restore_last_die();
	work_on_every_die();
	CHECK_CONTAINS(failed_read(set), "offline");
}

TEST_BOTH_MODES(hotplug_of_a_die_that_was_offline_at_first_fails_the_sums_that_lack_it)
{
	pin_to_cpu(0);
	set_online(6, false);
	set_online(7, false);
	init_verbose();
	int machine = SET_OF("uncore_imc::cas_count_read"),
	    first = SET_OF("concept::MEM_READ_BYTES:package=0");
	int second = SET_OF("concept::MEM_READ_BYTES:package=1");
	OK(PAPI_start(machine));
	OK(PAPI_start(first));
	work_on(0, DIE_0);
	CHECK_EQ(read_first(machine), READ_BYTES(DIE_0));

	restore_last_die();
	CHECK_CONTAINS(failed_read(machine), "come online");
	CHECK_EQ(stop_first(first), READ_BYTES(DIE_0));
	capture_stderr();
	CHECK_PAPI(PAPI_start(second), PAPI_ECLOST);
	CHECK_CONTAINS(captured_stderr(), "come online");

	PAPI_shutdown();
	init_verbose();
	machine = SET_OF("uncore_imc::cas_count_read");
	OK(PAPI_start(machine));
	work_on_every_die();
	CHECK_EQ(stop_first(machine), READ_BYTES(MACHINE));
}

TEST(hotplug_of_a_cpu_of_a_known_die_changes_nothing)
{
	restore_last_die();
	set_online(7, false);
	init_verbose();
	int set = SET_OF("uncore_imc::cas_count_read");
	OK(PAPI_start(set));
	restore_last_die();
	work_on_every_die();
	CHECK_EQ(stop_first(set), READ_BYTES(MACHINE));
}

TEST(hotplug_of_an_attached_cpu_fails_the_read)
{
	restore_last_die();
	init_verbose();
	int set = whole_cpu_set(7);
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	set_online(7, false);
	set_online(7, true);
	work_on(7, 100);
	CHECK_CONTAINS(failed_read(set), "offline");
}
