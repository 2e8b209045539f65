/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/request.h"

#include <stdlib.h>
#include <string.h>

#include "tool/events.h"
#include "tool/text.h"

enum {
	MAX_EVENTS = 256
};

/* Few enough to fit the counters together. */
static const char *const default_events[] = {
        "context-switches",
        "cpu-migrations",
        "page-faults",
        "PAPI_TOT_CYC",
        "PAPI_TOT_INS",
        "PAPI_BR_INS",
        "PAPI_BR_MSP",
        "PAPI_L1_DCM",
        "concept::MEM_BYTES",
        "concept::ENERGY_PACKAGE",
        NULL,
};

static const char *const top_down_events[] = {
        "concept::SLOTS",          "concept::SLOTS_RETIRING", "concept::SLOTS_BAD_SPEC",
        "concept::SLOTS_FRONTEND", "concept::SLOTS_BACKEND",  NULL,
};

static struct tool_request *append(struct tool_requests *requests, const char *event, const char *label)
{
	requests->at = tool_need(ps_make_room(requests->at, requests->count, sizeof *requests->at));
	requests->at[requests->count] =
	        (struct tool_request){.event = tool_format("%s", event), .label = tool_format("%s", label)};
	return &requests->at[requests->count++];
}

/* Takes EVENT or EVENT:name=LABEL. */
static int add_named(struct tool_requests *requests, char *name)
{
	char *qualifier = strstr(name, TOOL_LABEL_QUALIFIER);

	if (qualifier)
		*qualifier = '\0';
	if (!*name)
		return tool_misused(requests->offer.call, "--events has an empty name");
	if (requests->count == MAX_EVENTS)
		return tool_misused(requests->offer.call, "there are more than %d events", MAX_EVENTS);
	append(requests, name, qualifier ? qualifier + strlen(TOOL_LABEL_QUALIFIER) : name);
	return TOOL_OK;
}

static int add_list(struct tool_requests *requests, const char *list)
{
	struct ps_names events = {0};
	const char *mistake = tool_split_events(list, &events);
	int status = mistake ? tool_misused(requests->offer.call, "in --events, %s", mistake) : TOOL_OK;

	for (size_t i = 0; !status && i < events.count; i++)
		status = add_named(requests, events.names[i]);
	ps_names_free(&events);
	return status;
}

static void add_optional(struct tool_requests *requests, const char *const *names)
{
	for (; *names; names++)
		append(requests, *names, *names)->is_optional = true;
}

static void add_defaults(struct tool_requests *requests, json_t *notes)
{
	const struct tool_call *call = requests->offer.call;
	const char *clock = tool_option(call, "all") ? "cpu-clock" : "task-clock";

	append(requests, clock, clock);
	add_optional(requests, default_events);
	if (!tool_can(call, "HARDWARE_COUNTERS"))
		tool_json_add_once(notes, "No hardware events can be counted; 'pmuscope doctor' says why.");
	/* Elsewhere, a hybrid's small cores included, top-down takes general counters. */
	if (tool_can(call, "X86_TOPDOWN_METRICS") && !tool_can(call, "HYBRID"))
		add_optional(requests, top_down_events);
}

/* Inputs that count at the same time. */
struct bundle {
	bool *marks;
	enum tool_fit fit;
};

struct bundles {
	const struct tool_offer *offer;
	struct bundle *at; /* number N is at[N - 1] */
	size_t count;
};

/* Shared events have counters of their own. */
static bool is_bundled(const struct tool_offer *offer, size_t input)
{
	return !tool_input_is_shared(&offer->inputs[input]);
}

static bool holds(const struct bundles *bundles, const struct bundle *bundle, const size_t *inputs,
                  size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_bundled(bundles->offer, inputs[i]) && !bundle->marks[inputs[i]])
			return false;
	return true;
}

static bool join(const struct bundles *bundles, struct bundle *bundle, const size_t *inputs, size_t count)
{
	size_t size = bundles->offer->input_count;
	bool *marks = memcpy(tool_need(malloc(size + 1)), bundle->marks, size);

	for (size_t i = 0; i < count; i++)
		marks[inputs[i]] = is_bundled(bundles->offer, inputs[i]);

	enum tool_fit fit = tool_offer_fit(bundles->offer, marks);
	if (fit) {
		memcpy(bundle->marks, marks, size);
		bundle->fit = fit;
	}
	free(marks);
	return fit != TOOL_DOES_NOT_FIT;
}

