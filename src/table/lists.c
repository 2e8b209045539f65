/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/lists.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "kernel/file.h"
#include "table/file.h"
#include "table/listfile.h"

#define LINUX_X86 "linux-x86-"

struct list {
	const char *name, *path, *match;
	uint64_t cores;
};

struct ps_lists {
	const struct ps_machine *machine;
	const struct ps_settings *settings;
	struct ps_arena *arena;

	struct list *lists; /* those for this machine, in the order of the index */
	size_t count;
	bool has_index;

	void *by_name; /* a tree of tsearch()'s, with the first event of each name that has been read */
	const struct ps_list_event *all;
	bool has_all;
};

/* Events while they are read. */
struct harvest {
	struct ps_lists *lists;
	const struct list *list;
	void *by_name;
	const struct ps_list_event *first, **end;
};

struct ps_lists *ps_lists_new(const struct ps_machine *machine, const struct ps_settings *settings)
{
	struct ps_lists *lists = malloc(sizeof *lists);

	if (lists)
		*lists = (struct ps_lists){.machine = machine, .settings = settings};
	return lists;
}

static void leave_event(void *event)
{
	(void)event;
}

void ps_lists_free(struct ps_lists *lists)
{
	if (!lists)
		return;
	tdestroy(lists->by_name, leave_event);
	ps_arena_free(lists->arena);
	free(lists->lists);
	free(lists);
}

static const char *keep_path(struct ps_lists *lists, const char *name, const char *suffix)
{
	const char *folder = lists->settings->lists;
	size_t size = strlen(folder) + strlen(name) + strlen(suffix) + sizeof "/";
	char *path = ps_arena_allocate(&lists->arena, size);

	if (path)
		snprintf(path, size, "%s/%s%s", folder, name, suffix);
	return path;
}

static int take_match(void *context, char *const *fields, struct ps_error *error)
{
	struct ps_lists *lists = context;
	const char *name = fields[PS_INDEX_LIST], *const matches[] = {fields[PS_INDEX_MATCH], NULL};
	uint64_t cores = 0;

	for (size_t i = 0; i < ps_machine_core_count(lists->machine) && i < PS_LIST_MAX_CORES; i++)
		if (ps_table_closeness(matches, ps_machine_core(lists->machine, i)))
			cores |= UINT64_C(1) << i;
	if (!cores)
		return PS_OK;
	if (lists->count && !strcmp(lists->lists[lists->count - 1].name, name)) {
		lists->lists[lists->count - 1].cores |= cores;
		return PS_OK;
	}

	struct list list = {ps_arena_string(&lists->arena, name), keep_path(lists, name, PS_LIST_SUFFIX),
	                    ps_arena_string(&lists->arena, matches[0]), cores};
	struct list *room = list.name && list.path && list.match
	                            ? ps_make_room(lists->lists, lists->count, sizeof list)
	                            : NULL;
	if (!room)
		return ps_fail_memory(error);
	lists->lists = room;
	room[lists->count++] = list;
	return PS_OK;
}

static unsigned count_models(const struct ps_lists *lists, const struct list *list)
{
	struct ps_pmu core = *ps_machine_core(lists->machine, 0);
	unsigned count = 0;

	for (core.identity.model = 0; core.identity.model <= UINT8_MAX; core.identity.model++)
		count += ps_table_closeness((const char *const[]){list->match, NULL}, &core) > 0;
	return count;
}

/*
 * Linux gives a family's unknown models to its newest list. So where the imports of two kernels each have a
 * list for this processor, the one for fewer models is its own.
 */
static void drop_catch_alls(struct ps_lists *lists)
{
	size_t kept = 0;

	for (size_t i = 0; i < lists->count; i++) {
		const struct list *list = &lists->lists[i];
		struct list *rival = kept ? &lists->lists[kept - 1] : NULL;

		if (!rival || !ps_text_after(rival->name, LINUX_X86) || !ps_text_after(list->name, LINUX_X86))
			lists->lists[kept++] = *list;
		else if (count_models(lists, list) < count_models(lists, rival))
			*rival = *list;
	}
	lists->count = kept;
}

