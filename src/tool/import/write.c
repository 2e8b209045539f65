/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes each file under a hidden name, and renames them once all are whole. The index goes last. */
#include "tool/import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/file.h"

struct output {
	struct import *import;
	const char *folder;
	mode_t mode;
	struct ps_names index;
	struct ps_names drafts, paths; /* in pairs */
};

static int fail_writing(struct output *output, const char *path)
{
	return ps_fail(&output->import->error, PS_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

static void add_name(struct ps_names *names, char *name)
{
	tool_need(ps_names_add(names, name) ? names : NULL);
	free(name);
}

static int make_folders(struct output *output)
{
	char *path = tool_format("%s/", output->folder);
	int cause = PS_OK;

	for (char *slash = path; !cause && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
			cause = fail_writing(output, path);
	}
	free(path);
	return cause;
}

/* A file is ours if it starts as a list does, as far as it goes. */
static int check_own(struct output *output, const char *path)
{
	char start[sizeof PS_LIST_SIGNATURE + 8];
	struct stat file;

	if (lstat(path, &file))
		return errno == ENOENT ? PS_OK : fail_writing(output, path);
	if (S_ISREG(file.st_mode) &&
	    !ps_file_read_start(*path == '/' ? "" : ".", path, start, sizeof start) &&
	    (!file.st_size ||
	     (*start && !strncmp(start, PS_LIST_SIGNATURE, strnlen(start, strlen(PS_LIST_SIGNATURE))))))
		return PS_OK;
	return ps_fail(&output->import->error, PS_INVALID,
	               "%s is in the way, and is no event list; move it, or name another folder", path);
}

/* A tab sorts before every letter of a name, so this orders the rows by their first field. */
static int compare_rows(const void *a, const void *b)
{
	return ps_compare_caseless(*(const char *const *)a, *(const char *const *)b);
}

static bool print_rows(FILE *file, struct ps_names *rows)
{
	ps_names_sort(rows, compare_rows);
	fprintf(file, PS_LIST_SIGNATURE "%d\n", PS_LIST_FORMAT);
	for (size_t i = 0; i < rows->count; i++)
		fprintf(file, "%s%08" PRIx32 "\n", rows->names[i],
		        ps_listfile_checksum(rows->names[i], strlen(rows->names[i])));
	fprintf(file, "end %zu\n", rows->count);
	return !fflush(file) && !ferror(file);
}

static int write_draft(struct output *output, const char *name, const char *suffix, struct ps_names *rows)
{
	add_name(&output->paths, tool_format("%s/%s%s", output->folder, name, suffix));

	const char *path = output->paths.names[output->paths.count - 1];
	if (check_own(output, path))
		return (int)output->import->error.cause;

	char *draft = tool_format("%s/.%s%s.XXXXXX", output->folder, name, suffix);
	int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0) {
		free(draft);
		return fail_writing(output, path);
	}
	add_name(&output->drafts, draft);

	FILE *file = tool_need(fdopen(fd, "w"));
	int cause = print_rows(file, rows) && !fchmod(fd, output->mode) && !fsync(fd)
	                    ? PS_OK
	                    : fail_writing(output, path);

	return fclose(file) && !cause ? fail_writing(output, path) : cause;
}

/* The lists of earlier imports stay, unless they are replaced or have been removed. */
static int keep_match(void *context, char *const *fields, struct ps_error *error)
{
	struct output *output = context;
	char *file = tool_format("%s" PS_LIST_SUFFIX, fields[PS_INDEX_LIST]);
	bool stays = !ps_file_absent(ps_file_find(output->folder, file));

	(void)error;
	for (const struct import_list *list = output->import->lists; list; list = list->next)
		stays = stays && strcmp(list->name, fields[PS_INDEX_LIST]) != 0;
	if (stays)
		add_name(&output->index,
		         tool_format("%s\t%s\t", fields[PS_INDEX_LIST], fields[PS_INDEX_MATCH]));
	free(file);
	return PS_OK;
}

static int read_index(struct output *output)
{
	struct import *import = output->import;
	char *path = tool_format("%s/" PS_LIST_INDEX, output->folder);
	int cause = check_own(output, path);

	if (!cause && !ps_file_absent(ps_file_find(output->folder, PS_LIST_INDEX))) {
		cause = ps_listfile_read(path, NULL,
		                         &(struct ps_row_taker){PS_INDEX_FIELDS, keep_match, output},
		                         &import->error);
		if (cause == PS_INVALID) {
			import_note(import, "%s was damaged; import the folder's other lists again", path);
			cause = PS_OK;
		}
	}
	free(path);
	return cause;
}

static int write_all(struct output *output)
{
	int cause = read_index(output);

	for (struct import_list *list = output->import->lists; list && !cause; list = list->next) {
		for (size_t i = 0; i < list->matches.count; i++)
			add_name(&output->index, tool_format("%s\t%s\t", list->name, list->matches.names[i]));
		cause = write_draft(output, list->name, PS_LIST_SUFFIX, &list->rows);
	}
	if (!cause)
		cause = write_draft(output, PS_LIST_INDEX, "", &output->index);
	for (size_t i = 0; i < output->drafts.count; i++) {
		if (!cause && rename(output->drafts.names[i], output->paths.names[i]))
			cause = fail_writing(output, output->paths.names[i]);
		if (cause)
			unlink(output->drafts.names[i]);
	}
	return cause;
}

int import_write(struct import *import, const char *folder)
{
	struct output output = {.import = import, .folder = folder};
	mode_t mask = umask(0);

	umask(mask);
	output.mode = 0666 & ~mask;
	if (make_folders(&output))
		return (int)import->error.cause;

	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0)
		return fail_writing(&output, folder);
	flock(lock, LOCK_EX); /* against another import. Some network file systems have no such lock */

	int cause = write_all(&output);
	close(lock);
	ps_names_free(&output.index);
	ps_names_free(&output.drafts);
	ps_names_free(&output.paths);
	return cause;
}
