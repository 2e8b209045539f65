/* SPDX-License-Identifier: BSD-3-Clause */
/* The pmuscope component's events: each capability exists only where it holds, and counts its number. */
#ifndef PMUSCOPE_CAPABILITIES_H
#define PMUSCOPE_CAPABILITIES_H

#include "natives.h"

enum {
	PMUSCOPE_MAX_CAPABILITIES = 128 /* in one event set */
};

/* By position. */
struct pmuscope_capability_set {
	long long values[PMUSCOPE_MAX_CAPABILITIES];
	const struct pmuscope_native *natives[PMUSCOPE_MAX_CAPABILITIES];
};

/* Gives a vector the functions that list and count them. */
void pmuscope_capabilities_serve(papi_vector_t *vector);

/* Says why a name with their prefix was refused. Their own look-up cannot: it sees every bare name too. */
void pmuscope_capability_explain(const char *name);

#endif
