/* SPDX-License-Identifier: BSD-3-Clause */
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/concept.h"

#include <cmocka.h>

static void every_concept_is_found_in_either_case(void **state)
{
	(void)state;
	for (size_t i = 0; i < ps_concept_count; i++) {
		char lower[64] = "";

		for (size_t c = 0; ps_concepts[i].name[c]; c++)
			lower[c] = (char)tolower(ps_concepts[i].name[c]);
		assert_ptr_equal(ps_concept_named(ps_concepts[i].name), &ps_concepts[i]);
		assert_ptr_equal(ps_concept_named(lower), &ps_concepts[i]);
	}
}

static void near_names_are_not_found(void **state)
{
	static const char *const names[] = {"",     "SLOT", "SLOTS_", "TOT_INS ", "PAPI_TOT_INS",
	                                    "\xff", "ZZZ",  NULL};

	(void)state;
	for (const char *const *name = names; *name; name++)
		assert_null(ps_concept_named(*name));
}

static FILE *open_manual(void)
{
	const char *root = getenv("top_srcdir");
	char path[4096];

	snprintf(path, sizeof path, "%s/doc/concepts.md", root ? root : ".");
	return fopen(path, "r");
}

/* A definition is a row of a table whose heading starts with "Concept". */
static void the_manual_has_each_definition_once(void **state)
{
	FILE *manual = open_manual();
	bool in_table = false, seen[256] = {0};
	char line[1024], row[1024], name[64];
	size_t count = 0;

	(void)state;
	assert_non_null(manual);
	assert_true(ps_concept_count <= sizeof seen);
	while (fgets(line, sizeof line, manual)) {
		in_table = line[0] == '|' && (in_table || strstr(line, "| Concept |") == line);
		if (!in_table || sscanf(line, "| `%63[^`]", name) != 1)
			continue;

		const struct ps_concept *concept = ps_concept_named(name);
		assert_non_null(concept);
		snprintf(row, sizeof row, "| `%s` | %s%s| %s |\n", concept->name, concept->units,
		         *concept->units ? " " : "", concept->definition);
		assert_string_equal(line, row);
		assert_false(seen[concept - ps_concepts]);
		seen[concept - ps_concepts] = true;
		count++;
	}
	fclose(manual);
	assert_int_equal(count, ps_concept_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	        cmocka_unit_test(every_concept_is_found_in_either_case),
	        cmocka_unit_test(near_names_are_not_found),
	        cmocka_unit_test(the_manual_has_each_definition_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
