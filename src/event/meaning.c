/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/meaning.h"

#include <stdlib.h>

#include "event/name.h"

void ps_meaning_free(struct ps_meaning *meaning)
{
	for (size_t i = 0; i < PS_COUNT(meaning->plans); i++)
		ps_plan_free(meaning->plans[i]);
	free(meaning->expression);
	*meaning = (struct ps_meaning){0};
}

bool ps_has_domain(const char *name)
{
	enum ps_domain_type type;
	struct ps_error ignored;
	struct ps_name parsed;

	if (ps_name_begin(&parsed, name, &ignored) || ps_name_split(&parsed, ":.", &ignored))
		return false;
	ps_name_each_own (field, &parsed)
		if (field->value && ps_domain_type_named(field->key, &type))
			return true;
	return false;
}
