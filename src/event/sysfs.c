/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "event/shared.h"

enum {
	PARAMETER_GUESSES = 3 /* hv_24x7 has no domain below 1, and no cores below domain 2 */
};

static bool has_family(const struct ps_catalog *catalog, const char *name)
{
	for (size_t i = catalog->family_count; i--;)
		if (!strcmp(catalog->families[i].name, name))
			return true;
	return false;
}

static int add_family(struct ps_catalog *catalog, size_t index, struct ps_error *error)
{
	struct ps_family *families = ps_make_room(catalog->families, catalog->family_count, sizeof *families);

	if (!families)
		return ps_fail_memory(error);
	catalog->families = families;
	families[catalog->family_count++] = (struct ps_family){
	        ps_machine_pmu_family(catalog->machine, index),
	        ps_machine_pmu_is_shared(catalog->machine, index) ? PS_SIDE_UNCORE : PS_SIDE_CORE};
	return PS_OK;
}

int ps_sysfs_find_families(struct ps_catalog *catalog, struct ps_error *error)
{
	for (size_t *i = &catalog->pmus_sorted; *i < ps_machine_pmu_count(catalog->machine); ++*i)
		if (!has_family(catalog, ps_machine_pmu_family(catalog->machine, *i)) &&
		    add_family(catalog, *i, error))
			return (int)error->cause;
	return PS_OK;
}

int ps_sysfs_check_shared(struct ps_catalog *catalog, struct ps_error *error)
{
	if (ps_sysfs_find_families(catalog, error))
		return (int)error->cause;
	for (size_t i = 0; i < catalog->family_count; i++)
		if (catalog->families[i].side == PS_SIDE_UNCORE)
			return PS_OK;
	return ps_fail_plainly(error, PS_NO_PMU, "no uncore PMU");
}

int ps_sysfs_find(struct ps_machine *machine, const char **prefix, struct ps_pmu **pmu,
                  struct ps_error *error)
{
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++) {
		if (!ps_is_member(machine, i, *prefix))
			continue;

		const char *name = ps_machine_pmu_name(machine, i);

		*prefix = ps_compare_caseless(name, *prefix) ? ps_machine_pmu_family(machine, i) : name;
		return ps_machine_pmu(machine, i, pmu, error);
	}
	return ps_fail_plainly(error, PS_NO_PMU, "no such PMU");
}

void ps_sysfs_reserve_terms(struct ps_name *name, struct ps_pmu *pmu)
{
	const char *const *terms;
	struct ps_error error;
	size_t count;

	if (!name->count || ps_pmu_term_names(pmu, &terms, &count, &error))
		return; /* encoding them reports it */
	ps_name_each_own (field, name)
		for (size_t i = 0; i < count; i++)
			if (!ps_compare_caseless(field->key, terms[i]))
				*field = (struct ps_field){terms[i], field->value, PS_FIELD_TERM};
}

static void take_event(struct ps_native *native, const struct ps_pmu_event *event)
{
	native->term.label = event->name;
	native->numerator = event->numerator;
	native->denominator = event->denominator;
	native->units = event->units;
	native->is_level = event->is_level;
	if (event->per_package)
		native->once_per = PS_DOMAIN_PACKAGE;
	/* RAPL offers the platform's energy on every die, and no file says that it is one count. */
	if (!strcmp(event->name, "energy-psys"))
		native->once_per = PS_DOMAIN_SYSTEM;
}

int ps_sysfs_encode(struct ps_pmu *pmu, const char *event, const char *terms, struct ps_native *native,
                    struct ps_error *error)
{
	const struct ps_pmu_event *named;
	struct ps_text all;

	*native = ps_native_on(pmu);
	if (!event)
		return ps_pmu_set_terms(pmu, &native->term.encoding, terms, error);
	if (ps_pmu_event(pmu, event, &named, error))
		return (int)error->cause;
	take_event(native, named);
	ps_text_clear(&all);
	ps_text_add(&all, named->terms);
	if (*terms)
		ps_text_join(&all, ",", terms);
	if (all.length == sizeof all.data - 1)
		return ps_fail(error, PS_INVALID, "the terms of %s are too long", named->name);
	return ps_pmu_set_terms(pmu, &native->term.encoding, all.data, error);
}

static int encode_name(struct ps_draft *draft, struct ps_pmu *pmu, const void *context,
                       struct ps_native *native)
{
	struct ps_name *name = &draft->name;
	struct ps_text terms;

