/* SPDX-License-Identifier: BSD-3-Clause */
/* The ways in which a set ends other than by its stop. */
#include "counter/state.h"

#include "counter/keep.h"
#include "counter/use.h"

static void end_in(struct ps_set *set, enum ps_phase phase, bool may_hold_counters)
{
	struct ps_layout *layout = set->layout;

	ps_store(&set->state, ps_with_phase(ps_state(set), phase));
	if (!may_hold_counters || !layout || !ps_is_own_process(&layout->opener))
		return;
	ps_each_group(group, layout) if (!ps_group_release(group)) layout->is_broken = true;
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
