/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/phrases.h"
#include "tool/stat/places.h"
#include "tool/stat/ratio.h"
#include "tool/text.h"

#define IDLE_TURNS "nothing happened while it had a counter, and others held them for the rest of the time"
#define MIXED "it sets this rank's count against its whole node's; 'pmuscope report' gives it for the job"

/* Welford's sums. */
struct spread {
	double count, mean, squares;
};

static void add_sample(struct spread *spread, double sample)
{
	double distance = sample - spread->mean;

	spread->mean += distance / ++spread->count;
	spread->squares += distance * (sample - spread->mean);
}

static json_t *deviation_of(struct spread spread)
{
	return spread.count > 1 ? json_real(sqrt(spread.squares / (spread.count - 1))) : json_null();
}

json_t *tool_spread_of_seconds(const struct tool_session *session)
{
	struct spread spread = {0};

	for (size_t i = 0; i < session->runs; i++)
		add_sample(&spread, session->seconds[i]);
	return deviation_of(spread);
}

/* What a name comes to in one place. */
struct result {
	long long value;
	double share;
	const char *reason;
	bool has_value; /* with a reason, it is a part of the whole */
	bool is_ceded;
	const char *scope;
};

static void evaluate(const struct tool_name *name, const double *operands, struct result *result,
                     json_t *notes)
{
	if (ps_expression_evaluate(name->expression, operands, &result->value))
		return;
	result->has_value = false;
	if (result->reason)
		return;
	result->reason = "the formula has no value for these counts";
	result->share = -1;

	char *note = tool_format("The formula of %s divided by 0, or its value passed 63 bits.", name->name);
	tool_json_add_once(notes, note);
	free(note);
}

static struct result result_of(const struct tool_session *session, const struct tool_name *name,
                               struct tool_place place, struct tool_span span)
{
	struct result result = {.share = -1, .has_value = true, .scope = session->scope};
	double operands[PS_CSV_MAX_OPERANDS];

	if (name->refusal)
		return (struct result){.reason = name->refusal, .scope = name->scope};
	for (size_t i = 0; i < name->count; i++) {
		struct tool_tally tally = tool_tally(session, name->first + i, place, span);
		const struct ps_plan *plan = session->events[name->first + i].plan;

		result.value = tally.value;
		operands[i] = (double)result.value;
		result.has_value &= !tally.reason || tally.is_partial;
		result.is_ceded |= tally.is_ceded;
		if (plan->counters->unit)
			result.scope = tool_scope(plan, place.domain);
		if (!result.reason)
			result.reason = tally.reason;
		if (tally.share >= 0 && (result.share < 0 || tally.share < result.share))
			result.share = tally.share;
	}
	if (result.has_value && name->expression)
		evaluate(name, operands, &result, session->notes);
	/* Scaling cannot make an estimate of 0: all may have happened while the event had no counter. */
	if (!result.reason && !result.value && result.share >= 0 && result.share < 1 &&
	    !session->events[name->first].plan->is_level)
		result.reason = IDLE_TURNS;
	return result;
}

static json_t *make_row(const struct tool_session *session, const struct tool_name *name,
                        struct result result)
{
	bool is_partial = result.reason && result.has_value && result.value;

	return json_pack("{so so so so so sb so so ss sb}", "event", tool_json_text(name->request->label),
	                 "name", tool_json_text(name->name), "value",
	                 result.reason ? json_null() : json_integer(result.value), "units",
	                 tool_json_text(name->expression || name->refusal
	                                        ? ""
	                                        : session->events[name->first].plan->units),
	                 "counted", result.share < 0 ? json_null() : json_real(result.share), "exact",
	                 name->is_exact, "reason", tool_json_text(result.reason), "partial",
	                 is_partial ? json_integer(result.value) : json_null(), "scope", result.scope,
	                 "estimated", !result.reason && result.share >= 0 && result.share < 1);
}

static json_t *spread_of_count(const struct tool_session *session, const struct tool_name *name,
                               struct tool_place place)
{
	struct spread spread = {0};

	for (size_t run = 1; session->runs > 1 && run <= session->runs; run++) {
		struct result result = result_of(session, name, place, (struct tool_span){.run = run});

		if (result.reason)
			return json_null();
		add_sample(&spread, (double)result.value);
	}
	return deviation_of(spread);
}

static void note_ceded(const struct tool_session *session, const struct tool_name *name)
{
	char *note = tool_format("%s leaves out the units that " TOOL_ANOTHER_PROCESS " counts.",
	                         name->request->label);

	tool_json_add_once(session->notes, note);
	free(note);
}

/* A reading or a ratio means nothing when it is added to another rank's. */
static bool is_additive(const struct tool_session *session, const struct tool_name *name)
{
	struct ps_error error;

	for (size_t i = 0; !name->refusal && i < name->count; i++)
		if (session->events[name->first + i].plan->is_level)
			return false;
	return !name->expression || !ps_expression_sum(name->expression, &(struct ps_sum){0}, &error);
}

