/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/perf.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "event/name.h"
#include "event/suffix.h"

/* The terms that perf has for every PMU, but for period=, freq= and cpu=, which are our qualifiers too. */
static const struct generic_terms {
	const char *keys;
	const char *advice; /* NULL if they change no count */
} generic_terms[] = {
        {"name metric-id", NULL},
        {"percore", "leave it out, and add up a core's threads with 'pmuscope stat --per core'"},
        {"inherit no-inherit",
         "leave it out: 'pmuscope stat' counts children, as does a set with PAPI_INHERIT"},
        {"call-graph stack-size max-stack branch_type time nr overwrite no-overwrite aux-output aux-action "
         "aux-sample-size",
         "leave it out: it says what perf record keeps of a sample"},
};

/* A name, cut at its slashes and commas. */
struct parts {
	const char *head, *modifiers, *qualifiers;
	struct ps_field terms[PS_MAX_FIELDS];
	size_t count;
	char text[PS_MAX_NAME + 1];
};

/* A comma between single quotes belongs to the term. */
static size_t term_length(const char *term)
{
	bool is_quoted = false;
	size_t length = 0;

	for (; term[length] && term[length] != '/' && (is_quoted || term[length] != ','); length++)
		is_quoted ^= term[length] == '\'';
	return length;
}

const char *ps_perf_label(const char *name, size_t *length)
{
	for (const char *at = strchr(name, '/'); at && *at; at = *at == ',' ? at : NULL) {
		const char *term = at + 1 + strspn(at + 1, " "), *label = ps_text_after(term, "name=");

		at = term + term_length(term);
		if (!label)
			continue;

		bool is_quoted = at - label >= 2 && *label == '\'' && at[-1] == '\'';
		*length = (size_t)(at - label) - (is_quoted ? 2 : 0);
		return label + is_quoted;
	}
	return NULL;
}

static int add_term(struct parts *parts, char *term, struct ps_error *error)
{
	const char *key = ps_trim(strsep(&term, "="));

	for (const struct generic_terms *row = generic_terms; row < generic_terms + PS_COUNT(generic_terms);
	     row++)
		if (ps_has_word(row->keys, key))
			return row->advice ? ps_fail(error, PS_BAD_QUALIFIER,
			                             "perf's term %s is not taken; %s", key, row->advice)
			                   : PS_OK;
	if (!*key)
		return ps_fail_plainly(error, PS_INVALID, "a term is empty; write PMU/TERM=VALUE,.../");
	if (parts->count == PS_MAX_FIELDS)
		return ps_fail(error, PS_INVALID, "an event name has at most %d terms", PS_MAX_FIELDS);
	parts->terms[parts->count++] = (struct ps_field){
	        key, term ? ps_trim(term) : NULL, ps_suffix_is_term(key) ? PS_FIELD_TERM : PS_FIELD_OPEN};
	return PS_OK;
}

static int cut_up(struct parts *parts, struct ps_error *error)
{
	char *rest = parts->text;

	parts->head = strsep(&rest, "/");
	parts->count = 0;

	char *terms = strsep(&rest, "/");
	if (!*parts->head || !rest || strchr(rest, '/'))
		return ps_fail_plainly(
		        error, PS_INVALID,
		        "one event has two slashes or none; write PMU/TERM=VALUE,.../MODIFIERS");
	parts->modifiers = strsep(&rest, ":");
	parts->qualifiers = rest;
	for (bool has_more = *terms; has_more;) {
		char *term = terms;

		terms += term_length(term);
		has_more = *terms;
		*terms++ = '\0';
		if (add_term(parts, term, error))
			return (int)error->cause;
	}
	return PS_OK;
}

/* perf lets the number of a core PMU go, as in armv8_pmuv3. That is sure only if there is one. */
static size_t find_sole_core(const struct ps_machine *machine, const char *head)
{
	const char *name = ps_machine_core_count(machine) == 1 ? ps_machine_core(machine, 0)->name : "";
	const char *rest = ps_text_after(name, head);

	return rest && rest[0] == '_' && ps_is_digit(rest[1]) ? ps_machine_first_in(machine, name)
	                                                      : ps_machine_pmu_count(machine);
}

