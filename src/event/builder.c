/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/driver.h"
#include "machine/generic.h"

struct ps_encoded ps_encoded_on(const struct ps_pmu *pmu)
{
	struct ps_encoded encoded = {.counter = {.pmu = pmu, .cpu = -1, .encoding = {.type = pmu->type}},
	                             .numerator = 1,
	                             .denominator = 1,
	                             .units = "",
	                             .once_per = PS_DOMAIN_CPU};

	if (pmu->kind == PS_PMU_UNCORE || pmu->refuses_exclusion)
		encoded.counter.encoding.always = PS_ANY_PRIVILEGE;
	else if (pmu->kind == PS_PMU_CORE)
		encoded.counter.encoding.flags = PS_EXCLUDE_GUEST; /* as stock PAPI counts */
	return encoded;
}

static void take_event(struct ps_encoded *encoded, const struct ps_pmu_event *event)
{
	encoded->counter.label = event->name;
	encoded->numerator = event->numerator;
	encoded->denominator = event->denominator;
	encoded->units = event->units;
	encoded->is_level = event->is_level;
	if (event->per_package)
		encoded->once_per = PS_DOMAIN_PACKAGE;
	/* RAPL offers the platform's energy on every die, and no file says that it is one count. */
	if (!strcmp(event->name, "energy-psys"))
		encoded->once_per = PS_DOMAIN_SYSTEM;
}

int ps_encode_sysfs(struct ps_pmu *pmu, const char *event, const char *terms, struct ps_encoded *encoded,
                    struct ps_error *error)
{
	const struct ps_pmu_event *named;
	char *all;

	*encoded = ps_encoded_on(pmu);
	if (!event)
		return ps_pmu_set_terms(pmu, &encoded->counter.encoding, terms, error);
	if (ps_pmu_event(pmu, event, &named, error))
		return (int)error->cause;
	take_event(encoded, named);
	if (!*terms)
		return ps_pmu_set_terms(pmu, &encoded->counter.encoding, named->terms, error);
	if (asprintf(&all, "%s,%s", named->terms, terms) < 0)
		return ps_fail_memory(error);

	int cause = ps_pmu_set_terms(pmu, &encoded->counter.encoding, all, error);
	free(all);
	return cause;
}

static bool multiply(int64_t *value, int64_t factor)
{
	return !__builtin_mul_overflow(*value, factor, value) && *value != INT64_MIN;
}

static int fail_overflow(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_INVALID, "its weights and scales do not fit 64 bits");
}

int ps_encoded_weigh(struct ps_encoded *encoded, int64_t weight, int64_t divisor, struct ps_error *error)
{
	if (!multiply(&encoded->numerator, weight) || !multiply(&encoded->denominator, divisor))
		return fail_overflow(error);
	return PS_OK;
}

bool ps_is_lack(int cause)
{
	return cause == PS_NO_PMU || cause == PS_NO_EVENT || cause == PS_INCOMPLETE ||
	       cause == PS_BAD_QUALIFIER || cause == PS_INVALID || cause == PS_UNSUPPORTED;
}

struct ps_builder *ps_builder_begin(struct ps_context *context, enum ps_side side, struct ps_error *error)
{
	struct ps_builder *builder = malloc(sizeof *builder);

	if (!builder) {
		ps_fail_memory(error);
		return NULL;
	}
	builder->context = context;
	builder->machine = context->machine;
	builder->prober = context->prober;
	builder->error = error;
	builder->side = side;
	builder->suffixes.count = 0;
	builder->suffixes.is_one_unit = builder->is_operand = builder->is_last_resort = false;
	builder->plan.counters = NULL;
	ps_builder_reset(builder);
	return builder;
}

void ps_builder_reset(struct ps_builder *builder)
{
	builder->name.count = 0;
	builder->pmu = NULL;
	builder->names_pmu = builder->knows_fields = false;
	builder->qualifiers = (struct ps_qualifiers){0};
	ps_text_clear(&builder->description);
	ps_builder_rewind(builder, 0);
}

