/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The few of PAPI's functions that must see a set before the core does. Rules.pmuscope gives the core's own
 * other names. For the sets of other components, and under PMUSCOPE_BACKEND=stock, these only pass the call
 * on.
 */
#include "papi_compat.h"

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN __typeof__(PAPI_read) pmuscope_core_read, pmuscope_core_accum, pmuscope_core_stop;
HIDDEN __typeof__(PAPI_start) pmuscope_core_start;
HIDDEN __typeof__(PAPI_overflow) pmuscope_core_overflow;
HIDDEN __typeof__(PAPI_read_ts) pmuscope_core_read_ts;
HIDDEN __typeof__(PAPI_add_event) pmuscope_add_for_core;

/* NULL unless it is one of ours that has had an event. */
static inline struct pmuscope_eventset *find(int handle)
{
	const DynamicArray_t *map = &_papi_hwi_system_info.global_eventset_map;
	const EventSetInfo_t *owner =
	        (unsigned)handle < (unsigned)map->totalSlots ? map->dataSlotArray[handle] : NULL;

	if (!owner || owner->CmpIdx < 0 || _papi_hwd[owner->CmpIdx]->read != pmuscope_read)
		return NULL;

	struct pmuscope_eventset *eventset = owner->ctl_state;
	return eventset && eventset->set && eventset->owner ? eventset : NULL;
}

/* 7.0 to 7.3: for a stopped set the core repeats its last values, though one that has failed has none. */
static int lasting_failure(const struct pmuscope_eventset *eventset)
{
	return eventset && eventset->failure ? pmuscope_lasting_failure(eventset) : PAPI_OK;
}

static bool is_computed_here(const struct pmuscope_eventset *eventset, const long long *values)
{
	return eventset && eventset->order >= PMUSCOPE_MOVED && values &&
	       (eventset->owner->state & PAPI_RUNNING);
}

__attribute__((noinline)) static int read_indirectly(int handle, long long *values)
{
	struct pmuscope_eventset *eventset = find(handle);
	long long counts[PMUSCOPE_MAX_EVENTS]; /* not the set's own, which another reader would overwrite */
	struct ps_error error;

	if (is_computed_here(eventset, values)) {
		const EventSetInfo_t *owner = eventset->owner;
		int cause = ps_set_read(eventset->set, counts, &error);

		for (int i = 0; !cause && i < owner->NumberOfEvents; i++)
			values[i] = counts[owner->EventInfoArray[i].pos[0]];
		if (cause != PS_NOT_RUNNING)
			return cause ? pmuscope_return(pmuscope_fail_read(eventset, &error)) : PAPI_OK;
	}

	int failure = lasting_failure(eventset);
	return failure ? pmuscope_return(failure) : pmuscope_core_read(handle, values);
}

/* Where the core would only copy the values, leaving it out saves a third of a read's instructions. */
static inline bool is_direct(const struct pmuscope_eventset *eventset, const long long *values)
{
	return eventset && eventset->order == PMUSCOPE_SAME && values &&
	       (eventset->owner->state & PAPI_RUNNING);
}

int PAPI_read(int EventSet, long long *values)
{
	struct pmuscope_eventset *eventset = find(EventSet);
	struct ps_error error;

	if (!is_direct(eventset, values))
		return read_indirectly(EventSet, values);
	if (!ps_set_read(eventset->set, values, &error))
		return PAPI_OK;
	return error.cause == PS_NOT_RUNNING ? read_indirectly(EventSet, values)
	                                     : pmuscope_return(pmuscope_fail_read(eventset, &error));
}

int PAPI_read_ts(int EventSet, long long *values, long long *cyc)
{
	int failure = lasting_failure(find(EventSet));

	return failure ? pmuscope_return(failure) : pmuscope_core_read_ts(EventSet, values, cyc);
}

/* 7.0 to 7.3: the core reads and then resets, which takes two reads and loses what lies between them. */
int PAPI_accum(int EventSet, long long *values)
{
	struct pmuscope_eventset *eventset = find(EventSet);
	long long counts[PMUSCOPE_MAX_EVENTS]; /* not the set's own, which a handler's read would overwrite */
	struct ps_error error;

	if (is_computed_here(eventset, values)) {
		const EventSetInfo_t *owner = eventset->owner;
		int cause = ps_set_reset(eventset->set, counts, &error);

		for (int i = 0; !cause && i < owner->NumberOfEvents; i++)
			values[i] += counts[owner->EventInfoArray[i].pos[0]];
		if (cause != PS_NOT_RUNNING)
			return cause ? pmuscope_return(pmuscope_fail_read(eventset, &error)) : PAPI_OK;
	}

	int failure = lasting_failure(eventset);
	return failure ? pmuscope_return(failure) : pmuscope_core_accum(EventSet, values);
}

/* 7.0 to 7.3: a start or a stop that a handler has cut short can leave a stopped set in its own way for ever.
 */
int PAPI_start(int EventSet)
{
	struct pmuscope_eventset *eventset = find(EventSet);

	if (eventset && !(eventset->owner->state & PAPI_RUNNING))
		pmuscope_unlist(eventset->owner);
	return pmuscope_core_start(EventSet);
}

/* 7.0 to 7.3: the core reads and then stops. A read after the stop is also the next start's baseline. */
int PAPI_stop(int EventSet, long long *values)
{
	struct pmuscope_eventset *eventset = find(EventSet);
	struct ps_error error;

	if (!eventset || !(eventset->owner->state & PAPI_RUNNING))
		return pmuscope_core_stop(EventSet, values);

	bool is_second = eventset->is_stopping; /* a handler's, within the program's */
	eventset->is_stopping = true;
	if (ps_set_stop(eventset->set, eventset->values, &error)) {
		if (error.cause != PS_NOT_RUNNING ||
		    !(is_second || _papi_hwi_is_sw_multiplex(eventset->owner)))
			return pmuscope_return(pmuscope_fail_stop(eventset, &error));
	} else if (eventset->order == PMUSCOPE_SAME && eventset->owner->state == PAPI_RUNNING) {
		pmuscope_end_plain_stop(eventset, values);
		return PAPI_OK;
	} else {
		eventset->has_stopped = true;
	}
	return pmuscope_core_stop(EventSet, values);
}

/* 7.0 to 7.3: for a component that cannot interrupt, the core polls without asking. */
int PAPI_overflow(int EventSet, int EventCode, int threshold, int flags, PAPI_overflow_handler_t handler)
{
	const struct pmuscope_eventset *eventset = find(EventSet);
	struct ps_error error;

	if (!eventset || eventset->side != PS_SIDE_UNCORE || threshold <= 0)
		return pmuscope_core_overflow(EventSet, EventCode, threshold, flags, handler);
	ps_fail_plainly(&error, PS_UNSUPPORTED, "cannot sample an uncore event: it counts a whole domain");
	return pmuscope_return(pmuscope_refuse(&error));
}

/*
 * 7.0 to 7.3: if a read of one of their own sets fails, the software multiplexer aborts and the high-level
 * API discards its whole report. Neither marks its sets.
 */
int pmuscope_add_for_core(int handle, int code)
{
	int result = PAPI_add_event(handle, code);
	struct pmuscope_eventset *eventset = find(handle);

	if (eventset)
		eventset->is_for_core = true;
	return result;
}
