/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/fold.h"

#include <limits.h>

#include "counter/estimate.h"
#include "counter/times.h"

void ps_fold_begin(const struct ps_layout *layout, struct ps_stretch stretch, unsigned region)
{
	for (size_t i = 0; ps_layout_estimates(layout) && i < layout->line_count; i++)
		ps_estimate_begin(&layout->lines[i], stretch, region);
}

void ps_fold_keep_up(const struct ps_layout *layout, unsigned region, long long *values)
{
	for (size_t i = 0; ps_layout_estimates(layout) && i < layout->line_count; i++)
		if (!layout->lines[i].plan->is_level)
			ps_estimate_keep_up(&layout->lines[i], region, &values[layout->lines[i].position]);
}

/* The stretch is the whole region. */
static inline ps_wide counter_value(const struct ps_layout *layout, const struct ps_line *line,
                                    size_t counter, struct ps_stretch stretch, bool scaled)
{
	const struct ps_group *group = ps_tap_group(&line->taps[counter]);
	size_t member = line->taps[counter].member;

	if (!group)
		return 0;

	uint64_t now = group->readings[stretch.to]->counts[member].value;
	if (line->plan->is_level)
		return (int64_t)now;

	ps_wide count = now - group->readings[stretch.from]->counts[member].value;
	uint64_t running = scaled ? ps_time_running(group, stretch.to) : 0;
	return running ? count * ps_time_wanted(layout, group, stretch.to) / running : count;
}

static ps_wide line_value(const struct ps_layout *layout, const struct ps_line *line,
                          struct ps_stretch stretch)
{
	const struct ps_plan *plan = line->plan;
	bool scaled = layout->options.multiplexed && ps_line_needs_scaling(layout, line, stretch.to);
	ps_wide sum = 0;

	if (line->taps->claim && !layout->shared.has_loans)
		return 0;
	for (size_t i = 0; i < plan->count; i++)
		sum += plan->counters[i].weight * counter_value(layout, line, i, stretch, scaled);
	/* Counters see an instruction at different stages, so a difference near zero can dip below it. */
	if (sum < 0 && !plan->is_level)
		return 0;
	return plan->divisor == 1 ? sum : sum / plan->divisor;
}

int ps_fold(const struct ps_layout *layout, struct ps_stretch stretch, long long *values,
            struct ps_error *error)
{
	bool has_failed = layout->options.inherit && !layout->options.multiplexed &&
	                  ps_layout_check_inherited(layout, stretch.to, error);

	for (size_t i = 0; i < layout->line_count; i++) {
		const struct ps_line *line = &layout->lines[i];
		ps_wide value;

		if (!line->account || line->plan->is_level)
			value = line_value(layout, line, stretch);
		else if (ps_estimate(layout, line, stretch, &value, error))
			has_failed = true;
		if ((line->guarded || line->watched) && !has_failed)
			has_failed = ps_line_check_coverage(layout, line, stretch.to, error);
		if (value > LLONG_MAX)
			has_failed = ps_fail_plainly(
			        error, PS_LOST, "the count has outgrown 63 bits; reset the set more often");
		values[line->position] = (long long)value;
	}
	return has_failed ? (int)error->cause : PS_OK;
}

struct ps_part ps_fold_part(const struct ps_layout *layout, const struct ps_line *line, size_t counter,
                            struct ps_stretch stretch)
{
	const struct ps_group *group = ps_tap_group(&line->taps[counter]);
	bool scaled = ps_line_needs_scaling(layout, line, stretch.to);

	if (!group)
		return (struct ps_part){.is_ceded = line->taps[counter].is_ceded};

	ps_wide weighted =
	        line->plan->counters[counter].weight * counter_value(layout, line, counter, stretch, scaled);
	uint64_t running = ps_time_running(group, stretch.to);
	return (struct ps_part){.value = (double)weighted / (double)line->plan->divisor,
	                        .wanted = scaled ? ps_time_wanted(layout, group, stretch.to) : running,
	                        .counted = running};
}
