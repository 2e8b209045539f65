/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/draft.h"
#include "event/formula.h"
#include "event/generic_names.h"
#include "event/sysfs.h"
#include "event/vendor.h"

enum {
	ARM_SW_INCR = 0x00,
	ARM_CHAIN = 0x1e,
};

bool ps_listing_check(struct ps_listing *listing, int cause, const struct ps_error *error)
{
	if (cause && !ps_is_lack(cause) && cause != PS_NO_PERMISSION && !listing->error.cause)
		listing->error = *error;
	return !cause;
}

static const char *keep(struct ps_listing *listing, const char *string)
{
	const char *copy = ps_pool_string(&listing->list.pool, string);

	if (!copy)
		ps_fail_memory(&listing->error);
	return copy ? copy : "";
}

static struct ps_plan *try_plan(struct ps_listing *listing, const char *name, const char *suffix)
{
	struct ps_plan *plan = NULL;
	struct ps_error error;
	struct ps_text text;

	ps_text_clear(&text);
	ps_text_add(&text, name);
	if (suffix)
		ps_text_join(&text, ":", suffix);
	if (!listing->error.cause)
		ps_listing_check(listing,
		                 ps_catalog_plan(listing->catalog, listing->side, text.data, &plan, &error),
		                 &error);
	return plan;
}

static void try_qualifier(struct ps_listing *listing, const struct ps_plan *plan,
                          struct ps_entry_option option)
{
	struct ps_plan *qualified = try_plan(listing, plan->name, option.suffix);

	if (qualified)
		listing->qualifiers[listing->qualifier_count++] =
		        (struct ps_entry_option){keep(listing, option.suffix), option.description};
	ps_plan_free(qualified);
}

static void try_domain(struct ps_listing *listing, const struct ps_plan *plan, enum ps_domain_type type,
                       int cpu)
{
	const struct ps_domain *domain;
	struct ps_error error;
	char suffix[32];

	if (!ps_listing_check(listing,
	                      ps_machine_domain_of(listing->catalog->machine, type, cpu, &domain, &error),
	                      &error))
		return;
	snprintf(suffix, sizeof suffix, "%s=%d", ps_domain_type_name(type),
	         type == PS_DOMAIN_CPU ? cpu : domain->index);
	try_qualifier(listing, plan,
	              (struct ps_entry_option){
	                      suffix, type == PS_DOMAIN_CPU
	                                      ? "only the units that serve this CPU, or local"
	                                      : "only the units in this domain: its index, or local"});
}

static void find_shared_qualifiers(struct ps_listing *listing, const struct ps_plan *plan)
{
	int cpu = ps_cpuset_next(&plan->terms[0].unit->cpus, -1);

	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_TYPES; type++)
		try_domain(listing, plan, type, cpu);
}

static void find_thread_qualifiers(struct ps_listing *listing, const struct ps_plan *plan)
{
	const struct ps_pmu *pmu = plan->terms[0].pmu;
	char suffix[32];

	for (enum ps_qualifier i = 0; i < PS_QUALIFIERS; i++)
		try_qualifier(listing, plan, ps_qualifier_option(i));
	snprintf(suffix, sizeof suffix, "cpu=%d",
	         pmu->kind == PS_PMU_CORE ? ps_cpuset_next(&pmu->cpus, -1) : 0);
	listing->qualifiers[listing->qualifier_count++] =
	        (struct ps_entry_option){keep(listing, suffix), "count only while the thread is on this CPU"};
}

static void find_qualifiers(struct ps_listing *listing, const struct ps_plan *plan)
{
	const struct ps_term *term = &plan->terms[0];
	const struct ps_term *last = &listing->last_term;

	if (term->pmu == last->pmu && term->unit == last->unit &&
	    term->encoding.always == last->encoding.always &&
	    (!term->unit || plan->count == listing->last_count))
		return;
	listing->last_term = *term;
	listing->last_count = plan->count;
	listing->qualifier_count = 0;
	if (term->unit)
		find_shared_qualifiers(listing, plan);
	else
		find_thread_qualifiers(listing, plan);
}

static const char *describe(struct ps_listing *listing, const struct ps_offer *offer,
                            const struct ps_plan *plan)
{
	struct ps_text text;

	if (!offer->description)
		return keep(listing, plan->description);
	ps_text_clear(&text);
	ps_text_add(&text, offer->description);
	ps_describe_terms(plan, &text);
	return keep(listing, text.data);
}

