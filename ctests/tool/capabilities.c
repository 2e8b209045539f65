/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each capability, as PAPI and "pmuscope caps" give it, against really doing the thing. It assumes nothing
 * about the machine, and so runs on the host and in every guest, from the top of the build tree.
 */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../papi/support.h"
#include "deeds.h"
#include "pmuscope-version.h"

#define DEVICES "/sys/bus/event_source/devices/"

enum {
	LARGEST_RING = 64 << 20
};

static int command;
static char printed[4096] = "\n"; /* by the command */
static char checked[4096] = "\n"; /* the names that were compared with a deed */

static void run_caps(void *output)
{
	CHECK(dup2(*(int *)output, STDOUT_FILENO) >= 0);
	fexecve(command, (char *[]){"pmuscope", "caps", NULL}, environ);
	FAIL("cannot run the command");
}

static void ask_command(void)
{
	size_t length = 1;
	int ends[2];

	CHECK_EQ(pipe2(ends, O_CLOEXEC), 0);
	join_child(fork_child(run_caps, &ends[1]));
	close(ends[1]);
	CHECK(read(ends[0], printed + length, sizeof printed - length - 1) > 0);
	close(ends[0]);
}

static bool has_line(const char *lines, const char *start, const char *end)
{
	char line[160];

	snprintf(line, sizeof line, "\n%.100s%s", start, end);
	return strstr(lines, line) != NULL;
}

static long long counted(const char *event)
{
	int set = SET_OF(event);
	long long value;

	OK(PAPI_start(set));
	OK(PAPI_stop(set, &value));
	destroy_set(set);
	return value;
}

/* Returns its number, or 0 if it does not hold. */
static long long claimed(const char *name, bool holds)
{
	char event[128];

	context("%s, which should %s", name, holds ? "hold" : "not hold");
	snprintf(event, sizeof event, "pmuscope:::%s", name);
	snprintf(checked + strlen(checked), sizeof checked - strlen(checked), "%s\n", name);
	CHECK_EQ(PAPI_query_named_event(event) == PAPI_OK, holds);
	CHECK_EQ(has_line(printed, name, "\n") || has_line(printed, name, "="), holds);
	return holds ? counted(event) : 0;
}

static void expect(const char *name, bool holds)
{
	CHECK_EQ(claimed(name, holds), holds);
}

static long long claimed_number(const char *name, bool holds)
{
	long long number = claimed(name, holds);
	char value[32];

	snprintf(value, sizeof value, "=%lld\n", number);
	CHECK_EQ(has_line(printed, name, value), holds);
	return number;
}

static void check_software(void)
{
	long long size = attribute_size();

	CHECK_EQ(claimed_number("VERSION", true), PMUSCOPE_VERSION_NUMBER);
	expect("BACKEND", true);
	expect("PERF_EVENTS", counts_faults());
	expect("KERNEL_COUNTING", counts_kernel_faults());
	expect("TRACEPOINTS", counts_tracepoint());
	expect("INHERIT_GROUP_READ", counts_child_in_group());
	expect("MMAPPED_SAMPLE_BUFFER", samples_faults());
	expect("CUSTOM_SAMPLING", samples_chosen_fields());
	expect("QUIRK_RESET_KEEPS_TIMES", reset_keeps_times());
	expect("UNCORE", counts_shared_unit());
	expect("SYSTEM_WIDE", counts_whole_cpu());
	CHECK_EQ(claimed_number("ATTR_SIZE", size > 0), size);
	CHECK_EQ(claimed_number("PARANOID", true), number_in("/proc/sys/kernel/perf_event_paranoid", "", 99));

	size = claimed_number("MMAPPED_SAMPLE_BUFFER_MAX_SIZE", samples_faults());
	CHECK(!size || maps_ring((size_t)size));
	CHECK(!size || size == LARGEST_RING || !maps_ring(2 * (size_t)size));
}

/* Returns whether a group that is too big opened. */
static bool check_counters(const struct core *core, bool watchdog)
{
	char name[80];

	snprintf(name, sizeof name, "COUNTERS_%.63s", core->name);
	for (char *letter = name; *letter; letter++)
		*letter = (char)toupper(*letter);

	int count = (int)claimed_number(name, counts_cycles(core));
	if (!count)
		return false;
	CHECK_EQ(fate_of_group(core, count - watchdog), RUNS);
	CHECK(fate_of_group(core, count + 1) != RUNS);
	return fate_of_group(core, count + 1) == NEVER_RUNS;
}

