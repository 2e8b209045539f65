/* SPDX-License-Identifier: BSD-3-Clause */
/* Overflows. All but ps_set_discard_samples run in the signal's handler. */
#include "counter/run.h"
#include "counter/state.h"

/* Those of the groups, and then those of the samplers. */
#define each_member(member, group, layout)                                                                   \
	for (struct ps_group *group = (layout)->groups.first; group;                                         \
	     group = group == (layout)->groups.last ? (layout)->samplers.first : group->next)                \
		for (struct ps_member *member = group->members; member < group->members + group->size;       \
		     member++)

static bool has_ring(const struct ps_member *member)
{
	return member->sampling.period && member->page;
}

/* Software events go on counting while they are throttled. */
bool ps_set_was_throttled(const struct ps_set *set)
{
	if (set->throttled || set->layout->samplers.count)
		return set->throttled;
	each_member (member, group, set->layout)
		if (group->pmu->kind == PS_PMU_CORE && has_ring(member) &&
		    ps_page_was_throttled(member->page))
			return true;
	return false;
}

void ps_set_discard_samples(struct ps_set *set)
{
	set->throttled = false;
	each_member (member, group, set->layout) {
		uintptr_t address;

		while (has_ring(member) && ps_page_take_overflows(member->page, &address))
			continue;
		member->overflows_due = 0;
	}
}

/* Other threads work on while the handler runs, so a set that counts any of them must go on too. */
static bool can_pause(const struct ps_set *set)
{
	return set->manner != PS_VISITS;
}

void ps_set_pause(struct ps_set *set, int fd)
{
	struct ps_error error;

	if (set->activity != PS_RUNNING)
		return;
	set->throttled = ps_set_was_throttled(set);
	if (can_pause(set))
		set->spoiled |= ps_run_disable(set->layout, PS_TARGET_GROUPS, &error) != PS_OK;
	each_member (member, group, set->layout)
		if (member->fd == fd && member->sampling.period && !member->page)
			member->overflows_due++;
}

bool ps_set_next_sample(struct ps_set *set, struct ps_sample *sample)
{
	if (set->activity != PS_RUNNING)
		return false;
	each_member (member, group, set->layout) {
		*sample = (struct ps_sample){.position = member->sampling.position};
		if (!member->overflows_due && has_ring(member))
			member->overflows_due = ps_page_take_overflows(member->page, &sample->address);
		if (member->overflows_due) {
			member->overflows_due--;
			return true;
		}
	}
	return false;
}

void ps_set_resume(struct ps_set *set)
{
	struct ps_error error;

	if (set->activity != PS_RUNNING || !can_pause(set))
		return;
	for (const struct ps_group *group = set->layout->groups.first; group; group = group->next)
		set->spoiled |= group->request.pinned && ps_group_is_evicted(group);
	set->spoiled |= ps_run_enable(set->layout, PS_TARGET_GROUPS, &error) != PS_OK;
}
