// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/*
 * Gives an emulated x86 CPU the registers of a PMU, and starts Linux's own Intel or AMD driver on them. For
 * throw-away guests only: it patches the kernel, and cannot be unloaded.
 *
 *   /proc/testpmu           Writing "N" does N units of work on the writer's CPU; rate.h says what they
 * count. "N ENCODING" makes that core event alone happen N times. /proc/testpmu_no_clock  Cycles follow the
 * time-stamp counter, but count work while this is open.
 */
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <asm/nmi.h>

#include "pmuregs.h"

static char *cores[2];
module_param_array(cores, charp, NULL, 0444);
MODULE_PARM_DESC(cores, "the kind of core; a second one is that of the upper half of the CPUs");

static unsigned char driver;
module_param(driver, byte, 0444);
MODULE_PARM_DESC(driver,
                 "start the core driver of this model, for a processor that the kernel does not know");

static bool dead;
module_param(dead, bool, 0644);
MODULE_PARM_DESC(dead, "no core event counts, as behind a hypervisor's filter");

static bool busy;
module_param(busy, bool, 0644);
MODULE_PARM_DESC(busy, "every core event follows the clock, for programs that report no work");

const struct kind *big_kind, *little_kind;
static atomic_t clock_stoppers;
static atomic64_t die_work[MAX_CPUS];
static struct timer_list ticks[MAX_CPUS];

/*
 * An interrupt that a CPU raises in its own tick samples the kernel. One from CPU 0, a little later, does
 * not. If the tick ends the thread's turn, the switch raises it first.
 */
static struct relay {
	call_single_data_t call;
	struct hrtimer timer;
} relays[MAX_CPUS];

const struct kind *this_kind(void)
{
	return raw_smp_processor_id() < nr_cpu_ids / 2 ? big_kind : little_kind;
}

bool cycles_follow_clock(void)
{
	return atomic_read(&clock_stoppers) == 0;
}

bool pmu_is_dead(void)
{
	return dead;
}

bool pmu_is_busy(void)
{
	return busy;
}

/* All the work so far on that CPU's die, for its energy and the test uncore. */
u64 pmuregs_die_work(int cpu)
{
	return atomic64_read(&die_work[topology_logical_die_id(cpu)]);
}
EXPORT_SYMBOL_GPL(pmuregs_die_work);

static void do_work(struct work work)
{
	unsigned long flags;

	local_irq_save(flags);
	if (!work.encoding) {
		atomic64_add(work.amount, &die_work[topology_logical_die_id(smp_processor_id())]);
		package_work(work.amount);
	}
	core_work(work);
	local_irq_restore(flags);
}

static ssize_t write_work(struct file *file, const char __user *user_text, size_t length, loff_t *offset)
{
	struct work work = {0};
	char text[64] = "";

	if (length >= sizeof text || copy_from_user(text, user_text, length) ||
	    sscanf(text, "%llu %llu", &work.amount, &work.encoding) < 1)
		return -EINVAL;
	do_work(work);
	return length;
}

static int stop_clock(struct inode *inode, struct file *file)
{
	atomic_inc(&clock_stoppers);
	return 0;
}

static int resume_clock(struct inode *inode, struct file *file)
{
	atomic_dec(&clock_stoppers);
	return 0;
}

static enum hrtimer_restart interrupt_program(struct hrtimer *timer)
{
	core_raise_interrupt(container_of(timer, struct relay, timer) - relays);
	return HRTIMER_NORESTART;
}

static void start_relay(void *relay)
{
	hrtimer_start(&((struct relay *)relay)->timer, 300 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED);
}

/* A relayed interrupt may find its overflow handled already. */
static int accept_late_interrupt(unsigned int type, struct pt_regs *registers)
{
	return busy ? NMI_HANDLED : NMI_DONE;
}

/* Lets a busy CPU notice that its cycles have overflowed. */
static void tick(struct timer_list *timer)
{
	if (!busy)
		do_work((struct work){0});
	else if (core_interrupt_is_due())
		smp_call_function_single_async(0, &relays[smp_processor_id()].call);
	mod_timer(timer, jiffies + 1);
}

static int cpu_comes(unsigned int cpu)
{
	relays[cpu].call = (call_single_data_t){.func = start_relay, .info = &relays[cpu]};
	hrtimer_init(&relays[cpu].timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	relays[cpu].timer.function = interrupt_program;
	timer_setup(&ticks[cpu], tick, TIMER_PINNED | TIMER_DEFERRABLE);
	mod_timer(&ticks[cpu], jiffies + 1);
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	del_timer_sync(&ticks[cpu]);
	return 0;
}

static void reset_cpu(void *unused)
{
	core_reset();
}

static int __init start(void)
{
	static const struct proc_ops work_file = {.proc_write = write_work};
	static const struct proc_ops clock_file = {.proc_open = stop_clock, .proc_release = resume_clock};

	big_kind = kind_named(cores[0]);
	little_kind = cores[1] ? kind_named(cores[1]) : big_kind;
	if (!big_kind || !little_kind || nr_cpu_ids > MAX_CPUS)
		return -EINVAL;
	if (system_state >= SYSTEM_RUNNING)
		return -EBUSY;
	on_each_cpu(reset_cpu, NULL, true);

	int error = divert_kernel();
	if (error)
		return error;

	/* The kernel now calls into the module, so a failure cannot be undone. */
	claim_features();
	if (cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmuregs", cpu_comes, cpu_goes) < 0 ||
	    register_nmi_handler(NMI_UNKNOWN, accept_late_interrupt, 0, "pmuregs") ||
	    !proc_create("testpmu", 0666, NULL, &work_file) ||
	    !proc_create("testpmu_no_clock", 0444, NULL, &clock_file) || start_drivers(driver))
		panic("pmuregs: cannot start the kernel's drivers");
	return 0;
}

module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("The registers of a PMU, for emulated x86 guests");
