/* SPDX-License-Identifier: BSD-3-Clause */
/* What the text and the page both say. The caller frees each result. */
#ifndef PS_TOOL_REPORT_WORDS_H
#define PS_TOOL_REPORT_WORDS_H

#include <jansson.h>

char *report_title(const json_t *report);
char *report_region_title(const json_t *report, const json_t *region); /* NULL for the whole command */

/* "sweep", or "the job" */
const char *report_region_name(const json_t *region);

/* A COUNT's label, or a METRIC's name with its qualifiers. */
char *report_item_name(const json_t *item);

/* "12", "0.250", "1.23M" */
char *report_compact(double number);

/* A region's tables. Each is an array of rows of texts, the headings first; a '>' starts one of numbers. */
json_t *report_tables(const json_t *report, const json_t *region);

/* Arrays of sentences: on a region's numbers; on the files; and on the whole. */
json_t *report_region_remarks(const json_t *report, const json_t *region);
json_t *report_problem_lines(const json_t *report);
json_t *report_note_lines(const json_t *report);

#endif
