/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading and resetting a running set. */
#include "counter/fold.h"
#include "counter/run.h"
#include "counter/state.h"
#include "counter/use.h"

static void clear(const struct ps_layout *layout, long long *values)
{
	for (size_t i = 0; i < layout->line_count; i++)
		values[layout->lines[i].position] = 0;
}

enum {
	AGAIN = -1 /* beside the causes */
};

/*
 * The end of a call that another has overtaken, or that interrupts a start. It counts as made just after the
 * other call: a reset or a start, which leave nothing to read or to reset, or a stop. A reset has no values.
 * Only another thread can have changed the state within a region, and then the call begins again.
 */
PS_ASIDE int yield(const struct ps_set *set, unsigned seen, long long *values, struct ps_error *error)
{
	unsigned state = ps_state(set);

	if (ps_phase(state) == PS_FAILED || (values && ps_phase(state) < PS_STARTING))
		return ps_set_fail_stopped(set, error);
	if (state != seen && ps_is_running(state) && ps_region(state) == ps_region(seen))
		return AGAIN;
	if (values)
		clear(set->layout, values);
	return PS_OK;
}

PS_ASIDE int fail(struct ps_set *set, unsigned seen, long long *values, struct ps_error *error)
{
	return ps_has_changed(set, seen) ? yield(set, seen, values, error) : ps_set_abandon(set, error);
}

PS_ASIDE int fail_sole(struct ps_set *set, unsigned seen, ssize_t result, long long *values,
                       struct ps_error *error)
{
	ps_group_fail_read(set->sole, result, error);
	return fail(set, seen, values, error);
}

static int check(const struct ps_set *set, unsigned depth, struct ps_error *error)
{
	if (!ps_is_own_process(&set->layout->opener))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "the parent process started this set; start it again to count in the child");
	if (depth == PS_DEPTHS)
		return ps_fail_plainly(error, PS_LOST,
		                       "too many calls on the set were interrupted, and have not returned");
	return set->layout->sampled ? ps_set_check_sampling(set, error) : PS_OK;
}

static int reset_in_full(struct ps_set *set, unsigned depth, unsigned state, long long *values,
                         struct ps_error *error)
{
	struct ps_stretch stretch = ps_stretch_at(depth, state);
	struct ps_layout *layout = set->layout;

	if (ps_phase(state) == PS_STOPPING || !ps_is_running(state))
		return values ? ps_set_fail_stopped(set, error) : yield(set, state, NULL, error);
	if (check(set, depth, error) ||
	    (values ? ps_run_read_counts(layout, stretch, error) || ps_fold(layout, stretch, values, error)
	            : ps_run_read_baselines(layout, stretch.to, error)))
		return fail(set, state, values, error);
	if (values) { /* the reading that ends one region is the baseline of the next */
		ps_each_group (group, layout)
			group->readings[stretch.to]->origin = group->readings[stretch.to]->times;
		stretch.from = stretch.to;
	}
	ps_fold_begin(layout, stretch, ps_region(ps_next_region(state)));
	if (!ps_publish(set, state, ps_with_slot(ps_next_region(state), stretch.to)))
		return yield(set, state, values, error);
	return PS_OK;
}

PS_INLINE int reset_once(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error)
{
	unsigned state = ps_state(set), slot = ps_stretch_at(depth, state).to;
	const struct ps_group *group = set->sole;
	ssize_t result;

	if (ps_phase(state) != PS_QUICK || depth == PS_DEPTHS || !ps_is_own_process(&group->opener))
		return reset_in_full(set, depth, state, values, error);
	if (ps_unlikely(!ps_group_read_sole(group, group->readings[slot], &result)))
		return fail_sole(set, state, result, values, error);
	if (values)
		ps_group_subtract(group, group->readings[slot]->counts, ps_slot(state), values);
	return ps_publish(set, state, ps_with_slot(ps_next_region(state), slot))
	               ? PS_OK
	               : yield(set, state, values, error);
}

int ps_set_reset(struct ps_set *set, long long *restrict values, struct ps_error *error)
{
	unsigned depth = ps_enter(set, __builtin_frame_address(0));
	int cause;

	do
		cause = reset_once(set, depth, values, error);
	while (cause == AGAIN);
	ps_leave(set, depth);
	return cause;
}

