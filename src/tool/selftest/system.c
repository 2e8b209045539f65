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
	MAX_TEXT = 16384,
	LEAST_LINE = 64,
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

/* The page cache counts as used, but the kernel reclaims it. */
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
	uint64_t free_kib = (uint64_t)sysconf(_SC_AVPHYS_PAGES) * selftest_page_size() / 1024;
	uint64_t least = 1024 * field_or(root, "proc/meminfo", "MemAvailable", free_kib);
	char text[MAX_TEXT];
	char *rest = ps_file_read(root, "proc/self/cgroup", text, sizeof text) ? NULL : text;

	while (rest) {
		uint64_t left = left_by_line(root, strsep(&rest, "\n"));

		least = MIN(least, left);
	}
	return (size_t)MIN(least, SIZE_MAX) / 2;
}

size_t selftest_page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/* A cache's size such as "48K", or 0. */
static size_t cache_size(const char *folder)
{
	char text[32], *unit;

	if (ps_file_read(folder, "size", text, sizeof text))
		return 0;

	size_t number = strtoul(text, &unit, 10);
	return *unit == 'K' ? number * 1024 : number;
}

static bool read_cache(struct selftest_caches *caches, const char *folder)
{
	size_t *sizes[] = {&caches->level1, &caches->level2, &caches->level3};
	size_t level = (size_t)file_or(folder, "level", 0);
	char type[32];

	if (ps_file_read(folder, "type", type, sizeof type))
		return false;
	if (strcmp(type, "Instruction") && level >= 1 && level <= PS_COUNT(sizes)) {
		size_t line = (size_t)file_or(folder, "coherency_line_size", 0);

		*sizes[level - 1] = cache_size(folder);
		caches->line = MAX(caches->line, line);
	}
	return true;
}

void selftest_read_caches(struct selftest_caches *caches, const char *root, int cpu)
{
	bool exists = true;

	*caches = (struct selftest_caches){.line = LEAST_LINE};
	for (int index = 0; exists; index++) {
		char *folder = tool_format("%s/sys/devices/system/cpu/cpu%d/cache/index%d", root, cpu, index);

		exists = read_cache(caches, folder);
		free(folder);
	}
}
