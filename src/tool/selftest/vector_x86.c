/* SPDX-License-Identifier: BSD-3-Clause */
/* In assembly, so that a ceiling does not depend on the compiler or its flags. */
#include "tool/selftest/vector.h"

#ifdef __x86_64__
/* clang-format off */
/* Each unit's instructions. Registers go by number, and 15 is for a product that is not fused. */
#define V(unit, number) unit##_REGISTER number
#define THREE(unit, operation, x, y, to) operation " " V(unit, x) ", " V(unit, y) ", " V(unit, to) "\n"

#define sse2_REGISTER "%%xmm"
#define sse2_MOVE "movups "
#define sse2_ADD(unit, type, x, sum) "add" type " " V(unit, x) ", " V(unit, sum) "\n"
#define sse2_MULTIPLY_ADD(unit, type, x, y, sum) \
	"movaps " V(unit, x) ", %%xmm15\nmul" type " " V(unit, y) ", %%xmm15\n" sse2_ADD(unit, type, "15", sum)
#define sse2_END ""

#define avx_REGISTER "%%ymm"
#define avx_MOVE "vmovups "
#define avx_ADD(unit, type, x, sum) THREE(unit, "vadd" type, x, sum, sum)
#define avx_MULTIPLY_ADD(unit, type, x, y, sum) THREE(unit, "vmul" type, x, y, "15") avx_ADD(unit, type, "15", sum)
#define avx_END "vzeroupper"

#define avx2_REGISTER avx_REGISTER
#define avx2_MOVE avx_MOVE
#define avx2_ADD avx_ADD
#define avx2_MULTIPLY_ADD(unit, type, x, y, sum) THREE(unit, "vfmadd231" type, x, y, sum)
#define avx2_END avx_END

#define avx512_REGISTER "%%zmm"
#define avx512_MOVE avx_MOVE
#define avx512_ADD avx_ADD
#define avx512_MULTIPLY_ADD avx2_MULTIPLY_ADD
#define avx512_END avx_END

#define LOAD(unit, base, index, to) unit##_MOVE index "*%c[width](%[" base "]), " V(unit, to) "\n"
#define STORE(unit, from, base, index) unit##_MOVE V(unit, from) ", " index "*%c[width](%[" base "])\n"

#define I "\\i"
#define EACH_CHAIN(body) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n" body ".endr\n"
#define EACH_OF_BLOCK(body) ".irp i,0,1,2,3\n" body ".endr\n"
#define LOOP(body) ".p2align 6\n1:\n" body "sub $1, %[n]\njnz 1b\n"
#define CLOBBERED "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
	"xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

#define ARITHMETIC(unit, bytes, name, type) \
	static void unit##_##name(void *vectors, uint64_t iterations) \
	{ \
		__asm__ volatile(EACH_CHAIN(LOAD(unit, "at", I, I)) LOAD(unit, "at", "12", "12") \
		                 LOOP(".rept 4\n" EACH_CHAIN(unit##_MULTIPLY_ADD(unit, type, I, "12", I)) ".endr\n") \
		                 EACH_CHAIN(STORE(unit, I, "at", I)) unit##_END \
		                 : [n] "+&r"(iterations) : [at] "r"(vectors), [width] "i"(bytes) : CLOBBERED); \
	}

/* The body finds a vector of `a` in register 12, and one of `b` in 13. */
#define STREAM(unit, bytes, name, body) \
	static void unit##_##name(double *a, double *b, double *sums, uint64_t blocks) \
	{ \
		__asm__ volatile(EACH_OF_BLOCK(LOAD(unit, "sums", I, I)) \
		                 LOOP(EACH_OF_BLOCK(LOAD(unit, "a", I, "12") LOAD(unit, "b", I, "13") body) \
		                      "add $4*%c[width], %[a]\nadd $4*%c[width], %[b]\n") \
		                 EACH_OF_BLOCK(STORE(unit, I, "sums", I)) unit##_END \
		                 : [n] "+&r"(blocks), [a] "+&r"(a), [b] "+&r"(b) \
		                 : [sums] "r"(sums), [width] "i"(bytes) : CLOBBERED); \
	}

#define DEFINE(unit, bytes, is_present) \
	ARITHMETIC(unit, bytes, doubles, "pd") \
	ARITHMETIC(unit, bytes, singles, "ps") \
	STREAM(unit, bytes, dot, unit##_MULTIPLY_ADD(unit, "pd", "12", "13", I)) \
	STREAM(unit, bytes, add, unit##_ADD(unit, "pd", "13", "12") STORE(unit, "12", "a", I)) \
	STREAM(unit, bytes, swap, STORE(unit, "13", "a", I) STORE(unit, "12", "b", I)) \
	static size_t unit##_width(void) \
	{ \
		return (is_present) ? (bytes) : 0; \
	}

DEFINE(avx512, 64, __builtin_cpu_supports("avx512f"))
DEFINE(avx2, 32, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
DEFINE(avx, 32, __builtin_cpu_supports("avx"))
DEFINE(sse2, 16, true)

#define UNIT(name, unit) {name, unit##_width, unit##_doubles, unit##_singles, {unit##_dot, unit##_add, unit##_swap}}

const struct selftest_vector selftest_vectors[] = {
	UNIT("AVX-512", avx512), UNIT("AVX2+FMA", avx2), UNIT("AVX", avx), UNIT("SSE2", sse2), {0},
};
/* clang-format on */
#endif
