/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Rules.pmuscope has PAPI's own functions call these instead of some of the core's inner ones. Under
 * PMUSCOPE_BACKEND=stock they only pass the call on.
 */
#include "capabilities.h"
#include "natives.h"
#include "papi_compat.h"
#include "terms.h"

#define HOOK(name) __attribute__((visibility("hidden"))) __typeof__(_papi_hwi_##name) pmuscope_hook_##name

HOOK(add_event);
HOOK(eventcode_to_native);
HOOK(get_native_event_info);
HOOK(get_preset_event_info);
HOOK(native_code_to_name);
HOOK(native_name_to_code);
HOOK(query_native_event);
HOOK(read);
HOOK(set_papi_event_code);
HOOK(shutdown_thread);
__attribute__((visibility("hidden"))) char *pmuscope_hook_strtok(char *text, const char *separators);

static bool is_serving(void)
{
	return pmuscope.is_open && !pmuscope.settings.stock;
}

/* 7.0 to 7.3: whatever touches a native event uses the thread's record, and crashes if there is none yet. */
static int know_thread(void)
{
	ThreadInfo_t *thread;

	return is_serving() ? _papi_hwi_lookup_or_create_thread(&thread, 0) : PAPI_OK;
}

int pmuscope_hook_eventcode_to_native(int code)
{
	return know_thread() ? PAPI_ENOMEM : _papi_hwi_eventcode_to_native(code);
}

int pmuscope_hook_get_native_event_info(unsigned code, PAPI_event_info_t *info)
{
	return know_thread() ? PAPI_ENOMEM : _papi_hwi_get_native_event_info(code, info);
}

int pmuscope_hook_native_code_to_name(unsigned code, char *name, int size)
{
	return know_thread() ? PAPI_ENOMEM : _papi_hwi_native_code_to_name(code, name, size);
}

/* 7.0 to 7.3: the core asks no disabled component, so an uncore event that is forbidden would not exist. */
static int refuse_native(const char *name, int result)
{
	struct ps_meaning meaning;
	struct ps_error error;

	if (!name || !is_serving() || pmuscope.vectors[PS_SIDE_UNCORE].cmp_info.disabled != PAPI_EPERM)
		return result;
	pmuscope_lock();
	int cause = ps_catalog_resolve(pmuscope.catalog, PS_ANY_SIDE, name, &meaning, &error);
	if (!cause)
		ps_meaning_free(&meaning);
	pmuscope_unlock();
	return cause == PS_NO_PERMISSION ? pmuscope_refuse(&error) : result;
}

int pmuscope_hook_native_name_to_code(const char *name, int *code)
{
	int result = know_thread() ? PAPI_ENOMEM : _papi_hwi_native_name_to_code(name, code);

	if (result && name)
		pmuscope_capability_explain(name);
	return result && result != PAPI_EPERM ? refuse_native(name, result) : result;
}

/* 7.0 to 7.3: any code passes. TAU drops an event that fails here, but all its events if an add fails. */
int pmuscope_hook_query_native_event(unsigned code)
{
	int result = know_thread() ? PAPI_ENOMEM : _papi_hwi_query_native_event(code);

	if (result || !is_serving())
		return result;
	return pmuscope_query((unsigned)_papi_hwi_eventcode_to_native((int)code), code);
}

void pmuscope_hook_set_papi_event_code(unsigned code, int update)
{
	if (!know_thread())
		_papi_hwi_set_papi_event_code(code, update);
}

/* 7.0 to 7.3: the core refuses an unavailable preset as one that does not exist, without asking us why. */
static int refuse_preset(void)
{
	struct ps_catalog *catalog;
	struct ps_error error;

	pmuscope_lock();
	int cause = pmuscope_catalog(&catalog, &error);
	if (!cause)
		cause = ps_catalog_access(catalog, PS_SIDE_CORE, &error);
	pmuscope_unlock();
	return cause ? pmuscope_refuse(&error) : PAPI_ENOEVNT;
}

int pmuscope_hook_add_event(EventSetInfo_t *owner, int code)
{
	int result = know_thread() ? PAPI_ENOMEM : _papi_hwi_add_event(owner, code);

	return result == PAPI_ENOEVNT && IS_PRESET(code) && is_serving() ? refuse_preset() : result;
}

int pmuscope_hook_get_preset_event_info(int code, PAPI_event_info_t *info)
{
	int result = know_thread() ? PAPI_ENOMEM : _papi_hwi_get_preset_event_info(code, info);

	if (!result && is_serving())
		pmuscope_describe_terms(info);
	return result;
}

/* 7.0 to 7.3: the core turns a division by 0 into the most negative number. */
int pmuscope_hook_read(hwd_context_t *context, EventSetInfo_t *owner, long long *values)
{
	int result = _papi_hwi_read(context, owner, values);

	if (result || !pmuscope.formula_count || _papi_hwd[owner->CmpIdx]->read != pmuscope_read)
		return result;
	return pmuscope_check_formulas(owner->ctl_state, values);
}

int pmuscope_hook_shutdown_thread(ThreadInfo_t *thread, int is_forced)
{
	if (is_serving())
		pmuscope_remove_sets_of(thread);
	return _papi_hwi_shutdown_thread(thread, is_forced);
}

/* From 7.2: each look-up of a preset by its name would end the program's own walk through a list of names. */
char *pmuscope_hook_strtok(char *text, const char *separators)
{
	static _Thread_local char *rest;

	return is_serving() ? strtok_r(text, separators, &rest) : strtok(text, separators);
}