static json_t *count_row(const struct tool_session *session, const struct tool_name *name,
                         struct tool_place place, struct tool_span span)
{
	struct result result = result_of(session, name, place, span);
	json_t *row = make_row(session, name, result);
	bool has_ratio = !name->expression && !result.reason && !result.is_ceded;

	if (result.is_ceded)
		note_ceded(session, name);
	tool_place_describe(place, row);
	json_object_set_new(row, "ratio",
	                    has_ratio ? tool_ratio(session, name->first, place, span) : json_null());
	json_object_set_new(row, "additive", json_boolean(is_additive(session, name)));
	json_object_set_new(row, "spread", spread_of_count(session, name, place));
	json_object_set_new(row, "spelling", tool_json_text(name->request->event));
	return row;
}

/* Where some name has no events, there is only the whole. */
static struct tool_places places_for(const struct tool_session *session, const struct tool_name *const *names,
                                     size_t count, struct tool_span span)
{
	bool is_whole = !count;

	for (size_t i = 0; i < count; i++)
		is_whole |= names[i]->refusal != NULL;
	return is_whole ? (struct tool_places){tool_need(calloc(1, sizeof(struct tool_place))), 1}
	                : tool_places_of(session, names, count, span);
}

json_t *tool_count_rows(const struct tool_session *session, struct tool_span span)
{
	json_t *rows = json_array();

	for (size_t k = 0; k < session->name_count; k++) {
		const struct tool_name *name = &session->names[k];

		if (name->is_omitted || name->request->is_hidden)
			continue;

		struct tool_places places = places_for(session, &name, 1, span);
		for (size_t i = 0; i < places.count; i++)
			json_array_append_new(rows, count_row(session, name, places.at[i], span));
		free(places.at);
	}
	return rows;
}

/* A metric, and the name that gives each of its inputs. */
struct supplied {
	const struct tool_formula *formula;
	const struct tool_name *names[PS_MAX_STEPS];
};

static json_t *metric_in(const struct tool_session *session, const struct supplied *metric,
                         struct tool_place place, struct tool_span span)
{
	const struct tool_formula *formula = metric->formula;
	bool has_own = false, has_shared = false, is_ceded = false;
	json_t *counts = json_array();

	while (json_array_size(counts) < session->requests->offer.input_count)
		json_array_append_new(counts, json_null());
	for (size_t i = 0; i < formula->input_count; i++) {
		struct result result = result_of(session, metric->names[i], place, span);

		*(strcmp(result.scope, "command") != 0 ? &has_shared : &has_own) = true;
		is_ceded |= result.is_ceded;
		json_array_set_new(counts, formula->inputs[i], make_row(session, metric->names[i], result));
	}

	json_t *row = tool_formula_json(formula, counts, tool_seconds(session, span));
	if (has_own && has_shared && session->launch->rank >= 0 && session->launch->size != 1)
		tool_metric_withdraw(row, MIXED);
	else if (is_ceded)
		tool_metric_withdraw(row, TOOL_ANOTHER_PROCESS " counts some of its shared units");
	json_decref(counts);
	return row;
}

static json_t *spread_of_metric(const struct tool_session *session, const struct supplied *metric,
                                struct tool_place place)
{
	struct spread spread = {0};
	bool has_all = true;

	for (size_t run = 1; has_all && session->runs > 1 && run <= session->runs; run++) {
		json_t *row = metric_in(session, metric, place, (struct tool_span){.run = run});

		has_all = json_is_number(json_object_get(row, "value"));
		add_sample(&spread, json_number_value(json_object_get(row, "value")));
		json_decref(row);
	}
	return has_all ? deviation_of(spread) : json_null();
}

static void add_metric_rows(json_t *rows, const struct tool_session *session, size_t chosen,
                            struct tool_span span)
{
	struct supplied metric = {.formula = session->requests->offer.chosen[chosen]};

	for (size_t i = 0; i < metric.formula->input_count; i++)
		metric.names[i] = &session->names[tool_request_for(session->requests, chosen,
		                                                   metric.formula->inputs[i])];

	struct tool_places places = places_for(session, metric.names, metric.formula->input_count, span);
	for (size_t i = 0; i < places.count; i++) {
		json_t *row = metric_in(session, &metric, places.at[i], span);

		tool_place_describe(places.at[i], row);
		json_object_set_new(row, "spread", spread_of_metric(session, &metric, places.at[i]));
		json_array_append_new(rows, row);
	}
	free(places.at);
}

json_t *tool_metric_rows(const struct tool_session *session, struct tool_span span)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < session->requests->offer.chosen_count; i++)
		add_metric_rows(rows, session, i, span);
	return rows;
}