/* As uncore_cha_1 is of uncore_cha_10. */
static bool starts_a_higher_number(const struct ps_machine *machine, const char *name)
{
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++) {
		const char *rest = ps_text_after(ps_machine_pmu_name(machine, i), name);

		if (rest && ps_is_digit(*rest) && !ps_machine_pmu_is_in(machine, i, name))
			return true;
	}
	return false;
}

/* A family may lack its driver's word, and end in a wildcard. Writes the name that the machine has for it. */
static size_t find_pmu(const struct ps_machine *machine, const char *head, char *name, size_t size)
{
	static const char *const drivers[] = {"", "uncore_", "amd_"};
	size_t length = strcspn(head, "/"), count = ps_machine_pmu_count(machine), index;
	bool has_wildcard = length && head[length - 1] == '*';

	if (has_wildcard)
		length -= length > 1 && head[length - 2] == '_' ? 2 : 1;
	for (size_t i = 0; i < PS_COUNT(drivers); i++) {
		snprintf(name, size, "%s%.*s", drivers[i], (int)length, head);
		if ((index = ps_machine_first_in(machine, name)) < count)
			return has_wildcard && starts_a_higher_number(machine, name) ? count : index;
	}
	snprintf(name, size, "%.*s", (int)length, head);
	if ((index = find_sole_core(machine, name)) < count)
		snprintf(name, size, "%s", ps_machine_pmu_name(machine, index));
	return index;
}

size_t ps_perf_find_pmu(const struct ps_machine *machine, const char *name)
{
	char found[NAME_MAX + 1];

	return find_pmu(machine, name, found, sizeof found);
}

static int refuse_pmu(const struct ps_machine *machine, const char *head, struct ps_error *error)
{
	size_t count = ps_machine_core_count(machine);

	if (!ps_text_after(head, "cpu") && !ps_text_after(head, "armv"))
		return ps_fail(error, PS_NO_EVENT,
		               "no %s is named %.128s; 'pmuscope topology' shows those here",
		               strchr(head, '*') ? "whole family" : "PMU", head);
	if (!count)
		return ps_fail_plainly(error, PS_NO_PMU, "no hardware PMU");
	ps_fail(error, PS_NO_EVENT, "no PMU is named %.128s; write", head);
	for (size_t i = 0; i < count; i++)
		ps_fail(error, PS_NO_EVENT, "%s%s %s/.../", error->text, i ? " or" : "",
		        ps_machine_core(machine, i)->name);
	return PS_NO_EVENT;
}

/* Whether the terms say what to count, so that they cannot be those of an event. */
static bool chooses_event(const struct parts *parts)
{
	for (const struct ps_field *term = parts->terms; term < parts->terms + parts->count; term++)
		if (term->value ? ps_has_word("event config", term->key) : term->kind != PS_FIELD_TERM)
			return true;
	return false;
}

bool ps_perf_raw_code(const char *word, uint64_t *code)
{
	const char *digits = ps_text_after(word, "r0x");

	if (!digits)
		digits = ps_text_after(word, "r");
	return digits && ps_take_digits(&digits, 16, code) && !*digits;
}

/* An event's name may stand anywhere among the terms, alone or as the value of event=. */
static const char *take_event(struct parts *parts, struct ps_pmu *pmu)
{
	const char *event = NULL;
	uint64_t code;

	for (struct ps_field *term = parts->terms; term < parts->terms + parts->count; term++) {
		bool is_named = term->value && *term->value && !ps_is_digit(*term->value) &&
		                !ps_compare_caseless(term->key, "event");

		if (!is_named && ps_pmu_has_term(pmu, term->key))
			term->kind = PS_FIELD_TERM;
		if (event || (!is_named && (term->value || term->kind == PS_FIELD_TERM)))
			continue;
		if (!is_named && ps_perf_raw_code(term->key, &code) && !ps_pmu_has_event(pmu, term->key))
			continue;
		term->kind = PS_FIELD_READ;
		event = is_named ? term->value : term->key;
	}
	return event;
}

static void write_term(const struct ps_field *term, struct ps_text *out)
{
	uint64_t code;

	ps_text_add(out, out->data[out->length - 1] == ':' ? "" : ":");
	if (!term->value && ps_perf_raw_code(term->key, &code))
		ps_text_format(out, "config=0x%" PRIx64, code);
	else if (!term->value && term->kind == PS_FIELD_TERM)
		ps_text_format(out, "%s=1", term->key);
	else
		ps_field_write(term, out);
}

