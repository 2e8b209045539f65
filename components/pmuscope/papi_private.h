/* SPDX-License-Identifier: BSD-3-Clause */
/* PAPI's core, as its private headers show it, and what differs between its versions. */
#ifndef PMUSCOPE_PAPI_PRIVATE_H
#define PMUSCOPE_PAPI_PRIVATE_H

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "papi.h"
#include "papi_internal.h"
#include "papi_vector.h"
#include "papi_memory.h"
#include "cpus.h"
#include "extras.h"

#if PAPI_VERSION < PAPI_VERSION_NUMBER(7, 0, 0, 0) || PAPI_VERSION >= PAPI_VERSION_NUMBER(7, 4, 0, 0)
#error "pmuscope takes PAPI 7.0 to 7.3; check papi_compat.c against any other version first"
#endif

/* From 7.2 any component may have presets, and a preset may have qualifiers. */
#define HAS_COMPONENT_PRESETS (PAPI_VERSION >= PAPI_VERSION_NUMBER(7, 2, 0, 0))

extern hwi_presets_t user_defined_events[PAPI_MAX_USER_EVENTS];
extern int user_defined_events_count;
#if HAS_COMPONENT_PRESETS
extern int num_all_presets;
#endif

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

#endif
