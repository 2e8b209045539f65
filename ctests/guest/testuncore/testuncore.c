// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/*
 * Stands in for Intel's uncore driver, which needs PCI devices that the emulator lacks. The
 * units sit under Linux's real perf core, one of each on every die. For throw-away guests only.
 *
 * Clock ticks count nanoseconds. Any other event counts the work that pmuregs has seen on its die, times the
 * PMU's weight; memory writes count three times that.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/version.h>

#include "../pmuregs/pmuregs.h"

enum {
	CLOCK_TICKS = 0,
	MEMORY_WRITES = 0x0c04
};

struct test_pmu {
	const char *name;
	const struct attribute_group **attributes;
	int counters;
	u64 weight;
	int only_model;
	bool first_die_only;

	struct pmu pmu;
	struct cpumask cpus;
	int counters_in_use[MAX_CPUS];
};

/* clang-format off */
#define FILE(file, text) \
	&(struct perf_pmu_events_attr){ \
		.attr = {{.name = file, .mode = 0444}, perf_event_sysfs_show}, .event_str = text}.attr.attr
#define DIRECTORY(directory, ...) \
	&(struct attribute_group){.name = directory, .attrs = (struct attribute *[]){__VA_ARGS__, NULL}}
#define ATTRIBUTES(...) (const struct attribute_group *[]){__VA_ARGS__, NULL}
#define SCALED(event, terms, scale, unit) FILE(event, terms), FILE(event ".scale", scale), FILE(event ".unit", unit)

/* Formats and events are those of Linux's own drivers. */
#define UNCORE_FORMAT DIRECTORY("format", FILE("event", "config:0-7"), FILE("umask", "config:8-15"))
#define LINES(event, terms) SCALED(event, terms, "6.103515625e-5", "MiB")
#define IMC ATTRIBUTES(UNCORE_FORMAT, DIRECTORY("events", FILE("clockticks", "event=0x00,umask=0x00"), \
	LINES("cas_count_read", "event=0x04,umask=0x03"), LINES("cas_count_write", "event=0x04,umask=0x0c")))
#define M2M ATTRIBUTES(UNCORE_FORMAT, DIRECTORY("events", FILE("requests", "event=0x37,umask=0x01")))

static struct test_pmu pmus[] = {
	{"uncore_imc_0", IMC, .counters = 4, .weight = 1},
	{"uncore_imc_1", IMC, .counters = 4, .weight = 2},
	{"uncore_imc_free_running_0", ATTRIBUTES(UNCORE_FORMAT, DIRECTORY("events",
			LINES("data_read", "event=0xff,umask=0x20"), LINES("data_write", "event=0xff,umask=0x21"))),
		.counters = 64, .weight = 3},
	/* A unit that the other package lacks. Linux 6.1 lists that one in its cpumask all the same. */
	{"uncore_m2m_0", M2M, .counters = 4, .weight = 1, .only_model = 207, .first_die_only = true},
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
	/* Xeon Max's on-package memory, which these kernels have no name for. */
	{"uncore_type_14_0", ATTRIBUTES(UNCORE_FORMAT), .counters = 4, .weight = 5, .only_model = 143},
#endif
	{},
};
/* clang-format on */

static struct test_pmu *test_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct test_pmu, pmu);
}

static u64 current_value(struct perf_event *event)
{
	u64 encoding = event->hw.config;

	if (encoding == CLOCK_TICKS)
		return local_clock();
	return (encoding == MEMORY_WRITES ? 3 : 1) * test_pmu(event->pmu)->weight *
	       pmuregs_die_work(smp_processor_id());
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

static void delete_event(struct perf_event *event, int flags)
{
	stop_event(event, flags);
	test_pmu(event->pmu)->counters_in_use[smp_processor_id()]--;
}

static int add_event(struct perf_event *event, int flags)
{
	struct test_pmu *pmu = test_pmu(event->pmu);
	int *in_use = &pmu->counters_in_use[smp_processor_id()];

	if (*in_use == pmu->counters)
		return -EAGAIN;
	++*in_use;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		start_event(event, flags);
	return 0;
}

/* Like the real driver, this assumes an empty unit. */
static bool group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	int members = 1;

	if (leader == event)
		return true;
	if (leader->pmu != event->pmu && !is_software_event(leader))
		return false;
	members += leader->pmu == event->pmu;
	for_each_sibling_event (sibling, leader) {
		members += sibling->pmu == event->pmu;
	}
	return members <= test_pmu(event->pmu)->counters;
}

static int init_event(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || is_sampling_event(event))
		return -EINVAL;
	if (test_pmu(event->pmu)->first_die_only && topology_logical_die_id(event->cpu) != 0)
		return -EINVAL;
	event->cpu = cpumask_any_and(&test_pmu(event->pmu)->cpus, topology_die_cpumask(event->cpu));
	if (event->cpu >= nr_cpu_ids)
		return -ENODEV;
	event->hw.config = event->attr.config & GENMASK(15, 0);
	return group_fits(event) ? 0 : -EINVAL;
}

static bool is_present(const struct test_pmu *pmu)
{
	return !pmu->only_model || pmu->only_model == boot_cpu_data.x86_model;
}

static int cpu_comes(unsigned int cpu)
{
	for (struct test_pmu *pmu = pmus; pmu->name; pmu++)
		if (is_present(pmu) && !cpumask_intersects(&pmu->cpus, topology_die_cpumask(cpu)))
			cpumask_set_cpu(cpu, &pmu->cpus);
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	unsigned int heir = cpumask_any_but(topology_die_cpumask(cpu), cpu);

	for (struct test_pmu *pmu = pmus; pmu->name; pmu++)
		if (cpumask_test_and_clear_cpu(cpu, &pmu->cpus) && heir < nr_cpu_ids) {
			cpumask_set_cpu(heir, &pmu->cpus);
			perf_pmu_migrate_context(&pmu->pmu, cpu, heir);
		}
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *page)
{
	return cpumap_print_to_pagebuf(true, page, &test_pmu(dev_get_drvdata(device))->cpus);
}

static DEVICE_ATTR_RO(cpumask);

static int register_pmu(struct test_pmu *pmu)
{
	pmu->pmu = (struct pmu){
	        .module = THIS_MODULE,
	        .attr_groups = pmu->attributes,
	        .task_ctx_nr = perf_invalid_context,
	        .capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	        .event_init = init_event,
	        .add = add_event,
	        .del = delete_event,
	        .start = start_event,
	        .stop = stop_event,
	        .read = read_event,
	};
	return perf_pmu_register(&pmu->pmu, pmu->name, -1)
	               ?: device_create_file(pmu->pmu.dev, &dev_attr_cpumask);
}

/* Nothing is undone on failure, and there is no exit: the guest is thrown away. */
static int __init start(void)
{
	/* The real driver's step, which precedes perf's own on the way down. */
	int error = cpuhp_setup_state(CPUHP_AP_PERF_X86_UNCORE_ONLINE, "testuncore", cpu_comes, cpu_goes);

	for (struct test_pmu *pmu = pmus; !error && pmu->name; pmu++)
		if (is_present(pmu))
			error = register_pmu(pmu);
	return error;
}

module_init(start);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("Uncore PMUs with exact counts, for test guests");