static struct core cores[MAX_CORE_PMUS];
static int core_count;

static int able_cores(bool (*deed)(const struct core *))
{
	int able = 0;

	for (int i = 0; i < core_count; i++)
		able += deed(&cores[i]);
	return able;
}

static bool on_all_cores(bool (*deed)(const struct core *))
{
	return core_count && able_cores(deed) == core_count;
}

static void check_hardware(void)
{
	bool watchdog = core_count && number_in("/proc/sys/kernel/nmi_watchdog", "", 0) > 0;
	bool is_arm = exists(DEVICES "armv[89]*"), leader_unchecked = false;

	for (int i = 0; i < core_count; i++)
		leader_unchecked |= check_counters(&cores[i], watchdog);
	expect("QUIRK_LEADER_UNCHECKED", leader_unchecked);
	expect("HARDWARE_COUNTERS", on_all_cores(counts_cycles));
	expect("HARDWARE_SAMPLING", on_all_cores(samples_cycles));
	expect("EXTENDED_HW_TYPE", on_all_cores(counts_generic_cycles));
	expect("QUIRK_ARM_NO_EXTENDED_TYPE",
	       is_arm && able_cores(counts_cycles) > able_cores(counts_generic_cycles));
	expect("HYBRID", core_count > 1);
	expect("QUIRK_HYBRID_USER_READ", core_count > 1);
	expect("USER_READ", core_count == 1 && reads_in_user_space(cores));
	expect("NMI_WATCHDOG", watchdog);
	expect("QUIRK_WATCHDOG_UNCHECKED", watchdog && able_cores(counts_cycles));
	expect("X86_PEBS", on_all_cores(samples_precisely));
	expect("X86_LBR", on_all_cores(samples_branches));
	expect("X86_TOPDOWN_METRICS", able_cores(counts_top_down));
	expect("ARM_LONG_COUNTERS", on_all_cores(counts_in_64_bits));
}

/* No bench has this hardware, so there is no deed for it. Without its files it must not be claimed. */
static const char *const untried[][2] = {
        {"X86_IBS", DEVICES "ibs_op"},
        {"ARM_SPE", DEVICES "arm_spe*"},
        {"POWER_THRESHOLDING", DEVICES "cpu/format/thresh_sel"},
        {"POWER_IMC", DEVICES "*_imc/events/*PM_*"},
        {"QUIRK_GENERIC_DRIVER", DEVICES "cpu/caps/pmu_name"},
        {"QUIRK_VIRTUAL_TOPDOWN", DEVICES "cpu/events/slots"},
        {"QUIRK_ZEN_GENERIC_STALLS", DEVICES "cpu/events/stalled-cycles-frontend"},
};

static void check_untried(void)
{
	for (int i = 0; i < LENGTH(untried); i++)
		claimed(untried[i][0], exists(untried[i][1]) && has_line(printed, untried[i][0], "\n"));
}

/* PAPI lists what the command prints, and nothing has escaped the checks above. */
static void check_listing(void)
{
	int component = PAPI_get_component_index("pmuscope"), code = PAPI_NATIVE_MASK, listed = 0, lines = -1;

	for (; !PAPI_enum_cmp_event(&code, listed ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, component);
	     listed++) {
		PAPI_event_info_t info;

		OK(PAPI_get_event_info(code, &info));
		context("%s", info.symbol);
		CHECK_CONTAINS(info.symbol, "pmuscope:::");
		CHECK(strlen(info.long_descr) > 20);
		info.symbol[strcspn(info.symbol, "=")] = '\0';
		CHECK(has_line(checked, info.symbol + strlen("pmuscope:::"), "\n"));
	}
	for (const char *line = printed; (line = strchr(line, '\n')); line++)
		lines++;
	CHECK_EQ(listed, lines);
}

static void check_all(void (*become)(void))
{
	command = open("pmuscope", O_RDONLY | O_CLOEXEC);
	if (command < 0)
		skip("there is no pmuscope command in this folder");
	if (become)
		become();
	core_count = find_cores(cores);
	ask_command();
	init_papi();
	check_software();
	check_hardware();
	check_untried();
	check_listing();
	CHECK_EQ(open_counters(), 0);
}

TEST(capabilities_of_this_user)
{
	check_all(NULL);
}

TEST(capabilities_of_an_ordinary_user)
{
	check_all(become_ordinary_user);
}
