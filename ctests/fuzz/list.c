/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A folder of event lists, on the machine in PMUSCOPE_SYSROOT: a form feed divides the input into the index
 * and the list "a". A line that ends in a tab gets its checksum, so that mutations reach past the reader.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/catalog.h"
#include "table/listfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void save(const char *folder, const char *name, const char *text, const char *end)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/%s", folder, name);

	FILE *file = fopen(path, "w");
	require(file);
	for (const char *line = text, *at = text; at < end; at++) {
		if (*at == '\n' && at > line && at[-1] == '\t')
			fprintf(file, "%08x", ps_listfile_checksum(line, (size_t)(at - line)));
		if (*at == '\n')
			line = at + 1;
		fputc(*at, file);
	}
	require(!fclose(file));
}

static void resolve(struct ps_catalog *catalog, const char *name)
{
	struct ps_meaning meaning;
	struct ps_error error;

	if (ps_catalog_resolve(catalog, PS_ANY_SIDE, name, &meaning, &error))
		require(error.cause != PS_UNCLAIMED && *error.text);
	else
		require(meaning.count == 1 && meaning.plans[0]->count > 0);
	ps_meaning_free(&meaning);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"A.B", "cpu_atom::A:B:c1", "C:umask=1", "uncore_cbox::U", "V",
	                                    "Z"};
	const char *text = (const char *)data, *end = text + size,
	           *divider = size ? memchr(text, '\f', size) : NULL;
	const struct ps_entry *entries;
	struct ps_settings settings;
	struct ps_catalog *catalog;
	struct ps_error error;
	size_t count;

	require(!ps_settings_from_environment(&settings, &error) && settings.sysroot && settings.names_lists);
	save(settings.lists, PS_LIST_INDEX, text, divider ? divider : end);
	save(settings.lists, "a" PS_LIST_SUFFIX, divider ? divider + 1 : end, end);
	require(!ps_catalog_open(&catalog, &settings, &error));
	for (size_t i = 0; i < PS_COUNT(names); i++)
		resolve(catalog, names[i]);
	if (ps_catalog_check_lists(catalog, &count, &error))
		require(strstr(error.text, settings.lists));
	require(!ps_catalog_list(catalog, PS_SIDE_UNCORE, &entries, &count, &error));
	ps_catalog_close(catalog);
	return 0;
}
