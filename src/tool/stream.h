/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing that keeps the cause of a failure, which stdio forgets. */
#ifndef PS_TOOL_STREAM_H
#define PS_TOOL_STREAM_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

bool tool_is_same_file(const struct stat *a, const struct stat *b);

/* Writes all, even to a descriptor that does not block. Returns 0 or an errno. */
int tool_write(int fd, const char *bytes, size_t size);

/* Replaces the text of a file of that size, from its start. Returns 0 or an errno. */
int tool_overwrite(int fd, off_t size, const char *text);

/* Waits for other writers that do the same, on any node. Closing the file unlocks it too. 0 or an errno. */
int tool_lock(int fd);
void tool_unlock(int fd);

/* Has stdout go through that. The second flushes it, and returns 0 or the errno of its first failure. */
void tool_stdout_begin(void);
int tool_stdout_end(void);

#endif
