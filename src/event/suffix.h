/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What perf and Intel's metric files write after an event: ":uk", ":c1", ":cmask=1". No source knows them.
 * Unit masks can be spelt alike, so one is taken off a name only after the sources have refused that name.
 */
#ifndef PS_EVENT_SUFFIX_H
#define PS_EVENT_SUFFIX_H

#include "base/text.h"
#include "machine/counter.h"

/* The format terms that a name's suffixes set, over whatever its event has there. Starts zeroed. */
struct ps_suffixes {
	struct ps_suffix_term {
		char key[32];
		uint64_t value;
	} terms[12];
	size_t count;
	bool is_one_unit; /* only the first PMU of a family counts */
};

/*
 * Takes the last suffix off a name, or turns it into qualifiers. If the name has a PMU, each of its terms is
 * a suffix. PS_UNCLAIMED, with the error as it was, if there is none.
 */
int ps_suffix_take(struct ps_suffixes *suffixes, struct ps_text *name, struct ps_pmu *pmu,
                   struct ps_error *error);

/* Whether that format term may follow an event of any PMU. */
bool ps_suffix_is_term(const char *key);

/* The PMU's own name for a term: uncore drivers have three for the threshold. */
const char *ps_suffix_key_on(struct ps_pmu *pmu, const char *key);

/* Adds perf's modifiers, such as "uk", to a name as its qualifiers. */
int ps_modifiers_write(const char *letters, struct ps_text *name, struct ps_error *error);

/* How many of a name's modifiers would mean something else in lower case. */
size_t ps_modifiers_count_capitals(const char *name);

int ps_suffixes_apply(const struct ps_suffixes *suffixes, struct ps_counter *counter, struct ps_error *error);
void ps_suffixes_write(const struct ps_suffixes *suffixes, struct ps_text *name);

#endif
