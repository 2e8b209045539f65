/* SPDX-License-Identifier: BSD-3-Clause */
/* Capabilities as the events of the pmuscope component: each exists only where it holds, and counts its
 * number. */
#ifndef PMUSCOPE_CAPABILITIES_H
#define PMUSCOPE_CAPABILITIES_H

#include "backend.h"

enum {
	PMUSCOPE_MAX_CAPABILITIES = 128
}; /* in one event set */

struct pmuscope_capability_set {
	long long values[PMUSCOPE_MAX_CAPABILITIES];
	int codes[PMUSCOPE_MAX_CAPABILITIES]; /* by position; 0 where it is free */
};

/* Gives a vector the functions that list and count them. */
void pmuscope_capabilities_serve(papi_vector_t *vector);
void pmuscope_capabilities_close(void);

#endif
