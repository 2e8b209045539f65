/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tool/text.h"

static int first_failure;

bool tool_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int tool_write(int fd, const char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(fd, bytes, size);

		if (written >= 0) {
			bytes += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

/* The room is taken first, so that a full disk finds the old text still there. */
int tool_overwrite(int fd, off_t size, const char *text)
{
	off_t length = (off_t)strlen(text);
	int errnum = length > size ? posix_fallocate(fd, size, length - size) : 0;

	if (errnum)
		return ftruncate(fd, size) ? errno : errnum;
	errnum = tool_write(fd, text, (size_t)length);
	return errnum ? errnum : ftruncate(fd, length) || fsync(fd) ? errno : 0;
}

int tool_lock(int fd)
{
	return TEMP_FAILURE_RETRY(fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK})) ? errno : 0;
}

void tool_unlock(int fd)
{
	fcntl(fd, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}

static ssize_t write_stdout(void *cookie, const char *bytes, size_t size)
{
	(void)cookie;
	if (!first_failure)
		first_failure = tool_write(STDOUT_FILENO, bytes, size);
	return (ssize_t)size;
}

static void let_write_fail(int number)
{
	(void)number;
}

void tool_stdout_begin(void)
{
	stdout = tool_need(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_stdout}));
	setvbuf(stdout, NULL, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, 0);
	/* A handler, as the programs that we start would inherit SIG_IGN. */
	if (signal(SIGXFSZ, let_write_fail) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

int tool_stdout_end(void)
{
	fflush(stdout);
	return first_failure;
}
