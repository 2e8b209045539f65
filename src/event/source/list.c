/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/source/list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "event/listing.h"
#include "event/uncore.h"
#include "kernel/file.h"
#include "machine/driver.h"

enum {
	MAX_WORD = 128,
	INTEL_EVENT_BITS = 0xff,
};

/* A name that the lists have. It is on the heap, as a program may add events on a small stack. */
struct found {
	const struct ps_list_event *first;
	struct ps_text terms; /* what the name adds to the event */
};

/* Whether one of the words is that PMU, or its family. */
static bool names_pmu(const char *words, const char *name, const char *family)
{
	return ps_has_word(words, name) || ps_has_word(words, family);
}

static bool is_core_event(const struct ps_list_event *event)
{
	return !*event->pmus || ps_text_after(event->pmus, "cpu_");
}

static bool has_identifier(const struct ps_list_event *event, const struct ps_pmu *pmu)
{
	char identifier[MAX_WORD], pattern[MAX_WORD];

	if (!*event->identifiers)
		return true;
	if (ps_pmu_attribute(pmu, "identifier", identifier, sizeof identifier))
		for (const char *patterns = event->identifiers;
		     ps_next_word(&patterns, pattern, sizeof pattern);)
			if (!fnmatch(pattern, identifier, 0))
				return true;
	return false;
}

static bool is_for(const struct ps_list_event *event, const struct ps_machine *machine,
                   const struct ps_pmu *pmu)
{
	if (pmu->kind == PS_PMU_UNCORE)
		return names_pmu(event->pmus, pmu->name, pmu->family) && has_identifier(event, pmu);
	for (size_t i = 0; i < ps_machine_core_count(machine) && i < PS_LIST_MAX_CORES; i++)
		if (ps_machine_core(machine, i) == pmu)
			return (event->cores >> i & 1) &&
			       (!*event->pmus || ps_has_word(event->pmus, pmu->name));
	return false;
}

static const struct ps_list_event *event_for(const struct ps_list_event *event,
                                             const struct ps_machine *machine, const struct ps_pmu *pmu)
{
	while (event && !is_for(event, machine, pmu))
		event = event->twin;
	return event;
}

/* The kernel's name for the units of an uncore event; NULL if it has none of them. */
static const char *family_of(const struct ps_list_event *event, const struct ps_machine *machine)
{
	char word[MAX_WORD];

	for (const char *words = event->pmus;
	     !is_core_event(event) && ps_next_word(&words, word, sizeof word);) {
		size_t index = ps_machine_first_in(machine, word);

		if (index == ps_machine_pmu_count(machine))
			continue;
		return ps_compare_caseless(ps_machine_pmu_name(machine, index), word)
		               ? ps_machine_pmu_family(machine, index)
		               : ps_machine_pmu_name(machine, index);
	}
	return NULL;
}

/* Into the PMU's own words. */
static void translate(struct ps_pmu *pmu, const char *terms, struct ps_text *text)
{
	ps_text_clear(text);
	while (*terms) {
		size_t length = strcspn(terms, ","), key_length = strcspn(terms, ",=");
		char key[MAX_WORD] = "";

		strncat(key, terms, key_length < sizeof key ? key_length : sizeof key - 1);
		ps_text_join(text, ",", ps_suffix_key_on(pmu, key));
		ps_text_format(text, "%.*s", (int)(length - key_length), terms + key_length);
		terms += length + (terms[length] == ',');
	}
}

/* The list's terms, and then the user's over them. */
static int set_terms(const struct ps_list_event *event, struct ps_pmu *pmu, const char *terms,
                     struct ps_encoding *encoding, struct ps_text texts[2], struct ps_error *error)
{
	struct ps_text *all = &texts[0], *own = &texts[1];

	translate(pmu, event->terms, all);
	translate(pmu, terms, own);

	int cause = ps_pmu_set_terms(pmu, encoding, all->data, error);
	if (cause == PS_BAD_QUALIFIER)
		return ps_fail(error, PS_UNSUPPORTED, "this kernel cannot express %s: %s", event->name,
		               error->text);
	if (!own->length || (cause && cause != PS_INCOMPLETE))
		return cause;
	if (ps_pmu_check_terms(pmu, own->data, error))
		return (int)error->cause;
	/* A filter that lets every opcode through would override the one that the user names. */
	if (strstr(all->data, "filter_all_op") && strcasestr(own->data, "filter_opc"))
		ps_text_add(all, ",filter_all_op=0");
	ps_text_join(all, ",", own->data);
	return ps_pmu_set_terms(pmu, encoding, all->data, error);
}

