/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

#define CACHE_PREFIX "PERF_COUNT_HW_CACHE_"

enum {
	CGROUP_SWITCHES = 11, /* older kernel headers lack it */
	SPELLINGS = 3,
	OPERATIONS = PERF_COUNT_HW_CACHE_OP_MAX,
	RESULTS = PERF_COUNT_HW_CACHE_RESULT_MAX,
};

/* clang-format off */
static const struct event {
	uint32_t type;
	uint32_t config;
	const char *names[SPELLINGS]; /* the second is perf's too */
	const char *description;
	const char *arm_names, *other_names;
	bool is_unlisted; /* on most machines it never counts */
} events[] = {
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, {"PERF_COUNT_HW_CPU_CYCLES", "CYCLES", "CPU-CYCLES"},
	 "Core clock cycles", "cpu_cycles cycles", "cpu-cycles", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, {"PERF_COUNT_HW_INSTRUCTIONS", "INSTRUCTIONS"},
	 "Instructions retired", "inst_retired instructions", "instructions", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, {"PERF_COUNT_HW_CACHE_REFERENCES", "CACHE-REFERENCES"},
	 "Accesses to a cache whose level depends on the CPU", "l1d_cache", "cache-references", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, {"PERF_COUNT_HW_CACHE_MISSES", "CACHE-MISSES"},
	 "Misses in a cache whose level depends on the CPU", "l1d_cache_refill", "cache-misses", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	 {"PERF_COUNT_HW_BRANCH_INSTRUCTIONS", "BRANCH-INSTRUCTIONS", "BRANCHES"},
	 "Branch instructions", "br_retired pc_write_retired", "branch-instructions", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, {"PERF_COUNT_HW_BRANCH_MISSES", "BRANCH-MISSES"},
	 "Mispredicted branches", "br_mis_pred", "branch-misses", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, {"PERF_COUNT_HW_BUS_CYCLES", "BUS-CYCLES"},
	 "Bus clock cycles", "bus_cycles", "bus-cycles", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
	 {"PERF_COUNT_HW_STALLED_CYCLES_FRONTEND", "STALLED-CYCLES-FRONTEND", "IDLE-CYCLES-FRONTEND"},
	 "Cycles stalled in the front end", "stall_frontend", "stalled-cycles-frontend", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
	 {"PERF_COUNT_HW_STALLED_CYCLES_BACKEND", "STALLED-CYCLES-BACKEND", "IDLE-CYCLES-BACKEND"},
	 "Cycles stalled in the back end", "stall_backend", "stalled-cycles-backend", false},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, {"PERF_COUNT_HW_REF_CPU_CYCLES", "REF-CYCLES"},
	 "Cycles of a clock that does not follow the core's frequency", NULL, "ref-cycles", false},

	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, {"PERF_COUNT_SW_CPU_CLOCK", "CPU-CLOCK"},
	 "Nanoseconds by the CPU's clock", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, {"PERF_COUNT_SW_TASK_CLOCK", "TASK-CLOCK"},
	 "Nanoseconds that the thread has run", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, {"PERF_COUNT_SW_PAGE_FAULTS", "PAGE-FAULTS", "FAULTS"},
	 "Page faults", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, {"PERF_COUNT_SW_CONTEXT_SWITCHES", "CONTEXT-SWITCHES", "CS"},
	 "Context switches, always counted in the kernel", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, {"PERF_COUNT_SW_CPU_MIGRATIONS", "CPU-MIGRATIONS", "MIGRATIONS"},
	 "Moves to another CPU, always counted in the kernel", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, {"PERF_COUNT_SW_PAGE_FAULTS_MIN", "MINOR-FAULTS"},
	 "Page faults served from memory", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, {"PERF_COUNT_SW_PAGE_FAULTS_MAJ", "MAJOR-FAULTS"},
	 "Page faults that waited for I/O", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, CGROUP_SWITCHES, {"PERF_COUNT_SW_CGROUP_SWITCHES", "CGROUP-SWITCHES"},
	 "Context switches to another cgroup, always counted in the kernel", NULL, NULL, false},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, {"PERF_COUNT_SW_ALIGNMENT_FAULTS", "ALIGNMENT-FAULTS"},
	 "Unaligned accesses that the kernel repaired", NULL, NULL, true},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, {"PERF_COUNT_SW_EMULATION_FAULTS", "EMULATION-FAULTS"},
	 "Instructions that the kernel emulated", NULL, NULL, true},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, {"PERF_COUNT_SW_DUMMY", "DUMMY"},
	 "Counts nothing", NULL, NULL, true},
};

