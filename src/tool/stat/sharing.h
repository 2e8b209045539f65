/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of a node's ranks counts a shared event, so that the job's reports hold it once. */
#ifndef PS_TOOL_STAT_SHARING_H
#define PS_TOOL_STAT_SHARING_H
#include "event/plan.h"
#include "machine/launch.h"

enum tool_sharing {
	TOOL_AS_NAMED, /* it is not shared, there is no launcher, or the name says :once or :once=0 */
	TOOL_ELECTED,  /* as with :once */
	TOOL_LEFT,     /* to the node's first rank */
};

/* Changes the plan to suit. */
enum tool_sharing tool_share(const struct ps_launch *launch, struct ps_plan *plan);

/* "command", or the type of the domain whose count a plan gives in a place, which may be NULL. */
const char *tool_scope(const struct ps_plan *plan, const struct ps_domain *place);

#endif
