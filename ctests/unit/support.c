/* SPDX-License-Identifier: BSD-3-Clause */
#include "support.h"

#include "kernel/file.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_WORDS = 32,
	OPEN_FOLDERS = 16,
};

struct ps_error why;

static struct ps_names scratch;
static pid_t scratch_owner;

void check_outcome(int got, int cause, const char *words, const char *call, const char *file, int line)
{
	if (got == cause && (got == PS_OK || strstr(why.text, words)))
		return;
	print_error("%s\n  gave cause %d: %s\n  and not cause %d: %s\n", call, got, got ? why.text : "",
	            cause, words);
	_fail(file, line);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	return remove(path);
}

static int remove_tree(const char *path)
{
	return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
	for (size_t i = 0; getpid() == scratch_owner && i < scratch.count; i++)
		remove_tree(scratch.names[i]);
	ps_names_free(&scratch);
}

const char *scratch_folder(void)
{
	const char *parent = getenv("TMPDIR");
	char path[PATH_MAX];

	if (!scratch_owner) {
		scratch_owner = getpid();
		assert_int_equal(atexit(remove_scratch), 0);
	}
	snprintf(path, sizeof path, "%s/pmuscope-test-XXXXXX", parent && *parent ? parent : "/tmp");
	assert_non_null(mkdtemp(path));
	assert_int_equal(ps_names_add(&scratch, path), 0);
	return scratch.names[scratch.count - 1];
}

const char *describe_machine(const char *const *words)
{
	const char *root = scratch_folder();
	const char *command[MAX_WORDS] = {MACHINES_FOLDER "/expand", words[0], root};
	pid_t child;
	int status;

	for (size_t i = 1; words[i]; i++) {
		assert_true(i + 3 < MAX_WORDS);
		command[i + 2] = words[i];
	}
	assert_int_equal(posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	return root;
}

void put_file(const char *root, const char *path, const char *text)
{
	char whole[PATH_MAX];

	snprintf(whole, sizeof whole, "%s/%s", root, path);
	if (!text) {
		assert_int_equal(remove_tree(whole), 0);
		return;
	}
	for (char *slash = strchr(whole + strlen(root) + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		assert_true(mkdir(whole, S_IRWXU) == 0 || errno == EEXIST);
		*slash = '/';
	}
	FILE *file = fopen(whole, "we");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_int_equal(fclose(file), 0);
}

void put_pmu_file(const char *root, const char *path, const char *text)
{
	char below[PATH_MAX / 2];

	snprintf(below, sizeof below, "sys/bus/event_source/devices/%s", path);
	put_file(root, below, text);
}

struct ps_machine *open_machine(const char *root)
{
	struct ps_machine *machine = NULL;

	assert_ok(ps_machine_open(&machine, root, &why));
	return machine;
}

struct ps_pmu *pmu_named(struct ps_machine *machine, const char *name)
{
	struct ps_pmu *pmu = NULL;

	assert_ok(ps_machine_find_pmu(machine, name, &pmu, &why));
	return pmu;
}

const char *cpus_text(const struct ps_cpuset *cpus)
{
	static char list[PS_MAX_CPU_LIST];

	ps_cpuset_format(cpus, list, sizeof list);
	return list;
}

uint64_t random_bits(void)
{
	static unsigned short state[3];
	static bool seeded;

	if (!seeded) {
		const char *given = getenv("PMUSCOPE_TEST_SEED");
		unsigned long long seed = given ? strtoull(given, NULL, 0) : 1;

		memcpy(state, &seed, sizeof state);
		print_message("seed %llu\n", seed);
		seeded = true;
	}
	uint64_t high = (uint32_t)jrand48(state);
	return high << 32 | (uint32_t)jrand48(state);
}

unsigned random_below(unsigned limit)
{
	return (unsigned)(random_bits() >> 32) % limit;
}
