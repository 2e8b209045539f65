/* SPDX-License-Identifier: BSD-3-Clause */
/* What an event comes to in a region, once all files are read; or why that is not known. */
#ifndef PS_TOOL_REPORT_TOTAL_H
#define PS_TOOL_REPORT_TOTAL_H

#include "tool/report/job.h"

/* A COUNT. It notes what it assumed. */
json_t *report_total_json(struct report_job *job, struct report_region *region, size_t column);

#endif
