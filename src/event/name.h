/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of an event's name: [PREFIX::][EVENT][:KEY[=VALUE]]... */
#ifndef PS_EVENT_NAME_H
#define PS_EVENT_NAME_H

#include "event/meaning.h"

enum {
	PS_MAX_FIELDS = 48
};

struct ps_field {
	const char *key;
	const char *value; /* NULL if it has none */
	enum {
		PS_FIELD_OPEN, /* a unit mask or modifier, unless it is found to be a common qualifier */
		PS_FIELD_TERM, /* the PMU's own, even if a common qualifier has the same key */
		PS_FIELD_READ, /* dealt with, as the common qualifiers are first */
	} kind;
};

/* Whoever recognises a part may point it at its proper spelling. */
struct ps_name {
	const char *prefix; /* NULL for a bare name */
	const char *event;  /* NULL if raw terms follow the prefix at once */
	char *rest;
	size_t count;
	struct ps_field fields[PS_MAX_FIELDS];
	char text[PS_MAX_NAME + 1];
};

/* The fields that are still to be read: the event's own. */
#define ps_name_each_own(field, name)                                                                        \
	for (struct ps_field * (field) = ps_name_next_own(name, NULL); (field);                              \
	     (field) = ps_name_next_own(name, field))

/* Fails if it is too long, or holds a byte that no name can, other than those that are allowed. */
int ps_name_check(const char *text, const char *allowed, struct ps_error *error);

/* Checks the whole text and takes the prefix off, which decides what separates the rest. */
int ps_name_begin(struct ps_name *name, const char *text, struct ps_error *error);
int ps_name_split(struct ps_name *name, const char *separators, struct ps_error *error);

/* Makes fields of what follows the dots in its event. */
int ps_name_split_event(struct ps_name *name, struct ps_error *error);

struct ps_field *ps_name_next_own(struct ps_name *name, struct ps_field *after);
void ps_name_write(const struct ps_name *name, struct ps_text *text);
void ps_field_write(const struct ps_field *field, struct ps_text *text);

#endif
