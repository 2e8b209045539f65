/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI_USER_EVENTS_FILE and PAPI_CSV_EVENT_FILE. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define USER_FILE "PAPI_USER_EVENTS_FILE"
#define PRESET_FILE "PAPI_CSV_EVENT_FILE"

/* Three operands that count alike, and one that counts nothing. */
#define FAULTS "perf::PAGE-FAULTS"
#define MINOR "perf::MINOR-FAULTS"
#define USER "perf::PAGE-FAULTS:u=1"
#define NONE "perf::EMULATION-FAULTS"

static void check_count(long long count, int multiple, long pages, long strays)
{
	CHECK_EQ(count % multiple, 0);
	CHECK_RANGE(count / multiple, pages, pages + strays);
}

static void check_multiple(const char *name, int of_faults)
{
	long strays;

	context("%s", name);
	int set = SET_OF(name);
	long long count = count_pages_closely(set, 1200, &strays)[0];
	check_count(count, of_faults, 1200, strays);
	destroy_set(set);
}

static const char *init_and_listen(void)
{
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	init_papi();
	return captured_stderr();
}

TEST(every_derivation)
{
	use_event_file(USER_FILE,
	               "EVENT,SAME,NOT_DERIVED," FAULTS "\n"
	               "EVENT,SUM,DERIVED_ADD," FAULTS "," MINOR "," USER "\n"
	               "EVENT,DOUBLE,DERIVED_ADD," FAULTS "," FAULTS "\n"
	               "EVENT,DIFFERENCE,DERIVED_SUB," FAULTS "," NONE "," MINOR "," USER "\n"
	               "EVENT,FIRST,DERIVED_CMPD," FAULTS "," NONE "\n"
	               "EVENT,POSTFIX,DERIVED_POSTFIX,N0|3|*|N1|+|2|/|," FAULTS "," MINOR "\n"
	               "EVENT,PRECEDENCE,DERIVED_INFIX,N0+N1*3," FAULTS "," MINOR "\n"
	               "EVENT,BRACKETS,DERIVED_INFIX,(N0 + N1) * 3," FAULTS "," MINOR "\n"
	               "EVENT,FROM_THE_LEFT,DERIVED_INFIX,N0*10-N1-N2," FAULTS "," MINOR "," USER "\n"
	               "EVENT,QUOTIENT,DERIVED_INFIX,N0*24/4/3," FAULTS "\n");
	init_papi();

	check_multiple("SAME", 1);
	check_multiple("sum", 3);
	check_multiple("DOUBLE", 2);
	check_multiple("DIFFERENCE", -1);
	check_multiple("FIRST", 1);
	check_multiple("POSTFIX", 2);
	check_multiple("PRECEDENCE", 4);
	check_multiple("BRACKETS", 6);
	check_multiple("FROM_THE_LEFT", 8);
	check_multiple("QUOTIENT", 2);
	PAPI_shutdown();
}

TEST(events_build_on_earlier_ones_and_on_presets)
{
	use_event_file(PRESET_FILE, "PRESET,PAPI_TLB_SD,DERIVED_ADD," FAULTS "," MINOR "\n");
	write_file("user.csv", "CPU,perf\n"
	                       "EVENT,FIVE,DERIVED_INFIX,N0*5," USER "\n"
	                       "EVENT,THREE,DERIVED_SUB,FIVE,PAPI_TLB_SD\n"
	                       "EVENT,FOUR,DERIVED_INFIX,(N0-N1)*2,FIVE,THREE\n"
	                       "EVENT,TWO,NOT_DERIVED,PAPI_TLB_SD\n");
	setenv(USER_FILE, "user.csv", 1);
	init_papi();

	check_multiple("PAPI_TLB_SD", 2);
	check_multiple("THREE", 3);
	check_multiple("FOUR", 4);
	check_multiple("TWO", 2);
	PAPI_shutdown();
}

