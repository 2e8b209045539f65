/* SPDX-License-Identifier: BSD-3-Clause */
/* The vendors' names, which libpfm4 encodes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/listing.h"
#include "event/source/pfm.h"
#include "event/uncore.h"
#include "kernel/file.h"
#include "machine/driver.h"

enum {
	/* libpfm4 keeps 64, its defaults among them, and does not check that unit masks fit. */
	MAX_ATTRIBUTES = 48,
};

/* What is said to libpfm4 and of its event. It is on the heap, as libpfm4 takes most of a small stack. */
struct texts {
	struct ps_text string, description;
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
static int write_fields(struct ps_builder *builder, const struct ps_pfm_event *event, struct ps_text *string,
                        struct ps_text *description)
{
	size_t count = 0;

	ps_name_each_own (field, &builder->name) {
		const struct ps_pfm_attribute *attribute = find_attribute(event, field->key, field->value);
		bool is_raw_mask = ps_text_after(field->key, "0x");

		if (!attribute && !is_raw_mask) {
			ps_fail(builder->error, PS_BAD_QUALIFIER, "%s has no unit mask or qualifier %.64s",
			        event->name, field->key);
			return add_choices(event, event->count, builder->error);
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
		return ps_fail(builder->error, PS_INVALID, "these unit masks stand for more than %d",
		               MAX_ATTRIBUTES);
	return PS_OK;
}

static int encode_event(struct ps_builder *builder, const struct ps_pfm_pmu *pmu,
                        const struct ps_pfm_event *event, const struct ps_pmu *core,
                        struct ps_counter *counter, struct texts *texts)
{
	struct ps_text *string = &texts->string, *description = &texts->description;

	/* An alias is found as the event that it stands for, perhaps less its unit masks. */
	if (!ps_compare_caseless(builder->name.event, event->name))
		builder->name.event = event->name;
	counter->label = event->name;
	ps_text_clear(string);
	ps_text_format(string, "%s::%s", pmu->name, builder->name.event);
	ps_text_clear(description);
	ps_text_add(description, event->description);
	if (write_fields(builder, event, string, description))
		return (int)builder->error->cause;
	builder->knows_fields = true;

	int cause = ps_pfm_encode(string->data, core, &counter->encoding, builder->error);

	if (cause == PS_INCOMPLETE)
		return add_choices(event, event->mask_count, builder->error);
	if (cause)
		return cause;
	ps_pfm_mend(pmu, event->name, &builder->name, &counter->encoding);
	if (!builder->description.length)
		ps_text_add(&builder->description, description->data);
	return PS_OK;
}

static int encode(struct ps_builder *builder, const struct ps_pfm_pmu *pmu, const struct ps_pmu *core,
                  struct ps_counter *counter)
{
	struct ps_pfm_event event;
	int number;

	if (ps_pfm_find(pmu, builder->name.event, &number, builder->error) ||
	    ps_pfm_describe(number, &event, builder->error))
		return (int)builder->error->cause;

	struct texts *texts = malloc(sizeof *texts);
	int cause = texts ? encode_event(builder, pmu, &event, core, counter, texts)
	                  : ps_fail_memory(builder->error);

	free(texts);
	free(event.attributes);
	return cause;
}

/* After a shortage it may have it, and encoding the event tells. */
static bool may_have(struct ps_builder *builder, const struct ps_pfm_pmu *pmu)
{
	int number;

	return ps_pfm_find(pmu, builder->name.event, &number, builder->error) != PS_NO_EVENT;
}

static int add_core(struct ps_builder *builder, struct ps_pmu *core, void *pmu)
{
	struct ps_encoded encoded = ps_encoded_on(core);

	if (!ps_pfm_serves(pmu, core))
		return PS_UNCLAIMED;
	if (encode(builder, pmu, core, &encoded.counter))
		return (int)builder->error->cause;
	ps_driver_mend_pseudo_code(&encoded.counter);
	return ps_builder_add(builder, &encoded, NULL);
}

static int plan_core(struct ps_builder *builder, struct ps_pfm *pfm)
{
	ps_pfm_each (pmu, pfm)
		if (!ps_compare_caseless(pmu->name, builder->name.prefix) && ps_pfm_serves_any(pmu)) {
			builder->name.prefix = pmu->name;
			return ps_builder_cores(builder, add_core, pmu);
		}
	return PS_UNCLAIMED;
}

/* As in stock, the model's own event goes before the architectural one, which may count another thing. */
static struct ps_pfm_pmu *find_best(struct ps_builder *builder, struct ps_pfm *pfm, const struct ps_pmu *core)
{
	struct ps_pfm_pmu *best = NULL;

	ps_pfm_each (pmu, pfm)
		if ((!best || best->is_architectural) && !pmu->is_superseded && ps_pfm_serves(pmu, core) &&
		    may_have(builder, pmu))
			best = pmu;
	return best;
}

static int add_bare(struct ps_builder *builder, void *state, struct ps_pmu *core, const char **prefix)
{
	if (ps_pfm_start(state, builder->error))
		return (int)builder->error->cause;

	struct ps_pfm_pmu *best = find_best(builder, state, core);
	if (!best)
		return PS_UNCLAIMED;
	*prefix = best->name;
	return add_core(builder, core, best);
}

/* libpfm4 tells which directory a PMU is only through the type in an encoding. */
static int find_directory(struct ps_builder *builder, struct ps_pfm_pmu *pmu, uint32_t type)
{
	for (size_t i = 0; !pmu->sysfs && i < ps_machine_pmu_count(builder->machine); i++) {
		struct ps_pmu *candidate;
		int cause = ps_machine_pmu(builder->machine, i, &candidate, builder->error);

		if (cause && !ps_is_lack(cause))
			return cause;
		if (!cause && candidate->type == type && candidate->kind == PS_PMU_UNCORE)
			pmu->sysfs = candidate;
	}
	return pmu->sysfs ? PS_OK
	                  : ps_fail(builder->error, PS_NO_EVENT, "this kernel has no PMU for %s", pmu->name);
}

static int copy_counter(struct ps_builder *builder, struct ps_pmu *pmu, const void *argument,
                        struct ps_encoded *encoded)
{
	const struct ps_counter *model = argument;

	(void)builder;
	*encoded = ps_encoded_on(pmu);
	encoded->counter.label = model->label;
	memcpy(encoded->counter.encoding.config, model->encoding.config, sizeof model->encoding.config);
	return PS_OK;
}

static int add_unit(struct ps_builder *builder, struct ps_pfm_pmu *pmu)
{
	const struct ps_domain *domain = builder->qualifiers.domain;
	struct ps_counter counter = {0};
	const struct ps_unit *units;
	size_t count;

	builder->name.prefix = pmu->name;
	if (encode(builder, pmu, NULL, &counter) || find_directory(builder, pmu, counter.encoding.type) ||
	    ps_machine_units(builder->machine, pmu->sysfs, &units, &count, builder->error))
		return (int)builder->error->cause;
	/* Stock requires a cpu=, and the driver of a lone unit takes any. */
	if (count == 1 && domain && domain->type == PS_DOMAIN_CPU)
		builder->qualifiers.domain = NULL;
	return ps_uncore_add(builder, pmu->sysfs->name, copy_counter, &counter);
}

static bool is_on_every_unit(struct ps_builder *builder, const struct ps_pfm_pmu *first)
{
	const struct ps_pfm_pmu *last = first;

	ps_pfm_each (pmu, first->pfm)
		if (!strcmp(pmu->family, first->family))
			last = pmu;
	return may_have(builder, last);
}

/* The sum goes over the kernel's family, which may have more units than libpfm4 has names for. */
static int add_family(struct ps_builder *builder, struct ps_pfm_pmu *first)
{
	struct ps_counter counter = {0};

	builder->name.prefix = first->family;
	if (encode(builder, first, NULL, &counter) || find_directory(builder, first, counter.encoding.type))
		return (int)builder->error->cause;
	if (!is_on_every_unit(builder, first))
		return ps_fail(builder->error, PS_NO_EVENT, "not every unit has %s; name one, such as %s",
		               builder->name.event, first->name);
	return ps_uncore_add(builder, first->sysfs->family, copy_counter, &counter);
}

/* With the cpu= that stock requires, a bare name is its first unit, as there. Else it is perf's sum. */
static int add_bare_uncore(struct ps_builder *builder, struct ps_pfm_pmu *first)
{
	const struct ps_domain *domain = builder->qualifiers.domain;

	if ((domain && domain->type == PS_DOMAIN_CPU) || !is_on_every_unit(builder, first))
		return add_unit(builder, first);
	return add_family(builder, first);
}

static int plan_uncore(struct ps_builder *builder, struct ps_pfm *pfm)
{
	const struct ps_name *name = &builder->name;

	ps_pfm_each (pmu, pfm) {
		if (pmu->side != PS_SIDE_UNCORE)
			continue;
		if (!name->prefix && may_have(builder, pmu))
			return add_bare_uncore(builder, pmu);
		if (name->prefix && !ps_compare_caseless(pmu->name, name->prefix))
			return add_unit(builder, pmu);
		if (name->prefix && !ps_compare_caseless(pmu->family, name->prefix))
			return add_family(builder, pmu);
	}
	return PS_UNCLAIMED;
}

static int add_to_named_core(struct ps_builder *builder, struct ps_pmu *core, void *pmu)
{
	return core == builder->pmu ? add_core(builder, core, pmu) : PS_UNCLAIMED;
}

static int add_to_named_units(struct ps_builder *builder, struct ps_pfm *pfm)
{
	struct ps_counter counter = {0};

	ps_pfm_each (pmu, pfm) {
		if (pmu->side != PS_SIDE_UNCORE || !may_have(builder, pmu))
			continue;
		if (encode(builder, pmu, NULL, &counter) ||
		    find_directory(builder, pmu, counter.encoding.type))
			return (int)builder->error->cause;
		if (!strcmp(pmu->sysfs->family, builder->pmu->family))
			return ps_uncore_add(builder, builder->name.prefix, copy_counter, &counter);
	}
	return PS_UNCLAIMED;
}

static int add_to_named_pmu(struct ps_builder *builder, struct ps_pfm *pfm)
{
	if (builder->side == PS_SIDE_UNCORE)
		return add_to_named_units(builder, pfm);

	struct ps_pfm_pmu *pmu = find_best(builder, pfm, builder->pmu);
	return pmu ? ps_builder_cores(builder, add_to_named_core, pmu) : PS_UNCLAIMED;
}

/* As in perf, the kernel's name for a PMU may stand before a vendor's event. Its dots are still in it. */
static int plan_under_kernels_prefix(struct ps_builder *builder, struct ps_pfm *pfm)
{
	struct ps_name *whole = malloc(sizeof *whole);

	if (!whole)
		return ps_fail_memory(builder->error);
	*whole = builder->name;

	int cause = ps_name_split_event(&builder->name, builder->error) ? PS_UNCLAIMED
	                                                                : add_to_named_pmu(builder, pfm);
	if (cause)
		builder->name = *whole;
	free(whole);
	return cause;
}

/* Starting libpfm4 is slow, so it is spared the names that cannot be its own. */
static bool may_know(struct ps_builder *builder)
{
	const struct ps_name *name = &builder->name;
	struct ps_error ignored;

	if (builder->pmu)
		return builder->pmu->kind != PS_PMU_TASK && name->event &&
		       !ps_pmu_has_event(builder->pmu, name->event);
	if (builder->side == PS_SIDE_CORE)
		return name->prefix && ps_machine_core_count(builder->machine) &&
		       !ps_has_word("perf concept", name->prefix);
	return ps_context_access(builder->context, PS_SIDE_UNCORE, &ignored) != PS_NO_PMU;
}

static int plan(struct ps_builder *builder, void *state)
{
	if (!may_know(builder))
		return PS_UNCLAIMED;
	if (ps_pfm_start(state, builder->error))
		return (int)builder->error->cause;

	/* It knows HiSilicon's units under the kernel's prefixes, with events of its own. */
	int cause = builder->side == PS_SIDE_CORE ? plan_core(builder, state) : plan_uncore(builder, state);
	return cause == PS_UNCLAIMED && builder->pmu ? plan_under_kernels_prefix(builder, state) : cause;
}

/* The table spares us starting libpfm4, unless the user makes that play another PMU. */
static int add_core_prefixes(struct ps_pfm *pfm, const struct ps_pmu *core, struct ps_prefixes *prefixes,
                             struct ps_error *error)
{
	const char *names =
	        getenv("LIBPFM_FORCE_PMU") ? NULL : ps_tables_facts(pfm->context->tables, core)->libpfm4;
	char name[64];

	if (!names) {
		int cause = ps_pfm_start(pfm, error);

		ps_pfm_each (pmu, pfm)
			if (ps_pfm_serves(pmu, core))
				ps_prefixes_add(prefixes, pmu->name);
		return cause;
	}
	while (ps_next_word(&names, name, sizeof name)) {
		const char *kept = ps_arena_string(&pfm->arena, name);

		if (!kept)
			return ps_fail_memory(error);
		ps_prefixes_add(prefixes, kept);
	}
	if (core->identity.maker == PS_INTEL)
		ps_prefixes_add(prefixes, "ix86arch");
	return PS_OK;
}

static int add_prefixes(struct ps_context *context, void *state, struct ps_prefixes *prefixes,
                        struct ps_error *error)
{
	struct ps_pfm *pfm = state;
	int cause = PS_OK;

	if (prefixes->side == PS_SIDE_CORE) {
		for (size_t i = 0;
		     !cause && !prefixes->wants_units && i < ps_machine_core_count(context->machine); i++)
			cause = add_core_prefixes(pfm, ps_machine_core(context->machine, i), prefixes, error);
		return cause;
	}
	if (!prefixes->wants_units && !(cause = ps_context_access(context, PS_SIDE_UNCORE, error)))
		cause = ps_pfm_start(pfm, error);
	ps_pfm_each (pmu, pfm)
		if (pmu->side == PS_SIDE_UNCORE)
			ps_prefixes_add(prefixes, prefixes->wants_units ? pmu->name : pmu->family);
	return ps_is_shortage(cause) ? cause : PS_OK;
}

/* It applies even where the kernel has no core PMU. */
static bool has_pmu(void *state, const char *name, struct ps_error *error)
{
	struct ps_pfm *pfm = state;

	if (!pfm->has_asked && ps_pfm_start(pfm, error))
		return false;
	ps_pfm_each (pmu, pfm)
		if (pmu->is_confirmed && !ps_compare_caseless(pmu->name, name))
			return true;
	return false;
}

/* The model's own name goes before the architectural one. */
static bool name_counter(void *state, const struct ps_counter *counter, struct ps_text *name)
{
	struct ps_pfm *pfm = state;
	struct ps_error ignored;

	if (ps_pfm_start(pfm, &ignored))
		return false;
	for (int round = 0; round < 2; round++)
		ps_pfm_each (pmu, pfm)
			if (pmu->is_architectural == round && !pmu->is_superseded &&
			    ps_pfm_serves(pmu, counter->pmu) && ps_pfm_name(pmu, counter, name))
				return true;
	return false;
}

static void *open_state(struct ps_context *context)
{
	struct ps_pfm *pfm = calloc(1, sizeof *pfm);

	if (pfm)
		pfm->context = context;
	return pfm;
}

static void close_state(void *state)
{
	struct ps_pfm *pfm = state;

	ps_arena_free(pfm->arena);
	free(pfm->pmus);
	free(pfm);
}

const struct ps_source ps_libpfm4_source = {.origin = PS_ORIGIN_VENDOR,
                                            .open = open_state,
                                            .close = close_state,
                                            .plan = plan,
                                            .add_bare = add_bare,
                                            .list = ps_pfm_list,
                                            .add_prefixes = add_prefixes,
                                            .has_pmu = has_pmu,
                                            .name_counter = name_counter};
