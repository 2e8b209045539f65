/* SPDX-License-Identifier: BSD-3-Clause */
/* A preset is one native to the core, which samples no other kind. Programs are told of its real terms. */
#ifndef PMUSCOPE_TERMS_H
#define PMUSCOPE_TERMS_H

#include "state.h"

/* Rewrites the natives and the arithmetic in the core's description of a preset. Takes the lock. */
void pmuscope_describe_terms(PAPI_event_info_t *info);

#endif
