/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's own names: PMU::EVENT and PMU::TERM=VALUE. */
#include <stdlib.h>
#include <string.h>

#include "event/listing.h"
#include "event/uncore.h"
#include "machine/driver.h"

enum {
	PARAMETER_GUESSES = 3 /* hv_24x7 has no domain below 1, and no cores below domain 2 */
};

static int encode_name(struct ps_builder *builder, struct ps_pmu *pmu, const void *argument,
                       struct ps_encoded *encoded)
{
	struct ps_name *name = &builder->name;
	struct ps_text terms;

	(void)argument;
	ps_text_clear(&terms);
	ps_name_each_own (field, name) {
		ps_text_join(&terms, ",", "");
		ps_field_write(field, &terms);
	}
	if (!name->event && !terms.length)
		return ps_fail(builder->error, PS_INCOMPLETE,
		               "%s:: needs an event, or terms such as event=0x11", pmu->name);
	if (ps_encode_sysfs(pmu, name->event, terms.data, encoded, builder->error) ||
	    ps_driver_check_unit(builder->machine, &encoded->counter, builder->error))
		return (int)builder->error->cause;
	name->event = encoded->counter.label;
	if (!builder->description.length)
		ps_text_format(&builder->description,
		               name->event ? "The kernel's event %s" : "The raw event %s",
		               name->event ? name->event : terms.data);
	return PS_OK;
}

/* The PMU follows a thread. */
static int add(struct ps_builder *builder, struct ps_pmu *pmu, void *argument)
{
	struct ps_encoded encoded;

	if (builder->pmu && builder->pmu != pmu)
		return PS_UNCLAIMED;

	int cause = encode_name(builder, pmu, argument, &encoded);
	return cause ? cause : ps_builder_add(builder, &encoded, NULL);
}

static int add_bare(struct ps_builder *builder, void *state, struct ps_pmu *core, const char **prefix)
{
	*prefix = core->name;
	return ps_pmu_has_event(core, builder->name.event) ? add(builder, core, state) : PS_UNCLAIMED;
}

/* libpfm4 has these under perf:: where sysfs lists them. */
static bool is_top_down(struct ps_builder *builder)
{
	const char *event = builder->name.event;

	return ps_builder_claims(builder, "perf") &&
	       (!ps_compare_caseless(event, "slots") || ps_text_after(event, "topdown-"));
}

static int plan(struct ps_builder *builder, void *state)
{
	struct ps_pmu *pmu = builder->pmu;

	if (pmu ? pmu->kind == PS_PMU_CORE : is_top_down(builder))
		return ps_builder_cores(builder, add, state);
	if (!pmu)
		return PS_UNCLAIMED;
	return pmu->kind == PS_PMU_UNCORE ? ps_uncore_add(builder, builder->name.prefix, encode_name, state)
	                                  : add(builder, pmu, state);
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
		ps_listing_parameters(event->terms, value, &parameters);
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
		if (is_first && pmu->kind == PS_PMU_UNCORE &&
		    offer_event(listing, pmu->family, pmu, names[i]))
			covered->names[covered->count++] = names[i];
		else if (!is_covered(covered, names[i]))
			offer_event(listing, pmu->name, pmu, names[i]);
	}
}

static void list_family(struct ps_listing *listing, const char *family)
{
	struct ps_machine *machine = listing->context->machine;
	struct covered covered = {0};
	struct ps_error error;
	struct ps_pmu *pmu;

	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++)
		if (!strcmp(ps_machine_pmu_family(machine, i), family) &&
		    ps_listing_check(listing, ps_machine_pmu(machine, i, &pmu, &error), &error))
			list_pmu(listing, pmu, &covered);
	free((void *)covered.names);
}

static bool is_on_side(struct ps_machine *machine, size_t index, enum ps_side side)
{
	return ps_machine_pmu_is_uncore(machine, index) == (side == PS_SIDE_UNCORE);
}

static void list(struct ps_listing *listing, void *state)
{
	struct ps_machine *machine = listing->context->machine;

	(void)state;
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++) {
		const char *family = ps_machine_pmu_family(machine, i);

		if (ps_machine_first_in(machine, family) == i && is_on_side(machine, i, listing->side))
			list_family(listing, family);
	}
}

/* They stay even without permission, so that their names are refused with the reason. */
static int add_prefixes(struct ps_context *context, void *state, struct ps_prefixes *prefixes,
                        struct ps_error *error)
{
	struct ps_machine *machine = context->machine;

	(void)state;
	(void)error;
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++)
		if (is_on_side(machine, i, prefixes->side))
			ps_prefixes_add(prefixes, prefixes->wants_units ? ps_machine_pmu_name(machine, i)
			                                                : ps_machine_pmu_family(machine, i));
	return PS_OK;
}

const struct ps_source ps_sysfs_source = {.origin = PS_ORIGIN_KERNEL,
                                          .plan = plan,
                                          .add_bare = add_bare,
                                          .list = list,
                                          .add_prefixes = add_prefixes};
