/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/catalog.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "event/derived.h"
#include "event/listing.h"
#include "event/natives.h"
#include "event/source/concept.h"
#include "probe/quirk.h"

#define ADDRESS_OF(source) &source,
static const struct ps_source *const sources[] = {PS_SOURCES(ADDRESS_OF)};

struct ps_catalog {
	struct ps_context context;
	struct ps_open_source sources[PS_COUNT(sources) + 1];
	struct ps_list lists[PS_SIDES];
	struct ps_names user_events;
	bool knows_user_events;
};

static int open_parts(struct ps_catalog *catalog, struct ps_error *error)
{
	struct ps_context *context = &catalog->context;

	if (ps_machine_open(&context->machine, context->settings.sysroot, error) ||
	    ps_tables_open(&context->tables, context->machine, context->settings.tables, error) ||
	    ps_prober_open(&context->prober, context->machine, error) ||
	    ps_quirks_mark(context->machine, error))
		return (int)error->cause;
	if (!(context->lists = ps_lists_new(context->machine, &context->settings)))
		return ps_fail_memory(error);
	for (size_t i = 0; i < PS_COUNT(sources); i++) {
		void *state = sources[i]->open ? sources[i]->open(context) : NULL;

		if (sources[i]->open && !state)
			return ps_fail_memory(error);
		catalog->sources[i] = (struct ps_open_source){sources[i], state};
	}
	return PS_OK;
}

int ps_catalog_open(struct ps_catalog **out, const struct ps_settings *settings, struct ps_error *error)
{
	struct ps_catalog *catalog = calloc(1, sizeof *catalog);

	if (!catalog)
		return ps_fail_memory(error);
	catalog->context = (struct ps_context){.settings = *settings, .sources = catalog->sources};

	int cause = open_parts(catalog, error);
	if (cause)
		ps_catalog_close(catalog);
	else
		*out = catalog;
	return cause;
}

void ps_catalog_close(struct ps_catalog *catalog)
{
	if (!catalog)
		return;

	struct ps_context *context = &catalog->context;
	for (enum ps_side side = 0; side < PS_SIDES; side++)
		ps_list_free(&catalog->lists[side]);
	ps_each_source (open, context)
		if (open->source->close)
			open->source->close(open->state);
	ps_names_free(&catalog->user_events);
	ps_arena_free(context->preset_lines.arena);
	ps_arena_free(context->user_lines.arena);
	ps_prober_close(context->prober);
	ps_lists_free(context->lists);
	ps_tables_close(context->tables);
	if (context->machine)
		ps_machine_close(context->machine);
	free(catalog);
}

struct ps_machine *ps_catalog_machine(const struct ps_catalog *catalog)
{
	return catalog->context.machine;
}

struct ps_prober *ps_catalog_prober(const struct ps_catalog *catalog)
{
	return catalog->context.prober;
}

struct ps_tables *ps_catalog_tables(const struct ps_catalog *catalog)
{
	return catalog->context.tables;
}

int ps_catalog_access(struct ps_catalog *catalog, enum ps_side side, struct ps_error *error)
{
	return ps_context_access(&catalog->context, side, error);
}

int ps_catalog_user_events(struct ps_catalog *catalog, const struct ps_names **names, struct ps_error *error)
{
	*names = &catalog->user_events;
	if (!catalog->knows_user_events &&
	    (ps_context_read_csv(&catalog->context, error) ||
	     ps_find_user_events(&catalog->context, &catalog->user_events, error)))
		return (int)error->cause;
	catalog->knows_user_events = true;
	return PS_OK;
}

static int resolve_native(struct ps_catalog *catalog, enum ps_side side, const char *name,
                          struct ps_meaning *meaning, struct ps_error *error)
{
	meaning->side = side;
	meaning->count = 1;
	return ps_natives_plan(&catalog->context, side, name, meaning->plans, error);
}

static bool is_unknown(int cause)
{
	return cause == PS_NO_EVENT || cause == PS_NO_PMU;
}

