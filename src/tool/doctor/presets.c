/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of the presets, and of the files in which a site or a user defines more. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/doctor/finding.h"
#include "tool/name.h"
#include "tool/stream.h"
#include "tool/text.h"

static void count_presets(const struct tool_call *call, size_t *available, size_t *partial)
{
	for (size_t i = 0; i < ps_preset_count; i++) {
		struct ps_error error, in_papi;
		struct ps_meaning meaning;

		if (tool_resolve(call, ps_presets[i], &meaning, &in_papi, &error))
			continue;
		*available += !in_papi.cause;
		*partial += in_papi.cause && meaning.plans[0]->coverage == PS_COVERS_SOME;
		ps_meaning_free(&meaning);
	}
}

struct tool_finding tool_check_presets(const struct tool_call *call)
{
	size_t available = 0, partial = 0;
	struct ps_error error;

	count_presets(call, &available, &partial);
	if (!available && ps_catalog_access(call->catalog, PS_SIDE_CORE, &error))
		return (struct tool_finding){0};

	struct tool_finding finding = tool_finding(TOOL_FINE, "%zu preset%s available", available,
	                                           available == 1 ? " is" : "s are");
	if (partial)
		tool_append(&finding.text, ", and %zu more on only some core types", partial);
	tool_append(&finding.text, ".");
	for (size_t i = 0; i < ps_machine_core_count(call->machine); i++) {
		const struct ps_pmu *core = ps_machine_core(call->machine, i);

		if (!ps_tables_facts(ps_catalog_tables(call->catalog), core)->table) {
			finding.verdict = TOOL_NOTE;
			tool_append(&finding.text, " No built-in table knows the core of %s.", core->name);
		}
	}
	if (finding.verdict == TOOL_FINE)
		return finding;
	finding.remedy = tool_format("Add a table to %s, or to a folder that PMUSCOPE_TABLES names.",
	                             ps_default_tables);
	return finding;
}

/* The library looks for the installation's tables only once, and so cannot tell these from having none. */
static struct tool_finding check_default_tables(const struct ps_settings *settings)
{
	struct stat site, chosen;

	if (lstat(ps_default_tables, &site))
		return (struct tool_finding){0};
	if (stat(ps_default_tables, &site))
		return tool_finding(TOOL_WARNING,
		                    "The site's tables are not read, as the link %s leads nowhere.",
		                    ps_default_tables);
	if (!stat(settings->tables, &chosen) && tool_is_same_file(&site, &chosen))
		return (struct tool_finding){0};
	return tool_with_remedy(
	        tool_finding(TOOL_NOTE, "PMUSCOPE_TABLES hides the site's tables in %s.", ps_default_tables),
	        "Link them into your folder to have both.");
}

struct tool_finding tool_check_definitions(const struct tool_call *call)
{
	const struct ps_settings *settings = &call->settings;
	const struct ps_names *user_events;
	struct ps_error error;

	if (access(settings->tables, F_OK) && !settings->preset_file && !settings->user_file)
		return check_default_tables(settings);
	if (ps_catalog_user_events(call->catalog, &user_events, &error))
		return tool_finding(TOOL_PROBLEM, "PAPI's perf_event component is disabled: %s.", error.text);

	json_t *mistakes = tool_mistakes(call, NULL);
	char *text = tool_joined(mistakes, ". ");
	struct tool_finding finding =
	        *text ? tool_finding(TOOL_WARNING, "%s.", text) : check_default_tables(settings);

	if (!finding.text)
		finding = tool_finding(TOOL_FINE, "The site's tables and the CSV files have no mistake.");
	free(text);
	json_decref(mistakes);
	return finding;
}

struct tool_finding tool_check_lists(const struct tool_call *call)
{
	struct ps_error error;
	size_t count;

	if (ps_catalog_check_lists(call->catalog, &count, &error))
		return tool_finding(TOOL_WARNING, "No imported event can be counted: %s.", error.text);
	if (count)
		return tool_finding(TOOL_FINE, "The lists in %s have %zu events for this processor.",
		                    call->settings.lists, count);
	if (!call->settings.names_lists || !ps_machine_core_count(call->machine))
		return (struct tool_finding){0};
	return tool_with_remedy(
	        tool_finding(TOOL_NOTE, "No list in %s is for this processor.", call->settings.lists),
	        "Give 'pmuscope import' its vendor's newest lists.");
}
