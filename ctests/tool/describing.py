#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""caps, topology, list, explain and snapshot, on described machines and on this one."""
import json
import os
import resource
import socket
import subprocess

from command import AWKWARD, Case, ask, main, run

DEVICES = "sys/bus/event_source/devices"


def nodes(node):
    yield node
    for child in node["children"]:
        yield from nodes(child)


def node_of(tree, kind, index):
    return next(node for node in nodes(tree) if {"type": kind, "index": index} in node["domains"])


class Caps(Case):
    def caps(self, *machine):
        return set(run("caps", env=self.machine(*machine)).stdout.splitlines())

    def test_a_described_machine_has_what_its_files_show(self):
        for machine, present, absent in [
            (["vm"], {"BACKEND=pmuscope"}, {"HARDWARE_COUNTERS", "HYBRID", "UNCORE", "PERF_EVENTS"}),
            (
                ["alderlake"],
                {"HYBRID", "X86_PEBS", "X86_LBR", "X86_TOPDOWN_METRICS", "QUIRK_HYBRID_USER_READ"},
                {"USER_READ", "X86_IBS", "EXTENDED_HW_TYPE", "KERNEL_COUNTING"},
            ),
            (["xeon"], {"HARDWARE_COUNTERS", "UNCORE", "USER_READ"}, {"HYBRID", "NMI_WATCHDOG"}),
            (
                ["xeon", f"file {DEVICES}/cpu/rdpmc 0", f"file {DEVICES}/cpu/caps/max_precise 0"],
                set(),
                {"USER_READ", "X86_PEBS"},
            ),
            (
                [
                    "xeon",
                    "file proc/sys/kernel/nmi_watchdog 1",
                    "file proc/sys/kernel/perf_event_paranoid -1",
                ],
                {"NMI_WATCHDOG", "QUIRK_WATCHDOG_UNCHECKED", "PARANOID=-1"},
                set(),
            ),
            (["genoa"], {"X86_IBS"}, {"X86_PEBS", "X86_TOPDOWN_METRICS"}),
            (["neoverse"], {"ARM_SPE", "UNCORE"}, {"X86_LBR", "POWER_IMC"}),
            (
                ["power9"]
                + [
                    f"file {DEVICES}/cpu/format/thresh_{term} config:{bits}"
                    for term, bits in [("stop", "32-35"), ("start", "36-39"), ("sel", "29-31")]
                ],
                {"POWER_IMC", "POWER_THRESHOLDING"},
                {"ARM_SPE"},
            ),
        ]:
            with self.subTest(machine):
                caps = self.caps(*machine)
                self.assertLessEqual(present, caps)
                self.assertEqual(absent & caps, set())

    def test_zen_stalls_are_a_quirk_only_with_the_wrong_code(self):
        for family, model, terms, holds in [
            (23, 49, "event=0x87,umask=0x02", True),
            (25, 17, "event=0x87,umask=0x02", True),
            (25, 17, "event=0xa9", False),
            (23, 1, "event=0x87,umask=0x02", False),
        ]:
            caps = self.caps(
                "amd",
                f"family={family}",
                f"model={model}",
                f"file {DEVICES}/cpu/events/stalled-cycles-frontend {terms}",
            )
            self.assertEqual("QUIRK_ZEN_GENERIC_STALLS" in caps, holds, (family, model, terms))

    def test_names_ask_for_some(self):
        machine = self.machine("alderlake", "file proc/sys/kernel/perf_event_paranoid 2")
        for names, status, output in [
            (["hybrid", "pmuscope:::Paranoid"], 0, "HYBRID\nPARANOID=2\n"),
            (["paranoid=2"], 0, "PARANOID=2\n"),
            (["PARANOID=1", "HYBRID"], 1, "HYBRID\n"),
            (["PARANOID=-1", "BACKEND=Stock", "ARM_SPE", "COUNTERS_ARMV8_PMUV3=7"], 1, ""),
            *(([name], 2, "") for name in ("PARANOID=", "HYBRID=1", "VERSION=0.1.0", "BACKEND=stok")),
            *((["PARANOID", name], 2, "") for name in ("HYBRI", "HYBRIDS", "COUNTERS_", "")),
        ]:
            result = run("caps", *names, env=machine)
            self.assertEqual((result.returncode, result.stdout), (status, output))

    def test_a_mistyped_capability_gets_the_nearest_name(self):
        self.assert_refused(run("caps", "hybrd", env=self.machine("xeon")), 2, "the nearest is HYBRID")
        self.assertIn("there is no capability", ask("explain", "pmuscope:::HYBRD")["reason"])

    def test_the_version_is_one_number(self):
        major, minor, patch = map(int, ask("--version")["pmuscope"].split("."))
        self.assertEqual(run("caps", "VERSION").stdout, f"VERSION={major * 10000 + minor * 100 + patch}\n")

    def test_the_two_sets_and_the_backend(self):
        caps = {
            each["name"]: each
            for each in ask("caps", env={**self.machine("alderlake"), "PMUSCOPE_BACKEND": "stock"})[
                "capabilities"
            ]
        }
        self.assertEqual(caps["BACKEND"]["string"], "BACKEND=stock")
        self.assertEqual((caps["HYBRID"]["architectural"], caps["X86_PEBS"]["architectural"]), (False, True))


