#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""doctor: each fault is staged, and where this user can, its remedy is carried out."""
import ctypes
import errno
import json
import os
import platform
import resource
import shutil
import struct
import subprocess

from command import COMMAND, STAGE, Case, ask, environment, main, run

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "ppc64le": 319}
ANSWER_ERRNO, KILL_PROCESS, ALLOW = 0x50000, 0x80000000, 0x7FFF0000
SANITIZED = "sanitize" in os.environ.get("CFLAGS", "")
OTHER = 7
OTHER_SOURCE = f'const char mark[] = "PAPI_ALLOW_STOLEN"; int PAPI_is_initialized(void) {{ return {OTHER}; }}'
PROGRAM_SOURCE = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
int PAPI_is_initialized(void);
int main(void)
{
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PAPI_is_initialized"), &library);
    puts(library.dli_fname);
    creat("%s/ran", 0600);
    return PAPI_is_initialized();
}
"""
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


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


def checks(*arguments, **options):
    return {check["check"]: check for check in ask("doctor", *arguments, **options)["checks"]}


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


class Libpapi(Case):
    def setUp(self):
        super().setUp()
        self.soname = "libpapi.so." + ".".join(ask("--version")["papi"].split(".")[:2])

    def build(self, soname, *flags):
        """A program that leaves a file and names its libpapi if it runs, linked with another libpapi."""
        compiler = shutil.which("cc") or self.skipTest("there is no cc")
        library, program = self.scratch / soname, self.scratch / "a program"
        subprocess.run(
            [compiler, "-shared", "-fPIC", "-xc", "-", f"-Wl,-soname,{soname}", "-o", library],
            input=OTHER_SOURCE,
            text=True,
            check=True,
        )
        subprocess.run(
            [compiler, "-xc", "-", "-xnone", library, "-o", program, "-ldl", *flags],
            text=True,
            check=True,
            input=PROGRAM_SOURCE % self.scratch,
        )
        return program

    def assert_cured(self, program, variable, **variables):
        """The other library says that PAPI is initialised, so the program's status tells which one served."""
        found = checks(program, env=variables)["libpapi"]
        self.assertEqual(found["status"], "problem")
        self.assertIn(f"another libpapi, {self.scratch}", found["finding"])
        self.assertIn(f"export {variable}=", found["command"])
        self.assertFalse((self.scratch / "ran").exists())
        self.assertEqual(self.shell('"$1"', program, **variables).returncode, OTHER)
        cured = self.shell(found["command"] + '; "$0" doctor "$1"; "$1"', program, **variables)
        self.assertIn("loads our libpapi", " ".join(cured.stdout.split()), cured.stderr)
        if not SANITIZED:
            self.assertEqual(cured.returncode, 0, cured.stderr)

    def shell(self, script, argument, **variables):
        env = environment(ASAN_OPTIONS="verify_asan_link_order=0", **variables)
        return subprocess.run(
            ["sh", "-c", script, COMMAND, argument], env=env, capture_output=True, text=True
        )

    def test_another_in_the_path(self):
        self.assert_cured(self.build(self.soname), "LD_LIBRARY_PATH", LD_LIBRARY_PATH=self.scratch)
        self.assertEqual(checks(env={"LD_LIBRARY_PATH": self.scratch})["libpapi"]["status"], "warning")

    def test_another_by_rpath(self):
        if SANITIZED:
            self.skipTest("a sanitized libpapi cannot be preloaded into ldd")
        program = self.build(self.soname, f"-Wl,--disable-new-dtags,-rpath,{self.scratch}")
        self.assert_cured(program, "LD_PRELOAD")

    def test_another_by_runpath_through_a_link(self):
        program = self.build(self.soname, "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
        (self.scratch / "bin").mkdir()
        (self.scratch / "bin/link").symlink_to(program)
        self.assert_cured(self.scratch / "bin/link", "LD_LIBRARY_PATH")

    def test_another_linked_statically(self):
        if SANITIZED or not shutil.which("cc"):
            self.skipTest("this takes cc, and a libpapi without sanitizers")
        (self.scratch / "other.c").write_text(OTHER_SOURCE)
        (self.scratch / "main.c").write_text(
            "int PAPI_is_initialized(); int main() { return PAPI_is_initialized(); }"
        )
        link = 'cd "$1" && cc -static main.c -lpapi -ldl -pthread && ./a.out'
        first = self.shell(
            f'cd "$1" && cc -c other.c && ar cr libpapi.a other.o && {link}', self.scratch, LIBRARY_PATH="."
        )
        self.assertEqual(first.returncode, OTHER)
        found = checks(self.scratch / "a.out", env={"LIBRARY_PATH": "."})["libpapi"]
        self.assertIn("another PAPI linked in", found["finding"])
        self.assertEqual(
            self.shell(f"{found['command']}; {link}", self.scratch, LIBRARY_PATH=".").returncode, 0
        )
        self.assertEqual(checks(self.scratch / "a.out")["libpapi"]["status"], "ok")

    def install_for_all(self):
        """Returns the command, in a copy of the installation that the user nobody can reach."""
        if os.geteuid() or SANITIZED or not all(map(shutil.which, ("setcap", "patchelf"))):
            self.skipTest("this takes root, setcap, patchelf, and a libpapi without sanitizers")
        if os.statvfs(self.scratch).f_flag & os.ST_NOSUID:
            self.skipTest("the folder for temporary files is mounted nosuid")
        self.scratch.chmod(0o755)
        shutil.copytree(STAGE / "lib", self.scratch / "ours/lib", True, shutil.ignore_patterns("*.a"))
        (self.scratch / "ours/bin").mkdir()
        return shutil.copy(COMMAND, self.scratch / "ours/bin")

    def as_nobody(self, *command, **variables):
        return subprocess.run(command, env=environment(**variables), capture_output=True, text=True, **NOBODY)

    def test_a_privileged_program(self):
        command, ours = self.install_for_all(), self.scratch / "ours/lib"

        def verdict():
            report = json.loads(
                self.as_nobody(command, "doctor", "--json", program, LD_LIBRARY_PATH=ours).stdout
            )
            return report["checks"][-1]

        for grant in 'setcap cap_net_raw=ep "$1"', 'chmod g+s "$1"':
            for rpath in self.scratch, "$ORIGIN/ours/lib":
                program = self.build(self.soname, f"-Wl,--enable-new-dtags,-rpath,{rpath}")
                if self.shell(grant, program).returncode:
                    self.skipTest("this file system takes no capabilities")
                self.assertNotIn("ours/lib", self.as_nobody(program, LD_LIBRARY_PATH=ours).stdout)
                self.assertEqual(verdict()["status"], "problem")
                rights = self.shell('getcap "$1"; stat -c %a "$1"', program).stdout
                self.assertEqual(self.shell(verdict()["command"], program).returncode, 0)
                self.assertIn("ours/lib", self.as_nobody(program).stdout)
                self.assertIn("It is privileged", verdict()["finding"])
                self.assertEqual(self.shell('getcap "$1"; stat -c %a "$1"', program).stdout, rights)

    def test_a_privileged_command_says_what_it_loses(self):
        command = self.install_for_all()
        os.chmod(command, 0o2755)
        said = self.as_nobody(command, "stat", "true", PMUSCOPE_TABLES="/none").stderr
        self.assertIn("PMUSCOPE_TABLES is ignored", said)
        self.assertIn("gets no LD_LIBRARY_PATH", said)
        self.assertIn('"privilege"', self.as_nobody(command, "doctor", "--json").stdout)

    def test_another_version(self):
        found = checks(self.build("libpapi.so.6.0"), env={"LD_LIBRARY_PATH": self.scratch})["libpapi"]
        self.assertIn("needs libpapi.so.6.0", found["remedy"])

    def test_ours(self):
        self.assertEqual(checks(STAGE / "bin/papi_avail")["libpapi"]["status"], "ok")
        self.assertEqual(checks(env={"LD_LIBRARY_PATH": STAGE / "lib"})["libpapi"]["status"], "ok")

    def test_none(self):
        self.assertIn("not linked with PAPI", checks("sh")["libpapi"]["finding"])
        self.assertIn("not linked with PAPI", checks(COMMAND)["libpapi"]["finding"])
        self.assertIn("No such file", checks(self.scratch / "none")["libpapi"]["finding"])
        self.assertIn("not a program", checks(self.scratch)["libpapi"]["finding"])


main()
