/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reads JSON a value at a time, in memory that does not grow with the file. It also takes what PAPI writes: a
 * comma before a closing brace, and one document after another. After a failure every call returns at once.
 */
#ifndef PS_TOOL_REPORT_SCANNER_H
#define PS_TOOL_REPORT_SCANNER_H

#include <stdbool.h>
#include <stdio.h>

enum {
	SCAN_LONGEST_TEXT = 4096
};

struct scanner {
	FILE *stream;
	int next; /* the byte that is to be taken, or EOF */
	long line, column;
	bool is_first_on_line; /* the last key was */
	bool follows_value;

	const char *failure; /* NULL, or a clause: "a number should be here" */
	bool is_cut_off;     /* the failure is the end of the file */

	/* Each lasts until the next of its kind is read. */
	char key[SCAN_LONGEST_TEXT + 1], text[SCAN_LONGEST_TEXT + 1];
};

void scan_begin(struct scanner *scanner, FILE *stream);

/* The first byte of the next value, or EOF. */
int scan_peek(struct scanner *scanner);

/* Keeps the first failure. Returns false. */
bool scan_fail(struct scanner *scanner, const char *why);

/* Forgets the failure, and moves to the next line that starts an object. */
void scan_recover(struct scanner *scanner);

/* Enters an object with '{', or an array with '['. False for null, too. */
bool scan_enter(struct scanner *scanner, char bracket);

/* Move to the next member's value, or the next item. False after the last. */
bool scan_member(struct scanner *scanner);
bool scan_item(struct scanner *scanner);

bool scan_key_is(const struct scanner *scanner, const char *key);

/* NULL for null. Of a long string, the first keeps the beginning and the second fails. */
const char *scan_text(struct scanner *scanner);
const char *scan_name(struct scanner *scanner);

/* A string in which nothing is escaped, so that only the key after it shows its end. Moves to that value. */
const char *scan_unescaped(struct scanner *scanner, const char *next_key);

/* It may be in quotes. NAN for null. */
long double scan_number(struct scanner *scanner);

/* A whole number from 0 to INT_MAX; -1 for null. */
long scan_index(struct scanner *scanner);

bool scan_flag(struct scanner *scanner);
void scan_skip(struct scanner *scanner);

#endif
