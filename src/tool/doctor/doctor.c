/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/doctor/finding.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/file.h"
#include "probe/trial.h"
#include "tool/terminal.h"
#include "tool/text.h"

enum {
	KILLED = -1,
	/* What a busy program opens: for each thread and core type, and on each uncore unit. */
	EVENTS_PER_THREAD = 8,
	EVENTS_PER_UNIT = 2,
	OTHER_DESCRIPTORS = 64,
	TEXT_COLUMN = 9,
};

static const struct {
	const char *name;
	enum tool_style style;
} verdicts[] = {
        [TOOL_FINE] = {"ok", TOOL_GOOD},
        [TOOL_NOTE] = {"note", TOOL_PLAIN},
        [TOOL_WARNING] = {"warning", TOOL_WARN},
        [TOOL_PROBLEM] = {"problem", TOOL_BAD},
};

#define MEMORY_DRIVERS                                                                                       \
	"Intel's are in the module intel_uncore. Those of Zen 4 and later are amd_umc, from Linux 6.7 on."

static const struct tool_finding nothing;

static int paranoid(const struct tool_call *call)
{
	return ps_machine_policy(call->machine)->paranoid;
}

/* Finishes a finding about something that the kernel allows up to that paranoid level. */
static struct tool_finding forbidden(const struct tool_call *call, struct tool_finding finding, int level)
{
	if (paranoid(call) <= level) {
		tool_append(&finding.text, ", though kernel.perf_event_paranoid is %d.", paranoid(call));
		return tool_with_remedy(
		        finding, "A security module forbids it. Look for a denial of perf_event by SELinux "
		                 "or AppArmor in the audit log, and check /sys/kernel/security/lockdown.");
	}
	tool_append(&finding.text, ", as kernel.perf_event_paranoid is %d.", paranoid(call));
	finding.command = tool_format("sysctl kernel.perf_event_paranoid=%d", level);
	return tool_with_remedy(finding, level > 0 ? "Lower it as root (/etc/sysctl.d keeps the setting):"
	                                           : "Ask for a whole node, if your site opens them for such "
	                                             "jobs; or lower it as root:");
}

/* In a child, because a seccomp filter can answer with death. Returns 0, an errno, or KILLED. */
static int try_system_call(const struct tool_call *call)
{
	struct ps_encoding faults = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_PAGE_FAULTS}};
	int status;

	signal(SIGCHLD, SIG_DFL);

	pid_t child = fork();
	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		_exit(-ps_prober_try(call->prober, &faults, NULL, &ps_trial_request));
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

static bool is_filtered(const struct tool_call *call, int errnum)
{
	bool has_filter = prctl(PR_GET_SECCOMP) > 0;

	return has_filter &&
	       (errnum == KILLED || errnum == EPERM || (errnum == EACCES && paranoid(call) <= 2) ||
	        (errnum == ENOSYS && !ps_file_find("", "proc/sys/kernel/perf_event_paranoid")));
}

static struct tool_finding check_system_call(const struct tool_call *call)
{
	int errnum = try_system_call(call);
	struct ps_error error;

	if (!errnum)
		return tool_finding(TOOL_FINE, "This user can count software events.");
	if (is_filtered(call, errnum))
		return tool_with_remedy(
		        tool_finding(TOOL_PROBLEM,
		                     "Nothing can be counted: a seccomp filter %s perf_event_open.",
		                     errnum == KILLED ? "kills whoever calls" : "blocks"),
		        "Start the container with --cap-add PERFMON (Docker 23 and later), or with "
		        "--security-opt "
		        "seccomp=FILE and a profile that allows the call. Under systemd, add it to "
		        "SystemCallFilter=.");
	if (errnum == EACCES || errnum == EPERM)
		return forbidden(call, tool_finding(TOOL_PROBLEM, "This user can count nothing"), 2);
	ps_fail_errno(&error, errnum == KILLED ? EPERM : errnum, "open", "a software event");
	return tool_finding(TOOL_PROBLEM, "Nothing can be counted: %s.", error.text);
}

static struct tool_finding missing_pmu(const struct tool_call *call)
{
	if (tool_is_virtual(call))
		return tool_with_remedy(
		        tool_finding(
		                TOOL_PROBLEM,
		                "This virtual machine has no hardware PMU, so no preset can be counted."),
		        "Have the host pass its PMU on: '-cpu host,pmu=on' in QEMU, <pmu state='on'/> in "
		        "libvirt, "
		        "'Virtualize CPU performance counters' in VMware. In a cloud, choose an instance "
		        "type with a PMU, "
		        "or bare metal.");
	return tool_with_remedy(
	        tool_finding(TOOL_PROBLEM, "The kernel has no hardware PMU, so no preset can be counted."),
	        "See what 'dmesg | grep -i -e pmu -e perf' says. The kernel may be too old for this "
	        "processor, or the firmware may hide the PMU.");
}

