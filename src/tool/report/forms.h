/* SPDX-License-Identifier: BSD-3-Clause */
/* A report's JSON in its other forms. */
#ifndef PS_TOOL_REPORT_FORMS_H
#define PS_TOOL_REPORT_FORMS_H

#include <jansson.h>
#include <stdio.h>

void report_print_text(FILE *stream, const json_t *report);
void report_print_csv(FILE *stream, const json_t *report);
void report_print_page(FILE *stream, const json_t *report);

#endif
