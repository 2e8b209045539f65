#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""What the names of imported lists mean on described machines."""
import os

from samples import ListCase, ask, main, run, write


class Intel(ListCase):
    def test_core_events(self):
        self.on("xeon")
        self.check(
            {
                "CPU_CLK_UNHALTED.THREAD": "cpu:0x3c",
                "CPU_CLK_UNHALTED.REF_TSC": "cpu:0x300",
                "INST_RETIRED.ANY": "cpu:0xc0",
                "STALLS.EDGES": "cpu:0x48404a3",
                "FRONTEND.LATE": "cpu:0x1c6,0x400406",
                "LOADS.SLOW": "cpu:0x1cd,0x80",
                "OCR.READS.ANY": "cpu:0x1b7,0x3f80010001",
                "OFFCORE_RESPONSE.RFO.L3.HIT": "cpu:0x1b7,0x42",
                "OFFCORE_RESPONSE:request=RFO:response=L3.HIT": "cpu:0x1b7,0x42",
                "OFFCORE_RESPONSE:offcore_rsp=0x10001": "cpu:0x1b7,0x10001",
                "OFFCORE_RESPONSE:ocr_msr_val=0x10001": "cpu:0x1b7,0x10001",
            }
        )
        answer = self.plan("stalls.edges")
        self.assertEqual(answer["name"], "cpu::STALLS.EDGES")
        self.assertEqual(answer["description"], "About STALLS.EDGES. Only these counters take it: 2.")
        self.assertEqual(answer["parts"][0]["source"], "intel-skylakex_core")

    def test_spellings_and_suffixes(self):
        self.on("xeon")
        self.check(
            {
                "LINES.H": "cpu:0x1f1",
                "lines.c01": "cpu:0x2f1",
                "LINES:C01:u": "cpu:0x2f1",
                "perf_event:::cpu::LINES.H:cpu=3": "cpu:0x1f1",
                "LINES.C01:c1:e1": "cpu:0x10402f1",
                "LINES.C01:c=2:i1:SUP": "cpu:0x28002f1",
                "STALLS.EDGES:cmask=1:e0": "cpu:0x18004a3",
                "cpu/lines.c01,cmask=3,inv/uk": "cpu:0x38002f1",
                "uncore_imc/unc_m_cas_count.rd/": "12*uncore_imc:0x304",
                "UNC_M_CAS_COUNT.RD:c1:one_unit": "2*uncore_imc:0x1000304",
            }
        )
        self.check_refused("LINES.H:lanes=1", "no term named lanes")
        self.check_refused("LINES.H:cmask=256", "too large")
        self.check_refused("LINES.H:cmask", "needs a value")
        self.check_refused("CPU_CLK_UNHALTED.REF_TSC:cmask=1", "fixed counter")
        self.check_refused("LINES.NONE", "no event is named LINES.NONE")

    def test_what_cannot_be_expressed_is_refused_and_not_listed(self):
        self.on("xeon")
        refusals = {
            "LINES.WIDE": "this kernel cannot express LINES.WIDE: umask=0x8002 is too large",
            "LINES.BOTH_THREADS": "cannot express LINES.BOTH_THREADS: cpu has no term named any",
            "UNC_M_WIDE": "cannot express UNC_M_WIDE: umask=0x103 is too large",
            "LINES.NEW_REGISTER": "does not know its register 0x999",
            "LINES.NEW_MEMBER": "does not know its member Lane",
            "LINES.BAD_NUMBER": "no number for CounterMask",
            "NEW_FIXED.COUNTER": "fixed counter",
            "UNC_I_CLOCKTICKS": "needs the units uncore_irp",
        }
        listed = [name.split("::")[-1] for name in self.listed()]
        for name, words in refusals.items():
            self.check_refused(name, words)
            self.assertNotIn(name, listed)

    def test_uncore_events(self):
        self.on("xeon")
        self.check(
            {
                "UNC_M_CAS_COUNT.RD": "12*uncore_imc:0x304",
                "uncore_imc::UNC_M_CAS_COUNT.RD:package=1": "6*uncore_imc:0x304",
                "uncore_imc_2::UNC_M_CAS_COUNT.RD:cpu=0": "1*uncore_imc:0x304",
                "UNC_M_CLOCKTICKS_F": "12*uncore_imc:0xff",
                "UNC_UPI_FLITS.DATA": "6*uncore_upi:0x2000f02",
                "UNC_CHA_WIDE.ALL": "16*uncore_cha:0xc001ff00000137",
                "UNC_CHA_TOR_INSERTS.DRD": "16*uncore_cha:0x2135,0x4043300000000",
                "UNC_CHA_TOR_INSERTS.IA": "16*uncore_cha:0x3135,0x3b00000000",
                "UNC_CHA_TOR_INSERTS.IA:filter_opc0=0x202": "16*uncore_cha:0x3135,0x4043300000000",
                "UNC_CHA_LLC_LOOKUP.READ:filter_state=1": "16*uncore_cha:0x334,0x20000",
                "UNC_IIO_DATA.PART1": "22*uncore_iio:0x702000000483",
                "UNC_IIO_DATA.PART2": "22*uncore_iio:0x704000000483",
                "UNC_IIO_BANDWIDTH_IN.PART3_FREERUN": "4*uncore_iio_free_running:0x23ff",
            }
        )
        self.check_refused("UNC_CHA_LLC_LOOKUP.READ", "add :filter_state=N")
        self.check_refused("uncore_cha::UNC_M_CAS_COUNT.RD", "an event of uncore_imc, not of uncore_cha")
        self.check_refused("cpu::UNC_M_CAS_COUNT.RD", "an event of uncore_imc")
        self.check_refused("uncore_imc::LINES.H")
        self.assertLessEqual(
            {"uncore_imc::UNC_M_CAS_COUNT.RD", "uncore_cha::UNC_CHA_LLC_LOOKUP.READ", "cpu::LINES.H"},
            set(self.listed()),
        )

    def test_on_package_memory_by_either_of_the_kernels_names(self):
        for family in "uncore_hbm", "uncore_type_14":
            self.on("xeon", f"pmu {family}_{{0..3}} intel-box")
            self.check({"UNC_MCHBM_CAS_COUNT.RD": f"8*{family}:0xcf05"})

    def test_steppings_and_families(self):
        codes = {"model=85 stepping=4": 1, "model=85 stepping=5": 2, "family=18 model=1": 2}
        for processor, code in codes.items():
            self.on("intel", *processor.split())
            self.check({"LINES.H": f"cpu:0x1f{code}"})
        self.on("intel", "model=1")
        self.check_refused("LINES.H", "no event is named")

    def test_core_types(self):
        self.on("arrowlake", "identity GenuineIntel 6 189 1")
        self.check(
            {
                "cpu_core::ARITH.DIV_ACTIVE": "cpu_core:0x10009b0",
                "ARITH.DIV_ACTIVE": "cpu_core:0x10009b0 cpu_atom:0x10003cd",
                "ARITH.DIV_ACTIVE:pmu=cpu_atom": "cpu_atom:0x10003cd",
                "BIG.ONLY": "cpu_core:0x10000000111",
                "TOPDOWN.SLOTS": "cpu_core:0x400",
                "TOPDOWN_RETIRING.ALL": "cpu_atom:0x2c2",
            }
        )
        self.assertEqual(self.plan("BIG.ONLY")["coverage"], "some")
        self.assertEqual(self.plan("cpu_core::BIG.ONLY")["coverage"], "share")
        self.check_refused("cpu_atom::BIG.ONLY", "cpu_atom has no event BIG.ONLY")
        self.assertEqual(
            [name for name in self.listed() if "ARITH.DIV" in name or "BIG" in name],
            ["cpu_core::ARITH.DIV_ACTIVE", "cpu_core::BIG.ONLY", "cpu_atom::ARITH.DIV_ACTIVE"],
        )
        self.on("arrowlake")
        self.check({"ARITH.DIV_ACTIVE": "cpu_lowpower:0x10003cd"})
        family, writes = "uncore_imc_free_running", "UNC_MC1_WRCAS_COUNT_FREERUN"
        self.check({f"{family}::{writes}": f"1*{family}:0x30ff"})
        self.check_refused(f"{family}_0::{writes}", f"{family}_1")

    def test_one_pmu_for_two_core_types_gets_neither_list(self):
        self.on("intel", "model=189")
        self.check_refused("ARITH.DIV_ACTIVE")

    def test_site_tables_and_csv_files(self):
        self.on("xeon")
        files = {
            "core.table": "format 1\nmatch any\nevent A LINES.H\nevent B stalls.edges,cmask=1\n"
            "event C NO.SUCH\nL1_DCM = A + 2 * B\nL2_DCM = C\n",
            "uncore-site.table": "format 1\nmatch any\nevent R uncore_imc::UNC_M_CAS_COUNT.RD\n"
            "MEM_READ_BYTES = 32 * R\n",
            "presets.csv": "CPU,perf\nPRESET,PAPI_BR_TKN,NOT_DERIVED,LOADS.SLOW\n",
        }
        site = write(self.scratch / "site", files)
        self.env |= {"PMUSCOPE_TABLES": site, "PAPI_CSV_EVENT_FILE": site / "presets.csv"}
        self.check(
            {
                "PAPI_L1_DCM": "cpu:0x1f1 cpu:0x18404a3",
                "concept::MEM_READ_BYTES:package=0": "6*uncore_imc:0x304",
                "PAPI_BR_TKN": "cpu:0x1cd,0x80",
            }
        )
        self.check_refused("PAPI_L2_DCM", "core.table:7", "no.such")

    def test_a_snapshot_takes_the_lists_of_whoever_reads_it(self):
        self.on("xeon")
        self.assertEqual(run("snapshot", self.scratch / "snapshot", env=self.env).returncode, 0)
        self.env["PMUSCOPE_SYSROOT"] = self.scratch / "snapshot"
        self.check({"LINES.H": "cpu:0x1f1"})
        self.assertEqual(self.listed().count("cpu::LINES.H"), 1)


