/* SPDX-License-Identifier: BSD-3-Clause */
/* One table as it is written, before its labels are bound to events. */
#ifndef PS_TABLE_FILE_H
#define PS_TABLE_FILE_H

#include "base/expression.h"
#include "base/memory.h"
#include "table/tables.h"

enum {
	PS_TABLE_FORMAT = 1,
	PS_TABLE_MAX_BYTES = 256 * 1024,
	PS_TABLE_MAX_FILES = 256,
	PS_TABLE_MAX_INHERITED = 256 * 1024, /* events and operands, summed over a folder's tables */
	PS_TABLE_MAX_MATCHES = 64,
	PS_TABLE_MAX_WORD = 127,
	PS_TABLE_MAX_TERMS = 255, /* the characters of one event's terms */
};

/* What an event takes of its core's counters. */
enum ps_constraint {
	PS_ON_GENERAL,
	PS_ON_PAIR, /* an even counter and the next */
	PS_ON_FIXED,
};

struct ps_table_event {
	const char *label, *family;
	const char *terms;  /* NULL if this core lacks the event */
	const char *leader; /* a label, or NULL */
	bool is_code;       /* raw terms, which no kernel can vouch for */
	enum ps_constraint constraint;
	uint64_t counters; /* a bit for each general counter that it may use */
	const struct ps_table *table;
	int line;
};

/* A line about a concept. Its operands have only their weights and labels. */
struct ps_table_rule {
	struct ps_formula formula;
	const struct ps_table *table;
	int line;
	struct ps_table_rule *next; /* the next alternative */
};

/* A line about metrics, which only the command reads. */
struct ps_table_line {
	const char *text;
	int number;
};

struct ps_table {
	const char *path; /* for messages */
	const char *name;
	bool is_uncore, is_site;
	enum ps_rank rank;
	const char *title, *extends, *libpfm4, *oracle, *needs, *restricted;
	int counters;
	int extends_line;
	const char *matches[PS_TABLE_MAX_MATCHES + 1]; /* what follows each "match"; ends with NULL */

	struct ps_table_event *events; /* its own */
	size_t event_count;
	struct ps_table_line *metric_lines;
	size_t metric_line_count;
	bool has_rules;

	/* These hold what it inherits too, once it is joined. */
	struct ps_label *labels;
	struct ps_table_rule **rules; /* a list for each of ps_concepts[] */

	/* Set by the store: */
	struct ps_table *parent, *next;
	bool is_joined;
	const struct ps_pmu *checked_on; /* the last core PMU that was found to have its events' terms */
	struct ps_arena *arena;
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

/* Puts "FILE:LINE: " before the error's text, and returns its cause. */
int ps_table_blame(const struct ps_table *table, int line, struct ps_error *error);

/* Makes the table's events known by their labels, over those of its parent. Refuses a label that it has
 * twice. */
int ps_table_index_labels(struct ps_table *table, struct ps_error *error);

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

/* Whether a list of numbers and ranges holds a value. The cursor becomes NULL if it is no such list. */
bool ps_table_list_holds(const char **at, uint64_t value);

/* Checks what follows "match". */
int ps_table_check_match(const char *match, struct ps_error *error);

/* How closely the best of some matches describes a core (NULL: an unknown one): 0 if none does. */
int ps_table_closeness(const char *const *matches, const struct ps_pmu *core);

#endif
