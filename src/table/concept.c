/* SPDX-License-Identifier: BSD-3-Clause */
#include "table/concept.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* In strcmp() order. doc/concepts.md repeats those that are no presets, and a test keeps the two alike. */
const struct ps_concept ps_concepts[] = {
        {"BRU_IDL", "cycles", false, "Cycles in which no branch unit executed an operation."},
        {"BR_CN", "", false, "Conditional branch instructions retired."},
        {"BR_INS", "", false, "Branch instructions of every kind retired, calls and returns included."},
        {"BR_MSP", "", false, "Retired conditional branches that were mispredicted."},
        {"BR_MSP_ALL", "", false, "Retired branches of every kind that were mispredicted."},
        {"BR_NTK", "", false, "Retired conditional branches that were not taken."},
        {"BR_PRC", "", false, "Retired conditional branches that were predicted correctly."},
        {"BR_TKN", "", false, "Retired conditional branches that were taken."},
        {"BR_UCN", "", false, "Unconditional branch instructions retired, calls and returns included."},
        {"BTAC_M", "", false, "Branches for which the branch target buffer held no correct target."},
        {"CA_CLN", "", false,
         "Requests by this core for sole ownership of a cache line, in order to write it."},
        {"CA_INV", "", false,
         "Requests by this core that invalidate other copies of a line without fetching its data."},
        {"CA_ITV", "", false, "Requests by this core that another core's cache had to supply."},
        {"CA_SHR", "", false, "Requests by this core for sole ownership of a cache line that it shares."},
        {"CA_SNP", "", false, "Snoop requests that this core's caches received."},
        {"CSR_FAL", "", false, "Store-conditional instructions that failed."},
        {"CSR_SUC", "", false, "Store-conditional instructions that succeeded."},
        {"CSR_TOT", "", false, "Store-conditional instructions executed, whatever their outcome."},
        {"CYCLES_TWO_OPS", "cycles", false, "Cycles in which exactly two operations began to execute."},
        {"DP_OPS", "", false,
         "Double-precision arithmetic operations: one for each vector element, two if it is a fused "
         "multiply-add."},
        {"ENERGY_DRAM", "nJ", true, "Energy that the domain's memory consumed, for all jobs on it."},
        {"ENERGY_PACKAGE", "nJ", true,
         "Energy that the domain's processor packages consumed, for all jobs on them."},
        {"FAD_INS", "", false, "Floating-point add and subtract instructions, scalar or vector."},
        {"FDV_INS", "", false, "Floating-point divide instructions, scalar or vector."},
        {"FMA_INS", "", false, "Fused multiply-add instructions, scalar or vector."},
        {"FML_INS", "", false, "Floating-point multiply instructions, scalar or vector."},
        {"FNV_INS", "", false, "Floating-point reciprocal instructions, scalar or vector."},
        {"FPU_IDL", "cycles", false, "Cycles in which no floating-point unit executed an operation."},
        {"FP_INS", "", false,
         "Floating-point arithmetic instructions, each counted once whatever its vector width."},
        {"FP_OPS", "", false,
         "Floating-point arithmetic operations: one for each vector element, two if it is a fused "
         "multiply-add."},
        {"FP_STAL", "cycles", false,
         "Cycles in which work was held up for want of a floating-point resource."},
        {"FSQ_INS", "", false, "Floating-point square root instructions, scalar or vector."},
        {"FUL_CCY", "cycles", false, "Cycles in which the core retired as many instructions as it can."},
        {"FUL_ICY", "cycles", false,
         "Cycles in which the core issued as many operations to its back end as it can."},
        {"FXU_IDL", "cycles", false, "Cycles in which no integer unit executed an operation."},
        {"HP_OPS", "", false,
         "Half-precision arithmetic operations: one for each vector element, two if it is a fused "
         "multiply-add."},
        {"HW_INT", "", false, "Hardware interrupts that the core took."},
        {"INT_INS", "", false, "Integer arithmetic and logic instructions."},
        {"L1_DCA", "", false, "Accesses by loads and stores to the level 1 data cache."},
        {"L1_DCH", "", false,
         "Accesses by loads and stores that found their line in the level 1 data cache."},
        {"L1_DCM", "", false,
         "Lines that the level 1 data cache had to fetch, for a load, a store or a prefetch."},
        {"L1_DCR", "", false, "Accesses by loads to the level 1 data cache."},
        {"L1_DCW", "", false, "Accesses by stores to the level 1 data cache."},
        {"L1_ICA", "", false, "Accesses to the level 1 instruction cache."},
        {"L1_ICH", "", false, "Instruction fetches that found their line in the level 1 instruction cache."},
        {"L1_ICM", "", false, "Lines that the level 1 instruction cache had to fetch."},
        {"L1_ICR", "", false, "Reads of the level 1 instruction cache."},
        {"L1_ICW", "", false, "Lines written into the level 1 instruction cache."},
        {"L1_LDM", "", false, "Lines that the level 1 data cache had to fetch for a load."},
        {"L1_STM", "", false, "Lines that the level 1 data cache had to fetch for a store."},
        {"L1_TCA", "", false, "Accesses to the level 1 data and instruction caches together."},
        {"L1_TCH", "", false, "Hits in the level 1 data and instruction caches together."},
        {"L1_TCM", "", false, "Lines that the level 1 data and instruction caches together had to fetch."},
        {"L1_TCR", "", false, "Reads of the level 1 data and instruction caches together."},
        {"L1_TCW", "", false, "Writes to the level 1 data and instruction caches together."},
        {"L2_DCA", "", false, "Requests for data that reached the level 2 cache."},
        {"L2_DCH", "", false, "Requests for data that found their line in the level 2 cache."},
        {"L2_DCM", "", false, "Requests for data that missed the level 2 cache, prefetches included."},
        {"L2_DCR", "", false, "Requests to read data that reached the level 2 cache."},
        {"L2_DCW", "", false,
         "Requests to write data, or to own a line for writing, that reached the level 2 cache."},
        {"L2_FILLS", "", false, "Lines that the level 2 cache fetched, those of every prefetcher included."},
        {"L2_ICA", "", false, "Requests for instructions that reached the level 2 cache."},
        {"L2_ICH", "", false, "Requests for instructions that found their line in the level 2 cache."},
        {"L2_ICM", "", false, "Requests for instructions that missed the level 2 cache."},
        {"L2_ICR", "", false, "Requests to read instructions that reached the level 2 cache."},
        {"L2_ICW", "", false, "Lines of instructions written into the level 2 cache."},
        {"L2_LDM", "", false, "Requests by loads that missed the level 2 cache."},
        {"L2_REQUESTS", "", false,
         "Requests that reached the level 2 cache, those of its own prefetcher included."},
        {"L2_STM", "", false, "Requests by stores that missed the level 2 cache."},
        {"L2_TCA", "", false, "Requests for data or instructions that reached the level 2 cache."},
        {"L2_TCH", "", false,
         "Requests for data or instructions that found their line in the level 2 cache."},
        {"L2_TCM", "", false,
         "Requests for data or instructions that missed the level 2 cache, prefetches included."},
        {"L2_TCR", "", false, "Requests to read data or instructions that reached the level 2 cache."},
        {"L2_TCW", "", false,
         "Requests of any kind to write, or to own a line for writing, that reached the level 2 "
         "cache."},
        {"L3_DCA", "", false, "This core's requests for data that reached the level 3 cache."},
        {"L3_DCH", "", false, "This core's requests for data that found their line in the level 3 cache."},
        {"L3_DCM", "", false, "This core's requests for data that missed the level 3 cache."},
        {"L3_DCR", "", false, "This core's requests to read data that reached the level 3 cache."},
        {"L3_DCW", "", false,
         "This core's requests to write data, or to own a line for writing, that reached the level 3 "
         "cache."},
        {"L3_ICA", "", false, "This core's requests for instructions that reached the level 3 cache."},
        {"L3_ICH", "", false,
         "This core's requests for instructions that found their line in the level 3 cache."},
        {"L3_ICM", "", false, "This core's requests for instructions that missed the level 3 cache."},
        {"L3_ICR", "", false, "This core's requests to read instructions that reached the level 3 cache."},
        {"L3_ICW", "", false, "Lines of instructions written into the level 3 cache for this core."},
        {"L3_LDM", "", false, "Requests by this core's loads that missed the level 3 cache."},
        {"L3_STM", "", false, "Requests by this core's stores that missed the level 3 cache."},
        {"L3_TCA", "", false,
         "This core's requests for data or instructions that reached the level 3 cache."},
        {"L3_TCH", "", false,
         "This core's requests for data or instructions that found their line in the level 3 cache."},
        {"L3_TCM", "", false, "This core's requests for data or instructions that missed the level 3 cache."},
        {"L3_TCR", "", false,
         "This core's requests to read data or instructions that reached the level 3 cache."},
        {"L3_TCW", "", false,
         "This core's requests of any kind to write, or to own a line for writing, that reached the "
         "level 3 cache."},
        {"LD_INS", "", false, "Retired instructions that load from memory."},
        {"LST_INS", "", false, "Retired instructions that load from memory, plus those that store to it."},
        {"LSU_IDL", "cycles", false, "Cycles in which no load or store unit executed an operation."},
        {"MACHINE_CLEARS", "", false,
         "Times that the core discarded its pipeline for another cause than a mispredicted branch."},
        {"MEM_BYTES", "bytes", true,
         "Bytes that the domain's memory controllers read and wrote, for all jobs and devices."},
        {"MEM_RCY", "cycles", false, "Cycles in which the core was stalled waiting for a load."},
        {"MEM_READ_BYTES", "bytes", true,
         "Bytes that the domain's memory controllers read, for all jobs and devices."},
        {"MEM_SCY", "cycles", false, "Cycles in which the core was stalled waiting for a load or a store."},
        {"MEM_WCY", "cycles", false, "Cycles in which the core was stalled waiting for stores to drain."},
        {"MEM_WRITE_BYTES", "bytes", true,
         "Bytes that the domain's memory controllers wrote, for all jobs and devices."},
        {"PRF_DM", "", false, "Data prefetch instructions that missed the cache."},
        {"REF_CYC", "cycles", false,
         "Cycles of a reference clock of constant rate while the core was not halted."},
        {"RES_STL", "cycles", false,
         "Cycles in which no operation entered the back end because one of its resources was "
         "exhausted."},
        {"SHARED_L3_ACCESSES", "", true,
         "Requests that reached the domain's level 3 caches, from all jobs that share them."},
        {"SHARED_L3_MISSES", "", true,
         "Requests that missed the domain's level 3 caches, from all jobs that share them."},
        {"SLOTS", "slots", false,
         "Chances to issue an operation to the back end: the thread's share of cycles times the core's "
         "width."},
        {"SLOTS_BACKEND", "slots", false,
         "Issue slots left empty because the back end could accept no operation."},
        {"SLOTS_BAD_SPEC", "slots", false,
         "Issue slots spent on operations that never retired, or on recovering from them."},
        {"SLOTS_BRANCH_MISPREDICTS", "slots", false,
         "The part of SLOTS_BAD_SPEC that mispredicted branches caused."},
        {"SLOTS_CORE_BOUND", "slots", false,
         "The part of SLOTS_BACKEND in which the back end waited for anything but loads and stores."},
        {"SLOTS_FETCH_BANDWIDTH", "slots", false,
         "The part of SLOTS_FRONTEND in cycles in which the front end supplied too little."},
        {"SLOTS_FETCH_LATENCY", "slots", false,
         "The part of SLOTS_FRONTEND in cycles in which the front end supplied nothing."},
        {"SLOTS_FRONTEND", "slots", false,
         "Issue slots left empty because the front end supplied no operation to a ready back end."},
        {"SLOTS_HEAVY_OPS", "slots", false,
         "The part of SLOTS_RETIRING that instructions of several operations filled."},
        {"SLOTS_LIGHT_OPS", "slots", false,
         "The part of SLOTS_RETIRING that instructions of one operation filled."},
        {"SLOTS_MACHINE_CLEARS", "slots", false,
         "The part of SLOTS_BAD_SPEC that had another cause than a mispredicted branch."},
        {"SLOTS_MEMORY_BOUND", "slots", false,
         "The part of SLOTS_BACKEND in which the back end waited for loads or stores."},
        {"SLOTS_RECOVERY", "slots", false,
         "Issue slots left empty while the core recovered from bad speculation."},
        {"SLOTS_RETIRING", "slots", false, "Issue slots filled by operations that went on to retire."},
        {"SP_OPS", "", false,
         "Single-precision arithmetic operations: one for each vector element, two if it is a fused "
         "multiply-add."},
        {"SR_INS", "", false, "Retired instructions that store to memory."},
        {"STALL_BACKEND", "cycles", false,
         "Cycles in which no operation was issued because the back end could accept none."},
        {"STALL_CORE_BOUND", "cycles", false,
         "Cycles in which the back end waited for anything but loads and stores, by the vendor's top-down "
         "method."},
        {"STALL_FRONTEND", "cycles", false,
         "Cycles in which no operation was issued because the front end supplied none."},
        {"STALL_ICACHE", "cycles", false,
         "Cycles in which the front end was stalled by a miss in the level 1 instruction cache."},
        {"STALL_MEMORY", "cycles", false,
         "Cycles in which the back end was stalled while a load that missed the level 1 data cache was "
         "pending."},
        {"STALL_MEMORY_BOUND", "cycles", false,
         "Cycles in which the back end waited for loads or stores, by the vendor's top-down method."},
        {"STALL_RETIRE", "cycles", false, "Cycles in which nothing retired."},
        {"STL_CCY", "cycles", false, "Cycles in which no instruction completed."},
        {"STL_ICY", "cycles", false,
         "Cycles in which no operation was issued to the back end, for whatever reason."},
        {"SYC_INS", "", false, "Synchronising instructions: barriers and atomic memory operations."},
        {"TLB_DM", "", false, "Data accesses that missed every level of the TLB and so caused a page walk."},
        {"TLB_IM", "", false,
         "Instruction fetches that missed every level of the TLB and so caused a page walk."},
        {"TLB_SD", "", false, "Requests from other cores to invalidate TLB entries."},
        {"TLB_TL", "", false,
         "Data accesses and instruction fetches that missed every level of the TLB and so caused a "
         "page walk."},
        {"TOT_CYC", "cycles", false, "Core clock cycles while the core was not halted."},
        {"TOT_IIS", "", false, "Instructions issued for execution, those on a mispredicted path included."},
        {"TOT_INS", "", false, "Instructions retired."},
        {"VEC_DP", "", false,
         "Double-precision vector arithmetic instructions, each counted once whatever its width."},
        {"VEC_FP", "", false, "Floating-point vector instructions, each counted once whatever its width."},
        {"VEC_HP", "", false,
         "Half-precision vector arithmetic instructions, each counted once whatever its width."},
        {"VEC_INS", "", false,
         "Vector arithmetic instructions, integer or floating-point, each counted once whatever its "
         "width."},
        {"VEC_INT", "", false, "Integer vector instructions, each counted once whatever its width."},
        {"VEC_SP", "", false,
         "Single-precision vector arithmetic instructions, each counted once whatever its width."},
};

const size_t ps_concept_count = PS_COUNT(ps_concepts);

/* The key is in capitals. Start-up does this thousands of times, and the first letters mostly decide. */
static inline int compare_with(const char *name, const char *key)
{
	while (*key && (*name == *key || ps_upper(*name) == *key)) {
		name++;
		key++;
	}
	return (unsigned char)ps_upper(*name) - (unsigned char)*key;
}

static int compare_with_concept(const void *name, const void *concept)
{
	return compare_with(name, ((const struct ps_concept *)concept)->name);
}

static int compare_with_preset(const void *stem, const void *preset)
{
	return compare_with(stem, *(const char *const *)preset + strlen("PAPI_"));
}

const struct ps_concept *ps_concept_named(const char *name)
{
	return bsearch(name, ps_concepts, ps_concept_count, sizeof *ps_concepts, compare_with_concept);
}

const char *ps_preset_named(const char *name)
{
	const char *stem = ps_text_after(name, "PAPI_");
	const char *const *preset =
	        stem ? (const char *const *)bsearch(stem, (const void *)ps_presets, ps_preset_count,
	                                            sizeof *ps_presets, compare_with_preset)
	             : NULL;

	return preset ? *preset : NULL;
}
