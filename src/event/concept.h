/* SPDX-License-Identifier: BSD-3-Clause */
/* The portable events, each defined once, in words. */
#ifndef PS_EVENT_CONCEPT_H
#define PS_EVENT_CONCEPT_H

#include <stdbool.h>
#include <stddef.h>

struct ps_concept {
	const char *name;       /* "L1_DCM" */
	const char *definition; /* one sentence */
	const char *units;      /* "cycles", "bytes", "nJ", or "" for occurrences */
	bool is_preset;         /* PAPI has the preset PAPI_<name> */
	bool is_shared;         /* counted by shared units, for a whole domain */
};

/* Sorted by name. */
extern const struct ps_concept ps_concepts[];
extern const size_t ps_concept_count;

/* Letter case is ignored. NULL if there is none. */
const struct ps_concept *ps_concept_named(const char *name);

#endif
