#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""Every event of the vendors' real lists, against its own JSON and against what perf opens.

PMUSCOPE_TEST_ORACLES names a folder of their tarballs. PERF names a perf.
"""
import collections
import fnmatch
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tool"))
from command import BUILD, Case, ask, environment, main  # noqa: E402

ORACLES = os.environ.get("PMUSCOPE_TEST_ORACLES")
PERF = shutil.which(os.environ.get("PERF", "perf"))

# The format/ folders of Linux's drivers.
BOX = "intel-box"
WIDE = "intel-box format/umask=config:8-15,32-55"
IIO = "intel-box format/ ch_mask=config:36-47 fc_mask=config:48-50"
FREE = "intel-free-running"
CLIENT = FREE + " format/ edge=config:18 inv=config:23 cmask=config:24-31"
CORE = "intel-cove wide-umask format/any=config:21"
SKYLAKE = {"cpu": "intel-core format/any=config:21", "uncore_cha_0": "intel-cha", "uncore_iio_0": "intel-iio"}
SKYLAKE |= {f"uncore_{unit}": BOX for unit in "imc_0 irp_0 m2m_0 m3upi_0 pcu ubox".split()}
SKYLAKE["uncore_upi_0"] = "intel-box format/umask=config:8-15,32-43,45-55"
XEON = {"cpu": CORE, "uncore_cha_0": "intel-box format/umask=config:8-15,32-63", "uncore_iio_0": IIO}
XEON |= {f"uncore_{unit}_0": WIDE for unit in "imc irp m2m m2pcie m3upi upi m2hbm hbm mdf pcu ubox".split()}
XEON |= {f"uncore_{unit}_0": WIDE for unit in "cxlcm cxldp b2cmi b2cxl b2hot b2upi chacms".split()}
XEON |= {"uncore_iio_free_running_0": FREE, "uncore_imc_free_running_0": FREE}
HYBRID = {"cpu_core": CORE + " cpus=0", "cpu_atom": CORE + " cpus=1"}
HYBRID |= {f"uncore_{unit}": CLIENT for unit in "imc_0 arb_0 hac_arb_0 hac_cbox_0 clock santa_0".split()}
HYBRID |= {f"uncore_imc_free_running_{number}": FREE for number in (0, 1)}
ZEN = {"cpu": "amd-core", "amd_l3": "amd-l3", "amd_df": "amd-df", "amd_umc_0": "amd-umc cpumask=0"}
ZEN4 = ZEN | {"amd_df": "amd-df format/ event=config:0-7,32-37 umask=config:8-15,24-27"}
ARM = {"armv8_pmuv3_0": "arm-core"}
HISILICON = "cpumask=0 format/event=config:0-7"
KUNPENG = ARM | {f"hisi_sccl1_{unit}0": HISILICON for unit in ("ddrc", "hha", "l3c")}
BYTE = "format/event=config:0-7"
ARM_UNITS = ["arm_cmn_0 arm-cmn", f"ali_drw_21000 identifier=ali_drw_pmu {BYTE}"]
ARM_UNITS += [f"hisi_sicl0_cpa0 identifier=0x00000030 {BYTE}"]
ARM_UNITS += [f"imx8_ddr0 identifier=i.MX8M{chip} {BYTE}" for chip in "MNPQ"]
ARM_UNITS += [f"imx9_ddr0 identifier=imx9{chip} {BYTE}" for chip in "1345"]
POWER = {"cpu": "format/event=config:0-63"}
ONE_PACKAGE = ["cores 3", "package /1", "die package", "node package", "l3 package"]
LAYOUTS = {
    "intel-skylakex*": SKYLAKE,
    "intel-cascadelakex*": SKYLAKE,
    "intel-arrowlake*": HYBRID | {"cpu_lowpower": CORE + " cpus=2"},
    "intel-*lake_*": HYBRID,
    "intel-*": XEON,
    "*amdzen[123]": ZEN,
    "*amdzen*": ZEN4,
    "*hip08": KUNPENG,
    "*arm*": ARM,
    "*power*": POWER,
}

SHIFTS = {"UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24, "UMaskExt": 40}

# Why a name may be refused.
REFUSALS = {
    "needs a filter": "needs a parameter",
    "has a filter that Linux cannot set": "Linux cannot set its filter IRPFilter",
}

# Why perf may open another counter, with patterns of "LIST EVENT". Older perfs have more of these.
DIFFERENCES = {
    "perf's filter is 0, or where the kernel ignores it": ["intel-[sc]*lakex_uncore* UNC_C*_TOR_*"],
    "perf drops the power state": ["* UNC_P_POWER_STATE_OCCUPANCY.*"],
    "perf takes a free-running counter for event 0": ["* UNC_*_FREERUN"],
    "perf takes Zen 3's list for Zen 4": ["*amdzen4 fp_ret_sse_avx_ops.all"],
    "perf takes Zen 5's list for Zen 6": ["*amdzen6 ls_dmnd_fills_from_sys.all"],
    "perf gives a fixed counter's code, which older drivers lack": ["*mont_core TOPDOWN_*.ALL"],
    "perf has an older version of the event": [
        "*rapids* UNC_IIO_COMP_BUF_OCCUPANCY.CMPD.*",
        "* ARITH.IDIV_ACTIVE",
        "*gracemont* OCR.DEMAND_*.L3_HIT",
        "*graniterapids* FRONTEND_RETIRED.LATE_SWPF",
        "*lunarlake* OCR.DEMAND_*.L3_MISS",
        "*icelakex* UNC_CHA_CORE_SNP.REMOTE_GTONE",
    ],
}


# The lists of cores that libpfm4 knows too. Its names go first.
LIBPFM4 = {
    "intel-skylakex_core": "skx",
    "intel-cascadelakex_core": "clx",
    "intel-icelakex_core": "icx",
    "intel-sapphirerapids_core": "spr",
    "intel-emeraldrapids_core": "emr",
    "intel-graniterapids_core": "gnr",
    "intel-alderlake_goldencove_core": "adl_glc",
    "intel-alderlake_gracemont_core": "adl_grt",
}

# Why libpfm4's other code may stand, with patterns of "PMU EVENT". Any other belongs in pfm_errata.c.
SAME_COUNT = {
    "it is the fixed counter's code": ["* INST_RETIRED.ANY"],
    "the kernel ignores its extra register": ["spr EXE.AMX_BUSY", "emr EXE.AMX_BUSY"],
    "it takes the slots from the metrics": ["adl_glc TOPDOWN.*_SLOTS"],
    "it has an older version of the event": ["* ARITH.I*DIV*_ACTIVE", "??x UOPS_RETIRED.*_CYCLES"],
}


def reasons_for(subject, table):
    for reason, patterns in table.items():
        if any(fnmatch.fnmatch(subject, pattern) for pattern in patterns):
            yield reason


def differences(subject, ours, theirs):
    yield from reasons_for(subject, DIFFERENCES)
    pmu, config, config1 = ours.split()
    if not int(config) & 0xFF00 and f"{pmu} {int(config) & 0xFF} {config1}" in theirs:
        yield "perf drops UMaskExt where UMask is 0"


def number(text):
    return int(str(text).split(",")[0], 0)


def names_in(path):
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:-1]]
    return [row[0] for row in rows]


def events_in(source):
    for path in [source] if source.is_file() else source.glob("*.json"):
        document = json.loads(path.read_text())
        if isinstance(document, dict):
            document = document.get("Events", document.get("events", []))
        yield from document


def identity_of(match):
    """The words of a described machine's identity, for the first processor of a match."""
    words = match.split(" pmu ")[0].replace("stepping ", "").split()
    numbers = [str(number(re.split("[-,]", word)[0])) for word in words[1:]]
    if words[0] == "power":
        return ["power", numbers[1]]
    return [words[0], *numbers, *(["0"] if words[0] != "arm" and len(numbers) == 2 else [])]


