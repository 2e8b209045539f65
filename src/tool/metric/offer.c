/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/metric/offer.h"

#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/text.h"

/* By a name that PAPI takes: a preset where it has one here, as more tools know that name. */
static int resolve(const struct tool_call *call, const char *event, struct tool_input *input,
                   struct ps_error *error)
{
	const char *concept = ps_text_after(event, "concept::");
	struct ps_error in_papi;

	input->name = tool_format("PAPI_%s", concept ? concept : "");
	if (ps_preset_named(input->name) &&
	    !ps_catalog_resolve(call->catalog, PS_ANY_SIDE, input->name, &input->meaning, error))
		return PS_OK;
	free(input->name);

	int cause = tool_resolve(call, event, &input->meaning, &in_papi, error);
	input->name = tool_format("%s", !cause && in_papi.cause ? input->meaning.plans[0]->name : event);
	return cause;
}

static int check_plan(const struct tool_offer *offer, const struct ps_plan *plan, struct ps_error *error)
{
	int cause = ps_prober_fits(offer->call->prober, plan->counters, plan->count, plan->name, error);

	if (!offer->is_for_papi)
		return cause == PS_NO_COUNTER ? PS_OK : cause;
	if (cause == PS_NO_COUNTER)
		return ps_fail_plainly(
		        error, PS_NO_COUNTER,
		        "it does not fit the counters even alone, so PAPI's high-level API drops it");
	if (!cause && plan->is_level)
		return ps_fail_plainly(error, PS_UNSUPPORTED,
		                       "it is a reading, which a region cannot add up");
	if (!cause && plan->coverage == PS_COVERS_SOME)
		return ps_fail_plainly(error, PS_NO_EVENT, "only some core types count it");
	return cause;
}

static int check_input(const struct tool_offer *offer, const struct tool_input *input, struct ps_error *error)
{
	int cause = PS_OK;

	if (offer->is_for_papi && strchr(input->name, ','))
		return ps_fail_plainly(error, PS_INVALID, "a name in PAPI_EVENTS cannot hold a comma");
	for (size_t i = 0; !cause && i < input->meaning.count; i++)
		cause = check_plan(offer, input->meaning.plans[i], error);
	return cause;
}

size_t tool_offer_input(struct tool_offer *offer, const char *event)
{
	struct tool_input input = {.key = tool_event_key(event)};
	struct ps_error error;

	for (size_t i = 0; i < offer->input_count; i++)
		if (!strcmp(offer->inputs[i].key, input.key)) {
			free(input.key);
			return i;
		}
	if (resolve(offer->call, event, &input, &error) || check_input(offer, &input, &error)) {
		bool is_named = strcasestr(error.text, event) != NULL;

		input.refusal =
		        tool_format("%s%s%s", is_named ? "" : event, is_named ? "" : ": ", error.text);
		ps_meaning_free(&input.meaning);
		input.meaning = (struct ps_meaning){0};
	}
	offer->inputs = tool_need(ps_make_room(offer->inputs, offer->input_count, sizeof input));
	offer->inputs[offer->input_count] = input;
	return offer->input_count++;
}

static char *find(void *context, const char *event, size_t *index)
{
	struct tool_offer *offer = context;

	*index = tool_offer_input(offer, event);
	return offer->inputs[*index].refusal ? tool_format("%s", offer->inputs[*index].refusal) : NULL;
}

int tool_offer_open(struct tool_offer *offer)
{
	const struct tool_call *call = offer->call;
	struct ps_error error;

	if (tool_metrics_open(&offer->metrics, call->settings.tables, call->machine, &error))
		return tool_fail(call, "%s", error.text);
	offer->binder = (struct tool_binder){offer->metrics, find, offer, NULL};
	return TOOL_OK;
}

void tool_offer_close(struct tool_offer *offer)
{
	for (struct tool_input *input = offer->inputs; offer->input_count--; input++) {
		free(input->name);
		free(input->key);
		free(input->refusal);
		ps_meaning_free(&input->meaning);
	}
	free(offer->inputs);
	free((void *)offer->chosen);
	tool_binder_end(&offer->binder);
	tool_metrics_close(offer->metrics);
	*offer = (struct tool_offer){0};
}