static struct tool_finding check_hardware(const struct tool_call *call)
{
	size_t count = ps_machine_core_count(call->machine);
	struct ps_error error;

	if (!count)
		return missing_pmu(call);
	if (ps_catalog_access(call->catalog, PS_SIDE_CORE, &error))
		return tool_finding(TOOL_PROBLEM, "Hardware events cannot be counted: %s.", error.text);

	struct tool_finding finding = tool_finding(TOOL_FINE, "Hardware counters: ");
	for (size_t i = 0; i < count; i++) {
		const struct ps_pmu *core = ps_machine_core(call->machine, i);

		if (ps_prober_counters(call->prober, core))
			tool_append(&finding.text, "%d on ", ps_prober_counters(call->prober, core));
		tool_append(&finding.text, "%s%s", core->name, i + 1 < count ? ", " : ".");
	}
	return finding;
}

static struct tool_finding check_kernel(const struct tool_call *call)
{
	if (tool_can(call, "KERNEL_COUNTING"))
		return tool_finding(TOOL_FINE, "Kernel mode and context switches can be counted.");
	return forbidden(call,
	                 tool_finding(TOOL_WARNING, "Kernel mode and context switches cannot be counted"), 1);
}

static size_t count_units(const struct tool_call *call)
{
	size_t total = 0, count;

	for (size_t i = 0; i < ps_machine_pmu_count(call->machine); i++) {
		const struct ps_unit *units;
		struct ps_error error;
		struct ps_pmu *pmu;

		if (!ps_machine_pmu(call->machine, i, &pmu, &error) && pmu->kind == PS_PMU_UNCORE &&
		    !ps_machine_units(call->machine, pmu, &units, &count, &error))
			total += count;
	}
	return total;
}

/* It is what most users want of the uncore, and a kernel may have the other units without it. */
static struct tool_finding check_memory_traffic(const struct tool_call *call, size_t units)
{
	struct ps_meaning meaning;
	struct ps_error error;
	int cause = ps_catalog_resolve(call->catalog, PS_SIDE_CORE, "concept::MEM_BYTES", &meaning, &error);

	if (cause)
		return tool_with_remedy(
		        tool_finding(TOOL_WARNING,
		                     "%zu uncore units can be counted, but not memory traffic: %s.", units,
		                     error.text),
		        "This kernel may lack the memory controllers' driver. " MEMORY_DRIVERS);
	cause = ps_prober_fits(call->prober, meaning.plans[0]->counters, meaning.plans[0]->count,
	                       meaning.plans[0]->name, &error);
	ps_meaning_free(&meaning);
	if (cause == PS_NO_COUNTER)
		return tool_with_remedy(
		        tool_finding(
		                TOOL_NOTE,
		                "%zu uncore units can be counted, but memory traffic only by multiplexing.",
		                units),
		        MEMORY_DRIVERS);
	if (cause)
		return tool_finding(TOOL_WARNING, "Memory traffic cannot be counted: %s.", error.text);
	return tool_finding(TOOL_FINE, "%zu uncore units can be counted.", units);
}

static struct tool_finding check_uncore(const struct tool_call *call)
{
	size_t units = count_units(call);

	if (!units && tool_is_virtual(call))
		return tool_finding(TOOL_NOTE,
		                    "This virtual machine has no uncore units (memory traffic, energy).");
	if (!units)
		return tool_with_remedy(
		        tool_finding(TOOL_NOTE, "The kernel has no uncore units (memory traffic, energy)."),
		        "Their driver may be a module: intel_uncore, amd_uncore, rapl or arm_cmn.");
	if (tool_can(call, "UNCORE"))
		return check_memory_traffic(call, units);
	if (tool_can(call, "SYSTEM_WIDE"))
		return tool_finding(TOOL_WARNING, "The kernel refuses events on all %zu uncore units.",
		                    units);
	return forbidden(call,
	                 tool_finding(TOOL_WARNING,
	                              "The %zu uncore units (memory traffic, energy) cannot be counted",
	                              units),
	                 0);
}

static struct tool_finding check_watchdog(const struct tool_call *call)
{
	if (!ps_machine_core_count(call->machine))
		return nothing;
	if (!tool_can(call, "NMI_WATCHDOG"))
		return tool_finding(TOOL_FINE, "No NMI watchdog holds a counter.");

