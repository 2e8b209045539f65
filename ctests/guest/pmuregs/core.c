// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/* Each CPU's counters: their registers, what they count, and their interrupt. */
#include <linux/perf_event.h>
#include <asm/apic.h>

#include "pmuregs.h"

/* Counters are numbered by their bits in the global control register. */
enum {
	FIRST_FIXED = 32,
	FIXED_SLOTS = FIRST_FIXED + 3,
	COUNTERS = FIRST_FIXED + 8
};

/* The bits of one fixed counter in their control register. */
enum {
	FIXED_KERNEL = 1,
	FIXED_USER = 2,
	FIXED_INTERRUPT = 8
};

#define CONTROL_BITS                                                                                         \
	(ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_INT |                  \
	 ARCH_PERFMON_EVENTSEL_ENABLE)
#define AMD_HOST_OR_GUEST GENMASK_ULL(41, 40)
#define AMD_CODE 0xf000000ffULL
#define AMD_OPERATIONS 0x03 /* needs an even counter, and the merge event on the next */
#define AMD_MERGE AMD_CODE
#define REFERENCE_TSC 0x13c

#define RDPMC_FIXED BIT(30)
#define RDPMC_METRICS BIT(29)

/* What each fixed counter counts. The last three are Skymont's top-down events. */
static const u16 fixed_encodings[] = {INSTRUCTIONS, INTEL_CYCLES, REFERENCE_CYCLES, SLOTS, 0x73,
                                      0x19c,        0x2c2};

struct core {
	u64 select[FIRST_FIXED], value[COUNTERS];
	u64 fixed_control, global_control, status, offcore[2];
	u64 counted_until; /* a time stamp */
	bool interrupt_due, slots_loaded;
};

static struct core cores[MAX_CPUS];

static struct core *this_core(void)
{
	return &cores[raw_smp_processor_id()];
}

static u64 present_counters(const struct kind *kind)
{
	return (u64)kind->fixed << FIRST_FIXED | GENMASK(kind->general - 1, 0);
}

static bool has_counter(u32 counter)
{
	return counter < COUNTERS && present_counters(this_kind()) >> counter & 1;
}

/* A driver that knows no global control register finds the general counters on. */
void core_reset(void)
{
	*this_core() = (struct core){.global_control = GENMASK(this_kind()->general - 1, 0)};
}

static bool intel_can_count(u64 encoding, int counter)
{
	u8 code = encoding, unit_mask = encoding >> 8;

	for (const struct restriction *rule = this_kind()->restrictions; rule && rule->counters; rule++)
		if (rule->code == code && (!rule->unit_mask || rule->unit_mask == unit_mask))
			return rule->counters >> counter & 1;
	return code != 0;
}

/* What an Intel counter counts with this encoding, or 0 for nothing. */
static u64 intel_event(const struct core *core, u64 encoding, int counter)
{
	const struct kind *kind = this_kind();

	if (!intel_can_count(encoding, counter))
		return 0;
	if (kind->reference_tsc && encoding == REFERENCE_TSC)
		return REFERENCE_CYCLES;
	/* Both registers select from the same responses. */
	for (int i = 0; i < 2; i++)
		if ((u16)encoding == kind->offcore[i])
			return core->offcore[i] ? rol64(core->offcore[i], 16) ^ encoding >> 16 << 16 : 0;
	return encoding;
}

static u64 amd_event(const struct core *core, u64 encoding, int counter)
{
	bool paired = counter % 2 == 0 && (core->select[counter + 1] & AMD_CODE) == AMD_MERGE;
	u64 code = encoding & AMD_CODE;

	if (code == AMD_MERGE || (code == AMD_OPERATIONS && !paired))
		return 0;
	/* Event 0 exists here, and 0 means none. */
	return encoding & ~AMD_HOST_OR_GUEST ?: BIT_ULL(63);
}

/* How a counter is programmed. */
struct setting {
	u64 event;
	bool user, interrupts;
};

static struct setting setting_of(const struct core *core, int counter)
{
	if (counter >= FIRST_FIXED) {
		int index = counter - FIRST_FIXED;
		u64 control = core->fixed_control >> 4 * index;

		return (struct setting){control & (FIXED_KERNEL | FIXED_USER) ? fixed_encodings[index] : 0,
		                        control & FIXED_USER, control & FIXED_INTERRUPT};
	}

	u64 select = core->select[counter];
	if (!(select & ARCH_PERFMON_EVENTSEL_ENABLE))
		return (struct setting){0};
	return (struct setting){
	        (this_kind()->amd ? amd_event : intel_event)(core, select & ~CONTROL_BITS, counter),
	        select & ARCH_PERFMON_EVENTSEL_USR, select & ARCH_PERFMON_EVENTSEL_INT};
}

/*
 * Under "boot -i" an instruction takes 8 ticks of the clock. Other events are rarer, and the less so the more
 * their unit mask selects, so that a whole less one of its parts is not 0.
 */
static u64 occurrences_by_clock(u64 event, u64 from, u64 to)
{
	u64 ticks = event == INSTRUCTIONS ? 8 : 48 - 4 * hweight8(event >> 8);

	return to / ticks - from / ticks;
}

/* Work is done in user mode. */
static u64 occurrences(struct setting setting, struct work work, u64 from, u64 to)
{
	if (setting.event == (this_kind()->amd ? AMD_CYCLES : INTEL_CYCLES) && cycles_follow_clock())
		return to - from;
	if (!setting.event || !setting.user)
		return 0;
	if (pmu_is_busy())
		return occurrences_by_clock(setting.event, from, to);
	if (work.encoding)
		return work.encoding == setting.event ? work.amount : 0;
	return work.amount * rate_of(setting.event);
}

