/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/loops.h"

#ifdef __aarch64__
#include <endian.h>
#include <string.h>
#include <sys/prctl.h>

/* clang-format off */
#define LOOP(body) ".p2align 6\n1:\n" body "\nsubs %[n], %[n], #1\nb.ne 1b\n"
#define EIGHT(instruction) ".irp r,0,1,2,3,4,5,6,7\n" instruction "\n.endr"

/* On zeros, which never take a slow path. Writing a register's low 128 bits clears the rest. */
#define FLOATING(name, first, instruction) \
	void selftest_##name(struct selftest_work *work, uint64_t iterations) \
	{ \
		(void)work; \
		__asm__ volatile(EIGHT("movi v\\r\\().2d, #0") "\n" first "\n" LOOP(EIGHT(instruction)) \
		                 : [n] "+r"(iterations) \
		                 : \
		                 : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7"); \
	}

FLOATING(add_1_double, "", "fadd d\\r, d\\r, d\\r")
FLOATING(add_2_doubles, "", "fadd v\\r\\().2d, v\\r\\().2d, v\\r\\().2d")
FLOATING(add_1_single, "", "fadd s\\r, s\\r, s\\r")
FLOATING(add_4_singles, "", "fadd v\\r\\().4s, v\\r\\().4s, v\\r\\().4s")
FLOATING(fma_1_double, "", "fmadd d\\r, d\\r, d\\r, d\\r")
FLOATING(fma_2_doubles, "", "fmla v\\r\\().2d, v\\r\\().2d, v\\r\\().2d")

/* No caller expects p0 to survive. */
FLOATING(fma_scalable, ".arch_extension sve\nptrue p0.d", "fmla z\\r\\().d, p0/m, z\\r\\().d, z\\r\\().d")

void selftest_additions(struct selftest_work *work, uint64_t iterations)
{
	uintptr_t sum = (uintptr_t)work;

	__asm__ volatile(LOOP(".rept 32\nadd %[sum], %[sum], %[sum]\n.endr")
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
	__asm__ volatile(LOOP("cmp %[n], #0\n"
	                      "b.eq 2f\nb.eq 2f\nb.eq 2f\n"
	                      "b.ne 3f\n"
	                      "2: brk #0\n.p2align 5\n"
	                      "3: b 4f\n"
	                      "brk #0\n.p2align 5\n"
	                      "4:")
	                 : [n] "+r"(iterations) : : "cc");
}

/* The sign of a linear congruential generator. */
void selftest_coin(struct selftest_work *work, uint64_t iterations)
{
	uint64_t state = 1;

	(void)work;
	__asm__ volatile(LOOP("mul %[state], %[state], %[factor]\n"
	                      "add %[state], %[state], #1\n"
	                      "cmp %[state], #0\n"
	                      "b.lt 2f\n"
	                      "nop\n"
	                      "2:")
	                 : [n] "+&r"(iterations), [state] "+&r"(state)
	                 : [factor] "r"(SELFTEST_FACTOR) : "cc");
}

void selftest_copies(struct selftest_work *work, uint64_t iterations)
{
	__asm__ volatile(LOOP(".irp line,0,1,2,3,4\nldr x9, [%[base], #256*\\line]\n.endr\n"
	                      ".irp line,5,6,7\nstr x9, [%[base], #256*\\line+8]\n.endr")
	                 : [n] "+&r"(iterations) : [base] "r"(work->memory) : "cc", "memory", "x9");
}

void selftest_chase(struct selftest_work *work, uint64_t iterations)
{
	__asm__ volatile(LOOP("ldr %[at], [%[at]]")
	                 : [n] "+r"(iterations), [at] "+r"(work->cursor) : : "cc", "memory");
}
/* clang-format on */

const char *selftest_needs_fma(struct selftest_work *work, const struct selftest_caches *caches)
{
	(void)work, (void)caches;
	return NULL;
}

const char *selftest_needs_sve(struct selftest_work *work, const struct selftest_caches *caches)
{
	int length = prctl(PR_SVE_GET_VL);

	(void)caches;
	if (length < 0)
		return "the processor has no SVE";
	work->blocks = (size_t)(length & PR_SVE_VL_LEN_MASK) / 16;
	return NULL;
}

void selftest_write_jump(char *at, const char *target)
{
	const uint32_t jump = 0x14000000, distance_bits = 0x03ffffff, leave = 0xd65f03c0;
	uint32_t word = htole32(target ? jump | ((uint32_t)((target - at) / 4) & distance_bits) : leave);

	memcpy(at, &word, sizeof word);
}
#endif
