/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the source that a native name belongs to. */
#ifndef PS_EVENT_NATIVES_H
#define PS_EVENT_NATIVES_H

#include "event/builder.h"

/* The caller frees the plan. */
int ps_natives_plan(struct ps_context *context, enum ps_side side, const char *name, struct ps_plan **out,
                    struct ps_error *error);

/* Its first half, in a builder that has just begun, and that the caller ends. */
int ps_natives_add(struct ps_builder *builder, const char *name);

/* Its second half: takes that outcome, and asks the sources of last resort if they could better it. */
int ps_natives_plan_again(struct ps_context *context, enum ps_side side, const char *name, int cause,
                          struct ps_plan **plan, struct ps_error *error);

/* Whether sysfs shows that the name's prefix is an uncore PMU's. */
bool ps_natives_is_uncore(struct ps_context *context, const char *name);

#endif
