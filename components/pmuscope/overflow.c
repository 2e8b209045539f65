/* SPDX-License-Identifier: BSD-3-Clause */
#include "overflow.h"

#include <errno.h>

enum {
	VECTOR_BITS = 64
};

static size_t position_of(const EventSetInfo_t *owner, int index)
{
	return (size_t)owner->EventInfoArray[index].pos[0];
}

/* The core does not renumber these lists when an earlier event leaves the set. */
static void renumber(EventSetInfo_t *owner)
{
	for (int i = 0; i < owner->overflow.event_counter; i++)
		owner->overflow.EventIndex[i] =
		        _papi_hwi_lookup_EventCodeIndex(owner, (unsigned)owner->overflow.EventCode[i]);
	for (int i = 0; i < owner->profile.event_counter; i++)
		owner->profile.EventIndex[i] =
		        _papi_hwi_lookup_EventCodeIndex(owner, (unsigned)owner->profile.EventCode[i]);
}

/* Where the event at a position stands in one of those lists, or -1. */
static int find(const EventSetInfo_t *owner, const int *indices, int count, size_t position)
{
	for (int i = 0; i < count; i++)
		if (position_of(owner, indices[i]) == position)
			return i;
	return -1;
}

static int find_overflow(const EventSetInfo_t *owner, size_t position)
{
	return find(owner, owner->overflow.EventIndex, owner->overflow.event_counter, position);
}

static int find_profile(const EventSetInfo_t *owner, size_t position)
{
	return find(owner, owner->profile.EventIndex, owner->profile.event_counter, position);
}

#define CLOSE_GAP(array, at, count)                                                                          \
	memmove(&(array)[at], &(array)[(at) + 1], (size_t)((count) - (at)) * sizeof(array)[0])

/* The core lists an overflow before it asks us, and leaves it there if we refuse. */
static void forget_overflow(EventSetInfo_t *owner, int at)
{
	EventSetOverflowInfo_t *list = &owner->overflow;
	int count = --list->event_counter;

	CLOSE_GAP(list->deadline, at, count);
	CLOSE_GAP(list->threshold, at, count);
	CLOSE_GAP(list->EventIndex, at, count);
	CLOSE_GAP(list->EventCode, at, count);
	list->flags = count ? list->flags | PAPI_OVERFLOW_HARDWARE : 0;
	if (!count)
		owner->state &= ~PAPI_OVERFLOWING;
}

/* A profile ends with its overflow. The core's clean-up ends overflows first, and then fails on the profiles.
 */
static void forget_orphan_profiles(EventSetInfo_t *owner)
{
	EventSetProfileInfo_t *list = &owner->profile;

	for (int at = list->event_counter - 1; at >= 0; at--) {
		if (find_overflow(owner, position_of(owner, list->EventIndex[at])) >= 0)
			continue;

		int count = --list->event_counter;
		CLOSE_GAP(list->prof, at, count); /* NOLINT(bugprone-sizeof-expression): it holds pointers */
		CLOSE_GAP(list->count, at, count);
		CLOSE_GAP(list->threshold, at, count);
		CLOSE_GAP(list->EventIndex, at, count);
		CLOSE_GAP(list->EventCode, at, count);
		if (!count) {
			owner->state &= ~PAPI_PROFILING;
			list->flags = 0;
		}
	}
}

static int sample(struct pmuscope_control *control, size_t position, int threshold, struct ps_error *error)
{
	if (threshold && position >= VECTOR_BITS)
		return ps_fail(error, PS_UNSUPPORTED,
		               "cannot sample %s: it must be among the set's first %d events",
		               control->natives[position]->name, VECTOR_BITS);
	if (threshold && (control->owner->profile.flags & (PAPI_PROFIL_DATA_EAR | PAPI_PROFIL_INST_EAR)))
		return ps_fail(error, PS_UNSUPPORTED,
		               "cannot profile by event address registers: only Itanium has them");
	if (threshold && !control->has_signal) {
		if (_papi_hwi_start_signal(PMUSCOPE_SIGNAL, NEED_CONTEXT, control->owner->CmpIdx))
			return ps_fail_errno(error, errno, "handle the signal for",
			                     control->natives[position]->name);
		control->has_signal = true;
	}
	return ps_set_sample(control->set, position, (uint64_t)threshold, PMUSCOPE_SIGNAL, error);
}

