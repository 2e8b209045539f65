/* SPDX-License-Identifier: BSD-3-Clause */
/* The events that perf_event itself defines, as libpfm4 spells them: perf:: and perf_raw::. */
#ifndef PS_EVENT_GENERIC_H
#define PS_EVENT_GENERIC_H

#include "event/draft.h"

/* Each returns PS_ELSEWHERE, with the draft untouched, if the name is not of its kind. */
int ps_generic_plan(struct ps_draft *draft);
int ps_raw_plan(struct ps_draft *draft);
int ps_tracepoint_plan(struct ps_draft *draft);

/* Encodes a hardware or cache event, named without its prefix, for a concept's formula on one core type. */
int ps_generic_encode(struct ps_catalog *catalog, struct ps_pmu *core, const char *name,
                      struct ps_native *native, struct ps_error *error);

#endif
