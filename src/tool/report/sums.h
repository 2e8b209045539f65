/* SPDX-License-Identifier: BSD-3-Clause */
/* Each region's sums and spreads. A process is folded into them, and then forgotten. */
#ifndef PS_TOOL_REPORT_SUMS_H
#define PS_TOOL_REPORT_SUMS_H

#include "tool/report/columns.h"
#include "tool/report/spread.h"

/* An event in a region. */
struct report_sum {
	long double value, greatest; /* the second of one process */
	size_t processes;            /* that have a whole count */
	size_t gaps;                 /* those that do not */
	char *first_gap;
	bool is_estimated;
	struct report_spreads spreads;
	struct report_profile *profile; /* only of the whole command */
	struct report_spread
	        holds; /* of a shared event: the time in the region of each thread that counts it */
};

struct report_region {
	char *name, *parent; /* each may be NULL */
	bool has_many_parents;
	long long executions;
	size_t thread_count;
	struct report_spreads time;
	struct report_profile *profile;

	struct report_sum *sums;        /* by column */
	struct report_spreads *metrics; /* by slot */
	size_t sum_count, metric_count;

	struct report_stay process; /* the threads of the one that is being folded in, by column */
	bool has_process;
};

/* Starts zeroed. */
struct report_sums {
	struct report_region *regions;
	size_t region_count, process_count, thread_count;
	json_t *index; /* of the regions, by name */
	struct report_profile *ranks;
};

/* False if the document would bring too many regions. */
bool report_sums_have_room(const struct report_sums *sums, const struct report_document *document);

/* The host's name must outlast the sums. */
void report_sums_add(struct report_sums *sums, struct report_columns *columns,
                     const struct report_document *document, const size_t *map, const char *host);

/* Gives a region a sum for every column, and spreads for every slot. */
void report_region_widen(struct report_region *region, const struct report_columns *columns);

void report_sums_free(struct report_sums *sums);

#endif
