/* SPDX-License-Identifier: BSD-3-Clause */
/* Stopping a set. Whatever comes before its last read, or before the disable if that is first, is counted. */
#include "counter/keep.h"
#include "counter/pool.h"
#include "counter/run.h"
#include "counter/state.h"
#include "counter/use.h"

/* False if a handler has changed the state. */
PS_INLINE bool advance(struct ps_set *set, unsigned *state, enum ps_phase phase)
{
	unsigned seen = *state;

	return ps_publish(set, seen, *state = ps_with_phase(seen, phase));
}

/* Only a handler's own stop can overtake this one, and then takes its place. */
PS_ASIDE int fail(struct ps_set *set, unsigned seen, struct ps_error *error)
{
	return ps_has_changed(set, seen) ? ps_set_fail_stopped(set, error) : ps_set_abandon(set, error);
}

static int stop_at(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error)
{
	struct ps_layout *layout = set->layout;
	unsigned state = ps_state(set);

	if (!ps_is_running(state)) {
		if (ps_phase(state) == PS_STARTING)
			ps_set_switch_off(set);
		return ps_set_fail_stopped(set, error);
	}
	while (!advance(set, &state, PS_STOPPING))
		if (!ps_is_running(state = ps_state(set)))
			return ps_set_fail_stopped(set, error);
	if (layout->may_rest && ps_is_own_process(&layout->opener) &&
	    ps_run_disable(layout, PS_BEFORE_LAST_READ, error))
		return fail(set, state, error);
	/* If the program has replaced our descriptors, a read() might never return. */
	struct ps_group *group = layout->groups.last;
	if (!layout->may_rest && !layout->may_keep && group && !group->rdpmc &&
	    ps_is_own_process(&layout->opener) &&
	    !(group->unit ? ps_pool_is_open(group) : ps_group_check_descriptor(group))) {
		ps_group_fail_switch(group, -EBADF, error);
		return fail(set, state, error);
	}
	if (ps_set_read_at(set, depth, values, error))
		return (int)error->cause;

	unsigned region = ps_region(state);
	do { /* a read that estimates moves on to another slot */
		state = ps_state(set);
		if (ps_phase(state) != PS_STOPPING || ps_region(state) != region)
			return ps_set_fail_stopped(set, error);
	} while (!advance(set, &state, PS_STOPPED));
	if (layout->may_keep && ps_is_self(&layout->opener))
		ps_keep(layout);
	else if (ps_run_disable(layout, PS_AFTER_LAST_READ, error))
		return fail(set, state, error);
	if (layout->may_rest)
		ps_publish(set, state,
		           ps_with_slot(ps_with_phase(state, PS_RESTING), ps_stretch_at(depth, state).to));
	return PS_OK;
}

PS_ASIDE int stop_in_full(struct ps_set *set, long long *values, struct ps_error *error)
{
	unsigned depth = ps_enter(set, __builtin_frame_address(0));
	int cause = stop_at(set, depth, values, error);

	ps_leave(set, depth);
	return cause;
}

PS_ASIDE int fail_switch(struct ps_set *set, unsigned seen, int result, struct ps_error *error)
{
	ps_group_fail_switch(set->sole, result, error);
	return fail(set, seen, error);
}

PS_ASIDE int fail_read(struct ps_set *set, unsigned seen, ssize_t result, struct ps_error *error)
{
	ps_group_fail_read(set->sole, result, error);
	return fail(set, seen, error);
}

PS_INLINE void rest(struct ps_set *set, unsigned state, const struct ps_count *counts)
{
	struct ps_count *base = set->sole->readings[ps_slot(state)]->counts;

	for (size_t left = set->sole->size; left; left--)
		base++->value = counts++->value;
	ps_publish(set, state, ps_with_phase(state, PS_RESTING));
}

int ps_set_stop(struct ps_set *set, long long *restrict values, struct ps_error *error)
{
	const struct ps_layout *layout = set->layout;
	struct ps_group *group = set->sole;
	unsigned state = ps_state(set);
	union ps_sole_reading last;
	ssize_t result;

	if (ps_unlikely(ps_phase(state) != PS_QUICK || !ps_is_own_process(&group->opener) ||
	                !advance(set, &state, PS_STOPPING)))
		return stop_in_full(set, values, error);
	if (layout->may_rest && ps_unlikely(result = ps_group_disable(group)))
		return fail_switch(set, state, (int)result, error);
	if (ps_unlikely(group->request.pid) && !ps_group_check_descriptor(group))
		return fail_switch(set, state, -EBADF, error);
	if (ps_unlikely(!ps_group_read_sole(group, &last.reading, &result)))
		return fail_read(set, state, result, error);
	ps_group_subtract(group, last.reading.counts, ps_slot(state), values);
	if (ps_unlikely(!advance(set, &state, PS_STOPPED)))
		return ps_set_fail_stopped(set, error);
	if (layout->may_rest)
		rest(set, state, last.reading.counts);
	else if (layout->may_keep && ps_is_self(&group->opener))
		ps_keep(layout);
	else if (ps_unlikely(result = ps_group_disable(group)))
		return fail_switch(set, state, (int)result, error);
	return PS_OK;
}
