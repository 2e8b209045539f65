/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/import/pattern.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
	LAST_FAMILY = 63,
	MODELS = 256,
	STEPPINGS = 16,
	ALL_STEPPINGS = (1 << STEPPINGS) - 1,
	MAX_PATTERN = 200,
	MIDR_DIGITS = 16,
};

/* Adds "0x0-0xf,0x20" for those of the values that equal one. */
static void add_ranges(char **text, const unsigned *values, unsigned count, unsigned wanted)
{
	const char *separator = "";

	for (unsigned first = 0, last; first < count; first = last + 1) {
		for (last = first; last + 1 < count && values[last + 1] == values[first];)
			last++;
		if (values[first] != wanted)
			continue;
		tool_append(text, "%s0x%x", separator, first);
		if (last > first)
			tool_append(text, "-0x%x", last);
		separator = ",";
	}
}

static void add_match(struct ps_names *matches, char *match)
{
	if (!ps_names_have(matches, match))
		tool_need(ps_names_add(matches, match) ? matches : NULL);
	free(match);
}

/* Those of the steppings that no earlier line has. */
static unsigned take(json_t *taken, char *processor, unsigned steppings)
{
	unsigned before = (unsigned)tool_number_at(taken, processor);

	if (taken && steppings)
		json_object_set_new_nocheck(taken, processor, json_integer(before | steppings));
	free(processor);
	return steppings & ~before;
}

static bool matches_whole(const regex_t *expression, char *text)
{
	bool matches = !regexec(expression, text, 0, NULL, 0);

	free(text);
	return matches;
}

/* Nested counts of repeats take regcomp() exponential time. */
static bool compile(regex_t *expression, const char *pattern)
{
	const char *count = strchr(pattern, '{');

	if (strlen(pattern) > MAX_PATTERN || strchr(pattern, '\\') || (count && strchr(count + 1, '{')))
		return false;

	char *whole = tool_format("^(%s)$", pattern);
	bool is_valid = !regcomp(expression, whole, REG_EXTENDED | REG_NOSUB | REG_ICASE);

	free(whole);
	return is_valid;
}

/* Intel writes some models with a leading zero. */
static unsigned steppings_of(const regex_t *expression, const char *family, unsigned model,
                             bool names_steppings)
{
	unsigned steppings = 0;

	if (matches_whole(expression, tool_format("%s-%X", family, model)) ||
	    (model < 0x10 && matches_whole(expression, tool_format("%s-%02X", family, model))))
		return ALL_STEPPINGS;
	for (unsigned stepping = 0; names_steppings && stepping < STEPPINGS; stepping++)
		if (matches_whole(expression, tool_format("%s-%X-%X", family, model, stepping)))
			steppings |= 1U << stepping;
	return steppings;
}

static void add_models(const char *vendor, unsigned family, const unsigned *steppings, unsigned model,
                       struct ps_names *matches)
{
	char *match = tool_format("%s %u ", vendor, family);
	unsigned bits[STEPPINGS];

	add_ranges(&match, steppings, MODELS, steppings[model]);
	if (steppings[model] != ALL_STEPPINGS) {
		for (unsigned i = 0; i < STEPPINGS; i++)
			bits[i] = steppings[model] >> i & 1;
		tool_append(&match, " stepping ");
		add_ranges(&match, bits, STEPPINGS, 1);
	}
	add_match(matches, match);
}

static void add_family(const regex_t *expression, const char *vendor, unsigned family, bool names_steppings,
                       json_t *taken, struct ps_names *matches)
{
	char *start = tool_format("%s-%u", vendor, family);
	unsigned steppings[MODELS];

	for (unsigned model = 0; model < MODELS; model++)
		steppings[model] = take(taken, tool_format("%s-%X", start, model),
		                        steppings_of(expression, start, model, names_steppings));
	for (unsigned model = 0; model < MODELS; model++)
		if (steppings[model])
			add_models(vendor, family, steppings, model, matches);
	free(start);
}