void ps_builder_free(struct ps_builder *builder)
{
	free(builder->plan.counters);
	free(builder);
}

bool ps_builder_claims(struct ps_builder *builder, const char *prefix)
{
	if (builder->side != PS_SIDE_CORE || !builder->name.prefix ||
	    ps_compare_caseless(builder->name.prefix, prefix))
		return false;
	builder->name.prefix = prefix;
	builder->names_pmu = false;
	return true;
}

void ps_builder_rewind(struct ps_builder *builder, size_t count)
{
	builder->plan.count = count;
	if (!count) {
		builder->plan =
		        (struct ps_plan){.units = "", .divisor = 1, .counters = builder->plan.counters};
		ps_text_clear(&builder->approximation);
	}
}

/* Makes the divisor a multiple of the denominator, with every value kept. */
static bool widen_divisor(struct ps_plan *plan, int64_t denominator)
{
	int64_t factor = denominator / ps_gcd(plan->divisor, denominator);

	for (size_t i = 0; factor > 1 && i < plan->count; i++)
		if (!multiply(&plan->counters[i].weight, factor))
			return false;
	return multiply(&plan->divisor, factor);
}

static struct ps_counter *find_twin(const struct ps_plan *plan, const struct ps_counter *counter)
{
	for (size_t i = 0; !counter->unit && i < plan->count; i++) {
		struct ps_counter *twin = &plan->counters[i];

		if (twin->pmu == counter->pmu && twin->cpu == counter->cpu &&
		    ps_encoding_equal(&twin->encoding, &counter->encoding))
			return twin;
	}
	return NULL;
}

static struct ps_counter *new_counter(struct ps_plan *plan, const struct ps_counter *model)
{
	struct ps_counter *counters = ps_make_room(plan->counters, plan->count, sizeof *counters);

	if (!counters)
		return NULL;
	plan->counters = counters;
	counters[plan->count] = *model;
	counters[plan->count].weight = 0;
	return &counters[plan->count++];
}

int ps_builder_append(struct ps_builder *builder, const struct ps_encoded *encoded)
{
	struct ps_plan *plan = &builder->plan;
	struct ps_counter *counter = find_twin(plan, &encoded->counter);
	int64_t weight = encoded->numerator;

	if (!counter && !(counter = new_counter(plan, &encoded->counter)))
		return ps_fail_memory(builder->error);
	if (!widen_divisor(plan, encoded->denominator) ||
	    !multiply(&weight, plan->divisor / encoded->denominator) ||
	    __builtin_add_overflow(counter->weight, weight, &counter->weight) || counter->weight == INT64_MIN)
		return fail_overflow(builder->error);
	counter->leads |= encoded->counter.leads;
	plan->is_level |= encoded->is_level;
	if (*encoded->units)
		plan->units = encoded->units;
	return PS_OK;
}

static int add_tried(struct ps_builder *builder, const struct ps_encoded *encoded,
                     const struct ps_encoded *leader)
{
	const struct ps_counter *counter = &encoded->counter;

	if (counter->pmu->kind == PS_PMU_CORE &&
	    ps_prober_check_core(builder->prober, counter->pmu, builder->error))
		return (int)builder->error->cause;
	if ((leader || !encoded->is_trusted || ps_driver_may_refuse(counter)) &&
	    ps_prober_opens(builder->prober, counter, leader ? &leader->counter.encoding : NULL,
	                    builder->error))
		return (int)builder->error->cause;
	if (leader) {
		struct ps_encoded weightless = *leader;

		weightless.numerator = 0;
		weightless.counter.leads = true;
		if (ps_builder_append(builder, &weightless))
			return (int)builder->error->cause;
	}
	return ps_builder_append(builder, encoded);
}

/* A driver that does not know the processor puts any event on any counter. In a guest, the host places them.
 */