/* As in PAPI, the uncore side gets the names that are left. Its refusal counts if the name is its own. */
static int resolve_either(struct ps_catalog *catalog, const char *name, struct ps_meaning *meaning,
                          struct ps_error *error)
{
	const char *core = ps_text_after(name, "perf_event:::"),
	           *uncore = ps_text_after(name, "perf_event_uncore:::");
	const char *colons = strstr(name, ":::");
	struct ps_error second;

	if (core || uncore)
		return resolve_native(catalog, core ? PS_SIDE_CORE : PS_SIDE_UNCORE, core ? core : uncore,
		                      meaning, error);
	if (colons && colons > name)
		return ps_fail(error, PS_UNSUPPORTED, "%.128s belongs to PAPI's component %.*s", name,
		               (int)(colons - name), name);
	if (ps_natives_is_uncore(&catalog->context, name))
		return resolve_native(catalog, PS_SIDE_UNCORE, name, meaning, error);

	int cause = resolve_native(catalog, PS_SIDE_CORE, name, meaning, error);
	if (!is_unknown(cause) || ps_text_after(name, "concept::"))
		return cause;

	int other = resolve_native(catalog, PS_SIDE_UNCORE, name, meaning, &second);
	bool knows_name = other && (other != PS_NO_EVENT || second.errnum);
	if (knows_name)
		*error = second;
	return other && !knows_name ? cause : other;
}

static int resolve_user_event(struct ps_catalog *catalog, const struct ps_definition *line,
                              struct ps_meaning *meaning, struct ps_error *error)
{
	const struct ps_names *placed;

	if (ps_catalog_user_events(catalog, &placed, error) ||
	    ps_resolve_user_event(&catalog->context, line, meaning, error))
		return (int)error->cause;
	if (ps_names_have(placed, line->name))
		return PS_OK;
	ps_fail(error, PS_NO_EVENT, "PAPI has room for %d user events, and %s is not among the first",
	        PS_MAX_USER_EVENTS, line->name);
	return ps_definition_blame(line, error);
}

static int resolve_any(struct ps_catalog *catalog, const char *name, struct ps_meaning *meaning,
                       struct ps_error *error)
{
	struct ps_context *context = &catalog->context;
	const char *preset = ps_preset_named(name);

	if (ps_context_read_csv(context, error))
		return (int)error->cause;
	if (preset)
		return ps_resolve_preset(context, preset, meaning, error);

	const struct ps_definition *line = *name ? ps_definition_named(context->user_lines.last, name) : NULL;
	if (line)
		return resolve_user_event(catalog, line, meaning, error);
	if (!ps_text_after(name, "PAPI_"))
		return resolve_either(catalog, name, meaning, error);
	if (strchr(name, ':'))
		return ps_fail_plainly(error, PS_BAD_QUALIFIER, "a preset takes no qualifiers");
	return ps_fail(error, PS_NO_EVENT, "PAPI has no preset %.128s", name);
}

int ps_catalog_resolve(struct ps_catalog *catalog, enum ps_side side, const char *name,
                       struct ps_meaning *out, struct ps_error *error)
{
	*out = (struct ps_meaning){0};

	int cause = side == PS_ANY_SIDE ? resolve_any(catalog, name, out, error)
	                                : resolve_native(catalog, side, name, out, error);
	if (cause)
		ps_meaning_free(out);
	return cause;
}

static bool leads_to(struct ps_catalog *catalog, const char *name, const struct ps_counter *counter)
{
	struct ps_meaning meaning;
	struct ps_error ignored;

	if (ps_catalog_resolve(catalog, PS_SIDE_CORE, name, &meaning, &ignored))
		return false;

	const struct ps_plan *plan = meaning.plans[0];
	bool is_same = plan->count == 1 && plan->counters->pmu == counter->pmu &&
	               plan->counters->weight == 1 && plan->divisor == 1 &&
	               ps_encoding_equal(&plan->counters->encoding, &counter->encoding);
	ps_meaning_free(&meaning);
	return is_same;
}

bool ps_catalog_name_counter(struct ps_catalog *catalog, const struct ps_counter *counter, size_t longest,
                             struct ps_text *name)
{
	ps_each_source (open, &catalog->context)
		if (open->source->name_counter && open->source->name_counter(open->state, counter, name) &&
		    name->length <= longest && leads_to(catalog, name->data, counter))
			return true;
	ps_text_clear(name);
	ps_text_format(name, "perf_raw::r%04" PRIx64, counter->encoding.config[0]);
	return leads_to(catalog, name->data, counter);
}

