/* SPDX-License-Identifier: BSD-3-Clause */
/* The lines of a table that define metrics. */
#ifndef PS_TOOL_METRIC_PARSE_H
#define PS_TOOL_METRIC_PARSE_H

#include "table/file.h"
#include "tool/metric/table.h"

/* What the table defines takes the place of what earlier ones did; but if it may not apply, their formulas
 * stay behind its own. */
int tool_metrics_parse(struct tool_metrics *metrics, const struct ps_table *table, bool may_not_apply,
                       struct ps_error *error);

#endif
