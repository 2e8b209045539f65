/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/quirk.h"

#include <linux/perf_event.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/file.h"
#include "kernel/syscall.h"
#include "probe/trial.h"

enum {
	ZEN1_FRONTEND_STALLS = 0x287
};

static int is_arm(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)machine;
	return core->identity.maker == PS_ARM;
}

static int is_zen(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)machine;
	return ps_is_zen(&core->identity);
}

static int has_watchdog(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)core;
	return ps_machine_policy(machine)->watchdog;
}

static int has_core_types(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)core;
	return ps_machine_has_core_types(machine);
}

/* 1 if the PMU has that file and it begins so, 0 if not, or -errno if a shortage hides it. */
static int file_begins(const struct ps_pmu *core, const char *file, const char *beginning)
{
	char text[64];
	int result = ps_pmu_read(core, file, text, sizeof text);

	return ps_file_exhausted(result) ? result : !result && ps_text_after(text, beginning);
}

/* Intel's driver has that name for a model that it does not know. */
static int has_generic_driver(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)machine;
	return core->identity.maker == PS_INTEL ? file_begins(core, "caps/pmu_name", "generic") : 0;
}

static int has_virtual_topdown(const struct ps_machine *machine, const struct ps_pmu *core)
{
	(void)machine;
	return core->identity.is_virtual && core->identity.maker == PS_INTEL
	               ? file_begins(core, "events/slots", "")
	               : 0;
}

static bool takes_a_counter(struct ps_probe *probe)
{
	return ps_probe_cycles(probe) && ps_prober_watchdog(probe->prober);
}

static bool reset_keeps_times(struct ps_probe *probe)
{
	struct {
		uint64_t size, time_enabled, time_running, count, id;
	} reading = {0};
	int fd = ps_encoding_open(&ps_probe_page_faults, &ps_trial_request);

	if (ps_probe_result(probe, fd) < 0)
		return false;
	ps_sys_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	ps_sys_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	ps_sys_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	ps_sys_read(fd, &reading, sizeof reading);
	ps_sys_close(fd);
	return reading.time_enabled != 0;
}

static bool overlooks_the_leader(struct ps_probe *probe)
{
	int counters = ps_probe_counters(probe);

	return ps_probe_result(probe, ps_trial_group_size(probe->core, &ps_trial_request)) > counters &&
	       counters;
}

static bool needs_no_trial(struct ps_probe *probe)
{
	(void)probe;
	return true;
}

static bool lacks_extended_type(struct ps_probe *probe)
{
	return ps_probe_cycles(probe) && !ps_probe_extended_type(probe);
}

static bool has_zen1_stalls(struct ps_probe *probe)
{
	const struct ps_identity *core = &probe->core->identity;
	bool is_zen1 =
	        core->family == 0x17 && (core->model < 0x30 || (core->model >= 0x50 && core->model < 0x60));
	struct ps_encoding stalls;
	struct ps_error error;

	return !is_zen1 &&
	       ps_probe_succeeds(probe,
	                         ps_pmu_encode(probe->core, "stalled-cycles-frontend", &stalls, &error)) &&
	       stalls.config[0] == ZEN1_FRONTEND_STALLS;
}

const struct ps_quirk_row ps_quirks[] = {
        {{"QUIRK_RESET_KEEPS_TIMES", reset_keeps_times, PS_PROBE_MACHINE, PS_PROBE_LIVE,
          "The kernel's reset clears a count but not its times. pmuscope subtracts baselines instead."},
         0,
         NULL},
        {{"QUIRK_LEADER_UNCHECKED", overlooks_the_leader, PS_PROBE_ANY_CORE, PS_PROBE_LIVE,
          "The kernel leaves a disabled leader out when it checks that a group fits, so a group that is one "
          "too big opens and never runs. pmuscope adds a stand-in for the leader during the check."},
         PS_QUIRK_LEADER_UNCHECKED,
         is_arm},
        {{"QUIRK_WATCHDOG_UNCHECKED", takes_a_counter, PS_PROBE_ANY_CORE, 0,
          "The kernel forgets the watchdog's counter when it checks that a group fits, so a full group opens "
          "and never runs. pmuscope adds a cycles event for the check, in the watchdog's place."},
         PS_QUIRK_WATCHDOG_UNCHECKED,
         has_watchdog},
        {{"QUIRK_HYBRID_USER_READ", needs_no_trial, PS_PROBE_ANY_CORE, 0,
          "A user-space read can fault if the thread moves to another core type. pmuscope reads by system "
          "call."},
         PS_QUIRK_HYBRID_USER_READ,
         has_core_types},
        {{"QUIRK_ARM_NO_EXTENDED_TYPE", lacks_extended_type, PS_PROBE_ANY_CORE,
          PS_PROBE_ARCHITECTURAL | PS_PROBE_LIVE,
          "A generic event cannot name its PMU, and counts on one core type only. pmuscope opens events by "
          "each PMU's own type."},
         PS_QUIRK_ARM_NO_EXTENDED_TYPE,
         is_arm},
        {{"QUIRK_ZEN_GENERIC_STALLS", has_zen1_stalls, PS_PROBE_ANY_CORE, PS_PROBE_ARCHITECTURAL,
          "The kernel's generic stall events have Zen 1's codes, which are wrong for this core. pmuscope "
          "never uses them for a concept."},
         PS_QUIRK_ZEN_GENERIC_STALLS,
         is_zen},
        {{"QUIRK_GENERIC_DRIVER", needs_no_trial, PS_PROBE_ANY_CORE, PS_PROBE_ARCHITECTURAL,
          "The kernel does not know this Intel processor, so it puts any event on any counter and sets no "
          "extra register. "
          "pmuscope refuses the events that would count wrongly."},
         PS_QUIRK_GENERIC_DRIVER,
         has_generic_driver},
        {{"QUIRK_VIRTUAL_TOPDOWN", needs_no_trial, PS_PROBE_ANY_CORE, PS_PROBE_ARCHITECTURAL,
          "The kernel lists Intel's top-down counters, which the hypervisor may not have. pmuscope counts "
          "its top-down concepts on general counters."},
         PS_QUIRK_VIRTUAL_TOPDOWN,
         has_virtual_topdown},
};

const size_t ps_quirk_count = PS_COUNT(ps_quirks);

int ps_quirks_mark(struct ps_machine *machine, struct ps_error *error)
{
	for (size_t i = 0; i < ps_machine_core_count(machine); i++) {
		struct ps_pmu *core = ps_machine_core(machine, i);

		for (const struct ps_quirk_row *row = ps_quirks; row < ps_quirks + ps_quirk_count; row++) {
			int result = row->may_have ? row->may_have(machine, core) : 0;

			if (result < 0)
				return ps_fail_errno(error, -result, "examine", core->name);
			if (result)
				core->quirks |= row->bit;
		}
	}
	return PS_OK;
}
