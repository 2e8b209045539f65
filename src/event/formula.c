/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/formula.h"

#include <string.h>

#include "event/generic.h"
#include "event/probe.h"
#include "event/shared.h"
#include "event/sysfs.h"

/* A list, best first. */
struct ps_adopted {
	struct ps_adopted *next;
	const struct ps_concept *concept;
	struct ps_formula formula;
	struct ps_operand operands[];
};

struct search {
	const struct ps_concept *concept;
	enum ps_source worst; /* the last source to look at */
	bool is_settled;      /* some formula served, or said that none can */
};

struct weighted {
	const struct ps_formula *formula;
	const struct ps_operand *operand;
};

static int encode_terms(struct ps_draft *draft, struct ps_pmu *pmu, const char *terms,
                        struct ps_native *native)
{
	const char *generic = ps_text_after(terms, "perf::");
	size_t length = strcspn(terms, ",=");
	bool is_named = terms[length] != '=';
	struct ps_text event;

	if (generic && pmu->kind == PS_PMU_CORE)
		return ps_generic_encode(draft->catalog, pmu, generic, native, draft->error);
	if (is_named) {
		ps_text_clear(&event);
		ps_text_add(&event, terms);
		event.data[length < event.length ? length : event.length] = '\0';
		terms += length + (terms[length] == ',');
	}
	return ps_sysfs_encode(pmu, is_named ? event.data : NULL, terms, native, draft->error);
}

/* Whatever keeps a PMU from encoding an operand, the next formula may do without it. */
static int encode_operand(struct ps_draft *draft, struct ps_pmu *pmu, const void *context,
                          struct ps_native *native)
{
	const struct weighted *weighted = context;
	const struct ps_operand *operand = weighted->operand;
	int cause = encode_terms(draft, pmu, operand->terms, native);

	/* But a shared unit with a malformed file does exist, and a sum without it would be too small. */
	if (cause && ps_is_lack(cause) && !(cause == PS_INVALID && pmu->kind == PS_PMU_SHARED))
		cause = draft->error->cause = PS_NO_EVENT;
	if (cause)
		return cause;
	native->term.label = operand->label;
	native->term.source = weighted->formula->table;
	native->is_trusted = true;
	return ps_native_weigh(native, operand->weight, weighted->formula->divisor, draft->error);
}

static int add_operand(struct ps_draft *draft, struct ps_pmu *core, const struct weighted *weighted)
{
	const struct ps_operand *operand = weighted->operand;
	struct ps_native native;
	struct ps_native leader;

	if (!core)
		return ps_shared_add(draft, operand->family, encode_operand, weighted);
	if (encode_operand(draft, core, weighted, &native))
		return (int)draft->error->cause;
	if (!operand->leader)
		return ps_draft_add(draft, &native, NULL);
	if (encode_terms(draft, core, operand->leader, &leader))
		return (int)draft->error->cause;
	leader.term.source = native.term.source;
	return ps_draft_add(draft, &native, &leader);
}

static void note_approximation(struct ps_draft *draft, const char *approximation)
{
	if (approximation && !strstr(draft->approximation.data, approximation))
		ps_text_join(&draft->approximation, "; ", approximation);
}

static int add_formula(struct ps_draft *draft, struct ps_pmu *core, const struct ps_formula *formula)
{
	for (size_t i = 0; i < formula->count; i++)
		if (add_operand(draft, core, &(struct weighted){formula, &formula->operands[i]}))
			return (int)draft->error->cause;
	note_approximation(draft, formula->approximation);
	return core || formula->count == 1 ? PS_OK : ps_draft_gather(draft);
}

