/* SPDX-License-Identifier: BSD-3-Clause */
/* Arm's own lists: one file for each core, which names it. */
#include "tool/import/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/import/event.h"

enum {
	PART_BITS = 12
};

/* Some have a code and no name, or are only signals to the trace unit. */
static void add_event(struct import *import, struct import_list *list, const json_t *event)
{
	const char *name = tool_text_at(event, "name");
	uint64_t code;

	if (!*name || !json_object_get(event, "code"))
		return;

	char *terms = import_number_at(event, "code", &code) ? tool_format("event=0x%" PRIx64, code)
	                                                     : tool_format("!its code is no number");
	import_add_event(import, list,
	                 (const char *[]){name, "", "", terms, "", tool_text_at(event, "description")});
	free(terms);
}

static int add_list(struct import *import, const char *path, const json_t *document)
{
	const json_t *events = json_object_get(document, "events");
	const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	struct import_list *list;
	json_t *event;
	uint64_t core;
	bool is_new;

	if (!json_is_array(events) || !json_object_get(document, "cpuid"))
		return PS_OK;
	if (!import_number_at(document, "cpuid", &core))
		return ps_fail(&import->error, PS_INVALID, "%s: cpuid should be a number such as 0x41d0c",
		               path);

	char *name = tool_format("arm-%.*s", (int)(strlen(file) - strlen(".json")), file);
	char *match = tool_format("arm 0x%" PRIx64 " 0x%" PRIx64, core >> PART_BITS,
	                          core & ((1U << PART_BITS) - 1));
	int cause = import_list_for(import, name, path, &list, &is_new);

	if (!cause && is_new) {
		import_add_match(list, match);
		tool_each (event, events)
			add_event(import, list, event);
	}
	free(name);
	free(match);
	return cause;
}

/* Other JSON files are none of our business, and need not be well formed. */
int import_arm(struct import *import, const char *path)
{
	json_t *document;
	char *text;

	if (import_load_text(import, path, &text))
		return (int)import->error.cause;

	bool names_core = strstr(text, "\"cpuid\"");
	if (!*text)
		import_note(import, "left out %s, which is empty", path);
	free(text);
	if (!names_core)
		return PS_OK;
	if (import_load_json(import, path, &document))
		return (int)import->error.cause;

	int cause = add_list(import, path, document);
	json_decref(document);
	return cause;
}
