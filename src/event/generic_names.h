/* SPDX-License-Identifier: BSD-3-Clause */
/* The names of perf_event's software, hardware and cache events. */
#ifndef PS_EVENT_GENERIC_NAMES_H
#define PS_EVENT_GENERIC_NAMES_H

#include "event/listing.h"
#include "event/name.h"

enum {
	PS_SOFTWARE_CGROUP_SWITCHES = 11 /* older kernel headers lack it */
};

struct ps_generic {
	uint32_t type;
	uint64_t config;
	char name[48]; /* in its proper spelling */
	char description[96];
	const char *arm_names;   /* the same event in an Arm PMU's events/, best first; or NULL */
	const char *other_names; /* and in any other's */
};

/*
 * Finds the event of a name. A cache that is named alone takes its operation and result from the name's
 * own fields, and marks them as read. PS_NO_EVENT, with no text, if there is no such event.
 */
int ps_generic_find(struct ps_name *name, struct ps_generic *generic, struct ps_error *error);

void ps_generic_list(struct ps_listing *listing);

#endif
