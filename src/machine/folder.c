/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMU's events/ or format/: the names in it, sorted, for look-ups in any letter case. */
#include "machine/private.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static int by_letters(const void *a, const void *b)
{
	return ps_compare_caseless(*(const char *const *)a, *(const char *const *)b);
}

static int by_letters_then_case(const void *a, const void *b)
{
	int order = by_letters(a, b);

	return order ? order : strcmp(*(const char *const *)a, *(const char *const *)b);
}

static char **search(const struct ps_names *names, const char *name,
                     int (*compare)(const void *, const void *))
{
	return names->count ? bsearch(&name, names->names, names->count, sizeof name, compare) : NULL;
}

const char *const ps_attribute_suffixes[PS_ATTRIBUTES] = {".scale", ".unit", ".snapshot", ".per-pkg"};

static bool is_attribute(const char *name)
{
	const char *suffix = strrchr(name, '.');

	for (int i = 0; suffix && i < PS_ATTRIBUTES; i++)
		if (strcmp(suffix, ps_attribute_suffixes[i]) == 0)
			return true;
	return false;
}

static bool set_attributes_apart(struct ps_folder *folder)
{
	struct ps_names *names = &folder->names;
	size_t kept = 0;
	bool has_memory = true;

	for (size_t i = 0; i < names->count; i++) {
		char *name = names->names[i];

		if (!is_attribute(name)) {
			names->names[kept++] = name;
			continue;
		}
		has_memory = has_memory && ps_names_add(&folder->attributes, name);
		free(name);
	}
	names->count = kept;
	return has_memory;
}

int ps_folder_open(struct ps_folder *folder, const char *parent, const char *path, struct ps_error *error)
{
	if (folder->parsed)
		return PS_OK;
	ps_folder_free(folder);

	int result = ps_file_list(parent, path, &folder->names);
	if (result && !ps_file_absent(result))
		return ps_file_fail(error, result, parent, path);
	ps_names_sort(&folder->names, by_letters_then_case);
	if (set_attributes_apart(folder))
		folder->parsed = calloc(folder->names.count + 1, sizeof *folder->parsed);
	return folder->parsed ? PS_OK : ps_fail_memory(error);
}

void ps_folder_free(struct ps_folder *folder)
{
	for (size_t i = 0; folder->parsed && i < folder->names.count; i++)
		free(folder->parsed[i]);
	free(folder->parsed);
	ps_names_free(&folder->names);
	ps_names_free(&folder->attributes);
}

bool ps_folder_find(const struct ps_folder *folder, const char *name, size_t *index)
{
	char **found = search(&folder->names, name, by_letters_then_case);

	if (!found)
		found = search(&folder->names, name, by_letters);
	*index = found ? (size_t)(found - folder->names.names) : 0;
	return found;
}

bool ps_folder_has_attribute(const struct ps_folder *folder, const char *file)
{
	return search(&folder->attributes, file, by_letters_then_case);
}
