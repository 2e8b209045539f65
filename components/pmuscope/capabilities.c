/* SPDX-License-Identifier: BSD-3-Clause */
#include "capabilities.h"

#include "base/text.h"
#include "papi_compat.h"
#include "probe/capability.h"

/* The core leaves the prefix off for a component whose short name has "pe" in it, so the names carry it. */
#define PREFIX "pmuscope:::"

static struct ps_capabilities *get_list(void)
{
	struct ps_catalog *catalog;
	struct ps_error error;

	if (!pmuscope.capabilities && (pmuscope_catalog(&catalog, &error) ||
	                               ps_capabilities_new(&pmuscope.capabilities, ps_catalog_prober(catalog),
	                                                   pmuscope.settings.stock, &error)))
		pmuscope_refuse(&error);
	return pmuscope.capabilities;
}

static int answer(const struct ps_capability *capability, unsigned *code)
{
	if (!capability)
		return PAPI_ENOEVNT;

	const struct pmuscope_native *native =
	        pmuscope_native_intern(PMUSCOPE_CAPABILITIES, capability->string);
	return native ? pmuscope_answer(native->code, code) : PAPI_ENOMEM;
}

/* NULL if it no longer holds, as may be so in a child that has initialised again. */
static const struct ps_capability *capability_of(unsigned id, const struct pmuscope_native **native)
{
	pmuscope_lock();
	*native = pmuscope_native_at(id);

	const struct ps_capability *capability =
	        *native && get_list() ? ps_capabilities_find(pmuscope.capabilities, (*native)->name) : NULL;
	pmuscope_unlock();
	return capability;
}

static int name_to_code(const char *name, unsigned *code)
{
	/* Uncore PMUs that did not fit into their own component's list are in ours. */
	if (strstr(name, "::"))
		return pmuscope.own_vector->cmp_info.pmu_names[0]
		               ? pmuscope_name_to_code(PS_SIDE_UNCORE, name, code)
		               : PAPI_ENOEVNT;
	pmuscope_lock();
	int result =
	        get_list() ? answer(ps_capabilities_find(pmuscope.capabilities, name), code) : PAPI_ENOEVNT;
	pmuscope_unlock();
	return result;
}

void pmuscope_capability_explain(const char *name)
{
	const char *rest = ps_text_after(name, PREFIX);
	struct ps_error error;

	if (!rest || strstr(rest, "::"))
		return;
	if (!ps_capability_check(rest, &error))
		ps_fail(&error, PS_NO_EVENT, "the capability %.128s does not hold", rest);
	pmuscope_explain(error.text);
}

/* The first that holds after `previous`, which may be NULL.  */
static const struct ps_capability *successor(const struct ps_capability *previous)
{
	const struct ps_capability *next = NULL;
	bool passed = !previous;

	for (size_t i = 0; i < ps_capabilities_count(pmuscope.capabilities); i++) {
		const struct ps_capability *capability = ps_capabilities_at(pmuscope.capabilities, i);

		if (passed && !next)
			next = capability;
		passed |= capability == previous;
	}

	return next;
}

static int enumerate(unsigned *id, int modifier)
{
	const struct pmuscope_native *native;
	const struct ps_capability *previous =
	        modifier == PAPI_ENUM_EVENTS ? capability_of(*id, &native) : NULL;

	if (!previous && modifier != PAPI_ENUM_FIRST)
		return PAPI_ENOEVNT;
	pmuscope_lock();
	int result = get_list() ? answer(successor(previous), id) : PAPI_ENOEVNT;
	pmuscope_unlock();
	return result;
}

static int code_to_name(unsigned id, char *name, int size)
{
	const struct pmuscope_native *native;
	const struct ps_capability *capability = capability_of(id, &native);

	if (!capability)
		return PAPI_ENOEVNT;
	return snprintf(name, (size_t)size, PREFIX "%s", capability->string) < size ? PAPI_OK : PAPI_EBUF;
}

static int code_to_info(unsigned id, PAPI_event_info_t *info)
{
	const struct pmuscope_native *native;
	const struct ps_capability *capability = capability_of(id, &native);

	if (!capability)
		return PAPI_ENOEVNT;
	SET_TEXT(info->long_descr, capability->meaning);
	SET_TEXT(info->short_descr,
	         capability->is_architectural ? "architecture-dependent" : "architecture-independent");
	info->value_type = PAPI_VALUETYPE_ABSOLUTE;
	return code_to_name(id, info->symbol, sizeof info->symbol);
}

static int update(hwd_control_state_t *state, NativeInfo_t *list, int count, hwd_context_t *context)
{
	struct pmuscope_capability_set *set = state;
	bool listed[PMUSCOPE_MAX_CAPABILITIES] = {0};

	(void)context;
	pmuscope_restore_codes(list, count, set->natives, listed);
	for (int i = 0, position = 0; i < count; i++) {
		if (list[i].ni_position >= 0)
			continue;
		while (listed[position])
			position++;

		const struct ps_capability *capability =
		        capability_of((unsigned)list[i].ni_event, &set->natives[position]);
		if (!capability)
			return PAPI_ENOEVNT;
		set->values[position] = capability->number;
		list[i].ni_position = position++;
	}
	return PAPI_OK;
}

static int read_numbers(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags)
{
	(void)context;
	(void)flags;
	*values = ((struct pmuscope_capability_set *)state)->values;
	return PAPI_OK;
}

static int init_set(hwd_control_state_t *state)
{
	(void)state;
	return PAPI_OK;
}

static int ignore_domain(hwd_control_state_t *state, int domain)
{
	(void)domain;
	return init_set(state);
}

static int stay_constant(hwd_context_t *context, hwd_control_state_t *state)
{
	(void)context;
	return init_set(state);
}

void pmuscope_capabilities_serve(papi_vector_t *vector)
{
	vector->ntv_name_to_code = name_to_code;
	vector->ntv_enum_events = enumerate;
	vector->ntv_code_to_name = code_to_name;
	vector->ntv_code_to_info = code_to_info;
	vector->init_control_state = init_set;
	vector->update_control_state = update;
	vector->set_domain = ignore_domain;
	vector->start = vector->stop = vector->reset = stay_constant;
	vector->read = read_numbers;
	vector->cmp_info.num_native_events = PMUSCOPE_MAX_CAPABILITIES;
}