class Others(ListCase):
    def test_amd(self):
        self.on("genoa", "family=26", "model=80")
        self.check(
            {
                "ex_ret_brn_tkn": "cpu:0xc4",
                "de_no_dispatch.smt": "cpu:0x1000060a0",
                "l3_latency.all:package=0": "4*amd_l3:0x303800000003fac",
                "data_beats_cs1": "2*amd_df:0x700fe5f",
                "amd_umc::umc_cas_cmd.wr": "12*amd_umc:0x20a",
            }
        )
        self.check_refused("only_zen5")
        found = ask("list", "ex_ret_brn_tkn", env=self.env)["events"]
        descriptions = {entry["name"]: entry["description"] for entry in found}
        self.assertEqual(descriptions["cpu::ex_ret_brn_tkn"], "Taken branches, retired.")

    def test_the_first_line_of_linuxs_map_wins(self):
        self.on("amd", "family=26", "model=2")
        self.check({"only_zen5": "cpu:0xc4"})
        self.check_refused("de_no_dispatch.smt")

    def test_linuxs_hybrids(self):
        self.on("alderlake")
        self.check({"L2.MISS": "cpu_core:0x3f24 cpu_atom:0x412e"})
        self.check({"cpu_core::INST_RETIRED.ANY": "cpu_core:0xc0"})

    def test_arm(self):
        self.on("neoverse")
        self.check(
            {
                "LD_SPEC": "armv8_pmuv3_0:0x70",
                "SAMPLE_COLLISION": "armv8_pmuv3_0:0x4003",
                "BOTH": "armv8_pmuv3_0:0xc3",
                "EXCEPTIONS": "armv8_pmuv3_0:0x9",
                "hnf_fill": "2*arm_cmn:0x30005",
            }
        )
        self.assertEqual(self.plan("ld_spec")["description"], "Loads.")
        self.assertEqual(self.listed().count("armv8_pmuv3_0::BOTH"), 1)
        for name in "hnf_other", "FROM_R0P3", "ONLY_FOR_TRACE":
            self.check_refused(name)
        devices = self.env["PMUSCOPE_SYSROOT"] / "sys/bus/event_source/devices"
        os.remove(devices / "armv8_pmuv3_0/events/exc_taken")
        self.check_refused("EXCEPTIONS", "does not implement")
        self.on("arm", "file sys/devices/system/cpu/cpu0/regs/identification/midr_el1 0x411fd0c0")
        self.check({"FROM_R0P3": "armv8_pmuv3_0:0xc1"})

    def test_arm_core_types_and_units(self):
        self.on("biglittle")
        self.check({"STALL_IC": "armv8_pmuv3_0:0x8158 armv8_pmuv3_1:0xe1"})
        self.on("kunpeng")
        self.check({"act_cmd:node=1": "4*hisi_sccl_ddrc:0x5"})

    def test_power(self):
        self.on("power9")
        self.check({"pm_ld_miss_l1": "cpu:0x3e054"})


