/* SPDX-License-Identifier: BSD-3-Clause */
/* Start, read, reset and stop, and bringing the core's view of a set in line when one of them fails. */
#include "control.h"
#include "overflow.h"

/* The core returns early from a failed call, and would take the set for running ever after. */
static void mark_stopped(EventSetInfo_t *owner)
{
	EventSetInfo_t **running = owner->state & PAPI_CPU_ATTACHED ? owner->CpuInfo->running_eventset
	                                                            : owner->master->running_eventset;

	if (!(owner->state & PAPI_RUNNING))
		return;
	if (pmuscope_is_polled(owner)) {
		_papi_hwi_stop_timer(_papi_os_info.itimer_num, _papi_os_info.itimer_sig);
		_papi_hwi_stop_signal(_papi_os_info.itimer_sig);
	}
	if (running[owner->CmpIdx] == owner)
		running[owner->CmpIdx] = NULL;
	owner->state = (owner->state & ~PAPI_RUNNING) | PAPI_STOPPED;
	/* A read of a stopped set repeats these without asking us. They must not pass for counts. */
	for (int i = 0; i < owner->NumberOfEvents; i++)
		owner->sw_stop[i] = -1;
}

__attribute__((cold, noinline)) static int fail(struct pmuscope_control *control,
                                                const struct ps_error *error)
{
	control->counting = false;
	/* Nobody sees the timer's result, so the program's own next read is left to fail and stop the set. */
	if (!control->polling)
		mark_stopped(control->owner);
	return pmuscope_refuse(error);
}

int pmuscope_start(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_control *control = state;
	struct ps_error error;

	(void)context;
	if ((control->owner->state & PAPI_OVERFLOWING) && pmuscope_prepare_overflow(control, &error))
		return pmuscope_refuse(&error);
	if (ps_set_start(control->set, &error))
		return pmuscope_refuse(&error);
	control->counting = true;
	return PAPI_OK;
}

int pmuscope_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags)
{
	struct pmuscope_control *control = state;
	struct ps_error error;

	(void)context;
	(void)flags;
	*values = control->values;
	return ps_set_read(control->set, control->values, &error) ? fail(control, &error) : PAPI_OK;
}

int pmuscope_reset(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_control *control = state;
	struct ps_error error;

	(void)context;
	return ps_set_reset(control->set, &error) ? fail(control, &error) : PAPI_OK;
}

int pmuscope_stop(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_control *control = state;
	struct ps_error error;

	(void)context;
	control->counting = false;
	return ps_set_stop(control->set, &error) ? fail(control, &error) : PAPI_OK;
}
