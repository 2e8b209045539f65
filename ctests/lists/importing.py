#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""pmuscope import: what it reads, what it refuses, and what it does to the folder."""
import re
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

from samples import ARM, INTEL, LINUX, ListCase, ask, event, main, run, write


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Importing(ListCase):
    def test_the_report(self):
        lists = {entry["name"]: entry for entry in self.imported["lists"]}
        skylake = lists["intel-skylakex_core"]
        self.assertEqual((skylake["events"], skylake["uncountable"]), (17, 4))
        self.assertEqual(skylake["matches"], ["GenuineIntel 6 0x55 stepping 0x0-0x4"])
        zen6 = lists["linux-x86-amdzen6"]
        self.assertEqual(zen6["matches"], ["AuthenticAMD 26 0x30-0x3f,0x50-0x5f,0x80-0xff"])
        self.assertEqual(set(contents(self.lists)), {name + ".events" for name in lists} | {"lists.index"})
        result = run("import", self.vendors, env={"PMUSCOPE_LISTS": self.scratch / "new/folder"})
        self.assertRegex(result.stdout, r"intel-skylakex_core +17 +4\n")
        self.assertIn("s390/mapfile.csv:1: left out cf_z16", result.stderr)
        self.assertIn("intel/mapfile.csv: left out 1 ", result.stderr)
        self.assertEqual(contents(self.scratch / "new/folder"), contents(self.lists))

    def test_files_as_people_save_them(self):
        def quote(text):
            return text if text[0] in "[{" else re.sub(r"[^,\n]+", r'"\g<0>"', text)

        for number, resave in enumerate(
            [
                lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
                lambda text: text.replace("\n", "\r"),
                lambda text: text.replace("\n", " \n\n").replace(",", " , ") if text[0] not in "[{" else text,
                lambda text: text.replace(",", ";") if text[0] not in "[{" else text,
                quote,
            ]
        ):
            with self.subTest(number):
                folder = self.scratch / f"saved {number}"
                for name, files in ("intel", INTEL), ("linux", LINUX), ("arm", ARM):
                    write(folder / name, files, resave)
                ask("import", "-o", "lists", "intel/", "./linux", "arm/pmu", cwd=folder)
                self.assertEqual(contents(folder / "lists"), contents(self.lists))

    def test_imports_add_up_even_at_once(self):
        folder = self.scratch / "piecemeal"
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda part: run("import", "-o", folder, part), self.vendors.iterdir()))
        self.assertEqual([result.returncode for result in results], [0, 0, 0])
        self.assertEqual(contents(folder), contents(self.lists))

    def test_an_import_replaces_its_namesakes_and_leaves_the_rest(self):
        (self.lists / "notes.txt").write_text("mine")
        before = contents(self.lists)
        newer = {"cpuid": "0x41d0d", "events": [{"name": "NEW", "code": 200}]}
        write(self.scratch / "newer", {"n1.json": newer})
        ask("import", "-o", self.lists, self.scratch / "newer/n1.json")
        changed = {name for name, data in contents(self.lists).items() if data != before[name]}
        self.assertEqual(changed, {"arm-n1.events", "lists.index"})
        self.on("arm", "part=0xd0d")
        self.check({"NEW": "armv8_pmuv3_0:0xc8"})
        self.on("arm")
        self.check_refused("NEW")

    def test_an_older_kernels_list_for_a_whole_family_gives_way(self):
        write(self.scratch / "older", {
            "x86/mapfile.csv": "AuthenticAMD-26-[[:xdigit:]]+,v1,amdzen5,core\n",
            "x86/amdzen5/core.json": [event("only_zen5", 0xC4), event("ex_ret_brn_tkn", 0xC5)],
        })
        ask("import", "-o", self.lists, self.scratch / "older")
        self.on("genoa", "family=26", "model=80")
        self.check({"ex_ret_brn_tkn": "cpu:0xc4"})
        self.check_refused("only_zen5")

    def test_a_version_in_a_files_name_makes_no_other_list(self):
        for version, code in ("V1.00", 1), ("v1.04", 2):
            write(self.scratch / version, {
                "mapfile.csv": f"GenuineIntel-6-55,V1,/skylakex_core_{version}.json,core\n"
                               f"GenuineIntel-6-55,V1,/skylakex_uncore_{version}_experimental.json,uncore\n",
                f"skylakex_core_{version}.json": [event("LINES.H", code)],
                f"skylakex_uncore_{version}_experimental.json": [event("UNC_X", code, Unit="CHA")],
            })
            lists = ask("import", "-o", self.lists, self.scratch / version)["lists"]
        self.assertEqual([each["name"] for each in lists],
                         ["intel-skylakex_core", "intel-skylakex_uncore_experimental"])
        self.on("xeon")
        self.check({"LINES.H": "cpu:0x2"})

    def test_an_entry_that_lacks_a_part_is_not_countable(self):
        faults = [{"EventCode": blank, "Unit": unit} for blank in ("TBD", "", None) for unit in ("", "DFPMC")]
        faults += [{"UMask": "tbd"}, {"Umask": "0x8"}, {"MSRValue": "0x10"}]
        events = [event(f"e{i}", 0x43) | fault for i, fault in enumerate([{}, *faults])]
        write(self.vendors, {"linux/tools/arch/x86/amdzen5/core.json": events})
        lists = {each["name"]: each for each in ask("import", "-o", self.lists, self.vendors)["lists"]}
        self.assertEqual(lists["linux-x86-amdzen5"]["uncountable"], len(faults))

    def test_a_name_with_two_codes_is_not_countable(self):
        events = [event("twice", 0x44), event("TWICE", 0x43), event("same", 1), event("same", 1)]
        write(self.vendors, {"linux/tools/arch/x86/amdzen6/core.json": events})
        ask("import", "-o", self.lists, self.vendors)
        self.on("genoa", "family=26", "model=80")
        self.check_refused("twice", "two codes")
        self.check({"same": "cpu:0x1"})

    def test_files_that_add_nothing_are_named(self):
        write(self.vendors, {"arm/pmu/a.json": "", "arm/pmu/z.json": {"events": []}})
        files = sorted((self.vendors / "arm/pmu").glob("*.json"))
        result = run("import", "-o", "new", *files, cwd=self.scratch)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(f"{self.scratch.resolve()}/new", result.stdout)
        self.assertRegex(result.stderr, r"(?s)a.json, which is empty.*z.json adds no list")
        self.check_failure("has no lists", files[-1])

    def test_an_import_mends_damage(self):
        good = contents(self.lists)
        for name, size in ("lists.index", 100), ("arm-n1.events", 5), ("arm-big.events", 0):
            (self.lists / name).write_bytes(good[name][:size])
        self.assertIn("was damaged", run("import", "-o", self.lists, self.vendors).stderr)
        self.assertEqual(contents(self.lists), good)

    def check_failure(self, words, operand=None, **options):
        before = contents(self.lists)
        self.assert_refused(run("import", "-o", self.lists, operand or self.vendors, **options), 1, words)
        self.assertEqual(contents(self.lists), before)

    def change_first_list(self):
        changed = {"cpuid": "0x41d81", "events": [{"name": "A", "code": 1}]}
        write(self.vendors, {"arm/pmu/big.json": changed})

    def test_a_file_that_is_not_ours_stays(self):
        self.change_first_list()
        for name in "linux-x86-amdzen6.events", "lists.index":
            (self.lists / name).write_text("my own notes")
            self.check_failure(f"{name} is in the way")
            (self.lists / name).unlink()
        (self.lists / "lists.index").symlink_to(self.lists / "arm-n1.events")
        self.check_failure("lists.index is in the way")

    def test_a_newer_index_stays(self):
        (self.lists / "lists.index").write_text("pmuscope event list, format 2\n")
        self.check_failure("newer format 2")

    def test_a_full_disk_changes_nothing(self):
        def only_small_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

        self.change_first_list()
        self.check_failure("File too large", preexec_fn=only_small_files)

    def test_bad_input_is_named(self):
        self.change_first_list()
        for name, content, words in [
            ("intel/CLX/events/later_core.json", '[\n{"EventName": ', "later_core.json:2: this is not JSON"),
            ("intel/CLX/events/later_core.json", {}, 'later_core.json has no array "Events"'),
            ("intel/CLX/events/later_core.json", "[\0]\0", "UTF-16"),
            ("intel/mapfile.csv", "Family-model\nGenuineIntel-6-55,V1\n", "mapfile.csv:2: a line has"),
            ("arm/pmu/n1.json", '{"cpuid": "0x41d0c", "ev', "n1.json:1: this is not JSON"),
            ("arm/pmu/n1.json", {"cpuid": "N1", "events": []}, "n1.json: cpuid should be"),
            ("linux/tools/arch/arm64/common.json", [], "ArchStdEvent ld_spec"),
        ]:
            with self.subTest(words):
                good = (self.vendors / name).read_bytes()
                write(self.vendors, {name: content})
                self.check_failure(words)
                (self.vendors / name).write_bytes(good)
        self.check_failure("No such file", self.scratch / "absent")
        self.check_failure("has no lists", self.vendors / "intel/SKX")
        self.check_failure("unpacked", write(self.scratch, {"lists.tar.xz": "x"}) / "lists.tar.xz")
        write(self.vendors / "copy", INTEL)
        self.check_failure("are both the list intel-skylakex_core")

    def test_odd_events_spoil_no_others(self):
        events = [
            event("A B", 1),
            event("X" * 200, 1),
            event("LONG", 2, PublicDescription="é" * 5000),
            event("NUMBERS", 0) | {"EventCode": 3, "UMask": 4},
            7,
        ]
        write(self.vendors, {"intel/CLX/events/later_core.json": events})
        write(self.vendors, {"intel/scripts/tests/mapfile.csv": "faulty.json\n", "package.json": "{"})
        (self.vendors / "loop").symlink_to(self.vendors)
        self.assertIn('left out "A B"', run("import", "-o", self.lists, self.vendors).stderr)
        self.on("xeon", "stepping=7")
        self.check({"LONG": "cpu:0x2", "NUMBERS": "cpu:0x403"})
        self.assertRegex(self.plan("LONG")["description"], r"^é+\.\.\.$")


main()
