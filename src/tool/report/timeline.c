/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "tool/text.h"

static const double shortest_step = 0.001;

/* Less of a step than this is jitter at the run's start or end, and would give a rate of no meaning. */
static const double negligible = 0.001;

static void cover(struct report_step *step, double start, double end)
{
	step->start = step->end > 0 ? fmin(step->start, start) : start;
	step->end = fmax(step->end, end);
}

static void double_steps(struct report_timeline *timeline)
{
	struct report_step *steps = timeline->steps;

	for (size_t i = 1; i < REPORT_MAX_STEPS; i++) {
		if (steps[i].end > 0)
			cover(&steps[i / 2], steps[i].start, steps[i].end);
		for (size_t column = 0; column < REPORT_MAX_EVENTS; column++)
			steps[i / 2].counts[column] += steps[i].counts[column];
		steps[i] = (struct report_step){0};
	}
	timeline->step_length *= 2;
}

static void add_share(struct report_step *step, const struct report_document *document, const size_t *map,
                      double share)
{
	for (const struct report_stay *stay = document->stays; stay < document->stays + document->stay_count;
	     stay++)
		for (size_t i = 0; i < stay->tally_count; i++)
			step->counts[map[i]] +=
			        stay->tallies[i].gap ? NAN : share * (double)stay->tallies[i].value;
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
	if (!timeline->steps) {
		timeline->step_length = fmax(length, shortest_step);
		timeline->steps = tool_need(calloc(REPORT_MAX_STEPS, sizeof *timeline->steps));
	}
	mark_given(timeline, document, map);
	while (document->end > REPORT_MAX_STEPS * timeline->step_length)
		double_steps(timeline);
	for (size_t i = (size_t)(document->start / timeline->step_length); i < REPORT_MAX_STEPS; i++) {
		double start = fmax(document->start, (double)i * timeline->step_length),
		       end = fmin(document->end, (double)(i + 1) * timeline->step_length);

		if (start >= document->end)
			break;
		if (end <= start)
			continue;
		cover(&timeline->steps[i], start, end);
		add_share(&timeline->steps[i], document, map, (end - start) / length);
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

		values[i] = is_sound[i] ? step->counts[i] : NAN;
		json_array_append_new(counts, json_pack("{so so so}", "event", tool_json_text(event->label),
		                                        "value", number_or_null(values[i]), "units",
		                                        tool_json_text(event->units)));
	}
	for (size_t i = 0; i < columns->formulas.count; i++) {
		const struct tool_formula *formula = &columns->formulas.at[i];
		size_t shared = report_shared_inputs(columns, formula);
		bool has_value = (may_mix || !shared || shared == formula->input_count) &&
		                 tool_formula_value(formula, values, step->end - step->start, &value);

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

	for (size_t i = 0; timeline->steps && i < REPORT_MAX_STEPS; i++)
		if (timeline->steps[i].end - timeline->steps[i].start > negligible * timeline->step_length)
			json_array_append_new(steps,
			                      step_json(&timeline->steps[i], columns, is_sound, may_mix));
	return steps;
}

void report_timeline_free(struct report_timeline *timeline)
{
	free(timeline->steps);
}
