/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/snapshot.h"

#include "base/text.h"
#include "machine/private.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const settings[] = {"osrelease", "perf_event_paranoid", "nmi_watchdog",
                                       "perf_user_access"};

static const char *const pmu_files[] = {"type",  "cpus",  "cpumask",   "associated_cpus",
                                        "rdpmc", "alias", "identifier"};

static const char *const pmu_folders[] = {"format", "events", "caps"};

static const char *const cpu_files[] = {
        "topology/physical_package_id",
        "topology/core_siblings_list",
        "topology/die_id",
        "topology/die_cpus_list",
        "topology/cluster_id",
        "topology/cluster_cpus_list",
        "topology/core_id",
        "topology/thread_siblings_list",
        PS_MIDR_FILE,
};

static const char *const cpuinfo_keys[] = {
        "processor", "vendor_id",       "cpu family",  "model",    "model name",   "stepping", "revision",
        "Features",  "CPU implementer", "CPU variant", "CPU part", "CPU revision", "cpu MHz",  "clock",
        "cpu",       "Model Name",      "hart",        "isa",      "uarch",
};

/* After the first failure every step does nothing, so that the steps need no checks between them. */
struct copier {
	const char *root, *folder;
	struct ps_error *error;
	int cause;
	char text[PS_MAX_CPU_LIST];
};

static void fail_to_write(struct copier *copier, const char *path, int errnum)
{
	enum ps_cause cause = errnum == EACCES || errnum == EPERM ? PS_NO_PERMISSION : PS_SYSTEM;

	copier->cause = ps_fail(copier->error, cause, "cannot write %s: %s", path, strerror(errnum));
	copier->error->errnum = errnum;
}

/* Makes the folders on the way to a file, from the given length of its path on. */
static void make_folders(char *path, size_t start)
{
	for (char *slash = strchr(path + start, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS); /* a failure shows when the file is made */
		*slash = '/';
	}
}

static void put(struct copier *copier, const char *path, const char *text, const char *mode)
{
	char whole[PATH_MAX];

	if (copier->cause)
		return;
	if (snprintf(whole, sizeof whole, "%s/%s", copier->folder, path) >= (int)sizeof whole) {
		fail_to_write(copier, path, ENAMETOOLONG);
		return;
	}
	FILE *file = fopen(whole, mode);
	if (!file && errno == ENOENT) {
		make_folders(whole, strlen(copier->folder) + 1);
		file = fopen(whole, mode);
	}
	bool written = file && fprintf(file, "%s\n", text) >= 0;
	if ((file && fclose(file)) || !written)
		fail_to_write(copier, whole, errno);
}

/* A file that is there but cannot be read is kept as an empty one: to be absent would mean something else. */
__attribute__((format(printf, 2, 3))) static bool copy(struct copier *copier, const char *format, ...)
{
	char path[PS_MAX_PATH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);
	int result = ps_file_read(copier->root, path, copier->text, sizeof copier->text);
	if (copier->cause || ps_file_absent(result))
		return false;
	if (ps_file_exhausted(result))
		copier->cause = ps_file_fail(copier->error, result, copier->root, path);
	put(copier, path, copier->text, "wxe");
	return !copier->cause;
}

static struct ps_names list(struct copier *copier, const char *path)
{
	struct ps_names names = {0};
	int result = copier->cause ? 0 : ps_file_list(copier->root, path, &names);

	if (result && !ps_file_absent(result))
		copier->cause = ps_file_fail(copier->error, result, copier->root, path);
	return names;
}

static void copy_pmu(struct copier *copier, const char *name)
{
	char path[PS_MAX_PATH];

	for (size_t i = 0; i < PS_COUNT(pmu_files); i++)
		copy(copier, PS_PMU_FOLDER "/%s/%s", name, pmu_files[i]);
	for (size_t i = 0; i < PS_COUNT(pmu_folders); i++) {
		snprintf(path, sizeof path, PS_PMU_FOLDER "/%s/%s", name, pmu_folders[i]);
		struct ps_names files = list(copier, path);
		for (size_t file = 0; file < files.count; file++)
			copy(copier, "%s/%s", path, files.names[file]);
		ps_names_free(&files);
	}
}

