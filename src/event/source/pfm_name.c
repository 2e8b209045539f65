/* SPDX-License-Identifier: BSD-3-Clause */
/* From an encoding back to libpfm4's name for it, which libpfm4 itself cannot tell. */
#include <stdlib.h>

#include "event/source/pfm.h"

/* x86's event select register. */
enum {
	EVENT_BITS = 0xff,
	EDGE_BIT = 1 << 18,
	INVERT_BIT = 1 << 23,
	THRESHOLD_SHIFT = 24,
};

#define THRESHOLD_BITS (UINT64_C(0xff) << THRESHOLD_SHIFT)
#define MODIFIER_BITS (EDGE_BIT | INVERT_BIT | THRESHOLD_BITS)

struct search {
	const struct ps_pfm_pmu *pmu;
	const struct ps_counter *counter;
	const struct ps_pfm_event *event;
	struct ps_text *name;
	uint64_t config; /* of the name as it stands */
};

static bool encodes(struct search *search)
{
	struct ps_encoding encoding = {0};
	struct ps_error ignored;

	if (ps_pfm_encode(search->name->data, search->counter->pmu, &encoding, &ignored))
		return false;
	search->config = encoding.config[0];
	return encoding.config[1] == search->counter->encoding.config[1];
}

static void begin_name(const struct search *search)
{
	ps_text_clear(search->name);
	ps_text_format(search->name, "%s::%s", search->pmu->name, search->event->name);
}

static bool is_match(struct search *search, bool may_modify)
{
	uint64_t wanted = search->counter->encoding.config[0];
	enum ps_maker maker = search->counter->pmu->identity.maker;

	if (!encodes(search))
		return false;
	if (search->config == wanted)
		return true;
	if (!may_modify || (maker != PS_INTEL && maker != PS_AMD) ||
	    search->config != (wanted & ~MODIFIER_BITS))
		return false;
	if (wanted & THRESHOLD_BITS)
		ps_text_format(search->name, ":c=%u",
		               (unsigned)((wanted & THRESHOLD_BITS) >> THRESHOLD_SHIFT));
	ps_text_add(search->name, wanted & INVERT_BIT ? ":i=1" : "");
	ps_text_add(search->name, wanted & EDGE_BIT ? ":e=1" : "");
	return encodes(search) && search->config == wanted;
}

static bool has_single_mask(struct search *search, bool may_modify)
{
	const struct ps_pfm_event *event = search->event;

	for (size_t i = 0; i < event->mask_count; i++) {
		begin_name(search);
		ps_text_format(search->name, ":%s", event->attributes[i].name);
		/* An alias is less plain, but may stand for several masks in the extra register. */
		if ((may_modify || !event->attributes[i].stands_for) && is_match(search, may_modify))
			return true;
	}
	begin_name(search);
	return !event->mask_count && is_match(search, may_modify);
}

/* Takes each unit mask that adds some of the wanted bits, and no others. */
static bool has_masks(struct search *search)
{
	const struct ps_pfm_event *event = search->event;
	uint64_t wanted = search->counter->encoding.config[0], found = 0;
	struct ps_text masks;

	ps_text_clear(&masks);
	for (size_t i = 0; i < event->mask_count; i++) {
		begin_name(search);
		ps_text_format(search->name, ":%s", event->attributes[i].name);
		if (event->attributes[i].stands_for || !encodes(search) || (search->config & ~wanted) ||
		    !(search->config & ~found))
			continue;
		found |= search->config;
		ps_text_format(&masks, ":%s", event->attributes[i].name);
	}
	begin_name(search);
	ps_text_add(search->name, masks.data);
	return is_match(search, true);
}

/* Several events can share a code, and the plainest name of any of them is the best. */
bool ps_pfm_name(const struct ps_pfm_pmu *pmu, const struct ps_counter *counter, struct ps_text *name)
{
	bool is_found = false;

	for (int round = 0; !is_found && round < 2; round++)
		for (int number = pmu->first_event; !is_found && number >= 0; number = ps_pfm_next(number)) {
			struct ps_pfm_event event;
			struct search search = {pmu, counter, &event, name, 0};
			struct ps_error ignored;

			if (((ps_pfm_code(number) ^ counter->encoding.config[0]) & EVENT_BITS) ||
			    ps_pfm_describe(number, &event, &ignored))
				continue;
			is_found = has_single_mask(&search, round) || (round && has_masks(&search));
			free(event.attributes);
		}
	return is_found;
}