/* VENDOR-FAMILY-MODEL[-STEPPING], with the family in decimal. Each processor that it could mean is tried. */
static bool add_x86(const char *pattern, json_t *taken, struct ps_names *matches)
{
	const char *dash = strchr(pattern, '-'), *rest = dash ? dash + 1 : "";
	regex_t expression;
	uint64_t number;

	if (!strchr(rest, '-') || !compile(&expression, pattern))
		return false;

	bool is_one = ps_take_digits(&rest, 10, &number) && *rest == '-' && number <= UINT16_MAX;
	char *vendor = tool_format("%.*s", (int)(dash - pattern), pattern);
	for (unsigned family = is_one ? (unsigned)number : 0; family <= (is_one ? number : LAST_FAMILY);
	     family++)
		add_family(&expression, vendor, family, strrchr(pattern, '-') > strchr(rest, '-'), taken,
		           matches);
	regfree(&expression);
	free(vendor);
	return true;
}

/* A line of Arm's holds from its variant and revision on, so a later one may hold for earlier revisions. */
static bool add_arm(const char *pattern, json_t *taken, struct ps_names *matches)
{
	uint64_t midr;

	if (strlen(pattern) != strlen("0x") + MIDR_DIGITS || !ps_parse_number(pattern, &midr))
		return false;

	char *core =
	        tool_format("arm 0x%x 0x%x", (unsigned)(midr >> 24 & 0xff), (unsigned)(midr >> 4 & 0xfff));
	long long first = (long long)((midr >> 16 & 0xf0) | (midr & 0xf));
	long long end = json_object_get(taken, core) ? tool_number_at(taken, core) : 0x100;

	if (first < end) {
		add_match(matches, end - first == 0x100
		                           ? tool_format("%s", core)
		                           : tool_format("%s stepping 0x%llx-0x%llx", core, first, end - 1));
		json_object_set_new(taken, core, json_integer(first));
	}
	free(core);
	return true;
}

/* The PVR's version and revision. Tables tell processors by the version alone. */
static bool add_power(const char *pattern, json_t *taken, struct ps_names *matches)
{
	unsigned versions[MODELS];
	regex_t expression;
	bool has_any = false;

	if (!ps_text_after(pattern, "0x00") || !compile(&expression, pattern))
		return false;
	for (unsigned version = 0; version < MODELS; version++) {
		versions[version] = take(taken, tool_format("power %u", version),
		                         matches_whole(&expression, tool_format("0x%04x0200", version)));
		has_any |= versions[version];
	}
	regfree(&expression);
	if (has_any) {
		char *match = tool_format("power 0 ");

		add_ranges(&match, versions, MODELS, 1);
		add_match(matches, match);
	}
	return has_any;
}

const char *import_processors(const char *pattern, json_t *taken, struct ps_names *matches)
{
	if (!ps_text_after(pattern, "0x"))
		return add_x86(pattern, taken, matches) ? "x86" : NULL;
	if (add_arm(pattern, taken, matches))
		return "arm64";
	return add_power(pattern, taken, matches) ? "powerpc" : NULL;
}

static bool add_wildcards(char **words, const char *start, size_t length)
{
	for (const char *at = start; at < start + length; at++) {
		bool is_any = at[0] == '.' && at[1] == '*';

		if (strchr("()|*+?{}^$\\ ", *at))
			return false;
		tool_append(words, "%c", is_any ? '*' : *at == '.' ? '?' : *at);
		at += is_any;
	}
	return true;
}

char *import_identifiers(const char *expression)
{
	bool has_group = *expression == '(' && strchr(expression, ')');
	const char *choice = expression + has_group, *end = strchr(expression, has_group ? ')' : '\0');
	const char *rest = end + has_group;
	char *words = tool_format("%s", "");

	for (size_t length; choice < end; choice += length + 1) {
		length = strcspn(choice, has_group ? "|)" : "|");
		tool_append(&words, "%s", *words ? " " : "");
		if (!add_wildcards(&words, choice, length) || !add_wildcards(&words, rest, strlen(rest))) {
			free(words);
			return NULL;
		}
	}
	return words;
}
