/* SPDX-License-Identifier: BSD-3-Clause */
/* Start, read, reset and stop. */
#include "eventset.h"
#include "overflow.h"
#include "papi_compat.h"

__attribute__((cold, noinline)) static int fail(struct pmuscope_eventset *eventset,
                                                const struct ps_error *error)
{
	eventset->counting = false;
	/* Nobody sees the timer's result, so the program's own next read is left to fail and stop the set. */
	if (!eventset->polling)
		pmuscope_mark_stopped(eventset->owner);
	return pmuscope_refuse(error);
}

int pmuscope_start(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	if ((eventset->owner->state & PAPI_OVERFLOWING) && pmuscope_prepare_overflow(eventset, &error))
		return pmuscope_refuse(&error);
	if (ps_set_start(eventset->set, &error))
		return pmuscope_refuse(&error);
	eventset->counting = true;
	return PAPI_OK;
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

/* The core would turn a division by 0 into the most negative number. Its timers cannot take an error. */
__attribute__((noinline)) static int check_formulas(struct pmuscope_eventset *eventset)
{
	const EventSetInfo_t *owner = eventset->owner;
	struct ps_error error;

	for (int i = 0; i < owner->NumberOfEvents && !eventset->polling && !eventset->is_for_multiplexer;
	     i++) {
		if (owner->EventInfoArray[i].derived != DERIVED_POSTFIX ||
		    has_value(eventset, &owner->EventInfoArray[i]))
			continue;
		ps_set_stop(eventset->set, &error);
		ps_fail_plainly(&error, PS_INVALID,
		                "the formula of an event divides by 0, or its value passes 63 bits");
		return fail(eventset, &error);
	}
	return PAPI_OK;
}

int pmuscope_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	(void)flags;
	*values = eventset->values;
	if (ps_set_read(eventset->set, eventset->values, &error))
		return fail(eventset, &error);
	return pmuscope.formula_count ? check_formulas(eventset) : PAPI_OK;
}

int pmuscope_reset(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	return ps_set_reset(eventset->set, &error) ? fail(eventset, &error) : PAPI_OK;
}

int pmuscope_stop(hwd_context_t *context, hwd_control_state_t *state)
{
	struct pmuscope_eventset *eventset = state;
	struct ps_error error;

	(void)context;
	eventset->counting = false;
	return ps_set_stop(eventset->set, &error) ? fail(eventset, &error) : PAPI_OK;
}
