/* SPDX-License-Identifier: BSD-3-Clause */
/* The known answers. They follow from the concepts' definitions, never from a table's formula. */
#include <string.h>

#include "tool/selftest/loops.h"
#include "tool/selftest/vector.h"

#ifdef SELFTEST_HAS_LOOPS
/* An iteration is one jump. Sanitizers would look for a signature in front of the generated code. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void
run_jumps(struct selftest_work *work, uint64_t iterations)
{
	void (*code)(void);

	memcpy(&code, &work->memory, sizeof code);
	for (uint64_t done = 0; done < iterations; done += work->jumps)
		code();
}

static const char *widest_vectors(struct selftest_work *work, const struct selftest_caches *caches)
{
	(void)caches;
	work->blocks = selftest_widest()->width() / 16;
	return NULL;
}

static void peak_doubles(struct selftest_work *work, uint64_t iterations)
{
	(void)work;
	selftest_compute_doubles(selftest_widest(), iterations);
}

static void peak_singles(struct selftest_work *work, uint64_t iterations)
{
	(void)work;
	selftest_compute_singles(selftest_widest(), iterations);
}

/* clang-format off */
#define BETWEEN(name, least, most) {.concept = #name, .low = (least), .high = (most)}
#define SHARE(name, least, most, whole) {.concept = #name, .low = (least), .high = (most), .per = #whole}
#define CHECKS(...) (const struct selftest_check[]){__VA_ARGS__, {0}}

/* What the instructions decide; what the core has a little say in; what should not happen. */
#define EXACTLY(name, count) BETWEEN(name, 0.99 * (count), 1.01 * (count))
#define ABOUT(name, count) BETWEEN(name, 0.9 * (count), 1.1 * (count))
#define NONE(name) BETWEEN(name, 0, 0.02)

/* One for each link of a chain; the same, with what prefetchers and page walks add to it. */
#define EACH(name) BETWEEN(name, 0.7, 1.3)
#define EACH_OR_MORE(name) BETWEEN(name, 0.7, 2.5)

#define MOST(name, whole) SHARE(name, 0.7, 1.02, whole)
#define LITTLE(name, whole) SHARE(name, 0, 0.2, whole)

