/* SPDX-License-Identifier: BSD-3-Clause */
/* "pmuscope selftest MEM_BYTES" in the x86 guest, whose memory controllers see nothing of a real stream. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static const char *check_traffic(void)
{
	pin_to_cpu(1);
	return output_of("./pmuscope selftest --json MEM_BYTES", 1);
}

/* On Zen 2 that takes a multiplexed set. */
TEST(every_counter_that_misses_the_streams_fails)
{
	const char *output = check_traffic();

	CHECK_CONTAINS(output, "\"kernel\": \"stream-swap\"");
	CHECK_CONTAINS(output, "\"counted\": 0.0,");
	CHECK_CONTAINS(output, "\"result\": \"fail\"");
	CHECK(!strstr(output, "\"counted\": null") && !strstr(output, "\"pass\""));
}

TEST(every_ordinary_user_is_told_of_the_permission)
{
	become_ordinary_user();

	const char *output = check_traffic();
	CHECK_CONTAINS(output, "perf_event_paranoid is 2");
	CHECK(!strstr(output, "\"fail\""));
}

TEST(every_cgroup_keeps_its_limit)
{
	output_of("mount -t cgroup2 none /sys/fs/cgroup && cd /sys/fs/cgroup && echo +memory "
	          ">cgroup.subtree_control &&"
	          "mkdir -p job/step && echo 100M >job/memory.max",
	          0);
	print_to("/sys/fs/cgroup/job/step/cgroup.procs", "0");

	const char *words = "half of the memory left to this job is ", *output = check_traffic();
	CHECK_CONTAINS(output, words);
	CHECK_RANGE(strtol(strstr(output, words) + strlen(words), NULL, 10), 45, 49); /* it has used a few */
}

TEST(intel_clock_ticks_do_not_pass_for_traffic)
{
	write_file("/tmp/site/uncore-wrong.table",
	           "format 1\nmatch any\nevent TICKS uncore_imc::clockticks\nMEM_BYTES = 64 * TICKS\n");
	setenv("PMUSCOPE_TABLES", "/tmp/site", 1);

	const char *output = check_traffic();
	CHECK_CONTAINS(output, "with no stream");
	CHECK(!strstr(output, "\"pass\""));
}
