/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/capability.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probe/quirk.h"

struct entry {
	const struct ps_capability_row *row;
	unsigned quirk; /* only cores that have this bit are asked */
	struct ps_pmu *core;
	char name[88];
	bool is_known, holds;
	struct ps_capability capability;
};

struct ps_capabilities {
	struct ps_prober *prober;
	const char *backend;
	size_t count;
	struct entry entries[];
};

static void append(struct ps_capabilities *list, const struct ps_capability_row *row, unsigned quirk,
                   struct ps_pmu *core)
{
	struct entry *entry = &list->entries[list->count++];

	*entry = (struct entry){.row = row,
	                        .quirk = quirk,
	                        .core = core,
	                        .capability = {.name = entry->name,
	                                       .meaning = row->meaning,
	                                       .is_architectural = row->flags & PS_PROBE_ARCHITECTURAL}};
	snprintf(entry->name, sizeof entry->name, "%s%s", row->name, core ? core->name : "");
	ps_to_upper(entry->name);
}

int ps_capabilities_new(struct ps_capabilities **out, struct ps_prober *prober, bool is_stock,
                        struct ps_error *error)
{
	const struct ps_capability_row *end = ps_capability_rows + ps_capability_row_count;
	const struct ps_machine *machine = ps_prober_machine(prober);
	size_t cores = ps_machine_core_count(machine), count = ps_quirk_count;

	for (const struct ps_capability_row *row = ps_capability_rows; row < end; row++)
		count += row->scope == PS_PROBE_EACH_CORE ? cores : 1;

	struct ps_capabilities *list = calloc(1, sizeof *list + count * sizeof list->entries[0]);
	if (!list)
		return ps_fail_memory(error);
	list->prober = prober;
	list->backend = is_stock ? "stock" : "pmuscope";
	for (const struct ps_capability_row *row = ps_capability_rows; row < end; row++) {
		if (row->scope != PS_PROBE_EACH_CORE)
			append(list, row, 0, NULL);
		else
			for (size_t core = 0; core < cores; core++)
				append(list, row, 0, ps_machine_core(machine, core));
	}
	for (size_t i = 0; i < ps_quirk_count; i++)
		append(list, &ps_quirks[i].capability, ps_quirks[i].bit, NULL);
	*out = list;
	return PS_OK;
}

void ps_capabilities_free(struct ps_capabilities *list)
{
	free(list);
}

size_t ps_capabilities_count(const struct ps_capabilities *list)
{
	return list->count;
}

const char *ps_capabilities_name(const struct ps_capabilities *list, size_t index)
{
	return list->entries[index].name;
}

static bool is_name_of(const struct ps_capability_row *row, const char *name)
{
	const char *rest = ps_text_after(name, row->name);

	return rest && (!*rest || *rest == '=') != (row->scope == PS_PROBE_EACH_CORE);
}

static const struct ps_capability_row *row_named(const char *name)
{
	for (size_t i = 0; i < ps_capability_row_count; i++)
		if (is_name_of(&ps_capability_rows[i], name))
			return &ps_capability_rows[i];
	for (size_t i = 0; i < ps_quirk_count; i++)
		if (is_name_of(&ps_quirks[i].capability, name))
			return &ps_quirks[i].capability;
	return NULL;
}

/* As printf() writes one. */
static bool is_number(const char *text)
{
	char written[32];

	snprintf(written, sizeof written, "%lld", strtoll(text, NULL, 10));
	return !strcmp(text, written);
}

/* What the value should have been, or NULL if it could hold. */
static const char *wanted_value(const struct ps_capability_row *row, const char *value)
{
	if (row->flags & PS_PROBE_NUMBER)
		return is_number(value) ? NULL : "a whole number";
	if (row->flags & PS_PROBE_BACKEND)
		return ps_has_word("pmuscope stock", value) ? NULL : "pmuscope or stock";
	return "no value";
}

int ps_capability_check(const char *name, struct ps_error *error)
{
	const struct ps_capability_row *row = row_named(name);
	const char *equals = strchr(name, '=');

	if (!row)
		return ps_fail(error, PS_NO_EVENT, "there is no capability '%.128s'", name);

	const char *wanted = equals ? wanted_value(row, equals + 1) : NULL;
	return wanted ? ps_fail(error, PS_INVALID, "'%.128s' can never hold, as that capability takes %s",
	                        name, wanted)
	              : PS_OK;
}

static bool entry_holds(const struct entry *entry, struct ps_probe *probe)
{
	const struct ps_capability_row *row = entry->row;
	size_t cores = ps_machine_core_count(probe->machine), holding = 0;
	struct ps_error error;

	if ((row->flags & PS_PROBE_LIVE) && ps_prober_check_counting(probe->prober, &error))
		return false;
	if (row->scope == PS_PROBE_MACHINE || row->scope == PS_PROBE_EACH_CORE)
		return row->holds(probe);
	for (size_t i = 0; i < cores; i++) {
		probe->core = ps_machine_core(probe->machine, i);
		holding += (probe->core->quirks & entry->quirk) == entry->quirk && row->holds(probe);
	}
	return holding && (row->scope == PS_PROBE_ANY_CORE || holding == cores);
}

static void probe_entry(const struct ps_capabilities *list, struct entry *entry)
{
	struct ps_probe probe = {.prober = list->prober,
	                         .machine = ps_prober_machine(list->prober),
	                         .backend = list->backend,
	                         .core = entry->core,
	                         .number = 1};
	struct ps_capability *capability = &entry->capability;

	entry->holds = entry_holds(entry, &probe) && !probe.starved;
	entry->is_known = !probe.starved;
	capability->number = probe.number;
	snprintf(capability->string, sizeof capability->string, "%s%s%s", entry->name,
	         probe.value[0] ? "=" : "", probe.value);
}

const struct ps_capability *ps_capabilities_at(struct ps_capabilities *list, size_t index)
{
	if (index >= list->count)
		return NULL;

	struct entry *entry = &list->entries[index];
	if (!entry->is_known)
		probe_entry(list, entry);
	return entry->holds ? &entry->capability : NULL;
}

const struct ps_capability *ps_capabilities_find(struct ps_capabilities *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *value = ps_text_after(name, list->entries[i].name);

		if (!value || (*value && *value != '='))
			continue;

		const struct ps_capability *found = ps_capabilities_at(list, i);
		return found && (!*value || !ps_compare_caseless(found->string, name)) ? found : NULL;
	}
	return NULL;
}
