/* SPDX-License-Identifier: BSD-3-Clause */
/* The portable events, each defined once, in words. */
#ifndef PS_TABLE_CONCEPT_H
#define PS_TABLE_CONCEPT_H

#include <stdbool.h>
#include <stddef.h>

struct ps_concept {
	const char *name;       /* "L1_DCM" */
	const char *units;      /* "cycles", "bytes", "nJ", or "" for occurrences */
	bool is_uncore;         /* counted for a whole domain */
	const char *definition; /* one sentence */
};

/* Sorted by name. */
extern const struct ps_concept ps_concepts[];
extern const size_t ps_concept_count;

/* Letter case is ignored. NULL if there is none. */
const struct ps_concept *ps_concept_named(const char *name);

/* The presets of the PAPI that we were built with, sorted: "PAPI_L1_DCM". */
extern const char *const ps_presets[];
extern const size_t ps_preset_count;

/* Its proper spelling, or NULL. */
const char *ps_preset_named(const char *name);

#endif
