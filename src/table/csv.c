/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/csv.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "kernel/file.h"

#define BLANKS " \t"

enum {
	MAX_BYTES = 4 << 20,
	MAX_LINE = 4096,
	MAX_DEFINITIONS = 1024,
};

static const struct derivation {
	const char *name;
	enum ps_derivation kind;
} derivations[] = {
        {"NOT_DERIVED", PS_DERIVED_FIRST},       {"DERIVED_CMPD", PS_DERIVED_FIRST},
        {"DERIVED_ADD", PS_DERIVED_ADD},         {"DERIVED_SUB", PS_DERIVED_SUB},
        {"DERIVED_PS", PS_DERIVED_RATE},         {"DERIVED_ADD_PS", PS_DERIVED_RATE},
        {"DERIVED_POSTFIX", PS_DERIVED_POSTFIX}, {"DERIVED_INFIX", PS_DERIVED_INFIX},
};

struct reader {
	struct ps_csv *csv;
	bool (*has_pmu)(void *context, const char *name);
	void *context;
	const char *path;
	int line, count;
	char *rest; /* of the line */
	char separator;
	enum {
		BEFORE_ANY_CPU,
		AMONG_CPUS,
		AMONG_EVENTS,
	} position;
	bool applies; /* one of the block's CPU lines names this machine */
};

/* Spreadsheets save commas, semicolons or tabs. Whichever follows the first word holds for the line. */
static char separator_of(const char *line)
{
	const char *end = line + strspn(line, BLANKS);

	end += strcspn(end, ",;\t");

	char next = end[strspn(end, BLANKS)];
	return (char)(next == ',' || next == ';' ? next : *end ? *end : ',');
}

static char *skip_blanks(const struct reader *reader, char *at)
{
	return at + strspn(at, reader->separator == '\t' ? " " : BLANKS);
}

/* Ends the field that reaches up to a separator, a comment or the end of the line. */
static char *cut(struct reader *reader, char *start, char *end)
{
	reader->rest = *end == reader->separator ? end + 1 : NULL;
	*end = '\0';
	return ps_trim(start);
}

/* Where the field ends, if only blanks follow a closing mark in it. Else NULL. */
static char *field_end(const struct reader *reader, char *mark)
{
	char *after = skip_blanks(reader, mark + 1);

	return !*after || *after == reader->separator || *after == '#' ? after : NULL;
}

/* As spreadsheets write it, with "" for each quote within. */
static char *closing_quote(char *start)
{
	char *end = strchr(start + 1, '"');

	while (end && end[1] == '"')
		end = strchr(end + 2, '"');
	return end;
}

/* A field between such marks, or NULL. People also write marks within it as they are. */
static char *take_quoted(struct reader *reader, char *start, char closing)
{
	char *end = closing == '"' ? closing_quote(start) : NULL, *to = start;
	bool is_doubled = end && field_end(reader, end);

	for (end = is_doubled ? end : strchr(start + 1, closing); end && !field_end(reader, end);)
		end = strchr(end + 1, closing);
	if (!end)
		return NULL;

	char *after = field_end(reader, end);
	for (const char *from = start + 1; from < end; from++)
		from += (*to++ = *from) == '"' && is_doubled;
	*to = '\0';
	return cut(reader, start, after);
}

/* Empty fields are passed over, as in PAPI. NULL after the last. In a formula, # is the clock rate. */
static char *next_field(struct reader *reader, bool is_formula)
{
	const char stops[] = {reader->separator, is_formula ? '\0' : '#', '\0'};

	while (reader->rest) {
		char *start = skip_blanks(reader, reader->rest);
		char *field = *start == '"' ? take_quoted(reader, start, '"') : NULL;

		if (!field)
			field = cut(reader, start, start + strcspn(start, stops));
		if (*field)
			return *field == '#' && !is_formula ? NULL : field;
	}
	return NULL;
}

