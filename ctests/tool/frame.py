#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""What all verbs have in common: help, JSON, colour, width, completion and the manual."""
import re
import resource
import subprocess

from command import COMMAND, SOURCE, Case, ask, drain, environment, main, on_terminal, run

VERBS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


def options_of(verb):
    return re.findall(r"^  (?:-., |    )(--[a-z-]+)", run(verb, "--help").stdout, re.M)


class Frame(Case):
    def test_help_names_every_verb_and_fits(self):
        self.assertLessEqual(
            {"caps", "doctor", "topology", "list", "explain", "stat", "snapshot"}, set(VERBS)
        )
        for arguments in [("--help",)] + [(verb, "--help") for verb in VERBS]:
            result = run(*arguments)
            self.assertEqual(result.returncode, 0)
            self.assertIn("--json", result.stdout)
            self.assertLessEqual(max(map(len, result.stdout.splitlines())), 80)

    def test_version(self):
        versions = ask("--version")
        self.assertRegex(versions["papi"], r"^7\.")
        self.assertEqual(
            run("--version").stdout,
            "pmuscope {pmuscope} (PAPI {papi}, libpfm4 {libpfm4})\n".format(**versions),
        )

    def test_misuse_names_its_cause(self):
        for arguments, status, words in [
            ((), 2, "Usage"),
            (("lsit",), 2, "no verb 'lsit'"),
            (("caps", "--frob"), 2, "no option --frob"),
            (("caps", "-z"), 2, "no option -z"),
            (("caps", "--json=1"), 2, "--json takes no value"),
            (("topology", "--depth"), 2, "--depth needs a value"),
            (("topology", "--depth=rack"), 2, "not 'rack'"),
            (("explain",), 2, "needs EVENT"),
            (("list", "a", "b"), 2, "no use for 'b'"),
            (("stat",), 125, "COMMAND"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(run(*arguments), status, words)
        self.assert_refused(run("caps", env={"PMUSCOPE_SYSROOT": self.scratch / "none"}), 1, "none")

    def test_a_full_disk_is_an_error(self):
        def no_large_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

        for words in ["caps"], ["list"], ["list", "-l"], ["list", "--json"], ["doctor"], ["topology"], ["-h"]:
            for path, cause in ("/dev/full", "No space left"), (self.scratch / "answer", "File too large"):
                with self.subTest(words=words, path=path), open(path, "w") as full:
                    result = subprocess.run(
                        [COMMAND, *words],
                        stdout=full,
                        stderr=subprocess.PIPE,
                        text=True,
                        preexec_fn=no_large_files,
                    )
                    self.assert_refused(result, 1, "cannot write the output: " + cause)

    def test_colour_only_on_a_terminal(self):
        self.assertIn("\x1b[", drain(*on_terminal("topology"))[0])
        self.assertIn("\x1b[", drain(*on_terminal("topology", NO_COLOR=""))[0])
        self.assertNotIn("\x1b", drain(*on_terminal("topology", NO_COLOR="1"))[0])
        self.assertNotIn("\x1b", drain(*on_terminal("topology", TERM="dumb"))[0])
        self.assertNotIn("\x1b", drain(*on_terminal("topology", "--json"))[0])
        self.assertNotIn("\x1b", run("topology", env={"TERM": "xterm"}).stdout)

    def assert_fits(self, lines):
        # A name or a path is never broken, and the prefix's length is the builder's choice.
        breakable = [line for line in lines if not re.fullmatch(r"\S+|\S* +/\S+", line)]
        self.assertEqual([line for line in breakable if len(line) > 80], [])
        self.assertEqual([line for line in lines if line.endswith(" ")], [])

    def test_every_answer_fits_80_columns(self):
        questions = [
            ("caps", "-l"),
            ("doctor",),
            ("topology",),
            ("list",),
            ("list", "-l"),
            ("explain", "PAPI_L2_TCM"),
            ("explain", "concept::MEM_BYTES"),
            ("explain", "PAPI_FP_OPS"),
        ]
        machines = {
            name: self.machine(name)
            for name in ("arrowlake", "biglittle", "xeon", "genoa", "kunpeng", "grace")
        }
        # libpfm4 adds its events where it runs on that processor. Their descriptions have stray spaces.
        for name, pmu in ("xeon", "skx"), ("genoa", "amd64_fam19h_zen4"):
            machines[pmu] = {**machines[name], "LIBPFM_FORCE_PMU": pmu}
        for name, machine in machines.items():
            for question in questions:
                with self.subTest(machine=name, question=question):
                    lines = run(*question, env=machine).stdout.splitlines()
                    self.assertGreater(len(lines), 2)
                    self.assert_fits(lines)

    def test_a_long_path_stays_whole(self):
        tables = self.scratch / ("site" * 20)
        tables.mkdir()
        (tables / "misnamed.table.txt").write_text("format 1\n")
        lines = run("doctor", env={**self.machine("xeon"), "PMUSCOPE_TABLES": tables}).stdout.splitlines()
        self.assertIn(str(tables), "\n".join(lines))
        self.assert_fits(lines)

    def test_the_manuals_have_every_verb_option_and_capability(self):
        page = (SOURCE / "man/pmuscope.1").read_text().replace("\\-", "-")
        manual = (SOURCE / "doc/command.md").read_text()
        for word in VERBS + [option for verb in VERBS for option in options_of(verb)]:
            self.assertIn(word, page)
            self.assertIn(word, manual)
        tables = "".join(path.read_text() for path in SOURCE.glob("src/probe/*.c"))
        names = re.findall(r'^ +\{+"([A-Z0-9_]+)", ', tables, re.M)
        self.assertGreater(len(names), 25)
        cells = re.findall(r"^\| (`[^|]*)", (SOURCE / "doc/capabilities.md").read_text(), re.M)
        documented = re.findall(r"[A-Z0-9_]+", "".join(cells))
        self.assertEqual(
            sorted(name.replace("COUNTERS_PMU", "COUNTERS_") for name in documented), sorted(names)
        )

    def complete(self, line, **variables):
        script = '. "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _pmuscope "$2"; printf "%s\\n" "${COMPREPLY[@]}"'
        return subprocess.run(
            ["bash", "-c", script, "-", SOURCE / "src/tool/pmuscope.bash", COMMAND, line],
            env=environment(**variables),
            capture_output=True,
            text=True,
        ).stdout.split()

    def test_completion(self):
        machine = self.machine("xeon")
        for line, expected in [
            ("pmuscope ", VERBS),
            ("pmuscope to", ["topology"]),
            ("pmuscope --v", ["--version"]),
            ("pmuscope stat --in", ["--interval"]),
            ("pmuscope report --ht", ["--html"]),
            ("pmuscope stat --per p", ["pmu", "package"]),
            ("pmuscope caps HARD", ["HARDWARE_COUNTERS"]),
            ("pmuscope explain papi_tot_c", ["PAPI_TOT_CYC"]),
            ("pmuscope explain concept::TOT_C", ["TOT_CYC"]),
            ("pmuscope stat -e cs,PAPI_TOT_C", ["cs,PAPI_TOT_CYC"]),
            ("pmuscope stat -e perf::CS,concept::MEM_RE", ["MEM_READ_BYTES"]),
            ("pmuscope stat -e cs ls --", []),
        ]:
            with self.subTest(line):
                self.assertEqual(self.complete(line, **machine), expected)
        self.assertIn("sleep", self.complete("pmuscope stat -e cs -- slee"))


main()