class Damage(ListCase):
    def test_a_bad_file_is_named_with_its_fault(self):
        self.on("xeon")
        for name in "intel-skylakex_core.events", "lists.index":
            path = self.lists / name
            good = path.read_bytes()
            for bad, words in [
                (good.replace(b"format 1", b"format 2"), "has the newer format 2"),
                (good[: len(good) // 2], "is cut off"),
                (good.replace(b"0x", b"0x1"), "is damaged near byte"),
                (b"{}\n", "no event list"),
                (b"", "is empty"),
            ]:
                with self.subTest(name=name, words=words):
                    path.write_bytes(bad)
                    self.check_refused("LINES.H", path, words)
                    self.check({"cpu::mem-loads": "cpu:0x1cd,0x3"})
                    self.check({"uncore_imc::clockticks": "12*uncore_imc:0x0"})
                    result = run("list", env=self.env)
                    self.assert_refused(result, 1, f"{path} ")
                    self.assertIn("concept::TOT_INS", result.stdout)
                    self.assertIn(words, run("doctor", "--json", env=self.env).stdout)
            path.write_bytes(b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n").rstrip())
            self.check({"LINES.H": "cpu:0x1f1"})

    def test_a_list_that_is_missing_or_a_pipe(self):
        self.on("xeon")
        path = self.lists / "intel-skylakex_core.events"
        path.unlink()
        self.check_refused("LINES.H", path, "No such file")
        os.mkfifo(path)
        self.check_refused("LINES.H", path, "no regular file")

    def test_another_processors_list_does_no_harm(self):
        self.on("xeon")
        (self.lists / "intel-later_core.events").write_text("")
        self.check({"LINES.H": "cpu:0x1f1"})

    def test_a_folder_that_was_not_imported(self):
        self.on("xeon")
        self.env["PMUSCOPE_LISTS"] = self.vendors
        self.check_refused("LINES.H", self.vendors, "pmuscope import")


main()