/* In the kernel's order. Arm's architecture has events for reads only. */
static const struct cache {
	const char *name, *perf_name;
	const char *description;
	const char *arm_names[RESULTS];
} caches[] = {
	{CACHE_PREFIX "L1D",  "L1-dcache", "Level 1 data cache",        {"l1d_cache", "l1d_cache_refill"}},
	{CACHE_PREFIX "L1I",  "L1-icache", "Level 1 instruction cache", {"l1i_cache", "l1i_cache_refill"}},
	{CACHE_PREFIX "LL",   "LLC",       "Last-level cache",          {"ll_cache_rd", "ll_cache_miss_rd"}},
	{CACHE_PREFIX "DTLB", "dTLB",      "Data TLB",                  {"l1d_tlb", "l1d_tlb_refill"}},
	{CACHE_PREFIX "ITLB", "iTLB",      "Instruction TLB",           {"l1i_tlb", "l1i_tlb_refill"}},
	{CACHE_PREFIX "BPU",  "branch",    "Branch predictor",          {"br_pred", "br_mis_pred"}},
	{CACHE_PREFIX "NODE", "node",      "Local memory",              {NULL, NULL}},
};

static const char *const endings[OPERATIONS][RESULTS] = {
	{"-loads", "-load-misses"}, {"-stores", "-store-misses"}, {"-prefetches", "-prefetch-misses"},
};

/* perf's other words for each cache, operation and result. Its L2 is the last level, and is left out. */
static const char *const cache_words[] = {
	"L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC", "dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc", "node",
};
static const char *const operation_words[OPERATIONS] = {
	"load loads read", "store stores write", "prefetch prefetches speculative-read speculative-load",
};
static const char *const result_words[RESULTS] = {"refs Reference ops access", "misses miss"};
/* clang-format on */

/* A cache has its own name, and then one for each operation and result. */
enum {
	CACHE_SPELLINGS = 1 + OPERATIONS * RESULTS
};

void ps_generic_choose(struct ps_generic *generic, unsigned operation, unsigned result)
{
	static const char *const verbs[OPERATIONS] = {"read", "write", "prefetch"};
	size_t cache = generic->config & 0xff;

	generic->config = cache | operation << 8 | result << 16;
	snprintf(generic->description, sizeof generic->description, "%s: %s %s", caches[cache].description,
	         verbs[operation], result == PERF_COUNT_HW_CACHE_RESULT_MISS ? "misses" : "accesses");
}

static bool take_event(struct ps_generic *generic, const struct event *event, const char *name)
{
	*generic = (struct ps_generic){
	        .type = event->type, .config = event->config, .is_unlisted = event->is_unlisted};
	snprintf(generic->name, sizeof generic->name, "%s", name);
	snprintf(generic->description, sizeof generic->description, "%s", event->description);
	return true;
}

static bool take_cache(struct ps_generic *generic, size_t cache, unsigned spelling)
{
	*generic = (struct ps_generic){.type = PERF_TYPE_HW_CACHE, .config = cache, .is_cache = !spelling};
	if (spelling) {
		ps_generic_choose(generic, (spelling - 1) / RESULTS, (spelling - 1) % RESULTS);
		ps_generic_perf_name(
		        &(struct ps_encoding){.type = generic->type, .config = {generic->config}},
		        generic->name);
		ps_to_upper(generic->name);
	} else {
		generic->config |= PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
		snprintf(generic->name, sizeof generic->name, "%s", caches[cache].name);
		snprintf(generic->description, sizeof generic->description, "%s", caches[cache].description);
	}
	return true;
}

/* Moves past the word that a name starts with, and gives the index of its list; or -1. */
static int take_word(const char **name, const char *const *lists, size_t count)
{
	char word[32];

	for (size_t i = 0; i < count; i++)
		for (const char *words = lists[i]; ps_next_word(&words, word, sizeof word);) {
			const char *rest = ps_text_after(*name, word);

			if (rest && (!*rest || (*rest == '-' && rest[1]))) {
				*name = rest + (*rest == '-');
				return (int)i;
			}
		}
	return -1;
}

