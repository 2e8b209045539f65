#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""pmuscope report: its sums, the files that it names, and its forms."""
import csv
import io
import json
import os
import resource
import subprocess
import xml.etree.ElementTree as xml

from command import AWKWARD, BUILD, COMMAND, Case, environment, main, run
from jobs import BYTES, LEFT, count, execution, lines, papi, released, selftest, stat, write_solver

INS, CYC, OPS, ONCE = "PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_FP_OPS", BYTES + ":once"
G = 10**9
MARKUP = ["</title><script>alert(1)</script>", "'\"><img src=x>", "&amp; %s %n", "]]><!--"]


def named(items, name):
    (item,) = [item for item in items if item.get("event", item.get("name")) == name]
    return item


def extremes(spread):
    return spread["least"]["value"], spread["mean"], spread["most"]["value"]


class Job(Case):
    def write(self, name, text):
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def stats(self, *documents, folder="job"):
        for document in documents:
            self.write(f"{folder}/c.{document['rank']}.json", json.dumps(document, indent=2))

    def papis(self, *texts, folder="job"):
        for rank, text in enumerate(texts):
            self.write(f"{folder}/rank_{rank:06}.json", text)

    def run_report(self, *arguments, **options):
        return run("report", *arguments, cwd=self.scratch, **options)

    def report(self, *arguments, status=0, **options):
        result = self.run_report("--json", *(arguments or ["job"]), **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.document = json.loads(result.stdout)
        self.notes = " ".join(self.document["notes"])
        self.problems = [(problem["kind"], problem["file"]) for problem in self.document["problems"]]
        self.regions = {region["region"]: region for region in self.document["regions"]}
        return self.document

    def item(self, name, region=None):
        return named(self.regions[region]["counts"] + self.regions[region]["metrics"], name)

    def value(self, name, region=None):
        return self.item(name, region)["value"]

    def assert_partial(self, name, partial, words, region=None):
        item = self.item(name, region)
        self.assertEqual((item["value"], item.get("partial")), (None, partial))
        self.assertIn(words, item["reason"])


class Stat(Job):
    def test_metrics_come_from_the_sums(self):
        self.stats(
            stat(0, [count(INS, 100), count(CYC, 100), count(OPS, 2 * G)], end=1.0),
            stat(1, [count(INS, 110), count(CYC, 110), count(OPS, 2 * G)], end=2.0),
            stat(2, [count(INS, 4790), count(CYC, 790), count(OPS, 2 * G)], start=1.0, end=4.0, host="n1"),
        )
        report = self.report()
        self.assertEqual((report["rank_count"], report["node_count"], report["complete"]), (3, 2, True))
        self.assertEqual([self.value(name) for name in (INS, "ipc", "flop_rate")], [5000, 5, 2])
        self.assertEqual(extremes(self.regions[None]["time"]["ranks"]), (1, 2, 3))
        spread = self.item(INS)["ranks"]
        self.assertEqual(spread[spread["outlier"]], {"value": 4790, "rank": 2, "thread": None, "host": "n1"})
        self.assertEqual(self.item(INS)["by_rank"], [100, 110, 4790])
        self.assertIsNone(self.item(OPS)["ranks"]["outlier"])
        self.assertEqual(self.item("flop_rate")["ranks"]["most"]["value"], 2)

    def test_an_outlier_can_be_the_least(self):
        self.stats(*(stat(rank, [count(INS, value)]) for rank, value in enumerate([100, 10, 105, 99])))
        self.report()
        spread = self.item(INS)["ranks"]
        self.assertEqual((spread["outlier"], spread["least"]["rank"]), ("least", 1))

    def test_sums_are_exact_and_do_not_wrap(self):
        self.stats(*(stat(rank, [count(INS, 2**60 + 1), count(CYC, 2**62)]) for rank in range(4)))
        self.report()
        self.assertEqual(self.value(INS), 2**62 + 4)
        self.assertAlmostEqual(self.value(CYC) / 2**64, 1)

    def test_a_nodes_shared_count_is_taken_once(self):
        def node(first, host, traffic):
            yield stat(first, [count(OPS, G), count(BYTES, traffic)], host=host, local_rank=0)
            yield stat(first + 1, [count(OPS, G), count(BYTES, None, reason=LEFT)], host=host, local_rank=1)
            yield stat(first + 2, [count(OPS, G)], host=host, local_rank=2)

        self.stats(*node(0, "a", 4 * G), *node(3, "b", 8 * G))
        self.report()
        for name, value in (BYTES, 12 * G), ("memory_bandwidth", 6), ("arithmetic_intensity", 0.5):
            self.assertEqual((self.value(name), self.item(name)["ranks"]), (value, None))

        (self.scratch / "job/c.1.json").unlink()
        self.report(status=1)
        self.assertEqual(self.value(BYTES), 12 * G)
        self.assert_partial("arithmetic_intensity", None, "not complete")

        (self.scratch / "job/c.3.json").unlink()
        self.report(status=1)
        self.assert_partial(BYTES, 4 * G, "1 of the 2 hosts")

    def test_copies_and_shares_of_a_hosts_count(self):
        each, local = BYTES + ":once=0", BYTES + ":package=local"

        def counts(value):
            return [count(name, value, scope="package") for name in (each, local, local + ":once=0")]

        self.stats(*(stat(rank, counts(value), host=host) for rank, (host, value) in
                     enumerate([("a", 10), ("a", 11), ("b", 20), ("b", 19)])))
        self.report()
        self.assertEqual((self.value(each), self.value(local)), (31, 60))
        self.assert_partial(local + ":once=0", 20, "do not say which")

    def test_whole_machines_without_ranks(self):
        for name, host in ("a", "a"), ("b", "b"), ("c", "b"):
            self.write(f"job/{name}", lines(stat(None, [count(INS, 5)], host=host, target="all")))
        self.report(status=1)
        self.assertEqual((self.value(INS), self.problems), (10, [("repeated", "job/c")]))

    def test_a_cgroup_that_two_ranks_counted(self):
        counts = [count(INS, 5, scope="cgroup")]
        for rank, name in enumerate("aba"):
            self.stats(stat(rank, counts, target="cgroup", target_name=name))
        self.report(status=1)
        self.assertEqual((self.value(INS), self.problems), (10, [("repeated", "job/c.2.json")]))

    def test_a_process_that_two_ranks_counted(self):
        for rank, pids in enumerate(["1,2", "3", "4,2"]):
            self.stats(stat(rank, [count(INS, 5)], target="pid", target_name=pids))
        self.report(status=1)
        self.assertEqual((self.value(INS), self.problems), (10, [("repeated", "job/c.2.json")]))

    def test_released_files_do_not_multiply_a_shared_count(self):
        shared = [BYTES, "uncore_imc::cas_count_read", "power::energy-pkg", "amd_umc::x", "skx_unc_imc0::X"]
        own = [OPS, "perf::PAGE-FAULTS", "skx::L1D:REPLACEMENT", "cpu_core::cycles", "msr::tsc"]
        self.stats(*(released(stat(rank, [count(name, 100 + rank) for name in shared + own]))
                     for rank in range(4)))
        self.report()
        for name in shared:
            self.assert_partial(name, 103, "--nodes")
            self.assertIsNone(self.item(name)["ranks"])
        self.assertEqual([self.value(name) for name in own], [406] * len(own))
        self.assertIsNone(self.value("memory_bandwidth"))

        self.report("--nodes", "1", "job")
        self.assertEqual((self.value(BYTES), self.item(BYTES)["estimated"]), (103, False))
        self.assertIn("the greatest", self.notes)
        self.report("--nodes", "2", "job")
        self.assertEqual((self.value(BYTES), self.item("memory_bandwidth")["estimated"]), (203, True))

    def test_a_released_file_of_a_serial_run(self):
        multiplexed = [count(INS, 0, counted=0.5), count(CYC, None), count(OPS, 7, counted=0.5)]
        self.stats(released(stat(None, [count(BYTES, 4 * G), *multiplexed])))
        self.report()
        self.assertEqual((self.value("memory_bandwidth"), self.item(OPS)["estimated"]), (2, True))
        self.assert_partial(INS, None, "nothing happened")
        self.assert_partial(CYC, None, "not counted")

    def test_a_sum_that_lacks_a_part_is_not_a_total(self):
        lacking = [count(OPS, 3, pmu="cpu_core"), count(OPS, None, pmu="cpu_atom", reason="it lacks that")]
        self.stats(
            stat(0, [count(INS, 10), count(CYC, 10), count("cs", 1), *lacking]),
            stat(1, [count(INS, None, reason="no free counter", partial=4), count(CYC, 10), count(OPS, 5)]),
        )
        self.report()
        self.assert_partial(INS, 14, "in rank 1, no free counter")
        self.assert_partial(OPS, 8, "in rank 0, it lacks that")
        self.assert_partial("cs", 1, "1 of the 2 ranks did not count it")
        self.assert_partial("ipc", None, INS)
        self.assertRegex(self.run_report("job").stdout, r"PAPI_TOT_INS +partial: 14\n")

    def test_rows_by_place_and_thread_are_summed_once(self):
        places = [count(INS, 10**i, domain="cpu", index=i) for i in range(3)]
        threads = [count(CYC, value, thread=tid) for tid, value in ((71, 10), (72, 10), (73, 40))]
        twice = [count("cs", 5), count("cs", 5), count("cs", 5, event="again")]
        self.stats(*(stat(rank, places * 2 + threads * 2 + twice) for rank in range(2)))
        self.report()
        self.assertEqual([self.value(name) for name in (INS, CYC, "cs", "again")], [222, 120, 10, 10])
        spread = self.item(CYC)["threads"]
        self.assertEqual((extremes(spread), spread["most"]["thread"]), ((10, 20, 40), 73))

    def intervals(self, rank, values, length=0.5):
        return [
            stat(rank, [count(OPS, value)], period="interval", start=i * length, end=(i + 1) * length)
            for i, value in enumerate(values)
        ] + [stat(rank, [count(OPS, sum(values))], end=len(values) * length)]

    def timeline(self):
        return [named(step["metrics"], "flop_rate")["value"] for step in self.document["timeline"]]

    def test_ranks_intervals_in_one_file(self):
        mixed = zip(self.intervals(1, [G, 2 * G, 0]), self.intervals(0, [G, G, G]))
        self.write("job/all", lines(*(document for pair in mixed for document in pair)))
        self.report()
        self.assertEqual((self.value(OPS), self.timeline()), (6 * G, [4, 6, 2]))

        self.write("job/all", (self.scratch / "job/all").read_text() * 2)
        self.report(status=1)
        self.assertEqual((self.value(OPS), self.timeline()), (6 * G, [4, 6, 2]))
        self.assertEqual(self.problems, [("repeated", "job/all")])

    def test_a_count_that_another_rank_has_is_not_0_in_the_timeline(self):
        counts = [count(BYTES, None, reason=LEFT)]
        self.write("job/alone", lines(stat(0, counts, period="interval"), stat(0, counts)))
        (step,) = self.report()["timeline"]
        self.assertEqual({item["value"] for item in step["counts"] + step["metrics"]}, {None})

    def test_ratios_are_not_added_over_places_threads_or_time(self):
        counts = [count("by cpu", 2, additive=False, domain="cpu", index=i) for i in range(2)]
        counts += [count("by thread", 2, additive=False, thread=i) for i in range(2)]
        self.stats(stat(0, counts), stat(1, counts))
        self.report()
        self.assertEqual([self.item(name)["ranks"] for name in ("by cpu", "by thread")], [None, None])
        self.assertEqual(extremes(self.item("by thread")["threads"]), (2, 2, 2))

        self.write("alone", lines(stat(0, counts, period="interval"), stat(0, counts)))
        (step,) = self.report("alone")["timeline"]
        self.assertEqual([item["value"] for item in step["counts"]], [None, None])

    def test_metrics_that_cannot_be_had_are_named(self):
        metrics = [{"name": name, "value": None} for name in ("ipc", "flop_rate", "a_sites_own")]
        self.stats(stat(0, [count(INS, 1), count(CYC, 1)], metrics=metrics))
        self.report()
        self.assertIn("Left out (flop_rate, a_sites_own)", self.notes)

    def test_it_says_when_the_counts_are_not_the_commands(self):
        self.need("PERF_EVENTS")
        for options, notes in [([], []), (["--pid", str(os.getpid())], ["--pid"]), (["-D", "1"], ["delay"])]:
            run("stat", "--json", "-o", "one", "-e", "page-faults", *options, "true", cwd=self.scratch)
            self.report("one")
            self.assertEqual([word for word in ("--pid", "delay") if word in self.notes], notes)

    def test_a_note_about_other_ranks_counts_is_not_the_jobs(self):
        of_one_rank = [
            f"{BYTES} leaves out the units that another of the job's processes counts.",
            "What the node's ranks share, such as memory traffic, is in the report of its first rank.",
        ]
        self.stats(stat(0, [count(INS, 1)], size=1, notes=[*of_one_rank, "Only user mode was counted."]))
        self.assertEqual(self.report()["notes"], ["Only user mode was counted."])

    def test_a_long_timeline_is_merged(self):
        self.write("job/long", lines(*self.intervals(0, [G] * 500 + [3 * G] * 501)))
        self.report()
        self.assertEqual(self.timeline(), [2] * 62 + [4] + [6] * 63)

    def test_the_timeline_keeps_a_ranks_own_intervals(self):
        times, values = [0.05, 0.153, 0.25, 0.351, 0.45], [0, 5000, 0, 300]
        steps = list(zip(times, times[1:], values))
        intervals = [stat(0, [count(OPS, n)], period="interval", start=a, end=b) for a, b, n in steps]
        self.write("job/delayed", lines(*intervals, stat(0, [count(OPS, sum(values))], start=0.05, end=0.45)))
        self.assertEqual([(step["start"], step["end"], step["counts"][0]["value"])
                          for step in self.report()["timeline"]], steps)

    def test_ranks_intervals_that_do_not_line_up_lose_nothing(self):
        self.write("job/all", lines(*self.intervals(0, [G], 0.01), *self.intervals(1, [G] * 300),
                                    *self.intervals(2, [G] * 400, 0.501)))
        timeline = self.report()["timeline"]
        self.assertAlmostEqual(sum(step["counts"][0]["value"] for step in timeline) / G, 701, 5)
        self.assertEqual({round(step["end"] - step["start"]) for step in timeline[1:-1]}, {2})

    def test_a_stalled_first_interval_hides_no_others(self):
        times = [0, 12, 12.01, 12.02, 12.0201]
        intervals = [stat(0, [count(OPS, 5)], period="interval", start=start, end=end)
                     for start, end in zip(times, times[1:])]
        self.write("job/stalled", lines(*intervals, stat(0, [count(OPS, 20)], end=times[-1])))
        self.assertEqual([step["counts"][0]["value"] for step in self.report()["timeline"]], [5, 5, 10])

    def test_a_rank_that_stalled_or_began_late_hides_no_others_burst(self):
        for times in [0, 1, 7, 8], [6, 7, 8]:
            idle = [stat(0, [count(OPS, end - start)], period="interval", start=start, end=end)
                    for start, end in zip(times, times[1:])] + [stat(0, [count(OPS, 8)], end=8)]
            self.write("job/all", lines(*idle, *self.intervals(1, [0, 0, 0, 100, 0, 0, 0, 0], 1)))
            self.assertEqual([step["counts"][0]["value"] for step in self.report()["timeline"]],
                             [(second >= times[0]) + 100 * (second == 3) for second in range(8)])

    def test_a_shared_count_is_absent_once_its_holder_has_ended(self):
        def rank(number, seconds, **cell):
            return [stat(number, [count(BYTES, **cell)], period="interval", start=i, end=i + 1)
                    for i in range(seconds)] + [stat(number, [count(BYTES, **cell)], end=seconds)]

        self.write("job/all", lines(*rank(0, 19, value=G), *rank(1, 20, value=None, reason=LEFT)))
        timeline = self.report()["timeline"]
        self.assertEqual([step["counts"][0]["value"] for step in timeline], [G] * 19 + [None])

    def test_a_label_does_not_change_a_metric(self):
        self.need("PERF_EVENTS")
        self.write("tables/site.table", "format 1\nmetric mine in x: Mine.\nmetric mine = {page-faults}\n")
        options = {"env": {"PMUSCOPE_TABLES": self.scratch / "tables"}}
        for event in "page-faults:name=pf", "cpu-clock:name=page-faults":
            run("stat", "--json", "-o", self.scratch / "one", "-e", event, "-g", "mine", "true", **options)
            self.report("one", **options)
            (metric,) = json.loads((self.scratch / "one").read_text())["metrics"]
            self.assertEqual(self.value("mine"), metric["value"])

    def test_intervals_with_no_total(self):
        self.write("job/killed", lines(*self.intervals(0, [G, 2 * G, G])[:3])[:-50])
        report = self.report(status=1)
        self.assertEqual((report["regions"], self.timeline()), ([], [2, 4]))
        self.assertEqual(self.problems, [("cut off", "job/killed")])
        for form in [], ["--csv"], ["--html"]:
            self.assertIn("killed", self.run_report(*form, "job").stdout)

    def test_what_stat_writes(self):
        self.need("PERF_EVENTS")
        (self.scratch / "job").mkdir()
        for rank, options in enumerate([[], ["-I", "10"], ["--per", "cpu"]]):
            run("stat", "--json", "-o", "job/%r", "-e", "page-faults", *options, "sleep", "0.05",
                env={"PMI_RANK": rank}, cwd=self.scratch)
        texts = [path.read_text() for path in (self.scratch / "job").iterdir()]
        totals = [json.loads(text if text.startswith("{\n") else text.splitlines()[-1]) for text in texts]
        self.assertEqual(self.report()["rank_count"], 3)
        self.assertEqual(self.value("page-faults"), sum(row["value"] for t in totals for row in t["counts"]))
        self.assertIn("1 of 3 ranks", self.notes)


class Regions(Job):
    def test_executions_add_up_and_threads_run_side_by_side(self):
        def thread(seconds, operations):
            inner = execution("inner", seconds, operations, parent=0)
            return [execution("outer", 5, [8 * G, 1, 2]), inner, inner]

        self.papis(papi([OPS], thread(1, G), thread(1, G)), papi([OPS], thread(1, G), thread(2, 3 * G)))
        self.report()
        inner = self.regions["inner"]
        self.assertEqual([inner[key] for key in ("parent", "executions", "thread_count")], ["outer", 8, 4])
        self.assertEqual((inner["time"]["value"], inner["time"]["by_rank"]), (4, [2, 4]))
        self.assertEqual((self.value("flop_rate", "inner"), self.value("flop_rate", "outer")), (3, 6.4))
        operations = self.item(OPS, "inner")
        self.assertEqual(extremes(operations["ranks"]), (4 * G, 6 * G, 8 * G))
        self.assertEqual(operations["threads"]["most"], dict(value=6 * G, rank=1, thread=1, host=None))
        self.assertEqual((operations["exact"], operations["estimated"]), (None, None))

    def test_a_region_inside_itself_counts_once(self):
        calls = [execution("f", 3, 30), execution("g", 2, 20, parent=0), execution("f", 1, 10, parent=1)]
        self.papis(papi([OPS], calls + [execution("f", 1, 1)]))
        self.report()
        self.assertEqual((self.value(OPS, "f"), self.regions["f"]["time"]["value"]), (31, 4))

    def test_sorted_keys_keep_the_nesting(self):
        text = papi([OPS], [execution("main", 30, 30), *(
            execution("f", 1, 1, parent=i - 1 if i % 4 != 1 else 0) for i in range(1, 25))])
        for saved in text, json.dumps(json.loads(text), sort_keys=True):
            self.papis(saved)
            self.report()
            self.assertEqual((self.value(OPS, "f"), self.regions["f"]["parent"]), (6, "main"))

    def test_a_region_in_several_others_has_no_parent(self):
        def inside(outer, inner, parent=0):
            return [execution(outer, 1, 1), execution(inner, 1, 1, parent=parent)]

        main = inside("a", "x") + inside("b", "x", 2) + inside("a", "y", 4) + inside("a", "z", 6)
        self.papis(papi([OPS], [execution("z", 1, 1)], main, inside("b", "y")))
        self.report()
        self.assertEqual([self.regions[name]["parent"] for name in "xyz"], [None, None, "a"])
        self.papis(papi([OPS], main), papi([OPS], inside("a", "x")))
        self.report()
        self.assertIsNone(self.regions["x"]["parent"])

    def test_a_count_of_the_whole_process_is_not_summed_over_threads(self):
        event = "sde:::solver::steps"
        self.papis(*[papi([event], [execution("r", 1, 9)], [execution("r", 1, 10)])] * 2)
        self.report()
        self.assertEqual((self.value(event, "r"), self.item(event, "r")["threads"]), (20, None))

    def test_a_last_rank_that_cannot_be_read_is_no_foreign_file(self):
        text = papi([OPS], [execution("r", 1, 5)])
        for saved, words in (text.encode("utf-16"), "UTF-16"), (f"[{text}]", "is not the JSON"):
            self.papis(text, saved)
            report = self.report(status=1)
            self.assertFalse(report["complete"])
            self.assertIn(words, report["problems"][0]["text"])
        self.papis(text, text)
        self.write("job/rank_1.log", "step 1\n")
        self.assertTrue(self.report()["complete"])

    def test_the_three_ways_of_not_being_json(self):
        names = [*AWKWARD, 'ends in "', '","', "C:\\", "\\u0041", "", "\tpadded "]
        second = papi([OPS], [execution(names[0], 1, 100)])
        self.papis(papi([OPS], [execution(name, 1, 1) for name in names], last_is_idle=True) + second)
        self.assertEqual(self.report()["rank_count"], 2)
        self.assertEqual(list(self.regions), names)
        self.assertEqual(self.value(OPS, names[0]), 101)
        self.assertIn("rank_000000.json had the rank of another", self.notes)

        self.papis(second * 2)
        self.report(status=1)
        self.assertEqual(self.value(OPS, names[0]), 100)

    def test_a_rerun_that_papi_appended_gives_no_rate(self):
        def rank(nanoseconds, traffic):
            return papi([OPS, ONCE], [execution("r", 1 + nanoseconds / G, G, traffic)])

        self.papis(rank(0, G) + rank(1, G), rank(2, 0) + rank(3, 0))
        report = self.report(status=1)
        self.assertEqual((self.problems, report["node_count"]), ([("repeated", None)], None))
        self.assertEqual((self.value(OPS, "r"), self.value("arithmetic_intensity", "r")), (4 * G, 2))
        self.assert_partial("flop_rate", None, "one after another", "r")

        copies = (papi([OPS, BYTES], [execution("r", seconds, G, G)]) for seconds in (1, 2))
        self.papis("".join(copies), folder="serial")
        self.report("--nodes", "1", "serial")
        self.assert_partial("arithmetic_intensity", None, "several runs", "r")

        self.write("all", (rank(0, G) + rank(2, 0)) * 2)
        self.report("all", status=1)
        self.assertEqual((self.value(OPS, "r"), round(self.value("flop_rate", "r"))), (2 * G, 2))

    def test_a_file_managers_leavings_spoil_nothing(self):
        text = papi([OPS], [execution("r", 1, 5)])
        self.papis(text, text)
        self.write("job/._rank_000000.json", b"\0\5\x16\7")
        self.assertTrue(self.report()["complete"])
        self.write("job/Copy of rank_000001.json", text)
        self.report(status=1)
        self.assertEqual((self.value(OPS, "r"), self.problems[-1][1]), (10, "job/Copy of rank_000001.json"))

    def test_the_packages_of_a_jobs_threads_give_its_roofline(self):
        for local in ":package=local:once", ":once:package@local":
            self.papis(*[papi([OPS, BYTES + local], [execution("r", 1, G, 2 * G)])] * 2)
            self.report()
            self.assertEqual(self.regions["r"]["roofline"]["arithmetic_intensity"], 0.5)

    def test_the_roofline_does_not_guess_the_precision(self):
        self.write("job/ceilings", selftest(bandwidth=10, flop_rate=100, single_flop_rate=200))
        for counts, traffic, expected in [
            ({OPS: 90}, 1, (None, 100, 200)),
            ({OPS: 90}, 10, (None, 90, None)),
            ({OPS: 90, "PAPI_DP_OPS": 10}, 1, ("single", 200, None)),
            ({OPS: 90, "PAPI_SP_OPS": 10}, 1, ("double", 100, None)),
            ({"PAPI_SP_OPS": 90}, 1, ("single", 200, None)),
        ]:
            values = (G * value for value in (*counts.values(), traffic))
            self.papis(papi([*counts, ONCE], [execution("r", 1, *values)]))
            roofline = self.report()["regions"][0]["roofline"]
            found = roofline["precision"], roofline["ceiling"], roofline["ceiling_if_single"]
            self.assertEqual(found, expected)
        self.papis(papi([OPS, ONCE], [execution("r", 1, 180 * G, G)]))
        words = " ".join(self.run_report("job").stdout.split())
        self.assertRegex(words, r"180% of the 100 .* double precision, or 90% of the 200 GFLOP/s in single")
        self.assertNotIn("Did selftest", words)
        self.assertIn(">90-180%<", self.run_report("--html", "job").stdout)

    def test_files_as_people_save_them(self):
        text = papi([OPS], [execution("größe", 1, 5), execution("b", 1, 7, parent=0)])
        self.papis(text)
        clean = self.report()
        for saved in [
            "\ufeff" + text.replace("\n", "\r\n"),
            json.dumps(json.loads(text), indent=4, sort_keys=True),
            json.dumps(json.loads(text), separators=(",", ":")),
        ]:
            self.papis(saved)
            self.assertEqual(self.report(), clean)
        self.papis(text.encode("latin-1"))
        self.assertEqual(self.report()["regions"][0]["region"], "gr\ufffd\ufffde")

    def test_once_is_summed_and_is_no_imbalance(self):
        def rank(traffic):
            return papi([OPS, ONCE], [execution("all", 2, G, traffic), execution("main", 1, G, traffic)],
                        [execution("all", 2, G, 0), execution("workers", 1, G, 0)])

        self.papis(rank(0), rank(4 * G), rank(12 * G), rank(0))
        self.write("ceilings", selftest(bandwidth=10, flop_rate=100, single_flop_rate=None))
        report = self.report("job", "ceilings")
        for name, value in (ONCE, 16 * G), ("memory_bandwidth", 8), ("arithmetic_intensity", 0.5):
            item = self.item(name, "all")
            self.assertEqual((item["value"], item["ranks"], item["threads"]), (value, None, None))
        self.assert_partial(ONCE, None, "did not enter this region", "workers")
        self.assert_partial("arithmetic_intensity", None, "not all threads", "main")
        self.assertIn("main: 4 executions by 4 of 8 threads in 4 ranks", self.run_report("job").stdout)
        ceilings = dict(nodes=2, bandwidth=20, flop_rate=200, single_flop_rate=None)
        self.assertEqual(report["ceilings"], dict(ceilings, warning=None, reason=None))
        self.assertIn("one node for each rank with a count", self.notes)
        roofline = self.regions["all"]["roofline"]
        self.assertEqual((roofline["ceiling"], roofline["limit"]), (10, "memory"))
        self.assertIn("40% of the 10.0 GFLOP/s that memory allows", self.run_report("job", "ceilings").stdout)

        self.report("--nodes", "1", "job")
        self.assertIn("--nodes is 1, but 2 ranks", self.notes)
        self.report("--nodes", "3", "job")
        self.assert_partial(ONCE, 16 * G, "2 of the 3 nodes", "all")
        self.assert_refused(self.run_report("--nodes", "5", "job"), 1, "the ranks in the files number 4")

    def test_a_shared_count_that_does_not_cover_the_region(self):
        holder = [execution(name, 1, G, G) for name in ("uneven", "brief", "alone")]
        other = [execution("uneven", 1.25, G, 0), execution("brief", 2.5, G, 0)]
        self.papis(papi([OPS, ONCE], holder), papi([OPS, ONCE], other))
        self.report()
        self.assertTrue(self.item("arithmetic_intensity", "uneven")["estimated"])
        self.assertTrue(self.regions["uneven"]["roofline"]["estimated"])
        self.assertIn("may be too low", self.notes)
        self.assert_partial(ONCE, G, "much less time", "brief")
        self.assert_partial("arithmetic_intensity", None, "not all ranks", "alone")

    def test_one_slow_rank_leaves_many_nodes_an_estimate(self):
        self.papis(*[papi([ONCE], [execution("r", 1, G)])] * 20, papi([ONCE], [execution("r", 3, 0)]))
        self.report()
        self.assertEqual((self.value(ONCE, "r"), self.item(ONCE, "r")["estimated"]), (20 * G, True))

    def test_without_once_there_is_no_sum(self):
        events = [BYTES, "uncore_imc::cas_count_read"]
        process = papi(events, [execution("r", 1, 100, 100)], [execution("r", 1, 101, 101)])
        self.papis(process)
        self.report()
        self.assertEqual([self.value(event, "r") for event in events], [101, 101])
        self.papis(process, process)
        self.report()
        for event in events:
            self.assert_partial(event, 101, ":once", "r")

    def test_levels_negative_counts_and_an_event_called_cycles(self):
        events = ["cycles", INS, CYC, "heat=instant"]
        self.papis(*(papi(events, [execution("r", 1, 5, -9, -1, 1), execution("r", 1, 5, 2, 4, heat)])
                     for heat in (40, 60)))
        self.report()
        self.assertEqual((self.value("cycles", "r"), self.value(CYC, "r")), (20, 6))
        self.assertTrue(self.item(CYC, "r")["estimated"])
        self.assert_partial(INS, None, "negative", "r")
        self.assert_partial("heat", None, "a reading", "r")
        self.assertEqual(extremes(self.item("heat", "r")["ranks"]), (40, 50, 60))

    def test_random_numbers_are_no_missing_ranks(self):
        self.write("job/rank_734512.json", papi([OPS], [execution("r", 1, 5)]))
        self.assertTrue(self.report()["complete"])
        self.assertIn("random", self.notes)

    def test_the_manuals_stencil_under_mpi(self):
        self.need("PERF_EVENTS")
        stencil, mpiexec = BUILD / "doc/examples/stencil", os.environ.get("MPIEXEC") or "false"
        version = subprocess.run([mpiexec, "--version"], capture_output=True).stdout
        if not stencil.exists() or b"HYDRA" not in version:
            self.skipTest("this needs MPICH")
        # Shared memory only. What MPI and the high-level API leak is not ours to check.
        env = environment(PAPI_EVENTS="perf::TASK-CLOCK", UCX_TLS="self,sm", ASAN_OPTIONS="detect_leaks=0")
        subprocess.run([mpiexec, "-launcher", "fork", "-hosts", "127.0.0.1", "-n", "4", stencil],
                       env=env, cwd=self.scratch, check=True, timeout=300)
        self.report("papi_hl_output")
        executions = [
            each for path in (self.scratch / "papi_hl_output").iterdir()
            for each in json.loads(path.read_text())["threads"]["0"]["regions"].values()
            if each["name"] == "sweep"
        ]
        clock = self.item("perf::TASK-CLOCK", "sweep")
        self.assertEqual(clock["value"], sum(int(each["perf::TASK-CLOCK"]) for each in executions))
        self.assertEqual((clock["ranks"]["outlier"], clock["ranks"]["most"]["rank"]), ("most", 3))
        self.assertEqual([self.regions["sweep"][key] for key in ("executions", "parent")], [80, "solve"])

    def test_a_sites_metric(self):
        self.write("tables/site.table", "format 1\nmetric twice in x: Twice.\nmetric twice = 2 * FP_OPS\n")
        self.papis(papi([OPS], [execution("r", 1, 5)]))
        self.report(env={"PMUSCOPE_TABLES": self.scratch / "tables"})
        self.assertEqual(self.value("twice", "r"), 10)

    def test_a_metric_gets_no_other_processors_formula(self):
        head = "format 1\nmatch {}\nmetric own: Own.\nmetric both: Both.\nmetric both = {}\nmetric own = {}\n"
        self.write("tables/amd.table", head.format("AuthenticAMD", "2 * FP_OPS", "3 * FP_OPS"))
        self.write("tables/intel.table", head.format("GenuineIntel", "4 * FP_OPS", "{uops}"))
        self.papis(papi([OPS], [execution("r", 1, 5)]))
        self.report(env={"PMUSCOPE_TABLES": self.scratch / "tables"})
        self.assertEqual((self.value("own", "r"), self.item("both", "r")["ranks"]), (15, None))
        self.assert_partial("both", None, "depends on the processor", "r")
        self.write("tables/intel.table", head.format("GenuineIntel", "2 * FP_OPS", "{uops}"))
        self.report(env={"PMUSCOPE_TABLES": self.scratch / "tables"})
        self.assertEqual(self.value("both", "r"), 10)


class Files(Job):
    def test_each_that_is_left_out_is_named(self):
        def text(rank, **members):
            return lines(stat(rank, [count(INS, 1000)], **members))

        self.stats(*(stat(rank, [count(INS, 1)]) for rank in (0, 1, 5)))
        files = {
            "d-again": ("repeated", text(1)),
            "e-cut": ("cut off", text(2)[:-40]),
            "f-empty.json": ("cut off", ""),
            "g-damaged": ("damaged", text(3).replace(":1000", ":many")),
            "h-job": ("other job", text(4, job="8")),
            "i-papi": ("other job", papi([INS], [execution("r", 1, 1000)])),
            "j-serial": ("other job", text(None)),
            "k-newer": ("unreadable", text(6, format=2)),
            "l-papi-6": ("unreadable", '{"cpu in mhz":"1","threads":[]}'),
            "m-backwards": ("unreadable", text(7, start=3.0)),
            "n-text": ("foreign", "period,start,end\n"),
            "o-json": ("foreign", '{"threads": 4, "start": "today"}'),
            "p-binary": ("foreign", b"\x7fELF\0\xff"),
            "q-deep": ("foreign", '{"a":' + "[" * 100000),
            "r-selftest": ("foreign", selftest(bandwidth=None)),
        }
        for name, (_, content) in files.items():
            self.write(f"job/{name}", content)
        os.mkfifo(self.scratch / "job/s-fifo")
        (self.scratch / "job/t-folder").mkdir()
        report = self.report("job", "job/c.0.json", "absent", status=1)
        self.assertEqual(self.problems, [(kind, f"job/{name}") for name, (kind, _) in files.items()] + [
            ("foreign", "job/s-fifo"), ("foreign", "job/t-folder"), ("repeated", "job/c.0.json"),
            ("unreadable", "absent"), ("missing", None)])
        self.assertEqual(report["problems"][-1]["text"], "3 ranks are missing: 2-4")
        self.assertEqual((self.value(INS), report["complete"]), (3, False))
        for form in [], ["--csv"], ["--html"]:
            output = self.run_report(*form, "job").stdout
            self.assertEqual([name for name in files if name not in output], [])
        self.assertIn("Part read", self.run_report("job").stdout)

    def test_a_file_that_is_cut_anywhere_adds_nothing(self):
        for whole, text in [
            (lines(stat(0, [count(INS, 1)])), lines(stat(1, [count(INS, 1000)], notes=["größe\n"]))),
            (papi([INS], [execution("r", 1, 1)]), papi([INS], [execution("r", 1, [1000, 1])])),
        ]:
            self.write("job/rank_0.json", whole)
            for length in range(len(text) - 1):
                self.write(f"job/rank_{length + 1}.json", text[:length])
            report = self.report(status=1)
            self.assertEqual(report["regions"][0]["counts"][0]["value"], 1)
            self.assertEqual([kind for kind, _ in self.problems], ["cut off"] * (len(text) - 1))
            for path in (self.scratch / "job").iterdir():
                path.unlink()

    def test_reading_goes_on_after_damage_and_other_text(self):
        first, second, third = (lines(stat(rank, [count(INS, 10**rank)])) for rank in range(3))
        self.write("log", first + "step 1\n" + second[:150] + "\n" + third)
        self.report("-", status=1, input=(self.scratch / "log").read_text())
        self.assertEqual((self.value(INS), [kind for kind, _ in self.problems]),
                         (101, ["foreign", "damaged", "missing"]))

    def test_an_older_runs_folder_adds_nothing(self):
        self.papis(*[papi([INS], [execution("r", 1, 1)])] * 2)
        self.papis(*[papi([INS], [execution("r", 1, 100)])] * 3, folder="job-older")
        self.report("job", "job-older", status=1)
        self.assertEqual((self.value(INS, "r"), len(self.problems)), (2, 3))

    def test_the_jobs_size_shows_missing_last_ranks_and_stale_files(self):
        self.stats(*(stat(rank, [count(INS, 1)], size=size) for rank, size in [(0, 5), (2, 5), (7, 8)]))
        report = self.report(status=1)
        self.assertEqual(self.problems, [("other job", "job/c.7.json"), ("missing", None)])
        self.assertEqual(report["problems"][1]["text"], "3 ranks are missing: 1, 3-4")

    def test_what_is_left_of_an_earlier_launch(self):
        self.stats(*(stat(rank, [count(INS, 1)], launch=step) for rank, step in enumerate("110")))
        self.report(status=1)
        self.assertEqual((self.value(INS), self.problems), (2, [("other job", "job/c.2.json")]))
        for last, is_noted in (1003, False), (1060, True):
            self.stats(*(stat(rank, [count(INS, 1)], written=time)
                         for rank, time in enumerate([last, 1000, last])))
            self.report()
            self.assertEqual("job/c.1.json was written 58 s before" in self.notes, is_noted)
            self.assertEqual("earlier run" in self.notes, is_noted)

    def test_a_whole_machine_is_not_added_to_a_command(self):
        self.stats(stat(0, [count(INS, 1)], target="command"), stat(1, [count(INS, 9)], target="all"))
        self.report(status=1)
        self.assertEqual((self.value(INS), self.problems), (1, [("other job", "job/c.1.json")]))

    def test_odd_ranks_are_noted(self):
        self.stats(stat(0, [count(INS, 1)]), stat(1, [count(INS, 1)], command=["other"], signal=9))
        self.write("job/README", "Not counts.")
        self.report()
        self.assertIn("c.1.json ran another command", self.notes)
        self.assertIn("c.1.json failed or was killed", self.notes)

    def test_limits(self):
        self.papis(papi([INS], [execution(f"step {i}", 1, 1) for i in range(1001)]))
        self.assert_refused(self.run_report("job"), 1, "more than 1000 regions")
        self.papis(papi([INS], [execution("x" * 5000, 1, 1)]))
        self.assert_refused(self.run_report("job"), 1, "4096 bytes")
        self.papis(lines(stat(0, [count(f"e{i}", 1) for i in range(257)])))
        self.assert_refused(self.run_report("job"), 1, "more than 256 events")

    def test_misuse(self):
        (self.scratch / "job").mkdir()
        self.assert_refused(self.run_report(), 2, "needs FILE_OR_FOLDER")
        self.assert_refused(self.run_report("--csv", "--html", "job"), 2, "choose one")
        self.assert_refused(self.run_report("--nodes", "0", "job"), 2, "not '0'")
        self.assert_refused(self.run_report("job"), 1, "job is an empty folder")
        self.assert_refused(self.run_report("absent"), 1, "absent cannot be read: No such file")

    def test_output_destroys_nothing(self):
        self.stats(*(stat(rank, [count(INS, 1)]) for rank in range(2)))
        self.write("old", "an old report")
        (self.scratch / "link").symlink_to("job/c.0.json")

        def contents():
            return {path: path.read_bytes() for path in self.scratch.rglob("*") if path.is_file()}

        def no_large_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        before = contents()
        for arguments, words in [
            (["job/c.0.json", "job"], "it holds counts"),
            (["job/c.0.json", "job/c.1.json"], "it holds counts"),
            (["link", "job/c.0.json"], "one of the files to read"),
            (["old", "absent"], "no counts"),
            (["new", "absent"], "no counts"),
            (["none/new", "job"], "No such file"),
            (["old", "job"], "File too large"),
            (["new", "job"], "File too large"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(self.run_report("-o", *arguments, preexec_fn=no_large_files), 1, words)
                self.assertEqual(contents(), before)
        for _ in range(2):
            self.assertEqual(self.run_report("--json", "-o", "job/all.json", "job").returncode, 0)
            self.assertEqual(json.loads((self.scratch / "job/all.json").read_text())["problems"], [])

    def peak_kib(self, path):
        """When the command has read the files and opens a FIFO. Its rusage would hold Python's peak."""
        fifo = self.scratch / "last"
        os.mkfifo(fifo)
        # ASan keeps what was freed.
        env = environment(ASAN_OPTIONS="quarantine_size_mb=0:thread_local_quarantine_size_kb=0")
        with subprocess.Popen([COMMAND, "report", path, fifo], stdout=subprocess.DEVNULL, env=env) as process:
            with open(fifo, "w"), open(f"/proc/{process.pid}/status") as status:
                peak = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        fifo.unlink()
        self.assertEqual(process.returncode, 0)
        return peak[0]

    def test_memory_does_not_grow_with_a_file(self):
        for source in "papi", "stat":
            small, large = self.scratch / f"{source}-small", self.scratch / f"{source}-large"
            write_solver(source, small, 1, 200)
            write_solver(source, large, 1, 5000)
            self.assertGreater((large / "rank_000000.json").stat().st_size, 8 << 20)
            self.assertLess(self.peak_kib(large) - self.peak_kib(small), 1024)


class Forms(Job):
    def page(self, *arguments):
        result = self.run_report("--html", *arguments)
        self.assertTrue(result.stdout, result.stderr)
        return xml.fromstring(result.stdout)

    def test_text_fits_and_csv_agrees_with_json(self):
        write_solver("papi", self.scratch / "job", 32, 1)
        self.report()
        text = self.run_report("job").stdout
        self.assertEqual([line for line in text.splitlines() if len(line) > 80 or line.endswith(" ")], [])
        self.assertRegex(text, r"stencil: 32 executions in 32 ranks\n(.*\n)+? +time .* 1\.4\dx rank 22\n")
        rows = list(csv.DictReader(io.StringIO(self.run_report("--csv", "job").stdout)))
        numbers = [row for row in rows if row["kind"] in ("count", "metric")]
        self.assertEqual(len(numbers), sum(len(r["counts"] + r["metrics"]) for r in self.regions.values()))
        for row in numbers:
            self.assertEqual(json.loads(row["value"] or "null"), self.value(row["name"], row["region"]))
        self.assertEqual((rows[0]["kind"], rows[0]["ranks_outlier"]), ("time", "22"))

    def test_the_roofline_is_to_scale(self):
        self.papis(papi([OPS, ONCE], [execution("on the slope", 2, 2 * G, 20 * G),
                                      execution("at the ridge", 1, 100 * G, 10 * G),
                                      execution("no arithmetic", 1, 0, G)]))
        self.write("job/ceilings", selftest(bandwidth=10, flop_rate=100))
        picture = self.page("job").find(".//section[@id='roofline']")
        slope, flat = ({key: float(line.get(key)) for key in ("x1", "y1", "x2", "y2")}
                       for line in picture.findall(".//line[@class='roof']"))
        (x, y), ridge = ((float(dot.get("cx")), float(dot.get("cy"))) for dot in picture.iter("circle"))
        self.assertEqual([ridge, ridge], [(slope["x2"], slope["y2"]), (flat["x1"], flat["y2"])])
        rise = (slope["y2"] - slope["y1"]) / (slope["x2"] - slope["x1"])
        self.assertAlmostEqual(y, slope["y1"] + rise * (x - slope["x1"]), delta=0.2)
        ticks = {(text.get("class"), text.text): text for text in picture.iter("text")}
        self.assertEqual(x, float(ticks["middle dim", "0.1"].get("x")))
        self.assertEqual(y, float(ticks["end dim", "1"].get("y")))
        self.assertIn("not drawn: 1", picture.find("p").text)

    def test_selftests_doubts_stand_beside_its_ceilings(self):
        def words(*form):
            return " ".join(self.run_report(*form, "job").stdout.split())

        warning, reason = "the ceilings are too low", "no memory for the arrays"
        self.papis(papi([OPS, ONCE], [execution("r", 1, G, G)]))
        self.write("job/ceilings", selftest(bandwidth=2, flop_rate=100, warning=warning, reason=None))
        self.assertEqual(self.report()["ceilings"]["warning"], warning)
        self.assertIn(f"50% of the 2.00 GFLOP/s that memory allows. But {warning}.", words())
        self.assertIn(warning, words("--csv"))
        self.assertIn(warning, self.page("job").find(".//section[@id='roofline']/p").text)

        self.write("job/ceilings", selftest(bandwidth=None, flop_rate=100, warning=None, reason=reason))
        self.assertEqual(self.report()["ceilings"]["reason"], reason)
        self.assertIn(reason, words())
        self.assertIn(reason, self.page("job").find(".//section[@id='roofline']/p").text)

        self.write("job/ceilings", selftest(bandwidth=None, reason=reason))
        self.assertIn(f"measured no ceiling: {reason}", words())

    def test_top_down_and_timeline(self):
        write_solver("stat", self.scratch / "job", 2, 3)
        page = self.page("job")
        bars = {bar.find("title").text: float(bar.get("width")) for bar in page.iter("rect")}
        whole, part = bars["the job: backend_bound 72.0%"], bars["the job: memory_bound 63.0%"]
        self.assertAlmostEqual(whole / part, 72 / 63, 3)
        timeline = page.find(".//section[@id='timeline']")
        self.assertIn("flop_rate, GFLOP/s", [text.text for text in timeline.iter("text")])
        self.assertEqual({path.get("d").count("H") for path in timeline.iter("path")}, {3})

    def test_a_top_down_bar_holds_one_core_types_shares(self):
        small = {"SLOTS": 100, "SLOTS_BACKEND": 20}
        big = {"SLOTS": 100, "SLOTS_BACKEND": 90, "SLOTS_MEMORY_BOUND": 80}
        self.stats(stat(0, [count(f"concept::{name}:pmu={pmu}", value)
                            for pmu, slots in [("small", small), ("big", big)]
                            for name, value in slots.items()]))
        tips = [title.text for title in self.page("job").findall(".//section[@id='top-down']//title")]
        self.assertEqual(tips, ["backend_bound", "the job: backend_bound:pmu=small 20.0%"])

    def test_one_slow_rank_shows_among_10000(self):
        self.write("all", lines(*(stat(rank, [count(INS, 1)], end=3.0 if rank == 7777 else 1.0)
                                  for rank in range(10000))))
        page = self.page("all")
        tips = [title.text for title in page.findall(".//section[@id='heat-map']//title")]
        self.assertEqual([tip for tip in tips if "3 s" in tip], ["ranks 7680-7807: 3 s"])
        self.assertIn("3.00x rank 7777", [text.text for text in page.iter("text")])
        self.assertLess(len(list(page.iter("rect"))), 200)

    def test_users_text_stays_text(self):
        write_solver("papi", self.scratch / "regions", 2, 1)
        write_solver("stat", self.scratch / "counts", 2, 2)
        plain = {folder: self.page(folder) for folder in ("regions", "counts")}
        originals = {path: path.read_text() for path in self.scratch.glob("*/rank*")}
        texts = '"command":["./solver', '"host":"n0', '"job":"7', '"event":"PAPI_FP_OPS', '"units":"'
        for word in MARKUP + AWKWARD:
            shown = word.replace("\n", "\\x0a").replace("\x1b", "\\x1b")
            for path, text in originals.items():
                for key in texts:
                    text = text.replace(key, key + json.dumps(word)[1:-1])
                path.write_text(text.replace("stencil", word))
            for folder in plain:
                with self.subTest(word=word, folder=folder):
                    page = self.page(folder)
                    self.assertEqual({(each.tag, *each.attrib) for each in page.iter()},
                                     {(each.tag, *each.attrib) for each in plain[folder].iter()})
                    self.assertIn(shown, "".join(page.itertext()))
                    self.assertNotIn("\x1b", self.run_report(folder).stdout)
            rows = list(csv.DictReader(io.StringIO(self.run_report("--csv", "regions").stdout)))
            self.assertEqual(rows[0]["region"], "'" + word if word.startswith("=") else word)
        self.assertEqual([each for each in plain["counts"].iter() if {"src", "href"} & set(each.attrib)], [])


main()
