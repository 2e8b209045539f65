#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""stat on this kernel's software events."""
import csv
import io
import json
import os
import shlex
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

from command import AWKWARD, COMMAND, WORK, Case, ask, drain, environment, main, on_terminal, run

PAGES = 5000  # that "work pages" touches
CAP_KILL = 5
CPU = min(os.sched_getaffinity(0))


def report(*arguments, **options):
    result = run("stat", "--json", *arguments, **options)
    assert result.stderr.startswith("{"), result.stderr
    return json.loads(result.stderr)


def values(*arguments):
    return [count["value"] for count in report(*arguments)["counts"]]


class Stat(Case):
    def setUp(self):
        super().setUp()
        self.need("PERF_EVENTS")


class Counts(Stat):
    def test_known_faults_in_a_child(self):
        busy, idle = (values("-e", "page-faults:u", WORK, job)[0] for job in ("pages", "nothing"))
        self.assertAlmostEqual(
            busy - idle, PAGES, delta=PAGES / 5 if "sanitize" in os.getenv("CFLAGS", "") else 30
        )

    def test_agrees_with_perf_over_the_same_run(self):
        self.need("KERNEL_COUNTING")
        self.need_perf()
        events = "page-faults,minor-faults,context-switches,task-clock"
        script = f"for i in $(seq 40); do {WORK} pages; sleep 0.001; done"
        ours = self.scratch / "ours"
        result = subprocess.run(
            [
                "perf",
                "stat",
                "-x,",
                "-e",
                events,
                COMMAND,
                "stat",
                "--json",
                "-o",
                ours,
                "-e",
                events,
                "sh",
                "-c",
                script,
            ],
            capture_output=True,
            text=True,
            env=environment(),
        )
        theirs = [float(line.split(",")[0]) for line in result.stderr.splitlines()[-4:]]
        theirs[3] *= 1e6
        for count, whole in zip(json.loads(ours.read_text())["counts"], theirs):
            print(count["event"], count["value"], "perf:", whole)
            # perf counts our own process too.
            self.assertLessEqual(count["value"], whole * 1.001)
            self.assertGreater(count["value"], whole * (0.98 if "faults" in count["event"] else 0.8))

    def test_parts_add_up(self):
        cpu = max(os.sched_getaffinity(0))
        counts = report(
            "--per",
            "cpu",
            "-e",
            "page-faults",
            WORK,
            "pages",
            preexec_fn=lambda: os.sched_setaffinity(0, {cpu}),
        )["counts"]
        busy = [count for count in counts if count["value"]]
        self.assertEqual(len(counts), os.cpu_count())
        self.assertEqual([(count["domain"], count["counted"]) for count in busy], [("cpu", 1)])
        self.assertGreater(busy[0]["value"], PAGES)

    def test_intervals_add_up(self):
        result = run(
            "stat",
            "--json",
            "-I",
            "20",
            "-e",
            "page-faults",
            "sh",
            "-c",
            f"{WORK} pages; sleep 0.2; {WORK} pages",
        )
        *intervals, total = map(json.loads, result.stderr.splitlines())
        self.assertGreater(len(intervals), 2)
        self.assertEqual([each["start"] for each in intervals[1:]], [each["end"] for each in intervals[:-1]])
        self.assertEqual(sum(each["counts"][0]["value"] for each in intervals), total["counts"][0]["value"])
        self.assertGreater(total["counts"][0]["value"], 2 * PAGES)

    def test_default_events_and_their_ratio(self):
        total = report(WORK, "pages")
        counts = {count["event"]: count for count in total["counts"]}
        self.assertGreater(counts["page-faults"]["value"], PAGES)
        self.assertAlmostEqual(
            counts["task-clock"]["ratio"]["value"],
            counts["task-clock"]["value"] / 1e9 / total["end"],
            places=5,
        )
        table = run("stat", WORK, "pages").stderr
        self.assertRegex(table, r"\npage-faults +\d+,\d{3} +100%\n")
        self.assertNotIn("not supported", table)

    def test_every_form_of_a_name(self):
        counts = values("-e", "page-faults, perf::FAULTS", "-e", "perf_event:::perf::PAGE-FAULTS", "true")
        self.assertEqual(counts, [counts[0]] * 3)
        self.assertGreater(counts[0], 0)


