/* SPDX-License-Identifier: BSD-3-Clause */
/* In assembly, so that a ceiling does not depend on the compiler or its flags. */
#include "tool/selftest/vector.h"

#ifdef __aarch64__
#include <sys/prctl.h>

static size_t sve_width(void)
{
	int length = prctl(PR_SVE_GET_VL);

	return length < 0 ? 0 : (size_t)(length & PR_SVE_VL_LEN_MASK);
}

static size_t neon_width(void)
{
	return 16;
}

/* clang-format off */
/* Each unit's instructions. Registers go by number. No caller expects p0 to survive. */
#define neon_BEGIN ""
#define neon_MOVE(operation, number, base, index) operation " q" number ", [%[" base "], #16*" index "]\n"
#define neon_ADVANCE(base) "add %[" base "], %[" base "], #4*16\n"
#define neon_ADD(x, sum) "fadd v" sum ".2d, v" sum ".2d, v" x ".2d\n"
#define neon_MULTIPLY_ADD(type, x, y, sum) "fmla v" sum neon_##type ", v" x neon_##type ", v" y neon_##type "\n"
#define neon_doubles_TYPE ".2d"
#define neon_singles_TYPE ".4s"

#define sve_BEGIN ".arch_extension sve\nptrue p0.b\n"
#define sve_MOVE(operation, number, base, index) operation " z" number ", [%[" base "], #" index ", mul vl]\n"
#define sve_ADVANCE(base) "addvl %[" base "], %[" base "], #4\n"
#define sve_ADD(x, sum) "fadd z" sum ".d, z" sum ".d, z" x ".d\n"
#define sve_MULTIPLY_ADD(type, x, y, sum) "fmla z" sum sve_##type ", p0/m, z" x sve_##type ", z" y sve_##type "\n"
#define sve_doubles_TYPE ".d"
#define sve_singles_TYPE ".s"

#define LOAD(unit, base, index, to) unit##_MOVE("ldr", to, base, index)
#define STORE(unit, from, base, index) unit##_MOVE("str", from, base, index)

#define I "\\i\\()"
#define EACH_CHAIN(body) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n" body ".endr\n"
#define EACH_OF_BLOCK(body) ".irp i,0,1,2,3\n" body ".endr\n"
#define TWICE(body) body body
#define LOOP(body) ".p2align 6\n1:\n" body "subs %[n], %[n], #1\nb.ne 1b\n"
#define CLOBBERED "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", \
	"v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24"

#define ARITHMETIC(unit, name) \
	static void unit##_##name(void *vectors, uint64_t iterations) \
	{ \
		__asm__ volatile(unit##_BEGIN EACH_CHAIN(LOAD(unit, "at", I, I)) LOAD(unit, "at", "24", "24") \
		                 LOOP(TWICE(EACH_CHAIN(unit##_MULTIPLY_ADD(name##_TYPE, I, "24", I)))) \
		                 EACH_CHAIN(STORE(unit, I, "at", I)) \
		                 : [n] "+&r"(iterations) : [at] "r"(vectors) : CLOBBERED); \
	}

/* The body finds a vector of `a` in register 4, and one of `b` in 5. */
#define STREAM(unit, name, body) \
	static void unit##_##name(double *a, double *b, double *sums, uint64_t blocks) \
	{ \
		__asm__ volatile(unit##_BEGIN EACH_OF_BLOCK(LOAD(unit, "sums", I, I)) \
		                 LOOP(EACH_OF_BLOCK(LOAD(unit, "a", I, "4") LOAD(unit, "b", I, "5") body) \
		                      unit##_ADVANCE("a") unit##_ADVANCE("b")) \
		                 EACH_OF_BLOCK(STORE(unit, I, "sums", I)) \
		                 : [n] "+&r"(blocks), [a] "+&r"(a), [b] "+&r"(b) : [sums] "r"(sums) : CLOBBERED); \
	}

#define DEFINE(unit) \
	ARITHMETIC(unit, doubles) \
	ARITHMETIC(unit, singles) \
	STREAM(unit, dot, unit##_MULTIPLY_ADD(doubles_TYPE, "4", "5", I)) \
	STREAM(unit, add, unit##_ADD("5", "4") STORE(unit, "4", "a", I)) \
	STREAM(unit, swap, STORE(unit, "5", "a", I) STORE(unit, "4", "b", I))

DEFINE(sve)
DEFINE(neon)

#define UNIT(name, unit) {name, unit##_width, unit##_doubles, unit##_singles, {unit##_dot, unit##_add, unit##_swap}}

const struct selftest_vector selftest_vectors[] = {UNIT("SVE", sve), UNIT("NEON", neon), {0}};
/* clang-format on */
#endif
