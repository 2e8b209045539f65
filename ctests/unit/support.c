/* SPDX-License-Identifier: BSD-3-Clause */
#include "support.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_WORDS = 32
};

struct ps_error why;

void check_outcome(int got, int cause, const char *words, const char *call, const char *file, int line)
{
	if (got != cause || (got != PS_OK && !strstr(why.text, words)))
		fail_at(file, line, "%s: expected cause %d (%s), got %d (%s)", call, cause, words, got,
		        got ? why.text : "");
}

const char *describe_machine(const char *const *words)
{
	const char *root = scratch_folder();
	const char *command[MAX_WORDS] = {MACHINES_FOLDER "/expand", words[0], root};
	pid_t child;
	int status;

	for (size_t i = 1; words[i]; i++) {
		CHECK(i + 3 < MAX_WORDS);
		command[i + 2] = words[i];
	}
	CHECK_EQ(posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ), 0);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
	return root;
}

void put_file(const char *root, const char *path, const char *text)
{
	char whole[PATH_MAX], *line;

	snprintf(whole, sizeof whole, "%s/%s", root, path);
	if (!text) {
		remove_tree(whole);
		return;
	}
	CHECK(asprintf(&line, "%s\n", text) > 0);
	write_file(whole, line);
	free(line);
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

	CHECK_OK(ps_machine_open(&machine, root, &why));
	return machine;
}

struct ps_pmu *pmu_named(struct ps_machine *machine, const char *name)
{
	struct ps_pmu *pmu = NULL;

	CHECK_OK(ps_machine_find_pmu(machine, name, &pmu, &why));
	return pmu;
}

int plan_native(struct ps_catalog *catalog, enum ps_side side, const char *name, struct ps_plan **out,
                struct ps_error *error)
{
	struct ps_meaning meaning;
	int cause = ps_catalog_resolve(catalog, side, name, &meaning, error);

	CHECK(!meaning.expression);
	*out = meaning.plans[0];
	return cause;
}

bool has_preset(const struct ps_concept *concept)
{
	char name[64];

	snprintf(name, sizeof name, "PAPI_%s", concept->name);
	return ps_preset_named(name);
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
		note("seed %llu", seed);
		seeded = true;
	}
	uint64_t high = (uint32_t)jrand48(state);
	return high << 32 | (uint32_t)jrand48(state);
}

unsigned random_below(unsigned limit)
{
	return (unsigned)(random_bits() >> 32) % limit;
}