static void copy_cpu(struct copier *copier, int cpu)
{
	char folder[64];
	char link[PS_MAX_PATH];

	snprintf(folder, sizeof folder, PS_CPU_FOLDER "/cpu%d", cpu);
	for (size_t i = 0; i < PS_COUNT(cpu_files); i++)
		copy(copier, "%s/%s", folder, cpu_files[i]);
	for (int cache = 0; copy(copier, "%s/cache/index%d/level", folder, cache); cache++)
		copy(copier, "%s/cache/index%d/shared_cpu_map", folder, cache);

	/* The link to its node becomes a plain file, which every archive and attachment keeps. */
	struct ps_names entries = list(copier, folder);
	for (size_t i = 0; i < entries.count; i++) {
		if (!ps_is_node_name(entries.names[i]))
			continue;
		snprintf(link, sizeof link, "%s/%s", folder, entries.names[i]);
		put(copier, link, "", "wxe");
	}
	ps_names_free(&entries);
}

static void copy_topology(struct copier *copier)
{
	struct ps_cpuset online = {0};

	if (!copier->cause)
		copier->cause = ps_read_online(copier->root, &online, copier->error);
	copy(copier, PS_CPU_FOLDER "/online");
	copy(copier, PS_CPU_FOLDER "/present");
	copy(copier, PS_MAX_FREQUENCY_FILE);
	ps_cpuset_each (cpu, &online)
		copy_cpu(copier, cpu);

	struct ps_names nodes = list(copier, PS_NODE_FOLDER);
	for (size_t i = 0; i < nodes.count; i++)
		if (ps_is_node_name(nodes.names[i]))
			copy(copier, PS_NODE_FOLDER "/%s/cpulist", nodes.names[i]);
	ps_names_free(&nodes);
}

static bool tells_identity(const char *line)
{
	for (size_t i = 0; i < PS_COUNT(cpuinfo_keys); i++) {
		size_t length = strlen(cpuinfo_keys[i]);

		if (strncmp(line, cpuinfo_keys[i], length) == 0 &&
		    line[length + strspn(line + length, " \t")] == ':')
			return true;
	}
	return false;
}

/* Some boards put their serial number in this file. */
static void copy_cpuinfo(struct copier *copier)
{
	char *rest = copier->text;
	int result = ps_read_cpuinfo(copier->root, copier->text);

	if (!copier->cause && ps_file_exhausted(result))
		copier->cause = ps_file_fail(copier->error, result, copier->root, "proc/cpuinfo");
	while (rest) {
		const char *line = strsep(&rest, "\n");

		if (tells_identity(line))
			put(copier, "proc/cpuinfo", line, "ae");
		else if (ps_text_after(line, "flags") && strstr(line, "hypervisor"))
			put(copier, "proc/cpuinfo", "flags : hypervisor", "ae");
	}
}

static bool is_empty(DIR *directory)
{
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return false;
	return true;
}

static void claim_folder(struct copier *copier)
{
	DIR *directory =
	        mkdir(copier->folder, ACCESSPERMS) == 0 || errno == EEXIST ? opendir(copier->folder) : NULL;

	if (!directory) {
		fail_to_write(copier, copier->folder, errno);
		return;
	}
	if (!is_empty(directory))
		copier->cause =
		        ps_fail(copier->error, PS_INVALID,
		                "%s is not empty, and a snapshot overwrites nothing; name a new folder",
		                copier->folder);
	closedir(directory);
	put(copier, PS_SNAPSHOT_FILE, PS_SNAPSHOT_UNFINISHED, "wxe");
}

int ps_machine_snapshot(struct ps_machine *machine, const char *folder, struct ps_error *error)
{
	struct copier *copier = calloc(1, sizeof *copier);
	char format[32];

	if (!copier)
		return ps_fail_memory(error);
	copier->root = machine->root;
	copier->folder = folder;
	copier->error = error;

	claim_folder(copier);
	for (size_t i = 0; i < PS_COUNT(settings); i++)
		copy(copier, PS_SYSCTL_FOLDER "/%s", settings[i]);
	copy_cpuinfo(copier);
	copy_topology(copier);
	for (size_t i = 0; i < machine->names.count; i++)
		copy_pmu(copier, machine->names.names[i]);
	snprintf(format, sizeof format, "format %d", PS_SNAPSHOT_FORMAT);
	put(copier, PS_SNAPSHOT_FILE, format, "we");

	int cause = copier->cause;
	free(copier);
	return cause;
}
