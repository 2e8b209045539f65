/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"

enum {
	MAX_NAMES = 1 << 16
};

/* A path gets only the room that it needs, as a program may add events on a small stack. */
static size_t room_for(const char *folder, const char *path)
{
	return MIN(strlen(folder) + strlen(path) + sizeof "/", PATH_MAX);
}

static bool join(char *whole, const char *folder, const char *path)
{
	if (strlen(folder) + strlen(path) + sizeof "/" > PATH_MAX)
		return false;
	stpcpy(stpcpy(stpcpy(whole, folder), "/"), path);
	return true;
}

static int open_below(const char *folder, const char *path)
{
	char whole[room_for(folder, path)];

	if (!join(whole, folder, path))
		return -ENAMETOOLONG;
	/* A pipe in a captured tree must not hang us. */
	int fd = open(whole, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? -errno : fd;
}

static ssize_t fill(int fd, char *buffer, size_t size)
{
	size_t length = 0;

	while (length < size) {
		ssize_t got = read(fd, buffer + length, size - length);
		if (got == 0)
			break;
		if (got > 0)
			length += (size_t)got;
		else if (errno != EINTR)
			return -errno;
	}
	return (ssize_t)length;
}

/* Some kernels put a stray NUL in event files, and some editors a byte order mark in a captured one. */
static void tidy(char *text, size_t length)
{
	size_t kept = 0;

	for (size_t i = 0; i < length; i++)
		if (text[i])
			text[kept++] = text[i];
	text[kept] = '\0';

	const char *start = ps_trim(text + ps_byte_order_mark(text));
	if (start != text)
		memmove(text, start, strlen(start) + 1);
}

static int open_and_read(const char *folder, const char *path, char *text, size_t size, bool whole)
{
	char more[2];
	int fd = open_below(folder, path);

	text[0] = '\0';
	if (fd < 0)
		return fd;
	ssize_t length = fill(fd, text, size - 1);
	if (whole && length == (ssize_t)size - 1) {
		ssize_t rest = fill(fd, more, sizeof more);
		if (rest != 0 && !(rest == 1 && more[0] == '\n'))
			length = rest < 0 ? rest : -EFBIG;
	}
	close(fd);
	tidy(text, length < 0 ? 0 : (size_t)length);
	return length < 0 ? (int)length : 0;
}

/* A thread that was cancelled here would leave its caller's work half done. */
static int read_text(const char *folder, const char *path, char *text, size_t size, bool whole)
{
	int cancellation;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);

	int result = open_and_read(folder, path, text, size, whole);
	pthread_setcancelstate(cancellation, &cancellation);
	return result;
}

int ps_file_read(const char *folder, const char *path, char *text, size_t size)
{
	return read_text(folder, path, text, size, true);
}

int ps_file_read_start(const char *folder, const char *path, char *text, size_t size)
{
	return read_text(folder, path, text, size, false);
}

int ps_file_find(const char *folder, const char *path)
{
	char whole[room_for(folder, path)];

	if (!join(whole, folder, path))
		return -ENAMETOOLONG;
	return access(whole, F_OK) ? -errno : 0;
}

static int collect(DIR *directory, struct ps_names *names)
{
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(directory);
		if (!entry)
			return -errno;
		if (names->count == MAX_NAMES)
			return -EFBIG;
		if (entry->d_name[0] != '.' && !ps_names_add(names, entry->d_name))
			return -ENOMEM;
	}
}

int ps_file_list(const char *folder, const char *path, struct ps_names *names)
{
	char whole[room_for(folder, path)];

	*names = (struct ps_names){0};
	if (!join(whole, folder, path))
		return -ENAMETOOLONG;
	DIR *directory = opendir(whole); /* closed by exec */
	if (!directory)
		return -errno;
	int result = collect(directory, names);
	closedir(directory);
	if (result)
		ps_names_free(names);
	return result;
}

bool ps_file_absent(int result)
{
	return result == -ENOENT || result == -ENOTDIR;
}

bool ps_file_exhausted(int result)
{
	return result == -EMFILE || result == -ENFILE || result == -ENOMEM;
}

bool ps_is_shortage(int cause)
{
	return cause == PS_NO_DESCRIPTOR || cause == PS_NO_MEMORY;
}

int ps_file_spare(void)
{
	int first = open("/", O_PATH | O_CLOEXEC);

	if (first < 0)
		return -errno;

	int second = open("/", O_PATH | O_CLOEXEC), result = second < 0 ? -errno : 0;
	if (second >= 0)
		close(second);
	close(first);
	return result;
}

static enum ps_cause cause_of(int errnum)
{
	switch (errnum) {
	case EACCES:
	case EPERM:
		return PS_NO_PERMISSION;
	case ENOENT:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
	case EFBIG:
	case ENAMETOOLONG:
		return PS_INVALID;
	default:
		return PS_SYSTEM;
	}
}

int ps_file_fail(struct ps_error *error, int result, const char *folder, const char *path)
{
	if (ps_file_exhausted(result))
		return ps_fail_errno(error, -result, "read", path);
	int cause =
	        ps_fail(error, cause_of(-result), "cannot read %s/%s: %s", folder, path, strerror(-result));
	error->errnum = -result;
	return cause;
}

static int check_loaded(const char *path, const char *text, ssize_t length, size_t limit,
                        struct ps_error *error)
{
	if (ps_file_exhausted((int)length))
		return ps_fail_errno(error, (int)-length, "read", path);
	if (length < 0)
		return ps_fail(error, PS_INVALID, "cannot read %s: %s", path, strerror((int)-length));
	if ((size_t)length > limit)
		return ps_fail(error, PS_INVALID, "%s:1: the file is over the limit of %zu bytes", path,
		               limit);
	if (memchr(text, '\0', (size_t)length))
		return ps_fail(error, PS_INVALID, "%s:1: this is UTF-16 or not text; save it as UTF-8", path);
	return PS_OK;
}

/* A pipe or a device may never end, or block for good. /dev/null is the usual way to name no file. */
static bool may_be_endless(const char *path)
{
	struct stat file;

	if (stat(path, &file) || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))
		return false;
	return !S_ISCHR(file.st_mode) || file.st_rdev != makedev(1, 3);
}

int ps_file_load(const char *path, size_t limit, char **text, struct ps_error *error)
{
	if (may_be_endless(path))
		return ps_fail(error, PS_INVALID,
		               "cannot read %s: it must be a regular file, not a pipe or a device", path);

	char *buffer = malloc(limit + 1); /* one byte more shows that it is too large */

	if (!buffer)
		return ps_fail_memory(error);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t length = fd < 0 ? -errno : fill(fd, buffer, limit + 1);
	if (fd >= 0)
		close(fd);

	int cause = check_loaded(path, buffer, length, limit, error);
	if (!cause && !(*text = strndup(buffer, (size_t)length)))
		cause = ps_fail_memory(error);
	free(buffer);
	return cause;
}

int ps_file_malformed(struct ps_error *error, const char *folder, const char *path, const char *expected)
{
	return ps_fail(error, PS_INVALID, "%s/%s is malformed: it should hold %s", folder, path, expected);
}
