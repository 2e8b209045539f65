/* SPDX-License-Identifier: BSD-3-Clause */
/* The PMUSCOPE_* variables. */
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_ours(int slot)
{
	return strstr(PAPI_get_component_info(slot)->version, "pmuscope");
}

TEST(the_stock_backend_serves_on_request)
{
	setenv("PMUSCOPE_BACKEND", "stock", 1);
	init_papi();

	CHECK_TEXT(PAPI_get_component_info(0)->name, "perf_event");
	CHECK(!is_ours(0) && !is_ours(1));
	OK(PAPI_query_named_event("pmuscope:::BACKEND=stock"));
	if (PAPI_get_component_info(0)->disabled)
		skip("stock disables itself here: %s", PAPI_get_component_info(0)->disabled_reason);
	CHECK(PAPI_query_named_event("concept::TOT_INS") < 0);
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
	_Exit(EXIT_SUCCESS); /* what stock leaks is not ours to check */
}

/* Stock has one turn only: on some processors its own code crashes when it is initialised again. */
TEST(the_backend_is_chosen_at_each_initialisation)
{
	for (int round = 0; round < 3; round++) {
		bool stock = round == 1;
		context("round %d", round);
		setenv("PMUSCOPE_BACKEND", stock ? "stock" : "pmuscope", 1);
		init_papi();
		CHECK_EQ(is_ours(0), !stock);
		CHECK_EQ(is_ours(1), !stock);
		if (!stock)
			CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
		PAPI_shutdown();
	}
	_Exit(EXIT_SUCCESS);
}

static void check_core_is_stock(bool is_stock)
{
	int code;

	init_papi();
	/* Left to itself, the core gives sysdetect's refusal for any unknown name. */
	CHECK_EQ(PAPI_event_name_to_code("no_such_event", &code) != PAPI_ENOEVNT, is_stock);
}

TEST(the_stock_backend_leaves_the_core_as_it_is)
{
	check_core_is_stock(false);
	if (PAPI_get_component_index("sysdetect") < 0)
		skip("this PAPI has no sysdetect component");
	PAPI_shutdown();
	setenv("PMUSCOPE_BACKEND", "stock", 1);
	check_core_is_stock(true);
	_Exit(EXIT_SUCCESS);
}

TEST(any_level_of_verbosity_explains_and_counts)
{
	static const char *const levels[] = {"2", "yes", "debug"};

	for (int i = 0; i < LENGTH(levels); i++) {
		context("%s", levels[i]);
		setenv("PMUSCOPE_VERBOSE", levels[i], 1);
		capture_stderr();
		init_papi();
		CHECK(PAPI_query_named_event("perf::NO-SUCH-EVENT") < 0);
		CHECK_CONTAINS(captured_stderr(), "NO-SUCH-EVENT");
		CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
		PAPI_shutdown();
	}
}

TEST(a_mistyped_capability_is_told_from_one_that_does_not_hold)
{
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	init_papi();
	capture_stderr();
	CHECK_PAPI(PAPI_query_named_event("pmuscope:::HYBRD"), PAPI_ENOEVNT);
	CHECK_PAPI(PAPI_query_named_event("pmuscope:::BACKEND=stock"), PAPI_ENOEVNT);

	const char *said = captured_stderr();
	CHECK_CONTAINS(said, "there is no capability 'HYBRD'");
	CHECK_CONTAINS(said, "the capability BACKEND=stock does not hold");
}

/* A bad setting must not pass for a good one, nor end the program. */
static void check_disabled_by(const char *variable, const char *value, const char *reason)
{
	context("%s=%s", variable, value);
	setenv(variable, value, 1);
	capture_stderr();
	init_papi();
	CHECK_TEXT(captured_stderr(), "");

	CHECK(PAPI_get_component_info(0)->disabled);
	CHECK_CONTAINS(PAPI_get_component_info(0)->disabled_reason, reason);
	CHECK(PAPI_query_named_event("perf::PAGE-FAULTS") < 0);
	CHECK(PAPI_query_event(PAPI_TOT_INS) < 0);
	PAPI_shutdown();

	unsetenv(variable);
	init_papi();
	CHECK_FAULTS(count_pages(SET_OF("perf::PAGE-FAULTS"), 1000)[0], 1000);
	PAPI_shutdown();
}

TEST(a_bad_value_is_reported)
{
	check_disabled_by("PMUSCOPE_BACKEND", "stok", "PMUSCOPE_BACKEND");
	check_disabled_by("PMUSCOPE_KEEP", "perhaps", "PMUSCOPE_KEEP");
}

TEST(a_missing_directory_is_reported)
{
	enter_scratch_folder();
	check_disabled_by("PMUSCOPE_TABLES", "no-such-tables", "no-such-tables");
	check_disabled_by("PMUSCOPE_SYSROOT", "no-such-root", "no-such-root");
}

TEST(a_broken_table_is_reported_by_file_and_line)
{
	enter_scratch_folder();
	write_file("tables/site.table", "format 1\nmatch any\nTOT_INS = = nonsense\n");
	check_disabled_by("PMUSCOPE_TABLES", "tables", "site.table:3");
}

