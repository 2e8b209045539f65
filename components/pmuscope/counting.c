/* SPDX-License-Identifier: BSD-3-Clause */
/* Start, read, reset and stop. */
#include "eventset.h"
#include "overflow.h"
#include "papi_compat.h"

__attribute__((cold, noinline)) static int fail(struct pmuscope_eventset *eventset,
                                                const struct ps_error *error)
{
	int code = pmuscope_refuse(error);

	/* Nobody sees the timer's result, so the program's own next read is left to fail and stop the set. */
	if (!eventset->polling)
		pmuscope_mark_failed(eventset, code);
	return code;
}

static enum pmuscope_order order_of(const EventSetInfo_t *owner)
{
	enum pmuscope_order order = PMUSCOPE_SAME;

	for (int i = 0; i < owner->NumberOfEvents; i++) {
		if (owner->EventInfoArray[i].derived != NOT_DERIVED || owner->EventInfoArray[i].pos[0] < 0 ||
		    owner->EventInfoArray[i].pos[0] >= PMUSCOPE_MAX_EVENTS)
			return PMUSCOPE_COMPUTED;
		if (owner->EventInfoArray[i].pos[0] != i)
			order = PMUSCOPE_MOVED;
	}
	return order;
}

__attribute__((noinline)) static int prepare(struct pmuscope_eventset *eventset, struct ps_error *error)
{
	pmuscope_mark_running(eventset->owner);
	eventset->order = order_of(eventset->owner);
	return eventset->owner->state & PAPI_OVERFLOWING ? pmuscope_prepare_overflow(eventset, error) : PS_OK;
}

int pmuscope_start(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	eventset->failure = PAPI_OK;
	eventset->is_stopping = eventset->has_stopped = false;
	if ((eventset->order == PMUSCOPE_CHANGED ||
	     (eventset->owner->state & (PAPI_OVERFLOWING | PAPI_STOPPED))) &&
	    prepare(eventset, &error))
		return pmuscope_refuse(&error);
	return ps_set_start(eventset->set, &error) ? pmuscope_refuse(&error) : PAPI_OK;
}

static bool has_value(const struct pmuscope_eventset *eventset, const EventInfo_t *event)
{
	const struct pmuscope_formula *formula = pmuscope.formulas, *end = formula + pmuscope.formula_count;
	double operands[PS_CSV_MAX_OPERANDS];
	long long value;

	while (formula < end && formula->code != event->event_code)
		formula++;
	if (formula == end)
		return true;
	for (size_t i = 0; i < formula->expression->operand_count; i++)
		operands[i] = (double)eventset->values[event->pos[i]];
	return ps_expression_evaluate(formula->expression, operands, &value);
}

int pmuscope_check_formulas(struct pmuscope_eventset *eventset, long long *values)
{
	const EventSetInfo_t *owner = eventset->owner;
	struct ps_error error;

	for (int i = 0; i < owner->NumberOfEvents; i++) {
		if (owner->EventInfoArray[i].derived != DERIVED_POSTFIX ||
		    has_value(eventset, &owner->EventInfoArray[i]))
			continue;
		values[i] = 0;
		if (eventset->is_for_core)
			continue;
		ps_set_stop(eventset->set, eventset->values, &error);
		ps_fail_plainly(&error, PS_INVALID,
		                "the formula of an event divides by 0, or its value passes 63 bits");
		return fail(eventset, &error);
	}
	return PAPI_OK;
}

/* The core calls a set running from a little before its start until a little after its stop. */
static int read_stopped(struct pmuscope_eventset *eventset)
{
	const EventSetInfo_t *owner = eventset->owner;
	bool was_reset = !eventset->is_stopping;

	if (eventset->failure || eventset->polling)
		return eventset->failure ? eventset->failure : PAPI_ENOTRUN;
	for (int i = 0; i < owner->NumberOfEvents; i++)
		was_reset &= owner->sw_stop[i] == 0;
	if (was_reset)
		memset(eventset->values, 0, eventset->positions * sizeof *eventset->values);
	return PAPI_OK;
}

__attribute__((cold)) int pmuscope_fail_read(struct pmuscope_eventset *eventset, const struct ps_error *error)
{
	return error->cause == PS_NOT_RUNNING ? read_stopped(eventset) : fail(eventset, error);
}

int pmuscope_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	(void)flags;
	*values = eventset->values;
	if (!eventset->has_stopped && ps_set_read(eventset->set, eventset->values, &error))
		return pmuscope_fail_read(eventset, &error);
	return PAPI_OK;
}

int pmuscope_reset(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	return ps_set_reset(eventset->set, NULL, &error) ? fail(eventset, &error) : PAPI_OK;
}

__attribute__((cold)) int pmuscope_fail_stop(struct pmuscope_eventset *eventset, const struct ps_error *error)
{
	eventset->is_stopping = false;
	if (error->cause != PS_NOT_RUNNING)
		return fail(eventset, error);
	/* A handler has interrupted a start or a stop, and may never go back to it. */
	pmuscope_mark_stopped(eventset->owner);
	return pmuscope_refuse(error);
}

/* Our PAPI_stop has stopped the set already. The core's own calls, at a shutdown, do not pass through that.
 */
int pmuscope_stop(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	if (!eventset->has_stopped && ps_set_is_running(eventset->set) &&
	    ps_set_stop(eventset->set, eventset->values, &error))
		return pmuscope_fail_stop(eventset, &error);
	/* If a handler has stopped it too, the core must not flip its flags a second time. */
	eventset->is_stopping = eventset->has_stopped = false;
	return eventset->owner->state & PAPI_RUNNING ? PAPI_OK : PAPI_ENOTRUN;
}
