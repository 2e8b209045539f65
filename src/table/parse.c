/* SPDX-License-Identifier: BSD-3-Clause */
/* A table's text, line by line. doc/tables.md gives the format. */
#include "table/file.h"
#include "table/scan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_COUNTERS = 64,
	MAX_TEXT = 255
};

struct parser {
	struct ps_table *table;
	struct ps_error *error;
	int line;
	unsigned seen; /* a bit for each of keywords[] */
	bool in_body;
	size_t match_count;
	struct ps_table_rule **last_rules; /* for each of ps_concepts[] */
};

static int expect_end(struct parser *parser, const char *at)
{
	return ps_scan_peek(&at) ? ps_fail_expected(parser->error, "the end of the line", at) : PS_OK;
}

/* The rest of the line. */
static int take_text(struct parser *parser, const char *at, const char *what, const char **out)
{
	if (!ps_scan_peek(&at))
		return ps_fail_expected(parser->error, what, at);
	if (strlen(at) > MAX_TEXT)
		return ps_fail(parser->error, PS_INVALID, "%s has at most %d bytes", what, MAX_TEXT);
	*out = at;
	return PS_OK;
}

static int take_name(struct parser *parser, const char *at, const char *what, const char **out)
{
	char name[PS_TABLE_MAX_WORD + 1];
	size_t length = ps_scan_name(&at, name, sizeof name);

	if (!length)
		return ps_fail_expected(parser->error, what, at);
	*out = ps_arena_copy(&parser->table->arena, name, length);
	return *out ? expect_end(parser, at) : ps_fail_memory(parser->error);
}

static int parse_format(struct parser *parser, const char *at)
{
	const char *start = at;
	uint64_t format = 0;

	if (!ps_scan_number(&at, &format) || format == 0)
		return ps_fail_expected(parser->error, "the format's number", start);
	if (format > PS_TABLE_FORMAT)
		return ps_fail(parser->error, PS_INVALID,
		               "format %" PRIu64 " needs a newer pmuscope; this one reads format %d", format,
		               PS_TABLE_FORMAT);
	return expect_end(parser, at);
}

static int parse_title(struct parser *parser, const char *at)
{
	return take_text(parser, at, "a title", &parser->table->title);
}

static int parse_match(struct parser *parser, const char *at)
{
	if (parser->match_count == PS_TABLE_MAX_MATCHES)
		return ps_fail(parser->error, PS_INVALID, "a table has at most %d match lines",
		               PS_TABLE_MAX_MATCHES);
	parser->table->matches[parser->match_count++] = at;
	return ps_table_check_match(at, parser->error);
}

static int parse_source(struct parser *parser, const char *at)
{
	if (ps_scan_keyword(&at, "architecture"))
		parser->table->rank = PS_RANK_ARCHITECTURE;
	else if (ps_scan_keyword(&at, "generic"))
		parser->table->rank = PS_RANK_GENERIC;
	else if (!ps_scan_keyword(&at, "core"))
		return ps_fail_expected(parser->error, "core, architecture or generic", at);
	return expect_end(parser, at);
}

static int parse_extends(struct parser *parser, const char *at)
{
	parser->table->extends_line = parser->line;
	return take_name(parser, at, "a table's name", &parser->table->extends);
}

static int parse_libpfm4(struct parser *parser, const char *at)
{
	return take_text(parser, at, "a list of libpfm4's PMUs", &parser->table->libpfm4);
}

static int parse_oracle(struct parser *parser, const char *at)
{
	return take_text(parser, at, "the path of a vendor's list", &parser->table->oracle);
}

static int parse_needs(struct parser *parser, const char *at)
{
	return take_name(parser, at, "an event's name in sysfs", &parser->table->needs);
}

static int parse_restricted(struct parser *parser, const char *at)
{
	parser->table->restricted = at;
	ps_table_list_holds(&at, 0);
	return at ? expect_end(parser, at)
	          : ps_fail_expected(parser->error, "a list of codes", parser->table->restricted);
}

static int parse_counters(struct parser *parser, const char *at)
{
	const char *start = at;
	uint64_t counters = 0;

	if (!ps_scan_number(&at, &counters) || counters == 0 || counters > MAX_COUNTERS)
		return ps_fail_expected(parser->error, "a number of counters from 1 to 64", start);
	parser->table->counters = (int)counters;
	return expect_end(parser, at);
}

