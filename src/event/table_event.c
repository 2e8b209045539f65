/* SPDX-License-Identifier: BSD-3-Clause */
/* An event of a table: "LABEL [FAMILY::]TERMS [on COUNTERS] [leader LABEL]", or "LABEL none". */
#include "event/table_file.h"
#include "event/table_scan.h"

#include <string.h>

static const char generic[] = "perf";

/* Keeps what lies between two cursors without its blanks, and in lower case. */
static char *keep_plain(struct ps_table *table, const char *start, const char *end)
{
	char *text = ps_table_allocate(table, (size_t)(end - start) + 1);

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
		return ps_table_expected(error, "a label: a letter, then up to 126 letters, digits, _ and .",
		                         start);
	*label = ps_table_keep(table, start, length);
	return *label ? PS_OK : ps_fail_memory(error);
}

static int parse_generic(struct ps_table *table, const char **at, struct ps_table_event *event,
                         struct ps_error *error)
{
	char terms[PS_TABLE_MAX_WORD + 1] = "perf::";
	char *name = terms + strlen(terms);

	if (!ps_scan_name(at, name, sizeof terms - strlen(terms)))
		return ps_table_expected(error, "a generic event's name", *at);
	for (; *name; name++)
		if (*name >= 'a' && *name <= 'z')
			*name = (char)(*name - 'a' + 'A');
	event->family = NULL;
	event->terms = ps_table_keep(table, terms, strlen(terms));
	return event->terms ? PS_OK : ps_fail_memory(error);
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
			return ps_table_expected(error, "a term such as event=0x51, or a name in sysfs", *at);
		if (ps_scan_char(at, '=')) {
			if (!ps_scan_number(at, &value))
				return ps_table_expected(
				        error, "a number of at most 64 bits, such as 81 or 0x51", *at);
			event->is_code = event->is_code || is_first;
		}
		is_first = false;
	} while (ps_scan_char(at, ','));

	event->terms = keep_plain(table, start, *at);
	if (!event->terms)
		return ps_fail_memory(error);
	if (strlen(event->terms) > PS_TABLE_MAX_TERMS)
		return ps_fail(error, PS_INVALID, "an event's terms have at most %d characters",
		               PS_TABLE_MAX_TERMS);
	return PS_OK;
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
		event->placement = PS_ON_FIXED;
		return PS_OK;
	}
	if (ps_scan_keyword(at, "pair")) {
		event->placement = PS_ON_PAIR;
		return PS_OK;
	}
	event->counters = 0;
	do {
		const char *start = *at;
		uint64_t first = 0, last = 0;

		if (!ps_scan_range(at, &first, &last) || last > 63)
			return ps_table_expected(
			        error, "\"fixed\", \"pair\" or counters up to 63, such as 0-3", start);
		event->counters |= (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
	} while (ps_scan_char(at, ','));
	return PS_OK;
}

static int parse_options(struct ps_table *table, const char *at, struct ps_table_event *event,
                         struct ps_error *error)
{
	int cause = PS_OK;

	while (!cause && ps_scan_peek(&at)) {
		if (ps_scan_keyword(&at, "on"))
			cause = parse_counters(&at, event, error);
		else if (ps_scan_keyword(&at, "leader"))
			cause = parse_label(table, &at, &event->leader, error);
		else
			cause = ps_table_expected(error, "\",\", \"on\", \"leader\" or the end of the line",
			                          at);
	}
	return cause;
}

static int check_side(const struct ps_table *table, const struct ps_table_event *event,
                      struct ps_error *error)
{
	if (table->is_shared && !event->family)
		return ps_fail(error, PS_INVALID,
		               "%s is a core event, but an uncore-* table needs FAMILY::TERMS", event->label);
	if (!table->is_shared && event->family)
		return ps_fail(error, PS_INVALID,
		               "%s names the shared units %s, so it belongs in an uncore-* table",
		               event->label, event->family);
	return PS_OK;
}

int ps_table_parse_event(struct ps_table *table, const char *at, struct ps_table_event *event,
                         struct ps_error *error)
{
	*event = (struct ps_table_event){.counters = UINT64_MAX};

	int cause = parse_label(table, &at, &event->label, error);
	if (cause)
		return cause;
	event->length = strlen(event->label);
	if (ps_scan_keyword(&at, "none"))
		return ps_scan_peek(&at) ? ps_table_expected(error, "the end of the line", at) : PS_OK;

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
