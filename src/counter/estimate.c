/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/estimate.h"

#include <stdlib.h>

/* In nanoseconds. A turn lasts a tick, which is at most 10 ms. */
enum {
	RATE_WINDOW = 2000000, /* of a counter's latest turns, for a stretch that has less than that itself */
	FIRST_PATIENCE = 20000000, /* while none of the groups on a PMU has ever run */
	PATIENCE = 100000000,
	PATIENCE_PER_GROUP = 20000000
};

/* One counter's turns. All but `missed` go on from one region to the next. */
struct turns {
	double count, running; /* the latest, for its rate */
	int64_t missed;        /* time without a counter, in this region */
	int64_t owed;          /* such time that is in no estimate yet, for want of a rate */
	int64_t waited;        /* since its last turn */
};

/* Weighted, and not yet divided. */
struct sum {
	ps_wide counted;
	double guessed;
	ps_wide shown; /* divided, and never going down */
};

struct ps_account {
	/* The most that any read has given, in even and odd regions. A read in a handler leaves nothing else.
	 */
	_Atomic long long floors[2];
	struct sum sums[PS_SLOTS];
	struct turns turns[][PS_SLOTS];
};

struct ps_account *ps_account_new(size_t counters)
{
	return calloc(1, sizeof(struct ps_account) + counters * sizeof(struct turns[PS_SLOTS]));
}

void ps_estimate_begin(const struct ps_line *line, struct ps_stretch stretch, unsigned region)
{
	struct ps_account *account = line->account;
	struct sum before = account->sums[stretch.from];

	/* What rounding and the floor kept from the last region goes into this one, or short ones would be
	 * biased. */
	double rest = (double)(before.counted - before.shown * line->plan->divisor) + before.guessed;
	account->sums[stretch.to] = (struct sum){.guessed = before.guessed != 0 ? rest : 0};
	account->floors[region % 2] = 0;
	for (size_t i = 0; i < line->plan->count; i++) {
		account->turns[i][stretch.to] = account->turns[i][stretch.from];
		account->turns[i][stretch.to].missed = 0;
	}
}

static void note_turn(struct turns *turns, uint64_t count, uint64_t running)
{
	double room = running < RATE_WINDOW ? (double)(RATE_WINDOW - running) : 0;
	double kept = turns->running > room ? room / turns->running : 1;

	turns->count = turns->count * kept + (double)count;
	turns->running = turns->running * kept + (double)running;
	turns->waited = 0;
}

static bool is_starved(const struct ps_layout *layout, const struct ps_group *group,
                       const struct turns *turns, unsigned slot)
{
	if (turns->waited <= FIRST_PATIENCE)
		return false;

	int64_t patience = PATIENCE;
	bool any_has_run = false;
	for (const struct ps_group *other = layout->groups.first; other; other = other->next)
		if (other->pmu == group->pmu && other->unit == group->unit) {
			patience += PATIENCE_PER_GROUP;
			any_has_run |= other->readings[slot]->times.running != 0;
		}
	return !any_has_run || turns->waited > patience;
}

static void add_stretch(const struct ps_layout *layout, const struct ps_line *line, size_t counter,
                        struct ps_stretch stretch, bool scaled)
{
	const struct ps_tap *tap = &line->taps[counter];
	const struct ps_reading *from = tap->group->readings[stretch.from],
	                        *to = tap->group->readings[stretch.to];
	uint64_t count = to->counts[tap->member].value - from->counts[tap->member].value;
	uint64_t running = to->times.running - from->times.running;
	int64_t weight = line->plan->counters[counter].weight;
	struct sum *sum = &line->account->sums[stretch.to];
	struct turns turns = line->account->turns[counter][stretch.from];
	int64_t missed = scaled ? (int64_t)(ps_time_wanted(layout, tap->group, stretch.to) -
	                                    ps_time_running(tap->group, stretch.to))
	                        : 0;

	turns.owed += missed - turns.missed;
	turns.waited += missed - turns.missed;
	turns.missed = missed;
	if (running)
		note_turn(&turns, count, running);
	sum->counted += weight * (ps_wide)count;
	if (turns.running > 0 && turns.owed > 0) {
		sum->guessed += (double)weight * (double)turns.owed / turns.running * turns.count;
		turns.owed = 0;
	}
	line->account->turns[counter][stretch.to] = turns;
}

void ps_estimate_keep_up(const struct ps_line *line, unsigned region, long long *value)
{
	_Atomic long long *floor = &line->account->floors[region % 2];
	long long seen = *floor;

	while (seen < *value && !atomic_compare_exchange_strong(floor, &seen, *value))
		continue;
	if (seen > *value)
		*value = seen;
}

int ps_estimate(const struct ps_layout *layout, const struct ps_line *line, struct ps_stretch stretch,
                ps_wide *value, struct ps_error *error)
{
	struct ps_account *account = line->account;
	struct sum *sum = &account->sums[stretch.to];
	bool scaled = ps_line_needs_scaling(layout, line, stretch.to);
	int cause = PS_OK;

	*sum = account->sums[stretch.from];
	for (size_t i = 0; i < line->plan->count; i++) {
		if (!ps_tap_group(&line->taps[i]))
			continue;
		add_stretch(layout, line, i, stretch, scaled);
		if (is_starved(layout, line->taps[i].group, &account->turns[i][stretch.to], stretch.to)) {
			account->turns[i][stretch.to].owed = 0; /* the error accounts for that time */
			cause = ps_fail_plainly(
			        error, PS_LOST,
			        "no free counter: a multiplexed event never got its turn, because "
			        "another user of the PMU holds the counters that it needs");
		}
	}
	*value = (sum->counted + (ps_wide)sum->guessed) / line->plan->divisor;
	if (*value > sum->shown)
		sum->shown = *value;
	*value = sum->shown;
	return cause;
}
