/* SPDX-License-Identifier: BSD-3-Clause */
/* The files of a site's folder of tables. */
#include "machine/text.h"
#include "event/table_shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int unreadable(struct ps_error *error, int errnum, const char *what, const char *path)
{
	if (errnum == ENOMEM)
		return ps_fail_memory(error);
	ps_fail(error, errnum == EMFILE || errnum == ENFILE ? PS_NO_DESCRIPTOR : PS_INVALID,
	        "%s: cannot read this %s: %s", path, what, strerror(errnum));
	error->errnum = errnum;
	return (int)error->cause;
}

/* Editors and archivers leave hidden files beside the real ones. */
static int is_table(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && ps_compare_caseless(dot, ".table") == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static ssize_t read_all(int fd, char *text, size_t room)
{
	size_t size = 0;

	for (ssize_t got = 1; got && size < room;) {
		got = read(fd, text + size, room - size);
		if (got < 0 && errno != EINTR)
			return -1;
		size += got < 0 ? 0 : (size_t)got;
	}
	return (ssize_t)size;
}

static int add_open_file(struct ps_shelf *shelf, const char *path, int fd, struct ps_error *error)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return ps_fail(error, PS_INVALID, "%s: a table must be a regular file", path);

	char *text = malloc(PS_TABLE_MAX_BYTES + 1); /* one byte more shows that it is too large */
	if (!text)
		return ps_fail_memory(error);

	ssize_t size = read_all(fd, text, PS_TABLE_MAX_BYTES + 1);
	int cause = size < 0 ? unreadable(error, errno, "table", path)
	                     : ps_shelf_add(shelf, path, text, (size_t)size, error);
	free(text);
	return cause;
}

static int add_file(struct ps_shelf *shelf, const char *folder, const char *name, struct ps_error *error)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
		return unreadable(error, ENAMETOOLONG, "table", name);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang the program */
	if (fd < 0)
		return unreadable(error, errno, "table", path);

	int cause = add_open_file(shelf, path, fd, error);
	close(fd);
	return cause;
}

int ps_shelf_read(struct ps_shelf *shelf, const char *folder, struct ps_error *error)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_table, by_name);
	int cause = PS_OK;

	if (count < 0)
		return unreadable(error, errno, "folder of tables (PMUSCOPE_TABLES)", folder);
	if (count > PS_TABLE_MAX_FILES)
		cause = ps_fail(error, PS_INVALID, "%s: a folder holds at most %d tables", folder,
		                PS_TABLE_MAX_FILES);
	for (int i = 0; i < count; i++) {
		if (!cause)
			cause = add_file(shelf, folder, entries[i]->d_name, error);
		free(entries[i]);
	}
	free((void *)entries);
	return cause ? cause : ps_shelf_join(shelf, error);
}