/* The core is NULL for a shared concept. Failing, it tells what the best formula lacks. */
static int add_best(struct ps_draft *draft, struct ps_pmu *core, void *context)
{
	struct search *search = context;
	size_t mark = draft->plan.count;
	const struct ps_formula *formula;
	struct ps_error lack;

	lack.cause = PS_OK;
	if (core && ps_probe_core(draft->catalog, core, draft->error))
		return (int)draft->error->cause;
	for (size_t rank = 0;
	     (formula = ps_tables_formula(draft->catalog->tables, core, search->concept, rank)) &&
	     formula->source <= search->worst;
	     rank++) {
		int cause = formula->unavailable ? PS_OK : add_formula(draft, core, formula);

		search->is_settled |= !cause;
		if (formula->unavailable)
			return ps_fail_plainly(draft->error, PS_NO_EVENT, formula->unavailable);
		if (cause != PS_NO_EVENT && cause != PS_NO_PMU)
			return cause;
		if (cause == PS_NO_EVENT && !lack.cause)
			lack = *draft->error;
		ps_draft_rewind(draft, mark);
	}
	if (!lack.cause)
		return ps_fail_plainly(draft->error, PS_NO_EVENT,
		                       core ? "no formula for this core"
		                            : "no unit of this machine counts it");
	*draft->error = lack;
	return PS_NO_EVENT;
}

static int add_from_tables(struct ps_draft *draft, struct search *search)
{
	return search->concept->is_shared ? add_best(draft, NULL, search)
	                                  : ps_draft_cores(draft, add_best, search);
}

static int add_plan(struct ps_draft *draft, const struct ps_plan *plan, const struct weighted *weighted)
{
	if (plan->coverage != PS_COVERS_ALL)
		draft->plan.coverage = PS_COVERS_SOME;
	note_approximation(draft, plan->approximation);
	for (size_t i = 0; i < plan->count; i++) {
		struct ps_native native = ps_native_on(plan->terms[i].pmu);

		if (plan->terms[i].unit)
			return ps_fail(draft->error, PS_NO_EVENT, "a preset cannot count the shared %s",
			               plan->name);
		if (native.term.pmu->kind == PS_PMU_CORE &&
		    !ps_qualifiers_select(&draft->qualifiers, native.term.pmu))
			continue;
		native.term = plan->terms[i];
		native.term.label = weighted->operand->label;
		native.term.source = weighted->formula->table;
		if (ps_native_weigh(&native, native.term.weight, plan->divisor, draft->error) ||
		    ps_native_weigh(&native, weighted->operand->weight, weighted->formula->divisor,
		                    draft->error) ||
		    ps_draft_append(draft, &native))
			return (int)draft->error->cause;
	}
	return PS_OK;
}

/* Each operand is a whole name, so it is planned for the whole machine. All must cover the same CPUs. */
static int add_named_operand(struct ps_draft *draft, const struct weighted *weighted,
                             struct ps_cpuset *covered)
{
	struct ps_cpuset cpus;
	struct ps_plan *plan;

	if (ps_catalog_plan(draft->catalog, PS_SIDE_CORE, weighted->operand->terms, &plan, draft->error))
		return (int)draft->error->cause;
	ps_plan_cpus(plan, &cpus);
	if (!ps_cpuset_count(covered))
		*covered = cpus;

	bool is_alike = !ps_cpuset_count(&cpus) || !memcmp(&cpus, covered, sizeof cpus);
	int cause = is_alike
	                    ? add_plan(draft, plan, weighted)
	                    : ps_fail(draft->error, PS_NO_EVENT, "its events belong to different core types");

	ps_plan_free(plan);
	return cause;
}

static int add_adopted(struct ps_draft *draft, const struct ps_formula *formula)
{
	struct ps_cpuset covered = {0};
	int cause = PS_OK;

	draft->catalog->in_adopted = true;
	for (size_t i = 0; !cause && i < formula->count; i++)
		cause = add_named_operand(draft, &(struct weighted){formula, &formula->operands[i]},
		                          &covered);
	draft->catalog->in_adopted = false;
	if (cause)
		return cause;
	if (!draft->plan.count)
		return ps_fail(draft->error, PS_NO_EVENT, "no formula for this core");
	if ((draft->qualifiers.core || draft->qualifiers.domain) && ps_cpuset_count(&covered) &&
	    ps_machine_is_hybrid(draft->machine))
		draft->plan.coverage = PS_COVERS_SHARE;
	note_approximation(draft, formula->approximation);
	return ps_draft_gather(draft);
}