class Oracles(Case):
    @classmethod
    def setUpClass(cls):
        tarballs = list(Path(ORACLES).glob("*.tar.xz")) if ORACLES else []
        if not tarballs:
            raise unittest.SkipTest("PMUSCOPE_TEST_ORACLES names no folder with tarballs of vendors' lists")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name)
        for tarball in tarballs:
            (cls.root / "vendors" / tarball.name).mkdir(parents=True)
            subprocess.run(["tar", "xf", tarball, "-C", cls.root / "vendors" / tarball.name], check=True)
        cls.lists = ask("import", "--output", cls.root / "lists", cls.root / "vendors")["lists"]

    def machine_for(self, entry):
        """A machine with one of each unit, whose types no real PMU has, and a folder with only that list."""
        layout = next(pmus for pattern, pmus in LAYOUTS.items() if fnmatch.fnmatch(entry["name"], pattern))
        identity = identity_of(entry["matches"][0])
        lines = [f"pmu {name} type={1000 + i} {words}" for i, (name, words) in enumerate(layout.items())]
        variables = self.machine("vm", *ONE_PACKAGE, "identity " + " ".join(identity), *lines)
        return identity, list(layout), variables | {"PMUSCOPE_LISTS": self.root / "lists"}

    def encode(self, names, variables, libpfm4="perf"):
        result = subprocess.run(
            BUILD / "ctests/lists/encodings",
            input="".join(name + "\n" for name in names),
            env=environment(LIBPFM_FORCE_PMU=libpfm4, **variables),
            capture_output=True,
            text=True,
            check=True,
        )
        answers = result.stdout.splitlines()
        self.assertEqual(len(answers), len(names))
        return answers

    def ask_perf(self, names, identity, pmus, variables):
        """The set of "PMU CONFIG CONFIG1" that perf tries to open, for each of the names that it knows."""
        if not PERF or identity[0] in ("arm", "power") or os.uname().machine != "x86_64":
            return {}
        vendor, family, model, stepping = identity
        settings = {
            "SYSFS_PATH": variables["PMUSCOPE_SYSROOT"] / "sys",
            "PERF_CPUID": f"{vendor}-{family}-{int(model):X}-{int(stepping):X}",
        }

        def perf(*arguments):
            result = subprocess.run([PERF, *arguments], env=environment(**settings), capture_output=True)
            return (result.stdout + result.stderr).decode(errors="replace")

        def opened(batch):
            text = perf("stat", "-vv", "-e", ",".join(batch), "true")
            found = collections.defaultdict(set)
            for tries, name in re.findall(r"(perf_event_attr:\n.*?)\nWarning:\n(\S+)", text, re.S):
                # In between, perf probes the kernel with software events.
                attrs = tries.split("perf_event_attr:")
                attr = [each for each in attrs if re.search(r"type +10\d\d", each)][-1]
                fields = dict(re.findall(r"^  (type|config|\{ bp_addr, config1 \}) +(\w+)", attr, re.M))
                configs = [number(fields.get(key, 0)) for key in ("config", "{ bp_addr, config1 }")]
                name = name.strip("/").split("/")[-1].lower()
                found[name].add(f"{pmus[number(fields['type']) - 1000]} {configs[0]} {configs[1]}")
            if found or len(batch) == 1:
                return found
            return opened(batch[: len(batch) // 2]) | opened(batch[len(batch) // 2 :])  # noqa: E203

        known = set(re.split(r"[\s/]+", perf("list", "--deprecated", "--raw-dump", "pmu").lower()))
        names = [name.lower() for name in names if name.lower() in known]
        answers = {}
        for start in range(0, len(names), 200):
            answers |= opened(names[start:][:200])
        return answers

    def check_against_json(self, entry, answers):
        """The core's events, from the vendor's members and the layout of the select register."""
        for event in events_in(Path(entry["source"])):
            name, code = event.get("EventName", event.get("name")), event.get("EventCode", event.get("code"))
            if "Unit" in event or code is None or "ixed" in event.get("Counter", "") or name not in answers:
                continue
            code = number(code)
            config = code & 0xFF | code >> 8 << 32 if "amdzen" in entry["name"] else code
            config |= sum(number(event.get(member, 0)) << shift for member, shift in SHIFTS.items())
            register = number(event.get("MSRValue", 0))
            if answers[name][0] != "!":
                self.assertEqual(answers[name].split()[1:], [str(config), str(register)], name)

    def check_list(self, entry):
        names = names_in(self.root / "lists" / (entry["name"] + ".events"))
        identity, pmus, variables = self.machine_for(entry)
        core = entry["matches"][0].partition(" pmu ")[2]
        prefix = f"{core}::" if core else ""
        answers = dict(zip(names, self.encode([prefix + name for name in names], variables)))
        perfs = self.ask_perf(names, identity, pmus, variables)
        reasons, compared, unexplained = collections.Counter(), 0, []
        for name, answer in answers.items():
            theirs = {each for each in perfs.get(name.lower(), ()) if each.startswith(core)}
            compared += bool(theirs)
            if answer[0] == "!":
                found = ["refused: " + reason for reason, words in REFUSALS.items() if words in answer]
            elif theirs and answer not in theirs:
                found = ["differs: " + why for why in differences(f"{entry['name']} {name}", answer, theirs)]
            else:
                continue
            reasons.update(found[:1])
            unexplained += [] if found else [(name, answer, theirs)]
        accepted = sum(answer[0] != "!" for answer in answers.values())
        totals = f"{len(names)} names, {accepted} accepted, {compared} known to perf"
        print(f"{entry['name']}: {totals}", dict(reasons))
        self.check_against_json(entry, answers)
        self.assertFalse(unexplained)
        return compared

    def test_each_list(self):
        compared = 0
        for entry in self.lists:
            if not entry["name"].endswith("-sys"):
                with self.subTest(entry["name"]):
                    compared += self.check_list(entry)
        if not PERF or os.uname().machine != "x86_64":
            self.skipTest("the lists agree with their JSON, but no perf for x86 is here to compare with")
        self.assertGreater(compared, 1000)

    def test_libpfm4_hides_no_event_behind_another(self):
        unexplained = []
        for entry in (entry for entry in self.lists if entry["name"] in LIBPFM4):
            pmu, variables = LIBPFM4[entry["name"]], self.machine_for(entry)[2]
            core = entry["matches"][0].partition(" pmu ")[2] or "cpu"
            events = names_in(self.root / "lists" / (entry["name"] + ".events"))
            names = [f"{core}::{event}" for event in events]
            listed, opened = self.encode(names, variables), self.encode(names, variables, pmu)
            other = [f"{pmu} {event}" for event, a, b in zip(events, listed, opened) if a != b]
            print(f"{pmu}: {len(other)} of {len(names)} names have libpfm4's other code")
            unexplained += [subject for subject in other if not any(reasons_for(subject, SAME_COUNT))]
        self.assertEqual(unexplained, [])

    def test_the_units_of_arm_chips_go_by_their_identifiers(self):
        names = sorted(set(names_in(self.root / "lists/linux-arm64-sys.events")))
        accepted = set()
        for unit in ARM_UNITS:
            variables = self.machine("arm", f"pmu {unit} cpumask=0") | {"PMUSCOPE_LISTS": self.root / "lists"}
            answers = self.encode(names, variables)
            accepted |= {name for name, answer in zip(names, answers) if answer[0] != "!"}
        print(f"linux-arm64-sys: {len(names)} names, {len(accepted)} accepted")
        self.assertEqual(sorted(accepted), names)


main()
