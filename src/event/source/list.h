/* SPDX-License-Identifier: BSD-3-Clause */
/* The names in the vendors' own lists, which pmuscope import has converted. */
#ifndef PS_EVENT_SOURCE_LIST_H
#define PS_EVENT_SOURCE_LIST_H

#include "event/builder.h"

/* As ps_encode_sysfs(), for a name in the lists. PS_UNCLAIMED if they have none for that PMU. */
int ps_encode_listed(struct ps_builder *builder, struct ps_pmu *pmu, const char *name, const char *terms,
                     struct ps_encoded *encoded);

#endif
