/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A file that several ranks may have been given. The first report of a launch replaces what the file held,
 * and the others follow it, each whole.
 */
#ifndef PS_TOOL_STAT_JOINT_H
#define PS_TOOL_STAT_JOINT_H
#include "machine/launch.h"
#include "tool/stat/file.h"

/* For a file that tool_file_open() has opened. Returns NULL, or why it failed. */
const char *tool_joint_append(struct tool_file *file, const struct ps_launch *launch, const char *heading,
                              const char *report);

#endif
