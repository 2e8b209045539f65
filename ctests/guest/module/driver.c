// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/*
 * PMUs with exact counts, under Linux's real perf core. For throw-away guests only.
 *
 * Writing N to /proc/testpmu does N units of work on the writer's CPU. Cycles and uncore clock ticks
 * count nanoseconds. Any other core event counts the work of its CPU, and any other uncore event the
 * work of its die, times the PMU's weight; memory writes and DRAM energy count three times that.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/clock.h>
#include <linux/version.h>

#include "testpmu.h"

enum {
	MAX_CPUS = 8,
	MAX_CORE_TYPES = 3,
	MAX_PMUS = 8
};

/* The encodings that get a fixed counter, in the order of the counters. */
enum {
	INSTRUCTIONS = 0xc0,
	CYCLES = 0x3c,
	REFERENCE_CYCLES = 0x300,
	SLOTS = 0x400
};
static const u64 fixed_encodings[] = {INSTRUCTIONS, CYCLES, REFERENCE_CYCLES, SLOTS};

enum {
	ZEN_CYCLES = 0x76,
	ZEN_OPERATIONS = 0x03,
	CLOCK_TICKS = 0,
	MEMORY_WRITES = 0x0c04,
	DRAM_ENERGY = 0x03
};

/* The counters in use on one CPU, or by one group. */
struct usage {
	int general;
	unsigned long fixed;
};

struct test_pmu {
	struct pmu pmu;
	const struct kind *kind;
	int core_type; /* -1 for an uncore PMU */
	int counters;
	struct usage usage[MAX_CPUS];
	struct cpumask cpus;
};

static char *cores[MAX_CORE_TYPES];
static int core_types;
module_param_array(cores, charp, &core_types, 0444);
MODULE_PARM_DESC(cores, "the kind of each core type");

static int counters[MAX_CORE_TYPES];
module_param_array(counters, int, NULL, 0444);
MODULE_PARM_DESC(counters, "the general counters of each core type");

static bool trace;
module_param(trace, bool, 0644);
MODULE_PARM_DESC(trace, "log the PMU, CPU and encoding of every event that is opened");

static struct test_pmu pmus[MAX_PMUS];
static int pmu_count;
static atomic64_t cpu_work[MAX_CPUS], die_work[MAX_CPUS];

static struct test_pmu *test_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct test_pmu, pmu);
}

static bool is_core(const struct test_pmu *pmu)
{
	return pmu->core_type >= 0;
}

static bool is_amd(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
}

static u64 cycles_encoding(void)
{
	return is_amd() ? ZEN_CYCLES : CYCLES;
}

static bool is_metric(const struct test_pmu *pmu, u64 encoding)
{
	return pmu->kind->metrics && (encoding & ~0x700ULL) == 0x8000;
}

static u64 current_value(struct perf_event *event)
{
	const struct test_pmu *pmu = test_pmu(event->pmu);
	u64 encoding = event->hw.config;
	int cpu = smp_processor_id();

	if (encoding == (is_core(pmu) ? cycles_encoding() : CLOCK_TICKS))
		return local_clock();
	if (is_core(pmu))
		return atomic64_read(&cpu_work[cpu]);
	return (encoding == MEMORY_WRITES || encoding == DRAM_ENERGY ? 3 : 1) * pmu->kind->weight *
	       atomic64_read(&die_work[topology_logical_die_id(cpu)]);
}

/* Returns what was taken, which may be more than the PMU has. */
static struct usage take_counter(const struct test_pmu *pmu, struct usage *usage, u64 encoding)
{
	struct usage taken = {.general = 1};
	size_t i;

	if (is_metric(pmu, encoding) || (pmu->kind->metrics && encoding == SLOTS))
		taken.general = 0;
	if (pmu->kind->pairs && (encoding & 0xf000000ff) == ZEN_OPERATIONS)
		taken.general = 2;
	for (i = 0; pmu->kind->fixed && i < ARRAY_SIZE(fixed_encodings); i++)
		if (encoding == fixed_encodings[i] && !(usage->fixed & BIT(i)))
			taken = (struct usage){.fixed = BIT(i)};
	usage->general += taken.general;
	usage->fixed |= taken.fixed;
	return taken;
}

static void read_event(struct perf_event *event)
{
	u64 value = current_value(event);

	if (!event->hw.state)
		local64_add(value - local64_xchg(&event->hw.prev_count, value), &event->count);
}

static void start_event(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, current_value(event));
	event->hw.state = 0;
}

