/* SPDX-License-Identifier: BSD-3-Clause */
/* Groups and metrics as list and explain show them. */
#ifndef PS_TOOL_METRIC_LISTING_H
#define PS_TOOL_METRIC_LISTING_H

#include "tool/metric/offer.h"

/*
 * Both give an object with `groups` and `metrics`. The first has those that a pattern of list matches, or all
 * for NULL; the second has the one of that name, if there is one. A group brings its metrics.
 */
json_t *tool_metrics_matching(struct tool_offer *offer, const char *pattern);
json_t *tool_metrics_called(struct tool_offer *offer, const char *name);

void tool_metrics_list(const json_t *listing, bool is_long);
void tool_metrics_explain(const json_t *listing);

/* Prints the value of PAPI_EVENTS for groups. Returns the verb's status. */
int tool_list_papi_events(const struct tool_call *call);

#endif
