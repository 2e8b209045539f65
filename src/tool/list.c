/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tool/metric/listing.h"
#include "tool/name.h"
#include "tool/terminal.h"
#include "tool/text.h"

/* The list has a part for each origin of natives, and then one for what CSV files define. */
enum {
	DEFINED = PS_ORIGINS,
	PARTS
};

/* The preset that stands for a concept's entry, if PAPI offers it here. */
static json_t *preset_of(const struct tool_call *call, const char *name)
{
	const struct ps_concept *concept = tool_concept_of(name);
	char *preset = concept ? tool_format("PAPI_%s", concept->name) : NULL;
	struct ps_meaning meaning = {0};
	struct ps_error error;
	bool is_offered = preset && ps_preset_named(preset) &&
	                  !ps_catalog_resolve(call->catalog, PS_ANY_SIDE, preset, &meaning, &error) &&
	                  !meaning.expression;
	json_t *json = tool_json_text(is_offered ? preset : NULL);

	ps_meaning_free(&meaning);
	free(preset);
	return json;
}

static bool matches(const json_t *event, const char *pattern)
{
	const char *name = tool_text_at(event, "name");
	size_t length;
	const char *names[] = {name, tool_stem(name, &length), tool_text_at(event, "preset")};
	bool is_glob = strpbrk(pattern, "*?[");
	bool found = !is_glob && strcasestr(tool_text_at(event, "description"), pattern);

	for (size_t i = 0; i < PS_COUNT(names); i++)
		found |= is_glob ? !fnmatch(pattern, names[i], FNM_CASEFOLD)
		                 : strcasestr(names[i], pattern) != NULL;
	return found;
}

/* Resolves an entry that needs an option with the first that completes it. */
static void complete(const struct tool_call *call, enum ps_side side, const struct ps_entry *entry,
                     struct ps_meaning *meaning)
{
	struct ps_error error;

	for (size_t i = 0; !meaning->count && i < entry->option_count; i++) {
		char *name = tool_format("%s:%s", entry->name, entry->options[i].suffix);

		ps_catalog_resolve(call->catalog, side, name, meaning, &error);
		free(name);
	}
}

static json_t *options_of(const struct ps_entry *entry)
{
	json_t *options = json_array();

	for (size_t i = 0; i < entry->option_count; i++)
		json_array_append_new(
		        options, json_pack("{soso}", "suffix", tool_json_text(entry->options[i].suffix),
		                           "description", tool_json_text(entry->options[i].description)));
	return options;
}

static json_t *describe(const struct ps_entry *entry, enum ps_side side, const struct ps_meaning *meaning,
                        json_t *preset, bool needs_option)
{
	return json_pack(
	        "{so so ss so so so so sb sb sb so}", "name", tool_json_text(entry->name), "preset", preset,
	        "component", side == PS_SIDE_CORE ? "perf_event" : "perf_event_uncore", "description",
	        tool_json_text(entry->description), "units", tool_json_text(entry->units), "scope",
	        tool_json_text(meaning->count ? tool_scope_of(meaning->plans, meaning->count) : NULL),
	        "core_pmus", tool_core_pmus_of(meaning->plans, meaning->count), "exact",
	        tool_is_exact(meaning), "needs_option", needs_option, "needs_multiplexing",
	        entry->needs_multiplexing, "options", options_of(entry));
}

static json_t *describe_native(const struct tool_call *call, enum ps_side side, const struct ps_entry *entry)
{
	struct ps_meaning meaning;
	struct ps_error error;
	bool needs_option = ps_catalog_resolve(call->catalog, side, entry->name, &meaning, &error) != PS_OK;

	complete(call, side, entry, &meaning);

	json_t *event = describe(entry, side, &meaning, preset_of(call, entry->name), needs_option);
	ps_meaning_free(&meaning);
	return event;
}

/* A preset that is a weighted sum is listed as its concept. */
static void add_defined(const struct tool_call *call, const char *name, json_t *events)
{
	struct ps_meaning meaning;
	struct ps_error error;
	struct ps_text formula;

	if (!ps_catalog_resolve(call->catalog, PS_ANY_SIDE, name, &meaning, &error) && meaning.expression) {
		const struct ps_definition *line = meaning.definition;
		const char *text = line->long_description ? line->long_description : line->short_description;

		ps_expression_write_infix(meaning.expression, &formula);
		json_array_append_new(events,
		                      describe(&(struct ps_entry){.name = name,
		                                                  .description = text ? text : formula.data,
		                                                  .units = ""},
		                               PS_SIDE_CORE, &meaning, tool_json_text(ps_preset_named(name)),
		                               false));
	}
	ps_meaning_free(&meaning);
}

