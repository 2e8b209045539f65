/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/suffix.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define MODIFIERS "ukhpPGHDWeXbSIR"

enum {
	LONGEST_SUFFIX = 63,
	MOST_PRECISE = 3,
	INTEL_EVENT_BITS = 0xff,
};

/* All but p, which is counted. With neither a qualifier nor advice, one changes no count. */
static const struct modifier {
	char letter;
	const char *qualifier, *advice;
} modifiers[] = {
        {'u', "u", NULL},
        {'k', "k", NULL},
        {'h', "h", NULL},
        {'G', "mg", NULL},
        {'H', "mh", NULL},
        {'D', "pinned", NULL},
        {'e', "excl", NULL},
        {'S', NULL, "says what perf record keeps of a sample"},
        {'I', NULL, "excludes the idle task, which no thread's count includes"},
        {'R', NULL, "asks for latencies that only samples have"},
};

/* Intel's: a stem and a number, in lower case, as C1 and E1 are unit masks. */
static const struct numbered {
	const char *stem, *term;
} numbered[] = {
        {"c", "cmask"}, {"e", "edge"}, {"i", "inv"}, {"eq", "eq"}, {"u", "umask"}, {"amt", "any"},
};

/* Intel's and libpfm4's names for the kernel's terms. */
static const struct renamed {
	const char *key, *term;
} renamed[] = {
        {"c", "cmask"},
        {"e", "edge"},
        {"i", "inv"},
        {"ocr_msr_val", "offcore_rsp"},
        {"opc", "filter_opc"},
        {"tid", "filter_tid"},
        {"state", "filter_state"},
        {"nc", "filter_nc"},
};

static const struct word {
	const char *word;
	const char *qualifier, *advice; /* as for a modifier */
} words[] = {
        {"SUP", ":k", NULL},
        {"USER", ":u", NULL},
        {"perf_metrics", NULL, NULL},
        {"percore", NULL, "leave it out, and add up a core's threads with 'pmuscope stat --per core'"},
        {"retire_latency", NULL, "only samples have that latency; leave it out to count the event"},
        {"e", NULL, "write :excl for perf's exclusive use of the PMU, or :e1 to count edges"},
};

bool ps_suffix_is_term(const char *key)
{
	return ps_text_after(key, "filter_") ||
	       ps_has_word("cmask edge inv eq any umask thresh threshold offcore_rsp frontend ldlat tid_en "
	                   "filter1 config1 config2",
	                   key);
}

int ps_modifiers_write(const char *letters, struct ps_text *name, struct ps_error *error)
{
	unsigned precise = 0;

	if (letters[strspn(letters, MODIFIERS)])
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "\"%.64s\" is not made of perf's modifiers, such as u, k and p; a qualifier "
		               "follows a colon",
		               letters);
	for (const char *letter = letters; *letter; letter++) {
		precise += *letter == 'p';
		for (const struct modifier *row = modifiers; row < modifiers + PS_COUNT(modifiers); row++)
			if (row->letter == *letter && row->advice)
				return ps_fail(error, PS_BAD_QUALIFIER, "perf's modifier %c %s; leave it out",
				               *letter, row->advice);
			else if (row->letter == *letter)
				ps_text_format(name, ":%s", row->qualifier);
	}
	if (precise > MOST_PRECISE)
		return ps_fail_plainly(error, PS_BAD_QUALIFIER,
		                       "perf's modifier p stands at most three times");
	if (precise)
		ps_text_format(name, ":precise=%u", precise);
	return PS_OK;
}

size_t ps_modifiers_count_capitals(const char *name)
{
	size_t count = 0;

	for (const char *part = name; (part = strpbrk(part, ":/"));) {
		const char *end = ++part;

		end += strspn(part, MODIFIERS);
		for (; part < end && (!*end || *end == ':'); part++)
			count += *part == 'H' || *part == 'P';
	}
	return count;
}

