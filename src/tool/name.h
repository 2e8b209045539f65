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

/* The concept that a name stands for, or NULL. */
const struct ps_concept *tool_concept_of(const char *name);

/* Makes the plan, on whichever side has the event. */
int tool_plan(const struct tool_call *call, const char *name, struct ps_plan **out, struct ps_error *error);

/* For a name that was refused as unknown: the known ones that are spelled most nearly so. */
json_t *tool_near_misses(const struct tool_call *call, const char *name, enum ps_cause cause);

/* "thread", or the largest domain that one of the plan's shared units serves. */
const char *tool_scope_of(const struct ps_plan *plan);

/* The names of the core PMUs that count a plan. */
json_t *tool_core_pmus_of(const struct ps_plan *plan);

#endif
