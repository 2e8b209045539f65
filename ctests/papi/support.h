/* SPDX-License-Identifier: BSD-3-Clause */
/* Known work, event sets in one line, and a view of the process. Each fails the case if it cannot do its job.
 */
#ifndef PS_CTESTS_SUPPORT_H
#define PS_CTESTS_SUPPORT_H

#include "../harness/harness.h"

#include <papi.h>
#include <signal.h>
#include <sys/types.h>

#define CHECK_PAPI(call, code) check_papi(__FILE__, __LINE__, #call, call, code)
#define OK(call) CHECK_PAPI(call, PAPI_OK)
void check_papi(const char *file, int line, const char *what, int got, int expected);

/* A sanitizer's shadow memory adds faults of its own, so known work keeps out of its sight. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined"), noinline))

bool is_sanitized(void);

/* Besides its known faults a region takes a few on code, stack and heap that it is the first to use. */
enum {
	STRAY_FAULTS = 150
};
#define CHECK_FAULTS(got, expected) CHECK_RANGE(got, expected, (expected) + STRAY_FAULTS)

#define MILLISECOND 1000000LL

/* All of this thread's. Even a page that it has used faults again if the kernel moves or reclaims it. */
long faults_so_far(void);

/* Causes exactly that many minor page faults in user mode. */
void touch_pages(long pages);

/* The same in kernel mode, by having a system call fill the pages. */
void touch_pages_in_kernel(long pages);

/* Each faults in user mode at one place, between the bounds that the linker gives its section. */
void fault_here(long faults);
void fault_there(long faults);
extern char fault_here_start[] __asm__("__start_fault_here_code");
extern char fault_here_end[] __asm__("__stop_fault_here_code");
extern char fault_there_start[] __asm__("__start_fault_there_code");
extern char fault_there_end[] __asm__("__stop_fault_there_code");

/* Retires that many instructions, half of them branches, plus a handful. Skips on other than x86-64,
 * arm64 and POWER. The x86 guest's PMU counts only the work that it is told of, as this does. */
void run_instructions(long long instructions);

/* Computes, nearly all in user mode, until this thread has used that much more CPU time. */
void spin_ms(long milliseconds);

/* The same by the clock of PAPI's timer, which goes by ticks, and on a busy machine can fall far behind. */
void spin_ticks_ms(long milliseconds);

long long thread_time_ns(void);
void sleep_ms(long milliseconds);

/* Defines two cases: one by default, and NAME_keeping with PMUSCOPE_KEEP=1. */
#define TEST_BOTH_MODES(name)                                                                                \
	static void both_##name(void);                                                                       \
	TEST(name)                                                                                           \
	{                                                                                                    \
		both_##name();                                                                               \
	}                                                                                                    \
	TEST(name##_keeping)                                                                                 \
	{                                                                                                    \
		keep_counters();                                                                             \
		both_##name();                                                                               \
	}                                                                                                    \
	static void both_##name(void)

/* Before PAPI is initialised. */
void keep_counters(void);
bool keeps_counters(void);

void init_papi(void);
void init_papi_with_threads(void);

/* An empty set of a component (0 or 1), ready for options. */
int empty_set(int component);
void add_events(int set, const char *const *names);
#define ADD(set, ...) add_events(set, (const char *const[]){__VA_ARGS__, 0})

/* A set of the named events, in whichever component has them. */
int set_of(const char *const *names);
#define SET_OF(...) set_of((const char *const[]){__VA_ARGS__, 0})

void destroy_set(int set);
int code_of(const char *name);
bool is_running(int set);

/* Starts a set, touches the pages and stops it. The counts last until this thread's next call. */
const long long *count_pages(int set, long pages);

/* The same after a rehearsal. Also tells how many other faults the thread took, which is mostly 0. */
const long long *count_pages_closely(int set, long pages, long *strays);

/* Sorts them. */
long long median(long long *counts, int length);

/* The set's first count, over several runs of that many instructions: an interrupt can add to one. */
long long median_instructions(int set, long long instructions);

/* A handler for PAPI_overflow, and its calls in all threads. */
extern volatile sig_atomic_t overflows;
void count_overflow(int set, void *address, long long vector, void *signal_context);

/*
 * Names that differ in qualifiers which change no count in user mode, but make each a counter of its own.
 * A hardware event has 24 such variants. A name lasts until this thread's next call.
 */
const char *variant_of(const char *event, int nth);

/* The nth of 432 events that count page faults. Each third one shares a counter with an earlier one. */
const char *nth_fault_event(int nth);

/* Each needs a set that has a component. They return PAPI's code. */
int set_privilege(int set, int papi_domain);
int set_granularity(int set, int granularity);
int set_inherit(int set);

/* Moves the calling thread to one CPU. */
void pin_to_cpu(int cpu);

/* Also lets a CPU that it leaves fall idle, or the emulator would count that one's work here. */
void move_to_cpu(int cpu);

/* The nth CPU that this thread may use, or -1. */
int allowed_cpu(int nth);

int open_descriptors(void);
int open_counters(void); /* those of them that are perf events */

/* Takes standard error until captured_stderr(), whose text lasts until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);

/* Points a variable of PAPI's at a file with these definitions, from its second line on, for any CPU. */
void use_event_file(const char *variable, const char *lines);

/* Runs a function in a child process, where checks work too; join_child() passes on a failure or a skip. */
pid_t fork_child(void (*run)(void *), void *argument);
void join_child(pid_t child);

/* What the kernel grants this user, found by opening an event without PAPI. */
bool has_hardware_pmu(void);
bool has_msr_tsc(void);
bool may_count(void);
bool may_count_kernel(void);
bool may_count_cpus(void);

/* These skip the case without it. */
void need_hardware_pmu(void);
void need_msr_tsc(void);
void need_kernel_counting(void);
void need_cpu_counting(void);
void need_two_cpus(void);

#endif
