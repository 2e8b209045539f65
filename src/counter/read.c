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

/*
 * The end of a call that a handler has overtaken, or that interrupts a start. It counts as made just after
 * the other call: a reset or a start, which leave nothing to read or to reset, or a stop. A reset has no
 * values.
 */
PS_ASIDE int yield(const struct ps_set *set, long long *values, struct ps_error *error)
{
	enum ps_phase phase = ps_phase(ps_state(set));

	if (phase == PS_FAILED || (values && phase < PS_STARTING))
		return ps_set_fail_stopped(set, error);
	if (values)
		clear(set->layout, values);
	return PS_OK;
}

PS_ASIDE int fail(struct ps_set *set, unsigned seen, long long *values, struct ps_error *error)
{
	return ps_has_changed(set, seen) ? yield(set, values, error) : ps_set_abandon(set, error);
}

PS_ASIDE int fail_sole(struct ps_set *set, unsigned seen, ssize_t result, long long *values,
                       struct ps_error *error)
{
	ps_group_fail_read(set->sole, result, error);
	return fail(set, seen, values, error);
}

static struct ps_stretch stretch_at(unsigned depth, unsigned state)
{
	return (struct ps_stretch){ps_slot(state), 2 * depth + (ps_slot(state) == 2 * depth)};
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

PS_ASIDE int reset_in_full(struct ps_set *set, unsigned depth, unsigned state, struct ps_error *error)
{
	struct ps_stretch stretch = stretch_at(depth, state);

	if (!ps_is_running(state) || ps_phase(state) == PS_STOPPING)
		return yield(set, NULL, error);
	if (check(set, depth, error) || ps_run_read_baselines(set->layout, stretch.to, error))
		return fail(set, state, NULL, error);
	ps_fold_begin(set->layout, stretch, ps_region(ps_next_region(state)));
	return ps_publish(set, state, ps_with_slot(ps_next_region(state), stretch.to))
	               ? PS_OK
	               : yield(set, NULL, error);
}

int ps_set_reset(struct ps_set *set, struct ps_error *error)
{
	unsigned depth = ps_enter(set), state = ps_state(set), slot = stretch_at(depth, state).to;
	const struct ps_group *group = set->sole;
	int cause = PS_OK;
	ssize_t result;

	if (ps_unlikely(ps_phase(state) != PS_QUICK || depth == PS_DEPTHS ||
	                !ps_is_own_process(&group->opener)))
		cause = reset_in_full(set, depth, state, error);
	else if (ps_unlikely(!ps_group_read_sole(group, group->readings[slot], &result)))
		cause = fail_sole(set, state, result, NULL, error);
	else if (ps_unlikely(!ps_publish(set, state, ps_with_slot(ps_next_region(state), slot))))
		cause = yield(set, NULL, error);
	ps_leave(set, depth);
	return cause;
}

/* The reading that ends one region is the baseline of the next. */
PS_ASIDE int turn_in_full(struct ps_set *set, unsigned depth, unsigned state, long long *values,
                          struct ps_error *error)
{
	struct ps_stretch stretch = stretch_at(depth, state);
	struct ps_layout *layout = set->layout;

	if (!ps_is_running(state) || ps_phase(state) == PS_STOPPING)
		return ps_set_fail_stopped(set, error);
	if (check(set, depth, error) || ps_run_read_counts(layout, stretch, error) ||
	    ps_fold(layout, stretch, ps_region(state), values, error))
		return fail(set, state, values, error);
	ps_each_group(group, layout) group->readings[stretch.to]->origin = group->readings[stretch.to]->times;
	ps_fold_begin(layout, (struct ps_stretch){stretch.to, stretch.to}, ps_region(ps_next_region(state)));
	return ps_publish(set, state, ps_with_slot(ps_next_region(state), stretch.to))
	               ? PS_OK
	               : yield(set, values, error);
}

int ps_set_read_and_reset(struct ps_set *set, long long *restrict values, struct ps_error *error)
{
	unsigned depth = ps_enter(set), state = ps_state(set), slot = stretch_at(depth, state).to;
	const struct ps_group *group = set->sole;
	int cause = PS_OK;
	ssize_t result;

	if (ps_phase(state) != PS_QUICK || depth == PS_DEPTHS || !ps_is_own_process(&group->opener)) {
		cause = turn_in_full(set, depth, state, values, error);
	} else if (ps_unlikely(!ps_group_read_sole(group, group->readings[slot], &result))) {
		cause = fail_sole(set, state, result, values, error);
	} else {
		ps_group_subtract(group, group->readings[slot]->counts, ps_slot(state), values);
		if (ps_unlikely(!ps_publish(set, state, ps_with_slot(ps_next_region(state), slot))))
			cause = yield(set, values, error);
	}
	ps_leave(set, depth);
	return cause;
}

int ps_set_read_at(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error)
{
	unsigned state = ps_state(set);
	struct ps_stretch stretch = stretch_at(depth, state);
	struct ps_layout *layout = set->layout;

	if (!ps_is_running(state))
		return yield(set, values, error);
	if (check(set, depth, error) || ps_run_read_counts(layout, stretch, error))
		return fail(set, state, values, error);
	set->last_read = stretch;

	int cause = ps_fold(layout, stretch, ps_region(state), values, error);
	/* Only the outermost read ends a stretch, so that no read ever has to begin again. */
	bool stands = !depth && ps_layout_estimates(layout)
	                      ? ps_publish(set, state, ps_with_slot(state, stretch.to))
	                      : !ps_has_changed(set, state);
	if (!stands)
		return yield(set, values, error);
	return cause ? ps_set_abandon(set, error) : PS_OK;
}

PS_ASIDE int read_in_full(struct ps_set *set, long long *values, struct ps_error *error)
{
	unsigned depth = ps_enter(set);
	int cause = ps_set_read_at(set, depth, values, error);

	ps_leave(set, depth);
	return cause;
}

PS_ASIDE int read_by_call(struct ps_set *set, long long *restrict values, struct ps_error *error,
                          unsigned state)
{
	const struct ps_group *group = set->sole;
	union ps_sole_reading now;
	ssize_t result;

	if (ps_unlikely(!ps_group_read_untimed(group, &now.reading, &result)))
		return fail_sole(set, state, result, values, error);
	ps_group_subtract(group, now.reading.counts, ps_slot(state), values);
	return ps_unlikely(ps_has_changed(set, state)) ? yield(set, values, error) : PS_OK;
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
	return ps_unlikely(ps_has_changed(set, state)) ? yield(set, values, error) : PS_OK;
}

struct ps_part ps_set_part(const struct ps_set *set, size_t position, size_t counter)
{
	for (size_t i = 0; set->layout && i < set->layout->line_count; i++)
		if (set->layout->lines[i].position == position)
			return ps_fold_part(set->layout, &set->layout->lines[i], counter, set->last_read);
	return (struct ps_part){0};
}
