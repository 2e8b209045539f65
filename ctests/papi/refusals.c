/* SPDX-License-Identifier: BSD-3-Clause */
/* A refusal has the code that fits, leaves the set as it was, and explains itself only when asked. */
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static char said_at_start[4096];

static int init_verbosely(void)
{
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	init_papi();
	strncpy(said_at_start, captured_stderr(), sizeof said_at_start - 1);
	return SET_OF("perf::PAGE-FAULTS");
}

static void check_intact(int set)
{
	CHECK_EQ(PAPI_num_events(set), 1);
	CHECK_FAULTS(count_pages(set, 1000)[0], 1000);
}

static void check_refused(int set, const char *name, int code, const char *explanation)
{
	context("%s", name);
	capture_stderr();
	int status = PAPI_add_named_event(set, name);
	const char *text = captured_stderr();

	CHECK_PAPI(status, code);
	CHECK_CONTAINS(text, explanation);
	check_intact(set);
}

static const struct {
	const char *name;
	int code;
	const char *explanation;
} bad_names[] = {
        {"perf::NO-SUCH-EVENT", PAPI_ENOEVNT, "NO-SUCH-EVENT"},
        {"NO_SUCH_EVENT", PAPI_ENOEVNT, "NO_SUCH_EVENT"},
        {"concept::NO_SUCH_CONCEPT", PAPI_ENOEVNT, "NO_SUCH_CONCEPT"},
        {"perf::%s%n%s", PAPI_ENOEVNT, "%s%n%s"},
        {"perf::PAGE-FAULTS:colour=3", PAPI_EATTR, "colour"},
        {"perf::PAGE-FAULTS:period=many", PAPI_EATTR, "period"},
        {"perf::PAGE-FAULTS:h", PAPI_EATTR, "no hypervisor level"},
        {"perf::PAGE-FAULTS:cpu=99999", PAPI_EATTR, "cpu"},
};

TEST(a_bad_name_is_explained)
{
	int set = init_verbosely();
	for (int i = 0; i < LENGTH(bad_names); i++)
		check_refused(set, bad_names[i].name, bad_names[i].code, bad_names[i].explanation);
}

TEST(nothing_is_printed_unasked)
{
	capture_stderr();
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");
	for (int i = 0; i < LENGTH(bad_names); i++)
		CHECK_PAPI(PAPI_add_named_event(set, bad_names[i].name), bad_names[i].code);
	PAPI_shutdown();
	CHECK_TEXT(captured_stderr(), "");
}

TEST(success_is_silent_even_when_verbose)
{
	int set = init_verbosely();
	capture_stderr();
	ADD(set, "TASK-CLOCK", "perf::MINOR-FAULTS:u");
	count_pages(set, 1);
	destroy_set(set);
	CHECK_TEXT(captured_stderr(), "");
}

TEST(malformed_names_are_refused)
{
	static const char *const names[] = {"",
	                                    ":",
	                                    "::",
	                                    ":::",
	                                    "perf::",
	                                    "::PAGE-FAULTS",
	                                    "perf::PAGE-FAULTS:=",
	                                    "perf_event:::",
	                                    "concept::",
	                                    "pmuscope:::",
	                                    "perf::\xff\n"};
	static char endless[1 << 20] = "perf::PAGE-FAULTS:";
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	for (int i = 0; i < LENGTH(names); i++) {
		context("\"%s\"", names[i]);
		CHECK(PAPI_add_named_event(set, names[i]) < 0);
	}
	context("a name of a megabyte");
	memset(endless + strlen(endless), 'u', sizeof endless - strlen(endless) - 1);
	CHECK(PAPI_add_named_event(set, endless) < 0);
	check_intact(set);
}

TEST(a_preset_name_must_be_exact)
{
	int code = PAPI_NULL;
	init_papi();
	int set = SET_OF("perf::PAGE-FAULTS");

	CHECK_PAPI(PAPI_event_name_to_code("PAPI_NO_SUCH", &code), PAPI_ENOEVNT);
	CHECK_PAPI(PAPI_add_named_event(set, "PAPI_"), PAPI_ENOEVNT);
	CHECK(PAPI_add_named_event(set, "PAPI_TOT_INS:k") < 0);
	CHECK_EQ(code_of("PAPI_TOT_INS"), PAPI_TOT_INS);
	check_intact(set);
}

TEST(no_pmu_is_told_from_no_event)
{
	if (has_hardware_pmu())
		skip("this machine has a hardware PMU");
	int set = init_verbosely();
	CHECK_CONTAINS(said_at_start, "no hardware PMU");
	check_refused(set, "perf::CYCLES", PAPI_ENOCNTR, "no hardware PMU");
	check_refused(set, "concept::TOT_CYC", PAPI_ENOCNTR, "no hardware PMU");
}

static int init_without_kernel_counting(void)
{
	become_ordinary_user();
	if (may_count_kernel())
		skip("an ordinary user may count in the kernel here");
	return init_verbosely();
}

TEST(kernel_events_name_the_missing_permission)
{
	int set = init_without_kernel_counting();
	check_refused(set, "perf::CONTEXT-SWITCHES", PAPI_EPERM, "perf_event_paranoid");
	check_refused(set, "perf::CPU-MIGRATIONS", PAPI_EPERM, "perf_event_paranoid");
	check_refused(set, "perf::PAGE-FAULTS:k", PAPI_EPERM, "perf_event_paranoid");
	if (has_msr_tsc())
		check_refused(set, "msr::tsc", PAPI_EPERM, "perf_event_paranoid");
}

