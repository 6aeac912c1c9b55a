"""Ctrl-C makes a long command print what it knows so far."""

import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from control_plane import wait_for
from generated_cluster import write_list
from product import make
from production_cluster import write_production_cluster


def catches_interrupts(process):
    mask = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return bool(int(mask, 16) >> (signal.SIGINT - 1) & 1)


class Interrupt(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cluster = write_production_cluster(folder / "cluster.json", 400, 0.7, 1)
        closed = make("policy/v1", "PodDisruptionBudget", "closed",
                      spec={"maxUnavailable": 0, "selector": {"matchLabels": {"app": "app-0"}}})
        write_list([*json.loads(cls.cluster.read_text())["items"], closed], cls.cluster)

    def interrupted(self, *arguments):
        # A test that runs in the background would otherwise pass on that the signal is ignored.
        command = ["env", "--default-signal=INT", os.environ["KUBESTOW"], *arguments, "-f", self.cluster]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            wait_for("the input to be read", lambda: catches_interrupts(process), pause=0.002)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate()
        self.assertEqual(process.returncode, -signal.SIGINT, errors)
        return output

    def test_each_long_command_says_that_its_answer_is_incomplete(self):
        for command in ("plan --scale-down", "check", "capacity", "rollout", "outage", "drain --all", "upgrade", "fix",
                        "diff --before-version 1.33 --after-version 1.34"):
            with self.subTest(command):
                self.assertIn("interrupted", json.loads(self.interrupted(*command.split(), "-o", "json"))["warnings"][0])

    def test_what_was_not_reached_is_unknown(self):
        verdicts = json.loads(self.interrupted("drain", "--all", "-o", "json"))["verdicts"]
        self.assertEqual({verdict["holds"] for verdict in verdicts if "interrupted" in verdict["basis"]}, {"unknown"})

    def test_check_keeps_the_findings_that_it_has(self):
        output = self.interrupted("check")
        self.assertIn("spread-not-guaranteed", output)
        self.assertTrue(output.endswith("Interrupted: this answer is incomplete.\n"))

    def test_a_report_for_a_pull_request_does_not_pass_for_a_whole_one(self):
        self.assertIn("Interrupted, so only part was checked.", self.interrupted("check", "-o", "markdown"))
        sarif = json.loads(self.interrupted("check", "-o", "sarif"))
        self.assertFalse(sarif["runs"][0]["invocations"][0]["executionSuccessful"])

    def test_fix_writes_nothing(self):
        before = self.cluster.read_bytes()
        unfixed = json.loads(self.interrupted("fix", "--write", "-o", "json"))["unfixed"]
        self.assertTrue(any("interrupted" in each["reason"] for each in unfixed))
        self.assertEqual(self.cluster.read_bytes(), before)
