/* SPDX-License-Identifier: BSD-3-Clause */
/* concept:: names: the best formula whose events this machine has. */
#ifndef PS_EVENT_SOURCE_CONCEPT_H
#define PS_EVENT_SOURCE_CONCEPT_H

#include "event/source.h"

/*
 * The plan of concept::NAME, with no name to read: PAPI asks for a hundred at every start. *line is the CSV
 * line that it comes from; after a failure, the one that would serve if it were a weighted sum. Else NULL.
 */
int ps_concept_plan(struct ps_context *context, const struct ps_concept *concept, struct ps_plan **out,
                    const struct ps_definition **line, struct ps_error *error);

/* Reports the site's formulas that fail on this machine, or that an equal hides. */
void ps_concepts_review(struct ps_context *context, const struct ps_reporter *reporter);

#endif
