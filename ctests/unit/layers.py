#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""The shape of the source: its layers, and which file may do what. Runs from the top of a build tree."""
import graphlib
import os
import re
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("top_builddir", "."))
LAYERS = ["base", "kernel", "machine", "probe", "table", "event", "counter", "tool"]
SOURCES = sorted([*SOURCE.glob("src/**/*.[ch]"), *SOURCE.glob("components/**/*.[ch]")])


def object_of(source):
    path = source.relative_to(SOURCE)
    if path.parts[0] == "components":
        return BUILD / f"papi/src/pmuscope/pmuscope-{path.stem}.o"
    library = BUILD / path.parent / f"libpmuscope_la-{path.stem}.o"
    return library if library.exists() else BUILD / path.with_suffix(".o")


def symbols(source, option):
    listing = subprocess.check_output(["nm", "-Pg", option, object_of(source)], text=True)
    return {line.split()[0] for line in listing.splitlines()}


def files_with(pattern):
    return [str(path.relative_to(SOURCE)) for path in SOURCES if re.search(pattern, path.read_text())]


class Layers(unittest.TestCase):
    def test_a_folder_includes_only_those_below_it(self):
        for path in SOURCE.glob("src/*/**/*.[ch]"):
            own = LAYERS.index(path.relative_to(SOURCE).parts[1])
            for folder in re.findall(r'#include "(\w+)/', path.read_text()):
                self.assertLessEqual(LAYERS.index(folder), own, path)

    def test_no_files_call_each_other_in_a_cycle(self):
        built = [path for path in SOURCES if path.suffix == ".c"]
        if not (BUILD / "pmuscope").exists():
            self.skipTest("the command is not built")
        owners = {name: path for path in built for name in symbols(path, "--defined-only")}
        uses = {path: {owners[name] for name in symbols(path, "-u") if name in owners} for path in built}
        self.assertIn(SOURCE / "src/event/derived.c", uses[SOURCE / "src/event/catalog.c"])
        graphlib.TopologicalSorter(uses).prepare()

    def test_only_the_prober_asks_whether_the_machine_is_described(self):
        expected = ["src/machine/machine.c", "src/machine/machine.h", "src/probe/prober.c"]
        self.assertEqual(files_with(r"ps_machine_is_described"), expected)

    def test_only_papi_compat_writes_to_papis_core(self):
        state = r"(_papi_hw\w+|user_defined_events\w*|num_all_presets|owner->)[\w.\[\]>-]*"
        self.assertEqual(files_with(state + r"( [-+|&]?= |\+\+|--)"), ["components/pmuscope/papi_compat.c"])


unittest.main()
