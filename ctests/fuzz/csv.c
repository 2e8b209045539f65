/* SPDX-License-Identifier: BSD-3-Clause */
/* A libFuzzer target: any text, as both of PAPI's CSV files, gives sound meanings or refusals with a reason.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/catalog.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void hear(void *context, const char *subject, const char *text)
{
	(void)context;
	(void)subject;
	require(*text);
}

static void check_event(struct ps_catalog *catalog, const char *name)
{
	static const double operands[PS_CSV_MAX_OPERANDS] = {1, 2, 0, 4e18, 5, 6, 7, 8};
	struct ps_meaning meaning;
	struct ps_error error;
	struct ps_text text;
	long long value;

	require(!ps_catalog_resolve(catalog, PS_ANY_SIDE, name, &meaning, &error));
	require(meaning.expression && meaning.count && meaning.count == meaning.expression->operand_count);
	ps_expression_evaluate(meaning.expression, operands, &value);
	ps_expression_write_infix(meaning.expression, &text);
	ps_expression_write_postfix(meaning.expression, &text);
	require(text.length < sizeof text.data - 1);
	ps_meaning_free(&meaning);
}

/* Takes the descriptor. Gives the cause, and the names of the user's events. */
static int read_file(int file, struct ps_text *found)
{
	char path[32];
	struct ps_settings settings = {
	        .sysroot = getenv("PMUSCOPE_SYSROOT"), .preset_file = path, .user_file = path};
	const struct ps_names *names;
	struct ps_catalog *catalog = NULL;
	struct ps_error error;

	snprintf(path, sizeof path, "/proc/self/fd/%d", file);
	require(settings.sysroot && !ps_catalog_open(&catalog, &settings, &error));
	ps_text_clear(found);

	int cause = ps_catalog_user_events(catalog, &names, &error);
	require(!cause || (cause == PS_INVALID && strstr(error.text, path)));
	for (size_t i = 0; !cause && i < names->count; i++) {
		check_event(catalog, names->names[i]);
		ps_text_join(found, "\n", names->names[i]);
	}
	ps_catalog_review(catalog, &(struct ps_reporter){hear, NULL});
	ps_catalog_close(catalog);
	close(file);
	return cause;
}

static int file_of(const uint8_t *data, size_t size)
{
	int file = memfd_create("events.csv", 0);

	require(write(file, data, size) == (ssize_t)size);
	return file;
}

/* The same lines with a byte order mark, each ended by CR and LF. */
static int resaved(const uint8_t *data, size_t size)
{
	static const uint8_t mark[] = {0xef, 0xbb, 0xbf};
	uint8_t *copy = malloc(sizeof mark + 2 * size);
	size_t length = size >= sizeof mark && !memcmp(data, mark, sizeof mark) ? 0 : sizeof mark;

	require(copy);
	memcpy(copy, mark, length);
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '\n' && (!i || data[i - 1] != '\r'))
			copy[length++] = '\r';
		copy[length++] = data[i];
	}

	int file = file_of(copy, length);
	free(copy);
	return file;
}

/* A first byte of 1 stands for a pipe that is never closed, and 2 for a file of a terabyte. */
static void check_endless(const uint8_t *data, size_t size)
{
	struct ps_text found;
	int ends[2];

	if (*data == 1) {
		require(!pipe(ends) && read_file(ends[0], &found) == PS_INVALID);
		close(ends[1]);
	} else if (*data == 2) {
		int file = file_of(data, size);

		require(!ftruncate(file, 1LL << 40) && read_file(file, &found) == PS_INVALID);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ps_text found, found_again;

	require(read_file(file_of(data, size), &found) == read_file(resaved(data, size), &found_again));
	require(!strcmp(found.data, found_again.data));
	if (size)
		check_endless(data, size);
	return 0;
}
