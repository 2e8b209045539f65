#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""stat loses no report and no file, and its output holds no signal up."""
import csv
import fcntl
import io
import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from command import COMMAND, Case, drain, environment, main, on_terminal, run, wait_for

OLD = "the results of last week\n"
CSV = ["stat", "--csv", "-e", "page-faults"]
# Each row of CSV holds the command, so a long word makes a long report.
LONG = "x" * 3000


def periods(text):
    return [row["period"] for row in csv.DictReader(io.StringIO(text))]


def after_complaint(result):
    complaint, _, report = result.stderr.partition("\n")
    assert complaint.startswith("pmuscope: cannot write"), result.stderr
    return report


def files_of_at_most(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Stat(Case):
    def setUp(self):
        super().setUp()
        self.need("PERF_EVENTS")
        self.old = self.scratch / "old.csv"
        self.old.write_text(OLD)

    def start(self, *arguments, **options):
        process = subprocess.Popen([COMMAND, *arguments], env=environment(), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def assert_untouched(self):
        self.assertEqual(self.old.read_text(), OLD)
        self.assertEqual(list(self.scratch.iterdir()), [self.old])


class Files(Stat):
    def test_a_command_that_cannot_run_changes_nothing(self):
        for name in "old.csv", "new.csv":
            self.assertEqual(run(*CSV, "-o", self.scratch / name, "./mistyped").returncode, 127)
            self.assertEqual(run(*CSV, "-e", "no-such", "-o", self.scratch / name, "true").returncode, 125)
            self.assert_untouched()

    def test_a_program_is_never_taken_for_the_file(self):
        solver = self.scratch / "solver"
        for text in Path(shutil.which("true")).read_bytes(), b"#!/bin/sh\n":
            solver.write_bytes(text)
            for word in "input", "true":
                self.assert_refused(run("stat", "-o", solver, word), 125, "it is a program")
                self.assertEqual(solver.read_bytes(), text)

    def test_the_commands_input_is_never_taken_for_the_file(self):
        self.assert_refused(run("stat", "-o", self.old, "cat", self.old), 125, "given that file")
        with self.old.open() as given:
            self.assert_refused(run("stat", "-o", self.old, "cat", stdin=given), 125, "given that file")
        self.assert_untouched()

    def test_a_full_disk_keeps_the_old_file_and_shows_the_report(self):
        for name in "old.csv", "new.csv":
            result = run(*CSV, "-o", self.scratch / name, "true", LONG, preexec_fn=files_of_at_most(1000))
            self.assert_refused(result, 125, "File too large")
            self.assertEqual(periods(after_complaint(result)), ["total"])
            self.assert_untouched()

    def test_a_disk_that_fills_among_intervals_loses_none(self):
        for name in "old.csv", "new.csv":
            path = self.scratch / name
            result = run(
                *CSV, "-I", "10", "-o", path, "sh", "-c", "sleep 0.2", LONG, preexec_fn=files_of_at_most(5000)
            )
            kept = path.read_text() if path != self.old else ""
            rows = [*csv.DictReader(io.StringIO(kept)), *csv.DictReader(io.StringIO(after_complaint(result)))]
            *intervals, total = rows
            self.assertEqual(total["period"], "total")
            self.assertEqual([row["start"] for row in intervals], ["0"] + [r["end"] for r in intervals[:-1]])
            self.assertEqual(sum(int(row["value"]) for row in intervals), int(total["value"]))
            if path == self.old:
                self.assert_untouched()

    def test_a_stream_that_fails_shows_the_report(self):
        result = run(*CSV, "-o", "/dev/full", "true")
        self.assert_refused(result, 125, "No space left")
        self.assertEqual(periods(after_complaint(result)), ["total"])

        reader, writer = os.pipe()
        os.close(reader)
        result = run(*CSV, "-I", "10", "-o", f"/dev/fd/{writer}", "sleep", "0.1", pass_fds=[writer])
        os.close(writer)
        self.assert_refused(result, 125, "Broken pipe")
        self.assertEqual(periods(after_complaint(result))[-2:], ["interval", "total"])

    def test_a_kill_leaves_the_old_file_and_the_intervals_so_far(self):
        process = self.start(*CSV, "-I", "10", "-o", self.old, "cat", stdin=subprocess.PIPE)
        wait_for(lambda: any("interval" in path.read_text() for path in self.scratch.glob("old.csv.*")))
        process.kill()
        self.assertEqual(self.old.read_text(), OLD)

    def test_a_new_file_shows_intervals_as_they_come(self):
        new = self.scratch / "new.csv"
        process = self.start(*CSV, "-I", "10", "-o", new, "cat", stdin=subprocess.PIPE)
        wait_for(lambda: new.exists() and "interval" in new.read_text())
        process.communicate()
        self.assertEqual(periods(new.read_text())[-1], "total")

    def test_what_another_program_writes_meanwhile_stays(self):
        for path in self.old, self.scratch / "new.csv":
            result = run(*CSV, "-o", path, "sh", "-c", f"echo theirs >{path}")
            self.assert_refused(result, 125, "another program")
            self.assertEqual((path.read_text(), periods(after_complaint(result))), ("theirs\n", ["total"]))

    def test_the_file_keeps_its_permissions_and_owner(self):
        self.old.chmod(0o640)
        if os.geteuid() == 0:
            os.chown(self.old, 12345, 54321)
        before = self.old.stat()
        self.assertEqual(run(*CSV, "-o", self.old, "true").returncode, 0)
        after = self.old.stat()
        self.assertEqual(periods(self.old.read_text()), ["total"])
        self.assertEqual(after.st_mode, 0o100640)
        self.assertEqual((after.st_uid, after.st_gid), (before.st_uid, before.st_gid))
        self.assertEqual(list(self.scratch.iterdir()), [self.old])
        run(*CSV, "-o", self.scratch / "new", "true", preexec_fn=lambda: os.umask(0o027))
        self.assertEqual((self.scratch / "new").stat().st_mode, 0o100640)

    def test_links_stay_links(self):
        symbolic, dangling, hard = (self.scratch / name for name in ("symbolic", "dangling", "hard"))
        symbolic.symlink_to("old.csv")
        dangling.symlink_to("new.csv")
        for link in symbolic, dangling:
            self.assertEqual(run(*CSV, "-o", link, "true", LONG).returncode, 0)
            self.assertTrue(link.is_symlink())
            self.assertEqual(periods(link.resolve().read_text()), ["total"])
        os.link(self.old, hard)
        for word in "shorter", 2 * LONG:
            self.assertEqual(run(*CSV, "-o", hard, "true", word).returncode, 0)
            row, = csv.DictReader(io.StringIO(self.old.read_text()))
            self.assertEqual(row["command"], "true " + word)
        self.assertEqual(len(list(self.scratch.iterdir())), 5)

    def test_the_permissions_of_the_file_decide_and_not_its_folders(self):
        self.old.chmod(0o444)
        self.assert_refused(self.run_as_user(*CSV, "-o", self.old, "true"), 125, "Permission denied")
        self.assertEqual(self.old.read_text(), OLD)
        self.old.chmod(0o666)
        self.scratch.chmod(0o555)
        result = self.run_as_user(*CSV, "-o", self.old, "true")
        self.assertEqual((result.stderr, periods(self.old.read_text())), ("", ["total"]))


class Streams(Stat):
    def test_a_log_is_appended_to(self):
        for name in "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "-", self.old:
            for mode, before in ("a", OLD), ("w", ""):
                with self.subTest(name=name, mode=mode):
                    self.old.write_text(OLD)
                    with self.old.open(mode) as log:
                        self.assertEqual(self.start(*CSV, "-o", name, "echo", "own", stdout=log).wait(), 0)
                        os.write(log.fileno(), b"after\n")
                    self.assertRegex(self.old.read_text(), f'^{before}own\nperiod,.*\n"total",.*\nafter\n$')

    def test_any_inherited_descriptor_serves(self):
        with self.old.open("a") as log:
            run(*CSV, "-o", f"/dev/fd/{log.fileno()}", "true", pass_fds=[log.fileno()])
        self.assertRegex(self.old.read_text(), f"^{OLD}period,")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.assertEqual(self.start(*CSV, "-o", "/dev/stdout", "true", stdout=theirs).wait(), 0)
            self.assertEqual(periods(ours.recv(4096).decode()), ["total"])

    def test_a_fifo_stays_one(self):
        fifo = self.scratch / "fifo"
        os.mkfifo(fifo)
        process = self.start(*CSV, "-o", fifo, "true")
        self.assertEqual((periods(fifo.read_text()), process.wait()), (["total"], 0))
        self.assertTrue(fifo.is_fifo())

    def test_a_pipe_that_does_not_block_gets_all(self):
        reader, writer = os.pipe2(os.O_NONBLOCK)
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        process = self.start(*CSV, "true", 40 * LONG, stderr=writer)
        wait_for(lambda: not select.select([], [writer], [], 0)[1])
        os.close(writer)
        os.set_blocking(reader, True)
        with open(reader) as pipe:
            self.assertEqual((periods(pipe.read()), process.wait()), (["total"], 0))

    def test_a_terminal_obeys_no_label(self):
        label = "a\x1b[2Jb\x9b2Jc\x7f"
        words = "-e", f"page-faults:name={label}", "true", label
        for form in ["--csv"], ["--json"], ["--csv", "-o", "-"], ["--csv", "-o", "/dev/full"], []:
            text = drain(*on_terminal("stat", *form, *words, NO_COLOR=1))[0]
            self.assertRegex(text, r"a\\(x1b|u001B)\[2Jb\\(xc2\\x9b|u009B)2Jc\\(x7f|u007F)")
            self.assertNotRegex(text, "[\x1b\x9b\x7f]")
        self.assertEqual(json.loads(run("stat", "--json", *words).stderr)["counts"][0]["event"], label)

    def test_a_report_on_a_terminal_has_colour_and_one_in_a_file_has_none(self):
        self.assertIn("\x1b[1m", drain(*on_terminal("stat", "true"))[0])
        drain(*on_terminal("stat", "-o", self.old, "true"))
        self.assertRegex(self.old.read_text(), "^[^\x1b]*page-faults[^\x1b]*$")


class Signals(Stat):
    WAITER = (
        "import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [int(sys.argv[1])]); "
        "print(flush=True); "
        "print(signal.sigtimedwait([int(sys.argv[1])], 60).si_signo, flush=True)"
    )

    def start_blocked(self, *arguments):
        """With a report that is larger than its pipe. Returns once that is full."""
        reader, writer = os.pipe()
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        process = self.start(*CSV, *arguments, 40 * LONG, stdout=subprocess.PIPE, stderr=writer)
        pipe = open(reader)
        self.addCleanup(pipe.close)
        wait_for(lambda: not select.select([], [writer], [], 0)[1])
        os.close(writer)
        return process, pipe

    def test_a_signal_passes_while_the_output_blocks(self):
        process, pipe = self.start_blocked("-I", "10", sys.executable, "-c", self.WAITER, "15")
        process.stdout.readline()
        process.terminate()
        self.assertEqual(process.stdout.readline(), b"15\n")
        self.assertEqual((periods(pipe.read())[-1], process.wait()), ("total", 0))

    def test_a_job_that_is_told_to_end_does_so_without_a_reader(self):
        for arguments, status in (["-I", "10", "sh", "-c", "exec sleep 600"], -15), (["true"], 125):
            process, _ = self.start_blocked(*arguments)
            process.terminate()
            self.assertEqual(process.wait(60), status)

    def test_a_signal_ends_the_wait_for_a_fifos_reader(self):
        fifo = self.scratch / "fifo"
        os.mkfifo(fifo)
        process = self.start(*CSV, "-o", fifo, "true")
        wait_for(lambda: Path(f"/proc/{process.pid}/stat").read_text().split()[1:3] == ["(pmuscope)", "S"])
        process.terminate()
        self.assertEqual(process.wait(60), -15)

    def test_no_signal_orphans_the_command(self):
        for name in "XFSZ", "XCPU", "PIPE", "VTALRM", "PROF", "IO", "PWR", "ABRT":
            number = int(getattr(signal, "SIG" + name))
            with self.subTest(name):
                process = self.start(
                    *CSV, sys.executable, "-c", self.WAITER, str(number),
                    stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                )
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.stdout.readline(), f"{number}\n")
                self.assertEqual((periods(process.stderr.read()), process.wait()), (["total"], 0))

    def test_our_own_limit_of_cpu_time_costs_only_intervals(self):
        many = ",".join(["page-faults"] * 256)
        process = self.start(
            "stat", "--json", "-I", "10", "-e", many, "cat",
            stdin=subprocess.PIPE, stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (1, 60)),
        )

        def has_used_a_second():
            while select.select([process.stderr], [], [], 0)[0] and os.read(process.stderr.fileno(), 1 << 16):
                pass
            times = Path(f"/proc/{process.pid}/limits").read_text().splitlines()[1].split()
            return times[3] != "1"  # the kernel raises the limit with each signal

        wait_for(has_used_a_second)
        total = json.loads(process.communicate()[1].splitlines()[-1])
        self.assertEqual((process.returncode, total["period"], total["exit_status"]), (0, "total", 0))
        self.assertIn("limit of CPU time", " ".join(total["notes"]))


main()
