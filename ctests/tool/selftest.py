#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""What "pmuscope selftest" does with no counter: the ceilings, and the description of the machine."""
import json
import os
import re
import resource
from pathlib import Path

from command import Case, ask, main, run
from jobs import count, lines, stat

CPUINFO = Path("/proc/cpuinfo").read_text()


def cpuinfo(key):
    line = re.search(rf"^{key}\s*: (.*)", CPUINFO, re.MULTILINE)
    return line and line[1].strip()


def on_cpu(cpu):
    return lambda: os.sched_setaffinity(0, {cpu})


class Described(Case):
    def test_the_machine_is_described(self):
        cpu, system, versions = max(os.sched_getaffinity(0)), os.uname(), ask("--version")
        answer = ask("selftest", "HW_INT", preexec_fn=on_cpu(cpu))

        def setting(path, convert):
            return convert(Path(path).read_text().strip()) if Path(path).exists() else None

        expected = {
            "version": versions["pmuscope"],
            "papi": versions["papi"],
            "libpfm4": versions["libpfm4"],
            "host": system.nodename,
            "architecture": system.machine,
            "kernel": system.release,
            "microcode": cpuinfo("microcode"),
            "smt": setting("/sys/devices/system/cpu/smt/active", lambda text: text == "1"),
            "watchdog": bool(setting("/proc/sys/kernel/nmi_watchdog", int)),
            "paranoid": setting("/proc/sys/kernel/perf_event_paranoid", int),
            "governor": setting(f"/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor", str),
            "affinity": str(cpu),
        }
        if system.machine == "x86_64":
            expected.update(processor=cpuinfo("model name"), hypervisor="hypervisor" in cpuinfo("flags"))
        self.assertEqual({name: answer[name] for name in expected}, expected)
        self.assertTrue(answer["processor"])

    def test_naming_a_concept_leaves_out_the_ceilings(self):
        ceilings = ask("selftest", "HW_INT")["ceilings"]
        self.assertEqual(ceilings.pop("reason"), "concepts were named")
        self.assertIn("bandwidth", ceilings)
        self.assertEqual(set(ceilings.values()), {None})


class WithoutPmu(Case):
    def setUp(self):
        super().setUp()
        if not run("caps", "HARDWARE_COUNTERS").returncode:
            self.skipTest("this machine has a PMU")

    def test_the_ceilings_are_measured_and_pass_nothing(self):
        answer = ask("selftest")
        ceilings = answer["ceilings"]
        self.assertEqual(answer["result"], "not measured")
        self.assertEqual(ceilings["threads"], len(os.sched_getaffinity(0)))
        self.assertGreater(min(ceilings["flop_rate"], ceilings["single_flop_rate"]), 0)
        (self.scratch / "node.json").write_text(json.dumps(answer))
        report = ask("report", "-", self.scratch / "node.json", input=lines(stat(0, [count("cs", 1)])))
        for name in "bandwidth", "flop_rate", "single_flop_rate":
            self.assertEqual(report["ceilings"][name], ceilings[name])
        flags = set((cpuinfo("flags") or "").split())
        if {"avx2", "fma"} <= flags:
            self.assertEqual(ceilings["vector"], "AVX-512" if "avx512f" in flags else "AVX2+FMA")
        if "memory left" in (ceilings["reason"] or ""):
            self.skipTest(ceilings["reason"])
        self.assertEqual(ceilings["bandwidth"], max(ceilings["streams"].values()))
        self.assertGreaterEqual(ceilings["array_bytes"], 4 * ceilings["cache_bytes"])

    def test_arithmetic_is_measured_where_arrays_do_not_fit(self):
        def confine():
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
            resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

        if run("--version", preexec_fn=confine).returncode:
            self.skipTest("a sanitizer's memory does not fit the limit")
        result = run("selftest", preexec_fn=confine)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"Double precision +[\d.]+ +GFLOP/s")
        self.assertNotIn("GB/s", result.stdout)
        self.assertRegex(result.stdout, r"Bandwidth not measured: .* MiB")
        self.assertIn("Result: not measured", result.stdout)

    def test_named_traffic_says_why_it_is_not_measured(self):
        answer = ask("selftest", "MEM_BYTES")
        self.assertEqual(answer["result"], "not measured")
        self.assertEqual([concept["concept"] for concept in answer["shared"]], ["MEM_BYTES"])
        self.assertTrue(answer["shared"][0]["reason"])


main()
