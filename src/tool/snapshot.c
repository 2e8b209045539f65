/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "pmuscope-version.h"
#include "probe/record.h"
#include "tool/list.h"
#include "tool/terminal.h"
#include "tool/text.h"

static void print(const char *folder)
{
	char *quoted = tool_quoted(folder),
	     *command = tool_format("  PMUSCOPE_SYSROOT=%s pmuscope topology", quoted);

	puts("The snapshot holds no host name and no serial number. To replay it:");
	tool_print(stdout, TOOL_BOLD, command);
	putchar('\n');
	free(command);
	free(quoted);
}

static int save(const struct tool_call *call, const char *name, const char *text)
{
	char *path = tool_format("%s/%s", call->operands[0], name);
	FILE *file = fopen(path, "wxe");
	bool is_written = file && fprintf(file, "%s\n", text) >= 0;
	int status = TOOL_OK;

	if ((file && fclose(file)) || !is_written)
		status = tool_fail(call, "cannot write %s: %s", path, strerror(errno));
	free(path);
	return status;
}

/* For whoever reads the report; nothing replays them. */
static int save_capabilities(const struct tool_call *call)
{
	char *strings = tool_format("# pmuscope " PMUSCOPE_VERSION);

	for (size_t i = 0; i < ps_capabilities_count(call->capabilities); i++) {
		const struct ps_capability *capability = ps_capabilities_at(call->capabilities, i);

		if (capability)
			tool_append(&strings, "\n%s", capability->string);
	}

	int status = save(call, "capabilities", strings);
	free(strings);
	return status;
}

/* Making the list puts every event to the kernel, and so fills the prober's record too. */
static int save_answers(const struct tool_call *call)
{
	json_t *events = json_array(), *document = json_pack("{so}", "events", events);
	int status = tool_list_events(call, PS_ORIGIN_VENDOR, events);
	char *text = tool_need(json_dumps(document, JSON_INDENT(1)));

	if (!status)
		status = save(call, TOOL_LIBPFM4_FILE, text);
	if (!status && ps_prober_record(call->prober))
		status = save(call, PS_RECORD_FILE, ps_prober_record(call->prober));
	free(text);
	json_decref(document);
	return status ? status : save_capabilities(call);
}

static int run(struct tool_call *call)
{
	const char *folder = call->operands[0];
	struct ps_error error;

	if (ps_prober_start_record(call->prober, &error) ||
	    ps_machine_snapshot(call->machine, folder, &error))
		return tool_fail(call, "%s", error.text);
	if (save_answers(call))
		return TOOL_FAILED;

	json_t *document =
	        json_pack("{sosi}", "folder", tool_json_text(folder), "snapshot_format", PS_SNAPSHOT_FORMAT);
	if (call->json)
		tool_json_print(stdout, document, false);
	else
		print(folder);
	json_decref(document);
	return TOOL_OK;
}

const struct tool_verb tool_snapshot = {
        .name = "snapshot",
        .operands = "DIR",
        .summary = "Copy the machine's description, for a bug report",
        .details =
                "DIR must be new or empty. With PMUSCOPE_SYSROOT=DIR, topology, list and explain then answer "
                "as on this machine.",
        .least = 1,
        .most = 1,
        .run = run,
};
