/* SPDX-License-Identifier: BSD-3-Clause */
/* What the unit tests share: cmocka, described machines, and checks that print the engine's reason. */
#ifndef PS_TEST_SUPPORT_H
#define PS_TEST_SUPPORT_H

#include "machine/unit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* For the calls inside assert_ok() and assert_refused() to fill. */
extern struct ps_error why;

#define assert_ok(call) check_outcome(call, PS_OK, "", #call, __FILE__, __LINE__)
#define assert_refused(call, cause, words) check_outcome(call, cause, words, #call, __FILE__, __LINE__)
void check_outcome(int got, int cause, const char *words, const char *call, const char *file, int line);

/*
 * Expands a machine of ctests/machines and gives its root: describe("xeon", "model=106", "offline 0").
 * Each call makes a tree of its own, which is removed when the program ends.
 */
#define describe(...) describe_machine((const char *const[]){__VA_ARGS__, NULL})
const char *describe_machine(const char *const *words);

/* An empty folder, which is removed when the program ends. */
const char *scratch_folder(void);

/* Writes a file below a root, with its folders. A NULL text removes the file or folder. */
void put_file(const char *root, const char *path, const char *text);
void put_pmu_file(const char *root, const char *path, const char *text); /* "cpu/format/event" */

/* These fail the test if they cannot. A machine is the caller's to close. */
struct ps_machine *open_machine(const char *root);
struct ps_pmu *pmu_named(struct ps_machine *machine, const char *name);

/* As a list, which lasts until the next call. */
const char *cpus_text(const struct ps_cpuset *cpus);

/* The same sequence on every run, unless PMUSCOPE_TEST_SEED chooses another. */
uint64_t random_bits(void);
unsigned random_below(unsigned limit);

#endif
