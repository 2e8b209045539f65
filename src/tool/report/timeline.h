/* SPDX-License-Identifier: BSD-3-Clause */
/* The intervals of all ranks, summed in steps of time: the first interval to reach a time makes its step. */
#ifndef PS_TOOL_REPORT_TIMELINE_H
#define PS_TOOL_REPORT_TIMELINE_H

#include "tool/report/columns.h"

enum {
	REPORT_MAX_STEPS = 128
};

struct report_step {
	double start, end;
	double counts[REPORT_MAX_EVENTS];  /* NAN if a part is missing */
	double seconds[REPORT_MAX_EVENTS]; /* for which each was counted, summed over the ranks */
};

/* Starts zeroed. */
struct report_timeline {
	struct report_step *steps;
	size_t count;
	double step_length;                 /* 0 until there were too many, and they were merged */
	double last_length;                 /* of the latest interval */
	bool has_counts[REPORT_MAX_EVENTS]; /* by column */
};

void report_timeline_add(struct report_timeline *timeline, const struct report_document *document,
                         const size_t *map);

/* Only the columns that are marked sound have counts in it. */
json_t *report_timeline_json(const struct report_timeline *timeline, const struct report_columns *columns,
                             const bool *is_sound, bool may_mix);

void report_timeline_free(struct report_timeline *timeline);

#endif