int ps_catalog_prefixes(struct ps_catalog *catalog, enum ps_side side, const char **names, size_t room,
                        size_t *count, struct ps_error *error)
{
	struct ps_prefixes prefixes = {.names = names, .room = room, .side = side};

	for (int round = 0; round < 2; round++, prefixes.wants_units = true)
		ps_each_source (open, &catalog->context)
			if (open->source->add_prefixes &&
			    open->source->add_prefixes(&catalog->context, open->state, &prefixes, error))
				return (int)error->cause;
	*count = prefixes.count;
	return PS_OK;
}

int ps_catalog_list(struct ps_catalog *catalog, enum ps_side side, const struct ps_entry **entries,
                    size_t *count, struct ps_error *error)
{
	struct ps_list *list = &catalog->lists[side];

	if (!list->is_made && ps_list_make(list, &catalog->context, side, error))
		return (int)error->cause;
	*entries = list->entries;
	*count = list->count;
	return PS_OK;
}

int ps_catalog_check_lists(struct ps_catalog *catalog, size_t *count, struct ps_error *error)
{
	const struct ps_list_event *event;
	int cause = ps_lists_all(catalog->context.lists, &event, error);

	for (*count = 0; event; event = event->next)
		++*count;
	return cause;
}

/* A line serves as an operand of later ones, or gives a name its meaning unless a later one does. */
static int review_line(struct ps_catalog *catalog, const struct ps_csv *csv, const struct ps_definition *line,
                       struct ps_error *error)
{
	bool is_for_presets = csv == &catalog->context.preset_lines, is_preset = ps_preset_named(line->name);
	struct ps_meaning meaning = {0};

	if (line->mistake) {
		ps_fail_plainly(error, PS_INVALID, line->mistake);
	} else if (is_for_presets != is_preset) {
		if (ps_is_operand_of_later(line))
			return PS_OK;
		ps_fail(error, PS_INVALID,
		        is_preset ? "%s is a preset, and belongs in PAPI_CSV_EVENT_FILE"
		                  : "PAPI has no preset %s",
		        line->name);
	} else {
		int cause = ps_definition_named(csv->last, line->name) == line
		                    ? ps_catalog_resolve(catalog, PS_ANY_SIDE, line->name, &meaning, error)
		                    : ps_resolve_user_event(&catalog->context, line, &meaning, error);

		ps_meaning_free(&meaning);
		return cause;
	}
	return ps_definition_blame(line, error);
}

static void review_csv(struct ps_catalog *catalog, const struct ps_csv *csv, const char *path,
                       const struct ps_reporter *reporter)
{
	struct ps_error error;

	if (!csv->first && csv->passed_over) {
		ps_fail(&error, PS_INVALID,
		        "%s:%d: nothing in the file applies, as no CPU line names a PMU that libpfm4 finds "
		        "here; "
		        "\"CPU,perf\" applies everywhere",
		        path, csv->passed_over);
		reporter->report(reporter->context, NULL, error.text);
	}
	for (const struct ps_definition *line = csv->first; line; line = line->later) {
		const char *preset = ps_preset_named(line->name);
		const char *subject = preset ? preset + strlen("PAPI_") : line->name;

		if (review_line(catalog, csv, line, &error))
			reporter->report(reporter->context, *subject ? subject : NULL, error.text);
	}
}

void ps_catalog_review(struct ps_catalog *catalog, const struct ps_reporter *reporter)
{
	struct ps_context *context = &catalog->context;
	struct ps_error error;

	if (context->settings.tables) {
		ps_tables_report_strays(context->settings.tables, reporter);
		ps_concepts_review(context, reporter);
	}
	if (ps_context_read_csv(context, &error)) {
		reporter->report(reporter->context, NULL, error.text);
		return;
	}
	if (context->settings.preset_file)
		review_csv(catalog, &context->preset_lines, context->settings.preset_file, reporter);
	review_csv(catalog, &context->user_lines, context->settings.user_file, reporter);
}