static int encode(struct ps_builder *builder, const struct ps_list_event *event, struct ps_pmu *pmu,
                  const char *terms, struct ps_encoded *encoded)
{
	struct ps_counter *counter = &encoded->counter;
	struct ps_error *error = builder->error;

	if (*event->terms == '!')
		return ps_fail(error, PS_UNSUPPORTED, "%s cannot be counted: %s", event->name,
		               event->terms + 1);
	*encoded = ps_encoded_on(pmu);
	counter->label = event->name;
	counter->source = event->list;
	if (*event->counters && strcmp(event->counters, "any") != 0)
		encoded->counters = PS_SOME_COUNTERS;
	else if (*event->counters && !*terms)
		encoded->counters = PS_ANY_COUNTER;

	struct ps_text *texts = malloc(2 * sizeof *texts);
	int cause = texts ? set_terms(event, pmu, terms, &counter->encoding, texts, error)
	                  : ps_fail_memory(error);

	free(texts);
	if (cause)
		return cause;
	ps_driver_mend_pseudo_code(counter);
	if (*terms && ps_driver_intel_code(counter) && !(ps_driver_intel_code(counter) & INTEL_EVENT_BITS))
		return ps_fail(error, PS_BAD_QUALIFIER, "%s is a fixed counter, which takes no terms",
		               event->name);
	return ps_driver_check_implemented(pmu, counter, error);
}

/* A list that cannot be read leaves the name unknown, so that the other side and the next formula are asked.
 */
static int find(struct ps_builder *builder, const char *name, const struct ps_list_event **first)
{
	struct ps_error *error = builder->error;
	int cause = ps_lists_find(builder->context->lists, name, first, error);

	if (!cause || ps_is_shortage(cause))
		return cause;
	return ps_fail(error, PS_NO_EVENT, "cannot look %.128s up: %s", name, error->text);
}

int ps_encode_listed(struct ps_builder *builder, struct ps_pmu *pmu, const char *name, const char *terms,
                     struct ps_encoded *encoded)
{
	const struct ps_list_event *event;

	if (find(builder, name, &event))
		return (int)builder->error->cause;
	event = event_for(event, builder->machine, pmu);
	return event ? encode(builder, event, pmu, terms, encoded) : PS_UNCLAIMED;
}

/* What a field would add to the event's name. Some of Intel's are OFFCORE_RESPONSE:request=A:response=B. */
static const char *part_of(const struct ps_field *field)
{
	if (field->kind != PS_FIELD_OPEN)
		return NULL;
	if (!field->value)
		return field->key;
	return ps_has_word("request response", field->key) ? field->value : NULL;
}

/* A colon may stand for a dot, as in libpfm4's names. The longest name that the lists have is meant. */
static int find_longest(struct ps_builder *builder, struct found *found)
{
	struct ps_name *name = &builder->name;
	struct ps_text *text = &found->terms;
	size_t parts = 0;

	while (parts < name->count && part_of(&name->fields[parts]))
		parts++;
	for (;; parts--) {
		ps_text_clear(text);
		ps_text_add(text, name->event);
		for (size_t i = 0; i < parts; i++)
			ps_text_join(text, ".", part_of(&name->fields[i]));

		int cause = find(builder, text->data, &found->first);
		if (cause)
			return cause;
		if (found->first)
			break;
		if (!parts)
			return PS_UNCLAIMED;
	}
	name->event = found->first->name;
	name->count -= parts;
	memmove(name->fields, name->fields + parts, name->count * sizeof *name->fields);
	ps_text_clear(text);
	ps_name_each_own (field, name) {
		ps_text_join(text, ",", "");
		ps_field_write(field, text);
	}
	/* Suffixes are written in later, but one may be the filter that the event requires. */
	for (size_t i = 0; i < builder->suffixes.count; i++) {
		const struct ps_suffix_term *term = &builder->suffixes.terms[i];

		if (ps_text_after(term->key, "filter_") || !strcmp(term->key, "offcore_rsp"))
			ps_text_format(text, "%s%s=0", text->length ? "," : "", term->key);
	}
	return PS_OK;
}

static int encode_found(struct ps_builder *builder, struct ps_pmu *pmu, const void *argument,
                        struct ps_encoded *encoded)
{
	const struct found *found = argument;
	const struct ps_list_event *event = event_for(found->first, builder->machine, pmu);
	struct ps_text *description = &builder->description;

	*encoded = ps_encoded_on(pmu);
	if (!event)
		return ps_fail(builder->error, PS_NO_EVENT, "%s has no event %s", pmu->name,
		               found->first->name);
	if (encode(builder, event, pmu, found->terms.data, encoded))
		return (int)builder->error->cause;
	if (description->length)
		return PS_OK;
	ps_text_add(description, *event->description ? event->description : event->name);
	if (encoded->counters == PS_SOME_COUNTERS)
		ps_text_format(description, "%s Only these counters take it: %s",
		               description->data[description->length - 1] == '.' ? "" : ".", event->counters);
	return PS_OK;
}

static int add_core(struct ps_builder *builder, struct ps_pmu *core, void *found)
{
	struct ps_encoded encoded;

	if (builder->pmu && builder->pmu != core)
		return PS_UNCLAIMED;

	int cause = encode_found(builder, core, found, &encoded);
	return cause ? cause : ps_builder_add(builder, &encoded, NULL);
}

