/* SPDX-License-Identifier: BSD-3-Clause */
/* One table as it is written, before its labels are bound to events. */
#ifndef PS_EVENT_TABLE_FILE_H
#define PS_EVENT_TABLE_FILE_H

#include "event/table.h"

enum {
	PS_TABLE_FORMAT = 1,
	PS_TABLE_MAX_BYTES = 256 * 1024,
	PS_TABLE_MAX_FILES = 256,
	PS_TABLE_MAX_MATCHES = 64,
	PS_TABLE_MAX_OPERANDS = 32,
	PS_TABLE_MAX_WORD = 127,
	PS_TABLE_MAX_TERMS = 255, /* the characters of one event's terms */
};

/* What an event takes of its core's counters. */
enum ps_placement {
	PS_ON_GENERAL,
	PS_ON_PAIR, /* an even counter and the next */
	PS_ON_FIXED,
};

struct ps_table_event {
	const char *label, *family;
	size_t length;      /* of the label */
	const char *terms;  /* NULL if this core lacks the event */
	const char *leader; /* a label, or NULL */
	bool is_code;       /* raw terms, which no kernel can vouch for */
	enum ps_placement placement;
	uint64_t counters; /* a bit for each general counter that it may use */
	int line;
};

/* A line about a concept. Its operands have only their weights and labels. */
struct ps_table_rule {
	struct ps_formula formula;
	int line;
	struct ps_table_rule *next; /* the next alternative */
};

struct ps_table {
	const char *path; /* for messages */
	const char *name;
	bool is_shared, is_site;
	enum ps_source source;
	const char *title, *extends, *libpfm4, *oracle, *needs;
	int counters;
	int extends_line;
	const char *matches[PS_TABLE_MAX_MATCHES + 1]; /* what follows each "match"; ends with NULL */

	struct ps_table_event *events; /* in the order of ps_table_compare_labels() */
	size_t event_count;
	struct ps_table_rule **rules; /* a list for each of ps_concepts[] */

	const struct ps_table *parent; /* set by the shelf */
	struct ps_table *next;         /* on the shelf */
	struct ps_table_block *blocks; /* private */
};

/*
 * Rewrites a text as people save it into a tidy one, as embed.awk does for the built-in tables: lines that
 * end in '\n', with no comments, and single spaces only between words. On failure *line is the one at fault.
 */
int ps_table_tidy(char *text, size_t size, int *line, struct ps_error *error);

/* The table's name is the stem of the path. The caller ends *out with ps_table_free(). */
int ps_table_parse(struct ps_table **out, const char *path, const char *text, size_t size, bool is_tidy,
                   struct ps_error *error);
void ps_table_free(struct ps_table *table);

/* Zeroed memory, and a copy of a text, that last as long as the table. NULL if there is no memory. */
void *ps_table_allocate(struct ps_table *table, size_t size);
char *ps_table_keep(struct ps_table *table, const char *text, size_t length);

/* Puts "FILE:LINE: " before the error's text, and returns its cause. */
int ps_table_blame(const struct ps_table *table, int line, struct ps_error *error);

/* Reports PS_INVALID: what should stand at this point of a line, and what does. */
int ps_table_expected(struct ps_error *error, const char *what, const char *at);

/* Orders two events by label, the shorter first: many labels start alike. */
int ps_table_compare_labels(const void *first, const void *second);

/* The event of that label in the table, or in the nearest one that it extends. NULL if there is none. */
const struct ps_table_event *ps_table_event(const struct ps_table *table, const char *label);

/* The rules for a concept likewise; *owner is the table that holds them. */
const struct ps_table_rule *ps_table_rules(const struct ps_table *table, const struct ps_concept *concept,
                                           const struct ps_table **owner);

/* Parse what follows "event", and a weighted sum up to the first character that cannot continue it. */
int ps_table_parse_event(struct ps_table *table, const char *at, struct ps_table_event *event,
                         struct ps_error *error);
int ps_table_parse_sum(struct ps_table *table, const char **at, struct ps_formula *formula,
                       struct ps_error *error);

/* Checks what follows "match". */
int ps_table_check_match(const char *match, struct ps_error *error);

/* How closely the best of some matches describes a core (NULL: an unknown one): 0 if none does. */
int ps_table_closeness(const char *const *matches, const struct ps_pmu *core);

#endif
