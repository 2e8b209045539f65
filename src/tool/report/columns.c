/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/columns.h"

#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/text.h"

static size_t slot_of(struct report_columns *columns, const struct tool_formula *formula)
{
	struct ps_names *names = &columns->slot_names;
	char *name = tool_format("%s%s", formula->metric->name, formula->qualifiers);
	size_t slot = 0;

	while (slot < names->count && strcmp(names->names[slot], name) != 0)
		slot++;
	if (slot == names->count)
		tool_add_name(names, name);
	free(name);
	return slot;
}

static void bind(struct report_columns *columns)
{
	const char *names[REPORT_MAX_EVENTS] = {0};

	for (size_t i = 0; i < columns->count; i++)
		names[i] = columns->at[i].event.spelling;
	tool_formulas_free(&columns->formulas);
	free(columns->slots);
	columns->formulas = tool_formulas_over(columns->metrics, names, columns->count);
	columns->slots = tool_need(calloc(columns->formulas.count + 1, sizeof *columns->slots));
	for (size_t i = 0; i < columns->formulas.count; i++)
		columns->slots[i] = slot_of(columns, &columns->formulas.at[i]);
}

/* The count of columns if there is none. Most documents have their events in the same order. */
static size_t find(const struct report_columns *columns, const struct report_event *event, size_t guess)
{
	for (size_t i = 0; i < columns->count; i++) {
		size_t column = (guess + i) % columns->count;
		const struct report_event *known = &columns->at[column].event;

		if (!strcmp(known->label, event->label) && !strcmp(known->name, event->name))
			return column;
	}
	return columns->count;
}

/*
 * A table has a concept by its name, and any other event as a user would type it. Summed over PAPI's threads
 * that hold them, the local domains' counts are the job's. The caller frees it.
 */
static char *spelling_of(const struct report_event *event, enum report_source source)
{
	const char *typed = event->spelling ? event->spelling : event->label;

	if (source == REPORT_PAPI && report_once_in(event->name) > 0)
		return report_without_local(event->name);
	return tool_format("%s",
	                   tool_concept_of(event->name) || tool_concept_of(typed) ? event->name : typed);
}

static void add(struct report_columns *columns, const struct report_event *event, enum report_source source)
{
	char *spelling = spelling_of(event, source);

	columns->at[columns->count++] = (struct report_column){
	        .event = {.label = tool_keep(&columns->arena, event->label),
	                  .name = tool_keep(&columns->arena, event->name),
	                  .spelling = tool_keep(&columns->arena, spelling),
	                  .units = ""},
	        .hosts = json_object(),
	};
	free(spelling);
}

/* A rank that did not count an event knows less about it. */
static void learn(struct report_columns *columns, struct report_event *known,
                  const struct report_event *event)
{
	if (!*known->units && *event->units)
		known->units = tool_keep(&columns->arena, event->units);
	if (!known->scope)
		known->scope = tool_keep(&columns->arena, event->scope);
	if (event->sharing > known->sharing)
		known->sharing = event->sharing;
	known->is_level |= event->is_level;
	known->is_of_process |= event->is_of_process;
	known->is_approximate |= event->is_approximate;
}

bool report_columns_map(struct report_columns *columns, const struct report_document *document, size_t *map)
{
	size_t before = columns->count, wanted = before;

	for (size_t i = 0; i < document->event_count; i++) {
		map[i] = find(columns, &document->events[i], i);
		if (map[i] == before)
			map[i] = wanted++;
	}
	if (wanted > REPORT_MAX_EVENTS)
		return false;
	for (size_t i = 0; i < document->event_count; i++) {
		if (map[i] >= before)
			add(columns, &document->events[i], document->source);
		learn(columns, &columns->at[map[i]].event, &document->events[i]);
	}
	if (wanted > before)
		bind(columns);
	return true;
}

size_t report_shared_inputs(const struct report_columns *columns, const struct tool_formula *formula)
{
	size_t shared = 0;

	for (size_t i = 0; i < formula->input_count; i++)
		shared += columns->at[formula->inputs[i]].event.sharing != REPORT_OWN;
	return shared;
}

void report_columns_free(struct report_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		json_decref(columns->at[i].hosts);
	tool_formulas_free(&columns->formulas);
	free(columns->slots);
	ps_names_free(&columns->slot_names);
	ps_arena_free(columns->arena);
}
