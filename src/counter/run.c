/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/run.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "counter/pool.h"
#include "counter/shared.h"
#include "counter/use.h"
#include "machine/latecomer.h"

/* When the queue of a user's signals is full, the kernel sends SIGIO instead, which kills. */
static uint64_t signals_to_spare(void)
{
	enum {
		PLENTY = 1 << 16,
		SHARE = 4
	};
	struct rlimit limit = {PLENTY, PLENTY};

	getrlimit(RLIMIT_SIGPENDING, &limit);
	return (limit.rlim_cur < PLENTY ? limit.rlim_cur : PLENTY) / SHARE + 1;
}

/*
 * Has the kernel stop a sampler whose signals are not taken. One that is read must not stop before its ring
 * is full, which is how we notice.
 */
static int top_up(const struct ps_group *group, struct ps_member *member)
{
	uint64_t before = member->allowance;

	if (before > member->low_allowance)
		return 0;
	if (group->is_twin) {
		member->allowance += signals_to_spare();
		member->low_allowance = (member->allowance - before) / 4;
	} else {
		member->low_allowance = ps_page_capacity(ps_member_ring_pages(member));
		member->allowance = member->low_allowance + member->low_allowance / 4;
	}
	return ps_is_counter(member->fd, member->id)
	               ? ps_sys_ioctl(member->fd, PERF_EVENT_IOC_REFRESH, member->allowance - before)
	               : -EBADF;
}

static int top_up_all(const struct ps_layout *layout, struct ps_group *group, struct ps_error *error)
{
	int result = 0;

	/* The leader comes last, as this enables it. The kernel has no such limit for inherited counters. */
	for (size_t i = group->size; layout->sampled && !group->request.inherit && !result && i--;)
		if (group->members[i].sampling.period)
			result = top_up(group, &group->members[i]);
	return result ? ps_group_fail_switch(group, result, error) : PS_OK;
}

static int enable(const struct ps_layout *layout, struct ps_group *group, struct ps_error *error)
{
	if (top_up_all(layout, group, error))
		return (int)error->cause;

	int result = group->request.enable_on_exec ? 0 : ps_group_enable(group);
	return result ? ps_group_fail_switch(group, result, error) : PS_OK;
}

static int start_groups(const struct ps_layout *layout, const struct ps_groups *groups, bool kept,
                        struct ps_error *error)
{
	for (struct ps_group *group = groups->first; group; group = group->next) {
		if (!group->unit && !(kept && ps_group_is_still_enabled(group)) &&
		    enable(layout, group, error))
			return (int)error->cause;
		ps_group_note_enabled(group);
	}
	return PS_OK;
}

static bool rests(const struct ps_layout *layout, const struct ps_group *group)
{
	return layout->may_rest && !group->rdpmc;
}

static bool is_disabled_at(enum ps_moment moment, const struct ps_layout *layout,
                           const struct ps_group *group)
{
	return !group->unit &&
	       (moment == PS_IN_HANDLER || rests(layout, group) == (moment == PS_BEFORE_LAST_READ));
}

int ps_run_disable(struct ps_layout *layout, enum ps_moment moment, struct ps_error *error)
{
	struct ps_group *lasts[] = {layout->samplers.last, layout->clocks.last, layout->groups.last};
	int cause = PS_OK;

	for (size_t i = 0; i < PS_COUNT(lasts); i++)
		for (struct ps_group *group = lasts[i]; group; group = group->previous) {
			int result = is_disabled_at(moment, layout, group) ? ps_group_disable(group) : 0;

			if (result && !cause)
				cause = ps_group_fail_switch(group, result, error);
		}
	if (moment == PS_AFTER_LAST_READ)
		ps_shared_stop(layout);
	return cause;
}

int ps_run_resume(const struct ps_layout *layout, const struct ps_group *last, struct ps_error *error)
{
	for (const struct ps_group *group = layout->groups.first; group; group = group->next)
		if (!group->unit && group->request.pinned && ps_group_is_evicted(group))
			return ps_group_fail_read(group, 0, error);
	for (struct ps_group *group = layout->groups.first, *next; group; group = next) {
		next = ps_layout_next(layout, group);
		if (!group->unit && (group == last ? top_up_all : enable)(layout, group, error))
			return (int)error->cause;
	}
	return PS_OK;
}

int ps_run_top_up(const struct ps_layout *layout, struct ps_error *error)
{
	for (struct ps_group *group = layout->groups.first; group; group = group->next)
		if (top_up_all(layout, group, error))
			return (int)error->cause;
	for (struct ps_group *twin = layout->samplers.first; twin && !twin->request.inherit;
	     twin = twin->next)
		if (enable(layout, twin, error))
			return (int)error->cause;
	return PS_OK;
}

static int read_cpu_wide(struct ps_group *group, struct ps_reading *reading, uint64_t elapsed,
                         struct ps_error *error)
{
	int cause = ps_group_read(group, reading, error);

