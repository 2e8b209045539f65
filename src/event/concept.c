/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/concept.h"

#include <stdlib.h>
#include <string.h>

/* PAPI has a preset for it; it has none; it belongs to a whole domain. */
#define PRESET(name, units, definition)                                                                      \
	{                                                                                                    \
#name, definition, units, .is_preset = true                                                  \
	}
#define THREAD(name, units, definition)                                                                      \
	{                                                                                                    \
#name, definition, units, .is_preset = false                                                 \
	}
#define SHARED(name, units, definition)                                                                      \
	{                                                                                                    \
#name, definition, units, .is_shared = true                                                  \
	}

/* In strcmp() order. doc/concepts.md repeats these sentences, and a test keeps the two alike. */
const struct ps_concept ps_concepts[] = {
        PRESET(BRU_IDL, "cycles", "Cycles in which no branch unit executed an operation."),
        PRESET(BR_CN, "", "Conditional branch instructions retired."),
        PRESET(BR_INS, "", "Branch instructions of every kind retired, calls and returns included."),
        PRESET(BR_MSP, "", "Retired conditional branches that were mispredicted."),
        PRESET(BR_NTK, "", "Retired conditional branches that were not taken."),
        PRESET(BR_PRC, "", "Retired conditional branches that were predicted correctly."),
        PRESET(BR_TKN, "", "Retired conditional branches that were taken."),
        PRESET(BR_UCN, "", "Unconditional branch instructions retired, calls and returns included."),
        PRESET(BTAC_M, "", "Branches for which the branch target buffer held no correct target."),
        PRESET(CA_CLN, "", "Requests by this core for sole ownership of a cache line, in order to write it."),
        PRESET(CA_INV, "",
               "Requests by this core that invalidate other copies of a line without fetching its data."),
        PRESET(CA_ITV, "", "Requests by this core that another core's cache had to supply."),
        PRESET(CA_SHR, "", "Requests by this core for a copy of a data line that other caches may share."),
        PRESET(CA_SNP, "", "Snoop requests that this core's caches received."),
        PRESET(CSR_FAL, "", "Store-conditional instructions that failed."),
        PRESET(CSR_SUC, "", "Store-conditional instructions that succeeded."),
        PRESET(CSR_TOT, "", "Store-conditional instructions executed, whatever their outcome."),
        PRESET(DP_OPS, "",
               "Double-precision arithmetic operations: one for each vector element, two if it is a fused "
               "multiply-add."),
        SHARED(ENERGY_DRAM, "nJ", "Energy that the domain's memory consumed, for all jobs on it."),
        SHARED(ENERGY_PACKAGE, "nJ",
               "Energy that the domain's processor packages consumed, for all jobs on them."),
        PRESET(FAD_INS, "", "Floating-point add and subtract instructions, scalar or vector."),
        PRESET(FDV_INS, "", "Floating-point divide instructions, scalar or vector."),
        PRESET(FMA_INS, "", "Fused multiply-add instructions, scalar or vector."),
        PRESET(FML_INS, "", "Floating-point multiply instructions, scalar or vector."),
        PRESET(FNV_INS, "", "Floating-point reciprocal instructions, scalar or vector."),
        PRESET(FPU_IDL, "cycles", "Cycles in which no floating-point unit executed an operation."),
        PRESET(FP_INS, "",
               "Floating-point arithmetic instructions, each counted once whatever its vector width."),
        PRESET(FP_OPS, "",
               "Floating-point arithmetic operations: one for each vector element, two if it is a fused "
               "multiply-add."),
        PRESET(FP_STAL, "cycles", "Cycles in which work was held up for want of a floating-point resource."),
        PRESET(FSQ_INS, "", "Floating-point square root instructions, scalar or vector."),
        PRESET(FUL_CCY, "cycles", "Cycles in which the core retired as many instructions as it can."),
        PRESET(FUL_ICY, "cycles",
               "Cycles in which the core issued as many operations to its back end as it can."),
        PRESET(FXU_IDL, "cycles", "Cycles in which no integer unit executed an operation."),
        PRESET(HP_OPS, "",
               "Half-precision arithmetic operations: one for each vector element, two if it is a fused "
               "multiply-add."),
        PRESET(HW_INT, "", "Hardware interrupts that the core took."),
        PRESET(INT_INS, "", "Integer arithmetic and logic instructions."),
        PRESET(L1_DCA, "", "Accesses by loads and stores to the level 1 data cache."),
        PRESET(L1_DCH, "", "Accesses by loads and stores that found their line in the level 1 data cache."),
        PRESET(L1_DCM, "",
               "Lines that the level 1 data cache had to fetch, for a load, a store or a prefetch."),
        PRESET(L1_DCR, "", "Accesses by loads to the level 1 data cache."),
        PRESET(L1_DCW, "", "Accesses by stores to the level 1 data cache."),
        PRESET(L1_ICA, "", "Accesses to the level 1 instruction cache."),
        PRESET(L1_ICH, "", "Instruction fetches that found their line in the level 1 instruction cache."),
        PRESET(L1_ICM, "", "Lines that the level 1 instruction cache had to fetch."),
        PRESET(L1_ICR, "", "Reads of the level 1 instruction cache."),
        PRESET(L1_ICW, "", "Lines written into the level 1 instruction cache."),
        PRESET(L1_LDM, "", "Lines that the level 1 data cache had to fetch for a load."),
        PRESET(L1_STM, "", "Lines that the level 1 data cache had to fetch for a store."),
        PRESET(L1_TCA, "", "Accesses to the level 1 data and instruction caches together."),
        PRESET(L1_TCH, "", "Hits in the level 1 data and instruction caches together."),
        PRESET(L1_TCM, "", "Lines that the level 1 data and instruction caches together had to fetch."),
        PRESET(L1_TCR, "", "Reads of the level 1 data and instruction caches together."),
        PRESET(L1_TCW, "", "Writes to the level 1 data and instruction caches together."),
        PRESET(L2_DCA, "", "Requests for data that reached the level 2 cache."),
        PRESET(L2_DCH, "", "Requests for data that found their line in the level 2 cache."),
        PRESET(L2_DCM, "", "Requests for data that missed the level 2 cache, prefetches included."),
        PRESET(L2_DCR, "", "Requests to read data that reached the level 2 cache."),
        PRESET(L2_DCW, "",
               "Requests to write data, or to own a line for writing, that reached the level 2 cache."),
        PRESET(L2_ICA, "", "Requests for instructions that reached the level 2 cache."),
        PRESET(L2_ICH, "", "Requests for instructions that found their line in the level 2 cache."),
        PRESET(L2_ICM, "", "Requests for instructions that missed the level 2 cache."),
        PRESET(L2_ICR, "", "Requests to read instructions that reached the level 2 cache."),
        PRESET(L2_ICW, "", "Lines of instructions written into the level 2 cache."),
        PRESET(L2_LDM, "", "Requests by loads that missed the level 2 cache."),
        PRESET(L2_STM, "", "Requests by stores that missed the level 2 cache."),
        PRESET(L2_TCA, "", "Requests for data or instructions that reached the level 2 cache."),
        PRESET(L2_TCH, "", "Requests for data or instructions that found their line in the level 2 cache."),
        PRESET(L2_TCM, "",
               "Requests for data or instructions that missed the level 2 cache, prefetches included."),
        PRESET(L2_TCR, "", "Requests to read data or instructions that reached the level 2 cache."),
        PRESET(L2_TCW, "",
               "Requests of any kind to write, or to own a line for writing, that reached the level 2 "
               "cache."),
        PRESET(L3_DCA, "", "This core's requests for data that reached the level 3 cache."),
        PRESET(L3_DCH, "", "This core's requests for data that found their line in the level 3 cache."),
        PRESET(L3_DCM, "", "This core's requests for data that missed the level 3 cache."),
        PRESET(L3_DCR, "", "This core's requests to read data that reached the level 3 cache."),
        PRESET(L3_DCW, "",
               "This core's requests to write data, or to own a line for writing, that reached the level 3 "
               "cache."),
        PRESET(L3_ICA, "", "This core's requests for instructions that reached the level 3 cache."),
        PRESET(L3_ICH, "",
               "This core's requests for instructions that found their line in the level 3 cache."),
        PRESET(L3_ICM, "", "This core's requests for instructions that missed the level 3 cache."),
        PRESET(L3_ICR, "", "This core's requests to read instructions that reached the level 3 cache."),
        PRESET(L3_ICW, "", "Lines of instructions written into the level 3 cache for this core."),
        PRESET(L3_LDM, "", "Requests by this core's loads that missed the level 3 cache."),
        PRESET(L3_STM, "", "Requests by this core's stores that missed the level 3 cache."),
        PRESET(L3_TCA, "", "This core's requests for data or instructions that reached the level 3 cache."),
        PRESET(L3_TCH, "",
               "This core's requests for data or instructions that found their line in the level 3 cache."),
        PRESET(L3_TCM, "", "This core's requests for data or instructions that missed the level 3 cache."),
        PRESET(L3_TCR, "",
               "This core's requests to read data or instructions that reached the level 3 cache."),
        PRESET(L3_TCW, "",
               "This core's requests of any kind to write, or to own a line for writing, that reached the "
               "level 3 cache."),
        PRESET(LD_INS, "", "Retired instructions that load from memory."),
        PRESET(LST_INS, "", "Retired instructions that load from memory, plus those that store to it."),
        PRESET(LSU_IDL, "cycles", "Cycles in which no load or store unit executed an operation."),
        SHARED(MEM_BYTES, "bytes",
               "Bytes that the domain's memory controllers read and wrote, for all jobs and devices."),
        PRESET(MEM_RCY, "cycles", "Cycles in which the core was stalled waiting for a load."),
        SHARED(MEM_READ_BYTES, "bytes",
               "Bytes that the domain's memory controllers read, for all jobs and devices."),
        PRESET(MEM_SCY, "cycles", "Cycles in which the core was stalled waiting for a load or a store."),
        PRESET(MEM_WCY, "cycles", "Cycles in which the core was stalled waiting for stores to drain."),
        SHARED(MEM_WRITE_BYTES, "bytes",
               "Bytes that the domain's memory controllers wrote, for all jobs and devices."),
        PRESET(PRF_DM, "", "Data prefetch instructions that missed the cache."),
        PRESET(REF_CYC, "cycles",
               "Cycles of a reference clock of constant rate while the core was not halted."),
        PRESET(RES_STL, "cycles",
               "Cycles in which no operation entered the back end because one of its resources was "
               "exhausted."),
        SHARED(SHARED_L3_ACCESSES, "",
               "Requests that reached the domain's level 3 caches, from all jobs that share them."),
        SHARED(SHARED_L3_MISSES, "",
               "Requests that missed the domain's level 3 caches, from all jobs that share them."),
        THREAD(SLOTS, "slots",
               "Chances to issue an operation to the back end: the thread's share of cycles times the core's "
               "width."),
        THREAD(SLOTS_BACKEND, "slots",
               "Issue slots left empty because the back end could accept no operation."),
        THREAD(SLOTS_BAD_SPEC, "slots",
               "Issue slots spent on operations that never retired, or on recovering from them."),
        THREAD(SLOTS_FRONTEND, "slots",
               "Issue slots left empty because the front end supplied no operation to a ready back end."),
        THREAD(SLOTS_RETIRING, "slots", "Issue slots filled by operations that went on to retire."),
        PRESET(SP_OPS, "",
               "Single-precision arithmetic operations: one for each vector element, two if it is a fused "
               "multiply-add."),
        PRESET(SR_INS, "", "Retired instructions that store to memory."),
        THREAD(STALL_BACKEND, "cycles",
               "Cycles in which no operation was issued because the back end could accept none."),
        THREAD(STALL_FRONTEND, "cycles",
               "Cycles in which no operation was issued because the front end supplied none."),
        THREAD(STALL_ICACHE, "cycles",
               "Cycles in which the front end was stalled by a miss in the level 1 instruction cache."),
        THREAD(STALL_MEMORY, "cycles",
               "Cycles in which the back end was stalled while a load that missed the level 1 data cache was "
               "pending."),
        THREAD(STALL_RETIRE, "cycles", "Cycles in which nothing retired."),
        PRESET(STL_CCY, "cycles", "Cycles in which no instruction completed."),
        PRESET(STL_ICY, "cycles",
               "Cycles in which no operation was issued to the back end, for whatever reason."),
        PRESET(SYC_INS, "", "Synchronising instructions: barriers and atomic memory operations."),
        PRESET(TLB_DM, "", "Data accesses that missed every level of the TLB and so caused a page walk."),
        PRESET(TLB_IM, "",
               "Instruction fetches that missed every level of the TLB and so caused a page walk."),
        PRESET(TLB_SD, "", "Requests from other cores to invalidate TLB entries."),
        PRESET(TLB_TL, "",
               "Data accesses and instruction fetches that missed every level of the TLB and so caused a "
               "page walk."),
        PRESET(TOT_CYC, "cycles", "Core clock cycles while the core was not halted."),
        PRESET(TOT_IIS, "", "Instructions issued for execution, those on a mispredicted path included."),
        PRESET(TOT_INS, "", "Instructions retired."),
        PRESET(VEC_DP, "",
               "Double-precision vector arithmetic instructions, each counted once whatever its width."),
        PRESET(VEC_HP, "",
               "Half-precision vector arithmetic instructions, each counted once whatever its width."),
        PRESET(VEC_INS, "",
               "Vector arithmetic instructions, integer or floating-point, each counted once whatever its "
               "width."),
        PRESET(VEC_SP, "",
               "Single-precision vector arithmetic instructions, each counted once whatever its width."),
};

const size_t ps_concept_count = sizeof ps_concepts / sizeof *ps_concepts;

static int compare_name(const void *name, const void *concept)
{
	return strcmp(name, ((const struct ps_concept *)concept)->name);
}

const struct ps_concept *ps_concept_named(const char *name)
{
	char upper[32];

	for (size_t i = 0; i < sizeof upper; i++) {
		/* Not toupper(): the program's locale is not ours, and in a Turkish one 'i' does not become
		 * 'I'. */
		upper[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);
		if (!name[i])
			return bsearch(upper, ps_concepts, ps_concept_count, sizeof *ps_concepts,
			               compare_name);
	}
	return NULL;
}
