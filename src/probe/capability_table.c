/* SPDX-License-Identifier: BSD-3-Clause */
/* Every capability: its probe, and at the end the table of names and meanings. */
#include "pmuscope-version.h"
#include "probe/capability_table.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/file.h"
#include "kernel/syscall.h"
#include "probe/trial.h"

enum {
	/* A mapped ring is real memory, and root has no limit, so the search for the largest stops here. */
	LARGEST_RING = 64 << 20,
	SAMPLE_PERIOD = 1 << 20,
	ARM_INST_RETIRED = 0x08,
};

const struct ps_encoding ps_probe_page_faults = {.type = PERF_TYPE_SOFTWARE,
                                                 .config = {PERF_COUNT_SW_PAGE_FAULTS}};

int ps_probe_result(struct ps_probe *probe, int result)
{
	probe->starved |= ps_file_exhausted(result);
	return result;
}

bool ps_probe_succeeds(struct ps_probe *probe, int cause)
{
	probe->starved |= ps_is_shortage(cause);
	return !cause;
}

static bool opens(struct ps_probe *probe, const struct ps_encoding *encoding,
                  const struct ps_request *request)
{
	return !ps_probe_result(probe, ps_prober_try(probe->prober, encoding, NULL, request));
}

static bool records(struct ps_probe *probe, const struct ps_encoding *encoding, uint64_t sample_type)
{
	struct ps_request request = ps_trial_request;

	request.period = SAMPLE_PERIOD;
	request.sample_type = sample_type;
	return opens(probe, encoding, &request);
}

static bool passes(struct ps_probe *probe, int (*check)(struct ps_prober *, struct ps_error *))
{
	struct ps_error error;

	return ps_probe_succeeds(probe, check(probe->prober, &error));
}

static bool with_number(struct ps_probe *probe, long long number)
{
	probe->number = number;
	snprintf(probe->value, sizeof probe->value, "%lld", number);
	return true;
}

static bool made_by(const struct ps_probe *probe, enum ps_maker maker)
{
	return probe->core->identity.maker == maker;
}

/* Whether a number in the core PMU's folder is there, and not 0. */
static bool publishes(struct ps_probe *probe, const char *file)
{
	char text[32];

	return !ps_probe_result(probe, ps_pmu_read(probe->core, file, text, sizeof text)) &&
	       strcmp(text, "0") != 0;
}

static bool some_pmu(struct ps_probe *probe, const char *pattern,
                     bool (*works)(struct ps_probe *, struct ps_pmu *))
{
	struct ps_error error;
	struct ps_pmu *pmu;

	for (size_t i = 0; i < ps_machine_pmu_count(probe->machine); i++)
		if (!fnmatch(pattern, ps_machine_pmu_name(probe->machine, i), 0) &&
		    ps_probe_succeeds(probe, ps_machine_pmu(probe->machine, i, &pmu, &error)) &&
		    works(probe, pmu))
			return true;
	return false;
}

static bool version(struct ps_probe *probe)
{
	return with_number(probe, PMUSCOPE_VERSION_NUMBER);
}

static bool backend(struct ps_probe *probe)
{
	snprintf(probe->value, sizeof probe->value, "%s", probe->backend);
	return true;
}

static bool perf_events(struct ps_probe *probe)
{
	return opens(probe, &ps_probe_page_faults, &ps_trial_request);
}

/* The kernel answers a size that cannot be right with its own. */
static bool attr_size(struct ps_probe *probe)
{
	struct perf_event_attr attr = {.size = 1};

	return ps_sys_open(&attr, 0, -1, -1) == -E2BIG && with_number(probe, attr.size);
}

static bool paranoid(struct ps_probe *probe)
{
	int result = ps_file_find(ps_machine_root(probe->machine), "proc/sys/kernel/perf_event_paranoid");

	probe->starved |= ps_file_exhausted(result);
	return !result && with_number(probe, ps_machine_policy(probe->machine)->paranoid);
}

static bool watchdog(struct ps_probe *probe)
{
	return ps_prober_watchdog(probe->prober);
}

static bool kernel_counting(struct ps_probe *probe)
{
	return passes(probe, ps_prober_check_kernel);
}

static bool system_wide(struct ps_probe *probe)
{
	return passes(probe, ps_prober_check_whole_cpus);
}

static bool tracepoints(struct ps_probe *probe)
{
	struct ps_encoding encoding = {.type = PERF_TYPE_TRACEPOINT, .always = PS_KERNEL};
	struct ps_error error;

	return ps_probe_succeeds(probe, ps_machine_tracepoint(probe->machine, "sched", "sched_switch",
	                                                      &encoding.config[0], &error)) &&
	       opens(probe, &encoding, &ps_trial_request);
}