	struct tool_finding finding =
	        tool_finding(TOOL_WARNING, "The NMI watchdog holds a counter on each CPU.");
	finding.command = tool_format("sysctl kernel.nmi_watchdog=0");
	return tool_with_remedy(finding, "To count one more event at a time, turn it off as root:");
}

static struct tool_finding check_user_reads(const struct tool_call *call)
{
	const struct ps_pmu *core =
	        ps_machine_core_count(call->machine) == 1 ? ps_machine_core(call->machine, 0) : NULL;
	char text[32];

	if (!core || !tool_can(call, "HARDWARE_COUNTERS"))
		return nothing;
	if (tool_can(call, "USER_READ"))
		return tool_finding(TOOL_FINE, "Threads can read their counters without a system call.");

	struct tool_finding finding = tool_finding(TOOL_NOTE, "Every read of the counters is a system call.");
	char *rdpmc = tool_format("/sys/bus/event_source/devices/%s/rdpmc", core->name);
	if (!ps_file_read("", "proc/sys/kernel/perf_user_access", text, sizeof text) && !strcmp(text, "0"))
		finding.command = tool_format("sysctl kernel.perf_user_access=1");
	else if (!ps_file_read("", rdpmc, text, sizeof text) && !strcmp(text, "0"))
		finding.command = tool_format("echo 1 >%s", rdpmc);
	free(rdpmc);
	return finding.command
	               ? tool_with_remedy(finding, "For cheaper reads, allow them in user space, as root:")
	               : finding;
}

static struct tool_finding check_descriptors(const struct tool_call *call)
{
	size_t types = ps_machine_core_count(call->machine), cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	size_t needed = cpus * EVENTS_PER_THREAD * (types ? types : 1) + count_units(call) * EVENTS_PER_UNIT +
	                OTHER_DESCRIPTORS;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return tool_finding(TOOL_FINE,
		                    "The limit on open files leaves room for %d events on every CPU.",
		                    EVENTS_PER_THREAD);

	struct tool_finding finding = tool_finding(
	        TOOL_WARNING,
	        "The limit on open files is %llu, but %d events on each of %zu CPUs can take %zu.",
	        (unsigned long long)limit.rlim_cur, EVENTS_PER_THREAD, cpus, needed);
	finding.command = tool_format("ulimit -n %zu", needed);
	return tool_with_remedy(finding,
	                        limit.rlim_max >= needed
	                                ? "Raise it before the program starts:"
	                                : "Have root raise 'nofile' in /etc/security/limits.conf, and then:");
}

static struct tool_finding check_backend(const struct tool_call *call)
{
	if (!call->settings.stock)
		return nothing;

	struct tool_finding finding = tool_finding(
	        TOOL_WARNING, "PMUSCOPE_BACKEND is stock, so PAPI's own components serve programs.");
	finding.command = tool_format("unset PMUSCOPE_BACKEND");
	return tool_with_remedy(finding, "To go back to pmuscope:");
}

static struct tool_finding check_privilege(const struct tool_call *call)
{
	(void)call;
	if (!getauxval(AT_SECURE))
		return nothing;
	return tool_with_remedy(
	        tool_finding(TOOL_WARNING,
	                     "This pmuscope has file capabilities or is set-ID. What it may count, your "
	                     "programs may not; "
	                     "and it sees neither the PMUSCOPE_ variables nor LD_LIBRARY_PATH."),
	        "Have root take them off, and lower kernel.perf_event_paranoid for a job instead.");
}

static struct tool_finding check_libpfm4(const struct tool_call *call)
{
	const char *forced = getenv("LIBPFM_FORCE_PMU");

	(void)call;
	if (!forced)
		return nothing;

	struct tool_finding finding = tool_finding(
	        TOOL_WARNING,
	        "LIBPFM_FORCE_PMU is '%.64s', so libpfm4 has the names of that PMU only, whatever "
	        "the processor is.",
	        forced);
	finding.command = tool_format("unset LIBPFM_FORCE_PMU");
	return tool_with_remedy(finding, "pmuscope counts hybrid and new processors without it:");
}

static struct tool_finding check_quirks(const struct tool_call *call)
{
	size_t count = 0;

	for (size_t i = 0; i < ps_capabilities_count(call->capabilities); i++) {
		const struct ps_capability *capability = ps_capabilities_at(call->capabilities, i);

		count += capability && !strncmp(capability->name, "QUIRK_", strlen("QUIRK_"));
	}
	if (!count)
		return nothing;
	return tool_finding(TOOL_FINE, "%zu known quirk%s worked around; see 'pmuscope caps --long'.", count,
	                    count == 1 ? " is" : "s are");
}

