/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting a set. Whatever follows the enable is counted. */
#include "counter/fold.h"
#include "counter/keep.h"
#include "counter/run.h"
#include "counter/shared.h"
#include "counter/state.h"
#include "counter/use.h"

/* Until it is running no one looks at a set's slots, so a start can use the one that is in force. */
PS_INLINE unsigned begin(struct ps_set *set, unsigned before)
{
	unsigned state = ps_with_phase(ps_next_region(before), PS_STARTING);

	ps_store(&set->state, state);
	if (ps_unlikely(atomic_load_explicit(&set->busy, memory_order_relaxed)))
		set->busy = 0; /* a longjmp has left calls unfinished */
	return state;
}

/* A handler has stopped the set meanwhile, or made it fail; and may have started it again. */
PS_ASIDE int yield(struct ps_set *set, struct ps_error *error)
{
	enum ps_phase phase = ps_phase(ps_state(set));
	int cause = phase == PS_FAILED ? ps_set_fail_stopped(set, error) : PS_OK;

	if (phase < PS_STARTING)
		ps_set_switch_off(set);
	return cause;
}

PS_INLINE enum ps_past recall(const struct ps_set *set, unsigned before)
{
	const struct ps_layout *layout = set->layout;

	if (set->options.keep)
		return layout->has_target && ps_reclaim(layout) ? PS_WAS_KEPT : PS_UNKNOWN_PAST;
	return ps_phase(before) == PS_RESTING && ps_sentinel_is_quiet(&layout->sentinel) ? PS_HAS_RESTED
	                                                                                 : PS_UNKNOWN_PAST;
}

static int switch_on(struct ps_set *set, struct ps_error *error)
{
	struct ps_layout *layout = set->layout;
	unsigned before = ps_state(set), state = begin(set, before);
	enum ps_past past = recall(set, before);

	set->sole = layout->sole;
	set->lone = layout->sampled && !layout->options.pid && !layout->options.inherit &&
	                            !ps_layout_next(layout, layout->groups.first)
	                    ? layout->groups.first
	                    : NULL;
	set->has_started = true;
	if (layout->may_rest)
		ps_sentinel_set(&layout->sentinel);
	if (layout->sampled)
		ps_set_discard_samples(set);
	ps_fold_begin(layout, (struct ps_stretch){ps_slot(state), ps_slot(state)}, ps_region(state));
	if (ps_run_start(layout, ps_slot(state), past, error)) {
		ps_set_switch_off(set);
		return (int)error->cause;
	}
	return ps_publish(set, state, ps_with_phase(state, layout->sole ? PS_QUICK : PS_RUNNING))
	               ? PS_OK
	               : yield(set, error);
}

/* New counters would miss the threads and children that have inherited the old ones. */
static bool may_have_heirs(const struct ps_layout *layout)
{
	return layout->options.inherit && layout->options.pid >= 0 && ps_is_own_process(&layout->opener);
}

static int reopen(struct ps_set *set, struct ps_error *error)
{
	ps_set_halt(set);
	return ps_layout_reopen(set->layout, error);
}

/* A set counts the thread that starts it, unless it is told otherwise. */
static int aim_at_caller(struct ps_set *set, struct ps_error *error)
{
	const struct ps_layout *layout = set->layout;

	if (!layout)
		return ps_set_lay_out(set, error);

	bool is_misaimed = !layout->options.pid && layout->has_target && !ps_is_self(&layout->opener);
	if (!may_have_heirs(layout)) {
		/* Overflows are signalled to the thread that opened the counters. */
		bool is_stale = layout->is_broken || !ps_is_own_process(&layout->opener) ||
		                (layout->sampled && !ps_is_self(&layout->opener));

		return is_stale || is_misaimed ? reopen(set, error) : PS_OK;
	}
	/* Where there was one thread, every other descends from it. */
	if (is_misaimed && layout->elders.threads != 1)
		return ps_fail_plainly(error, PS_INVALID,
		                       "the set counts the thread that built it and those created since, "
		                       "and this thread may be neither; build the set here");
	return PS_OK;
}

/* The program may have closed the descriptors, or a CPU may have been offline and be back. */
static bool needs_new_counters(const struct ps_layout *layout, const struct ps_error *error)
{
	return error->cause == PS_LOST &&
	       (layout->is_broken || ps_layout_reads_cpus(layout) || error->errnum != ENOSPC) &&
	       !may_have_heirs(layout);
}

PS_ASIDE int start_in_full(struct ps_set *set, struct ps_error *error)
{
	if (aim_at_caller(set, error))
		return (int)error->cause;

	int cause = switch_on(set, error);
	if (cause && needs_new_counters(set->layout, error)) {
		ps_shared_discard(set->layout);
		cause = reopen(set, error) ? (int)error->cause : switch_on(set, error);
	}
	if (cause == PS_LOST && error->errnum == ENOSPC) /* nothing was counted yet */
		cause = (int)(error->cause = PS_NO_COUNTER);
	return cause;
}

PS_ASIDE int start_again(struct ps_set *set, ssize_t result, struct ps_error *error)
{
	ps_group_fail_read(set->sole, result, error);
	return start_in_full(set, error);
}

int ps_set_start(struct ps_set *set, struct ps_error *error)
{
	struct ps_group *group = set->sole;

	if (ps_unlikely(!group || !ps_is_self(&group->opener)))
		return start_in_full(set, error);

	unsigned before = ps_state(set), state = begin(set, before);
	enum ps_past past = recall(set, before);
	ssize_t result;

	if (past != PS_WAS_KEPT || !ps_group_is_still_enabled(group)) {
		if (ps_unlikely(ps_group_enable(group)))
			return start_in_full(set, error);
		if (past != PS_HAS_RESTED)
			ps_group_note_enabled(group);
	}
	if (past != PS_HAS_RESTED &&
	    ps_unlikely(!ps_group_read_sole(group, group->readings[ps_slot(state)], &result)))
		return start_again(set, result, error);
	if (ps_unlikely(ps_has_changed(set, state)))
		return yield(set, error);
	ps_store(&set->state, ps_with_phase(state, PS_QUICK));
	return PS_OK;
}
