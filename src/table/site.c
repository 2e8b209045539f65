/* SPDX-License-Identifier: BSD-3-Clause */
/* The files of a site's folder of tables. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "kernel/file.h"
#include "table/store.h"

static int fail_folder(struct ps_error *error, int errnum, const char *folder)
{
	if (ps_file_exhausted(-errnum))
		return ps_fail_errno(error, errnum, "read", folder);
	return ps_fail(error, PS_INVALID, "%s: cannot read this folder of tables%s: %s", folder,
	               folder == ps_default_tables ? "" : " (PMUSCOPE_TABLES)", strerror(errnum));
}

static bool has_table_ending(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && ps_compare_caseless(dot, ".table") == 0;
}

/* Editors and archivers leave hidden files beside the real ones. */
static int is_table(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && has_table_ending(entry->d_name);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int add_file(struct ps_store *store, const char *folder, const char *name, struct ps_error *error)
{
	char path[PATH_MAX], *text;

	if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
		return fail_folder(error, ENAMETOOLONG, folder);
	if (ps_file_load(path, PS_TABLE_MAX_BYTES, &text, error))
		return (int)error->cause;

	int cause = ps_store_add(store, path, text, strlen(text), error);
	free(text);
	return cause;
}

int ps_store_read(struct ps_store *store, const char *folder, struct ps_error *error)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_table, by_name);
	int cause = PS_OK;

	if (count < 0)
		return folder == ps_default_tables && (errno == ENOENT || errno == ENOTDIR)
		               ? PS_OK
		               : fail_folder(error, errno, folder);
	if (count > PS_TABLE_MAX_FILES)
		cause = ps_fail(error, PS_INVALID, "%s: a folder holds at most %d tables", folder,
		                PS_TABLE_MAX_FILES);
	for (int i = 0; i < count; i++) {
		if (!cause)
			cause = add_file(store, folder, entries[i]->d_name, error);
		free(entries[i]);
	}
	free((void *)entries);
	return cause ? cause : ps_store_join(store, error);
}

static bool is_stray(const char *folder, const char *name)
{
	char start[4096];

	if (has_table_ending(name) || name[strlen(name) - 1] == '~')
		return false;
	return strcasestr(name, ".table") ||
	       (!ps_file_read_start(folder, name, start, sizeof start) &&
	        (ps_text_after(start, "format 1") || strcasestr(start, "\nformat 1")));
}

void ps_tables_report_strays(const char *site, const struct ps_reporter *reporter)
{
	struct ps_names files;
	struct ps_error error;

	ps_file_list(site, "", &files);
	for (size_t i = 0; i < files.count; i++) {
		if (!is_stray(site, files.names[i]))
			continue;
		ps_fail(&error, PS_INVALID, "%s/%s is not read, as its name does not end in .table", site,
		        files.names[i]);
		reporter->report(reporter->context, NULL, error.text);
	}
	ps_names_free(&files);
}