static int check_counters(const struct ps_builder *builder, const struct ps_encoded *encoded)
{
	const struct ps_counter *counter = &encoded->counter;
	const struct ps_pmu *core = counter->pmu;

	if (!(core->quirks & PS_QUIRK_GENERIC_DRIVER) || core->identity.is_virtual ||
	    encoded->counters == PS_ANY_COUNTER)
		return PS_OK;
	if (encoded->counters == PS_SOME_COUNTERS ||
	    ps_facts_restrict(ps_tables_facts(builder->context->tables, core), ps_driver_intel_code(counter)))
		return ps_fail_joined(builder->error, PS_NO_EVENT,
		                      "this kernel does not know this processor, and could put ",
		                      counter->label ? counter->label : "the event",
		                      " on a counter that cannot count it");
	return PS_OK;
}

/* Some kernels list those counters by the model alone, and crash on reading one that the hypervisor lacks. */
static int check_virtual_topdown(const struct ps_builder *builder, const struct ps_counter *counter)
{
	if (!(counter->pmu->quirks & PS_QUIRK_VIRTUAL_TOPDOWN) ||
	    (!counter->source && ps_prober_has_slots(builder->prober)))
		return PS_OK;
	return ps_fail_plainly(builder->error, PS_NO_EVENT,
	                       "the hypervisor does not offer the top-down counters");
}

int ps_builder_amend(struct ps_builder *builder, struct ps_encoded *encoded)
{
	builder->knows_fields = true;
	if (!builder->suffixes.count && !builder->suffixes.is_one_unit)
		return PS_OK;
	/* What the source knows of the event may not hold for the changed one. */
	encoded->is_trusted = false;
	if (encoded->counters == PS_ANY_COUNTER)
		encoded->counters = PS_COUNTERS_UNKNOWN;
	return ps_suffixes_apply(&builder->suffixes, &encoded->counter, builder->error);
}

int ps_builder_add(struct ps_builder *builder, const struct ps_encoded *encoded,
                   const struct ps_encoded *leader)
{
	struct ps_encoded event = *encoded;
	struct ps_encoded slots;

	if (ps_builder_amend(builder, &event))
		return (int)builder->error->cause;

	enum ps_topdown topdown = ps_driver_topdown(&event.counter);

	if (ps_generic_is_kernel_only(&event.counter.encoding))
		event.counter.encoding.always |= PS_KERNEL;
	if (ps_driver_check(&event.counter, builder->error) || check_counters(builder, &event) ||
	    (topdown && check_virtual_topdown(builder, &event.counter)))
		return (int)builder->error->cause;
	event.counter.leads = topdown == PS_TOPDOWN_SLOTS;
	if (topdown == PS_TOPDOWN_METRIC && !leader) {
		slots = ps_encoded_on(event.counter.pmu);
		ps_driver_encode_slots(&slots.counter);
		leader = &slots;
	}
	return add_tried(builder, &event, leader);
}

int ps_builder_cores(struct ps_builder *builder, ps_core_adder *adder, void *argument)
{
	size_t count = ps_machine_core_count(builder->machine);
	size_t served = 0;
	struct ps_error lack;

	lack.cause = PS_OK;
	for (size_t i = 0; i < count; i++) {
		struct ps_pmu *core = ps_machine_core(builder->machine, i);
		size_t mark = builder->plan.count;
		int cause = ps_qualifiers_select(&builder->qualifiers, core) ? adder(builder, core, argument)
		                                                             : PS_UNCLAIMED;

		served += cause == PS_OK;
		if (cause == PS_OK || cause == PS_UNCLAIMED)
			continue;
		if (!ps_is_lack(cause))
			return cause;
		/* That a mask is wrong for one core says more than that another lacks the event. */
		if (!lack.cause || (lack.cause == PS_NO_EVENT && cause != PS_NO_EVENT))
			lack = *builder->error;
		ps_builder_rewind(builder, mark);
	}
	if (served && served < count)
		builder->plan.coverage = lack.cause ? PS_COVERS_SOME : PS_COVERS_SHARE;
	else if (served && ps_machine_uncounted(builder->machine))
		builder->plan.coverage =
		        builder->names_pmu || builder->qualifiers.core ? PS_COVERS_SHARE : PS_COVERS_SOME;
	if (served)
		return PS_OK;
	if (lack.cause) {
		*builder->error = lack;
		return (int)lack.cause;
	}
	if (!count)
		return ps_fail_plainly(builder->error, PS_NO_PMU, "no hardware PMU");
	return ps_fail_plainly(builder->error, PS_BAD_QUALIFIER,
	                       "the event belongs to another core type than pmu= or cpu= selects");
}

