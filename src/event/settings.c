/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/catalog.h"

#include <stdlib.h>

#include "event/text.h"

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static bool is_among(const char *value, const char *words)
{
	char word[16];

	while (ps_next_word(&words, word, sizeof word))
		if (!ps_compare_caseless(word, value))
			return true;
	return false;
}

/* A mistake in one variable does not keep the others from being read. */
int ps_settings_from_environment(struct ps_settings *settings, struct ps_error *error)
{
	static const char yes[] = "1 yes true on";
	static const char no[] = "0 no false off";
	const struct {
		const char *name, *on, *off, *choices;
		bool *value;
	} switches[] = {
	        {"PMUSCOPE_VERBOSE", yes, no, "1 or 0", &settings->verbose},
	        {"PMUSCOPE_PARTIAL", yes, no, "1 or 0", &settings->partial},
	        {"PMUSCOPE_RELEASE", yes, no, "1 or 0", &settings->release},
	        {"PMUSCOPE_BACKEND", "stock", "pmuscope", "stock or pmuscope", &settings->stock},
	};
	int cause = PS_OK;

	settings->sysroot = variable("PMUSCOPE_SYSROOT");
	settings->tables = variable("PMUSCOPE_TABLES");
	for (size_t i = 0; i < PS_COUNT(switches); i++) {
		const char *value = variable(switches[i].name);

		*switches[i].value = value && is_among(value, switches[i].on);
		if (value && !*switches[i].value && !is_among(value, switches[i].off))
			cause = ps_fail(error, PS_INVALID, "%s is \"%.64s\"; it takes %s", switches[i].name,
			                value, switches[i].choices);
	}
	return cause;
}