/* A word in capitals, such as DP, is a unit mask that this core lacks; so are S and I. */
static bool are_modifiers(const char *suffix)
{
	if (!*suffix || suffix[strspn(suffix, MODIFIERS)])
		return false;
	if (!suffix[1])
		return strchr("pPGDWXb", *suffix);
	return strpbrk(suffix, "ukhpeb") || !strcmp(suffix, "GH") || !strcmp(suffix, "HG");
}

static int add_term(struct ps_suffixes *suffixes, const char *key, uint64_t value, struct ps_error *error)
{
	struct ps_suffix_term *term = suffixes->terms;

	for (; term < suffixes->terms + suffixes->count; term++)
		if (!ps_compare_caseless(term->key, key))
			return term->value == value
			               ? PS_OK
			               : ps_fail(error, PS_BAD_QUALIFIER, "%s has two values", key);
	if (suffixes->count == PS_COUNT(suffixes->terms) || strlen(key) >= sizeof term->key)
		return ps_fail(error, PS_INVALID, "a vendor's event takes at most %zu terms, of %zu letters",
		               PS_COUNT(suffixes->terms), sizeof term->key - 1);
	memmove(suffixes->terms + 1, suffixes->terms, suffixes->count++ * sizeof *term);
	term = suffixes->terms;
	snprintf(term->key, sizeof term->key, "%s", key);
	ps_to_lower(term->key);
	term->value = value;
	return PS_OK;
}

static int take_setting(struct ps_suffixes *suffixes, const char *key, const char *text, struct ps_pmu *pmu,
                        struct ps_error *error)
{
	const char *term = ps_suffix_is_term(key) || (pmu && ps_pmu_has_term(pmu, key)) ? key : NULL;
	bool is_thread_filter = !term && !ps_compare_caseless(key, "tid");
	uint64_t value;

	for (size_t i = 0; !term && i < PS_COUNT(renamed); i++)
		if (!ps_compare_caseless(key, renamed[i].key))
			term = renamed[i].term;
	if (!term)
		return PS_UNCLAIMED;
	if (!ps_parse_number(text, &value))
		return ps_fail(error, PS_BAD_QUALIFIER, "%s takes a number of up to 64 bits, not \"%s\"", key,
		               text);
	if (is_thread_filter && add_term(suffixes, "tid_en", 1, error))
		return (int)error->cause;
	return add_term(suffixes, term, value, error);
}

/* No decimal number has a leading 0 there: c01 is a unit mask. */
static int take_numbered(struct ps_suffixes *suffixes, const char *suffix, struct ps_error *error)
{
	size_t length = strcspn(suffix, "0123456789");
	const char *number = suffix + length;
	uint64_t value;

	if (!ps_parse_number(number, &value) || (number[0] == '0' && ps_is_digit(number[1])))
		return PS_UNCLAIMED;
	for (const struct numbered *row = numbered; row < numbered + PS_COUNT(numbered); row++)
		if (strlen(row->stem) == length && !strncmp(suffix, row->stem, length))
			return add_term(suffixes, row->term, value, error);
	return PS_UNCLAIMED;
}

/* Adds the qualifiers that it stands for to the name. */
static int take(struct ps_suffixes *suffixes, char *suffix, struct ps_text *name, struct ps_pmu *pmu,
                struct ps_error *error)
{
	const char *key = strsep(&suffix, "=");

	if (suffix)
		return take_setting(suffixes, key, suffix, pmu, error);
	if (!strcmp(key, "edge") || !strcmp(key, "inv"))
		return add_term(suffixes, key, 1, error);
	if (!ps_compare_caseless(key, "one_unit")) {
		suffixes->is_one_unit = true;
		return PS_OK;
	}
	for (const struct word *row = words; row < words + PS_COUNT(words); row++) {
		if (row->word[1] ? ps_compare_caseless(key, row->word) : strcmp(key, row->word))
			continue;
		ps_text_add(name, row->qualifier ? row->qualifier : "");
		return row->advice
		               ? ps_fail(error, PS_BAD_QUALIFIER, ":%s is not taken; %s", key, row->advice)
		               : PS_OK;
	}
	return are_modifiers(key) ? ps_modifiers_write(key, name, error)
	                          : take_numbered(suffixes, key, error);
}

