/* SPDX-License-Identifier: BSD-3-Clause */
#include "listing.h"

#include "natives.h"
#include "papi_compat.h"

struct listing {
	const struct ps_entry *entries;
	size_t count;
};

static int get_listing(enum ps_side side, struct listing *listing)
{
	struct ps_catalog *catalog;
	struct ps_error error;

	if (pmuscope_catalog(&catalog, &error) ||
	    ps_catalog_list(catalog, side, &listing->entries, &listing->count, &error))
		return pmuscope_refuse(&error);

	/* Programs size arrays by that number. */
	size_t most = (size_t)pmuscope.vectors[side].cmp_info.num_native_events;
	if (listing->count > most) {
		pmuscope_explain("there are more events than PAPI can list; pmuscope list shows them all");
		listing->count = most;
	}
	return PAPI_OK;
}

static bool is_concept(const char *name)
{
	return ps_text_after(name, "concept::");
}

/* How much of a name is the entry's, with or without its prefix, if only options follow. Else 0. */
static size_t shared_length(const char *name, const struct ps_entry *entry)
{
	const char *separator = strstr(entry->name, "::");
	const char *rest = ps_text_after(name, entry->name);

	if (!rest && separator && !is_concept(entry->name)) /* a bare MACHINE_CLEARS is the vendor's */
		rest = ps_text_after(name, separator + 2);
	return rest && (!*rest || *rest == '.' || (*rest == ':' && rest[1] != ':')) ? (size_t)(rest - name)
	                                                                            : 0;
}

/* The entry of a native's event, counted from 1, or 0 if it is not listed. */
static size_t entry_of(const struct listing *listing, const struct pmuscope_native *native)
{
	size_t best = 0, longest = 0;

	if (native->entry)
		return native->entry <= listing->count ? native->entry : 0;
	for (size_t i = 0; i < listing->count; i++) {
		size_t length = shared_length(native->name, &listing->entries[i]);

		if (length > longest) {
			best = i + 1;
			longest = length;
		}
	}
	return best;
}

static int answer(enum ps_side side, const struct listing *listing, size_t entry, size_t option, unsigned *id)
{
	char name[PS_MAX_NAME + 1];

	if (!entry || entry > listing->count || option > listing->entries[entry - 1].option_count)
		return PAPI_ENOEVNT;

	const struct ps_entry *listed = &listing->entries[entry - 1];
	snprintf(name, sizeof name, "%s%s%s", listed->name, option ? ":" : "",
	         option ? listed->options[option - 1].suffix : "");

	struct pmuscope_native *native = pmuscope_native_intern(side, name);
	/* Two options may be spelt alike. With one code for both, the enumeration would never end. */
	if (native && native->entry && (native->entry != entry || native->option != option))
		native = pmuscope_native_copy(native);
	if (!native)
		return PAPI_ENOMEM;
	memcpy(native->name, name, strlen(name)); /* the program may have named it first, in another case */
	native->entry = entry;
	native->option = option;
	return pmuscope_answer(native->code, id);
}

/* PAPI has no way to mark an event that counts only in a multiplexed set, so it is left out. */
static int answer_after(enum ps_side side, const struct listing *listing, size_t entry, unsigned *id)
{
	while (entry < listing->count && listing->entries[entry].needs_multiplexing)
		entry++;
	return answer(side, listing, entry + 1, 0, id);
}

static int enumerate(enum ps_side side, unsigned *id, int modifier)
{
	struct listing listing = {0};
	struct ps_error error;
	int failure = get_listing(side, &listing);

	if (failure)
		return failure;
	if (modifier == PAPI_ENUM_FIRST && ps_catalog_check_lists(pmuscope.catalog, &(size_t){0}, &error))
		pmuscope_explain(error.text);
	if (modifier == PAPI_ENUM_FIRST)
		return answer_after(side, &listing, 0, id);

	const struct pmuscope_native *native = pmuscope_native_at(*id);
	size_t entry = native && native->side == side ? entry_of(&listing, native) : 0;
	if (!entry)
		return PAPI_ENOEVNT;
	if (modifier == PAPI_ENUM_EVENTS)
		return answer_after(side, &listing, entry, id);
	if (modifier == PAPI_NTV_ENUM_UMASKS)
		return answer(side, &listing, entry, native->option + 1, id);
	return PAPI_ENOIMPL;
}

int pmuscope_enumerate(enum ps_side side, unsigned *id, int modifier)
{
	pmuscope_lock();
	int result = enumerate(side, id, modifier);
	pmuscope_unlock();
	return result;
}

static int describe_listed(const struct pmuscope_native *native, PAPI_event_info_t *info)
{
	struct listing listing = {0};
	int failure = get_listing(native->side, &listing);
	size_t index = listing.entries ? entry_of(&listing, native) : 0;

	if (!index)
		return failure ? failure : PAPI_ENOEVNT;

	const struct ps_entry *entry = &listing.entries[index - 1];
	int half = (int)sizeof info->long_descr / 2 - 8;

	SET_TEXT(info->units, entry->units);
	/* The utilities show what follows "masks:" beside an option. */
	if (native->option && native->option <= entry->option_count)
		snprintf(info->long_descr, sizeof info->long_descr, "%.*s, masks:%.*s", half,
		         entry->description, half, entry->options[native->option - 1].description);
	else
		SET_TEXT(info->long_descr, entry->description);
	return PAPI_OK;
}

static void describe_plan(const struct ps_plan *plan, PAPI_event_info_t *info)
{
	struct ps_error error;
	bool is_too_large = plan->counters->unit && ps_plan_has_groups(plan) &&
	                    ps_prober_fits(ps_catalog_prober(pmuscope.catalog), plan->counters, plan->count,
	                                   plan->name, &error) == PS_NO_COUNTER;

	snprintf(info->long_descr, sizeof info->long_descr, "%s%s", plan->description,
	         is_too_large ? PS_NEEDS_MULTIPLEXING : "");
	SET_TEXT(info->units, plan->units);
	if (plan->approximation)
		snprintf(info->note, sizeof info->note, "approximate: %s", plan->approximation);
	/* That tells tools not to sample it. A top-down native is no sum, though it has a leader. */
	if (ps_plan_is_derived(plan) && (is_concept(plan->name) || !plan->counters->leads))
		SET_TEXT(info->derived, "DERIVED_ADD");
	info->value_type = plan->is_level ? PAPI_VALUETYPE_ABSOLUTE : PAPI_VALUETYPE_RUNNING_SUM;
}

/* Planning every listed event would be slow, and only a concept's plan says much more than its entry. */
static int describe(const struct pmuscope_native *native, PAPI_event_info_t *info)
{
	struct ps_plan *plan;
	struct ps_error error;

	SET_TEXT(info->symbol, native->name);
	if (native->entry && (native->option || !is_concept(native->name)))
		return describe_listed(native, info);
	if (pmuscope_native_plan(native, -1, &plan, &error)) {
		if (describe_listed(native, info))
			SET_TEXT(info->long_descr, error.text);
		return PAPI_OK;
	}
	describe_plan(plan, info);
	ps_plan_free(plan);
	return native->entry ? describe_listed(native, info) : PAPI_OK;
}

int pmuscope_code_to_info(unsigned id, PAPI_event_info_t *info)
{
	pmuscope_lock();
	const struct pmuscope_native *native = pmuscope_native_at(id);
	int result = native ? describe(native, info) : PAPI_ENOEVNT;
	pmuscope_unlock();
	return result;
}
