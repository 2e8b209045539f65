/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \n"

/* The caller frees it. */
static char *read_list(const char *path, const char *heading)
{
	FILE *file = fopen(path, "re");
	if (!file)
		FAIL("cannot read %s: %s", path, strerror(errno));

	char line[256], wanted[sizeof line], *list = NULL;
	size_t size;
	FILE *lines = open_memstream(&list, &size);

	CHECK(lines);
	snprintf(wanted, sizeof wanted, "[%s]\n", heading);
	for (bool inside = false; fgets(line, sizeof line, file);) {
		if (line[0] == '[')
			inside = strcmp(line, wanted) == 0;
		else if (inside && line[0] != '#')
			fputs(line, lines);
	}
	fclose(file);
	CHECK_EQ(fclose(lines), 0);
	return list;
}

/* Moves to the start of the next name and returns its length, which is 0 at the end. */
static size_t next_name(const char **names)
{
	*names += strspn(*names, BLANKS);
	return strcspn(*names, BLANKS);
}

static bool has_name(const char *names, const char *name, size_t name_length)
{
	for (size_t length; (length = next_name(&names)); names += length)
		if (length == name_length && strncmp(names, name, length) == 0)
			return true;
	return false;
}

static int note_absent(const char *heading, const char *names, const char *others, const char *remark)
{
	int count = 0;

	for (size_t length; (length = next_name(&names)); names += length) {
		if (has_name(others, names, length))
			continue;
		note("[%s] %.*s %s", heading, (int)length, names, remark);
		count++;
	}
	return count;
}

int differences_from_list(const char *path, const char *heading, const char *names)
{
	char *list = read_list(path, heading);
	int count = note_absent(heading, list, names, "is missing");

	count += note_absent(heading, names, list, "is not in the list");
	free(list);
	return count;
}