class SpecialPrograms(Stat):
    """The kernel takes the counters off a process that executes one of these."""

    def copy(self, name, mode):
        path = shutil.copy(shutil.which("true"), self.scratch / name)
        path.chmod(mode)
        return path

    def need_set_id(self):
        if os.geteuid() or os.statvfs(self.scratch).f_flag & os.ST_NOSUID:
            self.skipTest("it takes root, and a file system that honours set-ID programs")
        if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("this process can gain no privileges")

    def check_not_counted(self, program):
        if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
            self.skipTest("with fs.suid_dumpable=1 the kernel leaves the counters on")
        script = self.scratch / "script"
        script.write_text(f"#!/bin/sh\nexec {program}\n")
        script.chmod(0o755)
        for command in [program], [script], ["sh", "-c", f"for i in 1 2 3; do env true; done; {program}; :"]:
            with self.subTest(command):
                result = self.run_as_user("stat", "--json", "-e", "page-faults,task-clock", *command)
                self.assertEqual(result.returncode, 0, result.stderr)
                counts = json.loads(result.stderr)["counts"]
                self.assertEqual([(count["value"], count["counted"]) for count in counts], [(None, None)] * 2)
                self.assertIn(f"took the counters off '{program.name}'", counts[0]["reason"])
                self.assertEqual(counts[0]["partial"] is None, command == [program])

    def test_execute_only(self):
        self.check_not_counted(self.copy("secret", 0o111))

    def test_set_user_id(self):
        self.need_set_id()
        self.check_not_counted(self.copy("setuid", 0o4755))

    def test_one_that_another_thread_of_a_running_process_starts(self):
        self.need_set_id()
        if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
            self.skipTest("with fs.suid_dumpable=1 the kernel leaves the counters on")
        program = self.copy("setuid", 0o755)
        os.chown(program, 65534, -1)
        program.chmod(0o4755)
        os.mkfifo(fifo := self.scratch / "fifo")
        # cat opens the FIFO once stat counts, and reads it until the program has ended.
        script = "import subprocess, sys, threading\n"
        script += "def work(): subprocess.run(sys.argv[1], stdout=open(sys.argv[2], 'w'))\n"
        script += "threading.Thread(target=work).start(); print(flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script, program, fifo], **pipes) as process:
            process.stdout.readline()
            result = run("stat", "--json", "-e", "faults", "--pid", str(process.pid), "cat", fifo)
            process.kill()
        self.assertIn("took the counters off 'setuid'", json.loads(result.stderr)["counts"][0]["reason"])

    def test_set_group_id(self):
        self.need_set_id()
        self.check_not_counted(self.copy("setgid", 0o2755))

    def test_file_capabilities(self):
        self.need_set_id()
        program = self.copy("capable", 0o755)
        try:
            capabilities = struct.pack("<5I", 0x02000001, 1 << CAP_KILL, 0, 0, 0)
            os.setxattr(program, "security.capability", capabilities)
        except OSError as error:
            self.skipTest(f"no file can be given a capability: {error}")
        self.check_not_counted(program)

    def test_the_table_and_csv_say_why(self):
        self.check_not_counted(program := self.copy("secret", 0o111))
        table = self.run_as_user("stat", "-e", "page-faults", program).stderr
        self.assertRegex(
            table, r"page-faults +not counted +-\n\nNot counted \(page-faults\): the kernel took"
        )
        row, = csv.DictReader(io.StringIO(self.run_as_user("stat", "--csv", "-e", "faults", program).stderr))
        self.assertEqual(row["value"], "")
        self.assertIn("'secret'", row["reason"])

    def test_one_that_changes_no_id_is_counted(self):
        self.assertGreater(values("-e", "page-faults", self.copy("own", 0o6755))[0], 0)

    def test_many_ordinary_programs_are_counted(self):
        loop = "for i in $(seq 300); do env true; done"
        self.assertGreater(values("-e", "page-faults", "sh", "-c", f"{loop} & {loop} & {loop}; wait")[0], 900)

    def test_execs_that_went_unseen_are_noted_and_blame_no_program(self):
        loop = "kill -STOP $PPID; for i in $(seq 1000); do env true; done; kill -CONT $PPID"
        total = report(
            "-e", "page-faults", "sh", "-c", loop, preexec_fn=lambda: os.sched_setaffinity(0, {CPU})
        )
        self.assertGreater(total["counts"][0]["value"], 1000)
        self.assertIn("its part may be missing", " ".join(total["notes"]))


class Refusals(Stat):
    def test_the_command_does_not_run(self):
        for options, words in [
            (["-e", "page-fualts"], "near misses: perf::PAGE-FAULTS"),
            (["-e", "net:::lo:rx:byte"], "belongs to PAPI's component net"),
            (["-e", "page-faults,,cs"], "empty name"),
            (["-e", ",".join(["page-faults"] * 257)], "more than 256"),
            (["-e", "cpu/event=1,umask=2"], "two slashes"),
            (["-e", "{faults,cs"], "lacks its '}'"),
            (["-e", "{faults,{cs}}"], "cannot hold another"),
            (["-e", "{faults,cs}u"], "only modifiers"),
            (["-e", "{faults,}:u"], "empty name"),
            (["-e", "faults,duration_time"], "leave it out"),
            (["-e", "=a\nb"], "=a\\x0ab"),
            (["-I", "0"], "not '0'"),
            (["-I", "1e3"], "not '1e3'"),
            (["-I", "9" * 30], "milliseconds"),
            (["--per", "rack"], "not 'rack'"),
            (["--csv", "--json"], "one of"),
            (["-o", self.scratch / "none/report"], "cannot write"),
            (["-o", self.scratch / "report.%r"], "no launcher"),
        ]:
            with self.subTest(options):
                self.assert_refused(run("stat", *options, "touch", self.scratch / "ran"), 125, words)
                self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_command_that_cannot_run(self):
        self.assert_refused(run("stat", self.scratch / "none"), 127, "No such file")
        self.assert_refused(run("stat", self.scratch), 126, "Permission denied")

    def test_a_report_that_cannot_be_written(self):
        self.assert_refused(run("stat", "-o", "/dev/full", "true"), 125, "cannot write")
        self.assert_refused(run("stat", "-o", "/dev/full", "false"), 1, "cannot write")


