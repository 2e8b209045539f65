# SPDX-License-Identifier: BSD-3-Clause
"""Small lists in each vendor's form, for the tests of importing and of names."""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tool"))
from command import Case, ask, main, run  # noqa: E402

__all__ = ["ListCase", "ask", "event", "main", "run", "write", "INTEL", "LINUX", "ARM"]


def event(name, code, umask=0, **members):
    return {"EventName": name, "EventCode": hex(code), "UMask": hex(umask), **members}


def core(name, code, umask=0, counter="0,1,2,3", **members):
    return event(name, code, umask, Counter=counter, BriefDescription=f"About {name}.", **members)


def box(unit, name, code, umask=0, counter="0,1,2,3", **members):
    return core(name, code, umask, counter, Unit=unit, **members)


INTEL = {
    "mapfile.csv": """Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
GenuineIntel-6-55-[01234],V1,/SKX/events/skylakex_core.json,core,,,
GenuineIntel-6-55-[01234],V1,/SKX/events/skylakex_uncore.json,uncore,,,
GenuineIntel-6-55-[01234],V1,/SKX/metrics/metrics.json,metrics,,,
GenuineIntel-6-55-[56789ABCDEF],V1,/CLX/events/later_core.json,core,,,
GenuineIntel-6-BD,V1,/LNL/events/small_core.json,hybridcore,0x20,0x000003,Atom
GenuineIntel-6-BD,V1,/LNL/events/big_core.json,hybridcore,0x40,0x000003,Core
GenuineIntel-6-C5,V1,/LNL/events/small_core.json,hybridcore,0x20,0x000003,LowPower_Atom
GenuineIntel-6-C5,V1,/LNL/events/client_uncore.json,uncore experimental,,,
GenuineIntel-18-1,V1,/CLX/events/later_core.json,core,,,
GenuineIntel-6-2E,V1,/NHM/events/absent_core.json,core,,,
""",
    "SKX/events/skylakex_core.json": {
        "Events": [
            core("CPU_CLK_UNHALTED.THREAD", 0, 2, "Fixed counter 1"),
            core("CPU_CLK_UNHALTED.REF_TSC", 0, 3, "Fixed counter 2"),
            core("INST_RETIRED.ANY", 0, 1, "Fixed counter 0"),
            core("NEW_FIXED.COUNTER", 0, 9, "Fixed counter 8"),
            core("STALLS.EDGES", 0xA3, 4, "2", CounterMask="4", Invert="1", EdgeDetect="1"),
            core("LINES.H", 0xF1, 1),
            core("LINES.C01", 0xF1, 2),
            core("LINES.WIDE", 0xF1, 2, UMaskExt="0x80"),
            core("LINES.BOTH_THREADS", 0xF1, 2, AnyThread="1"),
            core("LINES.NEW_REGISTER", 0xF1, 2, MSRIndex="0x999", MSRValue="0x1"),
            core("LINES.NEW_MEMBER", 0xF1, 2, Lane="0x3"),
            core("LINES.BAD_NUMBER", 0xF1, 2, CounterMask="two"),
            core("FRONTEND.LATE", 0xC6, 1, MSRIndex="0x3F7", MSRValue="0x400406"),
            core("LOADS.SLOW", 0xCD, 1, MSRIndex="0x3F6", MSRValue="0x80"),
            core("OCR.READS.ANY", 0, 1, MSRIndex="0x1a6,0x1a7", MSRValue="0x3F80010001")
            | {"EventCode": "0xB7, 0xBB"},
            core("OFFCORE_RESPONSE:request=RFO:response=L3.HIT", 0xB7, 1, MSRIndex="0x1a6", MSRValue="0x42"),
            core("OFFCORE_RESPONSE", 0xB7, 1),
        ]
    },
    "SKX/events/skylakex_uncore.json": {
        "Events": [
            box("iMC", "UNC_M_CAS_COUNT.RD", 4, 3),
            box("iMC", "UNC_M_CLOCKTICKS_F", 0, 1, "FIXED"),
            box("iMC", "UNC_M_WIDE", 4, 3, UMaskExt="0x1"),
            box("UPI LL", "UNC_UPI_FLITS.DATA", 2, 0xF, CounterMask="2"),
            box("CHA", "UNC_CHA_WIDE.ALL", 0x37, 1, UMaskExt="0xC001FF"),
            box("CHA", "UNC_CHA_TOR_INSERTS.IA", 0x35, 0x31, Filter="CHAFilter1[31:0]", FILTER_VALUE="0"),
            box("CHA", "UNC_CHA_TOR_INSERTS.DRD", 0x35, 0x21, Filter="Filter1", FILTER_VALUE="0x40433"),
            box("CHA", "UNC_CHA_LLC_LOOKUP.READ", 0x34, 3, Filter="CHAFilter0[26:17]"),
            box("IIO", "UNC_IIO_DATA.PART1", 0x83, 4, PortMask="0x02", FCMask="0x07", UMaskExt="0x70020"),
            box("IIO", "UNC_IIO_DATA.PART2", 0x83, 4, UMaskExt="0x70040"),
            box("IIO", "UNC_IIO_BANDWIDTH_IN.PART3_FREERUN", 0, 0, "4", CounterType="FREERUN"),
            box("MCHBM", "UNC_MCHBM_CAS_COUNT.RD", 5, 0xCF),
            box("IRP", "UNC_I_CLOCKTICKS", 1),
        ]
    },
    "CLX/events/later_core.json": [core("LINES.H", 0xF2, 1)],
    "LNL/events/big_core.json": {
        "Events": [
            core("ARITH.DIV_ACTIVE", 0xB0, 9, CounterMask="1"),
            core("BIG.ONLY", 0x11, 1, UMaskExt="0x01"),
            core("TOPDOWN.SLOTS", 0, 4, "Fixed counter 3"),
        ]
    },
    "LNL/events/small_core.json": {
        "Events": [
            core("ARITH.DIV_ACTIVE", 0xCD, 3, CounterMask="1"),
            core("TOPDOWN_RETIRING.ALL", 0, 7, "Fixed counter 6"),
        ]
    },
    "LNL/events/client_uncore.json": {
        "Events": [box("iMC", "UNC_MC1_WRCAS_COUNT_FREERUN", 0, 0, "4", CounterType="FREERUN")]
    },
}

