/* SPDX-License-Identifier: BSD-3-Clause */
/* On the x86 guest, what is listed counts; and a name that libpfm4 knows counts what libpfm4 encodes. */
#include "x86.h"

#include <fnmatch.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	UNITS = 120,
	MOST_OPTIONS = 256,
	REFUSED = -1
};

static int checked, compared, faults;

/* Goes on, so that one run names them all. */
#define FAULT(...) (note(__VA_ARGS__), faults++)

static void begin(void)
{
	stop_clock();
	init_papi();
	CHECK_EQ(pfm_initialize(), PFM_SUCCESS);
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static int cpu_for(const char *name)
{
	const char *qualifier = strstr(name, ":cpu=");

	if (qualifier)
		return qualifier[strlen(":cpu=")] - '0';
	return strstr(name, "cpu_atom") || starts_with(name, "adl_grt::") ? ATOM_CPU : CORE_CPU;
}

/* The event is added by a thread that may run anywhere. */
static long long count_by_papi(const char *name)
{
	long long count = REFUSED;
	int set = empty_set(0);

	context("%s", name);
	confine(0, X86_CPUS - 1);
	if (PAPI_add_named_event(set, name) == PAPI_OK) {
		pin_to_cpu(cpu_for(name));
		OK(PAPI_start(set));
		work(UNITS);
		count = stop_first(set);
		CHECK(count >= 0);
	}
	destroy_set(set);
	return count;
}

static bool encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = {.attr = attr, .size = sizeof request};

	*attr = (struct perf_event_attr){.size = sizeof *attr};
	return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request) == PFM_SUCCESS;
}

/* As stock PAPI would count it. The kernel refuses a top-down metric that has no leader. */
static long long count_by_libpfm4(const char *name)
{
	struct perf_event_attr attr;
	long long count = REFUSED;
	int fd = encode(name, &attr) ? (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL) : -1;

	if (fd >= 0) {
		work(UNITS);
		CHECK_EQ(read(fd, &count, sizeof count), sizeof count);
		close(fd);
	}
	return count;
}

/* Concepts have tests of their own, and a difference may be 0 here. */
static bool counts_work(const char *name)
{
	struct perf_event_attr attr;

	if (starts_with(name, "concept::") || starts_with(name, "msr::"))
		return false;
	return !encode(name, &attr) || attr.type != PERF_TYPE_SOFTWARE;
}

