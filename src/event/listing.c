/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/natives.h"
#include "machine/driver.h"

bool ps_listing_check(struct ps_listing *listing, int cause, const struct ps_error *error)
{
	if (cause && !ps_is_lack(cause) && cause != PS_NO_PERMISSION && !listing->error.cause)
		listing->error = *error;
	return !cause;
}

static const char *keep(struct ps_listing *listing, const char *string)
{
	const char *copy = ps_arena_string(&listing->list.arena, string);

	if (!copy)
		ps_fail_memory(&listing->error);
	return copy ? copy : "";
}

static int plan_with(struct ps_listing *listing, const char *name, const char *suffix, struct ps_plan **plan)
{
	struct ps_error error;
	struct ps_text text;

	*plan = NULL;
	if (listing->error.cause)
		return (int)listing->error.cause;
	ps_text_clear(&text);
	ps_text_add(&text, name);
	if (suffix)
		ps_text_join(&text, ":", suffix);

	int cause = ps_natives_plan(listing->context, listing->side, text.data, plan, &error);
	ps_listing_check(listing, cause, &error);
	return cause;
}

static struct ps_plan *try_plan(struct ps_listing *listing, const char *name, const char *suffix)
{
	struct ps_plan *plan;

	plan_with(listing, name, suffix, &plan);
	return plan;
}

/* A core may lack one unit mask of an event. A mask that only needs a second one stays. */
static bool has_mask(struct ps_listing *listing, const char *name, const char *mask)
{
	struct ps_plan *plan;
	int cause = plan_with(listing, name, mask, &plan);
	bool counts =
	        plan ? plan->coverage != PS_COVERS_SOME : cause == PS_INCOMPLETE || cause == PS_BAD_QUALIFIER;

	ps_plan_free(plan);
	return counts;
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
	                      ps_machine_domain_of(listing->context->machine, type, cpu, &domain, &error),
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

static void find_uncore_qualifiers(struct ps_listing *listing, const struct ps_plan *plan)
{
	int cpu = ps_cpuset_next(&plan->counters[0].unit->cpus, -1);

	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_TYPES; type++)
		try_domain(listing, plan, type, cpu);
	try_qualifier(listing, plan, ps_qualifier_option(PS_QUALIFIER_ONCE));
}

static void find_thread_qualifiers(struct ps_listing *listing, const struct ps_plan *plan)
{
	const struct ps_pmu *pmu = plan->counters[0].pmu;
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
	const struct ps_counter *counter = &plan->counters[0];
	const struct ps_counter *last = &listing->last_counter;

	if (counter->pmu == last->pmu && counter->unit == last->unit &&
	    counter->encoding.always == last->encoding.always &&
	    (!counter->unit || plan->count == listing->last_count))
		return;
	listing->last_counter = *counter;
	listing->last_count = plan->count;
	listing->qualifier_count = 0;
	if (counter->unit)
		find_uncore_qualifiers(listing, plan);
	else
		find_thread_qualifiers(listing, plan);
}

static const char *describe(struct ps_listing *listing, const struct ps_offer *offer,
                            const struct ps_plan *plan, bool needs_multiplexing)
{
	struct ps_text text;

	ps_text_clear(&text);
	ps_text_add(&text, offer->description ? offer->description : plan->description);
	if (offer->description)
		ps_plan_describe(plan, &text);
	if (needs_multiplexing)
		ps_text_add(&text, PS_NEEDS_MULTIPLEXING);
	return keep(listing, text.data);
}

static void add_entry(struct ps_listing *listing, const char *name, const struct ps_offer *offer,
                      const struct ps_plan *plan)
{
	struct ps_list *list = &listing->list;
	struct ps_error error;
	int fit = ps_plan_has_groups(plan) ? ps_prober_fits(listing->context->prober, plan->counters,
	                                                    plan->count, name, &error)
	                                   : PS_OK;

	if (fit != PS_NO_COUNTER && !ps_listing_check(listing, fit, &error))
		return;
	find_qualifiers(listing, plan);

	size_t count = offer->option_count + listing->qualifier_count;
	struct ps_entry_option *options = ps_arena_allocate(&list->arena, count * sizeof *options);
	struct ps_entry *entries = options ? ps_make_room(list->entries, list->count, sizeof *entries) : NULL;

	if (!entries) {
		ps_fail_memory(&listing->error);
		return;
	}
	count = 0;
	for (size_t i = 0; i < offer->option_count; i++)
		if (i >= offer->mask_count || listing->side == PS_SIDE_UNCORE ||
		    has_mask(listing, name, offer->options[i].suffix))
			options[count++] = (struct ps_entry_option){keep(listing, offer->options[i].suffix),
			                                            offer->options[i].description};
	for (size_t i = 0; i < listing->qualifier_count; i++)
		options[count++] = listing->qualifiers[i];
	list->entries = entries;
	entries[list->count++] = (struct ps_entry){keep(listing, name),
	                                           describe(listing, offer, plan, fit == PS_NO_COUNTER),
	                                           plan->units,
	                                           options,
	                                           count,
	                                           listing->origin,
	                                           fit == PS_NO_COUNTER};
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
	const struct ps_machine *machine = listing->context->machine;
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
	else if (!ps_driver_never_counts(plan->counters))
		add_entry(listing, name.data, offer, plan);
	ps_plan_free(plan);
	return true;
}

void ps_listing_parameters(const char *terms, int value, struct ps_text *text)
{
	ps_text_clear(text);
	for (const char *end = terms; (end = strstr(end, "=?")); end++) {
		const char *start = end;

		while (start > terms && start[-1] != ',' && start[-1] != ' ')
			start--;
		ps_text_format(text, "%s%.*s=%d", text->length ? ":" : "", (int)(end - start), start, value);
	}
}

void ps_list_free(struct ps_list *list)
{
	free(list->entries);
	ps_arena_free(list->arena);
}

int ps_list_make(struct ps_list *list, struct ps_context *context, enum ps_side side, struct ps_error *error)
{
	struct ps_listing listing = {.context = context, .side = side, .list = {.is_made = true}};

	if (side == PS_SIDE_CORE && ps_context_read_csv(context, error))
		return (int)error->cause;
	ps_prober_begin_batch(context->prober);
	listing.has_hardware = ps_listing_check(&listing, ps_context_access(context, side, error), error);
	ps_each_source (open, context) {
		listing.origin = open->source->origin;
		if (open->source->list && (side == PS_SIDE_CORE || listing.has_hardware))
			open->source->list(&listing, open->state);
	}
	ps_prober_end_batch(context->prober);
	if (listing.error.cause) {
		ps_list_free(&listing.list);
		*error = listing.error;
		return (int)error->cause;
	}
	*list = listing.list;
	return PS_OK;
}
