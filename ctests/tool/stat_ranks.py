#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""stat under launchers: whose variables count, and that no rank's report is lost or mixed with another's."""
import csv
import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from command import COMMAND, Case, ask, environment, main, run

SLURM_STEP = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0, "SLURM_PROCID": 9, "SLURM_LOCALID": 0}
BATCH_SHELL = {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_LOCALID": 0}
PMIX = {"PMIX_RANK": 3, "PMIX_NAMESPACE": "a@1"}
OPEN_MPI = {"OMPI_COMM_WORLD_RANK": 3, "OMPI_COMM_WORLD_LOCAL_RANK": 1, **PMIX}
FLUX = {"FLUX_TASK_RANK": 6, "FLUX_TASK_LOCAL_ID": 2, "PMI_RANK": 6, "FLUX_JOB_ID": "ƒ2a"}
LONG = ",".join(f"page-faults:name={'x' * 400}{i}" for i in range(200))


def place(report):
    return report["rank"], report["local_rank"], report["job"]


def documents(text):
    found, decoder = [], json.JSONDecoder()
    while text := text.lstrip():
        document, end = decoder.raw_decode(text)
        found.append(document)
        text = text[end:]
    return found


class Ranks(Case):
    def launch(self, ranks, *command, **variables):
        launcher = os.environ.get("MPIEXEC") or shutil.which("mpiexec")
        if not launcher:
            self.skipTest("there is no mpiexec")
        return subprocess.run(
            [launcher, "-n", str(ranks), *command],
            check=True,
            timeout=120,
            capture_output=True,
            text=True,
            env=environment(OMPI_ALLOW_RUN_AS_ROOT=1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1,
                            OMPI_MCA_rmaps_base_oversubscribe=1,
                            PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe", **variables),
        )

    def test_the_innermost_launcher_gives_rank_local_rank_and_job(self):
        for variables, expected in [
            ({}, (None, None, None)),
            ({"SLURM_PROCID": 12}, (12, None, None)),
            (SLURM_STEP, (9, 0, "77")),
            ({**SLURM_STEP, "PMIX_RANK": 9}, (9, 0, "77")),
            ({**SLURM_STEP, "PMIX_RANK": 4}, (4, None, "77")),
            (BATCH_SHELL, (None, None, "77")),
            ({**BATCH_SHELL, "SLURM_STEP_ID": 4294967290}, (None, None, "77")),
            ({**BATCH_SHELL, **OPEN_MPI}, (3, 1, "77")),
            (OPEN_MPI, (3, 1, "a@1")),
            ({**SLURM_STEP, "PMIX_RANK": 9, "PMI_RANK": 5, "MPI_LOCALRANKID": 2}, (5, 2, "77")),
            ({"PMI_RANK": 0, "PMI_ID": 5, "MPI_LOCALRANKID": 2}, (5, 2, None)),
            ({"MV2_COMM_WORLD_RANK": 7, "MV2_COMM_WORLD_LOCAL_RANK": 3, "PMI_ID": 7}, (7, 3, None)),
            (FLUX, (6, 2, "ƒ2a")),
            ({**FLUX, "LSB_JOBID": 5}, (6, 2, "ƒ2a")),
            ({"PALS_RANKID": 8, "PALS_LOCAL_RANKID": 4, "PBS_JOBID": "5.pbs"}, (8, 4, "5.pbs")),
            ({"ALPS_APP_PE": 2}, (2, None, None)),
            ({"PMI_RANK": "../x", "PMIX_RANK": 5}, (5, None, None)),
        ]:
            with self.subTest(variables):
                report = ask("stat", "-o", "-", "-e", "page-faults", "true", env=variables)
                self.assertEqual(place(report), expected)

    def test_a_report_tells_its_launch_and_its_time(self):
        began = int(time.time()) - 1  # time() may lag by a tick
        report = ask("stat", "-o", "-", "true", env={**BATCH_SHELL, **OPEN_MPI})
        self.assertEqual((report["job"], report["launch"]), ("77", "a@1"))
        self.assertTrue(began <= report["written"] <= time.time())

    def test_the_nearer_of_two_launchers_counts(self):
        inner = [f"{name}={value}" for name, value in FLUX.items()]
        line = ["sh", "-c", '"$@"; exit', "sh", "env", *inner, COMMAND, "stat", "--json", "true"]
        output = subprocess.run(line, env=environment(**OPEN_MPI), capture_output=True, text=True, check=True)
        self.assertEqual(place(json.loads(output.stderr)), (6, 2, "ƒ2a"))

    def test_the_name_of_the_file(self):
        variables = {"SLURM_PROCID": 2, "PBS_JOBID": "../1"}
        run("stat", "-o", self.scratch / "%r,%%r.%h.%j%", "true", env=variables)
        self.assertEqual(os.listdir(self.scratch), [f"2,%r.{socket.gethostname()}..._1%"])
        for pattern, variables in ("%r", BATCH_SHELL), ("%j", {"PMI_RANK": 0}):
            result = run("stat", "-o", self.scratch / pattern, "true", env=variables)
            self.assertEqual(result.returncode, 125)
            self.assertIn(pattern, result.stderr)

    def test_each_rank_gets_a_file_whatever_is_left_over(self):
        self.launch(4, COMMAND, "stat", "--json", "-o", self.scratch / "%r", "true", PMIX_RANK=0)
        reports = [json.loads((self.scratch / str(rank)).read_text()) for rank in range(4)]
        self.assertEqual([report["rank"] for report in reports], [0, 1, 2, 3])
        # Open MPI may number a node's ranks in another order.
        self.assertEqual({report["local_rank"] for report in reports}, {0, 1, 2, 3})
        for report in reports:
            self.assertEqual({count["scope"] for count in report["counts"]} - {"system"}, {"command"})

    def test_ranks_that_name_one_file_all_get_into_it_and_replace_an_earlier_launch(self):
        file = self.scratch / "same.csv"
        late = 'sleep "0.$((${PMI_RANK:-$OMPI_COMM_WORLD_RANK} % 2 * 3))"; exec "$@"'
        stat = [COMMAND, "stat", "--csv", "-e", "page-faults", "-o", file, "true"]
        for ranks in 6, 4:
            self.launch(ranks, "sh", "-c", late, "sh", *stat)
            rows = csv.DictReader(io.StringIO(file.read_text()))
            self.assertEqual(sorted(row["rank"] for row in rows), list(map(str, range(ranks))))

    def test_a_node_that_begins_after_another_has_ended_keeps_its_reports(self):
        file = self.scratch / "same.json"
        file.touch()
        try:
            os.setxattr(file, "user.trial", b"")
        except OSError:
            self.skipTest("this file system has no extended attributes")
        for step, rank, expected in (0, 0, [0]), (0, 1, [0, 1]), (1, 1, [1]):
            os.utime(file, (0, 0))
            env = {**SLURM_STEP, "SLURM_STEP_ID": step, "SLURM_PROCID": rank}
            run("stat", "--json", "-e", "page-faults", "-o", file, "true", env=env)
            self.assertEqual([report["rank"] for report in documents(file.read_text())], expected)

    def need_hydra(self):
        if "=" not in self.launch(1, "sh", "-c", "env | grep ^MPI_LOCALRANKID || :").stdout:
            self.skipTest("this needs MPICH")

    def keys_of_launch(self, wrapper):
        """Ranks with one key elect one holder for :once. stat marks a file that ranks may share with it."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            os.setxattr(folder, "user.trial", b"")
        except OSError:
            self.skipTest("this file system has no extended attributes")
        self.launch(3, "sh", "-c", f'exec {wrapper} "$0" stat -o "$1/$PMI_RANK" true', COMMAND, folder)
        return {os.getxattr(folder / rank, "user.pmuscope.launch") for rank in "012"}

    def test_mpichs_ranks_are_one_job_behind_a_wrapper(self):
        self.need_hydra()
        stay = """sh -c 'env "$@"; exit' sh"""
        keys = [self.keys_of_launch(wrapper) for wrapper in (
            f"env -i {stay} PMI_RANK=$PMI_RANK MPI_LOCALRANKID=$MPI_LOCALRANKID",
            f"{stay} OMPI_COMM_WORLD_RANK=$PMI_RANK OMPI_COMM_WORLD_LOCAL_RANK=$MPI_LOCALRANKID",
        )]
        self.assertEqual([len(each) for each in keys], [1, 1])

    def test_mpichs_ranks_are_one_job_in_pid_namespaces_of_their_own(self):
        self.need_hydra()
        contained = "unshare --pid --fork --mount-proc"
        if subprocess.run(f"{contained} true", shell=True, capture_output=True).returncode:
            self.skipTest("this user can make no PID namespace")
        late = f'sleep 0.$((PMI_RANK * 3)); exec {contained} "$@"'
        self.launch(3, "sh", "-c", late, "sh", COMMAND, "stat", "--json", "-o", self.scratch / "same", "true")
        self.assertEqual(len(documents((self.scratch / "same").read_text())), 3)
        self.assertEqual(len(self.keys_of_launch(contained)), 1)

    def test_a_lone_rank_replaces_its_file(self):
        for _ in range(2):
            run("stat", "--json", "-o", self.scratch / "f", "true", env={"PMI_RANK": 0, "PMI_SIZE": 1})
        self.assertEqual(len(documents((self.scratch / "f").read_text())), 1)

    def test_long_reports_reach_standard_error_whole(self):
        reports = documents(self.launch(8, COMMAND, "stat", "--json", "-e", LONG, "true").stderr)
        self.assertEqual(sorted(report["rank"] for report in reports), list(range(8)))


main()
