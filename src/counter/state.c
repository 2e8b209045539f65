/* SPDX-License-Identifier: BSD-3-Clause */
/* Claiming slots, and the ways in which a set ends other than by its stop. */
#include "counter/state.h"

#include <sched.h>

#include "counter/keep.h"
#include "counter/shared.h"
#include "counter/use.h"

static void end_in(struct ps_set *set, enum ps_phase phase, bool may_hold_counters)
{
	struct ps_layout *layout = set->layout;

	ps_store(&set->state, ps_with_phase(ps_state(set), phase));
	if (!may_hold_counters || !layout || !ps_is_own_process(&layout->opener))
		return;
	ps_each_group (group, layout)
		if (!group->unit && !ps_group_release(group))
			layout->is_broken = true;
	ps_shared_stop(layout);
}

void ps_set_switch_off(struct ps_set *set)
{
	end_in(set, PS_STOPPED, true);
}

void ps_set_halt(struct ps_set *set)
{
	const struct ps_layout *layout = set->layout;
	bool may_be_kept = layout && layout->may_keep && set->has_started;

	if (may_be_kept && ps_is_self(&layout->opener))
		ps_reclaim(layout);
	end_in(set, PS_STOPPED, may_be_kept || ps_phase(ps_state(set)) >= PS_STARTING);
}

int ps_set_abandon(struct ps_set *set, const struct ps_error *error)
{
	set->failure = *error;
	end_in(set, PS_FAILED, true);
	return (int)error->cause;
}

int ps_set_fail_stopped(const struct ps_set *set, struct ps_error *error)
{
	if (ps_phase(ps_state(set)) != PS_FAILED)
		return ps_fail_plainly(error, PS_NOT_RUNNING, "the set is not running");
	*error = set->failure;
	return (int)error->cause;
}

bool ps_set_is_running(const struct ps_set *set)
{
	return ps_is_running(ps_state(set));
}

static unsigned try_to_enter(struct ps_set *set, uintptr_t frame)
{
	unsigned depth = 0;

	/* A call that had the same frame as this one was left by a longjmp. */
	while (depth < PS_DEPTHS && (atomic_fetch_or(&set->busy, 1U << depth) >> depth & 1) &&
	       atomic_load_explicit(&set->frames[depth], memory_order_relaxed) != frame)
		depth++;
	return depth;
}

static bool has_other_entrants(const struct ps_set *set)
{
	for (unsigned depth = 0; depth < PS_DEPTHS; depth++)
		if (set->entrants[depth] != ps_thread_pointer())
			return true;
	return false;
}

/* Waits for as long as other threads' calls come and go. The caller's own cannot end before it does. */
static unsigned wait_to_enter(struct ps_set *set, uintptr_t frame)
{
	const uint64_t patience = 10 * UINT64_C(1000000000);
	unsigned depth = PS_DEPTHS, departures = set->departures;

	for (uint64_t since = ps_wall_time();
	     depth == PS_DEPTHS && has_other_entrants(set) && ps_wall_time() - since < patience;) {
		sched_yield();
		depth = try_to_enter(set, frame);
		if (departures != set->departures) {
			departures = set->departures;
			since = ps_wall_time();
		}
	}
	return depth;
}

unsigned ps_enter(struct ps_set *set, const void *frame)
{
	unsigned depth = try_to_enter(set, (uintptr_t)frame);

	if (ps_unlikely(depth == PS_DEPTHS))
		depth = wait_to_enter(set, (uintptr_t)frame);
	if (depth < PS_DEPTHS) {
		atomic_store_explicit(&set->frames[depth], (uintptr_t)frame, memory_order_relaxed);
		atomic_store_explicit(&set->entrants[depth], ps_thread_pointer(), memory_order_relaxed);
	}
	return depth;
}

void ps_leave(struct ps_set *set, unsigned depth)
{
	if (depth == PS_DEPTHS)
		return;
	atomic_store_explicit(&set->frames[depth], 0, memory_order_relaxed);
	atomic_store_explicit(&set->entrants[depth], 0, memory_order_relaxed);
	ps_store(&set->departures, atomic_load_explicit(&set->departures, memory_order_relaxed) + 1);
	atomic_fetch_and(&set->busy, ~(1U << depth));
}