/* An event in perf's syntax may have commas between its slashes. An earlier line's name is whole as it is. */
static char *next_operand(struct reader *reader, const struct ps_definition *definition)
{
	char *field = next_field(reader, false);
	const char *slash = field ? strchr(field, '/') : NULL;

	if (!slash || strchr(slash + 1, '/') || reader->separator != ',' || !reader->rest ||
	    !strchr(reader->rest, '/') || ps_definition_named(definition->earlier, field))
		return field;

	char *end = strchr(field, '\0'), *closing = strchr(reader->rest, '/');
	*end++ = ',';
	memset(end, ' ', (size_t)(reader->rest - end));
	return cut(reader, field, closing + strcspn(closing, ",#"));
}

/* The member that a keyword at the start of the text introduces, or NULL. */
static const char **text_named(const struct reader *reader, struct ps_definition *definition, const char *at)
{
	static const char *const keywords[] = {"SDESC", "LDESC", "NOTE"};
	const char **texts[] = {&definition->short_description, &definition->long_description,
	                        &definition->note};

	at += strspn(at, " \t\"");
	for (size_t i = 0; i < PS_COUNT(keywords); i++) {
		const char *end = ps_text_after(at, keywords[i]);

		if (end && (end += strspn(end, " \""), !*end || *end == reader->separator))
			return texts[i];
	}
	return NULL;
}

/* Without quotes or brackets, a text reaches over separators to the next keyword or comment. */
static char *next_text(struct reader *reader, struct ps_definition *definition)
{
	static const char opening[] = "\"'(<{[", closing[] = "\"')>}]";

	if (!reader->rest || text_named(reader, definition, reader->rest))
		return NULL;

	char *start = skip_blanks(reader, reader->rest), *end = start;
	const char *mark = *start ? strchr(opening, *start) : NULL;
	char *text = mark ? take_quoted(reader, start, closing[mark - opening]) : NULL;

	if (text)
		return text;
	while (*end && !(*end == reader->separator && text_named(reader, definition, end + 1)) &&
	       !(*end == '#' && (end == start || end[-1] == ' ' || end[-1] == reader->separator) &&
	         !ps_is_digit(end[1])))
		end++;
	text = cut(reader, start, end);
	for (end = strchr(text, '\0'); end > text && (end[-1] == reader->separator || end[-1] == ' ');)
		*--end = '\0';
	return text;
}

/* Returns the mistake, or NULL. */
static const char *read_definition(struct reader *reader, struct ps_definition *definition)
{
	const struct derivation *derivation = derivations;
	const char *field = next_field(reader, false);

	if (!field)
		return "a name and a derivation, such as NOT_DERIVED, must follow";
	while (ps_compare_caseless(derivation->name, field) != 0)
		if (++derivation == derivations + PS_COUNT(derivations))
			return "the derivation is not NOT_DERIVED, or DERIVED_ and one of ADD, SUB, PS, "
			       "ADD_PS, "
			       "CMPD, POSTFIX and INFIX";
	definition->derivation = derivation->kind;
	if (derivation->kind >= PS_DERIVED_POSTFIX && !(definition->formula = next_field(reader, true)))
		return "a formula must follow the derivation";
	while ((field = next_operand(reader, definition)) && !text_named(reader, definition, field)) {
		if (definition->count == PS_CSV_MAX_OPERANDS)
			return "a line names at most 8 events";
		definition->operands[definition->count++] = field;
	}
	for (; field; field = next_field(reader, false)) {
		const char **member = text_named(reader, definition, field);

		if (!member)
			return "only SDESC, LDESC or NOTE can follow a quoted text";

		const char *text = next_text(reader, definition);
		*member = text && *text ? text : NULL;
	}
	return definition->count ? NULL : "the line names no event";
}

