/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/sums.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

struct fold {
	struct report_sums *sums;
	struct report_columns *columns;
	const struct report_document *document;
	const size_t *map;
	struct report_who who;
	/* By the document's event: whether the present thread counts it, and whether any has. */
	bool holds[REPORT_MAX_EVENTS], has_held[REPORT_MAX_EVENTS];
};

static const char *key_of(const char *region)
{
	return region ? region : "";
}

static char *copy_of(const char *text)
{
	return text ? tool_need(strdup(text)) : NULL;
}

bool report_sums_have_room(const struct report_sums *sums, const struct report_document *document)
{
	json_t *names = json_object();

	for (size_t i = 0; i < document->stay_count; i++)
		if (!json_object_get(sums->index, key_of(document->stays[i].region)))
			json_object_set_new_nocheck(names, key_of(document->stays[i].region), json_true());

	bool has_room = sums->region_count + json_object_size(names) <= REPORT_MAX_REGIONS;
	json_decref(names);
	return has_room;
}

static struct report_region *region_of(struct report_sums *sums, const struct report_stay *stay)
{
	const json_t *known = json_object_get(sums->index, key_of(stay->region));
	size_t last = sums->region_count;

	if (known)
		return &sums->regions[json_integer_value(known)];
	if (!sums->index)
		sums->index = json_object();
	json_object_set_new_nocheck(sums->index, key_of(stay->region), json_integer((json_int_t)last));
	sums->regions = report_lengthen(sums->regions, &sums->region_count, last + 1, sizeof *sums->regions);
	sums->regions[last].name = copy_of(stay->region);
	return &sums->regions[last];
}

/* A worker thread has none where the main thread has one. */
static void add_parent(struct report_region *region, const char *parent)
{
	if (!region->parent)
		region->parent = copy_of(parent);
	else if (parent)
		region->has_many_parents |= strcmp(region->parent, parent) != 0;
}

void report_region_widen(struct report_region *region, const struct report_columns *columns)
{
	region->sums =
	        report_lengthen(region->sums, &region->sum_count, columns->count, sizeof *region->sums);
	region->metrics = report_lengthen(region->metrics, &region->metric_count, columns->slot_names.count,
	                                  sizeof *region->metrics);
}

static struct report_spread *spread_for(struct report_spreads *spreads, struct report_who who)
{
	return who.thread < 0 ? &spreads->ranks : &spreads->threads;
}

/* A shared count is no one's own, so neither it nor its metrics have a spread. The tallies are by column. */
static void add_spreads(const struct report_columns *columns, struct report_region *region,
                        const struct report_stay *stay, struct report_who who)
{
	double counts[REPORT_MAX_EVENTS], value;

	for (size_t i = 0; i < columns->count; i++) {
		const struct report_event *event = &columns->at[i].event;
		struct report_tally tally = report_tally_of(stay, i);
		bool is_own = tally.is_given && !tally.gap && event->sharing == REPORT_OWN &&
		              !(event->is_of_process && who.thread >= 0);

		counts[i] = is_own && !event->is_level ? (double)tally.value : NAN;
		if (is_own)
			report_spread_add(spread_for(&region->sums[i].spreads, who), (double)tally.value,
			                  who);
	}
	for (size_t i = 0; i < columns->formulas.count; i++)
		if (tool_formula_value(&columns->formulas.at[i], counts, stay->seconds, &value))
			report_spread_add(spread_for(&region->metrics[columns->slots[i]], who), value, who);
}

/* In PAPI's files, a thread that lost the election of :once has 0 in every region. */
static bool holds(const struct report_document *document, const struct report_stay *first, size_t event)
{
	const struct report_stay *end = document->stays + document->stay_count;

	for (const struct report_stay *stay = first; stay < end && stay->thread == first->thread; stay++) {
		struct report_tally tally = report_tally_of(stay, event);

		if (tally.is_given && (tally.value != 0 || (document->source == REPORT_STAT && !tally.gap)))
			return true;
	}
	return false;
}

static void begin_thread(struct fold *fold, const struct report_stay *first)
{
	fold->sums->thread_count += first->thread >= 0;
	for (size_t i = 0; i < fold->document->event_count; i++) {
		struct report_column *column = &fold->columns->at[fold->map[i]];

		fold->holds[i] = column->event.sharing != REPORT_OWN && holds(fold->document, first, i);
		column->holders += fold->holds[i];
		column->processes += fold->holds[i] && !fold->has_held[i];
		fold->has_held[i] |= fold->holds[i];
		if (!fold->who.host && column->event.sharing == REPORT_COPIED)
			column->has_copies = column->holders > 1;
	}
}

/* Each of PAPI's threads has its own copy of a shared count, and its own reading of a level. */
static void merge_tally(struct report_tally *process, struct report_tally thread,
                        const struct report_event *event, bool is_papis)
{
	bool is_copy =
	        is_papis && (event->sharing == REPORT_COPIED || event->is_level || event->is_of_process);

	if (!is_papis && event->is_level && process->is_given)
		process->gap = REPORT_NO_SUM;
	if (!is_copy)
		process->value += thread.value;
	else if (!process->is_given || thread.value > process->value)
		process->value = thread.value;
	process->is_given = true;
	process->is_estimated |= thread.is_estimated;
	if (!process->gap)
		process->gap = thread.gap;
}

