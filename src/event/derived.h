/* SPDX-License-Identifier: BSD-3-Clause */
/* The names that stand on natives: presets, and a user's own events. ps_context_read_csv() comes first. */
#ifndef PS_EVENT_DERIVED_H
#define PS_EVENT_DERIVED_H

#include "event/source.h"

/* The meaning starts zeroed, and is the caller's to free even after a failure. */
int ps_resolve_preset(struct ps_context *context, const char *preset, struct ps_meaning *meaning,
                      struct ps_error *error);
int ps_resolve_user_event(struct ps_context *context, const struct ps_definition *line,
                          struct ps_meaning *meaning, struct ps_error *error);

/* Finds the first of the user's events that resolve, as many as PAPI has room for. */
int ps_find_user_events(struct ps_context *context, struct ps_names *names, struct ps_error *error);

#endif
