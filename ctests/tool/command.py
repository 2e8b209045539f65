# SPDX-License-Identifier: BSD-3-Clause
"""What the tests of the pmuscope command share. They run from the top of a build tree."""
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("top_builddir", ".")).resolve()
STAGE = BUILD / "papi/stage"
COMMAND = str(STAGE / "bin/pmuscope")
WORK = str(BUILD / "ctests/tool/work")

RANK_WORDS = ("PMI", "OMPI_", "SLURM_", "MV2_", "MVP_", "MPI_", "PALS_", "ALPS_", "FLUX_", "PBS_", "LSB_")
AWKWARD = ['a "quoted" word', "it's", "one,two", "two\nlines", "=1+1", "back\\slash", "\x1b[31m", "größe"]


def environment(**variables):
    """The caller's, without what would change the command's answers."""
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PMUSCOPE_", "LD_LIBRARY_PATH", "NO_COLOR") + RANK_WORDS)
    }
    return {**clean, **{name: str(value) for name, value in variables.items()}}


def run(*arguments, env=None, **options):
    return subprocess.run(
        [COMMAND, *arguments],
        env=environment(**(env or {})),
        capture_output=True,
        timeout=120,
        **{"encoding": "utf-8", **options},
    )


def ask(verb, *arguments, **options):
    """The verb's JSON."""
    result = run(verb, "--json", *arguments, **options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def checks(*arguments, **options):
    """doctor's findings, by name."""
    return {check["check"]: check for check in ask("doctor", *arguments, **options)["checks"]}


def on_terminal(*arguments, **variables):
    pid, terminal = pty.fork()
    if not pid:
        os.execve(COMMAND, [COMMAND, *arguments], environment(**{"TERM": "xterm", **variables}))
    return pid, terminal


def drain(pid, terminal):
    """What is left to read from the terminal, and the status as wait() gives it."""
    text = b""
    try:
        while chunk := os.read(terminal, 4096):
            text += chunk
    except OSError:
        pass
    os.close(terminal)
    return text.decode(), os.waitpid(pid, 0)[1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Case(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def machine(self, name, *lines):
        """The environment that describes one of ctests/machines."""
        root = Path(tempfile.mkdtemp(dir=self.scratch)) / name
        subprocess.run([sys.executable, SOURCE / "ctests/machines/expand", name, root, *lines], check=True)
        return {"PMUSCOPE_SYSROOT": root}

    def run_as_user(self, *arguments):
        """As nobody, if we are root. That user may not reach the build, and so gets a copy of the command."""
        if os.geteuid():
            return run(*arguments)
        self.scratch.chmod(self.scratch.stat().st_mode | 0o055)
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            command = shutil.copy(COMMAND, folder)
            options = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": folder, "env": environment()}
            if subprocess.run([command, "caps", "PERF_EVENTS"], capture_output=True, **options).returncode:
                self.skipTest("an ordinary user can count nothing")
            return subprocess.run(
                [command, *arguments], capture_output=True, text=True, timeout=120, **options
            )

    def need(self, capability):
        status = run("caps", capability).returncode
        self.assertIn(status, (0, 1))
        if status:
            self.skipTest(f"this user lacks {capability}")

    def need_perf(self):
        if not shutil.which("perf") or subprocess.run(["perf", "--version"], capture_output=True).returncode:
            self.skipTest("perf is not installed")

    def assert_refused(self, result, status, words):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(words, result.stderr)


def main():
    result = unittest.main(exit=False, verbosity=2).result
    if result.wasSuccessful() and len(result.skipped) >= result.testsRun:  # setUpClass runs no test
        print("skipped:", result.skipped[0][1])
        sys.exit(77)
    sys.exit(not result.wasSuccessful())
