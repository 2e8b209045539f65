/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/vendor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/libpfm.h"
#include "event/shared.h"

enum {
	/* libpfm4 keeps 64, its defaults among them, and does not check that unit masks fit. */
	MAX_ATTRIBUTES = 48,
	MAX_MODIFIER = 32,
};

/* A unit mask may have a modifier's name, but takes no value. */
static const struct ps_pfm_attribute *find_attribute(const struct ps_pfm_event *event, const char *key,
                                                     bool has_value)
{
	for (size_t i = has_value ? event->mask_count : 0; i < event->count; i++)
		if (!ps_compare_caseless(event->attributes[i].name, key))
			return &event->attributes[i];
	return NULL;
}

/* How many attributes libpfm4 makes of one. Its tables have no cycles. */
static size_t expanded_count(const struct ps_pfm_event *event, /* NOLINT(misc-no-recursion) */
                             const struct ps_pfm_attribute *attribute)
{
	size_t count = 0;

	if (!attribute || !attribute->stands_for)
		return 1;
	for (const char *part = attribute->stands_for; *part; part += *part == ':') {
		size_t length = strcspn(part, ":");
		char key[128];

		snprintf(key, sizeof key, "%.*s", (int)length, part);
		count += expanded_count(event, find_attribute(event, key, false));
		part += length;
	}
	return count;
}

static int add_choices(const struct ps_pfm_event *event, size_t count, struct ps_error *error)
{
	struct ps_text choices;

	ps_text_clear(&choices);
	for (size_t i = 0; i < count; i++) {
		if (strlen(error->text) + choices.length + strlen(event->attributes[i].name) + 32 >
		    sizeof error->text) {
			ps_text_format(&choices, " and %zu more", count - i);
			break;
		}
		ps_text_join(&choices, ", ", event->attributes[i].name);
	}
	return count ? ps_fail(error, error->cause, "%s; it takes %s", error->text, choices.data)
	             : (int)error->cause;
}

/* Appends the name's own fields to libpfm4's string, and their meanings to the description. */
static int write_fields(struct ps_draft *draft, const struct ps_pfm_event *event, struct ps_text *string,
                        struct ps_text *description)
{
	size_t count = 0;

	ps_name_each_own (field, &draft->name) {
		const struct ps_pfm_attribute *attribute = find_attribute(event, field->key, field->value);
		bool is_raw_mask = ps_text_after(field->key, "0x");

		if (!attribute && !is_raw_mask) {
			ps_fail(draft->error, PS_BAD_QUALIFIER, "%s has no unit mask or qualifier %.64s",
			        event->name, field->key);
			return add_choices(event, event->count, draft->error);
		}
		if (attribute) {
			field->key = attribute->name;
			ps_text_format(description, "; %s: %s", attribute->name, attribute->description);
		}
		count += expanded_count(event, attribute);
		ps_text_add(string, ":");
		ps_field_write(field, string);
	}
	if (count > MAX_ATTRIBUTES)
		return ps_fail(draft->error, PS_INVALID, "these unit masks stand for more than %d",
		               MAX_ATTRIBUTES);
	return PS_OK;
}

static int encode_event(struct ps_draft *draft, const struct ps_pfm_pmu *pmu,
                        const struct ps_pfm_event *event, const struct ps_pmu *core, struct ps_term *term)
{
	struct ps_text description;
	struct ps_text string;

	/* An alias is found as the event that it stands for, perhaps less its unit masks. */
	if (!ps_compare_caseless(draft->name.event, event->name))
		draft->name.event = event->name;
	term->label = event->name;
	ps_text_clear(&string);
	ps_text_format(&string, "%s::%s", pmu->name, draft->name.event);
	ps_text_clear(&description);
	ps_text_add(&description, event->description);
	if (write_fields(draft, event, &string, &description))
		return (int)draft->error->cause;

	int cause = ps_pfm_encode(string.data, core, &term->encoding, draft->error);

	if (cause == PS_INCOMPLETE)
		return add_choices(event, event->mask_count, draft->error);
	if (!cause && !draft->description.length)
		ps_text_add(&draft->description, description.data);
	return cause;
}

