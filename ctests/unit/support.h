/* SPDX-License-Identifier: BSD-3-Clause */
/* What the unit tests share: described machines, and checks that print the engine's reason. */
#ifndef PS_TEST_SUPPORT_H
#define PS_TEST_SUPPORT_H

#include "../harness/harness.h"
#include "event/catalog.h"

#include <stddef.h>
#include <stdint.h>

/* For the calls inside CHECK_OK() and CHECK_REFUSED() to fill. */
extern struct ps_error why;

#define CHECK_OK(call) check_outcome(call, PS_OK, "", #call, __FILE__, __LINE__)
#define CHECK_REFUSED(call, cause, words) check_outcome(call, cause, words, #call, __FILE__, __LINE__)
void check_outcome(int got, int cause, const char *words, const char *call, const char *file, int line);

/*
 * Expands a machine of ctests/machines and gives its root: describe("xeon", "model=106", "offline 0").
 * Each call makes a tree of its own, in a scratch folder.
 */
#define describe(...) describe_machine((const char *const[]){__VA_ARGS__, NULL})
const char *describe_machine(const char *const *words);

/* Writes a line to a file below a root. A NULL text removes the file or folder. */
void put_file(const char *root, const char *path, const char *text);
void put_pmu_file(const char *root, const char *path, const char *text); /* "cpu/format/event" */

/* These fail the test if they cannot. A machine is the caller's to close. */
struct ps_machine *open_machine(const char *root);
struct ps_pmu *pmu_named(struct ps_machine *machine, const char *name);

int plan_native(struct ps_catalog *catalog, enum ps_side side, const char *name, struct ps_plan **out,
                struct ps_error *error);

bool has_preset(const struct ps_concept *concept);

/* As a list, which lasts until the next call. */
const char *cpus_text(const struct ps_cpuset *cpus);

/* The same sequence on every run, unless PMUSCOPE_TEST_SEED chooses another. */
uint64_t random_bits(void);
unsigned random_below(unsigned limit);

#endif