int ps_suffix_take(struct ps_suffixes *suffixes, struct ps_text *name, struct ps_pmu *pmu,
                   struct ps_error *error)
{
	const char *colons = strstr(name->data, "::");
	size_t event = colons ? (size_t)(colons - name->data) + 2 : 0;

	for (size_t end = name->length, at = end; at-- > event;) {
		char suffix[LONGEST_SUFFIX + 1];

		if (name->data[at] != ':')
			continue;

		int length =
		        snprintf(suffix, sizeof suffix, "%.*s", (int)(end - at - 1), name->data + at + 1);
		int cause = length > LONGEST_SUFFIX ? PS_UNCLAIMED : take(suffixes, suffix, name, pmu, error);
		if (cause != PS_UNCLAIMED) {
			memmove(name->data + at, name->data + end, name->length - end + 1);
			name->length -= end - at;
			return cause;
		}
		end = at;
	}
	return PS_UNCLAIMED;
}

const char *ps_suffix_key_on(struct ps_pmu *pmu, const char *key)
{
	const char *const names[] = {"cmask", "thresh", "threshold"};

	for (size_t i = 0; !strcmp(key, "cmask") && i < PS_COUNT(names); i++)
		if (ps_pmu_has_term(pmu, names[i]))
			return names[i];
	return key;
}

static int apply(const struct ps_suffix_term *term, struct ps_pmu *pmu, struct ps_encoding *encoding,
                 struct ps_error *error)
{
	if (pmu->kind == PS_PMU_CORE && pmu->identity.maker == PS_INTEL &&
	    !(encoding->config[0] & INTEL_EVENT_BITS) && strcmp(term->key, "any") != 0)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "a fixed counter has no %s; write the event for general counters, whose name "
		               "often ends in _P",
		               term->key);
	if (strcmp(term->key, "filter1") != 0)
		return ps_pmu_set_term(pmu, encoding, ps_suffix_key_on(pmu, term->key), term->value, error);

	/* The kernel has a box's second filter register in the upper half of config1. */
	if (pmu->kind != PS_PMU_UNCORE || term->value > UINT32_MAX)
		return ps_fail_plainly(error, PS_BAD_QUALIFIER, "filter1= takes 32 bits, on an uncore unit");
	encoding->config[1] = term->value << 32 | (uint32_t)encoding->config[1];
	return PS_OK;
}

int ps_suffixes_apply(const struct ps_suffixes *suffixes, struct ps_counter *counter, struct ps_error *error)
{
	struct ps_pmu *pmu = (struct ps_pmu *)counter->pmu; /* it keeps the format files that it has read */

	if (suffixes->is_one_unit && pmu->kind != PS_PMU_UNCORE)
		return ps_fail_plainly(error, PS_BAD_QUALIFIER, ":one_unit applies to uncore events");
	if (suffixes->count && (counter->encoding.type != pmu->type || pmu->kind == PS_PMU_TASK))
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "a generic event has no %s; write a vendor's event, or PMU/event=CODE,%s=N/",
		               suffixes->terms->key, suffixes->terms->key);
	for (size_t i = 0; i < suffixes->count; i++)
		if (apply(&suffixes->terms[i], pmu, &counter->encoding, error))
			return (int)error->cause;
	return PS_OK;
}

void ps_suffixes_write(const struct ps_suffixes *suffixes, struct ps_text *name)
{
	for (const struct ps_suffix_term *term = suffixes->terms; term < suffixes->terms + suffixes->count;
	     term++)
		ps_text_format(name, term->value < 10 ? ":%s=%" PRIu64 : ":%s=0x%" PRIx64, term->key,
		               term->value);
	if (suffixes->is_one_unit)
		ps_text_add(name, ":one_unit");
}
