/* SPDX-License-Identifier: BSD-3-Clause */
/* The usual ratios: instructions per cycle, miss rates, GB/s, watts, top-down shares. */
#ifndef PS_TOOL_STAT_RATIO_H
#define PS_TOOL_STAT_RATIO_H

#include "tool/stat/session.h"

/* The first ratio for which the session has both sides in that place, or null. */
json_t *tool_ratio(const struct tool_session *session, const struct tool_event *event,
                   struct tool_place place, bool interval);

#endif
