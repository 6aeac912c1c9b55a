"""A real Kubernetes control plane on loopback, without kubelets, for tests and benchmarks."""

import contextlib
import http.client
import json
import math
import os
import secrets
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

Object = dict[str, Any]
T = TypeVar("T")

IRREGULAR_PLURALS = {"CSIStorageCapacity": "csistoragecapacities"}


class ApiError(RuntimeError):
    pass


def program(name: str, folder: Path | None = None) -> str:
    """The path of a Kubernetes binary. ./dev installs them and sets the variables."""
    if "KUBESTOW_SKIP_KUBERNETES" in os.environ:
        raise unittest.SkipTest(f"{name} is not installed")
    return str(Path(folder or os.environ["KUBESTOW_K8S_BIN"], name))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(what: str, attempt: Callable[[], T | None], seconds: float = 60, pause: float = 0.005) -> T:
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
    return result


def collection_path(api_version: str, kind: str, namespace: str | None = None) -> str:
    plural = IRREGULAR_PLURALS.get(kind, kind.lower() + ("es" if kind.endswith("s") else "s"))
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def path_of(item: Object) -> str:
    metadata = item["metadata"]
    return f"{collection_path(item['apiVersion'], item['kind'], metadata.get('namespace'))}/{metadata['name']}"


class ControlPlane:
    """etcd and kube-apiserver. Use it in a `with` block; it raises if they do not start."""

    def __init__(self, binaries: Path | None = None) -> None:
        """`binaries` is a folder with the servers of another Kubernetes version."""
        self._binaries = binaries
        self._folder = tempfile.TemporaryDirectory(prefix="kubestow-")
        self.folder = Path(self._folder.name)
        self.kubeconfig = self.folder / "kubeconfig"
        self.port = free_port()
        self._etcd = f"http://127.0.0.1:{free_port()}"
        self.token = secrets.token_hex(16)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._connections: dict[int, http.client.HTTPSConnection] = {}  # by thread
        self._last_used: dict[tuple[int, int], float] = {}  # by thread and era
        self._era = 0  # counts the API server's starts
        self._pool = ThreadPoolExecutor(8)

    def __enter__(self) -> "ControlPlane":
        try:
            self._start_first_time()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self._processes)):
            self.stop(name)
        self._pool.shutdown()
        for connection in self._connections.values():
            connection.close()
        self._folder.cleanup()

    def log_of(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def _start(self, name: str, flags: Sequence[str]) -> None:
        with self.log_of(name).open("wb") as log:
            self._processes[name] = subprocess.Popen(
                [program(name, self._binaries), *flags], stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def stop(self, name: str) -> None:
        if process := self._processes.pop(name, None):
            process.kill()
            process.wait()

    def pid_of(self, name: str) -> int:
        return self._processes[name].pid

    def _start_first_time(self) -> None:
        self.make_certificate("accounts")
        self.make_certificate("client", "/CN=admin/O=system:masters")
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self._start("etcd", [f"--data-dir={self.folder}/etcd", "--unsafe-no-fsync", f"--listen-client-urls={self._etcd}",
                             f"--advertise-client-urls={self._etcd}", f"--listen-peer-urls=http://127.0.0.1:{free_port()}"])
        self.write_kubeconfig("kubeconfig", {"token": self.token})
        self.start_api_server()

    def make_certificate(self, name: str, subject: str = "/CN=test") -> tuple[Path, Path]:
        """A self-signed one for loopback, and its key."""
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                        subject,
                        "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        return certificate, key

    def write_kubeconfig(self, name: str, user: Object, cluster: Object | None = None) -> Path:
        server = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.folder / "apiserver.crt")}
        (self.folder / name).write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {**server, **(cluster or {})}}], "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        return self.folder / name

    def start_api_server(self, *flags: str) -> None:
        key = self.folder / "accounts.key"
        self._era += 1
        # The disabled plugins wait for a kubelet or a controller, neither of which runs here.
        self._start("kube-apiserver", [
            f"--etcd-servers={self._etcd}", f"--cert-dir={self.folder}", "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1", f"--secure-port={self.port}", "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16", f"--token-auth-file={self.folder}/tokens.csv", "--allow-privileged",
            f"--service-account-key-file={self.folder}/accounts.crt", f"--service-account-signing-key-file={key}",
            "--service-account-issuer=kubestow-tests", "--authorization-mode=RBAC", f"--client-ca-file={self.folder}/client.crt",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection", *flags])
        wait_for("kube-apiserver", self._is_ready, pause=0.2)

    def compact(self) -> None:
        """Makes etcd forget its history."""
        revision = self.request("GET", "/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
        subprocess.run([program("etcdctl"), f"--endpoints={self._etcd}", "compact", revision], check=True, capture_output=True)

    def _is_ready(self) -> bool:
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{self.log_of(name).read_text()[-2000:]}")
        try:
            self.request("GET", "/api/v1/namespaces/default")
            self.request("GET", "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical")
            self.request("GET", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:discovery")
        except (OSError, ApiError):
            return False
        return True

    def start_scheduler(self, settings: Object | None = None, flags: Sequence[str] = (), qps: int = 5000) -> None:
        config = self.folder / "scheduler.json"
        config.write_text(json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": qps, "burst": qps}, **(settings or {})}))
        self._start("kube-scheduler", [f"--config={config}", "--bind-address=127.0.0.1", "--secure-port=0", *flags])

    def start_controllers(self) -> None:
        # The node lifecycle controller would mark every node unreachable, since none has a kubelet.
        self._start("kube-controller-manager", [
            f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000",
            "--kube-api-burst=1000", "--controllers=*,-node-lifecycle-controller"])

    def _connect(self) -> http.client.HTTPSConnection:
        trust = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)

    def watch(self, path: str) -> Iterator[bytes]:
        with contextlib.closing(self._connect()) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {self.token}"})
            yield from connection.getresponse()

    def request(self, method: str, path: str, body: Object | None = None) -> Object:
        if threading.get_ident() not in self._connections:
            self._connections[threading.get_ident()] = self._connect()
        connection = self._connections[threading.get_ident()]
        # The server hangs up on an idle connection. One that we have closed opens again by itself.
        user = (threading.get_ident(), self._era)
        if time.monotonic() - self._last_used.pop(user, -math.inf) > 30:
            connection.close()
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        connection.request(method, path, json.dumps(body) if body else None,
                           {"Authorization": f"Bearer {self.token}", "Content-Type": content_type})
        response = connection.getresponse()
        answer: Object = json.loads(response.read())
        self._last_used[user] = time.monotonic()
        if response.status >= 300:
            raise ApiError(f"{method} {path}: {answer.get('message')}")
        return answer

    def create(self, item: Object) -> Object:
        """Creates the object, then writes its status, as a kubelet or controller would."""
        stored = self.request("POST", path_of(item).rpartition("/")[0], item)
        if "status" in item and item["kind"] != "Node":
            stored = self.set_status(stored, item["status"])
        return stored

    def create_all(self, items: Iterable[Object]) -> None:
        """In no particular order."""
        list(self._pool.map(self.create, items))

    def set_status(self, item: Object, status: Object) -> Object:
        return self.request("PATCH", path_of(item) + "/status", {"status": status})

    def delete(self, item: Object, grace_seconds: int = 0) -> Object:
        return self.request("DELETE", path_of(item), {"gracePeriodSeconds": grace_seconds})

    def list(self, api_version: str, kind: str) -> list[Object]:
        items = self.request("GET", collection_path(api_version, kind))["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def delete_all(self, api_version: str, kind: str) -> None:
        for namespace in {item["metadata"].get("namespace") for item in self.list(api_version, kind)}:
            self.request("DELETE", collection_path(api_version, kind, namespace), {"gracePeriodSeconds": 0})

    def kubectl(self, *arguments: str, text: str | None = None) -> str:
        """With `text` as its input, its warnings are returned too."""
        command = [program("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache"]
        return subprocess.run([*command, *arguments], check=True, input=text, stdout=subprocess.PIPE,
                              stderr=None if text is None else subprocess.STDOUT, text=True).stdout