static int encode(struct ps_draft *draft, const struct ps_pfm_pmu *pmu, const struct ps_pmu *core,
                  struct ps_term *term)
{
	int number = ps_pfm_find(pmu, draft->name.event);
	struct ps_pfm_event event;

	if (number < 0)
		return ps_fail(draft->error, PS_NO_EVENT, "%s has no event %.128s", pmu->name,
		               draft->name.event);
	if (ps_pfm_describe(number, &event, draft->error))
		return (int)draft->error->cause;

	int cause = encode_event(draft, pmu, &event, core, term);

	free(event.attributes);
	return cause;
}

static int add_core(struct ps_draft *draft, struct ps_pmu *core, void *pmu)
{
	struct ps_native native = ps_native_on(core);

	if (!ps_pfm_serves(draft->catalog, pmu, core))
		return PS_ELSEWHERE;
	if (encode(draft, pmu, core, &native.term))
		return (int)draft->error->cause;
	return ps_draft_add(draft, &native, NULL);
}

static bool serves_any(const struct ps_catalog *catalog, const struct ps_pfm_pmu *pmu)
{
	for (size_t i = 0; i < ps_machine_core_count(catalog->machine); i++)
		if (ps_pfm_serves(catalog, pmu, ps_machine_core(catalog->machine, i)))
			return true;
	return false;
}

int ps_vendor_plan_core(struct ps_draft *draft)
{
	ps_pfm_each (pmu, draft->catalog)
		if (!ps_compare_caseless(pmu->name, draft->name.prefix) && serves_any(draft->catalog, pmu)) {
			draft->name.prefix = pmu->name;
			return ps_draft_cores(draft, add_core, pmu);
		}
	return PS_ELSEWHERE;
}

int ps_vendor_add_bare(struct ps_draft *draft, struct ps_pmu *core, const char **prefix)
{
	ps_pfm_each (pmu, draft->catalog)
		if (!pmu->is_superseded && ps_pfm_serves(draft->catalog, pmu, core) &&
		    ps_pfm_find(pmu, draft->name.event) >= 0) {
			*prefix = pmu->name;
			return add_core(draft, core, pmu);
		}
	return PS_ELSEWHERE;
}

/* libpfm4 tells which directory a PMU is only through the type in an encoding. */
static int find_directory(struct ps_draft *draft, struct ps_pfm_pmu *pmu, uint32_t type)
{
	for (size_t i = 0; !pmu->sysfs && i < ps_machine_pmu_count(draft->machine); i++) {
		struct ps_pmu *candidate;
		int cause = ps_machine_pmu(draft->machine, i, &candidate, draft->error);

		if (cause && !ps_is_lack(cause))
			return cause;
		if (!cause && candidate->type == type && candidate->kind == PS_PMU_SHARED)
			pmu->sysfs = candidate;
	}
	return pmu->sysfs ? PS_OK
	                  : ps_fail(draft->error, PS_NO_EVENT, "this kernel has no PMU for %s", pmu->name);
}

static int copy_term(struct ps_draft *draft, struct ps_pmu *pmu, const void *context,
                     struct ps_native *native)
{
	const struct ps_term *model = context;

	(void)draft;
	*native = ps_native_on(pmu);
	native->term.label = model->label;
	memcpy(native->term.encoding.config, model->encoding.config, sizeof model->encoding.config);
	return PS_OK;
}

static int add_unit(struct ps_draft *draft, struct ps_pfm_pmu *pmu)
{
	const struct ps_domain *domain = draft->qualifiers.domain;
	struct ps_term term = {0};
	const struct ps_unit *units;
	size_t count;

	draft->name.prefix = pmu->name;
	if (encode(draft, pmu, NULL, &term) || find_directory(draft, pmu, term.encoding.type) ||
	    ps_machine_units(draft->machine, pmu->sysfs, &units, &count, draft->error))
		return (int)draft->error->cause;
	/* Stock requires a cpu=, and the driver of a lone unit takes any. */
	if (count == 1 && domain && domain->type == PS_DOMAIN_CPU)
		draft->qualifiers.domain = NULL;
	return ps_shared_add(draft, pmu->sysfs->name, copy_term, &term);
}