static void stop_event(struct perf_event *event, int flags)
{
	read_event(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/* While an event is on the PMU, hw.idx and hw.config_base hold the counters that it took. */
static void delete_event(struct perf_event *event, int flags)
{
	struct usage *usage = &test_pmu(event->pmu)->usage[smp_processor_id()];

	stop_event(event, flags);
	usage->general -= event->hw.idx;
	usage->fixed &= ~event->hw.config_base;
}

static int add_event(struct perf_event *event, int flags)
{
	struct test_pmu *pmu = test_pmu(event->pmu);
	int cpu = smp_processor_id();
	struct usage usage = pmu->usage[cpu];
	struct usage taken = take_counter(pmu, &usage, event->hw.config);

	if (usage.general > pmu->counters || (is_core(pmu) && !cpumask_test_cpu(cpu, &pmu->cpus)))
		return -EAGAIN;
	pmu->usage[cpu] = usage;
	event->hw.idx = taken.general;
	event->hw.config_base = taken.fixed;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		start_event(event, flags);
	return 0;
}

static int encode(const struct test_pmu *pmu, struct perf_event *event)
{
	/* The bits that a driver sets by itself: privilege, interrupt and enable. */
	const u64 control = 0x530000;
	const u64 generic[] = {
	        [PERF_COUNT_HW_CPU_CYCLES] = cycles_encoding(),
	        [PERF_COUNT_HW_INSTRUCTIONS] = INSTRUCTIONS,
	        [PERF_COUNT_HW_CACHE_REFERENCES] = 0x4f2e,
	        [PERF_COUNT_HW_CACHE_MISSES] = 0x412e,
	        [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0xc4,
	        [PERF_COUNT_HW_BRANCH_MISSES] = 0xc5,
	        [PERF_COUNT_HW_REF_CPU_CYCLES] = is_amd() ? 0 : REFERENCE_CYCLES,
	};
	u32 type = event->attr.type, id = event->attr.config;

	if (type == pmu->pmu.type) {
		event->hw.config = event->attr.config & ~control;
		return 0;
	}
	if (is_core(pmu) && type == PERF_TYPE_HARDWARE && id < ARRAY_SIZE(generic) && generic[id]) {
		event->hw.config = generic[id];
		return 0;
	}
	if (is_core(pmu) && type == PERF_TYPE_HW_CACHE && id == pmu->kind->cache_event) {
		event->hw.config = pmu->kind->cache_encoding;
		return 0;
	}
	return -ENOENT;
}

static int place(const struct test_pmu *pmu, struct perf_event *event)
{
	if (is_core(pmu))
		return event->cpu < 0 || cpumask_test_cpu(event->cpu, &pmu->cpus) ? 0 : -ENOENT;
	if (event->cpu < 0 || is_sampling_event(event))
		return -EINVAL;
	event->cpu = cpumask_any_and(&pmu->cpus, topology_die_cpumask(event->cpu));
	return event->cpu < nr_cpu_ids ? 0 : -ENODEV;
}

static bool joins(const struct test_pmu *pmu, struct usage *usage, struct perf_event *member)
{
	if (member->pmu != &pmu->pmu)
		return is_software_event(member);
	take_counter(pmu, usage, member->hw.config);
	return usage->general <= pmu->counters;
}

/* Like the real drivers, this assumes an empty PMU. */
static bool group_fits(const struct test_pmu *pmu, struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct usage usage = {};

	if (is_metric(pmu, event->hw.config) && (leader->pmu != event->pmu || leader->hw.config != SLOTS))
		return false;
	if (leader != event) {
		if (!joins(pmu, &usage, leader))
			return false;
		for_each_sibling_event(sibling, leader)
		{
			if (!joins(pmu, &usage, sibling))
				return false;
		}
	}
	return joins(pmu, &usage, event);
}

static int init_event(struct perf_event *event)
{
	const struct test_pmu *pmu = test_pmu(event->pmu);
	int error = encode(pmu, event) ?: place(pmu, event);

	if (error)
		return error;
	if (trace)
		pr_info("testpmu: %s opens on CPU %d: %#llx %#llx\n", pmu->pmu.name, event->cpu,
		        event->hw.config, event->attr.config1);
	return group_fits(pmu, event) ? 0 : -EINVAL;
}

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
static int runs_here(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &test_pmu(event->pmu)->cpus);
}

static void confine_to_cpus(struct pmu *pmu)
{
	pmu->capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
	pmu->filter_match = runs_here;
}
#else
static bool is_elsewhere(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &test_pmu(pmu)->cpus);
}

static void confine_to_cpus(struct pmu *pmu)
{
	pmu->filter = is_elsewhere;
}
#endif

/* CPUs 0-3 are of the first type, and the other types share the rest. */
static int core_type_of(unsigned int cpu)
{
	return cpu < 4 ? 0 : min(cpu < 6 ? 1 : 2, core_types - 1);
}

static int cpu_comes(unsigned int cpu)
{
	struct test_pmu *pmu;

	for (pmu = pmus; pmu < pmus + pmu_count; pmu++)
		if (is_core(pmu) ? pmu->core_type == core_type_of(cpu)
		                 : !cpumask_intersects(&pmu->cpus, topology_die_cpumask(cpu)))
			cpumask_set_cpu(cpu, &pmu->cpus);
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	unsigned int heir = cpumask_any_but(topology_die_cpumask(cpu), cpu);
	struct test_pmu *pmu;

	for (pmu = pmus; pmu < pmus + pmu_count; pmu++)
		if (cpumask_test_and_clear_cpu(cpu, &pmu->cpus) && !is_core(pmu) && heir < nr_cpu_ids) {
			cpumask_set_cpu(heir, &pmu->cpus);
			perf_pmu_migrate_context(&pmu->pmu, cpu, heir);
		}
	return 0;
}

static ssize_t show_cpus(struct device *device, struct device_attribute *attribute, char *page)
{
	return cpumap_print_to_pagebuf(true, page, &test_pmu(dev_get_drvdata(device))->cpus);
}

static DEVICE_ATTR(cpus, 0444, show_cpus, NULL);
static DEVICE_ATTR(cpumask, 0444, show_cpus, NULL);

static void add_pmu(const struct kind *kind, const char *name, int core_type)
{
	struct test_pmu *pmu = &pmus[pmu_count++];

	pmu->kind = kind;
	pmu->core_type = core_type;
	pmu->counters = is_core(pmu) ? counters[core_type] : kind->counters;
	pmu->pmu = (struct pmu){
	        .module = THIS_MODULE,
	        .name = name,
	        .attr_groups = kind->attributes,
	        .task_ctx_nr = is_core(pmu) ? perf_hw_context : perf_invalid_context,
	        .capabilities = PERF_PMU_CAP_NO_INTERRUPT | (is_core(pmu) ? 0 : PERF_PMU_CAP_NO_EXCLUDE),
	        .event_init = init_event,
	        .add = add_event,
	        .del = delete_event,
	        .start = start_event,
	        .stop = stop_event,
	        .read = read_event,
	};
	if (is_core(pmu) && core_types > 1) {
#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE
		pmu->pmu.capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
#endif
		confine_to_cpus(&pmu->pmu);
	}
}

static int add_pmus(void)
{
	static const char *const hybrid_names[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
	const struct kind *kind;
	int type;

	for (type = 0; type < core_types; type++) {
		for (kind = core_kinds; kind->name && strcmp(kind->name, cores[type]); kind++)
			;
		if (!kind->name)
			return -EINVAL;
		add_pmu(kind, core_types > 1 ? hybrid_names[type] : "cpu", type);
	}
	for (kind = is_amd() ? amd_uncore_kinds : intel_uncore_kinds; kind->name; kind++)
		add_pmu(kind, kind->name, -1);
	return 0;
}

static int register_pmu(struct test_pmu *pmu)
{
	int error = perf_pmu_register(&pmu->pmu, pmu->pmu.name, pmu->core_type == 0 ? PERF_TYPE_RAW : -1);

	if (error || (is_core(pmu) && core_types == 1))
		return error;
	return device_create_file(pmu->pmu.dev, is_core(pmu) ? &dev_attr_cpus : &dev_attr_cpumask);
}

static ssize_t do_work(struct file *file, const char __user *text, size_t length, loff_t *offset)
{
	u64 units;
	int cpu, error = kstrtou64_from_user(text, length, 0, &units);

	if (error)
		return error;
	cpu = get_cpu();
	atomic64_add(units, &cpu_work[cpu]);
	atomic64_add(units, &die_work[topology_logical_die_id(cpu)]);
	put_cpu();
	return length;
}

static const struct proc_ops work_operations = {.proc_write = do_work};

/* Nothing is undone on failure, and there is no exit: the guest is thrown away. */
static int __init init_module_once(void)
{
	int i, error = nr_cpu_ids > MAX_CPUS ? -E2BIG : add_pmus();

	/* The real uncore driver's step, which precedes perf's own on the way down. That driver never loads.
	 */
	if (!error)
		error = cpuhp_setup_state(CPUHP_AP_PERF_X86_UNCORE_ONLINE, "testpmu", cpu_comes, cpu_goes);
	for (i = 0; !error && i < pmu_count; i++)
		error = register_pmu(&pmus[i]);
	if (!error && !proc_create("testpmu", 0666, NULL, &work_operations))
		error = -ENOMEM;
	return error;
}

module_init(init_module_once);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("PMUs with exact counts, for test guests");
