/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/vector.h"

#include <stdalign.h>

enum {
	PLAIN_WIDTH = 16,
	PLAIN_BLOCK = SELFTEST_BLOCK * (PLAIN_WIDTH / sizeof(double)),
	FLIP = -2, /* as the factor, it only changes a sum's sign, so none overflows or becomes subnormal */
};

/* clang-format off */
#define PLAIN_ARITHMETIC(name, type) \
	static void name(void *vectors, uint64_t iterations) \
	{ \
		enum { LANES = PLAIN_WIDTH / sizeof(type), SUMS = SELFTEST_CHAINS * LANES }; \
		type *stored = vectors, sums[SUMS], factor = stored[SUMS]; \
		\
		for (int i = 0; i < SUMS; i++) \
			sums[i] = stored[i]; \
		for (uint64_t left = iterations * (SELFTEST_STEPS / SELFTEST_CHAINS); left; left--) { \
			_Pragma("GCC unroll 128") \
			for (int i = 0; i < SUMS; i++) \
				sums[i] += sums[i] * factor; \
		} \
		for (int i = 0; i < SUMS; i++) \
			stored[i] = sums[i]; \
	}

#define COMPUTE(name, type) \
	uint64_t selftest_compute_##name(const struct selftest_vector *unit, uint64_t iterations) \
	{ \
		alignas(SELFTEST_WIDEST) type vectors[(SELFTEST_CHAINS + 1) * (SELFTEST_WIDEST / sizeof(type))]; \
		size_t lanes = unit->width() / sizeof(type); \
		\
		for (size_t i = 0; i < (SELFTEST_CHAINS + 1) * lanes; i++) \
			vectors[i] = i < SELFTEST_CHAINS * lanes ? (type)0.1 : FLIP; \
		unit->name(vectors, iterations); \
		return iterations * SELFTEST_STEPS * 2 * lanes; \
	}

PLAIN_ARITHMETIC(plain_doubles, double)
PLAIN_ARITHMETIC(plain_singles, float)
COMPUTE(doubles, double)
COMPUTE(singles, float)
/* clang-format on */

static void plain_dot(double *restrict a, double *restrict b, double *restrict sums, uint64_t blocks)
{
	for (; blocks; blocks--, a += PLAIN_BLOCK, b += PLAIN_BLOCK) {
#pragma GCC unroll 8
		for (int i = 0; i < PLAIN_BLOCK; i++)
			sums[i] += a[i] * b[i];
	}
}

static void plain_add(double *restrict a, double *restrict b, double *sums, uint64_t blocks)
{
	(void)sums;
	for (uint64_t i = 0; i < blocks * PLAIN_BLOCK; i++)
		a[i] += b[i];
}

static void plain_swap(double *restrict a, double *restrict b, double *sums, uint64_t blocks)
{
	(void)sums;
	for (uint64_t i = 0; i < blocks * PLAIN_BLOCK; i++) {
		double first = a[i];

		a[i] = b[i];
		b[i] = first;
	}
}

static size_t plain_width(void)
{
	return PLAIN_WIDTH;
}

const struct selftest_vector selftest_plain_c = {
        "C", plain_width, plain_doubles, plain_singles, {plain_dot, plain_add, plain_swap}};

#if !defined(__x86_64__) && !defined(__aarch64__)
const struct selftest_vector selftest_vectors[] = {{0}};
#endif

const struct selftest_vector *selftest_widest(void)
{
	for (const struct selftest_vector *unit = selftest_vectors; unit->name; unit++)
		if (unit->width())
			return unit;
	return &selftest_plain_c;
}
