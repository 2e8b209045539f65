/* SPDX-License-Identifier: BSD-3-Clause */
#include "presets.h"

#include "kernel/file.h"
#include "natives.h"
#include "papi_compat.h"

/* One of the core's entries while it is filled. */
struct entry {
	hwi_presets_t *event;
	unsigned code;
	const char *name;
	struct ps_meaning meaning;
};

static bool append_native(const struct entry *entry, const struct pmuscope_native *native)
{
	hwi_presets_t *event = entry->event;
	unsigned index = event->count;

	/* The core lets go of a user's event's natives more than once, so it must share none. */
	if (native && !IS_PRESET((int)entry->code))
		native = pmuscope_native_copy(native);
	if (!native || !(event->name[index] = strdup(native->name)))
		return false;
	event->code[index] = native->code;
	event->code[++event->count] = (unsigned)PAPI_NULL;
#if HAS_COMPONENT_PRESETS
	if (IS_PRESET((int)entry->code)) { /* shutdown does not free these in a user's event */
		event->default_code[index] = native->code;
		event->base_name[index] = strdup(native->name);
		event->default_name[index] = strdup(native->name);
		return event->base_name[index] && event->default_name[index];
	}
#endif
	return true;
}

static char *copy_text(const char *text)
{
	return text ? papi_strdup(text) : NULL;
}

/*
 * The one native that counts all of a preset, since the core samples no other kind. If only some core types
 * count it, it has a name of its own: concept::NAME goes by the thread's affinity, and a preset by the
 * process's.
 */
static const struct pmuscope_native *native_of_preset(const char *preset, const struct ps_plan *plan)
{
	char name[PAPI_MAX_STR_LEN];

	if (plan->coverage != PS_COVERS_SOME)
		return pmuscope_native_intern(PS_SIDE_CORE, plan->name);
	snprintf(name, sizeof name, "concept::%s", preset);

	struct pmuscope_native *native = pmuscope_native_intern(PS_SIDE_CORE, name);
	if (!native || (!native->stands_for && !(native->stands_for = strdup(plan->name))))
		return NULL;
	native->affinity_checked = true;
	return native;
}

static bool fill_sum(const struct entry *entry)
{
	const struct ps_plan *plan = entry->meaning.plans[0];

	struct ps_text note;

	ps_text_clear(&note);
	if (plan->approximation)
		ps_text_format(&note, "approximate: %s", plan->approximation);
	if (plan->coverage == PS_COVERS_SOME)
		ps_text_join(&note, "; ", "not on every core type");
	entry->event->note = copy_text(note.length ? note.data : NULL);
	entry->event->derived_int = NOT_DERIVED;
	return append_native(entry, native_of_preset(entry->name, plan));
}

/* The core adds and subtracts a plain chain of operands in integers, and does all else in doubles. */
static int derivation_of(const struct ps_expression *expression)
{
	const struct ps_step *steps = expression->steps;

	if (expression->step_count == 1)
		return NOT_DERIVED;
	if (expression->step_count != 2 * expression->operand_count - 1 || steps[0].kind != PS_STEP_OPERAND)
		return DERIVED_POSTFIX;
	for (size_t i = 1; i < expression->operand_count; i++)
		if (steps[2 * i - 1].kind != PS_STEP_OPERAND || (size_t)steps[2 * i - 1].value != i ||
		    steps[2 * i].kind != steps[2].kind)
			return DERIVED_POSTFIX;
	return steps[2].kind == '+' ? DERIVED_ADD : steps[2].kind == '-' ? DERIVED_SUB : DERIVED_POSTFIX;
}

static bool keep_formula(struct entry *entry)
{
	struct pmuscope_formula *formulas =
	        ps_make_room(pmuscope.formulas, pmuscope.formula_count, sizeof *formulas);
	struct ps_text postfix;

	if (!formulas)
		return false;
	ps_text_clear(&postfix);
	ps_expression_write_postfix(entry->meaning.expression, &postfix);
	pmuscope.formulas = formulas;
	formulas[pmuscope.formula_count++] =
	        (struct pmuscope_formula){entry->code, entry->meaning.expression};
	entry->meaning.expression = NULL;
	return (entry->event->postfix = copy_text(postfix.data)) != NULL;
}

void pmuscope_formulas_free(void)
{
	while (pmuscope.formula_count)
		free(pmuscope.formulas[--pmuscope.formula_count].expression);
	free(pmuscope.formulas);
	pmuscope.formulas = NULL;
}

