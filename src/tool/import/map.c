/* SPDX-License-Identifier: BSD-3-Clause */
/* A mapfile.csv. A line of Intel's names a file of events, and one of Linux's a folder of them. */
#include "tool/import/import.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "kernel/file.h"
#include "table/file.h"
#include "tool/import/event.h"
#include "tool/import/pattern.h"

enum column {
	PROCESSORS,
	VERSION,
	FILE_NAME,
	EVENT_TYPE,
	CORE_TYPE,
	NATIVE_MODEL,
	CORE_ROLE,
	COLUMNS
};

struct map {
	struct import *import;
	const char *path;
	char *folder;
	int line;
	json_t *taken, *absent;
	json_t *standard; /* the architecture's events, by their names in lower case; NULL until one is needed
	                   */
	bool is_arm;
};

static const struct {
	const char *role, *pmu;
} roles[] = {{"Core", "cpu_core"}, {"Atom", "cpu_atom"}, {"LowPower_Atom", "cpu_lowpower"}};

/* Older files of Intel's, and Linux's, are only the array. Other files beside Linux's have none. */
static int load_events(struct map *map, const char *path, bool is_required, json_t *events)
{
	json_t *document;

	if (import_load_json(map->import, path, &document))
		return (int)map->import->error.cause;

	json_t *array = json_is_array(document) ? document : json_object_get(document, "Events");
	bool has_events = !json_array_extend(events, array);

	json_decref(document);
	return has_events || !is_required
	               ? PS_OK
	               : ps_fail(&map->import->error, PS_INVALID, "%s has no array \"Events\"", path);
}

/* Loads the files directly in a folder, or else those in any folder "sys" below it. */
static int load_folder(struct map *map, const char *folder, bool wants_system, json_t *events)
{
	struct ps_names files = {0};
	int cause = import_find_files(map->import, folder, "*.json", &files);

	for (size_t i = 0; !cause && i < files.count; i++) {
		const char *below = files.names[i] + strlen(folder);

		if (wants_system ? strstr(below, "/sys/") != NULL : !strchr(below + 1, '/'))
			cause = load_events(map, files.names[i], false, events);
	}
	ps_names_free(&files);
	return cause;
}

static char *key_of(const char *name)
{
	char *key = tool_format("%s", name);

	ps_to_lower(key);
	return key;
}

static int load_standard(struct map *map)
{
	json_t *events = json_array(), *event;
	int cause = load_folder(map, map->folder, false, events);

	map->standard = json_object();
	tool_each (event, events) {
		char *key = key_of(tool_text_at(event, json_object_get(event, "EventName") ? "EventName"
		                                                                           : "MetricName"));

		json_object_set(map->standard, key, event);
		free(key);
	}
	json_decref(events);
	return cause;
}

/* An event with ArchStdEvent takes from the architecture's whatever it does not say itself. */
static int complete(struct map *map, const struct import_list *list, const json_t *events)
{
	json_t *event;

	tool_each (event, events) {
		const char *name = tool_text_at(event, "ArchStdEvent");

		if (!*name)
			continue;
		if (!map->standard && load_standard(map))
			return (int)map->import->error.cause;

		char *key = key_of(name);
		json_t *standard = json_object_get(map->standard, key);

		free(key);
		if (!standard)
			return ps_fail(&map->import->error, PS_INVALID,
			               "%s uses the ArchStdEvent %.128s, which no file beside %s defines",
			               list->source, name, map->path);
		json_object_update_missing(event, standard);
	}
	return PS_OK;
}

enum content {
	ONE_FILE,
	FOLDER,
	SYSTEM_FOLDERS
};

static int add_list(struct map *map, const char *name, const char *source, enum content content,
                    struct import_list **list)
{
	json_t *events = json_array();
	bool is_new;
	int cause = import_list_for(map->import, name, source, list, &is_new);

	if (!cause && is_new)
		cause = content == ONE_FILE ? load_events(map, source, true, events)
		                            : load_folder(map, source, content == SYSTEM_FOLDERS, events);
	if (!cause && !(cause = complete(map, *list, events)))
		import_events(map->import, *list, events);
	json_decref(events);
	return cause;
}

static const char *pmu_of_role(const char *role)
{
	for (size_t i = 0; i < PS_COUNT(roles); i++)
		if (!ps_compare_caseless(role, roles[i].role))
			return roles[i].pmu;
	return NULL;
}

static int add_matching(struct map *map, const char *name, const char *file, enum content content,
                        const struct ps_names *matches, const char *pmu)
{
	char *source = tool_format("%s/%s", map->folder, file);
	struct import_list *list = NULL;
	int cause = PS_OK;

	if (ps_file_absent(ps_file_find(map->folder, file)))
		json_object_set_new_nocheck(map->absent, file, json_true());
	else
		cause = add_list(map, name, source, content, &list);
	for (size_t i = 0; !cause && list && i < matches->count; i++) {
		char *match = tool_format("%s%s%s", matches->names[i], pmu ? " pmu " : "", pmu ? pmu : "");

		import_add_match(list, match);
		free(match);
	}
	free(source);
	return cause;
}