TEST(a_preset_of_the_file_goes_before_ours)
{
	use_event_file(PRESET_FILE, "PRESET,PAPI_TOT_INS,NOT_DERIVED," MINOR "\n"
	                            "PRESET,PAPI_BR_INS,DERIVED_POSTFIX,N0|4|*|N1|-|," MINOR "," FAULTS "\n");
	init_papi();
	check_multiple("PAPI_TOT_INS", 1);
	check_multiple("PAPI_BR_INS", 3);
	PAPI_shutdown();
}

TEST(removing_a_user_event_leaves_the_others)
{
	static const char *const names[] = {"ONE", "THREE", FAULTS, "FOUR", NULL};
	static const int multiples[] = {1, 3, 1, 4};
	use_event_file(USER_FILE, "EVENT,ONE,NOT_DERIVED," FAULTS "\n"
	                          "EVENT,THREE,DERIVED_ADD," FAULTS "," MINOR "," USER "\n"
	                          "EVENT,FOUR,DERIVED_INFIX,N0*3+N1," FAULTS "," MINOR "\n");
	init_papi();

	for (int removed = 0; removed < LENGTH(multiples); removed++) {
		context("without %s", names[removed]);
		int set = set_of(names);
		OK(PAPI_remove_named_event(set, names[removed]));
		ADD(set, names[removed]);

		long strays;
		const long long *counts = count_pages_closely(set, 1000, &strays);
		for (int i = 0; i < LENGTH(multiples); i++)
			check_count(counts[i == removed ? LENGTH(multiples) - 1 : i - (i > removed)],
			            multiples[i], 1000, strays);
		destroy_set(set);
	}
	PAPI_shutdown();
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
	PAPI_event_info_t info;
	use_event_file(USER_FILE, "");
	write_file("events.csv",
	           "\xef\xbb\xbf"
	           "cpu, perf\r\n\r\n# a comment\r\n"
	           " event ,\tTWO , DERIVED_ADD, " FAULTS " , " MINOR ",LDESC,\"one, and one\",,\r\n"
	           "EVENT,LAST,NOT_DERIVED," FAULTS);
	init_papi();

	check_multiple("TWO", 2);
	check_multiple("LAST", 1);
	OK(PAPI_get_event_info(code_of("TWO"), &info));
	CHECK_TEXT(info.long_descr, "one, and one");
	PAPI_shutdown();
}

/* Saves two lines as a spreadsheet might, and points the variable at them. */
static void save_as(const char *variable, const char *const cells[5], const char *start, const char *quote,
                    const char *separator, const char *end)
{
	FILE *file = fopen("events.csv", "w");

	CHECK(file);
	fprintf(file, "%s%sCPU%s%s%sperf%s%s", start, quote, quote, separator, quote, quote, end);
	for (int i = 0; i < 5; i++)
		fprintf(file, "%s%s%s%s", quote, cells[i], quote, i < 4 ? separator : end);
	CHECK_EQ(fclose(file), 0);
	setenv(variable, "events.csv", 1);
}

TEST(every_dialect_counts_the_same)
{
	static const char *const variables[] = {USER_FILE, PRESET_FILE};
	static const char *const cells[][5] = {{"EVENT", "TWO", "DERIVED_ADD", FAULTS, MINOR},
	                                       {"PRESET", "PAPI_TLB_SD", "DERIVED_ADD", FAULTS, MINOR}};
	static const char *const separators[] = {",", ";", "\t"}, *const ends[] = {"\n", "\r\n", "\r"};

	enter_scratch_folder();
	for (int i = 0; i < 2 * 2 * 2 * 3 * 3; i++) {
		int kind = i % 2;

		save_as(variables[kind], cells[kind], i / 2 % 2 ? "\xef\xbb\xbf" : "", i / 4 % 2 ? "\"" : "",
		        separators[i / 8 % 3], ends[i / 24]);
		CHECK(!strstr(init_and_listen(), "events.csv"));
		check_multiple(cells[kind][1], 2);
		PAPI_shutdown();
		unsetenv(variables[kind]);
	}
}

