/* SPDX-License-Identifier: BSD-3-Clause */
#include <limits.h>

#include "tool/name.h"
#include "tool/terminal.h"
#include "tool/text.h"

static void add(json_t *list, const struct ps_capability *capability)
{
	if (capability)
		json_array_append_new(list,
		                      json_pack("{sososIsssb}", "string", tool_json_text(capability->string),
		                                "name", tool_json_text(capability->name), "number",
		                                capability->number, "meaning", capability->meaning,
		                                "architectural", capability->is_architectural));
}

static void print_set(const json_t *list, bool architectural, const char *heading)
{
	json_t *capability;

	tool_each (capability, list) {
		if (tool_flag_at(capability, "architectural") != architectural)
			continue;
		if (heading)
			tool_paragraph(stdout, TOOL_BOLD, 0, "%s", heading);
		heading = NULL;
		tool_paragraph(stdout, TOOL_PLAIN, 2, "%s", tool_text_at(capability, "string"));
		tool_paragraph(stdout, TOOL_DIM, 6, "%s", tool_text_at(capability, "meaning"));
	}
}

static int answer(const struct tool_call *call)
{
	json_t *list = json_array(), *document = json_pack("{so}", "capabilities", list), *capability;
	size_t asked = 0;

	for (; call->operands[asked]; asked++) {
		const char *name = call->operands[asked];

		tool_skip_prefix(&name, TOOL_CAPABILITY_PREFIX);
		add(list, ps_capabilities_find(call->capabilities, name));
	}
	for (size_t i = 0; !asked && i < ps_capabilities_count(call->capabilities); i++)
		add(list, ps_capabilities_at(call->capabilities, i));

	if (call->json) {
		tool_json_print(stdout, document, false);
	} else if (tool_option(call, "long")) {
		print_set(list, false, "Architecture-independent");
		print_set(list, true, "Architecture-dependent");
	} else {
		tool_each (capability, list)
			tool_paragraph(stdout, TOOL_PLAIN, 0, "%s", tool_text_at(capability, "string"));
	}

	int status = json_array_size(list) < asked ? TOOL_FAILED : TOOL_OK;
	json_decref(document);
	return status;
}

static int run(struct tool_call *call)
{
	for (char **operand = call->operands; *operand; operand++) {
		const char *name = *operand;
		struct ps_error error;

		tool_skip_prefix(&name, TOOL_CAPABILITY_PREFIX);

		int cause = ps_capability_check(name, &error);
		if (cause == PS_NO_EVENT)
			return tool_misused(call, "%s; the nearest is %s", error.text,
			                    tool_nearest_capability(call, name));
		if (cause)
			return tool_misused(call, "%s", error.text);
	}
	return answer(call);
}

const struct tool_verb tool_caps = {
        .name = "caps",
        .operands = "[NAME[=VALUE]]...",
        .summary = "Print the capability strings that hold for this kernel and user",
        .details = "With names, only those are probed, and the exit status is 1 unless all of them hold. It "
                   "is 2 for a name or value that no capability can have.",
        .options = (const struct tool_option[]){{"long", 'l', NULL, "Say what each means"}, {0}},
        .most = INT_MAX,
        .run = run,
};