	(void)context;
	ps_text_clear(&terms);
	ps_name_each_own (field, name) {
		ps_text_join(&terms, ",", "");
		ps_field_write(field, &terms);
	}
	if (!name->event && !terms.length)
		return ps_fail(draft->error, PS_INCOMPLETE,
		               "%s:: needs an event, or terms such as event=0x11", pmu->name);
	if (ps_sysfs_encode(pmu, name->event, terms.data, native, draft->error))
		return (int)draft->error->cause;
	name->event = native->term.label;
	if (!draft->description.length)
		ps_text_format(&draft->description,
		               name->event ? "The kernel's event %s" : "The raw event %s",
		               name->event ? name->event : terms.data);
	return PS_OK;
}

int ps_sysfs_add(struct ps_draft *draft, struct ps_pmu *core, void *context)
{
	struct ps_native native;

	if (encode_name(draft, core, context, &native))
		return (int)draft->error->cause;
	return ps_draft_add(draft, &native, NULL);
}

static int add_if_named(struct ps_draft *draft, struct ps_pmu *core, void *named)
{
	return core == named ? ps_sysfs_add(draft, core, NULL) : PS_ELSEWHERE;
}

int ps_sysfs_plan(struct ps_draft *draft, struct ps_pmu *pmu)
{
	if (pmu->kind == PS_PMU_SHARED)
		return ps_shared_add(draft, draft->name.prefix, encode_name, NULL);
	if (pmu->kind == PS_PMU_TASK)
		return ps_sysfs_add(draft, pmu, NULL);
	return ps_draft_cores(draft, add_if_named, pmu);
}

/* Every parameter that the event requires, with that value: "chip=0:core=0". */
static void write_parameters(const char *terms, int value, struct ps_text *text)
{
	ps_text_clear(text);
	for (const char *end = terms; (end = strstr(end, "=?")); end++) {
		const char *start = end;

		while (start > terms && start[-1] != ',' && start[-1] != ' ')
			start--;
		ps_text_format(text, "%s%.*s=%d", text->length ? ":" : "", (int)(end - start), start, value);
	}
}

static bool offer_event(struct ps_listing *listing, const char *prefix, struct ps_pmu *pmu, const char *name)
{
	struct ps_offer offer = {.prefix = prefix, .event = name};
	const struct ps_pmu_event *event;
	struct ps_text parameters;
	struct ps_error error;

	if (!ps_listing_check(listing, ps_pmu_event(pmu, name, &event, &error), &error))
		return false;
	if (!strstr(event->terms, "=?"))
		return ps_listing_offer(listing, &offer);
	offer.options =
	        &(struct ps_entry_option){parameters.data, "required: the event has no default for it"};
	offer.option_count = offer.mask_count = 1;
	for (int value = 0; value < PARAMETER_GUESSES; value++) {
		write_parameters(event->terms, value, &parameters);
		if (ps_listing_offer(listing, &offer))
			return true;
	}
	return false;
}

/* The events that a family's entries have covered. */
struct covered {
	const char **names;
	size_t count;
};

static bool is_covered(const struct covered *covered, const char *name)
{
	for (size_t i = 0; i < covered->count; i++)
		if (!strcmp(covered->names[i], name))
			return true;
	return false;
}

/* Lists an event for the whole family at its first PMU, and for one PMU where the others lack it. */
static void list_pmu(struct ps_listing *listing, struct ps_pmu *pmu, struct covered *covered)
{
	bool is_first = !covered->names;
	const char *const *names;
	struct ps_error error;
	size_t count;

	if (!ps_listing_check(listing, ps_pmu_event_names(pmu, &names, &count, &error), &error))
		return;
	if (is_first && !(covered->names = (const char **)calloc(count + 1, sizeof *covered->names))) {
		ps_fail_memory(&listing->error);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_first && pmu->kind == PS_PMU_SHARED &&
		    offer_event(listing, pmu->family, pmu, names[i]))
			covered->names[covered->count++] = names[i];
		else if (!is_covered(covered, names[i]))
			offer_event(listing, pmu->name, pmu, names[i]);
	}
}

static void list_family(struct ps_listing *listing, const char *family)
{
	struct ps_machine *machine = listing->catalog->machine;
	struct covered covered = {0};
	struct ps_error error;
	struct ps_pmu *pmu;

	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++)
		if (!strcmp(ps_machine_pmu_family(machine, i), family) &&
		    ps_listing_check(listing, ps_machine_pmu(machine, i, &pmu, &error), &error))
			list_pmu(listing, pmu, &covered);
	free((void *)covered.names);
}

void ps_sysfs_list(struct ps_listing *listing)
{
	struct ps_catalog *catalog = listing->catalog;
	struct ps_error error;

	ps_listing_check(listing, ps_sysfs_find_families(catalog, &error), &error);
	for (size_t i = 0; i < catalog->family_count; i++)
		if (catalog->families[i].side == listing->side)
			list_family(listing, catalog->families[i].name);
}
