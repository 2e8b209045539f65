/* SPDX-License-Identifier: BSD-3-Clause */
#include "kernel/tasks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/file.h"

enum {
	MAX_CHILDREN_TEXT = 1 << 20,
	FLAGS_FIELD = 7, /* of the stat file, after the name */
	EXITING = 0x4    /* PF_EXITING */
};

static int compare(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* Adds each number of the text. */
static int add_ids(struct ps_tasks *tasks, const char *text)
{
	char *end;

	for (long id; (id = strtol(text, &end, 10)) > 0; text = end) {
		pid_t *ids = ps_make_room(tasks->ids, tasks->count, sizeof *ids);

		if (!ids)
			return -ENOMEM;
		tasks->ids = ids;
		ids[tasks->count++] = (pid_t)id;
	}
	return 0;
}

static int add_threads(struct ps_tasks *tasks, const char *folder)
{
	struct ps_names names = {0};
	int result = ps_file_list(folder, "", &names);

	for (size_t i = 0; !result && i < names.count; i++)
		result = add_ids(tasks, names.names[i]);
	ps_names_free(&names);
	tasks->threads = tasks->count;
	return result;
}

static int add_children(struct ps_tasks *tasks, const char *folder, pid_t tid)
{
	char path[32], *text = malloc(MAX_CHILDREN_TEXT);

	if (!text)
		return -ENOMEM;
	snprintf(path, sizeof path, "%d/children", tid);

	int result = ps_file_read(folder, path, text, MAX_CHILDREN_TEXT);
	if (!result)
		result = add_ids(tasks, text);
	free(text);
	return ps_file_absent(result) ? 0 : result; /* the file is an option of the kernel */
}

int ps_tasks_list(struct ps_tasks *tasks, pid_t tid)
{
	char folder[32];

	*tasks = (struct ps_tasks){0};
	snprintf(folder, sizeof folder, "/proc/%d/task", tid);

	int result = add_threads(tasks, folder);
	if (!result)
		result = add_children(tasks, folder, tid);
	if (result)
		ps_tasks_free(tasks);
	else if (tasks->count)
		qsort(tasks->ids, tasks->count, sizeof *tasks->ids, compare);
	return result;
}

void ps_tasks_free(struct ps_tasks *tasks)
{
	free(tasks->ids);
	*tasks = (struct ps_tasks){0};
}

bool ps_tasks_have(const struct ps_tasks *tasks, pid_t id)
{
	return tasks->count && bsearch(&id, tasks->ids, tasks->count, sizeof id, compare);
}

bool ps_task_lives(pid_t id)
{
	char path[32], text[256];

	snprintf(path, sizeof path, "%d/stat", id);

	int result = ps_file_read_start("/proc", path, text, sizeof text);
	const char *field = strrchr(text, ')');
	for (int i = 0; field && i < FLAGS_FIELD; i++)
		field = strchr(field + 1, ' ');
	return field ? !(strtoul(field, NULL, 10) & EXITING) : ps_file_exhausted(result);
}
