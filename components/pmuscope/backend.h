/* SPDX-License-Identifier: BSD-3-Clause */
/* What our three components share: the settings, the catalog, and the way that a refusal reaches the user. */
#ifndef PMUSCOPE_BACKEND_H
#define PMUSCOPE_BACKEND_H

#include "core.h"
#include "event/catalog.h"

/* Ours, in the places of perf_event and perf_event_uncore. */
extern papi_vector_t pmuscope_slots[PS_SIDES];

/* Reads the environment. A bad setting is reported again by each pmuscope_catalog(). */
void pmuscope_backend_open(void);
void pmuscope_backend_close(void);

const struct ps_settings *pmuscope_settings(void);

/* Opens it on first use. Once PAPI_library_init has returned, the catalog is used under the lock. */
int pmuscope_catalog(struct ps_catalog **catalog, struct ps_error *error);
void pmuscope_lock(void);
void pmuscope_unlock(void);

/* Writes a line to standard error if PMUSCOPE_VERBOSE is set. Safe in a signal handler. */
void pmuscope_explain(const char *text);

/* Explains a refusal, and returns PAPI's code for it. Safe in a signal handler. */
int pmuscope_refuse(const struct ps_error *error);

/* Marks a component as disabled by a refusal, and returns PAPI's code for it. */
int pmuscope_disable(PAPI_component_info_t *info, const struct ps_error *error);

/* A code for programs to know a component's event by, or PAPI's error. Needs the lock. */
int pmuscope_new_code(const papi_vector_t *component, unsigned id);

/* Has the core answer the look-up or enumeration in progress with such a code. */
int pmuscope_answer(unsigned code, unsigned *answer);

/* Listing tries events on the kernel, which is too slow for every start-up. Two of PAPI's programs need the
 * totals before they list. */
bool pmuscope_wants_totals(void);

/* Fills in our version, libpfm4's and the kernel's. */
void pmuscope_describe_versions(PAPI_component_info_t *info);

#endif
