"""`kubestow run` as a process beside a control plane, under the service account of the Helm chart."""

import json
import os
import re
import signal
import subprocess
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path

import yaml

from control_plane import ControlPlane, Object, free_port, program, wait_for

CHART = Path(__file__).parent.parent / "deploy/chart"
MODES = ("schedule", "rebalance", "autoscale", "webhook")
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def chart_values(*features: str) -> list[str]:
    """Helm's flags for just these modes, and for a provider and askServer if they are among them."""
    modes = [f"--set=modes.{mode}={json.dumps(mode in features)}" for mode in MODES]
    others = [each for each in features if each not in MODES]
    return modes + ["--set=askServer=true" if each == "askServer" else f"--set=provider={each}" for each in others]


def render_chart(*flags: str) -> str:
    return subprocess.run([program("helm"), "template", "kubestow", CHART, "--namespace=kube-system", *flags],
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def install_crds(plane: ControlPlane, path: Path = CHART / "crds") -> None:
    plane.kubectl("apply", "-f", str(path))
    plane.kubectl("wait", "--for=condition=Established", "-f", str(path))


def grant(plane: ControlPlane, *features: str) -> str:
    """Gives the service account the chart's rights for these features and no other, and returns a token for it."""
    plane.kubectl("apply", "-f", "-", text=render_chart("--show-only=templates/rbac.yaml", *chart_values(*features)))
    return plane.kubectl("create", "token", "kubestow", "-n", "kube-system").strip()


def grant_reading(plane: ControlPlane) -> str:
    """The rights of the webhook, which is the mode that writes nothing, and those that only the commands need."""
    rules = yaml.safe_load((CHART / "permissions.yaml").read_text())["commands"]["cluster"]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "commands"}, "rules": rules}
    plane.kubectl("apply", "-f", "-", text=json.dumps(role))
    plane.kubectl("create", "clusterrolebinding", "commands", "--clusterrole=commands", "--serviceaccount=kube-system:kubestow")
    return grant(plane, "webhook")


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Replica:
    """Use it in a `with` block, whose end stops it and raises unless it ends well."""

    def __init__(self, kubeconfig: Path, *flags: str, environment: Mapping[str, str] | None = None) -> None:
        self.port = free_port()
        self._log = kubeconfig.parent / f"kubestow-{self.port}.log"
        self._killed = False
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [os.environ["KUBESTOW"], "run", f"--listen=127.0.0.1:{self.port}", "--debug-state", *flags],
                env={**os.environ, "KUBECONFIG": str(kubeconfig), **(environment or {})}, stdin=subprocess.DEVNULL, stderr=log)

    def __enter__(self) -> "Replica":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            self.kill()
            print(self._log.read_text()[-4000:])
        self.stop()

    def stop(self) -> None:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        status = self.process.wait(timeout=30)
        if "ThreadSanitizer" in self._log.read_text() or (status != 0 and not self._killed):
            raise RuntimeError(f"kubestow ended with {status}:\n{self._log.read_text()[-20000:]}")

    def kill(self) -> None:
        self._killed = True
        self.process.kill()
        self.process.wait()

    def get(self, path: str) -> str | None:
        """None unless it answers with 200."""
        try:
            with LOOPBACK.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as reply:
                return str(reply.read().decode())
        except (urllib.error.URLError, ConnectionError):
            return None

    def await_ready(self) -> "Replica":
        wait_for("kubestow to be ready", lambda: self.get("/readyz"), pause=0.05)
        return self

    def metric(self, name: str, label: str = "") -> float:
        """The sum of the series whose labels contain `label`."""
        series = re.findall(rf"^kubestow_{name}(\{{.*\}})? (\S+)$", self.get("/metrics") or "", re.M)
        return sum(float(value) for labels, value in series if label in labels)

    def logged(self, message: str) -> list[Object]:
        """The entries whose message begins so."""
        lines = self._log.read_text().split("\n")[:-1]
        return [entry for entry in (json.loads(line) for line in lines if line.startswith("{"))
                if entry["message"].startswith(message)]

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
