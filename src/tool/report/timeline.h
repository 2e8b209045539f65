/* SPDX-License-Identifier: BSD-3-Clause */
/* The intervals of all ranks, summed in steps of time. The steps double in length as later intervals come. */
#ifndef PS_TOOL_REPORT_TIMELINE_H
#define PS_TOOL_REPORT_TIMELINE_H

#include "tool/report/columns.h"

enum {
	REPORT_MAX_STEPS = 128
};

struct report_step {
	double start, end;                /* of the part that has counts; both 0 if none */
	double counts[REPORT_MAX_EVENTS]; /* NAN if a part is missing */
};

/* Starts zeroed. */
struct report_timeline {
	double step_length;
	struct report_step *steps;
	bool has_counts[REPORT_MAX_EVENTS]; /* by column */
};

void report_timeline_add(struct report_timeline *timeline, const struct report_document *document,
                         const size_t *map);

/* Only the columns that are marked sound have counts in it. */
json_t *report_timeline_json(const struct report_timeline *timeline, const struct report_columns *columns,
                             const bool *is_sound, bool may_mix);

void report_timeline_free(struct report_timeline *timeline);

#endif
