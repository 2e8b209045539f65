/* SPDX-License-Identifier: BSD-3-Clause */
#include "capabilities.h"

#include "machine/capability.h"
#include "natives.h"
#include "slots.h"

/* The core leaves the prefix off for a component whose short name has "pe" in it, so the names carry it. */
#define PREFIX "pmuscope:::"

static struct ps_capabilities *the_list;

/* A capability's id is its place among those that have been named or listed. */
static struct known {
	const struct ps_capability *capability;
	int code;
} * known;
static size_t known_count;

static struct ps_capabilities *get_list(void)
{
	const char *backend = pmuscope_settings()->stock ? "stock" : "pmuscope";
	struct ps_catalog *catalog;
	struct ps_error error;

	if (!the_list && (pmuscope_catalog(&catalog, &error) ||
	                  ps_capabilities_new(&the_list, ps_catalog_machine(catalog), backend, &error)))
		pmuscope_refuse(&error);
	return the_list;
}

void pmuscope_capabilities_close(void)
{
	if (the_list)
		ps_capabilities_free(the_list);
	free(known);
	the_list = NULL;
	known = NULL;
	known_count = 0;
}

static int answer(const struct ps_capability *capability, unsigned *code)
{
	size_t id = 0;

	if (!capability)
		return PAPI_ENOEVNT;
	while (id < known_count && known[id].capability != capability)
		id++;
	if (id == known_count) {
		struct known *grown = reallocarray(known, known_count + 1, sizeof *grown);
		int papi_code = grown ? pmuscope_new_code(&_pmuscope_vector, (unsigned)id) : PAPI_ENOMEM;

		if (grown)
			known = grown;
		if (papi_code < 0)
			return papi_code;
		known[known_count++] = (struct known){capability, papi_code};
	}
	return pmuscope_answer((unsigned)known[id].code, code);
}

static const struct ps_capability *capability_of(unsigned id)
{
	pmuscope_lock();
	const struct ps_capability *capability = id < known_count ? known[id].capability : NULL;
	pmuscope_unlock();
	return capability;
}

static int name_to_code(const char *name, unsigned *code)
{
	/* Uncore PMUs that did not fit into their own component's list are in ours. */
	if (strstr(name, "::"))
		return _pmuscope_vector.cmp_info.pmu_names[0]
		               ? pmuscope_name_to_code(PS_SIDE_UNCORE, name, code)
		               : PAPI_ENOEVNT;
	pmuscope_lock();
	int result = get_list() ? answer(ps_capabilities_find(the_list, name), code) : PAPI_ENOEVNT;
	pmuscope_unlock();
	return result;
}

/* The first that holds after `previous`, which may be NULL. Counts them all on the way. */
static const struct ps_capability *successor(const struct ps_capability *previous)
{
	const struct ps_capability *next = NULL;
	bool passed = !previous;
	int holding = 0;

	for (size_t i = 0; i < ps_capabilities_count(the_list); i++) {
		const struct ps_capability *capability = ps_capabilities_at(the_list, i);

		holding += capability != NULL;
		if (passed && !next)
			next = capability;
		passed |= capability == previous;
	}
	_pmuscope_vector.cmp_info.num_native_events = holding;
	return next;
}

static int enumerate(unsigned *id, int modifier)
{
	const struct ps_capability *previous = modifier == PAPI_ENUM_EVENTS ? capability_of(*id) : NULL;

	if (!previous && modifier != PAPI_ENUM_FIRST)
		return PAPI_ENOEVNT;
	pmuscope_lock();
	int result = get_list() ? answer(successor(previous), id) : PAPI_ENOEVNT;
	pmuscope_unlock();
	return result;
}

static int code_to_name(unsigned id, char *name, int size)
{
	const struct ps_capability *capability = capability_of(id);

	if (!capability)
		return PAPI_ENOEVNT;
	return snprintf(name, (size_t)size, PREFIX "%s", capability->string) < size ? PAPI_OK : PAPI_EBUF;
}

static int code_to_info(unsigned id, PAPI_event_info_t *info)
{
	const struct ps_capability *capability = capability_of(id);

	if (!capability)
		return PAPI_ENOEVNT;
	SET_TEXT(info->long_descr, capability->meaning);
	SET_TEXT(info->short_descr,
	         capability->is_architectural ? "architecture-dependent" : "architecture-independent");
	info->value_type = PAPI_VALUETYPE_ABSOLUTE;
	return code_to_name(id, info->symbol, sizeof info->symbol);
}

/* Positions stay and codes are restored, since the core mends neither after a removal. */
static int update(hwd_control_state_t *state, NativeInfo_t *list, int count, hwd_context_t *context)
{
	struct pmuscope_capability_set *set = state;
	int codes[PMUSCOPE_MAX_CAPABILITIES] = {0};

	(void)context;
	for (int i = 0; i < count; i++)
		if (list[i].ni_position >= 0)
			list[i].ni_papi_code = codes[list[i].ni_position] = set->codes[list[i].ni_position];
	for (int i = 0, position = 0; i < count; i++) {
		const struct ps_capability *capability = capability_of((unsigned)list[i].ni_event);

		if (list[i].ni_position >= 0)
			continue;
		if (!capability)
			return PAPI_ENOEVNT;
		while (codes[position])
			position++;
		codes[position] = list[i].ni_papi_code;
		set->values[position] = capability->number;
		list[i].ni_position = position;
	}
	memcpy(set->codes, codes, sizeof codes);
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
	vector->cmp_info.num_native_events = -1;
	if (pmuscope_wants_totals() && get_list())
		successor(NULL);
}
