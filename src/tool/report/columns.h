/* SPDX-License-Identifier: BSD-3-Clause */
/* The events of all of a job's documents, and the metrics that they give. */
#ifndef PS_TOOL_REPORT_COLUMNS_H
#define PS_TOOL_REPORT_COLUMNS_H

#include "tool/metric/formula.h"
#include "tool/report/document.h"

struct report_column {
	struct report_event event;

	/* Of a shared event. */
	json_t *hosts;    /* the count of each so far */
	size_t holders;   /* threads that counted it */
	size_t processes; /* those threads' */
	bool has_copies;  /* two of those may hold the same count */
};

/* Starts zeroed, but for the metrics. */
struct report_columns {
	const struct tool_metrics *metrics;
	struct report_column at[REPORT_MAX_EVENTS];
	size_t count;

	/* More events give more formulas, in another order. A metric's slot stays. */
	struct tool_formulas formulas;
	size_t *slots;
	struct ps_names slot_names;
	struct ps_arena *arena;
};

/* Gives the column of each of the document's events. False if there would be too many. */
bool report_columns_map(struct report_columns *columns, const struct report_document *document, size_t *map);

/* How many of a formula's events are shared. */
size_t report_shared_inputs(const struct report_columns *columns, const struct tool_formula *formula);

void report_columns_free(struct report_columns *columns);

#endif
