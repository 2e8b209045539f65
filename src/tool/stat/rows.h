/* SPDX-License-Identifier: BSD-3-Clause */
/* A session's counts and metrics as the rows of a report: one for each name and place. */
#ifndef PS_TOOL_STAT_ROWS_H
#define PS_TOOL_STAT_ROWS_H

#include "tool/stat/tally.h"

/* As of the last read. They add to the session's notes what a row cannot say. */
json_t *tool_count_rows(const struct tool_session *session, struct tool_span span);
json_t *tool_metric_rows(const struct tool_session *session, struct tool_span span);

/* The standard deviation of the runs' times, or null. */
json_t *tool_spread_of_seconds(const struct tool_session *session);

#endif
