/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/snapshot.h"

#include <stdlib.h>

#include "tool/terminal.h"
#include "tool/text.h"
#include "tool/tool.h"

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

static int run(struct tool_call *call)
{
	const char *folder = call->operands[0];
	struct ps_error error;

	if (ps_machine_snapshot(call->machine, folder, &error))
		return tool_fail(call, "%s", error.text);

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