TEST(a_query_names_the_missing_permission)
{
	init_without_kernel_counting();
	capture_stderr();
	int bare = PAPI_query_named_event("CONTEXT-SWITCHES");
	int prefixed = PAPI_query_named_event("perf::CONTEXT-SWITCHES");

	CHECK_CONTAINS(captured_stderr(), "perf_event_paranoid");
	CHECK_PAPI(bare, PAPI_EPERM);
	CHECK_PAPI(prefixed, PAPI_EPERM);
}

/* PAPI's core refuses this without asking the component, so the explanation comes at the start. */
TEST(a_refused_privilege_leaves_the_old_one)
{
	int set = init_without_kernel_counting();
	CHECK_PAPI(set_privilege(set, PAPI_DOM_USER | PAPI_DOM_KERNEL), PAPI_EINVAL_DOM);
	CHECK_CONTAINS(said_at_start, "PAPI_DOM_KERNEL");
	CHECK_CONTAINS(said_at_start, "perf_event_paranoid");
	check_intact(set);
}

TEST(a_refused_cpu_leaves_the_thread_as_target)
{
	int set = init_without_kernel_counting();
	capture_stderr();
	CHECK_PAPI(set_granularity(set, PAPI_GRN_SYS), PAPI_EPERM);
	CHECK_CONTAINS(captured_stderr(), "perf_event_paranoid");
	check_intact(set);
}

static rlim_t limit_descriptors(rlim_t most)
{
	struct rlimit limit;
	CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
	rlim_t before = limit.rlim_cur;
	limit.rlim_cur = most;
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
	return before;
}

static void check_no_descriptor_for(const char *name)
{
	int set = init_verbosely();

	capture_stderr();
	rlim_t limit = limit_descriptors(STDERR_FILENO + 1);
	int status = PAPI_add_named_event(set, name);
	limit_descriptors(limit);
	CHECK_CONTAINS(captured_stderr(), "ulimit -n");
	CHECK_PAPI(status, PAPI_ECOUNT);
	check_intact(set);

	OK(PAPI_query_named_event(name)); /* the refusal was not remembered as "no such event" */
	ADD(set, name);
	CHECK(count_pages(set, 1000)[1] >= 1000);
}

TEST(no_descriptor_for_a_software_event)
{
	check_no_descriptor_for("perf::MINOR-FAULTS");
}

TEST(no_descriptor_for_a_bare_name)
{
	check_no_descriptor_for("MINOR-FAULTS");
}

TEST(no_descriptor_for_a_sysfs_event)
{
	need_msr_tsc();
	check_no_descriptor_for("msr::tsc");
}

static int count_presets(void)
{
	int count = 0;

	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		count += PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK;
	return count;
}

/* The limit at which that many descriptors are free. */
static rlim_t limit_leaving(int spare)
{
	int fd = 0;

	while (spare)
		spare -= fcntl(fd++, F_GETFD) < 0;
	return (rlim_t)fd;
}

TEST(a_start_with_few_descriptors_offers_all_or_says_why)
{
	int whole = 0, disabled = 0;

	/* So that a machine without a PMU has a preset too. */
	use_event_file("PAPI_USER_EVENTS_FILE", "EVENT,MINE,NOT_DERIVED,PAPI_TLB_SD\n");
	write_file("site.csv", "CPU,perf\nPRESET,PAPI_TLB_SD,DERIVED_ADD,faults,minor-faults,major-faults\n");
	setenv("PAPI_CSV_EVENT_FILE", "site.csv", 1);
	init_papi();
	int presets = count_presets();
	PAPI_shutdown();

	for (int spare = 2; spare <= 32; spare++) {
		context("%d free", spare);
		rlim_t limit = limit_descriptors(limit_leaving(spare));
		init_papi();
		limit_descriptors(limit);

		const PAPI_component_info_t *info = PAPI_get_component_info(0);
		if (info->disabled) {
			CHECK_PAPI(info->disabled, PAPI_ECOUNT);
			CHECK_CONTAINS(info->disabled_reason, "ulimit -n");
			CHECK_EQ(count_presets(), 0);
		} else {
			CHECK_EQ(count_presets(), presets);
			CHECK(info->num_cntrs > 0);
			OK(PAPI_query_named_event("MINE"));
		}
		++*(info->disabled ? &disabled : &whole);
		PAPI_shutdown();
	}
	note("%d presets; %d starts had them, and %d said why not", presets, whole, disabled);
	CHECK(whole > 0);
}

TEST(one_event_more_than_the_counters_hold)
{
	long long counts[24];
	int status = PAPI_OK, added = 0;
	need_hardware_pmu();
	init_papi();
	int set = empty_set(0);

	for (; status == PAPI_OK && added < LENGTH(counts); added += status == PAPI_OK)
		status = PAPI_add_named_event(set, variant_of("perf::INSTRUCTIONS", added));
	if (added == LENGTH(counts))
		skip("this PMU has %d counters or more", added);
	CHECK_PAPI(status, PAPI_ECNFLCT);
	CHECK_EQ(PAPI_num_events(set), added);
	CHECK(added >= 2);

	OK(PAPI_start(set));
	run_instructions(2000000);
	OK(PAPI_stop(set, counts));
	for (int i = 0; i < added; i++)
		CHECK(counts[i] >= 2000000);
}
