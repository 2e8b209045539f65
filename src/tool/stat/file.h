/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A regular file that takes reports. One that holds something stays as it is until the last report is on the
 * disk; until then they go to a draft beside it. A new or empty one takes them as they come.
 */
#ifndef PS_TOOL_STAT_FILE_H
#define PS_TOOL_STAT_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

struct tool_file {
	const char *path;
	int old; /* the file as we found it, or -1 */
	struct stat found;
	int fd; /* what the reports go to; -1 before the first */
	char *real_path, *draft_path;
	off_t length; /* of the whole reports */
};

/* These return NULL, or why they failed. The first changes nothing, and the path must outlast the file. */
const char *tool_file_open(struct tool_file *file, const char *path);
const char *tool_file_append(struct tool_file *file, const char *text, bool is_last);

bool tool_file_is_as_found(const struct tool_file *file, const struct stat *now);

/* After a failure: the earlier reports that are only in the draft, for the caller to free. */
char *tool_file_drafted(const struct tool_file *file);

void tool_file_close(struct tool_file *file, bool keeps_draft);

#endif
