/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/shared.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counter/pool.h"
#include "kernel/mutex.h"
#include "machine/launch.h"

#define each_unit(group, layout)                                                                             \
	for (struct ps_group *group = (layout)->groups.first; group; group = group->next)                    \
		if (group->unit)

#define each_line(line, layout)                                                                              \
	for (const struct ps_line *line = (layout)->lines;                                                   \
	     line && line != (layout)->lines + (layout)->line_count; line++)

static struct ps_mutex mutex; /* of the pool, the elections, and each layout's part in them */
static uint64_t generation;   /* of the process that those belong to */

static void forget_parent(struct ps_layout *layout)
{
	each_unit (group, layout)
		for (size_t i = 0; i < group->size; i++)
			group->members[i].loan = (struct ps_loan){0};
	for (size_t i = 0; i < layout->shared.claims.count; i++)
		layout->shared.claims.claims[i].holder = NULL;
	layout->shared.has_started = false;
}

static void lock(struct ps_layout *layout)
{
	ps_mutex_lock(&mutex);

	uint64_t now = ps_self()->generation;
	if (generation != now) {
		ps_pool_forget();
		ps_once_forget();
	}
	if (layout->shared.generation != now)
		forget_parent(layout);
	generation = layout->shared.generation = now;
}

static bool has_units(const struct ps_layout *layout)
{
	each_unit (group, layout)
		return true;
	return false;
}

/*
 * What the counters of one unit count, in any order and on any PMU of its family. A thread can run a set of
 * concepts beside one of other names, so the two kinds are told apart.
 */
static uint64_t event_key(const struct ps_counter *counters, size_t count)
{
	uint64_t key = counters->source != NULL;

	for (size_t i = 0; i < count; i++)
		key += ps_hash(0, counters[i].encoding.config, sizeof counters[i].encoding.config);
	return key;
}

static bool is_same_event(const struct ps_plan *a, const struct ps_plan *b)
{
	return event_key(a->counters, ps_counters_together(a->counters, a->count)) ==
	       event_key(b->counters, ps_counters_together(b->counters, b->count));
}

static int local_type(const struct ps_plan *plan)
{
	return plan->counters->is_local ? (int)plan->counters->summed_over->type : -1;
}

/*
 * Threads differ in what "local" selects. So beside another name for the same event, that one has an election
 * of its own: the holder of a unit under the other name might not add it up under this one.
 */
static int election_of(const struct ps_layout *layout, const struct ps_plan *plan)
{
	each_line (other, layout)
		if (other->plan->counters->once && local_type(other->plan) != local_type(plan) &&
		    is_same_event(other->plan, plan))
			return local_type(plan);
	return -1;
}

static uint64_t claim_key(uint64_t job, int election, const struct ps_counter *counters, size_t count)
{
	const struct ps_unit *unit = counters->unit;
	int64_t facts[] = {election, unit->pmu->type,
	                   unit->has_neighbours ? unit->first_cpu : ps_cpuset_next(&unit->cpus, -1),
	                   (int64_t)event_key(counters, count)};

	return ps_hash(job, facts, sizeof facts);
}

static void assign_claims(struct ps_layout *layout, const struct ps_line *line)
{
	struct ps_claims *claims = &layout->shared.claims;
	const struct ps_plan *plan = line->plan;
	int election = election_of(layout, plan);

	for (size_t first = 0, size; first < plan->count; first += size) {
		struct ps_claim *claim = &claims->claims[claims->count++];

		size = ps_counters_together(&plan->counters[first], plan->count - first);
		claim->key = claim_key(claims->job, election, &plan->counters[first], size);
		for (size_t i = first; i < first + size; i++)
			line->taps[i].claim = claim;
	}
}

static int make_room(struct ps_layout *layout, size_t count, struct ps_error *error)
{
	struct ps_claims *claims = &layout->shared.claims;
	struct ps_launch launch;

	if (!claims->room) {
		if (ps_launch_find(&launch, error))
			return (int)error->cause;
		claims->job = ps_hash(launch.key, &layout->options.wraps, sizeof layout->options.wraps);
	}

	struct ps_claim *made = calloc(count, sizeof *made);
	if (!made)
		return ps_fail_memory(error);
	free(claims->claims);
	claims->claims = made;
	claims->room = count;
	return PS_OK;
}

/* Cannot fail for lines that have had claims. */
static int make_claims(struct ps_layout *layout, struct ps_error *error)
{
	size_t most = 0;

	each_line (line, layout)
		most += line->plan->counters->once ? line->plan->count : 0;
	if (most > layout->shared.claims.room && make_room(layout, most, error))
		return (int)error->cause;
	layout->shared.claims.count = 0;
	each_line (line, layout)
		if (line->plan->counters->once)
			assign_claims(layout, line);
	return PS_OK;
}

static void mark_wanted(struct ps_layout *layout)
{
	each_unit (group, layout)
		for (size_t i = 0; i < group->size; i++)
			group->members[i].loan.is_wanted = false;
	layout->shared.has_loans = false;
	each_line (line, layout)
		for (struct ps_tap *tap = line->taps; tap != line->taps + line->plan->count; tap++) {
			if (!tap->group || !tap->group->unit)
				continue;
			tap->is_ceded = tap->claim && !tap->claim->holder;
			tap->group->members[tap->member].loan.is_wanted |= !tap->is_ceded;
			layout->shared.has_loans |= !tap->is_ceded;
		}
}

static int borrow(struct ps_layout *layout, struct ps_error *error)
{
	mark_wanted(layout);
	each_unit (group, layout)
		if (ps_pool_borrow(group, error))
			return (int)error->cause;
	return PS_OK;
}

int ps_shared_prepare(struct ps_layout *layout, struct ps_error *error)
{
	if (!has_units(layout) && !layout->shared.generation)
		return PS_OK;
	if (make_claims(layout, error))
		return (int)error->cause;
	lock(layout);

	int cause = layout->shared.claims.count ? ps_once_check(error) : PS_OK;
	if (!cause)
		cause = borrow(layout, error);
	ps_mutex_unlock(&mutex);
	return cause;
}

static int start(struct ps_layout *layout, struct ps_error *error)
{
	layout->shared.has_started = true;
	if (ps_once_claim(&layout->shared.claims, error))
		return (int)error->cause;
	mark_wanted(layout);
	/* Two groups of a multiplexed layout may have a counter in common, so each starts before the next
	 * looks. */
	each_unit (group, layout)
		if (ps_pool_borrow(group, error) || ps_pool_start(group, error))
			return (int)error->cause;
	return PS_OK;
}

int ps_shared_start(struct ps_layout *layout, struct ps_error *error)
{
	if (!layout->shared.generation)
		return PS_OK;
	lock(layout);

	int cause = layout->shared.has_started ? PS_OK : start(layout, error);
	ps_mutex_unlock(&mutex);
	return cause;
}

/* The counters go before the claims, as the next holder needs them. */
static void stop_then(struct ps_layout *layout, void (*action)(struct ps_group *))
{
	if (!layout->shared.generation)
		return;
	lock(layout);
	each_unit (group, layout) {
		ps_pool_stop(group);
		if (action)
			action(group);
	}
	ps_once_give_up(&layout->shared.claims);
	layout->shared.has_started = false;
	ps_mutex_unlock(&mutex);
}

void ps_shared_stop(struct ps_layout *layout)
{
	stop_then(layout, NULL);
}

void ps_shared_discard(struct ps_layout *layout)
{
	stop_then(layout, ps_pool_discard);
}

void ps_shared_end(struct ps_layout *layout)
{
	stop_then(layout, ps_pool_return);
}
