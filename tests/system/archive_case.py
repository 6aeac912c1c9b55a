"""Makes the portable archive, and runs it in a root of its own against a server on loopback."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from servers import Mock

BUILD = Path(os.environ["KUBESTOW"]).parent
HOST = "cluster.test"
# A path as the root sees it. A list of folders would be split at the space or the colon.
PREFIX = "/opt/kubestow 1:a"


@functools.cache
def scratch():
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(scratch.cache_clear)
    unittest.addModuleCleanup(folder.cleanup)
    return Path(folder.name)


def archive():
    """The tests of a module share one."""
    if not any(scratch().glob("*.tar.gz")):
        subprocess.run(["cpack", "-G", "TGZ", "-B", scratch()], cwd=BUILD, check=True, stdout=subprocess.DEVNULL)
    (path,) = scratch().glob("*.tar.gz")
    return path


class ArchiveCase(unittest.TestCase):
    """`root` holds the archive at PREFIX, and nothing else unless a subclass fills it. It has no /proc."""

    @classmethod
    def fill_root(cls):
        pass

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.root = cls.folder / "root"
        cls.prefix = cls.root / PREFIX.lstrip("/")
        cls.prefix.mkdir(parents=True)
        cls.fill_root()
        subprocess.run(["tar", "-xzf", archive(), "-C", cls.prefix, "--strip-components=1"], check=True)
        cls.certificate, cls.key = cls.folder / "server.crt", cls.folder / "server.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                        f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST},IP:127.0.0.1", "-keyout", cls.key,
                        "-out", cls.certificate], check=True, capture_output=True)

    def write(self, path, text):
        """The file is in the root until the test ends."""
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text)
        self.addCleanup(file.unlink, missing_ok=True)
        return file

    def inside(self, *command, **environment):
        enter = [shutil.which("unshare"), *([] if os.geteuid() == 0 else ["--map-root-user"])]
        if subprocess.run([*enter, "--root=/", "true"], capture_output=True).returncode != 0 and "CI" not in os.environ:
            self.skipTest("this user may not change the root")
        return subprocess.run([*enter, f"--root={self.root}", "--wd=/", *command], env=environment, capture_output=True,
                              text=True, timeout=60)

    def kubestow(self, *arguments, **environment):
        return self.inside(f"{PREFIX}/bin/kubestow", *arguments, **environment)

    def assert_plans(self, result):
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("All 48 pods fit", result.stdout)

    def call_server(self, user=None, host=HOST, run=None, **environment):
        """Returns the tokens that reached a server whose CA the kubeconfig does not name, and standard error."""
        tokens = set()

        def refuse(request, _):
            tokens.add(request.headers["Authorization"].removeprefix("Bearer "))
            return 401, {"kind": "Status", "message": "Unauthorized"}

        with Mock(refuse, (self.certificate, self.key)) as server:
            self.write("/kubeconfig", json.dumps({
                "current-context": "test", "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
                "clusters": [{"name": "test", "cluster": {"server": f"https://{host}:{server.port}"}}],
                "users": [{"name": "test", "user": user or {"token": "given"}}]}))
            result = (run or self.kubestow)("snapshot", **{"KUBECONFIG": "/kubeconfig", **environment})
        self.assertEqual(result.returncode, 3, result.stderr)
        return tokens, result.stderr

    def assert_reaches_server(self, **environment):
        tokens, errors = self.call_server(**environment)
        self.assertEqual(tokens, {"given"}, errors)

    def assert_distrusts_server(self):
        tokens, errors = self.call_server()
        self.assertEqual(tokens, set())
        self.assertIn("certificate", errors)


def plugin(script):
    """A kubeconfig's user, who runs the shell script and then gives the token `from-plugin`."""
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "from-plugin"}})
    return {"exec": {"apiVersion": version, "interactiveMode": "Never", "command": "/bin/sh",
                     "args": ["-ec", f"{script}; echo '{credential}'"]}}
