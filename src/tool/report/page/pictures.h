/* SPDX-License-Identifier: BSD-3-Clause */
/* The page's pictures. Each is left out if the report lacks its numbers. The regions come longest first. */
#ifndef PS_TOOL_REPORT_PAGE_PICTURES_H
#define PS_TOOL_REPORT_PAGE_PICTURES_H

#include <jansson.h>

#include "tool/report/page/markup.h"

enum {
	PAGE_NAME_WIDTH = 190, /* of a row's name */
	PAGE_NAME_ROOM = 22,   /* the characters that fit it */
};

void page_roofline(FILE *stream, const json_t *regions, const json_t *ceilings);
void page_top_down(FILE *stream, const json_t *regions);
void page_heat_map(FILE *stream, const json_t *regions, const json_t *groups);
void page_timeline(FILE *stream, const json_t *steps);

#endif
