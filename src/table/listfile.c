/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/listfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/file.h"

enum {
	WINDOW = 2 * PS_LIST_MAX_ROW,
	TAIL = 64, /* holds the last line */
};

/* The file is read and not mapped, as a mapping of a file that shrinks would kill the program. */
struct reader {
	const char *path;
	const struct ps_row_taker *taker;
	struct ps_error *error;
	int fd;
	size_t size;
	size_t first_row, end_of_rows;
	uint64_t row_count;

	size_t window_start, window_length;
	char window[WINDOW];
	char line[PS_LIST_MAX_ROW + 1], previous_key[PS_LIST_MAX_ROW + 1];
	char *fields[PS_LIST_FIELDS];
};

uint32_t ps_listfile_checksum(const char *text, size_t length)
{
	uint32_t hash = 2166136261U; /* FNV-1a */

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)text[i]) * 16777619U;
	return hash;
}

static int refuse(const struct reader *reader, const char *fault)
{
	return ps_fail(reader->error, PS_INVALID, "%s %s; run pmuscope import again", reader->path, fault);
}

static int refuse_row(const struct reader *reader, size_t offset)
{
	return ps_fail(reader->error, PS_INVALID, "%s is damaged near byte %zu; run pmuscope import again",
	               reader->path, offset);
}

static int fail_reading(const struct reader *reader, int errnum)
{
	if (ps_file_exhausted(-errnum))
		return ps_fail_errno(reader->error, errnum, "read", reader->path);
	return ps_fail(reader->error, PS_INVALID, "cannot read %s: %s", reader->path, strerror(errnum));
}

static int move_window(struct reader *reader, size_t offset)
{
	ssize_t length = TEMP_FAILURE_RETRY(pread(reader->fd, reader->window, WINDOW, (off_t)offset));

	if (length < 0)
		return fail_reading(reader, errno);
	reader->window_start = offset;
	reader->window_length = (size_t)length;
	return PS_OK;
}

static const char *find_line_break(const struct reader *reader, size_t offset)
{
	size_t skipped = offset - reader->window_start;

	if (offset < reader->window_start || skipped >= reader->window_length)
		return NULL;
	return memchr(reader->window + skipped, '\n', reader->window_length - skipped);
}

/* Copies what is left of the line at the offset, and moves that to the next line. */
static int read_line(struct reader *reader, size_t *offset)
{
	if (!find_line_break(reader, *offset) && move_window(reader, *offset))
		return (int)reader->error->cause;

	const char *start = reader->window + (*offset - reader->window_start);
	const char *end = find_line_break(reader, *offset);

	if (!end || end - start > PS_LIST_MAX_ROW || memchr(start, '\0', (size_t)(end - start)))
		return refuse_row(reader, *offset);
	*offset += (size_t)(end - start) + 1;
	if (end > start && end[-1] == '\r')
		end--;
	*(char *)mempcpy(reader->line, start, (size_t)(end - start)) = '\0';
	return PS_OK;
}

static int read_row(struct reader *reader, size_t *offset)
{
	size_t start = *offset;
	uint64_t checksum;

	if (read_line(reader, offset))
		return (int)reader->error->cause;

	char *rest = reader->line;
	for (size_t i = 0; i < reader->taker->field_count && rest; i++)
		if (!(rest = strchr(reader->fields[i] = rest, '\t')) || !*++rest)
			return refuse_row(reader, start);

	const char *digits = rest;
	if (!ps_take_digits(&digits, 16, &checksum) || *digits ||
	    checksum != ps_listfile_checksum(reader->line, (size_t)(rest - reader->line)))
		return refuse_row(reader, start);
	for (size_t i = 0; i < reader->taker->field_count; i++)
		*strchr(reader->fields[i], '\t') = '\0';
	return PS_OK;
}

