/* SPDX-License-Identifier: BSD-3-Clause */
/* Listed means it counts; and what the components say of themselves. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "pmuscope-version.h"

static int try_counting(const char *name)
{
	long long count = -1;
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	int status = PAPI_add_named_event(set, name);
	if (status == PAPI_OK) {
		context("%s", name);
		OK(PAPI_start(set));
		OK(PAPI_stop(set, &count));
		CHECK(count >= 0);
	}
	destroy_set(set);
	return status;
}

/* A qualifier is listed as "name=0", which is a pattern and not always a value that makes sense. */
static void check_event_and_masks(int code)
{
	PAPI_event_info_t event, mask;

	OK(PAPI_get_event_info(code, &event));
	context("%s", event.symbol);
	CHECK(event.long_descr[0]);
	bool counts = try_counting(event.symbol) == PAPI_OK;

	while (PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK) {
		OK(PAPI_get_event_info(code, &mask));
		CHECK_CONTAINS(mask.symbol, event.symbol);
		if (!counts || !strchr(strrchr(mask.symbol, ':'), '='))
			counts |= try_counting(mask.symbol) == PAPI_OK;
	}
	if (!counts)
		FAIL("it is listed, but can be added neither alone nor with a listed mask");
}

static int check_native_events(const char *component_name)
{
	int component = PAPI_get_component_index(component_name), code = PAPI_NATIVE_MASK, listed = 0;

	CHECK(component >= 0);
	if (PAPI_get_component_info(component)->disabled)
		return 0;
	for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, component) == PAPI_OK;
	     step = PAPI_ENUM_EVENTS) {
		CHECK_EQ(PAPI_get_event_component(code), component);
		check_event_and_masks(code);
		listed++;
	}
	note("%d events of %s", listed, component_name);
	CHECK_EQ(open_counters(), 0);
	return listed;
}

TEST(every_listed_core_event_counts)
{
	init_papi();
	CHECK(check_native_events("perf_event") >= 5);
}

TEST(every_listed_uncore_event_counts)
{
	init_papi();
	if (check_native_events("perf_event_uncore") == 0)
		skip("no uncore events for this user");
}

TEST(every_listed_capability_counts)
{
	init_papi();
	CHECK(check_native_events("pmuscope") >= 3);
}

TEST(the_qualifiers_of_an_event_are_listed)
{
	char names[4096] = "", name[PAPI_MAX_STR_LEN];
	int code = PAPI_NATIVE_MASK;
	init_papi();

	OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, 0));
	for (;;) {
		OK(PAPI_event_code_to_name(code, name));
		if (strcmp(name, "perf::PAGE-FAULTS") == 0)
			break;
		OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, 0));
	}
	while (PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK) {
		OK(PAPI_event_code_to_name(code, name));
		strncat(names, name, sizeof names - strlen(names) - 1);
	}
	CHECK_CONTAINS(names, "perf::PAGE-FAULTS:u=1");
	CHECK_CONTAINS(names, "perf::PAGE-FAULTS:k=0");
}

TEST(the_options_are_listed_from_any_name_of_the_event)
{
	static const char *const names[] = {"perf::PAGE-FAULTS:u=1:k=0", "page-faults:u",
	                                    "perf::page-faults.u"};
	char name[PAPI_MAX_STR_LEN];
	init_papi();

	for (int i = 0; i < LENGTH(names); i++) {
		int code = code_of(names[i]);

		context("%s", names[i]);
		OK(PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS));
		OK(PAPI_event_code_to_name(code, name));
		CHECK_TEXT(name, "perf::PAGE-FAULTS:u=1");
	}
}

TEST(a_listing_that_names_no_component_is_the_first_ones)
{
	int code = PAPI_NATIVE_MASK, first = PAPI_NATIVE_MASK;
	init_papi();

	OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
	OK(PAPI_enum_cmp_event(&first, PAPI_ENUM_FIRST, 0));
	CHECK_EQ(code, first);
}

