/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/capability.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/capability_probe.h"

struct entry {
	const struct ps_probe_row *row;
	struct ps_pmu *core;
	char name[88];
	bool is_known, holds;
	struct ps_capability capability;
};

struct ps_capabilities {
	struct ps_machine *machine;
	const char *backend;
	size_t count;
	struct entry entries[];
};

/* Not toupper(), whose answer depends on the program's locale. */
static char capital(char letter)
{
	return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

static bool same_letters(const char *a, const char *b, size_t length)
{
	size_t i = 0;

	while (i < length && a[i] && capital(a[i]) == capital(b[i]))
		i++;
	return i == length && !a[i];
}

static void append(struct ps_capabilities *list, const struct ps_probe_row *row, struct ps_pmu *core)
{
	struct entry *entry = &list->entries[list->count++];

	snprintf(entry->name, sizeof entry->name, "%s%s", row->name, core ? core->name : "");
	for (char *letter = entry->name; *letter; letter++)
		*letter = capital(*letter);
	entry->row = row;
	entry->core = core;
	entry->capability.name = entry->name;
	entry->capability.meaning = row->meaning;
	entry->capability.is_architectural = row->flags & PS_PROBE_ARCHITECTURAL;
}

int ps_capabilities_new(struct ps_capabilities **out, struct ps_machine *machine, const char *backend,
                        struct ps_error *error)
{
	size_t cores = ps_machine_core_count(machine), count = 0;

	for (size_t i = 0; i < ps_probe_row_count; i++)
		count += ps_probe_rows[i].scope == PS_PROBE_EACH_CORE ? cores : 1;

	struct ps_capabilities *list = calloc(1, sizeof *list + count * sizeof list->entries[0]);
	if (!list)
		return ps_fail_memory(error);
	list->machine = machine;
	list->backend = backend;
	for (size_t i = 0; i < ps_probe_row_count; i++) {
		if (ps_probe_rows[i].scope != PS_PROBE_EACH_CORE)
			append(list, &ps_probe_rows[i], NULL);
		else
			for (size_t core = 0; core < cores; core++)
				append(list, &ps_probe_rows[i], ps_machine_core(machine, core));
	}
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

static bool row_holds(const struct ps_probe_row *row, struct ps_probe *probe)
{
	size_t cores = ps_machine_core_count(probe->machine), holding = 0;

	if ((row->flags & PS_PROBE_LIVE) && ps_machine_is_described(probe->machine))
		return false;
	if (row->scope == PS_PROBE_MACHINE || row->scope == PS_PROBE_EACH_CORE)
		return row->holds(probe);
	for (size_t i = 0; i < cores; i++) {
		probe->core = ps_machine_core(probe->machine, i);
		holding += row->holds(probe);
	}
	return holding && (row->scope == PS_PROBE_ANY_CORE || holding == cores);
}

static void probe_entry(const struct ps_capabilities *list, struct entry *entry)
{
	struct ps_probe probe = {
	        .machine = list->machine, .backend = list->backend, .core = entry->core, .number = 1};
	struct ps_capability *capability = &entry->capability;

	entry->holds = row_holds(entry->row, &probe) && !probe.starved;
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
	size_t length = strcspn(name, "="), index = 0;

	while (index < list->count && !same_letters(list->entries[index].name, name, length))
		index++;

	const struct ps_capability *found = ps_capabilities_at(list, index);
	return found && (!name[length] || same_letters(found->string, name, strlen(name))) ? found : NULL;
}
