// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/* What a package's CPUs share: the energy meters of its dies, and AMD's L3, data fabric and memory
 * controllers. */
#include <linux/atomic.h>
#include <linux/kernel.h>
#include <linux/smp.h>
#include <linux/topology.h>
#include <asm/msr-index.h>

#include "pmuregs.h"

enum {
	L3,
	FABRIC,
	MEMORY,
	UNITS
};

/* A unit's registers come in pairs: a counter's control, then its value. */
static const struct unit {
	u32 first_msr;
	int counters[2]; /* in PerfMon 1 and 2 */
	u64 enable, encoding;
} units[UNITS] = {
        /* The L3's higher bits choose slices and threads. */
        [L3] = {0xc0010230, {6, 6}, BIT(22), GENMASK(15, 0)},
        [FABRIC] = {0xc0010240, {4, FABRIC_COUNTERS}, BIT(22), ~BIT_ULL(22)},
        [MEMORY] = {0xc0010800, {0, MEMORY_CHANNELS *CHANNEL_COUNTERS}, BIT(31), GENMASK(9, 0)},
};

struct package {
	struct {
		atomic64_t control, value;
	} counters[UNITS][FABRIC_COUNTERS];
};

static struct package packages[MAX_CPUS];

static struct package *this_package(void)
{
	return &packages[topology_physical_package_id(raw_smp_processor_id())];
}

static int counters_of(int unit)
{
	return big_kind->amd ? units[unit].counters[big_kind->version - 1] : 0;
}

void package_work(u64 amount)
{
	struct package *package = this_package();

	for (int unit = 0; unit < UNITS; unit++)
		for (int i = 0; i < counters_of(unit); i++) {
			u64 control = atomic64_read(&package->counters[unit][i].control);
			u64 weight = unit == MEMORY ? i / CHANNEL_COUNTERS + 1 : 1;

			if (control & units[unit].enable)
				atomic64_add(amount * weight * rate_of(control & units[unit].encoding),
				             &package->counters[unit][i].value);
		}
}

static bool read_counter(int unit, u32 index, u64 *value)
{
	if (index >= counters_of(unit))
		return false;
	*value = atomic64_read(&this_package()->counters[unit][index].value) & COUNTER_MASK;
	return true;
}

/* After the core's six come four of the fabric, the L3's six, and the rest of the fabric's. */
bool package_read_counter(u32 counter, u64 *value)
{
	if (counter >= 10 && counter < 16)
		return read_counter(L3, counter - 10, value);
	return read_counter(FABRIC, counter - (counter < 10 ? 6 : 12), value);
}

static atomic64_t *register_at(u32 msr)
{
	for (int unit = 0; unit < UNITS; unit++) {
		u32 offset = msr - units[unit].first_msr;

		if (offset < 2 * counters_of(unit))
			return offset % 2 ? &this_package()->counters[unit][offset / 2].value
			                  : &this_package()->counters[unit][offset / 2].control;
	}
	return NULL;
}

/* The meters have 32 bits. Linux takes one that reads 0 for absent. */
static u32 energy(int per_unit)
{
	return 1 + per_unit * pmuregs_die_work(raw_smp_processor_id());
}

bool package_read_msr(u32 msr, u64 *value)
{
	const int energy_in_2_to_minus_12_joules = 12 << 8;
	const atomic64_t *reg = register_at(msr);

	if (reg)
		*value = atomic64_read(reg);
	else if (msr == MSR_RAPL_POWER_UNIT || msr == MSR_AMD_RAPL_POWER_UNIT)
		*value = energy_in_2_to_minus_12_joules;
	else if (msr == MSR_PKG_ENERGY_STATUS || msr == MSR_AMD_PKG_ENERGY_STATUS)
		*value = energy(PACKAGE_ENERGY);
	else if (msr == MSR_DRAM_ENERGY_STATUS)
		*value = energy(big_kind->fine_dram ? 16 * DRAM_ENERGY : DRAM_ENERGY);
	else
		return false;
	return true;
}

bool package_write_msr(u32 msr, u64 value)
{
	atomic64_t *reg = register_at(msr);

	if (reg)
		atomic64_set(reg, value);
	return reg;
}
