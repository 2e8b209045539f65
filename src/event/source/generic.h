/* SPDX-License-Identifier: BSD-3-Clause */
/* The events that perf_event itself defines, as libpfm4 spells them: perf:: and perf_raw::. */
#ifndef PS_EVENT_SOURCE_GENERIC_H
#define PS_EVENT_SOURCE_GENERIC_H

#include "event/builder.h"

/* Encodes a hardware or cache event, named without its prefix, for a table's formula on one core type. */
int ps_encode_generic(struct ps_builder *builder, struct ps_pmu *core, const char *name,
                      struct ps_encoded *encoded);

#endif
