/* SPDX-License-Identifier: BSD-3-Clause */
/* The core's tables of presets and of the user's own events. */
#ifndef PMUSCOPE_PRESETS_H
#define PMUSCOPE_PRESETS_H

#include "state.h"

int pmuscope_presets_fill(struct ps_catalog *catalog, PAPI_component_info_t *info, struct ps_error *error);
void pmuscope_formulas_free(void);

#endif