/* Adds the work, and the cycles since the last call. */
static void count(struct core *core, struct work work)
{
	u64 now = rdtsc(), before = core->counted_until;
	unsigned long enabled = pmu_is_dead() ? 0 : core->global_control & present_counters(this_kind());
	int counter;

	core->counted_until = now;
	for_each_set_bit (counter, &enabled, COUNTERS) {
		struct setting setting = setting_of(core, counter);
		u64 sum = core->value[counter] + occurrences(setting, work, before, now);

		core->value[counter] = sum & COUNTER_MASK;
		if (sum > COUNTER_MASK) {
			core->status |= BIT_ULL(counter);
			if (setting.interrupts)
				core->interrupt_due = true;
		}
	}
}

/* Last in each access, because the handler uses these registers too. */
static void raise_interrupt(struct core *core)
{
	if (xchg(&core->interrupt_due, false))
		apic->send_IPI(core - cores, NMI_VECTOR);
}

void core_work(struct work work)
{
	count(this_core(), work);
	raise_interrupt(this_core());
}

bool core_interrupt_is_due(void)
{
	unsigned long flags;

	local_irq_save(flags);
	count(this_core(), (struct work){0});
	local_irq_restore(flags);
	return this_core()->interrupt_due;
}

void core_raise_interrupt(int cpu)
{
	raise_interrupt(&cores[cpu]);
}

/* Registers that there is one of for each counter. */
static const struct bank {
	u32 first_msr, stride, length;
	int first_counter;
	bool selects;
} banks[] = {
        {0xc1, 1, 8, 0},
        {0x4c1, 1, 8, 0}, /* the same, for writes of the full width */
        {0x186, 1, 8, 0, true},
        {0x309, 1, 8, FIRST_FIXED},
        /* Intel's version 6 */
        {0x1900, 4, 16, 0},
        {0x1901, 4, 16, 0, true},
        {0x1980, 4, 8, FIRST_FIXED},
        /* AMD */
        {0xc0010201, 2, 6, 0},
        {0xc0010200, 2, 6, 0, true},
};

static u64 *banked_register(u32 msr)
{
	for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
		u32 offset = msr - bank->first_msr, counter = bank->first_counter + offset / bank->stride;

		if (offset < bank->length * bank->stride && offset % bank->stride == 0 &&
		    has_counter(counter))
			return bank->selects ? &this_core()->select[counter] : &this_core()->value[counter];
	}
	return NULL;
}

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CONTROL 0xc0000301
#define AMD_GLOBAL_STATUS_CLEAR 0xc0000302

static u64 *register_at(u32 msr)
{
	switch (msr) {
	case MSR_OFFCORE_RSP_0:
	case MSR_OFFCORE_RSP_1:
		return &this_core()->offcore[msr - MSR_OFFCORE_RSP_0];
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
		return &this_core()->fixed_control;
	case MSR_CORE_PERF_GLOBAL_STATUS:
	case AMD_GLOBAL_STATUS:
		return &this_core()->status;
	case MSR_CORE_PERF_GLOBAL_CTRL:
	case AMD_GLOBAL_CONTROL:
		return &this_core()->global_control;
	default:
		return banked_register(msr);
	}
}

static bool read_register(const u64 *reg, u64 *value)
{
	if (!reg)
		return false;
	count(this_core(), (struct work){0});
	*value = *reg;
	raise_interrupt(this_core());
	return true;
}

bool core_read_msr(u32 msr, u64 *value)
{
	const u64 full_width_writes = BIT(13), metrics = BIT(15);

	if (msr != MSR_IA32_PERF_CAPABILITIES)
		return read_register(register_at(msr), value);
	*value = full_width_writes | (this_kind()->metrics ? metrics : 0);
	return true;
}

/*
 * Linux reloads a top-down group's slots only if they are not 0, and otherwise leaves the last user's. On
 * silicon a thread that has run has used slots. Here it may have done no work, so the counter is cleared.
 */
static void switch_slots(struct core *core, u64 new_control)
{
	const u64 on = (FIXED_KERNEL | FIXED_USER) << 4 * (FIXED_SLOTS - FIRST_FIXED);

	if (!(new_control & on) == !(core->fixed_control & on))
		return;
	if (new_control & on && !core->slots_loaded)
		core->value[FIXED_SLOTS] = 0;
	core->slots_loaded = false;
}

bool core_write_msr(u32 msr, u64 value)
{
	bool clears = msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL || msr == AMD_GLOBAL_STATUS_CLEAR;
	u64 *reg = clears ? &this_core()->status : register_at(msr);

	if (!reg)
		return false;

	struct core *core = this_core();
	count(core, (struct work){0});
	if (reg >= core->value && reg < core->value + COUNTERS)
		value &= COUNTER_MASK;
	if (reg == &core->fixed_control)
		switch_slots(core, value);
	core->slots_loaded |= reg == &core->value[FIXED_SLOTS];
	*reg = clears ? *reg & ~value : value;
	raise_interrupt(core);
	return true;
}

bool core_read_counter(u32 counter, u64 *value)
{
	if (counter == RDPMC_METRICS) {
		*value = this_core()->value[FIXED_SLOTS] ? METRIC_SHARES : 0;
		return this_kind()->metrics;
	}
	if (counter & RDPMC_FIXED)
		counter += FIRST_FIXED - RDPMC_FIXED;
	else if (counter >= FIRST_FIXED)
		return false;
	return has_counter(counter) && read_register(&this_core()->value[counter], value);
}