TEST(a_file_with_no_cpu_line_for_this_machine_is_reported)
{
	enter_scratch_folder();
	setenv(USER_FILE, "events.csv", 1);
	write_file("events.csv", "EVENT,ONE,NOT_DERIVED," FAULTS "\n");
	CHECK_CONTAINS(init_and_listen(), "events.csv:1: no CPU line comes before it");
	PAPI_shutdown();
	write_file("events.csv", "CPU,pref\nEVENT,ONE,NOT_DERIVED," FAULTS "\n");
	CHECK_CONTAINS(init_and_listen(), "events.csv:2: nothing in the file applies");
	PAPI_shutdown();
}

TEST(a_preset_has_its_lines_texts_until_shutdown)
{
	PAPI_event_info_t info;
	use_event_file(PRESET_FILE,
	               "PRESET,PAPI_TLB_SD,NOT_DERIVED," FAULTS ",SDESC,Short,LDESC,Long,NOTE,rough\n");
	init_papi();
	OK(PAPI_get_event_info(PAPI_TLB_SD, &info));
	CHECK_TEXT(info.short_descr, "Short");
	CHECK_TEXT(info.long_descr, "Long");
	CHECK_TEXT(info.note, "approximate: rough");
	PAPI_shutdown();

	unsetenv(PRESET_FILE);
	init_papi();
	OK(PAPI_get_event_info(PAPI_TLB_SD, &info));
	CHECK_CONTAINS(info.long_descr, "shootdowns");
	PAPI_shutdown();
}

TEST(numbers_may_be_fractions_or_hexadecimal)
{
	use_event_file(USER_FILE, "EVENT,ONE,DERIVED_INFIX,N0*0.5+N0*.5," FAULTS
	                          "\nEVENT,SIXTEEN,DERIVED_INFIX,N0*0x10," FAULTS "\n");
	init_papi();
	check_multiple("ONE", 1);
	check_multiple("SIXTEEN", 16);
	PAPI_shutdown();
}

TEST(a_division_by_zero_is_an_error)
{
	long long values[2];
	use_event_file(PRESET_FILE, "PRESET,PAPI_TLB_SD,DERIVED_INFIX,N0/N1," FAULTS "," NONE "\n");
	write_file("user.csv", "CPU,perf\nEVENT,RATIO,DERIVED_INFIX,N0/N1," FAULTS "," NONE "\n"
	                       "EVENT,HUGE,DERIVED_INFIX,N0*2147483647*2147483647," FAULTS "\n"
	                       "EVENT,SOUND,DERIVED_INFIX,N0*N1/N1," FAULTS "," MINOR "\n");
	setenv(USER_FILE, "user.csv", 1);
	init_papi();

	for (const char *const *name = (const char *const[]){"RATIO", "PAPI_TLB_SD", "HUGE", NULL}; *name;
	     name++) {
		int set = SET_OF(MINOR, *name);

		context("%s", *name);
		OK(PAPI_start(set));
		touch_pages(10);
		CHECK_PAPI(PAPI_stop(set, values), PAPI_EINVAL);
		CHECK(!is_running(set));
		destroy_set(set);
	}
	check_multiple("SOUND", 1);
	PAPI_shutdown();
}

TEST(another_cpus_block_is_passed_over)
{
	use_event_file(USER_FILE, "EVENT,OURS,NOT_DERIVED," FAULTS "\n"
	                          "CPU,no_such_pmu\nEVENT,THEIRS,NOT_DERIVED," FAULTS "\n"
	                          "CPU,no_such_pmu\nCPU,perf\nEVENT,SHARED,NOT_DERIVED," FAULTS "\n");
	init_papi();

	check_multiple("OURS", 1);
	check_multiple("SHARED", 1);
	CHECK_PAPI(PAPI_query_named_event("THEIRS"), PAPI_ENOEVNT);
	PAPI_shutdown();
}

