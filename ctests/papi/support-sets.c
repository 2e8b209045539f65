/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI and its event sets, in one line. */
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_EVENTS = 384
};

static const char *meaning(int code)
{
	const char *text = code <= 0 ? PAPI_strerror(code) : NULL;
	return text ? text : "no description";
}

void check_papi(const char *file, int line, const char *what, int got, int expected)
{
	if (got != expected)
		fail_at(file, line, "%s: expected %d (%s), got %d (%s)", what, expected, meaning(expected),
		        got, meaning(got));
}

void keep_counters(void)
{
	setenv("PMUSCOPE_KEEP", "1", 1);
}

bool keeps_counters(void)
{
	return getenv("PMUSCOPE_KEEP") != NULL;
}

void init_papi(void)
{
	if (!may_count())
		skip("the kernel lets this user count nothing");
	CHECK_PAPI(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
}

static unsigned long thread_id(void)
{
	return (unsigned long)pthread_self();
}

void init_papi_with_threads(void)
{
	init_papi();
	OK(PAPI_thread_init(thread_id));
}

int empty_set(int component)
{
	int set = PAPI_NULL;
	OK(PAPI_create_eventset(&set));
	OK(PAPI_assign_eventset_component(set, component));
	return set;
}

void add_events(int set, const char *const *names)
{
	for (; *names; names++)
		check_papi(__FILE__, __LINE__, *names, PAPI_add_named_event(set, *names), PAPI_OK);
}

int set_of(const char *const *names)
{
	int set = PAPI_NULL;
	OK(PAPI_create_eventset(&set));
	add_events(set, names);
	return set;
}

void destroy_set(int set)
{
	OK(PAPI_cleanup_eventset(set));
	OK(PAPI_destroy_eventset(&set));
}

int code_of(const char *name)
{
	int code = PAPI_NULL;
	check_papi(__FILE__, __LINE__, name, PAPI_event_name_to_code(name, &code), PAPI_OK);
	return code;
}

bool is_running(int set)
{
	int state = 0;
	OK(PAPI_state(set, &state));
	return state & PAPI_RUNNING;
}

const long long *count_pages(int set, long pages)
{
	static _Thread_local long long counts[MOST_EVENTS];

	CHECK(PAPI_num_events(set) <= MOST_EVENTS);
	OK(PAPI_start(set));
	touch_pages(pages);
	OK(PAPI_stop(set, counts));
	return counts;
}

const long long *count_pages_closely(int set, long pages, long *strays)
{
	count_pages(set, 1);

	long before = faults_so_far();
	const long long *counts = count_pages(set, pages);
	*strays = faults_so_far() - before - pages;
	CHECK_FAULTS(*strays, 0);
	return counts;
}

static int compare_counts(const void *first, const void *second)
{
	long long a = *(const long long *)first, b = *(const long long *)second;
	return (a > b) - (a < b);
}

long long median(long long *counts, int length)
{
	qsort(counts, (size_t)length, sizeof *counts, compare_counts);
	return counts[length / 2];
}

long long median_instructions(int set, long long instructions)
{
	long long counts[9], values[MOST_EVENTS];

	for (int round = 0; round < LENGTH(counts); round++) {
		OK(PAPI_start(set));
		run_instructions(instructions);
		OK(PAPI_stop(set, values));
		counts[round] = values[0];
	}
	return median(counts, LENGTH(counts));
}

volatile sig_atomic_t overflows;

void count_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
	overflows++;
}

const char *variant_of(const char *event, int nth)
{
	static const char *const choices[][3] = {
	        {":u=1", ""},         {":k=0", ""},
	        {":h=0", ":h=1", ""}, {":mg=0:mh=1", ":mg=1:mh=1", ":mg=1:mh=0"},
	        {"", ":pinned=1"},    {"", ":excl=1"},
	};
	static _Thread_local char name[PAPI_MAX_STR_LEN];
	char *end = stpcpy(name, event);

	for (int i = 0; i < LENGTH(choices); i++) {
		int count = choices[i][2] ? 3 : 2;
		end = stpcpy(end, choices[i][nth % count]);
		nth /= count;
	}
	CHECK_EQ(nth, 0);
	return name;
}

const char *nth_fault_event(int nth)
{
	static const char *const events[] = {"perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::FAULTS"};
	return variant_of(events[nth % LENGTH(events)], nth / LENGTH(events));
}

int set_privilege(int set, int papi_domain)
{
	return PAPI_set_opt(PAPI_DOMAIN,
	                    &(PAPI_option_t){.domain = {.eventset = set, .domain = papi_domain}});
}

int set_granularity(int set, int granularity)
{
	return PAPI_set_opt(PAPI_GRANUL,
	                    &(PAPI_option_t){.granularity = {.eventset = set, .granularity = granularity}});
}

int set_inherit(int set)
{
	return PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set, PAPI_INHERIT_ALL}});
}

void use_event_file(const char *variable, const char *lines)
{
	char *text = NULL;

	enter_scratch_folder();
	CHECK(asprintf(&text, "CPU,perf\n%s", lines) > 0);
	write_file("events.csv", text);
	free(text);
	setenv(variable, "events.csv", 1);
}
