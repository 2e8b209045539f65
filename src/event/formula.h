/* SPDX-License-Identifier: BSD-3-Clause */
/* concept:: names: the best formula whose events this machine has. */
#ifndef PS_EVENT_FORMULA_H
#define PS_EVENT_FORMULA_H

#include "event/draft.h"
#include "event/listing.h"

int ps_formula_plan(struct ps_draft *draft);
void ps_formula_list(struct ps_listing *listing);

#endif
