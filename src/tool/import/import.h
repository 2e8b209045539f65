/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of pmuscope import share. All is read and converted before anything is written. */
#ifndef PS_TOOL_IMPORT_IMPORT_H
#define PS_TOOL_IMPORT_IMPORT_H

#include "base/memory.h"
#include "table/listfile.h"
#include "tool/text.h"

/* One list to write. Its rows have their fields joined by tabs. */
struct import_list {
	char *name, *source;
	struct ps_names matches, rows;
	size_t uncountable; /* of those rows */
	json_t *terms;      /* of those rows, by name and PMU */
	struct import_list *next;
};

struct import {
	struct import_list *lists;
	json_t *notes; /* on what is left out */
	struct ps_error error;
};

/* Sets *list to the one of that name, and *is_new if it has no events yet. Two sources cannot share a name.
 */
int import_list_for(struct import *import, const char *name, const char *source, struct import_list **list,
                    bool *is_new);
void import_list_free(struct import_list *list);
void import_add_match(struct import_list *list, const char *match);
void import_add_event(struct import *import, struct import_list *list,
                      const char *const fields[PS_LIST_FIELDS]);
void import_note(struct import *import, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The caller frees the text, or the document. */
int import_load_text(struct import *import, const char *path, char **text);
int import_load_json(struct import *import, const char *path, json_t **document);

/* The files below a folder, or just that file, whose names match. In order, and without hidden ones. */
int import_find_files(struct import *import, const char *path, const char *pattern, struct ps_names *files);

/* A mapfile.csv of Intel's or Linux's, with the lists that it names. It is nested if a folder above has one
 * too. */
int import_map(struct import *import, const char *path, bool is_nested);

/* A JSON file that may be one of Arm's. */
int import_arm(struct import *import, const char *path);

/* Adds the lists to the folder's, or changes nothing. */
int import_write(struct import *import, const char *folder);

#endif
