/* SPDX-License-Identifier: BSD-3-Clause */
#include "presets.h"

#include <unistd.h>

#include "counter/set.h"
#include "csv.h"

#define PRESET_PREFIX "PAPI_"

/* The formulas of PAPI's own table, or of PAPI_CSV_EVENT_FILE, while the presets are being filled. */
static struct pmuscope_definitions inherited;

/* What stands behind each available preset, for a user's events to build on. */
static struct backing {
	const struct pmuscope_native *native;
	const struct pmuscope_definition *definition;
} backings[PAPI_MAX_PRESET_EVENTS];

static struct pmuscope_native *padding;

void pmuscope_presets_clear(void)
{
	for (hwi_presets_t *preset = _papi_hwi_presets; preset < _papi_hwi_presets + PAPI_MAX_PRESET_EVENTS;
	     preset++)
		*preset = (hwi_presets_t){.symbol = preset->symbol,
		                          .short_descr = preset->short_descr,
		                          .long_descr = preset->long_descr,
		                          .event_type = preset->event_type};
	memset(backings, 0, sizeof backings);
	padding = NULL;
	user_defined_events_count = 0;
#if HAS_COMPONENT_PRESETS
	num_all_presets = 0;
#endif
}

static bool append_term(hwi_presets_t *event, const struct pmuscope_native *native, bool is_preset)
{
	unsigned term = event->count;

	if (!native || !(event->name[term] = strdup(native->name)))
		return false;
	event->code[term] = native->code;
	event->code[++event->count] = (unsigned)PAPI_NULL;
#if HAS_COMPONENT_PRESETS
	if (is_preset) { /* shutdown does not free these in a user's event */
		event->default_code[term] = native->code;
		event->base_name[term] = strdup(native->name);
		event->default_name[term] = strdup(native->name);
		return event->base_name[term] && event->default_name[term];
	}
#endif
	(void)is_preset;
	return true;
}

static char *copy_text(const char *text)
{
	return text ? papi_strdup(text) : NULL;
}

/* Leaves the arithmetic to the core. */
static int install(hwi_presets_t *event, const struct pmuscope_definition *definition, bool is_preset,
                   struct ps_error *error)
{
	const struct pmuscope_expression *expression = &definition->expression;

	event->derived_int = expression->step_count == 1 ? NOT_DERIVED : definition->derivation;
	event->note = copy_text(definition->note);
	if (event->derived_int == DERIVED_POSTFIX && !(event->postfix = pmuscope_expression_text(expression)))
		return ps_fail_memory(error);
	/* The core lets go of a user's event's natives more than once, so it must share none with other
	 * events. */
	for (size_t i = 0; i < expression->term_count; i++)
		if (!append_term(event,
		                 is_preset ? expression->terms[i]
		                           : pmuscope_native_copy(expression->terms[i]),
		                 is_preset))
			return ps_fail_memory(error);
	return PS_OK;
}

static const struct ps_concept *concept_of(const char *symbol)
{
	size_t length = strlen(PRESET_PREFIX);

	return strncasecmp(symbol, PRESET_PREFIX, length) ? NULL : ps_concept_named(symbol + length);
}

/* A weighted sum goes to the catalog, so that concept:: means the same and its terms share a group. */
static int adopt(struct ps_catalog *catalog, const struct pmuscope_definition *definition, const char *path,
                 struct ps_error *error)
{
	const struct ps_concept *concept = concept_of(definition->name);
	const struct pmuscope_expression *expression = &definition->expression;
	struct ps_operand operands[PMUSCOPE_MAX_TERMS];
	int64_t weights[PMUSCOPE_MAX_TERMS];
	struct ps_formula formula = {.source = path ? PS_SOURCE_CSV_FILE : PS_SOURCE_PAPI,
	                             .table = path ? "PAPI_CSV_EVENT_FILE" : "PAPI's own table",
	                             .operands = operands};

	if (!concept || !pmuscope_expression_weights(expression, weights, &formula.divisor))
		return PS_OK;
	for (size_t i = 0; i < expression->term_count; i++)
		if (weights[i])
			operands[formula.count++] = (struct ps_operand){.weight = weights[i],
			                                                .label = expression->terms[i]->name,
			                                                .terms = expression->terms[i]->name};
	return ps_catalog_adopt(catalog, concept, &formula, error);
}

static const char *file_named_by(const char *variable)
{
	const char *path = getenv(variable);

	return path && *path ? path : NULL;
}

static bool needs_papi_table(struct ps_catalog *catalog)
{
	const struct ps_machine *machine = ps_catalog_machine(catalog);
	struct ps_error ignored;

	return ps_machine_core_count(machine) == 1 && !ps_machine_is_described(machine) &&
	       !ps_tables_facts(ps_catalog_tables(catalog), ps_machine_core(machine, 0))->table &&
	       !ps_catalog_access(catalog, PS_SIDE_CORE, &ignored);
}

