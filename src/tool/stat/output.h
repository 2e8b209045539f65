/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the reports of stat and report go. What cannot be written there goes to standard error. */
#ifndef PS_TOOL_STAT_OUTPUT_H
#define PS_TOOL_STAT_OUTPUT_H

#include <stdio.h>

#include "machine/launch.h"
#include "tool/stat/file.h"
#include "tool/tool.h"

struct tool_output {
	const struct ps_launch *launch; /* these two are set before it is opened */
	bool names_rank;
	const char *name;
	const char *heading; /* stands before the first report in each place */
	int fd;              /* of a stream, or -1 for the file */
	bool owns_fd, has_file, has_heading, has_failed, has_lost;
	struct tool_file file;

	/* The report that is being printed. */
	FILE *stream;
	char *text;
	size_t size;
};

/*
 * The path is NULL for standard error and "-" for standard output. It and the heading must outlast the
 * output. Both return the verb's status; the second is due even if the first fails.
 */
int tool_output_open(struct tool_output *output, const struct tool_call *call, const char *path,
                     const char *heading);
int tool_output_close(struct tool_output *output);

/* A report is printed to a stream in memory. Its end closes that stream, and writes the report whole. */
FILE *tool_output_begin_report(struct tool_output *output);
void tool_output_end_report(struct tool_output *output, bool is_last);

#endif
