#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""perf's spellings in the command, and their encodings beside those of perf itself."""
import json
import os
import re
import shutil
import subprocess

from command import WORK, Case, ask, main, run

CORE_NAMES = """
    cpu/event=0xc7,umask=0x01/ cpu/event=0xc3,umask=1,edge,cmask=1,period=100003,name='CLEARS:c1'/
    cpu/event=0xb7,umask=0x01,offcore_rsp=0x10003C0001/ cpu/inv,event=0xb1,umask=2,cmask=010/ cpu/r1a8/
    cpu/config=0x1b7,config1=7/ cpu/mem-loads/ cpu/branch-misses,cmask=2/ r1a8 msr/tsc/ cycles/period=9/
    cpu/cmask=1,r1a8/ cpu/edge,config=0x1c3/
    cs faults migrations LLC-load l1d-write-miss L1-dcache dTLB-misses node-speculative-read btb-refs
    Instruction-TLB-load-miss L1-icache-prefetch-misses
""".split()
UNCORE_NAMES = """
    uncore_imc/cas_count_read/ imc/event=4,umask=0xc/ uncore_imc_3/cas_count_write/ power/energy-pkg/
    cha/event=0x35,umask=0x21,config1=0x4043300000000/ cstate_core/c6-residency/
    iio/event=0x83,umask=0x04,ch_mask=0x02,fc_mask=0x07/
""".split()


class BesidePerf(Case):
    def opened_by_perf(self, name, machine):
        """The type and config of each counter. With a copy of sysfs, perf shows them before it is refused."""
        env = {**os.environ, "SYSFS_PATH": machine["PMUSCOPE_SYSROOT"] / "sys", "PERF_CPUID": "None-0-0-0"}
        said = subprocess.run(["perf", "stat", "-vv", "-e", name, "true"], env=env, capture_output=True,
                              text=True, timeout=120).stderr
        found = set()
        for attr in said.split("perf_event_attr:")[1:]:
            values = (re.search(rf"\b{key}\b[ }}]+(\w+)", attr) for key in ("type", "config", "config1"))
            found.add(tuple(int(value[1], 0) if value else 0 for value in values))
        return found

    def test_both_open_the_same_counters(self):
        self.need_perf()
        machine = self.machine("xeon")
        devices = machine["PMUSCOPE_SYSROOT"] / "sys/bus/event_source/devices"
        # perf takes the free-running units for members of these families, and this kernel has its own PMUs.
        for pmu in devices.glob("*_free_running_*"):
            shutil.rmtree(pmu.resolve())
            pmu.unlink(missing_ok=True)
        types = {}
        for number, pmu in enumerate(sorted(devices.iterdir()), 1000):
            if pmu.name.startswith(("uncore", "power", "cstate", "msr")):
                (pmu / "type").write_text(f"{number}\n")
                types[pmu.name] = number
        for name in CORE_NAMES + UNCORE_NAMES:
            with self.subTest(name):
                ours = {
                    (types.get(pmu, part["type"]), *(int(word, 0) for word in counter["config"][:2]))
                    for part in ask("explain", name, env=machine)["plan"]["parts"]
                    for pmu in part["pmus"]
                    for counter in part["counters"]
                }
                self.assertEqual(ours, self.opened_by_perf(name, machine))


class Describing(Case):
    def test_explain_takes_back_what_it_writes_for_perf(self):
        machine = self.machine("alderlake")
        names = ["cpu_atom::event=0xc0:cmask=1:u", "cpu_core::cycles:u:k:precise=2", "faults:k", "msr::tsc"]
        for name in names:
            plan = ask("explain", name, env=machine)["plan"]
            again = ask("explain", plan["perf"][-1], env=machine)["plan"]
            self.assertEqual(again["perf"], plan["perf"])

    def test_list_and_near_misses(self):
        machine = self.machine("xeon")
        for pattern, names in [
            ("imc/cas_count_read/", ["uncore_imc::cas_count_read"]),
            ("cpu/mem-loads,ldlat=30/u", ["cpu::mem-loads"]),
            ("power/*/", ["power::energy-pkg", "power::energy-ram"]),
        ]:
            self.assertEqual([event["name"] for event in ask("list", pattern, env=machine)["events"]], names)
        answer = ask("explain", "power/enrgy-pkg/", env=machine)
        self.assertEqual(answer["near_misses"], ["power::energy-pkg"])


class Stat(Case):
    def counts(self, events):
        self.need("PERF_EVENTS")
        result = run("stat", "--json", "-e", events, WORK, "pages")
        self.assertEqual(result.returncode, 0, result.stderr)
        return [(count["event"], count["value"]) for count in json.loads(result.stderr)["counts"]]

    def test_commas_between_slashes_and_labels(self):
        counts = self.counts(
            "faults:u,software/config=2,period=1000/u,\n software/config=2,name='a,b'/u,"
            "faults/name=c/u:name=d/e,faults:u:name=f/g"
        )
        labels = ["faults:u", "software/config=2,period=1000/u", "a,b", "d/e", "f/g"]
        self.assertEqual(counts, [(label, counts[0][1]) for label in labels])
        self.assertGreater(counts[0][1], 5000)

    def test_a_groups_modifiers_reach_each_member(self):
        self.need("KERNEL_COUNTING")
        counts = dict(self.counts(
            "{faults:name=user, software/config=2,name=same/}:u,g{minor-faults,faults}:kW,{faults:k}:u,faults"
        ))
        labels = ["user", "same", "minor-faults:kW", "faults:kW", "faults:k:u", "faults"]
        self.assertEqual(list(counts), labels)
        self.assertEqual(counts["user"], counts["same"])
        self.assertGreater(counts["user"], counts["faults:kW"])
        self.assertEqual(counts["user"] + counts["faults:kW"], counts["faults"])
        self.assertEqual(counts["faults:k:u"], counts["faults"])


main()
