/* SPDX-License-Identifier: BSD-3-Clause */
/* Facts of the Arm guests. */
#ifndef PS_CTESTS_ARM_H
#define PS_CTESTS_ARM_H

#include "bench.h"

#define MILLION 1000000LL

/* The board with one CPU has only the first. */
enum {
	LITTLE_CPU = 0,
	BIG_CPU = 2
};

enum {
	GENERAL_COUNTERS = 6,
	INSTRUCTIONS_EVENT = 0x08
};

#define LITTLE_PMU "armv8_cortex_a53"
#define BIG_PMU "armv8_cortex_a72"

#endif
