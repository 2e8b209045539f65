/* SPDX-License-Identifier: BSD-3-Clause */
/* Strings and JSON values. Whoever gets a char * frees it. None of these fails. */
#ifndef PS_TOOL_TEXT_H
#define PS_TOOL_TEXT_H

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "machine/cpuset.h"

/* Ends the command if the allocation failed. */
void *tool_need(void *allocation) __attribute__((returns_nonnull));

char *tool_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *tool_vformat(const char *format, va_list arguments)
        __attribute__((format(printf, 1, 0), returns_nonnull));

/* Lengthens a string, which may start as NULL. */
void tool_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

void tool_add_name(struct ps_names *names, const char *name);

/* A copy that the arena owns; NULL for NULL. */
const char *tool_keep(struct ps_arena **arena, const char *text);

/* "1,234,567" */
char *tool_grouped(long long number);

/* A word as a shell would need it. */
char *tool_quoted(const char *word);

/* The strings of a JSON array, with a separator between them. */
char *tool_joined(const json_t *strings, const char *separator);

/* With \xNN for control characters and for bytes that are not UTF-8, so that a terminal only shows it. */
char *tool_printable(const char *text);
char *tool_printable_lines(const char *text); /* the same, but for line breaks */

/* A string with U+FFFD for each byte that is not UTF-8; null for NULL. Use it for all but literals. */
json_t *tool_json_text(const char *text);
json_t *tool_json_take(char *text); /* the same, and frees the text */
json_t *tool_json_cpus(const struct ps_cpuset *cpus);

/* Adds a string to an array that does not have it yet. */
void tool_json_add_once(json_t *array, const char *text);

/* The same for the array that is an object's member, which it makes if there is none. */
void tool_json_add_under(json_t *object, const char *key, const char *text);

/* An object's members. One that is absent or null reads as "", 0 or false. */
const char *tool_text_at(const json_t *object, const char *key);
long long tool_number_at(const json_t *object, const char *key);
double tool_real_at(const json_t *object, const char *key);
bool tool_flag_at(const json_t *object, const char *key);

#define tool_each(item, array)                                                                               \
	for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); item##_index++)

/* Prints a document, with the version of its format, indented or on one line. No control is raw. */
void tool_json_print(FILE *stream, json_t *document, bool one_line);

#endif
