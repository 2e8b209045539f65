/* SPDX-License-Identifier: BSD-3-Clause */
#include "overflow.h"

#include <errno.h>

#include "papi_compat.h"

enum {
	VECTOR_BITS = 64
};

static size_t position_of(const EventSetInfo_t *owner, int index)
{
	return (size_t)owner->EventInfoArray[index].pos[0];
}

/* Where the event at a position stands in the core's list of overflows or of profiles, or -1. */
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

static int sample(struct pmuscope_eventset *eventset, size_t position, int threshold, struct ps_error *error)
{
	if (threshold && position >= VECTOR_BITS)
		return ps_fail(error, PS_UNSUPPORTED,
		               "cannot sample %s: it must be among the set's first %d events",
		               eventset->natives[position]->name, VECTOR_BITS);
	if (threshold && (eventset->owner->profile.flags & (PAPI_PROFIL_DATA_EAR | PAPI_PROFIL_INST_EAR)))
		return ps_fail(error, PS_UNSUPPORTED,
		               "cannot profile by event address registers: only Itanium has them");
	if (threshold && !eventset->has_signal) {
		if (_papi_hwi_start_signal(PMUSCOPE_SIGNAL, NEED_CONTEXT, eventset->owner->CmpIdx))
			return ps_fail_errno(error, errno, "handle the signal for",
			                     eventset->natives[position]->name);
		eventset->has_signal = true;
	}
	return ps_set_sample(eventset->set, position, (uint64_t)threshold, PMUSCOPE_SIGNAL, error);
}

/* The arguments may be stale, so the core's whole list is applied instead. */
int pmuscope_set_overflow(EventSetInfo_t *owner, int index, int threshold)
{
	struct pmuscope_eventset *eventset = owner->ctl_state;
	int result = PAPI_OK;

	(void)index;
	(void)threshold;
	pmuscope_renumber_overflows(owner);
	for (size_t position = 0; position < eventset->positions; position++) {
		int at = find_overflow(owner, position);
		struct ps_error error;

		if (!eventset->natives[position] ||
		    !sample(eventset, position, at < 0 ? 0 : owner->overflow.threshold[at], &error))
			continue;
		result = pmuscope_refuse(&error);
		pmuscope_forget_overflow(owner, at);
		sample(eventset, position, 0, &error);
	}
	pmuscope_forget_orphan_profiles(owner);
	if (eventset->has_signal && !owner->overflow.event_counter) {
		_papi_hwi_stop_signal(PMUSCOPE_SIGNAL);
		eventset->has_signal = false;
	}
	return result;
}

int pmuscope_prepare_overflow(struct pmuscope_eventset *eventset, struct ps_error *error)
{
	EventSetInfo_t *owner = eventset->owner;

	/* The signal would find no running set: the core files it under the thread that made it. */
	if (!pmuscope_is_polled(owner) && _papi_hwi_lookup_thread(0) != owner->master)
		return ps_fail_plainly(error, PS_INVALID,
		                       "a set that overflows must be started by the thread that created it");
	pmuscope_renumber_overflows(owner);
	pmuscope_reset_deadlines(owner);
	for (int i = 0; i < owner->overflow.event_counter; i++) {
		size_t position = position_of(owner, owner->overflow.EventIndex[i]);

		if (eventset->is_uncore[position])
			return ps_fail_joined(error, PS_UNSUPPORTED, "cannot sample ",
			                      eventset->natives[position]->name,
			                      ": it counts a whole domain");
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

static struct ps_set *set_of(const EventSetInfo_t *owner)
{
	return ((const struct pmuscope_eventset *)owner->ctl_state)->set;
}

/* Returns the set if it has yet to resume. */
__attribute__((noinline)) static struct ps_set *deliver_samples(EventSetInfo_t *const *running,
                                                                hwd_siginfo_t *info, ucontext_t *program)
{
	_papi_hwi_context_t context = {info, program};
	EventSetInfo_t *owner = *running;
	struct ps_sample sample;
	int saved_errno = errno;

	ps_set_begin_samples(set_of(owner),
	                     &(struct ps_interruption){.signal = PMUSCOPE_SIGNAL,
	                                               .fd = info->si_fd,
	                                               .frame = (uintptr_t)__builtin_frame_address(0),
	                                               .address = (uintptr_t)GET_OVERFLOW_ADDRESS(context),
	                                               .registers = &program->uc_mcontext,
	                                               .size = sizeof program->uc_mcontext});
	/* The program's handler may stop the set, and destroy it. */
	while (*running == owner && ps_set_next_sample(set_of(owner), &sample))
		deliver(owner, &sample, context);

	bool resumes = *running == owner && ps_set_end_samples(set_of(owner));
	errno = saved_errno;
	return resumes ? set_of(owner) : NULL;
}

__attribute__((noinline)) static void poll_overflows(ThreadInfo_t *thread, EventSetInfo_t *owner,
                                                     _papi_hwi_context_t context)
{
	struct pmuscope_eventset *eventset = owner->ctl_state;
	int saved_errno = errno;

	if (!pmuscope_is_polled(owner) || !ps_set_is_running(eventset->set))
		return;
	eventset->polling = true;
	_papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0, &thread,
	                                   owner->CmpIdx);
	if (owner->ctl_state == eventset)
		eventset->polling = false;
	errno = saved_errno;
}

void pmuscope_dispatch(int signal, hwd_siginfo_t *info, void *context)
{
	ThreadInfo_t *thread = _papi_hwi_lookup_thread(0);
	EventSetInfo_t *const *running =
	        thread ? &thread->running_eventset[pmuscope.vectors[PS_SIDE_CORE].cmp_info.CmpIdx] : NULL;

	if (!running || !*running)
		return;
	if (signal != PMUSCOPE_SIGNAL) {
		poll_overflows(thread, *running, (_papi_hwi_context_t){info, context});
		return;
	}
	ps_set_pause(set_of(*running));

	struct ps_set *paused = deliver_samples(running, info, context);
	if (paused)
		ps_set_resume(paused);
}
