"""Builds the Dockerfile with buildah, which needs no container engine, and runs the chart's command from the image."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import urllib.error
from pathlib import Path

import psutil

from chart_case import NAMESPACE, RELEASE, ChartCase
from control_plane import free_port, wait_for
from objects import await_node, pod
from product import ROOT
from replica import LOOPBACK
from roots import debian

USER = 65532


class Image(ChartCase):
    @classmethod
    def setUpClass(cls):
        store = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.buildah = ["buildah", f"--root={store}/root", f"--runroot={store}/run", "--storage-driver=vfs"]
        base = cls.output("from", "scratch")
        cls.output("add", "--quiet", base, debian(12), "/")
        # ccache serves the objects of the checkout's own build only with the same locale, flags and system headers.
        locale = [f"--env={name}={os.environ[name]}" for name in ("LANG", "LC_ALL", "LC_CTYPE") if name in os.environ]
        cls.output("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", *locale, base)
        cls.output("commit", "--quiet", "--rm", base, "localhost/base")
        cls.output("build", "--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base", "--tag=localhost/kubestow",
                   "--build-arg=CMAKE_FLAGS=-DKUBESTOW_WERROR=ON",
                   f"--volume={os.environ['CCACHE_DIR']}:/root/.cache/kubestow/ccache", ROOT)
        cls.entrypoint = json.loads(cls.output("inspect", "--type=image", "localhost/kubestow"))["OCIv1"]["config"]["Entrypoint"]
        cls.container = cls.output("from", "--pull-never", "localhost/kubestow")

    @classmethod
    def output(cls, *arguments):
        result = subprocess.run([*cls.buildah, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode != 0:
            raise RuntimeError(f"buildah {arguments[0]} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
        return result.stdout.strip()

    def mounts_of(self, spec):
        """buildah's flags for the pod's volumes and its service account. No folder that the user could write to is left."""
        self.write_volumes(spec)
        account, empty = self.plane.folder / "account", self.plane.folder / "empty"
        account.mkdir()
        empty.mkdir()
        (account / "namespace").write_text(NAMESPACE)
        (account / "token").write_text(self.token_of(spec))
        shutil.copy(self.plane.folder / "apiserver.crt", account / "ca.crt")
        mounts = {each["mountPath"]: self.plane.folder / each["name"] for each in spec["containers"][0]["volumeMounts"]}
        # /var/run is a link to /run, which buildah would follow on the host and not in the image.
        mounts |= {"/run/secrets/kubernetes.io/serviceaccount": account, "/tmp": empty, "/var/tmp": empty}
        return [f"--volume={source}:{target}:ro" for target, source in mounts.items()]

    def start(self, spec):
        """Starts the pod's container as a kubelet would, and returns buildah's process and kubestow's."""
        runner = self.enterContext(subprocess.Popen([
            *self.buildah, "run", "--isolation=chroot", "--cap-drop=all", *self.mounts_of(spec),
            "--env=KUBERNETES_SERVICE_HOST=127.0.0.1", f"--env=KUBERNETES_SERVICE_PORT={self.plane.port}",
            self.container, "--", *self.entrypoint, *spec["containers"][0]["args"]], stdin=subprocess.DEVNULL))
        self.addCleanup(runner.terminate)
        (process,) = wait_for("the container", lambda: [each for each in psutil.Process(runner.pid).children(recursive=True)
                                                        if each.name() == "kubestow"], 30, 0.1)
        self.addCleanup(lambda: process.is_running() and process.kill())
        return runner, process

    def get(self, path):
        try:
            with LOOPBACK.open(f"http://127.0.0.1:{self.port}{path}", timeout=10) as reply:
                return reply.read().decode() or "empty"
        except (urllib.error.URLError, ConnectionError):
            return None

    def test_the_charts_command_serves_binds_and_stops_as_the_images_user(self):
        self.port = free_port()
        listen = f"--listen=127.0.0.1:{self.port},--webhook-listen=127.0.0.1:{self.webhook_port}"
        spec = self.install(f"--set=extraArgs={{{listen}}}")[0]["spec"]
        runner, process = self.start(spec)
        self.assertEqual((set(process.uids()), set(process.gids())), ({USER}, {USER}))
        self.assertRegex(Path(f"/proc/{process.pid}/status").read_text(), r"CapEff:\s+0+\n")
        for probe in ("livenessProbe", "readinessProbe"):
            wait_for(probe, lambda: self.get(spec["containers"][0][probe]["httpGet"]["path"]), 30, 0.1)

        leases = {f"{RELEASE}-{mode}" for mode in ("schedule", "rebalance", "autoscale")}
        wait_for("three Leases", lambda: leases <= {each["metadata"]["name"] for each in self.plane.list(
            "coordination.k8s.io/v1", "Lease") if each["spec"].get("holderIdentity")}, 30, 0.1)
        self.assert_its_certificate_is_trusted()
        await_node(self.plane, self.plane.create(pod("web")))
        self.assertNotRegex(self.get("/metrics"), r"(?m)^kubestow_loop_failures_total\S* [1-9]")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(runner.wait(30), 0)
