"""The real krew installs the portable archive by its manifest."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from archive_case import archive
from control_plane import program
from product import ROOT


class Krew(unittest.TestCase):
    def test_kubectl_runs_the_plugin_that_krew_installs(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        manifest = home / "stow.yaml"
        manifest.write_bytes(subprocess.check_output([sys.executable, ROOT / "tools/krew_manifest.py", archive(),
                                                      "https://example.com/owner/kubestow"]))
        environment = {"HOME": str(home), "PATH": f"{home}/.krew/bin:{os.defpath}", "KREW_NO_UPGRADE_CHECK": "1"}
        for command in ([os.environ["KUBESTOW_KREW"], "install", f"--manifest={manifest}", f"--archive={archive()}"],
                        [program("kubectl"), "stow", "plan", "-f", ROOT / "examples/shop"]):
            result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("All 48 pods fit", result.stdout)
