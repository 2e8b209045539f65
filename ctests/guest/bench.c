/* SPDX-License-Identifier: BSD-3-Clause */
#include "bench.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_VALUES = 64
};

const char *first_line(const char *path)
{
	static char line[1024];
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, sizeof line, file))
		FAIL("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	return line;
}

__attribute__((constructor)) static void insist_on_guest(void)
{
	if (!strstr(first_line("/proc/cmdline"), "pmuscope_guest"))
		skip("this program runs only in a guest; see ctests/guest/boot");
}

void init_verbose(void)
{
	CHECK_EQ(setenv("PMUSCOPE_VERBOSE", "1", 1), 0);
	capture_stderr(); /* the reasons for every preset that is left out */
	init_papi();
	captured_stderr();
}

void work(long long units)
{
	static int file = -1;

	if (file < 0)
		file = open("/proc/testpmu", O_WRONLY | O_CLOEXEC);
	CHECK(dprintf(file, "%lld", units) > 0);
}

void work_on(int cpu, long long units)
{
	pin_to_cpu(cpu);
	work(units);
}

long long work_for(int cpu, long long milliseconds, long long units_per_step)
{
	long long total = 0;

	pin_to_cpu(cpu);
	for (long long end = thread_time_ns() + milliseconds * 1000000; thread_time_ns() < end;
	     total += units_per_step)
		work(units_per_step);
	return total;
}

void confine(int first_cpu, int last_cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int cpu = first_cpu; cpu <= last_cpu; cpu++)
		CPU_SET((size_t)cpu, &cpus);
	CHECK_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

int whole_cpu_set(int cpu)
{
	int set = empty_set(0);

	OK(set_granularity(set, PAPI_GRN_SYS));
	OK(PAPI_set_opt(PAPI_CPU_ATTACH,
	                &(PAPI_option_t){.cpu = {.eventset = set, .cpu_num = (unsigned)cpu}}));
	return set;
}

int inheriting_set(void)
{
	int set = empty_set(0);

	OK(set_inherit(set));
	return set;
}

int turn_taking_set(int component)
{
	OK(PAPI_multiplex_init());
	int set = empty_set(component);
	OK(PAPI_set_multiplex(set));
	return set;
}

long long read_first(int set)
{
	long long values[MAX_VALUES];

	OK(PAPI_read(set, values));
	return values[0];
}

long long stop_first(int set)
{
	long long values[MAX_VALUES];

	OK(PAPI_stop(set, values));
	return values[0];
}

const char *refusal(int set, const char *name)
{
	int events = PAPI_num_events(set);

	capture_stderr();
	int status = PAPI_add_named_event(set, name);
	const char *explanation = captured_stderr();
	if (status == PAPI_OK)
		FAIL("%s was accepted", name);
	CHECK_EQ(PAPI_num_events(set), events);
	return explanation;
}

const char *failed_read(int set)
{
	long long values[MAX_VALUES];

	capture_stderr();
	int status = PAPI_read(set, values);
	const char *explanation = captured_stderr();
	if (status == PAPI_OK)
		FAIL("the read gave %lld and no error", values[0]);
	CHECK(!is_running(set));
	return explanation;
}

int each_listed(int component, void (*visit)(const PAPI_event_info_t *info, void *argument), void *argument)
{
	int code = PAPI_NATIVE_MASK, count = 0;

	for (; PAPI_enum_cmp_event(&code, count ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, component) == PAPI_OK;
	     count++) {
		PAPI_event_info_t info;
		OK(PAPI_get_event_info(code, &info));
		visit(&info, argument);
	}
	return count;
}

struct search {
	const char *part;
	int matches;
};

static void match_name(const PAPI_event_info_t *info, void *argument)
{
	struct search *search = argument;
	search->matches += strcasestr(info->symbol, search->part) != NULL;
}

int count_listed(int component, const char *part)
{
	struct search search = {part, 0};

	each_listed(component, match_name, &search);
	return search.matches;
}

void print_to(const char *path, const char *format, ...)
{
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	va_list arguments;

	va_start(arguments, format);
	int length = vdprintf(file, format, arguments);
	va_end(arguments);
	if (length < 0)
		FAIL("cannot write %s: %s", path, strerror(errno));
	close(file);
}

void replace_setting(const char *path, const char *value)
{
	char *old = strdup(first_line(path));
	int status;

	print_to(path, "%s", value);
	fflush(stdout);
	pid_t rest_of_case = fork();
	CHECK(rest_of_case >= 0);
	if (rest_of_case == 0) {
		free(old);
		return;
	}
	CHECK_EQ(waitpid(rest_of_case, &status, 0), rest_of_case);
	print_to(path, "%s", old);
	if (WIFSIGNALED(status))
		FAIL("ended by a signal: %s", strsignal(WTERMSIG(status)));
	_exit(WEXITSTATUS(status));
}

/* Reading nmi_watchdog while all watchdogs are off switches that one off, so it is set too. */
void start_watchdog(void)
{
	replace_setting("/proc/sys/kernel/watchdog", "1");
	print_to("/proc/sys/kernel/nmi_watchdog", "1");
	CHECK_TEXT(first_line("/proc/sys/kernel/nmi_watchdog"), "1\n");
}

const char *output_of(const char *command, int expected_status)
{
	static char output[1 << 16];
	char both_streams[4096];

	snprintf(both_streams, sizeof both_streams, "%s 2>&1", command);
	FILE *stream = popen(both_streams, "r");
	CHECK(stream);
	output[fread(output, 1, sizeof output - 1, stream)] = '\0';

	int status = pclose(stream);
	if (!WIFEXITED(status) || (expected_status != ANY_STATUS && WEXITSTATUS(status) != expected_status))
		FAIL("'%s' did not exit with %d:\n%s", command, expected_status, output);
	return output;
}

void hide_directory(const char *path)
{
	CHECK_EQ(unshare(CLONE_NEWNS), 0);
	CHECK_EQ(mount("none", path, "tmpfs", 0, "mode=755"), 0);
}

void replace_file(const char *path, const char *text)
{
	const char *replacement = "/tmp/replacement";

	print_to(replacement, "%s", text);
	CHECK_EQ(unshare(CLONE_NEWNS), 0);
	CHECK_EQ(mount(replacement, path, NULL, MS_BIND, NULL), 0);
	CHECK_EQ(unlink(replacement), 0);
}

unsigned pmu_type(const char *pmu)
{
	char path[128];

	snprintf(path, sizeof path, DEVICES "/%s/type", pmu);
	return (unsigned)strtoul(first_line(path), NULL, 10);
}

int open_rival(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	attr.size = sizeof attr;
	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		FAIL("cannot open a rival counter: %s", strerror(errno));
	return fd;
}

void hold_counters(const char *pmu, unsigned event, int cpu, int count)
{
	struct perf_event_attr attr = {.type = pmu_type(pmu), .config = event, .pinned = 1};

	while (count-- > 0)
		open_rival(attr, -1, cpu, -1);
}
