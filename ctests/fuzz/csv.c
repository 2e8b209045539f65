/* SPDX-License-Identifier: BSD-3-Clause */
/* A libFuzzer target: any text, as both of PAPI's CSV files, gives sound meanings or refusals with a reason.
 */
#include <stdio.h>
#include <stdlib.h>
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[32];
	struct ps_settings settings = {
	        .sysroot = getenv("PMUSCOPE_SYSROOT"), .preset_file = path, .user_file = path};
	int file = memfd_create("events.csv", 0);
	const struct ps_names *names;
	struct ps_catalog *catalog;
	struct ps_error error;

	snprintf(path, sizeof path, "/proc/self/fd/%d", file);
	require(settings.sysroot && write(file, data, size) == (ssize_t)size);
	require(!ps_catalog_open(&catalog, &settings, &error));
	if (ps_catalog_user_events(catalog, &names, &error))
		require(error.cause == PS_INVALID);
	else
		for (size_t i = 0; i < names->count; i++)
			check_event(catalog, names->names[i]);
	ps_catalog_review(catalog, &(struct ps_reporter){hear, NULL});
	ps_catalog_close(catalog);
	close(file);
	return 0;
}
