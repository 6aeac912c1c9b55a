"""The command line, as users and scripts meet it."""

import contextlib
import json
import os
import pty
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from product import ROOT, run

SHOP, STUCK, ROLLOUT = (str(ROOT / "examples" / name) for name in ("shop", "stuck", "rollout"))


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", **variables}
    subprocess.run([os.environ["KUBESTOW"], *arguments], stdout=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    return shown.decode()


class CommandLine(unittest.TestCase):
    def test_exit_status(self):
        for arguments, status in [(["plan", "-f", SHOP], 0), (["plan", "-f", SHOP, "--no-scale"], 1), (["--help"], 0),
                                  (["explain", "-f", STUCK], 1), (["explain", "ds/logs", "-f", SHOP], 0),
                                  (["plan", "-f", STUCK, "--zones", "4"], 0), (["plan"], 2), (["frobnicate"], 2),
                                  (["plan", "-f", "absent.yaml"], 2), (["explain", "pod/absent", "-f", SHOP], 2),
                                  (["explain", "deploy/web", "--nodes", "-f", SHOP], 2),
                                  (["rollout", "api", "-f", ROLLOUT], 1), (["rollout", "-f", ROLLOUT, "--replicas", "2"], 0),
                                  (["rollout", "deploy/absent", "-f", ROLLOUT], 2), (["outage", "-f", ROLLOUT], 1),
                                  (["outage", "--zone", "absent", "-f", ROLLOUT], 2), (["drain", "--all", "-f", ROLLOUT], 0),
                                  (["drain", "-f", ROLLOUT], 2), (["drain", "absent", "-f", ROLLOUT], 2),
                                  (["drain", "--all", "assumed-zone-a-1", "-f", ROLLOUT], 2)]:
            self.assertEqual(run(*arguments).returncode, status, arguments)

    def test_json_is_complete_and_reproducible(self):
        text = run("plan", "-f", SHOP, "-o", "json").stdout
        self.assertEqual(run("plan", "-f", SHOP, "-o", "json").stdout, text)
        plan = json.loads(text)
        self.assertEqual((plan["apiVersion"], plan["kind"]), ("kubestow.dev/v1", "Plan"))
        for field in ("pending", "preempted", "removedNodes", "subnets", "warnings"):
            self.assertEqual(plan[field], [], field)
        self.assertEqual(len(plan["placements"]), 36 + 3 + 9)
        self.assertEqual(plan["cost"]["added"], 1.524)
        self.assertIn({"workload": "Deployment/default/web", "replicas": 36,
                       "zones": {"zone-a": 12, "zone-b": 12, "zone-c": 12}}, plan["workloads"])
        self.assertNotIn("timings", plan)
        timings = json.loads(run("plan", "-f", SHOP, "-o", "json", "--timings").stdout)["timings"]
        self.assertEqual(set(timings), {"loadSeconds", "indexSeconds", "scheduleSeconds", "totalSeconds"})

    def test_folders_are_read_by_name_and_standard_input_in_turn(self):
        manifest = (ROOT / "examples/custom-resource/widget.yaml").read_text()
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "b").mkdir()
            Path(folder, "b/later.yml").write_text(manifest.replace("size: 3", "size: 5"))
            Path(folder, "a.yaml").write_text(manifest)
            Path(folder, "notes.txt").write_text("not: [a manifest")
            self.assertIn("All 5 pods fit", run("plan", "-f", folder).stdout)
            self.assertIn("All 3 pods fit", run("plan", "-f", folder, "-f", "-", input=manifest).stdout)

    def test_check_fails_at_the_severity_that_is_asked_for(self):
        for arguments, status in [([ROLLOUT], 1), ([SHOP], 0), ([SHOP, "--fail-on", "warning"], 1),
                                  ([SHOP, "-o", "patch"], 2)]:
            self.assertEqual(run("check", "-f", *arguments).returncode, status, arguments)

    def test_fix_writes_through_a_link_once_and_keeps_the_mode(self):
        original = Path(ROLLOUT, "app.yaml").read_bytes().replace(b"\n", b"\r\n")
        with tempfile.TemporaryDirectory() as folder:
            real, link = Path(folder, "real.txt"), Path(folder, "app.yaml")
            real.write_bytes(original)
            real.chmod(0o640)
            link.symlink_to(real)
            self.assertEqual((run("fix", "-f", folder).returncode, real.read_bytes()), (0, original))
            for _ in range(2):
                self.assertEqual(run("fix", "--write", "-f", folder).returncode, 0)
                self.assertEqual(real.read_bytes(),
                                 original + b"  strategy:\r\n    rollingUpdate:\r\n      maxUnavailable: 1\r\n")
            self.assertEqual((link.is_symlink(), real.stat().st_mode & 0o777, len(os.listdir(folder))), (True, 0o640, 2))
        piped = run("fix", "--write", "-f", "-", input=original.decode())
        self.assertEqual(piped.returncode, 1)
        self.assertIn("not a regular file", piped.stdout)

    def test_patch_takes_the_diff_whatever_the_name(self):
        with tempfile.TemporaryDirectory() as folder:
            for name in ("app.yaml", "my app.yaml", 'a"b\\c\n.yaml'):
                Path(folder, name).write_bytes(Path(ROLLOUT, "app.yaml").read_bytes())
                diff = run("fix", "-f", name, cwd=folder).stdout
                subprocess.run(["patch", "-p0", "--batch", "--quiet"], input=diff, text=True, cwd=folder, check=True)
                self.assertIn("maxUnavailable: 1", Path(folder, name).read_text())

    def test_bad_input_prints_no_result(self):
        result = run("plan", "-f", "-", "-o", "json", input="apiVersion: v1\nkind: Node\nmetadata: []\n")
        self.assertEqual((result.stdout, result.stderr), ("", "<stdin>:3: metadata: expected a map, found a list\n"))

    def test_colour_only_on_a_terminal(self):
        self.assertIn("\x1b[", on_terminal("plan", "-f", SHOP))
        self.assertNotIn("\x1b[", on_terminal("plan", "-f", SHOP, NO_COLOR="1"))
        self.assertNotIn("\x1b[", run("plan", "-f", SHOP).stdout)


class RefreshingInstanceTypes(unittest.TestCase):
    def test_new_facts_replace_old_ones_and_the_rest_is_kept(self):
        described = {"InstanceTypes": [{
            "InstanceType": "g9.large", "Hypervisor": "nitro", "VCpuInfo": {"DefaultVCpus": 2},
            "MemoryInfo": {"SizeInMiB": 8192}, "ProcessorInfo": {"SupportedArchitectures": ["x86_64"]},
            "GpuInfo": {"Gpus": [{"Manufacturer": "NVIDIA", "Count": 1}]},
            "NetworkInfo": {"MaximumNetworkInterfaces": 8, "Ipv4AddressesPerInterface": 10, "DefaultNetworkCardIndex": 0,
                            "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": 4}]}}]}
        kept = "# credit\na1.large arm64 2 4096 0 - 3 10 yes 9 29 0.051\n"
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (("types.json", json.dumps(described)), ("prices.csv", "g9.large,0.5\n"), ("table", kept)):
                Path(folder, name).write_text(text)
            subprocess.run([sys.executable, ROOT / "tools/refresh_instance_types.py", "types.json", "--prices", "prices.csv",
                            "--table", "table"], cwd=folder, check=True)
            self.assertEqual(Path(folder, "table").read_text(), kept + "g9.large amd64 2 8192 1 nvidia 4 10 yes - - 0.5\n")