TEST(a_bad_line_costs_only_itself)
{
	static const char *const places[] = {
	        "events.csv:2:", "events.csv:3:", "events.csv:4:", "events.csv:5:",
	        "events.csv:6:", "events.csv:7:", "events.csv:8:", "events.csv:9:"};
	use_event_file(USER_FILE, "EVENT,BAD\n"
	                          "EVENT,BAD,DERIVED_SOMEHOW," FAULTS "\n"
	                          "EVENT,BAD,NOT_DERIVED\n"
	                          "EVENT,BAD,NOT_DERIVED,perf::NO-SUCH-EVENT\n"
	                          "EVENT,BAD,DERIVED_POSTFIX,N0|+|," FAULTS "\n"
	                          "EVENT,BAD,DERIVED_POSTFIX,N0|N7|+|," FAULTS "\n"
	                          "EVENT,BAD,DERIVED_INFIX,(N0+1," FAULTS "\n"
	                          "EVENT,BAD,DERIVED_INFIX,N0 N0," FAULTS "\n"
	                          "EVENT,GOOD,NOT_DERIVED," FAULTS "\n");
	const char *said = init_and_listen();

	for (int i = 0; i < LENGTH(places); i++)
		CHECK_CONTAINS(said, places[i]);
	CHECK(!strstr(said, "events.csv:10:"));
	check_multiple("GOOD", 1);
	capture_stderr();
	CHECK_PAPI(PAPI_query_named_event("BAD"), PAPI_ENOEVNT);
	captured_stderr();
	PAPI_shutdown();
}

static void check_disabled_for(const char *reason)
{
	CHECK_CONTAINS(init_and_listen(), reason);
	CHECK(PAPI_get_component_info(0)->disabled);
	CHECK_CONTAINS(PAPI_get_component_info(0)->disabled_reason, reason);
	PAPI_shutdown();
}

TEST(a_missing_file_is_reported)
{
	enter_scratch_folder();
	setenv(USER_FILE, "no-such-events.csv", 1);
	check_disabled_for("no-such-events.csv");
	setenv(PRESET_FILE, "no-such-presets.csv", 1);
	check_disabled_for("no-such-presets.csv");
}

static void save_bytes(const char *bytes, size_t size)
{
	FILE *file = fopen("events.csv", "w");

	CHECK(file && fwrite(bytes, 1, size, file) == size);
	CHECK_EQ(fclose(file), 0);
}

/* Each in turn is at the path that the variable leads to. */
static void check_unreadable_files(const char *variable, const char *value, const char *limit)
{
	static const char little[] = "\xff\xfe"
	                             "C\0P\0U\0",
	                  big[] = "\xfe\xff\0C\0P\0U";

	context("%s", variable);
	setenv(variable, value, 1);
	save_bytes(little, sizeof little - 1);
	check_disabled_for("UTF-16");
	save_bytes(big, sizeof big - 1);
	check_disabled_for("UTF-16");
	CHECK_EQ(truncate("events.csv", 1 << 30), 0);
	check_disabled_for(limit);
	CHECK(!unlink("events.csv") && !mkfifo("events.csv", 0600));
	check_disabled_for("it must be a regular file");
	CHECK(!unlink("events.csv") && !symlink("/dev/zero", "events.csv"));
	check_disabled_for("it must be a regular file");
	CHECK_EQ(unlink("events.csv"), 0);
	unsetenv(variable);
}

TEST(what_is_no_text_of_a_bounded_size_is_refused)
{
	enter_scratch_folder();
	check_unreadable_files(USER_FILE, "events.csv", "over the limit of 4194304 bytes");
	check_unreadable_files(PRESET_FILE, "events.csv", "over the limit of 4194304 bytes");
	CHECK_EQ(symlink("events.csv", "site.table"), 0);
	check_unreadable_files("PMUSCOPE_TABLES", ".", "over the limit of 262144 bytes");
}

TEST(the_null_device_defines_nothing)
{
	setenv(USER_FILE, "/dev/null", 1);
	init_papi();
	check_multiple(FAULTS, 1);
	PAPI_shutdown();
}

TEST(an_endless_line_is_refused)
{
	static char line[1 << 20];
	memset(line, 'x', sizeof line - 1);
	use_event_file(USER_FILE, line);
	check_disabled_for("events.csv:2: the line is longer");
}
