/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/driver.h"

#include <string.h>

#include "kernel/file.h"

enum {
	/* Intel's, as umask << 8 | event. */
	EVENT_AND_UMASK = 0xffff,
	ANY_THREAD = 1 << 21,
	INSTRUCTIONS = 0x00c0,
	CYCLES = 0x003c,
	TOPDOWN = 0x00a4,
	FP_ARITH = 0x00c7, /* has a unit mask for each precision and width */
	FIXED_INSTRUCTIONS = 0x0100,
	FIXED_CYCLES = 0x0200,
	SLOTS = 0x0400,
	FIRST_METRIC = 0x8000,
	FIRST_LEVEL_2_METRIC = 0x8400,
	METRIC_NUMBER = 0x0700,

	SAPPHIRE_RAPIDS = 0x8f,

	ARM_SW_INCR = 0x00,        /* counts writes to a register that Linux keeps to itself */
	ARM_CHAIN = 0x1e,          /* only extends another counter */
	ARM_LAST_PUBLISHED = 0x26, /* up to here, every kernel has in sysfs what the core implements */
};

static bool is_raw_on(const struct ps_counter *counter, enum ps_maker maker)
{
	const struct ps_pmu *pmu = counter->pmu;

	return pmu->kind == PS_PMU_CORE && counter->encoding.type == pmu->type &&
	       pmu->identity.maker == maker;
}

unsigned ps_driver_intel_code(const struct ps_counter *counter)
{
	return is_raw_on(counter, PS_INTEL) ? counter->encoding.config[0] & EVENT_AND_UMASK : 0;
}

enum ps_topdown ps_driver_topdown(const struct ps_counter *counter)
{
	unsigned code = ps_driver_intel_code(counter);

	if (code == SLOTS)
		return PS_TOPDOWN_SLOTS;
	return (code & ~(unsigned)METRIC_NUMBER) == FIRST_METRIC ? PS_TOPDOWN_METRIC : PS_NO_TOPDOWN;
}

void ps_driver_encode_slots(struct ps_counter *counter)
{
	counter->encoding.config[0] = SLOTS;
	counter->label = "slots";
}

uint64_t ps_driver_disjoint_masks(const struct ps_counter *counter)
{
	uint64_t masks = ps_driver_intel_code(counter) & ~0xffU;

	if (!counter->source || counter->encoding.config[0] != (masks | FP_ARITH))
		return 0;
	return masks & (masks - 1) ? masks : 0;
}

/* Linux knows FIXED_INSTRUCTIONS on the cores where it knows slots. */
void ps_driver_mend_pseudo_code(struct ps_counter *counter)
{
	unsigned code = ps_driver_intel_code(counter), mended = code;

	if (!code || (code & 0xff) || ps_driver_topdown(counter))
		return;
	if (!strcmp(counter->label, "TOPDOWN"))
		mended |= TOPDOWN;
	else if (code == FIXED_CYCLES)
		mended = CYCLES;
	else if (code == FIXED_INSTRUCTIONS && !ps_pmu_has_event(counter->pmu, "slots"))
		mended = INSTRUCTIONS;
	counter->encoding.config[0] ^= code ^ mended;
}

int ps_driver_check_unit(const struct ps_machine *machine, const struct ps_counter *counter,
                         struct ps_error *error)
{
	const struct ps_pmu *core = ps_machine_core_count(machine) ? ps_machine_core(machine, 0) : NULL;

	if (core && (core->quirks & PS_QUIRK_GENERIC_DRIVER) && core->identity.model == SAPPHIRE_RAPIDS &&
	    counter->label && !strcmp(counter->label, "energy-ram"))
		return ps_fail_plainly(
		        error, PS_NO_EVENT,
		        "this kernel takes the processor's meter of memory energy for an older "
		        "one's, and would give too little; it takes Linux 6.1");
	return PS_OK;
}

/* A kernel that does not know the top-down codes puts them on a general counter, where they count nothing. */
int ps_driver_check(const struct ps_counter *counter, struct ps_error *error)
{
	unsigned code = ps_driver_intel_code(counter);
	const char *event = code == SLOTS                 ? "slots"
	                    : code < FIRST_LEVEL_2_METRIC ? "topdown-retiring"
	                                                  : "topdown-heavy-ops";

	if (ps_driver_topdown(counter) && !ps_pmu_has_event(counter->pmu, event))
		return ps_fail(error, PS_NO_EVENT, "this kernel does not offer the top-down counters of %s",
		               counter->pmu->name);
	if (code && counter->encoding.config[1] && (counter->pmu->quirks & PS_QUIRK_GENERIC_DRIVER))
		return ps_fail_plainly(error, PS_NO_EVENT,
		                       "this kernel does not know this processor, and would not set the "
		                       "event's extra register");
	return PS_OK;
}

int ps_driver_check_implemented(struct ps_pmu *pmu, const struct ps_counter *counter, struct ps_error *error)
{
	uint64_t code = counter->encoding.config[0];
	struct ps_encoding published;
	const char *const *names;
	size_t count;

	if (!is_raw_on(counter, PS_ARM) || code > ARM_LAST_PUBLISHED || ps_driver_never_counts(counter))
		return PS_OK;
	if (ps_pmu_event_names(pmu, &names, &count, error))
		return (int)error->cause;
	for (size_t i = 0; i < count; i++) {
		int cause = ps_pmu_encode(pmu, names[i], &published, error);

		if (cause ? ps_is_shortage(cause) : published.config[0] == code)
			return cause;
	}
	return ps_fail(error, PS_NO_EVENT, "%s says that it does not implement %s", pmu->name,
	               counter->label);
}

/*
 * A hypervisor may hide an extra register, and counting both of a core's threads needs permission. POWER's
 * drivers bar some events on some revisions, and others outside a group.
 */
bool ps_driver_may_refuse(const struct ps_counter *counter)
{
	const uint64_t *config = counter->encoding.config;

	return config[1] || config[2] || is_raw_on(counter, PS_POWER) ||
	       (ps_driver_intel_code(counter) && (config[0] & ANY_THREAD));
}

bool ps_driver_never_counts(const struct ps_counter *counter)
{
	uint64_t code = counter->encoding.config[0];

	return is_raw_on(counter, PS_ARM) && (code == ARM_SW_INCR || code == ARM_CHAIN);
}