static bool inherit_group_read(struct ps_probe *probe)
{
	struct ps_request request = ps_trial_request;

	request.inherit = true;
	return opens(probe, &ps_probe_page_faults, &request);
}

static bool maps_ring(struct ps_probe *probe, size_t pages)
{
	struct ps_request request = ps_trial_request;

	request.period = SAMPLE_PERIOD;
	return ps_probe_result(probe, ps_trial_map(&ps_probe_page_faults, &request, pages)) >= 0;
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
	return records(probe, &ps_probe_page_faults,
	               PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
	                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
}

bool ps_probe_cycles(struct ps_probe *probe)
{
	return opens(probe, &probe->core->cycles, &ps_trial_request);
}

static bool hardware_sampling(struct ps_probe *probe)
{
	return records(probe, &probe->core->cycles, PERF_SAMPLE_IP);
}

int ps_probe_counters(struct ps_probe *probe)
{
	int count = ps_prober_counters(probe->prober, probe->core);
	struct ps_error error;

	if (!count)
		ps_probe_succeeds(probe, ps_prober_check_counters(probe->prober, &error));
	return count;
}

static bool counters(struct ps_probe *probe)
{
	int count = ps_probe_counters(probe);

	return count && with_number(probe, count);
}

static bool hybrid(struct ps_probe *probe)
{
	return ps_machine_core_count(probe->machine) > 1;
}

bool ps_probe_extended_type(struct ps_probe *probe)
{
	struct ps_encoding cycles = {
	        .type = PERF_TYPE_HARDWARE,
	        .config = {(uint64_t)probe->core->type << PS_EXTENDED_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES}};

	return opens(probe, &cycles, &ps_trial_request);
}

static bool user_read(struct ps_probe *probe)
{
	return ps_probe_result(probe, ps_prober_rdpmc(probe->prober, probe->core)) > 0;
}

/* Its first event that needs no parameter. A PMU that names none takes raw codes, 0 among them. */
static struct ps_encoding some_event(struct ps_probe *probe, struct ps_pmu *pmu)
{
	struct ps_encoding encoding;
	struct ps_error error;
	const char *const *names;
	size_t count;

	if (ps_probe_succeeds(probe, ps_pmu_event_names(pmu, &names, &count, &error)))
		for (size_t i = 0; i < count; i++)
			if (ps_probe_succeeds(probe, ps_pmu_encode(pmu, names[i], &encoding, &error)))
				return encoding;
	return (struct ps_encoding){.type = pmu->type};
}

static bool counts_units(struct ps_probe *probe, struct ps_pmu *pmu)
{
	struct ps_request request = {.pid = -1, .leader = -1, .privilege = PS_ANY_PRIVILEGE};
	const struct ps_unit *units;
	struct ps_error error;
	size_t count;

	if (!ps_probe_succeeds(probe, ps_machine_units(probe->machine, pmu, &units, &count, &error)) ||
	    !count || !ps_probe_succeeds(probe, ps_unit_cpu(units, &request.cpu, &error)))
		return false;

	struct ps_encoding encoding = some_event(probe, pmu);
	return opens(probe, &encoding, &request);
}

/* Without the permission, a large machine is spared the trial of each of its units. */
static bool uncore(struct ps_probe *probe)
{
	return system_wide(probe) && some_pmu(probe, "*", counts_units);
}

static bool pebs(struct ps_probe *probe)
{
	struct ps_encoding cycles = probe->core->cycles;

	cycles.precise = 1;
	return made_by(probe, PS_INTEL) && publishes(probe, "caps/max_precise") &&
	       records(probe, &cycles, PERF_SAMPLE_IP);
}

static bool lbr(struct ps_probe *probe)
{
	return (made_by(probe, PS_INTEL) || made_by(probe, PS_AMD)) && publishes(probe, "caps/branches") &&
	       records(probe, &probe->core->cycles, PERF_SAMPLE_BRANCH_STACK);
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
		if (opens(probe, &encoding, &requests[i]))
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
	struct ps_error error;

	return !(probe->core->quirks & PS_QUIRK_VIRTUAL_TOPDOWN) &&
	       ps_probe_succeeds(probe, ps_pmu_encode(probe->core, "slots", &slots, &error)) &&
	       ps_probe_succeeds(probe, ps_pmu_encode(probe->core, "topdown-retiring", &retiring, &error)) &&
	       !ps_probe_result(probe, ps_prober_try(probe->prober, &retiring, &slots, &ps_trial_request));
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

	return made_by(probe, PS_ARM) &&
	       ps_probe_succeeds(probe, ps_pmu_set_terms(probe->core, &encoding, "long,rdpmc", &error)) &&
	       opens(probe, &encoding, &ps_trial_request);
}

static bool thresholding(struct ps_probe *probe)
{
	/* Marked instructions that complete, timed between two of their stages. */
	static const char terms[] = "event=0x401e0,thresh_sel=1,thresh_start=3,thresh_stop=4";
	struct ps_encoding encoding = {.type = probe->core->type};
	struct ps_error error;

	return made_by(probe, PS_POWER) &&
	       ps_probe_succeeds(probe, ps_pmu_set_terms(probe->core, &encoding, terms, &error)) &&
	       opens(probe, &encoding, &ps_trial_request);
}

static bool imc(struct ps_probe *probe)
{
	return some_pmu(probe, "nest_*_imc", counts_units) || some_pmu(probe, "core_imc", counts_units);
}

#define LIVE PS_PROBE_LIVE
#define ARCH PS_PROBE_ARCHITECTURAL

const struct ps_capability_row ps_capability_rows[] = {
        {"VERSION", version, PS_PROBE_MACHINE, PS_PROBE_NUMBER,
         "pmuscope's release: major * 10000 + minor * 100 + patch."},
        {"BACKEND", backend, PS_PROBE_MACHINE, PS_PROBE_BACKEND,
         "What serves PAPI's perf_event components: pmuscope or stock."},
        {"PERF_EVENTS", perf_events, PS_PROBE_MACHINE, LIVE, "This user can count software events."},
        {"ATTR_SIZE", attr_size, PS_PROBE_MACHINE, LIVE | PS_PROBE_NUMBER,
         "The size of this kernel's struct perf_event_attr, in bytes."},
        {"PARANOID", paranoid, PS_PROBE_MACHINE, PS_PROBE_NUMBER, "The value of kernel.perf_event_paranoid."},
        {"NMI_WATCHDOG", watchdog, PS_PROBE_MACHINE, 0, "The NMI watchdog holds a counter on each CPU."},
        {"KERNEL_COUNTING", kernel_counting, PS_PROBE_MACHINE, LIVE,
         "This user can count what happens in the kernel."},
        {"SYSTEM_WIDE", system_wide, PS_PROBE_MACHINE, LIVE, "This user can count a whole CPU."},
        {"TRACEPOINTS", tracepoints, PS_PROBE_MACHINE, LIVE, "This user can look up and count tracepoints."},
        {"INHERIT_GROUP_READ", inherit_group_read, PS_PROBE_MACHINE, LIVE,
         "One read gives a whole group's counts, those of child processes included."},
        {"MMAPPED_SAMPLE_BUFFER", sample_buffer, PS_PROBE_MACHINE, LIVE,
         "The kernel writes samples to a ring that this user can map."},
        {"MMAPPED_SAMPLE_BUFFER_MAX_SIZE", sample_buffer_size, PS_PROBE_MACHINE, LIVE | PS_PROBE_NUMBER,
         "The largest ring that this user can map now, in bytes; none over 64 MiB is tried."},
        {"CUSTOM_SAMPLING", custom_sampling, PS_PROBE_MACHINE, LIVE,
         "A sample can record a choice of instruction, thread, time, data address, call chain, CPU and "
         "period."},
        {"HARDWARE_COUNTERS", ps_probe_cycles, PS_PROBE_ALL_CORES, 0,
         "This user can count cycles on every core type."},
        {"HARDWARE_SAMPLING", hardware_sampling, PS_PROBE_ALL_CORES, LIVE,
         "The counters of every core type interrupt when they overflow."},
        {"COUNTERS_", counters, PS_PROBE_EACH_CORE, LIVE | PS_PROBE_NUMBER,
         "This core PMU's general counters, plus its cycle counter if it has one."},
        {"HYBRID", hybrid, PS_PROBE_MACHINE, 0, "There are several core types, each with its own PMU."},
        {"EXTENDED_HW_TYPE", ps_probe_extended_type, PS_PROBE_ALL_CORES, LIVE,
         "A generic event can name its core PMU in the upper half of its config."},
        {"USER_READ", user_read, PS_PROBE_ALL_CORES, 0,
         "A thread can read its hardware counters without a system call."},
        {"UNCORE", uncore, PS_PROBE_MACHINE, 0,
         "This user can count on units that CPUs share, such as memory controllers or energy meters."},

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
};

const size_t ps_capability_row_count = PS_COUNT(ps_capability_rows);
