/* SPDX-License-Identifier: BSD-3-Clause */
/* How a number varies over ranks or threads, in memory that does not grow with them. All start zeroed. */
#ifndef PS_TOOL_REPORT_SPREAD_H
#define PS_TOOL_REPORT_SPREAD_H

#include <jansson.h>
#include <stdbool.h>

enum {
	REPORT_MAX_GROUPS = 128
};

struct report_who {
	long rank, thread; /* each may be -1 */
	const char *host;  /* or NULL */
};

struct report_spread {
	size_t count;
	long double sum;
	double least, most;
	struct report_who least_at, most_at;
};

struct report_spreads {
	struct report_spread ranks, threads;
};

/* The extremes in each group of neighbouring ranks. The groups double in size as higher ranks come. */
struct report_profile {
	int shift; /* from a rank to its group */
	struct report_group {
		double least, most;
		bool is_used;
	} groups[REPORT_MAX_GROUPS];
};

void report_spread_add(struct report_spread *spread, double value, struct report_who who);
double report_mean(const struct report_spread *spread);

/* Sets the members "ranks" and "threads": each a SPREAD, or null where it would tell nothing. */
void report_spreads_set(json_t *object, const struct report_spreads *spreads);

/* Makes the profile if *profile is NULL. The caller frees it. */
void report_profile_add(struct report_profile **profile, long rank, double value);

/* From a profile of the ranks' own numbers: the first and last rank of each group that has any. */
json_t *report_groups_json(const struct report_profile *ranks);

/* For each of those groups, the value that is farthest from the mean, or null. */
json_t *report_profile_json(struct report_profile *profile, const struct report_profile *ranks, double mean);

#endif
