/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	OPEN_FOLDERS = 16
};

static struct scratch {
	struct scratch *next;
	pid_t owner;
	char path[PATH_MAX];
} * scratches;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static int try_to_remove(const char *path)
{
	return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void remove_tree(const char *path)
{
	if (try_to_remove(path) != 0)
		FAIL("cannot remove %s: %s", path, strerror(errno));
}

const char *scratch_folder(void)
{
	const char *parent = getenv("TMPDIR");
	struct scratch *scratch = malloc(sizeof *scratch);

	CHECK(scratch);
	*scratch = (struct scratch){.next = scratches, .owner = getpid()};
	scratches = scratch;
	snprintf(scratch->path, sizeof scratch->path, "%s/pmuscope-test-XXXXXX",
	         parent && access(parent, W_OK) == 0 ? parent : P_tmpdir);
	CHECK(mkdtemp(scratch->path));
	return scratch->path;
}

const char *enter_scratch_folder(void)
{
	const char *path = scratch_folder();

	CHECK_EQ(chdir(path), 0);
	return path;
}

/* A case that has given up root may be unable to. */
void remove_scratch_folders(void)
{
	for (const struct scratch *scratch = scratches; scratch; scratch = scratch->next)
		if (scratch->owner == getpid())
			try_to_remove(scratch->path);
}

void write_file(const char *path, const char *text)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		char folder[PATH_MAX];
		snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
		CHECK(mkdir(folder, 0755) == 0 || errno == EEXIST);
	}
	FILE *file = fopen(path, "we");
	CHECK(file);
	CHECK(fputs(text, file) >= 0);
	CHECK_EQ(fclose(file), 0);
}
