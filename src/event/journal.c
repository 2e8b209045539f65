/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/state.h"
#include "kernel/file.h"

enum {
	MAX_JOURNAL = 1 << 20,
	MAX_LINE = 160,
	MAX_ERRNO = 4095,
};

static void write_key(char key[MAX_LINE], const struct ps_encoding *encoding)
{
	const uint64_t *config = encoding->config;

	snprintf(key, MAX_LINE,
	         "\n%" PRIx32 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %x %x %x %x: ",
	         encoding->type, config[0], config[1], config[2], config[3], config[4], encoding->flags,
	         encoding->precise, encoding->always, encoding->never);
}

int ps_journal_begin(struct ps_catalog *catalog, struct ps_error *error)
{
	if (catalog->journal || ps_machine_is_described(catalog->machine))
		return PS_OK;
	catalog->journal = malloc(MAX_JOURNAL);
	if (!catalog->journal)
		return ps_fail_memory(error);
	snprintf(catalog->journal, MAX_JOURNAL, "# type config config1-4 flags precise always never: errno");
	return PS_OK;
}

int ps_journal_load(struct ps_catalog *catalog, struct ps_error *error)
{
	const char *root = ps_machine_root(catalog->machine);

	if (!ps_machine_is_described(catalog->machine) || ps_file_absent(ps_file_find(root, PS_JOURNAL_FILE)))
		return PS_OK;
	catalog->journal = malloc(MAX_JOURNAL);
	if (!catalog->journal)
		return ps_fail_memory(error);

	int result = ps_file_read(root, PS_JOURNAL_FILE, catalog->journal, MAX_JOURNAL);
	return result ? ps_file_fail(error, result, root, PS_JOURNAL_FILE) : PS_OK;
}

const char *ps_journal_text(const struct ps_catalog *catalog)
{
	return catalog->journal;
}

void ps_journal_note(struct ps_catalog *catalog, const struct ps_encoding *encoding, int errnum)
{
	char key[MAX_LINE];

	if (!catalog->journal || !errnum || ps_journal_refusal(catalog, encoding))
		return;
	write_key(key, encoding);

	size_t length = strlen(catalog->journal);
	if (length + 2 * sizeof key < MAX_JOURNAL)
		snprintf(catalog->journal + length, 2 * sizeof key, "%s%x", key, (unsigned)errnum);
}

int ps_journal_refusal(const struct ps_catalog *catalog, const struct ps_encoding *encoding)
{
	char key[MAX_LINE];

	if (!catalog->journal)
		return 0;
	write_key(key, encoding);

	const char *line = strstr(catalog->journal, key);
	unsigned long errnum = line ? strtoul(line + strlen(key), NULL, 16) : 0;
	return errnum <= MAX_ERRNO ? (int)errnum : 0;
}
