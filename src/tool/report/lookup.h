/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds things in a report's JSON. */
#ifndef PS_TOOL_REPORT_LOOKUP_H
#define PS_TOOL_REPORT_LOOKUP_H

#include <jansson.h>

/* The first of the METRICs of that name that has a value, and those qualifiers unless they are NULL. */
const json_t *report_metric_named(const json_t *metrics, const char *name, const char *qualifiers);

/* An object's number; NAN if it has none. */
double report_real_at(const json_t *object, const char *key);

/* A SPREAD's "least" or "most", whichever is its outlier; or NULL. */
const json_t *report_outlier(const json_t *spread);

#endif