static void add_entry(struct ps_listing *listing, const char *name, const struct ps_offer *offer,
                      const struct ps_plan *plan)
{
	struct ps_list *list = &listing->list;

	find_qualifiers(listing, plan);

	size_t count = offer->option_count + listing->qualifier_count;
	struct ps_entry_option *options = ps_pool_take(&list->pool, count * sizeof *options);
	struct ps_entry *entries = options ? ps_make_room(list->entries, list->count, sizeof *entries) : NULL;

	if (!entries) {
		ps_fail_memory(&listing->error);
		return;
	}
	for (size_t i = 0; i < offer->option_count; i++)
		options[i] = (struct ps_entry_option){keep(listing, offer->options[i].suffix),
		                                      offer->options[i].description};
	for (size_t i = 0; i < listing->qualifier_count; i++)
		options[offer->option_count + i] = listing->qualifiers[i];
	list->entries = entries;
	entries[list->count++] = (struct ps_entry){keep(listing, name), describe(listing, offer, plan),
	                                           plan->units, options, count};
}

/* The plan of the name alone, or else with the first unit mask that completes it. */
static struct ps_plan *find_plan(struct ps_listing *listing, const char *name, const struct ps_offer *offer)
{
	struct ps_plan *plan = try_plan(listing, name, NULL);

	for (size_t i = 0; !plan && i < offer->mask_count; i++)
		plan = try_plan(listing, name, offer->options[i].suffix);
	return plan;
}

static void add_shares(struct ps_listing *listing, const char *name, const struct ps_offer *offer)
{
	const struct ps_machine *machine = listing->catalog->machine;
	struct ps_text share;

	for (size_t i = 0; i < ps_machine_core_count(machine); i++) {
		ps_text_clear(&share);
		ps_text_format(&share, "%s:pmu=%s", name, ps_machine_core(machine, i)->name);

		struct ps_plan *plan = find_plan(listing, share.data, offer);

		if (plan)
			add_entry(listing, share.data, offer, plan);
		ps_plan_free(plan);
	}
}

/* Arm's SW_INCR counts writes to a register that Linux keeps to itself, and CHAIN only extends a counter. */
static bool never_counts(const struct ps_plan *plan)
{
	const struct ps_term *term = &plan->terms[0];

	return term->pmu->kind == PS_PMU_CORE && term->encoding.type == term->pmu->type &&
	       !strcmp(term->pmu->identity.vendor, "arm") &&
	       (term->encoding.config[0] == ARM_SW_INCR || term->encoding.config[0] == ARM_CHAIN);
}

bool ps_listing_offer(struct ps_listing *listing, const struct ps_offer *offer)
{
	struct ps_text name;

	ps_text_clear(&name);
	ps_text_format(&name, "%s::%s", offer->prefix, offer->event);

	struct ps_plan *plan = find_plan(listing, name.data, offer);

	if (!plan)
		return false;
	if (plan->coverage == PS_COVERS_SOME)
		add_shares(listing, name.data, offer);
	else if (!never_counts(plan))
		add_entry(listing, name.data, offer, plan);
	ps_plan_free(plan);
	return true;
}

static void fill(struct ps_listing *listing)
{
	struct ps_error error;
	bool has_hardware =
	        ps_listing_check(listing, ps_catalog_access(listing->catalog, listing->side, &error), &error);

	if (has_hardware)
		ps_vendor_list(listing);
	if (listing->side == PS_SIDE_CORE)
		ps_generic_list(listing);
	if (listing->side == PS_SIDE_CORE || has_hardware)
		ps_sysfs_list(listing);
	if (listing->side == PS_SIDE_CORE)
		ps_formula_list(listing);
}

int ps_catalog_list(struct ps_catalog *catalog, enum ps_side side, const struct ps_entry **entries,
                    size_t *count, struct ps_error *error)
{
	struct ps_list *list = &catalog->lists[side];

	if (!list->made) {
		struct ps_listing listing = {.catalog = catalog, .side = side, .list = {.made = true}};

		fill(&listing);
		if (listing.error.cause) {
			free(listing.list.entries);
			ps_pool_free(listing.list.pool);
			*error = listing.error;
			return (int)error->cause;
		}
		*list = listing.list;
	}
	*entries = list->entries;
	*count = list->count;
	return PS_OK;
}