static int plan_core(struct ps_builder *builder, struct found *found)
{
	const struct ps_list_event *event = found->first;

	while (event->twin && !is_core_event(event))
		event = event->twin;
	if (!is_core_event(event))
		return ps_fail(builder->error, PS_NO_EVENT,
		               "%s is an event of %.*s, in the component perf_event_uncore",
		               found->first->name, (int)strcspn(found->first->pmus, " "), found->first->pmus);

	int cause = ps_builder_cores(builder, add_core, found);
	if (!cause && !builder->name.prefix && !ps_machine_is_hybrid(builder->machine))
		builder->name.prefix = builder->plan.counters->pmu->name;
	return cause;
}

/* The prefix may be the event's family or one of its PMUs; or the family of the only PMU that has it. */
static const char *units_meant(const struct ps_builder *builder, const char *family)
{
	const char *prefix = builder->name.prefix;

	if (!prefix || !strcmp(builder->pmu->family, family))
		return prefix ? prefix : family;
	return ps_machine_pmu_is_in(builder->machine, ps_machine_first_in(builder->machine, family), prefix)
	               ? family
	               : NULL;
}

static int plan_uncore(struct ps_builder *builder, const struct found *found)
{
	const char *elsewhere = NULL, *absent = NULL;

	for (const struct ps_list_event *event = found->first; event; event = event->twin) {
		const char *family = family_of(event, builder->machine);
		const char *units = family ? units_meant(builder, family) : NULL;

		if (units) {
			builder->name.prefix = units;
			return ps_uncore_add(builder, units, encode_found, found);
		}
		if (family)
			elsewhere = family;
		else if (!is_core_event(event))
			absent = event->pmus;
	}
	if (elsewhere)
		return ps_fail(builder->error, PS_NO_EVENT, "%s is an event of %s, not of %s",
		               found->first->name, elsewhere, builder->name.prefix);
	if (absent)
		return ps_fail(builder->error, PS_NO_PMU,
		               "%s needs the units %.*s, which this kernel does not offer",
		               found->first->name, (int)strcspn(absent, " "), absent);
	return PS_UNCLAIMED;
}

static int plan(struct ps_builder *builder, void *state)
{
	const struct ps_pmu *pmu = builder->pmu;

	(void)state;
	if (!builder->name.event ||
	    (builder->name.prefix && (!pmu || (pmu->kind != PS_PMU_CORE && pmu->kind != PS_PMU_UNCORE))))
		return PS_UNCLAIMED;

	struct found *found = malloc(sizeof *found);
	if (!found)
		return ps_fail_memory(builder->error);

	int cause = find_longest(builder, found);
	if (!cause)
		cause = builder->side == PS_SIDE_CORE ? plan_core(builder, found)
		                                      : plan_uncore(builder, found);
	free(found);
	return cause;
}

/* The kernel's event of that name is listed already, and so is that of an earlier list. */
static void offer(struct ps_listing *listing, const struct ps_list_event *event, const char *prefix)
{
	struct ps_machine *machine = listing->context->machine;
	const struct ps_list_event *first;
	struct ps_text parameters;
	struct ps_error error;
	struct ps_pmu *pmu;

	if (!ps_listing_check(listing,
	                      ps_machine_pmu(machine, ps_machine_first_in(machine, prefix), &pmu, &error),
	                      &error) ||
	    !ps_listing_check(listing, ps_lists_find(listing->context->lists, event->name, &first, &error),
	                      &error) ||
	    event_for(first, machine, pmu) != event || ps_pmu_has_event(pmu, event->name))
		return;
	ps_listing_parameters(event->terms, 1, &parameters);

	const struct ps_entry_option option = {parameters.data, "required: the event has no default for it"};
	size_t count = parameters.length > 0;
	ps_listing_offer(listing, &(struct ps_offer){prefix, event->name, NULL, &option, count, count});
}

/* A damaged list leaves the other sources' events listed; ps_catalog_check_lists() tells of it. */
static void list(struct ps_listing *listing, void *state)
{
	const struct ps_machine *machine = listing->context->machine;
	const struct ps_list_event *all;
	struct ps_error error;

	(void)state;
	if (!listing->has_hardware ||
	    !ps_listing_check(listing, ps_lists_all(listing->context->lists, &all, &error), &error))
		return;
	for (size_t i = 0; listing->side == PS_SIDE_CORE && i < ps_machine_core_count(machine); i++)
		for (const struct ps_list_event *event = all; event; event = event->next)
			if (is_core_event(event))
				offer(listing, event, ps_machine_core(machine, i)->name);
	for (const struct ps_list_event *event = all; listing->side == PS_SIDE_UNCORE && event;
	     event = event->next) {
		const char *family = family_of(event, machine);

		if (family)
			offer(listing, event, family);
	}
}

const struct ps_source ps_list_source = {
        .origin = PS_ORIGIN_LIST, .is_last_resort = true, .plan = plan, .list = list};
