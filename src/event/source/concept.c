/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/source/concept.h"

#include <stdlib.h>
#include <string.h>

#include "event/expansion.h"
#include "event/listing.h"
#include "event/natives.h"
#include "event/source/generic.h"
#include "event/source/list.h"
#include "event/uncore.h"
#include "kernel/file.h"
#include "machine/driver.h"

struct search {
	const struct ps_concept *concept;
	enum ps_rank worst;                 /* the last to look at */
	bool is_settled;                    /* some formula served, or none may */
	const struct ps_reporter *reporter; /* or NULL */
	const struct ps_definition *line;
};

struct weighted {
	const struct ps_formula *formula;
	const struct ps_operand *operand;
};

static int encode_terms(struct ps_builder *builder, struct ps_pmu *pmu, const struct weighted *weighted,
                        const char *terms, struct ps_encoded *encoded)
{
	const char *generic = ps_text_after(terms, "perf::");
	size_t length = strcspn(terms, ",=");
	bool is_named = terms[length] != '=';
	char event[128] = "";

	if (generic && pmu->kind == PS_PMU_CORE)
		return ps_encode_generic(builder, pmu, generic, encoded);
	if (is_named) {
		strncat(event, terms, length < sizeof event ? length : sizeof event - 1);
		terms += length + (terms[length] == ',');
	}
	if (is_named && weighted->operand->is_sites && !ps_pmu_has_event(pmu, event)) {
		int cause = ps_encode_listed(builder, pmu, event, terms, encoded);

		if (cause != PS_UNCLAIMED)
			return cause;
	}
	if (weighted->formula->site_path && ps_pmu_check_terms(pmu, terms, builder->error))
		return (int)builder->error->cause;
	return ps_encode_sysfs(pmu, is_named ? event : NULL, terms, encoded, builder->error);
}

/* Whatever keeps a PMU from encoding an operand, the next formula may do without it. */
static int encode_operand(struct ps_builder *builder, struct ps_pmu *pmu, const void *argument,
                          struct ps_encoded *encoded)
{
	const struct weighted *weighted = argument;
	const struct ps_operand *operand = weighted->operand;
	int cause = encode_terms(builder, pmu, weighted, operand->terms, encoded);

	/* But an uncore unit with a malformed file does exist, and a sum without it would be too small. */
	if (cause && ps_is_lack(cause) && !(cause == PS_INVALID && pmu->kind == PS_PMU_UNCORE))
		cause = builder->error->cause = PS_NO_EVENT;
	if (cause || (cause = ps_driver_check_unit(builder->machine, &encoded->counter, builder->error)))
		return cause;
	if (operand->is_restricted || !weighted->formula->site_path)
		encoded->counters = operand->is_restricted ? PS_SOME_COUNTERS : PS_ANY_COUNTER;
	encoded->counter.label = operand->label;
	encoded->counter.source = weighted->formula->table;
	encoded->is_trusted = true;
	return ps_encoded_weigh(encoded, operand->weight, weighted->formula->divisor, builder->error);
}

static int add_operand(struct ps_builder *builder, struct ps_pmu *core, const struct weighted *weighted)
{
	const struct ps_operand *operand = weighted->operand;
	struct ps_encoded encoded;
	struct ps_encoded leader;

	if (!core)
		return ps_uncore_add(builder, operand->family, encode_operand, weighted);
	if (encode_operand(builder, core, weighted, &encoded))
		return (int)builder->error->cause;
	if (!operand->leader)
		return ps_builder_add(builder, &encoded, NULL);
	if (encode_terms(builder, core, weighted, operand->leader, &leader))
		return (int)builder->error->cause;
	leader.counter.source = encoded.counter.source;
	return ps_builder_add(builder, &encoded, &leader);
}

static void note_approximation(struct ps_builder *builder, const char *approximation)
{
	if (approximation && !strstr(builder->approximation.data, approximation))
		ps_text_join(&builder->approximation, "; ", approximation);
}