enum need {
	NEEDS_NOTHING,
	NEEDS_THIS_MACHINE = 1 << 0,
	NEEDS_SYSTEM_CALL = 1 << 1, /* the first check's remedy comes first, and may be all that it takes */
	NEEDS_COUNTERS = 1 << 2,
};

static const struct check {
	const char *name;
	struct tool_finding (*make)(const struct tool_call *call);
	unsigned needs, blocks; /* the second: what is lacking if it finds a problem */
} checks[] = {
        {"perf_events", check_system_call, NEEDS_THIS_MACHINE, NEEDS_SYSTEM_CALL | NEEDS_COUNTERS},
        {"hardware", check_hardware, NEEDS_SYSTEM_CALL, NEEDS_COUNTERS},
        {"counting", tool_check_counting, NEEDS_THIS_MACHINE | NEEDS_COUNTERS, 0},
        {"driver", tool_check_driver, NEEDS_NOTHING, 0},
        {"rivals", tool_check_rivals, NEEDS_THIS_MACHINE | NEEDS_COUNTERS, 0},
        {"presets", tool_check_presets, NEEDS_SYSTEM_CALL, 0},
        {"definitions", tool_check_definitions, NEEDS_SYSTEM_CALL, 0},
        {"lists", tool_check_lists, NEEDS_NOTHING, 0},
        {"kernel", check_kernel, NEEDS_SYSTEM_CALL | NEEDS_THIS_MACHINE, 0},
        {"uncore", check_uncore, NEEDS_SYSTEM_CALL, 0},
        {"watchdog", check_watchdog, NEEDS_SYSTEM_CALL, 0},
        {"user_reads", check_user_reads, NEEDS_SYSTEM_CALL | NEEDS_THIS_MACHINE, 0},
        {"sample_rate", tool_check_sample_rate, NEEDS_THIS_MACHINE | NEEDS_COUNTERS, 0},
        {"descriptors", check_descriptors, NEEDS_THIS_MACHINE, 0},
        {"quirks", check_quirks, NEEDS_SYSTEM_CALL, 0},
        {"backend", check_backend, NEEDS_THIS_MACHINE, 0},
        {"privilege", check_privilege, NEEDS_NOTHING, 0},
        {"libpfm4", check_libpfm4, NEEDS_THIS_MACHINE, 0},
        {"libpapi", tool_check_libpapi, NEEDS_THIS_MACHINE, 0},
};

static void print_finding(const json_t *finding)
{
	const char *status = tool_text_at(finding, "status");

	for (size_t i = 0; i < PS_COUNT(verdicts); i++)
		if (!strcmp(verdicts[i].name, status))
			printf("%*s", TEXT_COLUMN - tool_print(stdout, verdicts[i].style, status), "");
	tool_wrap(stdout, TOOL_PLAIN, TEXT_COLUMN, TEXT_COLUMN, tool_text_at(finding, "finding"));
	if (*tool_text_at(finding, "remedy"))
		tool_paragraph(stdout, TOOL_PLAIN, TEXT_COLUMN, "%s", tool_text_at(finding, "remedy"));
	if (*tool_text_at(finding, "command")) {
		printf("%*s", TEXT_COLUMN + 2, "");
		tool_print(stdout, TOOL_BOLD, tool_text_at(finding, "command"));
		putchar('\n');
	}
}

static int run(struct tool_call *call)
{
	json_t *findings = json_array(), *document = json_pack("{so}", "checks", findings), *item;
	struct ps_error error;
	unsigned lacking = ps_prober_check_counting(call->prober, &error) ? NEEDS_THIS_MACHINE : 0;
	int status = TOOL_OK;

	for (const struct check *check = checks; check < checks + PS_COUNT(checks); check++) {
		struct tool_finding finding = check->needs & lacking ? nothing : check->make(call);

		if (!finding.text)
			continue;
		if (finding.verdict == TOOL_PROBLEM) {
			status = TOOL_FAILED;
			lacking |= check->blocks;
		}
		json_array_append_new(findings, json_pack("{ss ss so so so}", "check", check->name, "status",
		                                          verdicts[finding.verdict].name, "finding",
		                                          tool_json_take(finding.text), "remedy",
		                                          tool_json_take(finding.remedy), "command",
		                                          tool_json_take(finding.command)));
	}
	if (call->json)
		tool_json_print(stdout, document, false);
	else
		tool_each (item, findings)
			print_finding(item);
	json_decref(document);
	return status;
}

const struct tool_verb tool_doctor = {
        .name = "doctor",
        .operands = "[PROGRAM]",
        .summary = "Say what works, what does not, and the remedy",
        .details = "With a PROGRAM, it also finds out which libpapi that would load, without running it. The "
                   "exit status is 1 if there is a problem.",
        .most = 1,
        .run = run,
};
