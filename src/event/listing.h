/* SPDX-License-Identifier: BSD-3-Clause */
/* A list of natives. Each source offers its events, and those that have a plan stay. */
#ifndef PS_EVENT_LISTING_H
#define PS_EVENT_LISTING_H

#include "event/qualifier.h"
#include "event/source.h"

struct ps_list {
	struct ps_entry *entries;
	size_t count;
	struct ps_arena *arena;
	bool is_made;
};

int ps_list_make(struct ps_list *list, struct ps_context *context, enum ps_side side, struct ps_error *error);
void ps_list_free(struct ps_list *list);

/* A list while it is being made. */
struct ps_listing {
	struct ps_context *context;
	enum ps_side side;
	bool has_hardware; /* that this user can count on */
	enum ps_origin origin;
	struct ps_list list;
	struct ps_error error; /* once it has a cause, nothing more is listed */

	/* Neighbours on the same counters take the same qualifiers, which are worked out once. */
	struct ps_counter last_counter;
	size_t last_count;
	struct ps_entry_option qualifiers[PS_QUALIFIERS + PS_DOMAIN_TYPES];
	size_t qualifier_count;
};

struct ps_offer {
	const char *prefix, *event;
	const char *description; /* NULL takes the plan's */
	const struct ps_entry_option *options;
	size_t option_count;
	size_t mask_count; /* the first options: one of them may complete the event */
};

/* Whether it was listed. Copies the options' suffixes, but not their descriptions. */
bool ps_listing_offer(struct ps_listing *listing, const struct ps_offer *offer);

/* Every parameter that an event's terms require, with that value: "chip=0:core=0". */
void ps_listing_parameters(const char *terms, int value, struct ps_text *text);

/* Whether a step succeeded. A failure that says nothing about the event, such as EMFILE, ends the listing. */
bool ps_listing_check(struct ps_listing *listing, int cause, const struct ps_error *error);

#endif
