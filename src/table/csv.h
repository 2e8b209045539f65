/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The syntax of PAPI's CSV files: its own table, PAPI_CSV_EVENT_FILE and PAPI_USER_EVENTS_FILE. PAPI's reader
 * takes most of stock's start-up time, and in 7.2 writes out of bounds for a user's file.
 */
#ifndef PS_TABLE_CSV_H
#define PS_TABLE_CSV_H

#include "base/error.h"
#include "base/memory.h"

enum {
	PS_CSV_MAX_OPERANDS = 8
};

enum ps_derivation {
	PS_DERIVED_FIRST, /* the value of the first operand */
	PS_DERIVED_ADD,
	PS_DERIVED_SUB,
	PS_DERIVED_RATE, /* the sum of the others per second, where the first is cycles */
	PS_DERIVED_POSTFIX,
	PS_DERIVED_INFIX,
};

/* A line that defines a name. */
struct ps_definition {
	const struct ps_definition *earlier, *later;
	const char *path;
	int line;
	const char *name;    /* "" if the line has none */
	const char *mistake; /* what is wrong with the line, whose other members then mean nothing; or NULL */
	enum ps_derivation derivation;
	const char *formula; /* if it is postfix or infix */
	const char *operands[PS_CSV_MAX_OPERANDS];
	const struct ps_definition
	        *operand_lines[PS_CSV_MAX_OPERANDS]; /* earlier ones of those names, or NULL */
	size_t count;
	const char *short_description, *long_description, *note; /* each may be NULL */
};

/* Starts zeroed, and ends with ps_arena_free(). */
struct ps_csv {
	struct ps_definition *first, *last;
	int passed_over; /* the first line of a block for other machines, or 0 */
	struct ps_arena *arena;
};

extern const char ps_papi_events_csv[];

/* Reads the blocks of a file (NULL: PAPI's own table) whose CPU lines name a PMU that the machine has. */
int ps_csv_read(struct ps_csv *csv, const char *path, bool (*has_pmu)(void *context, const char *name),
                void *context, struct ps_error *error);

/* The latest definition of a name, in any letter case, from this one back. NULL if there is none. */
const struct ps_definition *ps_definition_named(const struct ps_definition *last, const char *name);

bool ps_is_operand_of_later(const struct ps_definition *definition);

/* Puts "FILE:LINE: " before the error's text, and returns its cause. */
int ps_definition_blame(const struct ps_definition *definition, struct ps_error *error);

#endif