static int add_formula(struct ps_builder *builder, struct ps_pmu *core, const struct ps_formula *formula)
{
	for (size_t i = 0; i < formula->count; i++)
		if (add_operand(builder, core, &(struct weighted){formula, &formula->operands[i]}))
			return (int)builder->error->cause;
	note_approximation(builder, formula->approximation);
	return core || formula->count <= 1 ? PS_OK : ps_builder_gather(builder);
}

static void blame_site(const struct search *search, const struct ps_formula *formula, struct ps_error *error)
{
	ps_fail(error, error->cause, "%s:%d: %s: %s", formula->site_path, formula->site_line,
	        search->concept->name, error->text);
	if (search->reporter)
		search->reporter->report(search->reporter->context, search->concept->name, error->text);
}

/* Between two of the site's tables that match equally well, only their names decide. */
static void report_hidden(const struct search *search, const struct ps_formula *chosen,
                          const struct ps_formula *end)
{
	struct ps_error error;

	for (const struct ps_formula *other = chosen + 1; other < end; other++)
		if (other->site_path && other->table != chosen->table &&
		    other->closeness == chosen->closeness &&
		    (other->site_path != chosen->site_path || other->site_line != chosen->site_line)) {
			ps_fail(&error, PS_INVALID,
			        "this formula is not used, as the table \"%s\" matches as well and its name "
			        "sorts first",
			        chosen->table);
			blame_site(search, other, &error);
		}
}

/*
 * The core is NULL for an uncore concept. Failing, it tells what the best formula lacks. A site's formula
 * gives way only to another that the site wrote: the one that it replaces would pass for it.
 */
static int add_best(struct ps_builder *builder, struct ps_pmu *core, void *argument)
{
	struct search *search = argument;
	size_t mark = builder->plan.count;
	struct ps_formulas formulas;
	bool site_failed = false;
	struct ps_error lack;

	lack.cause = PS_OK;
	if ((core && ps_prober_check_core(builder->prober, core, builder->error)) ||
	    ps_tables_formulas(builder->context->tables, core, search->concept, &formulas, builder->error))
		return (int)builder->error->cause;
	for (const struct ps_formula *formula = formulas.at, *end = formula + formulas.count;
	     formula < end && formula->rank <= search->worst && (formula->site_path || !site_failed);
	     formula++) {
		int cause = add_formula(builder, core, formula);

		search->is_settled |= !cause || formula->site_path;
		if (!cause && search->reporter)
			report_hidden(search, formula, end);
		if (formula->unavailable)
			return ps_fail_plainly(builder->error, PS_NO_EVENT, formula->unavailable);
		if (cause != PS_NO_EVENT && cause != PS_NO_PMU)
			return cause;
		if (formula->site_path)
			blame_site(search, formula, builder->error);
		if (formula->site_path ? !site_failed : cause == PS_NO_EVENT && !lack.cause)
			lack = *builder->error;
		site_failed |= formula->site_path != NULL;
		ps_builder_rewind(builder, mark);
	}
	if (lack.cause)
		return ps_fail_plainly(builder->error, PS_NO_EVENT, lack.text);
	return ps_fail_plainly(builder->error, PS_NO_EVENT,
	                       core ? "no formula for this core" : "no unit of this machine counts it");
}

static int add_from_tables(struct ps_builder *builder, struct search *search, enum ps_rank worst)
{
	search->worst = worst;
	return search->concept->is_uncore ? add_best(builder, NULL, search)
	                                  : ps_builder_cores(builder, add_best, search);
}

/* One operand of a CSV line that is a weighted sum. */
struct addend {
	const char *name, *source;
	int64_t weight, divisor;
};

static int add_plan(struct ps_builder *builder, const struct ps_plan *plan, const struct addend *addend)
{
	if (plan->coverage != PS_COVERS_ALL)
		builder->plan.coverage = PS_COVERS_SOME;
	note_approximation(builder, plan->approximation);
	for (size_t i = 0; i < plan->count; i++) {
		struct ps_encoded encoded = ps_encoded_on(plan->counters[i].pmu);

		if (encoded.counter.pmu->kind == PS_PMU_CORE &&
		    !ps_qualifiers_select(&builder->qualifiers, encoded.counter.pmu))
			continue;
		encoded.counter = plan->counters[i];
		encoded.counter.label = addend->name;
		encoded.counter.source = addend->source;
		if (ps_encoded_weigh(&encoded, encoded.counter.weight, plan->divisor, builder->error) ||
		    ps_encoded_weigh(&encoded, addend->weight, addend->divisor, builder->error) ||
		    ps_builder_append(builder, &encoded))
			return (int)builder->error->cause;
	}
	return PS_OK;
}

