/* SPDX-License-Identifier: BSD-3-Clause */
/* The ratio that stands beside a count. The table of metrics has the rules. */
#ifndef PS_TOOL_STAT_RATIO_H
#define PS_TOOL_STAT_RATIO_H

#include "tool/stat/tally.h"

/* An object with a value and its units, or null. */
json_t *tool_ratio(const struct tool_session *session, size_t event, struct tool_place place,
                   struct tool_span span);

#endif
