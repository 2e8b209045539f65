/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/source/generic.h"

#include <linux/perf_event.h>
#include <string.h>

#include "event/listing.h"
#include "event/perf.h"
#include "machine/generic.h"

enum {
	OPERATIONS = 3,
	MASKS = 5,
};

/* A cache's unit masks: the operations and then the results, each in the kernel's order. The rest are for
 * listings. */
static const struct ps_entry_option masks[] = {
        {"READ", "reads (the default)"},
        {"WRITE", "writes"},
        {"PREFETCH", "prefetches"},
        {"ACCESS", "all accesses"},
        {"MISS", "misses (the default)"},
        {"WRITE:ACCESS", "all writes"},
        {"PREFETCH:ACCESS", "all prefetches"},
};

static int take_masks(struct ps_name *name, struct ps_generic *generic, struct ps_error *error)
{
	unsigned chosen[] = {PERF_COUNT_HW_CACHE_OP_READ, OPERATIONS + PERF_COUNT_HW_CACHE_RESULT_MISS};
	bool is_given[] = {false, false};

	ps_name_each_own (field, name) {
		unsigned mask = 0;

		while (mask < MASKS && ps_compare_caseless(field->key, masks[mask].suffix) != 0)
			mask++;
		if (mask == MASKS || field->value || is_given[mask >= OPERATIONS])
			return ps_fail(error, PS_BAD_QUALIFIER,
			               "%s takes one of READ, WRITE and PREFETCH, and one of ACCESS and MISS",
			               generic->name);
		chosen[mask >= OPERATIONS] = mask;
		is_given[mask >= OPERATIONS] = true;
		*field = (struct ps_field){masks[mask].suffix, NULL, PS_FIELD_READ};
	}
	ps_generic_choose(generic, chosen[0], chosen[1] - OPERATIONS);
	return PS_OK;
}

static int fail_lacking(const struct ps_pmu *core, const struct ps_generic *generic, struct ps_error *error)
{
	return ps_fail_joined(error, PS_NO_EVENT, core->name, " does not count ", generic->name);
}

static struct ps_encoded generic_on(const struct ps_pmu *core, uint32_t type, uint64_t config, bool names_pmu)
{
	struct ps_encoded encoded = ps_encoded_on(core);

	encoded.counter.encoding.type = type;
	encoded.counter.encoding.config[0] =
	        config | (names_pmu ? (uint64_t)core->type << PS_EXTENDED_TYPE_SHIFT : 0);
	return encoded;
}

/* The kernel lists a PMU's equivalent of a generic event exactly where it has one. */
static int encode_by_name(struct ps_pmu *core, const struct ps_generic *generic, struct ps_encoded *encoded,
                          struct ps_error *error)
{
	const char *names = ps_generic_sysfs_names(core, &encoded->counter.encoding);
	char name[32];

	while (ps_next_word(&names, name, sizeof name)) {
		int cause = ps_encode_sysfs(core, name, "", encoded, error);

		encoded->is_trusted = true;
		if (cause != PS_NO_EVENT)
			return cause;
	}
	return fail_lacking(core, generic, error);
}

/* Before Linux 5.13 no PMU can be named in the config. Cycles show that; a cache event ignores it. */
static int check_extended_type(struct ps_builder *builder, const struct ps_pmu *core)
{
	struct ps_encoded cycles = generic_on(core, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);

	if (core->quirks & PS_QUIRK_ARM_NO_EXTENDED_TYPE)
		return PS_NO_EVENT;
	return ps_prober_opens(builder->prober, &cycles.counter, NULL, builder->error);
}

/* Left to itself the kernel would put a generic event on one core type of several, and say nothing. */
static int encode(struct ps_builder *builder, struct ps_pmu *core, const struct ps_generic *generic,
                  struct ps_encoded *encoded)
{
	bool has_types = ps_machine_has_core_types(builder->machine);
	int cause = ps_prober_check_core(builder->prober, core, builder->error);

	if (cause)
		return cause;
	*encoded = generic_on(core, generic->type, generic->config, has_types);
	cause = has_types ? check_extended_type(builder, core) : PS_OK;
	if (cause)
		return cause == PS_NO_EVENT ? encode_by_name(core, generic, encoded, builder->error) : cause;
	cause = ps_prober_opens(builder->prober, &encoded->counter, NULL, builder->error);
	return cause == PS_NO_EVENT ? fail_lacking(core, generic, builder->error) : cause;
}