static int read_head(struct reader *reader)
{
	const char *version = NULL;
	uint64_t format;

	if (move_window(reader, 0))
		return (int)reader->error->cause;
	if (!reader->window_length)
		return refuse(reader, "is empty");
	if (!read_line(reader, &reader->first_row))
		version = ps_text_after(reader->line + ps_byte_order_mark(reader->line), PS_LIST_SIGNATURE);
	if (!version || !ps_parse_number(version, &format) || !format)
		return refuse(reader, "is damaged, or no event list: its first line names no format");
	if (format > PS_LIST_FORMAT)
		return ps_fail(reader->error, PS_UNSUPPORTED,
		               "%s has the newer format %" PRIu64 ", and this pmuscope reads format %d; "
		               "upgrade it, or import into another folder",
		               reader->path, format, PS_LIST_FORMAT);
	return PS_OK;
}

static int read_tail(struct reader *reader)
{
	size_t start = reader->size > TAIL ? reader->size - TAIL : 0;

	if (move_window(reader, start))
		return (int)reader->error->cause;

	const char *mark = memmem(reader->window, reader->window_length, "\nend ", strlen("\nend "));
	if (!mark || reader->window_length > TAIL)
		return refuse(reader, "is cut off");

	size_t before = (size_t)(mark - reader->window) + 1;
	*(char *)mempcpy(reader->line, mark + 1, reader->window_length - before) = '\0';
	reader->end_of_rows = start + before;
	if (!ps_parse_number(ps_trim(reader->line + strlen("end ")), &reader->row_count))
		return refuse(reader, "is cut off");
	return PS_OK;
}

/* Finds a row that is near the key, with only lesser keys before it. */
static int bisect(struct reader *reader, const char *key, size_t *low)
{
	for (size_t high = reader->end_of_rows; *low + PS_LIST_MAX_ROW < high;) {
		size_t middle = *low + (high - *low) / 2, offset = middle;

		if (read_line(reader, &offset))
			return (int)reader->error->cause;

		bool is_row = offset < reader->end_of_rows;
		if (is_row && read_row(reader, &offset))
			return (int)reader->error->cause;
		if (is_row && ps_compare_caseless(reader->fields[0], key) < 0)
			*low = offset;
		else
			high = middle;
	}
	return PS_OK;
}

static int read_rows(struct reader *reader, const char *key)
{
	const struct ps_row_taker *taker = reader->taker;
	size_t offset = reader->first_row;
	uint64_t count = 0;

	if (key && bisect(reader, key, &offset))
		return (int)reader->error->cause;
	for (; offset < reader->end_of_rows; count++) {
		if (read_row(reader, &offset))
			return (int)reader->error->cause;
		if (ps_compare_caseless(reader->previous_key, reader->fields[0]) > 0)
			return refuse(reader, "is damaged: its rows are out of order");
		stpcpy(reader->previous_key, reader->fields[0]);

		int order = key ? ps_compare_caseless(reader->fields[0], key) : 0;
		if (order > 0)
			break;
		if (!order && taker->take(taker->context, reader->fields, reader->error))
			return (int)reader->error->cause;
	}
	return key || count == reader->row_count ? PS_OK
	                                         : refuse(reader, "is damaged: it has lost or gained rows");
}

static int read_open_file(struct reader *reader, const char *key)
{
	struct stat file;

	if (fstat(reader->fd, &file))
		return fail_reading(reader, errno);
	if (!S_ISREG(file.st_mode))
		return refuse(reader, "is no regular file");
	if (file.st_size > PS_LIST_MAX_BYTES)
		return ps_fail(reader->error, PS_INVALID, "%s is over the limit of %d bytes", reader->path,
		               PS_LIST_MAX_BYTES);
	reader->size = (size_t)file.st_size;
	return read_head(reader) || read_tail(reader) ? (int)reader->error->cause : read_rows(reader, key);
}

int ps_listfile_read(const char *path, const char *key, const struct ps_row_taker *taker,
                     struct ps_error *error)
{
	struct reader *reader = calloc(1, sizeof *reader);
	int cancellation;

	if (!reader)
		return ps_fail_memory(error);
	reader->path = path;
	reader->taker = taker;
	reader->error = error;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	int cause = reader->fd < 0 ? fail_reading(reader, errno) : read_open_file(reader, key);
	if (reader->fd >= 0)
		close(reader->fd);
	pthread_setcancelstate(cancellation, &cancellation);
	free(reader);
	return cause;
}
