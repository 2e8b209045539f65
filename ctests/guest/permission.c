/* SPDX-License-Identifier: BSD-3-Clause */
/* Who may count what, on the x86 guest. Debian's kernels refuse everything from a paranoia of 3. */
#include "bench.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MEMORY_READS "uncore_imc::cas_count_read"

static void set_paranoia(int level)
{
	context("paranoia %d", level);
	print_to("/proc/sys/kernel/perf_event_paranoid", "%d", level);
}

static void become_user_with_perfmon(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};

	data[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	data[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
	CHECK_EQ(prctl(PR_SET_KEEPCAPS, 1), 0);
	become_ordinary_user();
	CHECK_EQ(syscall(SYS_capset, &header, data), 0);
}

static void check_count(const char *name, long long per_unit)
{
	int set = SET_OF(name);

	OK(PAPI_start(set));
	work(10);
	CHECK_EQ(stop_first(set), 10 * per_unit);
	destroy_set(set);
}

static void check_everything_counts(void)
{
	init_verbose();
	check_count("PAPI_TOT_INS", 1);
	check_count("perf::INSTRUCTIONS:u:k", 1);
	check_count("perf::INSTRUCTIONS:k", 0);
	check_count(MEMORY_READS, 3LL * 64);

	int set = SET_OF("perf::CONTEXT-SWITCHES");
	OK(PAPI_start(set));
	for (int i = 0; i < 10; i++)
		usleep(20000);
	CHECK_RANGE(stop_first(set), 10, 100);
}

static void count_as_root(void *level)
{
	set_paranoia(*(int *)level);
	check_everything_counts();
}

TEST(root_counts_at_every_level)
{
	for (int level = 2; level <= 4; level++)
		join_child(fork_child(count_as_root, &level));
}

TEST(perfmon_lifts_level_2)
{
	set_paranoia(2);
	become_user_with_perfmon();
	check_everything_counts();
}

TEST(level_0_lets_a_user_count_everything)
{
	set_paranoia(0);
	become_ordinary_user();
	check_everything_counts();
}

static int new_set(void)
{
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	return set;
}

TEST(level_2_keeps_a_user_to_user_mode)
{
	static const char *const refused[] = {"perf::INSTRUCTIONS:k", "perf::CONTEXT-SWITCHES", "msr::tsc"};

	set_paranoia(2);
	become_ordinary_user();
	init_verbose();
	for (int i = 0; i < LENGTH(refused); i++)
		CHECK_CONTAINS(refusal(new_set(), refused[i]), "perf_event_paranoid");
	check_count("PAPI_TOT_INS", 1);
}

TEST(a_forbidden_uncore_event_is_not_said_to_be_absent)
{
	static const char *const names[] = {MEMORY_READS, "perf_event_uncore:::" MEMORY_READS,
	                                    "uncore_imc/cas_count_read/"};

	set_paranoia(2);
	become_ordinary_user();
	init_verbose();
	for (int i = 0; i < LENGTH(names); i++) {
		context("%s", names[i]);
		CHECK_CONTAINS(refusal(new_set(), names[i]), "perf_event_paranoid");
		CHECK_PAPI(PAPI_add_named_event(new_set(), names[i]), PAPI_EPERM);
	}
	CHECK_PAPI(PAPI_add_named_event(new_set(), "uncore_imc::no_such_event"), PAPI_ENOEVNT);
	CHECK_PAPI(PAPI_add_named_event(new_set(), "no_such_pmu::cas_count_read"), PAPI_ENOEVNT);
}

TEST(level_2_hides_the_uncore_from_a_user)
{
	set_paranoia(2);
	become_ordinary_user();
	init_verbose();
	refusal(new_set(), MEMORY_READS);
	const char *reasons[] = {PAPI_get_component_info(1)->disabled_reason,
	                         refusal(new_set(), "concept::MEM_READ_BYTES")};
	for (int i = 0; i < LENGTH(reasons); i++) {
		CHECK_CONTAINS(reasons[i], "perf_event_paranoid");
		CHECK_CONTAINS(reasons[i], "CAP_PERFMON");
	}
	CHECK_EQ(count_listed(1, ""), 0);
	CHECK_EQ(count_listed(0, "MEM_READ_BYTES"), 0);
	check_count("PAPI_TOT_INS", 1);
}

static void be_refused_everything(void *level)
{
	PAPI_event_info_t info;

	set_paranoia(*(int *)level);
	become_ordinary_user();
	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	CHECK_PAPI(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	CHECK_PAPI(PAPI_add_event(new_set(), PAPI_TOT_INS), PAPI_EPERM);
	CHECK_CONTAINS(captured_stderr(), "perf_event_paranoid");

	capture_stderr();
	CHECK(PAPI_add_named_event(new_set(), "perf::PAGE-FAULTS") != PAPI_OK);
	CHECK_EQ(count_listed(0, ""), 0);
	OK(PAPI_get_event_info(PAPI_TOT_INS, &info));
	CHECK_EQ(info.count, 0);
}

TEST(levels_3_and_4_refuse_a_user_and_name_the_setting)
{
	for (int level = 3; level <= 4; level++)
		join_child(fork_child(be_refused_everything, &level));
}

TEST(a_refusal_is_silent_unless_asked)
{
	set_paranoia(2);
	become_ordinary_user();
	capture_stderr();
	init_papi();
	CHECK_PAPI(PAPI_add_named_event(new_set(), "perf::INSTRUCTIONS:k"), PAPI_EPERM);
	CHECK_TEXT(captured_stderr(), "");
}
