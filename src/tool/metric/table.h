/* SPDX-License-Identifier: BSD-3-Clause */
/* The metrics, groups and ratios that the tables define. doc/metrics.md gives the format. */
#ifndef PS_TOOL_METRIC_TABLE_H
#define PS_TOOL_METRIC_TABLE_H

#include "base/expression.h"
#include "base/memory.h"
#include "machine/machine.h"

/* One line's formula. Its operands are spelt as in the table, numbers included. */
struct tool_rule {
	struct ps_expression expression;
	const char *approximation; /* or NULL */
	const char *path;
	int line;
	struct tool_rule *next; /* the next alternative */
};

enum tool_metric_kind {
	TOOL_METRIC,
	TOOL_TERM,  /* is a part of others in its own table */
	TOOL_GROUP, /* has members in place of rules */
	TOOL_RATIO, /* stands beside a count in stat, and has patterns in place of events */
};

struct tool_metric {
	enum tool_metric_kind kind;
	const char *name, *units, *definition;
	struct tool_rule *rules;
	struct ps_names members;
	const char *members_path;
	const char *path; /* of the table that defined it last */
	int line;
};

struct tool_metrics {
	struct tool_metric *at;
	size_t count;
	struct ps_arena *arena;
};

/*
 * Reads the built-in table and the site's folder, which may be NULL. With a machine, it passes over the
 * tables that match only others. A mistake is reported as "FILE:LINE: cause".
 */
int tool_metrics_open(struct tool_metrics **out, const char *site, const struct ps_machine *machine,
                      struct ps_error *error);
void tool_metrics_close(struct tool_metrics *metrics); /* accepts NULL */

/* A metric or a group, in any letter case; or NULL. The second looks among one table's terms first. */
const struct tool_metric *tool_metric_named(const struct tool_metrics *metrics, const char *name);
const struct tool_metric *tool_metric_seen_from(const struct tool_metrics *metrics, const char *path,
                                                const char *name);

enum tool_operand_kind {
	TOOL_NUMBER,
	TOOL_SECONDS,
	TOOL_CONCEPT,
	TOOL_EVENT, /* in braces */
	TOOL_OTHER_METRIC,
};

/* A table's own term hides a concept of that name, and a concept hides a metric. */
enum tool_operand_kind tool_operand_kind(const struct tool_metrics *metrics, const char *path,
                                         const char *operand);

bool tool_is_number(const char *operand);

#define TOOL_SECONDS_NAME "seconds"

#endif
