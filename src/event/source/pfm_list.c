/* SPDX-License-Identifier: BSD-3-Clause */
/* libpfm4's part of the listing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/listing.h"
#include "event/source/pfm.h"

enum {
	MAX_MODIFIER = 32
};

/* A modifier is listed with the least value that libpfm4 takes for it on every processor. */
static int least_value(const char *modifier)
{
	return !strcmp(modifier, "ldlat") ? 3 : !strcmp(modifier, "fe_thres");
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
			snprintf(modifiers[i], sizeof modifiers[i], "%s=%d", attribute->name,
			         least_value(attribute->name));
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
static bool is_listed(const struct ps_pfm_pmu *pmu)
{
	const struct ps_machine *machine = pmu->pfm->context->machine;

	if (pmu->side == PS_SIDE_CORE)
		return !pmu->is_superseded && ps_pfm_serves_any(pmu);
	for (const struct ps_pfm_pmu *earlier = pmu->pfm->pmus; earlier < pmu; earlier++)
		if (!strcmp(earlier->family, pmu->family))
			return false;
	return ps_machine_first_in(machine, pmu->name) == ps_machine_pmu_count(machine);
}

void ps_pfm_list(struct ps_listing *listing, void *state)
{
	struct ps_pfm *pfm = state;
	struct ps_error error;

	if (!listing->has_hardware || !ps_listing_check(listing, ps_pfm_start(pfm, &error), &error))
		return;
	ps_pfm_each (pmu, pfm)
		if (pmu->side == listing->side && is_listed(pmu))
			list_pmu(listing, pmu);
}
