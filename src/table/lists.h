/* SPDX-License-Identifier: BSD-3-Clause */
/* The vendors' event lists that apply to one machine. Nothing is read before the first question. */
#ifndef PS_TABLE_LISTS_H
#define PS_TABLE_LISTS_H

#include "base/settings.h"
#include "machine/machine.h"

enum {
	PS_LIST_MAX_CORES = 64
};

struct ps_lists;

struct ps_list_event {
	const char *name;
	const char *pmus; /* names that its PMU or family may have, separated by spaces; "" for a core */
	const char *identifiers; /* patterns, of which the PMU's identifier must match one; or "" */
	const char *terms;       /* or "!" and why no kernel can count it */
	const char *counters;    /* "any", those that it is restricted to, or "" if the vendor does not say */
	const char *description;
	const char *list;                 /* "intel-skylakex_core" */
	uint64_t cores;                   /* a bit for each core PMU that the list is for */
	const struct ps_list_event *twin; /* the next of the same name, for another PMU or in a later list */
	const struct ps_list_event *next; /* of ps_lists_all() */
};

/* NULL without memory. */
struct ps_lists *ps_lists_new(const struct ps_machine *machine, const struct ps_settings *settings);
void ps_lists_free(struct ps_lists *lists);

/* These give the first event of a name, or of all; or NULL. The events last as long as the lists. */
int ps_lists_find(struct ps_lists *lists, const char *name, const struct ps_list_event **first,
                  struct ps_error *error);
int ps_lists_all(struct ps_lists *lists, const struct ps_list_event **first, struct ps_error *error);

#endif