/* The number of a bundle that has those inputs, or has room for them; or 0. */
static size_t find_bundle(const struct bundles *bundles, const size_t *inputs, size_t count)
{
	for (size_t i = 0; i < bundles->count; i++)
		if (holds(bundles, &bundles->at[i], inputs, count))
			return i + 1;
	for (size_t i = 0; i < bundles->count; i++)
		if (join(bundles, &bundles->at[i], inputs, count))
			return i + 1;
	return 0;
}

/* 0 if its events do not fit even by themselves. */
static size_t bundle_for(struct bundles *bundles, const struct tool_formula *formula)
{
	size_t found = find_bundle(bundles, formula->inputs, formula->input_count);

	if (found)
		return found;

	struct bundle bundle = {.marks = tool_need(calloc(bundles->offer->input_count + 1, sizeof(bool)))};
	if (!join(bundles, &bundle, formula->inputs, formula->input_count)) {
		free(bundle.marks);
		return 0;
	}
	bundles->at = tool_need(ps_make_room(bundles->at, bundles->count, sizeof bundle));
	bundles->at[bundles->count++] = bundle;
	return bundles->count;
}

static size_t bundle_of_input(const struct tool_requests *requests, size_t metric, size_t input)
{
	return is_bundled(&requests->offer, input) ? requests->bundles[metric] : 0;
}

size_t tool_request_for(const struct tool_requests *requests, size_t metric, size_t input)
{
	size_t bundle = bundle_of_input(requests, metric, input), i = 0;

	while (i < requests->count && (requests->at[i].input != input || requests->at[i].bundle != bundle))
		i++;
	return i;
}

static void request_input(struct tool_requests *requests, size_t metric, size_t input)
{
	const char *name = requests->offer.inputs[input].name;
	bool is_shown = false;

	if (tool_request_for(requests, metric, input) < requests->count)
		return;
	for (size_t i = 0; i < requests->count; i++)
		is_shown |= requests->at[i].input == input;

	struct tool_request *request = append(requests, name, name);
	request->input = input;
	request->bundle = bundle_of_input(requests, metric, input);
	request->is_hidden = is_shown;
}

/* A ratio of two events that had different turns is wrong wherever the program has phases. */
static void add_metrics(struct tool_requests *requests)
{
	struct tool_offer *offer = &requests->offer;
	struct bundles bundles = {.offer = offer};

	for (size_t i = 0; i < requests->count; i++)
		requests->at[i].input = tool_offer_input(offer, requests->at[i].event);
	requests->bundles = tool_need(calloc(offer->chosen_count, sizeof *requests->bundles));
	for (size_t i = 0; i < offer->chosen_count; i++)
		requests->bundles[i] = bundle_for(&bundles, offer->chosen[i]);
	for (size_t i = 0; i < requests->count; i++)
		if (is_bundled(offer, requests->at[i].input))
			requests->at[i].bundle = find_bundle(&bundles, &requests->at[i].input, 1);
	for (size_t i = 0; i < offer->chosen_count; i++)
		for (size_t k = 0; k < offer->chosen[i]->input_count; k++)
			request_input(requests, i, offer->chosen[i]->inputs[k]);
	for (size_t i = 0; i < bundles.count; i++) {
		for (size_t k = 0; k < requests->count; k++)
			requests->at[k].in_parts |=
			        requests->at[k].bundle == i + 1 && bundles.at[i].fit == TOOL_FITS_IN_PARTS;
		free(bundles.at[i].marks);
	}
	free(bundles.at);
}

int tool_requests_read(struct tool_requests *requests, const struct tool_call *call, json_t *notes)
{
	requests->offer.call = call;

	int status = tool_offer_open(&requests->offer);
	for (const struct tool_given *given = call->options; !status && given->name; given++)
		if (!strcmp(given->name, "events"))
			status = add_list(requests, given->value);
		else if (!strcmp(given->name, "group"))
			status = tool_offer_choose_named(&requests->offer, given->value);
	if (!status && requests->offer.chosen_count)
		add_metrics(requests);
	else if (!status && !requests->count)
		add_defaults(requests, notes);
	return status;
}

void tool_requests_free(struct tool_requests *requests)
{
	for (size_t i = 0; i < requests->count; i++) {
		free(requests->at[i].event);
		free(requests->at[i].label);
	}
	free(requests->at);
	free(requests->bundles);
	tool_offer_close(&requests->offer);
}
