/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's ceilings, and where a region is below them. */
#ifndef PS_TOOL_REPORT_ROOFLINE_H
#define PS_TOOL_REPORT_ROOFLINE_H

#include "tool/report/job.h"

/* By the hosts' names, the user's word, or the holders of :once. 0 if nothing tells. */
size_t report_node_count(const struct report_job *job);

/* A node's ceilings times the nodes, or null. It notes what it assumed. */
json_t *report_ceilings_json(struct report_job *job);

/* From a region's METRICs. Null if they give no intensity or no rate. */
json_t *report_roofline_json(const json_t *metrics, const json_t *ceilings);

/* The first of the METRICs of that name that has a value, and those qualifiers unless they are NULL. */
const json_t *report_metric_named(const json_t *metrics, const char *name, const char *qualifiers);

/* An object's number; NAN if it has none. */
double report_real_at(const json_t *object, const char *key);

#endif
