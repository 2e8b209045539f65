/* SPDX-License-Identifier: BSD-3-Clause */
/* The events of groups as PAPI's high-level API takes them. */
#include <stdlib.h>
#include <string.h>

#include "tool/metric/listing.h"
#include "tool/terminal.h"
#include "tool/text.h"

static json_t *spelling_of(const struct tool_input *input)
{
	bool needs_once =
	        tool_input_is_shared(input) && !input->meaning.expression && !strstr(input->name, ":once");

	return tool_json_take(tool_format("%s%s", input->name, needs_once ? ":once" : ""));
}

static json_t *describe(const struct tool_offer *offer)
{
	bool *marks = tool_need(calloc(offer->input_count + 1, sizeof *marks));
	json_t *events = json_array(), *missing = json_array();
	struct ps_error error;

	for (size_t i = 0; i < offer->chosen_count; i++) {
		const struct tool_formula *formula = offer->chosen[i];

		if (formula->missing)
			json_array_append_new(missing, json_pack("{soso}", "name",
			                                         tool_json_text(formula->metric->name),
			                                         "reason", tool_json_text(formula->missing)));
		for (size_t k = 0; k < formula->input_count; k++) {
			if (!marks[formula->inputs[k]])
				json_array_append_new(events,
				                      spelling_of(&offer->inputs[formula->inputs[k]]));
			marks[formula->inputs[k]] = true;
		}
	}

	/* Only the kernel knows what fits, so a described machine gives no answer. */
	json_t *overflows = ps_prober_check_counting(offer->call->prober, &error)
	                            ? json_null()
	                            : json_boolean(tool_offer_fit(offer, marks) == TOOL_DOES_NOT_FIT);
	free(marks);
	return json_pack("{so so so}", "papi_events", events, "needs_multiplexing", overflows, "missing",
	                 missing);
}

/* Only the value goes to standard output, for a shell to take. */
static void print(const json_t *document)
{
	const json_t *overflows = json_object_get(document, "needs_multiplexing");
	char *value = tool_joined(json_object_get(document, "papi_events"), ",");
	json_t *metric;

	if (*value)
		puts(value);
	fflush(stdout);
	tool_each (metric, json_object_get(document, "missing"))
		tool_paragraph(stderr, TOOL_WARN, 0, "Left out: %s, which needs %s.",
		               tool_text_at(metric, "name"), tool_text_at(metric, "reason"));
	if (json_is_true(overflows))
		tool_paragraph(
		        stderr, TOOL_WARN, 0,
		        "This set needs multiplexing: set PAPI_MULTIPLEX=1, and the counts are estimates.");
	else if (*value && json_is_null(overflows))
		tool_paragraph(stderr, TOOL_WARN, 0,
		               "Only the machine itself can tell whether this set fits.");
	free(value);
}

static int answer(const struct tool_offer *offer)
{
	json_t *document = describe(offer);
	bool is_empty = !json_array_size(json_object_get(document, "papi_events"));

	if (offer->call->json)
		tool_json_print(stdout, document, false);
	else
		print(document);
	json_decref(document);
	return is_empty ? tool_fail(offer->call, "no event of those metrics can be counted here") : TOOL_OK;
}

int tool_list_papi_events(const struct tool_call *call)
{
	struct tool_offer offer = {.call = call, .is_for_papi = true};
	int status = tool_offer_open(&offer);

	for (const struct tool_given *given = call->options; !status && given->name; given++)
		if (!strcmp(given->name, "papi-events"))
			status = tool_offer_choose_named(&offer, given->value);
	if (!status)
		status = answer(&offer);
	tool_offer_close(&offer);
	return status;
}