/* CACHE-OPERATION-RESULT, with reads and accesses by default. A single word, as L1D, is a vendor's. */
static bool take_perfs_cache(struct ps_generic *generic, const char *name)
{
	const char *rest = name;
	int cache = strchr(name, '-') ? take_word(&rest, cache_words, PS_COUNT(cache_words)) : -1;

	if (cache < 0)
		return false;

	int operation = take_word(&rest, operation_words, OPERATIONS),
	    result = take_word(&rest, result_words, RESULTS);
	if (operation < 0)
		operation = take_word(&rest, operation_words, OPERATIONS);
	if (*rest)
		return false;
	take_cache(generic, (size_t)cache, 1 + (unsigned)(MAX(operation, 0) * RESULTS + MAX(result, 0)));
	snprintf(generic->name, sizeof generic->name, "%s", name);
	ps_to_upper(generic->name);
	return true;
}

bool ps_generic_named(const char *name, struct ps_generic *generic)
{
	for (const struct event *event = events; event < events + PS_COUNT(events); event++)
		for (size_t i = 0; i < SPELLINGS && event->names[i]; i++)
			if (!ps_compare_caseless(name, event->names[i]))
				return take_event(generic, event, event->names[i]);
	for (size_t cache = 0; cache < PS_COUNT(caches); cache++)
		if (!ps_compare_caseless(name, caches[cache].name))
			return take_cache(generic, cache, 0);
	return take_perfs_cache(generic, name);
}

bool ps_generic_at(size_t index, struct ps_generic *generic)
{
	for (const struct event *event = events; event < events + PS_COUNT(events); event++)
		for (size_t i = 0; i < SPELLINGS && event->names[i]; i++)
			if (!index--)
				return take_event(generic, event, event->names[i]);
	return index < PS_COUNT(caches) * CACHE_SPELLINGS &&
	       take_cache(generic, index / CACHE_SPELLINGS, (unsigned)(index % CACHE_SPELLINGS));
}

/* These look only at the lower half of the config, as the upper one may name a PMU. */
static const struct event *event_of(const struct ps_encoding *encoding)
{
	for (const struct event *event = events; event < events + PS_COUNT(events); event++)
		if (event->type == encoding->type && event->config == (uint32_t)encoding->config[0])
			return event;
	return NULL;
}

static const struct cache *cache_of(const struct ps_encoding *encoding, unsigned *operation, unsigned *result)
{
	uint32_t config = (uint32_t)encoding->config[0];

	*operation = config >> 8 & 0xff;
	*result = config >> 16;
	if (encoding->type != PERF_TYPE_HW_CACHE || (config & 0xff) >= PS_COUNT(caches) ||
	    *operation >= OPERATIONS || *result >= RESULTS)
		return NULL;
	return &caches[config & 0xff];
}

bool ps_generic_perf_name(const struct ps_encoding *encoding, char name[48])
{
	unsigned operation, result;
	const struct cache *cache = cache_of(encoding, &operation, &result);
	const struct event *event = event_of(encoding);

	if (cache) {
		snprintf(name, 48, "%s%s", cache->perf_name, endings[operation][result]);
	} else if (event) {
		snprintf(name, 48, "%s", event->names[1]);
		ps_to_lower(name);
	}
	return cache || event;
}

const char *ps_generic_sysfs_names(const struct ps_pmu *core, const struct ps_encoding *encoding)
{
	unsigned operation, result;
	const struct cache *cache = cache_of(encoding, &operation, &result);
	const struct event *event = event_of(encoding);

	if (core->identity.maker != PS_ARM)
		return event ? event->other_names : NULL;
	if (cache)
		return operation == PERF_COUNT_HW_CACHE_OP_READ ? cache->arm_names[result] : NULL;
	return event ? event->arm_names : NULL;
}

bool ps_generic_is_absent(const struct ps_pmu *core, const struct ps_encoding *encoding)
{
	const char *names = ps_generic_sysfs_names(core, encoding);
	char name[32];

	/* Every core has cycles and instructions. */
	if (encoding->type == PERF_TYPE_HARDWARE
	            ? (uint32_t)encoding->config[0] <= PERF_COUNT_HW_INSTRUCTIONS
	            : encoding->type != PERF_TYPE_HW_CACHE || core->identity.maker != PS_ARM)
		return false;
	while (ps_next_word(&names, name, sizeof name))
		if (ps_pmu_has_event(core, name))
			return false;
	return true;
}

bool ps_generic_is_kernel_only(const struct ps_encoding *encoding)
{
	uint64_t event = encoding->config[0];

	if (encoding->type != PERF_TYPE_SOFTWARE)
		return encoding->type == PERF_TYPE_TRACEPOINT;
	return event == PERF_COUNT_SW_CONTEXT_SWITCHES || event == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       event == CGROUP_SWITCHES;
}
