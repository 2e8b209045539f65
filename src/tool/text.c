/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/text.h"

#include <stdlib.h>
#include <string.h>

#include "tool/tool.h"

/* Goes up only if a member is removed or changes its meaning. */
enum {
	JSON_FORMAT = 1
};

void *tool_need(void *allocation)
{
	if (!allocation) {
		fputs("pmuscope: out of memory\n", stderr);
		exit(TOOL_FAILED);
	}
	return allocation;
}

char *tool_vformat(const char *format, va_list arguments)
{
	char *text;

	return tool_need(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *tool_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = tool_vformat(format, arguments);
	va_end(arguments);
	return text;
}

void tool_append(char **text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *tail = tool_vformat(format, arguments);
	va_end(arguments);

	char *whole = tool_format("%s%s", *text ? *text : "", tail);
	free(tail);
	free(*text);
	*text = whole;
}

void tool_add_name(struct ps_names *names, const char *name)
{
	tool_need(ps_names_add(names, name) ? names : NULL);
}

const char *tool_keep(struct ps_arena **arena, const char *text)
{
	return text ? tool_need(ps_arena_string(arena, text)) : NULL;
}

char *tool_grouped(long long number)
{
	char digits[32], grouped[48], *end = grouped;
	int length = snprintf(digits, sizeof digits, "%lld", number);

	for (int i = 0; i < length; i++) {
		if (i > (number < 0) && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return tool_format("%.*s", (int)(end - grouped), grouped);
}

/* The length of the UTF-8 character that the text starts with, or 0 if that is malformed. */
static size_t character_length(const char *text)
{
	if (!(*text & 0x80))
		return 1;
	for (size_t length = 2; length <= 4 && text[length - 1]; length++) {
		json_t *valid = json_stringn(text, length);

		json_decref(valid);
		if (valid)
			return length;
	}
	return 0;
}

/* Copies a text through a function, which gets each character, or each stray byte with a length of 0. */
static char *rewritten(const char *text, void (*put)(FILE *, const char *character, size_t length))
{
	char *result;
	size_t size;
	FILE *stream = tool_need(open_memstream(&result, &size));

	while (*text) {
		size_t length = character_length(text);

		put(stream, text, length);
		text += length ? length : 1;
	}
	return tool_need(fclose(stream) ? NULL : result);
}

static bool is_control(const unsigned char *bytes)
{
	return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void put_printable(FILE *stream, const char *character, size_t length)
{
	const unsigned char *bytes = (const unsigned char *)character;

	if (length && !is_control(bytes))
		fwrite(character, 1, length, stream);
	else
		for (size_t i = 0; i < (length ? length : 1); i++)
			fprintf(stream, "\\x%02x", bytes[i]);
}

static void put_printable_line(FILE *stream, const char *character, size_t length)
{
	if (*character == '\n')
		fputc('\n', stream);
	else
		put_printable(stream, character, length);
}

/* Jansson escapes only the controls below the space. The last byte of each other one is its code. */
static void put_json(FILE *stream, const char *character, size_t length)
{
	const unsigned char *bytes = (const unsigned char *)character;

	if (length && bytes[0] > ' ' && is_control(bytes))
		fprintf(stream, "\\u%04X", bytes[length - 1]);
	else
		fwrite(character, 1, length, stream);
}

static void put_valid(FILE *stream, const char *character, size_t length)
{
	if (length)
		fwrite(character, 1, length, stream);
	else
		fputs("\xef\xbf\xbd", stream);
}

static void put_quoted(FILE *stream, const char *character, size_t length)
{
	if (*character == '\'')
		fputs("'\\''", stream);
	else
		fwrite(character, 1, length ? length : 1, stream);
}

char *tool_printable(const char *text)
{
	return rewritten(text, put_printable);
}

char *tool_printable_lines(const char *text)
{
	return rewritten(text, put_printable_line);
}

char *tool_quoted(const char *word)
{
	static const char plain[] =
	        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";

	if (*word && !word[strspn(word, plain)])
		return tool_format("%s", word);

	char *inside = rewritten(word, put_quoted), *quoted = tool_format("'%s'", inside);
	free(inside);
	return quoted;
}

char *tool_joined(const json_t *strings, const char *separator)
{
	char *result;
	size_t size;
	FILE *stream = tool_need(open_memstream(&result, &size));

	for (size_t i = 0; i < json_array_size(strings); i++)
		fprintf(stream, "%s%s", i ? separator : "", json_string_value(json_array_get(strings, i)));
	return tool_need(fclose(stream) ? NULL : result);
}

json_t *tool_json_text(const char *text)
{
	if (!text)
		return json_null();

	char *valid = rewritten(text, put_valid);
	json_t *string = json_string(valid);
	free(valid);
	return string;
}

json_t *tool_json_take(char *text)
{
	json_t *string = tool_json_text(text);

	free(text);
	return string;
}

json_t *tool_json_cpus(const struct ps_cpuset *cpus)
{
	static char list[PS_MAX_CPUS * sizeof "8191"];

	ps_cpuset_format(cpus, list, sizeof list);
	return json_string(list);
}

void tool_json_add_once(json_t *array, const char *text)
{
	json_t *string = tool_json_text(text), *other;

	tool_each (other, array)
		if (json_equal(other, string))
			break;
	if (!other)
		json_array_append(array, string);
	json_decref(string);
}

void tool_json_add_under(json_t *object, const char *key, const char *text)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	tool_json_add_once(json_object_get(object, key), text);
}

const char *tool_text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

long long tool_number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

double tool_real_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

bool tool_flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void tool_json_print(FILE *stream, json_t *document, bool one_line)
{
	json_t *whole = json_pack("{si}", "format", JSON_FORMAT);

	json_object_update(whole, document);

	char *text = tool_need(
	             json_dumps(whole, JSON_REAL_PRECISION(10) | (one_line ? JSON_COMPACT : JSON_INDENT(2)))),
	     *escaped = rewritten(text, put_json);
	fprintf(stream, "%s\n", escaped);
	free(escaped);
	free(text);
	json_decref(whole);
}
