/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/joint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "tool/stream.h"
#include "tool/text.h"

#define SECOND INT64_C(1000000000)

/* The key of the launch that wrote the file. One node's ranks may end before another node's launcher begins.
 */
#define WRITER "user.pmuscope.launch"

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t now_by(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds(now);
}

static int64_t tick(void)
{
	return SECOND / sysconf(_SC_CLK_TCK);
}

/* The end of the tick in which the launch began on this node. 0 if nothing tells it from an earlier one. */
static int64_t launch_time(const struct ps_launch *launch)
{
	uint64_t start = ps_process_start(launch->launcher);

	if (!launch->launcher && !launch->id)
		return 0;
	if (!start) /* /proc may hide other users' processes */
		start = ps_process_start(launch->eldest);
	return now_by(CLOCK_REALTIME) - now_by(CLOCK_BOOTTIME) + (int64_t)(start + 1) * tick();
}

/* By our own clock and not the file server's, and never so early that it passes for an earlier launch's. */
static void stamp(int fd, int64_t launched)
{
	int64_t now = now_by(CLOCK_REALTIME), earliest = launched + tick() / 10;
	int64_t time = now > earliest ? now : earliest;

	futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {time / SECOND, time % SECOND}});
}

static int append(int fd, off_t size, const char *text)
{
	int errnum = lseek(fd, size, SEEK_SET) < 0 ? errno : tool_write(fd, text, strlen(text));

	if (!errnum && fsync(fd) && errno != EINVAL)
		errnum = errno;
	return errnum && ftruncate(fd, size) ? errno : errnum;
}

static bool is_written_by(int fd, const struct ps_launch *launch)
{
	uint64_t key;

	return launch->id && fgetxattr(fd, WRITER, &key, sizeof key) == sizeof key && key == launch->key;
}

static int put(struct tool_file *file, int fd, const struct ps_launch *launch, const char *heading,
               const char *report)
{
	int64_t launched = launch_time(launch);
	struct stat now;

	if (fstat(fd, &now))
		return errno;

	bool is_stale = now.st_size && tool_file_is_as_found(file, &now) &&
	                nanoseconds(now.st_mtim) < launched && !is_written_by(fd, launch);
	char *text = tool_format("%s%s", is_stale || !now.st_size ? heading : "", report);
	int errnum = is_stale ? tool_overwrite(fd, now.st_size, text) : append(fd, now.st_size, text);

	if (!errnum) {
		stamp(fd, launched);
		fsetxattr(fd, WRITER, &launch->key, sizeof launch->key, 0);
	}
	free(text);
	return errnum;
}

const char *tool_joint_append(struct tool_file *file, const struct ps_launch *launch, const char *heading,
                              const char *report)
{
	int fd = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, DEFFILEMODE);

	if (fd < 0)
		return strerror(errno);

	int errnum = tool_lock(fd);
	const char *why = errnum ? "it cannot be locked against other ranks; put %r in its name" : NULL;
	if (!errnum && (errnum = put(file, fd, launch, heading, report)))
		why = strerror(errnum);
	close(fd);
	return why;
}
