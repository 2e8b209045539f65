/* SPDX-License-Identifier: BSD-3-Clause */
/* Known work, event sets in one line, and a view of the process. Each fails the case if it cannot do its job.
 */
#ifndef PS_CTESTS_SUPPORT_H
#define PS_CTESTS_SUPPORT_H

#include "harness.h"

#include <sys/types.h>

/* Causes exactly that many minor page faults in user mode. */
void touch_pages(long pages);

/* The same in kernel mode, by having a system call fill the pages. */
void touch_pages_in_kernel(long pages);

/* Retires that many instructions, half of them branches, plus a handful. Skips on other than x86-64 and
 * arm64. */
void run_instructions(long long instructions);

/* Computes, nearly all in user mode, until this thread has used that much more CPU time. */
void spin_ms(long milliseconds);
long long thread_time_ns(void);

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

/* Moves the calling thread to one CPU. */
void pin_to_cpu(int cpu);

/* The nth CPU that this thread may use, or -1. */
int allowed_cpu(int nth);

int open_descriptors(void);
int open_counters(void); /* those of them that are perf events */

/* Takes standard error until captured_stderr(), whose text lasts until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);

/* Runs a function in a child process, where checks work too; join_child() passes on a failure or a skip. */
pid_t fork_child(void (*run)(void *), void *argument);
void join_child(pid_t child);

/* Gives up root, if this process has it. */
void become_ordinary_user(void);

/* What the kernel grants this user, found by opening an event without PAPI. */
bool has_hardware_pmu(void);
bool may_count(void);
bool may_count_kernel(void);
bool may_count_cpus(void);

#endif
