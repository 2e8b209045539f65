/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0 */
/* How often each event happens in one unit of work. The module counts by this, and the tests expect it. */
#ifndef PMUREGS_RATE_H
#define PMUREGS_RATE_H

/* An encoding is an event select register without its privilege, interrupt and enable bits. */
enum {
	INSTRUCTIONS = 0xc0,
	INTEL_CYCLES = 0x3c,
	AMD_CYCLES = 0x76,
	FP_ARITH = 0xc7,

	/* Linux's codes for what only Intel's fixed counters and its metrics register count. */
	REFERENCE_CYCLES = 0x300,
	SLOTS = 0x400,
	FIRST_METRIC = 0x8000,
	METRIC_STEP = 0x100
};

/* Each byte is one top-down metric's share of 255 slots. The first four add up to 255. */
#define METRIC_SHARES 0x2f1d0b1f4d331966ULL

/* From 2 to 65537, and dependent on every bit. */
static inline long long mixed_rate(unsigned long long encoding)
{
	unsigned long long mixed = (encoding + 1) * 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 29) * 0x9e3779b97f4a7c15ULL;
	return 2 + (long long)(mixed >> 48);
}

/* Each unit mask is another kind of instruction, so their rates add up. */
static inline long long fp_arith_rate(unsigned long long encoding)
{
	unsigned long long mask;
	long long rate = 0;

	for (mask = 0x100; mask <= 0x8000; mask <<= 1)
		rate += encoding & mask ? mixed_rate(mask | FP_ARITH) : 0;
	return rate;
}

/* A unit is one instruction. */
static inline long long rate_of(unsigned long long encoding)
{
	if (encoding == INSTRUCTIONS)
		return 1;
	if (encoding == SLOTS)
		return 255;
	if ((encoding & ~(7ULL * METRIC_STEP)) == FIRST_METRIC)
		return (long long)(METRIC_SHARES >> (encoding - FIRST_METRIC) / METRIC_STEP * 8 & 0xff);
	if ((encoding & ~0xff00ULL) == FP_ARITH && encoding != FP_ARITH)
		return fp_arith_rate(encoding);
	return mixed_rate(encoding);
}

/* Each package has this many memory channels on Zen 4 and 5. Channel N counts N + 1 times the rate. */
enum {
	MEMORY_CHANNELS = 2
};

/* For each unit, a die and its memory use this many times 2^-12 J. */
enum {
	PACKAGE_ENERGY = 1,
	DRAM_ENERGY = 3
};

#endif
