#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""doctor: each fault is staged, and where this user can, its remedy is carried out."""
import ctypes
import errno
import platform
import resource
import struct

from command import Case, ask, checks, main, run

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "ppc64le": 319}
ANSWER_ERRNO, KILL_PROCESS, ALLOW = 0x50000, 0x80000000, 0x7FFF0000


def filter_perf_events(action):
    """What a container's runtime does, for the child that calls this."""
    load_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    program = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, PERF_EVENT_OPEN[platform.machine()]),
        (answer, 0, 0, action),
        (answer, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    assert prctl(no_new_privileges, word(1), word(0), word(0), word(0)) == 0
    assert prctl(set_seccomp, word(filter_mode), header) == 0


class Doctor(Case):
    def test_no_pmu(self):
        result = run("doctor", env=self.machine("vm"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, "^problem .* no hardware PMU")

    def test_a_virtual_machine_without_a_pmu(self):
        self.need("PERF_EVENTS")
        with open("/proc/cpuinfo") as cpuinfo:
            if ask("topology")["core_pmus"] or " hypervisor" not in cpuinfo.read():
                self.skipTest("this is not a virtual machine without a PMU")
        hardware = checks()["hardware"]
        self.assertIn("virtual machine", hardware["finding"])
        self.assertIn("pmu=on", hardware["remedy"])

    def test_a_sound_machine(self):
        machine = self.machine("xeon")
        self.assertEqual({check["status"] for check in checks(env=machine).values()}, {"ok"})
        self.assertEqual(run("doctor", env=machine).returncode, 0)

    def test_units_without_memory_traffic(self):
        found = checks(env=self.machine("amd", "pmu power rapl-package cpumask=0"))["uncore"]
        self.assertEqual(found["status"], "warning")
        self.assertIn("but not memory traffic", found["finding"])

    def test_watchdog_and_unknown_core(self):
        found = checks(env=self.machine("intel", "model=250", "file proc/sys/kernel/nmi_watchdog 1"))
        self.assertEqual(found["watchdog"]["command"], "sysctl kernel.nmi_watchdog=0")
        self.assertIn("PMUSCOPE_TABLES", found["presets"]["remedy"])

    def test_seccomp(self):
        if platform.machine() not in PERF_EVENT_OPEN:
            self.skipTest("the system call's number is not known here")
        for action in ANSWER_ERRNO | errno.EPERM, ANSWER_ERRNO | errno.ENOSYS, KILL_PROCESS:
            found = checks(preexec_fn=lambda: filter_perf_events(action))["perf_events"]
            self.assertEqual(found["status"], "problem")
            self.assertIn("seccomp", found["finding"])
            self.assertIn("--cap-add PERFMON", found["remedy"])

    def test_descriptor_limit(self):
        def limited_to(count):
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            return checks(
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard), hard))
            )

        found = limited_to(40)["descriptors"]
        self.assertEqual(found["status"], "warning")
        self.assertRegex(found["command"], r"^ulimit -n \d+$")
        self.assertEqual(limited_to(int(found["command"].split()[-1]))["descriptors"]["status"], "ok")

    def test_a_forced_pmu(self):
        found = checks(env={"LIBPFM_FORCE_PMU": "skl"})["libpfm4"]
        self.assertEqual((found["status"], found["command"]), ("warning", "unset LIBPFM_FORCE_PMU"))
        self.assertIn("LIBPFM_FORCE_PMU is 'skl'", found["finding"])

    def test_presets_do_not_depend_on_a_forced_pmu(self):
        machine = self.machine("alderlake")
        for preset in "PAPI_TOT_INS", "PAPI_L2_TCM":
            plan = ask("explain", preset, env=machine)["plan"]
            self.assertEqual([part["name"] for part in plan["parts"]], ["cpu_core", "cpu_atom"])
            self.assertEqual(ask("explain", preset, env={**machine, "LIBPFM_FORCE_PMU": "skl"})["plan"], plan)
        for name in "INST_RETIRED:ANY_P", "adl_glc::INST_RETIRED:ANY_P":
            reason = ask("explain", name, env={**machine, "LIBPFM_FORCE_PMU": "skl"})["reason"]
            self.assertIn("LIBPFM_FORCE_PMU", reason)

    def test_stock_backend(self):
        self.assertEqual(
            checks(env={"PMUSCOPE_BACKEND": "stock"})["backend"]["command"], "unset PMUSCOPE_BACKEND"
        )


main()
