/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/output.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/file.h"
#include "kernel/lockfile.h"
#include "tool/stat/joint.h"
#include "tool/stat/relay.h"
#include "tool/stream.h"
#include "tool/terminal.h"
#include "tool/text.h"

enum {
	PATIENCE_MS = 2000, /* for a reader, once the job has been told to end and the command has done so */
	TURN_PATIENCE_MS = 30000, /* for the node's other ranks to write theirs */
	DRAIN_PATIENCE_MS = 200   /* for a launcher to take anything more out of our pipe */
};

static bool writes_to(int fd, const struct stat *file)
{
	struct stat status;

	return !fstat(fd, &status) && tool_is_same_file(&status, file) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* Opening /dev/stdout or its like anew would lose the place in a log. -1 if we have no such descriptor. */
static int descriptor_for(const struct stat *file)
{
	struct ps_names names;
	int found = -1;
	uint64_t fd;

	ps_file_list("", "proc/self/fd", &names);
	for (size_t i = 0; found < 0 && i < names.count; i++)
		if (ps_parse_number(names.names[i], &fd) && writes_to((int)fd, file))
			found = (int)fd;
	ps_names_free(&names);
	return found;
}

static bool is_program(const char *path, const struct stat *file)
{
	char start[SELFMAG] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return file->st_mode & S_IXUSR;

	bool is_read = read(fd, start, sizeof start) == sizeof start;
	close(fd);
	return is_read && (!memcmp(start, ELFMAG, SELFMAG) || !memcmp(start, "#!", 2));
}

static bool is_given_to_command(const struct tool_call *call, const struct stat *file)
{
	struct stat status;

	for (char **word = call->operands; *word; word++)
		if (!stat(*word, &status) && tool_is_same_file(&status, file))
			return true;
	return !fstat(STDIN_FILENO, &status) && tool_is_same_file(&status, file);
}

static int refuse(const struct tool_call *call, const char *path, const char *why)
{
	return why ? tool_fail(call, "cannot write %s: %s", path, why) : TOOL_OK;
}

/* A FIFO waits here for its reader, while signals still end us. */
static int open_stream(struct tool_output *output, const struct tool_call *call)
{
	output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	output->owns_fd = output->fd >= 0;
	return refuse(call, output->name, output->owns_fd ? NULL : strerror(errno));
}

static int open_path(struct tool_output *output, const struct tool_call *call, const char *path)
{
	struct stat file = {.st_mode = S_IFREG};

	output->fd = stat(path, &file) ? -1 : descriptor_for(&file);
	if (output->fd >= 0)
		return TOOL_OK;
	if (!S_ISREG(file.st_mode))
		return open_stream(output, call);
	if (file.st_size && is_program(path, &file))
		return refuse(call, path, "it is a program; is the name after --output missing?");
	if (file.st_size && is_given_to_command(call, &file))
		return refuse(call, path, "the command is given that file too; name another");
	output->has_file = true;
	return refuse(call, path, tool_file_open(&output->file, path));
}

int tool_output_open(struct tool_output *output, const struct tool_call *call, const char *path,
                     const char *heading)
{
	output->name = path;
	output->heading = heading;
	output->fd = STDERR_FILENO;
	if (!path)
		return TOOL_OK;
	if (strcmp(path, "-") != 0)
		return open_path(output, call, path);
	output->name = "standard output";
	output->fd = STDOUT_FILENO;
	return TOOL_OK;
}

/* False if the reader is not to be waited for any longer. */
static bool await_room(int fd)
{
	for (;;) {
		bool is_over = tool_relay_was_told_to_end() && tool_relay_has_ended();
		int ready = poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, PATIENCE_MS);

		if (ready > 0 || (ready < 0 && errno != EINTR))
			return true;
		if (!ready && is_over)
			return false;
	}
}

