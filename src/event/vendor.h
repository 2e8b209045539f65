/* SPDX-License-Identifier: BSD-3-Clause */
/* The vendors' names, which libpfm4 encodes. ps_pfm_detect() comes before any of these. */
#ifndef PS_EVENT_VENDOR_H
#define PS_EVENT_VENDOR_H

#include "event/draft.h"
#include "event/listing.h"

/* Each returns PS_ELSEWHERE if libpfm4 has no such prefix here, or no such bare name. */
int ps_vendor_plan_core(struct ps_draft *draft);
int ps_vendor_plan_shared(struct ps_draft *draft);

/* Adds a bare name on one core type, and gives the prefix that it has there. */
int ps_vendor_add_bare(struct ps_draft *draft, struct ps_pmu *core, const char **prefix);

void ps_vendor_list(struct ps_listing *listing);

#endif
