/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line of stat, but for its events and its target. */
#ifndef PS_TOOL_STAT_OPTIONS_H
#define PS_TOOL_STAT_OPTIONS_H

#include <sys/utsname.h>

#include "machine/launch.h"
#include "tool/stat/event.h"
#include "tool/tool.h"

struct tool_stat_options {
	struct tool_view view;
	long interval, delay; /* ms, or 0 */
	long runs;
	char *path; /* for the caller to free; NULL for standard error */
	bool names_rank;
	struct ps_launch launch;
	struct utsname system;
};

/* Returns the verb's status. */
int tool_stat_options_read(struct tool_stat_options *options, const struct tool_call *call);

#endif