static void add_thread(struct fold *fold, const struct report_stay *stay)
{
	struct report_region *region = region_of(fold->sums, stay);
	struct report_tally tallies[REPORT_MAX_EVENTS];
	struct report_stay mapped = {
	        .seconds = stay->seconds, .tallies = tallies, .tally_count = fold->columns->count};
	struct report_who who = {fold->who.rank, stay->thread, fold->who.host};
	bool is_papis = fold->document->source == REPORT_PAPI;

	report_region_widen(region, fold->columns);
	memset(tallies, 0, mapped.tally_count * sizeof *tallies);
	for (size_t i = 0; i < stay->tally_count; i++) {
		size_t column = fold->map[i];
		const struct report_event *event = &fold->columns->at[column].event;
		struct report_sum *sum = &region->sums[column];

		tallies[column] = stay->tallies[i];
		if (tallies[column].is_given)
			merge_tally(report_tally_at(&region->process, column), tallies[column], event,
			            is_papis);
		if (fold->holds[i])
			report_spread_add(&sum->holds, stay->seconds, who);
	}
	add_parent(region, stay->parent);
	region->has_many_parents |= stay->has_many_parents;
	region->has_process = true;
	region->process.seconds = fmax(region->process.seconds, stay->seconds);
	region->executions += stay->executions;
	if (stay->thread < 0)
		return;
	region->thread_count++;
	if (is_papis)
		report_spread_add(&region->time.threads, stay->seconds, who);
	add_spreads(fold->columns, region, &mapped, who);
}

/* Of the copies on one host, the greatest covers the most time. Returns what this one adds to the sum. */
static long double add_to_host(struct report_column *column, const char *host, long double value)
{
	const json_t *earlier = json_object_get(column->hosts, host);
	long double before = json_number_value(earlier);

	if (earlier && column->event.sharing == REPORT_COPIED) {
		column->has_copies = true;
		value = fmaxl(value - before, 0);
	}
	json_object_set_new_nocheck(column->hosts, host, json_real((double)(before + value)));
	return value;
}

static void add_gap(struct report_sum *sum, const char *gap, struct report_who who)
{
	if (sum->gaps++)
		return;
	sum->first_gap = who.rank < 0 ? copy_of(gap) : tool_format("in rank %ld, %s", who.rank, gap);
}

static void add_count(struct fold *fold, struct report_region *region, size_t index)
{
	struct report_column *column = &fold->columns->at[index];
	struct report_tally tally = report_tally_of(&region->process, index);
	struct report_sum *sum = &region->sums[index];
	enum report_sharing sharing = column->event.sharing;

	if (tally.gap)
		add_gap(sum, tally.gap, fold->who);
	if (!tally.is_given || (tally.gap && sharing == REPORT_COPIED))
		return;
	sum->processes += !tally.gap;
	sum->is_estimated |= tally.is_estimated;
	sum->greatest = fmaxl(sum->greatest, tally.value);
	sum->value += sharing != REPORT_OWN && fold->who.host
	                      ? add_to_host(column, fold->who.host, tally.value)
	                      : tally.value;
	if (sharing == REPORT_OWN && !tally.gap && !region->name)
		report_profile_add(&sum->profile, fold->who.rank, (double)tally.value);
}

static void end_process(struct fold *fold, struct report_region *region)
{
	for (size_t i = 0; i < fold->columns->count; i++)
		add_count(fold, region, i);
	add_spreads(fold->columns, region, &region->process, fold->who);
	report_spread_add(&region->time.ranks, region->process.seconds, fold->who);
	report_profile_add(&region->profile, fold->who.rank, region->process.seconds);
	free(region->process.tallies);
	region->process = (struct report_stay){0};
	region->has_process = false;
}

void report_sums_add(struct report_sums *sums, struct report_columns *columns,
                     const struct report_document *document, const size_t *map, const char *host)
{
	struct fold fold = {.sums = sums,
	                    .columns = columns,
	                    .document = document,
	                    .map = map,
	                    .who = {document->rank, -1, host}};

	for (size_t i = 0; i < document->stay_count; i++) {
		if (!i || document->stays[i].thread != document->stays[i - 1].thread)
			begin_thread(&fold, &document->stays[i]);
		add_thread(&fold, &document->stays[i]);
	}
	for (size_t i = 0; i < sums->region_count; i++)
		if (sums->regions[i].has_process)
			end_process(&fold, &sums->regions[i]);
	report_profile_add(&sums->ranks, document->rank, (double)document->rank);
	sums->process_count++;
}

void report_sums_free(struct report_sums *sums)
{
	for (size_t i = 0; i < sums->region_count; i++) {
		struct report_region *region = &sums->regions[i];

		for (size_t column = 0; column < region->sum_count; column++) {
			free(region->sums[column].first_gap);
			free(region->sums[column].profile);
		}
		free(region->name);
		free(region->parent);
		free(region->profile);
		free(region->sums);
		free(region->metrics);
	}
	free(sums->regions);
	free(sums->ranks);
	json_decref(sums->index);
}
