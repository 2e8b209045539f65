/* SPDX-License-Identifier: BSD-3-Clause */
/* The places in which events, or what is made of several, have a row. */
#ifndef PS_TOOL_STAT_PLACES_H
#define PS_TOOL_STAT_PLACES_H

#include "tool/stat/tally.h"

struct tool_places {
	struct tool_place *at; /* for the caller to free */
	size_t count;
};

/* Of the events of those names, which must have some. */
struct tool_places tool_places_of(const struct tool_session *session, const struct tool_name *const *names,
                                  size_t count, struct tool_span span);

/* Adds pmu, domain, index, thread and thread_name. */
void tool_place_describe(struct tool_place place, json_t *row);

#endif
