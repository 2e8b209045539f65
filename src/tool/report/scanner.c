/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/scanner.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/text.h"

#define TOO_LONG "a name has more than 4096 bytes"

enum {
	DEEPEST = 64,
	LONGEST_WORD = 64
};

static int take(struct scanner *scanner)
{
	int byte = scanner->next;

	scanner->line += byte == '\n';
	scanner->column = byte == '\n' ? 0 : scanner->column + 1;
	scanner->next = getc_unlocked(scanner->stream);
	return byte;
}

void scan_begin(struct scanner *scanner, FILE *stream)
{
	*scanner = (struct scanner){.stream = stream, .next = getc(stream), .line = 1};
	for (const char *mark = "\xef\xbb\xbf"; *mark && scanner->next == (unsigned char)*mark; mark++)
		take(scanner);
}

static bool is_space(int byte)
{
	return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

int scan_peek(struct scanner *scanner)
{
	if (scanner->failure)
		return EOF;
	while (is_space(scanner->next))
		take(scanner);
	return scanner->next;
}

bool scan_fail(struct scanner *scanner, const char *why)
{
	if (!scanner->failure) {
		scanner->is_cut_off = scan_peek(scanner) == EOF;
		scanner->failure = why;
	}
	return false;
}

void scan_recover(struct scanner *scanner)
{
	while (scanner->next != EOF && (scanner->column || scanner->next != '{'))
		take(scanner);
	scanner->failure = NULL;
}

static bool take_if(struct scanner *scanner, char byte)
{
	return scan_peek(scanner) == byte && take(scanner);
}

static bool is_in_word(int byte)
{
	return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || byte == '-' || byte == '.' ||
	       byte == '+' || byte == 'E';
}

/* A number, true, false or null; or "". */
static const char *take_word(struct scanner *scanner)
{
	size_t length = 0;

	if (scan_peek(scanner) != EOF)
		while (is_in_word(scanner->next) && length < LONGEST_WORD)
			scanner->text[length++] = (char)take(scanner);
	scanner->text[length] = '\0';
	scanner->follows_value = true;
	return scanner->text;
}

static void take_null(struct scanner *scanner, const char *otherwise)
{
	if (strcmp(take_word(scanner), "null") != 0)
		scan_fail(scanner, otherwise);
}

static bool unescape(char *text)
{
	char *literal = tool_format("\"%s\"", text);
	json_t *string = json_loads(literal, JSON_DECODE_ANY, NULL);

	if (string)
		memcpy(text, json_string_value(string), json_string_length(string) + 1);
	json_decref(string);
	free(literal);
	return string != NULL;
}

/* What follows an opening quote. False if it did not fit. */
static bool take_string(struct scanner *scanner, char *text)
{
	bool has_escapes = false, is_escaped = false, fits = true;
	size_t length = 0;

	while (scanner->next >= ' ' && (is_escaped || scanner->next != '"')) {
		char byte = (char)take(scanner);

		is_escaped = !is_escaped && byte == '\\';
		has_escapes |= is_escaped;
		fits = length < SCAN_LONGEST_TEXT;
		if (fits)
			text[length++] = byte;
	}
	text[length] = '\0';
	if (scanner->next == '"')
		take(scanner);
	else
		scan_fail(scanner, "a string does not end");
	if (has_escapes && !unescape(text) && fits)
		scan_fail(scanner, "a string has a wrong escape");
	scanner->follows_value = true;
	return fits;
}

bool scan_enter(struct scanner *scanner, char bracket)
{
	scanner->follows_value = false;
	if (take_if(scanner, bracket))
		return true;
	take_null(scanner, bracket == '{' ? "an object should be here" : "an array should be here");
	return false;
}

static bool has_more(struct scanner *scanner, char closing)
{
	bool is_separated = !scanner->follows_value || take_if(scanner, ',');

	scanner->follows_value = take_if(scanner, closing);
	if (scanner->follows_value || scanner->failure)
		return false;
	return is_separated || scan_fail(scanner, "a comma should be here");
}

bool scan_member(struct scanner *scanner)
{
	long line = scanner->line;

	if (!has_more(scanner, '}'))
		return false;
	if (!take_if(scanner, '"'))
		return scan_fail(scanner, "a member's name should be here");
	scanner->is_first_on_line = scanner->line > line;
	if (!take_string(scanner, scanner->key))
		return scan_fail(scanner, TOO_LONG);
	return take_if(scanner, ':') || scan_fail(scanner, "a colon should be here");
}

bool scan_item(struct scanner *scanner)
{
	return has_more(scanner, ']');
}

bool scan_key_is(const struct scanner *scanner, const char *key)
{
	return *scanner->key == *key && !strcmp(scanner->key, key);
}

static const char *take_text(struct scanner *scanner, bool must_fit)
{
	if (!take_if(scanner, '"')) {
		take_null(scanner, "a string should be here");
		return NULL;
	}
	if (!take_string(scanner, scanner->text) && must_fit)
		scan_fail(scanner, TOO_LONG);
	return scanner->text;
}

const char *scan_text(struct scanner *scanner)
{
	return take_text(scanner, false);
}

const char *scan_name(struct scanner *scanner)
{
	return take_text(scanner, true);
}

/* Moves an end back over white space and then a word. False if the text does not end so. */
static bool back_over(const char *text, size_t *end, const char *word)
{
	size_t length = strlen(word);

	while (*end && is_space(text[*end - 1]))
		--*end;
	if (*end < length || memcmp(text + *end - length, word, length) != 0)
		return false;
	*end -= length;
	return true;
}

/* Cuts off `", "KEY":`, if the text ends with that. */
static bool cut_at_key(char *text, size_t end, const char *key)
{
	const char *const ending[] = {"\":", key, "\"", "\","};

	for (size_t i = 0; i < sizeof ending / sizeof *ending; i++)
		if (!back_over(text, &end, ending[i]))
			return false;
	text[end] = '\0';
	return true;
}

const char *scan_unescaped(struct scanner *scanner, const char *next_key)
{
	size_t length = 0;

	take_if(scanner, '"');
	while (scanner->next > 0 && length < SCAN_LONGEST_TEXT) {
		scanner->text[length++] = (char)take(scanner);
		if (scanner->text[length - 1] == ':' && cut_at_key(scanner->text, length, next_key))
			return scanner->text;
	}
	scan_fail(scanner, "a name does not end within 4096 bytes");
	return NULL;
}

long double scan_number(struct scanner *scanner)
{
	const char *word = scan_peek(scanner) == '"' ? scan_name(scanner) : take_word(scanner), *rest = word;
	uint64_t whole;
	char *end;

	if (ps_take_digits(&rest, 10, &whole) && !*rest)
		return (long double)whole;
	if (!strcmp(word, "null"))
		return NAN;

	long double number = strtold(word, &end);
	if (end != word && !*end && fabsl(number) < 0x1p64L)
		return number;
	scan_fail(scanner, "a number of up to 64 bits should be here");
	return NAN;
}

long scan_index(struct scanner *scanner)
{
	long double number = scan_number(scanner);

	if (number >= 0 && number <= INT_MAX && number == (long)number)
		return (long)number;
	if (!isnan(number))
		scan_fail(scanner, "a whole number of up to 31 bits should be here");
	return -1;
}

bool scan_flag(struct scanner *scanner)
{
	const char *word = take_word(scanner);

	if (strcmp(word, "true") != 0 && strcmp(word, "false") != 0 && strcmp(word, "null") != 0)
		return scan_fail(scanner, "true or false should be here");
	return *word == 't';
}

static void skip(struct scanner *scanner, int depth)
{
	int first = scan_peek(scanner);

	if (depth > DEEPEST)
		scan_fail(scanner, "values are nested too deeply");
	else if (first == '"')
		scan_text(scanner);
	else if (first == '{' || first == '[')
		for (scan_enter(scanner, (char)first);
		     first == '{' ? scan_member(scanner) : scan_item(scanner);)
			skip(scanner, depth + 1);
	else if (!*take_word(scanner))
		scan_fail(scanner, "a value should be here");
}

void scan_skip(struct scanner *scanner)
{
	skip(scanner, 0);
}