/* libpfm4 is no measure for these. ctests/lists/oracles.py holds them to Intel's lists. */
static bool is_erratum(const char *name)
{
	static const char *const patterns[] = {
	        "MEM_LOAD_MISC_RETIRED",
	        "icx::MEM_LOAD_MISC_RETIRED*",
	        "*INT_MISC:UNKNOWN_BRANCH_CYCLES",
	        "*MEM_TRANS_RETIRED:STORE_SAMPLE",
	        "*UOPS_RETIRED:MS",
	        "EXE",
	        "gnr::EXE",
	        "gnr::EXE:*",
	        "gnr::FRONTEND_RETIRED:MISP_ANT",
	        "*::TOPDOWN:BAD_SPEC_SLOTS",
	        "adl_glc::CPU_CLK_UNHALTED:*",
	        "adl_glc::INST_RETIRED:ANY",
	        "adl_glc::INST_RETIRED:PREC_DIST",
	};

	for (int i = 0; i < LENGTH(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

/* Returns whether it can be added. */
static bool check_name(const char *name)
{
	long long count = count_by_papi(name);

	if (count == REFUSED)
		return false;
	checked++;
	if (!counts_work(name))
		return true;

	long long expected = is_erratum(name) ? REFUSED : count_by_libpfm4(name);
	compared += expected != REFUSED;
	if (count == 0)
		FAULT("%s counts nothing%s", name, expected == 0 ? ", nor does libpfm4's encoding" : "");
	else if (expected > 0 && count != expected)
		FAULT("%s counts %lld, and libpfm4's encoding %lld", name, count, expected);
	return true;
}

/* What is listed under an event, without the event's name. */
struct options {
	char text[MOST_OPTIONS][PAPI_2MAX_STR_LEN];
	int count;
};

static void list_options(const PAPI_event_info_t *event, bool with_values, struct options *options)
{
	char name[PAPI_HUGE_STR_LEN];

	options->count = 0;
	for (int code = (int)event->event_code; PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK;) {
		OK(PAPI_event_code_to_name(code, name));
		CHECK(starts_with(name, event->symbol) && options->count < MOST_OPTIONS);

		const char *option = name + strlen(event->symbol);
		if ((strchr(option, '=') != NULL) == with_values)
			snprintf(options->text[options->count++], sizeof *options->text, "%s", option);
	}
}

static const char *joined(const char *event, const char *first, const char *second)
{
	static char name[2 * PAPI_HUGE_STR_LEN];

	snprintf(name, sizeof name, "%s%s%s", event, first, second);
	return name;
}

/* Some masks need a second, as a cache's operation needs a result. */
static bool counts_with_second_mask(const char *event, const char *mask, const struct options *masks)
{
	for (int i = 0; i < masks->count; i++)
		if (check_name(joined(event, mask, masks->text[i])))
			return true;
	return false;
}

enum sort {
	GENERIC,
	VENDOR,
	PSEUDO /* Intel's code 0 is no event, and counts only with the masks that Linux gives a meaning */
};

static enum sort sort_of(const char *event, const struct options *masks)
{
	struct perf_event_attr attr;

	if (starts_with(event, "perf::"))
		return GENERIC;
	for (int i = 0; i < masks->count; i++)
		if (encode(joined(event, masks->text[i], ""), &attr) && (attr.config & 0xff) == 0)
			return is_amd() ? VENDOR : PSEUDO;
	return VENDOR;
}

static void check_event_and_masks(const PAPI_event_info_t *event, void *sort)
{
	static struct options masks;

	list_options(event, false, &masks);
	if (sort_of(event->symbol, &masks) != *(enum sort *)sort)
		return;

	bool counts = check_name(event->symbol);
	for (int i = 0; i < masks.count; i++) {
		if (check_name(joined(event->symbol, masks.text[i], "")))
			counts = true;
		else if (!counts_with_second_mask(event->symbol, masks.text[i], &masks))
			FAULT("%s%s is listed, and cannot be added", event->symbol, masks.text[i]);
	}
	if (!counts)
		FAULT("%s can be added neither alone nor with one listed mask", event->symbol);
}

static void check_listing(enum sort sort)
{
	begin();
	each_listed(0, check_event_and_masks, &sort);
	context("the listing");
	if (sort == PSEUDO && checked + faults == 0)
		skip("libpfm4 has no pseudo events for this processor");
	note("%d names, %d of them beside libpfm4's encoding", checked, compared);
	CHECK(checked >= (sort == PSEUDO ? 1 : 10));
	CHECK_EQ(faults, 0);
}

TEST(listed_generic_events_and_masks_count)
{
	check_listing(GENERIC);
}

TEST(listed_vendor_events_and_masks_count)
{
	check_listing(VENDOR);
}

TEST(listed_pseudo_events_and_masks_count)
{
	check_listing(PSEUDO);
}

/* Qualifiers are listed with values that change nothing. One event of each prefix stands for the rest. */
static void check_qualifiers(const PAPI_event_info_t *event, void *last_prefix)
{
	static struct options qualifiers;
	size_t length = strcspn(event->symbol, ":") + 1;

	if (strncmp(event->symbol, last_prefix, length) == 0 || !counts_work(event->symbol))
		return;

	long long plain = count_by_papi(event->symbol);
	if (plain == REFUSED)
		return;
	snprintf(last_prefix, length + 1, "%s", event->symbol);
	list_options(event, true, &qualifiers);
	for (int i = 0; i < qualifiers.count; i++, checked++) {
		const char *name = joined(event->symbol, qualifiers.text[i], "");
		long long count = count_by_papi(name);
		if (count != plain)
			FAULT("%s counts %lld, and %lld without the qualifier", name, count, plain);
	}
}

TEST(listed_qualifiers_count)
{
	char last_prefix[PAPI_HUGE_STR_LEN] = "";

	begin();
	each_listed(0, check_qualifiers, last_prefix);
	CHECK(checked >= 20);
	CHECK_EQ(faults, 0);
}

static void check_without_prefix(const PAPI_event_info_t *event, void *unused)
{
	const char *name = strstr(event->symbol, "::") + 2;
	struct perf_event_attr attr;

	(void)unused;
	if (encode(event->symbol, &attr) && encode(name, &attr) && !check_name(name) &&
	    count_by_papi(event->symbol) != REFUSED)
		FAULT("%s cannot be added without its prefix", event->symbol);
}

/* libpfm4 has some of them twice: for the model, and as Intel's architectural events. */
TEST(bare_names_count_what_libpfm4_means)
{
	if (has_two_pmus())
		skip("here a bare name is a sum, which libpfm4 cannot encode");
	begin();
	CHECK(is_amd() || count_listed(0, "ix86arch::") > 0);
	each_listed(0, check_without_prefix, NULL);
	context("the listing");
	CHECK(compared >= 10);
	CHECK_EQ(faults, 0);
}

/* For Skylake and Ice Lake, where the architectural event of that name counts another clock. */
TEST(older_xeons_bare_reference_cycles_are_the_fixed_counters)
{
	begin();
	CHECK_EQ(count_by_papi("ix86arch::UNHALTED_REFERENCE_CYCLES"), UNITS * rate_of(0x13c));
	CHECK_EQ(count_by_papi("UNHALTED_REFERENCE_CYCLES"), UNITS * rate_of(REFERENCE_CYCLES));
}

TEST(cycles_on_each_pmu_by_perfs_name)
{
	begin();
	long long cycles = UNITS * rate_of(is_amd() ? AMD_CYCLES : INTEL_CYCLES);
	CHECK_EQ(count_by_papi(joined(pmu_of(CORE_CPU), "::cycles", "")), cycles);
	CHECK_EQ(count_by_papi(joined(pmu_of(ATOM_CPU), "::cycles", "")), cycles);
}
