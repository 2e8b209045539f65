/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/node.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "machine/topology.h"
#include "tool/selftest/system.h"

enum {
	MIB = 1 << 20,
	CHUNK = MIB / 4,         /* of each array, in one step */
	LEAST_CACHES = 32 * MIB, /* allows for a system-level cache that the kernel does not list */
	WANTED_TIMES_CACHES = 8,
	LEAST_TIMES_CACHES = 4,
	STEP_ITERATIONS = 1 << 14,
};

const struct selftest_stream_facts selftest_stream_facts[SELFTEST_STREAMS] = {
        [SELFTEST_DOT] = {"stream-dot", 0},
        [SELFTEST_ADD] = {"stream-add", 0.5},
        [SELFTEST_SWAP] = {"stream-swap", 1},
};

/* What a step of streaming needs. */
struct pass {
	const struct selftest_node *node;
	selftest_stream *stream;
	size_t block; /* bytes */
};

/* A CPU's level 2, and its share of the level 3 among those that stream. */
static size_t caches_of(struct ps_machine *machine, const struct ps_cpuset *cpus, int cpu)
{
	const struct ps_domain *domain;
	struct selftest_caches caches;
	struct ps_cpuset sharers = *cpus;
	struct ps_error unknown;

	selftest_read_caches(&caches, ps_machine_root(machine), cpu);
	if (ps_machine_domain_of(machine, PS_DOMAIN_L3, cpu, &domain, &unknown))
		return caches.level2 + caches.level3;
	ps_cpuset_intersect(&sharers, &domain->cpus);
	return caches.level2 + caches.level3 / (size_t)ps_cpuset_count(&sharers);
}

static size_t most_caches(struct ps_machine *machine, const struct ps_cpuset *cpus)
{
	size_t most = LEAST_CACHES / (size_t)ps_cpuset_count(cpus);

	ps_cpuset_each (cpu, cpus) {
		size_t caches = caches_of(machine, cpus, cpu);

		most = MAX(most, caches);
	}
	return most;
}

static char *arrays_of(const struct selftest_node *node, size_t member)
{
	return node->mapping.memory + member * (node->mapping.size / node->threads);
}

static uint64_t chunks_of(const struct selftest_node *node)
{
	return node->arrays / 2 / CHUNK;
}

static uint64_t stream_chunk(const void *context, size_t member, uint64_t number)
{
	const struct pass *pass = context;
	char *a = arrays_of(pass->node, member) + number % chunks_of(pass->node) * CHUNK;
	double sums[SELFTEST_BLOCK * (SELFTEST_WIDEST / sizeof(double))] = {0};
	uint64_t blocks = CHUNK / pass->block;

	pass->stream((void *)a, (void *)(a + pass->node->arrays / 2), sums, blocks);
	return 2 * blocks * pass->block;
}

static struct selftest_round run_pass(const struct pass *pass, double seconds)
{
	const struct selftest_task task = {stream_chunk, pass, chunks_of(pass->node), seconds};

	return selftest_team_run(pass->node->team, &task);
}

struct selftest_round selftest_node_stream(const struct selftest_node *node, enum selftest_stream_kind kind,
                                           double seconds)
{
	const struct pass pass = {node, node->unit->streams[kind], SELFTEST_BLOCK * node->unit->width()};

	return run_pass(&pass, seconds);
}

/* With values that differ and are not zero: some processors leave out a store that changes nothing. */
static void fill(double *a, double *b, double *sums, uint64_t count)
{
	(void)sums;
	for (uint64_t i = 0; i < count; i++) {
		a[i] = 0.1;
		b[i] = 0.7;
	}
}

/*
 * The first touch puts a page in the thread's own NUMA node. A closed page after each thread's arrays keeps
 * a huge page from reaching into the next one's.
 */
static int make_arrays(struct selftest_node *node, size_t room, struct ps_error *error)
{
	const size_t grain = (size_t)2 * CHUNK;
	size_t least = roundup(LEAST_TIMES_CACHES * node->caches, grain);
	size_t size =
	        MIN(roundup(WANTED_TIMES_CACHES * node->caches, grain), room / node->threads / grain * grain);

	if (size < least)
		return ps_fail(error, PS_NO_MEMORY,
		               "arrays past the caches take %zu MiB, and half of the memory left to this job "
		               "is %zu MiB",
		               least * node->threads / MIB, room / MIB);

	const char *refusal =
	        selftest_map(&node->mapping, node->threads * (size + selftest_page_size()), true);
	if (refusal)
		return ps_fail(error, PS_NO_MEMORY, "%s for %zu MiB of arrays", refusal,
		               size * node->threads / MIB);
	for (size_t i = 0; i < node->threads; i++)
		mprotect(arrays_of(node, i) + size, selftest_page_size(), PROT_NONE);
	node->arrays = size;
	run_pass(&(struct pass){node, fill, sizeof(double)}, 0);
	return PS_OK;
}

int selftest_node_open(struct selftest_node *node, struct ps_machine *machine, const struct ps_cpuset *cpus,
                       const struct selftest_vector *unit, struct ps_error *error)
{
	*node = (struct selftest_node){
	        .unit = unit, .threads = (size_t)ps_cpuset_count(cpus), .caches = most_caches(machine, cpus)};
	if (selftest_team_start(&node->team, cpus, error))
		return (int)error->cause;
	make_arrays(node, selftest_room(ps_machine_root(machine)), &node->why_no_arrays);
	return PS_OK;
}

void selftest_node_close(struct selftest_node *node)
{
	selftest_team_end(node->team);
	selftest_release(&node->mapping);
}

static uint64_t compute_doubles(const void *unit, size_t member, uint64_t number)
{
	(void)member, (void)number;
	return selftest_compute_doubles(unit, STEP_ITERATIONS);
}

static uint64_t compute_singles(const void *unit, size_t member, uint64_t number)
{
	(void)member, (void)number;
	return selftest_compute_singles(unit, STEP_ITERATIONS);
}

struct selftest_round selftest_node_compute(const struct selftest_node *node, bool singles, double seconds)
{
	const struct selftest_task task = {singles ? compute_singles : compute_doubles, node->unit, 1,
	                                   seconds};

	return selftest_team_run(node->team, &task);
}
