/* SPDX-License-Identifier: BSD-3-Clause */
/* Overflows. All but ps_set_discard_samples run in the signal's handler. */
#include <signal.h>
#include <string.h>

#include "counter/run.h"
#include "counter/state.h"
#include "counter/use.h"

enum {
	SHORT_PERIOD = 100000, /* more events than the way back from a handler can take */
	WAY_IN = 1000,         /* events from an overflow until its handler has paused the set */
	WAY_OUT = 100,         /* and from its resumption until the program runs, in user mode */
	MOST_STALLS = 32,
	MOST_BACKLOG = 4096 /* signals */
};

static const char piled_up[] = "the count is lost: overflows piled up, as when their signal is blocked, and "
                               "the kernel stops such a counter; use a longer period";

#define each_sampler(member, group, layout)                                                                  \
	ps_each_group (group, layout)                                                                        \
		for (struct ps_member *member = group->members; member != group->members + group->size;      \
		     member++)                                                                               \
			if (member->sampling.period)

/* Other threads work on while the handler runs, so a set that counts any of them must go on too. */
static bool counts_others(const struct ps_set *set)
{
	return set->options.pid || set->options.inherit;
}

static bool is_sampled_here(const struct ps_set *set)
{
	return set->layout && set->layout->sampled && ps_is_own_process(&set->layout->opener);
}

static bool takes_samples(const struct ps_set *set)
{
	unsigned state = ps_state(set);

	return ps_is_running(state) || ps_phase(state) == PS_STARTING;
}

static void give_up(struct ps_set *set, const char *why)
{
	struct ps_error error;

	ps_fail_plainly(&error, PS_LOST, why);
	ps_set_abandon(set, &error);
}

/* A twin's value is not read, so it does no harm if that has stood still. */
static int check_throttling(const struct ps_set *set, uintptr_t interrupted, struct ps_error *error)
{
	for (const struct ps_group *group = set->layout->groups.first; group; group = group->next)
		for (const struct ps_member *member = group->members; member != group->members + group->size;
		     member++)
			if (member->sampling.period && member->page &&
			    ps_page_was_throttled(
			            member->page,
			            set->layout->is_tight ? 0 : 1 + WAY_IN / member->sampling.period,
			            interrupted))
				return ps_fail_plainly(error, PS_LOST, piled_up);
	return PS_OK;
}

/* A caller that is within the handler has its signal blocked, and is further down its stack or on another. */
static bool has_left_handler(const struct ps_set *set)
{
	uintptr_t frame = set->pause.frame;
	sigset_t blocked;
	stack_t other;

	if (!frame || counts_others(set) || !ps_is_self(&set->layout->opener))
		return false;
	if ((uintptr_t)__builtin_frame_address(0) > frame &&
	    (sigaltstack(NULL, &other) || !(other.ss_flags & SS_ONSTACK)))
		return true;
	return !pthread_sigmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, set->pause.signal);
}

int ps_set_check_sampling(const struct ps_set *set, struct ps_error *error)
{
	if (has_left_handler(set))
		return ps_fail_plainly(error, PS_LOST,
		                       "the count is lost: the overflow handler did not return, "
		                       "and the set counts nothing until it does");
	return check_throttling(set, set->pause.frame ? set->pause.address : 0, error);
}

static void spend(struct ps_member *member, uint64_t overflows)
{
	member->allowance -= overflows < member->allowance ? overflows : member->allowance;
}

void ps_set_discard_samples(struct ps_set *set)
{
	set->pause.frame = 0;
	set->pause.stalls = 0;
	each_sampler (member, group, set->layout) {
		uintptr_t address;

		if (member->page && ps_page_is_full(member->page))
			member->allowance = 0; /* for all that we can tell */
		for (uint64_t overflows;
		     member->page && (overflows = ps_page_take_overflows(member->page, false, &address));)
			spend(member, overflows);
		member->overflows_due = 0;
	}
}

/* A twin may overflow more often than its ring can tell, and may have none. */
static void note_signal(const struct ps_set *set, int fd)
{
	for (const struct ps_group *twin = set->layout->samplers.first; twin; twin = twin->next) {
		struct ps_member *member = &twin->members[twin->size - 1];

		if (member->fd == fd) {
			member->overflows_due += !member->page;
			spend(member, 1);
		}
	}
}

void ps_set_pause(struct ps_set *set)
{
	struct ps_group *lone = set->lone;

	set->pause.has_paused = lone && ps_is_own_process(&lone->opener) && !ps_group_disable(lone);
}

