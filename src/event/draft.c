/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/draft.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "event/generic_names.h"
#include "event/probe.h"

enum {
	/* Intel's encodings, as umask << 8 | event. */
	EVENT_AND_UMASK = 0xffff,
	ANY_THREAD = 1 << 21,
	SLOTS = 0x0400,
	FIRST_METRIC = 0x8000,
	FIRST_LEVEL_2_METRIC = 0x8400,
	METRIC_NUMBER = 0x0700,
};

struct ps_native ps_native_on(const struct ps_pmu *pmu)
{
	struct ps_native native = {.term = {.pmu = pmu, .cpu = -1, .encoding = {.type = pmu->type}},
	                           .numerator = 1,
	                           .denominator = 1,
	                           .units = "",
	                           .once_per = PS_DOMAIN_CPU};

	if (pmu->kind == PS_PMU_SHARED || pmu->refuses_exclusion)
		native.term.encoding.always = PS_ANY_PRIVILEGE;
	else if (pmu->kind == PS_PMU_CORE)
		native.term.encoding.flags = PS_EXCLUDE_GUEST; /* as stock PAPI counts */
	return native;
}

static int64_t gcd(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a < 0 ? -a : a;
}

static bool multiply(int64_t *value, int64_t factor)
{
	return !__builtin_mul_overflow(*value, factor, value) && *value != INT64_MIN;
}

static int fail_overflow(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_INVALID, "its weights and scales do not fit 64 bits");
}

int ps_native_weigh(struct ps_native *native, int64_t weight, int64_t divisor, struct ps_error *error)
{
	if (!multiply(&native->numerator, weight) || !multiply(&native->denominator, divisor))
		return fail_overflow(error);
	return PS_OK;
}

bool ps_is_lack(int cause)
{
	return cause == PS_NO_PMU || cause == PS_NO_EVENT || cause == PS_INCOMPLETE ||
	       cause == PS_BAD_QUALIFIER || cause == PS_INVALID || cause == PS_UNSUPPORTED;
}

void ps_draft_begin(struct ps_draft *draft, struct ps_catalog *catalog, struct ps_error *error)
{
	draft->catalog = catalog;
	draft->machine = catalog->machine;
	draft->error = error;
	draft->name.count = 0;
	draft->qualifiers = (struct ps_qualifiers){0};
	draft->names_pmu = false;
	draft->plan = (struct ps_plan){.units = "", .divisor = 1};
	ps_text_clear(&draft->description);
	ps_text_clear(&draft->approximation);
}

void ps_draft_rewind(struct ps_draft *draft, size_t count)
{
	draft->plan.count = count;
	if (!count) {
		draft->plan = (struct ps_plan){.units = "", .divisor = 1, .terms = draft->plan.terms};
		ps_text_clear(&draft->approximation);
	}
}

/* Makes the divisor a multiple of the denominator, with every value kept. */
static bool widen_divisor(struct ps_plan *plan, int64_t denominator)
{
	int64_t factor = denominator / gcd(plan->divisor, denominator);

	for (size_t i = 0; factor > 1 && i < plan->count; i++)
		if (!multiply(&plan->terms[i].weight, factor))
			return false;
	return multiply(&plan->divisor, factor);
}

static struct ps_term *find_twin(const struct ps_plan *plan, const struct ps_term *term)
{
	for (size_t i = 0; !term->unit && i < plan->count; i++) {
		struct ps_term *twin = &plan->terms[i];

		if (twin->pmu == term->pmu && twin->cpu == term->cpu &&
		    ps_encoding_equal(&twin->encoding, &term->encoding))
			return twin;
	}
	return NULL;
}

static struct ps_term *new_term(struct ps_plan *plan, const struct ps_term *model)
{
	struct ps_term *terms = ps_make_room(plan->terms, plan->count, sizeof *terms);

	if (!terms)
		return NULL;
	plan->terms = terms;
	terms[plan->count] = *model;
	terms[plan->count].weight = 0;
	return &terms[plan->count++];
}

int ps_draft_append(struct ps_draft *draft, const struct ps_native *native)
{
	struct ps_plan *plan = &draft->plan;
	struct ps_term *term = find_twin(plan, &native->term);
	int64_t weight = native->numerator;

	if (!term && !(term = new_term(plan, &native->term)))
		return ps_fail_memory(draft->error);
	if (!widen_divisor(plan, native->denominator) ||
	    !multiply(&weight, plan->divisor / native->denominator) ||
	    __builtin_add_overflow(term->weight, weight, &term->weight) || term->weight == INT64_MIN)
		return fail_overflow(draft->error);
	term->leads |= native->term.leads;
	plan->is_level |= native->is_level;
	if (*native->units)
		plan->units = native->units;
	return PS_OK;
}

static bool happens_only_in_kernel(const struct ps_encoding *encoding)
{
	uint64_t event = encoding->config[0];

	if (encoding->type != PERF_TYPE_SOFTWARE)
		return encoding->type == PERF_TYPE_TRACEPOINT;
	return event == PERF_COUNT_SW_CONTEXT_SWITCHES || event == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       event == PS_SOFTWARE_CGROUP_SWITCHES;
}

