// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/*
 * Puts the emulated registers under the running kernel and its programs, and starts its drivers. The kernel
 * must still be starting up: its text is writable then, and its drivers' init code is in memory.
 */
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/stop_machine.h>
#include <linux/sysctl.h>
#include <linux/uaccess.h>
#include <asm/trapnr.h>

#include "pmuregs.h"

static unsigned long (*lookup_name)(const char *name);

/* The address of something that the kernel does not export. */
static void *symbol(const char *name)
{
	unsigned long address = lookup_name(name);

	if (!address)
		panic("pmuregs: this kernel has no %s", name);
	return (void *)address;
}

static int find_lookup_name(void)
{
	struct kprobe probe = {.symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED};
	int error = register_kprobe(&probe);

	if (error)
		return error;
	lookup_name = (void *)probe.addr;
	unregister_kprobe(&probe);
	return 0;
}

static u64 read_msr(unsigned int msr)
{
	unsigned long flags;
	u64 value;

	raw_local_irq_save(flags);
	bool ours = core_read_msr(msr, &value) || package_read_msr(msr, &value);
	raw_local_irq_restore(flags);
	return ours ? value : __rdmsr(msr);
}

static void write_msr(unsigned int msr, u32 low, u32 high)
{
	u64 value = (u64)high << 32 | low;
	unsigned long flags;

	raw_local_irq_save(flags);
	bool ours = core_write_msr(msr, value) || package_write_msr(msr, value);
	raw_local_irq_restore(flags);
	if (!ours)
		__wrmsr(msr, low, high);
}

/* The emulator faults on no MSR. */
static u64 try_read_msr(unsigned int msr, int *error)
{
	*error = 0;
	return read_msr(msr);
}

static int try_write_msr(unsigned int msr, u32 low, u32 high)
{
	write_msr(msr, low, high);
	return 0;
}

static bool read_counter(u32 counter, u64 *value)
{
	unsigned long flags;

	raw_local_irq_save(flags);
	bool exists = core_read_counter(counter, value) || package_read_counter(counter, value);
	raw_local_irq_restore(flags);
	return exists;
}

/* Nothing in the kernel handles this fault. */
static u64 kernel_rdpmc(int counter)
{
	u64 value;

	if (!read_counter(counter, &value))
		panic("pmuregs: general protection fault: rdpmc of the absent counter %#x", counter);
	return value;
}

static void kernel_cpuid(u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	struct leaf answer = emulated_cpuid(*eax, *ecx);

	*eax = answer.eax;
	*ebx = answer.ebx;
	*ecx = answer.ecx;
	*edx = answer.edx;
}

static void user_rdpmc(struct pt_regs *regs)
{
	u64 value;

	if (!read_counter(regs->cx, &value)) {
		force_sig(SIGSEGV);
		return;
	}
	regs->ax = lower_32_bits(value);
	regs->dx = upper_32_bits(value);
	regs->ip += 2;
}

static void user_cpuid(struct pt_regs *regs)
{
	struct leaf answer = emulated_cpuid(regs->ax, regs->cx);

	regs->ax = answer.eax;
	regs->bx = answer.ebx;
	regs->cx = answer.ecx;
	regs->dx = answer.edx;
	regs->ip += 2;
}

/*
 * The emulator has no rdpmc: where the kernel allows it, it is an invalid opcode. CPUID cannot be made to
 * trap, so "trap-cpuid" puts another invalid opcode in its place.
 */
static int on_invalid_opcode(struct notifier_block *block, unsigned long cause, void *data)
{
	const u16 rdpmc = 0x330f, trapping_cpuid = 0x040f;
	const struct die_args *trap = data;
	u16 opcode;

	if (cause != DIE_TRAP || trap->trapnr != X86_TRAP_UD || !user_mode(trap->regs) ||
	    copy_from_user_nofault(&opcode, (void __user *)trap->regs->ip, sizeof opcode))
		return NOTIFY_DONE;
	if (opcode == rdpmc)
		user_rdpmc(trap->regs);
	else if (opcode == trapping_cpuid)
		user_cpuid(trap->regs);
	else
		return NOTIFY_DONE;
	return NOTIFY_STOP;
}

/* Overwrites the start of a function with a jump. */
static void divert(void *from, void *to)
{
	*(u8 *)from = JMP32_INSN_OPCODE;
	*(s32 *)(from + 1) = to - (from + JMP32_INSN_SIZE);
}

/* Debian's kernels reach these instructions only through paravirt calls. */
static int divert_calls(void *unused)
{
	divert(pv_ops.cpu.read_msr, read_msr);
	divert(pv_ops.cpu.write_msr, write_msr);
	divert(pv_ops.cpu.read_msr_safe, try_read_msr);
	divert(pv_ops.cpu.write_msr_safe, try_write_msr);
	divert(pv_ops.cpu.read_pmc, kernel_rdpmc);
	divert(pv_ops.cpu.cpuid, kernel_cpuid);
	return 0;
}

int divert_kernel(void)
{
	static struct notifier_block trap = {.notifier_call = on_invalid_opcode};

	return find_lookup_name() ?: stop_machine(divert_calls, NULL, NULL) ?: register_die_notifier(&trap);
}

/* The kernel has patched its tests of each feature into jumps by now, so those are patched again. */
static void patch_tests_of(unsigned int feature)
{
	void (*apply)(struct alt_instr *, struct alt_instr *) = symbol("apply_alternatives");
	struct alt_instr *end = symbol("__alt_instructions_end");

	for (struct alt_instr *test = symbol("__alt_instructions"); test < end; test++)
		if (test->cpuid == feature)
			apply(test, test + 1);
}

void claim_feature(unsigned int feature)
{
	int cpu;

	set_bit(feature, symbol("cpu_caps_set")); /* for a CPU that comes online again */
	set_cpu_cap(&boot_cpu_data, feature);
	for_each_online_cpu (cpu)
		set_cpu_cap(&cpu_data(cpu), feature);
	patch_tests_of(feature);
}

static int call(const char *name)
{
	int (*function)(void) = symbol(name);

	return function();
}

/* The NMI watchdog has looked for a PMU already, and newer kernels have made its setting read-only. */
static void allow_watchdog(void)
{
	struct ctl_table *setting = (void *)lookup_name("watchdog_hardlockup_sysctl");
	int *available = symbol(setting ? "watchdog_hardlockup_available" : "nmi_watchdog_available");

	*available = true;
	if (setting)
		setting->mode = 0644;
}

/* Before Linux 6.2 a hybrid's CPU ties its context to its PMU as it starts, and ours started before the PMUs.
 */
static void tie_contexts(void)
{
	void (*tie)(struct pmu *, int) = (void *)lookup_name("x86_pmu_update_cpu_context");
	int cpu;

	if (!tie)
		return;

	struct pmu *(*pmu_of)(unsigned int) = symbol("x86_get_pmu");
	for_each_online_cpu (cpu)
		tie(pmu_of(cpu), cpu);
}

/* The command line has kept these from running. */
int start_drivers(u8 model)
{
	u8 own_model = boot_cpu_data.x86_model;

	allow_watchdog();
	boot_cpu_data.x86_model = model ?: own_model;
	int error = call("init_hw_perf_events");
	boot_cpu_data.x86_model = own_model;
	if (error)
		return error;
	tie_contexts();
	return big_kind->amd ? call("amd_uncore_init") : 0;
}