/* In one piece; but once told to end, only as much as cannot block. */
static const char *write_all(int fd, const char *text)
{
	for (size_t left = strlen(text); left;) {
		if (!await_room(fd))
			return "nothing reads it";

		ssize_t written = write(fd, text, tool_relay_was_told_to_end() ? MIN(left, PIPE_BUF) : left);
		if (written < 0 && errno != EINTR && errno != EAGAIN)
			return strerror(errno);
		text += MAX(written, 0);
		left -= (size_t)MAX(written, 0);
	}
	return NULL;
}

static bool has_peers(const struct tool_output *output)
{
	return output->launch->rank >= 0 && output->launch->size != 1;
}

static void await_drain(int fd)
{
	struct stat status;
	int left, before = 0, waited = 0;

	if (fstat(fd, &status) || !S_ISFIFO(status.st_mode))
		return;
	while (!ioctl(fd, FIONREAD, &left) && left && waited < DRAIN_PATIENCE_MS) {
		waited = left == before ? waited + 1 : 0;
		before = left;
		poll(NULL, 0, 1);
	}
}

static bool await_turn(uint64_t key)
{
	enum {
		STEP_MS = 100
	};
	bool has_turn = false;

	for (int waited = 0;
	     !has_turn && waited < (tool_relay_was_told_to_end() ? PATIENCE_MS : TURN_PATIENCE_MS);
	     waited += STEP_MS)
		has_turn = ps_lockfile_await(key, STEP_MS);
	return has_turn;
}

/* A launcher passes its ranks' pipes on in pieces, so a node's ranks take turns until theirs are empty. */
static const char *write_stream(const struct tool_output *output, int fd, const char *text)
{
	uint64_t key = ps_hash(output->launch->key, "report", sizeof "report");
	struct ps_error ignored;

	if (!has_peers(output) || ps_lockfile_open(&ignored))
		return write_all(fd, text);

	bool has_turn = await_turn(key);
	const char *why = write_all(fd, text);

	if (has_turn)
		await_drain(fd);
	ps_lockfile_unlock(key);
	ps_lockfile_close();
	return why;
}

/* The text may have been made for a file, which takes any character. */
static void write_to_stderr(struct tool_output *output, const char *text)
{
	char *shown = isatty(STDERR_FILENO) ? tool_printable_lines(text) : NULL;

	if (!output->has_lost)
		output->has_lost = write_stream(output, STDERR_FILENO, shown ? shown : text) != NULL;
	free(shown);
}

static void fall_back(struct tool_output *output, const char *why, const char *report)
{
	char *name = tool_printable(output->name),
	     *earlier = output->has_file ? tool_file_drafted(&output->file) : tool_format("%s", ""),
	     *text = tool_format("pmuscope: cannot write %s: %s; the report follows\n%s%s", name, why,
	                         *earlier ? earlier : output->heading, report);

	write_to_stderr(output, text);
	free(text);
	free(earlier);
	free(name);
}

static void put(struct tool_output *output, const char *report, bool is_last)
{
	if (output->has_failed) {
		write_to_stderr(output, report);
		return;
	}

	char *text = tool_format("%s%s", output->has_heading ? "" : output->heading, report);
	const char *why;

	if (!output->has_file)
		why = write_stream(output, output->fd, text);
	else if (has_peers(output) && !output->names_rank)
		why = tool_joint_append(&output->file, output->launch, output->heading, report);
	else
		why = tool_file_append(&output->file, text, is_last);

	free(text);
	output->has_heading = true;
	output->has_failed = why != NULL;
	if (why && output->fd == STDERR_FILENO)
		output->has_lost = true;
	else if (why)
		fall_back(output, why, report);
}

FILE *tool_output_begin_report(struct tool_output *output)
{
	tool_terminal_aim(output->fd);
	output->stream = tool_need(open_memstream(&output->text, &output->size));
	return output->stream;
}

void tool_output_end_report(struct tool_output *output, bool is_last)
{
	put(output, tool_need(fclose(output->stream) ? NULL : output->text), is_last);
	free(output->text);
}

int tool_output_close(struct tool_output *output)
{
	if (output->has_file)
		tool_file_close(&output->file, output->has_lost);
	if (output->owns_fd)
		close(output->fd);
	return output->has_failed ? TOOL_WRAPPER_FAILED : TOOL_OK;
}
