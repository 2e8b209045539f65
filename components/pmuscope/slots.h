/* SPDX-License-Identifier: BSD-3-Clause */
/* The vectors of our three components. */
#ifndef PMUSCOPE_SLOTS_H
#define PMUSCOPE_SLOTS_H

#include "backend.h"

/* The one that PAPI's configure knows of. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): PAPI names it
 */
extern papi_vector_t _pmuscope_vector;

const char *pmuscope_slot_name(enum ps_side side);

/* Resets a slot's vector, ready for the core to initialise. */
papi_vector_t *pmuscope_slot_new(enum ps_side side);

#endif
