#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""doctor PROGRAM: which PAPI a program gets. Each remedy is carried out."""
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from command import COMMAND, STAGE, Case, ask, checks, environment, main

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
RUNPATH = "-Wl,--enable-new-dtags,-rpath,"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Libpapi(Case):
    def setUp(self):
        super().setUp()
        self.soname = "libpapi.so." + ".".join(ask("--version")["papi"].split(".")[:2])

    def compile(self, output, source, *flags):
        compiler = shutil.which("cc") or self.skipTest("there is no cc")
        output.parent.mkdir(exist_ok=True)
        command = [compiler, "-xc", "-", "-xnone", *flags, "-o", output]
        subprocess.run(command, input=source, text=True, check=True)
        return output

    def library(self, path, source, *flags):
        return self.compile(path, source, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *flags)

    def build(self, soname, *flags):
        """A program that leaves a file and names its libpapi if it runs, linked with another libpapi."""
        other = self.library(self.scratch / soname, OTHER_SOURCE)
        return self.compile(self.scratch / "a program", PROGRAM_SOURCE % self.scratch, other, "-ldl", *flags)

    def build_with_tool(self, tool_flags, *flags):
        """The same, but only the library of a tool calls PAPI."""
        source = (PROGRAM_SOURCE % self.scratch).replace("main", "measure")
        tool = self.library(self.scratch / "tool/libtool.so", source, *tool_flags, "-ldl")
        caller = "int measure(); int main() { return measure(); }"
        return self.compile(self.scratch / "a program", caller, tool, *flags)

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
        program = self.build(self.soname, RUNPATH + "$ORIGIN")
        (self.scratch / "bin").mkdir()
        (self.scratch / "bin/link").symlink_to(program)
        self.assert_cured(self.scratch / "bin/link", "LD_LIBRARY_PATH")

    def test_another_preloaded_by_its_plain_name(self):
        if SANITIZED:
            self.skipTest("a sanitized libpapi cannot be preloaded into ldd")
        program = self.build(self.soname)
        (self.scratch / "libpapi.so").symlink_to(self.soname)
        self.assert_cured(program, "LD_PRELOAD", LD_PRELOAD=self.scratch / "libpapi.so")

    def test_a_remedy_leaves_the_current_folder_out_of_the_path(self):
        found = checks(self.build(self.soname), env={"LD_LIBRARY_PATH": ""})["libpapi"]
        self.assertEqual(shlex.split(found["command"]), ["export", f"LD_LIBRARY_PATH={STAGE}/lib"])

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

    def assert_cured_with_privilege(self, command, build):
        """The user's LD_LIBRARY_PATH has our folder and the tool's."""
        folders = f"{self.scratch}/ours/lib:{self.scratch}/tool"

        def verdict():
            report = self.as_nobody(command, "doctor", "--json", program, LD_LIBRARY_PATH=folders).stdout
            return json.loads(report)["checks"][-1]

        for grant in 'setcap "cap_net_raw=ep cap_kill=ei" "$1"', 'chmod g+s "$1"':
            program = build()
            if self.shell(grant, program).returncode:
                self.skipTest("this file system takes no capabilities")
            self.assertNotIn("ours/lib", self.as_nobody(program, LD_LIBRARY_PATH=folders).stdout)
            found = verdict()
            self.assertEqual(found["status"], "problem")
            rights = self.shell('getcap "$1"; stat -c %a "$1"', program).stdout
            self.assertEqual(self.shell(found["command"], program).returncode, 0)
            ran = self.as_nobody(program)
            self.assertIn("ours/lib", ran.stdout, (found, ran))
            self.assertIn("It is privileged", verdict()["finding"])
            self.assertEqual(self.shell('getcap "$1"; stat -c %a "$1"', program).stdout, rights)

    def test_a_privileged_program(self):
        command = self.install_for_all()
        for rpath in self.scratch, "$ORIGIN/ours/lib":
            self.assert_cured_with_privilege(command, lambda: self.build(self.soname, RUNPATH + str(rpath)))

    def test_a_privileged_program_behind_a_link(self):
        command, link = self.install_for_all(), self.scratch / "link"
        program = self.build(self.soname, RUNPATH + str(self.scratch))
        link.symlink_to(program)
        if self.shell('setcap cap_kill=ep "$1"', program).returncode:
            self.skipTest("this file system takes no capabilities")
        report = json.loads(self.as_nobody(command, "doctor", "--json", link).stdout)
        self.assertEqual(self.shell(report["checks"][-1]["command"], link).returncode, 0)
        self.assertIn("ours/lib", self.as_nobody(link).stdout)
        self.assertIn("cap_kill", self.shell('getcap "$1"', program).stdout)

    def test_grants_that_give_no_privilege(self):
        command, ours = self.install_for_all(), {"LD_LIBRARY_PATH": self.scratch / "ours/lib"}
        for grant in 'chmod 2745 "$1"', 'setcap -n 1000 cap_kill=ep "$1"':
            program = self.build(self.soname, RUNPATH + str(self.scratch))
            if self.shell(grant, program).returncode:
                self.skipTest("this file system takes no capabilities")
            self.assertIn("ours/lib", self.as_nobody(program, **ours).stdout)
            report = json.loads(self.as_nobody(command, "doctor", "--json", program, **ours).stdout)
            self.assertEqual(report["checks"][-1]["status"], "ok")

    def test_a_privileged_program_with_a_tool(self):
        command, other = self.install_for_all(), self.library(self.scratch / self.soname, OTHER_SOURCE)
        for papi, tool in [
            (self.scratch, self.scratch / "tool"),
            (self.scratch, "/nowhere"),
            (self.scratch / "ours/lib", "$ORIGIN/tool"),
        ]:
            with self.subTest(papi=papi, tool=tool):
                self.assert_cured_with_privilege(
                    command, lambda: self.build_with_tool([other, RUNPATH + str(papi)], RUNPATH + str(tool))
                )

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

    def test_preloading_ours_hides_no_other(self):
        if SANITIZED:
            self.skipTest("a sanitized libpapi cannot be preloaded into ldd")
        env = {"LD_PRELOAD": STAGE / "lib" / self.soname, "LD_LIBRARY_PATH": self.scratch}
        program = self.build("libpapi.so.6.0")
        self.assertIn("must not be preloaded", checks(program, env=env)["libpapi"]["remedy"])
        program = self.compile(self.scratch / "linked", OTHER_SOURCE + "int main() {}")
        self.assertIn("another PAPI linked in", checks(program, env=env)["libpapi"]["finding"])

    def test_another_inside_a_tool(self):
        (self.scratch / "other.c").write_text(OTHER_SOURCE)
        program = self.build_with_tool([self.scratch / "other.c"])
        self.assertIn("cannot start, as it finds no libtool.so", checks(program)["libpapi"]["finding"])
        found = checks(program, env={"LD_LIBRARY_PATH": self.scratch / "tool"})["libpapi"]
        self.assertIn("libtool.so has another PAPI linked in", found["finding"])

    def test_what_is_no_program(self):
        file, start = self.scratch / "file", Path(COMMAND).read_bytes()[:4096]
        for content, words in [
            (b"#!/bin/sh\n", "is a script"),
            (b"int main() {}\n" * 9, "not a program"),
            (start[:18] + b"\x02\x00" + start[20:], "not a program of this machine"),  # SPARC's
            (start, "its file is cut off"),
            (start[:100], "its file is cut off"),
        ]:
            file.write_bytes(content)
            self.assertIn(words, checks(file)["libpapi"]["finding"])

    def test_a_program_without_its_loader(self):
        program = self.build(self.soname, "-Wl,--dynamic-linker=/nowhere/ld.so")
        found = checks(program, env={"LD_LIBRARY_PATH": STAGE / "lib"})["libpapi"]
        self.assertIn("cannot start, as there is no /nowhere/ld.so", found["finding"])

    def test_ours(self):
        self.assertEqual(checks(STAGE / "bin/papi_avail")["libpapi"]["status"], "ok")
        self.assertEqual(checks(env={"LD_LIBRARY_PATH": STAGE / "lib"})["libpapi"]["status"], "ok")

    def test_none(self):
        self.assertIn("not linked with PAPI", checks("sh")["libpapi"]["finding"])
        self.assertIn("not linked with PAPI", checks(COMMAND)["libpapi"]["finding"])
        self.assertIn("No such file", checks(self.scratch / "none")["libpapi"]["finding"])
        self.assertIn("not a program", checks(self.scratch)["libpapi"]["finding"])


main()