/* The event and unit mask of a raw event on an Intel core; else 0. */
static unsigned intel_code(const struct ps_term *term)
{
	bool is_raw = term->pmu->kind == PS_PMU_CORE && term->encoding.type == term->pmu->type;

	if (!is_raw || strcmp(term->pmu->identity.vendor, "GenuineIntel") != 0)
		return 0;
	return (unsigned)(term->encoding.config[0] & EVENT_AND_UMASK);
}

static bool is_metric(unsigned code)
{
	return (code & ~(unsigned)METRIC_NUMBER) == FIRST_METRIC;
}

/* A kernel that does not know these codes puts them on a general counter, where they count nothing. */
static int check_top_down(struct ps_draft *draft, const struct ps_pmu *core, unsigned code)
{
	const char *witness = code == SLOTS                 ? "events/slots"
	                      : code < FIRST_LEVEL_2_METRIC ? "events/topdown-retiring"
	                                                    : "events/topdown-heavy-ops";
	struct ps_pmu *pmu;
	char terms[128];

	if (ps_machine_is_described(draft->machine) && !draft->catalog->journal)
		return PS_OK;
	if (ps_machine_find_pmu(draft->machine, core->name, &pmu, draft->error))
		return (int)draft->error->cause;
	if (!ps_pmu_attribute(pmu, witness, terms, sizeof terms))
		return ps_fail(draft->error, PS_NO_EVENT,
		               "this kernel does not offer the top-down counters of %s", core->name);
	return PS_OK;
}

/* An extra register may be hidden from a virtual machine, and counting both threads needs permission. */
static bool is_in_doubt(const struct ps_native *native)
{
	const uint64_t *config = native->term.encoding.config;

	return !native->is_trusted || config[1] || config[2] ||
	       (intel_code(&native->term) && (config[0] & ANY_THREAD));
}

static int add_tried(struct ps_draft *draft, const struct ps_native *native, const struct ps_native *leader)
{
	const struct ps_term *term = &native->term;

	if (term->pmu->kind == PS_PMU_CORE && ps_probe_core(draft->catalog, term->pmu, draft->error))
		return (int)draft->error->cause;
	if ((leader || is_in_doubt(native)) &&
	    ps_probe_term(draft->catalog, term, leader ? &leader->term.encoding : NULL, draft->error))
		return (int)draft->error->cause;
	if (leader) {
		struct ps_native weightless = *leader;

		weightless.numerator = 0;
		weightless.term.leads = true;
		if (ps_draft_append(draft, &weightless))
			return (int)draft->error->cause;
	}
	return ps_draft_append(draft, native);
}

int ps_draft_add(struct ps_draft *draft, const struct ps_native *native, const struct ps_native *leader)
{
	unsigned code = intel_code(&native->term);
	struct ps_native event = *native;
	struct ps_native slots;

	if (happens_only_in_kernel(&event.term.encoding))
		event.term.encoding.always |= PS_KERNEL;
	if ((code == SLOTS || is_metric(code)) && check_top_down(draft, event.term.pmu, code))
		return (int)draft->error->cause;
	event.term.leads = code == SLOTS;
	if (is_metric(code) && !leader) {
		slots = ps_native_on(event.term.pmu);
		slots.term.encoding.config[0] = SLOTS;
		slots.term.label = "slots";
		leader = &slots;
	}
	return add_tried(draft, &event, leader);
}

int ps_draft_cores(struct ps_draft *draft, ps_core_adder *adder, void *context)
{
	size_t count = ps_machine_core_count(draft->machine);
	size_t served = 0;
	struct ps_error lack;

	lack.cause = PS_OK;
	for (size_t i = 0; i < count; i++) {
		struct ps_pmu *core = ps_machine_core(draft->machine, i);
		size_t mark = draft->plan.count;
		int cause = ps_qualifiers_select(&draft->qualifiers, core) ? adder(draft, core, context)
		                                                           : PS_ELSEWHERE;

		served += cause == PS_OK;
		if (cause == PS_OK || cause == PS_ELSEWHERE)
			continue;
		if (!ps_is_lack(cause))
			return cause;
		/* That a mask is wrong for one core says more than that another lacks the event. */
		if (!lack.cause || (lack.cause == PS_NO_EVENT && cause != PS_NO_EVENT))
			lack = *draft->error;
		ps_draft_rewind(draft, mark);
	}
	if (served && served < count)
		draft->plan.coverage = lack.cause ? PS_COVERS_SOME : PS_COVERS_SHARE;
	else if (served && ps_machine_uncounted(draft->machine))
		draft->plan.coverage =
		        draft->names_pmu || draft->qualifiers.core ? PS_COVERS_SHARE : PS_COVERS_SOME;
	if (served)
		return PS_OK;
	if (lack.cause) {
		*draft->error = lack;
		return (int)lack.cause;
	}
	if (!count)
		return ps_fail_plainly(draft->error, PS_NO_PMU, "no hardware PMU");
	return ps_fail_plainly(draft->error, PS_BAD_QUALIFIER,
	                       "the event belongs to another core type than pmu= or cpu= selects");
}

