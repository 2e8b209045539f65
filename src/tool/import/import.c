/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/import/import.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tool/terminal.h"
#include "tool/tool.h"

static const char map_name[] = "mapfile.csv";

/* Drops the lists that have no event, such as a folder of metrics, and counts the others. */
static size_t keep_filled(struct import *import)
{
	size_t count = 0;

	for (struct import_list **link = &import->lists, *list; (list = *link);) {
		if (list->rows.count) {
			link = &list->next;
			count++;
		} else {
			*link = list->next;
			import_list_free(list);
		}
	}
	return count;
}

static bool is_nested(const struct ps_names *maps, const char *path)
{
	for (size_t i = 0; i < maps->count; i++)
		if (maps->names[i] != path &&
		    !strncmp(maps->names[i], path, strlen(maps->names[i]) - strlen(map_name)))
			return true;
	return false;
}

static int read_files(struct import *import, const char *path)
{
	struct ps_names maps = {0}, others = {0};
	int cause = import_find_files(import, path, map_name, &maps);

	for (size_t i = 0; !cause && i < maps.count; i++)
		cause = import_map(import, maps.names[i], is_nested(&maps, maps.names[i]));
	if (!cause)
		cause = import_find_files(import, path, "*.json", &others);
	for (size_t i = 0; !cause && i < others.count; i++)
		cause = import_arm(import, others.names[i]);
	ps_names_free(&others);
	ps_names_free(&maps);
	return cause;
}

/* Some of Arm's files name no core, and a shell's pattern has those too. They fail only if all add nothing.
 */
static int read_operand(struct import *import, const char *path, bool is_last)
{
	size_t before = keep_filled(import);

	if (read_files(import, path))
		return (int)import->error.cause;
	if (keep_filled(import) > before)
		return PS_OK;
	if (!fnmatch("*.json", path, FNM_CASEFOLD) && (before || !is_last)) {
		import_note(import, "%s adds no list", path);
		return PS_OK;
	}
	return ps_fail(
	        &import->error, PS_INVALID,
	        "%s has no lists to add; name an unpacked folder with Intel's or Linux's mapfile.csv and the "
	        "files that it names, or with Arm's JSON files",
	        path);
}

static json_t *describe(const struct import *import, const char *folder)
{
	json_t *lists = json_array();

	for (const struct import_list *list = import->lists; list; list = list->next) {
		json_t *matches = json_array();

		for (size_t i = 0; i < list->matches.count; i++)
			json_array_append_new(matches, tool_json_text(list->matches.names[i]));
		json_array_append_new(lists, json_pack("{ss so sI sI so}", "name", list->name, "source",
		                                       tool_json_text(list->source), "events",
		                                       (json_int_t)list->rows.count, "uncountable",
		                                       (json_int_t)list->uncountable, "matches", matches));
	}
	return json_pack("{so si so sO}", "folder", tool_json_text(folder), "list_format", PS_LIST_FORMAT,
	                 "lists", lists, "notes", import->notes);
}

static void print(const json_t *document, bool is_read)
{
	struct tool_table *table = tool_table_new("List|>Events|>Uncountable");
	const json_t *lists = json_object_get(document, "lists");
	char *real = realpath(tool_text_at(document, "folder"), NULL),
	     *folder = tool_quoted(real ? real : tool_text_at(document, "folder"));
	json_t *list;

	tool_each (list, lists) {
		long long uncountable = tool_number_at(list, "uncountable");

		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(list, "name"));
		tool_table_cell(table, TOOL_PLAIN, "%lld", tool_number_at(list, "events"));
		tool_table_cell(table, TOOL_WARN, "%.0lld", uncountable);
	}
	tool_table_print(table, stdout, 0);

	char *line = tool_format(
	        is_read ? "The lists are in %s." : "To use the lists: export PMUSCOPE_LISTS=%s", folder);
	tool_print(stdout, TOOL_BOLD, line);
	putchar('\n');
	free(line);
	free(folder);
	free(real);
}

static void print_notes(const struct import *import)
{
	json_t *note;

	fflush(stdout);
	tool_each (note, import->notes) {
		tool_print(stderr, TOOL_WARN, json_string_value(note));
		fputc('\n', stderr);
	}
}

static int run(struct tool_call *call)
{
	const char *folder = tool_option(call, "output") ? tool_option(call, "output") : call->settings.lists;

	if (!*folder)
		return tool_misused(call, "--output needs a folder");

	struct import import = {.notes = json_array()};
	int cause = PS_OK;
	for (char **operand = call->operands; *operand && !cause; operand++)
		cause = read_operand(&import, *operand, !operand[1]);
	if (!cause && !(cause = import_write(&import, folder))) {
		json_t *document = describe(&import, folder);

		if (call->json)
			tool_json_print(stdout, document, false);
		else
			print(document, !strcmp(folder, call->settings.lists));
		json_decref(document);
	}
	if (cause || !call->json)
		print_notes(&import);
	for (struct import_list *list; (list = import.lists); import_list_free(list))
		import.lists = list->next;
	json_decref(import.notes);
	return cause ? tool_fail(call, "%s", import.error.text) : TOOL_OK;
}

const struct tool_verb tool_import = {
        .name = "import",
        .operands = "LISTS...",
        .summary = "Convert vendors' event lists, so that their names can be counted",
        .details = "LISTS is a folder that holds, at any depth, Intel's perfmon, Arm's data, or Linux's "
                   "tools/perf/pmu-events. The lists join those of earlier imports, and replace their "
                   "namesakes.",
        .options =
                (const struct tool_option[]){
                        {"output", 'o', "DIR",
                         "Write there, and not to PMUSCOPE_LISTS or the installation's folder"},
                        {0}},
        .least = 1,
        .most = INT_MAX,
        .needs_no_machine = true,
        .run = run,
};