static void init_on_a_described_skylake(void)
{
	static const char *const files[][2] = {
	        {"proc/cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\n"
	                         "stepping\t: 4\n"},
	        {"sys/devices/system/cpu/online", "0\n"},
	        {"sys/bus/event_source/devices/software/type", "1\n"},
	        {"sys/bus/event_source/devices/cpu/type", "4\n"},
	        {"sys/bus/event_source/devices/cpu/format/event", "config:0-7\n"},
	        {"sys/bus/event_source/devices/cpu/format/umask", "config:8-15\n"},
	        {"sys/bus/event_source/devices/cpu/events/instructions", "event=0xc0\n"},
	        {"sys/bus/event_source/devices/cpu/events/only-on-paper", "event=0x42\n"},
	};
	setenv("PMUSCOPE_SYSROOT", enter_scratch_folder(), 1);
	for (int i = 0; i < LENGTH(files); i++)
		write_file(files[i][0], files[i][1]);
	init_papi();
}

static bool is_listed(const char *wanted)
{
	char name[PAPI_HUGE_STR_LEN];
	int code = PAPI_NATIVE_MASK;

	for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, 0) == PAPI_OK;
	     step = PAPI_ENUM_EVENTS)
		if (PAPI_event_code_to_name(code, name) == PAPI_OK && strcmp(name, wanted) == 0)
			return true;
	return false;
}

TEST(a_described_machine_is_listed)
{
	init_on_a_described_skylake();
	OK(PAPI_query_event(PAPI_TOT_INS));
	OK(PAPI_query_event(PAPI_L1_DCM));
	CHECK(is_listed("cpu::only-on-paper"));
	CHECK(is_listed("concept::L1_DCM"));
}

TEST(a_described_machine_is_never_counted)
{
	static const char *const names[] = {"PAPI_TOT_INS", "cpu::only-on-paper", "perf::PAGE-FAULTS"};
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	init_on_a_described_skylake();
	int set = empty_set(0);

	for (int i = 0; i < LENGTH(names); i++) {
		context("%s", names[i]);
		capture_stderr();
		CHECK_PAPI(PAPI_add_named_event(set, names[i]), PAPI_ENOSUPP);
		CHECK_CONTAINS(captured_stderr(), "PMUSCOPE_SYSROOT");
	}
	CHECK_EQ(open_counters(), 0);
}

TEST(refusals_name_what_is_left_from_stocks_days)
{
	int code;

	setenv("PMUSCOPE_VERBOSE", "1", 1);
	setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen3", 1);
	capture_stderr();
	init_on_a_described_skylake();
	CHECK(PAPI_event_name_to_code("L2_RQSTS:MISS", &code) != PAPI_OK);
	CHECK(PAPI_event_name_to_code("RAPL_ENERGY_PKG", &code) != PAPI_OK);

	const char *said = captured_stderr();
	CHECK_CONTAINS(said, "no event is named L2_RQSTS; LIBPFM_FORCE_PMU");
	CHECK_CONTAINS(said, "power::energy-pkg");
}

/* Some builds of libpfm4 read every tracepoint as they start. */
TEST(a_program_that_never_calls_libpfm4_does_not_start_it)
{
	enum {
		NOT_INITIALISED = -3
	};
	int (*find_event)(const char *);

	*(void **)&find_event = dlsym(RTLD_DEFAULT, "pfm_find_event");
	if (!find_event)
		skip("libpfm4 is linked statically");
	init_papi();
	if (has_hardware_pmu() || !PAPI_get_component_info(1)->disabled)
		skip("this machine's PMUs may need libpfm4's names");
	count_pages(SET_OF("perf::PAGE-FAULTS"), 1);
	CHECK_EQ(find_event("perf::PAGE-FAULTS"), NOT_INITIALISED);
}

/* Tools read `derived` to learn what they may sample. */
TEST(a_preset_is_derived_only_if_it_has_several_terms)
{
	PAPI_event_info_t info;
	init_on_a_described_skylake();

	OK(PAPI_get_event_info(PAPI_TOT_INS, &info));
	CHECK_TEXT(info.derived, "NOT_DERIVED");
	OK(PAPI_get_event_info(PAPI_DP_OPS, &info));
	CHECK(info.count > 1); /* HPCToolkit looks at this first */
	CHECK_TEXT(info.derived, "DERIVED_POSTFIX");
}

TEST(a_concept_shows_that_it_is_derived_before_and_after_listing)
{
	PAPI_event_info_t info;
	int code = PAPI_NATIVE_MASK;
	init_on_a_described_skylake();

	for (int round = 0; round < 2; round++) {
		OK(PAPI_get_event_info(code_of("concept::DP_OPS"), &info));
		CHECK_TEXT(info.derived, "DERIVED_ADD");
		OK(PAPI_get_event_info(code_of("concept::TOT_INS"), &info));
		CHECK_TEXT(info.derived, "");
		for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, 0) == PAPI_OK;)
			step = PAPI_ENUM_EVENTS;
	}
}