class Topology(Case):
    def test_units_stand_in_their_domains(self):
        tree = ask("topology", env=self.machine("genoa"))["tree"]
        self.assertEqual([core["name"] for core in tree["core_pmus"]], ["cpu"])
        self.assertEqual(
            {unit["family"]: unit["count"] for unit in node_of(tree, "package", 1)["units"]},
            {"amd_df": 1, "amd_umc": 6, "power": 1},
        )
        self.assertEqual(
            [(unit["family"], unit["scope"], unit["count"]) for unit in node_of(tree, "l3", 5)["units"]],
            [("amd_l3", "l3", 1), ("power_core", "core", 4)],
        )
        self.assertIn(node_of(tree, "l3", 5), node_of(tree, "node", 2)["children"])

    def test_the_order_of_domains_follows_the_machine(self):
        tree = ask("topology", env=self.machine("xeon"))["tree"]
        self.assertIn(node_of(tree, "node", 3), node_of(tree, "l3", 1)["children"])

    def test_cores_outside_the_cache_keep_their_pmu(self):
        tree = ask("topology", "--depth", "l3", env=self.machine("arrowlake"))["tree"]
        self.assertEqual(tree["core_pmus"], [{"name": "cpu_lowpower", "cpus": "12-13"}])
        self.assertEqual(
            node_of(tree, "l3", 0)["core_pmus"],
            [{"name": "cpu_core", "cpus": "0-3"}, {"name": "cpu_atom", "cpus": "4-11"}],
        )

    def test_every_unit_and_cpu_stands_once(self):
        tree = ask("topology", "--depth", "cpu", env=self.machine("large"))["tree"]
        self.assertEqual(sum(unit["count"] for node in nodes(tree) for unit in node["units"]), 300)
        self.assertEqual(
            sum(domain["type"] == "cpu" for node in nodes(tree) for domain in node["domains"]), 512
        )

    def test_time_grows_with_the_machine_and_no_faster(self):
        def cpu_seconds(env):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            self.assertEqual(run("topology", "--depth", "cpu", env=env).returncode, 0)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        machines = self.machine("large"), self.machine("huge")
        once, tenfold = (min(cpu_seconds(env) for _ in range(3)) for env in machines)
        print(f"512 CPUs: {once:.3f} s; 5120 CPUs: {tenfold:.3f} s")
        self.assertLess(tenfold, 25 * once)  # room for noise: square growth would be 100

    def test_a_core_without_a_table_has_a_name(self):
        for cpuinfo, name in [
            ("processor\t: 0\ncpu\t\t: POWER7 (raw), altivec supported\nrevision\t: 2.3 (pvr 003f 0203)",
             "POWER7"),
            ("vendor_id       : IBM/S390\n# processors    : 2", "IBM/S390"),
            ("processor\t: 0\nhart\t\t: 1\nisa\t\t: rv64imafdc\nuarch\t\t: sifive,u74-mc",
             "RISC-V sifive,u74-mc"),
            ("processor\t: 0\nhart\t\t: 1\nisa\t\t: rv64imafdc_zicsr", "RISC-V rv64imafdc"),
            ("processor\t: 0\nvendor_id\t: Maker\ncpu family\t: 7\nmodel\t\t: 9\nmodel name\t: Chip 9",
             "Chip 9 (Maker 0x7 0x9)"),
            ("processor\t: 0", "An unknown core"),
        ]:
            machine, copy = self.machine("intel"), self.scratch / f"copy of {name.replace('/', '')}"
            (machine["PMUSCOPE_SYSROOT"] / "proc/cpuinfo").write_text(cpuinfo + "\n")
            self.assertEqual(run("snapshot", copy, env=machine).returncode, 0)
            for env in machine, {"PMUSCOPE_SYSROOT": copy}:
                self.assertIn(f" {name}, which has no table", run("topology", env=env).stdout)

    def test_a_malformed_pmu_costs_only_itself(self):
        answer = ask("topology", env=self.machine("xeon", f"file {DEVICES}/uncore_imc_1/cpumask junk"))
        self.assertIn("uncore_imc_1", answer["problems"][0])
        self.assertIn(5, [unit["count"] for unit in node_of(answer["tree"], "package", 0)["units"]])


