/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0 */
/* What the module's files share. "This CPU" is the caller's, and its interrupts are off. */
#ifndef PMUREGS_H
#define PMUREGS_H

#include <linux/bits.h>
#include <linux/types.h>

#include "rate.h"

enum {
	MAX_CPUS = 8
};

/* Every counter has 48 bits. */
#define COUNTER_MASK GENMASK_ULL(47, 0)

/* An event code, or one of its unit masks, and the general counters that can count it. */
struct restriction {
	u8 code;
	u16 counters;
	u8 unit_mask; /* 0 for all */
};

/* The PMU of one kind of core. */
struct kind {
	const char *name;
	bool amd;
	int version; /* of Intel's architectural performance monitoring, or of AMD's PerfMon */
	int general;
	u8 fixed;           /* a mask of the fixed counters */
	bool metrics;       /* it has the top-down metrics register */
	bool leaf_0x23;     /* CPUID describes each core type's counters */
	bool reference_tsc; /* event 0x13c counts as the fixed reference cycles do, and not a slower clock */
	bool fine_dram;     /* the memory's energy comes in 2^-16 J, whatever the units register says */
	u16 offcore[2];     /* the events that the two offcore response registers qualify */
	const struct restriction *restrictions; /* the first match holds; ends with no counters */
};

/* kinds.c */
const struct kind *kind_named(const char *name);

/* main.c. On a machine with one core type, the two kinds are the same. */
extern const struct kind *big_kind, *little_kind;
const struct kind *this_kind(void);
bool cycles_follow_clock(void);
bool pmu_is_dead(void);
bool pmu_is_busy(void);
u64 pmuregs_die_work(int cpu);

/* That many units of work, or if `encoding` is not 0, that many occurrences of this event alone. */
struct work {
	u64 amount, encoding;
};

/*
 * core.c and package.c: this CPU's registers, and its package's. An access is false if there is no such
 * register. "counter" is the operand of rdpmc.
 */
void core_reset(void);
void core_work(struct work work);
bool core_interrupt_is_due(void);
void core_raise_interrupt(int cpu); /* if it still is */
bool core_read_msr(u32 msr, u64 *value);
bool core_write_msr(u32 msr, u64 value);
bool core_read_counter(u32 counter, u64 *value);

enum {
	FABRIC_COUNTERS = 16,
	CHANNEL_COUNTERS = 4
};
void package_work(u64 units);
bool package_read_msr(u32 msr, u64 *value);
bool package_write_msr(u32 msr, u64 value);
bool package_read_counter(u32 counter, u64 *value);

/* cpuid.c */
struct leaf {
	u32 eax, ebx, ecx, edx;
};
struct leaf emulated_cpuid(u32 leaf, u32 subleaf);
void claim_features(void);

/* kernel.c */
int divert_kernel(void);
void claim_feature(unsigned int feature);
int start_drivers(u8 model); /* 0 for the processor's own */

#endif