int ps_draft_expect_no_fields(struct ps_draft *draft)
{
	const struct ps_field *field = ps_name_next_own(&draft->name, NULL);

	if (field)
		return ps_fail(draft->error, PS_BAD_QUALIFIER, "%.64s has no unit mask or qualifier %.64s",
		               draft->name.event, field->key);
	return PS_OK;
}

static void describe_units(const struct ps_plan *plan, struct ps_text *text)
{
	const struct ps_unit *first = plan->terms[0].unit;
	size_t units = 1;

	for (size_t i = 1; i < plan->count; i++)
		units += plan->terms[i].unit != plan->terms[i - 1].unit;
	ps_text_format(text, " Shared: %s counts for a whole %s, other jobs included.", first->pmu->family,
	               ps_domain_type_name(first->scope));
	if (units > 1)
		ps_text_format(text, " The sum over its %zu units is not atomic.", units);
}

static void describe_cores(const struct ps_plan *plan, struct ps_text *text)
{
	ps_text_add(text, " Counted only on ");
	for (size_t i = 0; i < plan->count; i++)
		if (!i || plan->terms[i].pmu != plan->terms[i - 1].pmu)
			ps_text_format(text, "%s%s", i ? ", " : "", plan->terms[i].pmu->name);
	ps_text_add(text, ".");
}

void ps_describe_terms(const struct ps_plan *plan, struct ps_text *text)
{
	if (text->length && text->data[text->length - 1] != '.')
		ps_text_add(text, ".");
	if (plan->approximation) {
		ps_text_add(text, " Approximate: ");
		ps_text_add(text, plan->approximation);
		ps_text_add(text, ".");
	}
	if (plan->is_level)
		ps_text_add(text, " A level, not a running total.");
	if (plan->terms[0].unit)
		describe_units(plan, text);
	else if (plan->coverage != PS_COVERS_ALL)
		describe_cores(plan, text);
}

static void reduce(struct ps_plan *plan)
{
	int64_t common = plan->divisor;

	for (size_t i = 0; common > 1 && i < plan->count; i++)
		common = gcd(common, plan->terms[i].weight);
	for (size_t i = 0; common > 1 && i < plan->count; i++)
		plan->terms[i].weight /= common;
	plan->divisor /= common;
}

/* Sorting pointers, with their addresses as the last key, keeps the sort stable. */
static int compare_terms(const void *left, const void *right)
{
	const struct ps_term *a = *(const struct ps_term *const *)left;
	const struct ps_term *b = *(const struct ps_term *const *)right;

	if (a->pmu != b->pmu)
		return strverscmp(a->pmu->name, b->pmu->name);
	if (a->unit != b->unit)
		return a->unit < b->unit ? -1 : 1;
	return a < b ? -1 : 1;
}

int ps_draft_gather(struct ps_draft *draft)
{
	struct ps_plan *plan = &draft->plan;
	const struct ps_term **order = calloc(plan->count, sizeof(const struct ps_term *));
	struct ps_term *terms = calloc(plan->count, sizeof *terms);

	if (!order || !terms) {
		free((void *)order);
		free(terms);
		return ps_fail_memory(draft->error);
	}
	for (size_t i = 0; i < plan->count; i++)
		order[i] = &plan->terms[i];
	qsort((void *)order, plan->count, sizeof(const struct ps_term *), compare_terms);
	for (size_t i = 0; i < plan->count; i++)
		terms[i] = *order[i];
	memcpy(plan->terms, terms, plan->count * sizeof *terms);
	free((void *)order);
	free(terms);
	return PS_OK;
}

static int finish(struct ps_draft *draft, struct ps_plan **out)
{
	struct ps_text name;

	for (size_t i = 0; draft->name.count && i < draft->plan.count; i++)
		if (ps_qualifiers_apply(&draft->qualifiers, &draft->plan.terms[i], draft->error))
			return (int)draft->error->cause;
	reduce(&draft->plan);

	struct ps_plan *plan = malloc(sizeof *plan);

	if (!plan)
		return ps_fail_memory(draft->error);
	*plan = draft->plan;
	draft->plan.terms = NULL;
	ps_name_write(&draft->name, &name);
	plan->name = strdup(name.data);
	plan->approximation = draft->approximation.length ? strdup(draft->approximation.data) : NULL;
	ps_describe_terms(plan, &draft->description);
	plan->description = strdup(draft->description.data);
	if (!plan->name || !plan->description || (draft->approximation.length && !plan->approximation)) {
		ps_plan_free(plan);
		return ps_fail_memory(draft->error);
	}
	*out = plan;
	return PS_OK;
}

int ps_draft_end(struct ps_draft *draft, int cause, struct ps_plan **out)
{
	bool has_failed = cause || finish(draft, out);

	free(draft->plan.terms);
	return has_failed ? (int)draft->error->cause : PS_OK;
}
