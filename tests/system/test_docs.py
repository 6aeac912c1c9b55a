"""Runs the commands that the README and the docs show."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from control_plane import ControlPlane
from objects import node, workload
from product import ROOT, run

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
# These build or install, or need AWS or a container engine.
NOT_RUN = r"(\./dev|sudo|docker|aws|python3 tools/refresh_instance_types.py) |.*--provider aws"


def blocks(page, language):
    return [textwrap.dedent(text) for text in re.findall(rf"^ *```{language}\n(.*?)^ *```$", page.read_text(), re.M | re.S)]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


class Docs(unittest.TestCase):
    def enter_copy(self):
        """Some commands write."""
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("examples", "deploy"):
            shutil.copytree(ROOT / name, self.folder / name)

    def shell(self, command, *options):
        path = os.pathsep.join([str(Path(os.environ["KUBESTOW"]).parent), os.environ["KUBESTOW_K8S_BIN"], os.defpath])
        return subprocess.run(["bash", *options, "-c", command], cwd=self.folder, env={"PATH": path, "HOME": str(self.folder)},
                              capture_output=True, text=True)

    def test_the_output_that_is_shown_is_real(self):
        shown = 0
        for page in PAGES:
            self.enter_copy()
            for block in blocks(page, "console"):
                command, _, output = block.removeprefix("$ ").partition("\n")
                self.assertEqual(self.shell(command).stdout, output, page.name)
                shown += 1
        self.assertGreater(shown, 10)

    def give_the_files_that_the_docs_name(self, plane):
        config = json.loads(plane.kubeconfig.read_text())
        config["contexts"].append({**config["contexts"][0], "name": "prod"})
        app = json.dumps(workload("web", 3))
        files = {".kube/config": json.dumps(config), "app.yaml": app, "manifests/app.yaml": app, "chart/templates/app.yaml": app,
                 "chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "subnets.json": '{"Subnets": []}',
                 "widget-kind.yaml": (ROOT / "examples/custom-resource/widget.yaml").read_text(),
                 "cluster.json": run("snapshot", "--kubeconfig", plane.kubeconfig).stdout}
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def test_the_other_commands_run_against_a_real_cluster(self):
        plane = self.enterContext(ControlPlane())
        plane.create_all([*(node(f"node-{number}", f"zone-{number}") for number in (1, 2, 3)), workload("web", 2),
                          workload("coredns", 2, namespace="kube-system")])
        ran = 0
        for page in PAGES:
            lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
            self.enter_copy()
            self.give_the_files_that_the_docs_name(plane)
            for line in (each for each in lines if not re.match(NOT_RUN, each)):
                # Without --foreground, timeout signals twice, and a second signal ends kubestow at once.
                limited = line.replace("kubestow run", "timeout --foreground --preserve-status 2 kubestow run")
                result = self.shell(limited, "-o", "pipefail")
                may_be_bad_news = re.search(r"kubestow (?!run|snapshot|deploy/chart)", line)
                self.assertIn(result.returncode, (0, 1) if may_be_bad_news else (0,), f"{page.name}: {line}\n{result.stderr}")
                ran += 1
        self.assertGreater(ran, 25)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}")

    def test_every_finding_has_a_section(self):
        rules = json.loads(run("check", "-f", ROOT / "examples/shop", "-o", "sarif").stdout)["runs"][0]["tool"]["driver"]["rules"]
        self.assertLessEqual({rule["id"] for rule in rules}, anchors(ROOT / "docs/findings.md"))
