/* SPDX-License-Identifier: BSD-3-Clause */
/* perf's regular expressions, turned into what the library can match without any. */
#ifndef PS_TOOL_IMPORT_PATTERN_H
#define PS_TOOL_IMPORT_PATTERN_H

#include "tool/import/import.h"

/*
 * Adds a table's match, such as "GenuineIntel 6 0x55 stepping 0-4", for the processors that a map's first
 * column stands for. With an object in `taken`, those that an earlier line took are left out.
 * Gives "x86", "arm64" or "powerpc"; NULL if we cannot tell those processors.
 */
const char *import_processors(const char *pattern, json_t *taken, struct ps_names *matches);

/* "434* 436*" for "(434|436).*". The caller frees it. NULL if the expression is not that simple. */
char *import_identifiers(const char *expression);

#endif