/* NOLINTNEXTLINE(misc-no-recursion): the tables have no circles */
void tool_offer_choose(struct tool_offer *offer, const struct tool_metric *metric)
{
	for (size_t i = 0; i < metric->members.count; i++)
		tool_offer_choose(offer, tool_metric_named(offer->metrics, metric->members.names[i]));
	for (size_t i = 0; i < offer->chosen_count; i++)
		if (offer->chosen[i]->metric == metric)
			return;
	if (metric->kind != TOOL_METRIC)
		return;
	offer->chosen = tool_need(ps_make_room((void *)offer->chosen, offer->chosen_count, sizeof(void *)));
	offer->chosen[offer->chosen_count++] = tool_bind(&offer->binder, metric);
}

static int refuse_name(const struct tool_offer *offer, const char *name)
{
	char *groups = NULL;

	for (size_t i = 0; i < offer->metrics->count; i++)
		if (offer->metrics->at[i].kind == TOOL_GROUP)
			tool_append(&groups, "%s%s", groups ? ", " : "", offer->metrics->at[i].name);

	int status = tool_misused(offer->call, "there is no group or metric '%.128s'; the groups are %s",
	                          name, groups ? groups : "");
	free(groups);
	return status;
}

int tool_offer_choose_named(struct tool_offer *offer, const char *list)
{
	char *copy = tool_format("%s", list), *rest = copy;
	int status = TOOL_OK;

	for (char *name; !status && (name = strsep(&rest, ","));) {
		const struct tool_metric *metric = tool_metric_named(offer->metrics, name = ps_trim(name));

		if (metric)
			tool_offer_choose(offer, metric);
		else
			status = refuse_name(offer, name);
	}
	free(copy);
	return status;
}

bool tool_offer_uses(const struct tool_offer *offer, const char *event)
{
	char *key = tool_event_key(event);
	bool is_used = false;

	for (size_t i = 0; i < offer->chosen_count; i++)
		for (size_t k = 0; k < offer->chosen[i]->input_count; k++)
			is_used |= !strcmp(offer->inputs[offer->chosen[i]->inputs[k]].key, key);
	free(key);
	return is_used;
}

bool tool_input_is_shared(const struct tool_input *input)
{
	for (size_t i = 0; i < input->meaning.count; i++)
		if (input->meaning.plans[i]->counters->unit)
			return true;
	return false;
}

/* Each counter once, those of one place together and their leader first. */
struct union_of_counters {
	struct ps_counter *at;
	size_t count;
};

static void unite(struct union_of_counters *all, const struct ps_counter *counter)
{
	size_t first = 0;

	while (first < all->count &&
	       (all->at[first].pmu != counter->pmu || all->at[first].unit != counter->unit ||
	        all->at[first].cpu != counter->cpu))
		first++;

	size_t end = first < all->count ? first + ps_counters_together(&all->at[first], all->count - first)
	                                : first;
	for (size_t i = first; i < end; i++)
		if (ps_encoding_equal(&all->at[i].encoding, &counter->encoding))
			return;

	size_t at = counter->leads ? first : end;
	all->at = tool_need(ps_make_room(all->at, all->count, sizeof *counter));
	memmove(&all->at[at + 1], &all->at[at], (all->count++ - at) * sizeof *counter);
	all->at[at] = *counter;
}

struct ps_plan *tool_plan_copy(const struct ps_plan *plan, bool in_parts)
{
	return tool_need(in_parts && ps_plan_has_parts(plan) ? ps_plan_in_parts(plan) : ps_plan_copy(plan));
}

static void unite_plan(struct union_of_counters *all, const struct ps_plan *plan, bool in_parts)
{
	struct ps_plan *copy = tool_plan_copy(plan, in_parts);

	for (size_t i = 0; i < copy->count; i++)
		if (copy->counters[i].pmu->kind != PS_PMU_TASK)
			unite(all, &copy->counters[i]);
	ps_plan_free(copy);
}

static bool fits(const struct tool_offer *offer, const bool *marks, bool in_parts)
{
	struct union_of_counters all = {0};
	struct ps_error error;

	for (size_t i = 0; i < offer->input_count; i++)
		for (size_t k = 0; marks[i] && k < offer->inputs[i].meaning.count; k++)
			unite_plan(&all, offer->inputs[i].meaning.plans[k], in_parts);

	int cause = ps_prober_fits(offer->call->prober, all.at, all.count, "a group's events", &error);
	free(all.at);
	return !cause;
}

enum tool_fit tool_offer_fit(const struct tool_offer *offer, const bool *marks)
{
	if (fits(offer, marks, false))
		return TOOL_FITS;
	return fits(offer, marks, true) ? TOOL_FITS_IN_PARTS : TOOL_DOES_NOT_FIT;
}