static int inherit_formulas(struct ps_catalog *catalog, const char *path, struct ps_error *error)
{
	int cause = path || needs_papi_table(catalog)
	                    ? pmuscope_csv_read(&inherited, path, catalog, NULL, error)
	                    : PS_OK;

	for (size_t i = 0; !cause && i < inherited.count; i++)
		cause = adopt(catalog, &inherited.items[i], path, error);
	return cause;
}

/* Whether a preset is available is one answer for the whole process, given here. */
static int check_coverage(const struct ps_machine *machine, const struct ps_plan *plan,
                          struct ps_error *error)
{
	struct ps_cpuset affinity, covered;

	if (plan->coverage != PS_COVERS_SOME || pmuscope_settings()->partial)
		return PS_OK;
	ps_plan_cpus(plan, &covered);
	if (!ps_machine_is_described(machine) && !ps_cpuset_affinity(&affinity, getpid()) &&
	    ps_cpuset_within(&affinity, &covered))
		return PS_OK;
	return ps_fail(
	        error, PS_NO_EVENT,
	        "not on every core type: bind the process to %s, use %s:pmu=%s, or set PMUSCOPE_PARTIAL=1",
	        plan->terms->pmu->name, plan->name, plan->terms->pmu->name);
}

/* The built-in formulas are tested against their cores' constraints, so they fit where counters are to spare.
 */
static bool surely_fits(const struct ps_catalog *catalog, const struct ps_plan *plan)
{
	int spare = pmuscope_slots[PS_SIDE_CORE].cmp_info.num_cntrs - 1; /* one may count only cycles */
	int needed = 0;

	for (const struct ps_term *term = plan->terms; term < plan->terms + plan->count; term++) {
		needed = term > plan->terms && term->pmu == term[-1].pmu ? needed + 1 : 1;
		if (needed > spare || term->pmu->kind != PS_PMU_CORE ||
		    !ps_tables_facts(ps_catalog_tables(catalog), term->pmu)->table)
			return false;
	}
	return !pmuscope_settings()->tables && !inherited.count;
}

static int check_plan(const struct ps_catalog *catalog, const struct ps_plan *plan, struct ps_error *error)
{
	const struct ps_machine *machine = ps_catalog_machine(catalog);
	int cause = check_coverage(machine, plan, error);

	if (cause || ps_machine_is_described(machine) || !ps_plan_is_derived(plan) ||
	    surely_fits(catalog, plan))
		return cause;
	return ps_set_try(machine, plan,
	                  error); /* this machine may have fewer counters than its formula needs */
}

/* A preset that only some core types count has a name of its own, as concept:: goes by the thread's affinity.
 */
static const struct pmuscope_native *native_for(const hwi_presets_t *preset, const struct ps_plan *plan,
                                                const char *concept)
{
	char name[PAPI_MAX_STR_LEN];

	if (plan->coverage != PS_COVERS_SOME)
		return pmuscope_native_intern(PS_SIDE_CORE, concept);
	snprintf(name, sizeof name, "concept::%s", preset->symbol);

	struct pmuscope_native *native = pmuscope_native_intern(PS_SIDE_CORE, name);
	if (!native || (!native->meaning && !(native->meaning = strdup(concept))))
		return NULL;
	native->vouched = true;
	return native;
}

/* HPCToolkit samples any preset of one term, whatever its `derived` says, so a formula gets a second: 0. */
static bool mark_derived(hwi_presets_t *preset)
{
	if (!padding) {
		const struct pmuscope_native *nothing = pmuscope_native_intern(PS_SIDE_CORE, "perf::DUMMY");

		padding = nothing ? pmuscope_native_copy(nothing) : NULL;
		if (!padding)
			return false;
		padding->is_padding = true;
	}
	preset->derived_int = DERIVED_ADD;
	return append_term(preset, padding, true);
}

/* One native event does all the counting, since the core samples no other kind. */
static int offer(hwi_presets_t *preset, const struct ps_plan *plan, const char *concept,
                 struct ps_error *error)
{
	const struct pmuscope_native *native = native_for(preset, plan, concept);
	char note[PAPI_HUGE_STR_LEN];

	preset->derived_int = NOT_DERIVED;
	if (!append_term(preset, native, true) || (ps_plan_is_derived(plan) && !mark_derived(preset)))
		return ps_fail_memory(error);
	backings[preset - _papi_hwi_presets].native = native;
	if (plan->approximation || plan->coverage == PS_COVERS_SOME) {
		snprintf(note, sizeof note, "%s%s%s%s", plan->approximation ? "approximate: " : "",
		         plan->approximation ? plan->approximation : "",
		         plan->approximation && plan->coverage == PS_COVERS_SOME ? "; " : "",
		         plan->coverage == PS_COVERS_SOME ? "not on every core type" : "");
		preset->note = copy_text(note);
	}
	return PS_OK;
}