static int parse_event(struct parser *parser, const char *at)
{
	struct ps_table *table = parser->table;
	struct ps_table_event *events = ps_make_room(table->events, table->event_count, sizeof *events);

	if (!events)
		return ps_fail_memory(parser->error);
	table->events = events;

	struct ps_table_event *event = &table->events[table->event_count++];
	int cause = ps_table_parse_event(table, at, event, parser->error);
	event->line = parser->line;
	return cause;
}

static int parse_remark(struct parser *parser, const char *at, const char *what, const char **out)
{
	if (!ps_scan_char(&at, ':'))
		return ps_fail_expected(parser->error, "\":\"", at);
	return take_text(parser, at, what, out);
}

static int parse_formula(struct parser *parser, const char *at, struct ps_formula *formula)
{
	if (ps_scan_keyword(&at, "unavailable")) {
		formula->divisor = 1;
		return parse_remark(parser, at, "the reason", &formula->unavailable);
	}
	if (!ps_scan_char(&at, '='))
		return ps_fail_expected(parser->error, "\"=\" or \"unavailable:\"", at);

	int cause = ps_table_parse_sum(parser->table, &at, formula, parser->error);
	if (cause || !ps_scan_peek(&at))
		return cause;
	if (!ps_scan_char(&at, ';'))
		return ps_fail_expected(parser->error,
		                        "\"+\", \"-\", \"; approximate:\" or the end of the line", at);
	if (!ps_scan_keyword(&at, "approximate"))
		return ps_fail_expected(parser->error, "\"approximate:\"", at);
	return parse_remark(parser, at, "the way that it is approximate", &formula->approximation);
}

static int add_rule(struct parser *parser, const struct ps_concept *concept, const char *at)
{
	struct ps_table *table = parser->table;
	struct ps_table_rule **last = &parser->last_rules[concept - ps_concepts];

	if (*last && (*last)->formula.unavailable)
		return ps_fail(parser->error, PS_INVALID, "line %d has already declared %s unavailable",
		               (*last)->line, concept->name);

	struct ps_table_rule *rule = ps_arena_allocate(&table->arena, sizeof *rule);
	if (!rule)
		return ps_fail_memory(parser->error);
	rule->table = table;
	rule->line = parser->line;
	*(*last ? &(*last)->next : &table->rules[concept - ps_concepts]) = rule;
	*last = rule;
	return parse_formula(parser, at, &rule->formula);
}

static int unknown_concept(struct parser *parser, const char *name)
{
	const char *bare = ps_text_after(name, "PAPI_");

	if (bare && ps_concept_named(bare))
		return ps_fail(parser->error, PS_INVALID, "unknown concept %s; write %s", name, bare);
	return ps_fail(parser->error, PS_INVALID, "unknown concept or keyword %s", name);
}

static int parse_rule(struct parser *parser, const struct ps_concept *concept, const char *at)
{
	parser->in_body = parser->table->has_rules = true;
	if (concept->is_uncore && !parser->table->is_uncore)
		return ps_fail(parser->error, PS_INVALID,
		               "%s is counted by uncore units, so it belongs in an uncore-* table",
		               concept->name);
	if (!concept->is_uncore && parser->table->is_uncore)
		return ps_fail(parser->error, PS_INVALID,
		               "%s is counted by cores, so it cannot stand in an uncore-* table",
		               concept->name);
	return add_rule(parser, concept, at);
}

/* The lines that stand before all events and formulas. */
static const struct keyword {
	const char *name;
	int (*parse)(struct parser *parser, const char *at);
	bool repeats;
} keywords[] = {
        {"format", parse_format, false},     {"title", parse_title, false},
        {"match", parse_match, true},        {"source", parse_source, false},
        {"extends", parse_extends, false},   {"libpfm4", parse_libpfm4, false},
        {"oracle", parse_oracle, false},     {"needs", parse_needs, false},
        {"counters", parse_counters, false}, {"restricted", parse_restricted, false},
};

