/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/lookup.h"

#include <math.h>
#include <string.h>

#include "tool/text.h"

double report_real_at(const json_t *object, const char *key)
{
	const json_t *number = json_object_get(object, key);

	return json_is_number(number) ? json_number_value(number) : NAN;
}

const json_t *report_metric_named(const json_t *metrics, const char *name, const char *qualifiers)
{
	json_t *metric;

	tool_each (metric, metrics)
		if (!strcmp(tool_text_at(metric, "name"), name) && !isnan(report_real_at(metric, "value")) &&
		    (!qualifiers || !strcmp(tool_text_at(metric, "qualifiers"), qualifiers)))
			return metric;
	return NULL;
}

const json_t *report_outlier(const json_t *spread)
{
	return json_object_get(spread, tool_text_at(spread, "outlier"));
}
