#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""The command with a site's tables and PAPI's CSV files."""
import json

from command import Case, ask, main, run

TABLE = "format 1\ntitle Site\nmatch any\nevent A {}\nTOT_INS = A\n"
PRESETS = """CPU,perf
PRESET,PAPI_TOT_CYC,DERIVED_ADD,page-faults,minor-faults,NOTE,faults twice
PRESET,PAPI_TLB_SD,DERIVED_INFIX,N0*N0/N1,page-faults,faults
"""
EVENTS = """CPU,perf
EVENT,MY_FAULTS,DERIVED_INFIX,N0*0.5+N1,PAPI_TOT_CYC,page-faults,LDESC,All twice
EVENT,NO_VALUE,DERIVED_INFIX,N0/N1,page-faults,alignment-faults
EVENT,ON_A_GPU,NOT_DERIVED,cuda:::cycles
"""


def finding(check, env):
    return next(item for item in ask("doctor", env=env)["checks"] if item["check"] == check)


class CsvFiles(Case):
    def setUp(self):
        super().setUp()
        self.env = {"PAPI_CSV_EVENT_FILE": self.scratch / "presets.csv"}
        self.env["PAPI_USER_EVENTS_FILE"] = self.scratch / "user.csv"
        self.env["PAPI_CSV_EVENT_FILE"].write_text(PRESETS)
        self.env["PAPI_USER_EVENTS_FILE"].write_text(EVENTS)

    def stat(self, events, *options):
        result = run("stat", "--json", "-o", "-", "-e", events, *options, "true", env=self.env)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_stat_computes_what_the_files_define(self):
        faults, preset, square, own = self.stat("page-faults,PAPI_TOT_CYC,PAPI_TLB_SD,my_faults")["counts"]
        minor = preset["value"] - faults["value"]
        self.assertGreater(minor, 0)
        self.assertEqual(square["value"], faults["value"])
        self.assertEqual(own["value"], preset["value"] // 2 + faults["value"])
        self.assertEqual((own["event"], own["name"]), ("my_faults", "MY_FAULTS"))
        self.assertEqual([row["exact"] for row in (faults, preset, square, own)], [True, False, True, False])

    def test_a_formula_is_split_as_its_operands_are(self):
        counts = self.stat("page-faults,PAPI_TLB_SD", "--per", "cpu")["counts"]
        faults, squares = counts[:len(counts) // 2], counts[len(counts) // 2:]
        self.assertEqual([row["index"] for row in squares], [row["index"] for row in faults])
        self.assertEqual([row["value"] for row in squares], [row["value"] or None for row in faults])

    def test_a_division_by_zero_has_no_value(self):
        report = self.stat("NO_VALUE")
        self.assertIsNone(report["counts"][0]["value"])
        self.assertIn("NO_VALUE divided by 0", " ".join(report["notes"]))

    def test_a_broken_line_is_refused_with_its_place(self):
        self.assert_refused(run("stat", "-e", "ON_A_GPU", "true", env=self.env), 125, "user.csv:4: cuda:::")
        self.assertIn("user.csv:4", ask("explain", "ON_A_GPU", env=self.env)["reason"])
        self.assertEqual(finding("definitions", self.env)["status"], "warning")
        self.assertIn("'pmuscope doctor' says why", run("list", env=self.env).stderr)

    def test_explain_and_list_show_a_users_event(self):
        expression = ask("explain", "MY_FAULTS", env=self.env)["expression"]
        self.assertEqual(expression["formula"], "PAPI_TOT_CYC * (1 / 2) + page-faults")
        operands = [plan["name"] for plan in expression["operands"]]
        self.assertEqual(operands, ["concept::TOT_CYC", "perf::PAGE-FAULTS"])
        self.assertIn(expression["formula"], run("explain", "MY_FAULTS", env=self.env).stdout)
        listed, = ask("list", "MY_*", env=self.env)["events"]
        self.assertEqual(listed["description"], "All twice")
        self.assertEqual(ask("explain", "MY_FALTS", env=self.env)["near_misses"], ["MY_FAULTS"])

    def test_a_file_that_cannot_be_read_is_a_problem(self):
        self.env["PAPI_USER_EVENTS_FILE"].write_text(EVENTS, encoding="utf-16")
        self.assertEqual(finding("definitions", self.env)["status"], "problem")
        self.assert_refused(run("list", env=self.env), 1, "UTF-16")
        self.assert_refused(run("list", env={"PAPI_USER_EVENTS_FILE": "/dev/zero"}), 1, "/dev/zero")


class SiteTables(Case):
    def site(self, files):
        folder = self.scratch / "tables"
        folder.mkdir(exist_ok=True)
        for name, event in files.items():
            (folder / name).write_text(TABLE.format(event))
        return {**self.machine("intel"), "PMUSCOPE_TABLES": folder}

    def assert_said(self, env, words):
        self.assertIn(words, finding("definitions", env)["finding"])
        self.assertEqual(finding("definitions", env)["status"], "warning")
        self.assertIn(words, " ".join(run("explain", "PAPI_TOT_INS", env=env).stdout.split()))

    def test_a_sound_table_passes(self):
        env = self.site({"site.table": "event=0x11", "site.table~": "event=0x22"})
        self.assertEqual(finding("definitions", env)["status"], "ok")
        self.assertEqual(ask("explain", "PAPI_TOT_INS", env=env)["mistakes"], [])

    def test_a_table_with_another_ending_is_named(self):
        self.assert_said(self.site({"site.table.txt": "event=0x11"}), "site.table.txt is not read")

    def test_a_copy_that_hides_its_original_is_named(self):
        self.assert_said(self.site({"site (1).table": "event=1", "site.table": "event=2"}), "is not used")

    def test_a_misspelt_event_is_named_and_nothing_serves(self):
        env = self.site({"site.table": "instrucions"})
        self.assert_said(env, "instrucions")
        self.assertFalse(ask("explain", "PAPI_TOT_INS", env=env)["available"])

    def test_a_term_twice_or_without_its_value_is_refused(self):
        for terms, words in ("umask=2,umask=1", "stands twice"), ("umask", "needs a value"):
            result = run("explain", "PAPI_TOT_INS", env=self.site({"site.table": f"event=0x11,{terms}"}))
            self.assert_refused(result, 1, f"site.table:4: umask {words}")


class Presets(Case):
    def test_haswell_has_the_librarys_formulas(self):
        env = {**self.machine("intel", "model=60"), "LIBPFM_FORCE_PMU": "hsw"}
        part, = ask("explain", "PAPI_L1_DCM", env=env)["plan"]["parts"]
        self.assertEqual((part["source"], part["formula"]), ("PAPI's own table", "L1D:REPLACEMENT"))

    def test_explain_says_when_papi_refuses_the_short_form(self):
        env = self.machine("xeon")
        self.assertIsNone(ask("explain", "PAPI_TOT_INS", env=env)["papi_refusal"])
        for name in "PAPI_TOT_INS:u", "PAPI_MEM_BYTES":
            self.assertTrue(ask("explain", name, env=env)["papi_refusal"])
            self.assertIn("Not in PAPI", run("explain", name, env=env).stdout)


main()
