/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/tally.h"

#include <math.h>

#include "tool/phrases.h"

#define LACKING "this core type lacks one of the formula's events"
#define STARVED                                                                                              \
	"no free counter: a monitor, the command itself or another user of the PMU held them, or the time "  \
	"was too short for a turn"
#define CEDED "another rank on this node " TOOL_COUNTS_FOR_THE_JOB "; with :once=0 each does"

struct sums {
	double value, wanted, counted, missed;
	long long whole; /* of all the counters since the start, which no double has rounded */
	bool has_own, is_ceded;
	const char *failure, *gap;
};

static double unscaled(struct ps_part part)
{
	return part.wanted > part.counted ? part.value * (double)part.counted / (double)part.wanted
	                                  : part.value;
}

/* Scaled by its own times: a difference of two estimates can be anything, even negative. */
static struct ps_part since(struct ps_part now, struct ps_part before)
{
	struct ps_part part = {.value = unscaled(now) - unscaled(before),
	                       .counted = now.counted - before.counted};

	part.wanted = now.wanted > before.wanted + part.counted ? now.wanted - before.wanted : part.counted;
	if (part.counted)
		part.value *= (double)part.wanted / (double)part.counted;
	return part;
}

static bool counts_in(const struct tool_event *event, size_t index, struct tool_place place)
{
	const struct ps_counter *counter = &event->plan->counters[index];

	return counter->weight && (!place.pmu || place.pmu == counter->pmu) &&
	       (!place.domain || place.domain == event->places[index].domain);
}

static bool has_terms(const struct tool_event *event, struct tool_place place)
{
	for (size_t i = 0; i < event->plan->count; i++)
		if (counts_in(event, i, place))
			return true;
	return false;
}

static void add_track(struct sums *sums, const struct tool_event *event, const struct tool_track *track,
                      struct tool_place place, bool is_interval)
{
	if (!track->set)
		return;
	sums->failure = sums->failure ? sums->failure : track->set->failure;
	sums->gap = sums->gap ? sums->gap : track->set->gap;
	sums->whole += track->value;
	for (size_t i = 0; i < track->count; i++) {
		struct ps_part part = track->now[i];

		if (!counts_in(event, i, place))
			continue;
		sums->is_ceded |= part.is_ceded;
		sums->has_own |= !part.is_ceded;
		if (is_interval && !event->plan->is_level)
			part = since(part, track->before[i]);
		sums->value += part.value;
		sums->wanted += (double)part.wanted;
		sums->counted += (double)part.counted;
		sums->missed += part.counted ? 0 : (double)part.wanted;
	}
}

static long long value_of(const struct sums *sums, const struct tool_event *event, bool is_whole, size_t runs)
{
	if (is_whole && runs == 1)
		return sums->whole;
	return sums->value < 0 && !event->plan->is_level ? 0 : llround(sums->value / (double)runs);
}

struct tool_tally tool_tally(const struct tool_session *session, size_t index, struct tool_place place,
                             struct tool_span span)
{
	const struct tool_event *event = &session->events[index];
	struct sums sums = {0};

	if (place.thread)
		add_track(&sums, event, &place.thread->tracks[index], place, span.is_interval);
	for (size_t i = 0; !place.thread && i < session->subject_count; i++)
		if (!span.run || session->subjects[i]->run == span.run)
			add_track(&sums, event, &session->subjects[i]->tracks[index], place,
			          span.is_interval);
	if (sums.failure)
		return (struct tool_tally){.share = -1, .reason = sums.failure};
	if (sums.is_ceded && !sums.has_own && event->sharing == TOOL_ELECTED)
		return (struct tool_tally){.share = -1, .reason = CEDED};

	long long value = value_of(&sums, event, !place.pmu && !place.domain && !span.is_interval,
	                           span.run ? 1 : session->runs);
	const char *reason = !has_terms(event, place)                      ? LACKING
	                     : sums.missed > TOOL_NEGLIGIBLE * sums.wanted ? STARVED
	                                                                   : NULL;

	if (sums.gap)
		return (struct tool_tally){
		        .value = value, .share = -1, .reason = sums.gap, .is_partial = !reason};
	/* A cgroup's events never take turns, and may count while their times stand still. */
	return (struct tool_tally){.value = value,
	                           .share = sums.wanted > 0 ? sums.counted / sums.wanted
	                                    : value         ? 1
	                                                    : -1,
	                           .reason = reason,
	                           .is_ceded = sums.is_ceded};
}

double tool_seconds(const struct tool_session *session, struct tool_span span)
{
	double sum = 0;

	if (span.is_interval)
		return session->read_at - session->read_before;
	if (span.run)
		return session->seconds[span.run - 1];
	for (size_t i = 0; i < session->runs; i++)
		sum += session->seconds[i];
	return sum / (double)session->runs;
}
