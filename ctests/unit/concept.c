/* SPDX-License-Identifier: BSD-3-Clause */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../harness/harness.h"
#include "table/concept.h"

TEST(every_concept_is_found_in_either_case)
{
	for (size_t i = 0; i < ps_concept_count; i++) {
		char lower[64] = "";

		for (size_t c = 0; ps_concepts[i].name[c]; c++)
			lower[c] = (char)tolower(ps_concepts[i].name[c]);
		CHECK(ps_concept_named(ps_concepts[i].name) == &ps_concepts[i]);
		CHECK(ps_concept_named(lower) == &ps_concepts[i]);
	}
}

TEST(near_names_are_not_found)
{
	static const char *const names[] = {"",     "SLOT", "SLOTS_", "TOT_INS ", "PAPI_TOT_INS",
	                                    "\xff", "ZZZ",  NULL};

	for (const char *const *name = names; *name; name++)
		CHECK(!ps_concept_named(*name));
}

static FILE *open_manual(void)
{
	const char *root = getenv("top_srcdir");
	char path[4096];

	snprintf(path, sizeof path, "%s/doc/concepts.md", root ? root : ".");
	return fopen(path, "r");
}

/* A definition is a row of a table whose heading starts with "Concept". */
TEST(the_manual_defines_each_concept_that_is_no_preset)
{
	FILE *manual = open_manual();
	bool in_table = false, seen[256] = {0};
	char line[1024], row[1024], name[64];

	CHECK(manual);
	CHECK(ps_concept_count <= sizeof seen);
	while (fgets(line, sizeof line, manual)) {
		in_table = line[0] == '|' && (in_table || strstr(line, "| Concept |") == line);
		if (!in_table || sscanf(line, "| `%63[^`]", name) != 1)
			continue;

		const struct ps_concept *concept = ps_concept_named(name);
		CHECK(concept);
		snprintf(row, sizeof row, "| `%s` | %s%s| %s |\n", concept->name, concept->units,
		         *concept->units ? " " : "", concept->definition);
		CHECK_TEXT(line, row);
		CHECK(!seen[concept - ps_concepts]);
		seen[concept - ps_concepts] = true;
	}
	fclose(manual);
	for (size_t i = 0; i < ps_concept_count; i++) {
		snprintf(name, sizeof name, "PAPI_%s", ps_concepts[i].name);
		context("%s", name);
		CHECK(seen[i] || ps_preset_named(name));
	}
}
