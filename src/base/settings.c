/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/settings.h"

#include <stdlib.h>

#include "base/text.h"

#define YES "yes true on"
#define NO "no false off"

const char ps_default_tables[] = PMUSCOPE_TABLES_FOLDER;

static const char *unless_empty(const char *value)
{
	return value && *value ? value : NULL;
}

static const char *variable(const char *name)
{
	return unless_empty(secure_getenv(name));
}

static bool is_off(const char *value)
{
	uint64_t number;

	return !value || (ps_parse_number(value, &number) ? !number : ps_has_word(NO, value));
}

static bool read_switch(const char *name, struct ps_error *error)
{
	const char *value = variable(name);
	uint64_t number;

	if (is_off(value))
		return false;
	if (ps_parse_number(value, &number) || ps_has_word(YES, value))
		return true;
	ps_fail(error, PS_INVALID, "%s is \"%.64s\"; it takes 1 or 0", name, value);
	return false;
}

int ps_settings_from_environment(struct ps_settings *settings, struct ps_error *error)
{
	const char *backend = variable("PMUSCOPE_BACKEND"), *lists = variable("PMUSCOPE_LISTS"),
	           *tables = variable("PMUSCOPE_TABLES");

	error->cause = PS_OK;
	*settings = (struct ps_settings){
	        .sysroot = variable("PMUSCOPE_SYSROOT"),
	        .tables = tables ? tables : ps_default_tables,
	        .lists = lists ? lists : PMUSCOPE_LISTS_FOLDER,
	        .names_lists = lists,
	        .preset_file = unless_empty(getenv("PAPI_CSV_EVENT_FILE")),
	        .user_file = unless_empty(getenv("PAPI_USER_EVENTS_FILE")),
	        /* Any other value asks for explanations too, and must not be what stops the counting. */
	        .verbose = !is_off(variable("PMUSCOPE_VERBOSE")),
	        .stock = backend && !ps_compare_caseless(backend, "stock"),
	};
	settings->partial = read_switch("PMUSCOPE_PARTIAL", error);
	settings->keep = read_switch("PMUSCOPE_KEEP", error);
	if (backend && !settings->stock && ps_compare_caseless(backend, "pmuscope") != 0)
		ps_fail(error, PS_INVALID, "PMUSCOPE_BACKEND is \"%.64s\"; it takes stock or pmuscope",
		        backend);
	return (int)error->cause;
}
