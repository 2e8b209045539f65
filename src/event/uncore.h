/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums over uncore units: which of a family's units a name's domain selects. */
#ifndef PS_EVENT_UNCORE_H
#define PS_EVENT_UNCORE_H

#include "event/builder.h"

/* Fills in the event on one of the family's PMUs. */
typedef int ps_encoder(struct ps_builder *builder, struct ps_pmu *pmu, const void *argument,
                       struct ps_encoded *encoded);

/* Adds the event on each selected unit of a family, or of one PMU. It is an error if any of them lacks it. */
int ps_uncore_add(struct ps_builder *builder, const char *family, ps_encoder *encoder, const void *argument);

#endif
