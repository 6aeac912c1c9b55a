"""Input past the limits, and output that has nowhere to go."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from objects import workload
from product import ROOT, run

ROLLOUT = ROOT / "examples/rollout/app.yaml"


def capped(limit, amount):
    return lambda: resource.setrlimit(limit, (amount, amount))


def alias_bomb(leaf):
    return f"a0: &a0 [{leaf}]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


class Limits(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_refused(self, cause, *arguments, **options):
        result = run(*arguments, preexec_fn=capped(resource.RLIMIT_AS, 1 << 30), timeout=60, **options)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        self.assertRegex(result.stderr, cause)

    def test_each_limit_is_named_within_a_gigabyte(self):
        crowd = "\n".join(json.dumps(workload(f"web{n}", 900_000)) for n in range(100))
        for text, cause in [("a: " + "[" * 5_000_000, "<stdin>:1: nested more than 200"),
                            ("- " * 5_000_000, "<stdin>:1: nested more than 200"),
                            ('{"a":' * 1_000_000 + "1" + "}" * 1_000_000, "<stdin>:1: nested more than 200"),
                            (alias_bomb("x"), r"<stdin>:\d+: .*alias"), (alias_bomb("x" * 1_000_000), r"<stdin>:\d+: .*alias"),
                            (json.dumps(workload("web", 2_000_000_000)), "<stdin>:1: replicas: larger than the limit"),
                            (json.dumps(workload("web", 1, cpu="9" * 1_000_000)), "<stdin>:1: cpu: larger than the limit"),
                            (json.dumps(workload("web", 1, cpu="1e2000000000")), "<stdin>:1: cpu: larger than the limit"),
                            (crowd, "1000000")]:
            for command in ("plan", "check"):
                with self.subTest(text[:60], command=command):
                    self.assert_refused(cause, command, "-f", "-", input=text)

    def test_flags_cannot_get_past_them(self):
        self.assert_refused("--replicas", "rollout", "-f", ROLLOUT, "--replicas", "2000000000")
        self.assert_refused("100000", "plan", "-f", ROLLOUT, "--zones", "20", "--nodes-per-zone", "100000")

    def test_a_file_that_is_too_large_is_not_read(self):
        with open(self.folder / "huge.json", "wb") as sparse:
            sparse.truncate(3 << 30)
        self.assert_refused("huge.json: larger than 2 GiB", "plan", "-f", self.folder)

    def test_a_file_that_memory_cannot_hold_is_named(self):
        with open(self.folder / "large.json", "wb") as sparse:
            sparse.write(b"{")
            sparse.truncate(3 << 29)
        self.assert_refused("large.json: not enough memory", "plan", "-f", self.folder)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([os.environ["KUBESTOW"], "plan", "-f", ROLLOUT], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 2)

    def test_a_write_that_fails_halfway_leaves_the_file_as_it_was(self):
        shutil.copy(ROLLOUT, self.folder)
        result = run("fix", "--write", "-f", self.folder, preexec_fn=capped(resource.RLIMIT_FSIZE, 100))
        self.assertEqual(result.returncode, 1)
        self.assertIn("app.yaml is left as it was", result.stdout)
        self.assertEqual([each.read_bytes() for each in self.folder.iterdir()], [ROLLOUT.read_bytes()])

    def test_a_closed_pipe_leaves_the_file_whole(self):
        for name in ("piped.yaml", "plain.yaml"):
            shutil.copy(ROLLOUT, self.folder / name)
        run("fix", "--write", "-f", self.folder / "plain.yaml")
        reader, writer = os.pipe()
        os.close(reader)
        subprocess.run([os.environ["KUBESTOW"], "fix", "--write", "-f", self.folder / "piped.yaml"], stdout=writer, stderr=writer)
        os.close(writer)
        self.assertEqual([each.read_bytes() for each in self.folder.iterdir()], [(self.folder / "plain.yaml").read_bytes()] * 2)
