/* SPDX-License-Identifier: BSD-3-Clause */
/* A report of stat, for an interval or the whole run, as a table or as CSV. */
#ifndef PS_TOOL_STAT_REPORT_H
#define PS_TOOL_STAT_REPORT_H

#include <jansson.h>
#include <stdio.h>

void tool_report_table(FILE *stream, const json_t *report);
char *tool_report_csv_heading(void); /* for the caller to free */
void tool_report_csv(FILE *stream, const json_t *report);

#endif