static int read_index(struct ps_lists *lists, struct ps_error *error)
{
	const struct ps_settings *settings = lists->settings;

	if (lists->has_index || !settings->lists)
		return PS_OK;
	if (ps_file_absent(ps_file_find(settings->lists, PS_LIST_INDEX))) {
		lists->has_index = !settings->names_lists;
		return lists->has_index ? PS_OK
		                        : ps_fail(error, PS_INVALID,
		                                  "PMUSCOPE_LISTS is %s, which has no " PS_LIST_INDEX
		                                  "; name the folder that pmuscope import wrote",
		                                  settings->lists);
	}

	const char *path = keep_path(lists, PS_LIST_INDEX, "");
	if (!path)
		return ps_fail_memory(error);
	lists->count = 0;

	int cause = ps_listfile_read(path, NULL, &(struct ps_row_taker){PS_INDEX_FIELDS, take_match, lists},
	                             error);
	lists->has_index = !cause;
	drop_catch_alls(lists);
	return cause;
}

static int compare_names(const void *a, const void *b)
{
	return ps_compare_caseless(((const struct ps_list_event *)a)->name,
	                           ((const struct ps_list_event *)b)->name);
}

static int take_event(void *context, char *const *fields, struct ps_error *error)
{
	struct harvest *harvest = context;
	struct ps_list_event *event = ps_arena_allocate(&harvest->lists->arena, sizeof *event);
	const char *kept[PS_LIST_FIELDS];

	for (size_t i = 0; i < PS_LIST_FIELDS; i++)
		if (!event || !(kept[i] = ps_arena_string(&harvest->lists->arena, fields[i])))
			return ps_fail_memory(error);
	*event = (struct ps_list_event){.name = kept[PS_LIST_NAME],
	                                .pmus = kept[PS_LIST_PMUS],
	                                .identifiers = kept[PS_LIST_IDENTIFIERS],
	                                .terms = kept[PS_LIST_TERMS],
	                                .counters = kept[PS_LIST_COUNTERS],
	                                .description = kept[PS_LIST_DESCRIPTION],
	                                .list = harvest->list->name,
	                                .cores = harvest->list->cores};

	struct ps_list_event **found = tsearch(event, &harvest->by_name, compare_names);
	if (!found)
		return ps_fail_memory(error);
	if (*found != event) { /* the earlier list goes first */
		struct ps_list_event *last = *found;

		while (last->twin)
			last = (struct ps_list_event *)last->twin;
		last->twin = event;
	}
	*harvest->end = event;
	harvest->end = &event->next;
	return PS_OK;
}

/* Every list is asked, so that a damaged one cannot make a sum over core types look like a part. */
static int gather(struct ps_lists *lists, const char *name, struct harvest *harvest, struct ps_error *error)
{
	int cause = read_index(lists, error);

	*harvest = (struct harvest){.lists = lists, .end = &harvest->first};
	for (size_t i = 0; !cause && i < lists->count; i++) {
		harvest->list = &lists->lists[i];
		cause = ps_listfile_read(harvest->list->path, name,
		                         &(struct ps_row_taker){PS_LIST_FIELDS, take_event, harvest}, error);
	}
	return cause;
}

int ps_lists_find(struct ps_lists *lists, const char *name, const struct ps_list_event **first,
                  struct ps_error *error)
{
	struct ps_list_event *const *known =
	        tfind(&(struct ps_list_event){.name = name}, &lists->by_name, compare_names);
	struct harvest harvest;

	*first = known ? *known : NULL;
	if (known || lists->has_all)
		return PS_OK;

	int cause = gather(lists, name, &harvest, error);
	tdestroy(harvest.by_name, leave_event);
	if (cause || !harvest.first)
		return cause;
	*first = harvest.first;
	return tsearch(harvest.first, &lists->by_name, compare_names) ? PS_OK : ps_fail_memory(error);
}

int ps_lists_all(struct ps_lists *lists, const struct ps_list_event **first, struct ps_error *error)
{
	struct harvest harvest;

	*first = lists->all;
	if (lists->has_all)
		return PS_OK;

	int cause = gather(lists, NULL, &harvest, error);
	tdestroy(cause ? harvest.by_name : lists->by_name, leave_event);
	if (cause)
		return cause;
	lists->by_name = harvest.by_name;
	*first = lists->all = harvest.first;
	lists->has_all = true;
	return PS_OK;
}
