"""`run --schedule` on a real control plane: beside kube-scheduler, and over time."""

import contextlib
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from churn import Churn, churn_node
from control_plane import ControlPlane, Object, path_of, wait_for
from generated_cluster import generate_cluster
from measure import Scoreboard
from replica import Replica, cpu_seconds, grant

UNBOUND = "/api/v1/pods?fieldSelector=spec.nodeName="
Binder = Callable[[list[Object]], contextlib.AbstractContextManager[int | None]]  # gives its process


@dataclass
class Binding:
    pods_per_second: float
    cpu_seconds: float


def cpu_seconds_once_idle(process: int) -> float:
    def is_idle() -> bool:
        before = cpu_seconds(process)
        time.sleep(1)
        return cpu_seconds(process) - before < 0.02

    wait_for("its events", is_idle, seconds=120)
    return cpu_seconds(process)


def time_binder(plane: ControlPlane, pending: list[Object], scheduler_name: str, binder: Binder) -> Binding:
    """The rate is from the first bind to the last. The CPU time is the whole process's, until it is idle again."""
    pods = [{**pod, "spec": {**pod["spec"], "schedulerName": scheduler_name},
             "metadata": {**pod["metadata"], "labels": {**pod["metadata"]["labels"], "timed": "yes"}}} for pod in pending]
    plane.create_all(pods)
    version = plane.request("GET", UNBOUND + "&limit=1")["metadata"]["resourceVersion"]
    times: list[float] = []

    def note_binds() -> None:
        for line in plane.watch(f"{UNBOUND}&watch=true&resourceVersion={version}"):
            if line.startswith(b'{"type":"DELETED"'):  # from the pods without a node
                times.append(time.monotonic())
                if len(times) == len(pods):
                    return

    threading.Thread(target=note_binds, daemon=True).start()
    with binder(pods) as process:
        wait_for("every bind", lambda: len(times) == len(pods), seconds=600, pause=0.5)
        used = 0 if process is None else cpu_seconds_once_idle(process)
    plane.request("DELETE", "/api/v1/namespaces/default/pods?labelSelector=timed", {"gracePeriodSeconds": 0})
    return Binding((len(times) - 1) / (times[-1] - times[0]), used)


def binds_beside_kube_scheduler(_: Path, board: Scoreboard) -> None:
    print("Binding 2,000 pods through one API server, on 1,000 nodes with 5,000 running pods and mixed rules")
    items = generate_cluster(1000, 5000, 2000, "mixed")
    with ControlPlane() as plane:
        plane.create_all(items[:-2000])
        config = plane.write_kubeconfig("account", {"token": grant(plane, "schedule")})

        @contextlib.contextmanager
        def kubestow(_: list[Object]) -> Iterator[int]:
            with Replica(config, "--schedule") as replica:
                yield replica.process.pid

        @contextlib.contextmanager
        def kube_scheduler(_: list[Object]) -> Iterator[int]:
            plane.start_scheduler()
            yield plane.pid_of("kube-scheduler")
            plane.stop("kube-scheduler")

        @contextlib.contextmanager
        def bare_requests(pods: list[Object]) -> Iterator[None]:
            def bind(pod: Object) -> None:
                plane.request("POST", path_of(pod) + "/binding",
                              {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": "node-00000"}})

            with ThreadPoolExecutor(16) as pool:
                list(pool.map(bind, pods))
            yield None

        ours = time_binder(plane, items[-2000:], "kubestow", kubestow)
        theirs = time_binder(plane, items[-2000:], "default-scheduler", kube_scheduler)
        ceiling = time_binder(plane, items[-2000:], "nobody", bare_requests)
    ratio = ours.pods_per_second / theirs.pods_per_second
    board.report(f"pods per second: kube-scheduler {theirs.pods_per_second:.0f}, kubestow {ours.pods_per_second:.0f} "
                 f"({ratio:.1f} times), bare binds without Events {ceiling.pods_per_second:.0f}",
                 "twice as fast, or the ceiling", ratio >= 2 or ours.pods_per_second >= ceiling.pods_per_second)
    board.report(f"CPU seconds: kube-scheduler {theirs.cpu_seconds:.1f}, kubestow {ours.cpu_seconds:.2f}",
                 "a fifth", ours.cpu_seconds <= theirs.cpu_seconds / 5)


def soak(_: Path, board: Scoreboard) -> None:
    print("Ten minutes of pod churn, in which every workload is new")
    with ControlPlane() as plane:
        plane.create_all(map(churn_node, range(12)))
        with Replica(plane.write_kubeconfig("account", {"token": grant(plane, "schedule")}), "--schedule") as replica:
            minutes = []
            with Churn(plane) as churn:
                for _minute in range(10):
                    samples = []
                    for _sample in range(12):
                        time.sleep(5)
                        samples.append(replica.megabytes())
                    minutes.append(statistics.mean(samples))
            faults = churn.faults(replica)
            board.report(f"{churn.created} pods, {replica.metric('binds_total', 'bound'):.0f} binds, faults: {faults}; "
                         "MB by minute: " + " ".join(f"{size:.1f}" for size in minutes),
                         "no fault, and the last minute within 10% of the third", not faults and minutes[-1] <= 1.1 * minutes[2])