void ps_set_begin_samples(struct ps_set *set, const struct ps_interruption *interruption)
{
	struct ps_pause *pause = &set->pause;
	struct ps_error error;

	if (!is_sampled_here(set))
		return;

	/* Also while it is being stopped: the handler's own overflows could keep the program from going on.
	 */
	bool pauses = !pause->has_paused && (!counts_others(set) || !takes_samples(set));
	if (((pauses && ps_run_disable(set->layout, PS_IN_HANDLER, &error)) ||
	     check_throttling(set, interruption->address, &error)) &&
	    takes_samples(set))
		ps_set_abandon(set, &error);
	note_signal(set, interruption->fd);

	size_t size =
	        interruption->size < sizeof pause->registers ? interruption->size : sizeof pause->registers;
	bool has_moved = interruption->address != pause->address ||
	                 memcmp(interruption->registers, pause->registers, size) != 0;
	memcpy(pause->registers, interruption->registers, size);
	/* Where the way in alone takes several periods, the count is ours even if the program creeps on. */
	bool has_stalled = (pause->is_suspect && !has_moved) || pause->tiny_periods > 1;
	pause->stalls = has_stalled ? pause->stalls + 1 : 0;
	pause->tiny_periods = 0;
	pause->is_suspect = false;
	pause->address = interruption->address;
	pause->signal = interruption->signal;
	pause->backlog = 0;
	pause->frame = interruption->frame;
}

/*
 * If a period ends on the way back from the handler, the program never runs again. One that spins is at the
 * same place each time too, but its overflows happen there.
 */
static void watch_progress(struct ps_set *set, const struct ps_group *group, const struct ps_member *member,
                           uintptr_t address)
{
	struct ps_pause *pause = &set->pause;
	bool is_elsewhere = !ps_is_same_place(address, pause->address);

	if (counts_others(set) || group->pmu->kind != PS_PMU_CORE)
		return;
	pause->is_suspect |= member->sampling.period < (is_elsewhere ? SHORT_PERIOD : WAY_OUT);
	pause->tiny_periods += member->sampling.period < WAY_OUT;
	if (pause->stalls > MOST_STALLS)
		give_up(set, "the period is so short that the program cannot run between two overflows");
}

static bool take_sample(struct ps_set *set, struct ps_sample *sample)
{
	each_sampler (member, group, set->layout) {
		*sample = (struct ps_sample){.position = member->sampling.position};
		if (!member->overflows_due && member->page) {
			bool runs_on = set->layout->is_tight && !group->is_twin;

			member->overflows_due =
			        ps_page_take_overflows(member->page, runs_on, &sample->address);
			spend(member, group->is_twin ? 0 : member->overflows_due);
			if (runs_on && !member->allowance)
				give_up(set, piled_up);
		}
		if (member->overflows_due) {
			member->overflows_due--;
			watch_progress(set, group, member, sample->address);
			return true;
		}
	}
	return false;
}

/* Each overflow queues a signal, and one run of the handler serves them all. */
bool ps_set_next_sample(struct ps_set *set, struct ps_sample *sample)
{
	while (takes_samples(set) && is_sampled_here(set)) {
		if (take_sample(set, sample))
			return true;

		int fd = ps_sys_take_signal(set->pause.signal);
		if (fd < 0)
			break;
		note_signal(set, fd);
		if (set->options.inherit && ++set->pause.backlog > MOST_BACKLOG)
			give_up(set,
			        "overflows come faster than their handler takes them; use a longer period");
	}
	return false;
}

bool ps_set_end_samples(struct ps_set *set)
{
	struct ps_error error;

	set->pause.frame = 0;
	if (!is_sampled_here(set) || !takes_samples(set))
		return false;

	int cause = counts_others(set) ? ps_run_top_up(set->layout, &error)
	                               : ps_run_resume(set->layout, set->lone, &error);
	if (cause)
		ps_set_abandon(set, &error);
	return !cause && set->lone;
}

PS_ASIDE void fail_to_resume(struct ps_set *set, int result)
{
	struct ps_error error;

	ps_group_fail_switch(set->lone, result, &error);
	ps_set_abandon(set, &error);
}

void ps_set_resume(struct ps_set *set)
{
	int result = ps_group_enable(set->lone);

	if (ps_unlikely(result))
		fail_to_resume(set, result);
}
