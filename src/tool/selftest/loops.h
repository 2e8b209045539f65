/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads' loops, in assembly so that no compiler changes their counts. Every iteration ends with two
 * more instructions: a subtraction, and a conditional branch that is taken.
 */
#ifndef PS_TOOL_SELFTEST_LOOPS_H
#define PS_TOOL_SELFTEST_LOOPS_H

#include "tool/selftest/workload.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define SELFTEST_HAS_LOOPS 1
#endif

selftest_loop selftest_additions; /* 32 integer additions, each waiting for the last */
selftest_loop selftest_nops;      /* 62 instructions that do nothing */
selftest_loop selftest_branches;  /* a comparison, 3 conditional branches not taken, 1 taken, and a jump */
selftest_loop selftest_coin;      /* 3 instructions, then a branch that skips a nop at random */
selftest_loop selftest_copies;    /* 5 loads and 3 stores, each to a line of its own */
selftest_loop selftest_chase;     /* a load whose address is what the last one loaded */

/* 8 floating-point instructions, on so many elements. */
selftest_loop selftest_add_1_double, selftest_add_2_doubles, selftest_add_1_single, selftest_add_4_singles,
        selftest_fma_1_double, selftest_fma_2_doubles;

#ifdef __x86_64__
selftest_loop selftest_add_4_doubles, selftest_add_8_doubles, selftest_add_8_singles, selftest_add_16_singles;
selftest_prepare selftest_needs_avx, selftest_needs_avx512;
#elif defined(__aarch64__)
selftest_loop selftest_fma_scalable;
selftest_prepare selftest_needs_sve;
#endif
selftest_prepare selftest_needs_fma;

#define SELFTEST_FACTOR UINT64_C(6364136223846793005) /* of a generator whose period is 2^64 */

enum {
	SELFTEST_REACH = 128 << 20 /* of a jump, on every architecture */
};

/* Writes a jump, or with a NULL target a return. */
void selftest_write_jump(char *at, const char *target);

#endif