static int list_defined(const struct tool_call *call, json_t *events)
{
	const struct ps_names *user_events;
	struct ps_error error;

	if (ps_catalog_user_events(call->catalog, &user_events, &error))
		return tool_fail(call, "%s", error.text);
	for (size_t i = 0; i < ps_preset_count; i++)
		add_defined(call, ps_presets[i], events);
	for (size_t i = 0; i < user_events->count; i++)
		add_defined(call, user_events->names[i], events);
	return TOOL_OK;
}

static void add_core_types(struct tool_table *table, const struct tool_call *call, const json_t *event)
{
	const json_t *pmus = json_object_get(event, "core_pmus");
	size_t types = ps_machine_core_count(call->machine);
	char *names = tool_joined(pmus, ",");

	if (types < 2 || !*names)
		tool_table_cell(table, TOOL_PLAIN, "%s", "");
	else if (json_array_size(pmus) == types)
		tool_table_cell(table, TOOL_GOOD, "all");
	else
		tool_table_cell(table, TOOL_WARN, "%s", names);
	free(names);
}

/* Most qualifiers are common to many events, and are described only the first time. */
static void add_options(struct tool_table *table, const json_t *options, json_t *described)
{
	char *others = NULL;
	json_t *option;

	tool_each (option, options) {
		const char *suffix = tool_text_at(option, "suffix");

		if (strchr(suffix, '=') && json_equal(json_object_get(described, suffix), option)) {
			tool_append(&others, " :%s", suffix);
			continue;
		}
		json_object_set(described, suffix, option);
		tool_table_note(table, ":%s  %s", suffix, tool_text_at(option, "description"));
	}
	if (others)
		tool_table_note(table, "As above:%s", others);
	free(others);
}

static void add_row(struct tool_table *table, const struct tool_call *call, const json_t *event)
{
	const char *name = tool_text_at(event, "name");
	bool is_exact = tool_flag_at(event, "exact");
	struct ps_text note;

	ps_text_clear(&note);
	if (*tool_text_at(event, "preset") && !strstr(name, ":pmu="))
		ps_text_add(&note, "preset");
	if (!is_exact)
		ps_text_join(&note, ", ", "approximate");
	if (tool_flag_at(event, "needs_multiplexing"))
		ps_text_join(&note, ", ", "needs multiplexing");
	tool_table_cell(table, TOOL_PLAIN, "%s%s", name, tool_flag_at(event, "needs_option") ? ":..." : "");
	add_core_types(table, call, event);
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(event, "scope"));
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(event, "units"));
	tool_table_cell(table, is_exact ? TOOL_PLAIN : TOOL_WARN, "%s", note.data);
	if ((tool_option(call, "long") || call->operands[0]) && *tool_text_at(event, "description"))
		tool_table_note(table, "%s", tool_text_at(event, "description"));
}

/* A table for each part, as their names differ much in length. */
static void print(const struct tool_call *call, json_t *const *parts, const json_t *document)
{
	static const char *const headings[PARTS] = {
	        [PS_ORIGIN_PORTABLE] = "Portable event|Core types|Scope|Units|Note",
	        [PS_ORIGIN_KERNEL] = "Kernel's event|Core types|Scope|Units|Note",
	        [PS_ORIGIN_VENDOR] = "Vendor's event|Core types|Scope|Units|Note",
	        [PS_ORIGIN_LIST] = "Imported event|Core types|Scope|Units|Note",
	        [DEFINED] = "Defined event|Core types|Scope|Units|Note",
	};
	json_t *described = json_object(), *event;
	size_t printed = json_array_size(json_object_get(document, "metrics"));

	if (printed)
		tool_metrics_list(document, tool_option(call, "long") || call->operands[0]);
	for (size_t part = 0; part < PARTS; part++) {
		if (!json_array_size(parts[part]))
			continue;

		struct tool_table *table = tool_table_new(headings[part]);
		tool_each (event, parts[part]) {
			add_row(table, call, event);
			if (tool_option(call, "long"))
				add_options(table, json_object_get(event, "options"), described);
		}
		if (printed++)
			putchar('\n');
		tool_table_print(table, stdout, 0);
	}
	json_decref(described);
}

/* On standard error, so that the list stays a list. */
static void say_what_is_missing(const struct tool_call *call)
{
	struct ps_error error;

	fflush(stdout);
	if (ps_catalog_access(call->catalog, PS_SIDE_CORE, &error))
		tool_paragraph(stderr, TOOL_WARN, 0,
		               "No hardware events are listed; 'pmuscope doctor' says why.");
	else if (ps_catalog_access(call->catalog, PS_SIDE_UNCORE, &error) == PS_NO_PERMISSION)
		tool_paragraph(stderr, TOOL_WARN, 0,
		               "No uncore events are listed; 'pmuscope doctor' says why.");

	json_t *mistakes = tool_mistakes(call, NULL);
	if (json_array_size(mistakes))
		tool_paragraph(stderr, TOOL_WARN, 0,
		               "Some of your tables' or CSV files' lines have no effect; 'pmuscope doctor' "
		               "says why.");
	json_decref(mistakes);
}