TEST(a_code_and_its_name_lead_to_each_other)
{
	char name[PAPI_MAX_STR_LEN];
	init_papi();

	int code = code_of("perf::PAGE-FAULTS:u=1");
	CHECK_EQ(code_of("perf::PAGE-FAULTS:u=1"), code);
	CHECK(code_of("perf::PAGE-FAULTS") != code);
	OK(PAPI_event_code_to_name(code, name));
	CHECK_TEXT(name, "perf::PAGE-FAULTS:u=1");
}

TEST(perfs_spellings_count_and_keep_their_letter_case)
{
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	init_papi();
	capture_stderr();

	const long long *counts =
	        count_pages(SET_OF("software/config=2,period=100,name='x'/u", "faults:uH"), 1000);
	CHECK_TEXT(captured_stderr(), "");
	CHECK_FAULTS(counts[0], 1000);
	CHECK_EQ(counts[1], counts[0]);
	OK(PAPI_query_named_event("faults:H"));
	CHECK(PAPI_query_named_event("faults:h") < 0);
	CHECK(code_of("faults:uH") != code_of("faults:uh"));
	CHECK_EQ(code_of("faults:uH"), code_of("FAULTS:uH"));
}

TEST(a_preset_counts_or_says_why_not)
{
	int code = PAPI_PRESET_MASK, available = 0, all = 0;
	PAPI_event_info_t info;
	init_papi();

	for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; step = PAPI_ENUM_EVENTS) {
		OK(PAPI_get_event_info(code, &info));
		context("%s", info.symbol);
		if (PAPI_query_event(code) == PAPI_OK) {
			OK(try_counting(info.symbol));
			available++;
		} else {
			CHECK(try_counting(info.symbol) < 0);
			CHECK(info.note[0]);
		}
		all++;
	}
	CHECK(all >= 100);
	CHECK_EQ(available > 0, has_hardware_pmu());
	CHECK_EQ(PAPI_get_component_info(0)->num_preset_events, available);
}

TEST(without_a_pmu_that_is_the_reason)
{
	PAPI_event_info_t info;
	if (has_hardware_pmu())
		skip("this machine has a hardware PMU");
	init_papi();

	OK(PAPI_get_event_info(PAPI_TOT_CYC, &info));
	CHECK_CONTAINS(info.note, "no hardware PMU");
	CHECK_PAPI(PAPI_add_event(empty_set(0), PAPI_TOT_CYC), PAPI_ENOCNTR);
	CHECK(PAPI_query_named_event("perf::CYCLES") < 0);
	CHECK_EQ(PAPI_get_component_info(0)->disabled, 0);
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
}

TEST(both_slots_publish_their_versions)
{
	static const char *const names[] = {"perf_event", "perf_event_uncore"};
	struct utsname system;
	CHECK_EQ(uname(&system), 0);
	init_papi();

	for (int slot = 0; slot < LENGTH(names); slot++) {
		const PAPI_component_info_t *info = PAPI_get_component_info(slot);
		context("%s", names[slot]);
		CHECK_TEXT(info->name, names[slot]);
		CHECK_EQ(info->CmpIdx, slot);
		CHECK_CONTAINS(info->version, "pmuscope");
		CHECK_CONTAINS(info->version, PMUSCOPE_VERSION);
		CHECK_CONTAINS(info->description, "pmuscope");
		CHECK_CONTAINS(info->support_version, "libpfm4");
		CHECK_EQ(strncmp(info->kernel_version, system.release,
		                 strnlen(system.release, sizeof info->kernel_version - 1)),
		         0);
		CHECK(!info->disabled || info->disabled_reason[0]);
	}
}