	if (!cause && !ps_has_kept_up(reading, group->last_enabled, elapsed))
		cause = ps_group_check_alive(group, reading, error);
	group->last_enabled = reading->times.enabled;
	return cause;
}

static int read_group(struct ps_group *group, struct ps_reading *reading, uint64_t elapsed,
                      struct ps_error *error)
{
	if (ps_group_peek(group, reading->counts))
		return PS_OK;
	if (group->unit)
		return ps_pool_read(group, reading, elapsed, error);
	if (group->request.pid == -1) /* a cgroup's time may stand still */
		return read_cpu_wide(group, reading, elapsed, error);
	return ps_group_read(group, reading, error);
}

static int check_latecomers(const struct ps_layout *layout, struct ps_error *error)
{
	struct ps_cpuset latecomers;
	int cause = ps_machine_latecomers(layout->machine, &latecomers, error);

	for (size_t i = 0; !cause && i < layout->line_count; i++) {
		const struct ps_plan *plan = layout->lines[i].plan;
		enum ps_domain_type checked = PS_DOMAIN_TYPES;

		for (size_t k = 0; !cause && k < plan->count; k++)
			if (plan->counters[k].unit && plan->counters[k].unit->scope != checked) {
				checked = plan->counters[k].unit->scope;
				cause = ps_counter_check_latecomers(&plan->counters[k], layout->machine,
				                                    &latecomers, error);
			}
	}
	return cause;
}

static uint64_t begin_reading(const struct ps_layout *layout)
{
	return ps_layout_reads_cpus(layout) ? ps_wall_time() - layout->read_at : 0;
}

static int end_reading(struct ps_layout *layout, int cause, struct ps_error *error)
{
	if (!ps_layout_reads_cpus(layout))
		return cause;
	layout->read_at = ps_wall_time();
	if (!cause && layout->shared.has_loans && !layout->shared.has_started)
		return ps_fail_plainly(error, PS_LOST,
		                       "the count is lost: a stop has overtaken the set's start");
	if (!cause && layout->shared.claims.are_lost)
		return ps_fail_plainly(error, PS_LOST,
		                       "the count is lost: the thread that started the set has ended, and "
		                       "another has taken over its events with :once");
	return !cause && layout->may_gain_units ? check_latecomers(layout, error) : cause;
}

static int read_baselines(const struct ps_layout *layout, const struct ps_groups *groups, unsigned slot,
                          bool has_rested, uint64_t elapsed, struct ps_error *error)
{
	for (struct ps_group *group = groups->first; group; group = group->next) {
		struct ps_reading *reading = group->readings[slot];

		if (!(has_rested && rests(layout, group)) && read_group(group, reading, elapsed, error))
			return (int)error->cause;
		reading->origin = reading->times;
	}
	return PS_OK;
}

static int take_baselines(struct ps_layout *layout, unsigned slot, bool has_rested, struct ps_error *error)
{
	uint64_t elapsed = begin_reading(layout);
	int cause = read_baselines(layout, &layout->groups, slot, has_rested, elapsed, error);

	if (!cause)
		cause = read_baselines(layout, &layout->clocks, slot, has_rested, elapsed, error);
	return end_reading(layout, cause, error);
}

int ps_run_read_baselines(struct ps_layout *layout, unsigned slot, struct ps_error *error)
{
	return take_baselines(layout, slot, false, error);
}

int ps_run_start(struct ps_layout *layout, unsigned slot, enum ps_past past, struct ps_error *error)
{
	if (ps_shared_start(layout, error) ||
	    start_groups(layout, &layout->groups, past == PS_WAS_KEPT, error) ||
	    start_groups(layout, &layout->clocks, false, error) ||
	    take_baselines(layout, slot, past == PS_HAS_RESTED, error))
		return (int)error->cause;
	return start_groups(layout, &layout->samplers, false, error);
}

static int read_counts(const struct ps_layout *layout, const struct ps_groups *groups,
                       struct ps_stretch stretch, uint64_t elapsed, struct ps_error *error)
{
	for (struct ps_group *group = groups->last; group; group = group->previous) {
		if (group->unit && !layout->shared.has_loans)
			continue;
		if (read_group(group, group->readings[stretch.to], elapsed, error))
			return (int)error->cause;
		group->readings[stretch.to]->origin = group->readings[stretch.from]->origin;
	}
	return PS_OK;
}

int ps_run_read_counts(struct ps_layout *layout, struct ps_stretch stretch, struct ps_error *error)
{
	uint64_t elapsed = begin_reading(layout);
	int cause = read_counts(layout, &layout->clocks, stretch, elapsed, error);

	if (!cause)
		cause = read_counts(layout, &layout->groups, stretch, elapsed, error);
	return end_reading(layout, cause, error);
}