static int parse_header(struct parser *parser, const char *name, const char *at)
{
	const struct keyword *keyword = keywords;

	while (ps_compare_caseless(keyword->name, name) != 0)
		if (++keyword == keywords + PS_COUNT(keywords))
			return unknown_concept(parser, name);

	unsigned bit = 1U << (keyword - keywords);
	if (parser->in_body)
		return ps_fail(parser->error, PS_INVALID, "\"%s\" must stand before all events and formulas",
		               keyword->name);
	if ((parser->seen & bit) && !keyword->repeats)
		return ps_fail(parser->error, PS_INVALID, "a table has one \"%s\" line", keyword->name);
	parser->seen |= bit;
	return keyword->parse(parser, at);
}

static int keep_metric_line(struct parser *parser, const char *text)
{
	struct ps_table *table = parser->table;
	struct ps_table_line *lines =
	        ps_make_room(table->metric_lines, table->metric_line_count, sizeof *lines);

	if (!lines)
		return ps_fail_memory(parser->error);
	table->metric_lines = lines;
	lines[table->metric_line_count++] = (struct ps_table_line){text, parser->line};
	return PS_OK;
}

static int parse_line(struct parser *parser, const char *at)
{
	const char *line = at, *word = at;

	if (!*at)
		return PS_OK;
	if (!parser->seen && !ps_scan_keyword(&word, "format"))
		return ps_fail_expected(parser->error, "\"format 1\" before all else", at);
	if (ps_scan_keyword(&at, "event")) {
		parser->in_body = true;
		return parse_event(parser, at);
	}

	char name[PS_TABLE_MAX_WORD + 1];
	if (!ps_scan_word(&at, name, sizeof name))
		return ps_fail_expected(parser->error, "a keyword or a concept", at);

	const struct ps_concept *concept = ps_concept_named(name);
	if (concept)
		return parse_rule(parser, concept, at);
	return ps_has_word("metric term group ratio", name) ? keep_metric_line(parser, line)
	                                                    : parse_header(parser, name, at);
}

static int parse_text(struct parser *parser, const char *text, size_t size, bool is_tidy)
{
	if (size > PS_TABLE_MAX_BYTES)
		return ps_fail(parser->error, PS_INVALID, "a table has at most %d bytes", PS_TABLE_MAX_BYTES);

	char *next = ps_arena_copy(&parser->table->arena, text, size);
	parser->last_rules =
	        ps_arena_allocate(&parser->table->arena, ps_concept_count * sizeof(struct ps_table_rule *));
	if (!next || !parser->last_rules)
		return ps_fail_memory(parser->error);

	int cause = is_tidy ? PS_OK : ps_table_tidy(next, size, &parser->line, parser->error);
	if (cause)
		return cause;
	for (parser->line = 1; next; parser->line++) {
		const char *line = next;

		next = strchr(next, '\n');
		if (next)
			*next++ = '\0';
		cause = parse_line(parser, line);
		if (cause)
			return cause;
	}
	parser->line = 1;
	if (!parser->seen)
		return ps_fail(parser->error, PS_INVALID, "the table is empty; it starts with \"format 1\"");
	return PS_OK;
}

static struct ps_table *new_table(const char *path)
{
	struct ps_table *table = calloc(1, sizeof *table);

	if (!table)
		return NULL;

	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
	table->path = ps_arena_copy(&table->arena, path, strlen(path));
	table->name = ps_arena_copy(&table->arena, name, dot ? (size_t)(dot - name) : strlen(name));
	table->rules = ps_arena_allocate(&table->arena, ps_concept_count * sizeof(struct ps_table_rule *));
	table->is_uncore = ps_scan_keyword(&name, "uncore") && *name == '-';
	table->rank = PS_RANK_CORE;
	if (table->path && table->name && table->rules)
		return table;
	ps_table_free(table);
	return NULL;
}

int ps_table_parse(struct ps_table **out, const char *path, const char *text, size_t size, bool is_tidy,
                   struct ps_error *error)
{
	struct parser parser = {.table = new_table(path), .error = error, .line = 1};

	if (!parser.table)
		return ps_fail_memory(error);
	if (parse_text(&parser, text, size, is_tidy)) {
		int cause = ps_table_blame(parser.table, parser.line, error);
		ps_table_free(parser.table);
		return cause;
	}
	*out = parser.table;
	return PS_OK;
}