int ps_builder_expect_no_fields(struct ps_builder *builder)
{
	const struct ps_field *field = ps_name_next_own(&builder->name, NULL);

	if (field)
		return ps_fail(builder->error, PS_BAD_QUALIFIER, "%.64s has no unit mask or qualifier %.64s",
		               builder->name.event, field->key);
	return PS_OK;
}

static void reduce(struct ps_plan *plan)
{
	int64_t common = plan->divisor;

	for (size_t i = 0; common > 1 && i < plan->count; i++)
		common = ps_gcd(common, plan->counters[i].weight);
	for (size_t i = 0; common > 1 && i < plan->count; i++)
		plan->counters[i].weight /= common;
	plan->divisor /= common;
}

/* Sorting pointers, with their addresses as the last key, keeps the sort stable. */
static int compare_counters(const void *left, const void *right)
{
	const struct ps_counter *a = *(const struct ps_counter *const *)left;
	const struct ps_counter *b = *(const struct ps_counter *const *)right;

	if (a->pmu != b->pmu)
		return strverscmp(a->pmu->name, b->pmu->name);
	if (a->unit != b->unit)
		return a->unit < b->unit ? -1 : 1;
	return a < b ? -1 : 1;
}

int ps_builder_gather(struct ps_builder *builder)
{
	struct ps_plan *plan = &builder->plan;
	const struct ps_counter **order = calloc(plan->count, sizeof(const struct ps_counter *));
	struct ps_counter *counters = calloc(plan->count, sizeof *counters);

	if (!order || !counters) {
		free((void *)order);
		free(counters);
		return ps_fail_memory(builder->error);
	}
	for (size_t i = 0; i < plan->count; i++)
		order[i] = &plan->counters[i];
	qsort((void *)order, plan->count, sizeof(const struct ps_counter *), compare_counters);
	for (size_t i = 0; i < plan->count; i++)
		counters[i] = *order[i];
	memcpy(plan->counters, counters, plan->count * sizeof *counters);
	free((void *)order);
	free(counters);
	return PS_OK;
}

static int finish(struct ps_builder *builder, struct ps_plan **out)
{
	struct ps_text name;

	for (size_t i = 0; builder->name.count && i < builder->plan.count; i++)
		if (ps_qualifiers_apply(&builder->qualifiers, &builder->plan.counters[i], builder->error))
			return (int)builder->error->cause;
	reduce(&builder->plan);

	struct ps_plan *plan = malloc(sizeof *plan);

	if (!plan)
		return ps_fail_memory(builder->error);
	*plan = builder->plan;
	builder->plan.counters = NULL;
	ps_name_write(&builder->name, &name);
	ps_suffixes_write(&builder->suffixes, &name);
	plan->name = strdup(name.data);
	plan->approximation = builder->approximation.length ? strdup(builder->approximation.data) : NULL;
	ps_plan_describe(plan, &builder->description);
	plan->description = strdup(builder->description.data);
	if (!plan->name || !plan->description || (builder->approximation.length && !plan->approximation)) {
		ps_plan_free(plan);
		return ps_fail_memory(builder->error);
	}
	*out = plan;
	return PS_OK;
}

int ps_builder_end(struct ps_builder *builder, int cause, struct ps_plan **out)
{
	cause = cause || finish(builder, out) ? (int)builder->error->cause : PS_OK;
	ps_builder_free(builder);
	return cause;
}