/* A CSV line while its operands are added. It is too large for a small stack, with libpfm4 below it. */
struct line_sum {
	struct ps_expression expression;
	struct ps_sum sum;
	struct ps_cpuset covered, cpus; /* by all operands, and by the latest */
};

/* Each operand is a whole name, so it is planned for the whole machine. All must cover the same CPUs. */
static int add_addend(struct ps_builder *builder, const struct addend *addend, struct line_sum *whole)
{
	struct ps_builder *operand = ps_builder_begin(builder->context, PS_SIDE_CORE, builder->error);
	struct ps_plan *plan;

	if (!operand)
		return PS_NO_MEMORY;
	operand->is_operand = true;

	int cause = ps_builder_end(operand, ps_natives_add(operand, addend->name), &plan);
	/* PAPI's own lines are tried at every start, which must open no list. */
	if (builder->context->settings.preset_file)
		cause = ps_natives_plan_again(builder->context, PS_SIDE_CORE, addend->name, cause, &plan,
		                              builder->error);
	if (cause)
		return cause;
	ps_plan_cpus(plan, &whole->cpus);
	if (!ps_cpuset_count(&whole->covered))
		whole->covered = whole->cpus;

	cause = ps_plan_check_own(plan, builder->error);
	if (!cause && ps_cpuset_count(&whole->cpus) && !ps_cpuset_equal(&whole->cpus, &whole->covered))
		cause = ps_fail(builder->error, PS_NO_EVENT, "its events belong to different core types");
	if (!cause)
		cause = add_plan(builder, plan, addend);
	ps_plan_free(plan);
	return cause;
}

static int add_sum(struct ps_builder *builder, struct search *search, const struct ps_definition *line,
                   struct line_sum *whole)
{
	const char *source =
	        builder->context->settings.preset_file ? "PAPI_CSV_EVENT_FILE" : "PAPI's own table";
	struct ps_expression *expression = &whole->expression;
	struct ps_sum *sum = &whole->sum;
	int cause =
	        ps_expand(&(struct ps_expansion){builder->context, expression, NULL, builder->error}, line);

	if (!cause && (cause = ps_expression_sum(expression, sum, builder->error)) == PS_UNSUPPORTED) {
		search->line = line;
		return ps_fail(builder->error, PS_UNSUPPORTED,
		               "it is no weighted sum, so it counts only as %s", line->name);
	}
	for (size_t i = 0; !cause && i < expression->operand_count; i++)
		cause = add_addend(
		        builder,
		        &(struct addend){expression->operands[i], source, sum->weights[i], sum->divisor},
		        whole);
	if (cause)
		return cause;
	if (!builder->plan.count)
		return ps_fail(builder->error, PS_NO_EVENT, "no formula for this core");
	if ((builder->qualifiers.core || builder->qualifiers.domain) && ps_cpuset_count(&whole->covered) &&
	    ps_machine_is_hybrid(builder->machine))
		builder->plan.coverage = PS_COVERS_SHARE;
	search->line = line;
	note_approximation(builder, line->note);
	return ps_builder_gather(builder);
}

static int add_line(struct ps_builder *builder, struct search *search, const struct ps_definition *line)
{
	struct line_sum *whole = calloc(1, sizeof *whole);
	int cause = whole ? add_sum(builder, search, line, whole) : ps_fail_memory(builder->error);

	free(whole);
	return cause;
}

static const struct ps_definition *line_for(const struct ps_definition *last,
                                            const struct ps_concept *concept)
{
	char preset[64] = "PAPI_";

	strncat(preset, concept->name, sizeof preset - sizeof "PAPI_");
	return last && ps_preset_named(preset) ? ps_definition_named(last, preset) : NULL;
}

