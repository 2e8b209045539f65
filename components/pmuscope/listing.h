/* SPDX-License-Identifier: BSD-3-Clause */
/* Enumerating and describing native events, as papi_native_avail asks for them. */
#ifndef PMUSCOPE_LISTING_H
#define PMUSCOPE_LISTING_H

#include "state.h"

int pmuscope_enumerate(enum ps_side side, unsigned *id, int modifier);
int pmuscope_code_to_info(unsigned id, PAPI_event_info_t *info);

#endif
