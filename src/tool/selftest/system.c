/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/file.h"
#include "tool/text.h"

enum {
	MAX_TEXT = 16384
};

/* Version 2 of cgroups, and version 1. */
static const struct hierarchy {
	const char *controller, *mount, *limits[2], *usage, *page_cache[2];
} hierarchies[] = {
        {"",
         "sys/fs/cgroup",
         {"memory.max", "memory.high"},
         "memory.current",
         {"active_file", "inactive_file"}},
        {"memory",
         "sys/fs/cgroup/memory",
         {"memory.limit_in_bytes"},
         "memory.usage_in_bytes",
         {"total_active_file", "total_inactive_file"}},
};

char *selftest_field(const char *folder, const char *path, const char *key)
{
	char text[MAX_TEXT], *rest = text;

	if (ps_file_read_start(folder, path, text, sizeof text))
		return NULL;
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *value = ps_text_after(line, key);
		size_t gap = value ? strspn(value, " \t:") : 0;

		if (gap)
			return tool_format("%s", value + gap);
	}
	return NULL;
}

static uint64_t number_or(const char *text, uint64_t otherwise)
{
	uint64_t number;

	return text && ps_take_digits(&text, 10, &number) ? number : otherwise;
}

static uint64_t field_or(const char *folder, const char *path, const char *key, uint64_t otherwise)
{
	char *text = selftest_field(folder, path, key);
	uint64_t number = number_or(text, otherwise);

	free(text);
	return number;
}

static uint64_t file_or(const char *folder, const char *path, uint64_t otherwise)
{
	char text[32];

	return path && !ps_file_read(folder, path, text, sizeof text) ? number_or(text, otherwise)
	                                                              : otherwise;
}

/* The page cache counts as used, but gives way. */
static uint64_t left_in_group(const struct hierarchy *hierarchy, const char *folder)
{
	uint64_t used = file_or(folder, hierarchy->usage, 0), limit = UINT64_MAX;

	for (size_t i = 0; i < PS_COUNT(hierarchy->page_cache); i++) {
		uint64_t cached = field_or(folder, "memory.stat", hierarchy->page_cache[i], 0);

		used -= MIN(used, cached);
	}
	for (size_t i = 0; i < PS_COUNT(hierarchy->limits); i++) {
		uint64_t bound = file_or(folder, hierarchy->limits[i], UINT64_MAX);

		limit = MIN(limit, bound);
	}
	return limit - MIN(limit, used);
}

/* Each ancestor's limit holds too. In a container only the topmost folder may exist. */
static uint64_t left_in_ancestry(const struct hierarchy *hierarchy, const char *root, const char *group)
{
	char *folder = tool_format("%s/%s%s", root, hierarchy->mount, group);
	char *below_mount = folder + strlen(folder) - strlen(group);
	uint64_t least = UINT64_MAX;

	for (char *end = strchr(folder, '\0'); end; end = strrchr(below_mount, '/')) {
		*end = '\0';

		uint64_t left = left_in_group(hierarchy, folder);
		least = MIN(least, left);
	}
	free(folder);
	return least;
}

/* A line is "NUMBER:CONTROLLERS:GROUP". */
static uint64_t left_by_line(const char *root, char *line)
{
	strsep(&line, ":");

	const char *controllers = strsep(&line, ":");
	for (size_t i = 0; line && i < PS_COUNT(hierarchies); i++)
		if (!strcmp(controllers, hierarchies[i].controller))
			return left_in_ancestry(&hierarchies[i], root, line);
	return UINT64_MAX;
}

size_t selftest_room(const char *root)
{
	uint64_t free_kib = (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
	uint64_t least = 1024 * field_or(root, "proc/meminfo", "MemAvailable", free_kib);
	char text[MAX_TEXT];
	char *rest = ps_file_read(root, "proc/self/cgroup", text, sizeof text) ? NULL : text;

	while (rest) {
		uint64_t left = left_by_line(root, strsep(&rest, "\n"));

		least = MIN(least, left);
	}
	return (size_t)MIN(least, SIZE_MAX) / 2;
}
