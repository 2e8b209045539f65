/* SPDX-License-Identifier: BSD-3-Clause */
/* The perf tool's syntax, PMU/TERM,.../MODIFIERS and EVENT/TERM,.../MODIFIERS, turned into ours. */
#ifndef PS_EVENT_PERF_H
#define PS_EVENT_PERF_H

#include "base/text.h"
#include "machine/machine.h"

/* Writes a name in our syntax. One without slashes stays as it is. */
int ps_perf_translate(struct ps_machine *machine, const char *name, struct ps_text *out,
                      struct ps_error *error);

/* The index of the first PMU that stands before a name's slashes, or the number of PMUs. */
size_t ps_perf_find_pmu(const struct ps_machine *machine, const char *name);

/* The value of a name's term name=, without its quotes. NULL if it has none. */
const char *ps_perf_label(const char *name, size_t *length);

/* Reads r1c2 or r0x1c2. */
bool ps_perf_raw_code(const char *word, uint64_t *code);

/* What to write for an event that perf or Intel's metric files have and we lack, or NULL. */
const char *ps_perf_advice(const char *event);

#endif
