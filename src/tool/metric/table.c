/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/metric/table.h"

#include "base/text.h"
#include "table/concept.h"

const struct tool_metric *tool_metric_named(const struct tool_metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->count; i++) {
		const struct tool_metric *metric = &metrics->at[i];

		if ((metric->kind == TOOL_METRIC || metric->kind == TOOL_GROUP) &&
		    !ps_compare_caseless(metric->name, name))
			return metric;
	}
	return NULL;
}

const struct tool_metric *tool_metric_seen_from(const struct tool_metrics *metrics, const char *path,
                                                const char *name)
{
	for (size_t i = 0; i < metrics->count; i++) {
		const struct tool_metric *term = &metrics->at[i];

		if (term->kind == TOOL_TERM && term->path == path && !ps_compare_caseless(term->name, name))
			return term;
	}
	return tool_metric_named(metrics, name);
}

bool tool_is_number(const char *operand)
{
	return ps_is_digit(operand[*operand == '.']);
}

enum tool_operand_kind tool_operand_kind(const struct tool_metrics *metrics, const char *path,
                                         const char *operand)
{
	if (tool_is_number(operand))
		return TOOL_NUMBER;
	if (*operand == '{')
		return TOOL_EVENT;
	if (!ps_compare_caseless(operand, TOOL_SECONDS_NAME))
		return TOOL_SECONDS;

	const struct tool_metric *metric = tool_metric_seen_from(metrics, path, operand);
	return ps_concept_named(operand) && !(metric && metric->kind == TOOL_TERM) ? TOOL_CONCEPT
	                                                                           : TOOL_OTHER_METRIC;
}