/* The arguments may be stale, so the core's whole list is applied instead. */
int pmuscope_set_overflow(EventSetInfo_t *owner, int index, int threshold)
{
	struct pmuscope_control *control = owner->ctl_state;
	int result = PAPI_OK;

	(void)index;
	(void)threshold;
	renumber(owner);
	for (size_t position = 0; position < control->positions; position++) {
		int at = find_overflow(owner, position);
		struct ps_error error;

		if (!control->natives[position] ||
		    !sample(control, position, at < 0 ? 0 : owner->overflow.threshold[at], &error))
			continue;
		result = pmuscope_refuse(&error);
		forget_overflow(owner, at);
		sample(control, position, 0, &error);
	}
	forget_orphan_profiles(owner);
	if (control->has_signal && !owner->overflow.event_counter) {
		_papi_hwi_stop_signal(PMUSCOPE_SIGNAL);
		control->has_signal = false;
	}
	return result;
}

int pmuscope_prepare_overflow(struct pmuscope_control *control, struct ps_error *error)
{
	EventSetInfo_t *owner = control->owner;

	renumber(owner);
	for (int i = 0; i < owner->overflow.event_counter; i++) {
		size_t position = position_of(owner, owner->overflow.EventIndex[i]);

		if (control->is_shared[position])
			return ps_fail(error, PS_UNSUPPORTED, "cannot sample %s: it counts a whole domain",
			               control->natives[position]->name);
		/* Counts begin at 0 again, but the core would wait for the last run's deadline. */
		owner->overflow.deadline[i] = owner->overflow.threshold[i];
	}
	return PS_OK;
}

static void deliver(EventSetInfo_t *owner, const struct ps_sample *sample, _papi_hwi_context_t context)
{
	vptr_t address = sample->address ? (vptr_t)sample->address : GET_OVERFLOW_ADDRESS(context);
	int profile = find_profile(owner, sample->position);

	if (profile >= 0)
		_papi_hwi_dispatch_profile(owner, address, 0, profile);
	else if (owner->overflow.handler)
		owner->overflow.handler(owner->EventSetIndex, address, (long long)(1ULL << sample->position),
		                        context.ucontext);
}

static void deliver_samples(EventSetInfo_t *const *running, _papi_hwi_context_t context)
{
	EventSetInfo_t *owner = *running;
	struct ps_set *set = ((struct pmuscope_control *)owner->ctl_state)->set;
	struct ps_sample sample;

	ps_set_pause(set, context.si->si_fd);
	while (ps_set_next_sample(set, &sample)) {
		deliver(owner, &sample, context);
		if (*running != owner) /* the program's handler stopped the set, and may have destroyed it */
			return;
		set = ((struct pmuscope_control *)owner->ctl_state)->set;
	}
	ps_set_resume(set);
}

static void poll_overflows(ThreadInfo_t *thread, EventSetInfo_t *const *running, _papi_hwi_context_t context)
{
	EventSetInfo_t *owner = *running;
	struct pmuscope_control *control = owner->ctl_state;

	if (!control->counting)
		return;
	control->polling = true;
	_papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0, &thread,
	                                   owner->CmpIdx);
	if (owner->ctl_state == control)
		control->polling = false;
}

void pmuscope_dispatch(int signal, hwd_siginfo_t *info, void *context)
{
	ThreadInfo_t *thread = _papi_hwi_lookup_thread(0);
	_papi_hwi_context_t interrupted = {info, context};
	int saved_errno = errno;

	if (!thread)
		return;

	EventSetInfo_t *const *running =
	        &thread->running_eventset[pmuscope_slots[PS_SIDE_CORE].cmp_info.CmpIdx];
	if (*running && signal == PMUSCOPE_SIGNAL)
		deliver_samples(running, interrupted);
	else if (*running && pmuscope_is_polled(*running))
		poll_overflows(thread, running, interrupted);
	errno = saved_errno;
}
