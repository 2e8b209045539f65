/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/generic_names.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#define CACHE_PREFIX "PERF_COUNT_HW_CACHE_"

enum {
	SPELLINGS = 3,
	OPERATIONS = PERF_COUNT_HW_CACHE_OP_MAX,
	RESULTS = PERF_COUNT_HW_CACHE_RESULT_MAX,
};

/* clang-format off */
static const struct event {
	uint32_t type;
	uint32_t config;
	const char *names[SPELLINGS];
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
	{PERF_TYPE_SOFTWARE, PS_SOFTWARE_CGROUP_SWITCHES, {"PERF_COUNT_SW_CGROUP_SWITCHES", "CGROUP-SWITCHES"},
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
	const char *name, *alias;
	const char *description;
	const char *arm_names[RESULTS];
} caches[] = {
	{CACHE_PREFIX "L1D",  "L1-DCACHE", "Level 1 data cache",        {"l1d_cache", "l1d_cache_refill"}},
	{CACHE_PREFIX "L1I",  "L1-ICACHE", "Level 1 instruction cache", {"l1i_cache", "l1i_cache_refill"}},
	{CACHE_PREFIX "LL",   "LLC",       "Last-level cache",          {"ll_cache_rd", "ll_cache_miss_rd"}},
	{CACHE_PREFIX "DTLB", "DTLB",      "Data TLB",                  {"l1d_tlb", "l1d_tlb_refill"}},
	{CACHE_PREFIX "ITLB", "ITLB",      "Instruction TLB",           {"l1i_tlb", "l1i_tlb_refill"}},
	{CACHE_PREFIX "BPU",  "BRANCH",    "Branch predictor",          {"br_pred", "br_mis_pred"}},
	{CACHE_PREFIX "NODE", "NODE",      "Local memory",              {NULL, NULL}},
};

static const char *const endings[OPERATIONS][RESULTS] = {
	{"-LOADS", "-LOAD-MISSES"}, {"-STORES", "-STORE-MISSES"}, {"-PREFETCHES", "-PREFETCH-MISSES"},
};

/* The operations, then the results. */
static const struct ps_entry_option masks[OPERATIONS + RESULTS] = {
	{"READ", "reads (the default)"}, {"WRITE", "writes"}, {"PREFETCH", "prefetches"},
	{"ACCESS", "all accesses"}, {"MISS", "misses (the default)"},
};
/* clang-format on */

static void take_cache(struct ps_generic *generic, size_t cache, size_t operation, size_t result)
{
	static const char *const verbs[OPERATIONS] = {"read", "write", "prefetch"};

	generic->type = PERF_TYPE_HW_CACHE;
	generic->config = cache | operation << 8 | result << 16;
	generic->arm_names =
	        operation == PERF_COUNT_HW_CACHE_OP_READ ? caches[cache].arm_names[result] : NULL;
	generic->other_names = NULL;
	snprintf(generic->description, sizeof generic->description, "%s: %s %s", caches[cache].description,
	         verbs[operation], result == PERF_COUNT_HW_CACHE_RESULT_MISS ? "misses" : "accesses");
}

static int take_masks(struct ps_name *name, struct ps_generic *generic, size_t cache, struct ps_error *error)
{
	size_t chosen[] = {PERF_COUNT_HW_CACHE_OP_READ, OPERATIONS + PERF_COUNT_HW_CACHE_RESULT_MISS};
	bool is_given[] = {false, false};

	ps_name_each_own (field, name) {
		size_t mask = 0;

		while (mask < PS_COUNT(masks) && ps_compare_caseless(field->key, masks[mask].suffix) != 0)
			mask++;
		if (mask == PS_COUNT(masks) || field->value || is_given[mask >= OPERATIONS])
			return ps_fail(error, PS_BAD_QUALIFIER,
			               "%s takes one of READ, WRITE and PREFETCH, and one of ACCESS and MISS",
			               caches[cache].name);
		chosen[mask >= OPERATIONS] = mask;
		is_given[mask >= OPERATIONS] = true;
		*field = (struct ps_field){masks[mask].suffix, NULL, PS_FIELD_READ};
	}
	take_cache(generic, cache, chosen[0], chosen[1] - OPERATIONS);
	snprintf(generic->name, sizeof generic->name, "%s", caches[cache].name);
	return PS_OK;
}

static bool find_cache_alias(const char *name, struct ps_generic *generic, size_t cache)
{
	const char *ending = ps_text_after(name, caches[cache].alias);

	if (!ending)
		return false;
	for (size_t operation = 0; operation < OPERATIONS; operation++)
		for (size_t result = 0; result < RESULTS; result++)
			if (!ps_compare_caseless(ending, endings[operation][result])) {
				take_cache(generic, cache, operation, result);
				snprintf(generic->name, sizeof generic->name, "%s%s", caches[cache].alias,
				         endings[operation][result]);
				return true;
			}
	return false;
}

static bool find_spelling(const char *name, struct ps_generic *generic, const struct event *event)
{
	for (size_t i = 0; i < SPELLINGS && event->names[i]; i++)
		if (!ps_compare_caseless(name, event->names[i])) {
			*generic = (struct ps_generic){.type = event->type,
			                               .config = event->config,
			                               .arm_names = event->arm_names,
			                               .other_names = event->other_names};
			snprintf(generic->name, sizeof generic->name, "%s", event->names[i]);
			snprintf(generic->description, sizeof generic->description, "%s", event->description);
			return true;
		}
	return false;
}

int ps_generic_find(struct ps_name *name, struct ps_generic *generic, struct ps_error *error)
{
	for (size_t i = 0; i < PS_COUNT(events); i++)
		if (find_spelling(name->event, generic, &events[i]))
			return PS_OK;
	for (size_t i = 0; i < PS_COUNT(caches); i++) {
		if (!ps_compare_caseless(name->event, caches[i].name))
			return take_masks(name, generic, i, error);
		if (find_cache_alias(name->event, generic, i))
			return PS_OK;
	}
	return PS_NO_EVENT;
}

static void list_cache(struct ps_listing *listing, const struct cache *cache)
{
	char alias[48];

	ps_listing_offer(listing, &(struct ps_offer){"perf", cache->name, cache->description, masks,
	                                             PS_COUNT(masks), PS_COUNT(masks)});
	for (size_t operation = 0; operation < OPERATIONS; operation++)
		for (size_t result = 0; result < RESULTS; result++) {
			snprintf(alias, sizeof alias, "%s%s", cache->alias, endings[operation][result]);
			ps_listing_offer(listing, &(struct ps_offer){.prefix = "perf", .event = alias});
		}
}

void ps_generic_list(struct ps_listing *listing)
{
	for (size_t i = 0; i < PS_COUNT(events); i++)
		for (size_t j = 0; j < SPELLINGS && events[i].names[j] && !events[i].is_unlisted; j++)
			ps_listing_offer(listing,
			                 &(struct ps_offer){.prefix = "perf", .event = events[i].names[j]});
	for (size_t i = 0; i < PS_COUNT(caches); i++)
		list_cache(listing, &caches[i]);
}
