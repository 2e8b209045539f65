/* SPDX-License-Identifier: BSD-3-Clause */
/* Event names as people type them: any name that PAPI takes. */
#ifndef PS_TOOL_NAME_H
#define PS_TOOL_NAME_H

#include <jansson.h>

#include "tool/tool.h"

#define TOOL_CAPABILITY_PREFIX "pmuscope:::"

/* Moves past the prefix, in any letter case, if the name has it. */
bool tool_skip_prefix(const char **name, const char *prefix);

/* The event's own part of a name: "TOT_INS" of "PAPI_TOT_INS" or of "concept::TOT_INS:u". */
const char *tool_stem(const char *name, size_t *length);

/* A pattern in perf's syntax as PMU::EVENT, and any other as it is. The caller frees it. */
char *tool_pattern_of(const struct tool_call *call, const char *pattern);

/* The concept that a name stands for, or NULL. */
const struct ps_concept *tool_concept_of(const char *name);

/*
 * As the library resolves it. But where that refuses PAPI_X, the command takes it as short for concept::X,
 * and gives the library's refusal in *in_papi, unless that is NULL. After a failure there is nothing to free.
 */
int tool_resolve(const struct tool_call *call, const char *name, struct ps_meaning *meaning,
                 struct ps_error *in_papi, struct ps_error *error);

bool tool_is_exact(const struct ps_meaning *meaning);

/* The mistakes in the site's tables and the CSV files: all, or those that may concern a subject. */
json_t *tool_mistakes(const struct tool_call *call, const char *subject);

/* For a name that was refused as unknown: the known ones that are spelled most nearly so. */
json_t *tool_near_misses(const struct tool_call *call, const char *name, enum ps_cause cause);

/* The name of the capability that is spelt most nearly so. */
const char *tool_nearest_capability(const struct tool_call *call, const char *name);

/* "thread", or the largest domain that one of the plans' uncore units serves. */
const char *tool_scope_of(struct ps_plan *const *plans, size_t count);

/* The names of the core PMUs that count some plans. */
json_t *tool_core_pmus_of(struct ps_plan *const *plans, size_t count);

#endif
