/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The kernel's small text files. Each is named by a folder and a path below it, so that the folder can be
 * moved; "" is the real root. Failures are -errno, and only ps_file_absent() tells that there is no such
 * file: EMFILE and EACCES say nothing about that.
 */
#ifndef PS_KERNEL_FILE_H
#define PS_KERNEL_FILE_H

#include "base/error.h"
#include "base/memory.h"

/* The text, without NULs and outer white space. Returns 0, -EFBIG if it does not fit, or another -errno. */
int ps_file_read(const char *folder, const char *path, char *text, size_t size);

/* The same for as much of the start as fits, for files that cost the kernel much to make whole. */
int ps_file_read_start(const char *folder, const char *path, char *text, size_t size);

/* Returns 0 if the file or folder exists, or -errno. */
int ps_file_find(const char *folder, const char *path);

/* A folder's entries, unsorted and without hidden ones. The caller ends them with ps_names_free(). */
int ps_file_list(const char *folder, const char *path, struct ps_names *names);

/*
 * A file of the user's, whole and with a NUL after it, for the caller to free. PS_INVALID if it is over the
 * limit, is no regular file or holds a NUL, as UTF-16 does; the error names the path.
 */
int ps_file_load(const char *path, size_t limit, char **text, struct ps_error *error);

bool ps_file_absent(int result);

/* Whether we ran out of descriptors or memory, so that no default may stand in for the file. */
bool ps_file_exhausted(int result);

/* The same for a cause. It says nothing of what was asked, so no answer may be kept or passed over. */
bool ps_is_shortage(int cause);

/* Returns 0 if a folder and a file can be open at once, or -errno. It goes before code that hides why not. */
int ps_file_spare(void);

/* Records why a file could not be read. Returns the cause: PS_INVALID if the fault is in the file itself. */
int ps_file_fail(struct ps_error *error, int result, const char *folder, const char *path);

/* Records that a file's text is not the `expected` kind of thing. Returns PS_INVALID. */
int ps_file_malformed(struct ps_error *error, const char *folder, const char *path, const char *expected);

#endif
