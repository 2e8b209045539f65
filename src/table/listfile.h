/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The files of a folder of event lists. doc/formats.md gives the format: sorted rows of fields, each with a
 * checksum, so that a look-up can bisect the file and trust the few rows that it reads.
 */
#ifndef PS_TABLE_LISTFILE_H
#define PS_TABLE_LISTFILE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define PS_LIST_SIGNATURE "pmuscope event list, format "
#define PS_LIST_INDEX "lists.index"
#define PS_LIST_SUFFIX ".events"

enum {
	PS_LIST_FORMAT = 1,
	PS_LIST_MAX_ROW = 2048, /* in bytes, with its checksum and line break */
	PS_LIST_MAX_BYTES = 64 << 20,
};

enum ps_index_field {
	PS_INDEX_LIST, /* its file, without the suffix */
	PS_INDEX_MATCH,
	PS_INDEX_FIELDS
};

enum ps_list_field {
	PS_LIST_NAME,
	PS_LIST_PMUS,
	PS_LIST_IDENTIFIERS,
	PS_LIST_TERMS,
	PS_LIST_COUNTERS,
	PS_LIST_DESCRIPTION,
	PS_LIST_FIELDS
};

struct ps_row_taker {
	size_t field_count;
	int (*take)(void *context, char *const *fields, struct ps_error *error);
	void *context;
};

/*
 * Hands over each row whose first field is the key, in any letter case; with a NULL key, every row.
 * PS_INVALID if the file is missing or damaged, and PS_UNSUPPORTED if its format is newer.
 */
int ps_listfile_read(const char *path, const char *key, const struct ps_row_taker *taker,
                     struct ps_error *error);

uint32_t ps_listfile_checksum(const char *text, size_t length);

#endif
