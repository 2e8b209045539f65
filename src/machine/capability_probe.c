/* SPDX-License-Identifier: BSD-3-Clause */
/* Every capability: its probe, and at the end the table of names and meanings. */
#include "machine/capability_probe.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/file.h"
#include "kernel/syscall.h"

enum {
	/* A mapped ring is real memory, and root has no limit, so the search for the largest stops here. */
	LARGEST_RING = 64 << 20,
	SAMPLE_PERIOD = 1 << 20,
	ARM_INST_RETIRED = 0x08,
	ZEN1_FRONTEND_STALLS = 0x287,
};

static const struct ps_encoding page_faults = {.type = PERF_TYPE_SOFTWARE,
                                               .config = {PERF_COUNT_SW_PAGE_FAULTS}};

static bool with_number(struct ps_probe *probe, long long number)
{
	probe->number = number;
	snprintf(probe->value, sizeof probe->value, "%lld", number);
	return true;
}

static bool made_by(const struct ps_probe *probe, const char *vendor)
{
	return !strcmp(probe->core->identity.vendor, vendor);
}

/* Whether a number in the core PMU's folder is there, and not 0. */
static bool publishes(const struct ps_probe *probe, const char *file)
{
	char text[32];

	return ps_pmu_attribute(probe->core, file, text, sizeof text) && strcmp(text, "0") != 0;
}

static bool some_pmu(struct ps_probe *probe, const char *pattern,
                     bool (*works)(struct ps_probe *, struct ps_pmu *))
{
	struct ps_error error;
	struct ps_pmu *pmu;

	for (size_t i = 0; i < ps_machine_pmu_count(probe->machine); i++)
		if (!fnmatch(pattern, ps_machine_pmu_name(probe->machine, i), 0) &&
		    !ps_machine_pmu(probe->machine, i, &pmu, &error) && works(probe, pmu))
			return true;
	return false;
}

static bool backend(struct ps_probe *probe)
{
	snprintf(probe->value, sizeof probe->value, "%s", probe->backend);
	return true;
}

static bool perf_events(struct ps_probe *probe)
{
	return ps_trial_opens(probe, &page_faults, &ps_trial_request);
}

/* The kernel answers a size that cannot be right with its own. */
static bool attr_size(struct ps_probe *probe)
{
	struct perf_event_attr attr = {.size = 1};

	return ps_sys_open(&attr, 0, -1, -1) == -E2BIG && with_number(probe, attr.size);
}

static bool paranoid(struct ps_probe *probe)
{
	return !ps_file_find(ps_machine_root(probe->machine), "proc/sys/kernel/perf_event_paranoid") &&
	       with_number(probe, ps_machine_policy(probe->machine)->paranoid);
}

static bool watchdog(struct ps_probe *probe)
{
	return ps_machine_policy(probe->machine)->watchdog;
}

static bool kernel_counting(struct ps_probe *probe)
{
	struct ps_request request = ps_trial_request;

	request.privilege |= PS_KERNEL;
	return ps_trial_opens(probe, &page_faults, &request);
}

static bool system_wide(struct ps_probe *probe)
{
	struct ps_request request = ps_trial_request;
	struct ps_cpuset allowed;

	if (ps_cpuset_affinity(&allowed, 0))
		return false;
	request.pid = -1;
	request.cpu = ps_cpuset_next(&allowed, -1);
	return ps_trial_opens(probe, &page_faults, &request);
}

static bool tracepoints(struct ps_probe *probe)
{
	struct ps_encoding encoding = {.type = PERF_TYPE_TRACEPOINT, .always = PS_KERNEL};
	struct ps_error error;

	return !ps_machine_tracepoint(probe->machine, "sched", "sched_switch", &encoding.config[0], &error) &&
	       ps_trial_opens(probe, &encoding, &ps_trial_request);
}

static bool inherit_group_read(struct ps_probe *probe)
{
	struct ps_request request = ps_trial_request;

	request.inherit = true;
	return ps_trial_opens(probe, &page_faults, &request);
}

static bool maps_ring(struct ps_probe *probe, size_t pages)
{
	struct ps_request request = ps_trial_request;
	void *address;

	request.period = SAMPLE_PERIOD;

	int fd = ps_trial_open(probe, &page_faults, &request);
	if (fd < 0)
		return false;

	bool mapped = !ps_sys_map(fd, pages, &address);
	if (mapped)
		ps_sys_unmap(address, pages);
	ps_sys_close(fd);
	return mapped;
}