/* Intel's older files have a version in their names, which must not keep a newer one from replacing them. */
static char *intels_name(const char *file, const char *suffix)
{
	const char *version = strcasestr(file, "_v");

	if (!version || version > suffix || !ps_is_digit(version[2]))
		return tool_format("intel-%.*s", (int)(suffix - file), file);

	const char *rest = version + 2 + strspn(version + 2, "0123456789.");
	return tool_format("intel-%.*s%.*s", (int)(version - file), file,
	                   rest < suffix ? (int)(suffix - rest) : 0, rest);
}

static int take_line(struct map *map, char *const *columns)
{
	const char *type = columns[EVENT_TYPE], *file = columns[FILE_NAME] + strspn(columns[FILE_NAME], "/");
	const char *base = strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
	           *suffix = strcasestr(base, ".json");
	const char *pmu = pmu_of_role(columns[CORE_ROLE]);
	bool is_hybrid = !ps_compare_caseless(type, "hybridcore");
	struct ps_names matches = {0};
	struct ps_error ignored;
	int cause = PS_OK;

	/* The other types are metrics, and the meanings of bits. */
	if (!is_hybrid && ps_compare_caseless(type, "core") != 0 && !ps_text_after(type, "uncore"))
		return PS_OK;

	const char *architecture =
	        import_processors(columns[PROCESSORS], suffix ? NULL : map->taken, &matches);
	if (!architecture || (is_hybrid && !pmu) ||
	    (matches.count && ps_table_check_match(matches.names[0], &ignored))) {
		import_note(map->import,
		            "%s:%d: left out %s: pmuscope cannot tell which processors are %s%s%s", map->path,
		            map->line, file, columns[PROCESSORS], is_hybrid ? " " : "", columns[CORE_ROLE]);
	} else if (matches.count) {
		char *name =
		        suffix ? intels_name(base, suffix) : tool_format("linux-%s-%s", architecture, file);

		map->is_arm |= !strcmp(architecture, "arm64");
		cause = add_matching(map, name, file, suffix ? ONE_FILE : FOLDER, &matches,
		                     is_hybrid ? pmu : NULL);
		free(name);
	}
	ps_names_free(&matches);
	return cause;
}

/* A spreadsheet may have quoted the fields, or put semicolons between them. */
static size_t split(char *line, char **columns)
{
	const char *separator = strchr(line, ',') ? "," : ";\t";
	size_t count = 0;

	for (size_t i = 0; i < COLUMNS; i++) {
		char *field = line ? ps_trim(strsep(&line, separator)) : NULL;
		size_t length = field ? strlen(field) : 0;

		if (length > 1 && field[0] == '"' && field[length - 1] == '"') {
			field[length - 1] = '\0';
			field++;
		}
		count += length > 0;
		columns[i] = field ? field : (char *)"";
	}
	return count;
}

static int take_lines(struct map *map, char *text)
{
	char *columns[COLUMNS];
	int cause = PS_OK;

	for (char *line; !cause && (line = strsep(&text, text && strchr(text, '\n') ? "\n" : "\r"));) {
		map->line++;
		if (!split(line, columns) || *columns[PROCESSORS] == '#' ||
		    !ps_compare_caseless(columns[PROCESSORS], "Family-model"))
			continue;
		if (!*columns[PROCESSORS] || !*columns[FILE_NAME] || !*columns[EVENT_TYPE])
			return ps_fail(
			        &map->import->error, PS_INVALID,
			        "%s:%d: a line has at least the processors, a version, a file and a type",
			        map->path, map->line);
		cause = take_line(map, columns);
	}
	return cause;
}

/* No line names the events of a chip's other units. Each goes by its PMU's identifier instead. */
static int add_system_events(struct map *map)
{
	struct import_list *list;
	int cause = add_list(map, "linux-arm64-sys", map->folder, SYSTEM_FOLDERS, &list);

	if (!cause)
		import_add_match(list, "arm");
	return cause;
}

int import_map(struct import *import, const char *path, bool is_nested)
{
	const char *slash = strrchr(path, '/');
	struct map map = {.import = import, .path = path};
	char *text;

	if (import_load_text(import, path, &text))
		return (int)import->error.cause;
	map.folder = slash ? tool_format("%.*s", (int)(slash - path), path) : tool_format(".");
	map.taken = json_object();
	map.absent = json_object();

	/* Intel's repository keeps faulty maps below its own, to test its scripts. */
	int cause = is_nested && strstr(text, ".json") ? PS_OK : take_lines(&map, text);
	if (!cause && map.is_arm)
		cause = add_system_events(&map);
	if (json_object_size(map.absent))
		import_note(import, "%s: left out %zu lists that it names and that are not there", path,
		            json_object_size(map.absent));
	json_decref(map.standard);
	json_decref(map.absent);
	json_decref(map.taken);
	free(map.folder);
	free(text);
	return cause;
}
