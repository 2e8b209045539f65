/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI_overflow, and the profiles that the core builds on it. */
#ifndef PMUSCOPE_OVERFLOW_H
#define PMUSCOPE_OVERFLOW_H

#include "eventset.h"

/* The one that stock uses, and that tools therefore leave alone. */
#define PMUSCOPE_SIGNAL (SIGRTMIN + 2)

int pmuscope_set_overflow(EventSetInfo_t *owner, int index, int threshold);

/* Before each start of a set that overflows. */
int pmuscope_prepare_overflow(struct pmuscope_eventset *eventset, struct ps_error *error);

/* The handler of both our signal and the core's timer. */
void pmuscope_dispatch(int signal, hwd_siginfo_t *info, void *context);

#endif