static bool is_stall(const struct ps_generic *generic)
{
	return generic->type == PERF_TYPE_HARDWARE &&
	       (generic->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
	        generic->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
}

int ps_encode_generic(struct ps_builder *builder, struct ps_pmu *core, const char *name,
                      struct ps_encoded *encoded)
{
	struct ps_generic generic;

	if (!ps_generic_named(name, &generic) || generic.type == PERF_TYPE_SOFTWARE)
		return ps_fail(builder->error, PS_NO_EVENT, "perf::%s is no generic hardware event", name);
	if ((core->quirks & PS_QUIRK_ZEN_GENERIC_STALLS) && is_stall(&generic))
		return ps_fail(builder->error, PS_NO_EVENT, "the kernel's %s is not reliable on Zen",
		               generic.name);
	/* Arm's driver goes by the list in sysfs, which is cheaper to ask. */
	*encoded = generic_on(core, generic.type, generic.config, false);
	if (core->identity.maker == PS_ARM && ps_generic_is_absent(core, &encoded->counter.encoding))
		return fail_lacking(core, &generic, builder->error);
	return encode(builder, core, &generic, encoded);
}

static int add_hardware(struct ps_builder *builder, struct ps_pmu *core, void *generic)
{
	struct ps_encoded encoded;

	if (builder->pmu && builder->pmu != core)
		return PS_UNCLAIMED;

	int cause = encode(builder, core, generic, &encoded);
	return cause ? cause : ps_builder_add(builder, &encoded, NULL);
}

static int add_software(struct ps_builder *builder, const struct ps_generic *generic)
{
	struct ps_encoded encoded = ps_encoded_on(ps_machine_software(builder->machine));

	encoded.counter.encoding.config[0] = generic->config;
	if (generic->config == PERF_COUNT_SW_CPU_CLOCK || generic->config == PERF_COUNT_SW_TASK_CLOCK)
		encoded.units = "ns";
	return ps_builder_add(builder, &encoded, NULL);
}

static int plan_generic(struct ps_builder *builder, struct ps_generic *generic)
{
	struct ps_name *name = &builder->name;

	if (generic->is_cache ? take_masks(name, generic, builder->error)
	                      : ps_builder_expect_no_fields(builder))
		return (int)builder->error->cause;
	if (!builder->pmu)
		name->prefix = "perf";
	memcpy(name->text + (name->event - name->text), generic->name,
	       strlen(generic->name)); /* its letter case */
	ps_text_add(&builder->description, generic->description);
	if (generic->type == PERF_TYPE_SOFTWARE)
		return add_software(builder, generic);
	return ps_builder_cores(builder, add_hardware, generic);
}

static int add_raw(struct ps_builder *builder, struct ps_pmu *core, void *code)
{
	struct ps_encoded encoded = ps_encoded_on(core);

	encoded.counter.encoding.config[0] = *(uint64_t *)code;
	return ps_builder_add(builder, &encoded, NULL);
}

static int plan_raw(struct ps_builder *builder)
{
	uint64_t code;

	if (!ps_perf_raw_code(builder->name.event, &code))
		return builder->name.prefix ? ps_fail(builder->error, PS_NO_EVENT,
		                                      "a raw event is r and up to 16 hexadecimal digits")
		                            : PS_UNCLAIMED;
	if (ps_builder_expect_no_fields(builder))
		return (int)builder->error->cause;
	builder->name.prefix = "perf_raw";
	ps_text_format(&builder->description, "The raw event 0x%llx", (unsigned long long)code);
	return ps_builder_cores(builder, add_raw, &code);
}

static int plan(struct ps_builder *builder, void *state)
{
	const char *event = builder->name.event;
	bool is_bare = builder->side == PS_SIDE_CORE && !builder->name.prefix;
	struct ps_generic generic;

	(void)state;
	if ((is_bare || ps_builder_claims(builder, "perf")) && ps_generic_named(event, &generic))
		return plan_generic(builder, &generic);
	/* As in perf, a PMU's prefix takes those of its generic names that its own events/ lacks. */
	if (builder->pmu && event && ps_generic_named(event, &generic) &&
	    (generic.type == PERF_TYPE_SOFTWARE ? builder->pmu->type == PERF_TYPE_SOFTWARE
	                                        : builder->pmu->kind == PS_PMU_CORE) &&
	    !ps_pmu_has_event(builder->pmu, event))
		return plan_generic(builder, &generic);
	return is_bare || ps_builder_claims(builder, "perf_raw") ? plan_raw(builder) : PS_UNCLAIMED;
}

static void list(struct ps_listing *listing, void *state)
{
	struct ps_generic generic;

	(void)state;
	for (size_t i = 0; listing->side == PS_SIDE_CORE && ps_generic_at(i, &generic); i++) {
		size_t count = generic.is_cache ? PS_COUNT(masks) : 0;

		if (!generic.is_unlisted)
			ps_listing_offer(listing, &(struct ps_offer){"perf", generic.name,
			                                             count ? generic.description : NULL,
			                                             masks, count, count});
	}
}

static int add_prefixes(struct ps_context *context, void *state, struct ps_prefixes *prefixes,
                        struct ps_error *error)
{
	(void)context;
	(void)state;
	(void)error;
	if (prefixes->side == PS_SIDE_CORE) {
		ps_prefixes_add(prefixes, "perf");
		ps_prefixes_add(prefixes, "perf_raw");
	}
	return PS_OK;
}

static bool has_pmu(void *state, const char *name, struct ps_error *error)
{
	(void)state;
	(void)error;
	return ps_has_word("perf perf_raw", name);
}

static bool name_counter(void *state, const struct ps_counter *counter, struct ps_text *name)
{
	struct ps_generic generic;

	(void)state;
	for (size_t i = 0; ps_generic_at(i, &generic); i++)
		if (!generic.is_cache && generic.type == counter->encoding.type &&
		    generic.config == counter->encoding.config[0]) {
			ps_text_clear(name);
			ps_text_format(name, "perf::%s", generic.name);
			return true;
		}
	return false;
}

const struct ps_source ps_generic_source = {.origin = PS_ORIGIN_KERNEL,
                                            .name_counter = name_counter,
                                            .plan = plan,
                                            .list = list,
                                            .add_prefixes = add_prefixes,
                                            .has_pmu = has_pmu};