static int offer_concept(struct ps_catalog *catalog, hwi_presets_t *preset, struct ps_error *error)
{
	const struct ps_concept *concept = concept_of(preset->symbol);
	struct ps_plan *plan;

	if (!concept || concept->is_shared)
		return ps_fail_plainly(error, PS_NO_EVENT, "no formula for this core");

	int cause = ps_catalog_plan_concept(catalog, concept, &plan, error);
	if (cause)
		return cause;
	cause = check_plan(catalog, plan, error);
	if (!cause)
		cause = offer(preset, plan, plan->name, error);
	else if (plan->coverage == PS_COVERS_SOME)
		pmuscope_explain(error->text);
	ps_plan_free(plan);
	return cause;
}

/* The catalog serves only sums, and only where there is a core PMU. The core evaluates the other formulas. */
static int fill_preset(struct ps_catalog *catalog, hwi_presets_t *preset, const struct ps_error *no_access,
                       struct ps_error *error)
{
	const struct pmuscope_definition *definition = pmuscope_definition_named(&inherited, preset->symbol);
	int64_t weights[PMUSCOPE_MAX_TERMS], divisor;

	if (definition && (no_access || !concept_of(preset->symbol) ||
	                   !pmuscope_expression_weights(&definition->expression, weights, &divisor))) {
		backings[preset - _papi_hwi_presets].definition = definition;
		return install(preset, definition, true, error);
	}

	int cause = no_access ? (int)no_access->cause : offer_concept(catalog, preset, error);
	if (cause && cause != PS_NO_MEMORY)
		preset->note = copy_text(no_access ? no_access->text : error->text);
	return cause == PS_NO_MEMORY ? ps_fail_memory(error) : PS_OK;
}

static int fill_presets(struct ps_catalog *catalog, PAPI_component_info_t *info, struct ps_error *error)
{
	struct ps_error access;
	bool accessible = !ps_catalog_access(catalog, PS_SIDE_CORE, &access);
	int cause = PS_OK;

	for (int i = 0; !cause && i < PAPI_MAX_PRESET_EVENTS && _papi_hwi_presets[i].symbol; i++) {
		cause = fill_preset(catalog, &_papi_hwi_presets[i], accessible ? NULL : &access, error);
		info->num_preset_events += _papi_hwi_presets[i].count > 0;
	}
	/* The core refuses an unavailable preset without asking us, so this is the only chance to say why. */
	if (!accessible) {
		ps_fail(&access, access.cause, "hardware presets are unavailable: %s", access.text);
		pmuscope_explain(access.text);
	}
	return cause;
}

static bool find_preset(const char *name, struct pmuscope_expression *expression)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS && _papi_hwi_presets[i].symbol; i++) {
		if (!_papi_hwi_presets[i].count || strcasecmp(_papi_hwi_presets[i].symbol, name) != 0)
			continue;
		if (backings[i].definition)
			*expression = backings[i].definition->expression;
		else
			pmuscope_expression_of(expression, backings[i].native);
		return true;
	}
	return false;
}

static int install_user_event(const struct pmuscope_definition *definition, struct ps_error *error)
{
	if (user_defined_events_count == PAPI_MAX_USER_EVENTS) {
		ps_fail(error, PS_INVALID, "%s is left out: PAPI has room for %d user events",
		        definition->name, PAPI_MAX_USER_EVENTS);
		pmuscope_explain(error->text);
		return PS_OK;
	}

	hwi_presets_t *event = &user_defined_events[user_defined_events_count++];
	*event = (hwi_presets_t){.symbol = copy_text(definition->name),
	                         .short_descr = copy_text(definition->short_description),
	                         .long_descr = copy_text(definition->long_description)};
	return event->symbol ? install(event, definition, false, error) : ps_fail_memory(error);
}

static int fill_user_events(struct ps_catalog *catalog, const char *path, struct ps_error *error)
{
	struct pmuscope_definitions definitions = {0};
	int cause = path ? pmuscope_csv_read(&definitions, path, catalog, find_preset, error) : PS_OK;

	for (size_t i = 0; !cause && i < definitions.count; i++)
		cause = install_user_event(&definitions.items[i], error);
	pmuscope_definitions_free(&definitions);
	return cause;
}

int pmuscope_presets_fill(struct ps_catalog *catalog, PAPI_component_info_t *info, struct ps_error *error)
{
	int cause = inherit_formulas(catalog, file_named_by("PAPI_CSV_EVENT_FILE"), error);

	if (!cause)
		cause = fill_presets(catalog, info, error);
	if (!cause)
		cause = fill_user_events(catalog, file_named_by("PAPI_USER_EVENTS_FILE"), error);
	pmuscope_definitions_free(&inherited);
	return cause;
}
