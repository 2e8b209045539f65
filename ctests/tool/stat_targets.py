#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""stat on running processes, all CPUs and single threads; with a delay; and repeated."""
import csv
import json
import os
import signal
import statistics
import subprocess
import sys
from pathlib import Path

from command import COMMAND, WORK, Case, environment, main, run, wait_for

# An interpreter's own faults, for a line of input or a new thread, are far fewer than the pages touched.
NOISE = 400

# For each line "old N" or "new N", a thread that was there, or a new one, touches N pages.
WORKER = """
import concurrent.futures, mmap, sys, threading
def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1
old = concurrent.futures.ThreadPoolExecutor(1)
print(old.submit(threading.get_native_id).result(), flush=True)
for line in sys.stdin:
    who, pages = line.split()
    (old if who == "old" else concurrent.futures.ThreadPoolExecutor(1)).submit(touch, int(pages)).result()
    print(flush=True)
"""

# A second thread executes the arguments.
EXEC_FROM_THREAD = """
import os, sys, threading
threading.Thread(target=os.execvp, args=(sys.argv[1], sys.argv[1:])).start()
threading.Event().wait()
"""

# LeakSanitizer must trace the program that it checks, and so fails in one that is traced already.
TRACEABLE = ["env", "ASAN_OPTIONS=detect_leaks=0"]


def stat(*arguments, status=0):
    result = run("stat", "--json", "-o", "-", *arguments)
    assert result.returncode == status, result.stderr
    return json.loads("{" + result.stdout.partition("{")[2])


def faults(report):
    return [count for count in report["counts"] if count["event"] == "faults"]