/* Leaves the arithmetic to the core. */
static bool fill_expression(struct entry *entry)
{
	const struct ps_meaning *meaning = &entry->meaning;

	for (size_t i = 0; i < meaning->count; i++) {
		const char *operand = meaning->expression->operands[i];

		if (!append_native(entry, ps_preset_named(operand)
		                                  ? native_of_preset(operand, meaning->plans[i])
		                                  : pmuscope_native_intern(PS_SIDE_CORE, operand)))
			return false;
	}
	entry->event->note = copy_text(meaning->definition->note);
	entry->event->derived_int = derivation_of(meaning->expression);
	return entry->event->derived_int != DERIVED_POSTFIX || keep_formula(entry);
}

static int fill(struct entry *entry, struct ps_error *error)
{
	bool is_filled = entry->meaning.expression ? fill_expression(entry) : fill_sum(entry);

	ps_meaning_free(&entry->meaning);
	return is_filled ? PS_OK : ps_fail_memory(error);
}

/* The core refuses an unavailable preset without asking us, so its note is the only place to say why. */
static int resolve_preset(struct ps_catalog *catalog, int index, struct entry *entry, struct ps_error *error)
{
	entry->code = (unsigned)PAPI_PRESET_MASK | (unsigned)index;
	entry->name = _papi_hwi_presets[index].symbol;

	int cause = ps_catalog_resolve(catalog, PS_ANY_SIDE, entry->name, &entry->meaning, error);

	entry->event = pmuscope_preset_entry(index, entry->meaning.definition);
	if (cause == PS_UNSUPPORTED)
		pmuscope_explain(error->text);
	if (cause)
		entry->event->note = copy_text(error->text);
	return ps_is_shortage(cause) ? cause : PS_OK;
}

/* The core has one answer for each until it shuts down. So if a shortage hides one, none is offered. */
static int fill_presets(struct ps_catalog *catalog, PAPI_component_info_t *info, struct ps_error *error)
{
	struct entry *entries = calloc(PAPI_MAX_PRESET_EVENTS, sizeof *entries);
	int cause = PS_OK;

	if (!entries)
		return ps_fail_memory(error);
	for (int i = 0; !cause && i < PAPI_MAX_PRESET_EVENTS && _papi_hwi_presets[i].symbol; i++)
		cause = resolve_preset(catalog, i, &entries[i], error);
	for (struct entry *entry = entries; entry < entries + PAPI_MAX_PRESET_EVENTS; entry++) {
		if (!cause && entry->meaning.count && !(cause = fill(entry, error)))
			info->num_preset_events++;
		ps_meaning_free(&entry->meaning);
	}
	free(entries);
	return cause;
}

static int fill_user_event(struct ps_catalog *catalog, const char *name, struct ps_error *error)
{
	struct entry entry = {.name = name};

	if (ps_catalog_resolve(catalog, PS_ANY_SIDE, name, &entry.meaning, error))
		return (int)error->cause;
	entry.event = pmuscope_new_user_event(&entry.code);
	entry.event->symbol = copy_text(name);
	entry.event->short_descr = copy_text(entry.meaning.definition->short_description);
	entry.event->long_descr = copy_text(entry.meaning.definition->long_description);
	return fill(&entry, error) || !entry.event->symbol ? ps_fail_memory(error) : PS_OK;
}

static void explain_mistake(void *context, const char *subject, const char *text)
{
	(void)context;
	(void)subject;
	pmuscope_explain(text);
}

static void explain_all(struct ps_catalog *catalog)
{
	struct ps_error error;

	ps_catalog_review(catalog, &(struct ps_reporter){explain_mistake, NULL});
	if (ps_catalog_access(catalog, PS_SIDE_CORE, &error)) {
		ps_fail(&error, error.cause, "hardware presets are unavailable: %s", error.text);
		pmuscope_explain(error.text);
	}
}

int pmuscope_presets_fill(struct ps_catalog *catalog, PAPI_component_info_t *info, struct ps_error *error)
{
	const struct ps_names *user_events;

	ps_prober_begin_batch(ps_catalog_prober(catalog));

	int cause = ps_catalog_user_events(catalog, &user_events, error);

	if (!cause && pmuscope.settings.verbose)
		explain_all(catalog);
	if (!cause)
		cause = fill_presets(catalog, info, error);
	for (size_t i = 0; !cause && i < user_events->count; i++)
		cause = fill_user_event(catalog, user_events->names[i], error);
	ps_prober_end_batch(ps_catalog_prober(catalog));
	return cause;
}
