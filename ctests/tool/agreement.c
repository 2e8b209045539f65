/* SPDX-License-Identifier: BSD-3-Clause */
/* The library and the command give every name that either lists the same meaning. */
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../papi/support.h"

#define FAULTS "perf::PAGE-FAULTS"

static char command[PATH_MAX];

static void start(bool with_files)
{
	CHECK(realpath("pmuscope", command));
	if (with_files) {
		use_event_file("PAPI_CSV_EVENT_FILE",
		               "PRESET,PAPI_TLB_SD,DERIVED_ADD," FAULTS ",perf::MINOR-FAULTS,NOTE,twice\n"
		               "PRESET,PAPI_CA_ITV,DERIVED_INFIX,N0*N1/N0," FAULTS ",perf::MINOR-FAULTS\n"
		               "PRESET,PAPI_BR_INS,NOT_DERIVED,no_such_event\n");
		write_file("user.csv", "CPU,perf\n"
		                       "EVENT,MY_FAULTS,DERIVED_INFIX,N0*3-N1," FAULTS ",PAPI_CA_ITV\n"
		                       "EVENT,MY_MISSES,DERIVED_ADD,PAPI_L1_DCM,PAPI_TOT_INS\n"
		                       "EVENT,MY_OPERATIONS,NOT_DERIVED,PAPI_VEC_DP\n"
		                       "EVENT,MY_MISTAKE,NOT_DERIVED,cuda:::cycles\n");
		setenv("PAPI_USER_EVENTS_FILE", "user.csv", 1);
	}
	init_papi();
}

static json_t *ask(const char *verb, const char *operand)
{
	char line[2 * PATH_MAX];

	snprintf(line, sizeof line, "'%s' %s --json %s", command, verb, operand);

	FILE *output = popen(line, "r"); /* NOLINT(cert-env33-c): the test's own words */
	CHECK(output);

	json_t *document = json_loadf(output, 0, NULL);
	pclose(output);
	CHECK(document);
	return document;
}

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* The command's events by each name that the library should list for them. */
static json_t *list_of_command(void)
{
	json_t *document = ask("list", ""), *by_name = json_object(), *event;
	size_t i;

	json_array_foreach(json_object_get(document, "events"), i, event)
	{
		if (!flag_at(event, "needs_multiplexing"))
			json_object_set(by_name, text_at(event, "name"), event);
		if (*text_at(event, "preset"))
			json_object_set(by_name, text_at(event, "preset"), event);
	}
	json_decref(document);
	return by_name;
}

static void tick_off(json_t *listed, int code, int component)
{
	PAPI_event_info_t info;

	OK(PAPI_get_event_info(code, &info));
	context("%s", info.symbol);

	const json_t *event = json_object_get(listed, info.symbol);
	CHECK(event);
	CHECK_TEXT(text_at(event, "component"), PAPI_get_component_info(component)->name);
	if (IS_NATIVE(code)) {
		CHECK(!strncmp(text_at(event, "description"), info.long_descr, sizeof info.long_descr - 1));
		CHECK_TEXT(text_at(event, "units"), info.units);
	} else if (IS_PRESET(code) && !strstr(text_at(event, "name"), ":pmu=")) {
		CHECK_EQ(flag_at(event, "exact"), !*info.note);
	}
	json_object_del(listed, info.symbol);
}

static int tick_off_presets(json_t *listed)
{
	int code = PAPI_PRESET_MASK, count = 0;

	for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; step = PAPI_ENUM_EVENTS)
		if (PAPI_query_event(code) == PAPI_OK) {
			tick_off(listed, code, 0);
			count++;
		}
	return count;
}

static void check_doctor(int presets)
{
	json_t *document = ask("doctor", ""), *check;
	long said = 0;
	size_t i;

	json_array_foreach(json_object_get(document, "checks"), i,
	                   check) if (!strcmp(text_at(check, "check"), "presets")) said =
	        strtol(text_at(check, "finding"), NULL, 10);
	CHECK_EQ(said, presets);
	json_decref(document);
}

static void compare_lists(void)
{
	json_t *listed = list_of_command();
	size_t names = json_object_size(listed);
	int presets = tick_off_presets(listed), code = PAPI_UE_MASK;

	for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; step = PAPI_ENUM_EVENTS)
		tick_off(listed, code, 0);
	for (int component = 0; component < 2; component++) {
		code = PAPI_NATIVE_MASK;
		for (int step = PAPI_ENUM_FIRST; !PAPI_get_component_info(component)->disabled &&
		                                 PAPI_enum_cmp_event(&code, step, component) == PAPI_OK;
		     step = PAPI_ENUM_EVENTS)
			tick_off(listed, code, component);
	}
	if (json_object_size(listed))
		FAIL("only the command lists %s", json_object_iter_key(json_object_iter(listed)));
	CHECK(names > 0);
	context("doctor");
	check_doctor(presets);
	note("%zu names, %d presets", names, presets);
	json_decref(listed);
}

TEST(lists_agree)
{
	start(false);
	compare_lists();
}

TEST(lists_agree_with_csv_files)
{
	start(true);
	OK(PAPI_query_named_event("MY_FAULTS"));
	compare_lists();
}

static void compare_verdicts(const char *name)
{
	json_t *document = ask("explain", name);
	bool is_offered = flag_at(document, "available") && !*text_at(document, "papi_refusal");

	context("%s", name);
	CHECK_EQ(PAPI_query_named_event(name) == PAPI_OK, is_offered);
	json_decref(document);
}

TEST(explain_refuses_what_the_library_refuses)
{
	static const char *const others[] = {"MY_FAULTS",  "MY_MISSES",      "MY_OPERATIONS",
	                                     "MY_MISTAKE", "PAPI_MEM_BYTES", "PAPI_STALL_FRONTEND"};
	char name[PAPI_MAX_STR_LEN];
	int code = PAPI_PRESET_MASK;

	start(true);
	for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; step = PAPI_ENUM_EVENTS) {
		OK(PAPI_event_code_to_name(code, name));
		compare_verdicts(name);
	}
	for (int i = 0; i < LENGTH(others); i++)
		compare_verdicts(others[i]);
}