class List(Case):
    def events(self, machine, *pattern):
        return {event["name"]: event for event in ask("list", *pattern, env=machine)["events"]}

    def test_core_types_scope_and_units(self):
        events = self.events(self.machine("alderlake"))
        self.assertEqual(events["concept::TOT_INS"]["core_pmus"], ["cpu_core", "cpu_atom"])
        self.assertEqual(events["concept::TOT_INS"]["preset"], "PAPI_TOT_INS")
        self.assertEqual(events["cpu_core::slots"]["core_pmus"], ["cpu_core"])
        energy = events["power::energy-pkg"]
        self.assertEqual(
            (energy["scope"], energy["units"], energy["component"]), ("package", "nJ", "perf_event_uncore")
        )

    def test_patterns(self):
        machine = self.machine("xeon")
        self.assertEqual(
            set(self.events(machine, "papi_tot_?[ny]?")), {"concept::TOT_CYC", "concept::TOT_INS"}
        )
        self.assertIn("uncore_imc::cas_count_read", self.events(machine, "cas_*"))
        self.assertIn("concept::MEM_BYTES", self.events(machine, "Memory Controllers"))
        self.assert_refused(run("list", "no such words", env=machine), 1, "no event matches")

    def test_all_that_is_listed_can_be_explained(self):
        machine = self.machine("arrowlake")
        for name in list(self.events(machine))[::7]:
            self.assertEqual(run("explain", name, env=machine).returncode, 0, name)

    def test_a_required_parameter_is_marked(self):
        machine = self.machine(
            "vm",
            "pmu box cpumask=0 format/event=config:0-7 format/chip=config:8-15 "
            "events/reads=event=1,chip=?",
        )
        self.assertTrue(self.events(machine)["box::reads"]["needs_option"])
        self.assertIn("box::reads:...", run("list", env=machine).stdout)


