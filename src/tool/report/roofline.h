/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's ceilings, and where a region is below them. */
#ifndef PS_TOOL_REPORT_ROOFLINE_H
#define PS_TOOL_REPORT_ROOFLINE_H

#include "tool/report/job.h"

/* A node's ceilings times the nodes, or null. It notes what it assumed. */
json_t *report_ceilings_json(struct report_job *job);

/* From a region's METRICs. Null if they give no intensity or no rate. */
json_t *report_roofline_json(const json_t *metrics, const json_t *ceilings);

#endif
