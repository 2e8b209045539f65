/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/loops.h"

#ifdef __x86_64__
#include <string.h>

/* clang-format off */
#define LOOP(body) ".p2align 6\n1:\n" body "\nsub $1, %[n]\njnz 1b\n"
#define EIGHT(instruction) ".irp r,0,1,2,3,4,5,6,7\n" instruction "\n.endr"

/* On zeros, which need no help from microcode. */
#define FLOATING(name, instruction, last) \
	void selftest_##name(struct selftest_work *work, uint64_t iterations) \
	{ \
		(void)work; \
		__asm__ volatile(EIGHT("xorps %%xmm\\r, %%xmm\\r") "\n" last "\n" LOOP(EIGHT(instruction)) last \
		                 : [n] "+r"(iterations) \
		                 : \
		                 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7"); \
	}

FLOATING(add_1_double, "addsd %%xmm\\r, %%xmm\\r", "")
FLOATING(add_2_doubles, "addpd %%xmm\\r, %%xmm\\r", "")
FLOATING(add_4_doubles, "vaddpd %%ymm\\r, %%ymm\\r, %%ymm\\r", "vzeroupper")
FLOATING(add_8_doubles, "vaddpd %%zmm\\r, %%zmm\\r, %%zmm\\r", "vzeroupper")
FLOATING(add_1_single, "addss %%xmm\\r, %%xmm\\r", "")
FLOATING(add_4_singles, "addps %%xmm\\r, %%xmm\\r", "")
FLOATING(add_8_singles, "vaddps %%ymm\\r, %%ymm\\r, %%ymm\\r", "vzeroupper")
FLOATING(add_16_singles, "vaddps %%zmm\\r, %%zmm\\r, %%zmm\\r", "vzeroupper")
FLOATING(fma_1_double, "vfmadd231sd %%xmm\\r, %%xmm\\r, %%xmm\\r", "vzeroupper")
FLOATING(fma_2_doubles, "vfmadd231pd %%xmm\\r, %%xmm\\r, %%xmm\\r", "vzeroupper")

/* Not of a constant: some cores add those while renaming, in no time. */
void selftest_additions(struct selftest_work *work, uint64_t iterations)
{
	uintptr_t sum = (uintptr_t)work;

	__asm__ volatile(LOOP(".rept 32\nadd %[sum], %[sum]\n.endr")
	                 : [n] "+r"(iterations), [sum] "+r"(sum) : : "cc");
}

void selftest_nops(struct selftest_work *work, uint64_t iterations)
{
	(void)work;
	__asm__ volatile(LOOP(".rept 62\nnop\n.endr") : [n] "+r"(iterations) : : "cc");
}

void selftest_branches(struct selftest_work *work, uint64_t iterations)
{
	(void)work;
	__asm__ volatile(LOOP("test %[n], %[n]\n"
	                      "jz 2f\njz 2f\njz 2f\n"
	                      "jnz 3f\n"
	                      "2: ud2\n.p2align 5\n"
	                      "3: jmp 4f\n"
	                      "ud2\n.p2align 5\n"
	                      "4:")
	                 : [n] "+r"(iterations) : : "cc");
}

/* The sign of a linear congruential generator. */
void selftest_coin(struct selftest_work *work, uint64_t iterations)
{
	uint64_t state = 1;

	(void)work;
	__asm__ volatile(LOOP("imul %[factor], %[state]\n"
	                      "add $1, %[state]\n"
	                      "test %[state], %[state]\n"
	                      "js 2f\n"
	                      "nop\n"
	                      "2:")
	                 : [n] "+&r"(iterations), [state] "+&r"(state)
	                 : [factor] "r"(SELFTEST_FACTOR) : "cc");
}

void selftest_copies(struct selftest_work *work, uint64_t iterations)
{
	__asm__ volatile(LOOP(".irp line,0,1,2,3,4\nmov 256*\\line(%[base]), %%rax\n.endr\n"
	                      ".irp line,5,6,7\nmov %%rax, 256*\\line+8(%[base])\n.endr")
	                 : [n] "+&r"(iterations) : [base] "r"(work->memory) : "cc", "memory", "rax");
}

void selftest_chase(struct selftest_work *work, uint64_t iterations)
{
	__asm__ volatile(LOOP("mov (%[at]), %[at]")
	                 : [n] "+r"(iterations), [at] "+r"(work->cursor) : : "cc", "memory");
}
/* clang-format on */

const char *selftest_needs_avx(struct selftest_work *work, const struct selftest_caches *caches)
{
	(void)work, (void)caches;
	return __builtin_cpu_supports("avx") ? NULL : "the processor has no AVX";
}

const char *selftest_needs_avx512(struct selftest_work *work, const struct selftest_caches *caches)
{
	(void)work, (void)caches;
	return __builtin_cpu_supports("avx512f") ? NULL : "the processor has no AVX-512";
}

const char *selftest_needs_fma(struct selftest_work *work, const struct selftest_caches *caches)
{
	(void)work, (void)caches;
	return __builtin_cpu_supports("fma") ? NULL : "the processor has no fused multiply-add";
}

void selftest_write_jump(char *at, const char *target)
{
	const unsigned char jump = 0xe9, leave = 0xc3;
	int32_t distance = target ? (int32_t)(target - (at + 1 + sizeof distance)) : 0;

	memcpy(at, target ? &jump : &leave, 1);
	memcpy(at + 1, &distance, sizeof distance);
}
#endif
