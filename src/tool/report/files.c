/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "tool/stream.h"
#include "tool/text.h"

struct reading {
	struct report_job *job;
	struct ps_names *paths;
	json_t *inodes; /* the name under which each was read */
	struct stat output;
	bool has_output;
};

static void refuse(struct reading *reading, const char *path)
{
	report_problem(&reading->job->remarks, REPORT_UNREADABLE, path, "cannot be read: %s",
	               strerror(errno));
}

static bool is_first_time(struct reading *reading, const char *path, const struct stat *file)
{
	char *inode = tool_format("%jx %jx", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
	const json_t *earlier = json_object_get(reading->inodes, inode);

	if (earlier)
		report_problem(&reading->job->remarks, REPORT_REPEATED, path, "was read already, as %s",
		               reading->paths->names[json_integer_value(earlier)]);
	else
		json_object_set_new(reading->inodes, inode, json_integer((json_int_t)reading->paths->count));
	free(inode);
	return !earlier;
}

static void read_file(struct reading *reading, const char *path, const struct stat *file)
{
	if (!is_first_time(reading, path, file))
		return;
	tool_add_name(reading->paths, path);

	FILE *stream = fopen(path, "re");
	if (!stream) {
		refuse(reading, path);
		return;
	}
	report_job_read(reading->job, stream, reading->paths->names[reading->paths->count - 1]);
	fclose(stream);
}

static void read_entry(struct reading *reading, const char *path)
{
	struct stat file;

	if (stat(path, &file))
		refuse(reading, path);
	else if (!S_ISREG(file.st_mode))
		report_problem(&reading->job->remarks, REPORT_NOT_COUNTS, path,
		               "is %s, and is read only if it is named",
		               S_ISDIR(file.st_mode) ? "a folder" : "no regular file");
	else if (!reading->has_output || !tool_is_same_file(&file, &reading->output))
		read_file(reading, path, &file);
}

static int is_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The first file decides what the job is, so PAPI's own go before a "Copy of rank_000001.json". */
static int in_reading_order(const struct dirent **a, const struct dirent **b)
{
	int order = !ps_text_after((*a)->d_name, "rank_") - !ps_text_after((*b)->d_name, "rank_");

	return order ? order : versionsort(a, b);
}

static void read_folder(struct reading *reading, const char *folder)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(folder, &entries, is_entry, in_reading_order);

	if (count < 0) {
		refuse(reading, folder);
		return;
	}
	if (!count)
		report_problem(&reading->job->remarks, REPORT_MISSING, folder, "is an empty folder");
	for (int i = 0; i < count; i++) {
		char *path = tool_format("%s%s%s", folder, slash, entries[i]->d_name);

		read_entry(reading, path);
		free(path);
		free(entries[i]);
	}
	free(entries);
}

void report_read_operands(struct report_job *job, char *const *operands, const char *output,
                          struct ps_names *paths)
{
	struct reading reading = {.job = job, .paths = paths, .inodes = json_object()};
	struct stat file;

	reading.has_output =
	        !(output ? stat(output, &reading.output) : fstat(STDOUT_FILENO, &reading.output));
	for (; *operands; operands++) {
		const char *path = strcmp(*operands, "-") != 0 ? *operands : "/dev/stdin";

		if (stat(path, &file))
			refuse(&reading, path);
		else if (S_ISDIR(file.st_mode))
			read_folder(&reading, path);
		else
			read_file(&reading, path, &file);
	}
	json_decref(reading.inodes);
}

/* A file of counts need not be an operand: in "-o counts.*.json", the first of them is not. */
const char *report_guard_output(const char *output, char *const *operands)
{
	struct stat target, file;

	if (stat(output, &target) || !S_ISREG(target.st_mode))
		return NULL;
	for (; *operands; operands++)
		if (!stat(*operands, &file) && tool_is_same_file(&file, &target))
			return "it is one of the files to read";

	FILE *stream = fopen(output, "re");
	if (!stream)
		return NULL;

	bool holds_counts = report_holds_counts(stream);
	fclose(stream);
	return holds_counts ? "it holds counts; is the name after --output missing?" : NULL;
}
