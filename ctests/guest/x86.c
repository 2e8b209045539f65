/* SPDX-License-Identifier: BSD-3-Clause */
#include "x86.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *cpuinfo(const char *key)
{
	static char line[4096];
	FILE *file = fopen("/proc/cpuinfo", "re");
	size_t length = strlen(key);

	CHECK(file);
	while (fgets(line, sizeof line, file))
		if (strncmp(line, key, length) == 0 && line[length] == '\t') {
			fclose(file);
			return strchr(line, ':') + 1;
		}
	FAIL("/proc/cpuinfo has no %s", key);
}

int cpuinfo_number(const char *key)
{
	return (int)strtol(cpuinfo(key), NULL, 10);
}

bool is_amd(void)
{
	return strstr(cpuinfo("vendor_id"), "AMD");
}

bool is_virtual(void)
{
	return strstr(cpuinfo("flags"), " hypervisor");
}

bool pmu_has(const char *pmu, const char *file)
{
	char path[128];

	snprintf(path, sizeof path, DEVICES "/%s/%s", pmu, file);
	return access(path, F_OK) == 0;
}

bool has_two_pmus(void)
{
	return pmu_has("cpu_atom", "") && *first_line(DEVICES "/cpu_atom/cpus") != '\n';
}

const char *pmu_of(int cpu)
{
	if (pmu_has("cpu", ""))
		return "cpu";
	return cpu >= X86_CPUS / 2 && has_two_pmus() ? "cpu_atom" : "cpu_core";
}

bool kernel_knows_processor(void)
{
	return !pmu_has("cpu", "caps/pmu_name") ||
	       !strstr(first_line(DEVICES "/cpu/caps/pmu_name"), "generic");
}

bool has_top_down(int cpu)
{
	return pmu_has(pmu_of(cpu), "events/slots") && !is_virtual();
}

void stop_clock(void)
{
	CHECK(open("/proc/testpmu_no_clock", O_RDONLY | O_CLOEXEC) >= 0);
}

void happen(unsigned long long encoding, long long times)
{
	static int file = -1;

	if (file < 0)
		file = open("/proc/testpmu", O_WRONLY | O_CLOEXEC);
	CHECK(dprintf(file, "%lld %llu", times, encoding) > 0);
}

const char *raw_name(unsigned long long encoding)
{
	static char name[32];

	snprintf(name, sizeof name, "perf_raw::r%llx", encoding);
	return name;
}

/* Kinds of retired branches on Intel, and taken ones on AMD. */
/* The kernel takes a rate only while it may lower it too. */
void limit_sample_rate(const char *rate)
{
	replace_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "25");
	replace_setting("/proc/sys/kernel/perf_event_max_sample_rate", rate);
	replace_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

unsigned long long nth_encoding(int nth)
{
	return 0xc4 | (unsigned)(nth + 1) << 8;
}

int with_events(int set, int count)
{
	for (int i = 0; i < count; i++)
		ADD(set, raw_name(nth_encoding(i)));
	return set;
}

void check_work(int set, const long long *values, long long units)
{
	for (int i = 0; i < PAPI_num_events(set); i++)
		CHECK_EQ(values[i], units * rate_of(nth_encoding(i)));
}