static bool sample_buffer(struct ps_probe *probe)
{
	return maps_ring(probe, 1);
}

/* Downwards, as a refusal costs nothing. */
static bool sample_buffer_size(struct ps_probe *probe)
{
	for (int size = LARGEST_RING; size >= getpagesize(); size /= 2)
		if (maps_ring(probe, (size_t)(size / getpagesize())))
			return with_number(probe, size);
	return false;
}

static bool custom_sampling(struct ps_probe *probe)
{
	return ps_trial_records(probe, &page_faults,
	                        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
	                                PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
}

static bool hardware_counters(struct ps_probe *probe)
{
	return ps_trial_opens(probe, &probe->core->cycles, &ps_trial_request);
}

static bool hardware_sampling(struct ps_probe *probe)
{
	return ps_trial_records(probe, &probe->core->cycles, PERF_SAMPLE_IP);
}

static bool counters(struct ps_probe *probe)
{
	int count = ps_trial_group_size(probe, true);

	return count && with_number(probe, count);
}

static bool hybrid(struct ps_probe *probe)
{
	return ps_machine_core_count(probe->machine) > 1;
}

static bool extended_type(struct ps_probe *probe)
{
	struct ps_encoding cycles = {
	        .type = PERF_TYPE_HARDWARE,
	        .config = {(uint64_t)probe->core->type << 32 | PERF_COUNT_HW_CPU_CYCLES}};

	return ps_trial_opens(probe, &cycles, &ps_trial_request);
}

static bool page_offers_user_reads(int fd)
{
	void *address;

	if (ps_sys_map(fd, 0, &address))
		return false;

	bool offered = ((const struct perf_event_mmap_page *)address)->cap_user_rdpmc;
	ps_sys_unmap(address, 0);
	return offered;
}

static bool user_read(struct ps_probe *probe)
{
	const struct ps_policy *policy = ps_machine_policy(probe->machine);
	struct ps_encoding cycles = probe->core->cycles;

	if (!policy->user_reads || ps_machine_is_described(probe->machine))
		return policy->user_reads;
	cycles.config[1] |= policy->user_read_bit;

	int fd = ps_trial_open(probe, &cycles, &ps_trial_request);
	if (fd < 0)
		return false;

	bool offered = page_offers_user_reads(fd);
	ps_sys_close(fd);
	return offered;
}

static bool counts_shared(struct ps_probe *probe, struct ps_pmu *pmu)
{
	return pmu->kind == PS_PMU_SHARED && ps_trial_counts_units(probe, pmu);
}

static bool uncore(struct ps_probe *probe)
{
	/* Without the permission, spare a large machine the trial of each of its units. */
	return (ps_machine_is_described(probe->machine) || system_wide(probe)) &&
	       some_pmu(probe, "*", counts_shared);
}

static bool pebs(struct ps_probe *probe)
{
	struct ps_encoding cycles = probe->core->cycles;

	cycles.precise = 1;
	return made_by(probe, "GenuineIntel") && publishes(probe, "caps/max_precise") &&
	       ps_trial_records(probe, &cycles, PERF_SAMPLE_IP);
}

static bool lbr(struct ps_probe *probe)
{
	return (made_by(probe, "GenuineIntel") || made_by(probe, "AuthenticAMD")) &&
	       publishes(probe, "caps/branches") &&
	       ps_trial_records(probe, &probe->core->cycles, PERF_SAMPLE_BRANCH_STACK);
}

/* Older IBS drivers can neither leave the kernel out nor follow a thread. */
static bool samples(struct ps_probe *probe, struct ps_pmu *pmu)
{
	struct ps_encoding encoding = {.type = pmu->type};
	struct ps_request requests[] = {ps_trial_request,
	                                {.cpu = -1, .leader = -1, .privilege = PS_ANY_PRIVILEGE},
	                                {.pid = -1, .leader = -1, .privilege = PS_ANY_PRIVILEGE}};

	for (size_t i = 0; i < PS_COUNT(requests); i++) {
		requests[i].period = SAMPLE_PERIOD;
		if (ps_trial_opens(probe, &encoding, &requests[i]))
			return true;
	}
	return false;
}

static bool ibs(struct ps_probe *probe)
{
	return some_pmu(probe, "ibs_op", samples);
}

static bool topdown_metrics(struct ps_probe *probe)
{
	struct ps_encoding slots, retiring;

	return ps_trial_event(probe->core, "slots", &slots) &&
	       ps_trial_event(probe->core, "topdown-retiring", &retiring) &&
	       ps_trial_joins(probe, &slots, &retiring);
}

static bool spe(struct ps_probe *probe)
{
	return some_pmu(probe, "arm_spe*", samples);
}

/* The kernel fakes a long counter by chaining two, except for an event that user space wants to read. */
static bool long_counters(struct ps_probe *probe)
{
	struct ps_encoding encoding = {.type = probe->core->type, .config = {ARM_INST_RETIRED}};
	struct ps_error error;

	return made_by(probe, "arm") && !ps_pmu_set_terms(probe->core, &encoding, "long,rdpmc", &error) &&
	       ps_trial_opens(probe, &encoding, &ps_trial_request);
}

static bool thresholding(struct ps_probe *probe)
{
	/* Marked instructions that complete, timed between two of their stages. */
	static const char terms[] = "event=0x401e0,thresh_sel=1,thresh_start=3,thresh_stop=4";
	struct ps_encoding encoding = {.type = probe->core->type};
	struct ps_error error;

	return made_by(probe, "power") && !ps_pmu_set_terms(probe->core, &encoding, terms, &error) &&
	       ps_trial_opens(probe, &encoding, &ps_trial_request);
}

static bool imc(struct ps_probe *probe)
{
	return some_pmu(probe, "nest_*_imc", counts_shared) || some_pmu(probe, "core_imc", counts_shared);
}

static bool reset_keeps_times(struct ps_probe *probe)
{
	struct {
		uint64_t members, enabled, running, count;
	} reading = {0};
	int fd = ps_trial_open(probe, &page_faults, &ps_trial_request);

	if (fd < 0)
		return false;
	ps_sys_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	ps_sys_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ps_sys_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	ps_sys_read(fd, &reading, sizeof reading);
	ps_sys_close(fd);
	return reading.enabled != 0;
}

static bool leader_unchecked(struct ps_probe *probe)
{
	return ps_trial_group_size(probe, false) > ps_trial_group_size(probe, true);
}

static bool watchdog_unchecked(struct ps_probe *probe)
{
	return watchdog(probe) && hardware_counters(probe);
}

static bool arm_lacks_extended_type(struct ps_probe *probe)
{
	return made_by(probe, "arm") && hardware_counters(probe) && !extended_type(probe);
}

static bool is_zen2_or_later(const struct ps_identity *core)
{
	bool is_zen1 = core->model < 0x30 || (core->model >= 0x50 && core->model < 0x60);

	return core->family > 0x17 || (core->family == 0x17 && !is_zen1);
}

static bool zen_generic_stalls(struct ps_probe *probe)
{
	struct ps_encoding stalls;

	return made_by(probe, "AuthenticAMD") && is_zen2_or_later(&probe->core->identity) &&
	       ps_trial_event(probe->core, "stalled-cycles-frontend", &stalls) &&
	       stalls.config[0] == ZEN1_FRONTEND_STALLS;
}

#define LIVE PS_PROBE_LIVE
#define ARCH PS_PROBE_ARCHITECTURAL

const struct ps_probe_row ps_probe_rows[] = {
        {"BACKEND", backend, PS_PROBE_MACHINE, 0,
         "What serves PAPI's perf_event components: pmuscope or stock."},
        {"PERF_EVENTS", perf_events, PS_PROBE_MACHINE, LIVE, "This user can count software events."},
        {"ATTR_SIZE", attr_size, PS_PROBE_MACHINE, LIVE,
         "The size of this kernel's struct perf_event_attr, in bytes."},
        {"PARANOID", paranoid, PS_PROBE_MACHINE, 0, "The value of kernel.perf_event_paranoid."},
        {"NMI_WATCHDOG", watchdog, PS_PROBE_MACHINE, 0, "The NMI watchdog holds a counter on each CPU."},
        {"KERNEL_COUNTING", kernel_counting, PS_PROBE_MACHINE, LIVE,
         "This user can count what happens in the kernel."},
        {"SYSTEM_WIDE", system_wide, PS_PROBE_MACHINE, LIVE, "This user can count a whole CPU."},
        {"TRACEPOINTS", tracepoints, PS_PROBE_MACHINE, LIVE, "This user can look up and count tracepoints."},
        {"INHERIT_GROUP_READ", inherit_group_read, PS_PROBE_MACHINE, LIVE,
         "One read gives a whole group's counts, those of child processes included."},
        {"MMAPPED_SAMPLE_BUFFER", sample_buffer, PS_PROBE_MACHINE, LIVE,
         "The kernel writes samples to a ring that this user can map."},
        {"MMAPPED_SAMPLE_BUFFER_MAX_SIZE", sample_buffer_size, PS_PROBE_MACHINE, LIVE,
         "The largest ring that this user can map now, in bytes; none over 64 MiB is tried."},
        {"CUSTOM_SAMPLING", custom_sampling, PS_PROBE_MACHINE, LIVE,
         "A sample can record a choice of instruction, thread, time, data address, call chain, CPU and "
         "period."},
        {"HARDWARE_COUNTERS", hardware_counters, PS_PROBE_ALL_CORES, 0,
         "This user can count cycles on every core type."},
        {"HARDWARE_SAMPLING", hardware_sampling, PS_PROBE_ALL_CORES, LIVE,
         "The counters of every core type interrupt when they overflow."},
        {"COUNTERS_", counters, PS_PROBE_EACH_CORE, LIVE,
         "This core PMU's general counters, plus its cycle counter if it has one."},
        {"HYBRID", hybrid, PS_PROBE_MACHINE, 0, "There are several core types, each with its own PMU."},
        {"EXTENDED_HW_TYPE", extended_type, PS_PROBE_ALL_CORES, LIVE,
         "A generic event can name its core PMU in the upper half of its config."},
        {"USER_READ", user_read, PS_PROBE_ALL_CORES, 0,
         "A thread can read its hardware counters without a system call."},
        {"UNCORE", uncore, PS_PROBE_MACHINE, 0,
         "This user can count on units that CPUs share, such as memory controllers or energy meters."},
        {"QUIRK_RESET_KEEPS_TIMES", reset_keeps_times, PS_PROBE_MACHINE, LIVE,
         "The kernel's reset clears a count but not its times. pmuscope subtracts baselines instead."},
        {"QUIRK_LEADER_UNCHECKED", leader_unchecked, PS_PROBE_ANY_CORE, LIVE,
         "The kernel leaves a disabled leader out when it checks that a group fits, so a group that is one "
         "too big opens and never runs. pmuscope adds a stand-in for the leader during the check."},
        {"QUIRK_WATCHDOG_UNCHECKED", watchdog_unchecked, PS_PROBE_ANY_CORE, 0,
         "The kernel forgets the watchdog's counter when it checks that a group fits, so a full group opens "
         "and never runs. pmuscope adds a cycles event for the check, in the watchdog's place."},
        {"QUIRK_HYBRID_USER_READ", hybrid, PS_PROBE_MACHINE, 0,
         "A user-space read can fault if the thread moves to another core type. pmuscope reads by system "
         "call."},

        {"X86_PEBS", pebs, PS_PROBE_ALL_CORES, ARCH,
         "Intel's precise event-based sampling works on every core type."},
        {"X86_LBR", lbr, PS_PROBE_ALL_CORES, ARCH, "A sample can record the last branches taken."},
        {"X86_IBS", ibs, PS_PROBE_MACHINE, ARCH, "This user can use AMD's instruction-based sampling."},
        {"X86_TOPDOWN_METRICS", topdown_metrics, PS_PROBE_ANY_CORE, ARCH,
         "A core type splits its pipeline slots into top-down shares without using general counters."},
        {"ARM_SPE", spe, PS_PROBE_MACHINE, ARCH, "This user can use Arm's Statistical Profiling Extension."},
        {"ARM_LONG_COUNTERS", long_counters, PS_PROBE_ALL_CORES, ARCH | LIVE,
         "The general counters are 64 bits wide, and the kernel can let user space read them whole."},
        {"POWER_THRESHOLDING", thresholding, PS_PROBE_ALL_CORES, ARCH,
         "An event can count only the marked instructions that pass a threshold."},
        {"POWER_IMC", imc, PS_PROBE_MACHINE, ARCH,
         "This user can read POWER's in-memory collection counters."},
        {"QUIRK_ARM_NO_EXTENDED_TYPE", arm_lacks_extended_type, PS_PROBE_ANY_CORE, ARCH | LIVE,
         "A generic event cannot name its PMU, and counts on one core type only. pmuscope opens events by "
         "each PMU's own type."},
        {"QUIRK_ZEN_GENERIC_STALLS", zen_generic_stalls, PS_PROBE_ANY_CORE, ARCH,
         "The kernel's generic stall events have Zen 1's codes, which are wrong for this core. pmuscope "
         "never uses them for a concept."},
};

const size_t ps_probe_row_count = PS_COUNT(ps_probe_rows);
