/* SPDX-License-Identifier: BSD-3-Clause */
/* An event of a table: "LABEL [FAMILY::]TERMS [on COUNTERS] [leader LABEL]", or "LABEL none". */
#include "table/file.h"
#include "table/scan.h"

#include <string.h>

static const char generic[] = "perf";

/* Keeps what lies between two cursors without its blanks, and in lower case. */
static char *keep_plain(struct ps_table *table, const char *start, const char *end)
{
	char *text = ps_arena_allocate(&table->arena, (size_t)(end - start) + 1);

	for (char *next = text; text && start < end; start++)
		if (*start != ' ')
			*next++ = ps_lower(*start);
	return text;
}

static int parse_label(struct ps_table *table, const char **at, const char **label, struct ps_error *error)
{
	size_t length = ps_scan_measure(at);
	const char *start = *at;

	*at += length;
	if (!length || length > PS_TABLE_MAX_WORD || ps_is_digit(*start) || (**at && **at != ' '))
		return ps_fail_expected(error, "a label: a letter, then up to 126 letters, digits, _ and .",
		                        start);
	*label = ps_arena_copy(&table->arena, start, length);
	return *label ? PS_OK : ps_fail_memory(error);
}

static int parse_generic(struct ps_table *table, const char **at, struct ps_table_event *event,
                         struct ps_error *error)
{
	char terms[PS_TABLE_MAX_WORD + 1] = "perf::";
	char *name = terms + strlen(terms);

	if (!ps_scan_name(at, name, sizeof terms - strlen(terms)))
		return ps_fail_expected(error, "a generic event's name", *at);
	ps_to_upper(name);
	event->family = NULL;
	event->terms = ps_arena_copy(&table->arena, terms, strlen(terms));
	return event->terms ? PS_OK : ps_fail_memory(error);
}

/* In terms as keep_plain() leaves them, the later of two values would win unseen. */
static int check_repeats(const char *terms, struct ps_error *error)
{
	for (const char *term = terms, *next; (next = strchr(term, ',')); term = next + 1) {
		size_t length = strcspn(term, "=,");

		for (const char *later = next; later; later = strchr(later + 1, ','))
			if (strcspn(later + 1, "=,") == length && !strncmp(later + 1, term, length))
				return ps_fail(error, PS_INVALID, "%.*s stands twice", (int)length, term);
	}
	return PS_OK;
}

static int parse_terms(struct ps_table *table, const char **at, struct ps_table_event *event,
                       struct ps_error *error)
{
	const char *start = *at;
	bool is_first = true;

	do {
		char name[PS_TABLE_MAX_WORD + 1];
		uint64_t value = 0;

		if (ps_is_digit(ps_scan_peek(at)) || !ps_scan_name(at, name, sizeof name))
			return ps_fail_expected(error, "a term such as event=0x51, or a name in sysfs", *at);
		if (ps_scan_char(at, '=')) {
			if (!ps_scan_number(at, &value))
				return ps_fail_expected(
				        error, "a number of at most 64 bits, such as 81 or 0x51", *at);
			event->is_code = event->is_code || is_first;
		}
		is_first = false;
	} while (ps_scan_char(at, ','));
	if (ps_scan_peek(at) == ':')
		return ps_fail_plainly(error, PS_INVALID,
		                       "in a table, write EVENT.MASK for EVENT:MASK, and terms such as "
		                       ",cmask=1,edge=1 for :c1:e1");

	event->terms = keep_plain(table, start, *at);
	if (!event->terms)
		return ps_fail_memory(error);
	if (strlen(event->terms) > PS_TABLE_MAX_TERMS)
		return ps_fail(error, PS_INVALID, "an event's terms have at most %d characters",
		               PS_TABLE_MAX_TERMS);
	return check_repeats(event->terms, error);
}

static int parse_family(struct ps_table *table, const char **at, struct ps_table_event *event,
                        struct ps_error *error)
{
	char name[PS_TABLE_MAX_WORD + 1];
	const char *end = *at;

	if (!ps_scan_name(&end, name, sizeof name) || ps_scan_peek(&end) != ':' || end[1] != ':')
		return PS_OK;
	event->family = keep_plain(table, *at, end);
	*at = end + 2;
	return event->family ? PS_OK : ps_fail_memory(error);
}

static int parse_counters(const char **at, struct ps_table_event *event, struct ps_error *error)
{
	if (ps_scan_keyword(at, "fixed")) {
		event->constraint = PS_ON_FIXED;
		return PS_OK;
	}
	if (ps_scan_keyword(at, "pair")) {
		event->constraint = PS_ON_PAIR;
		return PS_OK;
	}
	event->counters = 0;
	do {
		const char *start = *at;
		uint64_t first = 0, last = 0;

		if (!ps_scan_range(at, &first, &last) || last > 63)
			return ps_fail_expected(
			        error, "\"fixed\", \"pair\" or counters up to 63, such as 0-3", start);
		event->counters |= (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
	} while (ps_scan_char(at, ','));
	return PS_OK;
}

static int parse_options(struct ps_table *table, const char *at, struct ps_table_event *event,
                         struct ps_error *error)
{
	bool is_constrained = false;
	int cause = PS_OK;

	while (!cause && ps_scan_peek(&at)) {
		if (!is_constrained && (is_constrained = ps_scan_keyword(&at, "on")))
			cause = parse_counters(&at, event, error);
		else if (!event->leader && ps_scan_keyword(&at, "leader"))
			cause = parse_label(table, &at, &event->leader, error);
		else
			cause = ps_fail_expected(
			        error, "\",\", one \"on\", one \"leader\" or the end of the line", at);
	}

	return cause;
}

static int check_side(const struct ps_table *table, const struct ps_table_event *event,
                      struct ps_error *error)
{
	if (table->is_uncore && !event->family)
		return ps_fail(error, PS_INVALID,
		               "%s is a core event, but an uncore-* table needs FAMILY::TERMS", event->label);
	if (event->family && ps_has_word("cpu cpu_core cpu_atom cpu_lowpower", event->family))
		return ps_fail(error, PS_INVALID, "leave out %s::, as a table's match lines choose the core",
		               event->family);
	if (!table->is_uncore && event->family)
		return ps_fail(error, PS_INVALID,
		               "%s names the uncore units %s, so it belongs in an uncore-* table",
		               event->label, event->family);
	return PS_OK;
}

int ps_table_parse_event(struct ps_table *table, const char *at, struct ps_table_event *event,
                         struct ps_error *error)
{
	*event = (struct ps_table_event){.counters = UINT64_MAX, .table = table};

	int cause = parse_label(table, &at, &event->label, error);
	if (cause)
		return cause;
	if (ps_scan_keyword(&at, "none"))
		return ps_scan_peek(&at) ? ps_fail_expected(error, "the end of the line", at) : PS_OK;

	if (strchr(at, '/'))
		return ps_fail_plainly(error, PS_INVALID,
		                       "perf's cpu/TERMS/ is written TERMS in a table, and FAMILY/TERMS/ is "
		                       "FAMILY::TERMS, both without name=, period= and modifiers");
	cause = parse_family(table, &at, event, error);
	if (cause)
		return cause;
	if (event->family && strcmp(event->family, generic) == 0)
		cause = parse_generic(table, &at, event, error);
	else
		cause = parse_terms(table, &at, event, error);
	if (!cause)
		cause = parse_options(table, at, event, error);
	return cause ? cause : check_side(table, event, error);
}