class Transparency(Stat):
    def test_exit_status(self):
        for status in 0, 3, 255:
            result = run(
                "stat",
                "--json",
                "sh",
                "-c",
                f"exit {status}",
                preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
            )
            self.assertEqual((result.returncode, json.loads(result.stderr)["exit_status"]), (status, status))

    def test_death_by_a_signal(self):
        for number in signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGSEGV:
            result = run("stat", "--json", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$")
            self.assertEqual((result.returncode, json.loads(result.stderr)["signal"]), (-number, number))

    def test_signals_reach_the_command(self):
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGRTMIN + 1:
            script = (
                f"import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [{int(number)}]); "
                f"print(flush=True); sys.exit(signal.sigtimedwait([{int(number)}], 20).si_signo)"
            )
            with subprocess.Popen(
                [COMMAND, "stat", sys.executable, "-c", script],
                env=environment(),
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as process:
                process.stdout.readline()
                process.send_signal(number)
                self.assertIn("page-faults", process.stderr.read())
            self.assertEqual(process.returncode, number)

    def test_control_c_arrives_once(self):
        script = (
            "import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print(flush=True); "
            "signal.sigtimedwait([2], 20); sys.exit(8 if signal.sigtimedwait([2], 0.3) else 7)"
        )
        pid, terminal = on_terminal("stat", sys.executable, "-c", script)
        os.read(terminal, 1)
        os.write(terminal, b"\x03")
        text, status = drain(pid, terminal)
        self.assertEqual(status, 7 << 8)
        self.assertIn("page-faults", text)

    def test_the_command_inherits_nothing_of_ours(self):
        for command in (
            ["grep", "^Sig[BI]", "/proc/self/status"],
            ["ls", "/proc/self/fd"],
            ["sh", "-c", "ulimit -n; cat"],
        ):
            alone = subprocess.run(command, input="text", capture_output=True, text=True)
            self.assertEqual(
                run("stat", "-o", self.scratch / "report", *command, input="text").stdout, alone.stdout
            )


class Reports(Stat):
    def test_words_stay_text_in_json(self):
        self.assertEqual(report("true", *AWKWARD, "--csv", "")["command"], ["true", *AWKWARD, "--csv", ""])
        self.assertEqual(report("true", b"caf\xe9")["command"], ["true", "caf\ufffd"])

    def test_a_line_feed_ends_each_record_of_csv(self):
        text = run("stat", "--csv", "-o", "-", "-e", "page-faults,task-clock", "true", encoding=None).stdout
        self.assertEqual((text.count(b"\n"), text.count(b"\r"), text[-1:]), (3, 0, b"\n"))

    def test_words_stay_text_in_csv(self):
        labels = AWKWARD + ["+1", "-1", "@x", "\t=x"]
        program = self.scratch / "=cmd|x"
        program.symlink_to(shutil.which("true"))
        events = ",".join(
            "page-faults:name=" + label.replace("\\", "\\\\").replace(",", "\\,") for label in labels
        )
        text = run("stat", "--csv", "-o", "-", "-e", events, program, *AWKWARD).stdout
        rows = list(csv.DictReader(io.StringIO(text)))
        self.assertEqual(
            [row["event"] for row in rows],
            ["'" + label if label[0] in "=+-@\t" else label for label in labels],
        )
        self.assertEqual(shlex.split(rows[0]["command"]), [str(program), *AWKWARD])
        self.assertEqual(
            [count["event"] for count in ask("stat", "-o", "-", "-e", events, "true")["counts"]], labels
        )

        (self.scratch / "=1+1").symlink_to(shutil.which("true"))
        text = run("stat", "--csv", "-e", "page-faults", "=1+1", env={"PATH": self.scratch}).stderr
        self.assertEqual(next(csv.DictReader(io.StringIO(text)))["command"], "'=1+1")

    def test_a_terminal_is_shown_control_characters(self):
        table = run("stat", "-e", "page-faults:name=\x1b[2J", "true", "\x1b[31m").stderr
        self.assertNotIn("\x1b", table)
        self.assertIn("\\x1b[2J", table)


main()
