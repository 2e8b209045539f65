/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums over shared units: which of a family's units a name's domain selects. */
#ifndef PS_EVENT_SHARED_H
#define PS_EVENT_SHARED_H

#include "event/draft.h"

/* Fills in the event on one of the family's PMUs. */
typedef int ps_encoder(struct ps_draft *draft, struct ps_pmu *pmu, const void *context,
                       struct ps_native *native);

/* Adds the event on each selected unit of a family, or of one PMU. If any of them lacks it, that is an error.
 */
int ps_shared_add(struct ps_draft *draft, const char *family, ps_encoder *encoder, const void *context);

/* Whether the index-th PMU has that name, or belongs to that family. */
bool ps_is_member(const struct ps_machine *machine, size_t index, const char *family);

#endif
