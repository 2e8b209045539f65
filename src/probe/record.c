/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "kernel/file.h"

enum {
	MAX_RECORD = 1 << 20,
	MAX_ERRNO = 4095,
};

int ps_record_new(char **record, struct ps_error *error)
{
	*record = malloc(MAX_RECORD);
	if (!*record)
		return ps_fail_memory(error);
	snprintf(*record, MAX_RECORD, "# type config config1-4 flags precise always never: errno");
	return PS_OK;
}

int ps_record_load(char **record, const char *folder, struct ps_error *error)
{
	*record = NULL;
	if (ps_file_absent(ps_file_find(folder, PS_RECORD_FILE)))
		return PS_OK;
	if (ps_record_new(record, error))
		return PS_NO_MEMORY;

	int result = ps_file_read(folder, PS_RECORD_FILE, *record, MAX_RECORD);
	return result ? ps_file_fail(error, result, folder, PS_RECORD_FILE) : PS_OK;
}

static void ask_counters(struct ps_text *question, const struct ps_counter *counters, size_t count)
{
	ps_text_clear(question);
	for (size_t i = 0; i < count; i++) {
		const struct ps_encoding *encoding = &counters[i].encoding;

		ps_text_format(question, "%s%" PRIx32, i ? " + " : "\n", encoding->type);
		for (int word = 0; word < PS_CONFIG_WORDS; word++)
			ps_text_format(question, " %" PRIx64, encoding->config[word]);
		ps_text_format(question, " %x %x %x %x", encoding->flags, encoding->precise, encoding->always,
		               encoding->never);
	}
	ps_text_add(question, ": ");
}

static void ask_libpfm4(struct ps_text *question, const char *pmu)
{
	ps_text_clear(question);
	ps_text_format(question, "\nlibpfm4 %s: ", pmu);
}

static int answer(const char *record, const struct ps_text *question)
{
	const char *line = strstr(record, question->data);
	unsigned long number = line ? strtoul(line + question->length, NULL, 16) : 0;

	return number <= MAX_ERRNO ? (int)number : 0;
}

static void note(char *record, const struct ps_text *question, int number)
{
	size_t length = strlen(record);

	if (!answer(record, question) && length + question->length + sizeof "fff" <= MAX_RECORD)
		snprintf(record + length, MAX_RECORD - length, "%s%x", question->data, (unsigned)number);
}

void ps_record_note(char *record, const struct ps_counter *counters, size_t count, int errnum)
{
	struct ps_text question;

	if (!record || !errnum)
		return;
	ask_counters(&question, counters, count);
	note(record, &question, errnum);
}

int ps_record_errno(const char *record, const struct ps_counter *counters, size_t count)
{
	struct ps_text question;

	if (!record)
		return 0;
	ask_counters(&question, counters, count);
	return answer(record, &question);
}

void ps_record_note_libpfm4(char *record, const char *pmu)
{
	struct ps_text question;

	ask_libpfm4(&question, pmu);
	if (record)
		note(record, &question, 1);
}

bool ps_record_has_libpfm4(const char *record, const char *pmu)
{
	struct ps_text question;

	ask_libpfm4(&question, pmu);
	return record && answer(record, &question);
}
