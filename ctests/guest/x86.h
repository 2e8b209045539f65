/* SPDX-License-Identifier: BSD-3-Clause */
/* Facts and controls of the x86 guest, where Linux's own drivers run on the registers of pmuregs. */
#ifndef PS_CTESTS_X86_H
#define PS_CTESTS_X86_H

#include "bench.h"
#include "pmuregs/rate.h"

/* A number from the first CPU's lines in /proc/cpuinfo. */
int cpuinfo_number(const char *key);

bool is_amd(void);
bool is_virtual(void);

/* The PMU that counts on a CPU. A kernel that does not know a hybrid processor shows one for all. */
const char *pmu_of(int cpu);
bool has_two_pmus(void);

/* Whether a PMU has that file or folder in sysfs. "" is its own folder. */
bool pmu_has(const char *pmu, const char *file);

/* Whether Linux has a driver for this very processor, and so knows which counters each event can take. */
bool kernel_knows_processor(void);

/* Whether that CPU has Intel's counter of slots and its metrics, and the kernel knows it. */
bool has_top_down(int cpu);

/* Makes cycles count work like any other event, until the case ends. */
void stop_clock(void);

/* Sets kernel.perf_event_max_sample_rate, until the case ends. */
void limit_sample_rate(const char *rate);

/* Makes one event happen that many times on this CPU. */
void happen(unsigned long long encoding, long long times);

/* The name of an event with that encoding on every core type. It lasts until the next call. */
const char *raw_name(unsigned long long encoding);

/* The nth of many encodings that any general counter of any core can count, and no fixed one. */
unsigned long long nth_encoding(int nth);

/* Adds the first `count` of those events to the set, and returns it. */
int with_events(int set, int count);

/* Checks that the values of such a set are those of that much work. */
void check_work(int set, const long long *values, long long units);

#endif
