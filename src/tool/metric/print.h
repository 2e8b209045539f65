/* SPDX-License-Identifier: BSD-3-Clause */
/* Metrics for people. */
#ifndef PS_TOOL_METRIC_PRINT_H
#define PS_TOOL_METRIC_PRINT_H

/* With three digits or more, and no exponent unless it is tiny: "1,234", "12.3", "0.00123". To be freed. */
char *tool_metric_number(double value);

#endif
