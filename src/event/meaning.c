/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/meaning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/topology.h"

void ps_meaning_free(struct ps_meaning *meaning)
{
	for (size_t i = 0; i < PS_COUNT(meaning->plans); i++)
		if (meaning->plans[i])
			ps_plan_free(meaning->plans[i]);
	free(meaning->expression);
	*meaning = (struct ps_meaning){0};
}

bool ps_has_domain(const char *name)
{
	static const char separators[] = ":.,/ ";
	enum ps_domain_type type;
	char key[16];

	while ((name = strpbrk(name, separators))) {
		int length = (int)strcspn(++name, "=");

		snprintf(key, sizeof key, "%.*s", length, name);
		if (name[length] && ps_domain_type_named(key, &type))
			return true;
	}
	return false;
}