static int define(struct reader *reader, bool is_event, struct ps_error *error)
{
	if (reader->count++ == MAX_DEFINITIONS)
		return ps_fail(error, PS_INVALID, "%s:%d: a file defines at most %d events for one machine",
		               reader->path, reader->line, MAX_DEFINITIONS);

	struct ps_definition *definition = ps_arena_allocate(&reader->csv->arena, sizeof *definition);
	const char *name = next_field(reader, false);

	if (!definition)
		return ps_fail_memory(error);
	*definition = (struct ps_definition){.earlier = reader->csv->last,
	                                     .path = reader->path,
	                                     .line = reader->line,
	                                     .name = name ? name : ""};
	if (!is_event)
		definition->mistake = "a line starts with CPU, PRESET, EVENT or #";
	else if (reader->position == BEFORE_ANY_CPU)
		definition->mistake = "no CPU line comes before it; \"CPU,perf\" applies everywhere";
	else
		definition->mistake = read_definition(reader, definition);
	for (size_t i = 0; i < definition->count; i++)
		definition->operand_lines[i] =
		        ps_definition_named(definition->earlier, definition->operands[i]);
	if (reader->csv->last)
		reader->csv->last->later = definition;
	else
		reader->csv->first = definition;
	reader->csv->last = definition;
	return PS_OK;
}

/* A third field is libpfm4's type of PMU, and 1 is a core's. */
static void read_cpu(struct reader *reader)
{
	const char *pmu = next_field(reader, false), *type = next_field(reader, false);

	reader->applies = (reader->applies && reader->position == AMONG_CPUS) ||
	                  (pmu && (!type || !strcmp(type, "1")) && reader->has_pmu(reader->context, pmu));
	reader->position = AMONG_CPUS;
}

static int read_line(struct reader *reader, struct ps_error *error)
{
	reader->separator = separator_of(reader->rest);

	const char *keyword = next_field(reader, false);
	if (!keyword)
		return PS_OK;
	if (!ps_compare_caseless(keyword, "CPU")) {
		read_cpu(reader);
		return PS_OK;
	}
	/* From PAPI 7.2, such a line starts another component's presets. */
	if (ps_has_word("cuda rocm rocp_sdk", keyword)) {
		reader->applies = false;
		reader->position = AMONG_EVENTS;
	}
	if (reader->position == AMONG_CPUS)
		reader->position = AMONG_EVENTS;
	if (!reader->applies && reader->position != BEFORE_ANY_CPU) {
		if (!reader->csv->passed_over)
			reader->csv->passed_over = reader->line;
		return PS_OK;
	}
	return define(reader, ps_has_word("PRESET EVENT", keyword), error);
}

static int read_lines(struct reader *reader, char *text, struct ps_error *error)
{
	for (text += ps_byte_order_mark(text); *text;) {
		size_t length = strcspn(text, "\r\n");

		reader->line++;
		if (length > MAX_LINE)
			return ps_fail(error, PS_INVALID, "%s:%d: the line is longer than %d bytes",
			               reader->path, reader->line, MAX_LINE);
		reader->rest = text;
		text += length + (text[length] != '\0') + !strncmp(text + length, "\r\n", 2);
		reader->rest[length] = '\0';
		if (read_line(reader, error))
			return (int)error->cause;
	}
	return PS_OK;
}

int ps_csv_read(struct ps_csv *csv, const char *path, bool (*has_pmu)(void *context, const char *name),
                void *context, struct ps_error *error)
{
	struct reader reader = {.csv = csv, .has_pmu = has_pmu, .context = context};
	char *loaded = NULL;

	*csv = (struct ps_csv){.arena = csv->arena};
	if (path && ps_file_load(path, MAX_BYTES, &loaded, error))
		return (int)error->cause;

	char *text = ps_arena_string(&csv->arena, path ? loaded : ps_papi_events_csv);
	free(loaded);
	reader.path = ps_arena_string(&csv->arena, path ? path : "PAPI's papi_events.csv");
	return text && reader.path ? read_lines(&reader, text, error) : ps_fail_memory(error);
}

const struct ps_definition *ps_definition_named(const struct ps_definition *last, const char *name)
{
	while (last && ps_compare_caseless(last->name, name) != 0)
		last = last->earlier;
	return last;
}

bool ps_is_operand_of_later(const struct ps_definition *definition)
{
	for (const struct ps_definition *line = definition->later; line; line = line->later)
		for (size_t i = 0; i < line->count; i++)
			if (!ps_compare_caseless(line->operands[i], definition->name))
				return true;
	return false;
}

int ps_definition_blame(const struct ps_definition *definition, struct ps_error *error)
{
	return ps_fail(error, error->cause, "%s:%d: %s", definition->path, definition->line, error->text);
}