static bool sets_whole_word(const struct ps_field *term)
{
	uint64_t code;

	return term->value ? ps_has_word("config config1 config2 config3", term->key)
	                   : ps_perf_raw_code(term->key, &code);
}

/* As in perf, whole words go first, so that they erase no term that stands before them. */
static void write_terms(const struct parts *parts, struct ps_text *out)
{
	for (int is_whole = 1; is_whole >= 0; is_whole--)
		for (const struct ps_field *term = parts->terms; term < parts->terms + parts->count; term++)
			if (term->kind != PS_FIELD_READ && sets_whole_word(term) == is_whole)
				write_term(term, out);
}

static int write_head(struct ps_machine *machine, struct parts *parts, struct ps_text *out,
                      struct ps_error *error)
{
	char name[NAME_MAX + 1];
	size_t index = find_pmu(machine, parts->head, name, sizeof name);
	const char *const *terms;
	struct ps_pmu *pmu;
	size_t count;

	if (index == ps_machine_pmu_count(machine)) {
		ps_text_add(out, parts->head);
		return chooses_event(parts) ? refuse_pmu(machine, parts->head, error) : PS_OK;
	}
	if (!parts->count)
		return ps_fail(error, PS_INVALID, "%s needs an event, or terms, as in %s/event=0x11/", name,
		               name);
	if (ps_machine_pmu(machine, index, &pmu, error) || ps_pmu_term_names(pmu, &terms, &count, error))
		return (int)error->cause;

	const char *event = take_event(parts, pmu);
	ps_text_format(out, "%s::%s", name, event ? event : "");
	return PS_OK;
}

int ps_perf_translate(struct ps_machine *machine, const char *name, struct ps_text *out,
                      struct ps_error *error)
{
	struct parts parts;

	ps_text_clear(out);
	if (*name == '{')
		return ps_fail_plainly(
		        error, PS_INVALID,
		        "a name is one event, not a group; add each of its members to one event set");
	if (!strchr(name, '/')) {
		ps_text_add(out, name);
		return PS_OK;
	}
	if (ps_text_after(name, "mem:"))
		return ps_fail(error, PS_NO_EVENT, "%s", ps_perf_advice("mem"));
	if (ps_name_check(name, " ,/", error))
		return PS_INVALID;
	memcpy(parts.text, name, strlen(name) + 1);
	if (cut_up(&parts, error) || write_head(machine, &parts, out, error))
		return (int)error->cause;
	write_terms(&parts, out);
	if (ps_modifiers_write(parts.modifiers, out, error))
		return (int)error->cause;
	if (parts.qualifiers)
		ps_text_format(out, ":%s", parts.qualifiers);
	return PS_OK;
}

const char *ps_perf_advice(const char *event)
{
	static const char *const advice[][2] = {
	        {"duration_time",
	         "duration_time is perf's own clock; leave it out: 'pmuscope stat' reports the "
	         "elapsed time, and a program has PAPI_get_real_nsec"},
	        {"user_time system_time",
	         "perf takes user_time and system_time from getrusage; write task-clock for their sum"},
	        {"mem", "perf's breakpoints, mem:ADDRESS, are not counted; leave it out"},
	        {"L2-loads L2-load-misses L2-stores L2-store-misses L2-prefetches L2-prefetch-misses",
	         "perf counts the last level for its L2- events; write LLC- for that, or a preset such as "
	         "PAPI_L2_TCM"},
	        {"PERF_METRICS", "Intel's PERF_METRICS are fields of a register; write the kernel's "
	                         "topdown-retiring and its like, or concept::SLOTS_RETIRING and its like"},
	        {"TSC", "write msr/tsc/ for the time-stamp counter"},
	        {"FREERUN_PKG_ENERGY_STATUS FREERUN_DRAM_ENERGY_STATUS",
	         "write concept::ENERGY_PACKAGE or concept::ENERGY_DRAM, which count in nanojoules"},
	};

	for (size_t i = 0; i < PS_COUNT(advice); i++)
		if (ps_has_word(advice[i][0], event))
			return advice[i][1];
	return NULL;
}
