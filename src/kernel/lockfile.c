/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/lockfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "kernel/self.h"
#include "kernel/syscall.h"

#define STEM "/dev/shm/pmuscope-"

static struct {
	int fd;
	dev_t device;
	ino_t inode;
	unsigned users;
	struct ps_self opener;
} file = {.fd = -1};

/* The program may have closed the descriptor, and reused its number. */
static bool is_open(void)
{
	struct stat status;

	return file.fd >= 0 && !fstat(file.fd, &status) && status.st_dev == file.device &&
	       status.st_ino == file.inode;
}

/* By hand, as snprintf() is not safe in a signal handler. */
static void write_path(char *path, uid_t user)
{
	char *digit = stpcpy(path, STEM) + 1;

	for (uid_t rest = user / 10; rest; rest /= 10)
		digit++;
	*digit = '\0';
	do
		*--digit = (char)('0' + user % 10);
	while (user /= 10);
}

static int refuse(const char *path, struct ps_error *error)
{
	return ps_fail_joined(error, PS_NO_PERMISSION, "cannot use ", path,
	                      " for :once: it is not a plain file of this user's alone, with one name; "
	                      "have it removed");
}

static int open_file(struct ps_error *error)
{
	const mode_t private = S_IRUSR | S_IWUSR;
	char path[sizeof STEM "4294967295"];
	struct stat status;

	write_path(path, geteuid());

	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, private);
	if (fd < 0 &&
	    (errno == ELOOP || errno == EACCES || errno == EPERM || errno == EISDIR || errno == ENXIO))
		return refuse(path, error);
	if (fd < 0)
		return errno == ENOENT
		               ? ps_fail_plainly(error, PS_UNSUPPORTED, ":once needs the folder /dev/shm")
		               : ps_fail_errno(error, errno, "open the file behind :once,", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_nlink != 1 || (status.st_mode & (S_IRWXG | S_IRWXO))) {
		close(fd);
		return refuse(path, error);
	}
	if ((status.st_mode & private) != private) /* by the umask */
		fchmod(fd, private);
	file.device = status.st_dev;
	file.inode = status.st_ino;
	file.fd = ps_sys_shelter(fd);
	return PS_OK;
}

int ps_lockfile_open(struct ps_error *error)
{
	if (!ps_is_own_process(&file.opener) || !file.opener.serial) {
		file.users = 0;
		file.opener = *ps_self();
	}
	if (!is_open() && open_file(error))
		return (int)error->cause;
	file.users++;
	return PS_OK;
}

void ps_lockfile_close(void)
{
	if (--file.users)
		return;
	if (is_open())
		close(file.fd);
	file.fd = -1;
}

static int set_lock(uint64_t key, short type)
{
	struct flock lock = {.l_type = type, .l_start = (off_t)(key >> 2), .l_len = 1};

	return fcntl(file.fd, F_SETLK, &lock) ? errno : 0;
}

int ps_lockfile_try(uint64_t key, bool *is_ours, struct ps_error *error)
{
	int errnum = set_lock(key, F_WRLCK);

	*is_ours = !errnum;
	if (errnum && errnum != EAGAIN && errnum != EACCES)
		return ps_fail_errno(error, errnum, "lock", "the file behind :once");
	return PS_OK;
}

/* F_SETLKW would wait for ever for a process that a debugger has stopped. */
bool ps_lockfile_await(uint64_t key, unsigned milliseconds)
{
	enum {
		PAUSE_NS = 250000,
		PAUSES_PER_MS = 4
	};
	int errnum = set_lock(key, F_WRLCK);

	for (unsigned left = milliseconds * PAUSES_PER_MS; left && (errnum == EAGAIN || errnum == EACCES);
	     left--) {
		clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
		errnum = set_lock(key, F_WRLCK);
	}
	return !errnum;
}

void ps_lockfile_unlock(uint64_t key)
{
	if (is_open())
		set_lock(key, F_UNLCK);
}