/* Sets *events to NULL if the machine is not a snapshot's. */
static int load_recorded(const struct tool_call *call, json_t **events)
{
	const char *snapshot = ps_prober_snapshot(call->prober);
	char *path = snapshot ? tool_format("%s/" TOOL_LIBPFM4_FILE, snapshot) : NULL;
	int status = TOOL_OK;
	json_error_t error;
	struct stat file;

	*events = NULL;
	if (path && !stat(path, &file)) {
		json_t *document = S_ISREG(file.st_mode) ? json_load_file(path, 0, &error) : NULL;

		*events = json_incref(json_object_get(document, "events"));
		if (!json_is_array(*events))
			status = tool_fail(call, "%s is not a list of events", path);
		json_decref(document);
	}
	free(path);
	return status;
}

int tool_list_events(const struct tool_call *call, enum ps_origin origin, json_t *events)
{
	const struct ps_entry *entries;
	json_t *recorded = NULL;
	struct ps_error error;
	size_t count;
	int status = origin == PS_ORIGIN_VENDOR ? load_recorded(call, &recorded) : TOOL_OK;

	if (status || recorded) {
		json_array_extend(events, recorded);
		json_decref(recorded);
		return status;
	}
	for (enum ps_side side = PS_SIDE_CORE; side < PS_SIDES; side++) {
		if (ps_catalog_list(call->catalog, side, &entries, &count, &error))
			return tool_fail(call, "%s", error.text);
		for (size_t i = 0; i < count; i++)
			if (entries[i].origin == origin)
				json_array_append_new(events, describe_native(call, side, &entries[i]));
	}
	return TOOL_OK;
}

static int gather(const struct tool_offer *offer, size_t part, json_t *events)
{
	const struct tool_call *call = offer->call;
	json_t *all = json_array(), *event;
	int status =
	        part == DEFINED ? list_defined(call, all) : tool_list_events(call, (enum ps_origin)part, all);
	char *pattern = call->operands[0] ? tool_pattern_of(call, call->operands[0]) : NULL;

	tool_each (event, all)
		if (!pattern || matches(event, pattern) ||
		    tool_offer_uses(offer, tool_text_at(event, "name")))
			json_array_append(events, event);
	free(pattern);
	json_decref(all);
	return status;
}

static int list(struct tool_offer *offer)
{
	const struct tool_call *call = offer->call;
	json_t *events = json_array(), *document = json_pack("{so}", "events", events), *parts[PARTS] = {0};
	struct ps_error error;
	int status = TOOL_OK;

	ps_prober_begin_batch(call->prober);
	json_object_update_new(document, tool_metrics_matching(offer, call->operands[0]));
	for (size_t part = 0; !status && part < PARTS; part++) {
		parts[part] = json_array();
		status = gather(offer, part, parts[part]);
		json_array_extend(events, parts[part]);
	}
	ps_prober_end_batch(call->prober);
	if (!status && call->json)
		tool_json_print(stdout, document, false);
	else if (!status)
		print(call, parts, document);
	for (size_t part = 0; part < PARTS; part++)
		json_decref(parts[part]);
	if (!status && ps_catalog_check_lists(call->catalog, &(size_t){0}, &error))
		status = tool_fail(call, "no imported events are listed: %s", error.text);
	if (!status && call->operands[0] && !json_array_size(events) && !offer->chosen_count)
		status = tool_fail(call, "no event matches '%s'", call->operands[0]);
	if (!call->json)
		say_what_is_missing(call);
	json_decref(document);
	return status;
}

static int run(struct tool_call *call)
{
	bool has_groups = tool_option(call, "papi-events");
	struct tool_offer offer = {.call = call};

	if (has_groups && call->operands[0])
		return tool_misused(
		        call, "--papi-events takes its groups with commas between them, and no pattern");
	if (has_groups)
		return tool_list_papi_events(call);

	int status = tool_offer_open(&offer);
	if (!status)
		status = list(&offer);
	tool_offer_close(&offer);
	return status;
}

const struct tool_verb tool_list = {
        .name = "list",
        .operands = "[PATTERN]",
        .summary = "List the metrics and events that this user can count here",
        .details = "A PATTERN with * ? or [ must match a name; any other is looked for in names and "
                   "descriptions. Letter case is ignored. An event that ends in ':...' needs one of the unit "
                   "masks or parameters that --long shows.",
        .options =
                (const struct tool_option[]){
                        {"long", 'l', NULL, "Show descriptions, unit masks and qualifiers"},
                        {"papi-events", 0, "GROUPS",
                         "Print the value of PAPI_EVENTS that those groups need here"},
                        {0}},
        .most = 1,
        .run = run,
};