class Explain(Case):
    def test_a_formula_for_each_core_type(self):
        plan = ask("explain", "PAPI_TOT_INS:u", env=self.machine("biglittle"))["plan"]
        self.assertEqual([part["counters"][0]["config"][0] for part in plan["parts"]], ["0x8", "0x8"])
        self.assertEqual(
            plan["perf"][2:],
            [word for part in plan["parts"] for word in ("-e", part["name"] + "/config=0x8/u")],
        )
        self.assertTrue(plan["exact"])

    def test_weights_source_and_approximation(self):
        (self.scratch / "site.table").write_text(
            "format 1\nmatch any\nevent A event=0x51,umask=1\nevent B event=0x24,umask=0x3f\n"
            "L1_DCM = (3 * A - B) / 2 ; approximate: only a test\n"
        )
        machine = {**self.machine("xeon"), "PMUSCOPE_TABLES": self.scratch}
        plan = ask("explain", "papi_l1_dcm", env=machine)["plan"]
        self.assertEqual(plan["parts"][0]["formula"], "(3 * A - B) / 2")
        self.assertIn("site", plan["parts"][0]["source"])
        self.assertIn("only a test", plan["approximation"])
        self.assertIn(
            "perf stat -e cpu/config=0x151/ -e cpu/config=0x3f24/\n",
            run("explain", "PAPI_L1_DCM", env=machine).stdout,
        )

    def test_a_family_is_one_part(self):
        machine = self.machine("xeon")
        for prefix in "", "perf_event_uncore:::":
            plan = ask("explain", prefix + "uncore_imc::cas_count_read:package=1", env=machine)["plan"]
            self.assertEqual(
                [(part["name"], part["unit_count"]) for part in plan["parts"]], [("uncore_imc", 6)]
            )
            self.assertEqual(
                plan["perf"][:6], ["perf", "stat", "-C", "8", "-e", "uncore_imc_0/config=0x304/"]
            )

    def test_perfs_command_keeps_the_modifiers(self):
        machine = self.machine("xeon")
        for name in "cycles", "cycles:G", "cycles:uGH", "cycles:kD", "cpu/config=0xc4/G":
            self.assertEqual(ask("explain", name, env=machine)["plan"]["perf"][-1], name)
        self.assertEqual(ask("explain", "cycles:excl", env=machine)["plan"]["perf"][-1], "cycles:e")

    def test_a_leader_makes_a_group(self):
        plan = ask("explain", "concept::SLOTS_RETIRING", env=self.machine("alderlake"))["plan"]
        self.assertIn("{cpu_core/config=0x400/,cpu_core/config=0x8000/}", plan["perf"])
        plan = ask("explain", "concept::SLOTS_RETIRING:D", env=self.machine("alderlake"))["plan"]
        self.assertIn("{cpu_core/config=0x400/D,cpu_core/config=0x8000/}", plan["perf"])

    def test_why_not(self):
        for machine, name, words in [
            ("vm", "PAPI_TOT_CYC", "no hardware PMU"),
            ("genoa", "PAPI_L3_ICM", "SHARED_L3_MISSES"),
            ("xeon", "uncore_imc::cas_count_read:package=2", "0-1"),
            ("xeon", "pmuscope:::HYBRID", "pmuscope caps"),
            ("xeon", "x" * 100000, "at most"),
        ]:
            result = run("explain", "--json", name, env=self.machine(machine))
            answer = json.loads(result.stdout)
            self.assertEqual((result.returncode, answer["available"], answer["near_misses"]), (1, False, []))
            self.assertIn(words, answer["reason"])

    def test_near_misses(self):
        machine = self.machine("xeon")
        for typo, meant in [
            ("PAPI_TOT_ISN", "PAPI_TOT_INS"),
            ("concept::MEM_BYTE", "concept::MEM_BYTES"),
            ("page-fualts", "perf::PAGE-FAULTS"),
            ("cas_count_read", "uncore_imc::cas_count_read"),
            ("uncore_icm::cas_count_read", "uncore_imc::cas_count_read"),
        ]:
            self.assertEqual(ask("explain", typo, env=machine)["near_misses"][0], meant)
        self.assertEqual(ask("explain", "nothing_like_it", env=machine)["near_misses"], [])

    def test_a_name_is_no_near_miss_of_itself(self):
        machine, name = self.machine("arm"), "perf::PERF_COUNT_HW_CACHE_LL"
        devices = machine["PMUSCOPE_SYSROOT"] / "sys/bus/event_source/devices"
        for event in devices.glob("*/events/ll_cache_miss_rd"):
            event.unlink()
        self.assertIn(name, [event["name"] for event in ask("list", env=machine)["events"]])
        answer = ask("explain", name, env=machine)
        self.assertFalse(answer["available"])
        self.assertNotIn(name, answer["near_misses"])

    def test_names_stay_text(self):
        for name in AWKWARD:
            self.assertEqual(ask("explain", name)["event"], name)
            self.assertNotIn("\x1b", run("explain", name).stdout)
        self.assertEqual(
            ask("explain", b"a\xff\xe2\x82b\xed\xa0\x80")["event"], "a\ufffd\ufffd\ufffdb" + "\ufffd" * 3
        )

    def test_perf_takes_the_command(self):
        self.need("PERF_EVENTS")
        self.need_perf()
        for event in ask("list")["events"][:40]:
            if not event["needs_option"] and event["scope"] == "thread":
                words = ask("explain", event["name"])["plan"]["perf"]
                result = subprocess.run(words + ["true"], capture_output=True, text=True)
                self.assertEqual(result.returncode, 0, (words, result.stderr))
                self.assertNotIn("not supported", result.stderr)


