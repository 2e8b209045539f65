/* SPDX-License-Identifier: BSD-3-Clause */
/* CSV that a spreadsheet reads as it was meant. */
#ifndef PS_TOOL_CSV_H
#define PS_TOOL_CSV_H

#include <jansson.h>
#include <stdio.h>

/* A number as it is, a flag as 1 or 0, a text in quotes, and nothing for null or NULL. */
void tool_csv_cell(FILE *stream, const json_t *value);

#endif
