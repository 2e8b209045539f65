/* SPDX-License-Identifier: BSD-3-Clause */
#include "event_support.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <inttypes.h>
#include <limits.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
	FIRST_DESCRIPTOR = 1000
};

struct kernel kernel;
const char *preset_file, *user_file;
struct ps_catalog *catalog;
enum ps_side side;
struct ps_plan *plan;

static const char *machine_root;

int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
void __wrap_ps_sys_close(int fd);
int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument);
ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size);
bool __wrap_ps_machine_is_described(const struct ps_machine *machine);
int __wrap_pfm_initialize(void);
int __real_pfm_initialize(void);
int __wrap_pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info);
int __real_pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info);
FILE *__wrap_fopen(const char *path, const char *mode);
FILE *__real_fopen(const char *path, const char *mode);

static int answer(const struct perf_event_attr *attr, pid_t pid, int group)
{
	int allowed = pid == -1 ? 0 : attr->exclude_kernel ? 2 : 1;

	if (kernel.failure)
		return kernel.failure;
	if (kernel.paranoid > allowed)
		return EACCES;
	/* Such a kernel range-checks a hardware event's config, and reads only three bytes of a cache
	 * event's. */
	if (kernel.is_linux_4_18 && attr->type == PERF_TYPE_HARDWARE && attr->config >> 32)
		return EINVAL;
	return kernel.judge ? kernel.judge(attr, group) : 0;
}

int __wrap_ps_sys_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int errnum = pid == -1 && cpu < 0 ? EINVAL : answer(attr, pid, group);

	kernel.opens++;
	return errnum ? -errnum : FIRST_DESCRIPTOR + kernel.descriptors++;
}

void __wrap_ps_sys_close(int fd)
{
	CHECK(fd >= FIRST_DESCRIPTOR);
	kernel.descriptors--;
}

/* A trial enables an uncore group to see if it runs, which one that reads as too large for a byte does. */
int __wrap_ps_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	CHECK(fd >= FIRST_DESCRIPTOR && request == PERF_EVENT_IOC_ENABLE && !argument);
	kernel.enables++;
	return 0;
}

ssize_t __wrap_ps_sys_read(int fd, void *buffer, size_t size)
{
	CHECK(fd >= FIRST_DESCRIPTOR && buffer && size == 1);
	return -ENOSPC;
}

bool __wrap_ps_machine_is_described(const struct ps_machine *machine)
{
	(void)machine;
	return kernel.is_described;
}

/* libpfm4 is told to encode for every PMU that it knows, and the test says which of them are present. */
int __wrap_pfm_initialize(void)
{
	kernel.libpfm4_starts++;
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	return __real_pfm_initialize();
}

int __wrap_pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	int result = __real_pfm_get_pmu_info(pmu, info);
	const char *names = kernel.libpfm4;
	char name[64];

	info->is_present = 0;
	while (result == PFM_SUCCESS && ps_next_word(&names, name, sizeof name))
		if (!strcmp(name, info->name))
			info->is_present = 1;
	return result;
}

bool libpfm4_knows(const char *pmu)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	__real_pfm_initialize();
	for (pfm_pmu_t each = PFM_PMU_NONE; each < PFM_PMU_MAX; each++) {
		pfm_pmu_info_t info = {.size = sizeof info};

		if (__real_pfm_get_pmu_info(each, &info) == PFM_SUCCESS && !strcmp(info.name, pmu))
			return true;
	}
	return false;
}