class Targets(Case):
    def setUp(self):
        super().setUp()
        self.need("PERF_EVENTS")

    def start(self, *command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = self.enter(subprocess.Popen(command, env=environment(), **pipes, **options))
        self.addCleanup(process.kill)
        return process

    def enter(self, process):
        self.addCleanup(process.__exit__, None, None, None)
        return process

    def worker(self):
        worker = self.start(sys.executable, "-c", WORKER)
        return worker, int(worker.stdout.readline())

    def attach(self, *arguments, **options):
        """Returns once it counts, which its first interval shows."""
        command = COMMAND, "stat", "--json", "-o", "-", "-I", "20", "-e", "faults", *arguments
        watcher = self.start(*command, **options)
        self.assertIn('"interval"', watcher.stdout.readline())
        return watcher

    def tell(self, worker, line):
        print(line, file=worker.stdin, flush=True)
        worker.stdout.readline()

    def total_of(self, watcher):
        reports = [json.loads(line) for line in watcher.stdout]
        self.assertEqual(watcher.wait(60), 0)
        return reports[-1]

    def assert_about(self, count, pages):
        self.assertTrue(pages <= count["value"] < pages + NOISE, count)

    def test_pid_counts_old_and_new_threads_until_it_is_interrupted(self):
        (one, _), (other, _) = self.worker(), self.worker()
        self.tell(one, "old 9000")
        watcher = self.attach("--pid", f"{one.pid},{other.pid},{one.pid}")
        self.tell(one, "old 1000")
        self.tell(one, "new 2000")
        self.tell(other, "old 4000")
        watcher.send_signal(signal.SIGINT)
        report = self.total_of(watcher)
        self.assert_about(faults(report)[0], 7000)
        self.assertEqual((report["target"], report["exit_status"], report["command"]), ("pid", None, []))
        self.assertIsNone(one.poll())

    def test_pid_ends_with_the_process(self):
        worker, _ = self.worker()
        watcher = self.attach("--pid", str(worker.pid))
        self.tell(worker, "new 3000")
        worker.kill()
        self.assert_about(faults(self.total_of(watcher))[0], 3000)

    def test_pid_of_a_process_whose_first_thread_has_ended(self):
        script = "import ctypes, threading; threading.Thread(target=input).start(); "
        pid = self.start(sys.executable, "-c", script + "ctypes.CDLL(None).pthread_exit(0)").pid
        wait_for(lambda: "State:\tZ" in Path(f"/proc/{pid}/status").read_text())
        self.assertNotIn("set-ID", " ".join(stat("--pid", str(pid), "-e", "faults", "true")["notes"]))

    def test_pid_per_thread(self):
        worker, old = self.worker()
        watcher = self.attach("--pid", str(worker.pid), "--per", "thread")
        self.tell(worker, "old 2000")
        watcher.terminate()
        rows = {count["thread"]: count for count in faults(self.total_of(watcher))}
        self.assertEqual(set(rows), {worker.pid, old})
        self.assert_about(rows[old], 2000)
        self.assert_about(rows[worker.pid], 0)

    def test_pid_keeps_the_rows_of_threads_that_have_gone(self):
        worker, old = self.worker()
        options = "--json", "--pid", str(worker.pid), "--per", "thread", "-e", "faults"
        watcher = self.start(COMMAND, "stat", "-o", "-", *options, "cat")
        self.tell(watcher, "so it counts")
        self.tell(worker, "old 2000")
        worker.kill()
        worker.wait()
        rows = {count["thread"]: count for count in faults(json.loads(watcher.communicate()[0]))}
        self.assertEqual(set(rows), {worker.pid, old})
        self.assert_about(rows[old], 2000)
        self.assertTrue(rows[old]["thread_name"])

    def test_pid_ends_when_its_reader_leaves(self):
        watcher = self.attach("--pid", str(self.worker()[0].pid), stderr=subprocess.DEVNULL)
        watcher.stdout.close()
        self.assertEqual(watcher.wait(60), 125)

    def test_pid_outlasts_a_hangup_under_nohup(self):
        worker, _ = self.worker()
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_IGN))
        watcher = self.attach("--pid", str(worker.pid))
        watcher.send_signal(signal.SIGHUP)
        self.assertRaises(subprocess.TimeoutExpired, watcher.wait, 0.3)
        self.tell(worker, "old 2000")
        watcher.terminate()
        self.assert_about(faults(self.total_of(watcher))[0], 2000)

    def test_pid_ends_with_the_process_however_few_descriptors_are_left(self):
        for limit in range(os.cpu_count() + 5, os.cpu_count() + 10):
            with self.subTest(limit):
                target = self.start("cat")
                options = f"--json -o - -I 20 -e faults,faults:u --pid {target.pid}"
                script = f"ulimit -n {limit}; exec {COMMAND} stat {options}"
                watcher = self.start("env", "ASAN_OPTIONS=detect_leaks=0", "sh", "-c", script)
                is_counting = watcher.stdout.readline()
                target.communicate()
                watcher.communicate(timeout=60)
                self.assertEqual(watcher.returncode, 0 if is_counting else 125)

    def test_a_command_only_sets_the_time_for_a_pid(self):
        worker, _ = self.worker()
        self.assert_about(faults(stat("--pid", str(worker.pid), "-e", "faults", WORK, "pages"))[0], 0)

    def test_all_cpus(self):
        self.need("SYSTEM_WIDE")
        report = stat("--all", "--per", "cpu", "-e", "faults", WORK, "pages")
        self.assertEqual(len(faults(report)), os.cpu_count())
        self.assertGreaterEqual(sum(count["value"] for count in faults(report)), 5000)
        self.assertEqual({count["scope"] for count in faults(report)}, {"system"})
        report = stat("--all", "-e", "cpu-clock", "true")
        self.assertLessEqual(report["counts"][0]["value"], 1e9 * report["end"] * os.cpu_count())
        self.assertNotIn("CPUs busy", run("stat", "-a", "-e", "task-clock", "true").stderr)

    def test_a_cpu_that_comes_online_leaves_a_count_by_cpu_partial(self):
        real, online = "/sys/devices/system/cpu/online", self.scratch / "online"
        online.touch()
        # Only the command sees this list, in a mount namespace of its own.
        faked = "unshare", "--mount", "sh", "-c", f'mount --bind {online} {real} && exec "$@"', "-"
        if not {0, 1} <= os.sched_getaffinity(0) or subprocess.run([*faked, "true"]).returncode:
            self.skipTest("this needs CPUs 0 and 1, and the right to mount")
        self.need("SYSTEM_WIDE")

        def count(options, cpus_at_the_end):
            online.write_text("0\n")
            command = "taskset", "-c", "0", "sh", "-c", f"{WORK} pages >&2; echo {cpus_at_the_end} >{online}"
            result = subprocess.check_output(
                [*faked, COMMAND, "stat", "--json", "-o", "-", *options, "-e", "faults", *command],
                env=environment(), timeout=120)
            (row,) = faults(json.loads(result))
            return row

        for options in ["--all"], ["--per", "package"]:
            self.assertGreaterEqual(count(options, "0")["value"], 5000)
            row = count(options, "0-1")
            self.assertIsNone(row["value"])
            self.assertGreaterEqual(row["partial"], 5000)
            self.assertIn("CPU 1 came online", row["reason"])
        self.assertGreaterEqual(count([], "0-1")["value"], 5000)

    def test_a_cgroup_has_its_times_on_each_cpu(self):
        self.need("SYSTEM_WIDE")
        with open("/proc/self/mounts") as mounts:
            if not any("cgroup2" in line or "perf_event" in line for line in mounts):
                self.skipTest("no hierarchy of cgroups with perf events is mounted")
        rows = faults(stat("-G", "/", "--per", "cpu", "-e", "faults", WORK, "pages"))
        self.assertEqual({count["counted"] for count in rows if count["value"]}, {1})

    def test_each_thread_of_a_command_has_its_row(self):
        rows = faults(stat("--per", "thread", "-e", "faults", *TRACEABLE, WORK, "threads"))
        named = {count["thread_name"]: count for count in rows}
        for thousands in 1, 2, 3:
            count = named[f"toucher-{thousands}"]
            # A sanitizer's shadow memory takes faults of its own.
            self.assertTrue(1000 * thousands <= count["value"] < 1000 * (thousands + 1), count)
        self.assertEqual(len({count["thread"] for count in rows}), len(rows))
        self.assertEqual(rows[0]["thread_name"], "work")

    def test_a_thread_that_executes_a_program_keeps_its_row(self):
        command = sys.executable, "-c", EXEC_FROM_THREAD, *TRACEABLE, WORK, "pages"
        rows = faults(stat("--per", "thread", "-e", "faults", *command))
        self.assertEqual([count["thread_name"] == "work" for count in rows], [False, True, True])
        self.assertEqual(len({count["thread"] for count in rows}), 3)

    def test_the_intervals_of_threads_add_up(self):
        script = f"{WORK} threads; sleep 0.1; {WORK} threads"
        output = run(
            "stat", "--json", "-I", "10", "--per", "thread", "-e", "faults", *TRACEABLE, "sh", "-c", script
        ).stderr
        *intervals, total = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
        sums = {}
        for count in (count for report in intervals for count in faults(report)):
            sums[count["thread"]] = sums.get(count["thread"], 0) + count["value"]
        self.assertEqual(sums, {count["thread"]: count["value"] for count in faults(total)})

    def test_a_traced_command_gets_its_signals_and_keeps_its_status(self):
        traced = "--per", "thread", "-e", "faults", "sh", "-c"
        stat(*traced, "trap 'exit 7' USR1; kill -USR1 $$; sleep 5", status=7)
        self.assertEqual(stat(*traced, "kill -TERM $$", status=-signal.SIGTERM)["signal"], signal.SIGTERM)
        report = stat(*traced, "(sleep 0.3; kill -CONT $$) & kill -STOP $$")
        self.assertGreater(report["end"], 0.3)
        self.assert_refused(run("stat", "--per", "thread", "no-such-program"), 127, "cannot run")

    def test_a_delay_skips_the_start(self):
        for split in [], ["--per", "thread"]:
            watcher = self.start(
                COMMAND,
                "stat",
                "--json",
                "-o",
                self.scratch / "report",
                "-I",
                "20",
                "-D",
                "1500",
                *split,
                "-e",
                "faults",
                sys.executable,
                "-c",
                WORKER,
            )
            watcher.stdout.readline()
            self.tell(watcher, "old 5000")
            if (self.scratch / "report").exists():
                self.skipTest("the machine is too busy to start a program within the delay")
            wait_for((self.scratch / "report").exists)
            self.tell(watcher, "old 1000")
            watcher.stdin.close()
            watcher.wait(60)
            report = json.loads((self.scratch / "report").read_text().splitlines()[-1])
            (self.scratch / "report").unlink()
            self.assertTrue(1000 <= sum(count["value"] for count in faults(report)) < 5000, report)
            self.assertTrue(1.5 <= report["start"] < report["end"])

    def test_a_run_that_is_shorter_than_its_delay_has_no_counts(self):
        for split in [], ["--per", "thread"]:
            (count,) = faults(stat("-D", "60000", *split, "-e", "faults", "true"))
            self.assertIsNone(count["value"])
            self.assertIn("delay", count["reason"])

    def test_repeats_give_the_mean_and_the_spread(self):
        log = self.scratch / "log"
        script = f'echo >>{log}; [ "$(wc -l <{log})" != 2 ] || {WORK} pages'
        once = [faults(stat("-e", "faults", "sh", "-c", script))[0]["value"] for _ in range(3)]
        log.unlink()
        report = stat("-r", "3", "-e", "faults", "sh", "-c", script)
        self.assertEqual((report["runs"], log.read_text()), (3, "\n\n\n"))
        self.assertAlmostEqual(faults(report)[0]["value"], statistics.mean(once), delta=NOISE / 4)
        self.assertAlmostEqual(faults(report)[0]["spread"], statistics.stdev(once), delta=NOISE / 4)
        self.assertRegex(run("stat", "-r", "2", "true").stderr, r"(?s)mean of 2 runs.*Spread.*\d%")
        self.assertIsNone(faults(stat("-e", "faults", "true"))[0]["spread"])

    def test_repeats_end_when_a_run_ends_otherwise(self):
        flag = self.scratch / "flag"
        report = stat("-r", "9", "sh", "-c", f"! [ -e {flag} ] && touch {flag}", status=1)
        self.assertEqual(report["runs"], 2)
        self.assertIn("ended otherwise", " ".join(report["notes"]))
        self.assertEqual(stat("-r", "3", "false", status=1)["runs"], 3)

    def test_repeats_end_with_the_process(self):
        pid = self.worker()[0].pid
        script = f"kill -9 {pid}; while grep -L '^State:.Z' /proc/{pid}/task/*/status | grep -q .; do :; done"
        report = stat("-r", "9", "--pid", str(pid), "-e", "faults", "sh", "-c", script + " 2>/dev/null")
        self.assertEqual(report["runs"], 1)
        self.assertIn("The process ended", " ".join(report["notes"]))
        self.assertNotIn("set-ID", " ".join(report["notes"]))

    def test_repeats_say_that_a_run_was_interrupted(self):
        flag = self.scratch / "flag"
        script = f"[ -e {flag} ] || exec touch {flag}; "
        script += "trap 'exit 0' TERM; kill $PPID; while sleep 0.05; do :; done"
        report = stat("-r", "9", "sh", "-c", script)
        self.assertEqual(report["runs"], 2)
        self.assertIn("interrupted", " ".join(report["notes"]))

    def test_each_run_starts_as_the_first(self):
        # The first 28 signals: the C library has two of the later ones for itself.
        show = "grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -c18-; ulimit -Sn"
        script = f'trap "" HUP; ulimit -Sn 500; sh -c "{show}"; exec {COMMAND} stat -r 2 sh -c "{show}"'
        lines = subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout.splitlines()
        self.assertEqual(lines, lines[:3] * 3)

    def test_csv_names_the_thread_and_the_version(self):
        output = run("stat", "--csv", "--per", "thread", "-e", "faults", "true").stderr
        (row,) = csv.DictReader(output.splitlines())
        self.assertEqual((row["thread_name"], row["version"]), ("true", run("--version").stdout.split()[1]))

    def test_mistakes(self):
        for arguments, words in (
            ([], "needs a COMMAND"),
            (["-p", "1234"], "--pid 1234"),
            (["--pid", "12x"], "process ids"),
            (["--pid", "1,"], "process ids"),
            (["--pid", "2147483647"], "no process 2147483647"),
            (["--pid", "1", "--all"], "choose one"),
            (["-G", "", "true"], "empty name"),
            (["-a", "--per", "thread"], "--per thread needs"),
            (["-a", "-r", "2"], "--repeat needs"),
            (["-r", "0", "true"], "from 1 to 1000"),
            (["-r", "2", "-I", "100", "true"], "neither"),
            (["-D", "-1", "true"], "whole milliseconds"),
            (["-e", "net:::lo:rx:byte", "true"], "PAPI's component net"),
        ):
            with self.subTest(arguments):
                self.assert_refused(run("stat", *arguments), 125, words)


main()
