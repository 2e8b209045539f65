#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Metrics and groups: the built-in ones on described machines, and a site's own on software events."""
import csv
import re
import subprocess
import tempfile
from pathlib import Path

from command import SOURCE, STAGE, Case, ask, environment, main, run

GROUPS = ["flops", "memory", "caches", "topdown", "branches", "tlb", "energy", "roofline"]

SITE = """format 1
term faults = {page-faults}
metric fault_rate in faults/ms: Page faults in each millisecond.
metric fault_rate = faults / seconds / 1e3
metric fallback: Takes the first formula that can be counted.
metric fallback = {no_such_event} * 2
metric fallback = -faults * .5 + (1 - 4) ; approximate: a guess
metric undefined in x: Divides by 0.
metric undefined = 1 / (faults - faults)
metric missing in x: Has no event.
metric missing = {no_such_event}
group paging: What the kernel does for us
group paging = fault_rate, fallback, undefined, missing
ratio faults a switch = {*-faults} / ({context-switches} + 1)
"""


def by_name(rows):
    return {row["name"]: row for row in rows}


class Metrics(Case):
    def site(self, text, **others):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, content in {"site": text, **others}.items():
            (folder / f"{name}.table").write_bytes(content.encode())
        return {"PMUSCOPE_TABLES": folder}

    def stat(self, env, *arguments):
        self.need("PERF_EVENTS")
        return ask("stat", "-o", "-", *arguments, env=env)

    def test_a_site_s_metrics_need_no_rebuild(self):
        for text in SITE, "\ufeff" + SITE.upper().replace("\n", " # why\r\n").replace(" ", "\u00a0 "):
            report = self.stat(self.site(text), "-g", "Paging", "true")
            (count,) = report["counts"]
            rate, fallback, undefined, missing = report["metrics"]
            self.assertAlmostEqual(rate["value"] * report["end"] * 1000 / count["value"], 1)
            self.assertEqual(
                (rate["units"].lower(), rate["exact"], rate["reason"]), ("faults/ms", True, None)
            )
            self.assertEqual((fallback["value"], fallback["exact"]), (-count["value"] / 2 - 3, False))
            self.assertEqual((undefined["value"], missing["value"]), (None, None))
            self.assertIn("divides by 0", undefined["reason"])
            self.assertIn("no_such_event", missing["reason"].lower())

    def test_metrics_in_text_and_csv(self):
        self.need("PERF_EVENTS")
        env = self.site(SITE)
        text = run("stat", "-g", "paging", "true", env=env).stderr
        self.assertRegex(text, r"fault_rate +[\d.,]+ +faults/ms\nfallback ~ +-\d.*\nundefined +absent")
        self.assertIn("Absent (missing): ", text)
        rows = list(csv.DictReader(run("stat", "--csv", "-g", "paging", "true", env=env).stderr.splitlines()))
        self.assertEqual(
            [row["metric"] for row in rows], ["", "fault_rate", "fallback", "undefined", "missing"]
        )
        self.assertEqual(float(rows[2]["value"]), -int(rows[0]["value"]) / 2 - 3)
        self.assertEqual(rows[3]["value"], "")

    def test_metrics_follow_the_split_and_the_runs(self):
        env = self.site(SITE)
        for options in ["--per", "cpu"], ["--per", "thread"], ["-r", "3"]:
            report = self.stat(env, "-g", "fallback", *options, "sh", "-c", "true | true")
            self.assertEqual(len(report["metrics"]), len(report["counts"]))
            for count, metric in zip(report["counts"], report["metrics"]):
                self.assertEqual(metric["value"], -count["value"] / 2 - 3)
                self.assertEqual((metric["index"], metric["thread"]), (count["index"], count["thread"]))
                self.assertAlmostEqual(metric["spread"] or 0, (count["spread"] or 0) / 2)

    def test_report_has_a_site_s_metrics_and_adds_up_no_ratio(self):
        self.need("PERF_EVENTS")
        events = self.scratch / "events.csv"
        events.write_text("CPU,perf\nEVENT,ONE,DERIVED_INFIX,N0/N0,page-faults\n")
        env = {**self.site(SITE), "PAPI_USER_EVENTS_FILE": events, "PMI_SIZE": 2}
        for rank in 0, 1:
            launch = {**env, "PMI_RANK": rank, "MPI_LOCALRANKID": rank}
            run(
                "stat",
                "--json",
                "-o",
                self.scratch / "%r.json",
                "-g",
                "fallback",
                "-e",
                "ONE",
                "true",
                env=launch,
            )
        files = [self.scratch / "0.json", self.scratch / "1.json"]
        (region,) = ask("report", *files, env=env)["regions"]
        ratio, faults = region["counts"]
        self.assertEqual((ratio["value"], ratio["ranks"]["mean"]), (None, 1))
        self.assertEqual(by_name(region["metrics"])["fallback"]["value"], -faults["value"] / 2 - 3)
        self.assertEqual(ask("report", files[0], env=env)["problems"][0]["kind"], "missing")

    def test_a_site_s_ratio(self):
        faults, switches = self.stat(self.site(SITE), "-e", "page-faults,context-switches", "true")["counts"]
        self.assertEqual(faults["ratio"]["units"], "faults a switch")
        self.assertAlmostEqual(faults["ratio"]["value"], faults["value"] / (switches["value"] + 1))

    def test_two_ratios_share_a_term(self):
        table = "format 1\nterm all = {faults}\nratio one = all / {nothing}\nratio % = 100 * {minor*} / all"
        whole, part = self.stat(self.site(table), "-e", "faults,minor-faults", "true")["counts"]
        self.assertAlmostEqual(part["ratio"]["value"], 100 * part["value"] / whole["value"])

    def test_a_group_may_take_several_lines_and_a_later_table_replaces_it(self):
        table = "format 1\ngroup tlb = ipc\ngroup tlb = l1_mpki\ngroup mine = ipc\n"
        env = {**self.machine("genoa"), **self.site(table, user="format 1\ngroup mine = l2_mpki")}
        groups = by_name(ask("list", env=env)["groups"])
        self.assertEqual(groups["tlb"]["metrics"], ["ipc", "l1_mpki"])
        self.assertEqual(groups["mine"]["metrics"], ["l2_mpki"])

    def test_a_site_replaces_a_formula_but_no_other_table_s_term(self):
        env = {
            **self.machine("xeon", "model=143"),
            **self.site("format 1\nterm bytes = 1\nmetric ipc = 2 * bytes"),
        }
        self.assertEqual(ask("explain", "ipc", env=env)["metrics"][0]["formula"], "2 * 1")
        self.assertEqual(
            ask("explain", "memory_volume", env=env)["metrics"][0]["events"], ["concept::MEM_BYTES"]
        )

    def test_a_table_for_another_processor_adds_nothing(self):
        env = self.site("format 1\nmatch AuthenticAMD\nmetric mine: Mine.\nmetric mine = TOT_INS")
        self.assertEqual(run("explain", "mine", env={**env, **self.machine("genoa")}).returncode, 0)
        self.assertEqual(
            run("explain", "mine", env={**env, **self.machine("xeon", "model=143")}).returncode, 1
        )

    def test_explain_names_what_a_formula_that_gave_way_lacks(self):
        env = self.site("format 1\nmetric mine: Mine.\nmetric mine = {minor-fault}\nmetric mine = {faults}")
        self.assertRegex(run("explain", "mine", env=env).stdout, r"Passed over +.*minor-fault")

    def test_mistakes_name_their_line_and_do_not_stop_papi(self):
        doubling = "term t0 = 1\n" + "".join(f"term t{i + 1} = t{i} + t{i}\n" for i in range(200))
        for lines, line, words in (
            ("metric a: A.\nmetric a = PAPI_TOT_INS", 3, "write TOT_INS"),
            ("metric a: A.\nmetric a = cycles", 3, "write an event as {cycles}"),
            ("metric a: A.\nmetric a = 1 +", 3, "but the line ends"),
            ("metric a: A.\nmetric a = {cycles", 3, "an {event}"),
            ("metric a: A.\nmetric a = 1e999", 3, "a number"),
            ("metric a: A.\nmetric a = 1 2", 3, "an operator"),
            ("metric a: A.\nmetric a = b\nterm b = a", 4, "defined by itself"),
            ("metric a = 1", 2, "lacks the line"),
            ("metric a in s: A.", 2, 'lacks its line with "="'),
            ("term seconds = 1", 2, "name of a time"),
            ("metric flops = 1", 2, "name of a group"),
            ("group g = ipc, nothing", 2, "no metric or group nothing"),
            ("group g = ipc tlb", 2, '"," or the end'),
            ("group g = h\ngroup h = g", 3, "defined by itself"),
            ("ratio IPC", 2, 'expected "="'),
            (doubling, 10, "more than 256 parts"),
            ("".join(f"term t{i} = 1\n" for i in range(5000)), None, "at most 1024"),
        ):
            with self.subTest(lines[:40]):
                env = self.site("format 1\n" + lines)
                result = run("list", "--papi-events", "flops", env=env)
                self.assert_refused(result, 1, f"site.table:{line or ''}")
                self.assertIn(words, result.stderr)
        self.assertIn("at most 1024", " ".join(run("doctor", env=env).stdout.split()))
        listing = subprocess.run(
            [STAGE / "bin/papi_component_avail"], env=environment(**env), capture_output=True
        )
        self.assertNotIn(b"site.table", listing.stdout)

    def test_every_group_is_whole_on_a_current_server(self):
        listing = ask("list", env=self.machine("xeon", "model=143"))
        groups = by_name(listing["groups"])
        for name in GROUPS:
            self.assertEqual(groups[name]["available_metrics"], len(groups[name]["metrics"]), name)
        self.assertEqual(len(groups["topdown"]["metrics"]), 12)

    def test_list_finds_groups_and_their_concepts(self):
        env = self.machine("xeon", "model=143")
        for word, group, metric, event in (
            ("flops", "flops", "dp_flop_rate", "concept::DP_OPS"),
            ("bandwidth", "memory", "read_bandwidth", "concept::MEM_BYTES"),
            ("topdown", "topdown", "memory_bound", "concept::SLOTS_BACKEND"),
        ):
            listing = ask("list", word, env=env)
            for rows, name in ("groups", group), ("metrics", metric), ("events", event):
                self.assertIn(name, by_name(listing[rows]))
            self.assertRegex(
                run("list", word, env=env).stdout, rf"(?s)Group.*\n{group} .*\n{metric} .*\n{event} "
            )

    def test_list_and_explain_say_why_a_metric_is_missing(self):
        env = self.machine("genoa")
        for verb in "list", "explain":
            self.assertIn(
                "does not tell the precisions apart", " ".join(run(verb, "flops", env=env).stdout.split())
            )
        self.assertEqual(
            [run("explain", name, env=env).returncode for name in ("flops", "dp_flop_rate")], [0, 1]
        )

    def test_explain_writes_a_formula_out(self):
        (metric,) = ask("explain", "memory_bound", env=self.machine("genoa"))["metrics"]
        self.assertEqual(
            metric["formula"].replace("concept::", ""),
            "100 * SLOTS_BACKEND / SLOTS * STALL_MEMORY_BOUND / (STALL_MEMORY_BOUND + STALL_CORE_BOUND)",
        )
        self.assertIn("waits for stores", " ".join(metric["approximations"]))

    def test_a_name_may_be_an_event_s_and_a_group_s(self):
        answer = ask("explain", "branches", env=self.machine("genoa"))
        self.assertTrue(answer["plan"] and answer["groups"] and answer["metrics"])

    def test_papi_events(self):
        env = self.machine("xeon", "model=143")
        result = run("list", "--papi-events", "roofline, roofline", "--papi-events", "ipc", env=env)
        self.assertEqual(result.stdout, "PAPI_FP_OPS,concept::MEM_BYTES:once,PAPI_TOT_INS,PAPI_TOT_CYC\n")
        self.assertIn("Only the machine itself", result.stderr)
        self.assert_refused(run("list", "--papi-events", "rooflne", env=env), 2, "the groups are flops, ")
        result = run("list", "--papi-events", "dp_flop_rate", env=self.machine("genoa"))
        self.assertEqual(result.stdout, "")
        self.assert_refused(result, 1, "Left out: dp_flop_rate")

    def test_papi_events_are_names_that_papi_takes(self):
        table = "format 1\nmetric mine: Mine.\nmetric mine = {PAPI_TOT_INS:u} / {PAPI_MEM_BYTES}"
        env = {**self.machine("xeon", "model=143"), **self.site(table)}
        self.assertEqual(
            ask("list", "--papi-events", "mine", env=env)["papi_events"],
            ["concept::TOT_INS:u", "concept::MEM_BYTES:once"],
        )

    def test_the_manual_has_each_group_s_metrics_and_a_table_that_works(self):
        manual = (SOURCE / "doc/metrics.md").read_text()
        listing = ask("list", env=self.machine("genoa"))
        for row in listing["groups"] + listing["metrics"]:
            self.assertIn(f"`{row['name']}`", manual)
        table = re.search(r"^format 1\n[^`]+", manual, re.M)[0]
        self.assertGreater(self.stat(self.site(table), "-g", "paging", "true")["metrics"][0]["value"], 0)


main()
