/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/driver.h"

enum {
	/* Intel's, as umask << 8 | event. */
	EVENT_AND_UMASK = 0xffff,
	ANY_THREAD = 1 << 21,
	SLOTS = 0x0400,
	FIRST_METRIC = 0x8000,
	FIRST_LEVEL_2_METRIC = 0x8400,
	METRIC_NUMBER = 0x0700,

	ARM_SW_INCR = 0x00, /* counts writes to a register that Linux keeps to itself */
	ARM_CHAIN = 0x1e,   /* only extends another counter */
};

static bool is_raw_on(const struct ps_counter *counter, enum ps_maker maker)
{
	const struct ps_pmu *pmu = counter->pmu;

	return pmu->kind == PS_PMU_CORE && counter->encoding.type == pmu->type &&
	       pmu->identity.maker == maker;
}

static unsigned intel_code(const struct ps_counter *counter)
{
	return is_raw_on(counter, PS_INTEL) ? counter->encoding.config[0] & EVENT_AND_UMASK : 0;
}

enum ps_topdown ps_driver_topdown(const struct ps_counter *counter)
{
	unsigned code = intel_code(counter);

	if (code == SLOTS)
		return PS_TOPDOWN_SLOTS;
	return (code & ~(unsigned)METRIC_NUMBER) == FIRST_METRIC ? PS_TOPDOWN_METRIC : PS_NO_TOPDOWN;
}

void ps_driver_encode_slots(struct ps_counter *counter)
{
	counter->encoding.config[0] = SLOTS;
	counter->label = "slots";
}

/* A kernel that does not know the top-down codes puts them on a general counter, where they count nothing. */
int ps_driver_check(const struct ps_counter *counter, struct ps_error *error)
{
	unsigned code = intel_code(counter);
	const char *event = code == SLOTS                 ? "slots"
	                    : code < FIRST_LEVEL_2_METRIC ? "topdown-retiring"
	                                                  : "topdown-heavy-ops";

	if (ps_driver_topdown(counter) && !ps_pmu_has_event(counter->pmu, event))
		return ps_fail(error, PS_NO_EVENT, "this kernel does not offer the top-down counters of %s",
		               counter->pmu->name);
	return PS_OK;
}

/* A hypervisor may hide an extra register, and counting both of a core's threads needs permission. */
bool ps_driver_may_refuse(const struct ps_counter *counter)
{
	const uint64_t *config = counter->encoding.config;

	return config[1] || config[2] || (intel_code(counter) && (config[0] & ANY_THREAD));
}

bool ps_driver_never_counts(const struct ps_counter *counter)
{
	uint64_t code = counter->encoding.config[0];

	return is_raw_on(counter, PS_ARM) && (code == ARM_SW_INCR || code == ARM_CHAIN);
}