static bool is_outranked(struct ps_draft *draft, const struct ps_adopted *adopted)
{
	struct search search = {.concept = adopted->concept, .worst = adopted->formula.source - 1};

	add_from_tables(draft, &search);
	ps_draft_rewind(draft, 0);
	return search.is_settled;
}

/* An adopted formula may name a concept, which then comes from the tables: so none can name itself. */
static int add_concept(struct ps_draft *draft, const struct ps_concept *concept)
{
	const struct ps_adopted *adopted = draft->catalog->in_adopted ? NULL : draft->catalog->adopted;

	for (; adopted; adopted = adopted->next) {
		if (adopted->concept != concept)
			continue;
		if (is_outranked(draft, adopted))
			break;

		int cause = add_adopted(draft, &adopted->formula);

		if (!ps_is_lack(cause))
			return cause;
		ps_draft_rewind(draft, 0);
	}
	return add_from_tables(draft, &(struct search){.concept = concept, .worst = PS_SOURCE_GENERIC});
}

static int plan_concept(struct ps_draft *draft, const struct ps_concept *concept)
{
	draft->name.event = concept->name;
	if (ps_draft_expect_no_fields(draft) || add_concept(draft, concept))
		return (int)draft->error->cause;
	draft->plan.units = concept->units;
	ps_text_add(&draft->description, concept->definition);
	return PS_OK;
}

int ps_formula_plan(struct ps_draft *draft)
{
	const struct ps_concept *concept = ps_concept_named(draft->name.event);

	if (!concept)
		return ps_fail(draft->error, PS_NO_EVENT, "there is no concept %.128s", draft->name.event);
	return plan_concept(draft, concept);
}

int ps_catalog_plan_concept(struct ps_catalog *catalog, const struct ps_concept *concept,
                            struct ps_plan **out, struct ps_error *error)
{
	struct ps_draft draft;

	ps_draft_begin(&draft, catalog, error);
	draft.name.prefix = "concept";
	return ps_draft_end(&draft, plan_concept(&draft, concept), out);
}

void ps_formula_list(struct ps_listing *listing)
{
	for (size_t i = 0; i < ps_concept_count; i++)
		ps_listing_offer(listing,
		                 &(struct ps_offer){.prefix = "concept", .event = ps_concepts[i].name});
}

static bool copy_string(struct ps_pool **pool, const char **string)
{
	return !*string || (*string = ps_pool_string(pool, *string));
}

static struct ps_adopted *copy_formula(struct ps_pool **pool, const struct ps_formula *formula)
{
	struct ps_adopted *copy = ps_pool_take(pool, sizeof *copy + formula->count * sizeof *copy->operands);

	if (!copy)
		return NULL;
	copy->formula = *formula;
	copy->formula.operands = copy->operands;
	if (!copy_string(pool, &copy->formula.table) || !copy_string(pool, &copy->formula.approximation))
		return NULL;
	for (size_t i = 0; i < formula->count; i++) {
		struct ps_operand *operand = &copy->operands[i];

		*operand = (struct ps_operand){.weight = formula->operands[i].weight,
		                               .terms = formula->operands[i].terms};
		if (!copy_string(pool, &operand->terms))
			return NULL;
		operand->label = operand->terms;
	}
	return copy;
}

int ps_catalog_adopt(struct ps_catalog *catalog, const struct ps_concept *concept,
                     const struct ps_formula *formula, struct ps_error *error)
{
	if (!formula->count || formula->unavailable || formula->divisor < 1 ||
	    (formula->source != PS_SOURCE_CSV_FILE && formula->source != PS_SOURCE_PAPI))
		return ps_fail(error, PS_INVALID, "the formula for %s is not one of PAPI's sums",
		               concept->name);

	struct ps_adopted *adopted = copy_formula(&catalog->pool, formula);
	struct ps_adopted **place = &catalog->adopted;

	if (!adopted)
		return ps_fail_memory(error);
	/* Within one source the later line goes first, as in PAPI. */
	while (*place && (*place)->formula.source < formula->source)
		place = &(*place)->next;
	adopted->concept = concept;
	adopted->next = *place;
	*place = adopted;
	return PS_OK;
}
