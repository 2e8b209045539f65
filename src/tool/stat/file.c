/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tool/stream.h"
#include "tool/text.h"

#define WRITTEN_BY_ANOTHER "another program has written to it meanwhile"

static const char *failure(int errnum)
{
	return errnum ? strerror(errnum) : NULL;
}

static int check_folder(const char *path)
{
	char *copy = tool_format("%s", path);
	int errnum = eaccess(dirname(copy), W_OK | X_OK) ? errno : 0;

	free(copy);
	return errnum;
}

const char *tool_file_open(struct tool_file *file, const char *path)
{
	*file = (struct tool_file){.path = path, .old = open(path, O_WRONLY | O_CLOEXEC), .fd = -1};
	if (file->old >= 0)
		return failure(fstat(file->old, &file->found) ? errno : 0);
	return failure(errno == ENOENT && *path && strchr(path, '\0')[-1] != '/' ? check_folder(path)
	                                                                         : errno);
}

static bool needs_draft(const struct tool_file *file)
{
	return file->found.st_size > 0;
}

/* Where the folder takes no new file, the draft is in memory. */
static const char *open_draft(struct tool_file *file)
{
	file->real_path = realpath(file->path, NULL);
	file->draft_path = tool_format("%s.XXXXXX", file->real_path ? file->real_path : file->path);
	file->fd = mkostemp(file->draft_path, O_CLOEXEC);
	if (file->fd < 0) {
		free(file->draft_path);
		file->draft_path = NULL;
		file->fd = memfd_create("report", MFD_CLOEXEC);
	}
	return failure(file->fd < 0 ? errno : 0);
}

static const char *open_directly(struct tool_file *file)
{
	int fd = open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, DEFFILEMODE);

	if (fd < 0)
		return failure(errno);
	tool_lock(fd); /* until the first report is in */
	if (lseek(fd, 0, SEEK_END)) {
		close(fd);
		return WRITTEN_BY_ANOTHER;
	}
	file->fd = fd;
	file->real_path = realpath(file->path, NULL);
	return NULL;
}

static char *read_draft(const struct tool_file *file, off_t length)
{
	char *text = tool_need(calloc(1, (size_t)length + 1));

	for (off_t at = 0, got = 1; at < length && got > 0; at += got)
		got = pread(file->fd, text + at, (size_t)(length - at), at);
	return text;
}

bool tool_file_is_as_found(const struct tool_file *file, const struct stat *now)
{
	const struct stat *found = &file->found;

	return now->st_ino == found->st_ino && now->st_size == found->st_size &&
	       now->st_mtim.tv_sec == found->st_mtim.tv_sec && now->st_mtim.tv_nsec == found->st_mtim.tv_nsec;
}

/* Only where nobody could tell it from the old file: by its other names, its owner or its permissions. */
static bool rename_draft(struct tool_file *file)
{
	const struct stat *old = &file->found;

	if (!file->draft_path || old->st_nlink > 1 ||
	    fgetxattr(file->old, "system.posix_acl_access", NULL, 0) > 0 ||
	    fchown(file->fd, old->st_uid, old->st_gid) || fchmod(file->fd, old->st_mode & ACCESSPERMS) ||
	    rename(file->draft_path, file->real_path ? file->real_path : file->path))
		return false;
	free(file->draft_path);
	file->draft_path = NULL;
	return true;
}

static const char *replace_old(struct tool_file *file, off_t length)
{
	struct stat now;

	tool_lock(file->old);

	int errnum = stat(file->path, &now) ? errno : 0;
	if (!errnum && !tool_file_is_as_found(file, &now))
		return WRITTEN_BY_ANOTHER;
	if (rename_draft(file))
		return NULL;

	char *text = read_draft(file, length);
	if (!errnum)
		errnum = (off_t)strlen(text) == length ? tool_overwrite(file->old, file->found.st_size, text)
		                                       : EIO;
	free(text);
	return failure(errnum);
}

/* A network's file system may tell only at the fsync that it is full. */
static const char *write_whole(const struct tool_file *file, const char *text, bool is_last)
{
	int errnum = tool_write(file->fd, text, strlen(text));

	if (!errnum && is_last && fsync(file->fd) && errno != EINVAL)
		errnum = errno;
	return failure(errnum && ftruncate(file->fd, file->length) ? errno : errnum);
}

const char *tool_file_append(struct tool_file *file, const char *text, bool is_last)
{
	const char *why = file->fd >= 0 ? NULL : needs_draft(file) ? open_draft(file) : open_directly(file);
	off_t length = file->length + (off_t)strlen(text);

	if (!why)
		why = write_whole(file, text, is_last);
	if (file->fd >= 0)
		tool_unlock(file->fd);
	if (!why && is_last && needs_draft(file))
		why = replace_old(file, length);
	if (!why)
		file->length = length;
	return why;
}

char *tool_file_drafted(const struct tool_file *file)
{
	return read_draft(file, needs_draft(file) ? file->length : 0);
}

void tool_file_close(struct tool_file *file, bool keeps_draft)
{
	if (file->draft_path && !(keeps_draft && file->length))
		unlink(file->draft_path);
	if (file->old < 0 && file->real_path && !file->length) /* we made it, and it took no report */
		unlink(file->real_path);
	if (file->fd >= 0)
		close(file->fd);
	if (file->old >= 0)
		close(file->old);
	free(file->draft_path);
	free(file->real_path);
}
