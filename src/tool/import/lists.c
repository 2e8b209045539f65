/* SPDX-License-Identifier: BSD-3-Clause */
/* The lists in memory, and the files that they come from. */
#include "tool/import/import.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "kernel/file.h"

enum {
	MAX_INPUT = 64 << 20,
	MAX_NAME = 127,
	MAX_FIELD = 320,
	MAX_DESCRIPTION = 600,
};

static const char name_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";

static void add_name(struct ps_names *names, const char *name)
{
	tool_need(ps_names_add(names, name) ? names : NULL);
}

void import_note(struct import *import, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tool_vformat(format, arguments);
	va_end(arguments);
	json_array_append_new(import->notes, tool_json_take(text));
}

int import_list_for(struct import *import, const char *name, const char *source, struct import_list **list,
                    bool *is_new)
{
	char *safe = tool_format("%.*s", MAX_NAME, name), *real = realpath(source, NULL);
	struct import_list **link = &import->lists;

	if (!real)
		real = tool_format("%s", source);
	for (char *letter = safe; *letter; letter++)
		*letter = (char)(strchr(name_letters, *letter) ? ps_lower(*letter) : '-');
	while (*link && strcmp((*link)->name, safe) < 0)
		link = &(*link)->next;
	*is_new = !*link || strcmp((*link)->name, safe) != 0;
	if (*is_new) {
		*list = tool_need(malloc(sizeof **list));
		**list = (struct import_list){
		        .name = safe, .source = real, .terms = json_object(), .next = *link};
		*link = *list;
		return PS_OK;
	}
	*list = *link;

	int cause = strcmp((*list)->source, real) != 0
	                    ? ps_fail(&import->error, PS_INVALID,
	                              "%s and %s are both the list %s; import one of them", (*list)->source,
	                              real, safe)
	                    : PS_OK;
	free(safe);
	free(real);
	return cause;
}

void import_list_free(struct import_list *list)
{
	ps_names_free(&list->matches);
	ps_names_free(&list->rows);
	json_decref(list->terms);
	free(list->name);
	free(list->source);
	free(list);
}

void import_add_match(struct import_list *list, const char *match)
{
	if (!ps_names_have(&list->matches, match))
		add_name(&list->matches, match);
}

/* On one line, with single spaces, and cut between two characters of UTF-8. */
static void add_field(struct ps_text *row, const char *text, size_t limit)
{
	size_t start = row->length;

	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		bool is_blank = *c <= ' ' || *c == 0x7f, continues = (*c & 0xc0) == 0x80;

		if (row->length - start >= limit && !continues) {
			ps_text_add(row, "...");
			break;
		}
		if (!is_blank || (row->length > start && c[1] > ' '))
			ps_text_add(row, (const char[]){(char)(is_blank ? ' ' : *c), '\0'});
	}
	ps_text_add(row, "\t");
}

/* Of two rows for one event the first serves, and a refusal sorts before any terms. */
static const char *terms_for(struct import_list *list, const char *const fields[PS_LIST_FIELDS])
{
	char *key = tool_format("%s\t%s\t%s", fields[PS_LIST_NAME], fields[PS_LIST_PMUS],
	                        fields[PS_LIST_IDENTIFIERS]);
	const char *terms = fields[PS_LIST_TERMS];

	ps_to_lower(key);
	if (!json_object_get(list->terms, key))
		json_object_set_new_nocheck(list->terms, key, json_string_nocheck(terms));
	else if (strcmp(tool_text_at(list->terms, key), terms) != 0)
		terms = "!its list has two codes for it";
	free(key);
	return terms;
}

void import_add_event(struct import *import, struct import_list *list,
                      const char *const fields[PS_LIST_FIELDS])
{
	const char *name = fields[PS_LIST_NAME];
	size_t length = strlen(name);
	struct ps_text row;

	if (!length || length > MAX_NAME || strspn(name, name_letters) != length) {
		import_note(import, "%s: left out \"%.*s\": a name has up to %d letters, digits and _ - .",
		            list->name, MAX_NAME, name, MAX_NAME);
		return;
	}

	const char *terms = terms_for(list, fields);
	ps_text_clear(&row);
	for (size_t i = 0; i < PS_LIST_FIELDS; i++) {
		if (i != PS_LIST_DESCRIPTION && strlen(fields[i]) >= MAX_FIELD) {
			import_note(import, "%s: left out %s: one of its fields is over %d bytes", list->name,
			            name, MAX_FIELD - 1);
			return;
		}
		add_field(&row, i == PS_LIST_TERMS ? terms : fields[i],
		          i == PS_LIST_DESCRIPTION ? MAX_DESCRIPTION : MAX_FIELD);
	}
	list->uncountable += *terms == '!';
	add_name(&list->rows, row.data);
}

int import_load_text(struct import *import, const char *path, char **text)
{
	if (ps_file_load(path, MAX_INPUT, text, &import->error))
		return (int)import->error.cause;

	const char *start = *text + ps_byte_order_mark(*text);
	memmove(*text, start, strlen(start) + 1);
	return PS_OK;
}

int import_load_json(struct import *import, const char *path, json_t **document)
{
	json_error_t error;
	char *text;

	*document = NULL;
	if (import_load_text(import, path, &text))
		return (int)import->error.cause;
	*document = json_loads(text, 0, &error);
	free(text);
	return *document ? PS_OK
	                 : ps_fail(&import->error, PS_INVALID, "%s:%d: this is not JSON: %s", path,
	                           error.line, error.text);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int import_find_files(struct import *import, const char *path, const char *pattern, struct ps_names *files)
{
	char *roots[] = {(char *)path, NULL};
	FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	int cause = walk ? PS_OK
	                 : ps_fail(&import->error, PS_INVALID, "cannot read %s: %s", path, strerror(errno));

	for (FTSENT *entry; !cause && (entry = fts_read(walk));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
		         entry->fts_info == FTS_ERR)
			cause = ps_fail(&import->error, PS_INVALID, "cannot read %s: %s", entry->fts_path,
			                strerror(entry->fts_errno));
		else if (entry->fts_info == FTS_F && !fnmatch(pattern, entry->fts_name, FNM_CASEFOLD))
			add_name(files, entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	return cause;
}
