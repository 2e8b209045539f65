/* SPDX-License-Identifier: BSD-3-Clause */
/* A session's counts as the rows of a report: one for each name and place. */
#ifndef PS_TOOL_STAT_ROWS_H
#define PS_TOOL_STAT_ROWS_H

#include "tool/stat/session.h"

/* As of the last read. Adds to the session's notes what a row cannot say. */
json_t *tool_rows(const struct tool_session *session, bool interval);

#endif