/* Eight instructions of so many operations each. */
#define FLOATING(own, other, operations) \
	EXACTLY(TOT_INS, 10), EXACTLY(FP_INS, 8), EXACTLY(FP_OPS, 8 * (operations)), \
	EXACTLY(own##_OPS, 8 * (operations)), NONE(other##_OPS)
#define SCALAR(own, other) \
	CHECKS(FLOATING(own, other, 1), EXACTLY(FAD_INS, 8), NONE(FMA_INS), NONE(VEC_##own), NONE(VEC_INS))
#define VECTOR(own, other, elements) \
	CHECKS(FLOATING(own, other, elements), EXACTLY(VEC_##own, 8), NONE(VEC_##other), EXACTLY(VEC_INS, 8))
#define FUSED(elements) CHECKS(FLOATING(DP, SP, 2 * (elements)), EXACTLY(FMA_INS, 8))
#define BY_BLOCKS(name, count) {.concept = #name, .low = 0.99 * (count), .high = 1.01 * (count), .by_blocks = true}

/* The loops that measure the ceilings, with so many elements in a block. */
#define PEAK(own, other, elements) CHECKS( \
	BY_BLOCKS(FP_OPS, SELFTEST_STEPS * 2 * (elements)), BY_BLOCKS(own##_OPS, SELFTEST_STEPS * 2 * (elements)), \
	NONE(other##_OPS))
#endif

const struct selftest_workload selftest_workloads[] = {
#ifdef SELFTEST_HAS_LOOPS
	{"additions", NULL, selftest_additions, CHECKS(
		EXACTLY(TOT_INS, 34), ABOUT(TOT_IIS, 34), BETWEEN(TOT_CYC, 31, 40), EXACTLY(BR_INS, 1),
		NONE(LD_INS), NONE(SR_INS), NONE(FP_OPS), NONE(FP_INS), NONE(L1_ICM), NONE(TLB_IM),
		LITTLE(STALL_MEMORY, TOT_CYC), LITTLE(STALL_ICACHE, TOT_CYC),
		LITTLE(STALL_MEMORY_BOUND, TOT_CYC), LITTLE(SLOTS_MEMORY_BOUND, SLOTS), SHARE(SLOTS_CORE_BOUND, 0.4, 1.02, SLOTS))},
	{"nops", NULL, selftest_nops, CHECKS(
		EXACTLY(TOT_INS, 64), SHARE(SLOTS, 1, 12, TOT_CYC), SHARE(SLOTS_RETIRING, 0.4, 1.02, SLOTS),
		LITTLE(SLOTS_BAD_SPEC, SLOTS), SHARE(SLOTS_LIGHT_OPS, 0.4, 1.02, SLOTS))},
	{"branches", NULL, selftest_branches, CHECKS(
		EXACTLY(TOT_INS, 8), EXACTLY(BR_INS, 6), EXACTLY(BR_CN, 5), EXACTLY(BR_UCN, 1), EXACTLY(BR_TKN, 2),
		EXACTLY(BR_NTK, 3), EXACTLY(BR_PRC, 5), NONE(BR_MSP), NONE(BTAC_M))},
	{"coin", NULL, selftest_coin, CHECKS(
		EXACTLY(TOT_INS, 6.5), EXACTLY(BR_CN, 2), EXACTLY(BR_TKN, 1.5), ABOUT(BR_MSP, 0.5), ABOUT(BR_PRC, 1.5),
		ABOUT(BR_MSP_ALL, 0.5), SHARE(SLOTS_BAD_SPEC, 0.2, 1.02, SLOTS),
		SHARE(SLOTS_BRANCH_MISPREDICTS, 0.2, 1.02, SLOTS))},
	{"copies", selftest_in_level1, selftest_copies, CHECKS(
		EXACTLY(TOT_INS, 10), EXACTLY(LD_INS, 5), EXACTLY(SR_INS, 3), EXACTLY(LST_INS, 8), ABOUT(L1_DCA, 8),
		ABOUT(L1_DCH, 8), ABOUT(L1_DCR, 5), ABOUT(L1_DCW, 3))},

	{"add-1-double", NULL, selftest_add_1_double, SCALAR(DP, SP)},
	{"add-1-single", NULL, selftest_add_1_single, SCALAR(SP, DP)},
	{"add-2-doubles", NULL, selftest_add_2_doubles, VECTOR(DP, SP, 2)},
	{"add-4-singles", NULL, selftest_add_4_singles, VECTOR(SP, DP, 4)},
	{"fma-1-double", selftest_needs_fma, selftest_fma_1_double, FUSED(1)},
	{"fma-2-doubles", selftest_needs_fma, selftest_fma_2_doubles, FUSED(2)},
#ifdef __x86_64__
	{"add-4-doubles", selftest_needs_avx, selftest_add_4_doubles, VECTOR(DP, SP, 4)},
	{"add-8-singles", selftest_needs_avx, selftest_add_8_singles, VECTOR(SP, DP, 8)},
	{"add-8-doubles", selftest_needs_avx512, selftest_add_8_doubles, VECTOR(DP, SP, 8)},
	{"add-16-singles", selftest_needs_avx512, selftest_add_16_singles, VECTOR(SP, DP, 16)},
#else
	{"fma-scalable", selftest_needs_sve, selftest_fma_scalable, CHECKS(
		EXACTLY(TOT_INS, 10), EXACTLY(FP_INS, 8), EXACTLY(FMA_INS, 8), EXACTLY(VEC_INS, 8), EXACTLY(VEC_DP, 8),
		BY_BLOCKS(FP_OPS, 8 * 2 * 2), BY_BLOCKS(DP_OPS, 8 * 2 * 2))},
#endif
	{"peak-doubles", widest_vectors, peak_doubles, PEAK(DP, SP, 2)},
	{"peak-singles", widest_vectors, peak_singles, PEAK(SP, DP, 4)},

	{"chase-l1", selftest_in_level1, selftest_chase, CHECKS(
		EXACTLY(TOT_INS, 3), EXACTLY(LD_INS, 1), NONE(L1_DCM), NONE(L1_LDM), NONE(L1_TCM), NONE(L2_TCA),
		NONE(L2_TCM), NONE(L3_TCA), NONE(TLB_DM))},
	/* Neoverse's events for the last level count level 2 where the firmware leaves EXTLLC clear. */
	{"chase-l2", selftest_in_level2, selftest_chase, CHECKS(
		EACH_OR_MORE(L1_DCM), EACH(L1_LDM), EACH_OR_MORE(L1_TCM), EACH_OR_MORE(L2_DCA), EACH_OR_MORE(L2_DCR),
		EACH_OR_MORE(L2_DCH), EACH_OR_MORE(L2_TCA), EACH_OR_MORE(L2_TCR), EACH_OR_MORE(L2_TCH),
		BETWEEN(L2_DCM, 0, 0.3), BETWEEN(L2_TCM, 0, 0.3), BETWEEN(L2_LDM, 0, 0.3),
		BETWEEN(L3_TCA, 0, 0.3), BETWEEN(L3_DCA, 0, 0.3), BETWEEN(L3_TCR, 0, 0.3), BETWEEN(L3_TCH, 0, 0.3))},
	{"chase-l3", selftest_in_level3, selftest_chase, CHECKS(
		EACH_OR_MORE(L2_TCM), EACH_OR_MORE(L3_TCH), EACH_OR_MORE(L3_DCH), BETWEEN(L3_TCM, 0, 0.4),
		BETWEEN(L3_DCM, 0, 0.4), BETWEEN(L3_LDM, 0, 0.4))},
	{"chase-memory", selftest_in_memory, selftest_chase, CHECKS(
		EACH_OR_MORE(L1_DCM), EACH_OR_MORE(L2_DCM), EACH_OR_MORE(L2_TCM), EACH_OR_MORE(L2_LDM),
		EACH_OR_MORE(L3_TCA), EACH_OR_MORE(L3_DCA), EACH_OR_MORE(L3_DCR), EACH_OR_MORE(L3_TCM),
		EACH_OR_MORE(L3_DCM), EACH_OR_MORE(L3_TCR), EACH(L3_LDM),
		MOST(STALL_BACKEND, TOT_CYC), MOST(RES_STL, TOT_CYC), MOST(STALL_MEMORY, TOT_CYC),
		MOST(MEM_RCY, TOT_CYC), MOST(MEM_SCY, TOT_CYC), MOST(STALL_RETIRE, TOT_CYC), MOST(STL_CCY, TOT_CYC),
		MOST(STL_ICY, TOT_CYC), LITTLE(STALL_FRONTEND, TOT_CYC),
		MOST(SLOTS_BACKEND, SLOTS), LITTLE(SLOTS_FRONTEND, SLOTS), LITTLE(SLOTS_RETIRING, SLOTS),
		MOST(STALL_MEMORY_BOUND, TOT_CYC), MOST(SLOTS_MEMORY_BOUND, SLOTS), LITTLE(SLOTS_CORE_BOUND, SLOTS))},
	{"chase-pages", selftest_across_pages, selftest_chase, CHECKS(EACH(TLB_DM), EACH(TLB_TL))},

	/* The front end runs on past a jump that it does not know, and fetches lines in vain. */
	{"jump-lines", selftest_code_lines, run_jumps, CHECKS(
		EXACTLY(TOT_INS, 1), EXACTLY(BR_UCN, 1), BETWEEN(BTAC_M, 0.3, 1.3), BETWEEN(L1_ICM, 0.7, 10),
		BETWEEN(L2_ICA, 0.7, 10), BETWEEN(L2_ICR, 0.7, 10),
		SHARE(STALL_FRONTEND, 0.4, 1.02, TOT_CYC), SHARE(STALL_ICACHE, 0.1, 1.02, TOT_CYC),
		LITTLE(STALL_BACKEND, TOT_CYC), LITTLE(RES_STL, TOT_CYC), SHARE(SLOTS_FRONTEND, 0.4, 1.02, SLOTS),
		SHARE(SLOTS_FETCH_LATENCY, 0.4, 1.02, SLOTS))},
	{"jump-pages", selftest_code_pages, run_jumps, CHECKS(EACH_OR_MORE(TLB_IM), EACH_OR_MORE(TLB_TL))},
#endif
	{0},
};
/* clang-format on */
