#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""Slurm's prolog and epilog, on a folder that stands in for the kernel's settings."""
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "site/uncore-access"
CLOSED, OPEN = (2, 1), (0, 0)


class Access(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.files = [
            self.root / "proc/sys/kernel" / name for name in ("perf_event_paranoid", "nmi_watchdog")
        ]
        self.files[0].parent.mkdir(parents=True)
        self.set(CLOSED)

    def set(self, values):
        for file, value in zip(self.files, values):
            file.write_text(f"{value}\n")

    def call(self, context, job, **variables):
        """With no PATH, as slurmd does."""
        env = {"SLURM_SCRIPT_CONTEXT": f"{context}_slurmd", "SLURM_JOB_ID": str(job), **variables}
        return subprocess.run([SCRIPT, self.root], env=env, capture_output=True).returncode

    def after(self, context, job, **variables):
        self.assertEqual(self.call(context, job, **variables), 0)
        return tuple(int(file.read_text()) for file in self.files)

    def begin(self, job, sharing="NO"):
        return self.after("prolog", job, SLURM_JOB_OVERSUBSCRIBE=sharing)

    def test_an_exclusive_job_has_access_until_it_ends(self):
        for before, during in (CLOSED, OPEN), ((4, 0), OPEN), ((-1, 1), (-1, 0)):
            self.set(before)
            self.assertEqual(self.begin(1), during)
            self.assertEqual(self.after("epilog", 1), before)
            self.assertEqual(self.after("epilog", 1), before)

    def test_a_job_that_may_share_the_node_has_none(self):
        for sharing in "OK", "YES", "USER", "MCS":
            self.assertEqual(self.begin(1, sharing), CLOSED)
        for exclusive, expected in ("NO", CLOSED), ("USER", CLOSED), ("NODE", OPEN):
            variables = {"SLURM_JOB_EXCLUSIVE": exclusive, "SLURM_JOB_OVERSUBSCRIBE": "NO"}
            self.assertEqual(self.after("prolog", 1, **variables), expected)

    def test_an_old_slurm_is_asked(self):
        answers = {"echo NO": OPEN, "echo NO; echo NO": OPEN, "echo OK": CLOSED, "exit 1": CLOSED}
        for answer, expected in answers.items():
            (self.root / "squeue").write_text(f'#!/bin/sh\ncase "$*" in *--jobs=7*) {answer};; esac\n')
            (self.root / "squeue").chmod(0o755)
            self.assertEqual(self.after("prolog", 7, PATH=str(self.root)), expected)

    def test_the_next_job_restores_what_a_killed_one_left(self):
        self.begin(1)
        self.assertEqual(self.begin(2, "OK"), CLOSED)
        self.begin(3)
        self.assertEqual(self.begin(4), OPEN)
        self.assertEqual(self.after("epilog", 4), CLOSED)

    def test_a_late_epilog_leaves_the_next_job_alone(self):
        self.begin(1)
        self.begin(2)
        self.assertEqual(self.after("epilog", 1), OPEN)
        self.assertEqual(self.after("epilog", 2), CLOSED)

    def test_a_setting_that_was_tightened_meanwhile_stays(self):
        self.begin(1)
        self.set((3, 0))
        self.assertEqual(self.after("epilog", 1), (3, 1))

    def test_a_kernel_without_a_watchdog(self):
        self.files.pop().unlink()
        self.assertEqual(self.begin(1), (0,))
        self.assertEqual(self.after("epilog", 1), (2,))

    def test_a_setting_that_cannot_be_restored_fails_until_it_can(self):
        for broken, other in (0, 1), (1, 0):
            self.begin(1)
            self.files[broken].unlink()
            self.files[broken].mkdir()
            self.assertEqual(self.call("epilog", 1), 1)
            self.assertEqual(int(self.files[other].read_text()), CLOSED[other])
            self.files[broken].rmdir()
            self.assertEqual(self.after("epilog", 1), CLOSED)

    def test_no_user_can_take_the_lock(self):
        self.begin(1)
        self.assertEqual((self.root / "run/pmuscope/lock").stat().st_mode & 0o077, 0)

    def test_another_context_is_refused(self):
        self.assertEqual(self.call("task", 1), 2)


unittest.main()
