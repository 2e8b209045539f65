/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/text.h"

/* Fewer seconds than this are jitter at the run's end, and would give a rate of no meaning. */
static const double shortest_step = 0.001;

static double length_of(const struct report_step *step)
{
	return step->end - step->start;
}

static void merge_pairs(struct report_timeline *timeline)
{
	struct report_step *steps = timeline->steps;

	timeline->count /= 2;
	for (size_t i = 0; i < timeline->count; i++) {
		steps[i] = steps[2 * i];
		steps[i].end = steps[2 * i + 1].end;
		for (size_t column = 0; column < REPORT_MAX_EVENTS; column++) {
			steps[i].counts[column] += steps[2 * i + 1].counts[column];
			steps[i].seconds[column] += steps[2 * i + 1].seconds[column];
		}
	}
	timeline->step_length = (steps[timeline->count - 1].end - steps->start) / (double)timeline->count;
}

static void add_step(struct report_timeline *timeline, double start, double end)
{
	if (timeline->count == REPORT_MAX_STEPS)
		merge_pairs(timeline);
	timeline->steps[timeline->count++] = (struct report_step){.start = start, .end = end};
}

/* The step is then there twice. */
static void double_step(struct report_timeline *timeline, struct report_step *step)
{
	memmove(step + 1, step, (size_t)(timeline->steps + timeline->count++ - step) * sizeof *step);
}

/* The last step takes in what another rank's interval has beyond it, and grows to the merged ones' length. */
static void cover(struct report_timeline *timeline, double start, double end)
{
	if (!timeline->steps) {
		timeline->steps = tool_need(calloc(REPORT_MAX_STEPS, sizeof *timeline->steps));
		add_step(timeline, start, end);
	}

	if (timeline->steps->start - start > (end - start) / 2 && timeline->count < REPORT_MAX_STEPS) {
		double_step(timeline, timeline->steps);
		timeline->steps[0] = (struct report_step){.start = start, .end = timeline->steps[1].start};
	}

	struct report_step *last = &timeline->steps[timeline->count - 1];
	double beyond = end - last->end;

	timeline->steps->start = fmin(timeline->steps->start, start);
	if (beyond > fmax((end - start) / 2, shortest_step) &&
	    length_of(last) + beyond / 2 > timeline->step_length)
		add_step(timeline, last->end, end);
	else
		last->end = fmax(last->end, end);
}

/* A long step, from a rank that stalled or began late, is cut where another's interval ends. */
static void refine(struct report_timeline *timeline, double time, double length)
{
	struct report_step *step = timeline->steps;

	while (step->end < time)
		step++;
	if (timeline->count == REPORT_MAX_STEPS || length_of(step) < 1.5 * length ||
	    fmin(time - step->start, step->end - time) < length / 2)
		return;

	double share = (time - step->start) / length_of(step);

	double_step(timeline, step);
	step[0].end = step[1].start = time;
	for (size_t i = 0; i < REPORT_MAX_EVENTS; i++) {
		step[1].counts[i] -= step[0].counts[i] *= share;
		step[1].seconds[i] -= step[0].seconds[i] *= share;
	}
}

static void add_share(struct report_step *step, const struct report_document *document, const size_t *map,
                      double share)
{
	for (const struct report_stay *stay = document->stays; stay < document->stays + document->stay_count;
	     stay++)
		for (size_t i = 0; i < stay->tally_count; i++) {
			step->counts[map[i]] +=
			        stay->tallies[i].gap ? NAN : share * (double)stay->tallies[i].value;
			step->seconds[map[i]] += stay->tallies[i].is_given ? share * stay->seconds : 0;
		}
}

static void mark_given(struct report_timeline *timeline, const struct report_document *document,
                       const size_t *map)
{
	for (size_t stay = 0; stay < document->stay_count; stay++)
		for (size_t i = 0; i < document->event_count; i++)
			timeline->has_counts[map[i]] |= report_tally_of(&document->stays[stay], i).is_given;
}

/* An interval's counts are spread evenly over its time. */
void report_timeline_add(struct report_timeline *timeline, const struct report_document *document,
                         const size_t *map)
{
	double length = document->end - document->start;

	if (length <= 0)
		return;
	mark_given(timeline, document, map);
	cover(timeline, document->start, document->end);
	/* A rank's last interval may be of any length. */
	refine(timeline, document->end, fmax(fmax(length, timeline->last_length), timeline->step_length));
	timeline->last_length = length;
	for (struct report_step *step = timeline->steps; step < timeline->steps + timeline->count; step++) {
		double overlap = fmin(document->end, step->end) - fmax(document->start, step->start);

		if (overlap > 0)
			add_share(step, document, map, overlap / length);
	}
}

static json_t *number_or_null(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

static json_t *step_json(const struct report_step *step, const struct report_columns *columns,
                         const bool *is_sound, bool may_mix)
{
	json_t *counts = json_array(), *metrics = json_array();
	double values[REPORT_MAX_EVENTS], value;

	for (size_t i = 0; i < columns->count; i++) {
		const struct report_event *event = &columns->at[i].event;
		double wanted = REPORT_WHOLE_SHARE * (double)columns->at[i].holders * length_of(step);

		values[i] = is_sound[i] && step->seconds[i] >= wanted ? step->counts[i] : NAN;
		json_array_append_new(counts, json_pack("{so so so}", "event", tool_json_text(event->label),
		                                        "value", number_or_null(values[i]), "units",
		                                        tool_json_text(event->units)));
	}
	for (size_t i = 0; i < columns->formulas.count; i++) {
		const struct tool_formula *formula = &columns->formulas.at[i];
		size_t shared = report_shared_inputs(columns, formula);
		bool has_value = (may_mix || !shared || shared == formula->input_count) &&
		                 tool_formula_value(formula, values, length_of(step), &value);

		json_array_append_new(metrics, json_pack("{so so so so}", "name",
		                                         tool_json_text(formula->metric->name), "qualifiers",
		                                         tool_json_text(formula->qualifiers), "value",
		                                         number_or_null(has_value ? value : NAN), "units",
		                                         tool_json_text(formula->metric->units)));
	}
	return json_pack("{sf sf so so}", "start", step->start, "end", step->end, "counts", counts, "metrics",
	                 metrics);
}

json_t *report_timeline_json(const struct report_timeline *timeline, const struct report_columns *columns,
                             const bool *is_sound, bool may_mix)
{
	json_t *steps = json_array();

	for (size_t i = 0; i < timeline->count; i++)
		json_array_append_new(steps, step_json(&timeline->steps[i], columns, is_sound, may_mix));
	return steps;
}

void report_timeline_free(struct report_timeline *timeline)
{
	free(timeline->steps);
}