static int read_once(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error)
{
	unsigned state = ps_state(set);
	struct ps_stretch stretch = ps_stretch_at(depth, state);
	struct ps_layout *layout = set->layout;

	if (!ps_is_running(state))
		return yield(set, state, values, error);
	if (check(set, depth, error) || ps_run_read_counts(layout, stretch, error))
		return fail(set, state, values, error);

	int cause = ps_fold(layout, stretch, values, error);
	atomic_thread_fence(memory_order_acquire);
	/* Only a read that is alone ends a stretch, so that none makes another begin again and again. */
	bool stands =
	        ps_layout_estimates(layout) && !depth && set->busy == 1
	                ? ps_publish(set, state, ps_with_slot(state, stretch.to) + (1U << PS_STRETCH_SHIFT))
	                : !ps_has_changed(set, state);
	if (!stands)
		return yield(set, state, values, error);
	if (cause)
		return ps_set_abandon(set, error);
	if (layout->options.by_parts)
		set->last_read = stretch;
	ps_fold_keep_up(layout, ps_region(state), values);
	return PS_OK;
}

int ps_set_read_at(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error)
{
	int cause;

	do
		cause = read_once(set, depth, values, error);
	while (cause == AGAIN);
	return cause;
}

PS_ASIDE int read_in_full(struct ps_set *set, long long *values, struct ps_error *error)
{
	unsigned depth = ps_enter(set, __builtin_frame_address(0));
	int cause = ps_set_read_at(set, depth, values, error);

	ps_leave(set, depth);
	return cause;
}

PS_ASIDE int yield_sole(struct ps_set *set, unsigned seen, long long *values, struct ps_error *error)
{
	int cause = yield(set, seen, values, error);

	return cause == AGAIN ? read_in_full(set, values, error) : cause;
}

PS_ASIDE int fail_read(struct ps_set *set, unsigned seen, ssize_t result, long long *values,
                       struct ps_error *error)
{
	ps_group_fail_read(set->sole, result, error);
	return ps_has_changed(set, seen) ? yield_sole(set, seen, values, error) : ps_set_abandon(set, error);
}

PS_ASIDE int read_by_call(struct ps_set *set, long long *restrict values, struct ps_error *error,
                          unsigned state)
{
	const struct ps_group *group = set->sole;
	union ps_sole_reading now;
	ssize_t result;

	if (ps_unlikely(!ps_group_read_untimed(group, &now.reading, &result)))
		return fail_read(set, state, result, values, error);
	ps_group_subtract(group, now.reading.counts, ps_slot(state), values);
	return ps_unlikely(ps_has_changed(set, state)) ? yield_sole(set, state, values, error) : PS_OK;
}

int ps_set_read(struct ps_set *set, long long *restrict values, struct ps_error *error)
{
	unsigned state = ps_state(set);
	const struct ps_group *group = set->sole;

	if (ps_unlikely(ps_phase(state) != PS_QUICK || !ps_is_own_process(&group->opener)))
		return read_in_full(set, values, error);
	if (!PS_HAS_RDPMC || group->thread != ps_thread_pointer())
		return read_by_call(set, values, error, state);

	const struct ps_count *base = group->readings[ps_slot(state)]->counts;
	const struct ps_member *member = group->members, *end = member + group->size;
	do {
		uint64_t now;

		if (ps_unlikely(!ps_page_count(member->page, ps_hardware_counter, &now)))
			return read_by_call(set, values, error, state);
		values[member->position] = (long long)(now - base++->value);
	} while (++member != end);
	return ps_unlikely(ps_has_changed(set, state)) ? yield_sole(set, state, values, error) : PS_OK;
}

struct ps_part ps_set_part(const struct ps_set *set, size_t position, size_t counter)
{
	for (size_t i = 0; set->layout && i < set->layout->line_count; i++)
		if (set->layout->lines[i].position == position)
			return ps_fold_part(set->layout, &set->layout->lines[i], counter, set->last_read);
	return (struct ps_part){0};
}