HOME_NODE = {"Unit": "arm_cmn", "NodeType": "0x5"}
LINUX = {
    "x86/mapfile.csv": """Family-model,Version,Filename,EventType
GenuineIntel-6-(97|9A),v1,alderlake,core
AuthenticAMD-26-([12467][[:xdigit:]]|[[:xdigit:]]),v1,amdzen5,core
AuthenticAMD-26-[[:xdigit:]]+,v1,amdzen6,core
""",
    "x86/alderlake/cache.json": [
        event("L2.MISS", 0x24, 0x3F, Unit="cpu_core"),
        event("L2.MISS", 0x2E, 0x41, Unit="cpu_atom"),
        {"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "SampleAfterValue": "3", "Unit": "cpu_core"},
    ],
    "x86/alderlake/metricgroups.json": {"Backend": "A group"},
    "x86/amdzen5/core.json": [event("only_zen5", 0xC4)],
    "x86/amdzen6/core.json": [
        {"EventName": "ex_ret_brn_tkn", "EventCode": "0xc4", "BriefDescription": "Taken\tbranches,\nretired"},
        event("de_no_dispatch.smt", 0x1A0, 0x60),
        event("l3_latency.all", 0xAC, 0x3F, Unit="L3PMC", EnAllCores="0x1", SliceId="0x3", ThreadMask="0x3"),
        event("data_beats_cs1", 0x5F, 0x7FE, Unit="DFPMC", PerPkg="1"),
        event("umc_cas_cmd.wr", 0xA, Unit="UMCPMC", RdWrMask="0x2"),
        {"MetricName": "ipc", "MetricExpr": "a / b"},
    ],
    "arm64/mapfile.csv": """# A comment, with commas
0x00000000410fd0c3,v1,arm/mended,core
0x00000000410fd0c0,v1,arm/n1,core
0x00000000480fd010,v1,hisilicon/hip08,core
""",
    "arm64/common.json": [event("LD_SPEC", 0x70, BriefDescription="Loads"), event("EXCEPTIONS", 9)],
    "arm64/arm/mended/all.json": [event("FROM_R0P3", 0xC1)],
    "arm64/arm/n1/all.json": [
        {"ArchStdEvent": "ld_spec"},
        {"ArchStdEvent": "EXCEPTIONS"},
        event("BOTH", 0xC2),
    ],
    "arm64/arm/cmn/sys/cmn.json": [
        {"EventName": "hnf_fill", "EventidCode": "0x3", "Compat": "(434|436).*", **HOME_NODE},
        {"EventName": "hnf_other", "EventidCode": "0x4", "Compat": "43c.*", **HOME_NODE},
    ],
    "arm64/hisilicon/hip08/ddrc.json": [
        {"EventName": "act_cmd", "ConfigCode": "0x05", "Unit": "hisi_sccl,ddrc"}
    ],
    "powerpc/mapfile.csv": "0x004[bcd][[:xdigit:]]{4},1,power8,core\n0x004e[[:xdigit:]]{4},1,power9,core\n",
    "powerpc/power9/cache.json": [{"EventName": "PM_LD_MISS_L1", "EventCode": "0x3E054"}],
    "s390/mapfile.csv": "^IBM.393[12].*3\\.7.[[:xdigit:]]+$,3,cf_z16,core\n",
}

ARM = {
    "cpus.json": {"cpus": [{"cpuid": "0x41d0c"}]},
    "pmu/n1.json": {
        "cpuid": "0x41d0c",
        "events": [
            {"code": 0x4003, "name": "SAMPLE_COLLISION", "description": "Collisions"},
            {"code": 0xC3, "name": "BOTH"},
            {"code": 0xC4},
            {"name": "ONLY_FOR_TRACE"},
        ],
    },
    "pmu/little.json": {"cpuid": "0x41d80", "events": [{"code": 0xE1, "name": "STALL_IC"}]},
    "pmu/big.json": {"cpuid": "0x41d81", "events": [{"code": 0x8158, "name": "STALL_IC"}]},
}


def write(folder, files, resave=lambda text: text):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
        (folder / name).write_bytes(resave(text).encode())
    return folder


class ListCase(Case):
    def setUp(self):
        super().setUp()
        self.vendors, self.lists = self.scratch / "vendors", self.scratch / "lists"
        for name, files in ("intel", INTEL), ("linux/tools/arch", LINUX), ("arm", ARM):
            write(self.vendors / name, files)
        self.imported = ask("import", "--output", self.lists, self.vendors)

    def on(self, *machine):
        self.env = self.machine(*machine) | {"PMUSCOPE_LISTS": self.lists}

    def plan(self, name):
        answer = ask("explain", name, env=self.env)
        self.assertTrue(answer["available"], answer)
        return answer["plan"]

    def counters(self, name):
        """As "cpu_core:0x1b7,0x10 6*uncore_imc:0x304", with the number of units before a family."""
        return " ".join(
            (f"{part['unit_count']}*" if part["unit_count"] else "")
            + f"{part['name']}:{','.join(counter['config'][:2]).removesuffix(',0x0')}"
            for part in self.plan(name)["parts"]
            for counter in part["counters"]
        )

    def check(self, expected):
        self.assertEqual({name: self.counters(name) for name in expected}, expected)

    def check_refused(self, name, *words):
        result = run("explain", "--json", name, env=self.env)
        self.assertEqual(result.returncode, 1, name)
        for word in words:
            self.assertIn(str(word), result.stdout)

    def listed(self):
        return [entry["name"] for entry in ask("list", env=self.env)["events"]]
