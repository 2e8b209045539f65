/* SPDX-License-Identifier: BSD-3-Clause */
/* What a catalog remembers. Private to src/event/. */
#ifndef PS_EVENT_STATE_H
#define PS_EVENT_STATE_H

#include "event/catalog.h"
#include "event/text.h"

struct ps_catalog {
	struct ps_machine *machine;
	struct ps_tables *tables;
	struct ps_pool *pool;

	struct ps_answer *answers; /* probe.c */
	size_t answer_count;
	char *journal;                    /* journal.c */
	const struct ps_pmu *usable_core; /* the last one found so, as every term asks */

	struct ps_adopted *adopted; /* formula.c */
	bool in_adopted;

	struct ps_family *families; /* sysfs.c */
	size_t family_count;
	size_t pmus_sorted; /* into families, so far */

	struct ps_pfm_pmu *pfm_pmus; /* libpfm.c */
	size_t pfm_count;
	bool pfm_asked;

	struct ps_prefixes {
		const char **names;
		size_t count;
	} prefixes[PS_SIDES];

	struct ps_list {
		struct ps_entry *entries;
		size_t count;
		struct ps_pool *pool;
		bool made;
	} lists[PS_SIDES];
};

#endif
