/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/spread.h"

#include <math.h>
#include <stdlib.h>

#include "tool/text.h"

/* How far from the others' mean an outlier is, as a share of that. */
static const double notable = 0.1;

/* Ties go to the lowest rank, so that the order of the files makes no difference. */
static bool goes_before(struct report_who a, struct report_who b)
{
	return a.rank != b.rank ? a.rank < b.rank : a.thread < b.thread;
}

void report_spread_add(struct report_spread *spread, double value, struct report_who who)
{
	bool is_first = !spread->count++;

	spread->sum += value;
	if (is_first || value < spread->least ||
	    (value == spread->least && goes_before(who, spread->least_at))) {
		spread->least = value;
		spread->least_at = who;
	}
	if (is_first || value > spread->most ||
	    (value == spread->most && goes_before(who, spread->most_at))) {
		spread->most = value;
		spread->most_at = who;
	}
}

double report_mean(const struct report_spread *spread)
{
	return spread->count ? (double)(spread->sum / (long double)spread->count) : 0;
}

static json_t *index_json(long index)
{
	return index < 0 ? json_null() : json_integer(index);
}

static json_t *who_json(struct report_who who, double value)
{
	return json_pack("{sf so so so}", "value", value, "rank", index_json(who.rank), "thread",
	                 index_json(who.thread), "host", tool_json_text(who.host));
}

/* Two values are equally far from their mean, but for rounding; then it is the greater. */
static bool is_most_farther(double least, double mean, double most)
{
	return (most - mean) * (1 + 1e-9) >= mean - least;
}

static const char *outlier_of(const struct report_spread *spread)
{
	bool is_most = is_most_farther(spread->least, report_mean(spread), spread->most);
	double value = is_most ? spread->most : spread->least,
	       others = (double)((spread->sum - value) / (long double)(spread->count - 1));

	if (fabs(value - others) <= notable * fabs(others))
		return NULL;
	return is_most ? "most" : "least";
}

static json_t *spread_json(const struct report_spread *spread)
{
	if (spread->count < 2)
		return json_null();
	return json_pack("{sI so sf so ss?}", "count", (json_int_t)spread->count, "least",
	                 who_json(spread->least_at, spread->least), "mean", report_mean(spread), "most",
	                 who_json(spread->most_at, spread->most), "outlier", outlier_of(spread));
}

void report_spreads_set(json_t *object, const struct report_spreads *spreads)
{
	bool has_threads = spreads && spreads->threads.count > spreads->ranks.count;

	json_object_set_new(object, "ranks", spreads ? spread_json(&spreads->ranks) : json_null());
	json_object_set_new(object, "threads", has_threads ? spread_json(&spreads->threads) : json_null());
}

static struct report_group merged(struct report_group a, struct report_group b)
{
	if (!a.is_used || !b.is_used)
		return a.is_used ? a : b;
	return (struct report_group){fmin(a.least, b.least), fmax(a.most, b.most), true};
}

static void double_groups(struct report_profile *profile)
{
	struct report_group *groups = profile->groups;

	for (size_t i = 0; i < REPORT_MAX_GROUPS; i++)
		groups[i] = 2 * i < REPORT_MAX_GROUPS ? merged(groups[2 * i], groups[2 * i + 1])
		                                      : (struct report_group){0};
	profile->shift++;
}

void report_profile_add(struct report_profile **profile, long rank, double value)
{
	if (rank < 0)
		return;
	if (!*profile)
		*profile = tool_need(calloc(1, sizeof **profile));
	while (rank >> (*profile)->shift >= REPORT_MAX_GROUPS)
		double_groups(*profile);

	struct report_group *group = &(*profile)->groups[rank >> (*profile)->shift];
	*group = merged(*group, (struct report_group){value, value, true});
}

json_t *report_groups_json(const struct report_profile *ranks)
{
	json_t *groups = json_array();

	for (size_t i = 0; ranks && i < REPORT_MAX_GROUPS; i++)
		if (ranks->groups[i].is_used)
			json_array_append_new(groups, json_pack("{sI sI}", "first",
			                                        (json_int_t)ranks->groups[i].least, "last",
			                                        (json_int_t)ranks->groups[i].most));
	return groups;
}

json_t *report_profile_json(struct report_profile *profile, const struct report_profile *ranks, double mean)
{
	if (!profile || !ranks)
		return json_null();

	json_t *values = json_array();
	while (profile->shift < ranks->shift)
		double_groups(profile);
	for (size_t i = 0; i < REPORT_MAX_GROUPS; i++) {
		struct report_group group = profile->groups[i];
		double value = is_most_farther(group.least, mean, group.most) ? group.most : group.least;

		if (ranks->groups[i].is_used)
			json_array_append_new(values, group.is_used ? json_real(value) : json_null());
	}
	return values;
}