/* The user's line is the only one for its name. PAPI's own are alternatives, the last first. */
static int add_from_csv(struct ps_builder *builder, struct search *search, const struct ps_definition *line)
{
	bool is_users = builder->context->settings.preset_file;

	if (ps_is_shortage(
	            add_from_tables(builder, search, (is_users ? PS_RANK_CSV_FILE : PS_RANK_PAPI) - 1)))
		return (int)builder->error->cause;
	for (; line && !search->is_settled; line = line_for(line->earlier, search->concept)) {
		ps_builder_rewind(builder, 0);

		int cause = add_line(builder, search, line);
		if (!cause || is_users || search->line || !ps_is_lack(cause))
			return cause ? ps_definition_blame(line, builder->error) : PS_OK;
	}
	ps_builder_rewind(builder, 0);
	return PS_UNCLAIMED;
}

static int add_concept(struct ps_builder *builder, struct search *search)
{
	const struct ps_concept *concept = search->concept;

	builder->name.event = concept->name;
	if (ps_builder_expect_no_fields(builder) || ps_context_read_csv(builder->context, builder->error))
		return (int)builder->error->cause;

	/* A line may name a concept, which then comes from the tables: so none can name itself. */
	const struct ps_definition *line =
	        builder->is_operand ? NULL : line_for(builder->context->preset_lines.last, concept);
	int cause = line ? add_from_csv(builder, search, line) : PS_UNCLAIMED;

	if (cause == PS_UNCLAIMED)
		cause = add_from_tables(builder, search, PS_RANK_GENERIC);
	if (cause)
		return cause;
	builder->plan.units = concept->units;
	ps_text_add(&builder->description, search->line && search->line->long_description
	                                           ? search->line->long_description
	                                           : concept->definition);
	return PS_OK;
}

int ps_concept_plan(struct ps_context *context, const struct ps_concept *concept, struct ps_plan **out,
                    const struct ps_definition **line, struct ps_error *error)
{
	struct search search = {.concept = concept};
	struct ps_builder *builder = ps_builder_begin(context, PS_SIDE_CORE, error);

	if (!builder)
		return PS_NO_MEMORY;
	builder->name.prefix = "concept";

	int cause = ps_builder_end(builder, add_concept(builder, &search), out);
	*line = search.line;
	return cause;
}

void ps_concepts_review(struct ps_context *context, const struct ps_reporter *reporter)
{
	struct ps_error error;

	for (size_t i = 0; i < ps_concept_count; i++) {
		struct ps_builder *builder = ps_builder_begin(context, PS_SIDE_CORE, &error);

		if (!builder) {
			reporter->report(reporter->context, NULL, error.text);
			return;
		}
		add_from_tables(builder, &(struct search){.concept = &ps_concepts[i], .reporter = reporter},
		                PS_RANK_SITE);
		ps_builder_free(builder);
	}
}

static int plan(struct ps_builder *builder, void *state)
{
	(void)state;
	if (!ps_builder_claims(builder, "concept"))
		return PS_UNCLAIMED;

	struct search search = {.concept = ps_concept_named(builder->name.event)};
	if (!search.concept)
		return ps_fail(builder->error, PS_NO_EVENT, "there is no concept %.128s",
		               builder->name.event);
	return add_concept(builder, &search);
}

static void list(struct ps_listing *listing, void *state)
{
	(void)state;
	for (size_t i = 0; listing->side == PS_SIDE_CORE && i < ps_concept_count; i++)
		ps_listing_offer(listing,
		                 &(struct ps_offer){.prefix = "concept", .event = ps_concepts[i].name});
}

static int add_prefixes(struct ps_context *context, void *state, struct ps_prefixes *prefixes,
                        struct ps_error *error)
{
	(void)context;
	(void)state;
	(void)error;
	if (prefixes->side == PS_SIDE_CORE)
		ps_prefixes_add(prefixes, "concept");
	return PS_OK;
}

const struct ps_source ps_concept_source = {
        .origin = PS_ORIGIN_PORTABLE, .plan = plan, .list = list, .add_prefixes = add_prefixes};
