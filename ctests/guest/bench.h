/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the guest tests share. They change kernel settings and take CPUs offline, so a program that links
 * this refuses to start anywhere but in a guest. Each function fails the case if it cannot do its job.
 */
#ifndef PS_CTESTS_BENCH_H
#define PS_CTESTS_BENCH_H

#include "../papi/support.h"

#include <linux/perf_event.h>

#define DEVICES "/sys/bus/event_source/devices"
#define TRACING "/sys/kernel/tracing"

/* The x86 guest's CPUs, and one of each core type in its hybrid models. */
enum {
	X86_CPUS = 8,
	CORE_CPU = 1,
	ATOM_CPU = 5
};

enum {
	ATOM_COUNTERS = 6,
	RIVAL_EVENT = 0xc5, /* on x86, one that any general counter can take */
	SOFTWARE_EVENTS = 12,
	ANY_STATUS = -1
};

/* Initialises PAPI so that it explains its refusals. */
void init_verbose(void);

/* Does that many units of work for the x86 guest's PMUs. */
void work(long long units);
void work_on(int cpu, long long units);

/* Works there at a steady rate, and returns how much that came to. */
long long work_for(int cpu, long long milliseconds, long long units_per_step);

/* Lets the calling thread run on these CPUs. */
void confine(int first_cpu, int last_cpu);

/* Empty sets: one that counts every process on a CPU, one that counts children, and a multiplexed one. */
int whole_cpu_set(int cpu);
int inheriting_set(void);
int turn_taking_set(int component);

/* These return the set's first value. */
long long read_first(int set);
long long stop_first(int set);

/* Checks that the add fails and leaves the set as it was. Returns the explanation, until the next call. */
const char *refusal(int set, const char *name);

/* Checks that the read fails and leaves the set stopped. Returns the explanation likewise. */
const char *failed_read(int set);

/* Calls the function with each native event that the component lists. Returns how many there are. */
int each_listed(int component, void (*visit)(const PAPI_event_info_t *info, void *argument), void *argument);

/* How many listed events have this in their name, in any letter case. */
int count_listed(int component, const char *part);

/* The text of these two lasts until the next call. A command's includes its standard error. */
const char *first_line(const char *path);
const char *output_of(const char *command, int expected_status);

__attribute__((format(printf, 2, 3))) void print_to(const char *path, const char *format, ...);

/* Changes a setting of the kernel until the case ends, however it does. The case goes on in a new process. */
void replace_setting(const char *path, const char *value);

/* Runs the kernel's lockup detector likewise. On x86 it takes a counter of each CPU. */
void start_watchdog(void);

/* These last for the calling process and its children only. */
void hide_directory(const char *path);
void replace_file(const char *path, const char *text);

/* Counters that PAPI does not know of. */
unsigned pmu_type(const char *pmu);
int open_rival(struct perf_event_attr attr, pid_t pid, int cpu, int leader);

/* Holds that many of a CPU's counters for good, as the NMI watchdog or a system monitor would. */
void hold_counters(const char *pmu, unsigned event, int cpu, int count);

#endif