/* libpfm4 reads the types of uncore PMUs for itself. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
	char moved[4096];

	if (!machine_root || !ps_text_after(path, "/sys/bus/event_source/devices/uncore_"))
		return __real_fopen(path, mode);
	snprintf(moved, sizeof moved, "%s%s", machine_root, path);
	return __real_fopen(moved, mode);
}

static void close_catalog(void)
{
	ps_plan_free(plan);
	ps_catalog_close(catalog);
	plan = NULL;
	catalog = NULL;
}

static const char *save(const char *name, const char *text, char path[PATH_MAX])
{
	if (!text)
		return NULL;
	snprintf(path, PATH_MAX, "%s/%s", scratch_folder(), name);
	write_file(path, text);
	return path;
}

void boot_with_tables(const char *root, const char *table)
{
	static char paths[2][PATH_MAX];
	struct ps_settings settings = {.sysroot = root,
	                               .tables = table ? scratch_folder() : NULL,
	                               .preset_file = save("presets.csv", preset_file, paths[0]),
	                               .user_file = save("user.csv", user_file, paths[1])};
	char paranoid[16];

	close_catalog();
	if (table)
		put_file(settings.tables, "site.table", table);
	snprintf(paranoid, sizeof paranoid, "%d", kernel.paranoid);
	put_file(root, "proc/sys/kernel/perf_event_paranoid", paranoid);
	machine_root = root;
	CHECK_OK(ps_catalog_open(&catalog, &settings, &why));
}

void boot(const char *root)
{
	boot_with_tables(root, NULL);
}

AFTER_EACH
{
	close_catalog();
	CHECK_EQ(kernel.descriptors, 0);
}

int make_plan(const char *name)
{
	struct ps_plan *made = NULL;
	int cause = plan_native(catalog, side, name, &made, &why);

	ps_plan_free(plan); /* only now, as the name may be its own */
	plan = made;
	return cause;
}

int resolve(const char *name, const char **expression)
{
	static struct ps_text text;
	struct ps_meaning meaning;
	int cause = ps_catalog_resolve(catalog, PS_ANY_SIDE, name, &meaning, &why);

	ps_text_clear(&text);
	if (meaning.expression)
		ps_expression_write_infix(meaning.expression, &text);
	if (expression)
		*expression = text.data;
	ps_plan_free(plan);
	plan = meaning.plans[0];
	meaning.plans[0] = NULL;
	ps_meaning_free(&meaning);
	return cause;
}

static void add_line(void *text, const char *subject, const char *line)
{
	(void)subject;
	ps_text_join(text, "\n", line);
}

const char *review(void)
{
	static struct ps_text text;

	ps_text_clear(&text);
	ps_catalog_review(catalog, &(struct ps_reporter){add_line, &text});
	return text.data;
}

const char *counters_text(void)
{
	static struct ps_text text;

	ps_text_clear(&text);
	for (const struct ps_counter *counter = plan->counters; counter < plan->counters + plan->count;
	     counter++) {
		ps_text_join(&text, " ", counter->leads ? "^" : "");
		if (counter->weight != 1)
			ps_text_format(&text, "%" PRId64 "*", counter->weight);
		ps_text_add(&text, counter->pmu->name);
		if (counter->unit)
			ps_text_format(&text, "@%d", ps_cpuset_next(&counter->unit->cpus, -1));
		if (counter->encoding.type != counter->pmu->type)
			ps_text_format(&text, "#%" PRIu32, counter->encoding.type);
		ps_text_format(&text, ":%#" PRIx64, counter->encoding.config[0]);
		if (counter->encoding.config[1])
			ps_text_format(&text, ",%#" PRIx64, counter->encoding.config[1]);
	}
	if (plan->divisor != 1)
		ps_text_format(&text, " / %" PRId64, plan->divisor);
	return text.data;
}

const struct ps_entry *listed(const char *name)
{
	const struct ps_entry *entries;
	size_t count;

	CHECK_OK(ps_catalog_list(catalog, side, &entries, &count, &why));
	for (size_t i = 0; i < count; i++)
		if (!strcmp(entries[i].name, name))
			return &entries[i];
	return NULL;
}

const char *options_text(const struct ps_entry *entry)
{
	static struct ps_text text;

	CHECK(entry);
	ps_text_clear(&text);
	for (size_t i = 0; i < entry->option_count; i++)
		ps_text_join(&text, " ", entry->options[i].suffix);
	return text.data;
}
