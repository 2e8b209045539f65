/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tool/name.h"
#include "tool/terminal.h"
#include "tool/text.h"

static json_t *preset_of(const char *name)
{
	const struct ps_concept *concept = tool_concept_of(name);

	return concept && concept->is_preset ? json_sprintf("PAPI_%s", concept->name) : json_null();
}

static bool has_prefix(const char *name, const char *prefix)
{
	return tool_skip_prefix(&name, prefix) && !strncmp(name, "::", 2);
}

static enum tool_origin origin_of(const struct tool_call *call, const char *name)
{
	if (has_prefix(name, "concept"))
		return TOOL_CONCEPTS;
	for (size_t i = 0; i < ps_machine_pmu_count(call->machine); i++)
		if (has_prefix(name, ps_machine_pmu_family(call->machine, i)))
			return TOOL_KERNEL;
	return has_prefix(name, "perf") || has_prefix(name, "perf_raw") ? TOOL_KERNEL : TOOL_LIBPFM4;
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

/* The plan of the entry alone or, if it needs one, with its first option that completes it. */
static struct ps_plan *plan_of(const struct tool_call *call, enum ps_side side, const struct ps_entry *entry,
                               bool *needs_option)
{
	struct ps_plan *plan = NULL;
	struct ps_error error;

	*needs_option = ps_catalog_plan(call->catalog, side, entry->name, &plan, &error) != PS_OK;
	for (size_t i = 0; !plan && i < entry->option_count; i++) {
		char *name = tool_format("%s:%s", entry->name, entry->options[i].suffix);

		if (ps_catalog_plan(call->catalog, side, name, &plan, &error))
			plan = NULL;
		free(name);
	}
	return plan;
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

static json_t *describe(const struct tool_call *call, enum ps_side side, const struct ps_entry *entry)
{
	bool needs_option;
	struct ps_plan *plan = plan_of(call, side, entry, &needs_option);
	json_t *event = json_pack("{so so ss so so so so sb sb so}", "name", tool_json_text(entry->name),
	                          "preset", preset_of(entry->name), "component",
	                          side == PS_SIDE_CORE ? "perf_event" : "perf_event_uncore", "description",
	                          tool_json_text(entry->description), "units", tool_json_text(entry->units),
	                          "scope", tool_json_text(plan ? tool_scope_of(plan) : NULL), "core_pmus",
	                          plan ? tool_core_pmus_of(plan) : json_array(), "exact",
	                          !plan || !plan->approximation, "needs_option", needs_option, "options",
	                          options_of(entry));

	ps_plan_free(plan);
	return event;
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
	bool is_preset = *tool_text_at(event, "preset") && !strstr(name, ":pmu=");
	bool is_exact = tool_flag_at(event, "exact");

	tool_table_cell(table, TOOL_PLAIN, "%s%s", name, tool_flag_at(event, "needs_option") ? ":..." : "");
	add_core_types(table, call, event);
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(event, "scope"));
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(event, "units"));
	tool_table_cell(table, is_exact ? TOOL_PLAIN : TOOL_WARN, "%s%s%s", is_preset ? "preset" : "",
	                is_preset && !is_exact ? ", " : "", is_exact ? "" : "approximate");
	if ((tool_option(call, "long") || call->operands[0]) && *tool_text_at(event, "description"))
		tool_table_note(table, "%s", tool_text_at(event, "description"));
}

/* A table for each origin, as their names differ much in length. */
static void print(const struct tool_call *call, const json_t *events)
{
	static const char *const headings[] = {
	        [TOOL_CONCEPTS] = "Portable event|Core types|Scope|Units|Note",
	        [TOOL_KERNEL] = "Kernel's event|Core types|Scope|Units|Note",
	        [TOOL_LIBPFM4] = "Vendor's event|Core types|Scope|Units|Note",
	};
	json_t *described = json_object(), *event;

	for (size_t i = 0; (event = json_array_get(events, i));) {
		enum tool_origin origin = origin_of(call, tool_text_at(event, "name"));
		struct tool_table *table = tool_table_new(headings[origin]);

		if (i)
			putchar('\n');
		do {
			add_row(table, call, event);
			if (tool_option(call, "long"))
				add_options(table, json_object_get(event, "options"), described);
			event = json_array_get(events, ++i);
		} while (event && origin_of(call, tool_text_at(event, "name")) == origin);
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
}

/* Sets *events to NULL if the machine is not a snapshot's. */
static int load_recorded(const struct tool_call *call, json_t **events)
{
	char *path = tool_format("%s/" TOOL_LIBPFM4_FILE, ps_machine_root(call->machine));
	int status = TOOL_OK;
	json_error_t error;
	struct stat file;

	*events = NULL;
	if (ps_machine_is_described(call->machine) && !stat(path, &file)) {
		json_t *document = S_ISREG(file.st_mode) ? json_load_file(path, 0, &error) : NULL;

		*events = json_incref(json_object_get(document, "events"));
		if (!json_is_array(*events))
			status = tool_fail(call, "%s is not a list of events", path);
		json_decref(document);
	}
	free(path);
	return status;
}

int tool_list_events(const struct tool_call *call, enum tool_origin origin, json_t *events)
{
	const struct ps_entry *entries;
	json_t *recorded = NULL;
	struct ps_error error;
	size_t count;
	int status = origin == TOOL_LIBPFM4 ? load_recorded(call, &recorded) : TOOL_OK;

	if (status || recorded) {
		json_array_extend(events, recorded);
		json_decref(recorded);
		return status;
	}
	for (enum ps_side side = PS_SIDE_CORE; side < PS_SIDES; side++) {
		if (ps_catalog_list(call->catalog, side, &entries, &count, &error))
			return tool_fail(call, "%s", error.text);
		for (size_t i = 0; i < count; i++)
			if (origin_of(call, entries[i].name) == origin)
				json_array_append_new(events, describe(call, side, &entries[i]));
	}
	return TOOL_OK;
}

static int gather(const struct tool_call *call, json_t *events)
{
	json_t *all = json_array(), *event;
	int status = TOOL_OK;

	for (enum tool_origin origin = 0; !status && origin < TOOL_ORIGINS; origin++)
		status = tool_list_events(call, origin, all);
	tool_each (event, all)
		if (!call->operands[0] || matches(event, call->operands[0]))
			json_array_append(events, event);
	json_decref(all);
	return status;
}

static int run(struct tool_call *call)
{
	json_t *events = json_array(), *document = json_pack("{so}", "events", events);
	int status = gather(call, events);

	if (!status && call->json)
		tool_json_print(stdout, document, false);
	else if (!status)
		print(call, events);
	if (!status && call->operands[0] && !json_array_size(events))
		status = tool_fail(call, "no event matches '%s'", call->operands[0]);
	if (!call->json)
		say_what_is_missing(call);
	json_decref(document);
	return status;
}

const struct tool_verb tool_list = {
        .name = "list",
        .operands = "[PATTERN]",
        .summary = "List the events that this user can count here",
        .details = "A PATTERN with * ? or [ must match a name; any other is looked for in names and "
                   "descriptions. Letter case is ignored. An event that ends in ':...' needs one of the unit "
                   "masks or parameters that --long shows.",
        .options =
                (const struct tool_option[]){
                        {"long", 'l', NULL, "Show descriptions, unit masks and qualifiers"}, {0}},
        .most = 1,
        .run = run,
};
