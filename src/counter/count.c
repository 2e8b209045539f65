/* SPDX-License-Identifier: BSD-3-Clause */
/* Starting, reading and stopping a set: the path whose cost is the error of the measurement. */
#include "counter/fold.h"
#include "counter/run.h"
#include "counter/state.h"
#include "kernel/self.h"
#include "kernel/syscall.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

static int abandon(struct ps_set *set, int cause)
{
	struct ps_error later; /* the first cause is the one to report */

	ps_set_halt(set, &later);
	return cause;
}

static int switch_on(struct ps_set *set, struct ps_error *error)
{
	if (set->manner == PS_VISITS)
		ps_tenancy_begin_visit();
	else if (set->manner != PS_APART)
		ps_tenancy_evict(set->tenancy);
	if (set->layout->sampled)
		ps_set_discard_samples(set);

	int cause = ps_run_enable(set->layout, PS_ALL_GROUPS, error);
	if (!cause)
		cause = ps_run_read_baselines(set->layout, error);
	set->activity = PS_RUNNING; /* only now, or a handler could read against the last run's baselines */
	return cause ? abandon(set, cause) : PS_OK;
}

__attribute__((noinline)) static int start_afresh(struct ps_set *set, struct ps_error *error)
{
	int cause = ps_set_is_current(set) ? ps_set_halt(set, error) : ps_set_reopen(set, error);

	if (!cause)
		cause = switch_on(set, error);
	/* The groups of a CPU that was offline stay dead, though it may be back. */
	if (cause == PS_LOST && set->layout->has_cpu_wide && !(cause = ps_set_reopen(set, error)))
		cause = switch_on(set, error);
	if (cause == PS_LOST) /* nothing was counted yet */
		cause = (int)(error->cause = PS_NO_COUNTER);
	return cause;
}

/* The usual set is plain events in one group, used by the thread that opened it. It skips all checks. */
static inline struct ps_group *sole_group(const struct ps_set *set)
{
	return set->activity == PS_RUNNING && set->layout->opener == ps_known_self ? set->layout->sole : NULL;
}

static inline __attribute__((always_inline)) bool read_sole(const struct ps_group *group,
                                                            struct ps_reading *reading, ssize_t *result)
{
	if (group->rdpmc && ps_group_peek(group, reading))
		return true;
	*result = ps_sys_read(group->members->fd, reading, (size_t)ps_group_reading_size(group));
	return *result == ps_group_reading_size(group);
}

__attribute__((noinline)) static int fail_sole(struct ps_set *set, ssize_t result, struct ps_error *error)
{
	return abandon(set, ps_group_fail_read(set->layout->sole, result, error));
}

static int check_running(const struct ps_set *set, struct ps_error *error)
{
	if (set->activity != PS_RUNNING)
		return ps_fail_plainly(error, PS_LOST, "the set has stopped after an earlier failure");
	if (ps_layout_is_parents(set->layout))
		return ps_fail_plainly(
		        error, PS_LOST,
		        "the parent process started this set; start it again to count in the child");
	if (set->spoiled)
		return ps_fail_plainly(error, PS_LOST, "the set lost its counters while it was sampling");
	if (set->layout->sampled && ps_set_was_throttled(set))
		return ps_fail_plainly(error, PS_LOST,
		                       "the count is lost: overflows piled up while their signal was "
		                       "blocked, and the kernel "
		                       "stops such a counter; use a longer period");
	return PS_OK;
}

__attribute__((noinline)) static int reset_in_full(struct ps_set *set, struct ps_error *error)
{
	int cause = check_running(set, error);

	if (!cause)
		cause = ps_run_read_baselines(set->layout, error);
	return cause ? abandon(set, cause) : PS_OK;
}

static inline __attribute__((always_inline)) int take_baselines(struct ps_set *set, struct ps_group *sole,
                                                                struct ps_error *error)
{
	if (unlikely(!sole))
		return reset_in_full(set, error);

	ssize_t result;
	return unlikely(!read_sole(sole, sole->base, &result)) ? fail_sole(set, result, error) : PS_OK;
}

int ps_set_reset(struct ps_set *set, struct ps_error *error)
{
	return take_baselines(set, sole_group(set), error);
}

int ps_set_start(struct ps_set *set, struct ps_error *error)
{
	if (unlikely(set->activity != PS_KEPT || set->layout->opener != ps_known_self))
		return start_afresh(set, error);
	if (unlikely(!ps_tenancy_reclaim(set->tenancy, set->layout))) {
		set->activity = PS_IDLE;
		return start_afresh(set, error);
	}
	set->activity = PS_RUNNING;

	int cause = take_baselines(set, set->layout->sole, error);
	return unlikely(cause == PS_LOST) ? start_afresh(set, error)
	                                  : cause; /* lost while stopped is no harm */
}

int ps_set_stop(struct ps_set *set, struct ps_error *error)
{
	if (unlikely(set->activity != PS_RUNNING))
		return PS_OK;
	if (set->manner != PS_KEEPS || set->layout->opener != ps_known_self)
		return ps_set_halt(set, error);
	set->activity = PS_KEPT;
	ps_tenancy_keep(set->tenancy, set->layout);
	return PS_OK;
}

static inline void subtract_baselines(const struct ps_layout *layout, long long *restrict values)
{
	const struct ps_line *line = layout->lines;

	for (size_t left = layout->line_count; left; left--, line++)
		values[line->position] = (long long)(*line->now - *line->base);
}

__attribute__((noinline)) static int read_in_full(struct ps_set *set, long long *values,
                                                  struct ps_error *error)
{
	int cause = check_running(set, error);

	if (!cause)
		cause = ps_run_read_counts(set->layout, error);
	if (!cause && set->layout->plain)
		subtract_baselines(set->layout, values);
	else if (!cause)
		cause = ps_fold(set->layout, values, error);
	return cause ? abandon(set, cause) : PS_OK;
}

int ps_set_read(struct ps_set *set, long long *values, struct ps_error *error)
{
	struct ps_group *sole = sole_group(set);

	if (unlikely(!sole))
		return read_in_full(set, values, error);

	ssize_t result;
	if (unlikely(!read_sole(sole, sole->now, &result)))
		return fail_sole(set, result, error);
	subtract_baselines(set->layout, values);
	return PS_OK;
}

struct ps_part ps_set_part(const struct ps_set *set, size_t position, size_t counter)
{
	for (size_t i = 0; set->layout && i < set->layout->line_count; i++)
		if (set->layout->lines[i].position == position)
			return ps_fold_part(set->layout, &set->layout->lines[i], counter);
	return (struct ps_part){0};
}