class Snapshot(Case):
    QUESTIONS = [
        ("topology",),
        ("topology", "--depth", "cpu"),
        ("list", "--long"),
        ("explain", "PAPI_TOT_CYC"),
        ("explain", "PAPI_L1_DCM"),
        ("explain", "concept::MEM_BYTES"),
        ("explain", "cs"),
        ("explain", "msr::tsc"),
        ("explain", "page-fualts"),
    ]

    def assert_replays(self, machine, folder):
        self.assertEqual(ask("snapshot", folder, env=machine)["folder"], str(folder))
        for question in self.QUESTIONS:
            for form in (), ("--json",):
                with self.subTest(question + form):
                    original = run(*question, *form, env=machine)
                    replayed = run(*question, *form, env={"PMUSCOPE_SYSROOT": folder})
                    self.assertTrue(original.stdout)
                    self.assertEqual(
                        (original.returncode, original.stdout), (replayed.returncode, replayed.stdout)
                    )

    def test_this_machine_replays(self):
        self.assert_replays({}, self.scratch / "".join(AWKWARD))

    def test_described_machines_replay(self):
        for name in "arrowlake", "biglittle", "cascadelake-ap", "kunpeng":
            self.assert_replays(self.machine(name), self.scratch / name)

    def test_it_holds_no_host_name_or_serial_number(self):
        secrets = ["c0ffee0012345678", "node-17.example"]
        machine = self.machine(
            "biglittle",
            f"file proc/sys/kernel/hostname {secrets[1]}",
            f"file sys/class/dmi/id/product_serial {secrets[0]}",
        )
        with open(machine["PMUSCOPE_SYSROOT"] / "proc/cpuinfo", "a") as cpuinfo:
            cpuinfo.write(f"Serial\t\t: {secrets[0]}\n")
        for source, folder in (machine, self.scratch / "described"), ({}, self.scratch / "live"):
            ask("snapshot", folder, env=source)
            lines = [
                line for path in folder.rglob("*") if path.is_file() for line in path.read_text().split("\n")
            ]
            self.assertIn("format 1", lines)
            self.assertNotIn(socket.gethostname(), lines)
            self.assertEqual([line for line in lines if any(secret in line for secret in secrets)], [])

    def test_refusals(self):
        folder = self.scratch / "snapshot"
        replay = {"PMUSCOPE_SYSROOT": folder}
        ask("snapshot", folder)
        self.assert_refused(run("snapshot", folder), 1, "not empty")
        self.assert_refused(run("snapshot", os.devnull + "/below"), 1, "cannot write")
        self.assert_refused(run("stat", "true", env=replay), 125, "PMUSCOPE_SYSROOT")
        (folder / "libpfm4.json").write_text("[")
        self.assert_refused(run("list", env=replay), 1, "libpfm4.json")
        (folder / "pmuscope-snapshot").write_text("format 2\n")
        self.assert_refused(run("topology", env=replay), 1, "format")


main()