/* The sum goes over the kernel's family, which may have more units than libpfm4 has names for. */
static int add_family(struct ps_draft *draft, struct ps_pfm_pmu *first)
{
	const struct ps_pfm_pmu *last = first;
	struct ps_term term = {0};

	ps_pfm_each (pmu, draft->catalog)
		if (!strcmp(pmu->family, first->family))
			last = pmu;
	draft->name.prefix = first->family;
	if (encode(draft, first, NULL, &term) || find_directory(draft, first, term.encoding.type))
		return (int)draft->error->cause;
	if (ps_pfm_find(last, draft->name.event) < 0)
		return ps_fail(draft->error, PS_NO_EVENT, "not every unit has %s; name one, such as %s",
		               draft->name.event, first->name);
	return ps_shared_add(draft, first->sysfs->family, copy_term, &term);
}

/* A bare name means the first unit that has it, as in stock. */
int ps_vendor_plan_shared(struct ps_draft *draft)
{
	const struct ps_name *name = &draft->name;

	ps_pfm_each (pmu, draft->catalog) {
		if (pmu->side != PS_SIDE_UNCORE)
			continue;
		if (name->prefix ? !ps_compare_caseless(pmu->name, name->prefix)
		                 : ps_pfm_find(pmu, name->event) >= 0)
			return add_unit(draft, pmu);
		if (name->prefix && !ps_compare_caseless(pmu->family, name->prefix))
			return add_family(draft, pmu);
	}
	return PS_ELSEWHERE;
}

static void offer_event(struct ps_listing *listing, const struct ps_pfm_pmu *pmu,
                        const struct ps_pfm_event *event)
{
	struct ps_entry_option *options = calloc(event->count + 1, sizeof *options);
	char(*modifiers)[MAX_MODIFIER] = calloc(event->count + 1, sizeof *modifiers);
	struct ps_offer offer = {pmu->family, event->name,  event->description,
	                         options,     event->count, event->mask_count};

	if (!options || !modifiers)
		ps_fail_memory(&listing->error);
	for (size_t i = 0; options && modifiers && i < event->count; i++) {
		const struct ps_pfm_attribute *attribute = &event->attributes[i];

		if (!attribute->is_mask)
			snprintf(modifiers[i], sizeof modifiers[i], "%s=0", attribute->name);
		options[i] = (struct ps_entry_option){attribute->is_mask ? attribute->name : modifiers[i],
		                                      attribute->description};
	}
	if (!listing->error.cause && !ps_listing_offer(listing, &offer) &&
	    strcmp(pmu->family, pmu->name) != 0) {
		offer.prefix = pmu->name;
		ps_listing_offer(listing, &offer);
	}
	free(options);
	free((void *)modifiers);
}

static void list_pmu(struct ps_listing *listing, const struct ps_pfm_pmu *pmu)
{
	for (int number = pmu->first_event; number >= 0; number = ps_pfm_next(number)) {
		struct ps_pfm_event event = {0};
		struct ps_error error;

		if (ps_listing_check(listing, ps_pfm_describe(number, &event, &error), &error))
			offer_event(listing, pmu, &event);
		free(event.attributes);
	}
}

/* Where the names come from sysfs, the kernel's own are listed. */
static bool is_listed(const struct ps_catalog *catalog, const struct ps_pfm_pmu *pmu)
{
	if (pmu->side == PS_SIDE_CORE)
		return !pmu->is_superseded && serves_any(catalog, pmu);
	for (const struct ps_pfm_pmu *earlier = catalog->pfm_pmus; earlier < pmu; earlier++)
		if (!strcmp(earlier->family, pmu->family))
			return false;
	for (size_t i = 0; i < ps_machine_pmu_count(catalog->machine); i++)
		if (ps_is_member(catalog->machine, i, pmu->name))
			return false;
	return true;
}

void ps_vendor_list(struct ps_listing *listing)
{
	struct ps_catalog *catalog = listing->catalog;
	struct ps_error error;

	if (!ps_listing_check(listing, ps_pfm_detect(catalog, listing->side, &error), &error))
		return;
	ps_pfm_each (pmu, catalog)
		if (pmu->side == listing->side && is_listed(catalog, pmu))
			list_pmu(listing, pmu);
}