/* The other programs here use each of these features. */
TEST(the_core_slot_publishes_its_features)
{
	init_papi();
	const PAPI_component_info_t *info = PAPI_get_component_info(0);

	CHECK(info->hardware_intr && info->kernel_multiplex && info->attach && info->inherit);
	CHECK(info->num_cntrs > 0);
	CHECK_EQ(info->num_mpx_cntrs, 384);
	CHECK_EQ(info->default_domain, PAPI_DOM_USER);
	CHECK_EQ(info->default_granularity, PAPI_GRN_THR);
	CHECK(has_hardware_pmu() || !(info->fast_counter_read || info->precise_intr));
	CHECK(!may_count_kernel() || info->available_domains & PAPI_DOM_KERNEL);
	CHECK(!may_count_cpus() || (info->cpu && info->available_granularities & PAPI_GRN_SYS));
}

TEST(no_field_of_a_component_ever_changes)
{
	static PAPI_component_info_t before[8];
	init_papi();
	int count = PAPI_num_components();
	CHECK(count <= LENGTH(before));
	for (int i = 0; i < count; i++)
		memcpy(&before[i], PAPI_get_component_info(i), sizeof before[i]);

	int set = SET_OF("perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::TASK-CLOCK");
	CHECK(PAPI_num_cmp_hwctrs(0) >= PAPI_num_events(set));
	OK(PAPI_overflow(set, code_of("perf::PAGE-FAULTS"), 1000, 0, count_overflow));
	OK(PAPI_overflow(set, code_of("perf::MINOR-FAULTS"), 1000, 0, count_overflow));
	for (int i = 0; i < count; i++) {
		const PAPI_component_info_t *info = PAPI_get_component_info(i);
		int code = PAPI_NATIVE_MASK, listed = 0;

		if (!strstr(info->version, "pmuscope") || info->disabled)
			continue;
		context("%s", info->name);
		for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, i) == PAPI_OK;
		     step = PAPI_ENUM_EVENTS)
			listed++;
		CHECK_RANGE(listed, 1, before[i].num_native_events - 1);
		empty_set(i);
		CHECK_EQ(memcmp((const char *)info, (const char *)&before[i], sizeof *info), 0);
	}
}

TEST(a_strtok_loop_over_presets_goes_on)
{
	char names[] = "PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_L1_DCM";
	int count = 0, code;

	init_papi();
	for (const char *name = strtok(names, ","); name; name = strtok(NULL, ","), count++)
		OK(PAPI_event_name_to_code(name, &code));
	CHECK_EQ(count, 3);
}

static bool holds(const char *capability)
{
	return PAPI_query_named_event(capability) == PAPI_OK;
}

TEST(a_capability_exists_only_where_it_holds)
{
	init_papi();
	CHECK_EQ(holds("pmuscope:::HARDWARE_COUNTERS"), has_hardware_pmu());
	CHECK_EQ(holds("pmuscope:::KERNEL_COUNTING"), may_count_kernel());
	CHECK_EQ(holds("pmuscope:::SYSTEM_WIDE"), may_count_cpus());
	CHECK(has_hardware_pmu() || !holds("pmuscope:::HYBRID"));
	CHECK(!holds("pmuscope:::NO_SUCH_CAPABILITY"));
	CHECK(holds("pmuscope:::BACKEND"));
	CHECK(holds("pmuscope:::backend"));
	CHECK(holds("pmuscope:::BACKEND=pmuscope"));
	CHECK(!holds("pmuscope:::BACKEND=stock"));
}

TEST(counting_a_capability_yields_its_number)
{
	char paranoid[16] = "";
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
	CHECK(file && fgets(paranoid, sizeof paranoid, file));
	fclose(file);
	init_papi();
	int set = SET_OF("pmuscope:::BACKEND", "pmuscope:::ATTR_SIZE", "pmuscope:::PARANOID");

	const long long *values = count_pages(set, 1);
	CHECK_EQ(values[0], 1);
	CHECK_RANGE(values[1], 112, getpagesize());
	CHECK_EQ(values[2], strtol(paranoid, NULL, 10));

	OK(PAPI_remove_named_event(set, "pmuscope:::BACKEND"));
	CHECK_EQ(count_pages(set, 1)[1], strtol(paranoid, NULL, 10));
}
